//! The short cut for an exception whose handler is in the engine that threw it. Nothing is parked.

use core::ops::ControlFlow::{Break, Continue};

use super::context::Context;
use super::frame::{Frame, Progress};
use super::release;
use super::request::Request;
use super::status::Status;
use super::stops::Running;
use super::walk;

impl Context {
    /// Makes a row's throw the request. Once the row has dropped its own values,
    /// its engine calls `catch_in_place` or `park_for_request`.
    ///
    /// # Safety
    ///
    /// `context` is running, and `value` is of its exception type and has no other owner.
    #[inline(always)]
    pub unsafe fn begin_throw(context: *mut Context, value: [u64; 2], is_rethrow: bool) {
        // SAFETY: the caller's promise.
        unsafe { Self::defer(context, Request::Throw { value, is_rethrow }) }
    }

    /// Takes the exception's two words, and whether it is thrown again. If it succeeds, compiled code
    /// has caught it, and must go on by its `land` trampoline.
    ///
    /// # Safety
    ///
    /// As for `begin_throw`, and the innermost frame is published.
    pub unsafe extern "C" fn throw(context: *mut Context) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            let [first, second, is_rethrow, ..] = (*context).arguments;
            Self::begin_throw(context, [first, second], is_rethrow as u32 != 0);
            Self::finish_native_throw(context)
        }
    }

    /// The rest of `throw`.
    ///
    /// # Safety
    ///
    /// It follows `begin_throw`, and the innermost frame is published.
    #[inline]
    pub unsafe fn finish_native_throw(context: *mut Context) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            let record = (*context).frame;
            if let Some(compiler) = (*context).operations.compiler
                && record != (*(*context).calls.activation).records
                && (*record).function.is_null()
                && let Some(catcher) = Self::catch_in_place(context, record.sub(1))
            {
                (compiler.land)(context, &catcher);
                return Status::Done;
            }
            Self::park_for_request(context)
        }
    }

    /// Unwinds for the throw that has begun, if a call in the records above `bottom` catches it and
    /// nothing else need run. That call then has the exception in its slot.
    ///
    /// # Safety
    ///
    /// As for `finish_native_throw`, and those records are the innermost engine's.
    #[inline(always)]
    pub unsafe fn catch_in_place<'a>(
        context: *mut Context,
        bottom: *mut Frame,
    ) -> Option<Running<'a>> {
        // SAFETY: the caller's promise. No guest code runs in a destructor.
        unsafe {
            let Some(Request::Throw { value, is_rethrow }) = (*context).request else {
                return None;
            };
            let needs_driver = match is_rethrow {
                true => (*(*context).fiber)
                    .rare
                    .as_ref()
                    .is_some_and(|it| !it.cleanups.is_empty()),
                false => (*context).generated.on_throw.is_some(),
            };
            if (*context).surplus != 0 || needs_driver {
                return None;
            }
            let (spec, records, mut owns) = ((*context).spec(), ((*context).frame, bottom), false);
            let found = walk::running(context, records, |running| {
                owns |= running.stop.can_own;
                if running.stop.has_handler {
                    return Break(running);
                }
                owns |= (*running.stop.function).may_own_locals(running.slots);
                Continue(())
            });
            let catcher = found.break_value()?;
            let slot = catcher
                .slots
                .add(catcher.stop.catch.as_ref()?.slot as usize);
            if owns {
                Self::drop_up_to(context, bottom, slot);
            }
            *slot = value[0];
            if spec.exception.is_some_and(|ty| spec.as_enum(ty).is_some()) {
                *slot.add(1) = value[1];
            }
            ((*context).request, (*context).calls.is_deferring) = (None, false);
            Some(catcher)
        }
    }

    /// Drops the calls above the first that has a handler, and that one's operands from `slot` on.
    ///
    /// # Safety
    ///
    /// As for `catch_in_place`.
    #[inline(never)]
    unsafe fn drop_up_to(context: *mut Context, bottom: *mut Frame, slot: *mut u64) {
        let mut progress = Progress::Begun;
        // SAFETY: the caller's promise.
        _ = unsafe {
            walk::running(context, ((*context).frame, bottom), |running| {
                let call =
                    running.call(context, core::mem::replace(&mut progress, Progress::Called));
                if running.stop.has_handler {
                    release::drop_above(
                        context,
                        &call,
                        slot.offset_from_unsigned(call.operands()) as u32,
                    );
                    return Break(());
                }
                release::drop_call(context, &call, running.env(&call));
                Continue(())
            })
        };
    }
}
