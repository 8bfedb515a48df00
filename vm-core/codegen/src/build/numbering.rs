//! Value numbering, for speculative code. Values with one number are equal, so what has been computed or
//! tested for one of them serves for all.

use hashbrown::HashMap;

use super::Builder;
use super::arithmetic::Test;
use super::scopes::Scope;
use crate::ir::{Inst, Op, Storage, Value};
use crate::primitive::{Condition, Conversion, Width};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Number {
    Constant(u64),
    /// That of the first temporary that had it.
    Temporary(u32),
    /// What a variable was found to hold.
    Content(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    width: Width,
    args: [Number; 2],
}

/// A value that has been computed, loaded or stored.
#[derive(Clone, Copy)]
pub(super) struct Earlier {
    pub value: Value,
    pub number: Number,
    pub scope: Scope,
    pub position: u32,
}

#[derive(Clone, Copy)]
struct Numbered {
    number: Number,
    /// For a variable: where it was seen to have that number, and the end of its last write then.
    scope: Scope,
    written: u32,
}

#[derive(Default)]
pub(super) struct Numbering {
    /// By the index of a variable or a temporary.
    values: Vec<Option<Numbered>>,
    contents: u32,
    results: HashMap<Expression, Earlier>,
    /// Where each test has last held.
    tests: HashMap<(Condition, Width, [Number; 2]), Scope>,
    constants: HashMap<Number, (u64, Scope)>,
}

impl Numbering {
    pub fn reset(&mut self) {
        self.values.clear();
        self.contents = 0;
        self.results.clear();
        self.tests.clear();
        self.constants.clear();
    }
}

impl Builder {
    /// The number of `value`, if anything can be known of it.
    #[inline]
    pub(super) fn known_number(&self, value: Value) -> Option<Number> {
        if !value.is_variable() {
            return Some(Number::Constant(self.bits(value).unwrap_or(0)));
        }
        let numbered = self.numbering.values.get(value.index()).copied().flatten();
        match (self.storage(value)?, self.place_of(value)) {
            (Storage::Pinned(_), _) => None,
            _ if value.width() == Width::V128 => None,
            (_, Some(place)) => numbered
                .filter(|it| it.written == self.writes[place].end)
                .filter(|it| self.scopes.dominates(it.scope))
                .map(|it| it.number),
            _ if !self.is_single(value) => None,
            _ => Some(numbered.map_or(Number::Temporary(value.index() as u32), |it| it.number)),
        }
    }

    #[inline]
    pub(super) fn number(&mut self, value: Value) -> Number {
        self.known_number(value).unwrap_or_else(|| {
            self.numbering.contents += 1;
            let number = Number::Content(self.numbering.contents);
            self.give_number(value, number);
            number
        })
    }

    /// Notes what a variable or a temporary has just been given.
    pub(super) fn give_number(&mut self, value: Value, number: Number) {
        let written = self.place_of(value).map_or(0, |it| self.writes[it].end);
        let values = &mut self.numbering.values;
        if values.len() <= value.index() {
            values.resize(self.graph.vars.len(), None);
        }
        values[value.index()] = Some(Numbered {
            number,
            scope: self.facts.current.scope,
            written,
        });
    }

    /// Whether the code at hand is numbered.
    #[inline]
    pub(super) fn is_numbering(&self) -> bool {
        self.numbers_values && self.reachable
    }

    /// `value`, as it is here.
    pub(super) fn earlier(&mut self, value: Value) -> Earlier {
        Earlier {
            value,
            number: self.number(value),
            scope: self.facts.current.scope,
            position: self.position(),
        }
    }

    /// Whether every path to here has passed it, and has made no call since.
    pub(super) fn is_undisturbed(&self, earlier: &Earlier) -> bool {
        self.scopes.dominates(earlier.scope) && earlier.position >= self.facts.current.last_call
    }

    /// Its value, if that can be used here. A call may move objects, and would have to save it.
    pub(super) fn reuse(&mut self, earlier: &Earlier) -> Option<Value> {
        let is_at_hand = self.is_undisturbed(earlier)
            && earlier.position > self.horizon
            && self.known_number(earlier.value) == Some(earlier.number);
        is_at_hand.then(|| self.snapshot(earlier.value))
    }

    /// The variable that `value` is a copy of, if that still holds it, and otherwise `value`.
    #[inline]
    pub(super) fn uncopied(&self, value: Value) -> Value {
        let copy = self
            .numbers_values
            .then(|| self.reusable_definition(value))
            .flatten();
        match copy.filter(|copy| copy.op == Op::Move) {
            Some(Inst {
                args: [source, ..], ..
            }) if self
                .known_number(source)
                .is_some_and(|it| Some(it) == self.known_number(value)) =>
            {
                source
            }
            _ => value,
        }
    }

    /// As `compute`, for an operation with no effect, whose earlier result will do.
    #[inline]
    pub(super) fn compute_once(&mut self, op: Op, width: Width, args: [Value; 2]) -> Value {
        if self.is_numbering() {
            self.find_or_compute(op, width, args)
        } else {
            self.compute(op, width, &args, 0)
        }
    }

    fn find_or_compute(&mut self, op: Op, width: Width, args: [Value; 2]) -> Value {
        let numbers = args.map(|arg| self.number(arg));
        let expression = Expression {
            op,
            width,
            args: numbers,
        };
        let earlier = self.numbering.results.get(&expression).copied();
        if let Some(value) = earlier.and_then(|earlier| self.reuse(&earlier)) {
            return value;
        }
        let result = self.compute(op, width, &args.map(|arg| self.uncopied(arg)), 0);
        earlier.inspect(|earlier| self.give_number(result, earlier.number));
        let computed = self.earlier(result);
        self.numbering.results.insert(expression, computed);
        if op == Op::Convert(Conversion::Bitcast) {
            let inverse = Expression {
                width: args[0].width(),
                args: [computed.number, numbers[1]],
                ..expression
            };
            let operand = self.earlier(args[0]);
            self.numbering.results.insert(inverse, operand);
        }
        self.memory.derive(op, numbers, computed.number);
        result
    }

    /// Notes that `test` holds in `scope`.
    pub(super) fn note_test(&mut self, Test { condition, a, b }: Test, scope: Scope) {
        let numbers = [a, b].map(|side| self.number(side));
        let Numbering {
            tests, constants, ..
        } = &mut self.numbering;
        tests.insert((condition, a.width(), numbers), scope);
        if let (Condition::Eq, Number::Constant(bits)) = (condition, numbers[1]) {
            constants.insert(numbers[0], (bits, scope));
        }
    }

    /// Whether `test` holds, if that has been noted.
    pub(super) fn noted_outcome(&self, Test { condition, a, b }: Test) -> Option<bool> {
        let numbers = [self.known_number(a)?, self.known_number(b)?];
        let holds = |condition| {
            let scope = self.numbering.tests.get(&(condition, a.width(), numbers));
            scope.is_some_and(|scope| self.scopes.dominates(*scope))
        };
        match holds(condition) {
            true => Some(true),
            false => holds(condition.negated()).then_some(false),
        }
    }

    /// The constant that `value` has been given, or found equal to.
    pub(super) fn noted_bits(&self, value: Value) -> Option<u64> {
        match self.settled(self.known_number(value)?) {
            Number::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The constant that `number` has been found equal to, or else itself.
    pub(super) fn settled(&self, number: Number) -> Number {
        match self.numbering.constants.get(&number) {
            Some(&(bits, scope)) if self.scopes.dominates(scope) => Number::Constant(bits),
            _ => number,
        }
    }
}
