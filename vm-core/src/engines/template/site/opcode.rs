//! What each request of an emitter comes to in a template.

use core::mem::offset_of;

use super::cpu::Cpu;
use super::stack::Slot;
use crate::engines::interpreter::bytecode::FieldFormat;
use crate::engines::interpreter::{Windows, has_output_window, has_windows, window_position};
use crate::engines::native::NativeOp;
use crate::engines::native::{NativeSite, immediate_width, width_of};
use crate::engines::template::callbacks;
use crate::engines::template::kind::Opcode;
use crate::engines::template::program::Start;
use crate::engines::template::registers::{Activation, TosState};
use crate::runtime::StubExit;
use crate::runtime::{Context, Fault, Frame, Function};
use crate::spec::{Effects, ImmediateKind, MachineSpec, OpSpec, Operand, Tos, TypeRef};
use vm_codegen::build::{Builder, Place};
use vm_codegen::ir::Value;
use vm_codegen::primitive::{Access, Binary, Condition, Conversion, Width};

pub(super) struct TemplateSite<'a, 'b> {
    pub cpu: &'a mut Cpu<'b>,
    pub op: &'static OpSpec,
    opcode: Opcode,
    outputs: Vec<Value>,
}

pub(super) fn build(cpu: &mut Cpu<'_>, opcode: Opcode) {
    let op = opcode.spec(cpu.generated.spec);
    let native = match cpu.ops[usize::from(opcode.number)] {
        NativeOp::Partly(_, stub) => NativeOp::Stub(stub),
        native => native,
    };
    let wants_memory = !op.inputs.is_empty() && op.tos_in == Tos::Vtos || has_vectors(op);
    if wants_memory || has_windows(op) || matches!(native, NativeOp::Stub(_)) {
        cpu.spill();
    }
    let mut site = TemplateSite {
        cpu,
        op,
        opcode,
        outputs: Vec::new(),
    };
    match native {
        NativeOp::Lowered(emit) => emit(&mut site),
        NativeOp::Stub(stub) | NativeOp::Partly(_, stub) => site.call_stub(stub),
    }
    if site.cpu.b.is_reachable() {
        site.fall_through();
    }
}

/// The cache holds only words.
fn has_vectors(op: &OpSpec) -> bool {
    op.pairs
        .is_some_and(|it| it.vector_inputs | it.vector_outputs != 0)
}

/// A template serves every binding of a type variable, by moving whole words.
fn width(spec: &MachineSpec, ty: TypeRef) -> Width {
    match ty {
        TypeRef::Is(ty) => width_of(spec, ty),
        TypeRef::Variable(_) => Width::I64,
    }
}

impl TemplateSite<'_, '_> {
    fn fall_through(&mut self) {
        let mut floor = self.input_slot(0);
        if has_output_window(self.op) {
            let len = self.output_window_len();
            floor.base = self.cpu.stepped(floor.base, Binary::Add, len);
        } else if self.outputs.is_empty() {
            // A stub has written them.
            floor = floor.after(self.op.outputs.len());
        }
        let wants_memory =
            !self.op.outputs.is_empty() && self.op.tos_out == Tos::Vtos || has_vectors(self.op);
        let depth = if wants_memory || has_windows(self.op) {
            0
        } else {
            self.cpu.generated.spec.tos_depth.into()
        };
        let after = if self.outputs.is_empty() && self.cpu.cache == TosState::EMPTY {
            let top = self.cpu.address_of(floor);
            self.cpu.b.set(self.cpu.sp, top);
            TosState::EMPTY
        } else {
            self.cpu.replace(floor, &self.outputs, depth)
        };
        self.cpu.leave(after);
    }

    /// A field of the instruction's `Windows`.
    fn windows(&mut self, access: Access, offset: usize) -> Value {
        if !has_windows(self.op) {
            return self.cpu.b.constant(Width::I32, 0);
        }
        let windows = self.opcode.field(self.op, self.op.immediates.len());
        self.cpu.field(access, windows + offset as i32)
    }

    /// The slot of the input at `position`, cached or not.
    fn input_slot(&mut self, position: usize) -> Slot {
        let mut top = self.cpu.first_cached().after(self.cpu.cache.len());
        top.index -= (self.op.inputs.len() - position) as i32;
        if window_position(self.op).is_some_and(|window| position <= window) {
            let len = self.window_len();
            top.base = self.cpu.stepped(top.base, Binary::Sub, len);
            top.index += 1;
        }
        top
    }

