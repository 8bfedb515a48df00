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
pub(super) use deliver::awaited_types;
use state::{Driver, Next};

/// What an activation does first. The values that go with it are in transit.
pub(super) enum Start {
    Call(Callee),
    /// An engine has run a call, and stopped.
    Stopped,
    Resume(*mut FiberData),
    /// A row resumes it in place. The activation fails at the first request that can concern that row.
    Nested(Fiber),
    Unwind(*mut FiberData, Error),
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
        let limits = (
            (*context).frame_limit,
            (*context).stack_limit,
            (*context).stack_end,
        );
        let mut driver = Driver {
            context,
            activation,
            frame_limit: limits.0,
            results,
        };
        let mut next = match start {
            Start::Call(callee) => driver.call(callee, (*activation).base),
            Start::Stopped => Next::Stopped,
            Start::Resume(fiber) => driver.resume_for_host(fiber),
            Start::Nested(fiber) => driver.resume_for_row(fiber),
            Start::Unwind(fiber, error) => driver.unwind_for_host(fiber, error),
        };
        let is_nested = (*activation).is_nested;
        let status = loop {
            next = match next {
                Next::Stopped
                    if is_nested
                        && !(*context).request.as_ref().is_some_and(Request::is_routine) =>
                {
                    break Status::Failed;
                }
                Next::Step if is_nested => {
                    (*context).request = Some(Request::Step);
                    break Status::Failed;
                }
                Next::Stopped => driver.serve(),
                Next::Call(callee, slots) => driver.call(callee, slots),
                Next::Deliver => driver.deliver(),
                Next::Step => driver.step(),
                Next::Exit => driver.follow_exit(),
                Next::Return => driver.leave_call(),
                Next::Switch(fiber) => driver.enter_fiber(fiber),
                Next::Done(status) => break status,
            };
        };
        if !is_nested {
            (*context).fiber = (*activation).fiber;
        }
        (
            (*context).frame_limit,
            (*context).stack_limit,
            (*context).stack_end,
        ) = limits;
        status
    }
}

impl Driver<'_> {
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
                Request::Suspend => self.suspend(),
                Request::Wait(state) => self.wait(state),
                Request::Deliver => Next::Deliver,
                Request::Proceed => self.proceed(),
                Request::Step => Next::Step,
            }
        }
    }
}
