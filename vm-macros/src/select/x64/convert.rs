//! Conversions between widths and classes.

use super::control::{code, unless};
use super::transfer::copy;
use super::*;

pub fn convert(asm: &mut Assembler, how: Conversion, [from, to]: [Width; 2], dst: Reg, src: Reg) {
    let source = Operand::Reg(src);
    match how {
        Conversion::Wrap | Conversion::ZeroExtend => asm.op(encoding!(mov eax, [rax]), dst, source),
        Conversion::SignExtend => asm.op(encoding!(movsxd rax, DWORD [rax]), dst, source),
        Conversion::Bitcast => copy(asm, to, dst, source),
        Conversion::FloatResize => float::map(
            asm,
            encoding!(cvtsd2ss xmm0, [rax]).scalar(from),
            dst,
            src,
            0,
        ),
        Conversion::SignedToFloat => to_float(asm, [from, to], dst, src),
        Conversion::UnsignedToFloat if from.is_wide() => wide_unsigned_to_float(asm, to, dst, src),
        Conversion::UnsignedToFloat => to_float(asm, [Width::I64, to], dst, src),
        Conversion::FloatToSignedUnchecked => truncate(asm, [from, to], dst, src),
        Conversion::FloatToSigned => saturate_signed(asm, [from, to], dst, src),
        Conversion::FloatToUnsigned => saturate_unsigned(asm, [from, to], dst, src),
    }
}

fn to_float(asm: &mut Assembler, [from, to]: [Width; 2], dst: Reg, src: Reg) {
    // The conversion keeps the rest of `dst`, and would wait for it.
    copy(asm, to, dst, Operand::Imm(0));
    asm.op(
        encoding!(cvtsi2sd xmm0, DWORD [rax]).scalar(to).sized(from),
        dst,
        Operand::Reg(src),
    );
}

/// A value too large to be signed is halved, with its lowest bit kept for the rounding.
fn wide_unsigned_to_float(asm: &mut Assembler, to: Width, dst: Reg, src: Reg) {
    to_float(asm, [Width::I64, to], dst, src);
    let fits = integer::compare(
        asm,
        Condition::GeSigned,
        Width::I64,
        Operand::Reg(src),
        Operand::Imm(0),
    );
    unless(asm, fits, |asm| {
        copy(asm, Width::I64, RCX, Operand::Reg(src));
        dynasm!(asm; .arch x64; shr rcx, 1);
        unless(
            asm,
            code::BELOW.negated(),
            |asm| dynasm!(asm; .arch x64; or rcx, 1),
        );
        to_float(asm, [Width::I64, to], dst, RCX);
        float::binary(asm, Binary::FloatAdd, to, dst, dst, Operand::Reg(dst));
    });
}

/// Gives the least integer for a value that does not fit.
fn truncate(asm: &mut Assembler, [from, to]: [Width; 2], dst: Reg, src: Reg) {
    asm.op(
        encoding!(cvttsd2si eax, QWORD [rax]).scalar(from).sized(to),
        dst,
        Operand::Reg(src),
    );
}

fn saturate_signed(asm: &mut Assembler, [from, to]: [Width; 2], dst: Reg, src: Reg) {
    truncate(asm, [from, to], dst, src);
    let is_not_least = integer::compare(
        asm,
        Condition::SubFits,
        to,
        Operand::Reg(dst),
        Operand::Imm(1),
    );
    unless(asm, is_not_least, |asm| {
        float::order(asm, from, src, Operand::Imm(0));
        unless(asm, code::BELOW_OR_EQUAL, |asm| {
            asm.op_on(encoding!(not DWORD [rax]).sized(to), Operand::Reg(dst), 0)
        });
        unless(asm, code::PARITY.negated(), |asm| {
            copy(asm, to, dst, Operand::Imm(0))
        });
    });
}

fn saturate_unsigned(asm: &mut Assembler, [from, to]: [Width; 2], dst: Reg, src: Reg) {
    let power_of_two = |exponent: i32| {
        let value = 2f64.powi(exponent);
        Operand::Imm(if from.is_wide() {
            value.to_bits()
        } else {
            (value as f32).to_bits().into()
        })
    };
    // For a NaN, `max` gives its second operand.
    float::operate(
        asm,
        encoding!(maxsd xmm0, [rax]).scalar(from),
        from,
        XMM15,
        src,
        Operand::Imm(0),
    );
    if !to.is_wide() {
        asm.op(
            encoding!(minsd xmm0, [rax]).scalar(from),
            XMM15,
            power_of_two(32),
        );
        truncate(asm, [from, Width::I64], dst, XMM15);
        integer::binary(
            asm,
            Binary::ShrUnsigned,
            Width::I64,
            RCX,
            dst,
            Operand::Imm(32),
        );
        return integer::binary(asm, Binary::Sub, to, dst, dst, Operand::Reg(RCX));
    }
    truncate(asm, [from, to], dst, XMM15);
    let fits = integer::compare(
        asm,
        Condition::GeSigned,
        to,
        Operand::Reg(dst),
        Operand::Imm(0),
    );
    unless(asm, fits, |asm| {
        float::binary(asm, Binary::FloatSub, from, XMM15, XMM15, power_of_two(63));
        truncate(asm, [from, to], RCX, XMM15);
        integer::binary(asm, Binary::Or, to, dst, dst, Operand::Reg(RCX));
        dynasm!(asm; .arch x64; sar rcx, 63);
        integer::binary(asm, Binary::Or, to, dst, dst, Operand::Reg(RCX));
    });
}
