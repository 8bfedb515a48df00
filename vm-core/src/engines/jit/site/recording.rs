//! Code that records which ways its branches go, and that speculative code can come back into.

use core::cell::Cell;

use vm_codegen::build::{Place, Region};
use vm_codegen::ir::Value;
use vm_codegen::primitive::{Access, Binary, Condition, Width};

use super::state::{JitSite, Mode};
use crate::engines::jit::feedback::{Feedback, note_target};
use crate::runtime::{Context, Function, HostThunk};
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
        self.count_down(feedback, on_countdown, true);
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
            self.count_down(feedback, on_countdown, false);
        }
    }

    /// `on_countdown` gets the function, the feedback, and one past the instruction if that heads a loop. For a loop it
    /// gives the entry to go on at, or 0.
    fn count_down(&mut self, feedback: &Feedback, on_countdown: HostThunk, heads_loop: bool) {
        self.materialize_beneath(self.height(), self.instruction.stack);
        self.floor = self.height();
        self.work.window.clear();
        let before = self.load_absolute(Width::I32, feedback.countdown.as_ptr());
        let left = self.b.binary_with(Binary::Sub, before, 1);
        self.store_absolute(feedback.countdown.as_ptr(), left);
        let (onwards, is_due) = (
            self.b.label(),
            self.b.compare_with(Condition::LeSigned, left, 0),
        );
        self.b.branch(is_due, false, onwards);
        let head = if heads_loop {
            u64::from(self.index) + 1
        } else {
            0
        };
        let arguments = [
            self.b.address(self.function),
            self.b.address(feedback),
            self.b.constant(Width::I64, head),
        ];
        self.call_rust(on_countdown as usize, &arguments, false);
        if heads_loop {
            let entry = self.rust_result(0, Width::I64);
            self.b.branch(entry, false, onwards);
            self.jump_through(core::mem::offset_of!(Context, arguments));
        }
        self.b.bind(onwards);
    }

    /// Goes on in other code of this function, whose address is at `offset` in the context.
    pub(super) fn jump_through(&mut self, offset: usize) {
        let word = self
            .b
            .address(self.options.context.wrapping_byte_add(offset));
        self.b.pass(self.options.convention.callee, word);
        self.b.tail_call();
    }

    pub(super) fn record_branch(&mut self, feedback: &Feedback, branch: usize, boolean: Value) {
        let flags = self.b.address(feedback.flags(branch));
        match (self.b.is_reachable(), self.b.is_pristine()) {
            (true, true) => self.b.flag_outcome(boolean, flags),
            // It is too late for a guard there.
            _ => feedback.assume_both(branch),
        }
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
