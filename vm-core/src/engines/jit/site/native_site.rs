//! What each request of an emitter comes to in a compiled function.

use smallvec::SmallVec;

use super::state::{JitSite, Mode};
use crate::Word;
use crate::engines::native::{Allocator, NativeSite, immediate_width};
use crate::runtime::{Context, Exchange, Fault};
use crate::spec::{Effects, ImmediateKind, Properties, Type};
use vm_codegen::build::{Builder, Place, Region};
use vm_codegen::ir::{Label, Value};
use vm_codegen::primitive::{Access, Width};

impl NativeSite for JitSite<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }

    fn immediate(&mut self, position: usize) -> Value {
        let width = immediate_width(self.spec, self.op.immediates[position].kind);
        self.b.constant(
            width,
            self.function.linked_immediate(self.instruction, position),
        )
    }

    fn input(&mut self, position: usize) -> Value {
        self.operand(self.input_depth(position))
    }

    fn output(&mut self, position: usize, value: Value) {
        self.set_output(position, value);
    }

    fn local(&mut self, position: usize) -> Value {
        let value = self.read_local(position);
        if self.op.can(Properties::WRITES_LOCAL) {
            self.b.snapshot(value)
        } else {
            value
        }
    }

    fn set_local(&mut self, position: usize, value: Value) {
        self.write_local(self.local_index(position), value);
    }

    fn local_payload(&mut self, position: usize) -> Value {
        let value = self.read_slot(self.local_index(position) + 1);
        if self.op.can(Properties::WRITES_LOCAL) {
            self.b.snapshot(value)
        } else {
            value
        }
    }

    fn set_local_payload(&mut self, position: usize, value: Value) {
        self.write_local(self.local_index(position) + 1, value);
    }

    fn local_address(&mut self, position: usize) -> Value {
        self.slot_address(self.local_index(position) as u32)
    }

    fn env(&mut self) -> Value {
        self.work.locals[self.code.env_slot() as usize]
    }

    fn call_info(&mut self) -> Value {
        self.read_slot(self.code.call_info_slot() as usize)
    }

    fn result_slots(&mut self) -> Value {
        self.b
            .constant(Width::I64, self.function.signature().results().len() as u64)
    }

    fn context_address(&mut self) -> Value {
        self.context_base()
    }

    fn host_address(&mut self) -> Value {
        // SAFETY: the context is live, and its host is boxed for as long as it is.
        self.b.address(unsafe { (*self.options.context).host })
    }

    fn window_len(&mut self) -> Value {
        self.b
            .constant(Width::I64, self.instruction.window().into())
    }

    fn output_window_len(&mut self) -> Value {
        let len = self.output_types().len();
        self.b.constant(Width::I64, len as u64)
    }

    fn window_address(&mut self) -> Value {
        self.expose_window()
    }

    fn window_get(&mut self, index: Value, width: Width) -> Value {
        self.read_entry(index, width)
    }

    fn window_set(&mut self, index: Value, value: Value) {
        self.write_entry(index, value);
    }

    fn memory_place(&mut self, access: Access, address: Value, offset: Value) -> Place {
        self.own_place(access, address, offset)
    }

    fn pooled_place(
        &mut self,
        position: usize,
        access: Access,
        terms: [Value; 2],
        may_fault: bool,
    ) -> Place {
        (self.near_place(position, access, terms, may_fault))
            .unwrap_or_else(|| self.checked_place(position, access, terms))
    }

    fn memory_size(&mut self) -> Value {
        self.load_absolute(Width::I64, &raw const self.memory().len)
    }

    fn host_call(&mut self, index: usize, arguments: &[Value]) {
        if !self.b.is_reachable() {
            return;
        }
        let (function, thunk) = (
            &self.spec.host_functions[index],
            self.options.generated.host_thunks[index] as usize,
        );
        let effects = function.effects;
        arguments
            .iter()
            .for_each(|&argument| self.keep_content(argument, 0));
        if let Some(regions) = function.changes {
            self.call_quietly(thunk, arguments);
            let both = |&it| [Region::Field(it), Region::UniqueField(it)];
            return regions
                .iter()
                .flat_map(both)
                .for_each(|it| self.b.clobber(it));
        } else if function.is_rare {
            self.exit_for_rare_call();
        }
        self.exit_unless_host_is_needed();
        let moves_roots =
            effects.contains(Effects::COLLECTS) && self.spec.value_types.iter().any(|ty| ty.moves);
        // The function can't change a local of the frame that calls it, but may change any other's.
        let edits_callers = self.options.is_debuggable
            && self.callers.is_some()
            && !effects.is_empty()
            && effects != Effects::COLLECTS;
        if moves_roots || edits_callers {
            self.need_frames();
        }
        self.b.mark_cold();
        self.publish_from(0);
        if effects.contains(Effects::SUSPENDS) {
            self.publish(self.floor, true);
        }
        let moves_memory = effects.intersects(Effects::MOVES_MEMORY | Effects::REENTERS);
        self.call_rust(thunk, arguments, moves_memory);
        if effects.contains(Effects::SUSPENDS) {
            self.reload(self.floor, true);
        } else if effects.contains(Effects::COLLECTS) {
            self.reload(self.height(), false);
        }
        if edits_callers {
            self.b.forget_slots();
        }
        self.reclaim_window();
    }

    fn allocate(&mut self, allocator: &Allocator, arguments: [Value; 2]) -> Value {
        self.allocate_object(allocator, arguments)
    }

    fn host_result(&mut self, index: usize, width: Width) -> Value {
        (self.b.placeholder(width)).unwrap_or_else(|| self.rust_result(index, width))
    }

    fn accepts(&mut self, callee: Value) -> Value {
        self.has_signature(callee)
    }

    fn quicken(&mut self, opcode: u16) {
        if let Some(word) = self.function.current_opcode(self.instruction) {
            let (word, opcode) = (
                self.b.address(word),
                self.b.constant(Width::I64, opcode.into()),
            );
            self.b.store(Access::I64, Place::at(word, 0), opcode);
        }
    }

    fn jump(&mut self, position: usize) {
        if self.b.is_reachable() {
            self.follow(&self.code.edges[self.code.immediate(self.instruction, position) as usize]);
        }
    }

    fn jump_table(&mut self, position: usize, index: Value) {
        self.follow_table(self.code.immediate(self.instruction, position), index);
    }

    fn call(&mut self, callee: Value, env: Option<Value>) {
        self.call_guest(callee, env);
    }

    fn tail_call(&mut self, callee: Value, env: Option<Value>) {
        self.tail_call_guest(callee, env);
    }

    fn ret(&mut self, results: &[Value]) {
        let mut results = SmallVec::<[Value; 4]>::from_slice(results);
        if results.len() > 1 || self.spec.owns {
            results
                .iter_mut()
                .for_each(|result| *result = self.b.snapshot(*result));
        }
        self.release_frame();
        self.return_each(results.len(), |_, index| results[index]);
    }

    fn ret_window(&mut self) {
        self.release_frame();
        match self.work.window.len() {
            1 => self.return_each(1, |site, _| site.work.window.value(0)),
            _ if self.has_wide_window() => self.return_wide(),
            count => self.return_each(count, |site, index| site.work.window.variable(index)),
        }
    }

    fn fault(&mut self, fault: Fault) {
        if self.b.is_reachable() {
            self.raise(fault);
        }
    }

    fn unwind(&mut self, arguments: &[Value]) {
        self.stop_engine(Context::throw, arguments, self.options.trampolines.land);
    }

    fn branch(&mut self, boolean: Value, when: bool, label: Label) {
        let branch = self.next_branch;
        self.next_branch = branch.map(|branch| branch + 1);
        match (self.mode, branch) {
            (Mode::Speculative(feedback), Some(branch)) => {
                return self.speculate(feedback, branch, (boolean, when, label));
            }
            (Mode::Recording(feedback, _), Some(branch)) => {
                self.record_branch(feedback, branch, boolean)
            }
            _ => {}
        }
        self.b.branch(boolean, when, label);
    }

    /// A choice by a tag is numbered as a branch, since a guard costs less and settles more.
    fn select(&mut self, boolean: Value, yes: Value, no: Value) -> Value {
        let branch = self.next_branch;
        self.next_branch = branch.map(|branch| branch + 1);
        match (self.mode, branch) {
            (Mode::Recording(feedback, _), Some(branch)) => {
                self.record_choice(feedback, branch, boolean)
            }
            (Mode::Speculative(feedback), Some(branch)) => {
                if let Some(outcome) = self.settle_choice(feedback, branch, boolean) {
                    return if outcome { yes } else { no };
                }
            }
            _ => {}
        }
        (self.b.placeholder(yes.width())).unwrap_or_else(|| self.b.select(boolean, yes, no))
    }

    /// Recording code is kept small by leaving a cold path to the stub, so nothing is known past one. It is
    /// numbered as a branch, whose flags stay clear in that case.
    fn cold_path(&mut self) {
        let branch = self.next_branch;
        self.next_branch = branch.map(|branch| branch + 1);
        match (self.mode, branch) {
            (Mode::Recording(feedback, _), Some(branch)) => {
                feedback.flags(branch);
                match self.has_stub && self.b.is_pristine() && self.b.is_reachable() {
                    true => self.fall_back(),
                    false => feedback.assume_both(branch),
                }
                self.b.mark_changed();
            }
            (Mode::Speculative(feedback), Some(branch)) => {
                if !self.try_next_content()
                    && !feedback.has_been(branch, true)
                    && self.b.is_pristine()
                {
                    self.exit_unless_slow();
                }
                self.is_past_cold_path |= self.b.is_reachable();
            }
            _ => {}
        }
        self.b.mark_cold();
    }

    fn begin_await(&mut self) {
        if !self.awaits_natively(self.op.properties) || self.miss.is_some() {
            self.fall_back();
        }
        if !self.has_awaited() {
            self.exit_unless_host_is_needed();
        }
    }

    fn load_in(&mut self, region: Region, access: Access, base: Value, offset: i32) -> Value {
        let place = Place::at(self.guess(base), offset).within(region);
        let value = self.load_for_row(access, place);
        self.note_if_steady(region, value);
        value
    }

    fn store_in(&mut self, region: Region, access: Access, base: Value, offset: i32, value: Value) {
        if !self.b.is_reachable() {
            return;
        }
        self.keep_content(base, offset);
        self.b
            .store(access, Place::at(base, offset).within(region), value);
    }

    fn send_call_info(&mut self, info: Value) {
        self.call_info = Some(info);
    }

    fn await_call(
        &mut self,
        callee: Value,
        env: Option<Value>,
        values: &[Value],
        types: &'static [Type],
    ) {
        self.call_awaited(callee, env, values, types);
    }

    fn await_fiber(&mut self, fiber: Option<Value>, values: &[Value], exchange: &'static Exchange) {
        self.switch_fibers(fiber, values, exchange);
    }

    fn fall_back(&mut self) {
        self.miss.inspect(|&miss| self.b.goto(miss));
        self.exit_unless_slow();
        if self.b.is_reachable() {
            self.b.mark_cold();
            let fallback = *self.fallback.get_or_insert_with(|| self.b.label());
            self.b.goto(fallback);
        }
    }
}

