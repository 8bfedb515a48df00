//! The short cut for an `.await` that gives a row its value. The row stays in its engine, and the
//! callee or the fiber runs above it on the native stack. It is parked only if that one stops for more.

use core::ptr;

use super::context::{Activation, Context};
use super::driver::{self, Nested};
use super::frame::{Progress, SPILL_SLOTS};
use super::function::Function;
use super::request::{Callee, Request};
use super::slot::{Slot, have_types};
use super::stacks;
use super::status::Status;
use crate::ids::{Entry, Fiber};
use crate::spec::Type;
use crate::word::Word;

/// Past this many, the engines return to the driver, which empties the native stack.
const MOST_NESTED: u32 = if cfg!(native) { 32 } else { 2 };

impl Context {
    /// Makes a call with the values in transit the request, which `await_in_place` then serves.
    ///
    /// # Safety
    ///
    /// `context` is running, and has `callee`.
    #[inline(always)]
    pub unsafe fn begin_call(context: *mut Context, callee: u64, env: u64) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some((watcher, word)) = (*context).save_area.await_watcher.take() {
                watcher(context.cast(), word, callee);
            }
            let callee = Self::callee(context, Function::at(Entry::from_bits(callee)), env);
            Self::defer(context, Request::Call(callee));
        }
    }

    /// The same for a resumption.
    ///
    /// # Safety
    ///
    /// `context` is running.
    #[inline(always)]
    pub unsafe fn begin_resume(context: *mut Context, fiber: u64) {
        // SAFETY: the caller's promise.
        unsafe { Self::defer(context, Request::Resume(Fiber(fiber))) };
    }

    /// The same for a suspension.
    ///
    /// # Safety
    ///
    /// `context` is running.
    #[inline(always)]
    pub unsafe fn begin_suspend(context: *mut Context) {
        // SAFETY: the caller's promise.
        unsafe { Self::defer(context, Request::Suspend(None)) };
    }

    /// Whether one of those three has begun.
    #[inline(always)]
    pub fn is_awaiting(&self) -> bool {
        self.calls.is_deferring && !matches!(self.request, Some(Request::Throw { .. }))
    }

    /// Leaves it to the driver.
    ///
    /// # Safety
    ///
    /// It has begun, and the frame stands at a safepoint.
    #[inline(never)]
    pub unsafe fn park_for_await(context: *mut Context) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            let _failed = Self::park_for_request(context);
            Self::send_any(context, None);
        }
        Status::Failed
    }

    /// Serves the request of the innermost call, which is `caller` at `slots`, and gives the slots of
    /// the `results`. With null the engine must stop.
    ///
    /// # Safety
    ///
    /// The request has begun. The frame stands at a safepoint, and its row has
    /// dropped or sent all its inputs.
    #[inline(never)]
    pub unsafe fn await_in_place(
        context: *mut Context,
        caller: &Function,
        slots: *mut u64,
        results: &'static [Type],
    ) -> *const u64 {
        // SAFETY: the caller's promise. Nothing is live past the frame's end across an `.await`.
        unsafe {
            let (spec, end) = ((*context).spec(), slots.add(caller.frame_slots() as usize));
            (*context).calls.is_deferring = false;
            if let Some(Request::Suspend(awaits)) = &mut (*context).request {
                *awaits = Some(results);
                Self::park(context, Progress::Begun);
                return ptr::null();
            }
            // A debugger could drop a local that `direct` is about to replace.
            let can_nest = Self::may_nest(context)
                && Self::has_room_to_nest(context)
                && (*context).frame != (*(*context).calls.activation).records
                && !(spec.debuggable && spec.owns);
            let status = Self::nested(context, || match (*context).request {
                Some(Request::Call(callee))
                    if can_nest && Self::can_call(context, &*callee.function, end, results) =>
                {
                    Self::call_in_place(context, callee, end)
                }
                Some(Request::Resume(fiber)) if can_nest => {
                    (*context).request = None;
                    Self::resume_in_place(context, Nested::Resume(fiber), end, results)
                }
                _ => {
                    Self::park(context, Progress::Called);
                    Status::Failed
                }
            });
            match Self::finish_await(context, caller, slots, status, (end, results)) {
                Status::Done => end,
                Status::Failed => ptr::null(),
            }
        }
    }

    /// As `await_in_place`, for an interpreter that has put the arguments of a call at `end`, past its innermost frame.
    /// `run` makes the call there, unless it gives `None`.
    ///
    /// # Safety
    ///
    /// As for `await_in_place`, but no request has begun. `types` are those of the arguments and the results.
    #[inline(always)]
    pub unsafe fn await_call(
        context: *mut Context,
        (callee, env): (&Function, u64),
        end: *mut u64,
        types: &'static [&'static [Type]; 2],
        run: impl FnOnce() -> Option<Status>,
    ) -> *const u64 {
        // SAFETY: the caller's promise.
        unsafe {
            let record = (*context).frame;
            let (caller, slots) = (&*(*record).function, (*record).slots);
            if Self::may_nest(context)
                && Self::has_room_to_nest(context)
                && let Some(status) = Self::nested(context, run)
            {
                return match Self::finish_await(context, caller, slots, status, (end, types[1])) {
                    Status::Done => end,
                    Status::Failed => ptr::null(),
                };
            }
            for (position, &ty) in types[0].iter().enumerate() {
                Self::send_slot(context, ty, *end.add(position));
            }
            Self::begin_call(context, callee.entry().to_bits(), env);
            Self::await_in_place(context, caller, slots, types[1])
        }
    }

    /// Whether one more row may wait in place.
    ///
    /// # Safety
    ///
    /// `context` is running.
    #[inline(always)]
    pub unsafe fn may_nest(context: *const Context) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (*context).calls.nested < MOST_NESTED }
    }

    /// Whether no row and no host function lies beneath the running engine on the native stack.
    pub fn is_outermost_run(&self) -> bool {
        self.calls.nested == 0 && self.calls.reentries == 0
    }

    /// Counts a row as waiting in place during `run`.
    ///
    /// # Safety
    ///
    /// `context` is running.
    #[inline(always)]
    pub unsafe fn nested<R>(context: *mut Context, run: impl FnOnce() -> R) -> R {
        // SAFETY: the caller's promise.
        unsafe {
            (*context).calls.nested += 1;
            let result = run();
            (*context).calls.nested -= 1;
            result
        }
    }

    /// # Safety
    ///
    /// `context` is running.
    #[inline(always)]
    pub(super) unsafe fn has_room_to_nest(context: *const Context) -> bool {
        // SAFETY: the caller's promise.
        let context = unsafe { &*context };
        context.frame <= context.calls.last_record
            && stacks::has_native_room(&context.native_stack, context.config.stack_slots)
    }

    /// Stops the engine after all, if a debugger has come to need the call that waited.
    ///
    /// # Safety
    ///
    /// As for `await_in_place`, which has come to `status`. If that is `Done`, `results` has its values.
    #[inline(always)]
    pub(super) unsafe fn finish_await(
        context: *mut Context,
        caller: &Function,
        slots: *mut u64,
        status: Status,
        (results, types): (*mut u64, &[Type]),
    ) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            if !(*context).spec().debuggable || !Self::must_leave_engine(context, caller, slots) {
                return status;
            } else if status == Status::Done {
                let values = types.iter().enumerate().map(|(slot, &ty)| Slot {
                    ty,
                    bits: *results.add(slot),
                });
                (*context).transit.extend(values);
                let _failed = Self::ask_driver(context, Progress::Called, Request::Deliver);
            }
            (*context).edited.retain(|&frame| frame != slots);
            Status::Failed
        }
    }

    /// Leaves an awaited call to the driver, for machine code whose callee has another signature.
    ///
    /// # Safety
    ///
    /// Machine code calls it, with these arguments: the callee, its environment, the address of the values
    /// that it is sent, and the address and the number of their types.
    #[cfg(native)]
    pub unsafe extern "C" fn await_in_driver(context: *mut Context) -> Status {
        // SAFETY: the caller's promise, and the trampoline has published the frame.
        unsafe {
            let [callee, env, values, types, count, ..] = (*context).arguments;
            let types =
                core::slice::from_raw_parts(<*const Type>::from_bits(types), count as usize);
            for (position, &ty) in types.iter().enumerate() {
                Self::send_slot(context, ty, *<*const u64>::from_bits(values).add(position));
            }
            let callee = Self::callee(context, Function::at(Entry::from_bits(callee)), env);
            Self::ask_driver(context, Progress::Called, Request::Call(callee))
        }
    }

    /// Whether a debugger has come to need the call.
    #[inline(always)]
    unsafe fn must_leave_engine(
        context: *const Context,
        function: &Function,
        slots: *mut u64,
    ) -> bool {
        // SAFETY: the context and its running fiber are live.
        let (context, fiber) = unsafe { (&*context, &*(*context).fiber) };
        function.is_diverted.get()
            || fiber.hooks().events != 0 && !context.calls.in_hook
            || context.edited.contains(&slots)
    }

    /// Whether a call at `slots` needs nothing of the driver, and will begin.
    #[inline(always)]
    unsafe fn can_call(
        context: *const Context,
        callee: &Function,
        slots: *mut u64,
        results: &[Type],
    ) -> bool {
        // SAFETY: the context is live.
        let (context, signature) = (unsafe { &*context }, callee.signature());
        let fits = || {
            let end = slots.wrapping_add(callee.frame_slots() as usize);
            end <= context.stack_limit
                && (!callee.spills_much.get() || end.wrapping_add(SPILL_SLOTS) <= context.stack_end)
        };
        (callee.is_compiled.get() || !callee.interpreter_entry.get().is_null())
            && signature.results[..] == *results
            && have_types(&context.transit, &signature.params)
            && fits()
    }

    #[inline(always)]
    unsafe fn call_in_place(context: *mut Context, callee: Callee, slots: *mut u64) -> Status {
        // SAFETY: `can_call` has found room for the frame.
        unsafe {
            (*context).request = None;
            Self::unload_transit(context, slots);
            ((*context).call_info, (*context).call_env) = (callee.info, callee.env);
            Self::catch_above(context, (*context).frame, || {
                ((*context).operations.run)(context, &*callee.function, slots, callee.env)
            })
        }
    }

    /// It leaves the results at `slots`, which are a frame's spill slots.
    #[inline(always)]
    pub(super) unsafe fn resume_in_place(
        context: *mut Context,
        start: Nested,
        slots: *mut u64,
        results: &[Type],
    ) -> Status {
        // SAFETY: the activation is taken off the list before it ends.
        unsafe {
            let (resumer, calls) = ((*context).fiber, &raw mut (*context).calls);
            let mut activation = Activation {
                waiter: (*(*calls).activation).waiter,
                is_nested: true,
                ..Activation::within(&*context, slots.add(results.len()))
            };
            let outer = ((*calls).free, (*calls).launched, (*calls).wants_stop);
            let activation = &raw mut activation;
            (*calls).activation = activation;
            let status = driver::drive_nested(context, activation, start, results);
            (*calls).activation = (*activation).outer;
            ((*calls).free, (*calls).launched, (*calls).wants_stop) = outer;
            if status == Status::Done {
                Self::unload_transit(context, slots);
            } else if (*context).request.is_some() {
                let stopped = core::mem::replace(&mut (*context).fiber, resumer);
                Self::park(context, Progress::Called);
                (*context).fiber = stopped;
            }
            status
        }
    }
}
