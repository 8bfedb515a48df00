//! Integer arithmetic and comparisons.

use super::control::{code, is_bit_clear, is_zero};
use super::transfer::{constant, copy, in_register};
use super::*;

/// The first or the second of `encodings` with the magnitude of `value` as its immediate, by the sign.
fn with_immediate([positive, negative]: [Encoding; 2], value: i64) -> Option<Encoding> {
    let (encoding, magnitude) = (
        if value < 0 { negative } else { positive },
        value.unsigned_abs(),
    );
    let is_upper = magnitude >= 1 << 12;
    let twelve_bits = if is_upper {
        magnitude.rotate_right(12)
    } else {
        magnitude
    };
    (twelve_bits < 1 << 12).then(|| {
        encoding
            .with(Field::UPPER, is_upper)
            .with(Field::IMM12, twelve_bits as u32)
    })
}

/// `dst = a + value`, where `a` is not `x17`.
pub fn add_constant(asm: &mut Assembler, width: Width, dst: Reg, a: Reg, value: i64) {
    let add = |value| with_immediate([encoding!(add w0, w0, 0), encoding!(sub w0, w0, 0)], value);
    let low = value % (1 << 12);
    match (add(value), add(value - low).zip(add(low))) {
        (Some(encoding), _) => asm.op(encoding.sized(width), dst, a),
        (None, Some((upper, lower))) => {
            asm.op(upper.sized(width), dst, a);
            asm.op(lower.sized(width), dst, dst);
        }
        (None, None) => {
            constant(asm, X17, value as u64 & width.mask());
            add_shifted(asm, width, dst, a, X17, 0);
        }
    }
}

/// `dst = a + (b << shift)`.
pub fn add_shifted(asm: &mut Assembler, width: Width, dst: Reg, a: Reg, b: Reg, shift: u8) {
    let encoding = encoding!(add w0, w0, w0).sized(width);
    asm.op3(encoding.with(Field::AMOUNT, shift), dst, a, b);
}

pub fn sum(asm: &mut Assembler, width: Width, dst: Reg, terms: Address) {
    match (terms.base, terms.index) {
        (None, _) => constant(asm, dst, terms.offset as u64 & width.mask()),
        (Some(base), None) => add_constant(asm, width, dst, base, terms.offset),
        (Some(base), Some(index)) => {
            add_shifted(asm, width, dst, base, index, terms.shift);
            if terms.offset != 0 {
                add_constant(asm, width, dst, dst, terms.offset);
            }
        }
    }
}

pub fn binary(asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, b: Operand) {
    use Binary::*;
    let encoding = match (op, b) {
        _ if op.is_shift() => return shift(asm, op, width, dst, a, b),
        (Add, Operand::Imm(bits)) => return add_constant(asm, width, dst, a, width.signed(bits)),
        (Sub, Operand::Imm(bits)) => {
            return add_constant(asm, width, dst, a, width.signed(bits).wrapping_neg());
        }
        (Xor, Operand::Imm(bits)) if bits == width.mask() => {
            return asm.op3(encoding!(orn w0, w0, w0).sized(width), dst, ZERO, a);
        }
        (And, _) => {
            return logical(
                asm,
                [encoding!(and w0, w0, w0), encoding!(and w0, w0, 1)],
                width,
                dst,
                a,
                b,
            );
        }
        (Or, _) => {
            return logical(
                asm,
                [encoding!(orr w0, w0, w0), encoding!(orr w0, w0, 1)],
                width,
                dst,
                a,
                b,
            );
        }
        (Xor, _) => {
            return logical(
                asm,
                [encoding!(eor w0, w0, w0), encoding!(eor w0, w0, 1)],
                width,
                dst,
                a,
                b,
            );
        }
        (Add, _) => encoding!(add w0, w0, w0),
        (Sub, _) => encoding!(sub w0, w0, w0),
        (Mul, _) => encoding!(mul w0, w0, w0),
        (MulHighSigned, _) => encoding!(smulh x0, x0, x0),
        (MulHighUnsigned, _) => encoding!(umulh x0, x0, x0),
        (DivSigned | RemSigned, _) => encoding!(sdiv w0, w0, w0),
        _ => encoding!(udiv w0, w0, w0),
    };
    let b = in_register(asm, width, b);
    if matches!(op, RemSigned | RemUnsigned) {
        asm.op3(encoding.sized(width), X17, a, b);
        asm.op3(
            encoding!(msub w0, w0, w0, w0).sized(width).on(Field::A, a),
            dst,
            X17,
            b,
        );
    } else {
        asm.op3(encoding.sized(width), dst, a, b);
    }
}

/// `encodings` take a register and a bitmask.
fn logical(
    asm: &mut Assembler,
    encodings: [Encoding; 2],
    width: Width,
    dst: Reg,
    a: Reg,
    b: Operand,
) {
    let [general, masked] = encodings.map(|encoding| encoding.sized(width));
    if let Operand::Imm(bits) = b
        && let Some(mask) = bitmask(width, bits)
    {
        return asm.op(masked.with(Field::BITMASK, mask), dst, a);
    }
    let b = in_register(asm, width, b);
    asm.op3(general, dst, a, b);
}

