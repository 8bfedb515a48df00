//! What the primitives give for constants, and the algebra that rewrites rely on.
//!
//! Float arithmetic is left to the CPU, so that its NaNs are the same folded or not.

use crate::primitive::{Access, Binary, Condition, Conversion, Lane, Unary, Width};

impl Width {
    pub const ALL: [Self; 6] = [
        Self::I32,
        Self::I64,
        Self::F32,
        Self::F64,
        Self::V128,
        Self::Empty,
    ];

    /// Whether it lives in the float registers.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Width::F32 | Width::F64 | Width::V128)
    }

    /// Whether it is a whole value of one slot.
    #[inline]
    pub fn is_scalar(self) -> bool {
        !matches!(self, Width::V128 | Width::Empty)
    }

    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Width::I64 | Width::F64)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        if self.is_wide() { 64 } else { 32 }
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// A constant of this width, extended by its sign.
    #[inline]
    pub fn signed(self, bits: u64) -> i64 {
        if self.is_wide() {
            bits as i64
        } else {
            i64::from(bits as i32)
        }
    }

    /// The access that moves a whole value.
    #[inline]
    pub fn access(self) -> Access {
        match self {
            Width::I32 => Access::I32,
            Width::I64 => Access::I64,
            Width::F32 => Access::F32,
            Width::F64 => Access::F64,
            Width::V128 => Access::V128,
            Width::Empty => Access::Empty,
        }
    }
}

impl Lane {
    /// The logarithm of its bytes.
    pub fn size(self) -> usize {
        match self {
            Lane::F32 => 2,
            Lane::F64 => 3,
            integer => integer as usize / 2,
        }
    }

    pub fn bits(self) -> u32 {
        8 << self.size()
    }

    /// How many a vector has.
    pub fn count(self) -> u32 {
        16 >> self.size()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Lane::F32 | Lane::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Lane::I8 | Lane::I16 | Lane::I32 | Lane::I64)
    }

    /// The unsigned lane of its size.
    pub fn unsigned(self) -> Self {
        [Lane::U8, Lane::U16, Lane::U32, Lane::U64][self.size()]
    }

    /// That of one lane by itself.
    pub fn width(self) -> Width {
        match self {
            Lane::F32 => Width::F32,
            Lane::F64 => Width::F64,
            Lane::I64 | Lane::U64 => Width::I64,
            _ => Width::I32,
        }
    }
}

impl Access {
    #[inline]
    pub fn width(self) -> Width {
        match self {
            Access::I64 => Width::I64,
            Access::F32 => Width::F32,
            Access::F64 => Width::F64,
            Access::V128 => Width::V128,
            Access::Empty => Width::Empty,
            _ => Width::I32,
        }
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Access::I8 | Access::U8 => 1,
            Access::I16 | Access::U16 => 2,
            Access::I32 | Access::F32 => 4,
            Access::I64 | Access::F64 => 8,
            Access::V128 => 16,
            Access::Empty => 0,
        }
    }
}

impl Unary {
    pub(crate) fn evaluate(self, width: Width, a: u64) -> Option<u64> {
        let unused = 64 - width.bits();
        let sign = 1 << (width.bits() - 1);
        let result = match self {
            Unary::LeadingZeros => u64::from(a.leading_zeros() - unused),
            Unary::TrailingZeros => u64::from(a.trailing_zeros().min(width.bits())),
            Unary::CountOnes => u64::from(a.count_ones()),
            Unary::SwapBytes => a.swap_bytes() >> unused,
            Unary::Extend8 => a as i8 as u64,
            Unary::Extend16 => a as i16 as u64,
            Unary::FloatNeg => a ^ sign,
            Unary::FloatAbs => a & !sign,
            _ => return None,
        };
        Some(result & width.mask())
    }
}

impl Binary {
    #[inline]
    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Add | Mul | MulHighSigned | MulHighUnsigned | And | Or | Xor | FloatAdd | FloatMul
        )
    }

    #[inline]
    pub fn is_shift(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Shl | ShrSigned | ShrUnsigned | RotateLeft | RotateRight
        )
    }

    pub(crate) fn evaluate(self, width: Width, a: u64, b: u64) -> Option<u64> {
        let (signed_a, signed_b) = (width.signed(a), width.signed(b));
        let count = b as u32 % width.bits();
        let rest = (width.bits() - count) % width.bits();
        let result = match self {
            Binary::Add => a.wrapping_add(b),
            Binary::Sub => a.wrapping_sub(b),
            Binary::Mul => a.wrapping_mul(b),
            Binary::DivSigned => signed_a.checked_div(signed_b)? as u64,
            Binary::DivUnsigned => a.checked_div(b)?,
            Binary::RemSigned => signed_a.checked_rem(signed_b)? as u64,
            Binary::RemUnsigned => a.checked_rem(b)?,
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::Shl => a << count,
            Binary::ShrSigned => (signed_a >> count) as u64,
            Binary::ShrUnsigned => a >> count,
            Binary::RotateLeft => a << count | a >> rest,
            Binary::RotateRight => a >> count | a << rest,
            _ => return None,
        };
        Some(result & width.mask())
    }
}

