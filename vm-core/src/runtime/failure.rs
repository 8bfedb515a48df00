//! How a running guest fails: by a trap, an error or a panic. The context holds the failure while
//! the engines return `Status::Failed` up to the driver. If the frames matter after that, they are parked.

use alloc::sync::Arc;

use super::context::{Context, Failure};
use super::fiber::FiberState;
use super::frame::{Frame, Progress};
use super::function::Function;
use super::request::{Callee, Request};
use super::slot::Slot;
use super::status::{Fault, Status};
use super::{release, walk};
use crate::error::{Error, ErrorKind};
use crate::program::Code;

impl Context {
    /// Records a trap with the backtrace of the published frames, and tells the host, while the
    /// frames can still be walked.
    ///
    /// # Safety
    ///
    /// `context` is running, and its innermost frame has been published.
    #[cold]
    pub unsafe extern "C" fn raise(context: *mut Context, fault: Fault) -> Status {
        // SAFETY: the caller vouches for the context and its frames.
        unsafe {
            #[cfg(feature = "dap")]
            if fault == Fault::INTERRUPTED && (*context).take_demand_for_attention() {
                return Self::ask_driver(context, Progress::Before, Request::Attend);
            }
            let waits = match fault {
                Fault::OUT_OF_FUEL => FiberState::OutOfFuel,
                Fault::INTERRUPTED => FiberState::Interrupted,
                _ => {
                    (*context).calls.overflowed |=
                        fault == Fault::STACK_OVERFLOW && !(*context).is_in_fiber();
                    return Self::fail(context, fault.trap((*context).spec()).into());
                }
            };
            (*context).calls.interrupted |= fault == Fault::INTERRUPTED;
            if (*context).config.resumable && Self::can_wait(context) {
                return Self::ask_driver(context, Progress::Before, Request::Wait(waits));
            } else if fault == Fault::OUT_OF_FUEL {
                (*context).fuel = 0;
            }
            Self::fail_at(
                context,
                fault.trap((*context).spec()).into(),
                Progress::Before,
            )
        }
    }

