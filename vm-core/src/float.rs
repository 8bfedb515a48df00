//! Float methods that give the same on every engine, also without `std`.

/// The methods of floats that `core` lacks, or whose NaNs and zeros Rust leaves open.
pub trait Float: Copy {
    fn sqrt(self) -> Self;
    fn ceil(self) -> Self;
    fn floor(self) -> Self;
    fn trunc(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
}

macro_rules! floats {
    ($ty:ident: $sqrt:ident $($method:ident $libm:ident)*) => {
        impl Float for $ty {
            #[inline(always)]
            fn sqrt(self) -> Self {
                #[cfg(feature = "std")]
                return self.sqrt();
                #[cfg(not(feature = "std"))]
                return libm::$sqrt(self);
            }

            $(
                #[inline(always)]
                fn $method(self) -> Self {
                    // A library may hand a signalling NaN back, and arithmetic never does.
                    if self.is_nan() {
                        return self + self;
                    }
                    #[cfg(feature = "std")]
                    return self.$method();
                    #[cfg(not(feature = "std"))]
                    return libm::$libm(self);
                }
            )*

            #[inline(always)]
            fn min(self, other: Self) -> Self {
                if other < self || self.is_nan() { other } else { self }
            }

            #[inline(always)]
            fn max(self, other: Self) -> Self {
                if other > self || self.is_nan() { other } else { self }
            }
        }
    };
}

floats!(f32: sqrtf ceil ceilf floor floorf trunc truncf round_ties_even roundevenf);
floats!(f64: sqrt ceil ceil floor floor trunc trunc round_ties_even roundeven);
