//! Integer arithmetic and comparisons.

use super::control::code;
use super::transfer::{copy, two_address};
use super::*;

/// An operation with a register or memory, and with an immediate.
macro_rules! with_each_operand {
    ($mnemonic:ident) => {
        [encoding!($mnemonic eax, [rax]), encoding!($mnemonic ecx, 0x1234_5678)]
    };
}

/// A constant that an instruction can carry.
fn immediate(width: Width, operand: Operand) -> Option<i32> {
    let Operand::Imm(bits) = operand else {
        return None;
    };
    i32::try_from(width.signed(bits)).ok()
}

/// `a` is a register unless `b` is an immediate.
fn apply(
    asm: &mut Assembler,
    [general, constant]: [Encoding; 2],
    width: Width,
    a: Operand,
    b: Operand,
) {
    match (immediate(width, b), a) {
        (Some(value), _) => asm.op_on(constant.sized(width).fitted(value), a, value),
        (None, Operand::Reg(a)) => asm.op(general.sized(width), a, b),
        (None, _) => unreachable!("only an immediate goes with memory"),
    }
}

pub fn sum(asm: &mut Assembler, width: Width, dst: Reg, terms: Address) {
    asm.op(
        encoding!(lea eax, [rax]).sized(width),
        dst,
        Operand::Mem(terms),
    );
}

pub fn uses_register_pair(op: Binary) -> bool {
    use Binary::*;
    matches!(
        op,
        MulHighSigned | MulHighUnsigned | DivSigned | DivUnsigned | RemSigned | RemUnsigned
    )
}

pub fn binary(asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, b: Operand) {
    let source = Operand::Reg(a);
    let encodings = match (op, b, immediate(width, b)) {
        _ if op.is_shift() => return shift(asm, op, width, dst, a, b),
        _ if uses_register_pair(op) => return in_register_pair(asm, op, width, dst, a, b),
        (Binary::Add, _, Some(offset)) if dst != a => {
            return sum(asm, width, dst, Address::at(a, offset));
        }
        (Binary::Add, Operand::Reg(b), _) if dst != a && dst != b => {
            return sum(
                asm,
                width,
                dst,
                Address {
                    index: Some(b),
                    ..Address::at(a, 0)
                },
            );
        }
        (Binary::And, Operand::Imm(0xFF), _) => {
            return asm.op(encoding!(movzx eax, BYTE [rax]).on_bytes(), dst, source);
        }
        (Binary::And, Operand::Imm(0xFFFF), _) => {
            return asm.op(encoding!(movzx eax, WORD [rax]), dst, source);
        }
        (Binary::And, Operand::Imm(0xFFFF_FFFF), _) => {
            return asm.op(encoding!(mov eax, [rax]), dst, source);
        }
        (Binary::Mul, _, Some(factor)) => {
            let encoding = encoding!(imul eax, [rax], 0x1234_5678).fitted(factor);
            return asm.op_with(encoding.sized(width), dst, source, factor);
        }
        (Binary::Mul, ..) => [encoding!(imul eax, [rax]); 2],
        (Binary::Add, ..) => with_each_operand!(add),
        (Binary::Sub, ..) => with_each_operand!(sub),
        (Binary::And, ..) => with_each_operand!(and),
        (Binary::Or, ..) => with_each_operand!(or),
        _ => with_each_operand!(xor),
    };
    let b = two_address(asm, width, op.commutes(), dst, a, b);
    apply(asm, encodings, width, Operand::Reg(dst), b);
    asm.flags_describe = (op != Binary::Mul).then_some((dst, width, asm.position()));
}

fn shift(asm: &mut Assembler, op: Binary, width: Width, dst: Reg, a: Reg, count: Operand) {
    let (by_constant, by_cl, by_any) = match op {
        Binary::Shl => (
            encoding!(shl DWORD [rax], 2),
            encoding!(shl DWORD [rax], cl),
            Some(encoding!(shlx eax, [rax], eax)),
        ),
        Binary::ShrSigned => (
            encoding!(sar DWORD [rax], 2),
            encoding!(sar DWORD [rax], cl),
            Some(encoding!(sarx eax, [rax], eax)),
        ),
        Binary::ShrUnsigned => (
            encoding!(shr DWORD [rax], 2),
            encoding!(shr DWORD [rax], cl),
            Some(encoding!(shrx eax, [rax], eax)),
        ),
        Binary::RotateLeft => (
            encoding!(rol DWORD [rax], 2),
            encoding!(rol DWORD [rax], cl),
            None,
        ),
        _ => (
            encoding!(ror DWORD [rax], 2),
            encoding!(ror DWORD [rax], cl),
            None,
        ),
    };
    match (count, by_any.filter(|_| asm.has(BMI))) {
        (Operand::Imm(count), _) => {
            copy(asm, width, dst, Operand::Reg(a));
            asm.op_on(
                by_constant.sized(width),
                Operand::Reg(dst),
                (count as u32 % width.bits()) as i32,
            );
        }
        (Operand::Reg(count), Some(encoding)) => {
            asm.op3(encoding.sized(width), dst, count, Operand::Reg(a), 0)
        }
        _ => {
            copy(asm, Width::I32, RCX, count);
            copy(asm, width, dst, Operand::Reg(a));
            asm.op_on(by_cl.sized(width), Operand::Reg(dst), 0);
        }
    }
}

