//! Moves and constants. A register's class decides the instruction, and a width only its size.

use super::*;

pub fn copy(asm: &mut Assembler, width: Width, dst: Reg, src: Operand) {
    match src {
        Operand::Reg(src) if src == dst => {}
        Operand::Reg(src) => move_register(asm, width, dst, src),
        Operand::Imm(number @ 1..) if width == Width::V128 => {
            control::page_of(asm, asm.vector_constant(number));
            asm.op(encoding!(ldr q0, [x0]), dst, X17);
        }
        Operand::Imm(bits) if dst.is_float() => float_constant(asm, width, dst, bits),
        Operand::Imm(bits) => constant(asm, dst, bits),
        Operand::Mem(from) => memory::load(asm, width.access(), dst, from),
    }
}

pub fn move_register(asm: &mut Assembler, width: Width, dst: Reg, src: Reg) {
    match (dst.is_float(), src.is_float()) {
        (false, false) => asm.op3(encoding!(orr w0, w0, w0).sized(width), dst, ZERO, src),
        (false, true) => asm.op(encoding!(fmov w0, s0).sized_twice(width), dst, src),
        (true, false) => asm.op(encoding!(fmov s0, w0).sized_twice(width), dst, src),
        (true, true) if width == Width::V128 => {
            asm.op3(encoding!(orr v0.b16, v0.b16, v0.b16), dst, src, src)
        }
        (true, true) => asm.op(encoding!(fmov d0, d0), dst, src),
    }
}

pub fn stack_pointer(asm: &mut Assembler, dst: Reg) {
    asm.op(encoding!(add x0, x0, 0), dst, SP);
}

/// The register that `operand` is in, which is the scratch register if it was in none.
pub fn in_register(asm: &mut Assembler, width: Width, operand: Operand) -> Reg {
    if let Operand::Reg(reg) = operand {
        return reg;
    }
    let scratch = CONVENTION.scratch[usize::from(width.is_float())];
    copy(asm, width, scratch, operand);
    scratch
}

/// The quarters of `bits` that differ from `filler`, each with its position.
fn quarters(width: Width, bits: u64, filler: u16) -> impl Iterator<Item = (u32, u16)> {
    let all = (0..width.bits() / 16).map(move |index| (index, (bits >> (16 * index)) as u16));
    all.filter(move |(_, quarter)| *quarter != filler)
}

/// Starts from zeros or from ones, whichever leaves fewer quarters to set.
pub fn constant(asm: &mut Assembler, dst: Reg, bits: u64) {
    let width = if bits >> 32 == 0 {
        Width::I32
    } else {
        Width::I64
    };
    let [from_zeros, from_ones] = [0, !0].map(|filler| quarters(width, bits, filler).count());
    if from_zeros.min(from_ones) > 1
        && let Some(mask) = bitmask(width, bits)
    {
        let encoding = encoding!(orr w0, w0, 1).sized(width);
        return asm.op(encoding.with(Field::BITMASK, mask), dst, ZERO);
    }
    let (start, filler) = if from_ones < from_zeros {
        (encoding!(movn w0, 0), !0)
    } else {
        (encoding!(movz w0, 0), 0)
    };
    let mut set = |encoding: Encoding, index: u32, quarter: u16| {
        let encoding = encoding.sized(width).with(Field::QUARTER, index);
        asm.put(encoding.with(Field::IMM16, quarter).on(Field::D, dst));
    };
    let mut rest = quarters(width, bits, filler);
    let (index, first) = rest.next().unwrap_or((0, filler));
    set(start, index, first ^ filler);
    rest.for_each(|(index, quarter)| set(encoding!(movk w0, 0), index, quarter));
}

fn float_constant(asm: &mut Assembler, width: Width, dst: Reg, bits: u64) {
    if bits == 0 {
        move_register(asm, width, dst, ZERO);
    } else if let Some(code) = small_float(width, bits) {
        let encoding = encoding!(fmov s0, 1.0).scalar(width);
        asm.put(encoding.with(Field::FLOAT, code).on(Field::D, dst));
    } else if quarters(width, bits, 0).count() <= 2 {
        constant(asm, X17, bits);
        move_register(asm, width, dst, X17);
    } else {
        control::page_of(asm, Target::Constant(bits));
        asm.op(encoding!(ldr d0, [x0]), dst, X17);
    }
}
