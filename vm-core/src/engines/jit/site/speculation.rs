//! Code for only the ways that have been seen. Any other way *exits*: it puts every value in its slot, and
//! the function's recording code runs the instruction again.

use core::mem::offset_of;

use vm_codegen::ir::{Label, Storage, Value};
use vm_codegen::primitive::{Binary, Condition, Width};

use super::state::{Exit, GuardedLoop, JitSite, Mode};
use crate::engines::jit::feedback::Feedback;
use crate::runtime::Context;
use crate::spec::OWNING_TAG;

/// An exit looks at each operand, so an instruction with more has none.
const MOST_OPERANDS: u32 = 96;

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
        let entry = feedback.instruction(self.index).side_entry.get();
        if entry == 0 || self.height() > MOST_OPERANDS {
            return;
        }
        self.substitute_tags();
        let label = self.b.exit_label();
        self.exit = Some(Exit { label, entry });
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
        match self.exit.filter(|_| self.b.is_pristine()) {
            Some(exit) if !jumps && !stays => self.b.goto(exit.label),
            Some(exit) if !jumps => self.b.guard(boolean, !when, exit.label),
            Some(exit) if !stays => {
                self.b.guard(boolean, when, exit.label);
                self.b.goto(label);
            }
            _ => self
                .b
                .branch_expecting(boolean, when, label, (jumps != stays).then_some(jumps)),
        }
    }

    /// After an opcode's emitters.
    pub(super) fn close_exit(&mut self) {
        let Some(Exit { label, entry }) =
            self.exit.take().filter(|exit| self.b.is_named(exit.label))
        else {
            return;
        };
        self.leave_opcode();
        self.b.bind_exit(label);
        let mut borrowed = Vec::new();
        for depth in 0..self.height() {
            let (value, ty) = (self.operand(depth), self.type_at(depth));
            self.store_slot(self.slot_at(depth), value);
            borrowed.extend(self.is_borrowed(value, ty).then_some((value, depth, ty)));
        }
        for (tag, depth, ty) in borrowed {
            self.clone_in_place(tag, self.slot_at(depth), ty);
        }
        self.exit_to(entry);
    }

    fn exit_to(&mut self, entry: usize) {
        let entry = self.b.constant(Width::I64, entry as u64);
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

    /// At a loop's head, which anything may have jumped to.
    pub(super) fn guard_loop(&mut self, feedback: &Feedback) {
        let locals = &feedback.loops[&self.index].locals;
        if locals.iter().all(|local| local.tag().is_none()) || self.height() > MOST_OPERANDS {
            return;
        }
        let guarded = GuardedLoop {
            body: self.b.source_label(),
            exit: self.b.exit_label(),
        };
        self.work.guarded_loops.insert(self.index, guarded);
        self.guard_tags(self.index);
        self.b.bind_guarded_loop_head(guarded.body);
        for (slot, tag) in locals
            .iter()
            .filter_map(|local| Some((local.slot, local.tag()?)))
        {
            self.b.assume_tag(slot, tag);
        }
    }

    /// If `head` is that of a guarded loop, checks the tags that are not known, and gives its body.
    pub(super) fn guard_tags(&mut self, head: u32) -> Option<Label> {
        let Mode::Speculative(feedback) = self.mode else {
            return None;
        };
        let GuardedLoop { body, exit } = *self.work.guarded_loops.get(&head)?;
        for local in &feedback.loops[&head].locals {
            if let Some(usual) = local.tag() {
                let tag = self.read_slot(local.slot as usize);
                let is_usual = self.b.compare_with(Condition::Eq, tag, usual);
                self.b.guard(is_usual, true, exit);
            }
        }
        Some(body)
    }

    /// Builds the exits of the loops, and the end that all exits share.
    pub(super) fn finish_exits(&mut self, feedback: &Feedback) {
        for (head, guarded) in core::mem::take(&mut self.work.guarded_loops) {
            self.b.start_opcode(head, false);
            self.b.bind_exit(guarded.exit);
            let stack = self.code.instructions[head as usize].stack;
            let depths = (0..self.code.stacks.height(stack)).rev();
            for (depth, ty) in depths.zip(self.code.stacks.top_down(stack)) {
                let variable = self.operand_variable(depth, ty);
                self.store_slot(self.slot_at(depth), variable);
            }
            self.exit_to(feedback.loops[&head].entry.get());
        }
        let Some(tail) = self.work.exit_tail else {
            return;
        };
        self.b.bind_exit(tail);
        for variable in self.work.locals.clone() {
            if let Some(Storage::Slot(_)) = self.b.storage(variable) {
                self.hand_back(variable);
            }
        }
        let count = self
            .options
            .context
            .wrapping_byte_add(offset_of!(Context, counters.exits_taken));
        let before = self.load_absolute(Width::I64, count);
        let after = self.b.binary_with(Binary::Add, before, 1);
        self.store_absolute(count, after);
        self.jump_through(offset_of!(Context, save_area.target));
    }
}
