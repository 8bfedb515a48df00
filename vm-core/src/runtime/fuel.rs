//! Stopping a guest that runs too long: by fuel, or from another thread.

use super::context::clamp_fuel;
use super::fiber::{FiberData, Rare};
use super::host::HostContext;
use super::interrupt::InterruptHandle;
use crate::{Error, ErrorKind, Fiber, HostKind, Machine, Trap};

/// A block can hold any amount of the host's work, and a fiber waits only at its end.
const MOST_DEBT: u64 = 1 << 24;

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
    /// [wait for fuel](crate::Config::resumable) owes the rest instead, and waits at its next block.
    /// It fails only if it already owes more than 2^24.
    #[inline]
    pub fn charge_fuel(&mut self, amount: u64) -> Result<(), Error> {
        let Some(fuel) = self.fuel() else {
            return Ok(());
        };
        self.state_mut().fuel = fuel.saturating_sub(amount) as i64;
        if amount > fuel {
            self.borrow_fuel(amount - fuel)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn borrow_fuel(&mut self, amount: u64) -> Result<(), Error> {
        let state = self.state();
        // SAFETY: an activation and the fiber that it has resumed are live while it runs.
        let debtor = unsafe {
            state
                .calls
                .activation
                .as_ref()
                .and_then(|it| it.waiter.as_mut())
        };
        match debtor
            .filter(|_| state.config.resumable)
            .map(FiberData::rare)
        {
            Some(Rare { debt, .. }) if *debt <= MOST_DEBT => *debt = debt.saturating_add(amount),
            _ => return Err(Trap::OutOfFuel.into()),
        }
        Ok(())
    }

    /// Pays what a fiber [owes](Self::charge_fuel), as far as the fuel goes, and gives the rest.
    /// [`resume`](Self::resume) does so too, and leaves a fiber out of fuel until it owes nothing.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`] if the fiber has been dropped, or is another Vm's.
    #[inline]
    pub fn pay_debt(&mut self, fiber: Fiber) -> Result<u64, Error> {
        // SAFETY: no guest code runs meanwhile.
        let Some(rare) = (unsafe { &mut (*self.fiber_data(fiber)?).rare }) else {
            return Ok(0);
        };
        let paid = rare.debt.min(self.fuel().unwrap_or(0));
        self.state_mut().fuel -= paid as i64;
        rare.debt -= paid;
        Ok(rare.debt)
    }

    /// A handle that stops the guest, if the Vm is [interruptible](crate::Config::interruptible).
    pub fn interrupt_handle(&self) -> Option<InterruptHandle> {
        self.state().interrupt_handle.clone()
    }
}
