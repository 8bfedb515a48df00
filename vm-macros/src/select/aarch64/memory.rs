//! Loads and stores. What one instruction can't add to its base is added beforehand, in `x17`.

use super::integer::{add_constant, add_shifted};
use super::transfer::{constant, in_register};
use super::*;

/// An access with an offset in units of its size, with one in bytes, and with an index.
macro_rules! with_each_mode {
    ($scaled:ident, $unscaled:ident, $reg:ident) => {
        [encoding!($scaled $reg, [x0]), encoding!($unscaled $reg, [x0]), encoding!($scaled $reg, [x0, x0])]
    };
}

/// What an instruction adds to its base.
enum Mode {
    Units(i64),
    Bytes(i64),
    Index { index: Reg, scaled: bool },
}

impl Mode {
    /// For an access of `1 << size` bytes.
    fn of_offset(offset: i64, size: u8) -> Option<Self> {
        let units = offset >> size;
        if units << size == offset && (0..1 << 12).contains(&units) {
            return Some(Self::Units(units));
        }
        Field::IMM9
            .holds_signed(offset)
            .then_some(Self::Bytes(offset))
    }
}

pub fn load(asm: &mut Assembler, access: Access, dst: Reg, from: Address) {
    let encodings = match access {
        Access::V128 => with_each_mode!(ldr, ldur, q0),
        _ if dst.is_float() => with_each_mode!(ldr, ldur, s0),
        Access::I8 | Access::I16 => with_each_mode!(ldrsb, ldursb, w0),
        _ => with_each_mode!(ldr, ldur, w0),
    };
    transfer(asm, encodings, access, dst, from);
}

pub fn store(asm: &mut Assembler, access: Access, to: Address, src: Operand) {
    // A store that runs into a guard page may write its first bytes before it faults.
    let is_aligned = to.index.is_none() && to.offset % i64::from(access.bytes()) == 0;
    if to.guarded && access.bytes() > 1 && !is_aligned {
        load(
            asm,
            access,
            if access == Access::V128 { V31 } else { ZERO },
            to,
        );
    }
    let src = match src {
        Operand::Imm(0) => ZERO,
        _ => in_register(asm, Width::I64, src),
    };
    let encodings = if access == Access::V128 {
        with_each_mode!(str, stur, q0)
    } else if src.is_float() {
        with_each_mode!(str, stur, s0)
    } else {
        with_each_mode!(str, stur, w0)
    };
    transfer(asm, encodings, access, src, to);
}

fn transfer(asm: &mut Assembler, encodings: [Encoding; 3], access: Access, reg: Reg, at: Address) {
    let ([by_units, by_bytes, by_index], size) = (encodings, access.bytes().ilog2() as u8);
    let (base, mode) = match (at.base, at.index) {
        (None, _) => absolute(asm, at.offset, size),
        (Some(base), None) => displaced(asm, base, at.offset, size),
        (Some(base), Some(index)) => indexed(asm, base, index, at, size),
    };
    let encoding = match mode {
        Mode::Units(units) => by_units.with(Field::IMM12, units),
        Mode::Bytes(bytes) => by_bytes.with(Field::IMM9, bytes),
        Mode::Index { index, scaled } => by_index.on(Field::M, index).with(Field::SCALED, scaled),
    };
    if at.guarded {
        asm.note_access();
    }
    asm.op(encoding.with(Field::SIZE, size), reg, base);
}

fn absolute(asm: &mut Assembler, address: i64, size: u8) -> (Reg, Mode) {
    let from_anchor = asm.anchor.map(|anchor| address.wrapping_sub(anchor as i64));
    let is_aligned = address.trailing_zeros() >= size.into();
    match from_anchor {
        Some(offset) if Mode::of_offset(offset, size).is_some() => {
            displaced(asm, CONVENTION.base, offset, size)
        }
        _ if is_aligned && asm.is_near(address as usize) => {
            control::page_of(asm, Target::Absolute(address as usize));
            (X17, Mode::Units(0))
        }
        Some(offset) if offset.unsigned_abs() < 1 << 24 => {
            displaced(asm, CONVENTION.base, offset, size)
        }
        _ => {
            let low = address & 0xFFFF;
            let (carried, mode) =
                Mode::of_offset(low, size).map_or((0, Mode::Units(0)), |mode| (low, mode));
            constant(asm, X17, (address - carried) as u64);
            (X17, mode)
        }
    }
}

fn displaced(asm: &mut Assembler, base: Reg, offset: i64, size: u8) -> (Reg, Mode) {
    if let Some(mode) = Mode::of_offset(offset, size) {
        return (base, mode);
    }
    let low = offset & 0xFFF;
    match Mode::of_offset(low, size).filter(|_| offset.unsigned_abs() < 1 << 24) {
        Some(mode) => {
            add_constant(asm, Width::I64, X17, base, offset - low);
            (X17, mode)
        }
        None => {
            constant(asm, X17, offset as u64);
            (
                base,
                Mode::Index {
                    index: X17,
                    scaled: false,
                },
            )
        }
    }
}

fn indexed(asm: &mut Assembler, mut base: Reg, index: Reg, at: Address, size: u8) -> (Reg, Mode) {
    let is_own_scale = at.shift == 0 || at.shift == size;
    let mode = Mode::of_offset(at.offset, size);
    if mode.is_none() {
        add_constant(asm, Width::I64, X17, base, at.offset);
        base = X17;
    }
    if is_own_scale && (at.offset == 0 || mode.is_none()) {
        return (
            base,
            Mode::Index {
                index,
                scaled: at.shift != 0,
            },
        );
    }
    add_shifted(asm, Width::I64, X17, base, index, at.shift);
    (X17, mode.unwrap_or(Mode::Units(0)))
}
