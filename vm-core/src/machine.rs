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
    /// The state that opcodes reach through `host`: the table's `host` type, or `()`. Any
    /// lifetimes in it are `'static`.
    type Host: 'static;

    /// The instruction set.
    const SPEC: &'static MachineSpec;

    /// The machine's code, which the runtime knows as a `Generated`.
    #[doc(hidden)]
    fn generated() -> &'static dyn Any;
}

/// Tells the type of a Vm's host. It is [`Owned`], or for a table whose `host` has lifetimes, that
/// type with any lifetimes.
///
/// # Safety
///
/// Only the macro implements this trait.
pub unsafe trait HostKind<M> {
    /// The host's type.
    type Host;
}

/// The [`HostKind`] of a host that borrows nothing.
#[derive(Debug)]
pub enum Owned {}

// SAFETY: generated code is written for this very type.
unsafe impl<M: Machine> HostKind<M> for Owned {
    type Host = M::Host;
}
