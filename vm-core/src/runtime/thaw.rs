//! Turning frozen calls into parked ones, for all that looks at a fiber.

use super::context::Context;
use super::fiber::FiberData;
use super::frame::{Call, Frame, Position, Progress};
use super::frozen::Frozen;
use super::stops::Stop;
use crate::error::Error;
use crate::ids::Fiber;

impl Context {
    /// The fiber with this name, with all of its calls parked or running.
    #[inline]
    pub(super) fn fiber_named(&self, name: Fiber) -> Result<*mut FiberData, Error> {
        let fiber = self.fibers.get(name)?;
        // SAFETY: it is this context's.
        unsafe {
            if (*fiber).frozen.is_suspended() {
                self.thaw(fiber);
            }
        }
        Ok(fiber)
    }

    /// Parks every call that is frozen.
    pub(super) fn thaw_all(&self) {
        let mut place = self.fibers.frozen.borrow().len();
        while let Some(lower) = place.checked_sub(1) {
            let fiber = self.fibers.frozen.borrow()[lower];
            // SAFETY: a fiber leaves the list before it is dropped. Thawing it moves only a later one.
            unsafe {
                if (*fiber).frozen.is_suspended() {
                    self.thaw(fiber);
                }
            }
            place = lower;
        }
    }

    /// # Safety
    ///
    /// `fiber` is this context's, its frozen calls are suspended, and nothing refers into it.
    #[inline(never)]
    unsafe fn thaw(&self, fiber: *mut FiberData) {
        // SAFETY: the caller's promise. Code is unloaded only after `thaw_all`.
        unsafe {
            let (frozen, first) = (&raw mut (*fiber).frozen, (*fiber).entries.len());
            let (calls, count) = ((*frozen).calls, (*frozen).count as usize);
            let mut progress = Progress::Begun;
            let mut park = |stop: &Stop, slots, position| {
                let progress = core::mem::replace(&mut progress, Progress::Called);
                let call = Call::at(
                    stop.function,
                    slots,
                    position,
                    (stop.index, stop.floor),
                    progress,
                );
                (*fiber).push_call(call);
                call
            };
            if (*frozen).exchange.is_interpreted {
                for record in core::slice::from_raw_parts(calls.cast::<Frame>(), count) {
                    let stop = Self::interpreted_stop(self, record);
                    let call = park(stop, record.slots, Position::Interpreted(record.position));
                    if self.spec().env.is_some() {
                        *call.env_slot() = record.env;
                    }
                }
            } else {
                let mut slots = (*frozen).slots;
                for &address in core::slice::from_raw_parts(calls.cast::<usize>(), count) {
                    for stop in Self::compiled_stop(self, address).with_outer() {
                        slots = slots.sub(stop.shift as usize);
                        park(stop, slots, Position::Compiled(stop.return_address));
                    }
                }
            }
            (&mut (*fiber).entries)[first..].reverse();
            (*fiber).awaits = Some((*frozen).exchange.awaited);
            self.end_frozen(fiber);
        }
    }

    /// Forgets the frozen calls of `fiber`, which have been parked or have returned.
    ///
    /// # Safety
    ///
    /// It is in `Fibers::frozen`.
    pub(super) unsafe fn end_frozen(&self, fiber: *mut FiberData) {
        // SAFETY: the caller's promise, and the fibers of that list are live.
        unsafe {
            let frozen = core::mem::replace(&mut (*fiber).frozen, Frozen::NONE);
            (*frozen.function).unpin();
            let mut all = self.fibers.frozen.borrow_mut();
            all.swap_remove(frozen.place as usize);
            if let Some(&moved) = all.get(frozen.place as usize) {
                (*moved).frozen.place = frozen.place;
            }
        }
    }
}