    /// Ends an engine's attempt to begin a call whose frame does not fit, or that is diverted. The
    /// driver may yet find room for it.
    ///
    /// # Safety
    ///
    /// As for `raise`, and the arguments of `callee` are at `slots`.
    #[cold]
    pub unsafe fn refuse_call(
        context: *mut Context,
        callee: &Function,
        slots: *mut u64,
        env: u64,
    ) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            if !(*context).needs_driver((*context).spec()) {
                return Self::raise(context, Fault::STACK_OVERFLOW);
            }
            let params = callee.signature().params.iter().enumerate();
            (*context).transit.extend(params.map(|(slot, &ty)| Slot {
                ty,
                bits: *slots.add(slot),
            }));
            let callee = Self::callee(context, callee, env);
            Self::ask_driver(context, Progress::Called, Request::Restart(callee, slots))
        }
    }

    /// A call to `function`, with the call info that has been set for it.
    ///
    /// # Safety
    ///
    /// `context` is live.
    #[inline]
    pub(super) unsafe fn callee(context: *mut Context, function: &Function, env: u64) -> Callee {
        // SAFETY: the caller's promise.
        let info = core::mem::take(unsafe { &mut (*context).call_info });
        Callee {
            function,
            env,
            info,
        }
    }

    /// As `raise`, for any error.
    ///
    /// # Safety
    ///
    /// If `context` is running, its innermost frame has been published.
    #[cold]
    pub unsafe fn fail(context: *mut Context, error: Error) -> Status {
        // SAFETY: the caller's promise.
        unsafe { Self::fail_at(context, error, Progress::Begun) }
    }

    /// # Safety
    ///
    /// As for `fail`, and the innermost instruction has got as far as `progress`.
    #[cold]
    pub(super) unsafe fn fail_at(
        context: *mut Context,
        error: Error,
        progress: Progress,
    ) -> Status {
        // SAFETY: the caller's promise.
        unsafe { Self::record(context, Failure::Error(error), progress) }
    }

    /// Fails every call in progress, even if a host function between them would let it go on,
    /// since the system refuses to make their machine code executable again.
    ///
    /// # Safety
    ///
    /// `context` is running, and its innermost frame has been published.
    #[cold]
    pub unsafe fn strand(context: *mut Context) -> Status {
        let message = "the system refused to let running machine code go on";
        // SAFETY: the caller's promise.
        unsafe {
            (*context).calls.are_stranded = true;
            Self::fail(context, Error::new(ErrorKind::Limit, message))
        }
    }

    /// The verified code of `function`, which is translated and given its cells on first use.
    /// With `None` the context holds the error.
    ///
    /// # Safety
    ///
    /// `context` is the function's, and if it is running, its innermost frame is published.
    #[inline]
    pub unsafe fn prepare(context: *mut Context, function: &Function) -> Option<&Code> {
        // SAFETY: the caller's promise.
        let is_ready =
            function.is_prepared() || unsafe { Self::translate(context, function) } == Status::Done;
        is_ready.then(|| function.code())
    }

    /// # Safety
    ///
    /// As for `prepare`.
    #[cold]
    unsafe fn translate(context: *mut Context, function: &Function) -> Status {
        // SAFETY: the caller's promise.
        unsafe {
            Self::catch(context, || match function.prepare() {
                Ok(()) => {
                    (*context).counters.instructions_prepared +=
                        function.instruction_count() as u64;
                    Status::Done
                }
                Err(error) => Self::fail(context, error),
            })
        }
    }

    /// Runs `work`, and keeps a panic in it for the host's call to resume.
    ///
    /// # Safety
    ///
    /// If `context` is running, its innermost frame is published whenever `work` can panic.
    #[inline(always)]
    pub unsafe fn catch(context: *mut Context, work: impl FnOnce() -> Status) -> Status {
        // SAFETY: the caller's promise.
        unsafe { Self::catch_at(context, Progress::Begun, work) }
    }

    /// # Safety
    ///
    /// As for `catch`, and the innermost instruction has got as far as `progress`.
    #[inline(always)]
    pub(super) unsafe fn catch_at(
        context: *mut Context,
        progress: Progress,
        work: impl FnOnce() -> Status,
    ) -> Status {
        // SAFETY: the caller vouches for the context and its frames.
        catch_panic(work)
            .unwrap_or_else(|failure| unsafe { Self::record(context, failure, progress) })
    }

    /// As `catch`, for code that may panic without having published the frames above `caller`.
    /// The host then sees only the frames from there down, unless values own: then all code that
    /// can panic publishes its frame.
    ///
    /// # Safety
    ///
    /// `context` is running, and `caller` is one of its records, which is published.
    #[inline(always)]
    pub unsafe fn catch_above(
        context: *mut Context,
        caller: *mut Frame,
        work: impl FnOnce() -> Status,
    ) -> Status {
        // SAFETY: the caller vouches for the context and the record.
        catch_panic(work).unwrap_or_else(|failure| unsafe {
            if !(*context).spec().owns {
                (*context).frame = caller;
            }
            Self::record(context, failure, Progress::Begun)
        })
    }

    /// # Safety
    ///
    /// As for `fail_at`.
    #[cold]
    unsafe fn record(context: *mut Context, mut failure: Failure, progress: Progress) -> Status {
        // SAFETY: the caller vouches for the context, and for the frames that the hook needs.
        unsafe {
            release::drop_env(
                context,
                core::mem::take(&mut (*context).call_info),
                (*context).call_env,
            );
            // A row has stopped its engine, and then one of its values has panicked as it was dropped.
            if let Some(request) = (*context).request.take() {
                match (request, (*context).spec().exception) {
                    (Request::Throw { value, .. }, Some(ty)) => {
                        release::drop_value(context, ty, value)
                    }
                    (Request::Call(callee) | Request::TailCall(callee), _) => {
                        release::drop_env(context, callee.info, callee.env)
                    }
                    _ => {}
                }
                ((*context).request, (*context).continuation) = (Some(Request::Unwind), None);
                if (*context).is_deferring() {
                    let _failed = Self::park_for_request(context);
                }
            } else if (*context).is_running() {
                let spec = (*context).spec();
                let is_exception = matches!(&failure, Failure::Error(error) if error.kind() == ErrorKind::Exception);
                if spec.owns || spec.catches_errors || is_exception || (*context).is_in_fiber() {
                    (*context).failure = Some(failure);
                    return Self::ask_driver(context, progress, Request::Unwind);
                }
                failure = Self::announce(context, failure);
            }
            (*context).failure = Some(failure);
        }
        Status::Failed
    }

    /// Gives a failure that is on its way to the host its backtrace, and runs `on-error`. It gives
    /// that function's panic in its place.
    ///
    /// # Safety
    ///
    /// `context` is running, and its innermost frame has been published.
    pub(super) unsafe fn announce(context: *mut Context, mut failure: Failure) -> Failure {
        // SAFETY: the caller's promise.
        unsafe {
            #[cfg_attr(
                not(feature = "std"),
                expect(irrefutable_let_patterns, reason = "no panic is caught")
            )]
            if let Failure::Error(error) = &mut failure {
                error.locate(|| walk::backtrace(context));
            }
            if let Some(hook) = (*context).generated.on_error
                && !(*context).calls.in_error_hook
            {
                (*context).calls.in_error_hook = true;
                let status = hook(context);
                (*context).calls.in_error_hook = false;
                if status == Status::Failed {
                    (*context).request = None;
                    return (*context).failure.take().unwrap_or(failure);
                }
            }
            failure
        }
    }

    /// Keeps the value of an exception for as long as the error with this token lives.
    ///
    /// # Safety
    ///
    /// `context` is live, and `value` is of its exception type and has no other owner.
    pub(super) unsafe fn keep_exception(context: *mut Context, token: &Arc<()>, value: [u64; 2]) {
        // SAFETY: the caller's promise.
        unsafe {
            release::drop_few_exceptions(context);
            (*context).exceptions.push((Arc::downgrade(token), value));
        }
    }

    /// # Safety
    ///
    /// `context` is live.
    pub(super) unsafe fn take_exception(context: *mut Context, error: &Error) -> Option<[u64; 2]> {
        // SAFETY: the caller's promise.
        let (exceptions, token) = (
            unsafe { &mut (*context).exceptions },
            Arc::as_ptr(error.exception_token()?),
        );
        let position = exceptions
            .iter()
            .rposition(|(kept, _)| kept.as_ptr() == token)?;
        Some(exceptions.swap_remove(position).1)
    }

    /// The error behind a `Status::Failed`. A panic resumes from here.
    #[cold]
    pub fn take_error(&mut self) -> Error {
        // What failed was no engine, so the calls that were parked are still running.
        if self.request.take().is_some() {
            // SAFETY: the running fiber is live.
            let fiber = unsafe { &mut *self.fiber };
            while fiber.entries.len() > self.calls.parked_from
                && let Some(&mut call) = fiber.last_call()
            {
                fiber.pop_call(&call);
            }
        }
        match self.failure.take().expect("whatever fails records why") {
            Failure::Error(error) => error,
            #[cfg(feature = "std")]
            Failure::Panic(payload) => std::panic::resume_unwind(payload),
        }
    }
}

/// Without `std` a panic can't be caught, and does not return.
#[inline(always)]
fn catch_panic(work: impl FnOnce() -> Status) -> Result<Status, Failure> {
    #[cfg(feature = "std")]
    return std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(Failure::Panic);
    #[cfg(not(feature = "std"))]
    return Ok(work());
}
