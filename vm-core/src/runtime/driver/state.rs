//! What the driver knows, and how it starts and ends a run of an engine.

use crate::error::Error;
use crate::runtime::context::{Activation, Context};
use crate::runtime::fiber::FiberData;
use crate::runtime::frame::{Call, Frame, POISONED_SLOTS, SPILL_SLOTS};
use crate::runtime::function::Function;
use crate::runtime::release;
use crate::runtime::request::{Callee, Resume};
use crate::runtime::slot::Slot;
use crate::runtime::status::{Fault, Status};
use crate::spec::{MachineSpec, Type};

/// What `on-throw` may use beyond the limits of the stack, since it also runs after an overflow.
const SPARE_SLOTS: usize = 1 << 14;
const SPARE_CALLS: usize = 200;

pub(super) struct Driver<'a> {
    pub context: *mut Context,
    pub activation: *mut Activation,
    /// `Context::frame_limit` as the activation found it.
    pub frame_limit: *mut Frame,
    /// What the host wants of its call.
    pub results: Option<&'a [Type]>,
}

#[derive(Clone, Copy)]
pub(super) enum Next {
    /// The context holds a request, or a failure.
    Stopped,
    /// The arguments are in transit, and the frame would start at this slot.
    Call(Callee, *mut u64),
    /// The values in transit go to whatever waits on top of the running fiber.
    Deliver,
    /// The last call is detached, and stands before its instruction.
    Step,
    /// A body has run on the last call, and left a `StubExit`.
    Exit,
    /// The last call returns the values in transit.
    Return,
    /// This fiber runs from here on, and gets the values in transit.
    Switch(*mut FiberData),
    Done(Status),
}

/// Those that an activation found, and must leave.
pub(super) struct Limits(*mut Frame, *mut u64, *mut u64);

impl Limits {
    #[inline(always)]
    pub unsafe fn restore(self, context: *mut Context) {
        let context = unsafe { &mut *context };
        Self(context.frame_limit, context.stack_limit, context.stack_end) = self;
    }
}

