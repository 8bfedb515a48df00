//! Types as the standard has them, with all that [`ValueType`] leaves out.

use std::fmt;

use super::plain::ValueType;

/// What a reference can refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Heap {
    /// Anything of its hierarchy.
    Top,
    /// Nothing, so it is null.
    Bottom,
    /// A struct, an array or an `i31`.
    Eq,
    I31,
    Struct,
    Array,
    /// Something of this type: an index in a module, and an id in a store.
    Defined(u32),
    /// Something of the type at this position of the same `rec` group.
    InGroup(u32),
}

/// The type of a value. A number is `nullable`, and has the heap type `Top`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExactType {
    pub top: ValueType,
    pub nullable: bool,
    pub heap: Heap,
}

impl From<ValueType> for ExactType {
    fn from(top: ValueType) -> Self {
        Self {
            top,
            nullable: true,
            heap: Heap::Top,
        }
    }
}

impl ExactType {
    pub fn is_plain(self) -> bool {
        self == self.top.into()
    }

    /// A module's type as its store's, given the id of each of the module's definitions.
    pub fn in_store(self, ids: &[u32]) -> Self {
        match self.heap {
            Heap::Defined(index) => self.with_heap(Heap::Defined(ids[index as usize])),
            _ => self,
        }
    }

    pub(super) fn with_heap(self, heap: Heap) -> Self {
        Self { heap, ..self }
    }
}

impl fmt::Display for ExactType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let top = self.top.to_string();
        let hierarchy = top.trim_end_matches("ref");
        let null = if self.nullable { "null " } else { "" };
        match self.heap {
            Heap::Top if self.nullable => f.write_str(&top),
            Heap::Top => write!(f, "(ref {hierarchy})"),
            Heap::Bottom if self.top == ValueType::AnyRef => write!(f, "(ref {null}none)"),
            Heap::Eq => write!(f, "(ref {null}eq)"),
            Heap::I31 => write!(f, "(ref {null}i31)"),
            Heap::Struct => write!(f, "(ref {null}struct)"),
            Heap::Array => write!(f, "(ref {null}array)"),
            Heap::Bottom => write!(f, "(ref {null}no{hierarchy})"),
            Heap::Defined(id) => write!(f, "(ref {null}#{id})"),
            Heap::InGroup(position) => write!(f, "(ref {null}rec.{position})"),
        }
    }
}
