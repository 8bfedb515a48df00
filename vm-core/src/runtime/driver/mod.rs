//! The one loop behind handlers, coroutines, growing stacks and debugging. It takes over when an
//! engine stops, works on parked calls alone, and has the engine go on with one of them.
//!
//! Every method here needs the driver's context to be running its activation, with no record above
//! that activation's, and with nothing else referring into the context or its fibers.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "the module states it once"
)]

mod call;
mod deliver;
mod room;
mod state;
mod step;
mod switch;
mod unwind;

use super::context::{Activation, Context};
use super::fiber::{FiberData, Parked};
use super::request::{Callee, Request};
use super::status::Status;
use crate::error::Error;
use crate::ids::Fiber;
use crate::spec::Type;
pub(super) use deliver::{awaited_types, output_types};
use state::{Driver, Next};

/// What an activation does first. The values that go with it are in transit.
pub(super) enum Start {
    Call(Callee),
    /// An engine has run a call, and stopped.
    Stopped,
    Resume(*mut FiberData),

    Unwind(*mut FiberData, Error),
}

/// What a nested activation does first.
#[derive(Clone, Copy)]
pub(super) enum Nested {
    Resume(Fiber),
    /// An engine has run a call of the fiber that was resumed, as `Driver::after_run` takes it.
    AfterRun {
        running: *mut FiberData,
        status: Status,
        function: *const super::function::Function,
        slots: *mut u64,
    },
}

/// Runs an activation to its end. A call leaves its results in transit, fitted to `results` if given.
///
/// # Safety
///
/// As the module says.
pub(super) unsafe fn drive(
    context: *mut Context,
    activation: *mut Activation,
    start: Start,
    results: Option<&[Type]>,
) -> Status {
    unsafe {
        let (limits, mut driver) = Driver::new(context, activation, results);
        let next = match start {
            Start::Call(callee) => Next::Call(callee, (*activation).base),
            Start::Stopped => Next::Stopped,
            Start::Resume(fiber) => driver.resume_for_host(fiber),
            Start::Unwind(fiber, error) => driver.unwind_for_host(fiber, error),
        };
        let status = driver.run(next);
        (*context).fiber = (*activation).fiber;
        limits.restore(context);
        status
    }
}

/// As `drive`, for a call whose values have its function's own types. `write` puts the arguments into the slots
/// that it is given, or else in transit. If the engine needs no help, `read` takes the results from those slots.
///
/// # Safety
///
/// As the module says.
#[inline(always)]
pub(super) unsafe fn drive_exact(
    context: *mut Context,
    activation: *mut Activation,
    callee: Callee,
    write: impl FnOnce(Option<*mut u64>),
    read: impl FnOnce(*const u64),
) -> Status {
    unsafe {
        let function = &*callee.function;
        let results = &function.signature().results[..];
        let (limits, mut driver) = Driver::new(context, activation, Some(results));
        let start = driver.find_start(function);
        write(start);
        let status = match start {
            Some(slots) if driver.launch(callee, slots) == Status::Done => {
                read(slots);
                driver.shrink();
                Status::Done
            }
            Some(_) => driver.run(Next::Stopped),
            None => driver.run(Next::Call(callee, (*activation).base)),
        };
        (*context).fiber = (*activation).fiber;
        limits.restore(context);
        status
    }
}

/// As `drive`, for a row that resumes a fiber in place. It fails at the first request that can concern
/// that row, and leaves the request and the running fiber as they are.
///
/// # Safety
///
/// As the module says.
#[inline(always)]
pub(super) unsafe fn drive_nested(
    context: *mut Context,
    activation: *mut Activation,
    start: Nested,
    results: &[Type],
) -> Status {
    unsafe {
        let (limits, mut driver) = Driver::new(context, activation, Some(results));
        let next = match start {
            Nested::Resume(fiber) => driver.there_and_back(fiber, results),
            Nested::AfterRun {
                running,
                status,
                function,
                slots,
            } => {
                (*context).fiber = running;
                Some(driver.after_run(status, function, slots))
            }
        };
        let status = next.map_or(Status::Done, |next| driver.run(next));
        limits.restore(context);
        status
    }
}

impl Driver<'_> {
    /// A clean-up is known by the position of its call among the entries. The calls beneath this activation may not be
    /// parked, and so their positions would be taken again. Their clean-ups are set aside meanwhile.
    #[inline(never)]
    unsafe fn run(&mut self, next: Next) -> Status {
        unsafe {
            let fiber = (*self.activation).fiber;
            let outer = (*fiber)
                .rare
                .as_mut()
                .map(|it| core::mem::take(&mut it.cleanups));
            let status = self.run_to_end(next);
            if let Some(rare) = &mut (*fiber).rare {
                rare.cleanups = outer.unwrap_or_default();
            }
            status
        }
    }

    #[inline(always)]
    unsafe fn run_to_end(&mut self, mut next: Next) -> Status {
        unsafe {
            let (context, is_nested) = (self.context, (*self.activation).is_nested);
            loop {
                next = match next {
                    Next::Stopped
                        if is_nested
                            && !(*context).request.as_ref().is_some_and(Request::is_routine) =>
                    {
                        return Status::Failed;
                    }
                    Next::Step if is_nested => {
                        (*context).request = Some(Request::Step);
                        return Status::Failed;
                    }
                    Next::Stopped => self.serve(),
                    Next::Call(callee, slots) => self.call(callee, slots),
                    Next::Deliver => self.deliver(),
                    Next::Step => self.step(),
                    Next::Exit => self.follow_exit(),
                    Next::Return => self.leave_call(),
                    Next::Switch(fiber) => self.enter_fiber(fiber),
                    Next::Done(status) => return status,
                };
            }
        }
    }

    /// Acts on what an engine or a body has asked for.
    #[inline]
    unsafe fn serve(&mut self) -> Next {
        unsafe {
            let context = self.context;
            let Some(request) = (*context).request.take() else {
                return self.abandon();
            };
            if let Some(index) = (*context).continuation.take() {
                let saved = self.spec().continuations[usize::from(index)].saved.len();
                self.fiber().saved.extend((*context).transit.drain(..saved));
                self.fiber().entries.push(Parked::Continuation(index));
            }
            match request {
                Request::Unwind => self.fail(),
                Request::Throw { value, is_rethrow } => self.throw_from_row(value, is_rethrow),
                Request::Call(callee) => Next::Call(callee, self.top().end()),
                Request::Restart(callee, slots) => Next::Call(callee, slots),
                Request::TailCall(callee) => self.tail_call(callee),
                Request::Return => Next::Return,
                Request::Resume(fiber) => self.resume_for_row(fiber),
                Request::Suspend(awaits) => self.suspend(awaits),
                Request::Wait(state) => self.wait(state),
                Request::Deliver => Next::Deliver,
                Request::Proceed => self.proceed(),
                #[cfg(native)]
                Request::Grow => self.grow_for_last_call(),
                Request::Step => Next::Step,
                #[cfg(feature = "dap")]
                Request::Attend => self.attend(),
            }
        }
    }
}
