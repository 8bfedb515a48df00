//! The trampolines between Rust and compiled code. While they run, `r12` holds the context.

use super::control::{code, jump_to, unless};
use super::transfer::{copy, store};
use super::*;

const CONTEXT: Reg = Reg(12);

pub fn all(asm: &mut Assembler, config: &TrampolineConfig) -> Trampolines {
    let enter = asm.position();
    begin_record(asm, config);
    CONVENTION
        .passed()
        .for_each(|reg| read(asm, reg, config.carrier(reg)));
    control::call(asm, Operand::Mem(Address::at(CONTEXT, config.target)));
    end_record(asm, config);

    let push_address = asm.position();
    dynasm!(asm; .arch x64; push QWORD [rsi + rdx * 8]);
    let restore = asm.position();
    dynasm!(asm; .arch x64; dec rdx);
    let back = push_address as i64 - asm.position() as i64 - 2;
    dynasm!(asm; .arch x64; jnz BYTE back as i8; jmp QWORD [rsi]);
    let reenter = asm.position();
    begin_record(asm, config);
    let back = restore as i64 - asm.position() as i64 - 5;
    dynasm!(asm; .arch x64; call back as i32);
    end_record(asm, config);

    let abandon = asm.position();
    find_context(asm, config);
    read(asm, RAX, config.record);
    let entry = Operand::Mem(Address::at(RAX, config.entry_pointer));
    copy(asm, Width::I64, RAX, entry);
    dynasm!(asm; .arch x64; lea rsp, [rax - 8]; ret);

    let fault = asm.position();
    dynasm!(asm; .arch x64; push rax);
    let trap = asm.position();
    copy(asm, Width::I64, RAX, Operand::Imm(config.on_trap as u64));
    let leave = asm.position();
    find_context(asm, config);
    call_rust(asm, config);
    let done = asm.position();
    dynasm!(asm; .arch x64; ret);

    let uncompiled = asm.position();
    find_context(asm, config);
    CONVENTION
        .passed()
        .chain([RAX])
        .for_each(|reg| write(asm, config.carrier(reg), reg));
    copy(
        asm,
        Width::I64,
        RAX,
        Operand::Imm(config.on_uncompiled as u64),
    );
    call_rust(asm, config);
    CONVENTION
        .passed()
        .chain([RAX, RBX])
        .for_each(|reg| read(asm, reg, config.carrier(reg)));
    jump_to(asm, Operand::Mem(Address::at(CONTEXT, config.target)));

    let land = asm.position();
    find_context(asm, config);
    read(asm, RSP, config.carrier(CONVENTION.callee));
    read(asm, RAX, config.carrier(RBP));
    integer::sum(
        asm,
        Width::I64,
        RBP,
        Address::at(RAX, CONVENTION.frame_bias),
    );
    read(asm, RBX, config.carrier(RBX));
    jump_to(asm, Operand::Mem(Address::at(CONTEXT, config.target)));

    Trampolines {
        land,
        enter,
        reenter,
        abandon,
        leave,
        trap,
        fault,
        uncompiled,
        done,
    }
}

/// Leaves `rsi` and `rdx` alone.
fn begin_record(asm: &mut Assembler, config: &TrampolineConfig) {
    dynasm!(asm; .arch x64; push rbp; push rbx; push r12; push r13; push r14; push r15);
    find_context(asm, config);
    integer::sum(
        asm,
        Width::I64,
        RBP,
        Address::at(RDI, CONVENTION.frame_bias),
    );
    read(asm, RAX, config.record);
    store(
        asm,
        Access::I64,
        Address::at(RAX, config.entry_pointer),
        Operand::Reg(RSP),
    );
    if let Some(limit) = config.depth_limit {
        copy(asm, Width::I64, RAX, Operand::Imm(limit as u64));
        dynasm!(asm; .arch x64; add [rax], rsp);
    }
    config
        .fuel
        .into_iter()
        .for_each(|fuel| read(asm, CONVENTION.fuel, fuel));
    read(asm, RBX, config.carrier(RBX));
}

fn end_record(asm: &mut Assembler, config: &TrampolineConfig) {
    find_context(asm, config);
    CONVENTION
        .results
        .into_iter()
        .for_each(|reg| write(asm, config.carrier(reg), reg));
    config
        .fuel
        .into_iter()
        .for_each(|fuel| write(asm, fuel, CONVENTION.fuel));
    dynasm!(asm; .arch x64; xor eax, eax);
    return_to_rust(asm);
}

fn find_context(asm: &mut Assembler, config: &TrampolineConfig) {
    copy(
        asm,
        Width::I64,
        CONTEXT,
        Operand::Imm(config.context as u64),
    );
}

fn read(asm: &mut Assembler, reg: Reg, offset: i32) {
    copy(
        asm,
        Width::I64,
        reg,
        Operand::Mem(Address::at(CONTEXT, offset)),
    );
}

fn write(asm: &mut Assembler, offset: i32, reg: Reg) {
    store(
        asm,
        Access::I64,
        Address::at(CONTEXT, offset),
        Operand::Reg(reg),
    );
}

fn return_to_rust(asm: &mut Assembler) {
    dynasm!(asm; .arch x64; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret);
}

/// The CPU predicts returns from a stack of its own. If the calls from `rsp` up to `rdx` stayed on it, every
/// later return would be mispredicted. So each returns, to the next instruction, unless they are too many.
fn drop_predicted_returns(asm: &mut Assembler) {
    dynasm!(asm; .arch x64; lea rcx, [rsp + 32]; cmp rcx, rdx);
    unless(asm, code::BELOW, |asm| {
        let start = asm.position();
        dynasm!(asm; .arch x64; lea rcx, [rip + 5]; mov [rsp], rcx; ret; cmp rsp, rdx);
        let back = start as i64 - asm.position() as i64 - 2;
        dynasm!(asm; .arch x64; jb BYTE back as i8);
    });
}

/// Publishes the frame and calls `rax`. Compiled code does not keep the stack aligned.
fn call_rust(asm: &mut Assembler, config: &TrampolineConfig) {
    const RECORD: Reg = Reg(13);
    read(asm, RECORD, config.record);
    store(
        asm,
        Access::I64,
        Address::at(RECORD, config.exit_pointer),
        Operand::Reg(RSP),
    );
    integer::sum(
        asm,
        Width::I64,
        RCX,
        Address::at(RBP, -CONVENTION.frame_bias),
    );
    store(
        asm,
        Access::I64,
        Address::at(RECORD, config.slots),
        Operand::Reg(RCX),
    );
    config
        .fuel
        .into_iter()
        .for_each(|fuel| write(asm, fuel, CONVENTION.fuel));
    dynasm!(asm; .arch x64; mov r14, rsp; and rsp, -16);
    // Windows passes the argument in another register, and the callee owns four words above its return address.
    #[cfg(windows)]
    dynasm!(asm; .arch x64; mov rcx, r12; sub rsp, 32);
    #[cfg(not(windows))]
    dynasm!(asm; .arch x64; mov rdi, r12);
    dynasm!(asm; .arch x64; call rax; mov rsp, r14; test eax, eax);
    unless(asm, code::EQUAL, |asm| {
        let entry = Operand::Mem(Address::at(RECORD, config.entry_pointer));
        copy(asm, Width::I64, RDX, entry);
        drop_predicted_returns(asm);
        dynasm!(asm; .arch x64; mov rsp, rdx);
        return_to_rust(asm);
    });
    config
        .fuel
        .into_iter()
        .for_each(|fuel| read(asm, CONVENTION.fuel, fuel));
}
