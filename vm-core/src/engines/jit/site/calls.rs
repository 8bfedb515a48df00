//! Both ends of a guest call, and calls to the host.
//!
//! On entry the base register belongs to the callee's memory, and on return it is that memory's
//! current base, so a call within one memory never touches it.

use core::mem::offset_of;
use core::num::NonZero;

use smallvec::SmallVec;

use super::state::JitSite;
use crate::Word;
use crate::engines::jit::callbacks;
use crate::engines::jit::state::Limits;
use crate::engines::native::width_of;
use crate::runtime::{Context, Fault, Function, MemoryView};
use crate::spec::ImmediateKind;
use vm_codegen::build::{Builder, Place};
use vm_codegen::ir::{Call, Op, Value};
use vm_codegen::primitive::{Access, Condition, Width};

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

    pub(super) fn prologue(&mut self) {
        let convention = self.options.convention;
        self.declare_locals();
        self.b.emit(Op::Enter, Value::NONE, &[], 0);
        let params = self.function.signature().params();
        let widths = params.iter().map(|ty| width_of(*ty));
        for (index, reg) in convention.argument_registers(widths).enumerate() {
            if let Some(reg) = reg {
                let argument = self.b.receive(reg, width_of(params[index]));
                self.write_local(index, argument);
            }
        }
        let env = self
            .spec
            .env
            .map(|ty| (self.b.receive(convention.env, Width::I64), ty));
        self.check_stack();
        if let Some((bits, ty)) = env {
            let (variable, env) = (
                self.slot_variable(self.code.env_slot(), ty),
                self.b.narrowed(bits, width_of(ty)),
            );
            self.b.set(variable, env);
            self.work.locals.push(variable);
        }
        for (index, &ty) in self.code.locals.iter().enumerate().skip(params.len()) {
            let default = self.b.constant(width_of(ty), self.spec.default_bits(ty));
            self.write_local(index, default);
        }
        self.alias = None;
    }

    fn check_stack(&mut self) {
        let limit = |offset: usize| self.options.limits.wrapping_byte_add(offset);
        let (values, native) = (
            limit(offset_of!(Limits, values)),
            limit(offset_of!(Limits, native)),
        );
        let end = self.slot_address(self.code.frame_slots);
        let values = self.load_absolute(Width::I64, values);
        self.overflow_if_above(end, values);
        if self.options.depth_limited {
            let pointer = self.b.compute(Op::StackPointer, Width::I64, &[], 0);
            let native = self.load_absolute(Width::I64, native);
            self.overflow_if_above(native, pointer);
        }
    }

    fn overflow_if_above(&mut self, a: Value, b: Value) {
        let (fits, is_above) = (self.b.label(), self.b.compare(Condition::GtUnsigned, a, b));
        self.b.branch(is_above, false, fits);
        self.b.trap(self.trap_call(Fault::STACK_OVERFLOW));
        self.b.bind(fits);
    }

    /// Returns `count` results, which `result` gives in order. Each may overwrite a local.
    pub(super) fn return_each(&mut self, count: usize, result: impl Fn(&Self, usize) -> Value) {
        if count == 1 {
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
    fn named_callee<'f>(&self, callee: Value) -> Option<&'f Function> {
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
        let actual = match self.named_callee(callee) {
            Some(function) => self.b.constant(Width::I32, function.signature_id.into()),
            None => self.b.load(
                Access::I32,
                Place::at(callee, offset_of!(Function, signature_id) as i32),
            ),
        };
        self.b.compare_with(Condition::Eq, actual, expected.into())
    }

    pub(super) fn call_guest(&mut self, callee: Value, env: Option<Value>) {
        if !self.b.is_reachable() {
            return;
        }
        let (convention, shift) = (self.options.convention, self.window_slot());
        let named = self.named_callee(callee);
        if self.options.traces_failures {
            self.publish_from(self.floor + self.instruction.window());
        }
        let widths = (0..self.work.window.len()).map(|index| self.work.window.value(index).width());
        let registers: SmallVec<[_; 8]> = convention.argument_registers(widths).collect();
        for (index, _) in registers
            .iter()
            .enumerate()
            .filter(|(_, reg)| reg.is_none())
        {
            self.store_slot(shift + index as u32, self.work.window.value(index));
        }
        let changes_memory = self.spec.uses_memory
            && named.is_none_or(|function| function.memory != self.function.memory);
        if changes_memory {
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
        let env = self.spec.env.map(|ty| match env {
            Some(env) => self.b.widened(env),
            None => self.b.constant(Width::I64, self.spec.default_bits(ty)),
        });
        for (index, reg) in registers.into_iter().enumerate() {
            reg.into_iter()
                .for_each(|reg| self.b.pass(reg, self.work.window.value(index)));
        }
        env.into_iter()
            .for_each(|env| self.b.pass(convention.env, env));
        let call = match named {
            Some(function) if function.is_compiled.get() => {
                Call::to(function.native_entry.get().addr())
            }
            Some(function) => Call {
                awaited: NonZero::new(core::ptr::from_ref(function).expose_provenance()),
                ..Call::to(self.options.trampolines.uncompiled)
            },
            None => {
                self.b.pass(convention.callee, callee);
                Call::to(0)
            }
        };
        self.b.call_guest(Call { shift, ..call });
        self.take_results();
        if changes_memory {
            self.restore_base();
        }
        self.leave_opcode();
    }

    fn take_results(&mut self) {
        let [ty] = self.output_types()[..] else {
            return self.outputs_from_slots(true);
        };
        let width = width_of(ty);
        let result = self.b.receive(
            self.options.convention.results[usize::from(width.is_float())],
            width,
        );
        self.set_output(0, result);
    }

    pub(super) fn memory(&self) -> &MemoryView {
        // SAFETY: a function's memory view lives as long as its Vm, and no guest code is running.
        unsafe { self.function.memory.as_ref() }
    }

    fn restore_base(&mut self) {
        let base = if self.memory().guarded {
            self.b.address(self.memory().base)
        } else {
            self.load_absolute(Width::I64, &raw const self.memory().base)
        };
        self.b.set(self.base, base);
    }

    /// Calls an `extern "C" fn(*mut Context) -> Status`, which may move the memory.
    pub(super) fn call_rust(&mut self, function: usize, arguments: &[Value], moves_memory: bool) {
        self.b.mark_cold();
        let context = self.context_base();
        let put = |b: &mut Builder, offset: usize, value: Value| {
            b.store(
                value.width().access(),
                Place::at(context, offset as i32),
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
        self.b.call(Call::to(self.options.trampolines.leave));
        if moves_memory && self.spec.uses_memory && !self.memory().guarded {
            self.restore_base();
        }
    }

    /// The context's address, in a register.
    fn context_base(&mut self) -> Value {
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
