//! The machine that `opcodes.toml` describes, and the Rust types that the table names.

pub(crate) mod arrays;
pub mod bounds;
pub mod collector;
pub mod exceptions;
pub mod functions;
pub mod gc_ref;
pub mod handles;
mod heap;
mod host;
mod memories;
pub mod objects;
pub mod table;
#[cfg(test)]
mod tests;
mod types;
mod waiting;
mod word;

use std::sync::Arc;

use vm_core::{Error, HostContext};
use vm_heap::Run;

use exceptions::ExnRef;
use functions::{FuncRef, POINTER_TAG_BITS, REFINED_MARK};
use gc_ref::{Array, GcRef, HOST_TAG, I31_TAG, KIND_HOST, KIND_I31, KIND_NULL, Object, Shape};
pub(crate) use host::function_inherits;
use objects::Objects;
use table::TableView;

use crate::value::ExternRef;

vm_macros::machine!("opcodes.toml");

type Cx<'a> = HostContext<'a, Wasm>;

/// It takes its arguments from the words, and leaves its results in them.
pub type HostCall = Arc<dyn Fn(&mut Cx<'_>, &Importer, &mut [u64]) -> Result<(), Error>>;

/// A function of the embedder's, as one instance imports it.
pub struct HostFunction {
    pub call: HostCall,
    pub importer: Importer,
}

#[derive(Clone, Copy)]
pub struct Importer {
    /// Its position in `Objects::instances`.
    pub instance: usize,
    /// The id of the type that it gives the function, if that is refined.
    pub refined_type: Option<u32>,
}
