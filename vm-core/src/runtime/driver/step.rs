//! Running a detached call. It goes back to its engine if it can. If it has hooks or breakpoints, the
//! driver runs each instruction's body itself, so that no engine pays for them.

use core::sync::atomic::Ordering;

use super::state::{Driver, Next};
use crate::runtime::context::Context;
use crate::runtime::fiber::Parked;
use crate::runtime::frame::Progress;
use crate::runtime::hooks::Event;
use crate::runtime::release;
use crate::runtime::request::Resume;
use crate::runtime::status::{Fault, Status};

impl Driver<'_> {
    pub(super) unsafe fn step(&mut self) -> Next {
        unsafe {
            let (context, call) = (self.context, *self.top());
            if call.progress == Progress::Before {
                if !self.must_step(call.function())
                    && let Some(next) = self.resume(call, Resume::At(call.index))
                {
                    return next;
                }
                self.yield_to_host();
                if let Some(fault) = self.start_block() {
                    let _failed = Context::raise(context, fault);
                    return Next::Stopped;
                }
                self.choose_events();
                #[cfg(feature = "dap")]
                {
                    let occasion = crate::runtime::debugger::Occasion::Instruction(
                        call.function().entry(),
                        call.index,
                    );
                    if Context::tell_debugger(context, occasion) == Status::Failed {
                        return Next::Stopped;
                    }
                }
            }
            self.yield_to_host();
            for event in Event::EARLY {
                if self.top().events & event.bit() != 0 {
                    self.top().events &= !event.bit();
                    if self.report(event) == Status::Failed {
                        return Next::Stopped;
                    }
                }
            }
            if Context::probe(context, call.index) == Status::Failed {
                return Next::Stopped;
            }
            (*context).counters.instructions_stepped += 1;
            self.top().progress = Progress::Begun;
            let call = *self.top();
            match (*context).generated.steps[usize::from(call.opcode())](context, &call, None) {
                Status::Done => Next::Exit,
                Status::Failed => Next::Stopped,
            }
        }
    }

    /// Polls and pays as engines do.
    unsafe fn start_block(&mut self) -> Option<Fault> {
        let (context, call) = unsafe { (&mut *self.context, *self.top()) };
        let code = call.function().code();
        if context.interruptible
            && code.polls_at(call.index)
            && unsafe { &*context.interrupt }.load(Ordering::Relaxed) != 0
        {
            return Some(Fault::INTERRUPTED);
        } else if context.metered && call.instruction().starts_block() {
            context.fuel -= i64::from(code.block_fuel(call.index));
            return (context.fuel < 0).then_some(Fault::OUT_OF_FUEL);
        }
        None
    }

    unsafe fn choose_events(&mut self) {
        unsafe {
            let (context, hooks) = (&*self.context, self.fiber().hooks());
            let mut events = self.top().events & hooks.events;
            if hooks.has(Event::Count) && !context.calls.in_hook {
                let countdown = &mut self.fiber().rare().countdown;
                *countdown = countdown.checked_sub(1).unwrap_or(hooks.period - 1);
                events |= if *countdown == 0 {
                    Event::Count.bit()
                } else {
                    0
                };
            }
            let call = self.top();
            if call.function().is_diverted.get()
                && context.breakpoints.contains(&(call.function, call.index))
            {
                events |= Event::Breakpoint.bit();
            }
            (call.events, call.progress) = (
                if context.calls.in_hook { 0 } else { events },
                Progress::Ready,
            );
        }
    }

    unsafe fn report(&mut self, event: Event) -> Status {
        unsafe {
            let context = self.context;
            let hook = (*context)
                .generated
                .hook
                .expect("a debuggable machine has one");
            ((*context).calls.in_hook, (*context).arguments[0]) = (true, event as u64);
            let status = hook(context);
            (*context).calls.in_hook = false;
            status
        }
    }

    /// Ends the last call, whose results are in transit.
    #[inline]
    pub(super) unsafe fn leave_call(&mut self) -> Next {
        unsafe {
            let (context, fiber) = (self.context, (*self.context).fiber);
            if (*fiber).hooks().has(Event::Return) && !(*context).calls.in_hook {
                let first = (*fiber).saved.len();
                (*fiber)
                    .entries
                    .push(Parked::Sent((*context).transit.len() as u32));
                (*fiber).saved.append(&mut (*context).transit);
                self.yield_to_host();
                if self.report(Event::Return) == Status::Failed {
                    return Next::Stopped;
                }
                (*fiber).entries.pop();
                (*context).transit.extend((*fiber).saved.drain(first..));
            }
            release::drop_entry(context, fiber);
            Next::Deliver
        }
    }
}
