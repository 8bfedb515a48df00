//! The interpreter's site: it builds a template, in which immediates are loaded from the bytecode
//! and operands are on a real stack.

mod calls;
mod opcode;
mod reserved;
mod stack;
mod stubs;

use super::library::{Kind, Library};
use super::registers::{Cache, Registers};
use crate::jit::backend::{Convention, Reg};
use crate::jit::build::{Builder, Place};
use crate::jit::ir::{Storage, Value};
use crate::jit::primitive::{Access, Binary, Width};
use crate::jit::stub::Exit;
use crate::machine::Generated;

/// What became of the registers in a template.
pub struct Built {
    pub after: Option<Cache>,
    /// Those that the allocator must leave alone.
    pub pinned: u64,
}

/// The registers, as any template sees them.
struct Cpu<'a> {
    b: &'a mut Builder,
    generated: &'static Generated,
    convention: &'static Convention,
    registers: Registers,
    area: Value,
    context: Value,
    pc: Value,
    slots: Value,
    sp: Value,
    table: Value,
    /// The same on every path, up to its exit.
    cache: Cache,
    /// The length of the instruction.
    len: i32,
    built: Built,
}

/// Builds the template of `kind` that starts from the state `cache`.
pub fn build(b: &mut Builder, library: &Library, kind: Kind, cache: Cache) -> Built {
    let (generated, registers) = (library.generated, library.registers);
    let convention = library.backend.convention();
    b.reset(0);
    let mut cpu = Cpu {
        area: b.pinned(convention.frame),
        context: b.pinned(convention.base),
        pc: b.pinned(registers.pc),
        slots: b.pinned(registers.slots),
        sp: b.pinned(registers.sp),
        table: b.pinned(registers.table),
        b,
        generated,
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
    }
    cpu.leave(cpu.cache);
    cpu.built
}

impl Cpu<'_> {
    /// Goes on to what comes next, in the state `after`.
    fn leave(&mut self, after: Cache) {
        if self.b.is_reachable() {
            self.built.after = Some(after);
            self.b.exit(Exit::NEXT as u32);
        }
    }

    /// `reg`, which this template keeps from the allocator, as a value of `width`.
    fn pin(&mut self, reg: Reg, width: Width) -> Value {
        self.built.pinned |= reg.bit();
        self.b.var(Storage::Pinned(reg), width)
    }

    /// Part of the instruction.
    fn field(&mut self, access: Access, offset: i32) -> Value {
        self.b.load(access, Place::at(self.pc, offset))
    }

    fn read(&mut self, base: Value, offset: usize) -> Value {
        self.b.load(Access::I64, Place::at(base, offset as i32))
    }

    fn write(&mut self, base: Value, offset: usize, value: Value) {
        self.store_word(Place::at(base, offset as i32), value);
    }

    /// Stores all 64 bits, since a load that is wider than the last store has to wait for it.
    fn store_word(&mut self, to: Place, value: Value) {
        let word = match value.width() {
            Width::F64 => value,
            _ => self.b.widened(value),
        };
        self.b.store(word.width().access(), to, word);
    }

    fn in_area(&self, offset: usize) -> Place {
        Place::at(self.area, offset as i32 - self.convention.frame_bias)
    }

    fn read_area(&mut self, offset: usize) -> Value {
        self.b.load(Access::I64, self.in_area(offset))
    }

    fn plus(&mut self, address: Value, bytes: i32) -> Value {
        self.b
            .binary_with(Binary::Add, address, i64::from(bytes) as u64)
    }

    /// `address`, moved up or down by a count of slots.
    fn stepped(&mut self, address: Value, direction: Binary, count: Value) -> Value {
        let count = self.b.widened(count);
        let bytes = self.b.binary_with(Binary::Shl, count, 3);
        self.b.binary(direction, address, bytes)
    }

    /// Runs `then`, which ends its path, if `boolean` holds.
    fn when(&mut self, boolean: Value, then: impl FnOnce(&mut Self)) {
        let otherwise = self.b.label();
        self.b.branch(boolean, false, otherwise);
        then(self);
        self.b.bind(otherwise);
    }
}
