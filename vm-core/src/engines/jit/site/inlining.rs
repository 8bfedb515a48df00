//! Calls that speculative code runs in line. A callee gets a site of its own, and a frame where a call would put it.
//!
//! The runtime sees no difference. Before anything can look, each frame's values are in their slots, and a
//! stop in such code stands for a stop in the recording code of each function. That is also where its calls go on
//! after an exit or once they have been parked. A callee that needs none of that is a *leaf*: its arguments and its
//! caller's operands stay where they are.

use core::mem::offset_of;

use smallvec::SmallVec;
use vm_codegen::ir::{Call, CallKind, Op, Storage, Value};
use vm_codegen::primitive::{Binary, Width};

use super::join::Join;
use super::state::{Callers, Inlinable, InlinedCall, JitSite, Mode, ReturnAddress};
use crate::engines::jit::feedback::TargetKind;
use crate::engines::jit::state::InlinedStop;
use crate::engines::native::width_of;
use crate::runtime::Context;
use crate::spec::{ImmediateKind, OWNING_TAG, Properties};

impl<'a> JitSite<'a> {
    /// Builds the callees that `divert_calls` has left, once the row's other paths have pushed its outputs.
    pub(super) fn build_inlined_calls(&mut self) {
        let calls = core::mem::take(&mut self.work.inlined_calls);
        let mut join = Join::new(self.b);
        let beneath = (self.floor - self.materialized) as usize;
        let outputs = self.work.pending.split_off(beneath);
        join.add(self.b, &outputs);
        for call in calls {
            self.b.bind(call.label);
            if self.b.is_reachable() {
                self.build_inlined(call, &mut join);
            }
        }
        self.b.start_opcode(self.source(), false);
        let outputs = join.finish(self.b);
        self.work.pending.extend(outputs);
    }

    fn build_inlined(&mut self, call: InlinedCall<'a>, join: &mut Join) {
        let Inlinable {
            function,
            feedback,
            kind,
            ..
        } = call.callee;
        let is_tail = kind == TargetKind::Tail;
        let mut callers = self.callers.clone().unwrap_or_default();
        callers.hosts.push(feedback);
        callers.shares = call.callee.shares;
        if !is_tail {
            let (call, address) = match kind {
                TargetKind::Awaited => (CallKind::Awaited, self.add_return_pad()),
                _ => (
                    CallKind::Guest,
                    ReturnAddress::Recorded(self.return_address(CallKind::Guest)),
                ),
            };
            callers.stop = self.stop_here(call);
            callers.returns.push(address);
            let unsaved = self.unsaved(self.floor);
            callers.unsaved.extend(unsaved);
        }
        let offset = self.callee_offset(kind);
        let outermost = self.shared.outermost().code();
        let end = offset + function.frame_slots();
        self.shared.overhang = self
            .shared
            .overhang
            .max(end.saturating_sub(outermost.frame_slots));
        self.shared.callees.push(function);

        let followed = self.b.follow_beneath(offset);
        let mut own_join = self.join.take();
        let mut site = JitSite::new(
            self.b,
            self.shared,
            self.options,
            function,
            Mode::Speculative(feedback),
            None,
        );
        site.join = match is_tail {
            true => own_join.as_deref_mut(),
            false => Some(join),
        };
        (site.offset, site.callers) = (offset, Some(callers));
        site.begin_inlined(call);
        site.range.clone().for_each(|index| site.visit(index));
        site.build_exit_tail(feedback);
        self.join = own_join;
        self.b.follow_again(followed);
    }

