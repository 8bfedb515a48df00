//! The numbers that a vector can be seen as.

/// A number of which a [`Vector`](super::Vector) holds several, each with its least significant byte first.
pub trait Lane: Copy + PartialOrd + Arithmetic {}

/// A [`Lane`] that is an integer.
pub trait IntegerLane: Lane + Integer {}

/// A [`Lane`] that is a float.
pub trait FloatLane: Lane + Float {}

/// A [`Lane`] that is an integer of up to 32 bits.
pub trait NarrowLane: IntegerLane + Narrow {}

/// Integers wrap.
pub trait Arithmetic: Sized {
    const COUNT: usize;
    const ZERO: Self;

    /// The index is below `COUNT`.
    fn get(bytes: &[u8; 16], index: usize) -> Self;
    fn put(self, bytes: &mut [u8; 16], index: usize);
    /// All ones, or all zeros.
    fn mask(holds: bool) -> Self;
    fn has_sign_bit(self) -> bool;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn neg(self) -> Self;
    fn to_f32(self) -> f32;
    fn to_f64(self) -> f64;
    fn to_i32(self) -> i32;
    fn to_u32(self) -> u32;
}

pub trait Integer {
    fn shl(self, count: u32) -> Self;
    fn shr(self, count: u32) -> Self;
    fn saturating_add(self, other: Self) -> Self;
    fn saturating_sub(self, other: Self) -> Self;
}

pub trait Narrow {
    /// Twice as wide, with the same sign, and with a sign in any case.
    type Wide: IntegerLane;
    type SignedWide: IntegerLane;

    fn widen(self) -> Self::Wide;
    fn wrap(wide: Self::Wide) -> Self;
    fn saturate(wide: Self::SignedWide) -> Self;
    const ONE: Self;
}

pub trait Float: crate::float::Float {
    fn div(self, other: Self) -> Self;
}

macro_rules! shared {
    ($ty:ident) => {
        const COUNT: usize = 16 / size_of::<Self>();
        const ZERO: Self = 0 as $ty;

        #[inline(always)]
        fn get(bytes: &[u8; 16], index: usize) -> Self {
            Self::from_le_bytes(bytes.as_chunks().0[index])
        }

        #[inline(always)]
        fn put(self, bytes: &mut [u8; 16], index: usize) {
            bytes.as_chunks_mut().0[index] = self.to_le_bytes();
        }

        #[inline(always)]
        fn mask(holds: bool) -> Self {
            let [zeros, ones] = const { [Self::ZERO, Self::from_le_bytes([!0; _])] };
            if holds { ones } else { zeros }
        }

        shared!(to_f32 f32, to_f64 f64, to_i32 i32, to_u32 u32);
    };
    ($($name:ident $to:ident),*) => {$(
        #[inline(always)]
        fn $name(self) -> $to {
            self as $to
        }
    )*};
}

/// Methods that take `self` and perhaps one more argument, and give a `Self`.
macro_rules! methods {
    ($($name:ident($this:ident $(, $other:ident: $ty:ty)?) = $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $other: $ty)?) -> Self {
            let $this = self;
            $value
        }
    )*};
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Lane for $ty {}
        impl IntegerLane for $ty {}

        impl Arithmetic for $ty {
            shared!($ty);

            #[inline(always)]
            fn has_sign_bit(self) -> bool {
                self.leading_zeros() == 0
            }

            methods! {
                add(a, b: Self) = a.wrapping_add(b);
                sub(a, b: Self) = a.wrapping_sub(b);
                mul(a, b: Self) = a.wrapping_mul(b);
                neg(a) = a.wrapping_neg();
            }
        }

        impl Integer for $ty {
            methods! {
                shl(a, count: u32) = a.wrapping_shl(count);
                shr(a, count: u32) = a.wrapping_shr(count);
                saturating_add(a, b: Self) = a.saturating_add(b);
                saturating_sub(a, b: Self) = a.saturating_sub(b);
            }
        }
    )*};
}

macro_rules! narrow {
    ($($ty:ident $wide:ident $signed:ident,)*) => {$(
        impl NarrowLane for $ty {}

        impl Narrow for $ty {
            type Wide = $wide;
            type SignedWide = $signed;
            const ONE: Self = 1;

            #[inline(always)]
            fn widen(self) -> $wide {
                self.into()
            }

            #[inline(always)]
            fn wrap(wide: $wide) -> Self {
                wide as Self
            }

            #[inline(always)]
            fn saturate(wide: $signed) -> Self {
                wide.max(Self::MIN.into()).min(Self::MAX.into()) as Self
            }
        }
    )*};
}

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Lane for $ty {}
        impl FloatLane for $ty {}

        impl Arithmetic for $ty {
            shared!($ty);

            #[inline(always)]
            fn has_sign_bit(self) -> bool {
                self.is_sign_negative()
            }

            methods! {
                add(a, b: Self) = a + b;
                sub(a, b: Self) = a - b;
                mul(a, b: Self) = a * b;
                neg(a) = -a;
            }
        }

        impl Float for $ty {
            methods! {
                div(a, b: Self) = a / b;
            }
        }
    )*};
}

integers!(i8 u8 i16 u16 i32 u32 i64 u64);
narrow!(i8 i16 i16, u8 u16 i16, i16 i32 i32, u16 u32 i32, i32 i64 i64, u32 u64 i64,);
floats!(f32 f64);
