//! The trait that ties a generated machine to the drivers.

use crate::engine::Interpreters;
use crate::runtime::HostThunk;
use crate::spec::MachineSpec;

/// A virtual machine that `vm_macros::machine!` generated from a table.
///
/// # Safety
///
/// The verifier trusts [`Machine::SPEC`] to describe the generated code. Only the macro
/// implements this trait.
pub unsafe trait Machine: Sized + 'static {
    /// The state that opcodes reach through `host`: the table's `host` type, or `()`.
    type Host: 'static;

    /// The instruction set.
    const SPEC: &'static MachineSpec;

    #[doc(hidden)]
    fn generated() -> &'static Generated;
}

/// A machine's code with its type erased, so that the drivers are compiled once.
pub struct Generated {
    pub spec: &'static MachineSpec,
    /// One for each of `spec.host_functions`.
    pub host_thunks: &'static [HostThunk],
    /// The thunk of the table's `on-error` function.
    pub on_error: Option<HostThunk>,
    /// Each opcode's Rust body, for `explain`.
    pub sources: &'static [&'static str],
    pub interpreters: &'static Interpreters,
    #[cfg(native)]
    pub native: &'static crate::jit::NativeCode,
}
