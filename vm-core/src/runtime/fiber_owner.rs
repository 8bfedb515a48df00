//! Dropping a fiber from wherever its last owner is, with no Vm at hand.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::fmt;
use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering};

use crate::ids::Fiber;

/// Keeps a fiber alive, as an `Rc` keeps its value. It is one word, so it can be an enum's payload.
///
/// Once its last clone is gone, the Vm drops the fiber when it next spawns one or returns to its
/// embedder.
#[derive(Clone)]
pub struct FiberOwner(Arc<Ownership>);

struct Ownership {
    fiber: Fiber,
    orphans: Arc<Orphans>,
}

impl FiberOwner {
    pub(super) fn new(fiber: Fiber, orphans: Arc<Orphans>) -> Self {
        Self(Arc::new(Ownership { fiber, orphans }))
    }

    /// The fiber.
    #[inline]
    pub fn fiber(&self) -> Fiber {
        self.0.fiber
    }
}

impl PartialEq for FiberOwner {
    fn eq(&self, other: &Self) -> bool {
        self.fiber() == other.fiber()
    }
}

impl fmt::Debug for FiberOwner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("FiberOwner").field(&self.fiber()).finish()
    }
}

impl Drop for Ownership {
    fn drop(&mut self) {
        self.orphans.push(self.fiber);
    }
}

/// The fibers whose owners are gone. It has no lock, since `core` has none.
#[derive(Default)]
pub(super) struct Orphans(AtomicPtr<Orphan>);

struct Orphan {
    fiber: Fiber,
    next: *mut Orphan,
}

impl Orphans {
    pub fn push(&self, fiber: Fiber) {
        let orphan = Box::into_raw(Box::new(Orphan {
            fiber,
            next: ptr::null_mut(),
        }));
        _ = self
            .0
            .fetch_update(Ordering::Release, Ordering::Relaxed, |next| {
                // SAFETY: no other thread has it yet.
                unsafe { (*orphan).next = next };
                Some(orphan)
            });
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.load(Ordering::Relaxed).is_null()
    }

    /// Removes them all, and gives the latest first.
    pub fn take(&self) -> impl Iterator<Item = Fiber> + use<> {
        let mut next = self.0.swap(ptr::null_mut(), Ordering::Acquire);
        core::iter::from_fn(move || {
            // SAFETY: `push` leaked it, and the swap made the list this thread's.
            let orphan = (!next.is_null()).then(|| unsafe { Box::from_raw(next) })?;
            next = orphan.next;
            Some(orphan.fiber)
        })
    }
}

impl Drop for Orphans {
    fn drop(&mut self) {
        self.take().for_each(drop);
    }
}