    fn window_slot(&mut self) -> Slot {
        self.input_slot(window_position(self.op).unwrap_or(0))
    }

    fn window_entry(&mut self, index: Value) -> Place {
        let first = self.window_slot();
        match self.cpu.b.bits(index) {
            Some(index) => first.after(usize::from(index as u16)).place(),
            None => Place {
                index,
                shift: 3,
                ..first.place()
            },
        }
    }

    fn local_place(&mut self, position: usize) -> Place {
        Place {
            index: self.immediate(position),
            shift: 3,
            ..Place::at(self.cpu.slots, 0)
        }
    }

    fn leave_for_label(&mut self, position: usize, index: Option<Value>) {
        let top = self.input_slot(self.op.kept_on_jump.into());
        self.cpu.replace(top, &[], 0);
        if let Some(index) = index {
            let register = self.cpu.pin(self.cpu.registers.cache[0][0], Width::I32);
            self.cpu.b.set(register, index);
        }
        self.cpu.b.exit(StubExit::JUMP as u32 + position as u32);
    }

    /// Returns the `count` results that are in the frame's first slots.
    pub fn return_placed(&mut self, count: Value) {
        let top = self.cpu.stepped(self.cpu.slots, Binary::Add, count);
        self.cpu.b.set(self.cpu.sp, top);
        self.cpu.return_to_caller();
    }
}

