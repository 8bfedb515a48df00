//! Values on their way between the embedder and a guest.

use std::fmt;
use std::num::NonZeroU64;

use vm_core::Word;

use crate::handles::{Exception, Func};
use crate::types::ValueType;

/// An `externref`: null, a number that means something to the embedder, or an [`AnyRef`] that a guest has converted.
// Its bits are 0, one more than such a number, an `i31`'s, or else a handle's, whose object may be gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExternRef(Option<NonZeroU64>);

impl ExternRef {
    /// The null reference.
    pub const NULL: Self = Self(None);

    /// The reference that carries `id`.
    pub const fn new(id: u32) -> Self {
        Self(NonZeroU64::new(id as u64 + 1))
    }

    /// The number that it carries, if it is one that [`new`](Self::new) makes.
    pub fn id(self) -> Option<u32> {
        (self.0?.get() - 1).try_into().ok()
    }
}

/// An `anyref`: null, an `i31`, a number of the embedder's, or a handle to a struct or an array.
///
/// A store frees an object once nothing reaches it, and using its handle is then an error. One that the embedder makes or
/// is given, also as an [`ExternRef`], is held until [`release`](Self::release). Only a host function's arguments are not:
/// they last until it returns, unless it calls [`hold`](Self::hold). Two handles to one object are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnyRef(ExternRef);

/// What an [`AnyRef`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Referent {
    /// Nothing.
    Null,
    /// An integer of 31 bits, extended by its sign.
    I31(i32),
    /// The [`ExternRef`] with this number.
    Host(u32),
    /// A struct with this many fields.
    Struct(u32),
    /// An array with this many elements.
    Array(u32),
}

impl AnyRef {
    /// The null reference.
    pub const NULL: Self = Self(ExternRef::NULL);

    /// Above the bits of an `i31`, and of no other reference.
    const I31: u64 = 1 << 31;

    /// The `i31` with the low 31 bits of `value`.
    pub const fn from_i31(value: i32) -> Self {
        let bits = Self::I31 << 31 | (value as u32 & u32::MAX >> 1) as u64;
        Self(ExternRef(NonZeroU64::new(bits)))
    }

    /// The integer of an `i31`, extended by its sign.
    pub fn as_i31(self) -> Option<i32> {
        let bits = self.0.to_bits();
        (bits >> 31 == Self::I31).then_some((bits as i32) << 1 >> 1)
    }
}

/// As `any.convert_extern`.
impl From<ExternRef> for AnyRef {
    fn from(reference: ExternRef) -> Self {
        Self(reference)
    }
}

/// As `extern.convert_any`.
impl From<AnyRef> for ExternRef {
    fn from(reference: AnyRef) -> Self {
        reference.0
    }
}

impl Word for ExternRef {
    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.0.map_or(0, NonZeroU64::get)
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self(NonZeroU64::new(bits))
    }
}

/// A value of any type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An `i32`.
    I32(i32),
    /// An `i64`.
    I64(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `funcref`, which may be null.
    FuncRef(Option<Func>),
    /// An `externref`.
    ExternRef(ExternRef),
    /// An `exnref`, which may be null.
    ExnRef(Option<Exception>),
    /// An `anyref`.
    AnyRef(AnyRef),
    /// A `v128`, whose first lane is the lowest.
    V128(u128),
}

impl Value {
    /// Its type.
    pub fn ty(self) -> ValueType {
        match self {
            Self::I32(_) => ValueType::I32,
            Self::I64(_) => ValueType::I64,
            Self::F32(_) => ValueType::F32,
            Self::F64(_) => ValueType::F64,
            Self::FuncRef(_) => ValueType::FuncRef,
            Self::ExternRef(_) => ValueType::ExternRef,
            Self::ExnRef(_) => ValueType::ExnRef,
            Self::AnyRef(_) => ValueType::AnyRef,
            Self::V128(_) => ValueType::V128,
        }
    }

    /// Zero, or null.
    pub fn default_of(ty: ValueType) -> Self {
        Self::from_bits(ty, 0)
    }

    /// Only its store knows a function, an exception or an object by its bits, so here they are null.
    pub(crate) fn from_bits(ty: ValueType, all: u128) -> Self {
        let bits = all as u64;
        match ty {
            ValueType::V128 => Self::V128(all),
            ValueType::AnyRef => Self::AnyRef(AnyRef::NULL),
            ValueType::I32 => Self::I32(Word::from_bits(bits)),
            ValueType::I64 => Self::I64(Word::from_bits(bits)),
            ValueType::F32 => Self::F32(Word::from_bits(bits)),
            ValueType::F64 => Self::F64(Word::from_bits(bits)),
            ValueType::FuncRef => Self::FuncRef(None),
            ValueType::ExnRef => Self::ExnRef(None),
            ValueType::ExternRef => Self::ExternRef(Word::from_bits(bits)),
        }
    }

