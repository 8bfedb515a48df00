//! The interpreter's site: it builds a template, in which immediates are loaded from the bytecode
//! and operands are on a real stack.

mod calls;
mod cpu;
mod opcode;
mod reserved;
mod stack;
mod stubs;

use vm_codegen::build::Builder;

use self::cpu::{Built, Cpu};
use super::kind::Kind;
use super::registers::{Registers, TosState};
use crate::engines::native::NativeCode;
use crate::runtime::Generated;

/// Builds the template of `kind` that starts from the state `cache`.
pub fn build(
    b: &mut Builder,
    generated: &'static Generated,
    native: &'static NativeCode,
    registers: Registers,
    kind: Kind,
    cache: TosState,
) -> Built {
    let convention = native.backend.convention();
    b.reset(0);
    let mut cpu = Cpu {
        activation: b.pinned(convention.frame),
        context: b.pinned(convention.base),
        pc: b.pinned(registers.pc),
        slots: b.pinned(registers.slots),
        sp: b.pinned(registers.sp),
        table: b.pinned(registers.table),
        b,
        generated,
        ops: native.ops,
        convention,
        registers,
        cache,
        len: kind.len(generated.spec),
        built: Built {
            after: None,
            pinned: registers.pinned(generated.spec.tos_depth),
        },
    };
    match kind {
        Kind::Op(opcode) => opcode::build(&mut cpu, opcode),
        Kind::Fuel => cpu.charge(),
        Kind::Poll => cpu.poll(),
        Kind::Probe => cpu.count_dispatch(),
        Kind::Edge => cpu.move_kept_values(),
        Kind::Count => cpu.count_down(),
        Kind::Spill => cpu.spill(),
        Kind::Follow(distance) => cpu.follow(distance),
        Kind::Prologue => cpu.prologue(),
        Kind::Resume => cpu.resume_parked(),
    }
    cpu.leave(cpu.cache);
    cpu.built
}
