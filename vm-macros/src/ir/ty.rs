//! The types of values in semantics.

use std::fmt;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use crate::model::SlotType;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    Int(Int),
    F32,
    F64,
    /// A `[type.NAME]`, with its position.
    Value(u8, Ident),
    /// The row's nth type variable.
    Variable(u8),
    /// `vm_core::Entry`.
    Entry,
    Pointer { mutable: bool, to: Box<Ty> },
    Tuple(Vec<Ty>),
    Never,
    /// An immediate that names a local of this type.
    Local(Box<Ty>),
    Label,
    LabelTable,
    /// The input window: of one type, or of raw words.
    Window(Option<Box<Ty>>),
    /// Any other Rust type, such as a layout.
    Named(Box<syn::Type>),
    /// Not yet inferred.
    Unknown(usize),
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

impl Int {
    pub const ALL: [Self; 10] = {
        use Int::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, Isize, Usize]
    };

    pub fn name(self) -> &'static str {
        ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "isize", "usize"][self as usize]
    }

    /// Its size where machine code runs.
    pub fn bits(self) -> u32 {
        [8, 16, 32, 64, 64][self as usize / 2]
    }

    pub fn is_signed(self) -> bool {
        self.name().starts_with('i')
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
    pub const U32: Self = Self::Int(Int::U32);
    pub const U64: Self = Self::Int(Int::U64);
    pub const USIZE: Self = Self::Int(Int::Usize);

    /// The number type or `bool` of this name.
    pub fn primitive(name: &str) -> Option<Self> {
        match name {
            "bool" => Some(Self::Bool),
            "f32" => Some(Self::F32),
            "f64" => Some(Self::F64),
            _ => Int::ALL.into_iter().find(|int| int.name() == name).map(Self::Int),
        }
    }

    pub fn pointer(mutable: bool, to: Self) -> Self {
        Self::Pointer { mutable, to: Box::new(to) }
    }

    /// One type as it is, and any other number as a tuple.
    pub fn one_or_tuple(types: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(types).map_or_else(Self::Tuple, |[one]| one)
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether a value of this type fills one slot.
    pub fn is_word(&self) -> bool {
        use Ty::*;
        matches!(self, Bool | Int(_) | F32 | F64 | Value(..) | Variable(_) | Entry | Pointer { .. })
    }

    /// How the verifier sees a word.
    pub fn slot(&self) -> SlotType {
        match self {
            Self::Bool => SlotType::I32,
            Self::Int(int) if int.bits() <= 32 => SlotType::I32,
            Self::F32 => SlotType::F32,
            Self::F64 => SlotType::F64,
            Self::Value(index, _) => SlotType::Value(*index),
            Self::Variable(index) => SlotType::Variable(*index),
            _ => SlotType::I64,
        }
    }
}

/// The type in generated Rust.
impl ToTokens for Ty {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let private = quote!(::vm_core::__private);
        tokens.extend(match self {
            Self::Bool => quote!(bool),
            Self::Int(int) => Ident::new(int.name(), Span::call_site()).into_token_stream(),
            Self::F32 => quote!(f32),
            Self::F64 => quote!(f64),
            Self::Value(_, name) => quote!(#name),
            Self::Variable(index) => quote!(#private::Moved<#index>),
            Self::Entry => quote!(::vm_core::Entry),
            Self::Pointer { mutable: true, to } => quote!(*mut #to),
            Self::Pointer { mutable: false, to } => quote!(*const #to),
            Self::Tuple(types) => quote!((#(#types,)*)),
            Self::Never => quote!(::core::convert::Infallible),
            Self::Local(ty) => quote!(#private::LocalOperand<'_, #ty>),
            Self::Label => quote!(#private::LabelOperand<'_>),
            Self::LabelTable => quote!(#private::LabelTableOperand<'_>),
            Self::Window(Some(ty)) => quote!(#private::Window<'_, #ty>),
            Self::Window(None) => quote!(#private::Window<'_, #private::Untyped>),
            Self::Named(ty) => quote!(#ty),
            Self::Unknown(_) => quote!(_),
        });
    }
}

/// The type as a table spells it.
impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(index) => write!(f, "{}", char::from(b'A' + (index + 19) % 26)),
            Self::Entry => f.write_str("Entry"),
            Self::Pointer { mutable: true, to } => write!(f, "*mut {to}"),
            Self::Pointer { mutable: false, to } => write!(f, "*const {to}"),
            Self::Tuple(types) => {
                let types: Vec<_> = types.iter().map(Self::to_string).collect();
                write!(f, "({})", types.join(", "))
            }
            Self::Never => f.write_str("!"),
            Self::Local(ty) => write!(f, "local<{ty}>"),
            Self::Label => f.write_str("label"),
            Self::LabelTable => f.write_str("labels"),
            Self::Window(Some(ty)) => write!(f, "&[{ty}]"),
            Self::Window(None) => f.write_str("&mut [u64]"),
            _ => self.to_token_stream().fmt(f),
        }
    }
}
