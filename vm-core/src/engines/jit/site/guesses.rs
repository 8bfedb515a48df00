//! Pointers from the table's steady fields. A loop that follows one anew in each iteration first samples it. If it
//! has always been the same, the next version checks that and goes on with a constant, so all that it leads to is invariant.

use vm_codegen::build::{Place, Region};
use vm_codegen::ir::{Label, Value};
use vm_codegen::primitive::{Access, Binary, Condition, Width};

use super::state::{JitSite, Mode};
use crate::engines::jit::feedback::{Guess, Verdict};

impl JitSite<'_> {
    /// After each load of a row, reachable or not.
    #[inline]
    pub(super) fn note_if_steady(&mut self, region: Region, value: Value) {
        if let Region::Field(field) | Region::UniqueField(field) = region
            && self.shared.peeling.is_some()
            && self.spec.steady_fields.contains(&field)
        {
            self.work.steady_values.push(value);
        }
    }

    /// The constant that stands for the base of a load, or else `base`.
    #[inline]
    pub(super) fn guess(&mut self, base: Value) -> Value {
        match self.work.steady_values.iter().position(|it| *it == base) {
            Some(position) if self.b.is_reachable() => self
                .guessed_bits(base, position)
                .map_or(base, |bits| self.b.constant(Width::I64, bits)),
            _ => base,
        }
    }

    fn guessed_bits(&mut self, pointer: Value, position: usize) -> Option<u64> {
        let (Mode::Speculative(feedback), Some(exit)) = (self.mode, self.exit) else {
            return None;
        };
        if let known @ Some(_) = self.b.proven_bits(pointer) {
            return known;
        }
        // A constant would not follow its object.
        let moves = self.spec.value_types.iter().any(|ty| ty.moves);
        if moves || !self.b.is_pristine() || self.b.pointer_in(pointer).is_some() {
            return None;
        }
        let mut guesses = feedback.guesses.borrow_mut();
        let key = (self.index, self.content.clone(), position);
        let guess = guesses
            .entry(key)
            .or_insert_with(|| Guess::new(self.options.speculate_after).into());
        match guess.verdict() {
            Verdict::Always(bits) => {
                self.rely_on(guess, pointer, bits, exit.label);
                return Some(bits);
            }
            Verdict::Unknown if self.is_new_in_each_iteration(pointer) => {
                self.sample(guess, pointer, exit.label)
            }
            _ => {}
        }
        None
    }

    fn is_new_in_each_iteration(&mut self, pointer: Value) -> bool {
        let head = self.shared.peeling.and_then(|it| it.hoisting_head);
        head.is_some_and(|head| !self.b.is_older_than(pointer, head))
            && !self
                .work
                .sampled
                .replace(pointer)
                .is_some_and(|last| self.b.are_equal(last, pointer))
    }

    fn rely_on(&mut self, guess: &Guess, pointer: Value, bits: u64, exit: Label) {
        let (is_usual, holds) = (
            self.b.compare_with(Condition::Eq, pointer, bits),
            self.b.label(),
        );
        self.b.branch_expecting(is_usual, true, holds, Some(true));
        let (flag, yes) = (
            self.unfollowed(&guess.has_failed),
            self.b.constant(Width::I32, 1),
        );
        self.b.store(Access::U8, flag, yes);
        self.leave_by_exit(exit, "the pointer that a steady field has held");
        self.b.bind(holds);
    }

    fn sample(&mut self, guess: &Guess, pointer: Value, exit: Label) {
        let inverse = self.b.binary_with(Binary::Xor, pointer, u64::MAX);
        for (cell, bits) in [(&guess.set, pointer), (&guess.clear, inverse)] {
            let place = self.unfollowed(cell);
            let before = self.b.load(Access::I64, place);
            let all = self.b.binary(Binary::Or, before, bits);
            self.b.store(Access::I64, place, all);
        }
        let (place, onwards) = (self.unfollowed(&guess.samples_left), self.b.label());
        let left = self.b.load(Access::I32, place);
        let has_more = self.b.compare_with(Condition::Ne, left, 0);
        self.b.branch_expecting(has_more, true, onwards, Some(true));
        self.leave_by_exit(exit, "to be replaced, once it has sampled a steady field");
        self.b.bind(onwards);
        let left = self.b.binary_with(Binary::Sub, left, 1);
        self.b.store(Access::I32, place, left);
        // No program can see those stores.
        self.b.mark_pristine();
    }

    /// Only the repeating copy stores there, and that must change no region which the first iteration doesn't.
    fn unfollowed<T>(&mut self, cell: *const T) -> Place {
        Place::at(self.b.address(cell), 0).within(Region::Frame)
    }
}