impl NativeSite for TemplateSite<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        self.cpu.b
    }

    fn immediate(&mut self, position: usize) -> Value {
        let kind = self.op.immediates[position].kind;
        let width = immediate_width(self.cpu.generated.spec, kind);
        let FieldFormat { bytes, signed } = FieldFormat::of(kind, self.opcode.wide);
        let access = match (bytes, signed) {
            (1, true) => Access::I8,
            (1, false) => Access::U8,
            (2, true) => Access::I16,
            (2, false) => Access::U16,
            _ => width.access(),
        };
        let value = self.cpu.field(access, self.opcode.field(self.op, position));
        match (value.width() == width, signed) {
            (true, _) => value,
            (false, true) => self.convert(Conversion::SignExtend, width, value),
            (false, false) => self.cpu.b.widened(value),
        }
    }

    fn input(&mut self, position: usize) -> Value {
        let Operand::One(ty) = self.op.inputs[position] else {
            unreachable!("a window is read by its entries");
        };
        let slot = self.input_slot(position);
        self.cpu.operand(slot, width(self.cpu.generated.spec, ty))
    }

    /// Paths meet before they give their outputs, which come in order.
    fn output(&mut self, position: usize, value: Value) {
        debug_assert_eq!(position, self.outputs.len());
        self.outputs.push(value);
    }

    fn local(&mut self, position: usize) -> Value {
        let ImmediateKind::Local(ty) = self.op.immediates[position].kind else {
            unreachable!("the macro checked that it is a local");
        };
        let place = self.local_place(position);
        self.cpu
            .b
            .load(width(self.cpu.generated.spec, ty).access(), place)
    }

    fn set_local(&mut self, position: usize, value: Value) {
        let place = self.local_place(position);
        self.cpu.store_word(place, value);
    }

    fn local_payload(&mut self, position: usize) -> Value {
        let place = Place {
            offset: 8,
            ..self.local_place(position)
        };
        self.cpu.b.load(Access::I64, place)
    }

    fn set_local_payload(&mut self, position: usize, value: Value) {
        let place = Place {
            offset: 8,
            ..self.local_place(position)
        };
        self.cpu.store_word(place, value);
    }

    fn local_address(&mut self, position: usize) -> Value {
        let index = self.immediate(position);
        self.cpu.stepped(self.cpu.slots, Binary::Add, index)
    }

    fn env(&mut self) -> Value {
        let spec = self.cpu.generated.spec;
        let width = spec.env.map_or(Width::I64, |ty| width_of(spec, ty));
        let record = self.cpu.record();
        self.load(width.access(), record, offset_of!(Frame, env) as i32)
    }

    fn call_info(&mut self) -> Value {
        let record = self.cpu.record();
        let function = self.cpu.read(record, offset_of!(Frame, function));
        let start = self
            .cpu
            .read(function, offset_of!(Function, interpreter_entry));
        let offset = self.cpu.read(start, offset_of!(Start, call_info_offset));
        let address = self.binary(Binary::Add, self.cpu.slots, offset);
        self.cpu.read(address, 0)
    }

    fn context_address(&mut self) -> Value {
        self.cpu.context
    }

    fn host_address(&mut self) -> Value {
        self.cpu.read(self.cpu.context, offset_of!(Context, host))
    }

    fn window_len(&mut self) -> Value {
        let len = self.windows(Access::U16, offset_of!(Windows, inputs));
        self.cpu.b.widened(len)
    }

    fn output_window_len(&mut self) -> Value {
        let len = self.windows(Access::U16, offset_of!(Windows, outputs));
        self.cpu.b.widened(len)
    }

    fn window_address(&mut self) -> Value {
        let first = self.window_slot();
        self.cpu.address_of(first)
    }

    fn window_get(&mut self, index: Value, width: Width) -> Value {
        let place = self.window_entry(index);
        self.cpu.b.load(width.access(), place)
    }

    fn window_set(&mut self, index: Value, value: Value) {
        let place = self.window_entry(index);
        self.cpu.store_word(place, value);
    }

    fn memory_place(&mut self, access: Access, address: Value, offset: Value) -> Place {
        let [address, offset] = [address, offset].map(|term| self.cpu.b.widened(term));
        let start = self.binary(Binary::Add, address, offset);
        let end = self.cpu.plus(start, access.bytes() as i32);
        let len = self.memory_size();
        let is_outside = self.compare(Condition::GtUnsigned, end, len);
        self.cpu.raise_if(is_outside, Fault::OUT_OF_BOUNDS);
        Place {
            index: start,
            ..Place::at(
                self.cpu
                    .read_activation(offset_of!(Activation, memory_base)),
                0,
            )
        }
    }

    fn memory_size(&mut self) -> Value {
        self.cpu.read_activation(offset_of!(Activation, memory_len))
    }

    fn host_call(&mut self, index: usize, arguments: &[Value]) {
        let generated = self.cpu.generated;
        let effects = generated.spec.host_functions[index].effects;
        let moves_memory = effects.intersects(Effects::MOVES_MEMORY | Effects::REENTERS);
        self.cpu
            .call_rust(generated.host_thunks[index], arguments, moves_memory);
    }

    fn host_result(&mut self, index: usize, width: Width) -> Value {
        self.cpu.rust_result(index, width)
    }

    fn unwind(&mut self, arguments: &[Value]) {
        self.cpu.call_rust(Context::throw, arguments, false);
        self.unreachable();
    }

    fn tail_call(&mut self, callee: Value, env: Option<Value>) {
        let env = env.map_or(callee, |env| self.cpu.b.widened(env));
        self.cpu
            .call_rust(Context::tail_call, &[callee, env], false);
        self.unreachable();
    }

    fn fault(&mut self, fault: Fault) {
        self.cpu.raise(fault);
    }

    fn fall_back(&mut self) {
        unreachable!("a template of such a row is a stub");
    }

    fn result_slots(&mut self) -> Value {
        unreachable!("a template of such a row is a stub");
    }

    fn accepts(&mut self, callee: Value) -> Value {
        let expected = self.windows(Access::I32, offset_of!(Windows, signature));
        let field = offset_of!(Function, signature_id) as i32;
        let actual = self.load(Access::I32, callee, field);
        self.compare(Condition::Eq, expected, actual)
    }

    fn quicken(&mut self, opcode: u16) {
        let opcode = self.constant(Width::I64, opcode.into());
        self.cpu.call_rust(callbacks::on_quicken, &[opcode], false);
    }

    fn jump(&mut self, position: usize) {
        self.leave_for_label(position, None);
    }

    fn jump_table(&mut self, position: usize, index: Value) {
        self.leave_for_label(position, Some(index));
    }

    fn call(&mut self, callee: Value, env: Option<Value>) {
        let slots = self.window_address();
        self.cpu.call_guest(callee, slots, env);
        self.cpu.leave(TosState::EMPTY);
    }

    fn ret(&mut self, results: &[Value]) {
        for (position, &result) in results.iter().enumerate() {
            self.cpu.write(self.cpu.slots, 8 * position, result);
        }
        let count = self.constant(Width::I64, results.len() as u64);
        self.return_placed(count);
    }

    fn ret_window(&mut self) {
        let start = self.window_address();
        let end = self.input_slot(window_position(self.op).map_or(0, |window| window + 1));
        let end = self.cpu.address_of(end);
        self.cpu.push_words(self.cpu.slots, start, end);
        self.cpu.return_to_caller();
    }
}
