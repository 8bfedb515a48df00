//! The registers, as any template sees them.

use vm_codegen::build::{Builder, Place};
use vm_codegen::ir::{Storage, Value};
use vm_codegen::primitive::{Access, Binary, Width};
use vm_codegen::registers::{Convention, Reg};

use crate::engines::native::NativeOp;
use crate::engines::template::registers::{Registers, TosState};
use crate::runtime::Generated;
use crate::runtime::StubExit;

/// What became of the registers in a template.
pub struct Built {
    pub after: Option<TosState>,
    /// Those that the allocator must leave alone.
    pub pinned: u64,
}

pub(super) struct Cpu<'a> {
    pub b: &'a mut Builder,
    pub generated: &'static Generated,
    pub ops: &'static [NativeOp],
    pub convention: &'static Convention,
    pub registers: Registers,
    pub activation: Value,
    pub context: Value,
    pub pc: Value,
    pub slots: Value,
    pub sp: Value,
    pub table: Value,
    /// The same on every path, up to its exit.
    pub cache: TosState,
    /// The length of the instruction.
    pub len: i32,
    pub built: Built,
}

impl Cpu<'_> {
    /// Goes on to what comes next, in the state `after`.
    pub fn leave(&mut self, after: TosState) {
        if self.b.is_reachable() {
            self.built.after = Some(after);
            self.b.exit(StubExit::NEXT as u32);
        }
    }

    /// `reg`, which this template keeps from the allocator, as a value of `width`.
    pub fn pin(&mut self, reg: Reg, width: Width) -> Value {
        self.built.pinned |= reg.bit();
        self.b.var(Storage::Pinned(reg), width)
    }

    /// Part of the instruction.
    pub fn field(&mut self, access: Access, offset: i32) -> Value {
        self.b.load(access, Place::at(self.pc, offset))
    }

    pub fn read(&mut self, base: Value, offset: usize) -> Value {
        self.b.load(Access::I64, Place::at(base, offset as i32))
    }

    pub fn write(&mut self, base: Value, offset: usize, value: Value) {
        self.store_word(Place::at(base, offset as i32), value);
    }

    /// Stores all 64 bits, since a load that is wider than the last store has to wait for it.
    pub fn store_word(&mut self, to: Place, value: Value) {
        let word = match value.width() {
            Width::F64 | Width::V128 | Width::Empty => value,
            _ => self.b.widened(value),
        };
        self.b.store(word.width().access(), to, word);
    }

    pub fn in_activation(&self, offset: usize) -> Place {
        Place::at(self.activation, offset as i32 - self.convention.frame_bias)
    }

    pub fn read_activation(&mut self, offset: usize) -> Value {
        self.b.load(Access::I64, self.in_activation(offset))
    }

    pub fn plus(&mut self, address: Value, bytes: i32) -> Value {
        self.b
            .binary_with(Binary::Add, address, i64::from(bytes) as u64)
    }

    /// `address`, moved up or down by a count of slots.
    pub fn stepped(&mut self, address: Value, direction: Binary, count: Value) -> Value {
        let count = self.b.widened(count);
        let bytes = self.b.binary_with(Binary::Shl, count, 3);
        self.b.binary(direction, address, bytes)
    }

    /// Runs `then`, which ends its path, if `boolean` holds.
    pub fn when(&mut self, boolean: Value, then: impl FnOnce(&mut Self)) {
        let otherwise = self.b.label();
        self.b.branch(boolean, false, otherwise);
        then(self);
        self.b.bind(otherwise);
    }
}
