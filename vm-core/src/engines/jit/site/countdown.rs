//! Code that counts its calls and iterations, and then offers itself to the next tier.

use core::cell::Cell;
use core::mem::offset_of;

use vm_codegen::primitive::{Binary, Condition, Width};

use super::state::JitSite;
use crate::runtime::{Context, HostThunk};

impl JitSite<'_> {
    /// The further argument is 0 for a whole function, and otherwise has the loop's end above its start.
    pub(super) fn count_towards_recording(&mut self, on_countdown: HostThunk, heads_loop: bool) {
        let range = u64::from(self.range.end) << 32 | u64::from(self.range.start);
        let word = if self.is_whole { 0 } else { range };
        self.count_down(&self.function.countdown, on_countdown, word, heads_loop);
    }

    /// `on_countdown` gets the function, `word`, and one past the instruction if that heads a loop. For a loop it
    /// gives the entry to go on at, or 0.
    pub(super) fn count_down(
        &mut self,
        countdown: &Cell<i32>,
        on_countdown: HostThunk,
        word: u64,
        heads_loop: bool,
    ) {
        self.materialize_beneath(self.height(), self.instruction.stack);
        self.floor = self.height();
        self.work.window.clear();
        let before = self.load_absolute(Width::I32, countdown.as_ptr());
        let left = self.b.binary_with(Binary::Sub, before, 1);
        self.store_absolute(countdown.as_ptr(), left);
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
            self.b.constant(Width::I64, word),
            self.b.constant(Width::I64, head),
        ];
        self.call_rust(on_countdown as usize, &arguments, false);
        if heads_loop {
            let entry = self.rust_result(0, Width::I64);
            self.b.branch(entry, false, onwards);
            self.jump_through(offset_of!(Context, arguments));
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
}
