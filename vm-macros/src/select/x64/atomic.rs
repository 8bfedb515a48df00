//! Atomic accesses. A plain load is one, since every atomic store is an exchange.

use super::transfer::{copy, load};
use super::*;

pub fn access(asm: &mut Assembler, op: Atomic, access: Access, dst: Reg, operands: &[Reg]) {
    let (size, width) = (access.bytes().ilog2().min(2) as usize, access.width());
    macro_rules! sized {
        ($name:ident) => {
            [
                encoding!($name[rax], al).on_bytes(),
                encoding!($name[rax], ax),
                encoding!($name[rax], eax).sized(width),
            ][size]
        };
    }
    let at = |address| Operand::Mem(Address::at(address, 0));
    let found = match *operands {
        [address] => return load(asm, access, dst, Address::at(address, 0)),
        [address, value] => {
            copy(asm, width, RCX, Operand::Reg(value));
            let encoding = match op {
                Atomic::Add => sized!(xadd),
                _ => sized!(xchg),
            };
            asm.op_locked(encoding, RCX, at(address));
            RCX
        }
        [address, expected, new] => {
            copy(asm, Width::I64, RCX, Operand::Reg(RAX));
            copy(asm, width, RAX, Operand::Reg(expected));
            let [address, new] = [address, new].map(|reg| if reg == RAX { RCX } else { reg });
            asm.op_locked(sized!(cmpxchg), new, at(address));
            RAX
        }
        _ => unreachable!("an atomic access takes an address and up to two values"),
    };
    let extend = [
        encoding!(movzx eax, BYTE [rax]),
        encoding!(movzx eax, WORD [rax]),
        encoding!(mov eax, [rax]).sized(width),
    ];
    asm.op(extend[size], dst, Operand::Reg(found));
}
