//! The machine that `opcodes.toml` describes, and the Rust types that the table names.

use std::num::NonZeroU64;

use vm_core::Word;

use crate::store::{HostFunction, Objects, TableView};

vm_macros::machine!("opcodes.toml");

/// A `funcref`: the bits of an [`Entry`](vm_core::Entry), or zero.
#[derive(Clone, Copy, Debug)]
pub struct FuncRef(u64);

impl FuncRef {
    const NULL: Self = Self(0);
}

impl Word for FuncRef {
    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// An `externref`: null, or a number that means something to the embedder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExternRef(Option<NonZeroU64>);

impl ExternRef {
    /// The null reference.
    pub const NULL: Self = Self(None);

    /// The reference that carries `id`.
    pub const fn new(id: u32) -> Self {
        Self(NonZeroU64::new(id as u64 + 1))
    }

    /// The number that it carries, unless it is null.
    pub fn id(self) -> Option<u32> {
        self.0.map(|bits| (bits.get() - 1) as u32)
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
