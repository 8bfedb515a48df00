//! A host function's view of the store.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use vm_core::{Backtrace, HostContext};

use super::context::Context;
use super::instance::Instance;
use crate::machine::Wasm;

/// What a host function can reach: the store, and the instance that imported the function.
pub struct Caller<'r, 'a> {
    store: &'r mut Context<'a>,
    instance: usize,
}

impl<'r, 'a> Caller<'r, 'a> {
    #[inline]
    pub(super) fn new(cx: &'r mut HostContext<'a, Wasm>, instance: usize) -> Self {
        let store = Context::wrap_mut(cx);
        Self { store, instance }
    }

    /// The instance that imported the function.
    pub fn instance(&self) -> Instance {
        Instance(Arc::clone(&self.store.0.host().instances[self.instance]))
    }

    /// That instance's first memory, exported or not. It is empty if there is none.
    #[inline]
    pub fn memory(&mut self) -> &mut [u8] {
        match self.store.0.current_memory() {
            Some(memory) => self.store.0.memory_mut(memory),
            None => &mut [],
        }
    }

    /// The guest's calls that are in progress.
    pub fn backtrace(&self) -> Backtrace {
        self.store.0.backtrace()
    }
}

impl<'a> Deref for Caller<'_, 'a> {
    type Target = Context<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.store
    }
}

impl DerefMut for Caller<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.store
    }
}

impl fmt::Debug for Caller<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").finish_non_exhaustive()
    }
}