impl Conversion {
    pub(crate) fn evaluate(self, a: u64) -> Option<u64> {
        match self {
            Conversion::Wrap => Some(a & Width::I32.mask()),
            Conversion::SignExtend => Some(a as i32 as u64),
            Conversion::ZeroExtend | Conversion::Bitcast => Some(a),
            _ => None,
        }
    }

    /// For those between a signed integer and an `F64`, from the first of `widths` to the second.
    pub(crate) fn evaluate_with_double(self, widths: [Width; 2], a: u64) -> Option<u64> {
        match (self, widths) {
            (Conversion::SignedToFloat, [from, Width::F64]) => {
                Some((from.signed(a) as f64).to_bits())
            }
            (Conversion::FloatToSignedUnchecked, [Width::F64, Width::I64]) => {
                Some(f64::from_bits(a) as i64 as u64)
            }
            _ => None,
        }
    }
}

impl Condition {
    #[inline]
    pub fn negated(self) -> Self {
        use Condition::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            LtSigned => GeSigned,
            GeSigned => LtSigned,
            LeSigned => GtSigned,
            GtSigned => LeSigned,
            LtUnsigned => GeUnsigned,
            GeUnsigned => LtUnsigned,
            LeUnsigned => GtUnsigned,
            GtUnsigned => LeUnsigned,
            AnyBits => NoBits,
            NoBits => AnyBits,
            AddOverflows => AddFits,
            AddFits => AddOverflows,
            SubOverflows => SubFits,
            SubFits => SubOverflows,
            FloatEq => FloatNe,
            FloatNe => FloatEq,
            FloatLt => FloatNotLt,
            FloatNotLt => FloatLt,
            FloatLe => FloatNotLe,
            FloatNotLe => FloatLe,
            FloatGt => FloatNotGt,
            FloatNotGt => FloatGt,
            FloatGe => FloatNotGe,
            FloatNotGe => FloatGe,
        }
    }

    /// The condition that says the same of the operands in the other order.
    #[inline]
    pub fn swapped(self) -> Option<Self> {
        use Condition::*;
        Some(match self {
            LtSigned => GtSigned,
            GtSigned => LtSigned,
            LeSigned => GeSigned,
            GeSigned => LeSigned,
            LtUnsigned => GtUnsigned,
            GtUnsigned => LtUnsigned,
            LeUnsigned => GeUnsigned,
            GeUnsigned => LeUnsigned,
            FloatLt => FloatGt,
            FloatGt => FloatLt,
            FloatLe => FloatGe,
            FloatGe => FloatLe,
            FloatNotLt => FloatNotGt,
            FloatNotGt => FloatNotLt,
            FloatNotLe => FloatNotGe,
            FloatNotGe => FloatNotLe,
            SubOverflows | SubFits => return None,
            Eq | Ne | AnyBits | NoBits | AddOverflows | AddFits | FloatEq | FloatNe => self,
        })
    }

    pub(crate) fn evaluate(self, width: Width, a: u64, b: u64) -> bool {
        use Condition::*;
        let (signed_a, signed_b) = (i128::from(width.signed(a)), i128::from(width.signed(b)));
        let fits = |exact: i128| exact == i128::from(width.signed(exact as u64));
        let float = |bits: u64| match width {
            Width::F32 => f64::from(f32::from_bits(bits as u32)),
            _ => f64::from_bits(bits),
        };
        match self {
            Eq => a == b,
            LtSigned => signed_a < signed_b,
            LeSigned => signed_a <= signed_b,
            LtUnsigned => a < b,
            LeUnsigned => a <= b,
            AnyBits => a & b != 0,
            AddFits => fits(signed_a + signed_b),
            SubFits => fits(signed_a - signed_b),
            FloatEq => float(a) == float(b),
            FloatLt => float(a) < float(b),
            FloatLe => float(a) <= float(b),
            FloatGt => float(a) > float(b),
            FloatGe => float(a) >= float(b),
            _ => !self.negated().evaluate(width, a, b),
        }
    }
}
