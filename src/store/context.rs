//! A store, for its owner and for host functions alike.

use std::{fmt, ptr};

use vm_core::{Error, ErrorKind, HostContext};

use crate::machine::Wasm;

/// A store, as both its owner and a host function see it: [`Store`](crate::Store),
/// [`SendStore`](crate::SendStore) and [`Caller`](crate::Caller) dereference to this, so any of
/// them can be passed where it is wanted.
// It has no size, so that two can't be swapped, which would put a `Store`'s closures in a
// `SendStore`.
#[repr(C)]
pub struct Context<'a>(pub(super) HostContext<'a, Wasm>, [()]);

impl<'a> Context<'a> {
    #[inline]
    pub(super) fn wrap<'r>(inner: &'r HostContext<'a, Wasm>) -> &'r Self {
        let address = ptr::from_ref(inner).cast::<()>();
        // SAFETY: a `Context` is its first field, and has no invariant of its own.
        unsafe { &*(ptr::slice_from_raw_parts(address, 0) as *const Self) }
    }

    #[inline]
    pub(super) fn wrap_mut<'r>(inner: &'r mut HostContext<'a, Wasm>) -> &'r mut Self {
        let address = ptr::from_mut(inner).cast::<()>();
        // SAFETY: as for `wrap`.
        unsafe { &mut *(ptr::slice_from_raw_parts_mut(address, 0) as *mut Self) }
    }

    /// The fuel that is left, if [`Config::fuel`](crate::Config::fuel) is on.
    pub fn fuel(&self) -> Option<u64> {
        self.0.fuel()
    }

    /// Replaces the fuel that is left.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if [`Config::fuel`](crate::Config::fuel) is off.
    pub fn set_fuel(&mut self, fuel: u64) -> Result<(), Error> {
        self.0.set_fuel(fuel)
    }

    /// Pays for work that a host function does. It does nothing when fuel is off.
    ///
    /// # Errors
    ///
    /// The trap [`Trap::OutOfFuel`](crate::Trap::OutOfFuel). A call that can pause runs into
    /// debt instead, and pauses soon after.
    #[inline]
    pub fn charge_fuel(&mut self, fuel: u64) -> Result<(), Error> {
        self.0.charge_fuel(fuel)
    }
}

pub(super) fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message.into())
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}
