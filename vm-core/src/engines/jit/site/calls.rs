//! Both ends of a guest call, and calls to the host.
//!
//! On entry the base register belongs to the callee's memory, and on return it is that memory's
//! current base, so a call within one memory never touches it.

use core::mem::offset_of;
use core::num::NonZero;

use smallvec::SmallVec;

use super::state::{FUNCTION_FIELDS, JitSite, Mode};
use crate::Word;
use crate::engines::jit::callbacks;
use crate::engines::jit::feedback::TargetKind;
use crate::engines::native::width_of;
use crate::runtime::{Context, Fault, Function, HostThunk, MemoryView, SPILL_SLOTS};
use crate::spec::{ImmediateKind, Type};
use vm_codegen::build::{Builder, Place, Region};
use vm_codegen::ir::{Call, CallKind, Label, Op, Storage, Value};
use vm_codegen::primitive::{Access, Binary, Condition, Width};

impl JitSite<'_> {
    pub(super) fn declare_locals(&mut self) {
        self.work.locals.reserve(self.code.locals.len() + 1);
        for (slot, (&ty, &is_addressed)) in
            (0..).zip(self.code.locals.iter().zip(&self.code.addressed))
        {
            let variable = if is_addressed {
                Value::NONE
            } else {
                self.slot_variable(slot, ty)
            };
            self.work.locals.push(variable);
        }
    }

    /// It gives the constant that it adds to the frame register to find the frame's end.
    pub(super) fn prologue(&mut self) -> Value {
        let convention = self.options.convention;
        self.declare_locals();
        self.b.emit(Op::Enter, Value::NONE, &[], 0);
        let frame_end = self.check_stack();
        let params = self.function.signature().params();
        let widths = params.iter().map(|ty| width_of(self.spec, *ty));
        for (index, reg) in convention.argument_registers(widths).enumerate() {
            if let Some(reg) = reg {
                let argument = self.b.receive(reg, width_of(self.spec, params[index]));
                self.write_local(index, argument);
            }
        }
        let env = self
            .spec
            .env_word()
            .map(|ty| (self.b.receive(convention.env, Width::I64), ty));
        if let Some((bits, ty)) = env {
            let (variable, env) = (
                self.slot_variable(self.code.env_slot(), ty),
                self.b.narrowed(bits, width_of(self.spec, ty)),
            );
            self.b.set(variable, env);
            self.work.locals.push(variable);
        }
        for (index, &ty) in self
            .code
            .named_locals(self.spec)
            .iter()
            .enumerate()
            .skip(params.len())
        {
            if self.is_unused_default(index) {
                continue;
            }
            let default = self
                .b
                .constant(width_of(self.spec, ty), self.spec.default_bits(ty));
            self.write_local(index, default);
        }
        if self.spec.has_call_info {
            let info = self.take_call_info();
            self.write_local(self.code.call_info_slot() as usize, info);
        }
        self.alias = None;
        frame_end
    }

    /// Whether `slot` is the payload of an enum whose default has none.
    pub(super) fn is_unused_default(&self, slot: usize) -> bool {
        let tag = slot.checked_sub(1).map(|before| self.code.locals[before]);
        let variant = tag.and_then(|ty| {
            let mut variants = self.spec.as_enum(ty)?.variants.iter();
            variants.find(|variant| variant.tag == self.spec.default_bits(ty))
        });
        // The checking mode looks at every slot of a root.
        !self.options.checking && variant.is_some_and(|variant| variant.payload_bytes == 0)
    }

    /// It leaves the registers of the arguments alone, so that the driver can begin the call elsewhere.
    fn check_stack(&mut self) -> Value {
        let (callee, slots) = (self.options.convention.callee, self.code.frame_slots);
        let (spare, [limit, stack_end]) = (self.b.pinned(callee), self.options.stack_limits);
        let bytes = self.b.constant(Width::I64, self.place(slots).offset as u64);
        self.b
            .emit(Op::Binary(Binary::Add), spare, &[self.frame, bytes], 0);
        self.refuse_if_limit(Condition::GtUnsigned, spare, limit);
        if self.function.spills_much.get() {
            let end = self.slot_address(slots + SPILL_SLOTS as u32);
            self.b.set(spare, end);
            self.refuse_if_limit(Condition::GtUnsigned, spare, stack_end);
        }
        if self.options.depth_limited {
            let pointer = self.b.compute(Op::StackPointer, Width::I64, &[], 0);
            self.b.set(spare, pointer);
            self.refuse_if_limit(Condition::LtUnsigned, spare, self.options.depth_limit);
        }
        if self.options.is_debuggable {
            let (spare, flag) = (
                self.b.var(Storage::Pinned(callee), Width::I32),
                self.b.address(&self.function.is_diverted),
            );
            let is_diverted = self.b.load(Access::U8, Place::at(flag, 0));
            self.b.set(spare, is_diverted);
            self.refuse_if(spare);
        }
        bytes
    }

    fn refuse_if_limit<T>(&mut self, condition: Condition, value: Value, limit: *const T) {
        let limit = self.load_absolute(Width::I64, limit);
        let is_past = self.b.compare(condition, value, limit);
        self.refuse_if(is_past);
    }

    fn refuse_if(&mut self, boolean: Value) {
        let fits = self.b.label();
        self.b.branch(boolean, false, fits);
        if let Mode::Speculative(feedback) = self.mode {
            // That may need less room.
            self.b.mark_cold();
            let start = self.b.address(feedback.start.as_ptr());
            self.b.pass(self.options.convention.callee, start);
            self.b.tail_call();
        }
        self.b.trap(Call {
            fault: Some(Fault::STACK_OVERFLOW.0),
            ..Call::to(self.options.trampolines.uncompiled)
        });
        self.b.bind(fits);
    }

    /// Returns `count` results, which `result` gives in order. Each may overwrite a local.
    pub(super) fn return_each(&mut self, count: usize, result: impl Fn(&Self, usize) -> Value) {
        if self.callers.is_some() {
            let results: SmallVec<[_; 8]> = (0..count).map(|index| result(self, index)).collect();
            return self.return_to_caller(&results);
        } else if count == 1 {
            let value = result(self, 0);
            self.b.pass(
                self.options.convention.results[usize::from(value.width().is_float())],
                value,
            );
        } else {
            (0..count).for_each(|index| self.store_slot(index as u32, result(self, index)));
        }
        self.b.ret();
    }

    /// The function that `callee` is, if it is an immediate of this instruction.
    pub(super) fn named_callee<'f>(&self, callee: Value) -> Option<&'f Function> {
        let bits = self.b.bits(callee)?;
        let is_named = self
            .op
            .immediates
            .iter()
            .enumerate()
            .any(|(position, immediate)| {
                immediate.kind == ImmediateKind::Function
                    && self.function.linked_immediate(self.instruction, position) == bits
            });
        // SAFETY: a linked function immediate is a function of this Vm, which outlives its code.
        is_named.then(|| unsafe { &*<*const Function>::from_bits(bits) })
    }

    pub(super) fn has_signature(&mut self, callee: Value) -> Value {
        // SAFETY: the context is live, and the compiler holds no reference into it.
        let expected = unsafe { (*self.options.context).call_signature(self.function, self.index) };
        self.has_signature_id(callee, expected)
    }

    pub(super) fn has_signature_id(&mut self, callee: Value, expected: u32) -> Value {
        let actual = match self.named_callee(callee) {
            Some(function) => self.b.constant(Width::I32, function.signature_id.into()),
            None => self.b.load(
                Access::I32,
                Place::at(callee, offset_of!(Function, signature_id) as i32)
                    .within(FUNCTION_FIELDS),
            ),
        };
        self.b.compare_with(Condition::Eq, actual, expected.into())
    }

    /// Inlines what it can of a call, and tells whether there is a path left that makes it.
    fn begin_call(&mut self, callee: Value, env: Option<Value>, is_tail: bool) -> bool {
        match self.mode {
            _ if !self.b.is_reachable() => {}
            Mode::Speculative(feedback) => {
                let kind = if is_tail {
                    TargetKind::Tail
                } else {
                    TargetKind::Call
                };
                let entries = self.work.window.entries.iter();
                let arguments: SmallVec<[_; 8]> = entries.map(|entry| entry.value).collect();
                self.divert_calls(feedback, kind, callee, env, &arguments);
            }
            _ => self.record_target(callee, is_tail),
        }
        self.store_call_info();
        self.b.is_reachable()
    }

    /// Takes the call info that waits in the context.
    pub(super) fn take_call_info(&mut self) -> Value {
        let context = self.b.address(self.options.context);
        let place = Place::at(context, offset_of!(Context, call_info) as i32);
        let (info, zero) = (
            self.b.load(Access::I64, place),
            self.b.constant(Width::I64, 0),
        );
        self.b.store(Access::I64, place, zero);
        info
    }

    pub(super) fn store_call_info(&mut self) {
        if let Some(info) = self.call_info.take() {
            let word = self
                .options
                .context
                .wrapping_byte_add(offset_of!(Context, call_info));
            self.store_absolute(word, info);
        }
    }

    pub(super) fn call_guest(&mut self, callee: Value, env: Option<Value>) {
        if !self.begin_call(callee, env, false) {
            return;
        }
        self.publish_from(self.floor + self.instruction.window());
        let values: SmallVec<[_; 8]> = self
            .work
            .window
            .entries
            .iter()
            .map(|entry| entry.value)
            .collect();
        let call = self.with_frames(Call {
            shift: self.window_slot(),
            kind: CallKind::Guest,
            ..self.call_to(0)
        });
        self.emit_guest_call(callee, env, &values, call);
        match self.output_types()[..] {
            [ty] => {
                let result = self.receive_result(ty);
                self.set_output(0, result);
            }
            _ => self.outputs_from_slots(true),
        }
        self.after_guest_call(callee);
        self.leave_opcode();
    }

    pub(super) fn callee_env(&mut self, env: Option<Value>) -> Option<Value> {
        self.spec.env_word().map(|ty| match env {
            Some(env) => self.b.widened(env),
            None => self.b.constant(Width::I64, self.spec.default_bits(ty)),
        })
    }

    fn changes_memory(&self, callee: Value) -> bool {
        self.spec.uses_memory
            && (self.named_callee(callee)).is_none_or(|it| it.memory != self.function.memory)
    }

    pub(super) fn after_guest_call(&mut self, callee: Value) {
        if self.options.is_debuggable {
            self.b.forget_slots();
        }
        if self.changes_memory(callee) {
            self.restore_base();
        }
    }

    /// `call` lacks only its target.
    pub(super) fn emit_guest_call(
        &mut self,
        callee: Value,
        env: Option<Value>,
        values: &[Value],
        call: Call,
    ) {
        let (convention, named) = (self.options.convention, self.named_callee(callee));
        let widths = values.iter().map(|value| value.width());
        let registers: SmallVec<[_; 8]> = convention.argument_registers(widths).collect();
        for ((slot, &value), _) in (call.shift..)
            .zip(values)
            .zip(&registers)
            .filter(|(_, reg)| reg.is_none())
        {
            self.store_slot(slot, value);
        }
        if self.changes_memory(callee) {
            let view = self.b.load(
                Access::I64,
                Place::at(callee, offset_of!(Function, memory) as i32),
            );
            let base = self.b.load(
                Access::I64,
                Place::at(view, offset_of!(MemoryView, base) as i32),
            );
            self.b.set(self.base, base);
        }
        let env = self.callee_env(env);
        for (reg, &value) in registers.into_iter().zip(values) {
            reg.into_iter().for_each(|reg| self.b.pass(reg, value));
        }
        env.into_iter()
            .for_each(|env| self.b.pass(convention.env, env));
        if named.is_none() {
            self.b.pass(convention.callee, callee);
        }
        let may_move = named.filter(|it| !it.is_compiled.get() || it.is_provisional.get());
        self.b.call_guest(Call {
            address: named.map_or(0, |function| function.native_entry.get().addr()),
            awaited: may_move
                .and_then(|it| NonZero::new(core::ptr::from_ref(it).expose_provenance())),
            ..call
        });
    }

    /// Jumps to `callee` if it has code for this memory, and otherwise leaves the call to the driver.
    pub(super) fn tail_call_guest(&mut self, callee: Value, env: Option<Value>) {
        if !self.begin_call(callee, env, true) {
            return;
        } else if self.callers.is_some() {
            return self.call_for_caller(callee, env);
        }
        let (convention, named, slow) = (
            self.options.convention,
            self.named_callee(callee),
            self.b.label(),
        );
        let env = env.map(|env| self.b.widened(env));
        let field = |offset: usize| Place::at(callee, offset as i32);
        if self.code.reads_varargs || named.is_some_and(|it| it.memory != self.function.memory) {
            self.b.goto(slow);
        } else if !named.is_some_and(|it| {
            it.is_compiled.get() || self.is_whole && core::ptr::eq(it, self.function)
        }) {
            let is_compiled = self
                .b
                .load(Access::U8, field(offset_of!(Function, is_compiled)));
            self.leave_to_interpreter_unless(is_compiled, slow);
        }
        if named.is_none() && self.spec.uses_memory {
            let (view, own) = (
                self.b
                    .load(Access::I64, field(offset_of!(Function, memory))),
                self.b.address(self.function.memory.as_ptr()),
            );
            let is_same = self.b.compare(Condition::Eq, view, own);
            self.b.branch(is_same, false, slow);
        }
        // The arguments that go to slots overwrite locals, which others may be.
        let values = (0..self.work.window.len()).map(|index| self.work.window.value(index));
        let mut values: SmallVec<[_; 8]> = values.chain([callee]).chain(env).collect();
        let widths = values[..self.work.window.len()]
            .iter()
            .map(|value| value.width());
        let registers: SmallVec<[_; 8]> = convention.argument_registers(widths).collect();
        if self.has_wide_window() {
            self.b.goto(slow);
        } else if self.spec.owns || registers.contains(&None) {
            values
                .iter_mut()
                .for_each(|value| *value = self.b.snapshot(*value));
        }
        self.release_frame();
        for (slot, _) in (0..).zip(&registers).filter(|(_, reg)| reg.is_none()) {
            self.store_slot(slot, values[slot as usize]);
        }
        let registers = registers
            .into_iter()
            .chain([Some(convention.callee), Some(convention.env)]);
        for (reg, value) in registers.zip(values) {
            reg.into_iter().for_each(|reg| self.b.pass(reg, value));
        }
        self.b.tail_call();
        self.b.bind(slow);
        self.flush_window();
        self.stop_engine(
            Context::tail_call,
            &[callee, env.unwrap_or(callee)],
            self.options.trampolines.trap,
        );
    }

    /// A tail call goes through the trampoline of an uncompiled callee, or else to `slow`.
    fn leave_to_interpreter_unless(&mut self, is_compiled: Value, slow: Label) {
        let (spec, options) = (self.spec, self.options);
        // The trampoline may leave the call to the driver, which only such a machine always has.
        let has_driver = spec.has_enums && !spec.owns && !spec.uses_memory;
        if !has_driver || !options.is_tiering || options.depth_limited || self.has_wide_window() {
            return self.b.branch(is_compiled, false, slow);
        }
        let onwards = self.b.label();
        self.b
            .branch_expecting(is_compiled, true, onwards, Some(true));
        let flag = options
            .context
            .wrapping_byte_add(offset_of!(Context, save_area.is_tail_call));
        self.set_flag(flag.cast());
        self.b.bind(onwards);
    }

    /// Calls a function of the runtime, and if that does not fail, leaves by `trampoline`.
    pub(super) fn stop_engine(&mut self, thunk: HostThunk, arguments: &[Value], trampoline: usize) {
        self.b.mark_cold();
        self.publish_from(0);
        self.call_rust(thunk as usize, arguments, false);
        self.leave_by(trampoline);
    }

    pub(super) fn leave_by(&mut self, trampoline: usize) {
        self.b.trap(Call {
            fault: Some(Fault::OUT_OF_BOUNDS.0),
            ..Call::to(trampoline)
        });
    }

    /// The few results of a call whose frame started at the slot `first`.
    pub(super) fn take_results(&mut self, first: u32, types: &[Type]) -> SmallVec<[Value; 8]> {
        let take = |(slot, &ty)| match types.len() {
            1 => self.receive_result(ty),
            _ => self.load_slot(slot, width_of(self.spec, ty)),
        };
        (first..).zip(types).map(take).collect()
    }

    fn receive_result(&mut self, ty: Type) -> Value {
        let width = width_of(self.spec, ty);
        let register = self.options.convention.results[usize::from(width.is_float())];
        self.b.receive(register, width)
    }

    pub(super) fn memory(&self) -> &MemoryView {
        // SAFETY: a function's memory view lives as long as its Vm, and no guest code is running.
        unsafe { self.function.memory.as_ref() }
    }

    pub(super) fn restore_base(&mut self) {
        let base = if self.memory().guarded {
            self.b.address(self.memory().base)
        } else {
            self.load_absolute(Width::I64, &raw const self.memory().base)
        };
        self.b.set(self.base, base);
    }

    /// Calls an `extern "C" fn(*mut Context) -> Status`, which may move the memory.
    pub(super) fn call_rust(&mut self, function: usize, arguments: &[Value], moves_memory: bool) {
        self.call_through_trampoline(
            function,
            arguments,
            self.call_to(self.options.trampolines.leave),
        );
        self.after_host(moves_memory);
    }

    /// The same for a function that can't fail.
    pub(super) fn call_runtime(&mut self, function: usize, arguments: &[Value]) {
        self.call_through_trampoline(
            function,
            arguments,
            Call::to(self.options.trampolines.leave),
        );
    }

    pub(super) fn after_host(&mut self, moves_memory: bool) {
        if moves_memory && self.spec.uses_memory && !self.memory().guarded {
            self.restore_base();
        }
    }

    /// The same for one that looks at no frame either, so that what is known of memory can stay.
    pub(super) fn call_quietly(&mut self, function: usize, arguments: &[Value]) {
        self.b.mark_cold();
        self.pass_to_trampoline(function, arguments);
        self.b
            .call_quietly(Call::to(self.options.trampolines.leave));
        self.b.clobber(Region::Runtime);
    }

    pub(super) fn call_through_trampoline(
        &mut self,
        function: usize,
        arguments: &[Value],
        call: Call,
    ) {
        self.b.mark_cold();
        let call = if call.inlined == 0 {
            self.with_frames(call)
        } else {
            call
        };
        self.pass_to_trampoline(function, arguments);
        self.b.call(call);
    }

    fn pass_to_trampoline(&mut self, function: usize, arguments: &[Value]) {
        let context = self.context_base();
        let put = |b: &mut Builder, offset: usize, value: Value| {
            // Rust loads a whole word, which would wait for a narrower store.
            let value = if value.width().is_wide() {
                value
            } else {
                b.widened(value)
            };
            b.store(
                value.width().access(),
                Place::at(context, offset as i32).within(Region::Runtime),
                value,
            );
        };
        for (index, &argument) in arguments.iter().enumerate() {
            put(self.b, offset_of!(Context, arguments) + 8 * index, argument);
        }
        let mut function = self.b.constant(Width::I64, function as u64);
        if self.options.depth_limited {
            put(self.b, offset_of!(Context, save_area.target), function);
            function = self.b.address(callbacks::call_counting_depth as *const ());
        }
        self.b.pass(self.options.convention.callee, function);
    }

    /// The context's address, in a register.
    pub(super) fn context_base(&mut self) -> Value {
        if !self.spec.uses_memory {
            return self.base;
        }
        let address = self.b.address(self.options.context);
        self.b.compute(Op::Move, Width::I64, &[address], 0)
    }

    /// What a Rust function left in `Context::arguments`.
    pub(super) fn rust_result(&mut self, index: usize, width: Width) -> Value {
        let offset = offset_of!(Context, arguments) + 8 * index;
        self.load_absolute(width, self.options.context.wrapping_byte_add(offset))
    }
}
