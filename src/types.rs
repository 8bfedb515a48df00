//! The types of values, functions, globals, tables and memories.

use std::fmt;

/// The bytes in a page of memory.
pub(crate) const PAGE_BYTES: u64 = 1 << 16;

/// The most pages that 32-bit addresses reach.
pub(crate) const MAX_PAGES: u32 = 1 << 16;

/// The type of a [`Value`](crate::Value).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueType {
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `funcref`
    FuncRef,
    /// `externref`
    ExternRef,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::FuncRef => "funcref",
            Self::ExternRef => "externref",
        })
    }
}

/// The parameters and results of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FuncType {
    params: Box<[ValueType]>,
    results: Box<[ValueType]>,
}

impl FuncType {
    /// A function from `params` to `results`.
    pub fn new(
        params: impl IntoIterator<Item = ValueType>,
        results: impl IntoIterator<Item = ValueType>,
    ) -> Self {
        Self {
            params: params.into_iter().collect(),
            results: results.into_iter().collect(),
        }
    }

    /// The types of the parameters.
    pub fn params(&self) -> &[ValueType] {
        &self.params
    }

    /// The types of the results.
    pub fn results(&self) -> &[ValueType] {
        &self.results
    }
}

impl fmt::Display for FuncType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}) -> ({})", list(&*self.params), list(&*self.results))
    }
}

/// `items`, with commas between them.
pub(crate) fn list(items: impl IntoIterator<Item: fmt::Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// The size of a memory in pages, or of a table in elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub min: u32,
    pub max: Option<u32>,
}

impl Limits {
    fn satisfies(self, wanted: Self) -> bool {
        let stays_below = |limit| self.max.is_some_and(|max| max <= limit);
        self.min >= wanted.min && wanted.max.is_none_or(stays_below)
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GlobalType {
    pub content: ValueType,
    pub mutable: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TableType {
    pub element: ValueType,
    pub size: Limits,
}

/// The type of something that can be imported.
#[derive(Clone, Debug)]
pub(crate) enum ExternType {
    Func(FuncType),
    Global(GlobalType),
    Table(TableType),
    Memory(Limits),
}

impl ExternType {
    /// Whether something of this type can serve an import of the type `wanted`.
    pub fn satisfies(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (Self::Func(found), Self::Func(wanted)) => found == wanted,
            (Self::Global(found), Self::Global(wanted)) => found == wanted,
            (Self::Table(found), Self::Table(wanted)) => {
                found.element == wanted.element && found.size.satisfies(wanted.size)
            }
            (Self::Memory(found), Self::Memory(wanted)) => found.satisfies(*wanted),
            _ => false,
        }
    }
}

impl fmt::Display for ExternType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Func(ty) => write!(f, "a function {ty}"),
            Self::Global(ty) if ty.mutable => write!(f, "a mutable {} global", ty.content),
            Self::Global(ty) => write!(f, "an immutable {} global", ty.content),
            Self::Table(ty) => write!(f, "a table of {} {}s", ty.size, ty.element),
            Self::Memory(size) => write!(f, "a memory of {size} pages"),
        }
    }
}
