//! Code for only the ways that have been seen. Any other way *exits*: it puts every value in its slot, and
//! the function's recording code runs the instruction again. Instructions share the exit of an earlier one for as long as
//! nothing has changed since that began.

use core::cell::Cell;
use core::mem::offset_of;

use vm_codegen::ir::{Label, Storage, Value};
use vm_codegen::primitive::{Binary, Condition, Width};

use super::state::{Exit, JitSite, Mode};
use crate::engines::jit::feedback::{CacheSite, Feedback};
use crate::runtime::Context;
use crate::spec::{OWNING_TAG, Role};

/// An exit looks at each operand, so an instruction with more has none.
pub const MOST_OPERANDS: u32 = 96;

/// How many of the top operands are searched for known tags.
const NEAR_OPERANDS: u32 = 12;

/// A generator of the kind in `rand48`, whose upper bits choose the exits of `Config::stress_exits`.
const STRESS_FACTOR: u64 = 0x5_deec_e66d;
const STRESS_MASK: u64 = 0xf << 40;

impl JitSite<'_> {
    /// A tag that owns never becomes a constant, since that would hide who has borrowed it.
    pub(super) fn follow_tags(&mut self) {
        for (slot, &ty) in (0..).zip(&self.code.locals) {
            if self.spec.as_enum(ty).is_some() && !self.code.addressed[slot as usize] {
                self.b.follow_tag(slot, OWNING_TAG);
            }
        }
    }

    /// Before an opcode's emitters.
    pub(super) fn open_exit(&mut self) {
        let Mode::Speculative(feedback) = self.mode else {
            return self.b.mark_pristine();
        };
        if !self.b.is_pristine() {
            self.close_exit();
        }
        self.substitute_tags();
        self.exit = self.exit.or_else(|| self.new_exit(feedback));
        let Some(Exit { label, .. }) = self.exit else {
            return;
        };
        if self.options.stresses_exits {
            let word = self
                .options
                .context
                .wrapping_byte_add(offset_of!(Context, counters.stress));
            let before = self.load_absolute(Width::I64, word);
            let product = self.b.binary_with(Binary::Mul, before, STRESS_FACTOR);
            let after = self.b.binary_with(Binary::Add, product, 11);
            self.store_absolute(word, after);
            let stays = self.b.compare_with(Condition::AnyBits, after, STRESS_MASK);
            self.b.guard(stays, true, label);
        }
        self.b.mark_pristine();
    }

    fn new_exit(&mut self, feedback: &Feedback) -> Option<Exit> {
        let entry = feedback.address(feedback.instruction(self.index).side_entry.get());
        let entry = entry.filter(|_| self.height() <= MOST_OPERANDS)?;
        self.work.exit_operands.clear();
        for depth in 0..self.height() {
            let operand = (self.operand(depth), self.type_at(depth));
            self.work.exit_operands.push(operand);
        }
        let label = self.b.exit_label();
        self.work.exit_objects.objects.clear();
        if self.b.has_private_objects() {
            self.find_exit_objects(label);
        }
        Some(Exit { label, entry })
    }

    /// Whether the next opcode that has emitters follows this one on its only path.
    pub(super) fn may_share_exit(&self) -> bool {
        let later = &self.code.instructions[self.index as usize + 1..self.range.end as usize];
        let straight = later
            .iter()
            .take_while(|it| !it.starts_block() && !it.is_target());
        let mut roles = straight.map(|it| self.function.op(it).role);
        self.exit.is_some()
            && self.b.is_reachable()
            && self.b.is_pristine()
            && self.work.inlined_calls.is_empty()
            && roles
                .find(|&role| role != Role::PushesLocal)
                .is_some_and(|role| !matches!(role, Role::PopsToLocal | Role::CopiesToLocal))
    }

    /// Frees the registers of the waiting tags that guards have settled.
    fn substitute_tags(&mut self) {
        let start = self
            .materialized
            .max(self.height().saturating_sub(NEAR_OPERANDS));
        for depth in start..self.height() {
            let index = (depth - self.materialized) as usize;
            let is_tag = self.spec.as_enum(self.type_at(depth)).is_some();
            let tag = is_tag
                .then(|| self.b.proven_bits(self.work.pending[index]))
                .flatten();
            if let Some(tag) = tag.filter(|&tag| tag < OWNING_TAG) {
                self.work.pending[index] = self.b.constant(Width::I64, tag);
            }
        }
    }

    pub(super) fn speculate(
        &mut self,
        feedback: &Feedback,
        branch: usize,
        (boolean, when, label): (Value, bool, Label),
    ) {
        if !self.b.is_reachable() || self.b.bits(boolean).is_some() {
            return self.b.branch(boolean, when, label);
        }
        let (jumps, stays) = (
            feedback.has_been(branch, when),
            feedback.has_been(branch, !when),
        );
        match (self.exit.filter(|_| self.b.is_pristine()), self.miss) {
            (Some(_), Some(miss)) if !jumps && !stays => self.b.goto(miss),
            (Some(_), Some(miss)) if !jumps => self.b.branch(boolean, when, miss),
            (Some(_), Some(miss)) if !stays => {
                self.b.branch(boolean, !when, miss);
                self.b.goto(label);
            }
            (Some(exit), _) if !jumps && !stays => self.leave_by_exit(exit.label, "not to run"),
            (Some(exit), _) if !jumps => self.guard(boolean, !when, exit.label),
            (Some(exit), _) if !stays => {
                self.guard(boolean, when, exit.label);
                self.b.goto(label);
            }
            _ => self
                .b
                .branch_expecting(boolean, when, label, (jumps != stays).then_some(jumps)),
        }
    }

    /// Guards that the condition of a select has the one outcome that it has always had, and gives that.
    pub(super) fn settle_choice(
        &mut self,
        feedback: &Feedback,
        branch: usize,
        boolean: Value,
    ) -> Option<bool> {
        let outcome = feedback.has_been(branch, true);
        let is_open = self.b.is_reachable() && self.b.bits(boolean).is_none();
        let is_settled = outcome != feedback.has_been(branch, false);
        let exit = self
            .exit
            .filter(|_| is_open && is_settled && self.b.is_pristine())?;
        match self.miss {
            Some(miss) => self.b.branch(boolean, !outcome, miss),
            None => self.guard(boolean, outcome, exit.label),
        }
        Some(outcome)
    }

    /// Ends a path that the recording code leaves to the stub, unless it has had to.
    pub(super) fn exit_unless_slow(&mut self) {
        if let (Mode::Speculative(feedback), Some(exit)) = (self.mode, self.exit)
            && !self.is_slow(feedback)
        {
            self.leave_by_exit(exit.label, "its usual path");
        }
    }

    /// A call to the host spoils what is known on the paths that join it, so one past a cold path waits until it is needed.
    pub(super) fn exit_unless_host_is_needed(&mut self) {
        let (Mode::Speculative(feedback), Some(exit)) = (self.mode, self.exit) else {
            return;
        };
        let is_needed = &feedback.instruction(self.index).has_called_host;
        if self.is_past_cold_path && self.b.is_pristine() && !is_needed.get() {
            self.set_flag(is_needed);
            self.leave_by_exit(exit.label, "no call to the host");
        }
    }

    /// Leaves the call to a rare host function to the recording code. That is no sign that this code is wrong.
    pub(super) fn exit_for_rare_call(&mut self) {
        if let (Mode::Speculative(feedback), Some(exit)) = (self.mode, self.exit)
            && self.b.is_pristine()
        {
            self.b.mark_cold();
            self.increment(feedback.rare_exits.as_ptr());
            self.leave_by_exit(exit.label, "no call to the host");
        }
    }

    /// Code that reads a cache must be able to fill it.
    pub(super) fn is_slow(&self, feedback: &Feedback) -> bool {
        let is_filled =
            |cache: &CacheSite| self.content.is_none() && cache.contents.borrow().len() > 1;
        feedback.has_been_slow(self.index) || self.cache_site().is_some_and(is_filled)
    }

    /// Has the code built again, with a flag of the feedback set that avoids the guess which has just failed.
    pub(super) fn build_again_with(&mut self, flag: &Cell<bool>) {
        self.shared.is_spoiled |= !flag.replace(true) || !self.shared.is_cautious;
    }

    /// Builds the exit's code, once no later guard can use it.
    pub(super) fn close_exit(&mut self) {
        let Some(Exit { label, entry }) =
            self.exit.take().filter(|exit| self.b.is_named(exit.label))
        else {
            return;
        };
        let onwards = self.b.label();
        self.b.goto(onwards);
        self.b.bind_exit(label);
        let operands = core::mem::take(&mut self.work.exit_operands);
        for (slot, &(value, _)) in (self.slot_at(0)..).zip(&operands) {
            self.store_slot(slot, value);
        }
        for (slot, &(tag, ty)) in (self.slot_at(0)..).zip(&operands) {
            if self.is_borrowed(tag, ty) {
                self.clone_in_place(tag, slot, ty);
            }
        }
        self.work.exit_operands = operands;
        self.describe_exit_objects();
        let entry = self.b.constant(Width::I64, entry as u64);
        self.exit_to(entry);
        self.b.bind(onwards);
    }

    pub(super) fn exit_to(&mut self, entry: Value) {
        let target = self
            .options
            .context
            .wrapping_byte_add(offset_of!(Context, save_area.target));
        self.store_absolute(target, entry);
        let tail = *self
            .work
            .exit_tail
            .get_or_insert_with(|| self.b.exit_label());
        self.b.goto(tail);
    }

    /// Builds the end that the function's exits share.
    pub(super) fn build_exit_tail(&mut self, feedback: &Feedback) {
        let Some(tail) = self.work.exit_tail else {
            return;
        };
        self.b.start_opcode(self.source(), false);
        self.b.bind_exit(tail);
        let counters = self
            .options
            .context
            .wrapping_byte_add(offset_of!(Context, counters.exits_taken));
        self.increment(counters.cast());
        self.increment(feedback.exits.as_ptr());
        if let Some(callers) = self.callers.clone() {
            return self.unfold_frames(&callers);
        }
        for variable in self.work.locals.clone() {
            if let Some(Storage::Slot(_)) = self.b.storage(variable) {
                self.hand_back(variable);
            }
        }
        self.rebuild_objects();
        self.jump_through(offset_of!(Context, save_area.target));
    }
}
