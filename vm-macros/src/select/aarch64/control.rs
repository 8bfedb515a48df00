//! What reads the flags, and jumps and calls.
//!
//! A `Flags` is one of the CPU's condition codes, or else a whole `cbz` or `tbz`, which needs no
//! comparison before it. That is rotated, to bring the bit that negates it lowest.

use super::transfer::in_register;
use super::*;

/// The CPU's own condition codes.
pub mod code {
    use super::Flags;

    pub const EQUAL: Flags = Flags(0);
    pub const LOWER: Flags = Flags(3);
    pub const MINUS: Flags = Flags(4);
    pub const OVERFLOW: Flags = Flags(6);
    pub const LOWER_OR_SAME: Flags = Flags(9);
    pub const LESS: Flags = Flags(11);
    pub const LESS_OR_EQUAL: Flags = Flags(13);
    pub const LAST: Flags = Flags(15);
}

/// The bit that tells `cbz` from `cbnz`, and `tbz` from `tbnz`.
const NEGATING_BIT: u32 = 24;

/// The kinds of reference: `b` or `bl`, and `adrp` with the instruction after it.
pub const DIRECT: u8 = 0;
const PAGED: u8 = 1;

pub fn is_zero(width: Width, reg: Reg) -> Flags {
    deferred(encoding!(cbz w0, 0).sized(width).on(Field::D, reg))
}

pub fn is_bit_clear(reg: Reg, bit: u32) -> Flags {
    let test = encoding!(tbz w0, 0, 0).with(Field::WIDE, bit >> 5);
    deferred(test.with(Field::BIT, bit).on(Field::D, reg))
}

fn deferred(branch: Encoding) -> Flags {
    Flags(branch.0.rotate_right(NEGATING_BIT))
}

fn tests_one_bit(branch: Encoding) -> bool {
    branch.0 & (encoding!(tbz w0, 0, 0).0 ^ encoding!(cbz w0, 0).0) != 0
}

/// The instruction that jumps if `flags` hold, and the field for its distance.
fn branch(flags: Option<Flags>) -> (Encoding, Field) {
    let Some(Flags(flags)) = flags else {
        return (encoding!(b 0), Field::IMM26);
    };
    if flags <= code::LAST.0 {
        return (
            encoding!(b.eq 0).with(Field::BRANCH_CONDITION, flags),
            Field::IMM19,
        );
    }
    let encoding = Encoding(flags.rotate_left(NEGATING_BIT));
    (
        encoding,
        if tests_one_bit(encoding) {
            Field::IMM14
        } else {
            Field::IMM19
        },
    )
}

/// `flags` as a condition code, after the test that a `cbz` or `tbz` would have made itself.
fn condition_code(asm: &mut Assembler, flags: Flags) -> u32 {
    if flags.0 <= code::LAST.0 {
        return flags.0;
    }
    let (encoding, _) = branch(Some(flags));
    let (reg, is_wide) = (Reg(encoding.get(Field::D) as u8), encoding.get(Field::WIDE));
    let width = if is_wide == 1 { Width::I64 } else { Width::I32 };
    if tests_one_bit(encoding) {
        let bit = is_wide << 5 | encoding.get(Field::BIT);
        integer::test_bits(asm, width, reg, Operand::Imm(1 << bit));
    } else {
        asm.op(encoding!(cmp w0, 0).sized(width), ZERO, reg);
    }
    code::EQUAL.0 | flags.0 & 1
}

pub fn set(asm: &mut Assembler, flags: Flags, dst: Reg) {
    let otherwise = condition_code(asm, flags.negated());
    let encoding = encoding!(cset w0, eq).with(Field::SELECT_CONDITION, otherwise);
    asm.put(encoding.on(Field::D, dst));
}

