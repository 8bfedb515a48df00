//! An `.await` that gives a row its value. Where speculative code has met such a call, it makes a plain one, whose
//! frame takes the place of the row's inputs, and other code leaves it to the stub. All code switches fibers itself.

use core::mem::offset_of;

use smallvec::SmallVec;
use vm_codegen::build::Place;
use vm_codegen::ir::{Call, Value};
use vm_codegen::primitive::{Access, Condition, Width};

use vm_spec::MOST_AWAITED_SLOTS;

use super::state::{JitSite, Mode};
use crate::engines::jit::fibers;
use crate::engines::native::width_of;
use crate::runtime::{Context, Exchange, FEW_SPILL_SLOTS, Function, StubExit};
use crate::spec::{Properties, Type};

// The arguments may reach past the frame, into its spill slots.
const _: () = assert!(MOST_AWAITED_SLOTS < FEW_SPILL_SLOTS);

impl JitSite<'_> {
    /// Whether the instruction at hand, which may have these `properties`, waits without its stub.
    #[inline]
    pub(super) fn awaits_natively(&self, properties: Properties) -> bool {
        properties.contains(Properties::AWAITS)
            && (properties.intersects(Properties::SUSPENDS | Properties::TAKES_FIBER)
                || matches!(self.mode, Mode::Speculative(feedback) if feedback.instruction(self.index).has_fallen_back.get()))
    }

    /// Resumes `fiber`, or suspends the running one.
    pub(super) fn switch_fibers(
        &mut self,
        fiber: Option<Value>,
        values: &[Value],
        exchange: &'static Exchange,
    ) {
        if !self.b.is_reachable() {
            return;
        }
        self.publish_from(0);
        let (thunk, own_word) = match fiber {
            Some(fiber) => (fibers::resumer(self.spec), fiber),
            None => (
                fibers::suspender(self.spec),
                self.slot_address(self.code.frame_slots),
            ),
        };
        let mut arguments = vec![self.b.address(exchange), own_word];
        arguments.extend(values.iter().map(|&value| self.b.widened(value)));
        let call = Call {
            is_exchange: fiber.is_none(),
            ..self.call_to(self.options.trampolines.leave)
        };
        // A driver that resumes the call says `StubExit::NEXT`, and has put the outputs in their slots.
        self.call_through_trampoline(thunk as usize, &arguments, call);
        if self.spec.uses_memory {
            self.restore_base();
        }
        self.b.forget_temporaries();
        if self.spec.debuggable {
            self.b.forget_slots();
        }
        let (exit, in_arguments) = (self.rust_result(0, Width::I64), self.b.label());
        let in_slots = self.b.label();
        if fiber.is_none() {
            let is_resumed = self.b.compare_with(Condition::Eq, exit, StubExit::RESUMED);
            self.b.branch(is_resumed, true, in_arguments);
        }
        let is_next = self.b.compare_with(Condition::Eq, exit, StubExit::NEXT);
        self.b
            .branch_expecting(is_next, true, in_slots, Some(false));
        if fiber.is_none() {
            // A jump, so that the CPU goes on predicting returns.
            let abandon = self.b.address(self.options.abandon);
            self.b.pass(self.options.convention.callee, abandon);
            self.b.tail_call();
        }
        self.b.bind(in_arguments);
        for (position, &ty) in exchange.awaited.iter().enumerate() {
            let value = self.rust_result(Exchange::FIRST_VALUE + position, width_of(ty));
            self.set_output(position, value);
        }
        self.leave_opcode();
        self.b.bind(in_slots);
        self.outputs_from_slots(true);
        self.leave_opcode();
    }

    pub(super) fn call_awaited(
        &mut self,
        callee: Value,
        env: Option<Value>,
        values: &[Value],
        types: &'static [Type],
    ) {
        if !self.b.is_reachable() {
            return;
        }
        let first = self.slot_at(self.floor);
        self.overhang = self
            .overhang
            .max((first + values.len() as u32).saturating_sub(self.code.frame_slots));
        // They overwrite the inputs, which some of them are.
        let values: SmallVec<[_; MOST_AWAITED_SLOTS]> =
            values.iter().map(|value| self.b.snapshot(*value)).collect();
        let (callee, env) = (self.b.snapshot(callee), env.map(|env| self.b.snapshot(env)));

        // SAFETY: the context is live, and the compiler holds no reference into it.
        let expected = unsafe { (*self.options.context).signature_id(types, &self.output_types()) };
        let actual = self.b.load(
            Access::I32,
            Place::at(callee, offset_of!(Function, signature_id) as i32),
        );
        let (mismatch, fits) = (
            self.b.label(),
            self.b.compare_with(Condition::Eq, actual, expected.into()),
        );
        self.b.branch(fits, false, mismatch);
        self.call_with(callee, env, &values, first);

        self.b.bind(mismatch);
        for (slot, &value) in (first..).zip(&values) {
            let word = self.b.widened(value);
            self.b.store(Access::I64, self.place(slot), word);
        }
        let env = self.callee_env(env).unwrap_or(callee);
        let (address, count) = (
            self.slot_address(first),
            self.b.constant(Width::I64, types.len() as u64),
        );
        let arguments = [callee, env, address, self.b.address(types.as_ptr()), count];
        self.call_rust(
            Context::await_in_driver as *const () as usize,
            &arguments,
            true,
        );
        self.b.forget_slots();
        self.b.forget_temporaries();
        self.outputs_from_slots(true);
        self.leave_opcode();
    }
}
