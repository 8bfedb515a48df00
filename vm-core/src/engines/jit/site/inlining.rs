//! Calls that speculative code runs in line. A callee gets a site of its own, and a frame where a call would put it.
//!
//! The runtime sees no difference. Before anything can look, each frame's values are in their slots, and a
//! stop in such code stands for a stop in the recording code of each function. That is also where its calls go on
//! after an exit or once they have been parked. A callee that needs none of that is a *leaf*: its arguments and its
//! caller's operands stay where they are.

use core::mem::offset_of;

use smallvec::SmallVec;
use vm_codegen::build::Place;
use vm_codegen::ir::{Call, CallKind, Op, Storage, Value};
use vm_codegen::primitive::{Access, Binary, Condition, Width};

use super::join::Join;
use super::state::{Callers, FUNCTION_FIELDS, Inlinable, InlinedCall, JitSite, Mode};
use crate::engines::jit::feedback::{Feedback, Target};
use crate::engines::jit::state::{InlinedStop, JitCode};
use crate::engines::native::width_of;
use crate::runtime::{Context, Function};
use crate::spec::{ImmediateKind, OWNING_TAG, Properties};

/// How many instructions may be inlined into one function, and how many a callee may have that is no leaf.
pub const BUDGET: usize = 640;
const MOST_UNLESS_LEAF: usize = 72;

const MOST_NESTED: usize = 5;
const MOST_RESULTS: usize = 8;

/// How far inlined frames may reach past the outermost, and how many operands that may have. Their spill slots then
/// end within the room that any frame has.
pub const MOST_OVERHANG: u32 = 128;
const MOST_OUTER_OPERANDS: u32 = 48;

impl<'a> JitSite<'a> {
    /// Chooses the callees to inline at the instruction at hand. It tells whether they are all leaves, and all that it calls.
    pub(super) fn plan_calls(&mut self) -> bool {
        let Mode::Speculative(feedback) = self.mode else {
            return false;
        };
        let Some(site) = feedback.calls.get(&self.index) else {
            return false;
        };
        let needs_call = feedback.instruction(self.index).needs_call.get();
        let is_open = site.is_varied.get() || needs_call || self.shared.is_cautious;
        self.work.makes_call = [is_open; 2];
        for target in site
            .targets
            .borrow()
            .iter()
            .filter(|_| !site.is_varied.get())
        {
            match self.inlinable(feedback, target) {
                Some(callee) => {
                    self.shared.inlining_budget -= callee.function.code().instructions.len();
                    self.work.callees.push(callee);
                }
                None => self.work.makes_call[usize::from(target.is_tail)] = true,
            }
        }
        !self.work.makes_call[0] && self.work.callees.iter().all(|it| it.is_leaf || it.is_tail)
    }

