//! Code that records which ways its branches go, and that speculative code can come back into.

use core::cell::Cell;

use vm_codegen::build::{Place, Region};
use vm_codegen::ir::Value;
use vm_codegen::primitive::{Access, Binary, Condition, Width};

use super::state::{JitSite, Mode};
use crate::engines::jit::feedback::{Feedback, note_target};
use crate::runtime::{Function, HostThunk};
use crate::spec::{Properties, Role};

impl JitSite<'_> {
    /// At a loop's head, before its fuel is paid.
    pub(super) fn record_iteration(&mut self, feedback: &Feedback, on_countdown: HostThunk) {
        for local in &feedback.loops[&self.index].locals {
            let tag = self.read_slot(local.slot as usize);
            let above = self.b.binary_with(Binary::Shl, tag, 32);
            let both = self.b.binary(Binary::Or, above, tag);
            let bits = self.b.binary_with(Binary::Xor, both, u64::MAX << 32);
            let earlier = self.load_absolute(Width::I64, local.bits.as_ptr());
            let all = self.b.binary(Binary::Or, earlier, bits);
            self.store_absolute(local.bits.as_ptr(), all);
        }
        self.count_towards_speculation(feedback, on_countdown, true);
    }

    /// Puts every operand in its variable, for an instruction that may have guards elsewhere.
    pub(super) fn admit_exits(&mut self) {
        let Mode::Recording(feedback, on_countdown) = self.mode else {
            return;
        };
        if self.op.role == Role::Computes {
            self.materialize_beneath(self.height(), self.instruction.stack);
            self.b.side_entry();
        }
        if self.op.can(Properties::RETURNS | Properties::TAIL_CALLS) {
            self.count_towards_speculation(feedback, on_countdown, false);
        }
    }

    /// The further argument is the feedback.
    fn count_towards_speculation(
        &mut self,
        feedback: &Feedback,
        on_countdown: HostThunk,
        heads_loop: bool,
    ) {
        let word = core::ptr::from_ref(feedback).expose_provenance() as u64;
        self.count_down(&feedback.countdown, on_countdown, word, heads_loop);
    }

    pub(super) fn record_branch(&mut self, feedback: &Feedback, branch: usize, boolean: Value) {
        let flags = self.b.address(feedback.flags(branch));
        match (self.b.is_reachable(), self.b.is_pristine()) {
            (true, true) => self.b.flag_outcome(boolean, flags),
            // It is too late for a guard there.
            _ => feedback.assume_both(branch),
        }
    }

    pub(super) fn record_choice(&mut self, feedback: &Feedback, branch: usize, boolean: Value) {
        let (condition, _, other) = self.b.comparison_of(boolean, true);
        let is_of_tag =
            matches!(condition, Condition::Eq | Condition::Ne) && self.b.bits(other).is_some();
        if is_of_tag && self.b.bits(boolean).is_none() {
            return self.record_branch(feedback, branch, boolean);
        }
        feedback.flags(branch);
        feedback.assume_both(branch);
    }

    pub(super) fn record_fallback(&mut self) {
        if let (Mode::Recording(feedback, _), None) = (self.mode, self.cache_site()) {
            self.set_flag(&feedback.instruction(self.index).has_fallen_back);
        }
    }

    pub(super) fn record_target(&mut self, callee: Value, is_tail: bool) {
        let Mode::Recording(feedback, _) = self.mode else {
            return;
        };
        let Some(site) = feedback.calls.get(&self.index) else {
            return;
        };
        let place = Place::at(callee, core::mem::offset_of!(Function, stamp) as i32);
        let stamp = self.b.load(Access::I64, place);
        let last = self.load_absolute(Width::I64, site.last[usize::from(is_tail)].as_ptr());
        let (is_last, onwards) = (self.b.compare(Condition::Eq, stamp, last), self.b.label());
        self.b.branch(is_last, true, onwards);
        let is_tail = self.b.constant(Width::I64, is_tail.into());
        let arguments = [self.b.address(site), callee, is_tail];
        self.call_runtime(note_target as *const () as usize, &arguments);
        self.b.bind(onwards);
    }

    pub(super) fn set_flag(&mut self, flag: *const Cell<bool>) {
        let (flag, yes) = (self.b.address(flag), self.b.constant(Width::I32, 1));
        self.b
            .store(Access::U8, Place::at(flag, 0).within(Region::Runtime), yes);
    }

    pub(super) fn store_absolute<T>(&mut self, pointer: *const T, value: Value) {
        let address = self.b.address(pointer);
        self.b.store(
            value.width().access(),
            Place::at(address, 0).within(Region::Runtime),
            value,
        );
    }
}