    /// What a prologue does. A leaf's local that is never assigned is only a name for its first value.
    fn begin_inlined(&mut self, call: InlinedCall<'_>) {
        let (code, spec) = (self.code, self.spec);
        let mut values: Vec<_> = call.arguments.into_iter().map(Some).collect();
        for (index, &ty) in code
            .named_locals(spec)
            .iter()
            .enumerate()
            .skip(values.len())
        {
            let default = self
                .b
                .constant(width_of(self.spec, ty), spec.default_bits(ty));
            values.push((!self.is_unused_default(index)).then_some(default));
        }
        if spec.has_call_info {
            values.push(Some(
                call.info.unwrap_or_else(|| self.b.constant(Width::I64, 0)),
            ));
        }
        if let (Some(env), Some(ty)) = (self.callee_env(call.env), spec.env_word()) {
            values.push(Some(self.b.narrowed(env, width_of(self.spec, ty))));
        }
        for (slot, value) in (self.offset..).zip(&mut values) {
            // The frame may be about to overwrite it.
            let is_in_the_way = |value: &&mut Value| matches!(self.b.storage(**value), Some(Storage::Slot(home) | Storage::Root(home)) if home >= self.offset && home != slot);
            if let Some(value) = value.as_mut().filter(is_in_the_way) {
                *value = self.b.snapshot(*value);
            }
        }
        let is_leaf = call.callee.is_leaf;
        let assigned = self.assigned_locals();
        let types = code.locals.iter().copied().chain(spec.env_word());
        for (index, (ty, value)) in types.zip(values).enumerate() {
            let slot = self.offset + index as u32;
            // Only a variable shows who has borrowed it.
            let is_name = is_leaf && !assigned.contains(&index) && !spec.is_owning(ty);
            let local = match value.filter(|_| is_name) {
                Some(value) => value,
                None => {
                    let variable = self.frame_variable(slot, ty);
                    if spec.as_enum(ty).is_some() {
                        self.b.follow_tag(slot, OWNING_TAG);
                    }
                    let value =
                        value.unwrap_or_else(|| self.b.constant(width_of(self.spec, ty), 0));
                    self.b.set(variable, value);
                    variable
                }
            };
            self.work.locals.push(local);
        }
    }

    /// The slots of the locals that some instruction may assign.
    fn assigned_locals(&self) -> Vec<usize> {
        let mut assigned = Vec::new();
        for instruction in &self.code.instructions {
            let op = self.function.op(instruction);
            for (position, immediate) in op.immediates.iter().enumerate() {
                if matches!(immediate.kind, ImmediateKind::Local(_))
                    && op.can(Properties::WRITES_LOCAL | Properties::QUICKENS)
                {
                    let slot = self.code.immediate(instruction, position) as usize;
                    assigned.extend(slot..slot + self.spec.slot_count(self.code.locals[slot]));
                }
            }
        }
        assigned
    }

    /// The locals, and the operands beneath `height`, that may not be in their slots.
    pub(super) fn unsaved(&mut self, height: u32) -> Vec<(u32, Value)> {
        let mut all: Vec<_> = (self.offset..).zip(self.work.locals.clone()).collect();
        for depth in 0..height {
            let value = self.operand(depth);
            all.push((self.slot_at(depth), self.as_published(value, depth)));
        }
        all.retain(|&(slot, value)| {
            value != Value::NONE && self.b.storage(value) != Some(Storage::Root(slot))
        });
        all
    }

    /// Puts in their slots the values of the callers, the locals, and the operands beneath `height`.
    pub(super) fn save_frames(&mut self, height: u32) {
        let outer = self.callers.as_ref().map(|callers| callers.unsaved.clone());
        for (slot, value) in outer.into_iter().flatten().chain(self.unsaved(height)) {
            self.store_slot(slot, value);
        }
    }

    /// Where a call of this kind by the instruction at hand returns to in the recording code, or 0.
    pub(super) fn return_address(&self, kind: CallKind) -> usize {
        let Mode::Speculative(feedback) = self.mode else {
            return 0;
        };
        let recorded = feedback.instruction(self.index);
        let offset = match kind {
            CallKind::Guest => &recorded.call_return,
            CallKind::Awaited | CallKind::Stub => &recorded.stub_return,
            CallKind::Exchange | CallKind::Other => return 0,
        };
        feedback.address(offset.get()).unwrap_or(0)
    }

