//! Stopping a guest from another thread.

use alloc::sync::Arc;
use core::sync::atomic::{AtomicU32, Ordering};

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
pub struct InterruptHandle(pub(super) Arc<AtomicU32>);

impl InterruptHandle {
    /// Makes the guest trap with [`Trap::Interrupted`](crate::Trap::Interrupted) at its next call
    /// or loop iteration. If it is not running, its next call traps. Calls after that one run as
    /// usual.
    pub fn interrupt(&self) {
        self.0.fetch_or(1, Ordering::Relaxed);
    }

    /// Whether there is an interrupt that the guest has not seen, and now won't. A host function that blocks
    /// asks now and then, and fails with the trap itself.
    pub fn take(&self) -> bool {
        // The other bits are a debugger's.
        self.0.fetch_and(!1, Ordering::Relaxed) & 1 != 0
    }
}
