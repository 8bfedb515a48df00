//! Writes a vector instruction that `simd` has chosen. Its number is its encoding.

use super::transfer::copy;
use super::*;

/// In place of the result's register: the instruction changes part of that, which starts as its first operand.
pub const INSERTS: u32 = 1;

pub fn write(asm: &mut Assembler, instruction: u32, dst: Reg, first: Option<Reg>, last: Operand) {
    let (encoding, Operand::Reg(mut last)) = (Encoding(instruction), last) else {
        unreachable!("every operand is in a register");
    };
    match first {
        None => asm.op(encoding, dst, last),
        Some(first) if encoding.get(Field::D) != INSERTS => asm.op3(encoding, dst, first, last),
        Some(first) => {
            if dst == last && dst != first {
                copy(asm, Width::V128, V31, Operand::Reg(last));
                last = V31;
            }
            copy(asm, Width::V128, dst, Operand::Reg(first));
            asm.op(encoding, dst, last);
        }
    }
}
