//! Handing values to whatever waits for them: a call's instruction, a continuation or the host.

use smallvec::SmallVec;

use super::state::{Driver, Next};
use crate::runtime::context::Context;
use crate::runtime::fiber::{FiberData, FiberState, Parked};
use crate::runtime::frame::{Call, Position, Progress};
use crate::runtime::hooks::Event;
use crate::runtime::release;
use crate::runtime::request::Resume;
use crate::runtime::slot::{Slot, default_words, have_types, slots_of};
use crate::runtime::status::{Fault, Status, StubExit};
use crate::spec::{MachineSpec, Properties, Type};

pub(in crate::runtime) type Types = SmallVec<[Type; 8]>;

/// The type of each slot that a call's instruction leaves when it falls through.
#[inline(never)]
pub(in crate::runtime) fn output_types(call: &Call, floor: u32) -> Types {
    let code = call.function().code();
    let after = code.instructions[call.index as usize + 1].stack;
    let count = (code.stacks.height(after) - floor) as usize;
    let mut types: Types = code.stacks.top_down(after).take(count).collect();
    types.reverse();
    types
}

/// Whether `values` have exactly those types.
#[inline(always)]
fn has_output_types(call: &Call, values: &[Slot]) -> bool {
    let code = call.function().code();
    let after = code.instructions[call.index as usize + 1].stack;
    let mut pairs = values.iter().rev().zip(code.stacks.top_down(after));
    code.stacks.height(after) == call.floor() + values.len() as u32
        && pairs.all(|(slot, ty)| slot.ty == ty)
}

/// The type of each slot that a fiber which can be resumed is waiting for.
///
/// # Safety
///
/// The fiber is live.
pub(in crate::runtime) unsafe fn awaited_types(
    spec: &MachineSpec,
    fiber: *const FiberData,
) -> Types {
    let innermost = unsafe { (*fiber).leaf.as_ref().unwrap_or(&*fiber) };
    let awaited = innermost
        .entries
        .iter()
        .rev()
        .find_map(|entry| match *entry {
            Parked::Start(function) => Some(unsafe { &*function }.signature().params[..].into()),
            Parked::Continuation(index) => {
                Some(spec.continuations[usize::from(index)].results.into())
            }
            Parked::Call(call) if call.progress == Progress::Begun => {
                Some(output_types(&call, call.floor()))
            }
            Parked::Call(_) => Some(Types::new()),
            _ => None,
        });
    awaited.unwrap_or_default()
}