fn shift(asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, count: Operand) {
    if let Operand::Imm(count) = count {
        return shift_by_constant(asm, op, width, dst, a, count as u32 % width.bits());
    }
    let mut count = in_register(asm, Width::I32, count);
    if op == Binary::RotateLeft {
        asm.op3(encoding!(sub w0, w0, w0), X17, ZERO, count);
        count = X17;
    }
    let encoding = match op {
        Binary::Shl => encoding!(lslv w0, w0, w0),
        Binary::ShrSigned => encoding!(asrv w0, w0, w0),
        Binary::ShrUnsigned => encoding!(lsrv w0, w0, w0),
        _ => encoding!(rorv w0, w0, w0),
    };
    asm.op3(encoding.sized(width), dst, a, count);
}

fn shift_by_constant(asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, count: u32) {
    let (top, leftwards) = (width.bits() - 1, count.wrapping_neg() % width.bits());
    let bit_field = |encoding: Encoding, rotation: u32, highest: u32| {
        encoding
            .with(Field::ROTATION, rotation)
            .with(Field::AMOUNT, highest)
    };
    let rotate = |by: u32| {
        encoding!(ror w0, w0, 1)
            .on(Field::M, a)
            .with(Field::AMOUNT, by)
    };
    let encoding = match op {
        Binary::Shl => bit_field(encoding!(lsl w0, w0, 1), leftwards, top - count),
        Binary::ShrSigned => bit_field(encoding!(asr w0, w0, 1), count, top),
        Binary::ShrUnsigned => bit_field(encoding!(lsr w0, w0, 1), count, top),
        Binary::RotateLeft => rotate(leftwards),
        _ => rotate(count),
    };
    asm.op(encoding.sized_twice(width), dst, a);
}

pub fn unary(asm: &mut Assembler, op: Unary, width: Width, dst: Reg, src: Reg) {
    let encoding = match op {
        Unary::LeadingZeros => encoding!(clz w0, w0).sized(width),
        Unary::TrailingZeros => {
            asm.op(encoding!(rbit w0, w0).sized(width), dst, src);
            return unary(asm, Unary::LeadingZeros, width, dst, dst);
        }
        Unary::CountOnes => {
            copy(asm, width, V31, Operand::Reg(src));
            dynasm!(asm; .arch aarch64; cnt v31.b8, v31.b8; addv b31, v31.b8);
            return copy(asm, Width::I32, dst, Operand::Reg(V31));
        }
        Unary::Extend8 => encoding!(sxtb w0, w0).sized_twice(width),
        Unary::Extend16 => encoding!(sxth w0, w0).sized_twice(width),
        _ if width.is_wide() => encoding!(rev x0, x0),
        _ => encoding!(rev w0, w0),
    };
    asm.op(encoding, dst, src);
}

pub fn compare(
    asm: &mut Assembler,
    test: Condition,
    width: Width,
    a: Operand,
    b: Operand,
) -> Flags {
    use Condition::*;
    let holds = match test {
        Eq | NoBits => code::EQUAL,
        LtSigned => code::LESS,
        LeSigned => code::LESS_OR_EQUAL,
        LtUnsigned => code::LOWER,
        LeUnsigned => code::LOWER_OR_SAME,
        AddOverflows | SubOverflows => code::OVERFLOW,
        _ => return compare(asm, test.negated(), width, a, b).negated(),
    };
    // The other operand may need the usual scratch register, but it needs no address.
    let first = if let Operand::Reg(reg) = a { reg } else { X17 };
    copy(asm, width, first, a);
    let is_negative = is_bit_clear(first, width.bits() - 1).negated();
    let [sum, difference] = [
        [
            encoding!(cmn w0, w0),
            encoding!(cmn w0, 0),
            encoding!(cmp w0, 0),
        ],
        [
            encoding!(cmp w0, w0),
            encoding!(cmp w0, 0),
            encoding!(cmn w0, 0),
        ],
    ];
    match (test, b) {
        (Eq | LeUnsigned, Operand::Imm(0)) | (LtUnsigned, Operand::Imm(1)) => {
            return is_zero(width, first);
        }
        (LtSigned, Operand::Imm(0)) => return is_negative,
        (LeSigned, Operand::Imm(bits)) if bits == width.mask() => return is_negative,
        (NoBits, Operand::Imm(bits)) if bits.is_power_of_two() => {
            return is_bit_clear(first, bits.ilog2());
        }
        (NoBits, _) => test_bits(asm, width, first, b),
        (AddOverflows, _) => set_flags(asm, sum, width, first, b),
        _ => set_flags(asm, difference, width, first, b),
    }
    holds
}

/// `encodings` take a register, a positive immediate and the magnitude of a negative one.
fn set_flags(asm: &mut Assembler, encodings: [Encoding; 3], width: Width, a: Reg, b: Operand) {
    let [general, immediates @ ..] = encodings.map(|encoding| encoding.sized(width));
    if let Operand::Imm(bits) = b
        && let Some(encoding) = with_immediate(immediates, width.signed(bits))
    {
        return asm.op(encoding, ZERO, a);
    }
    let b = in_register(asm, width, b);
    asm.op3(general, ZERO, a, b);
}

pub fn test_bits(asm: &mut Assembler, width: Width, a: Reg, b: Operand) {
    logical(
        asm,
        [encoding!(tst w0, w0), encoding!(tst w0, 1)],
        width,
        ZERO,
        a,
        b,
    );
}
