//! The stacks that a guest runs on. A Vm borrows a set only for the length of a call, so an idle
//! one is small.

use alloc::boxed::Box;
use alloc::format;
use core::ops::Range;

use super::frame::{Frame, POISONED_SLOTS, SPILL_SLOTS};
use crate::error::{Error, ErrorKind};
use crate::os::{NativeStack, Pages};

/// The most native stack that compiled code takes for a call, which takes at least one slot.
const NATIVE_BYTES_PER_SLOT: usize = 16;

/// Native stack that is always left for a host function or the compiler.
const HOST_BYTES: usize = 2 << 20;

/// Native stack for Rust frames between guest frames: re-entry, and calls that change tier.
const NESTING_BYTES: usize = 14 << 20;

/// Beyond one for each slot: the bottom record, and one that an engine writes before it checks.
const SPARE_RECORDS: usize = 3;

pub(super) struct Stacks {
    slots: usize,
    values: Pages,
    records: Pages,
    pub native: NativeStack,
    /// The set below this one in the pool.
    next: Option<Box<Stacks>>,
}

impl Stacks {
    #[cold]
    pub fn new(slots: usize) -> Result<Box<Self>, Error> {
        let allocate = || {
            let bytes = |extra, size: usize| slots.checked_add(extra)?.checked_mul(size);
            let native =
                bytes(0, NATIVE_BYTES_PER_SLOT)?.checked_add(HOST_BYTES + NESTING_BYTES)?;
            Some(Box::new(Self {
                slots,
                values: Pages::new(bytes(SPILL_SLOTS + POISONED_SLOTS, size_of::<u64>())?)?,
                records: Pages::new(bytes(SPARE_RECORDS, size_of::<Frame>())?)?,
                native: NativeStack::new(native)?,
                next: None,
            }))
        };
        allocate().ok_or_else(|| {
            Error::new(
                ErrorKind::Limit,
                format!("the system refused a stack of {slots} slots"),
            )
        })
    }

    /// The first slot.
    #[inline]
    pub fn values(&self) -> *mut u64 {
        self.values.base().cast()
    }

    /// The bottom record, which stays zero.
    #[inline]
    pub fn records(&self) -> *mut Frame {
        self.records.base().cast()
    }
}

/// Stacks that nothing runs on. With threads each has one pool, and otherwise each Vm has.
#[derive(Default)]
pub(super) struct Pool(core::cell::Cell<Option<Box<Stacks>>>);

impl Pool {
    #[inline]
    pub fn take(&self, slots: usize) -> Option<Box<Stacks>> {
        self.pop().filter(|stacks| stacks.slots >= slots)
    }

    #[inline]
    fn pop(&self) -> Option<Box<Stacks>> {
        let mut stacks = self.0.take()?;
        self.refill(stacks.next.take());
        Some(stacks)
    }

    #[inline]
    pub fn push(&self, mut stacks: Box<Stacks>) {
        core::mem::forget(core::mem::replace(&mut stacks.next, self.0.take()));
        self.refill(Some(stacks));
    }

    /// What is overwritten here and in `push` is `None`, and forgetting it spares a call to drop it.
    #[inline]
    fn refill(&self, stacks: Option<Box<Stacks>>) {
        core::mem::forget(self.0.replace(stacks));
    }
}

#[cfg(feature = "std")]
std::thread_local! {
    pub(super) static POOL: Pool = const { Pool(core::cell::Cell::new(None)) };
}

/// An address in the native frame of its caller.
#[inline(always)]
pub(super) fn native_position() -> usize {
    let marker = 0u8;
    (&raw const marker).addr()
}

/// Whether Rust code on `stack` may nest a call, and still leave enough of it for compiled code to
/// fill `free_slots`.
#[inline]
pub(super) fn has_native_room(stack: &Range<usize>, free_slots: usize) -> bool {
    !cfg!(native)
        || native_position() >= stack.start + HOST_BYTES + free_slots * NATIVE_BYTES_PER_SLOT
}
