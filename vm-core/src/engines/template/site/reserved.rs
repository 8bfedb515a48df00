//! The templates of the bytecode's own instructions, and of following a label.

use core::mem::offset_of;

use super::cpu::Cpu;
use crate::engines::template::kind::{COUNT, Distance};
use crate::engines::template::registers::Activation;
use crate::runtime::StubExit;
use crate::runtime::{Context, Fault};
use vm_codegen::build::Place;
use vm_codegen::primitive::{Access, Binary, Condition, Conversion, Width};

impl Cpu<'_> {
    pub(super) fn charge(&mut self) {
        let amount = self.field(Access::I32, 1);
        let amount = self.b.widened(amount);
        let fuel = self.read(self.context, offset_of!(Context, fuel));
        let left = self.b.binary(Binary::Sub, fuel, amount);
        self.write(self.context, offset_of!(Context, fuel), left);
        let is_overdrawn = self.b.compare_with(Condition::LtSigned, left, 0);
        self.raise_if(is_overdrawn, Fault::OUT_OF_FUEL);
    }

    pub(super) fn poll(&mut self) {
        let flag = self.read(self.context, offset_of!(Context, interrupt));
        let flag = self.b.load(Access::I32, Place::at(flag, 0));
        self.raise_if(flag, Fault::INTERRUPTED);
    }

    pub(super) fn count_dispatch(&mut self) {
        let counter = offset_of!(Context, counters.dispatches);
        let count = self.read(self.context, counter);
        let count = self.plus(count, 1);
        self.write(self.context, counter, count);
    }

    pub(super) fn move_kept_values(&mut self) {
        let [keep, drop] = [1, 5].map(|offset| self.field(Access::I32, offset));
        let kept = self.stepped(self.sp, Binary::Sub, keep);
        let onto = self.stepped(kept, Binary::Sub, drop);
        self.push_words(onto, kept, self.sp);
    }

    pub(super) fn count_down(&mut self) {
        let count = self.field(Access::I32, COUNT);
        let is_hot = self.b.compare_with(Condition::Eq, count, 0);
        self.when(is_hot, |cpu| {
            let function = cpu.read_activation(offset_of!(Activation, on_hot_block));
            cpu.call_rust_at(function, &[], false);
            cpu.b.exit(StubExit::JUMP as u32);
        });
        let left = self.b.binary_with(Binary::Sub, count, 1);
        self.b.store(Access::I32, Place::at(self.pc, COUNT), left);
    }

    pub(super) fn follow(&mut self, distance: Distance) {
        let signed = |cpu: &mut Self, access, from| {
            let bytes = cpu.b.load(access, from);
            cpu.b.convert(Conversion::SignExtend, Width::I64, bytes)
        };
        let access = if distance.is_short {
            Access::I16
        } else {
            Access::I32
        };
        let mut bytes = signed(self, access, Place::at(self.pc, distance.field));
        self.advance(self.pc, distance.from);
        if distance.is_table {
            let index = self.pin(self.registers.cache[0][0], Width::I32);
            let table = self.b.binary(Binary::Add, self.pc, bytes);
            let count = self.b.load(Access::I32, Place::at(table, 0));
            let last = self.b.binary_with(Binary::Sub, count, 1);
            let is_listed = self.b.compare(Condition::LtUnsigned, index, last);
            let entry = Place {
                index: self.b.select(is_listed, index, last),
                shift: 2,
                ..Place::at(table, 4)
            };
            bytes = signed(self, Access::I32, entry);
        }
        let target = self.b.binary(Binary::Add, self.pc, bytes);
        self.b.set(self.pc, target);
    }
}
