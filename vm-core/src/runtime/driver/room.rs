//! Growing a fiber's stack, and giving its segments back.

use core::ptr;

use super::state::Driver;
use crate::error::{Error, ErrorKind, Trap};
use crate::runtime::fiber::Parked;
use crate::runtime::frame::{FEW_SPILL_SLOTS, SPILL_SLOTS};
use crate::runtime::function::Function;

/// What a fiber's first segment has beyond its first frame.
const FIRST_ROOM: usize = 24;

/// Segments double until they have this many slots.
const LARGEST: usize = 1 << 16;

impl Driver<'_> {
    /// Where the frame of a call to `callee` can start, which would be `wanted` on an endless stack.
    #[inline(always)]
    pub(super) unsafe fn find_room(
        &mut self,
        callee: &Function,
        wanted: *mut u64,
    ) -> Result<*mut u64, Error> {
        unsafe {
            self.set_limits();
            let context = &*self.context;
            let end = wanted.wrapping_add(callee.frame_slots() as usize);
            if context.frame >= context.frame_limit {
                Err(Trap::StackOverflow.into())
            } else if end <= context.stack_limit
                && (!callee.spills_much.get() || end.wrapping_add(SPILL_SLOTS) <= context.stack_end)
            {
                Ok(wanted)
            } else {
                self.grow(callee, wanted)
            }
        }
    }

    /// Adds a segment. The callers that nothing can point into move there too, or else a loop in one
    /// of them would cross the boundary at every call.
    #[inline(never)]
    unsafe fn grow(&mut self, callee: &Function, wanted: *mut u64) -> Result<*mut u64, Error> {
        unsafe {
            let (context, fiber) = (self.context, self.fiber());
            let (base, origin, len) = match &fiber.segment {
                Some(segment) => (segment.base(), segment.origin, segment.len()),
                None if (*context).is_in_fiber() => (wanted, 0, 0),
                None => ((*context).calls.values, 0, 0),
            };
            let slots_between =
                |low: *mut u64, high: *mut u64| (high.addr() - low.addr()) / size_of::<u64>();
            let frame = callee.frame_slots() as usize;
            let spares = &(*context).fibers.spares;
            let is_over_limit = !(*context).calls.has_spare_stack
                && (spares.most_slots).is_some_and(|most| spares.slots_in_use > most);
            if is_over_limit || origin + slots_between(base, wanted) + frame > self.most_slots() {
                return Err(Trap::StackOverflow.into());
            }

            let lowest = fiber
                .segment
                .as_ref()
                .map_or(usize::MAX, |segment| segment.first_entry);
            let (mut first, mut start, mut end) = (fiber.entries.len(), wanted, wanted);
            for (entry, parked) in fiber
                .entries
                .iter()
                .enumerate()
                .skip(lowest.max(self.first_entry()))
                .rev()
            {
                match parked {
                    Parked::Call(call) if call.function().code().has_addressed => break,
                    Parked::Call(call) => {
                        (first, start, end) = (entry, call.slots, end.max(call.end()))
                    }
                    _ => {}
                }
            }
            let (moved, offset) = (slots_between(start, end), slots_between(start, wanted));
            let needed = moved.max(offset + frame);
            let slots = match len {
                0 if !callee.spills_much.get() => {
                    needed + FIRST_ROOM.max(callee.reach.get().into()) + FEW_SPILL_SLOTS
                }
                _ => (needed + SPILL_SLOTS)
                    .max(2 * len.min(LARGEST / 2))
                    .max(needed + needed / 2),
            };
            let mut segment = (*context).fibers.spares.take(slots).ok_or_else(|| {
                Error::new(
                    ErrorKind::Limit,
                    "the system has no memory for a fiber's stack",
                )
            })?;
            if moved != 0 {
                segment.base().copy_from_nonoverlapping(start, moved);
            }
            for parked in &mut fiber.entries[first..] {
                if let Parked::Call(call) = parked {
                    call.slots = segment.base().add(slots_between(start, call.slots));
                }
            }
            (segment.origin, segment.first_entry) = (origin + slots_between(base, start), first);
            let found = segment.base().add(offset);
            if start == base
                && let Some(emptied) = fiber
                    .segment
                    .take_if(|old| !ptr::eq(&**old, (*self.activation).segment))
            {
                segment.first_entry = emptied.first_entry;
                fiber.segment = (*context).fibers.spares.keep(emptied);
            }
            segment.outer = fiber.segment.take();
            fiber.segment = Some(segment);
            self.set_limits();
            Ok(found)
        }
    }

    /// Moves the last call to a larger segment if it can, and goes on with it either way.
    #[cfg(native)]
    pub(super) unsafe fn grow_for_last_call(&mut self) -> super::state::Next {
        unsafe {
            let call = *self.top();
            _ = self.grow(call.function(), call.end());
            self.resume(*self.top(), crate::runtime::request::Resume::Return([0; 2]))
                .expect("compiled code goes on where it stopped")
        }
    }

    /// Gives back the segments that no parked call is in. No engine is running one either.
    #[inline(always)]
    pub(super) unsafe fn shrink(&mut self) {
        unsafe {
            let fiber = self.fiber();
            let entries = fiber.entries.len();
            while let Some(segment) = fiber.segment.take_if(|segment| {
                segment.first_entry >= entries && !ptr::eq(&**segment, (*self.activation).segment)
            }) {
                fiber.segment = (*self.context).fibers.spares.keep(segment);
            }
        }
    }
}