    /// Adds a stop for the instruction at hand, beneath those of the callers.
    pub(super) fn stop_here(&mut self, kind: CallKind) -> u16 {
        self.add_stop(InlinedStop {
            function: self.function,
            instruction: self.index,
            offset: self.offset,
            return_address: self.return_address(kind),
            outer: self.callers.as_ref().map_or(0, |callers| callers.stop),
        })
    }

    /// Gives its number, as `Call::inlined`.
    pub(super) fn add_stop(&mut self, stop: InlinedStop) -> u16 {
        self.shared.stops.push(stop);
        u16::try_from(self.shared.stops.len()).unwrap_or_else(|_| {
            self.shared.is_spoiled = true;
            0
        })
    }

    /// Gets the frames ready for `call`, before anything is passed to it.
    #[inline]
    pub(super) fn with_frames(&mut self, call: Call) -> Call {
        if self.callers.is_none() || !self.b.is_reachable() {
            return call;
        }
        let may_be_parked = call.kind != CallKind::Other;
        if may_be_parked {
            self.need_frames();
            if self.return_address(call.kind) == 0 {
                self.stay_apart();
            }
        }
        self.save_frames(if may_be_parked { self.floor } else { 0 });
        Call {
            shift: call.shift.max(self.offset),
            inlined: self.stop_here(call.kind),
            ..call
        }
    }

    /// Says that something here may change or outlive what a leaf keeps out of its slots.
    pub(super) fn need_frames(&mut self) {
        let Some(callers) = self.callers.as_ref().filter(|_| self.b.is_reachable()) else {
            return;
        };
        for host in &callers.hosts {
            self.shared.is_spoiled |= !host.needs_frame.replace(true);
        }
    }

    /// Says that this function can't be inlined after all.
    pub(super) fn stay_apart(&mut self) {
        if let (Mode::Speculative(feedback), true) = (self.mode, self.b.is_reachable()) {
            self.build_again_with(&feedback.stays_apart);
        }
    }

    /// A tail call that is not inlined is a plain call by the caller of this frame.
    pub(super) fn call_for_caller(&mut self, callee: Value, env: Option<Value>) {
        self.need_frames();
        let Some(callers) = self.callers.clone() else {
            return;
        };
        let window = &self.work.window;
        let mut values: SmallVec<[_; 8]> = (0..window.len()).map(|at| window.value(at)).collect();
        values
            .iter_mut()
            .for_each(|value| *value = self.b.snapshot(*value));
        let (callee, env) = (self.b.snapshot(callee), env.map(|env| self.b.snapshot(env)));
        for &(slot, value) in &callers.unsaved {
            self.store_slot(slot, value);
        }
        let call = Call {
            shift: self.offset,
            kind: CallKind::Guest,
            inlined: callers.stop,
            ..Call::to(0)
        };
        self.emit_guest_call(callee, env, &values, call);
        let results = self.take_results(self.offset, self.function.signature().results());
        self.after_guest_call(callee);
        self.return_to_caller(&results);
    }

    pub(super) fn return_to_caller(&mut self, results: &[Value]) {
        if let Some(join) = &mut self.join {
            join.add(self.b, results);
        }
    }

    /// The end of an exit: each caller waits in its recording code, as if that had made the call.
    pub(super) fn unfold_frames(&mut self, callers: &Callers<'_>) {
        self.save_frames(0);
        self.rebuild_objects();
        for &address in &callers.returns {
            let address = match address {
                ReturnAddress::Recorded(address) => self.b.constant(Width::I64, address as u64),
                ReturnAddress::Pad(cell) => self.load_absolute(Width::I64, cell),
            };
            self.b.emit(Op::EnterFrom, Value::NONE, &[address], 0);
        }
        let bytes = self.b.constant(Width::I64, 8 * u64::from(self.offset));
        self.b
            .emit(Op::Binary(Binary::Add), self.frame, &[self.frame, bytes], 0);
        self.jump_through(offset_of!(Context, save_area.target));
    }
}
