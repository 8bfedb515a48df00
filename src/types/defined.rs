//! The types that a module defines, and where an object of one has its fields.

use super::exact::{ExactType, Heap};
use super::plain::{FuncType, ValueType};

/// Every object starts with the address of its shape.
const FIRST_FIELD: u32 = 8;

/// An array has its length between that and its elements.
pub const FIRST_ELEMENT: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Composite {
    Func,
    Struct,
    Array,
}

/// A struct's field, or an array's element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// `i32` if it is packed.
    pub ty: ExactType,
    pub bytes: u32,
    pub offset: u32,
    pub mutable: bool,
}

/// A type of a `rec` group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DefinedType {
    pub composite: Composite,
    pub params: Box<[ExactType]>,
    pub results: Box<[ExactType]>,
    /// An array has one.
    pub fields: Box<[Field]>,
    pub is_final: bool,
    pub supertype: Option<Heap>,
}

impl Composite {
    pub fn top(self) -> ValueType {
        match self {
            Self::Func => ValueType::FuncRef,
            Self::Struct | Self::Array => ValueType::AnyRef,
        }
    }

    /// Gives each field its offset. They stay in order, so a subtype has them where its supertype does.
    pub fn lay_out(self, fields: &mut [Field]) {
        let mut end = if self == Self::Array {
            FIRST_ELEMENT
        } else {
            FIRST_FIELD
        };
        for field in fields {
            field.offset = end.next_multiple_of(field.bytes.min(8));
            end = field.offset + field.bytes;
        }
    }
}

impl From<&FuncType> for DefinedType {
    fn from(ty: &FuncType) -> Self {
        let exact = |types: &[ValueType]| types.iter().map(|&ty| ty.into()).collect();
        Self {
            composite: Composite::Func,
            params: exact(ty.params()),
            results: exact(ty.results()),
            fields: Box::default(),
            is_final: true,
            supertype: None,
        }
    }
}

impl DefinedType {
    /// Whether [`erased`](Self::erased) loses nothing, for a type that is alone in its group.
    pub fn is_plain(&self) -> bool {
        let mut types = self.params.iter().chain(&self.results);
        self.composite == Composite::Func
            && self.is_final
            && self.supertype.is_none()
            && types.all(|ty| ty.is_plain())
    }

    pub fn erased(&self) -> FuncType {
        let top = |ty: &ExactType| ty.top;
        FuncType::new(self.params.iter().map(top), self.results.iter().map(top))
    }

    /// The size of a struct, or of an empty array.
    pub fn object_bytes(&self) -> u32 {
        match (self.composite, self.fields.last()) {
            (Composite::Array, _) => FIRST_ELEMENT,
            (_, Some(last)) => last.offset + last.bytes,
            (_, None) => FIRST_FIELD,
        }
    }

    /// The same, with each heap type replaced.
    pub fn map(&self, replace: impl Fn(Heap) -> Heap) -> Self {
        let map = |ty: &ExactType| ty.with_heap(replace(ty.heap));
        let map_field = |field: &Field| Field {
            ty: map(&field.ty),
            ..*field
        };
        Self {
            params: self.params.iter().map(map).collect(),
            results: self.results.iter().map(map).collect(),
            fields: self.fields.iter().map(map_field).collect(),
            supertype: self.supertype.map(&replace),
            ..*self
        }
    }
}
