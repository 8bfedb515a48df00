//! Stopping a guest that runs too long: by fuel, or from another thread.

use alloc::sync::Arc;
use core::sync::atomic::{AtomicBool, Ordering};

use super::{Error, ErrorKind, HostContext, Trap};
use crate::Machine;

/// Stops a Vm's guest from any thread.
///
/// ```
/// # vm_macros::machine!("tests/tiny.toml");
/// # fn main() -> Result<(), vm_core::Error> {
/// use vm_core::{Config, Trap, Unit, Vm};
///
/// let mut vm = Vm::<Tiny>::new((), &Config::new().interruptible(true))?;
/// let endless = Unit::assemble("again: push 1 \n jump_if again \n push 0 \n halt")?;
/// let main = vm.load(&endless)?.find("main").unwrap();
///
/// let handle = vm.interrupt_handle().unwrap();
/// std::thread::spawn(move || handle.interrupt());
/// assert_eq!(vm.call::<(), i32>(main, ()).unwrap_err().trap(), Some(&Trap::Interrupted));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct InterruptHandle(pub(super) Arc<AtomicBool>);

impl InterruptHandle {
    /// Makes the guest trap with [`Trap::Interrupted`] at its next call or loop iteration. If it
    /// is not running, its next call traps. Calls after that one run as usual.
    pub fn interrupt(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Engines count in a signed word.
pub(super) fn clamp(fuel: u64) -> i64 {
    fuel.try_into().unwrap_or(i64::MAX)
}

impl<M: Machine> HostContext<'_, M> {
    /// The fuel that is left, if [`Config::fuel`](crate::Config::fuel) gave the Vm any.
    #[inline]
    pub fn fuel(&self) -> Option<u64> {
        let state = self.state();
        state.metered.then_some(state.fuel as u64)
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
        self.state_mut().fuel = clamp(fuel);
        Ok(())
    }

    /// Pays for work that a host function does for the guest. Without fuel it does nothing.
    ///
    /// # Errors
    ///
    /// [`Trap::OutOfFuel`] if too little is left, and then none is.
    #[inline]
    pub fn charge_fuel(&mut self, amount: u64) -> Result<(), Error> {
        let Some(fuel) = self.fuel() else {
            return Ok(());
        };
        self.state_mut().fuel = fuel.saturating_sub(amount) as i64;
        if amount > fuel {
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
