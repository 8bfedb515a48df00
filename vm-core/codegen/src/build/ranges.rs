//! The range of each integer in speculative code, from how it was computed and which tests it has passed.

use super::Builder;
use super::arithmetic::Test;
use super::numbering::Number;
use super::scopes::Scope;
use crate::ir::Value;
use crate::primitive::Width;
use crate::range::Range;

/// How many of a number's notes a lookup reads.
const REACH: usize = 6;

struct Note {
    range: Range,
    width: Width,
    scope: Scope,
    /// One past the index of the number's previous note.
    older: u32,
}

#[derive(Default)]
pub(super) struct Ranges {
    notes: Vec<Note>,
    /// As `Note::older`, by `place_of`.
    newest: Vec<u32>,
}

impl Ranges {
    pub fn reset(&mut self) {
        self.notes.clear();
        self.newest.clear();
    }

    fn note(&self, link: u32) -> Option<&Note> {
        self.notes.get((link as usize).checked_sub(1)?)
    }
}

fn place_of(number: Number) -> Option<usize> {
    match number {
        Number::Constant(_) => None,
        Number::Temporary(index) => Some(2 * index as usize),
        Number::Content(index) => Some(2 * index as usize + 1),
    }
}

impl Builder {
    pub(super) fn range(&self, value: Value) -> Range {
        let width = value.width();
        let noted = |number| {
            let newest = *self.ranges.newest.get(place_of(number)?)?;
            core::iter::successors(self.ranges.note(newest), |it| self.ranges.note(it.older))
                .take(REACH)
                .find(|note| note.width == width && self.scopes.dominates(note.scope))
        };
        match self
            .numbers_values
            .then(|| self.known_number(value))
            .flatten()
        {
            Some(Number::Constant(bits)) => Range::constant(width, bits),
            number => number
                .and_then(noted)
                .map_or(Range::any(width), |it| it.range),
        }
    }

    /// Notes that `value` is in the range that `range` gives, from here on.
    #[inline]
    pub(super) fn bound(&mut self, value: Value, range: impl FnOnce(&Self) -> Range) -> Value {
        if self.is_numbering() && !value.width().is_float() {
            self.bound_in(value, range(self), self.facts.current.scope);
        }
        value
    }

    /// `scope` is the current one, or about to be entered from that.
    fn bound_in(&mut self, value: Value, range: Range, scope: Scope) {
        let (width, before) = (value.width(), self.range(value));
        let range = before.intersection(range);
        let Some(place) = (range != before)
            .then(|| place_of(self.number(value)))
            .flatten()
        else {
            return;
        };
        let Ranges { notes, newest } = &mut self.ranges;
        newest.resize(newest.len().max(place + 1), 0);
        notes.push(Note {
            range,
            width,
            scope,
            older: newest[place],
        });
        newest[place] = notes.len() as u32;
    }

    /// Notes what follows from `test`, which holds in a new scope beneath the current one.
    pub(super) fn bound_by(&mut self, Test { condition, a, b }: Test, scope: Scope) {
        let (width, ranges) = (a.width(), [a, b].map(|side| self.range(side)));
        if width.is_float() {
            return;
        }
        self.bound_in(a, ranges[0].meeting(condition, width, ranges[1]), scope);
        if let Some(swapped) = condition.swapped().filter(|_| b.is_variable()) {
            self.bound_in(b, ranges[1].meeting(swapped, width, ranges[0]), scope);
        }
    }

    /// Whether `test` holds, if the ranges of its sides settle that.
    pub(super) fn outcome_by_range(&self, Test { condition, a, b }: Test) -> Option<bool> {
        let is_integer = !a.width().is_float();
        is_integer.then(|| Range::decide(condition, a.width(), self.range(a), self.range(b)))?
    }

    /// That of what a select gives.
    pub(super) fn range_of_choice(&self, test: Test, yes: Value, no: Value) -> Range {
        let given = |value: Value, Test { condition, a, b }: Test| match value == a {
            true => self.range(a).meeting(condition, a.width(), self.range(b)),
            false => self.range(value),
        };
        given(yes, test).union(given(no, test.holding(false)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Storage;

    #[test]
    fn a_builder_takes_no_more_room_for_having_built_other_code() {
        let mut b = Builder::default();
        let sizes = [(); 3].map(|()| {
            b.reset(1);
            b.number_values();
            let local = b.var(Storage::Slot(0), Width::I64);
            b.bound(local, |_| Range::between(0, 9));
            b.ranges.newest.len()
        });
        assert_eq!(sizes, [4; 3]);
    }
}