impl JitSite<'_> {
    fn load_for_row(&mut self, access: Access, place: Place) -> Value {
        if access == Access::V128 {
            return self.b.load(access, place);
        }
        let known = (self.b.placeholder(access.width()))
            .or_else(|| self.load_from_content(access, place.base, place.offset))
            .or_else(|| self.load_from_pooled(access, place));
        if let Some(value) = known {
            return value;
        } else if !self.options.checking {
            return self.b.load(access, place);
        }
        let (value, differs) = self.b.load_doubting(access, place);
        if let Some(differs) = differs {
            let holds = self.b.label();
            self.b.branch(differs, false, holds);
            self.stop_engine(Context::refute_facts, &[], self.options.trampolines.trap);
            self.b.bind(holds);
        }
        value
    }

    /// What a field that never changes holds, if it is one of an object that the instruction has from a pool.
    fn load_from_pooled(&mut self, access: Access, place: Place) -> Option<Value> {
        let (Region::Field(field) | Region::UniqueField(field)) = place.region else {
            return None;
        };
        let object = self
            .b
            .bits(place.base)
            .filter(|&it| it != 0 && self.spec.constant_fields.contains(&field))?;
        let mut immediates = self.op.immediates.iter().enumerate();
        immediates.find(|&(position, it)| {
            matches!(it.kind, ImmediateKind::Pool(_))
                && self.function.linked_immediate(self.instruction, position) == object
        })?;
        let mut bytes = [0; 8];
        // SAFETY: the row reads this field here, and the table's facts promise that it can be read at any time.
        unsafe {
            let field = <*const u8>::from_bits(object).offset(place.offset as isize);
            field.copy_to_nonoverlapping(bytes.as_mut_ptr(), access.bytes() as usize);
        }
        Some(self.loaded_constant(access, bytes))
    }
}
