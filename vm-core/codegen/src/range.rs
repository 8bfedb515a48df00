//! The least and the greatest value that an integer can have, and what the primitives make of those.

use crate::primitive::{Access, Binary, Condition, Conversion, Width};

/// Both ends are included, and are signed in the value's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    low: i64,
    high: i64,
}

impl Range {
    pub fn any(width: Width) -> Self {
        let high = (width.mask() >> 1) as i64;
        Self { low: !high, high }
    }

    pub fn constant(width: Width, bits: u64) -> Self {
        let value = width.signed(bits);
        Self {
            low: value,
            high: value,
        }
    }

    pub fn between(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    /// Nothing is known if an end does not fit.
    fn new(width: Width, low: i128, high: i128) -> Self {
        let any = Self::any(width);
        match low >= any.low.into() && high <= any.high.into() && low <= high {
            true => Self {
                low: low as i64,
                high: high as i64,
            },
            false => any,
        }
    }

    fn ends(self) -> [i128; 2] {
        [self.low.into(), self.high.into()]
    }

    pub fn is_natural(self) -> bool {
        self.low >= 0
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    /// Where they have nothing in common, the code can't run, and either will do.
    pub fn intersection(self, other: Self) -> Self {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        if low <= high {
            Self { low, high }
        } else {
            self
        }
    }

    pub fn loaded(access: Access) -> Self {
        let (low, high) = match access {
            Access::I8 => (i8::MIN.into(), i8::MAX.into()),
            Access::U8 => (0, u8::MAX.into()),
            Access::I16 => (i16::MIN.into(), i16::MAX.into()),
            Access::U16 => (0, u16::MAX.into()),
            _ => return Self::any(access.width()),
        };
        Self { low, high }
    }

    pub fn converted(self, how: Conversion, to: Width) -> Self {
        let [low, high] = self.ends();
        match how {
            Conversion::ZeroExtend if !self.is_natural() => Self::new(to, 0, u32::MAX.into()),
            Conversion::Wrap | Conversion::SignExtend | Conversion::ZeroExtend => {
                Self::new(to, low, high)
            }
            _ => Self::any(to),
        }
    }

    pub fn binary(op: Binary, width: Width, a: Self, b: Self) -> Self {
        let ([a_low, a_high], [b_low, b_high]) = (a.ends(), b.ends());
        let shift = (b.low == b.high).then(|| b.low as u32 % width.bits());
        let are_natural = a.is_natural() && b.is_natural();
        let (low, high) = match (op, shift) {
            (Binary::Add, _) => (a_low + b_low, a_high + b_high),
            (Binary::Sub, _) => (a_low - b_high, a_high - b_low),
            (Binary::Mul, _) => {
                let mut all = [
                    a_low * b_low,
                    a_low * b_high,
                    a_high * b_low,
                    a_high * b_high,
                ];
                all.sort_unstable();
                (all[0], all[3])
            }
            (Binary::And, _) if are_natural => (0, a_high.min(b_high)),
            (Binary::And, _) if a.is_natural() => (0, a_high),
            (Binary::And, _) if b.is_natural() => (0, b_high),
            (Binary::Or | Binary::Xor, _) if are_natural => (
                0,
                (a_high.max(b_high) as u128 + 1).next_power_of_two() as i128 - 1,
            ),
            (Binary::Shl, Some(shift)) => (a_low << shift, a_high << shift),
            (Binary::ShrUnsigned, Some(shift @ 1..)) if !a.is_natural() => {
                (0, (width.mask() >> shift).into())
            }
            (Binary::ShrSigned | Binary::ShrUnsigned, Some(shift)) => {
                (a_low >> shift, a_high >> shift)
            }
            (Binary::RemUnsigned, _) if b.low > 0 => (0, b_high - 1),
            (Binary::RemSigned, _) if b.low > 0 => {
                (a_low.clamp(1 - b_high, 0), a_high.clamp(0, b_high - 1))
            }
            (Binary::DivSigned | Binary::DivUnsigned, _) if are_natural && b.low > 0 => {
                (a_low / b_high, a_high / b_low)
            }
            _ => return Self::any(width),
        };
        Self::new(width, low, high)
    }

    /// What is left of this range for a value that meets `condition` with one of `other`.
    pub fn meeting(self, condition: Condition, width: Width, other: Self) -> Self {
        use Condition::*;
        let ([low, high], [other_low, other_high]) = (self.ends(), other.ends());
        let (low, high) = match condition {
            Eq => (other_low, other_high),
            Ne if other_low == other_high => (
                low + i128::from(low == other_low),
                high - i128::from(high == other_low),
            ),
            LtSigned => (low, other_high - 1),
            LeSigned => (low, other_high),
            GtSigned => (other_low + 1, high),
            GeSigned => (other_low, high),
            LtUnsigned if other.is_natural() => (0, other_high - 1),
            LeUnsigned if other.is_natural() => (0, other_high),
            GtUnsigned if self.is_natural() && other.is_natural() => (other_low + 1, high),
            GeUnsigned if self.is_natural() && other.is_natural() => (other_low, high),
            _ => return self,
        };
        self.intersection(Self::new(width, low, high))
    }

    /// Whether `condition` holds, if that is the same for all values of the two.
    pub fn decide(condition: Condition, width: Width, a: Self, b: Self) -> Option<bool> {
        let always = |condition| Self::always(condition, width, a, b);
        match always(condition) {
            true => Some(true),
            false => always(condition.negated()).then_some(false),
        }
    }

    fn always(condition: Condition, width: Width, a: Self, b: Self) -> bool {
        use Condition::*;
        let are_natural = a.is_natural() && b.is_natural();
        let fits = |op| Self::binary(op, width, a, b) != Self::any(width);
        match condition {
            Ne => a.high < b.low || b.high < a.low,
            LtSigned => a.high < b.low,
            LeSigned => a.high <= b.low,
            GtSigned => a.low > b.high,
            GeSigned => a.low >= b.high,
            LtUnsigned => are_natural && a.high < b.low,
            LeUnsigned => are_natural && a.high <= b.low,
            GtUnsigned => are_natural && a.low > b.high,
            GeUnsigned => are_natural && a.low >= b.high,
            AddFits => fits(Binary::Add),
            SubFits => fits(Binary::Sub),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every range between some edge values, each with those of them that it holds.
    fn samples(width: Width) -> Vec<(Range, Vec<u64>)> {
        let Range { low, high } = Range::any(width);
        let edges = [low, low + 1, -256, -1, 0, 1, 2, 7, 31, 255, high - 1, high];
        let spans =
            (0..edges.len()).flat_map(|first| (first..edges.len()).map(move |last| first..=last));
        spans
            .map(|span| {
                let values = &edges[span];
                let (low, high) = (values[0], values[values.len() - 1]);
                let bits = values.iter().map(|&value| value as u64 & width.mask());
                (Range { low, high }, bits.collect())
            })
            .collect()
    }

    fn for_each_pair(mut visit: impl FnMut(Width, [Range; 2], [u64; 2])) {
        for width in [Width::I32, Width::I64] {
            let all = samples(width);
            for ((a, xs), (b, ys)) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
                for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
                    visit(width, [*a, *b], [x, y]);
                }
            }
        }
    }

    fn holds(range: Range, width: Width, bits: u64) -> bool {
        (range.low..=range.high).contains(&width.signed(bits))
    }

    #[test]
    fn a_result_is_in_its_range() {
        use Binary::*;
        let divisions = [DivSigned, DivUnsigned, RemSigned, RemUnsigned];
        let others = [Add, Sub, Mul, And, Or, Xor, Shl, ShrSigned, ShrUnsigned];
        for_each_pair(|width, [a, b], [x, y]| {
            for &op in divisions.iter().chain(&others) {
                let range = Range::binary(op, width, a, b);
                let result = op.evaluate(width, x, y);
                assert!(
                    result.is_none_or(|bits| holds(range, width, bits)),
                    "{op:?} {x} {y}"
                );
            }
        });
    }

    #[test]
    fn so_is_a_conversion() {
        for (how, from, to) in [
            (Conversion::Wrap, Width::I64, Width::I32),
            (Conversion::SignExtend, Width::I32, Width::I64),
            (Conversion::ZeroExtend, Width::I32, Width::I64),
        ] {
            for (range, values) in samples(from) {
                let mut results = values.iter().map(|&bits| how.evaluate(bits).unwrap());
                assert!(results.all(|bits| holds(range.converted(how, to), to, bits)));
            }
        }
    }

    #[test]
    fn a_test_is_decided_and_learnt_from_as_its_values_have_it() {
        use Condition::*;
        let conditions = [
            Eq, LtSigned, LeSigned, LtUnsigned, LeUnsigned, AddFits, SubFits,
        ];
        for_each_pair(|width, [a, b], [x, y]| {
            for condition in conditions.into_iter().flat_map(|it| [it, it.negated()]) {
                let outcome = condition.evaluate(width, x, y);
                assert_ne!(Range::decide(condition, width, a, b), Some(!outcome));
                assert!(!outcome || holds(a.meeting(condition, width, b), width, x));
            }
        });
    }

    #[test]
    fn a_masked_index_is_below_its_bound() {
        let [mask, bound] = [255, 256].map(|bits| Range::constant(Width::I64, bits));
        let index = Range::binary(Binary::And, Width::I64, Range::any(Width::I64), mask);
        let is_below = |bound| Range::decide(Condition::LtUnsigned, Width::I64, index, bound);
        assert_eq!([bound, mask].map(is_below), [Some(true), None]);
    }
}
