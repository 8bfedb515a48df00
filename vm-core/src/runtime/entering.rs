//! The stacks and limits that a call from the host sets up, and undoes when it ends.

use alloc::boxed::Box;
use core::ops::{ControlFlow, Range};
use core::ptr;
use core::sync::atomic::Ordering;

use super::context::{Activation, Calls, Context};
use super::frame::{POISONED_SLOTS, SPILL_SLOTS};
use super::stacks::{self, Pool, Stacks};
use super::status::Status;
use super::walk;
use crate::error::{Backtrace, Error, Trap};
use crate::os::{self, NativeStack};

enum Origin {
    Outside(Box<Stacks>),
    Host,
    /// A host function that has moved to a native stack whose size nobody here knows. The call has
    /// borrowed another, in place of the one with these bounds.
    ForeignStack(Box<(Box<Stacks>, Range<usize>)>),
}

/// Runs `work` as a new activation, whose base has room for `arguments` slots.
///
/// # Safety
///
/// If `context` is running, it stands at a safepoint. `work` leaves the context in the fiber that it
/// found, with the same entries.
#[inline(always)]
pub(super) unsafe fn activate(
    context: *mut Context,
    arguments: usize,
    work: impl FnOnce(*mut Activation) -> Status,
) -> Result<Status, Error> {
    // SAFETY: no guest code runs but in `work`, and the caller vouches for the frames.
    unsafe {
        let (mut origin, base) = if (*context).is_running() {
            reenter(context, arguments)?
        } else {
            enter(&mut *context, arguments)?
        };
        let _faults = (*context)
            .memories
            .wants_guards
            .then(os::unblock_faults)
            .flatten();
        let mut activation = Activation::within(&*context, base);
        let calls = &mut (*context).calls;
        let (activation, outer) = (&raw mut activation, (calls.free, calls.launched));
        (calls.activation, calls.free) = (activation, base);
        let status = match origin.native_stack() {
            Some(stack) => stack.run(move || work(activation)),
            None => work(activation),
        };
        let context = &mut *context;
        context.calls.activation = (*activation).outer;
        (context.calls.free, context.calls.launched) = outer;
        origin.leave(context);
        Ok(status)
    }
}

impl Origin {
    /// The stack that the call must move to, unless it is there.
    #[inline(always)]
    fn native_stack(&mut self) -> Option<&mut NativeStack> {
        match self {
            Self::Outside(stacks) => Some(&mut stacks.native),
            Self::ForeignStack(borrowed) => Some(&mut borrowed.0.native),
            Self::Host => None,
        }
    }

    #[inline(always)]
    fn leave(self, context: &mut Context) {
        match self {
            Self::Outside(stacks) => return leave(context, stacks),
            Self::Host => {}
            Self::ForeignStack(borrowed) => {
                let (stacks, bounds) = *borrowed;
                context.native_stack = bounds;
                context.return_stacks(stacks);
            }
        }
        context.calls.reentries -= 1;
    }
}

#[inline(always)]
fn enter(context: &mut Context, arguments: usize) -> Result<(Origin, *mut u64), Error> {
    let (slots, depth) = (context.config.stack_slots, context.config.call_depth);
    if arguments > slots {
        return Err(overflow(Backtrace::default()));
    }
    let stacks = context.borrow_stacks()?;
    let (values, records) = (stacks.values(), stacks.records());
    context.frame = records;
    context.frame_limit = records.wrapping_add(depth.unwrap_or(usize::MAX).min(slots + 1));
    context.stack_limit = values.wrapping_add(slots);
    context.stack_end = context
        .stack_limit
        .wrapping_add(SPILL_SLOTS + POISONED_SLOTS);
    context.native_stack = stacks.native.bounds();
    (context.calls.values, context.calls.last_record) = (values, records.wrapping_add(slots + 1));
    Ok((Origin::Outside(stacks), values))
}

