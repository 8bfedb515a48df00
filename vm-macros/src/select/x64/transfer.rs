//! Moves, loads and stores. A register's class decides the instruction, and a width only its size.

use super::*;

pub fn copy(asm: &mut Assembler, width: Width, dst: Reg, src: Operand) {
    match (dst.is_float(), src) {
        (_, Operand::Reg(src)) if src == dst => {}
        (true, Operand::Reg(reg)) if reg.is_float() => {
            asm.op(encoding!(movaps xmm0, [rax]), dst, src)
        }
        (true, Operand::Reg(_)) => asm.op(encoding!(movd xmm0, [rax]).sized(width), dst, src),
        (false, Operand::Reg(reg)) if reg.is_float() => {
            asm.op(
                encoding!(movd[rax], xmm0).sized(width),
                reg,
                Operand::Reg(dst),
            );
        }
        (true, Operand::Imm(0)) => asm.op(encoding!(xorps xmm0, [rax]), dst, Operand::Reg(dst)),
        (true, _) if width == Width::V128 => {
            asm.op_vector(encoding!(movups xmm0, [rax]), dst, Reg::float(0), src, 0)
        }
        (true, _) => asm.op(encoding!(movsd xmm0, [rax]).scalar(width), dst, src),
        (false, Operand::Imm(bits)) => constant(asm, dst, bits),
        (false, _) => asm.op(encoding!(mov eax, [rax]).sized(width), dst, src),
    }
}

fn constant(asm: &mut Assembler, dst: Reg, bits: u64) {
    let mov = sample!(mov eax, 0x1234_5678);
    match (u32::try_from(bits), i32::try_from(bits as i64)) {
        (Ok(0), _) => asm.op(encoding!(xor eax, [rax]), dst, Operand::Reg(dst)),
        (Ok(bits), _) => asm.op_short(&mov, false, dst, &bits.to_le_bytes()),
        (_, Ok(bits)) => asm.op_on(
            encoding!(mov QWORD [rax], 0x1234_5678),
            Operand::Reg(dst),
            bits,
        ),
        _ => asm.op_short(&mov, true, dst, &bits.to_le_bytes()),
    }
}

pub fn load(asm: &mut Assembler, access: Access, dst: Reg, from: Address) {
    let encoding = match access {
        Access::I8 => encoding!(movsx eax, BYTE [rax]),
        Access::U8 => encoding!(movzx eax, BYTE [rax]),
        Access::I16 => encoding!(movsx eax, WORD [rax]),
        Access::U16 => encoding!(movzx eax, WORD [rax]),
        _ => return copy(asm, access.width(), dst, Operand::Mem(from)),
    };
    asm.op(encoding, dst, Operand::Mem(from));
}

pub fn store(asm: &mut Assembler, access: Access, to: Address, src: Operand) {
    let (to, width) = (Operand::Mem(to), access.width());
    match (src, access.bytes()) {
        (Operand::Reg(src), 16) => asm.op(encoding!(movups[rax], xmm0), src, to),
        (Operand::Reg(src), _) if src.is_float() => {
            asm.op(encoding!(movsd[rax], xmm0).scalar(width), src, to)
        }
        (Operand::Reg(src), 1) => asm.op(encoding!(mov[rax], al).on_bytes(), src, to),
        (Operand::Reg(src), 2) => asm.op(encoding!(mov[rax], ax), src, to),
        (Operand::Reg(src), _) => asm.op(encoding!(mov[rax], eax).sized(width), src, to),
        (Operand::Imm(bits), 1) => asm.op_on(encoding!(mov BYTE [rax], 0), to, bits as i32),
        (Operand::Imm(bits), 2) => asm.op_on(encoding!(mov WORD [rax], 0x1234), to, bits as i32),
        (Operand::Imm(bits), _) => asm.op_on(
            encoding!(mov DWORD [rax], 0x1234_5678).sized(width),
            to,
            bits as i32,
        ),
        (Operand::Mem(_), _) => unreachable!("a stored value is in a register or is a constant"),
    }
}

/// Puts `a` in `dst` for an instruction that overwrites its first operand, and gives the second.
pub fn two_address(
    asm: &mut Assembler,
    width: Width,
    commutes: bool,
    dst: Reg,
    a: Reg,
    mut b: Operand,
) -> Operand {
    if dst != a && b.registers() & dst.bit() != 0 {
        if commutes {
            copy(asm, width, dst, b);
            return Operand::Reg(a);
        }
        let scratch = CONVENTION.scratch[usize::from(dst.is_float())];
        copy(asm, width, scratch, b);
        b = Operand::Reg(scratch);
    }
    copy(asm, width, dst, Operand::Reg(a));
    b
}
