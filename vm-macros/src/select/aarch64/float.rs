//! Float arithmetic and comparisons.

use super::control::code;
use super::transfer::{copy, in_register};
use super::*;

pub fn binary(asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, b: Operand) {
    let form = match op {
        Binary::FloatAdd => form!(fadd s0, s0, s0),
        Binary::FloatSub => form!(fsub s0, s0, s0),
        Binary::FloatMul => form!(fmul s0, s0, s0),
        Binary::FloatDiv => form!(fdiv s0, s0, s0),
        _ => return copy_sign(asm, width, dst, a, b),
    };
    let b = in_register(asm, width, b);
    asm.op3(form.scalar(width), dst, a, b);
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
    let form = match op {
        Unary::FloatNeg => form!(fneg s0, s0),
        Unary::FloatAbs => form!(fabs s0, s0),
        Unary::Sqrt => form!(fsqrt s0, s0),
        Unary::RoundTiesEven => form!(frintn s0, s0),
        Unary::Floor => form!(frintm s0, s0),
        Unary::Ceil => form!(frintp s0, s0),
        _ => form!(frintz s0, s0),
    };
    asm.op(form.scalar(width), dst, src);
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
    let form = match b {
        Operand::Imm(0) => form!(fcmp s0, 0.0),
        _ => form!(fcmp s0, s0).on(Field::M, in_register(asm, width, b)),
    };
    asm.put(form.scalar(width).on(Field::N, a));
    holds
}
