//! What every template finds in the registers, and must leave there.
//!
//! ```text
//! slots ->  | locals | env | operands ... |        cache: up to `tos-depth` more operands,
//!                                         ^ sp            deepest first
//! pc    ->  the first byte of the instruction
//! table ->  the dispatch table
//! ```
//!
//! The convention's base register holds the context, and its frame register the run's `Activation`.

use core::mem::MaybeUninit;

use crate::runtime::{Frame, HostThunk, SPILL_SLOTS};
use vm_codegen::backend::Backend;
use vm_codegen::primitive::Binary;
use vm_codegen::registers::Reg;

#[derive(Clone, Copy)]
pub struct Registers {
    pub pc: Reg,
    pub slots: Reg,
    pub sp: Reg,
    pub table: Reg,
    /// For words and for floats, the register of each place in the cache.
    pub cache: [[Reg; 2]; 2],
    /// What a guest call passes: the callee's first slot, the callee, and its environment.
    pub passed: [Reg; 3],
    /// Holds nothing between templates.
    pub spare: Reg,
}

impl Registers {
    /// Takes the highest registers that no call or instruction has a use for.
    pub fn of(backend: &dyn Backend) -> Self {
        let convention = backend.convention();
        let arguments = convention.arguments[0];
        let passed = [arguments[0], arguments[1], convention.env];
        let needed = convention.callee.bit() | backend.clobbers(Binary::DivSigned);
        let needed = passed.iter().fold(needed, |set, reg| set | reg.bit());
        let mut free: Vec<Reg> = Reg::each(convention.allocatable & !needed).collect();
        let mut floats = free.split_off(free.partition_point(|reg| !reg.is_float()));
        let take = |free: &mut Vec<Reg>| free.pop().expect("every CPU has this many registers");
        let [pc, slots, sp, table, first, second] = core::array::from_fn(|_| take(&mut free));
        Self {
            pc,
            slots,
            sp,
            table,
            cache: [[first, second], core::array::from_fn(|_| take(&mut floats))],
            passed,
            spare: convention.callee,
        }
    }

    /// Those that no template may use for anything else.
    pub fn pinned(&self, tos_depth: u8) -> u64 {
        let cached = self
            .cache
            .iter()
            .flat_map(|class| &class[..tos_depth.into()]);
        let all = cached.chain([&self.pc, &self.slots, &self.sp, &self.table]);
        all.fold(0, |set, reg| set | reg.bit())
    }
}

/// A tos state: how many operands are cached, and which of them are floats. `itos`, `ltos` and
/// `atos` share a register and so a state, as do `ftos` and `dtos`.
///
/// It is a one, followed by a bit for each operand, deepest first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TosState(u8);

impl TosState {
    pub const EMPTY: Self = Self(1);

    /// Every state, in order of `index`.
    pub fn all(tos_depth: u8) -> impl ExactSizeIterator<Item = Self> {
        (1..2 << tos_depth).map(Self)
    }

    pub fn index(self) -> usize {
        usize::from(self.0) - 1
    }

    pub fn len(self) -> usize {
        self.0.ilog2() as usize
    }

    /// Whether each operand is a float, deepest first.
    pub fn floats(self) -> impl DoubleEndedIterator<Item = bool> {
        (0..self.len()).rev().map(move |bit| self.0 >> bit & 1 != 0)
    }

    pub fn pushed(self, is_float: bool) -> Self {
        Self(self.0 << 1 | u8::from(is_float))
    }
}

/// What one call from Rust keeps beside its registers. No part is in use across a guest call.
#[repr(C)]
pub struct Activation {
    /// The running function's memory.
    pub memory_base: usize,
    pub memory_len: u64,
    /// What `table` holds, and what `sp` did when Rust was last called.
    pub table: usize,
    pub sp: usize,
    /// The Vm's trampolines, which templates can't name because Vms share them.
    pub leave: usize,
    pub trap: usize,
    /// What the counting template calls once its block is hot.
    pub on_hot_block: HostThunk,
    /// The record that the trampolines keep their stack pointers in.
    pub record: MaybeUninit<Frame>,
    pub spills: MaybeUninit<[u64; SPILL_SLOTS]>,
}
