//! Values as the bits of one frame slot.

use crate::spec::Type;

/// A value that fits one 8-byte slot. Implement it for each `[type.NAME]` of a table.
///
/// ```
/// #[derive(Clone, Copy)]
/// struct Cell(u64);
///
/// impl vm_core::Word for Cell {
///     fn to_bits(self) -> u64 { self.0 }
///     fn from_bits(bits: u64) -> Self { Cell(bits) }
/// }
/// ```
///
/// Machine code moves the bits without calling either method, so engines agree only if the two are
/// inverses.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a value of a machine",
    note = "a value type must be `Copy` and implement `vm_core::Word`"
)]
pub trait Word: Copy {
    /// Whether engines keep the value in a floating-point register. They never ask a table's own
    /// types, which reach them as `u64`.
    #[doc(hidden)]
    const FLOAT: bool = false;

    /// The slot type of a number or a pointer. Nothing unsafe rests on it.
    #[doc(hidden)]
    const BUILT_IN: Option<Type> = None;

    /// The bits that stand for the value.
    fn to_bits(self) -> u64;

    /// The value that `bits` stand for.
    fn from_bits(bits: u64) -> Self;
}

// A value of 32 bits or fewer is extended to 32 by its sign, and the upper half is written as
// zero and ignored when read.
macro_rules! words {
    ($($ty:ty, $built_in:expr, |$value:ident| $to:expr, |$bits:ident| $from:expr;)*) => {$(
        impl Word for $ty {
            const FLOAT: bool = matches!(Self::BUILT_IN, Some(Type::F32 | Type::F64));
            const BUILT_IN: Option<Type> = $built_in;

            #[inline(always)]
            fn to_bits(self) -> u64 {
                let $value = self;
                $to
            }

            #[inline(always)]
            fn from_bits($bits: u64) -> Self {
                $from
            }
        }
    )*};
}

words! {
    (), None, |_value| 0, |_bits| ();
    bool, Some(Type::I32), |value| value as u64, |bits| bits as u32 != 0;
    i8, Some(Type::I32), |value| value as u32 as u64, |bits| bits as i8;
    u8, Some(Type::I32), |value| value as u64, |bits| bits as u8;
    i16, Some(Type::I32), |value| value as u32 as u64, |bits| bits as i16;
    u16, Some(Type::I32), |value| value as u64, |bits| bits as u16;
    i32, Some(Type::I32), |value| value as u32 as u64, |bits| bits as i32;
    u32, Some(Type::I32), |value| value as u64, |bits| bits as u32;
    i64, Some(Type::I64), |value| value as u64, |bits| bits as i64;
    u64, Some(Type::I64), |value| value, |bits| bits;
    isize, Some(Type::I64), |value| value as u64, |bits| bits as isize;
    usize, Some(Type::I64), |value| value as u64, |bits| bits as usize;
    f32, Some(Type::F32), |value| f32::to_bits(value) as u64, |bits| f32::from_bits(bits as u32);
    f64, Some(Type::F64), |value| f64::to_bits(value), |bits| f64::from_bits(bits);
}

impl<T> Word for *mut T {
    const BUILT_IN: Option<Type> = Some(Type::I64);

    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.expose_provenance() as u64
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        core::ptr::with_exposed_provenance_mut(bits as usize)
    }
}

impl<T> Word for *const T {
    const BUILT_IN: Option<Type> = Some(Type::I64);

    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.cast_mut().to_bits()
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        <*mut T>::from_bits(bits).cast_const()
    }
}
