//! Float arithmetic and comparisons. With AVX no operand is overwritten, which saves the copies.

use super::control::code;
use super::transfer::{copy, two_address};
use super::*;

/// `dst = encoding(a, b)`, for a encoding whose operands are whole registers or single floats.
pub fn operate(
    asm: &mut Assembler,
    encoding: Encoding,
    width: Width,
    dst: Reg,
    a: Reg,
    b: Operand,
) {
    if asm.has(AVX) {
        asm.op3(encoding, dst, a, b, 0);
    } else {
        let b = two_address(asm, width, false, dst, a, b);
        asm.op(encoding, dst, b);
    }
}

/// `dst = encoding(src)`, without waiting for what `dst` held.
pub fn map(asm: &mut Assembler, encoding: Encoding, dst: Reg, src: Reg, immediate: i32) {
    if asm.has(AVX) {
        asm.op3(encoding, dst, src, Operand::Reg(src), immediate);
    } else {
        copy(asm, Width::F64, dst, Operand::Reg(src));
        asm.op_with(encoding, dst, Operand::Reg(dst), immediate);
    }
}

pub fn binary(asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, b: Operand) {
    let encoding = match op {
        Binary::FloatAdd => encoding!(addsd xmm0, [rax]),
        Binary::FloatSub => encoding!(subsd xmm0, [rax]),
        Binary::FloatMul => encoding!(mulsd xmm0, [rax]),
        Binary::FloatDiv => encoding!(divsd xmm0, [rax]),
        _ => return copy_sign(asm, width, dst, a, b),
    };
    operate(asm, encoding.scalar(width), width, dst, a, b);
}

/// Flips the sign of `a` if it differs from that of `b`.
fn copy_sign(asm: &mut Assembler, width: Width, dst: Reg, a: Reg, b: Operand) {
    copy(asm, width, XMM15, b);
    asm.op(encoding!(xorps xmm0, [rax]), XMM15, Operand::Reg(a));
    if width.is_wide() {
        dynasm!(asm; .arch x64; psrlq xmm15, 63; psllq xmm15, 63);
    } else {
        dynasm!(asm; .arch x64; psrld xmm15, 31; pslld xmm15, 31);
    }
    operate(
        asm,
        encoding!(xorps xmm0, [rax]),
        width,
        dst,
        a,
        Operand::Reg(XMM15),
    );
}

pub fn unary(asm: &mut Assembler, op: Unary, width: Width, dst: Reg, src: Reg) {
    let sign = 1 << (width.bits() - 1);
    let mut masked = |encoding, mask| {
        copy(asm, width, XMM15, Operand::Imm(mask));
        operate(asm, encoding, width, dst, src, Operand::Reg(XMM15));
    };
    let rounding = match op {
        Unary::FloatNeg => return masked(encoding!(xorps xmm0, [rax]), sign),
        Unary::FloatAbs => return masked(encoding!(andps xmm0, [rax]), sign - 1),
        Unary::Sqrt => {
            return map(
                asm,
                encoding!(sqrtsd xmm0, [rax]).scalar(width),
                dst,
                src,
                0,
            );
        }
        Unary::RoundTiesEven => 0,
        Unary::Floor => 1,
        Unary::Ceil => 2,
        _ => 3,
    };
    let round = if width.is_wide() {
        encoding!(roundsd xmm0, [rax], 0)
    } else {
        encoding!(roundss xmm0, [rax], 0)
    };
    map(asm, round, dst, src, rounding);
}

pub fn order(asm: &mut Assembler, width: Width, a: Reg, b: Operand) {
    asm.op(
        if width.is_wide() {
            encoding!(ucomisd xmm0, [rax])
        } else {
            encoding!(ucomiss xmm0, [rax])
        },
        a,
        b,
    );
}

/// A NaN sets the flags as "below" and "equal" do, so each ordering is put as "above".
pub fn compare(asm: &mut Assembler, test: Condition, width: Width, a: Reg, b: Operand) -> Flags {
    use Condition::*;
    let (holds, is_reversed) = match test {
        FloatEq if b == Operand::Reg(a) => (code::PARITY.negated(), false),
        FloatEq => (code::EQUAL_AND_ORDERED, false),
        FloatGt | FloatLt => (code::BELOW_OR_EQUAL.negated(), test == FloatLt),
        FloatGe | FloatLe => (code::BELOW.negated(), test == FloatLe),
        _ => return compare(asm, test.negated(), width, a, b).negated(),
    };
    if is_reversed {
        let greater = if let Operand::Reg(reg) = b {
            reg
        } else {
            XMM15
        };
        copy(asm, width, greater, b);
        order(asm, width, greater, Operand::Reg(a));
    } else {
        order(asm, width, a, b);
    }
    holds
}
