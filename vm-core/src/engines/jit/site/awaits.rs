//! An `.await` that gives a row its value. All code switches fibers itself. Speculative code that has met such a call
//! makes a plain one, with the callee's frame past its own as on every engine, and other code leaves it to the driver.

use core::mem::offset_of;

use vm_codegen::ir::{Call, CallKind, Op, Value};
use vm_codegen::primitive::{Condition, Width};

use vm_spec::MOST_AWAITED_SLOTS;

use super::state::{JitSite, Mode, Pads, ReturnAddress, ReturnPad};
use crate::engines::jit::fibers;
use crate::engines::jit::state::InlinedStop;
use crate::engines::native::width_of;
use crate::runtime::{Context, Exchange, FEW_SPILL_SLOTS, StubExit};
use crate::spec::{Properties, Type};

// The arguments may reach past the frame, into its spill slots.
const _: () = assert!(MOST_AWAITED_SLOTS < FEW_SPILL_SLOTS);

pub(super) fn switches_fibers(properties: Properties) -> bool {
    properties.intersects(Properties::SUSPENDS | Properties::TAKES_FIBER)
}

impl JitSite<'_> {
    /// Whether the instruction at hand, which may have these `properties`, waits without its stub.
    #[inline]
    pub(super) fn awaits_natively(&self, properties: Properties) -> bool {
        properties.contains(Properties::AWAITS)
            && (switches_fibers(properties)
                || matches!(self.mode, Mode::Speculative(feedback) if self.is_slow(feedback)))
    }

    /// Whether its code then goes on afterwards.
    #[inline]
    pub(super) fn makes_await(&self, properties: Properties) -> bool {
        self.awaits_natively(properties)
            && (switches_fibers(properties)
                || self.return_address(CallKind::Stub) == 0
                || self.has_awaited())
    }

    pub(super) fn has_awaited(&self) -> bool {
        matches!(self.mode, Mode::Speculative(it) if it.instruction(self.index).has_awaited.get())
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
            kind: fiber.map_or(CallKind::Exchange, |_| CallKind::Other),
            ..self.call_to(self.options.trampolines.leave)
        };
        // A driver that resumes the call says `StubExit::NEXT`, and has put the outputs in their slots.
        self.call_through_trampoline(thunk as usize, &arguments, call);
        if self.spec.uses_memory {
            self.restore_base();
        }
        self.b.forget_temporaries();
        if self.options.is_debuggable {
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
            let value = self.rust_result(Exchange::FIRST_VALUE + position, width_of(self.spec, ty));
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
        let (first, outputs) = (self.offset + self.code.frame_slots, self.output_types());
        let end = first + values.len().max(outputs.len().min(MOST_AWAITED_SLOTS)) as u32;
        let overhang = end.saturating_sub(self.shared.outermost().frame_slots());
        self.shared.overhang = self.shared.overhang.max(overhang);
        // SAFETY: the context is live, and the compiler holds no reference into it.
        let expected = unsafe { (*self.options.context).signature_id(types, &outputs) };
        if let Mode::Speculative(feedback) = self.mode {
            self.divert_awaited_calls(feedback, expected, callee, env, values);
        }
        self.store_call_info();
        if !self.b.is_reachable() {
            return;
        }
        // Once it has been parked, the call goes on after the stub of the recording code.
        let has_stub = self.return_address(CallKind::Stub) != 0;
        if has_stub && self.has_awaited() && outputs.len() <= MOST_AWAITED_SLOTS {
            let (fits, mismatch) = (self.has_signature_id(callee, expected), self.b.label());
            self.b.branch(fits, false, mismatch);
            self.need_frames();
            let call = self.standing_for_stub(CallKind::Awaited, first);
            self.emit_guest_call(callee, env, values, call);
            let results = self.take_results(first, &outputs);
            self.after_guest_call(callee);
            (results.into_iter().enumerate())
                .for_each(|(position, it)| self.set_output(position, it));
            self.leave_opcode();
            self.b.bind(mismatch);
        }

        self.b.mark_cold();
        if let Mode::Speculative(feedback) = self.mode {
            self.set_flag(&feedback.instruction(self.index).has_awaited);
        }
        let call = match has_stub {
            true => self.standing_for_stub(CallKind::Stub, self.offset),
            false => Call {
                kind: CallKind::Stub,
                ..self.call_to(self.options.trampolines.leave)
            },
        };
        for (slot, &value) in (first..).zip(values) {
            let word = self.b.widened(value);
            self.store_slot(slot, word);
        }
        let env = self.callee_env(env).unwrap_or(callee);
        let (address, count) = (
            self.slot_address(first),
            self.b.constant(Width::I64, types.len() as u64),
        );
        let arguments = [callee, env, address, self.b.address(types.as_ptr()), count];
        self.call_through_trampoline(
            Context::await_in_driver as *const () as usize,
            &arguments,
            call,
        );
        if has_stub {
            return self.leave_by(self.options.trampolines.trap);
        }
        self.after_host(true);
        self.b.forget_slots();
        self.b.forget_temporaries();
        self.outputs_from_slots(true);
        self.leave_opcode();
    }

    /// Adds a `ReturnPad` for the instruction at hand, and gives where its address will be.
    pub(super) fn add_return_pad(&mut self) -> ReturnAddress {
        let pad = ReturnPad {
            address: Box::default(),
            stop: InlinedStop {
                function: self.function,
                instruction: self.index,
                offset: 0,
                return_address: self.return_address(CallKind::Awaited),
                outer: 0,
            },
            frame_slots: self.code.frame_slots,
            first_output: self.code.first_operand_slot() + self.floor,
            outputs: self.output_types(),
        };
        let address = ReturnAddress::Pad(&*pad.address);
        self.shared.pads.push(pad);
        address
    }

    /// Each is a call that never runs, and what follows its return. Its frame is that of the function that awaits.
    pub(super) fn build_return_pads(&mut self) -> Pads {
        let pads = core::mem::take(&mut self.shared.pads);
        let build = |pad: ReturnPad| {
            self.b.start_opcode(self.source(), false);
            self.b.bind_unreached();
            let (inlined, call) = (self.add_stop(pad.stop), self.b.graph.calls.len() as u32);
            self.b.call_guest(Call {
                kind: CallKind::Awaited,
                shift: pad.frame_slots,
                inlined,
                ..Call::to(0)
            });
            let results = self.take_results(pad.frame_slots, &pad.outputs);
            for (slot, value) in (pad.first_output..).zip(results) {
                self.b
                    .store(value.width().access(), self.place(slot), value);
            }
            let words = self
                .options
                .context
                .wrapping_byte_add(offset_of!(Context, arguments));
            let [next, address] = [StubExit::NEXT, pad.stop.return_address as u64]
                .map(|it| self.b.constant(Width::I64, it));
            self.store_absolute(words, next);
            self.b.emit(Op::EnterFrom, Value::NONE, &[address], 0);
            self.b.ret();
            (call, pad.address)
        };
        pads.into_iter().map(build).collect()
    }

    fn standing_for_stub(&mut self, kind: CallKind, shift: u32) -> Call {
        self.save_frames(self.floor);
        Call {
            kind,
            shift,
            inlined: self.stop_here(kind),
            ..Call::to(self.options.trampolines.leave)
        }
    }
}