    fn inlinable(&self, own: &Feedback, target: &Target) -> Option<Inlinable<'a>> {
        let (options, outermost) = (self.options, self.shared.outermost().code());
        let can_return = match target.is_tail {
            true => self.callers.is_some(),
            false => own.instruction(self.index).call_return.get() != 0,
        };
        let is_possible = target.is_small
            && can_return
            && !(options.depth_limited || options.metered && options.resumable)
            && !self.shared.is_cautious
            && self.first_memory_slot == u32::MAX
            && outermost.frame_slots <= outermost.first_operand_slot() + MOST_OUTER_OPERANDS;
        // SAFETY: the context has code. A function has feedback only until it is unloaded.
        let (function, feedback) = unsafe {
            let feedback = &JitCode::of(options.context).feedback;
            let feedback = feedback
                .get(&(target.function, None))
                .filter(|_| is_possible)?;
            (&*target.function, &**feedback)
        };
        let (code, is_leaf) = (function.code(), !feedback.needs_frame.get());
        let hosts = self.callers.as_ref().map_or(&[][..], |it| &it.hosts);
        let floor = self.code.height_beneath_window(self.op, self.instruction);
        let end = if target.is_tail {
            self.offset
        } else {
            self.slot_at(floor)
        } + code.frame_slots;
        let is_exact = || {
            // SAFETY: the context is live, and the compiler holds no reference into it.
            let signature = unsafe { (*options.context).call_signature(self.function, self.index) };
            function.signature_id == signature
        };
        let is_fit = function.stamp.get() == target.stamp
            && !function.is_diverted.get()
            && !feedback.stays_apart.get()
            && function.memory == self.function.memory
            && function.signature().results().len() <= MOST_RESULTS
            && (is_leaf || code.instructions.len() <= MOST_UNLESS_LEAF)
            && code.instructions.len() <= self.shared.inlining_budget
            && hosts.len() < MOST_NESTED
            && !hosts.iter().any(|host| core::ptr::eq(*host, feedback))
            && end <= outermost.frame_slots + MOST_OVERHANG
            && is_exact();
        is_fit.then_some(Inlinable {
            function,
            feedback,
            is_tail: target.is_tail,
            is_leaf,
        })
    }

    /// Takes each callee that is inlined off the path, which goes on only if the code is to make a call.
    pub(super) fn divert_calls(&mut self, callee: Value, env: Option<Value>, is_tail: bool) {
        let Mode::Speculative(feedback) = self.mode else {
            return self.record_target(callee, is_tail);
        };
        let callees = self.work.callees.iter().filter(|it| it.is_tail == is_tail);
        let callees: SmallVec<[_; 4]> = callees.copied().collect();
        let exit = self
            .exit
            .filter(|_| self.b.is_pristine())
            .map(|exit| exit.label);
        let otherwise = match exit {
            _ if self.work.makes_call[usize::from(is_tail)]
                || !feedback.calls.contains_key(&self.index) =>
            {
                None
            }
            Some(exit) => Some(exit),
            None => {
                self.build_again_with(&feedback.instruction(self.index).needs_call);
                None
            }
        };
        let real = otherwise.unwrap_or_else(|| self.b.label());
        if self.options.interruptible && !callees.is_empty() {
            // It is the callee that polls.
            let flag = self.interrupt_flag();
            self.b.branch_expecting(flag, true, real, Some(false));
        }
        for (position, &target) in callees.iter().enumerate() {
            let (is_target, label) = (
                self.is_target(callee, target.function),
                self.b.source_label(),
            );
            match otherwise.filter(|_| position + 1 == callees.len()) {
                Some(exit) => {
                    self.guard(is_target, true, exit);
                    self.b.goto(label);
                }
                None => self.b.branch(is_target, true, label),
            }
            let window = &self.work.window;
            let arguments = (0..window.len()).map(|index| window.value(index)).collect();
            self.work.inlined_calls.push(InlinedCall {
                label,
                callee: target,
                arguments,
                env,
                info: self.call_info,
            });
        }
        match otherwise {
            Some(exit) => self.leave_by_exit(exit, "a callee that has been seen"),
            None => self.b.bind(real),
        }
    }

    fn is_target(&mut self, callee: Value, function: &Function) -> Value {
        // Only a breakpoint changes the stamp of a function that stays loaded.
        if let Some(named) = self.named_callee(callee).filter(|_| !self.spec.debuggable) {
            return self
                .b
                .constant(Width::I32, core::ptr::eq(named, function).into());
        }
        let place = Place::at(callee, offset_of!(Function, stamp) as i32);
        let stamp = self.b.load(Access::I64, place.within(FUNCTION_FIELDS));
        self.b
            .compare_with(Condition::Eq, stamp, function.stamp.get())
    }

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
            is_tail,
            ..
        } = call.callee;
        let mut callers = self.callers.clone().unwrap_or_default();
        callers.hosts.push(feedback);
        if !is_tail {
            callers.stop = self.stop_here(CallKind::Guest);
            callers.returns.push(self.return_address(CallKind::Guest));
            let unsaved = self.unsaved(self.floor);
            callers.unsaved.extend(unsaved);
        }
        let offset = if is_tail {
            self.offset
        } else {
            self.window_slot()
        };
        let outermost = self.shared.outermost().code();
        let end = offset + function.code().frame_slots;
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
            let default = self.b.constant(width_of(ty), spec.default_bits(ty));
            values.push((!self.is_unused_default(index)).then_some(default));
        }
        if spec.has_call_info {
            values.push(Some(
                call.info.unwrap_or_else(|| self.b.constant(Width::I64, 0)),
            ));
        }
        if let (Some(env), Some(ty)) = (self.callee_env(call.env), spec.env_word()) {
            values.push(Some(self.b.narrowed(env, width_of(ty))));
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
            let local = match value.filter(|_| is_leaf && !assigned.contains(&index)) {
                Some(value) => value,
                None => {
                    let variable = self.frame_variable(slot, ty);
                    if spec.as_enum(ty).is_some() {
                        self.b.follow_tag(slot, OWNING_TAG);
                    }
                    let value = value.unwrap_or_else(|| self.b.constant(width_of(ty), 0));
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
    fn unsaved(&mut self, height: u32) -> Vec<(u32, Value)> {
        let mut all: Vec<_> = (self.offset..).zip(self.work.locals.clone()).collect();
        all.extend((0..height).map(|depth| (self.slot_at(depth), self.operand(depth))));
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
        let stop = InlinedStop {
            function: self.function,
            instruction: self.index,
            offset: self.offset,
            return_address: self.return_address(kind),
            outer: self.callers.as_ref().map_or(0, |callers| callers.stop),
        };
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
        for &address in &callers.returns {
            let address = self.b.constant(Width::I64, address as u64);
            self.b.emit(Op::EnterFrom, Value::NONE, &[address], 0);
        }
        let bytes = self.b.constant(Width::I64, 8 * u64::from(self.offset));
        self.b
            .emit(Op::Binary(Binary::Add), self.frame, &[self.frame, bytes], 0);
        self.jump_through(offset_of!(Context, save_area.target));
    }
}