fn in_register_pair(
    asm: &mut Assembler,
    op: Binary,
    width: Width,
    dst: Reg,
    a: Reg,
    mut b: Operand,
) {
    use Binary::*;
    if b.registers() & (RAX.bit() | RDX.bit()) != 0 {
        copy(asm, width, RCX, b);
        b = Operand::Reg(RCX);
    }
    copy(asm, width, RAX, Operand::Reg(a));
    let encoding = match op {
        MulHighSigned => encoding!(imul DWORD [rax]),
        MulHighUnsigned => encoding!(mul DWORD [rax]),
        DivUnsigned | RemUnsigned => {
            dynasm!(asm; .arch x64; xor edx, edx);
            encoding!(div DWORD [rax])
        }
        _ => {
            if width.is_wide() {
                dynasm!(asm; .arch x64; cqo);
            } else {
                dynasm!(asm; .arch x64; cdq);
            }
            encoding!(idiv DWORD [rax])
        }
    };
    asm.op_on(encoding.sized(width), b, 0);
    let result = if matches!(op, DivSigned | DivUnsigned) {
        RAX
    } else {
        RDX
    };
    copy(asm, width, dst, Operand::Reg(result));
}

pub fn unary(asm: &mut Assembler, op: Unary, width: Width, dst: Reg, src: Reg) {
    let (source, bits) = (Operand::Reg(src), u64::from(width.bits()));
    let encoding = match op {
        Unary::LeadingZeros if asm.has(BMI) => encoding!(lzcnt eax, [rax]),
        Unary::TrailingZeros if asm.has(BMI) => encoding!(tzcnt eax, [rax]),
        Unary::LeadingZeros => {
            scan(
                asm,
                encoding!(bsr eax, [rax]).sized(width),
                dst,
                src,
                2 * bits - 1,
            );
            return binary(
                asm,
                Binary::Xor,
                Width::I32,
                dst,
                dst,
                Operand::Imm(bits - 1),
            );
        }
        Unary::TrailingZeros => {
            return scan(asm, encoding!(bsf eax, [rax]).sized(width), dst, src, bits);
        }
        Unary::CountOnes => encoding!(popcnt eax, [rax]),
        Unary::Extend8 => encoding!(movsx eax, BYTE [rax]).on_bytes(),
        Unary::Extend16 => encoding!(movsx eax, WORD [rax]),
        _ => {
            copy(asm, width, dst, source);
            return asm.op_short(&sample!(bswap eax), width.is_wide(), dst, &[]);
        }
    };
    asm.op(encoding.sized(width), dst, source);
}

/// A bit scan, whose result for zero is `if_zero`.
fn scan(asm: &mut Assembler, encoding: Encoding, dst: Reg, src: Reg, if_zero: u64) {
    copy(asm, Width::I32, RCX, Operand::Imm(if_zero));
    asm.op(encoding, dst, Operand::Reg(src));
    asm.op(encoding!(cmovz eax, [rax]), dst, Operand::Reg(RCX));
}

pub fn compare(
    asm: &mut Assembler,
    test: Condition,
    width: Width,
    a: Operand,
    b: Operand,
) -> Flags {
    use Condition::*;
    match (test, a, b) {
        (Eq | Ne | LtSigned | GeSigned, Operand::Reg(a), Operand::Imm(0))
            if asm.flags_describe == Some((a, width, asm.position())) =>
        {
            let flags = if matches!(test, Eq | Ne) {
                code::EQUAL
            } else {
                code::SIGN
            };
            return if matches!(test, Eq | LtSigned) {
                flags
            } else {
                flags.negated()
            };
        }
        (AnyBits | NoBits, ..) => test_bits(asm, width, a, b),
        (AddOverflows | AddFits, ..) => {
            let (first, second) = if matches!(b, Operand::Mem(_)) {
                (b, a)
            } else {
                (a, b)
            };
            copy(asm, width, RCX, first);
            apply(
                asm,
                with_each_operand!(add),
                width,
                Operand::Reg(RCX),
                second,
            );
        }
        (_, Operand::Reg(_), Operand::Imm(0)) => test_bits(asm, width, a, a),
        _ => apply(asm, with_each_operand!(cmp), width, a, b),
    }
    let holds = |test| match test {
        Eq | NoBits => Some(code::EQUAL),
        LtSigned => Some(code::LESS),
        LeSigned => Some(code::LESS_OR_EQUAL),
        LtUnsigned => Some(code::BELOW),
        LeUnsigned => Some(code::BELOW_OR_EQUAL),
        AddOverflows | SubOverflows => Some(code::OVERFLOW),
        _ => None,
    };
    holds(test)
        .or(holds(test.negated()).map(Flags::negated))
        .expect("integers have no other conditions")
}

fn test_bits(asm: &mut Assembler, width: Width, a: Operand, b: Operand) {
    let [general, long] = [
        encoding!(test[rax], eax),
        encoding!(test DWORD [rax], 0x1234_5678),
    ];
    match (a, b) {
        (Operand::Reg(_), Operand::Imm(mask @ 0..=0xFF)) => {
            asm.op_on(encoding!(test BYTE [rax], 0).on_bytes(), a, mask as i32)
        }
        _ => match immediate(width, b) {
            Some(mask) => asm.op_on(long.sized(width), a, mask),
            None => apply(asm, [general; 2], width, a, b),
        },
    }
}
