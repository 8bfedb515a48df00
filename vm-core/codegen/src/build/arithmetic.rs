//! Operations on values, with constant folding and the fusions that need no control flow.

use super::Builder;
use crate::ir::{Op, Value};
use crate::primitive::{Access, Binary, Condition, Conversion, Unary, Width};
use crate::range::Range;

/// How far `two_valued` looks through the operations on a comparison's result.
const BOXING_DEPTH: u32 = 4;

/// A comparison that a branch or a select makes itself.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub condition: Condition,
    pub a: Value,
    pub b: Value,
}

impl Test {
    pub fn holding(self, holds: bool) -> Self {
        if holds {
            self
        } else {
            Self {
                condition: self.condition.negated(),
                ..self
            }
        }
    }
}

/// That of a power of two, by which multiplying gives what dividing would.
fn exact_reciprocal(width: Width, bits: u64) -> Option<u64> {
    let reciprocal = f64::from_bits(bits).recip();
    let is_power = bits << 12 == 0 && f64::from_bits(bits).is_normal() && reciprocal.is_normal();
    (width == Width::F64 && is_power).then(|| reciprocal.to_bits())
}

impl Builder {
    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        match self.bits(a).and_then(|bits| op.evaluate(a.width(), bits)) {
            Some(bits) => self.constant(a.width(), bits),
            None => self.compute_once(Op::Unary(op), a.width(), [a, Value::NONE]),
        }
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let width = a.width();
        let simpler = match (self.bits(a), self.bits(b)) {
            (Some(x), Some(y)) => op
                .evaluate(width, x, y)
                .map(|bits| self.constant(width, bits)),
            (Some(_), None) if op.commutes() => Some(self.binary(op, b, a)),
            (None, Some(bits)) if !width.is_float() => self.with_constant(op, a, bits),
            (None, Some(bits)) if op == Binary::FloatDiv => exact_reciprocal(width, bits)
                .map(|reciprocal| self.binary_with(Binary::FloatMul, a, reciprocal)),
            (None, None) if op == Binary::Add => {
                self.scaled_sum(a, b).or_else(|| self.scaled_sum(b, a))
            }
            _ => None,
        };
        let result = simpler.unwrap_or_else(|| match op {
            // Taking a boxed value apart is what opcodes repeat most.
            Binary::And if self.learns && !self.numbers_values && !b.is_variable() => {
                self.masked(a, b)
            }
            _ => self.compute_once(Op::Binary(op), width, [a, b]),
        });
        self.bound(result, |it| {
            Range::binary(op, width, it.range(a), it.range(b))
        })
    }

    /// `binary` with a constant on the right.
    pub fn binary_with(&mut self, op: Binary, a: Value, bits: u64) -> Value {
        let b = self.constant(if op.is_shift() { Width::I32 } else { a.width() }, bits);
        self.binary(op, a, b)
    }

    fn with_constant(&mut self, op: Binary, a: Value, bits: u64) -> Option<Value> {
        use Binary::*;
        let width = a.width();
        if let Some(tag) = self.tag_of_pointer(op, a, bits) {
            return Some(self.constant(width, tag));
        }
        let are_natural = || self.range(a).is_natural() && width.signed(bits) >= 0;
        match op {
            Add | Or | Xor if bits == 0 => Some(a),
            And if bits == width.mask() || self.possible_bits(a) & !bits == 0 => Some(a),
            _ if op.is_shift() && bits.is_multiple_of(width.bits().into()) => Some(a),
            Sub => Some(self.binary_with(Add, a, bits.wrapping_neg())),
            Mul if bits.is_power_of_two() => Some(self.binary_with(Shl, a, bits.ilog2().into())),
            Mul if matches!(bits, 3 | 5 | 9) => {
                let shift = bits.ilog2() as u8;
                Some(self.compute_once(Op::Sum { shift }, width, [a, a]))
            }
            DivSigned if are_natural() => self.divide(DivUnsigned, a, bits),
            RemSigned if are_natural() => self.divide(RemUnsigned, a, bits),
            DivSigned | DivUnsigned | RemSigned | RemUnsigned => self.divide(op, a, bits),
            _ => None,
        }
    }

    fn scaled_sum(&mut self, base: Value, scaled: Value) -> Option<Value> {
        let inst = self
            .reusable_definition(scaled)
            .filter(|inst| matches!(inst.op, Op::Binary(Binary::Shl)))?;
        let shift = self.bits(inst.args[1]).filter(|shift| *shift <= 3)? as u8;
        Some(self.compute_once(Op::Sum { shift }, base.width(), [base, inst.args[0]]))
    }

    /// The bits that may be set in `value`.
    fn possible_bits(&self, value: Value) -> u64 {
        let (value, at) = self.origin(value, self.position());
        match self.definition(value, at).map(|inst| inst.op) {
            Some(Op::Compare(_)) => 1,
            Some(Op::Load {
                access: Access::U8, ..
            }) => 0xff,
            Some(Op::Load {
                access: Access::U16,
                ..
            }) => 0xffff,
            _ => u64::MAX,
        }
    }

    /// `value`, without the operations on bits that a store by `access` ignores.
    pub(super) fn without_narrowing(&self, access: Access, mut value: Value) -> Value {
        let stored = u64::MAX >> (64 - 8 * access.bytes().min(8));
        while let Some(inst) = self.reusable_definition(value) {
            let keeps_stored_bits = match inst.op {
                Op::Binary(Binary::And) => self
                    .bits(inst.args[1])
                    .is_some_and(|m| m & stored == stored),
                Op::Convert(Conversion::Wrap) => true,
                Op::Convert(Conversion::Bitcast) => self.numbers_values && access == Access::I64,
                Op::Unary(Unary::Extend8) => access.bytes() == 1,
                Op::Unary(Unary::Extend16) => access.bytes() <= 2,
                _ => false,
            };
            if !keeps_stored_bits {
                break;
            }
            value = inst.args[0];
        }
        value
    }

    pub fn convert(&mut self, how: Conversion, to: Width, a: Value) -> Value {
        let folded = |bits| {
            how.evaluate(bits)
                .or_else(|| how.evaluate_with_double([a.width(), to], bits))
        };
        if let Some(bits) = self.bits(a).and_then(folded) {
            return self.constant(to, bits);
        }
        let (origin, _) = self.origin(a, self.position());
        if let Some(inst) = self.reusable_definition(origin) {
            let undone = matches!(
                (how, inst.op),
                (Conversion::Bitcast, Op::Convert(Conversion::Bitcast))
                    | (
                        Conversion::Wrap,
                        Op::Convert(Conversion::SignExtend | Conversion::ZeroExtend)
                    )
            );
            if undone {
                return self.snapshot(inst.args[0]);
            }
        }
        self.graph.has_bitcasts |= how == Conversion::Bitcast && to.is_wide();
        let result = self.compute_once(Op::Convert(how), to, [a, Value::NONE]);
        self.bound(result, |it| it.range(a).converted(how, to))
    }

    /// A value's bits as an `I64`.
    pub fn widened(&mut self, value: Value) -> Value {
        match value.width() {
            Width::I64 => value,
            Width::I32 => self.convert(Conversion::ZeroExtend, Width::I64, value),
            Width::F64 => self.convert(Conversion::Bitcast, Width::I64, value),
            Width::F32 => {
                let bits = self.convert(Conversion::Bitcast, Width::I32, value);
                self.widened(bits)
            }
            Width::V128 | Width::Empty => unreachable!("a vector is no word"),
        }
    }

    /// The `I32` that an `I64` has been extended from with zeros, if that is known and at hand.
    pub fn unwidened(&self, value: Value) -> Option<Value> {
        let definition = self.reusable_definition(value)?;
        (definition.op == Op::Convert(Conversion::ZeroExtend)).then_some(definition.args[0])
    }

    /// Undoes `widened`.
    pub fn narrowed(&mut self, bits: Value, width: Width) -> Value {
        let bits = if width.is_wide() {
            bits
        } else {
            self.convert(Conversion::Wrap, Width::I32, bits)
        };
        if width.is_float() {
            self.convert(Conversion::Bitcast, width, bits)
        } else {
            bits
        }
    }

    pub fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        let width = a.width();
        let mut test = Test { condition, a, b };
        match (self.bits(a), self.bits(b), condition.swapped()) {
            (Some(x), Some(y), _) => return self.boolean(condition.evaluate(width, x, y)),
            (Some(_), None, Some(swapped)) => return self.compare(swapped, b, a),
            (None, Some(bits), _) => {
                if let Some((cause, outcomes)) = self.two_valued(a, BOXING_DEPTH) {
                    return match outcomes.map(|outcome| condition.evaluate(width, outcome, bits)) {
                        [true, false] => cause,
                        [false, true] => self.not(cause),
                        [always, _] => self.boolean(always),
                    };
                }
                if bits == 0 {
                    test = self.bit_test(test);
                }
            }
            _ => {}
        }
        match self.recall(test) {
            Some(holds) => self.boolean(holds),
            None => self.compute(
                Op::Compare(test.condition),
                Width::I32,
                &[self.uncopied(test.a), self.uncopied(test.b)],
                0,
            ),
        }
    }

    /// `compare` with a constant on the right.
    pub fn compare_with(&mut self, condition: Condition, a: Value, bits: u64) -> Value {
        let b = self.constant(a.width(), bits);
        self.compare(condition, a, b)
    }

    fn boolean(&mut self, holds: bool) -> Value {
        self.constant(Width::I32, holds.into())
    }

    /// Turns `a & b == 0` into one test.
    fn bit_test(&self, with_zero: Test) -> Test {
        let condition = match with_zero.condition {
            Condition::Eq => Condition::NoBits,
            Condition::Ne => Condition::AnyBits,
            _ => return with_zero,
        };
        match self.reusable_definition(with_zero.a) {
            Some(inst) if matches!(inst.op, Op::Binary(Binary::And)) => Test {
                condition,
                a: inst.args[0],
                b: inst.args[1],
            },
            _ => with_zero,
        }
    }

    fn not(&mut self, boolean: Value) -> Value {
        let Test { condition, a, b } = self.test(boolean).holding(false);
        self.compute(Op::Compare(condition), Width::I32, &[a, b], 0)
    }

    /// A comparison's result that decides `value`, and what `value` is when that is 1 and 0.
    /// This is how a branch sees through a boxed boolean.
    fn two_valued(&mut self, value: Value, depth: u32) -> Option<(Value, [u64; 2])> {
        if !value.is_variable() {
            return None;
        }
        let position = self.graph.vars[value.index()].definition;
        let inst = *self
            .graph
            .insts
            .get(position as usize)
            .filter(|_| position >= self.horizon)?;
        let [a, b, c, d] = inst.args;
        let depth = depth.checked_sub(1)?;
        match inst.op {
            Op::Compare(_) => Some((value, [1, 0])),
            Op::Select(condition) => {
                let outcomes = [self.bits(c)?, self.bits(d)?];
                self.reusable_definition(value)?;
                Some((
                    self.compute(Op::Compare(condition), Width::I32, &[a, b], 0),
                    outcomes,
                ))
            }
            Op::Binary(op) => {
                let bits = self.bits(b)?;
                let (cause, [yes, no]) = self.two_valued(a, depth)?;
                let apply = |outcome| op.evaluate(a.width(), outcome, bits);
                Some((cause, [apply(yes)?, apply(no)?]))
            }
            Op::Convert(how) => {
                let (cause, [yes, no]) = self.two_valued(a, depth)?;
                Some((cause, [how.evaluate(yes)?, how.evaluate(no)?]))
            }
            _ => None,
        }
    }

    /// The test of whether `boolean` is not zero.
    pub(super) fn test(&mut self, boolean: Value) -> Test {
        if let Some(inst) = self.reusable_definition(boolean)
            && let Op::Compare(condition) = inst.op
        {
            return Test {
                condition,
                a: inst.args[0],
                b: inst.args[1],
            };
        }
        Test {
            condition: Condition::Ne,
            a: boolean,
            b: self.constant(boolean.width(), 0),
        }
    }

    pub fn select(&mut self, boolean: Value, yes: Value, no: Value) -> Value {
        if let Some(bits) = self.bits(boolean) {
            return if bits != 0 { yes } else { no };
        }
        let test @ Test { condition, a, b } = self.test(boolean);
        let result = self.compute(Op::Select(condition), yes.width(), &[a, b, yes, no], 0);
        self.bound(result, |it| it.range_of_choice(test, yes, no))
    }
}
