//! Both ends of a guest call, and calls to Rust.
//!
//! A guest call is a native one, so it returns to whichever copy of a template made it. It also
//! pushes a record, as the other interpreters do.

use core::mem::offset_of;

use super::cpu::Cpu;
use crate::engines::template::program::Start;
use crate::engines::template::registers::Activation;
use crate::runtime::{Context, Fault, Frame, Function, HostThunk, MemoryView};
use vm_codegen::build::Place;
use vm_codegen::ir::{Call, Op, Value};
use vm_codegen::primitive::{Access, Binary, Condition, Width};

const RECORD_BYTES: i32 = size_of::<Frame>() as i32;

impl Cpu<'_> {
    pub(super) fn record(&mut self) -> Value {
        self.read(self.context, offset_of!(Context, frame))
    }

    fn publish(&mut self) {
        let (record, end) = (self.record(), self.plus(self.pc, self.len));
        self.write(record, offset_of!(Frame, position), end);
    }

    /// Takes back from the record what `publish` and the prologue put there.
    fn resume(&mut self, moved_memory: bool) {
        let record = self.record();
        let end = self.read(record, offset_of!(Frame, position));
        let pc = self.plus(end, -self.len);
        self.b.set(self.pc, pc);
        let slots = self.read(record, offset_of!(Frame, slots));
        self.b.set(self.slots, slots);
        if moved_memory {
            let function = self.read(record, offset_of!(Frame, function));
            self.note_memory(function);
        }
    }

    fn note_memory(&mut self, function: Value) {
        if !self.generated.spec.uses_memory {
            return;
        }
        let view = self.read(function, offset_of!(Function, memory));
        for (from, to) in [
            (
                offset_of!(MemoryView, base),
                offset_of!(Activation, memory_base),
            ),
            (
                offset_of!(MemoryView, len),
                offset_of!(Activation, memory_len),
            ),
        ] {
            let word = self.read(view, from);
            self.store_word(self.in_activation(to), word);
        }
    }

    fn restore(&mut self, register: Value, offset: usize) {
        let saved = self.read_activation(offset);
        self.b.set(register, saved);
    }

    pub(super) fn prologue(&mut self) {
        self.b.emit(Op::Enter, Value::NONE, &[], 0);
        let passed = self.registers.passed;
        let [slots, function, env] = passed.map(|reg| self.b.receive(reg, Width::I64));
        let start = self.read(function, offset_of!(Function, interpreter_entry));
        let frame_bytes = self.read(start, offset_of!(Start, frame_bytes));
        let end = self.b.binary(Binary::Add, slots, frame_bytes);
        let call = [slots, function, env];
        self.refuse_if_past(end, offset_of!(Context, stack_limit), call);
        let caller = self.record();
        let record = self.plus(caller, RECORD_BYTES);
        self.refuse_if_past(record, offset_of!(Context, frame_limit), call);
        if self.generated.spec.debuggable {
            let is_diverted = self.b.load(
                Access::U8,
                Place::at(function, offset_of!(Function, is_diverted) as i32),
            );
            self.refuse_if(is_diverted, call);
        }
        self.write(self.context, offset_of!(Context, frame), record);
        self.write(record, offset_of!(Frame, function), function);
        self.write(record, offset_of!(Frame, slots), slots);
        if self.generated.spec.env.is_some() {
            self.write(record, offset_of!(Frame, env), env);
        }
        self.b.set(self.slots, slots);
        let code = self.read(start, offset_of!(Start, code));
        self.b.set(self.pc, code);
        self.restore(self.table, offset_of!(Activation, table));
        self.note_memory(function);
        let param_bytes = self.read(start, offset_of!(Start, param_bytes));
        let others = self.b.binary(Binary::Add, self.slots, param_bytes);
        let defaults = self.read(start, offset_of!(Start, defaults));
        let defaults_end = self.read(start, offset_of!(Start, defaults_end));
        self.push_words(others, defaults, defaults_end);
        if self.generated.spec.has_call_info {
            let (info, zero) = (
                self.read(self.context, offset_of!(Context, call_info)),
                self.b.constant(Width::I64, 0),
            );
            self.store_word(Place::at(self.sp, -8), info);
            self.write(self.context, offset_of!(Context, call_info), zero);
        }
        // The environment's slot.
        self.advance(self.sp, 8);
    }

    /// It is passed `sp` and the code to run. The record has the pc.
    pub(super) fn resume_parked(&mut self) {
        self.b.emit(Op::Enter, Value::NONE, &[], 0);
        let [sp, code, _] = self
            .registers
            .passed
            .map(|reg| self.b.receive(reg, Width::I64));
        let target = self.pin(self.registers.cache[0][0], Width::I64);
        self.b.set(self.sp, sp);
        self.b.set(target, code);
        self.restore(self.table, offset_of!(Activation, table));
        self.resume(true);
    }

    /// The caller's frame is the innermost, and has been published.
    fn refuse_if_past(&mut self, pointer: Value, limit: usize, call: [Value; 3]) {
        let limit = self.read(self.context, limit);
        let is_past = self.b.compare(Condition::GtUnsigned, pointer, limit);
        self.refuse_if(is_past, call);
    }

    fn refuse_if(&mut self, boolean: Value, call: [Value; 3]) {
        self.when(boolean, |cpu| {
            for (index, value) in (1..).zip(call) {
                cpu.store_word(cpu.argument(index), value);
            }
            cpu.raise_published(Fault::STACK_OVERFLOW);
        });
    }

    /// Calls `callee` on the arguments at `slots`. Afterwards its results are the top operands.
    pub(super) fn call_guest(&mut self, callee: Value, slots: Value, env: Option<Value>) {
        let spec = self.generated.spec;
        self.publish();
        let env = spec.env_word().map(|ty| match env {
            Some(env) => self.b.widened(env),
            None => self.b.constant(Width::I64, spec.default_bits(ty)),
        });
        let values = [slots, callee].into_iter().chain(env);
        for (reg, value) in self.registers.passed.into_iter().zip(values) {
            self.b.pass(reg, value);
        }
        self.b.pass(self.convention.callee, callee);
        self.b.call_guest(Call::to(0));
        self.resume(true);
    }

    /// Returns, with the results in the frame's first slots and `sp` just past them.
    pub(super) fn return_to_caller(&mut self) {
        let record = self.record();
        let caller = self.plus(record, -RECORD_BYTES);
        self.write(self.context, offset_of!(Context, frame), caller);
        self.b.ret();
    }

    /// A call to the trampoline whose address is at `offset` in the activation.
    fn trampoline(&self, offset: usize) -> Call {
        Call {
            through_frame: true,
            ..Call::to(self.in_activation(offset).offset as usize)
        }
    }

    fn argument(&self, index: usize) -> Place {
        let offset = offset_of!(Context, arguments) + 8 * index;
        Place::at(self.context, offset as i32)
    }

    /// Calls `function` with every operand in its slot, and leaves if it fails.
    pub(super) fn call_rust(
        &mut self,
        function: HostThunk,
        arguments: &[Value],
        moves_memory: bool,
    ) {
        let function = self.b.address(function as *const ());
        self.call_rust_at(function, arguments, moves_memory);
    }

    pub(super) fn call_rust_at(
        &mut self,
        function: Value,
        arguments: &[Value],
        moves_memory: bool,
    ) {
        self.b.mark_cold();
        for (index, &argument) in arguments.iter().enumerate() {
            self.store_word(self.argument(index), argument);
        }
        self.write_back();
        self.publish();
        self.store_word(self.in_activation(offset_of!(Activation, sp)), self.sp);
        self.b.pass(self.convention.callee, function);
        self.b.call(self.trampoline(offset_of!(Activation, leave)));
        self.restore(self.sp, offset_of!(Activation, sp));
        self.restore(self.table, offset_of!(Activation, table));
        self.resume(moves_memory);
        self.read_back();
    }

    /// What a Rust function left in `Context::arguments`.
    pub(super) fn rust_result(&mut self, index: usize, width: Width) -> Value {
        self.b.load(width.access(), self.argument(index))
    }

    pub(super) fn raise(&mut self, fault: Fault) {
        let types = self.generated.spec.value_types;
        let may_go_on = matches!(fault, Fault::OUT_OF_FUEL | Fault::INTERRUPTED)
            || self.generated.spec.catches_errors;
        if may_go_on
            || types
                .iter()
                .any(|value_type| value_type.traced || value_type.owns)
        {
            self.write_back();
        }
        self.publish();
        self.raise_published(fault);
    }

    pub(super) fn raise_if(&mut self, boolean: Value, fault: Fault) {
        self.when(boolean, |cpu| cpu.raise(fault));
    }

    fn raise_published(&mut self, fault: Fault) {
        let fault = self.b.constant(Width::I64, fault.0.into());
        self.store_word(self.argument(0), fault);
        self.b.trap(self.trampoline(offset_of!(Activation, trap)));
    }
}
