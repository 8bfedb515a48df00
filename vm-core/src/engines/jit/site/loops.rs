//! Loops in speculative code. Each takes the tags that its locals have always had for granted. An innermost one
//! is also *peeled*, if its first iteration settles more tags, or does work that the rest can use.

use core::ops::Range;

use vm_codegen::ir::Label;
use vm_codegen::primitive::{Condition, Width};

use super::speculation::MOST_OPERANDS;
use super::state::{GuardedLoop, JitSite, Mode, Peeling};
use crate::engines::jit::feedback::Feedback;

impl<'a> JitSite<'a> {
    /// Binds the label of a loop's head, and gives false if it is to be bound as in other code.
    pub(super) fn enter_guarded_loop(&mut self, feedback: &Feedback, label: Label) -> bool {
        if self.height() > MOST_OPERANDS {
            return false;
        }
        let (head, first, entry) = (self.index, self.b.source_label(), self.b.source_label());
        let guarded = GuardedLoop {
            first,
            next: first,
            exit: self.b.exit_label(),
            retyped: Vec::new(),
            invariants: None,
        };
        self.work.guarded_loops.insert(head, guarded);
        self.b.bind(label);
        self.guard_tags(head);
        self.b.goto(first);
        self.work.labels[(head - self.range.start) as usize] = Some(entry);
        self.b.bind_loop_entry(entry);
        self.guard_tags(head);
        self.b.bind_guarded_loop_head(first);
        for local in &feedback.loops[&head].locals {
            local
                .tag()
                .inspect(|&tag| self.b.assume_tag(local.slot, tag));
        }
        true
    }

    /// If `head` is that of a guarded loop, checks the tags that are not known, and gives where to jump.
    pub(super) fn guard_tags(&mut self, head: u32) -> Option<Label> {
        let Mode::Speculative(feedback) = self.mode else {
            return None;
        };
        let guarded = self.work.guarded_loops.get(&head)?;
        let (first, next, exit, retyped) = (
            guarded.first,
            guarded.next,
            guarded.exit,
            guarded.retyped.clone(),
        );
        let is_kept = guarded
            .invariants
            .as_ref()
            .is_none_or(|it| self.b.keeps(it));
        if !is_kept && self.b.is_reachable() {
            self.build_again_with(&feedback.loops[&head].stays_whole);
        }
        let watched = feedback.loops[&head].locals.iter();
        let watched = Vec::from_iter(watched.filter_map(|it| Some((it.slot, it.tag()?))));
        self.carry_to(head, next, &[&watched[..], &retyped].concat());
        self.b.expose_objects();
        for (slot, usual) in watched {
            let tag = self.read_slot(slot as usize);
            let is_usual = self.b.compare_with(Condition::Eq, tag, usual);
            self.guard(is_usual, true, exit);
        }
        for (slot, usual) in retyped {
            let tag = self.read_slot(slot as usize);
            let is_usual = self.b.compare_with(Condition::Eq, tag, usual);
            self.b.branch_expecting(is_usual, false, first, Some(false));
        }
        Some(next)
    }

    /// Builds the instruction at `index`, or the whole loop that it heads if that is peeled. It gives the one that follows.
    #[inline]
    pub(super) fn build_from(&mut self, index: u32) -> u32 {
        let Some(body) = self.peelable(index) else {
            self.visit(index);
            return index + 1;
        };
        self.shared.peeling = Some(Peeling::default());
        self.peel(body.clone());
        (self.shared.peeling, self.work.carry) = (None, None);
        body.end
    }

    /// The instructions of the loop that starts at `head`, if it may be peeled.
    fn peelable(&self, head: u32) -> Option<Range<u32>> {
        let Mode::Speculative(feedback) = self.mode else {
            return None;
        };
        let instruction = &self.code.instructions[head as usize];
        let recorded = instruction.is_loop_head().then(|| &feedback.loops[&head])?;
        let body = head..recorded.end?;
        let is_fit = !recorded.stays_whole.get()
            && !self.shared.is_cautious
            && self.code.stacks.height(instruction.stack) <= MOST_OPERANDS
            && self.work.catches.range(body.clone()).next().is_none();
        is_fit.then_some(body)
    }

