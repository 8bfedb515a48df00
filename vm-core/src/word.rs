//! Values as the bits of one frame slot.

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
/// Machine code moves the bits without calling either method, so the two must be inverses.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a value of a machine",
    note = "a value type must be `Copy` and implement `vm_core::Word`"
)]
pub trait Word: Copy {
    /// Whether engines keep the value in a floating-point register.
    #[doc(hidden)]
    const FLOAT: bool = false;

    /// The bits that stand for the value.
    fn to_bits(self) -> u64;

    /// The value that `bits` stand for.
    fn from_bits(bits: u64) -> Self;
}

/// What a type variable stands for in a Rust body: a value that can only be moved.
#[derive(Clone, Copy, Debug)]
pub struct AnyWord(u64);

// A value of 32 bits or fewer is extended to 32 by its sign, and the upper half is written as
// zero and ignored when read.
macro_rules! words {
    ($($ty:ty, $float:literal: |$value:ident| $to:expr, |$bits:ident| $from:expr;)*) => {$(
        impl Word for $ty {
            const FLOAT: bool = $float;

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
    AnyWord, false: |value| value.0, |bits| AnyWord(bits);
    (), false: |_value| 0, |_bits| ();
    bool, false: |value| value as u64, |bits| bits as u32 != 0;
    i8, false: |value| value as u32 as u64, |bits| bits as i8;
    u8, false: |value| value as u64, |bits| bits as u8;
    i16, false: |value| value as u32 as u64, |bits| bits as i16;
    u16, false: |value| value as u64, |bits| bits as u16;
    i32, false: |value| value as u32 as u64, |bits| bits as i32;
    u32, false: |value| value as u64, |bits| bits as u32;
    i64, false: |value| value as u64, |bits| bits as i64;
    u64, false: |value| value, |bits| bits;
    isize, false: |value| value as u64, |bits| bits as isize;
    usize, false: |value| value as u64, |bits| bits as usize;
    f32, true: |value| f32::to_bits(value) as u64, |bits| f32::from_bits(bits as u32);
    f64, true: |value| f64::to_bits(value), |bits| f64::from_bits(bits);
}

impl<T> Word for *mut T {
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
    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.cast_mut().to_bits()
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        <*mut T>::from_bits(bits).cast_const()
    }
}