pub fn select(asm: &mut Assembler, flags: Flags, width: Width, dst: Reg, [yes, no]: [Reg; 2]) {
    if width == Width::V128 {
        let otherwise = condition_code(asm, flags.negated());
        asm.put(encoding!(csetm x16, eq).with(Field::SELECT_CONDITION, otherwise));
        dynasm!(asm; .arch aarch64; dup v31.d2, x16);
        asm.op3(encoding!(bsl v0.b16, v0.b16, v0.b16), V31, yes, no);
        return super::transfer::move_register(asm, width, dst, V31);
    }
    let encoding = if dst.is_float() {
        encoding!(fcsel s0, s0, s0, eq).scalar(width)
    } else {
        encoding!(csel w0, w0, w0, eq).sized(width)
    };
    let holds = condition_code(asm, flags);
    asm.op3(encoding.with(Field::SELECT_CONDITION, holds), dst, yes, no);
}

pub fn push_link(asm: &mut Assembler) {
    dynasm!(asm; .arch aarch64; str x30, [sp, -16]!);
}

pub fn pop_link(asm: &mut Assembler) {
    dynasm!(asm; .arch aarch64; ldr x30, [sp], 16);
}

pub fn call(asm: &mut Assembler, target: Operand) {
    go(asm, [encoding!(bl 0), encoding!(blr x0)], target);
}

pub fn jump_to(asm: &mut Assembler, target: Operand) {
    go(asm, [encoding!(b 0), encoding!(br x0)], target);
}

fn go(asm: &mut Assembler, [direct, indirect]: [Encoding; 2], target: Operand) {
    if let Operand::Imm(address) = target {
        asm.refer(DIRECT, Target::Absolute(address as usize));
        return asm.put(direct);
    }
    let target = in_register(asm, Width::I64, target);
    asm.put(indirect.on(Field::N, target));
}

pub fn jump_table(asm: &mut Assembler, table: u32, index: Reg) {
    page_of(asm, Target::Table(table));
    asm.op(encoding!(add x0, x0, 0), X17, X17);
    let entry = Address {
        index: Some(index),
        shift: 3,
        ..Address::at(X17, 0)
    };
    jump_to(asm, Operand::Mem(entry));
}

/// Puts the page of `target` in `x17`. The `IMM12` of the next instruction gets the rest. Unlike a
/// literal load, this reaches across a function of any size.
pub fn page_of(asm: &mut Assembler, target: Target) {
    asm.refer(PAGED, target);
    dynasm!(asm; .arch aarch64; adrp x17, 0);
}

pub fn relocate(code: &mut [u8], kind: u8, address: usize, target: usize) {
    let (first, rest) = code.split_at_mut(4);
    let encoding = Encoding::first_of(first);
    if kind == DIRECT {
        let distance = target.wrapping_sub(address) as i64;
        return first.copy_from_slice(&encoding.with(Field::IMM26, distance / 4).bytes());
    }
    first.copy_from_slice(&encoding.with_page(address, target).bytes());
    let user = Encoding::first_of(rest);
    let offset = target % PAGE_BYTES / user.offset_unit();
    rest[..4].copy_from_slice(&user.with(Field::IMM12, offset as u32).bytes());
}

/// A branch that doesn't reach becomes its opposite, around a `b`.
pub fn jump_size(flags: Option<Flags>, distance: i64) -> u8 {
    let (_, field) = branch(flags);
    if flags.is_none() || field.holds_signed(distance >> 2) {
        4
    } else {
        8
    }
}

pub fn jump(out: &mut Vec<u8>, flags: Option<Flags>, distance: i64, size: u8) {
    if size == 4 {
        return out.extend(short_jump(flags, distance).bytes());
    }
    out.extend(short_jump(flags.map(Flags::negated), 8).bytes());
    out.extend(short_jump(None, distance - 4).bytes());
}

pub fn short_jump(flags: Option<Flags>, distance: i64) -> Encoding {
    let (encoding, field) = branch(flags);
    debug_assert!(field.holds_signed(distance / 4));
    encoding.with(field, distance / 4)
}
