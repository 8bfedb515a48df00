//! Stopping an engine. Its calls move to their fiber while they still stand, and it then returns to
//! the driver as it would after an error.

use core::ops::ControlFlow;

use super::context::Context;
use super::fiber::Parked;
use super::frame::{Call, Progress};
use super::release;
use super::request::Request;
use super::slot::push_operands;
use super::status::Status;
use super::walk;

impl Context {
    /// Parks the calls that this activation's engines are running, and tells whether there were any.
    ///
    /// # Safety
    ///
    /// `context` is running, and its innermost frame is published and has got as far as `progress`.
    #[inline]
    pub(super) unsafe fn park(context: *mut Context, mut progress: Progress) -> bool {
        // SAFETY: the caller's promise. The walk reads only records.
        unsafe {
            let (fiber, has_env) = (&mut *(*context).fiber, (*context).spec().env.is_some());
            let (first, records) = (fiber.entries.len(), (*(*context).calls.activation).records);
            _ = walk::running(context, ((*context).frame, records), |running| {
                let call =
                    running.call(context, core::mem::replace(&mut progress, Progress::Called));
                if has_env {
                    *call.env_slot() = *running.env(&call);
                }
                fiber.push_call(call);
                ControlFlow::<()>::Continue(())
            });
            fiber.entries[first..].reverse();
            (*context).calls.parked_from = first;
            fiber.entries.len() > first
        }
    }

    /// # Safety
    ///
    /// As for `park`.
    #[inline]
    pub(super) unsafe fn ask_driver(
        context: *mut Context,
        progress: Progress,
        request: Request,
    ) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            Self::park(context, progress);
            (*context).request = Some(request);
        }
        Status::Failed
    }

    /// Has the driver move the innermost call, which is `function`'s, if a larger segment would give it more room. Its
    /// code then goes on with 0 as the first argument.
    ///
    /// # Safety
    ///
    /// As for `park`, and the call is compiled and has every value in its slot.
    #[cfg(native)]
    pub unsafe fn ask_for_room(
        context: *mut Context,
        function: &super::function::Function,
    ) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            let spills = (*context)
                .stack_limit
                .wrapping_add(super::frame::FEW_SPILL_SLOTS);
            if (*context).is_in_fiber()
                && spills == (*context).stack_end
                && !function.code().has_addressed
            {
                Self::ask_driver(context, Progress::Begun, Request::Grow)
            } else {
                Status::Done
            }
        }
    }

    /// Makes a request, and parks nothing yet, since it may be served in place.
    ///
    /// # Safety
    ///
    /// `context` is running.
    #[inline(always)]
    pub(super) unsafe fn defer(context: *mut Context, request: Request) {
        // SAFETY: the caller's promise.
        unsafe { ((*context).request, (*context).calls.is_deferring) = (Some(request), true) };
    }

    /// Whether a request has been deferred.
    #[inline(always)]
    pub fn is_deferring(&self) -> bool {
        self.calls.is_deferring
    }

    /// Leaves a request that was deferred to the driver.
    ///
    /// # Safety
    ///
    /// As for `park`.
    #[inline(never)]
    pub unsafe fn park_for_request(context: *mut Context) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            (*context).calls.is_deferring = false;
            Self::park(context, Progress::Begun);
        }
        Status::Failed
    }

    /// Moves the values in transit to `slots`.
    ///
    /// # Safety
    ///
    /// `context` is live, and there is room for them.
    #[inline(always)]
    pub(super) unsafe fn unload_transit(context: *mut Context, slots: *mut u64) {
        // SAFETY: the caller's promise.
        unsafe {
            let transit = &mut (*context).transit;
            for (position, slot) in transit.iter().enumerate() {
                // Volatile, because there are too few to be worth vectorising.
                slots.add(position).write_volatile(slot.bits);
            }
            transit.clear();
        }
    }

    /// Whether the whole call can wait: no host function stands between it and a resumption.
    ///
    /// # Safety
    ///
    /// `context` is running.
    #[inline]
    pub(super) unsafe fn can_wait(context: *const Context) -> bool {
        // SAFETY: the caller's promise.
        unsafe { !(*(*context).calls.activation).waiter.is_null() }
    }

    /// Moves the input window of a call into transit.
    ///
    /// # Safety
    ///
    /// The call is `context`'s, and has its window in its frame.
    #[inline]
    pub unsafe fn send_window(context: *mut Context, call: &Call) {
        let (code, window) = (call.function().code(), call.window());
        let stack = code.stacks.truncate(call.instruction().stack, window.end);
        // SAFETY: the caller's promise.
        unsafe {
            push_operands(
                &mut (*context).transit,
                code,
                stack,
                call.operands(),
                window.len() as u32,
            );
            if (*context).spec().owns {
                for (ty, slot) in call.operands_at(window) {
                    release::take_owned(context, ty, slot);
                }
            }
        }
    }

    /// Sets the extras aside in the running fiber, so that other code can run.
    ///
    /// # Safety
    ///
    /// `context` is live.
    #[inline]
    pub(super) unsafe fn save_extras(context: *mut Context) {
        // SAFETY: the caller's promise, and the running fiber is live.
        let (context, fiber) = unsafe { (&mut *context, &mut *(*context).fiber) };
        if context.surplus != 0 {
            let (slots, surplus) = (
                context.extras.len() as u32,
                core::mem::take(&mut context.surplus),
            );
            fiber.entries.push(Parked::Extras { slots, surplus });
            fiber.saved.append(&mut context.extras);
        }
    }

    /// Drops the extras, and undoes a `save_extras` that was made with at least this many entries.
    ///
    /// # Safety
    ///
    /// `context` is live.
    #[inline]
    pub(super) unsafe fn restore_extras(context: *mut Context, entries: usize) {
        // SAFETY: the caller's promise, and the running fiber is live.
        unsafe {
            release::drop_extras(context);
            let fiber = &mut *(*context).fiber;
            if let [.., Parked::Extras { slots, surplus }] = fiber.entries[entries..] {
                fiber.entries.pop();
                (*context).surplus = surplus;
                (*context)
                    .extras
                    .extend(fiber.saved.drain(fiber.saved.len() - slots as usize..));
            }
        }
    }

    /// Makes the values in transit, from the slot `first` on, end as the list that was last received.
    ///
    /// # Safety
    ///
    /// `context` is live.
    #[inline]
    pub(super) unsafe fn send_extras(context: *mut Context, first: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let (spec, surplus) = ((*context).spec(), core::mem::take(&mut (*context).surplus));
            let (Some(ty), true) = (spec.variadic, surplus != 0) else {
                return;
            };
            let transit = &mut (*context).transit;
            transit.append(&mut (*context).extras);
            let mut len = transit.len();
            for _ in surplus..0 {
                let start = len.checked_sub(spec.slot_count(ty));
                len = start
                    .filter(|&start| start >= first && transit[start].ty == ty)
                    .unwrap_or(len);
            }
            release::truncate(context, transit, len);
        }
    }
}
