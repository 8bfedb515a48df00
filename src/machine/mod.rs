//! The machine that `opcodes.toml` describes, and the Rust types that the table names.

pub mod bounds;
mod host;
pub mod objects;
pub mod table;
#[cfg(test)]
mod tests;
mod types;

use std::rc::Rc;

use vm_core::{Error, HostContext, Word};

use objects::Objects;
use table::TableView;

use crate::value::ExternRef;

vm_macros::machine!("opcodes.toml");

/// Gets the importer's position in `Objects::instances`. It takes its arguments from the words, and
/// leaves its results in them.
pub type HostCall = Rc<dyn Fn(&mut HostContext<'_, Wasm>, usize, &mut [u64]) -> Result<(), Error>>;

/// A function of the embedder's, as one instance imports it.
pub struct HostFunction {
    pub call: HostCall,
    pub instance: usize,
}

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