    fn peel(&mut self, body: Range<u32>) {
        let (head, Mode::Speculative(feedback)) = (body.start, self.mode) else {
            unreachable!("only speculative code is peeled")
        };
        self.arrive_at(head);
        let (start, second) = (self.b.first_iteration(), self.b.source_label());
        let (assumed, budget) = (self.b.known_tags(), self.shared.inlining_budget);
        let first = core::mem::replace(&mut self.guarded_loop(head).next, second);
        self.begin_carrying(body.clone(), start);
        self.run_iteration(body.clone());
        self.guarded_loop(head).next = first;
        if !self.b.is_named(second) {
            return;
        }
        let mut retyped = self.b.tags_at(second);
        retyped.retain(|known| !assumed.contains(known));
        let mut watched = feedback.loops[&head].locals.iter();
        let settles_tags = watched.any(|it| retyped.iter().any(|(slot, _)| *slot == it.slot));
        let height = self
            .code
            .stacks
            .height(self.code.instructions[head as usize].stack);
        self.b.start_opcode(head, false);
        let invariants = (self.b.can_hoist(start, second))
            .then(|| self.b.bind_peeled_head(start, second, self.slot_at(height)));
        let hoisting_head = invariants.as_ref().map(|_| self.b.position());
        self.shared.peeling = Some(Peeling { hoisting_head });
        self.unload_objects(invariants.is_some());
        match invariants {
            Some(_) => {}
            None if settles_tags => self.b.bind_retyped_head(second),
            None => return self.b.repeat_first(start, second, first),
        }
        let guarded = self.guarded_loop(head);
        (guarded.next, guarded.retyped, guarded.invariants) = (second, retyped, invariants);
        let inside = (head + 1 - self.range.start) as usize..(body.end - self.range.start) as usize;
        self.work.labels[inside].fill(None);
        self.work.pending.clear();
        (self.materialized, self.shared.inlining_budget) = (height, budget);
        self.run_iteration(body);
    }

    fn guarded_loop(&mut self, head: u32) -> &mut GuardedLoop {
        self.work
            .guarded_loops
            .get_mut(&head)
            .expect("its head has been bound")
    }

    /// The label of its head has been bound.
    fn run_iteration(&mut self, body: Range<u32>) {
        self.run_instruction(body.start);
        (body.start + 1..body.end).for_each(|index| self.visit(index));
        self.fall_through_to(body.end);
    }

    /// Goes to the recording code if the guest is to be interrupted, and gives false if this is no guarded loop's head.
    pub(super) fn poll_by_exit(&mut self) -> bool {
        let Some(exit) = self.work.guarded_loops.get(&self.index).map(|it| it.exit) else {
            return false;
        };
        self.b.clobber(super::state::INTERRUPT_FLAG);
        let flag = self.interrupt_flag();
        if self.cargo().is_some() {
            let onwards = self.b.label();
            self.b.branch_expecting(flag, false, onwards, Some(true));
            self.renew_objects(self.index);
            self.b.goto(exit);
            self.b.bind(onwards);
        } else {
            self.guard(flag, false, exit);
        }
        true
    }

    /// Builds the exit of each guarded loop, to its head in the recording code.
    pub(super) fn build_loop_exits(&mut self, feedback: &Feedback) {
        for (head, guarded) in core::mem::take(&mut self.work.guarded_loops) {
            self.b.start_opcode(head, false);
            self.b.bind_exit(guarded.exit);
            for (depth, variable) in self.operand_variables_at(head) {
                self.store_slot(self.slot_at(depth), variable);
            }
            let entry = feedback.loops[&head].entry.get() as u64;
            let entry = self.b.constant(Width::I64, entry);
            self.exit_to(entry);
        }
    }
}
