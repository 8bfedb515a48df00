//! The owner of a Vm.

use std::fmt;
use std::ops::{Deref, DerefMut};

use vm_core::{Config, Error, InterruptHandle, Profile, Stats, Vm};

use super::context::Context;
use crate::machine::Wasm;
use crate::machine::objects::Objects;

/// Owns instances, which can link to one another and are freed together when it is dropped.
///
/// Most of its methods are those of [`Context`]. It stays on one thread, unlike a
/// [`SendStore`](crate::SendStore).
pub struct Store {
    pub(super) vm: Vm<Wasm>,
}

impl Store {
    /// An empty store, with the engine and the limits in `config`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) if the engine can't run here.
    pub fn new(config: &Config) -> Result<Self, Error> {
        Ok(Self {
            vm: Vm::new(Objects::new(), config)?,
        })
    }

    /// Limits the elements of all tables together. The default is 2<sup>26</sup>.
    pub fn set_table_limit(&mut self, elements: u64) {
        self.vm.host_mut().table_limit = elements;
    }

    /// What stops the guest from another thread, if [`Config::interruptible`] is on.
    pub fn interrupt_handle(&self) -> Option<InterruptHandle> {
        self.vm.interrupt_handle()
    }

    /// What the engine has done so far.
    pub fn stats(&self) -> Stats {
        self.vm.stats()
    }

    /// The opcodes that have run, if [`Config::profile`] is on.
    pub fn profile(&self) -> Option<Profile> {
        self.vm.profile()
    }
}

impl Deref for Store {
    type Target = Context<'static>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        Context::wrap(&self.vm)
    }
}

impl DerefMut for Store {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        Context::wrap_mut(&mut self.vm)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
