//! What earlier checks have shown, so that a later one can be dropped.

use super::Builder;
use super::arithmetic::Test;
use super::holders::HoldersId;
use super::numbering::Number;
use super::scopes::Scope;
use super::tags::{Tags, TagsId};
use crate::ir::{Inst, Op, Value};
use crate::primitive::{Binary, Condition};

/// How many facts a lookup or a join reads before it gives up, which keeps building linear.
const REACH: usize = 40;

/// How deep two expressions are compared.
const DEPTH: u32 = 4;

/// What holds on one path.
#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    /// One past the index of its newest fact, which links to the rest.
    newest: u32,
    pub tags: TagsId,
    pub holders: HoldersId,
    /// These two are for numbering. The second is one past the position of the last call.
    pub scope: Scope,
    pub last_call: u32,
    /// The opcode has changed nothing so far, so it could start again.
    pub is_pristine: bool,
    /// It is an exit's, and so may have left before any write that has been built.
    pub is_exit: bool,
}

struct Fact {
    test: Test,
    /// If it is present, the fact is instead that this temporary is `test.a & test.b`.
    masked: Option<Value>,
    position: u32,
    /// As `Known::newest`.
    rest: u32,
}

#[derive(Default)]
pub(super) struct Facts {
    all: Vec<Fact>,
    pub current: Known,
    pub tags: Tags,
    /// Temporaries that hold a certain constant unless a cold path has run, oldest first.
    expected: Vec<(Value, u64)>,
}

impl Facts {
    pub fn reset(&mut self) {
        self.all.clear();
        self.expected.clear();
        self.tags.reset();
        self.current = Known::default();
    }

    pub fn expect(&mut self, temporary: Value, bits: u64) {
        self.expected.push((temporary, bits));
    }

    fn newest(&self, link: u32) -> Option<&Fact> {
        self.all.get((link as usize).checked_sub(1)?)
    }

    #[inline]
    fn recent(&self) -> impl Iterator<Item = &Fact> {
        core::iter::successors(self.newest(self.current.newest), |fact| {
            self.newest(fact.rest)
        })
        .take(REACH)
    }

    fn common_facts(&self, mut a: u32, mut b: u32) -> u32 {
        for _ in 0..REACH {
            if a == b {
                return a;
            }
            let newer = if a > b { &mut a } else { &mut b };
            *newer = self.all[*newer as usize - 1].rest;
        }
        0
    }
}

impl Builder {
    /// What holds on both of two paths.
    pub(super) fn common(&mut self, a: Known, b: Known) -> Known {
        Known {
            newest: self.facts.common_facts(a.newest, b.newest),
            tags: self.facts.tags.common(a.tags, b.tags),
            holders: self.objects.holders.common(a.holders, b.holders),
            scope: self.scopes.common(a.scope, b.scope),
            last_call: a.last_call.max(b.last_call),
            is_pristine: a.is_pristine && b.is_pristine,
            is_exit: a.is_exit || b.is_exit,
        }
    }

    /// Goes on with what is `known`, in code that has its own way in.
    #[inline]
    pub(super) fn start_scope(&mut self, known: Known) {
        self.facts.current = known;
        if self.numbers_values {
            self.facts.current.scope = self.scopes.add(known.scope);
            self.scopes.enter(self.facts.current.scope);
        }
    }

    /// What is known now, and that `test` holds.
    pub(super) fn known_with(&mut self, test: Test) -> Known {
        let tags = self.tags_with(test);
        if self.numbers_values {
            let scope = self.scopes.add(self.facts.current.scope);
            self.note_test(test, scope);
            self.bound_by(test, scope);
            return Known {
                tags,
                scope,
                ..self.facts.current
            };
        }
        Known {
            tags,
            ..self.with_fact(test, None)
        }
    }

    fn with_fact(&mut self, test: Test, masked: Option<Value>) -> Known {
        let (position, rest) = (self.position(), self.facts.current.newest);
        self.facts.all.push(Fact {
            test,
            masked,
            position,
            rest,
        });
        Known {
            newest: self.facts.all.len() as u32,
            ..self.facts.current
        }
    }

    /// Drops all that is known, since slots have changed in a way that was not noted.
    pub fn forget_facts(&mut self) {
        self.expose_objects();
        self.start_scope(Known {
            last_call: self.facts.current.last_call,
            ..Known::default()
        });
    }

    /// Takes it as a fact that `boolean` is not zero.
    pub fn assume(&mut self, boolean: Value) {
        if boolean.is_variable() && self.reachable {
            let test = self.test(boolean);
            self.assume_test(test);
        }
    }

    pub(super) fn assume_test(&mut self, test: Test) {
        let known = self.known_with(test);
        self.start_scope(known);
    }

    /// `value & mask`, which is computed only if no earlier result is at hand.
    pub(super) fn masked(&mut self, value: Value, mask: Value) -> Value {
        let now = self.position();
        let earlier = self
            .facts
            .recent()
            .take_while(|fact| fact.position > self.horizon)
            .find_map(|fact| {
                fact.masked.filter(|_| {
                    self.is_one_value((fact.test.b, now), (mask, now))
                        && self.same((fact.test.a, fact.position), (value, now), 0)
                })
            });
        earlier.unwrap_or_else(|| {
            let result = self.compute(Op::Binary(Binary::And), value.width(), &[value, mask], 0);
            if self.reachable {
                let test = Test {
                    condition: Condition::AnyBits,
                    a: value,
                    b: mask,
                };
                self.facts.current = self.with_fact(test, Some(result));
            }
            result
        })
    }

