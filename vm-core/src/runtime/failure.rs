//! How a running guest fails: by a trap, an error or a panic. The context holds the failure while
//! the engines return `Status::Failed` up to the host's call.

use super::{Backtrace, Context, Error, Fault, Frame, Status, Trap};
use crate::spec::MachineSpec;

pub(super) enum Failure {
    Error(Error),
    #[cfg(feature = "std")]
    Panic(alloc::boxed::Box<dyn core::any::Any + Send>),
}

impl Fault {
    fn trap(self, spec: &MachineSpec) -> Trap {
        match self {
            Self::STACK_OVERFLOW => Trap::StackOverflow,
            Self::OUT_OF_FUEL => Trap::OutOfFuel,
            Self::INTERRUPTED => Trap::Interrupted,
            Self::OUT_OF_BOUNDS => Trap::OutOfBounds,
            Self::SIGNATURE_MISMATCH => Trap::SignatureMismatch,
            Self(code) => Trap::message(spec.traps[(code - Self::FIRST_OF_TABLE) as usize]),
        }
    }
}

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
                error.locate(|| Backtrace::capture(context));
            }
            Self::record(context, Failure::Error(error))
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
    pub(super) fn take_error(&mut self) -> Error {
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
