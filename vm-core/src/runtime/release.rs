//! Dropping the values that frames and fibers own. Nothing here fails: a panic waits for the embedder.
//!
//! Each function needs its context to be live, and what it is given to be that context's, with every
//! value that owns in its slot. It leaves a default in the place of what it drops.

#![allow(
    clippy::undocumented_unsafe_blocks,
    clippy::missing_safety_doc,
    reason = "the module states it once"
)]

use alloc::vec::Vec;
use core::ops::Range;

use super::context::Context;
use super::fiber::{FiberData, FiberState, Parked};
use super::frame::{Call, Progress};
use super::slot::{Slot, default_words};
use super::walk;
use crate::error::{Error, ErrorKind};
use crate::ids::Fiber;
use crate::spec::{OWNING_TAG, Type};

/// Runs a clone or a drop of the user's.
#[inline]
unsafe fn guarded<R>(context: *mut Context, work: impl FnOnce() -> R) -> Option<R> {
    #[cfg(feature = "std")]
    return std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .map_err(|payload| _ = unsafe { (*context).late_panic.get_or_insert(payload) })
        .ok();
    #[cfg(not(feature = "std"))]
    return (context, Some(work())).1;
}

/// Resumes the panic that has been waiting, if any has.
#[inline]
pub(super) unsafe fn resume_late_panic(_context: *mut Context) {
    #[cfg(feature = "std")]
    if let Some(payload) = unsafe { (*_context).late_panic.take() }
        && !std::thread::panicking()
    {
        std::panic::resume_unwind(payload);
    }
}

#[inline]
pub(super) unsafe fn drop_value(context: *mut Context, ty: Type, [tag, payload]: [u64; 2]) {
    unsafe {
        if tag & OWNING_TAG != 0
            && let Some(spec) = (*context).spec().as_enum(ty)
        {
            guarded(context, || (spec.drop)(tag & u64::from(u32::MAX), payload));
        }
    }
}

/// A clone, or the default if that panics.
#[inline]
pub(super) unsafe fn clone_value(
    context: *mut Context,
    ty: Type,
    words @ [tag, payload]: [u64; 2],
) -> [u64; 2] {
    unsafe {
        let machine = (*context).spec();
        match machine.as_enum(ty).filter(|_| tag & OWNING_TAG != 0) {
            Some(spec) => guarded(context, || (spec.clone)(tag, payload).into())
                .unwrap_or_else(|| default_words(machine, ty)),
            None => words,
        }
    }
}

/// Gives the words at `slot` and leaves a default, if `ty` is the tag of a value that owns.
#[inline]
pub(super) unsafe fn take_owned(
    context: *const Context,
    ty: Type,
    slot: *mut u64,
) -> Option<[u64; 2]> {
    unsafe {
        let spec = (*context).spec();
        let owns = spec.is_owning(ty) && !spec.is_payload(ty) && *slot & OWNING_TAG != 0;
        owns.then(|| slot.cast::<[u64; 2]>().replace(default_words(spec, ty)))
    }
}

#[inline]
pub(super) unsafe fn drop_slot(context: *mut Context, ty: Type, slot: *mut u64) {
    unsafe {
        if let Some(words) = take_owned(context, ty, slot) {
            drop_value(context, ty, words);
        }
    }
}

/// Cuts a list to `len` slots, last first.
#[inline]
pub(super) unsafe fn truncate(context: *mut Context, list: *mut Vec<Slot>, len: usize) {
    unsafe {
        let mut payload = 0;
        while (*context).spec().owns
            && (*list).len() > len
            && let Some(Slot { ty, bits }) = (*list).pop()
        {
            drop_value(context, ty, [bits, core::mem::replace(&mut payload, bits)]);
        }
        (*list).truncate(len);
    }
}

pub(super) unsafe fn drop_extras(context: *mut Context) {
    unsafe {
        (*context).surplus = 0;
        truncate(context, &raw mut (*context).extras, 0);
    }
}

/// Drops the environment of a call that never began, whose call info is `info`.
#[inline]
pub(super) unsafe fn drop_env(context: *mut Context, info: u64, env: u64) {
    unsafe {
        if let Some(ty) = (*context).spec().env {
            drop_value(context, ty, [info, env]);
        }
    }
}

/// From the top down.
#[inline]
pub(super) unsafe fn drop_operands(context: *mut Context, call: &Call, depths: Range<u32>) {
    unsafe {
        if (*context).spec().owns && !depths.is_empty() {
            call.operands_at(depths)
                .for_each(|(ty, slot)| drop_slot(context, ty, slot));
        }
    }
}

/// Drops all that a call has of its instruction's inputs, and its operands above `height`.
#[inline]
pub(super) unsafe fn drop_above(context: *mut Context, call: &Call, height: u32) {
    unsafe {
        if !(*context).spec().owns {
            return;
        }
        let (stacks, stack) = (&call.function().code().stacks, call.instruction().stack);
        if stacks.owned(stack) == 0 {
            return;
        }
        let all = stacks.height(stack);
        call.materialize(call.floor());
        match call.progress {
            Progress::Before | Progress::Ready => drop_operands(context, call, call.floor()..all),
            Progress::Begun => drop_operands(context, call, call.window()),
            Progress::Called => {}
        }
        drop_operands(context, call, height..call.floor());
    }
}

