//! What reads the flags, and jumps and calls.

use super::transfer::copy;
use super::*;

/// The CPU's own condition codes, and one pair that takes two of them.
pub mod code {
    use super::Flags;

    pub const OVERFLOW: Flags = Flags(0);
    pub const BELOW: Flags = Flags(2);
    pub const EQUAL: Flags = Flags(4);
    pub const BELOW_OR_EQUAL: Flags = Flags(6);
    pub const SIGN: Flags = Flags(8);
    pub const PARITY: Flags = Flags(10);
    pub const LESS: Flags = Flags(12);
    pub const LESS_OR_EQUAL: Flags = Flags(14);
    pub const EQUAL_AND_ORDERED: Flags = Flags(16);
    pub const UNEQUAL_OR_UNORDERED: Flags = Flags(17);
}

const SHORT_JUMP: u8 = 0xEB;
const LONG_JUMP: u8 = 0xE9;
const SHORT_BRANCH: u8 = 0x70;
const LONG_BRANCH: [u8; 2] = [0x0F, 0x80];

/// Emits `body`, under 128 bytes, to be skipped if one of the CPU's own conditions holds.
pub fn unless(asm: &mut Assembler, flags: Flags, body: impl FnOnce(&mut Assembler)) {
    asm.extend(&[SHORT_BRANCH + flags.0 as u8, 0]);
    let start = asm.position();
    body(asm);
    let skipped = i8::try_from(asm.position() - start).expect("the body is short");
    asm.since(start - 1)[0] = skipped as u8;
    asm.flags_describe = None;
}

pub fn set(asm: &mut Assembler, flags: Flags, dst: Reg) {
    match flags {
        code::EQUAL_AND_ORDERED => dynasm!(asm; .arch x64; sete cl; setnp ch; and cl, ch),
        code::UNEQUAL_OR_UNORDERED => dynasm!(asm; .arch x64; setne cl; setp ch; or cl, ch),
        _ => {
            // Writing a byte waits for the rest of its register, and `dst` may have been an operand.
            asm.op_on(
                encoding!(seto[rax]).on_condition(flags.0).on_bytes(),
                Operand::Reg(dst),
                0,
            );
            return asm.op(
                encoding!(movzx eax, BYTE [rax]).on_bytes(),
                dst,
                Operand::Reg(dst),
            );
        }
    }
    asm.op(encoding!(movzx eax, BYTE [rax]), dst, Operand::Reg(RCX));
}

pub fn select(asm: &mut Assembler, flags: Flags, width: Width, dst: Reg, [yes, no]: [Reg; 2]) {
    let is_own_code = flags.0 < code::EQUAL_AND_ORDERED.0;
    if flags == code::EQUAL_AND_ORDERED || is_own_code && dst == yes && dst != no {
        return select(asm, flags.negated(), width, dst, [no, yes]);
    }
    let chosen = if dst == yes {
        CONVENTION.scratch[usize::from(dst.is_float())]
    } else {
        dst
    };
    copy(asm, width, chosen, Operand::Reg(no));
    let either = [code::EQUAL.negated(), code::PARITY];
    for &flags in if is_own_code {
        core::slice::from_ref(&flags)
    } else {
        &either
    } {
        if dst.is_float() {
            unless(asm, flags.negated(), |asm| {
                copy(asm, width, chosen, Operand::Reg(yes))
            });
        } else {
            asm.op(
                encoding!(cmovo eax, [rax])
                    .on_condition(flags.0)
                    .sized(width),
                chosen,
                Operand::Reg(yes),
            );
        }
    }
    copy(asm, width, dst, Operand::Reg(chosen));
}

pub fn call(asm: &mut Assembler, target: Operand) {
    let Operand::Imm(address) = target else {
        return asm.op_on(encoding!(call QWORD [rax]), target, 0);
    };
    asm.push(0xE8);
    asm.refer(0, Target::Absolute(address as usize));
    asm.push_i32(0);
}

pub fn jump_to(asm: &mut Assembler, target: Operand) {
    asm.op_on(encoding!(jmp QWORD [rax]), target, 0);
}

pub fn jump_table(asm: &mut Assembler, table: u32, index: Reg) {
    asm.op_relative(encoding!(lea rax, [rax]), RCX, Target::Table(table));
    jump_to(
        asm,
        Operand::Mem(Address {
            index: Some(index),
            shift: 3,
            ..Address::at(RCX, 0)
        }),
    );
}

pub fn jump_size(flags: Option<Flags>, distance: i64) -> u8 {
    let is_short = (-124..=129).contains(&distance);
    match flags {
        None => {
            if is_short {
                2
            } else {
                5
            }
        }
        Some(code::EQUAL_AND_ORDERED) => {
            if is_short {
                4
            } else {
                8
            }
        }
        Some(code::UNEQUAL_OR_UNORDERED) => {
            if is_short {
                4
            } else {
                12
            }
        }
        Some(_) => {
            if is_short {
                2
            } else {
                6
            }
        }
    }
}

pub fn jump(out: &mut Vec<u8>, flags: Option<Flags>, distance: i64, size: u8) {
    let rest = distance - i64::from(size);
    match (flags, size) {
        (Some(code::EQUAL_AND_ORDERED), _) => {
            jump(out, Some(code::PARITY), size.into(), 2);
            jump(out, Some(code::EQUAL), distance - 2, size - 2);
        }
        (Some(code::UNEQUAL_OR_UNORDERED), _) => {
            jump(out, Some(code::EQUAL.negated()), distance, size / 2);
            jump(
                out,
                Some(code::PARITY),
                distance - i64::from(size / 2),
                size / 2,
            );
        }
        (None, 2) => out.extend([SHORT_JUMP, rest as u8]),
        (Some(flags), 2) => out.extend([SHORT_BRANCH + flags.0 as u8, rest as u8]),
        (None, _) => out.extend([LONG_JUMP].into_iter().chain((rest as i32).to_le_bytes())),
        (Some(flags), _) => {
            out.extend([LONG_BRANCH[0], LONG_BRANCH[1] + flags.0 as u8]);
            out.extend((rest as i32).to_le_bytes());
        }
    }
}

pub fn pad(out: &mut Vec<u8>, mut bytes: usize) {
    const NOPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0F, 0x1F, 0],
        &[0x0F, 0x1F, 0x40, 0],
        &[0x0F, 0x1F, 0x44, 0, 0],
        &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
        &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
        &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    ];
    while bytes > 0 {
        let nop = NOPS[bytes.min(NOPS.len()) - 1];
        out.extend_from_slice(nop);
        bytes -= nop.len();
    }
}
