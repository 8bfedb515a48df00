//! What names a function or a signature, in a unit and in a Vm.

use crate::spec::Type;
use crate::word::Word;

/// Makes a number that an immediate holds into a type of its own.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);

        impl $crate::Word for $name {
            #[inline]
            fn to_bits(self) -> u64 {
                self.0.into()
            }

            #[inline]
            fn from_bits(bits: u64) -> Self {
                Self(bits as u32)
            }
        }
    };
}
pub(crate) use index_type;

index_type! {
    /// A function of a unit. Functions and imports are numbered from 0 as they are declared.
    FunctionIndex
}

index_type! {
    /// A signature of a unit.
    SignatureIndex
}

impl FunctionIndex {
    /// The function that was declared or imported after `index` others.
    pub const fn new(index: u32) -> Self {
        Self(index)
    }

    /// How many functions were declared or imported before it.
    pub const fn index(self) -> u32 {
        self.0
    }
}

/// The address of a loaded function: what a host calls, and what `call_dynamic` takes. It means
/// something only to its own Vm, and its bits are never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Entry(pub(crate) *const ());

// SAFETY: it is only an address, which a Vm checks to be its own before it follows it.
unsafe impl Send for Entry {}
// SAFETY: as for `Send`.
unsafe impl Sync for Entry {}

impl Word for Entry {
    const BUILT_IN: Option<Type> = Some(Type::I64);

    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.0.to_bits()
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self(Word::from_bits(bits))
    }
}

/// Names a fiber of one Vm: a guest call that can stop and go on later. The Vm checks it at each use,
/// so one that outlives its fiber is only an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Fiber(pub(crate) u64);

impl Word for Fiber {
    const BUILT_IN: Option<Type> = Some(Type::I64);

    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}
