//! What the macro generates for these engines.

use vm_codegen::backend::Backend;

use super::emitter::Emitter;
use crate::engines::stub::Stub;

/// A machine's native emitters.
pub struct NativeCode {
    /// One for each opcode.
    pub ops: &'static [NativeOp],
    pub backend: &'static dyn Backend,
}

#[derive(Clone, Copy)]
pub enum NativeOp {
    Lowered(fn(&mut Emitter<'_>)),
    /// The emitter leaves some paths to the stub, before they have done anything.
    Partly(fn(&mut Emitter<'_>), Stub),
    Stub(Stub),
}
