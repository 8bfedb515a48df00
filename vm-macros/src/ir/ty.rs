//! The types of values in semantics.

use std::fmt;
use std::ops::RangeInclusive;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    Int(Int),
    F32,
    F64,
    /// A `[type.NAME]`, with its position.
    Value(u8, Ident),
    /// A `[type.NAME]` with `variants`.
    Enum(Pair),
    /// A `[type.NAME]` with `vector = true`.
    Vector(Pair),
    /// The row's nth type variable, with its letter.
    Variable(u8, char),
    /// `vm_core::Entry`.
    Entry,
    /// `vm_core::Fiber`.
    Fiber,
    /// `vm_core::Memory`.
    Memory,
    /// A shared reference to an enum or to its payload. Machine code holds a copy.
    Reference(Box<Ty>),
    Pointer {
        mutable: bool,
        to: Box<Ty>,
    },
    Tuple(Vec<Ty>),
    Never,
    Option(Box<Ty>),
    /// A host function's view of the input window.
    Slice {
        mutable: bool,
        of: Box<Ty>,
    },
    /// Any other Rust type, such as a layout.
    Named(Box<syn::Type>),
    /// Not yet inferred.
    Infer(usize),
    /// The type of code outside the lowered subset, which only rustc knows.
    Opaque,
}

/// A type that takes two slots.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pair {
    /// The positions of the value types of its two slots.
    pub index: u8,
    pub payload: u8,
    pub name: Ident,
    /// Some variant must be cloned and dropped.
    pub owns: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Int {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    Isize,
    Usize,
}

/// A type as the verifier sees it: `vm_core::spec::TypeRef`, flattened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotType {
    I32,
    I64,
    F32,
    F64,
    Value(u8),
    Variable(u8),
}

impl Int {
    pub const ALL: [Self; 10] = {
        use Int::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, Isize, Usize]
    };

    pub fn name(self) -> &'static str {
        [
            "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "isize", "usize",
        ][self as usize]
    }

    /// Its size where machine code runs.
    pub fn bits(self) -> u32 {
        [8, 16, 32, 64, 64][self as usize / 2]
    }

    pub fn is_signed(self) -> bool {
        self.name().starts_with('i')
    }

    pub fn range(self) -> RangeInclusive<i128> {
        let least = if self.is_signed() {
            -1 << (self.bits() - 1)
        } else {
            0
        };
        least..=least + (1 << self.bits()) - 1
    }

    pub fn unsigned(self) -> Self {
        Self::ALL[self as usize | 1]
    }

    pub fn signed(self) -> Self {
        Self::ALL[self as usize & !1]
    }
}

impl Ty {
    pub const UNIT: Self = Self::Tuple(Vec::new());
    pub const I32: Self = Self::Int(Int::I32);
    pub const U32: Self = Self::Int(Int::U32);
    pub const U64: Self = Self::Int(Int::U64);
    pub const USIZE: Self = Self::Int(Int::Usize);

    /// The number type or `bool` of this name.
    pub fn primitive(name: &str) -> Option<Self> {
        match name {
            "bool" => Some(Self::Bool),
            "f32" => Some(Self::F32),
            "f64" => Some(Self::F64),
            _ => Int::ALL
                .into_iter()
                .find(|int| int.name() == name)
                .map(Self::Int),
        }
    }

    pub fn pointer(mutable: bool, to: Self) -> Self {
        Self::Pointer {
            mutable,
            to: Box::new(to),
        }
    }