    /// Whether `test` holds, if that is known.
    #[inline]
    pub(super) fn recall(&self, test: Test) -> Option<bool> {
        if self.numbers_values {
            let outcome = self.noted_outcome(test).or_else(|| self.deduce(test));
            return outcome.or_else(|| self.outcome_by_range(test));
        }
        let (now, negated) = (self.position(), test.condition.negated());
        let deciding = self.facts.recent().find(|fact| {
            fact.masked.is_none()
                && (fact.test.condition == test.condition || fact.test.condition == negated)
                && self.same((fact.test.b, fact.position), (test.b, now), DEPTH)
                && self.same((fact.test.a, fact.position), (test.a, now), DEPTH)
        });
        deciding
            .map(|fact| fact.test.condition == test.condition)
            .or_else(|| self.deduce(test))
    }

    /// Whether a test against a constant holds, if its other side is known to be some constant.
    fn deduce(&self, test: Test) -> Option<bool> {
        if !self.deduces && !self.numbers_values {
            return None;
        }
        let b = self.bits(test.b)?;
        Some(
            test.condition
                .evaluate(test.a.width(), self.proven_bits(test.a)?, b),
        )
    }

    /// The constant that a test has shown `value` to be.
    pub fn proven_bits(&self, value: Value) -> Option<u64> {
        let now = self.position();
        self.known_tag(value).or_else(|| {
            if self.numbers_values {
                return self.noted_bits(value);
            }
            let equal = self.facts.recent().find(|fact| {
                fact.masked.is_none()
                    && fact.test.condition == Condition::Eq
                    && !fact.test.b.is_variable()
                    && self.same((fact.test.a, fact.position), (value, now), 0)
            })?;
            self.bits(equal.test.b)
        })
    }

    /// The constant that `value` is, unless a cold path has run.
    #[inline]
    pub(super) fn usual_bits(&self, value: Value) -> Option<u64> {
        if !self.deduces {
            return None;
        }
        let (origin, _) = self.origin(value, self.position());
        let mut recent = self.facts.expected.iter().rev().take(REACH);
        self.bits(origin)
            .or_else(|| Some(recent.find(|(it, _)| *it == origin)?.1))
    }

    /// Whether `test` holds, unless a cold path has run.
    #[inline]
    pub(super) fn expectation(&self, Test { condition, a, b }: Test) -> Option<bool> {
        Some(condition.evaluate(a.width(), self.usual_bits(a)?, self.bits(b)?))
    }

    /// Whether two values, each as an instruction at its position saw it, must be equal.
    pub(super) fn same(&self, a: (Value, u32), b: (Value, u32), depth: u32) -> bool {
        if self.is_one_value(a, b) {
            return true;
        }
        let (a, b) = (self.origin(a.0, a.1), self.origin(b.0, b.1));
        if self.is_one_value(a, b) {
            return true;
        }
        let (Some(p), Some(q)) = (self.defined_at(a.0, a.1), self.defined_at(b.0, b.1)) else {
            return false;
        };
        let (x, y) = (&self.graph.insts[p as usize], &self.graph.insts[q as usize]);
        depth > 0
            && x.op == y.op
            && a.0.width() == b.0.width()
            && matches!(x.op, Op::Unary(_) | Op::Binary(_) | Op::Convert(_))
            && (0..2).all(|arg| self.same((x.args[arg], p), (y.args[arg], q), depth - 1))
    }

    fn is_one_value(&self, (a, p): (Value, u32), (b, q): (Value, u32)) -> bool {
        if !a.is_variable() {
            return a.width() == b.width() && !b.is_variable() && self.bits(a) == self.bits(b);
        }
        a == b && self.is_unchanged_since(a, p.min(q)) && (p == q || self.is_single(a))
    }

    /// The position of the instruction that gave `value` what an instruction at `at` sees.
    #[inline]
    fn defined_at(&self, value: Value, at: u32) -> Option<u32> {
        let position = match self.place_of(value) {
            None if value.is_variable() => self.graph.vars[value.index()].definition,
            None => return None,
            Some(_) if self.facts.current.is_exit => return None,
            Some(place) => {
                let write = self.writes[place];
                let holds = write.certain && write.end > self.block_start && write.end <= at;
                holds.then(|| write.end - 1)?
            }
        };
        (self.graph.insts.get(position as usize)?.dst == value).then_some(position)
    }

    pub(super) fn definition(&self, value: Value, at: u32) -> Option<&Inst> {
        self.defined_at(value, at)
            .map(|position| &self.graph.insts[position as usize])
    }

    /// Follows copies back from `value`. What it finds may since have changed or died.
    #[inline]
    pub(super) fn origin(&self, mut value: Value, mut at: u32) -> (Value, u32) {
        for _ in 0..DEPTH {
            let Some(position) = self.defined_at(value, at) else {
                break;
            };
            let inst = &self.graph.insts[position as usize];
            if !matches!(inst.op, Op::Move) || !self.is_single(inst.args[0]) {
                break;
            }
            (value, at) = (inst.args[0], position);
        }
        (value, at)
    }

    /// The constant that `variable` is known to hold, or else `variable`.
    #[inline]
    pub fn known_value(&mut self, variable: Value) -> Value {
        if let Some(tag) = self.known_tag(variable) {
            return self.constant(variable.width(), tag);
        }
        if self.numbers_values
            && let Some(Number::Constant(bits)) = self.known_number(variable)
        {
            return self.constant(variable.width(), bits);
        }
        match self.definition(variable, self.position()) {
            Some(inst) if matches!(inst.op, Op::Move) && !inst.args[0].is_variable() => {
                inst.args[0]
            }
            _ => variable,
        }
    }
}
