/// Implements `Word` for a struct around a `u64`.
macro_rules! word {
    ($ty:ty) => {
        impl vm_core::Word for $ty {
            #[inline(always)]
            fn to_bits(self) -> u64 {
                self.0
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                Self(bits)
            }
        }
    };
}

pub(super) use word;
