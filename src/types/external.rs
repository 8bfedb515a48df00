//! The types of what modules import and export, and when one can stand for another.

use std::borrow::Cow;
use std::fmt;

use super::exact::ExactType;
use super::plain::FuncType;
use super::registry::Registry;

/// The size of a memory in pages, or of a table in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub min: u64,
    pub max: Option<u64>,
    /// Whether its addresses or indices have 64 bits.
    pub is_64: bool,
}

impl Limits {
    fn satisfies(self, wanted: Self) -> bool {
        let stays_below = |limit| self.max.is_some_and(|max| max <= limit);
        self.is_64 == wanted.is_64 && self.min >= wanted.min && wanted.max.is_none_or(stays_below)
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.max {
            Some(max) => write!(f, "{} to {max}", self.min),
            None => write!(f, "{} or more", self.min),
        }
    }
}

/// The size of a memory in pages of 64 KiB, and how it is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryType {
    pub(crate) size: Limits,
    pub(crate) is_shared: bool,
}

impl MemoryType {
    /// A memory of one thread, with 32-bit addresses.
    pub fn new(pages: u64, max_pages: Option<u64>) -> Self {
        Self {
            size: Limits {
                min: pages,
                max: max_pages,
                is_64: false,
            },
            is_shared: false,
        }
    }

    /// The same with 64-bit addresses.
    #[must_use]
    pub fn with_64_bits(mut self) -> Self {
        self.size.is_64 = true;
        self
    }

    /// The same for several threads. It needs a maximum.
    #[must_use]
    pub fn shared(mut self) -> Self {
        self.is_shared = true;
        self
    }

    /// The pages that it has at least.
    pub fn pages(self) -> u64 {
        self.size.min
    }

    /// The pages that it can grow to.
    pub fn max_pages(self) -> Option<u64> {
        self.size.max
    }

    /// Whether its addresses have 64 bits.
    pub fn is_64(self) -> bool {
        self.size.is_64
    }

    /// Whether threads can share it.
    pub fn is_shared(self) -> bool {
        self.is_shared
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlobalType {
    pub content: ExactType,
    pub mutable: bool,
}

impl GlobalType {
    pub fn in_store(self, ids: &[u32]) -> Self {
        let content = self.content.in_store(ids);
        Self { content, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TableType {
    pub element: ExactType,
    pub size: Limits,
}

impl TableType {
    pub fn in_store(self, ids: &[u32]) -> Self {
        let element = self.element.in_store(ids);
        Self { element, ..self }
    }
}

/// The type of something that can be imported.
#[derive(Clone, Debug)]
pub enum ExternType {
    /// With the number of its type, if that is refined.
    Func(FuncType, Option<u32>),
    Global(GlobalType),
    Table(TableType),
    Memory(MemoryType),
    /// With the number of its type.
    Tag(FuncType, u32),
}

impl ExternType {
    /// A module's type as its store's, given the id of each of the module's definitions.
    pub fn in_store(&self, ids: &[u32]) -> Cow<'_, Self> {
        Cow::Owned(match self {
            Self::Func(_, None) | Self::Memory(_) => return Cow::Borrowed(self),
            Self::Func(ty, Some(index)) => Self::Func(ty.clone(), Some(ids[*index as usize])),
            Self::Global(ty) => Self::Global(ty.in_store(ids)),
            Self::Table(ty) => Self::Table(ty.in_store(ids)),
            Self::Tag(ty, index) => Self::Tag(ty.clone(), ids[*index as usize]),
        })
    }

    /// Whether something of this type can serve an import of the type `wanted`.
    pub fn satisfies(&self, wanted: &Self, types: &Registry) -> bool {
        match (self, wanted) {
            // A plain type has neither subtypes nor supertypes.
            (Self::Func(found, None), Self::Func(wanted, None)) => found == wanted,
            (Self::Func(_, Some(found)), Self::Func(_, Some(wanted))) => {
                types.inherits(*found, *wanted)
            }
            (Self::Global(found), Self::Global(wanted)) if found.mutable || wanted.mutable => {
                found == wanted
            }
            (Self::Global(found), Self::Global(wanted)) => {
                types.is_subtype(found.content, wanted.content)
            }
            (Self::Table(found), Self::Table(wanted)) => {
                found.element == wanted.element && found.size.satisfies(wanted.size)
            }
            (Self::Memory(found), Self::Memory(wanted)) => {
                found.is_shared == wanted.is_shared && found.size.satisfies(wanted.size)
            }
            (Self::Tag(_, found), Self::Tag(_, wanted)) => found == wanted,
            _ => false,
        }
    }
}

impl fmt::Display for ExternType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |size: Limits| if size.is_64 { "64-bit " } else { "" };
        match self {
            Self::Func(ty, None) => write!(f, "a function {ty}"),
            Self::Func(ty, Some(id)) => write!(f, "a function {ty} of the type #{id}"),
            Self::Global(ty) if ty.mutable => write!(f, "a mutable {} global", ty.content),
            Self::Global(ty) => write!(f, "an immutable {} global", ty.content),
            Self::Table(ty) => write!(
                f,
                "a {}table of {} {}s",
                width(ty.size),
                ty.size,
                ty.element
            ),
            Self::Memory(MemoryType { size, is_shared }) => {
                let shared = if *is_shared { "shared " } else { "" };
                write!(f, "a {shared}{}memory of {size} pages", width(*size))
            }
            Self::Tag(ty, id) => write!(f, "a tag {ty} of the type #{id}"),
        }
    }
}
