//! Float arithmetic and comparisons.

use super::control::code;
use super::transfer::{copy, in_register};
use super::*;

pub fn binary(asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, b: Operand) {
    let encoding = match op {
        Binary::FloatAdd => encoding!(fadd s0, s0, s0),
        Binary::FloatSub => encoding!(fsub s0, s0, s0),
        Binary::FloatMul => encoding!(fmul s0, s0, s0),
        Binary::FloatDiv => encoding!(fdiv s0, s0, s0),
        _ => return copy_sign(asm, width, dst, a, b),
    };
    let b = in_register(asm, width, b);
    asm.op3(encoding.scalar(width), dst, a, b);
}

fn copy_sign(asm: &mut Assembler, width: Width, dst: Reg, a: Reg, b: Operand) {
    copy(asm, width, X16, b);
    copy(asm, width, X17, Operand::Reg(a));
    if width.is_wide() {
        dynasm!(asm; .arch aarch64; bfxil x16, x17, 0, 63);
    } else {
        dynasm!(asm; .arch aarch64; bfxil w16, w17, 0, 31);
    }
    copy(asm, width, dst, Operand::Reg(X16));
}

pub fn unary(asm: &mut Assembler, op: Unary, width: Width, dst: Reg, src: Reg) {
    let encoding = match op {
        Unary::FloatNeg => encoding!(fneg s0, s0),
        Unary::FloatAbs => encoding!(fabs s0, s0),
        Unary::Sqrt => encoding!(fsqrt s0, s0),
        Unary::RoundTiesEven => encoding!(frintn s0, s0),
        Unary::Floor => encoding!(frintm s0, s0),
        Unary::Ceil => encoding!(frintp s0, s0),
        _ => encoding!(frintz s0, s0),
    };
    asm.op(encoding.scalar(width), dst, src);
}

/// A NaN sets the carry and overflow flags, and none of these five codes holds then.
pub fn compare(asm: &mut Assembler, test: Condition, width: Width, a: Reg, b: Operand) -> Flags {
    let holds = match test {
        Condition::FloatEq => code::EQUAL,
        Condition::FloatLt => code::MINUS,
        Condition::FloatLe => code::LOWER_OR_SAME,
        Condition::FloatGt => code::LESS_OR_EQUAL.negated(),
        Condition::FloatGe => code::LESS.negated(),
        _ => return compare(asm, test.negated(), width, a, b).negated(),
    };
    let encoding = match b {
        Operand::Imm(0) => encoding!(fcmp s0, 0.0),
        _ => encoding!(fcmp s0, s0).on(Field::M, in_register(asm, width, b)),
    };
    asm.put(encoding.scalar(width).on(Field::N, a));
    holds
}
