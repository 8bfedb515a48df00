//! Chooses the variables that stay in registers from one turn of a loop to the next.

use smallvec::SmallVec;

use super::Allocator;
use super::registers::class;
use crate::analysis::{Loop, Set, Tracking};
use crate::ir::{Label, Op, Value};
use crate::primitive::Width;
use crate::registers::Reg;

/// How many of a loop's instructions are read to rank its variables.
const SAMPLE: usize = 600;

/// The registers of each class that are left for what lives only inside a turn.
const HEADROOM: usize = 3;

pub(super) struct ActiveLoop {
    head: usize,
    end: usize,
    residents: Set,
    registers: u64,
    places: SmallVec<[(Value, Reg); 16]>,
}

impl Allocator<'_> {
    #[inline]
    pub(super) fn is_loop_resident(&self, variable: Value) -> bool {
        self.work
            .loops
            .last()
            .is_some_and(|active| active.residents & self.analysis.bit(variable) != 0)
    }

    #[inline]
    pub(super) fn loop_registers(&self) -> u64 {
        self.work.loops.last().map_or(0, |active| active.registers)
    }

    #[inline]
    pub(super) fn successor_in_loop(&self, position: usize) -> usize {
        match self.work.loops.last() {
            Some(active) if active.end == position => active.head,
            _ => position + 1,
        }
    }

    pub(super) fn leave_finished_loops(&mut self) {
        let depth = self.work.loops.len();
        while self
            .work
            .loops
            .pop_if(|active| active.end < self.position)
            .is_some()
        {}
        if let Some(outer) = self
            .work
            .loops
            .last()
            .filter(|_| self.work.loops.len() < depth)
        {
            for (variable, reg) in &outer.places {
                self.work.vars[variable.index()].preferred = Some(*reg);
            }
        }
    }

    /// Turns the current state into the one for the head of a loop. It emits nothing, since the
    /// jumps get the moves.
    pub(super) fn enter_loop(&mut self, label: Label, repeats: &Loop) {
        let demand = self.analysis.labels[label.index()].demand;
        let candidates = demand.live & demand.wanted & repeats.used;
        let weights = self.weigh_loop(repeats);
        let mut chosen: SmallVec<[Value; 32]> = SmallVec::new();
        for width in [Width::I64, Width::F64] {
            let in_class =
                |variable: &Value| self.class_of(*variable).is_float() == width.is_float();
            let room = (self.plan.registers & class(width)).count_ones() as usize - HEADROOM;
            let mut ranked: SmallVec<[Value; 32]> =
                self.analysis.members(candidates).filter(in_class).collect();
            let weight =
                |variable: &Value| weights[self.analysis.bit(*variable).trailing_zeros() as usize];
            ranked.sort_by_key(|variable| !weight(variable));
            if repeats.calls {
                // Each call costs a resident a load, which must be repaid.
                ranked.retain(|variable| weight(variable) > 0);
            }
            ranked.truncate(room);
            if !repeats.calls {
                // What only passes through may stay if the loop can't need its register.
                let spare = room
                    .saturating_sub(self.analysis.members(repeats.used).filter(in_class).count());
                let passing = self
                    .analysis
                    .members(demand.live & !repeats.used)
                    .filter(in_class);
                ranked.extend(
                    passing
                        .filter(|variable| self.reg_of(*variable).is_some())
                        .take(spare),
                );
            }
            chosen.extend(ranked);
        }
        self.assign_loop_registers(&chosen, repeats);
    }

    fn assign_loop_registers(&mut self, chosen: &[Value], repeats: &Loop) {
        for reg in Reg::each(self.occupied) {
            let variable = self.holders[reg.index()];
            if !chosen.contains(&variable) || reg.is_float() != self.class_of(variable).is_float() {
                self.release(reg);
            }
        }
        let (head, end) = (self.position, repeats.end as usize);
        let mut active = ActiveLoop {
            head,
            end,
            residents: 0,
            registers: 0,
            places: SmallVec::new(),
        };
        for &variable in chosen {
            let reg = self
                .reg_of(variable)
                .unwrap_or_else(|| self.find_register(variable, self.class_of(variable), None));
            let bit = self.analysis.bit(variable);
            let passes_through = repeats.used & bit == 0;
            let was_dirty = self.dirty & reg.bit() != 0;
            // In a loop with calls an assignment is stored at once, so the head can stay clean.
            let changes = repeats.assigned & bit != 0 && !repeats.calls;
            let dirty = (changes || passes_through && was_dirty)
                && !self.analysis.vars[variable.index()].is_root;
            self.release(reg);
            self.hold(reg, variable, dirty);
            self.work.vars[variable.index()].preferred = Some(reg);
            active.residents |= bit;
            active.registers |= reg.bit();
            active.places.push((variable, reg));
        }
        self.work.loops.push(active);
    }

    /// How much each tracked variable is used, with inner loops counting more.
    fn weigh_loop(&self, repeats: &Loop) -> [u32; Set::BITS as usize] {
        let mut weights = [0; Set::BITS as usize];
        let body = &self.graph.insts[self.position + 1..=repeats.end as usize];
        let mut inner_end = 0;
        for (position, inst) in (self.position + 1..).zip(body).take(SAMPLE) {
            if let Some(inner) = self.analysis.loop_at(inst) {
                inner_end = inner_end.max(inner.end as usize);
            }
            if matches!(inst.op, Op::Nop) || inst.is_cold() {
                continue;
            }
            for &value in inst.args.iter().chain([&inst.dst]) {
                if let Some(Tracking::Bit(bit)) = self.analysis.tracking(value) {
                    weights[usize::from(bit)] += if position <= inner_end { 4 } else { 1 };
                }
            }
        }
        weights
    }
}
