//! A running machine, and the owner of everything in it.

use alloc::boxed::Box;
use core::fmt;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use super::config::Config;
use super::context::Generated;
use super::host::HostContext;
use super::release;
use crate::{Error, HostKind, Machine, Owned};

/// A host, the units loaded beside it, and an engine to run them.
///
/// It dereferences to a [`HostContext`], which has the methods that load and call.
///
/// ```
/// # vm_macros::machine!("tests/tiny.toml");
/// # fn main() -> Result<(), vm_core::Error> {
/// use vm_core::{Config, Trap, Unit, Vm};
///
/// let unit = Unit::assemble(".function double (i32) -> (i32) \n get 0 \n get 0 \n add \n halt")?;
/// let mut vm = Vm::<Tiny>::new((), &Config::new().fuel(5))?;
/// let double = vm.load(&unit)?.find("double").unwrap();
/// assert_eq!(vm.call::<i32, i32>(double, 21)?, 42);
///
/// let error = vm.call::<i32, i32>(double, 21).unwrap_err();
/// assert_eq!(error.trap(), Some(&Trap::OutOfFuel));
/// assert_eq!(error.backtrace().unwrap().frames()[0].function(), "double");
/// # Ok(())
/// # }
/// ```
pub struct Vm<M: Machine, H: HostKind<M> = Owned>(HostContext<'static, M, H>, PhantomData<H::Host>);

// SAFETY: the Vm owns all that its context points to, but for units, hooks and an interrupt flag,
// which are `Send + Sync`. It holds a thread's stacks only during a call, while it is borrowed. Values
// that are not `Send` stay out of other threads' reach by `Context::check_thread`.
unsafe impl<M: Machine, H: HostKind<M, Host: Send>> Send for Vm<M, H> {}

impl<M: Machine> Vm<M> {
    /// A Vm with nothing loaded.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) if the engine can't run here, or
    /// can't do what `config` asks.
    pub fn new(host: M::Host, config: &Config) -> Result<Self, Error> {
        Self::start(host, config)
    }
}

impl<M: Machine, H: HostKind<M, Host = H>> Vm<M, H> {
    /// As [`new`](Vm::new), for a table whose `host` has lifetimes.
    ///
    /// # Errors
    ///
    /// As for [`new`](Vm::new).
    pub fn borrowing(host: H, config: &Config) -> Result<Self, Error> {
        Self::start(host, config)
    }
}

impl<M: Machine, H: HostKind<M>> Vm<M, H> {
    fn start(host: H::Host, config: &Config) -> Result<Self, Error> {
        let generated = Generated::of::<M>();
        let mut context = generated.engines.start(generated, config)?;
        if M::SPEC.exception.is_some() {
            context.can_keep()?;
        }
        context.host = Box::into_raw(Box::new(host)).cast();
        // SAFETY: the context is new, and is `M`'s.
        let context = unsafe { HostContext::new(NonNull::from(Box::leak(context)), None) };
        Ok(Self(context, PhantomData))
    }

    /// Drops everything but the host.
    pub fn into_host(self) -> H::Host {
        // SAFETY: the Vm is not used again, nor dropped.
        *unsafe { ManuallyDrop::new(self).dismantle() }
    }

    /// # Safety
    ///
    /// The Vm is not used again.
    unsafe fn dismantle(&mut self) -> Box<H::Host> {
        // SAFETY: `start` leaked both boxes, and this is the only place that takes them back.
        unsafe {
            release::drop_all(self.0.context.as_ptr());
            let mut context = Box::from_raw(self.0.context.as_ptr());
            let host = Box::from_raw(context.host.cast());
            release::resume_late_panic(&raw mut *context);
            host
        }
    }
}

impl<M: Machine, H: HostKind<M>> Drop for Vm<M, H> {
    fn drop(&mut self) {
        // SAFETY: nothing comes after a drop.
        drop(unsafe { self.dismantle() });
    }
}

impl<M: Machine, H: HostKind<M>> Deref for Vm<M, H> {
    type Target = HostContext<'static, M, H>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

// A host function's context is never `'static`, so it can't be swapped with this one.
impl<M: Machine, H: HostKind<M>> DerefMut for Vm<M, H> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<M: Machine, H: HostKind<M>> fmt::Debug for Vm<M, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm")
            .field("machine", &M::SPEC.name)
            .field("engine", &self.state().config.engine)
            .finish_non_exhaustive()
    }
}