impl Driver<'_> {
    /// Whether the values in transit can stand for values of these types. If they are too few they
    /// get defaults, and if too many, the rest is still there.
    #[inline(always)]
    pub(super) unsafe fn fit(&mut self, wanted: &[Type]) -> bool {
        have_types(unsafe { &(*self.context).transit }, wanted) || unsafe { self.pad(wanted) }
    }

    #[inline(never)]
    unsafe fn pad(&mut self, wanted: &[Type]) -> bool {
        let (spec, transit) = unsafe { (self.spec(), &mut (*self.context).transit) };
        let Some(variadic) = spec.variadic else {
            return false;
        };
        let mut all = transit
            .iter()
            .map(|slot| slot.ty)
            .chain(wanted.iter().copied());
        if !all.all(|ty| ty == variadic || spec.is_payload(ty)) {
            return false;
        }
        while transit.len() < wanted.len() {
            transit.extend(slots_of(spec, variadic, default_words(spec, variadic)));
        }
        true
    }

    /// As `fit`, and then leaves exactly those values. The rest are dropped, unless `call` keeps extras.
    #[inline(always)]
    unsafe fn receive(&mut self, wanted: &[Type], call: Option<&Call>) -> bool {
        unsafe {
            let (context, spec) = (self.context, self.spec());
            let sent = (*context).transit.len();
            if !self.fit(wanted) {
                return false;
            } else if let (Some(ty), true) = (spec.variadic, sent != wanted.len()) {
                if call.is_some_and(|call| {
                    spec.ops[usize::from(call.opcode())].can(Properties::KEEPS_EXTRAS)
                }) {
                    release::drop_extras(context);
                    (*context).surplus =
                        (sent as i32 - wanted.len() as i32) / spec.slot_count(ty) as i32;
                    (*context)
                        .extras
                        .extend((*context).transit.drain(wanted.len()..));
                }
                release::truncate(context, &raw mut (*context).transit, wanted.len());
            }
            true
        }
    }

    #[inline]
    pub(super) unsafe fn deliver(&mut self) -> Next {
        unsafe {
            loop {
                self.shrink();
                let fiber = self.fiber();
                if fiber.entries.len() == self.first_entry() {
                    return self.finish();
                }
                match fiber.entries[fiber.entries.len() - 1] {
                    Parked::Call(call) => return self.deliver_to_instruction(call),
                    Parked::Continuation(index) => return self.run_continuation(index),
                    _ => release::drop_entry(self.context, fiber),
                }
            }
        }
    }

    /// The outermost call of the running fiber has returned.
    unsafe fn finish(&mut self) -> Next {
        unsafe {
            if !self.is_in_first_fiber() {
                let fiber = self.fiber();
                (fiber.entries, fiber.saved) = Default::default();
                return self.leave_fiber(FiberState::Finished);
            } else if let Some(results) = self.results
                && !self.receive(results, None)
            {
                return self.raise(Fault::SIGNATURE_MISMATCH);
            }
            Next::Done(Status::Done)
        }
    }

    /// Ends the running fiber's turn, and gives the values in transit to whoever resumed it.
    #[inline]
    pub(super) unsafe fn leave_fiber(&mut self, state: FiberState) -> Next {
        unsafe {
            let (fiber, transit) = (self.fiber(), &mut (*self.context).transit);
            fiber.state = state;
            if !fiber.parent.is_null() {
                (*self.context).fiber = core::mem::take(&mut fiber.parent);
                return Next::Deliver;
            } else if !transit.is_empty() {
                fiber.entries.reserve_exact(1);
                fiber.saved.reserve_exact(transit.len());
                fiber.entries.push(Parked::Sent(transit.len() as u32));
                fiber.saved.append(transit);
            }
            Next::Done(Status::Done)
        }
    }

    #[inline(always)]
    unsafe fn deliver_to_instruction(&mut self, call: Call) -> Next {
        unsafe {
            let floor = call.floor();
            if !has_output_types(&call, &(*self.context).transit)
                && !self.receive(&output_types(&call, floor), Some(&call))
            {
                return self.raise(Fault::SIGNATURE_MISMATCH);
            }
            if call.instruction().window() != 0 && call.progress == Progress::Begun {
                release::drop_operands(self.context, &call, call.window());
            }
            Context::unload_transit(self.context, call.operands().add(floor as usize));
            self.go_on(call)
        }
    }

    /// The last call's instruction is over, and has its outputs in their slots.
    pub(super) unsafe fn proceed(&mut self) -> Next {
        unsafe { self.go_on(*self.top()) }
    }

    #[inline(always)]
    unsafe fn go_on(&mut self, call: Call) -> Next {
        unsafe {
            if self.stays_in_engine(&call)
                && let Some(next) = self.resume(call, Resume::Next)
            {
                return next;
            }
            self.leave_engine(call)
        }
    }

    /// Moves the last call past its instruction, where it is in no engine.
    pub(super) unsafe fn leave_engine(&mut self, call: Call) -> Next {
        unsafe {
            call.materialize(call.floor());
            self.detach_at(call.index + 1)
        }
    }

    /// Whether a call can go on in the code that it stopped in.
    #[inline(always)]
    pub(super) unsafe fn stays_in_engine(&self, call: &Call) -> bool {
        call.position != Position::Detached && !unsafe { self.must_step(call.function()) }
    }

    /// Moves the last call to the start of an instruction, where all its operands are in their slots.
    pub(super) unsafe fn detach_at(&mut self, index: u32) -> Next {
        let call = unsafe { self.top() };
        let (last, offset) = (call.index, call.instruction().source_offset);
        *call = Call::detached(call.function(), call.slots, index);
        if index <= last || call.instruction().source_offset != offset {
            call.events = Event::Line.bit();
        }
        Next::Step
    }

    unsafe fn run_continuation(&mut self, index: u16) -> Next {
        unsafe {
            let (context, fiber, call) = (self.context, (*self.context).fiber, *self.top());
            let continuation = &self.spec().continuations[usize::from(index)];
            if !self.receive(continuation.results, Some(&call)) {
                return self.raise(Fault::SIGNATURE_MISMATCH);
            }
            // Its inputs stay saved while it runs, so that a collector finds them.
            let first = (*fiber).saved.len() - continuation.saved.len();
            (*fiber).saved.append(&mut (*context).transit);
            (*fiber).entries.pop();
            self.yield_to_host();
            let status =
                (*context).generated.continuations[usize::from(index)](context, &call, Some(first));
            (*fiber).saved.truncate(first);
            if status == Status::Done {
                Next::Exit
            } else {
                Next::Stopped
            }
        }
    }

    /// Goes where the body that has run on the last call wants to go.
    pub(super) unsafe fn follow_exit(&mut self) -> Next {
        unsafe {
            let (context, call) = (self.context, *self.top());
            let [exit, first, second, ..] = (*context).arguments;
            match exit {
                StubExit::NEXT => self.go_on(call),
                StubExit::RETURN => Next::Return,
                StubExit::CALL => {
                    Context::send_window(context, &call);
                    let callee = Context::callee(
                        context,
                        &*core::ptr::with_exposed_provenance(first as usize),
                        second,
                    );
                    self.top().progress = Progress::Called;
                    Next::Call(callee, call.operands().add(call.floor() as usize))
                }
                _ if matches!(call.position, Position::Compiled(_))
                    && self.stays_in_engine(&call) =>
                {
                    self.resume(call, Resume::Return([exit, first]))
                        .expect("compiled code goes on where it stopped")
                }
                _ => {
                    let (code, op) = (call.function().code(), call.op());
                    let edge = code.edge(
                        op,
                        call.instruction(),
                        (exit - StubExit::JUMP) as usize,
                        first as u32,
                    );
                    let kept = call
                        .operands()
                        .add((call.floor() + u32::from(op.kept_on_jump) - edge.keep) as usize);
                    kept.sub(edge.drop as usize)
                        .copy_from(kept, edge.keep as usize);
                    self.detach_at(edge.target)
                }
            }
        }
    }
}