impl<'a> Driver<'a> {
    #[inline(always)]
    pub unsafe fn new(
        context: *mut Context,
        activation: *mut Activation,
        results: Option<&'a [Type]>,
    ) -> (Limits, Self) {
        let Context {
            frame_limit,
            stack_limit,
            stack_end,
            ..
        } = *unsafe { &*context };
        (
            Limits(frame_limit, stack_limit, stack_end),
            Self {
                context,
                activation,
                frame_limit,
                results,
            },
        )
    }
    #[inline(always)]
    pub unsafe fn spec(&self) -> &'static MachineSpec {
        unsafe { (*self.context).spec() }
    }

    /// The running fiber.
    #[inline(always)]
    pub unsafe fn fiber<'f>(&self) -> &'f mut FiberData {
        unsafe { &mut *(*self.context).fiber }
    }

    /// Its last call.
    #[inline(always)]
    pub unsafe fn top<'f>(&self) -> &'f mut Call {
        unsafe { self.fiber() }
            .last_call()
            .expect("a call has stopped")
    }

    /// Whether the running fiber is the one that the host's call was made in.
    #[inline(always)]
    pub unsafe fn is_in_first_fiber(&self) -> bool {
        unsafe { (*self.context).fiber == (*self.activation).fiber }
    }

    /// How many of the running fiber's entries belong to other activations.
    #[inline(always)]
    pub unsafe fn first_entry(&self) -> usize {
        unsafe {
            if self.is_in_first_fiber() {
                (*self.activation).entries
            } else {
                0
            }
        }
    }

    /// How many slots a fiber's stack may have.
    #[inline(always)]
    pub unsafe fn most_slots(&self) -> usize {
        let context = unsafe { &*self.context };
        context.config.stack_slots
            + if context.calls.has_spare_stack {
                SPARE_SLOTS
            } else {
                0
            }
    }

    /// Gives the context the limits of the running fiber, for calls above those that are parked.
    #[inline(always)]
    pub unsafe fn set_limits(&self) {
        unsafe {
            let (fiber, activation, most_slots) =
                (self.fiber(), &*self.activation, self.most_slots());
            let (depth, parked) = match self.is_in_first_fiber() {
                true => (
                    self.frame_limit.offset_from_unsigned(activation.records),
                    fiber.calls - activation.calls,
                ),
                false => (
                    (*self.context).config.call_depth.unwrap_or(usize::MAX),
                    fiber.calls,
                ),
            };
            let context = &mut *self.context;
            let spare = if context.calls.has_spare_stack {
                SPARE_CALLS
            } else {
                0
            };
            let records = context
                .calls
                .last_record
                .offset_from_unsigned(activation.records);
            context.frame_limit = activation.records.add(
                depth
                    .saturating_sub(parked)
                    .saturating_add(spare)
                    .min(records),
            );
            (context.stack_limit, context.stack_end) = match &fiber.segment {
                Some(segment) => segment.limits(most_slots).into(),
                None if context.is_in_fiber() => Default::default(),
                None => {
                    let limit = context.calls.values.add(context.config.stack_slots);
                    (limit, limit.add(SPILL_SLOTS + POISONED_SLOTS))
                }
            };
        }
    }

    /// Gets ready for code of the host's, which may call the guest.
    #[inline]
    pub unsafe fn yield_to_host(&self) {
        unsafe {
            self.set_limits();
            let foreign = if self.is_in_first_fiber() {
                (*self.activation).calls
            } else {
                0
            };
            (*self.context).calls.free = match self.fiber().calls > foreign {
                true => self.top().end(),
                false if self.is_in_first_fiber() => (*self.activation).base,
                false => (*self.context).stack_limit,
            };
        }
    }

    /// Whether the driver must run `function` itself, one instruction at a time.
    #[inline(always)]
    pub unsafe fn must_step(&self, function: &Function) -> bool {
        unsafe {
            self.spec().debuggable
                && (function.is_diverted.get()
                    || self.fiber().hooks().events != 0 && !(*self.context).calls.in_hook)
        }
    }

    /// Has the engine go on with the last call. With `None` it can't, and the call is still there.
    #[inline(always)]
    pub unsafe fn resume(&mut self, call: Call, how: Resume) -> Option<Next> {
        unsafe {
            let context = self.context;
            self.fiber().pop_call(&call);
            self.set_limits();
            ((*context).calls.launched, (*context).calls.wants_stop) = (call.slots, false);
            let Some(status) = ((*context).operations.resume)(context, &call, how) else {
                self.fiber().push_call(call);
                return None;
            };
            Some(self.after_run(status, call.function(), call.slots))
        }
    }

    /// Takes what an engine has left of a call to `function`, or of the one that took its place.
    #[inline(always)]
    pub unsafe fn after_run(
        &mut self,
        status: Status,
        function: *const Function,
        slots: *mut u64,
    ) -> Next {
        if status == Status::Failed {
            return Next::Stopped;
        }
        unsafe {
            for (slot, &ty) in (*function).signature().results.iter().enumerate() {
                (*self.context).transit.push(Slot {
                    ty,
                    bits: *slots.add(slot),
                });
            }
        }
        Next::Deliver
    }

    /// Fails the last call, and drops what is in transit.
    #[cold]
    pub unsafe fn error(&mut self, error: Error) -> Next {
        unsafe {
            release::truncate(self.context, &raw mut (*self.context).transit, 0);
            self.yield_to_host();
            let _failed = Context::fail(self.context, error);
        }
        Next::Stopped
    }

    #[cold]
    pub unsafe fn raise(&mut self, fault: Fault) -> Next {
        unsafe {
            (*self.context).calls.overflowed |=
                fault == Fault::STACK_OVERFLOW && !(*self.context).is_in_fiber();
            self.error(fault.trap(self.spec()).into())
        }
    }
}
