//! Types as the standard has them, with all that [`ValueType`] and [`FuncType`] leave out.

use std::fmt;

use super::plain::{FuncType, ValueType};

/// What a reference can refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Heap {
    /// Anything of its hierarchy.
    Top,
    /// Nothing, so it is null.
    Bottom,
    /// A function of this type: an index in a module, and an id in a store.
    Defined(u32),
    /// A function of the type at this position of the same `rec` group.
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

    fn with_heap(self, heap: Heap) -> Self {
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
            Heap::Bottom => write!(f, "(ref {null}no{hierarchy})"),
            Heap::Defined(id) => write!(f, "(ref {null}#{id})"),
            Heap::InGroup(position) => write!(f, "(ref {null}rec.{position})"),
        }
    }
}

/// A function type of a `rec` group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DefinedType {
    pub params: Box<[ExactType]>,
    pub results: Box<[ExactType]>,
    pub is_final: bool,
    pub supertype: Option<Heap>,
}

impl From<&FuncType> for DefinedType {
    fn from(ty: &FuncType) -> Self {
        let exact = |types: &[ValueType]| types.iter().map(|&ty| ty.into()).collect();
        Self {
            params: exact(ty.params()),
            results: exact(ty.results()),
            is_final: true,
            supertype: None,
        }
    }
}

impl DefinedType {
    /// Whether [`erased`](Self::erased) loses nothing, for a type that is alone in its group.
    pub fn is_plain(&self) -> bool {
        let mut types = self.params.iter().chain(&self.results);
        self.is_final && self.supertype.is_none() && types.all(|ty| ty.is_plain())
    }

    pub fn erased(&self) -> FuncType {
        let top = |ty: &ExactType| ty.top;
        FuncType::new(self.params.iter().map(top), self.results.iter().map(top))
    }

    /// The same, with each heap type replaced.
    pub fn map(&self, replace: impl Fn(Heap) -> Heap) -> Self {
        let map = |ty: &ExactType| ty.with_heap(replace(ty.heap));
        Self {
            params: self.params.iter().map(map).collect(),
            results: self.results.iter().map(map).collect(),
            is_final: self.is_final,
            supertype: self.supertype.map(&replace),
        }
    }
}
