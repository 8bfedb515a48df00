//! The simulated operand stack and the locals. Pushing emits nothing: a value goes to its slot's
//! variable only when paths meet, a call comes, or too many values wait.

use smallvec::SmallVec;

use super::state::{JitSite, Output};
use super::wide::WIDE;
use crate::engines::native::width_of;
use crate::program::StackId;
use crate::spec::{ImmediateKind, Operand, Properties, Type};
use vm_codegen::build::{Place, Region};
use vm_codegen::ir::{Storage, Value};
use vm_codegen::primitive::Width;

/// The most operands that wait, which bounds both the temporaries and the searches here.
const MAX_PENDING: usize = 48;

/// More outputs than this go straight to their slots' variables.
const MAX_LOOSE_OUTPUTS: usize = 8;

impl JitSite<'_> {
    #[inline]
    pub(super) fn height(&self) -> u32 {
        self.materialized + self.work.pending.len() as u32
    }

    #[inline]
    pub(super) fn slot_at(&self, depth: u32) -> u32 {
        self.offset + self.code.first_operand_slot() + depth
    }

    pub(super) fn place(&self, slot: u32) -> Place {
        let place = Place::at(
            self.frame,
            slot as i32 * 8 - self.options.convention.frame_bias,
        );
        match self.code.has_addressed {
            true => place,
            false => place.within(Region::Frame),
        }
    }

    pub(super) fn slot_address(&mut self, slot: u32) -> Value {
        let offset = i64::from(self.place(slot).offset);
        self.b.binary_with(
            vm_codegen::primitive::Binary::Add,
            self.frame,
            offset as u64,
        )
    }

    pub(super) fn load_slot(&mut self, slot: u32, width: Width) -> Value {
        self.b.expose_objects();
        self.b.load(width.access(), self.place(slot))
    }

    pub(super) fn store_slot(&mut self, slot: u32, value: Value) {
        match self.b.storage(value) {
            Some(Storage::Root(home)) if home == slot => return,
            Some(Storage::Slot(home)) if home == slot => {}
            _ => self.b.overwrite(slot),
        }
        self.b
            .store(value.width().access(), self.place(slot), value);
    }

    pub(super) fn load_absolute<T>(&mut self, width: Width, pointer: *const T) -> Value {
        let address = self.b.address(pointer);
        self.b.load(
            width.access(),
            Place::at(address, 0).within(Region::Runtime),
        )
    }

    /// The variable for a value of `ty` at `depth`.
    #[inline]
    pub(super) fn operand_variable(&mut self, depth: u32, ty: Type) -> Value {
        self.frame_variable(self.slot_at(depth), ty)
    }

    /// The variable for an operand or an inlined function's local.
    #[inline]
    pub(super) fn frame_variable(&mut self, slot: u32, ty: Type) -> Value {
        self.variable_at(slot, width_of(self.spec, ty), self.spec.is_managed(ty))
    }

    #[inline]
    pub(super) fn variable_at(&mut self, slot: u32, width: Width, is_managed: bool) -> Value {
        let kind = if is_managed {
            Width::ALL.len()
        } else {
            width as usize
        };
        let position = (slot - self.shared.first_operand_slot) as usize;
        if self.shared.variables.len() <= position {
            self.shared.variables.resize(position + 1, [Value::NONE; _]);
        }
        if self.shared.variables[position][kind] == Value::NONE {
            self.shared.variables[position][kind] = self.new_variable(slot, width, is_managed);
        }
        self.shared.variables[position][kind]
    }

    /// The depth and the variable of each operand before the instruction at `index`.
    pub(super) fn operand_variables_at(&mut self, index: u32) -> Vec<(u32, Value)> {
        let (stacks, stack) = (
            &self.code.stacks,
            self.code.instructions[index as usize].stack,
        );
        let operands = (0..stacks.height(stack)).rev().zip(stacks.top_down(stack));
        operands
            .map(|(depth, ty)| (depth, self.operand_variable(depth, ty)))
            .collect()
    }

    #[inline]
    pub(super) fn type_at(&self, depth: u32) -> Type {
        self.code.stacks.type_at(self.instruction.stack, depth)
    }

    #[inline]
    pub(super) fn operand(&mut self, depth: u32) -> Value {
        match depth.checked_sub(self.materialized) {
            Some(index) => self.work.pending[index as usize],
            None => self.operand_variable(depth, self.type_at(depth)),
        }
    }

    /// The depth of the input at `position`, which is not a window.
    #[inline]
    pub(super) fn input_depth(&self, position: usize) -> u32 {
        let inputs = self.op.inputs;
        if inputs[..position]
            .iter()
            .all(|input| matches!(input, Operand::One(_)))
        {
            self.floor + position as u32
        } else {
            self.height() - (inputs.len() - position) as u32
        }
    }

    fn materialize(&mut self, depth: u32, ty: Type) {
        let (variable, index) = (
            self.operand_variable(depth, ty),
            (depth - self.materialized) as usize,
        );
        let value = core::mem::replace(&mut self.work.pending[index], variable);
        self.b.set(variable, value);
    }

    /// Puts the operands beneath `height` in their variables. `stack` gives their types.
    pub(super) fn materialize_beneath(&mut self, height: u32, stack: StackId) {
        if height > self.materialized {
            // An enum's two slots go together.
            let splits = self.spec.has_enums
                && self
                    .spec
                    .as_enum(self.code.stacks.type_at(stack, height - 1))
                    .is_some();
            let (height, mut borrowed) = (height + u32::from(splits), None);
            for depth in self.materialized..height {
                let (ty, value) = (self.code.stacks.type_at(stack, depth), self.operand(depth));
                self.materialize(depth, ty);
                if let Some((tag, ty)) = borrowed.take() {
                    self.clone_in_place(tag, self.slot_at(depth - 1), ty);
                }
                borrowed = self.is_borrowed(value, ty).then_some((value, ty));
            }
            self.work
                .pending
                .drain(..(height - self.materialized) as usize);
            self.materialized = height;
        }
    }

    #[inline]
    pub(super) fn bound_pending(&mut self) {
        if self.work.pending.len() > MAX_PENDING && self.b.is_reachable() {
            let after = self.code.instructions[self.index as usize + 1].stack;
            self.materialize_beneath(self.height() - MAX_PENDING as u32 / 2, after);
        }
    }

    /// Does what an opcode with `properties` needs done on all of its paths.
    #[inline]
    pub(super) fn prepare_operands(&mut self, properties: Properties) {
        self.floor = self.code.height_beneath_inputs(self.op, self.instruction);
        self.work.outputs.clear();
        if properties.contains(Properties::WRITES_LOCAL) {
            self.detach_locals();
        }
        self.work.callees.clear();
        self.work.makes_call = [true; 3];
        let only_leaves =
            properties.intersects(Properties::CALLS | Properties::TAIL_CALLS) && self.plan_calls();
        let awaits = self.makes_await(properties) && !self.plan_awaited_calls(properties);
        // After an exit from a leaf, its caller's recording code owns all of its operands.
        let leaves_operands = only_leaves && !self.spec.owns;
        let calls = properties.contains(Properties::CALLS) && !leaves_operands || awaits;
        if self.code.has_managed || self.code.has_handlers() || self.options.is_debuggable {
            self.prepare_for_runtime(properties);
        }
        if properties.contains(Properties::JUMPS)
            || calls
                && (self.code.has_managed
                    || self.options.is_debuggable
                    || self.callers.is_some()
                    || !self.work.callees.is_empty())
        {
            self.materialize_beneath(self.floor, self.instruction.stack);
        } else if calls {
            for depth in self.materialized..self.floor {
                let value = self.operand(depth);
                if self.b.storage(value) == Some(Storage::Temporary) {
                    self.materialize(depth, self.type_at(depth));
                }
            }
        }
        if properties.contains(Properties::AWAITS) && self.op.kept_on_jump != 0 {
            self.materialize_beneath(
                self.floor + u32::from(self.op.kept_on_jump),
                self.instruction.stack,
            );
        }
        self.stage_window();
    }

    /// Puts in their variables the operands that a handler or a debugger needs, and those that can't
    /// stay borrowed: what outlives the frame's engine, and what leaves without the emitter's seeing it.
    fn prepare_for_runtime(&mut self, properties: Properties) {
        self.prepare_for_handler();
        let passes_owned =
            self.spec.owns && (self.instruction.window() != 0 || self.op.kept_on_jump != 0);
        if passes_owned {
            let end = self.code.height_beneath_window(self.op, self.instruction)
                + self.instruction.window();
            self.materialize_beneath(
                end.max(self.floor + u32::from(self.op.kept_on_jump)),
                self.instruction.stack,
            );
        } else if self.spec.owns && properties.contains(Properties::AWAITS)
            || self.options.is_debuggable && properties.contains(Properties::WAITS)
        {
            self.materialize_beneath(self.floor, self.instruction.stack);
        }
    }

    /// Copies the waiting operands that are locals which this instruction may assign.
    #[inline]
    pub(super) fn detach_locals(&mut self) {
        for (position, immediate) in self.op.immediates.iter().enumerate() {
            if !matches!(immediate.kind, ImmediateKind::Local(_)) {
                continue;
            }
            let slot = self.local_index(position);
            let ty = self.code.locals[slot];
            if self.spec.is_owning(ty)
                && let Some(last) = self
                    .work
                    .pending
                    .iter()
                    .rposition(|value| self.work.locals[slot..][..2].contains(value))
            {
                self.materialize_beneath(
                    self.materialized + last as u32 + 1,
                    self.instruction.stack,
                );
            }
            for &local in &self.work.locals[slot..][..self.spec.slot_count(ty)] {
                for value in self
                    .work
                    .pending
                    .iter_mut()
                    .filter(|value| **value == local)
                {
                    *value = self.b.snapshot(local);
                }
            }
        }
    }

    #[inline]
    pub(super) fn local_index(&self, position: usize) -> usize {
        self.code.immediate(self.instruction, position) as usize
    }

    #[inline]
    pub(super) fn read_local(&mut self, position: usize) -> Value {
        self.read_slot(self.local_index(position))
    }

    /// A slot of a local.
    #[inline]
    pub(super) fn read_slot(&mut self, index: usize) -> Value {
        match self.work.locals[index] {
            Value::NONE => {
                self.load_slot(index as u32, width_of(self.spec, self.code.locals[index]))
            }
            variable => self.b.known_value(variable),
        }
    }

    /// What an opcode that only moves the top value to a local would emit, without asking it.
    pub(super) fn assign_top(&mut self, keeps: bool) {
        self.floor = self.height() - 1;
        self.detach_locals();
        let value = self.operand(self.floor);
        self.write_local(self.local_index(0), value);
        self.work.outputs.clear();
        if keeps {
            self.work.outputs.push(Output::Is(value));
        }
        self.push_outputs();
    }

    #[inline]
    pub(super) fn write_local(&mut self, index: usize, value: Value) {
        match self.work.locals[index] {
            Value::NONE => self.store_slot(index as u32, value),
            variable => {
                self.b.set(variable, value);
                let is_alias = !self.spec.has_enums
                    && !self.b.has_open_paths()
                    && self.b.storage(value) == Some(Storage::Temporary);
                self.alias = is_alias.then_some((value, variable));
            }
        }
    }

    #[inline]
    pub(super) fn set_output(&mut self, position: usize, value: Value) {
        if !self.b.is_reachable() {
            return;
        }
        if self.work.outputs.len() <= position {
            self.work.outputs.resize(position + 1, Output::Unset);
        }
        let variable = match self.work.outputs[position] {
            Output::Merged(variable) => variable,
            _ if self.b.has_open_paths() => self.b.variable(value.width()),
            _ => return self.work.outputs[position] = Output::Is(value),
        };
        self.b.assign(variable, value);
        self.work.outputs[position] = Output::Merged(variable);
    }

    /// The types that the instruction leaves, which falls through.
    pub(super) fn output_types(&self) -> SmallVec<[Type; MAX_LOOSE_OUTPUTS]> {
        let (stacks, after) = (
            &self.code.stacks,
            self.code.instructions[self.index as usize + 1].stack,
        );
        (self.floor..stacks.height(after))
            .map(|depth| stacks.type_at(after, depth))
            .collect()
    }

    /// Takes the outputs from the frame, where something else has written them. After a call no
    /// register is stale, so wide ones can stay there.
    pub(super) fn outputs_from_slots(&mut self, follows_call: bool) {
        let types = self.output_types();
        for (position, &ty) in types.iter().enumerate() {
            let depth = self.floor + position as u32;
            self.b.overwrite(self.slot_at(depth));
            if types.len() > MAX_LOOSE_OUTPUTS {
                let variable = self.operand_variable(depth, ty);
                if !(follows_call && types.len() > WIDE as usize) {
                    let value = self.load_slot(self.slot_at(depth), width_of(self.spec, ty));
                    self.b.set(variable, value);
                }
                self.work.outputs.truncate(position);
                self.work.outputs.push(Output::Is(variable));
            } else {
                let value = self.load_slot(self.slot_at(depth), width_of(self.spec, ty));
                self.set_output(position, value);
            }
        }
    }

    /// Replaces the inputs with the outputs.
    #[inline]
    pub(super) fn push_outputs(&mut self) {
        self.materialized = self.materialized.min(self.floor);
        self.work
            .pending
            .truncate((self.floor - self.materialized) as usize);
        for position in 0..self.work.outputs.len() {
            let mut value = match self.work.outputs[position] {
                Output::Is(value) => value,
                Output::Merged(variable) => self.b.read(variable),
                Output::Unset => continue,
            };
            if let Some(Storage::Slot(slot) | Storage::Root(slot)) = self.b.storage(value)
                && slot >= self.slot_at(0)
                && slot != self.slot_at(self.height())
            {
                value = self.b.snapshot(value);
            }
            // An emitter's output owns nothing, so it is no borrowed local.
            if self.spec.owns
                && self.op.pairs.is_some_and(|enums| enums.owning_outputs != 0)
                && matches!(self.b.storage(value), Some(Storage::Root(slot)) if slot < self.slot_at(0))
            {
                value = self.b.snapshot(value);
            }
            self.work.pending.push(value);
        }
        // With its copies gone, the temporary can be computed straight into the local.
        if let Some((temporary, local)) = self.alias.take() {
            self.work
                .pending
                .iter_mut()
                .filter(|value| **value == temporary)
                .for_each(|value| *value = local);
        }
    }

    /// Shows the runtime the operands that it traces or drops, from `depth` up, on this path only.
    pub(super) fn publish_from(&mut self, depth: u32) {
        if self.code.has_managed {
            self.publish_between(depth, self.height(), false);
        }
    }

    /// As `publish_from`, for the operands beneath `height`, and for `all` of them if so.
    pub(super) fn publish(&mut self, height: u32, all: bool) {
        if all || self.code.has_managed {
            self.publish_between(0, height, all);
        }
    }

    fn publish_between(&mut self, start: u32, end: u32, all: bool) {
        for depth in start.max(self.materialized.min(self.floor))..end {
            let ty = self.type_at(depth);
            if all || self.spec.is_managed(ty) {
                let value = self
                    .work
                    .window
                    .at(depth)
                    .unwrap_or_else(|| self.operand(depth));
                let value = self.as_published(value, depth);
                self.store_slot(self.slot_at(depth), value);
            }
        }
    }

    /// What the runtime may see of the operand at `depth`. It can only drop a borrowed one, so any tag
    /// will do that owns nothing.
    pub(super) fn as_published(&mut self, value: Value, depth: u32) -> Value {
        match self.spec.owns && self.is_borrowed(value, self.type_at(depth)) {
            true => self.b.constant(Width::I64, 0),
            false => value,
        }
    }

    /// Takes back the published operands beneath `height` that a collector may have moved, or `all`.
    pub(super) fn reload(&mut self, height: u32, all: bool) {
        if !(all || self.code.has_managed && self.spec.value_types.iter().any(|ty| ty.moves)) {
            return;
        }
        for depth in self.materialized..height {
            let value = self.operand(depth);
            if self.b.storage(value) == Some(Storage::Temporary)
                && (all || self.spec.is_traced(self.type_at(depth)))
            {
                self.b.reload(value, self.place(self.slot_at(depth)));
            }
        }
        self.b.forget_temporaries();
    }
}
