//! The stacks and limits that a call from the host sets up, and undoes when it ends.

use alloc::boxed::Box;
use core::ops::Range;
use core::ptr;
use core::sync::atomic::Ordering;

use super::context::{Calls, Context};
use super::stacks::{self, Pool, Stacks};
use super::walk;
use crate::error::{Backtrace, Error, Trap};
use crate::os::{self, FaultsUnblocked, NativeStack};

/// What must be undone when a call ends.
pub(super) struct Entered {
    origin: Origin,
    _faults: Option<FaultsUnblocked>,
}

enum Origin {
    Outside(Box<Stacks>),
    /// A host function, with the `Calls::base` of the call that led to it.
    Host(*mut u64),
    /// The same, after it has moved to a native stack whose size nobody here knows. The call has
    /// borrowed another, in place of the one with these bounds.
    ForeignStack(*mut u64, Box<(Box<Stacks>, Range<usize>)>),
}

impl Entered {
    /// Sets `Calls::base` to a free place with room for `arguments`.
    ///
    /// # Safety
    ///
    /// If `context` is running, it stands at a safepoint.
    #[inline(always)]
    pub unsafe fn begin(context: *mut Context, arguments: usize) -> Result<Self, Error> {
        // SAFETY: no guest code runs meanwhile, and the caller vouches for the frames.
        unsafe {
            let origin = if (*context).is_running() {
                reenter(context, arguments)?
            } else {
                enter(&mut *context, arguments)?
            };
            let has_guards = (*context).memories.wants_guards;
            Ok(Self {
                origin,
                _faults: has_guards.then(os::unblock_faults).flatten(),
            })
        }
    }

    /// The stack that the call must move to, unless it is there.
    #[inline(always)]
    pub fn native_stack(&mut self) -> Option<&mut NativeStack> {
        match &mut self.origin {
            Origin::Outside(stacks) => Some(&mut stacks.native),
            Origin::ForeignStack(_, borrowed) => Some(&mut borrowed.0.native),
            Origin::Host(_) => None,
        }
    }

    #[inline(always)]
    pub fn end(self, context: &mut Context) {
        let base = match self.origin {
            Origin::Outside(stacks) => return leave(context, stacks),
            Origin::Host(base) => base,
            Origin::ForeignStack(base, borrowed) => {
                let (stacks, bounds) = *borrowed;
                context.native_stack = bounds;
                context.return_stacks(stacks);
                base
            }
        };
        context.calls.reentries -= 1;
        context.calls.base = base;
    }
}

#[inline(always)]
fn enter(context: &mut Context, arguments: usize) -> Result<Origin, Error> {
    let (slots, depth) = (context.config.stack_slots, context.config.call_depth);
    if arguments > slots {
        return Err(overflow(Backtrace::default()));
    }
    let stacks = context.borrow_stacks()?;
    let (values, records) = (stacks.values(), stacks.records());
    context.frame = records;
    context.frame_limit = records.wrapping_add(depth.unwrap_or(usize::MAX).min(slots + 1));
    context.stack_limit = values.wrapping_add(slots);
    context.native_stack = stacks.native.bounds();
    (context.calls.bottom, context.calls.base) = (records, values);
    Ok(Origin::Outside(stacks))
}

#[inline(always)]
fn leave(context: &mut Context, stacks: Box<Stacks>) {
    context.frame = ptr::null_mut();
    context.return_stacks(stacks);
    let calls = core::mem::replace(&mut context.calls, Calls::NONE);
    if calls.interrupted
        && let Some(handle) = &context.interrupt_handle
    {
        handle.0.store(false, Ordering::Relaxed);
    }
}

/// # Safety
///
/// `context` is running, and stands at a safepoint.
unsafe fn reenter(context: *mut Context, arguments: usize) -> Result<Origin, Error> {
    // SAFETY: the caller vouches for the frames, and no slot past their end is in use.
    unsafe {
        let base = (*context).calls.base;
        let slots = walk::innermost(context).map_or(base, |frame| frame.end());
        let is_on_own_stack = (*context).native_stack.contains(&stacks::native_position());
        if (*context).calls.reentries == (*context).config.reentry_depth
            || slots.wrapping_add(arguments) > (*context).stack_limit
            || is_on_own_stack && !(*context).has_native_room(slots)
        {
            return Err(overflow(walk::backtrace(context)));
        }
        let context = &mut *context;
        let origin = if is_on_own_stack {
            Origin::Host(base)
        } else {
            let stacks = context.borrow_stacks()?;
            let bounds = core::mem::replace(&mut context.native_stack, stacks.native.bounds());
            Origin::ForeignStack(base, Box::new((stacks, bounds)))
        };
        context.calls.reentries += 1;
        context.calls.base = slots;
        Ok(origin)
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

    /// Whether Rust code may nest a call whose frame starts at `slots`, and still leave enough
    /// native stack for compiled code to fill the rest of the value stack.
    #[inline]
    pub fn has_native_room(&self, slots: *const u64) -> bool {
        let free_slots = self.stack_limit.addr().saturating_sub(slots.addr()) / size_of::<u64>();
        stacks::has_native_room(&self.native_stack, free_slots)
    }
}
