//! The trait that ties a generated machine to the drivers.

use core::any::Any;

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

    /// The machine's code, which the runtime knows as a `Generated`.
    #[doc(hidden)]
    fn generated() -> &'static dyn Any;
}