/// Drops the locals, last first, and then the environment.
#[inline]
pub(super) unsafe fn drop_locals(
    context: *mut Context,
    locals: &[Type],
    slots: *mut u64,
    env: *mut u64,
) {
    unsafe {
        for (slot, &ty) in locals.iter().enumerate().rev() {
            drop_slot(context, ty, slots.add(slot));
        }
        let spec = (*context).spec();
        if let Some(ty) = spec.env.filter(|&ty| spec.is_owning(ty)) {
            let (info, [tag, payload]) = (slots.add(locals.len() - 1), default_words(spec, ty));
            drop_value(
                context,
                ty,
                [info.replace(*info >> 32 << 32 | tag), env.replace(payload)],
            );
        }
    }
}

/// Drops all that a call owns. Its environment is at `env`.
#[inline]
pub(super) unsafe fn drop_call(context: *mut Context, call: &Call, env: *mut u64) {
    unsafe {
        drop_above(context, call, 0);
        if call.function().may_own_locals(call.slots) {
            drop_locals(context, &call.function().code().locals, call.slots, env);
        }
    }
}

/// Removes a fiber's last entry, with all that it owns.
#[inline]
pub(super) unsafe fn drop_entry(context: *mut Context, fiber: *mut FiberData) {
    unsafe {
        let spec = (*context).spec();
        let saved = match *(*fiber).entries.last().expect("there is an entry") {
            Parked::Call(call) => {
                if spec.owns {
                    drop_call(context, &call, call.env_slot());
                }
                return (*fiber).pop_call(&call);
            }
            Parked::Continuation(index) => spec.continuations[usize::from(index)].saved.len(),
            Parked::Varargs { slots, .. } | Parked::Sent(slots) | Parked::Extras { slots, .. } => {
                slots as usize
            }
            Parked::Start(function) => {
                (*function).unpin();
                spec.env.map_or(0, |ty| spec.slot_count(ty))
            }
        };
        (*fiber).entries.pop();
        truncate(
            context,
            &raw mut (*fiber).saved,
            (*fiber).saved.len() - saved,
        );
    }
}

/// Drops all that a fiber holds.
pub(super) unsafe fn empty_fiber(context: *mut Context, fiber: *mut FiberData) {
    unsafe {
        while !(*fiber).entries.is_empty() {
            drop_entry(context, fiber);
        }
        while let Some(segment) = (*fiber).segment.take() {
            (*fiber).segment = (*context).fibers.spares.keep(segment);
        }
    }
}

/// Drops a fiber that does not run. The others of a call that waits in it fail.
pub(super) unsafe fn drop_fiber(context: *mut Context, name: Fiber) -> Result<(), Error> {
    unsafe {
        let fiber = (*context).fiber_named(name)?;
        if (*fiber).state == FiberState::Running {
            return Err(Error::new(
                ErrorKind::Usage,
                "a running fiber can't be dropped",
            ));
        }
        for member in walk::chain(fiber).collect::<smallvec::SmallVec<[_; 4]>>() {
            empty_fiber(context, member);
            ((*member).state, (*member).parent) = (FiberState::Failed, core::ptr::null_mut());
        }
        (*context).fibers.remove(name);
        Ok(())
    }
}

/// Drops the fibers whose owners are gone. Those that are still running wait until no call is, or
/// until there have been as many looks as there are such fibers, which keeps the work linear.
#[inline]
pub(super) unsafe fn drop_orphans(context: *mut Context) {
    unsafe {
        let fibers = &raw mut (*context).fibers;
        let Some(orphans) = (*fibers).orphans.as_deref().map(core::ptr::from_ref) else {
            return;
        };
        let mut waiting = Vec::new();
        (*fibers).looks_to_skip = (*fibers).looks_to_skip.saturating_sub(1);
        if (*fibers).looks_to_skip == 0 || !(*context).is_running() {
            waiting = core::mem::take(&mut (*fibers).running_orphans);
            (*fibers).looks_to_skip = waiting.len();
        }
        while !(waiting.is_empty() && (*orphans).is_empty()) {
            for fiber in waiting.drain(..).chain((*orphans).take()) {
                match (*fibers).find(fiber).map(|data| (*data).state) {
                    Some(FiberState::Running) => (*fibers).running_orphans.push(fiber),
                    _ => _ = drop_fiber(context, fiber),
                }
            }
        }
    }
}

/// Drops the exceptions whose errors are gone, or all of them.
pub(super) unsafe fn drop_exceptions(context: *mut Context, all: bool) {
    unsafe {
        let Some(ty) = (*context).spec().exception else {
            return;
        };
        let dead = (*context)
            .exceptions
            .extract_if(.., |(token, _)| all || token.strong_count() == 0);
        for (_, words) in dead.collect::<Vec<_>>() {
            drop_value(context, ty, words);
        }
    }
}

/// Drops those whose errors are gone, unless looking would make holding many errors quadratic.
pub(super) unsafe fn drop_few_exceptions(context: *mut Context) {
    unsafe {
        let exceptions = &(*context).exceptions;
        if exceptions.len() < 8 || exceptions.len() == exceptions.capacity() {
            drop_exceptions(context, false);
        }
    }
}

/// Drops every value of a Vm that is not running. On a thread that they don't belong to, they leak.
pub(super) unsafe fn drop_all(context: *mut Context) {
    unsafe {
        if (*context).spec().owns && (*context).check_thread().is_ok() {
            (*context).thaw_all();
            for fiber in (*context).fibers.all().collect::<Vec<_>>() {
                empty_fiber(context, fiber);
            }
            drop_extras(context);
            drop_exceptions(context, true);
        }
    }
}
