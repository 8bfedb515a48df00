//! Division by a constant, as multiplication by a scaled reciprocal (Granlund and Montgomery).

use super::Builder;
use crate::ir::Value;
use crate::primitive::Binary::{self, *};
use crate::primitive::{Conversion, Width};

impl Builder {
    /// A quotient or a remainder, unless the divisor is zero.
    pub(super) fn divide(&mut self, op: Binary, a: Value, divisor: u64) -> Option<Value> {
        if divisor == 0 {
            return None;
        }
        if op == RemUnsigned && divisor.is_power_of_two() {
            return Some(self.binary_with(And, a, divisor - 1));
        }
        let quotient = match op {
            DivUnsigned | RemUnsigned => self.unsigned_quotient(a, divisor),
            _ => self.signed_quotient(a, a.width().signed(divisor)),
        };
        if matches!(op, DivSigned | DivUnsigned) {
            return Some(quotient);
        }
        let multiple = self.binary_with(Mul, quotient, divisor);
        Some(self.binary(Sub, a, multiple))
    }

    fn unsigned_quotient(&mut self, a: Value, divisor: u64) -> Value {
        let log = u64::from(divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.binary_with(ShrUnsigned, a, log);
        }
        let (scale, divisor) = (
            1u128 << (u64::from(a.width().bits()) + log),
            u128::from(divisor),
        );
        if divisor - scale % divisor <= 1 << log {
            return self.high_product(a, (scale / divisor + 1) as u64, log);
        }
        // The reciprocal needs one bit more than a word has, and adding `a` stands for that bit.
        let doubled = scale / divisor * 2 + scale % divisor * 2 / divisor + 1;
        let high = self.high_product(a, doubled as u64 & a.width().mask(), 0);
        let gap = self.binary(Sub, a, high);
        let half = self.binary_with(ShrUnsigned, gap, 1);
        let mean = self.binary(Add, half, high);
        self.binary_with(ShrUnsigned, mean, log)
    }

    /// The upper word of an unsigned product, shifted right.
    fn high_product(&mut self, a: Value, factor: u64, shift: u64) -> Value {
        if a.width() == Width::I64 {
            let high = self.binary_with(MulHighUnsigned, a, factor);
            return self.binary_with(ShrUnsigned, high, shift);
        }
        let wide = self.convert(Conversion::ZeroExtend, Width::I64, a);
        let product = self.binary_with(Mul, wide, factor);
        let high = self.binary_with(ShrUnsigned, product, 32 + shift);
        self.convert(Conversion::Wrap, Width::I32, high)
    }

    fn signed_quotient(&mut self, a: Value, divisor: i64) -> Value {
        let (magnitude, bits) = (divisor.unsigned_abs(), u64::from(a.width().bits()));
        let log = u64::from(magnitude.ilog2());
        let sign = self.binary_with(ShrSigned, a, bits - 1);
        let quotient = if magnitude == 1 {
            a
        } else if magnitude.is_power_of_two() {
            let bias = self.binary_with(ShrUnsigned, sign, bits - log);
            let biased = self.binary(Add, a, bias);
            self.binary_with(ShrSigned, biased, log)
        } else {
            let factor = ((1u128 << (bits + log)) / u128::from(magnitude) + 1) as u64;
            let floor = self.signed_high_product(a, factor, log);
            self.binary(Sub, floor, sign)
        };
        if divisor > 0 {
            return quotient;
        }
        let zero = self.constant(a.width(), 0);
        self.binary(Sub, zero, quotient)
    }

    /// As `high_product`, for a signed `a` and an unsigned `factor` whose top bit is set.
    fn signed_high_product(&mut self, a: Value, factor: u64, shift: u64) -> Value {
        if a.width() == Width::I64 {
            let short = self.binary_with(MulHighSigned, a, factor);
            let high = self.binary(Add, short, a);
            return self.binary_with(ShrSigned, high, shift);
        }
        let wide = self.convert(Conversion::SignExtend, Width::I64, a);
        let product = self.binary_with(Mul, wide, factor);
        let high = self.binary_with(ShrSigned, product, 32 + shift);
        self.convert(Conversion::Wrap, Width::I32, high)
    }
}
