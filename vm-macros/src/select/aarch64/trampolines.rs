//! The trampolines between Rust and compiled code. Those that call Rust push the link register as a
//! function does, so a stack walk finds a return address every 16 bytes.

use super::control::{call, is_zero, jump_to, pop_link, push_link, short_jump};
use super::transfer::{constant, copy, stack_pointer};
use super::*;

/// Holds the innermost record while Rust runs.
const RECORD: Reg = Reg(19);

pub fn all(asm: &mut Assembler, config: &TrampolineConfig) -> Trampolines {
    let enter = asm.position();
    begin_record(asm, config);
    for reg in CONVENTION.passed() {
        read(asm, reg, config.carrier(reg));
    }
    call(asm, Operand::Mem(Address::at(CONTEXT, config.target)));
    let end_record = asm.position();
    for reg in CONVENTION.results {
        write(asm, config.carrier(reg), reg);
    }
    write_fuel(asm, config);
    dynasm!(asm; .arch aarch64; mov w0, wzr);
    let leave_enter = asm.position();
    return_to_rust(asm);

    let restore = asm.position();
    push_link(asm);
    dynasm!(asm; .arch aarch64; sub x2, x2, 1; ldr x30, [x1, x2, lsl 3]);
    jump_back(asm, Some(is_zero(Width::I64, Reg(2)).negated()), restore);
    dynasm!(asm; .arch aarch64; br x30);
    let reenter = asm.position();
    begin_record(asm, config);
    let back = restore as i64 - asm.position() as i64;
    // `bl`. For a run-time offset `dynasm!` names `dynasmrt`, which a machine's crate lacks.
    asm.put(Encoding(short_jump(None, back).0 | 1 << 31));
    jump_back(asm, None, end_record);

    let abandon = asm.position();
    read(asm, RECORD, config.record);
    let entry = Operand::Mem(Address::at(RECORD, config.entry_pointer));
    copy(asm, Width::I64, X16, entry);
    dynasm!(asm; .arch aarch64; sub sp, x16, 16);
    pop_link(asm);
    dynasm!(asm; .arch aarch64; ret);

    let fail = asm.position();
    copy(
        asm,
        Width::I64,
        X16,
        Operand::Mem(Address::at(RECORD, config.entry_pointer)),
    );
    dynasm!(asm; .arch aarch64; mov sp, x16);
    jump_back(asm, None, leave_enter);

    let trap = asm.position();
    constant(asm, CONVENTION.callee, config.on_trap as u64);
    let leave = asm.position();
    call_rust(asm, config, fail);
    let done = asm.position();
    dynasm!(asm; .arch aarch64; ret);

    let uncompiled = asm.position();
    for reg in CONVENTION.passed().chain([CONVENTION.callee]) {
        write(asm, config.carrier(reg), reg);
    }
    constant(asm, CONVENTION.callee, config.on_uncompiled as u64);
    call_rust(asm, config, fail);
    // The result registers are among these.
    for reg in CONVENTION
        .passed()
        .chain([CONVENTION.callee, CONVENTION.base])
    {
        read(asm, reg, config.carrier(reg));
    }
    jump_to(asm, Operand::Mem(Address::at(CONTEXT, config.target)));

    let land = asm.position();
    read(asm, X16, config.carrier(CONVENTION.callee));
    dynasm!(asm; .arch aarch64; mov sp, x16);
    pop_link(asm);
    for reg in [CONVENTION.frame, CONVENTION.base] {
        read(asm, reg, config.carrier(reg));
    }
    jump_to(asm, Operand::Mem(Address::at(CONTEXT, config.target)));

    Trampolines {
        land,
        enter,
        reenter,
        abandon,
        leave,
        trap,
        fault: trap,
        uncompiled,
        done,
    }
}

fn read(asm: &mut Assembler, reg: Reg, offset: i32) {
    memory::load(asm, Access::I64, reg, Address::at(CONTEXT, offset));
}

fn write(asm: &mut Assembler, offset: i32, reg: Reg) {
    memory::store(
        asm,
        Access::I64,
        Address::at(CONTEXT, offset),
        Operand::Reg(reg),
    );
}

fn read_fuel(asm: &mut Assembler, config: &TrampolineConfig) {
    if let Some(fuel) = config.fuel {
        read(asm, CONVENTION.fuel, fuel);
    }
}

fn write_fuel(asm: &mut Assembler, config: &TrampolineConfig) {
    if let Some(fuel) = config.fuel {
        write(asm, fuel, CONVENTION.fuel);
    }
}

/// Puts the stack pointer in `x16`, and in the innermost record at `offset`.
fn publish_stack_pointer(asm: &mut Assembler, config: &TrampolineConfig, offset: i32) {
    read(asm, RECORD, config.record);
    stack_pointer(asm, X16);
    memory::store(
        asm,
        Access::I64,
        Address::at(RECORD, offset),
        Operand::Reg(X16),
    );
}

fn jump_back(asm: &mut Assembler, flags: Option<Flags>, position: usize) {
    asm.put(short_jump(flags, position as i64 - asm.position() as i64));
}

/// Leaves `x1` and `x2` alone.
fn begin_record(asm: &mut Assembler, config: &TrampolineConfig) {
    dynasm!(asm; .arch aarch64
        ; stp x29, x30, [sp, -96]!
        ; mov x29, sp
        ; stp x19, x20, [sp, 16]
        ; stp x21, x22, [sp, 32]
        ; stp x23, x24, [sp, 48]
        ; stp x25, x26, [sp, 64]
        ; stp x27, x28, [sp, 80]
    );
    constant(asm, CONTEXT, config.context as u64);
    copy(asm, Width::I64, CONVENTION.frame, Operand::Reg(Reg(0)));
    publish_stack_pointer(asm, config, config.entry_pointer);
    read_fuel(asm, config);
    read(asm, CONVENTION.base, config.carrier(CONVENTION.base));
    if let Some(limit) = config.depth_limit.map(Address::absolute) {
        // An absolute address may be reached from the base register, so this comes after it.
        let sum = CONVENTION.callee;
        memory::load(asm, Access::I64, sum, limit);
        integer::add_shifted(asm, Width::I64, sum, sum, X16, 0);
        memory::store(asm, Access::I64, limit, Operand::Reg(sum));
    }
}

fn return_to_rust(asm: &mut Assembler) {
    dynasm!(asm; .arch aarch64
        ; ldp x27, x28, [sp, 80]
        ; ldp x25, x26, [sp, 64]
        ; ldp x23, x24, [sp, 48]
        ; ldp x21, x22, [sp, 32]
        ; ldp x19, x20, [sp, 16]
        ; ldp x29, x30, [sp], 96
        ; ret
    );
}

/// Publishes the frame, calls the callee register, and goes to `fail` if that fails.
fn call_rust(asm: &mut Assembler, config: &TrampolineConfig, fail: usize) {
    push_link(asm);
    publish_stack_pointer(asm, config, config.exit_pointer);
    let slots = Address::at(RECORD, config.slots);
    memory::store(asm, Access::I64, slots, Operand::Reg(CONVENTION.frame));
    write_fuel(asm, config);
    copy(asm, Width::I64, Reg(0), Operand::Reg(CONTEXT));
    call(asm, Operand::Reg(CONVENTION.callee));
    jump_back(asm, Some(is_zero(Width::I32, Reg(0)).negated()), fail);
    read_fuel(asm, config);
    pop_link(asm);
}
