//! How a running guest fails: by a trap, an error or a panic. The context holds the failure while
//! the engines return `Status::Failed` up to the host's call.

use super::context::{Context, Failure};
use super::frame::Frame;
use super::function::Function;
use super::status::{Fault, Status};
use super::walk;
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
            match fault {
                Fault::OUT_OF_FUEL => (*context).fuel = 0,
                Fault::STACK_OVERFLOW => (*context).calls.overflowed = true,
                Fault::INTERRUPTED => (*context).calls.interrupted = true,
                _ => {}
            }
            Self::fail(context, fault.trap((*context).generated.spec).into())
        }
    }

    /// As `raise`, for any error.
    ///
    /// # Safety
    ///
    /// If `context` is running, its innermost frame has been published.
    #[cold]
    pub unsafe fn fail(context: *mut Context, mut error: Error) -> Status {
        // SAFETY: the caller vouches for the context and its frames.
        unsafe {
            if (*context).is_running() {
                error.locate(|| walk::backtrace(context));
            }
            Self::record(context, Failure::Error(error))
        }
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
                        function.code().instructions.len() as u64;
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
        // SAFETY: the caller vouches for the context and its frames.
        catch_panic(work).unwrap_or_else(|failure| unsafe { Self::record(context, failure) })
    }

    /// As `catch`, for code that may panic without having published the frames above `caller`.
    /// The host then sees only the frames from there down.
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
            (*context).frame = caller;
            Self::record(context, failure)
        })
    }

    /// # Safety
    ///
    /// As for `fail`.
    #[cold]
    unsafe fn record(context: *mut Context, failure: Failure) -> Status {
        // SAFETY: the caller vouches for the context, and for the frames that the hook needs.
        unsafe {
            if let Some(hook) = (*context).generated.on_error
                && (*context).is_running()
                && !(*context).calls.in_error_hook
            {
                (*context).calls.in_error_hook = true;
                let status = hook(context);
                (*context).calls.in_error_hook = false;
                if status == Status::Failed {
                    return status;
                }
            }
            (*context).failure = Some(failure);
        }
        Status::Failed
    }

    /// The error behind a `Status::Failed`. A panic resumes from here.
    #[cold]
    pub fn take_error(&mut self) -> Error {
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
