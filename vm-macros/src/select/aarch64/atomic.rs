//! Atomic accesses, as loops of exclusive loads and stores, which every AArch64 has.

use super::transfer::move_register;
use super::*;

pub fn access(asm: &mut Assembler, op: Atomic, access: Access, dst: Reg, operands: &[Reg]) {
    let (address, width) = (operands[0], access.width());
    let sized = |encoding: Encoding| encoding.with(Field::SIZE, access.bytes().ilog2());
    if op == Atomic::Load {
        return asm.op(sized(encoding!(ldar w0, [x0])), dst, address);
    }
    let (start, value) = (asm.position(), operands[operands.len() - 1]);
    asm.op(sized(encoding!(ldaxr w0, [x0])), X16, address);
    let stored = match op {
        Atomic::Add => {
            asm.op3(encoding!(add w0, w0, w0).sized(width), X16, X16, value);
            X16
        }
        Atomic::CompareExchange => {
            asm.op3(encoding!(cmp w0, w0).sized(width), ZERO, X16, operands[1]);
            asm.put(encoding!(b.ne 12));
            value
        }
        _ => value,
    };
    asm.op3(sized(encoding!(stlxr w1, w0, [x0])), stored, address, X17);
    let back = (start as i64 - asm.position() as i64) / 4;
    asm.put(encoding!(cbnz w17, 0).with(Field::IMM19, back));
    match op {
        Atomic::Add => asm.op3(encoding!(sub w0, w0, w0).sized(width), dst, X16, value),
        _ => move_register(asm, width, dst, X16),
    }
}
