//! Stopping a guest that runs too long: by fuel, or from another thread.

use super::context::{Context, clamp_fuel};
use super::host::HostContext;
use super::interrupt::InterruptHandle;
use crate::{Error, ErrorKind, HostKind, Machine, Trap};

impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// The fuel that is left, if [`Config::fuel`](crate::Config::fuel) gave the Vm any.
    #[inline]
    pub fn fuel(&self) -> Option<u64> {
        let state = self.state();
        state.metered.then_some(state.fuel.max(0) as u64)
    }

    /// Replaces the fuel that is left. Amounts above `i64::MAX` count as that.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if the Vm was made without fuel, since its code does not count any.
    pub fn set_fuel(&mut self, fuel: u64) -> Result<(), Error> {
        if !self.state().metered {
            return Err(Error::new(
                ErrorKind::Usage,
                "this Vm was made without `Config::fuel`",
            ));
        }
        self.state_mut().fuel = clamp_fuel(fuel);
        Ok(())
    }

    /// Pays for work that a host function does for the guest. Without fuel it does nothing.
    ///
    /// # Errors
    ///
    /// [`Trap::OutOfFuel`] if too little is left, and then none is. A fiber that can
    /// [wait for fuel](crate::Config::resumable) does so at its next block instead.
    #[inline]
    pub fn charge_fuel(&mut self, amount: u64) -> Result<(), Error> {
        let Some(fuel) = self.fuel() else {
            return Ok(());
        };
        self.state_mut().fuel = fuel.saturating_sub(amount) as i64;
        // SAFETY: the context is running.
        let can_wait = || self.state().is_running() && unsafe { Context::can_wait(self.state()) };
        if amount > fuel && !(self.state().config.resumable && can_wait()) {
            Err(Trap::OutOfFuel.into())
        } else {
            Ok(())
        }
    }

    /// A handle that stops the guest, if the Vm is [interruptible](crate::Config::interruptible).
    pub fn interrupt_handle(&self) -> Option<InterruptHandle> {
        self.state().interrupt_handle.clone()
    }
}
