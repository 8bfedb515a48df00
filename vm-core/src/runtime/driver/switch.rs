//! Resuming and suspending fibers.

use core::ptr;

use super::state::{Driver, Next};
use crate::error::{Error, ErrorKind};
use crate::ids::Fiber;
use crate::runtime::context::Context;
use crate::runtime::fiber::{FiberData, FiberState, Parked};
use crate::runtime::frame::{Call, Position, Progress};
use crate::runtime::release;
use crate::runtime::request::{Callee, Request, Resume};
use crate::runtime::slot::have_types;
use crate::runtime::status::{Status, StubExit};
use crate::spec::Type;

impl Driver<'_> {
    #[inline]
    pub(super) unsafe fn resume_for_row(&mut self, name: Fiber) -> Next {
        unsafe {
            let resumable =
                (*self.context)
                    .fiber_named(name)
                    .and_then(|fiber| match (*fiber).state {
                        FiberState::New | FiberState::Yielded => Ok(fiber),
                        state => Err(state.refusal()),
                    });
            match resumable {
                Ok(fiber) => {
                    (*fiber).parent = (*self.context).fiber;
                    Next::Switch(fiber)
                }
                Err(error) => self.error(error),
            }
        }
    }

    /// The short cut for a fiber that goes on in its engine and soon yields `results`. It gives what is
    /// left to do if things go otherwise.
    #[inline(always)]
    pub(super) unsafe fn there_and_back(&mut self, name: Fiber, results: &[Type]) -> Option<Next> {
        unsafe {
            let (context, resumer) = (self.context, (*self.context).fiber);
            let Some((fiber, call)) = self.ready_to_go_on(name) else {
                return Some(self.resume_for_row(name));
            };
            ((*fiber).state, (*fiber).parent, (*context).fiber) =
                (FiberState::Running, resumer, fiber);
            Context::unload_transit(context, call.operands().add(call.floor() as usize));
            let next = self.resume(call, Resume::Next);
            if let (Some(Next::Stopped), Some(Request::Suspend(awaits @ Some(_)))) =
                (next, (*context).request)
                && (*context).fiber == fiber
                && have_types(&(*context).transit, results)
            {
                ((*fiber).state, (*fiber).parent, (*fiber).awaits) =
                    (FiberState::Yielded, ptr::null_mut(), awaits);
                ((*context).fiber, (*context).request) = (resumer, None);
                return None;
            }
            Some(next.unwrap_or_else(|| self.leave_engine(call)))
        }
    }

    /// The fiber and its last call, if that waits in its engine for just what is in transit.
    #[inline(always)]
    unsafe fn ready_to_go_on(&self, name: Fiber) -> Option<(*mut FiberData, Call)> {
        unsafe {
            let fiber = (*self.context).fiber_named(name).ok()?;
            let FiberData {
                state: FiberState::Yielded,
                awaits: Some(awaits),
                rare: None,
                entries,
                ..
            } = &*fiber
            else {
                return None;
            };
            match entries.last()? {
                Parked::Call(call)
                    if have_types(&(*self.context).transit, awaits)
                        && call.position != Position::Detached
                        && !call.function().is_diverted.get() =>
                {
                    Some((fiber, *call))
                }
                _ => None,
            }
        }
    }

    pub(super) unsafe fn resume_for_host(&mut self, fiber: *mut FiberData) -> Next {
        unsafe {
            ((*self.activation).resumed, (*self.activation).waiter) = (fiber, fiber);
            Next::Switch(fiber)
        }
    }

    /// Makes the innermost fiber of the call that waits in `fiber` the running one.
    #[inline(always)]
    pub(super) unsafe fn switch_to(&mut self, fiber: *mut FiberData) {
        unsafe {
            if matches!((*fiber).entries.last(), Some(Parked::Sent(_))) {
                release::drop_entry(self.context, fiber);
            }
            (*fiber).state = FiberState::Running;
            let leaf = core::mem::take(&mut (*fiber).leaf);
            (*self.context).fiber = if leaf.is_null() { fiber } else { leaf };
        }
    }

    #[inline]
    pub(super) unsafe fn enter_fiber(&mut self, fiber: *mut FiberData) -> Next {
        unsafe {
            let state = (*fiber).state;
            self.switch_to(fiber);
            match state {
                FiberState::Yielded => Next::Deliver,
                FiberState::New => self.start_fiber(),
                _ => self.end_wait(state),
            }
        }
    }

    unsafe fn start_fiber(&mut self) -> Next {
        unsafe {
            let fiber = self.fiber();
            let Some(Parked::Start(function)) = fiber.entries.pop() else {
                unreachable!("a new fiber has only its start")
            };
            (*function).unpin();
            let mut env = fiber.saved.drain(..).rev().map(|slot| slot.bits);
            let (env, info) = (env.next().unwrap_or(0), env.next().unwrap_or(0));
            Next::Call(
                Callee {
                    function,
                    env,
                    info,
                },
                ptr::null_mut(),
            )
        }
    }

    #[inline]
    pub(super) unsafe fn suspend(&mut self, awaits: Option<&'static [Type]>) -> Next {
        unsafe {
            if !self.is_in_first_fiber() {
                self.fiber().awaits = awaits;
                return self.leave_fiber(FiberState::Yielded);
            }
            let reason = match (*self.context).is_in_fiber() {
                true => "a fiber can't be suspended across a call from the host",
                false => "only a fiber can be suspended",
            };
            self.error(Error::new(ErrorKind::Usage, reason))
        }
    }

    /// Makes the whole call wait.
    pub(super) unsafe fn wait(&mut self, state: FiberState) -> Next {
        unsafe {
            let (context, outermost) = (self.context, (*self.activation).resumed);
            if state == FiberState::OutOfFuel {
                (*context).fuel += self.block_fuel();
            }
            Context::save_extras(context);
            ((*outermost).state, (*outermost).leaf) = (state, (*context).fiber);
            Next::Done(Status::Done)
        }
    }

    /// Lets the debugger look at its requests, and goes on as after an interrupt.
    #[cfg(feature = "dap")]
    pub(super) unsafe fn attend(&mut self) -> Next {
        use crate::runtime::debugger::Occasion;
        unsafe {
            self.yield_to_host();
            if Context::tell_debugger(self.context, Occasion::Attention) == Status::Failed {
                return Next::Stopped;
            }
            Context::save_extras(self.context);
            self.end_wait(FiberState::Interrupted)
        }
    }

    unsafe fn block_fuel(&self) -> i64 {
        let call = unsafe { self.top() };
        call.function().code().block_fuel(call.index).into()
    }

    unsafe fn end_wait(&mut self, state: FiberState) -> Next {
        unsafe {
            let context = self.context;
            Context::restore_extras(context, 0);
            let call = *self.top();
            if call.progress == Progress::Begun {
                return Next::Deliver;
            }
            release::truncate(context, &raw mut (*context).transit, 0);
            if matches!(call.position, Position::Compiled(_)) && self.stays_in_engine(&call) {
                // Its code goes on after the check that stopped it.
                if state == FiberState::OutOfFuel {
                    (*context).fuel -= self.block_fuel();
                    if (*context).fuel < 0 {
                        return self.wait(state);
                    }
                }
                return self
                    .resume(call, Resume::Return([StubExit::NEXT, 0]))
                    .expect("compiled code goes on where it stopped");
            }
            self.top().position = Position::Detached;
            Next::Step
        }
    }
}
