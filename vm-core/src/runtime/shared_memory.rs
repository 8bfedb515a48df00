//! A memory that several Vms have.

use core::fmt;
use core::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::storage::{MemoryView, Storage};

/// A memory that never moves, so that Vms on several threads can [attach](crate::HostContext::attach_memory) it. It lasts
/// until they and all clones of this are dropped.
#[derive(Clone)]
pub struct SharedMemory(Arc<Shared>);

struct Shared {
    view: NonNull<MemoryView>,
    storage: Mutex<Storage>,
}

// SAFETY: the storage has the only handles to its view and its pages, and only the view's atomic length ever changes.
unsafe impl Send for Shared {}
// SAFETY: the same.
unsafe impl Sync for Shared {}

impl SharedMemory {
    /// `storage` can't move.
    pub(super) fn new(storage: Storage) -> Self {
        Self(Arc::new(Shared {
            view: storage.view(),
            storage: storage.into(),
        }))
    }

    pub(super) fn view(&self) -> NonNull<MemoryView> {
        self.0.view
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Storage> {
        self.0
            .storage
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for SharedMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedMemory").finish_non_exhaustive()
    }
}
