//! The current state of the registers: finding, filling, freeing and spilling them.

use super::Allocator;
use crate::analysis::{RegisterHint, Tracking};
use crate::ir::{Inst, InstFlags, Op, Value};
use crate::primitive::{Conversion, Width};
use crate::registers::{Address, Operand, Reg};

/// How many instructions are searched for the register whose next use is furthest.
const LOOKAHEAD: usize = 64;

pub(super) fn class(width: Width) -> u64 {
    u64::from(u32::MAX) << if width.is_float() { 32 } else { 0 }
}

impl Allocator<'_> {
    #[inline]
    pub(super) fn reg_of(&self, value: Value) -> Option<Reg> {
        if value.is_variable() {
            self.work.vars[value.index()].reg
        } else {
            None
        }
    }

    #[inline]
    pub(super) fn free_registers(&self, width: Width) -> u64 {
        self.plan.registers & class(width) & !self.occupied & !self.locked
    }

    /// A width whose registers suit `variable` best.
    #[inline]
    pub(super) fn class_of(&self, variable: Value) -> Width {
        self.analysis.vars[variable.index()].class
    }

    #[inline]
    pub(super) fn home(&mut self, variable: Value) -> Address {
        let offset = self.slot(variable) as i32 * 8 - self.convention.frame_bias;
        Address::at(self.convention.frame, offset)
    }

    #[inline]
    pub(super) fn hold(&mut self, reg: Reg, variable: Value, dirty: bool) {
        self.holders[reg.index()] = variable;
        self.occupied |= reg.bit();
        self.dirty |= u64::from(dirty) << reg.0;
        let keeps_preference = self.is_loop_resident(variable);
        let var = &mut self.work.vars[variable.index()];
        var.reg = Some(reg);
        if !keeps_preference {
            var.preferred = Some(reg);
        }
    }

    /// Forgets what `reg` holds.
    #[inline]
    pub(super) fn release(&mut self, reg: Reg) {
        if self.occupied & reg.bit() != 0 {
            self.work.vars[self.holders[reg.index()].index()].reg = None;
            self.occupied &= !reg.bit();
            self.dirty &= !reg.bit();
        }
    }

    #[inline]
    pub(super) fn release_all(&mut self) {
        Reg::each(self.occupied).for_each(|reg| self.release(reg));
    }

    /// Frees the registers of the arguments that `inst` is the last to read.
    #[inline]
    pub(super) fn release_dying(&mut self, inst: &Inst) {
        let mut dying = inst.dying;
        while dying != 0 {
            if let Some(reg) = self.reg_of(inst.args[dying.trailing_zeros() as usize & 3]) {
                self.release(reg);
            }
            dying &= dying - 1;
        }
    }

    #[inline]
    pub(super) fn store(&mut self, variable: Value, reg: Reg) {
        let home = self.home(variable);
        self.backend
            .store(self.asm, variable.width().access(), home, Operand::Reg(reg));
    }

    /// Brings the slot of what `reg` holds up to date.
    #[inline]
    pub(super) fn clean(&mut self, reg: Reg) {
        if self.dirty & reg.bit() != 0 {
            self.dirty &= !reg.bit();
            let variable = self.holders[reg.index()];
            let span = self.analysis.vars[variable.index()].span;
            // A temporary can linger after its last use if that was on another path.
            if self.tracking(variable) != Tracking::Temporary || span.1 as usize >= self.position {
                self.store(variable, reg);
            }
        }
    }

    /// Moves what `registers` hold elsewhere, and leaves their bits as they are.
    pub(super) fn vacate(&mut self, registers: u64) {
        self.locked |= registers;
        for reg in Reg::each(registers & self.occupied) {
            let (variable, dirty) = (self.holders[reg.index()], self.dirty & reg.bit() != 0);
            let spare = self.least_contended(self.free_registers(variable.width()));
            match spare {
                Some(to) => self
                    .backend
                    .copy(self.asm, variable.width(), to, Operand::Reg(reg)),
                None => self.clean(reg),
            }
            self.release(reg);
            if let Some(to) = spare {
                self.hold(to, variable, dirty);
            }
        }
    }

    /// One of `free`, if possible one that no variable has at the head of the loop.
    #[inline]
    pub(super) fn least_contended(&self, free: u64) -> Option<Reg> {
        let spare = free & !self.loop_registers();
        Reg::each(if spare != 0 { spare } else { free }).next()
    }

    #[inline]
    fn hinted_register(&self, variable: Value) -> Option<Reg> {
        let preferred = self.work.vars[variable.index()].preferred;
        preferred.or_else(|| match self.analysis.vars[variable.index()].hint {
            RegisterHint::None => None,
            RegisterHint::Reg(reg) => Some(reg),
            RegisterHint::Like(other) => self.work.vars[other.index()].preferred,
        })
    }

    /// A register for `variable`, which is not locked. `handy` is one that would save a move now.
    pub(super) fn find_register(
        &mut self,
        variable: Value,
        width: Width,
        handy: Option<Reg>,
    ) -> Reg {
        let free = self.free_registers(width);
        let is_free = |reg: &Reg| free & reg.bit() != 0;
        let mut handy = handy.filter(is_free);
        if variable.is_variable() {
            let reserved = |reg: &Reg| self.loop_registers() & reg.bit() != 0;
            let is_nonresident = matches!(self.tracking(variable), Tracking::Bit(_))
                && !self.is_loop_resident(variable);
            let usable = |reg: &Reg| is_free(reg) && !(is_nonresident && reserved(reg));
            if let Some(reg) = self.hinted_register(variable).filter(usable) {
                return reg;
            }
            handy = handy.filter(usable);
        }
        handy
            .or_else(|| self.least_contended(free))
            .unwrap_or_else(|| self.evict(width))
    }

    fn evict(&mut self, width: Width) -> Reg {
        let mut candidates = self.furthest_used(self.occupied & class(width) & !self.locked);
        let residents = Reg::each(candidates)
            .filter(|reg| self.is_loop_resident(self.holders[reg.index()]))
            .fold(0, |set, reg| set | reg.bit());
        for costly in [residents, self.dirty] {
            if candidates & !costly != 0 {
                candidates &= !costly;
            }
        }
        let reg = Reg(candidates.trailing_zeros() as u8);
        self.clean(reg);
        self.release(reg);
        reg
    }

    /// Those of `candidates` that are read last, going on from here and around the loop.
    fn furthest_used(&self, mut candidates: u64) -> u64 {
        let mut position = self.position;
        for _ in 0..LOOKAHEAD {
            position = self.successor_in_loop(position);
            let Some(inst) = self.graph.insts.get(position) else {
                break;
            };
            if matches!(inst.op, Op::Nop) || inst.is_cold() {
                continue;
            }
            for reg in inst.args.iter().filter_map(|arg| self.reg_of(*arg)) {
                if candidates == reg.bit() {
                    return candidates;
                }
                candidates &= !reg.bit();
            }
            if matches!(inst.op, Op::Call) {
                break;
            }
        }
        candidates
    }

    /// Where `value` is, without moving it.
    #[inline]
    pub(super) fn locate(&mut self, value: Value) -> Operand {
        match (self.graph.bits(value), self.reg_of(value), self.folded) {
            (Some(bits), ..) => Operand::Imm(bits),
            (_, Some(reg), _) => Operand::Reg(reg),
            (.., Some((load, at))) if self.graph.insts[at].dst == value => load,
            _ => Operand::Mem(self.home(value)),
        }
    }

    /// Puts `value` in a register, which stays locked until the instruction is done.
    #[inline]
    pub(super) fn in_register(&mut self, value: Value) -> Reg {
        let suits = |reg: &Reg| reg.is_float() == value.width().is_float();
        let reg = self
            .reg_of(value)
            .filter(suits)
            .unwrap_or_else(|| self.fetch(value));
        self.locked |= reg.bit();
        reg
    }

    fn fetch(&mut self, value: Value) -> Reg {
        let from = self.locate(value);
        self.locked |= from.registers();
        let reg = self.find_register(value, value.width(), None);
        self.backend.copy(self.asm, value.width(), reg, from);
        if value.is_variable() && self.reg_of(value).is_none() {
            self.hold(reg, value, false);
        }
        reg
    }

    /// An argument where it is, unless it is worth a register for the sake of its next use.
    #[inline]
    pub(super) fn operand(&mut self, inst: &Inst, position: usize) -> Operand {
        let value = inst.args[position];
        let is_worth_loading = inst.reused >> position & 1 != 0
            && !inst.is_cold()
            && self.free_registers(value.width()).count_ones() > 1;
        if self.reg_of(value).is_some() || is_worth_loading {
            Operand::Reg(self.in_register(value))
        } else {
            self.locate(value)
        }
    }

    /// Frees what `inst` is done with, and picks the register for its result: `handy` if that
    /// may be, and none of `awkward` unless it must.
    #[inline]
    pub(super) fn result_register(&mut self, inst: &Inst, handy: Option<Reg>, awkward: u64) -> Reg {
        self.release_dying(inst);
        if let Some(at) = self.folded.map(|(_, at)| at) {
            self.release_dying(&self.graph.insts[at]);
        }
        let takes_either = matches!(
            inst.op,
            Op::Move | Op::Convert(Conversion::Bitcast) | Op::Load { .. }
        );
        let width = if takes_either {
            self.class_of(inst.dst)
        } else {
            inst.dst.width()
        };
        if let Some(reg) = self.reg_of(inst.dst) {
            self.release(reg);
            if reg.is_float() == width.is_float() {
                return reg;
            }
        }
        self.locked = 0;
        if self.free_registers(width) & !awkward != 0 {
            self.locked = awkward;
        }
        self.find_register(inst.dst, width, handy)
    }

    /// Records that the result of `inst` is now in `reg`.
    #[inline]
    pub(super) fn define(&mut self, inst: &Inst, reg: Reg) {
        if self.tracking(inst.dst) == Tracking::Pinned {
            return;
        }
        let stored = self.is_stored_at_once(inst);
        if stored {
            self.store(inst.dst, reg);
        }
        if !inst.flags.contains(InstFlags::UNUSED) {
            self.hold(reg, inst.dst, !stored);
        }
    }

    #[inline]
    pub(super) fn is_stored_at_once(&self, inst: &Inst) -> bool {
        let info = &self.analysis.vars[inst.dst.index()];
        info.is_root
            || info.tracking == Tracking::Untracked
            || inst.flags.contains(InstFlags::OUTLIVES_CALL)
    }
}