    /// One type as it is, and any other number as a tuple.
    pub fn one_or_tuple(types: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(types).map_or_else(Self::Tuple, |[one]| one)
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn option(of: Self) -> Self {
        Self::Option(Box::new(of))
    }

    /// The types that it is made of.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Tuple(types) => types,
            Self::Pointer { to: ty, .. }
            | Self::Option(ty)
            | Self::Reference(ty)
            | Self::Slice { of: ty, .. } => std::slice::from_ref(ty),
            _ => &[],
        }
    }

    /// Whether `test` holds for it or for any type within it.
    pub fn contains(&self, test: fn(&Self) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.contains(test))
    }

    /// Whether machine code can hold a value of this type in registers.
    pub fn is_lowered(&self) -> bool {
        match self {
            Self::Tuple(_) | Self::Option(_) | Self::Reference(_) => {
                self.parts().iter().all(Self::is_lowered)
            }
            Self::Pointer { to, .. } => {
                !to.contains(|ty| matches!(ty, Self::Infer(_) | Self::Opaque))
            }
            _ => self.is_operand() || *self == Self::Never,
        }
    }

    /// Whether Rust's own operators apply to it.
    pub fn has_operators(&self) -> bool {
        self.is_word() && !matches!(self, Self::Value(..) | Self::Variable(..))
    }

    /// Whether its spelling shows it to be a pointer with a length or a vtable.
    pub fn is_wide_pointer(&self) -> bool {
        let Self::Pointer { to, .. } = self else {
            return false;
        };
        match &**to {
            Self::Named(ty) => match &**ty {
                syn::Type::Path(name) => name.path.is_ident("str"),
                other => matches!(other, syn::Type::Slice(_) | syn::Type::TraitObject(_)),
            },
            _ => false,
        }
    }

    /// Whether it sees only some of its slot's values.
    pub fn is_narrow(&self) -> bool {
        matches!(self, Self::Bool) || matches!(self, Self::Int(int) if int.bits() < 32)
    }

    /// Whether a value of this type fills one slot.
    pub fn is_word(&self) -> bool {
        use Ty::*;
        matches!(
            self,
            Bool | Int(_)
                | F32
                | F64
                | Value(..)
                | Variable(..)
                | Entry
                | Fiber
                | Memory
                | Pointer { .. }
        )
    }

    pub fn is_enum(&self) -> bool {
        matches!(self, Self::Enum(_))
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Self::Vector(_))
    }

    /// Whether it takes two slots.
    pub fn is_pair(&self) -> bool {
        self.is_enum() || self.is_vector()
    }

    /// Whether a frame can hold a value of this type.
    pub fn is_operand(&self) -> bool {
        self.is_word() || self.is_pair()
    }

    /// Whether a value of this type may have to be cloned and dropped.
    pub fn owns(&self) -> bool {
        match self {
            Self::Enum(it) => it.owns,
            Self::Tuple(_) | Self::Option(_) => self.parts().iter().any(Self::owns),
            _ => false,
        }
    }

    /// The parts of a tuple, or else itself.
    pub fn listed(&self) -> &[Self] {
        match self {
            Self::Tuple(types) => types,
            one => std::slice::from_ref(one),
        }
    }

    /// Whether each that it lists is a word or an enum of a known type, with at most so many slots in all.
    pub fn fits_in(&self, most: usize) -> bool {
        let is_known = |ty: &Self| {
            ty.is_operand()
                && ty.is_lowered()
                && !matches!(ty, Self::Variable(..) | Self::Vector(_))
        };
        self.listed().iter().all(is_known)
            && self.listed().iter().flat_map(Self::slots).count() <= most
    }

    /// How the verifier sees each slot of an operand.
    pub fn slots(&self) -> Vec<SlotType> {
        match self {
            Self::Enum(it) | Self::Vector(it) => {
                vec![SlotType::Value(it.index), SlotType::Value(it.payload)]
            }
            word => vec![word.slot()],
        }
    }

    /// How the verifier sees an operand.
    pub fn slot(&self) -> SlotType {
        match self {
            Self::Bool => SlotType::I32,
            Self::Int(int) if int.bits() <= 32 => SlotType::I32,
            Self::F32 => SlotType::F32,
            Self::F64 => SlotType::F64,
            Self::Value(index, _)
            | Self::Enum(Pair { index, .. })
            | Self::Vector(Pair { index, .. }) => SlotType::Value(*index),
            Self::Variable(index, _) => SlotType::Variable(*index),
            _ => SlotType::I64,
        }
    }
}

/// The type in generated Rust.
impl ToTokens for Ty {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Bool => quote!(bool),
            Self::Int(int) => Ident::new(int.name(), Span::call_site()).into_token_stream(),
            Self::F32 => quote!(f32),
            Self::F64 => quote!(f64),
            Self::Value(_, name)
            | Self::Enum(Pair { name, .. })
            | Self::Vector(Pair { name, .. }) => quote!(#name),
            Self::Fiber => quote!(::vm_core::Fiber),
            Self::Memory => quote!(::vm_core::Memory),
            Self::Reference(to) => quote!(&#to),
            Self::Variable(_, letter) => format_ident!("{letter}").into_token_stream(),
            Self::Entry => quote!(::vm_core::Entry),
            Self::Pointer { mutable: true, to } => quote!(*mut #to),
            Self::Pointer { mutable: false, to } => quote!(*const #to),
            Self::Tuple(types) => quote!((#(#types,)*)),
            Self::Never => quote!(::core::convert::Infallible),
            Self::Option(ty) => quote!(::core::option::Option<#ty>),
            Self::Slice { mutable: true, of } => quote!(&mut [#of]),
            Self::Slice { mutable: false, of } => quote!(&[#of]),
            Self::Named(ty) => quote!(#ty),
            Self::Infer(_) | Self::Opaque => quote!(_),
        });
    }
}

/// The type as a table spells it.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entry => f.write_str("Entry"),
            Self::Fiber => f.write_str("vm_core::Fiber"),
            Self::Memory => f.write_str("vm_core::Memory"),
            Self::Reference(to) => write!(f, "&{to}"),
            Self::Pointer { mutable: true, to } => write!(f, "*mut {to}"),
            Self::Pointer { mutable: false, to } => write!(f, "*const {to}"),
            Self::Tuple(types) => {
                let types: Vec<_> = types.iter().map(Self::to_string).collect();
                write!(f, "({})", types.join(", "))
            }
            Self::Never => f.write_str("!"),
            Self::Option(ty) => write!(f, "Option<{ty}>"),
            Self::Slice { mutable: true, of } => write!(f, "&mut [{of}]"),
            Self::Slice { mutable: false, of } => write!(f, "&[{of}]"),
            _ => self.to_token_stream().fmt(f),
        }
    }
}
