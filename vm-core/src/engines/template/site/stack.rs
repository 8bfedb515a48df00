//! The operand stack and its cache.

use smallvec::SmallVec;

use super::cpu::Cpu;
use crate::engines::template::registers::TosState;
use vm_codegen::build::Place;
use vm_codegen::ir::{Storage, Value};
use vm_codegen::primitive::{Condition, Width};

/// The slot that is `index` slots past `base`. From `sp` on, those are the cached operands'.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub base: Value,
    pub index: i32,
}

impl Slot {
    pub fn place(self) -> Place {
        Place::at(self.base, 8 * self.index)
    }

    pub fn after(self, slots: usize) -> Self {
        Self {
            index: self.index + slots as i32,
            ..self
        }
    }
}

impl Cpu<'_> {
    /// The first slot past the operands that are in memory.
    pub(super) fn first_cached(&self) -> Slot {
        Slot {
            base: self.sp,
            index: 0,
        }
    }

    pub(super) fn address_of(&mut self, slot: Slot) -> Value {
        self.plus(slot.base, 8 * slot.index)
    }

    /// The registers of the cached operands, deepest first.
    pub(super) fn cached(&mut self) -> SmallVec<[Value; 4]> {
        let classes = self.cache.floats().map(usize::from).enumerate();
        let pin = |(place, class): (usize, usize)| {
            let width = [Width::I64, Width::F64][class];
            self.pin(self.registers.cache[class][place], width)
        };
        classes.map(pin).collect()
    }

    pub(super) fn operand(&mut self, slot: Slot, width: Width) -> Value {
        let Ok(place) = usize::try_from(slot.index) else {
            return self.b.load(width.access(), slot.place());
        };
        let word = self.cached()[place];
        if word.width().is_float() && width.is_float() {
            return self.pin(self.registers.cache[1][place], width);
        }
        let bits = self.b.widened(word);
        self.b.narrowed(bits, width)
    }

    /// Copies the cached operands to their slots, and keeps them cached.
    pub(super) fn write_back(&mut self) {
        for (place, value) in self.cached().into_iter().enumerate() {
            self.store_word(self.first_cached().after(place).place(), value);
        }
    }

    /// Undoes a call's damage to the cache, after `write_back`.
    pub(super) fn read_back(&mut self) {
        for (place, register) in self.cached().into_iter().enumerate() {
            let slot = self.first_cached().after(place);
            let value = self.b.load(register.width().access(), slot.place());
            self.b.set(register, value);
        }
    }

    /// Empties the cache. No path has left yet.
    pub(super) fn spill(&mut self) {
        self.cache = self.replace(self.first_cached().after(self.cache.len()), &[], 0);
    }

    /// Replaces the operands from `floor` up with `outputs`, and gives the state that this leaves,
    /// with at most `depth` operands cached.
    pub(super) fn replace(&mut self, floor: Slot, outputs: &[Value], depth: usize) -> TosState {
        let mut values = self.cached();
        values.truncate(floor.index.max(0) as usize);
        values.extend_from_slice(outputs);
        let first = Slot {
            index: floor.index.min(0),
            ..floor
        };
        let stored = values.len().saturating_sub(depth);
        for (position, &value) in values[..stored].iter().enumerate() {
            self.store_word(first.after(position).place(), value);
        }
        let after = self.fill_cache(&mut values[stored..]);
        let top = self.address_of(first.after(stored));
        self.b.set(self.sp, top);
        after
    }

    fn fill_cache(&mut self, values: &mut [Value]) -> TosState {
        let cache = self.registers.cache;
        let register =
            |place: usize, value: Value| cache[usize::from(value.width().is_float())][place];
        if let [first, second] = values
            && self.b.storage(*second) == Some(Storage::Pinned(register(0, *first)))
        {
            *second = self.b.snapshot(*second);
        }
        let mut after = TosState::EMPTY;
        for (place, &value) in values.iter().enumerate() {
            let target = self.pin(register(place, value), value.width());
            self.b.set(target, value);
            after = after.pushed(value.width().is_float());
        }
        after
    }

    /// Cuts the stack back to `onto`, and pushes the words from `start` to `end`. The cache is
    /// empty, and no temporary is used afterwards.
    pub(super) fn push_words(&mut self, onto: Value, start: Value, end: Value) {
        if !self.b.is_reachable() {
            return;
        }
        let [cursor, limit] = self.registers.cache[0].map(|reg| self.pin(reg, Width::I64));
        self.b.set(cursor, start);
        self.b.set(limit, end);
        self.b.set(self.sp, onto);
        let (again, done) = (self.b.source_label(), self.b.label());
        let has_more = self.b.compare(Condition::LtUnsigned, cursor, limit);
        self.b.branch(has_more, false, done);
        self.b.bind_loop_head(again);
        let word = self.read(cursor, 0);
        self.write(self.sp, 0, word);
        self.advance(self.sp, 8);
        self.advance(cursor, 8);
        let has_more = self.b.compare(Condition::LtUnsigned, cursor, limit);
        self.b.branch(has_more, true, again);
        self.b.bind(done);
    }

    pub(super) fn advance(&mut self, register: Value, bytes: i32) {
        let moved = self.plus(register, bytes);
        self.b.set(register, moved);
    }
}
