//! Writes a vector instruction that `simd` has chosen. With AVX it overwrites no operand.
//!
//! Its number is its packed `Encoding`, its shape, and its immediate in the highest byte.

use super::transfer::{copy, two_address};
use super::*;

/// Its last operand is 16 bytes, which in memory would have to be aligned without AVX.
pub const WHOLE: u32 = 0;
/// Its last operand is a number.
pub const SCALAR: u32 = 1 << 17;
/// It shifts by its immediate.
pub const SHIFT: u32 = 2 << 17;
/// Its result is where others have their last operand.
pub const EXTRACT: u32 = 3 << 17;

pub fn write(
    asm: &mut Assembler,
    instruction: u32,
    dst: Reg,
    first: Option<Reg>,
    mut last: Operand,
) {
    let (encoding, immediate) = (Encoding::unpacked(instruction), (instruction >> 24) as i32);
    let unused = Reg::float(0);
    match (instruction & EXTRACT, last) {
        (SHIFT, Operand::Reg(src)) if asm.has(AVX) => asm.op_into(encoding, dst, src, immediate),
        (SHIFT, _) => {
            copy(asm, Width::V128, dst, last);
            asm.op_into(encoding, dst, dst, immediate);
        }
        (EXTRACT, Operand::Reg(src)) => {
            asm.op_vector(encoding, src, unused, Operand::Reg(dst), immediate)
        }
        (shape, _) => {
            if !asm.has(AVX) && shape == WHOLE && matches!(last, Operand::Mem(_)) {
                copy(asm, Width::V128, XMM15, last);
                last = Operand::Reg(XMM15);
            }
            if let Some(first) = first.filter(|_| !asm.has(AVX)) {
                last = two_address(asm, Width::V128, false, dst, first, last);
            }
            asm.op_vector(encoding, dst, first.unwrap_or(unused), last, immediate);
        }
    }
}