#[inline(always)]
fn leave(context: &mut Context, stacks: Box<Stacks>) {
    context.frame = ptr::null_mut();
    context.return_stacks(stacks);
    let calls = &mut context.calls;
    if calls.interrupted | calls.overflowed | calls.are_stranded | calls.wants_stop {
        let calls = core::mem::replace(calls, Calls::NONE);
        if calls.interrupted
            && let Some(handle) = &context.interrupt_handle
        {
            handle.0.store(0, Ordering::Relaxed);
        }
    }
}

/// Where the next frame can start.
///
/// # Safety
///
/// `context` is running, and its innermost frame is published.
unsafe fn free_slot(context: *mut Context) -> *mut u64 {
    // SAFETY: the caller's promise.
    unsafe {
        let records = ((*context).frame, (*(*context).calls.activation).records);
        let Some(innermost) = walk::running(context, records, ControlFlow::Break).break_value()
        else {
            return (*context).calls.free;
        };
        // Every engine leaves the same room, so all overflow alike.
        let function = &*innermost.stop.function;
        innermost
            .slots
            .wrapping_add(function.frame_slots() as usize + SPILL_SLOTS)
    }
}
/// # Safety
///
/// `context` is running, and stands at a safepoint.
unsafe fn reenter(context: *mut Context, arguments: usize) -> Result<(Origin, *mut u64), Error> {
    // SAFETY: the caller vouches for the frames, and no slot past their end is in use.
    unsafe {
        let slots = free_slot(context);
        let is_on_own_stack = (*context).native_stack.contains(&stacks::native_position());
        if (*context).calls.reentries
            >= (*context).config.reentry_depth + usize::from((*context).calls.has_spare_stack)
            || arguments != 0 && slots.wrapping_add(arguments) > (*context).stack_limit
            || is_on_own_stack && !(*context).has_native_room_for_any_stack(slots)
        {
            return Err(overflow(walk::backtrace(context)));
        }
        let context = &mut *context;
        let origin = if is_on_own_stack {
            Origin::Host
        } else {
            let stacks = context.borrow_stacks()?;
            let bounds = core::mem::replace(&mut context.native_stack, stacks.native.bounds());
            Origin::ForeignStack(Box::new((stacks, bounds)))
        };
        context.calls.reentries += 1;
        Ok((origin, slots))
    }
}

#[cold]
fn overflow(backtrace: Backtrace) -> Error {
    let mut error = Error::from(Trap::StackOverflow);
    error.locate(|| backtrace);
    error
}

impl Context {
    #[inline]
    fn borrow_stacks(&self) -> Result<Box<Stacks>, Error> {
        let slots = self.config.stack_slots;
        let idle = self.with_pool(|pool| pool.take(slots)).flatten();
        idle.map_or_else(|| Stacks::new(slots), Ok)
    }

    /// Stacks that have been filled go back to the system rather than stay resident.
    #[inline]
    fn return_stacks(&self, stacks: Box<Stacks>) {
        if !self.calls.overflowed {
            self.with_pool(|pool| pool.push(stacks));
        }
    }

    /// A thread that is ending may have no pool.
    #[inline]
    fn with_pool<R>(&self, work: impl FnOnce(&Pool) -> R) -> Option<R> {
        #[cfg(feature = "std")]
        return stacks::POOL.try_with(work).ok();
        #[cfg(not(feature = "std"))]
        return Some(work(&self.pool));
    }

    /// As `has_native_room`, and also for whatever segment the driver may go on in.
    #[inline]
    fn has_native_room_for_any_stack(&self, slots: *const u64) -> bool {
        self.has_native_room(slots)
            && (self.fibers.count() == 0 && !self.spec().catches_errors
                || stacks::has_native_room(&self.native_stack, self.config.stack_slots))
    }

    /// Whether Rust code may nest a call whose frame starts at `slots`, and still leave enough
    /// native stack for compiled code to fill the rest of the value stack.
    #[inline]
    pub fn has_native_room(&self, slots: *const u64) -> bool {
        let free_slots = self.stack_limit.addr().saturating_sub(slots.addr()) / size_of::<u64>();
        stacks::has_native_room(&self.native_stack, free_slots)
    }
}