    /// The store has other bits for a function of a refined type, and for an `anyref`.
    pub(crate) fn to_bits(self) -> u128 {
        u128::from(match self {
            Self::V128(bits) => return bits,
            Self::AnyRef(reference) => reference.0.to_bits(),
            Self::I32(value) => Word::to_bits(value),
            Self::I64(value) => Word::to_bits(value),
            Self::F32(value) => Word::to_bits(value),
            Self::F64(value) => Word::to_bits(value),
            Self::FuncRef(function) => function.map_or(0, |function| function.0.to_bits()),
            Self::ExternRef(reference) => reference.to_bits(),
            Self::ExnRef(exception) => exception.map_or(0, |exception| exception.reference.item),
        })
    }
}

/// Integers are in signed decimal, and floats have the fewest digits that read back the same.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::I32(value) => value.fmt(f),
            Self::I64(value) => value.fmt(f),
            Self::F32(value) => value.fmt(f),
            Self::F64(value) => value.fmt(f),
            Self::FuncRef(None) | Self::ExnRef(None) => f.write_str("null"),
            Self::ExnRef(Some(_)) => f.write_str("exception"),
            Self::FuncRef(Some(_)) => f.write_str("function"),
            Self::V128(bits) => write!(f, "{bits:#034x}"),
            Self::ExternRef(reference) | Self::AnyRef(AnyRef(reference)) => {
                match (reference.id(), AnyRef(*reference).as_i31()) {
                    (Some(id), _) => id.fmt(f),
                    (_, Some(value)) => write!(f, "i31 {value}"),
                    _ if *reference == ExternRef::NULL => f.write_str("null"),
                    _ => f.write_str("object"),
                }
            }
        }
    }
}

/// The parameters or the results of a host function: `()`, one of `i32`, `u32`, `i64`, `u64`,
/// `f32`, `f64` and [`ExternRef`], or a tuple of up to twelve of those.
pub trait HostValues: sealed::Words {}

impl<T: sealed::Words> HostValues for T {}

pub(crate) mod sealed {
    use super::{ExternRef, ValueType, Word};

    pub trait Words: Sized + Send + 'static {
        const TYPES: &'static [ValueType];

        fn read(words: &[u64]) -> Self;
        fn write(self, words: &mut [u64]);
    }

    pub trait Scalar: Word + Send + 'static {
        const TYPE: ValueType;
    }

    macro_rules! scalars {
        ($($scalar:ty: $ty:ident),*) => {$(
            impl Scalar for $scalar {
                const TYPE: ValueType = ValueType::$ty;
            }
        )*};
    }

    scalars!(i32: I32, u32: I32, i64: I64, u64: I64, f32: F32, f64: F64, ExternRef: ExternRef);

    impl<T: Scalar> Words for T {
        const TYPES: &'static [ValueType] = &[T::TYPE];

        fn read(words: &[u64]) -> Self {
            T::from_bits(words[0])
        }

        fn write(self, words: &mut [u64]) {
            words[0] = self.to_bits();
        }
    }

    impl Words for () {
        const TYPES: &'static [ValueType] = &[];

        fn read(_: &[u64]) {}

        fn write(self, _: &mut [u64]) {}
    }

    /// Implements `Words` for each tuple from the types in brackets plus one, to all of them.
    macro_rules! tuples {
        ([$($name:ident $index:tt)*]) => {};
        ([$($name:ident $index:tt)*] $last:ident $position:tt $($rest:tt)*) => {
            impl<$($name: Scalar,)* $last: Scalar> Words for ($($name,)* $last,) {
                const TYPES: &'static [ValueType] = &[$($name::TYPE,)* $last::TYPE];

                fn read(words: &[u64]) -> Self {
                    let last = $last::from_bits(words[$position]);
                    ($($name::from_bits(words[$index]),)* last,)
                }

                fn write(self, words: &mut [u64]) {
                    words[$position] = self.$position.to_bits();
                    $(words[$index] = self.$index.to_bits();)*
                }
            }

            tuples!([$($name $index)* $last $position] $($rest)*);
        };
    }

    tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
}
