//! The bodies of the thunks through which engines and the driver call the host.

use core::ptr::NonNull;

use super::context::{Context, MAX_HOST_ARGUMENTS};
use super::fiber::FiberState;
use super::frame::Progress;
use super::hooks::Event;
use super::host::HostContext;
use super::request::Request;
use super::slot::slots_of;
use super::status::Status;
use super::{checking, walk};
use crate::spec::{Effects, Operand};
use crate::{Error, HostKind, Machine, SlotValue};

/// The words that a host function is given.
#[derive(Clone, Copy)]
pub struct Arguments(*const [u64; MAX_HOST_ARGUMENTS]);

impl Arguments {
    /// Reads one word as it was written. A load of two at once would wait for both stores.
    ///
    /// # Safety
    ///
    /// The host function has not begun.
    #[inline(always)]
    pub unsafe fn get(self, position: usize) -> u64 {
        // SAFETY: they are in the context.
        unsafe { (&raw const (*self.0)[position]).read_volatile() }
    }
}

/// The body of the `HostThunk` for the `index`th host function of `M`.
///
/// # Safety
///
/// `context` is of the machine `M`, and its innermost frame is published for this function.
#[inline(always)]
pub unsafe fn call_host<M: Machine, H: HostKind<M>, R: SlotValue>(
    context: *mut Context,
    index: usize,
    function: impl FnOnce(&mut HostContext<'_, M, H>, Arguments) -> Result<R, Error>,
) -> Status {
    let spec = &M::SPEC.host_functions[index];
    let suspends = spec.effects.contains(Effects::SUSPENDS);
    // SAFETY: the caller vouches for the context, and its engine waits until this returns.
    unsafe {
        Context::catch(context, || {
            let arguments = Arguments(&raw const (*context).arguments);
            // Arguments that own are nobody's until the function has them.
            if spec.effects.contains(Effects::COLLECTS)
                && !M::SPEC.owns
                && (*context).config.checking
                && !(*context).calls.in_error_hook
                && let Err(error) = checking::check_safepoint(context)
            {
                return Context::fail(context, error);
            }
            let mut host_context = HostContext::new(NonNull::new_unchecked(context), Some(spec));
            match function(&mut host_context, arguments) {
                Ok(_)
                    if spec.effects.contains(Effects::REENTERS)
                        && (*context).calls.are_stranded =>
                {
                    Context::strand(context)
                }
                Ok(result)
                    if suspends
                        && M::SPEC.debuggable
                        && (*context).is_debuggable
                        && (*context).calls.wants_stop =>
                {
                    stop_after(context, result.into_slots())
                }
                Ok(result) => {
                    let slots = R::SLOTS.max(1);
                    (&mut (*context).arguments)[..slots]
                        .copy_from_slice(&result.into_slots()[..slots]);
                    Status::Done
                }
                Err(error) if suspends && error.asks_to_suspend() && Context::can_wait(context) => {
                    Context::ask_driver(
                        context,
                        Progress::Begun,
                        Request::Wait(FiberState::Waiting),
                    )
                }
                Err(error) => refuse(context, error),
            }
        })
    }
}

/// Fails, and keeps a request to suspend from being granted further out.
///
/// # Safety
///
/// As for `Context::fail`.
#[cold]
unsafe fn refuse(context: *mut Context, mut error: Error) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        if error.asks_to_suspend() {
            error.locate(|| walk::backtrace(context));
        }
        Context::fail(context, error)
    }
}

/// Stops the engine after a row whose value is that of the host function that has just returned.
///
/// # Safety
///
/// As for `Context::fail`.
#[cold]
unsafe fn stop_after(context: *mut Context, result: [u64; 2]) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        let call = walk::innermost(context)
            .expect("a row has called the host")
            .call;
        let code = call.function().code();
        if matches!(call.op().outputs, [] | [Operand::One(_), ..]) {
            let after = code.instructions[call.index as usize + 1].stack;
            if code.stacks.height(after) > call.floor() {
                let ty = code.stacks.type_at(after, call.floor());
                (*context)
                    .transit
                    .extend(slots_of((*context).spec(), ty, result));
            }
            return Context::ask_driver(context, Progress::Begun, Request::Deliver);
        }
        Context::ask_driver(context, Progress::Begun, Request::Proceed)
    }
}

/// The body of the thunk of a function that the driver calls, and which can do anything.
///
/// # Safety
///
/// As for `call_host`.
#[inline(always)]
unsafe fn call_for_driver<M: Machine, H: HostKind<M>>(
    context: *mut Context,
    function: impl FnOnce(&mut HostContext<'_, M, H>, [u64; MAX_HOST_ARGUMENTS]) -> Status,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        Context::catch(context, || {
            function(
                &mut HostContext::new(NonNull::new_unchecked(context), None),
                (*context).arguments,
            )
        })
    }
}

/// `Generated::on_throw`.
///
/// # Safety
///
/// As for `call_host`, and `E` is the type of the machine's exceptions.
#[inline(always)]
pub unsafe fn call_on_throw<M: Machine, H: HostKind<M>, E: SlotValue>(
    context: *mut Context,
    function: fn(&mut HostContext<'_, M, H>, E) -> E,
) -> Status {
    // SAFETY: the caller's promise, and the driver passes an exception that it owns.
    unsafe {
        call_for_driver(context, |cx, [first, second, ..]| {
            let exception = function(cx, E::from_slots([first, second])).into_slots();
            (&mut (*context).arguments)[..2].copy_from_slice(&exception);
            Status::Done
        })
    }
}

/// `Generated::to_exception`.
///
/// # Safety
///
/// As for `call_on_throw`.
#[inline(always)]
pub unsafe fn call_to_exception<M: Machine, H: HostKind<M>, E: SlotValue>(
    context: *mut Context,
    function: fn(&mut HostContext<'_, M, H>, &Error) -> Option<E>,
) -> Status {
    // SAFETY: the caller's promise, and the driver passes an error that outlives the call.
    unsafe {
        call_for_driver(context, |cx, [error, ..]| {
            let exception = function(cx, &*core::ptr::with_exposed_provenance(error as usize))
                .map(E::into_slots);
            let [first, second] = exception.unwrap_or_default();
            (&mut (*context).arguments)[..3].copy_from_slice(&[
                first,
                second,
                exception.is_some().into(),
            ]);
            Status::Done
        })
    }
}

/// `Generated::hook`.
///
/// # Safety
///
/// As for `call_host`.
#[inline(always)]
pub unsafe fn call_hook<M: Machine, H: HostKind<M>>(
    context: *mut Context,
    function: impl FnOnce(&mut HostContext<'_, M, H>, Event) -> Result<(), Error>,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        call_for_driver(context, |cx, [event, ..]| {
            let event = Event::EARLY
                .get(event as usize)
                .copied()
                .unwrap_or(Event::Return);
            match function(cx, event) {
                Ok(()) => Status::Done,
                Err(error)
                    if error.asks_to_suspend()
                        && event != Event::Return
                        && Context::can_wait(context) =>
                {
                    Context::ask_driver(
                        context,
                        Progress::Ready,
                        Request::Wait(FiberState::Waiting),
                    )
                }
                Err(error) => refuse(context, error),
            }
        })
    }
}
