//! A store and a linker that can move between threads.
//!
//! Each wraps its counterpart, in which only the embedder's closures can be bound to a thread. So
//! neither hands that counterpart out, and both let in only closures that are `Send` and `Sync`.

use std::fmt;
use std::ops::{Deref, DerefMut};

use vm_core::{Config, Error, InterruptHandle, Profile, Stats};

use super::caller::Caller;
use super::context::Context;
use super::instance::Instance;
use super::linker::Linker;
use super::owner::Store;
use crate::{Extern, FuncType, HostValues, Module, Value};

/// A [`Store`] that is `Send`, and has async calls. Its host functions come from a [`SendLinker`].
///
/// Most of its methods are those of [`Context`].
pub struct SendStore {
    store: Store,
    /// The async host functions in progress.
    pub(super) nesting: u32,
}

// SAFETY: a Vm can move if its host can. The host's pointers and `Rc`s lead only to what it owns
// alone, and `Linker::link` gives a store that is marked `is_send` no closure but a `SendLinker`'s.
unsafe impl Send for SendStore {}

impl SendStore {
    /// As [`Store::new`].
    ///
    /// # Errors
    ///
    /// As for [`Store::new`].
    pub fn new(config: &Config) -> Result<Self, Error> {
        let mut store = Store::new(config)?;
        store.vm.host_mut().is_send = true;
        Ok(Self { store, nesting: 0 })
    }

    /// As [`Store::set_table_limit`].
    pub fn set_table_limit(&mut self, elements: u64) {
        self.store.set_table_limit(elements);
    }

    /// As [`Store::interrupt_handle`].
    pub fn interrupt_handle(&self) -> Option<InterruptHandle> {
        self.store.interrupt_handle()
    }

    /// As [`Store::stats`].
    pub fn stats(&self) -> Stats {
        self.store.stats()
    }

    /// As [`Store::profile`].
    pub fn profile(&self) -> Option<Profile> {
        self.store.profile()
    }
}

impl Deref for SendStore {
    type Target = Context<'static>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.store
    }
}

impl DerefMut for SendStore {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.store
    }
}

impl fmt::Debug for SendStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SendStore").finish_non_exhaustive()
    }
}

/// A [`Linker`] that threads can share, and whose host functions can be async.
#[derive(Clone, Debug, Default)]
pub struct SendLinker {
    pub(super) linker: Linker,
}

// SAFETY: a linker has names, handles and the `Arc`s of closures, which are `Send` and `Sync` here.
unsafe impl Send for SendLinker {}
// SAFETY: as for `Send`.
unsafe impl Sync for SendLinker {}

impl SendLinker {
    /// A linker that defines nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// # Safety
    ///
    /// Every closure that is put in it is `Send` and `Sync`.
    pub(crate) unsafe fn unchecked(&mut self) -> &mut Linker {
        &mut self.linker
    }

    /// As [`Linker::func`].
    pub fn func<P: HostValues, R: HostValues>(
        &mut self,
        module: &str,
        name: &str,
        function: impl Fn(&mut Caller<'_, '_>, P) -> Result<R, Error> + Send + Sync + 'static,
    ) -> &mut Self {
        self.linker.func(module, name, function);
        self
    }

    /// As [`Linker::func_of_type`].
    pub fn func_of_type<F>(
        &mut self,
        module: &str,
        name: &str,
        ty: FuncType,
        function: F,
    ) -> &mut Self
    where
        F: Fn(&mut Caller<'_, '_>, &[Value]) -> Result<Vec<Value>, Error> + Send + Sync + 'static,
    {
        self.linker.func_of_type(module, name, ty, function);
        self
    }

    /// As [`Linker::define`].
    pub fn define(&mut self, module: &str, name: &str, item: impl Into<Extern>) -> &mut Self {
        self.linker.define(module, name, item);
        self
    }

    /// As [`Linker::instance`].
    pub fn instance(&mut self, module: &str, instance: &Instance) -> &mut Self {
        self.linker.instance(module, instance);
        self
    }

    /// As [`Linker::instantiate`], into either kind of store.
    ///
    /// # Errors
    ///
    /// As for [`Linker::instantiate`].
    pub fn instantiate(&self, store: &mut Context<'_>, module: &Module) -> Result<Instance, Error> {
        let (instance, start) = self.linker.link(store, module, true)?;
        start.map_or(Ok(()), |start| store.call(start, ()))?;
        Ok(instance)
    }
}
