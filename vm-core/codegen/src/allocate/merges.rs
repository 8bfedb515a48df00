//! Jumps and labels. A forward jump only records the registers; its moves are written once its
//! label has seen every such jump and chosen a state.

use core::ops::Range;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Allocator;
use super::moves::Transfer;
use crate::analysis::Tracking;
use crate::assembler::{BlockId, Section};
use crate::ir::{Inst, InstFlags, Label, Value};
use crate::registers::{Flags, Operand, Reg};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Binding {
    pub reg: Reg,
    pub dirty: bool,
    pub variable: Value,
}

/// What the registers hold, as a range of `Workspace::held`.
type State = Range<usize>;

#[derive(Clone, Default)]
pub(super) struct MergePoint {
    pub block: Option<BlockId>,
    /// Chosen when the label is reached.
    state: Option<State>,
    last_jump: Option<u32>,
}

#[derive(Clone, Copy)]
enum JumpKind {
    /// Through this empty block, which has its place.
    Inline(BlockId),
    /// By the branch that ends this block.
    Branch(BlockId),
    /// Through this empty block, which has no place yet.
    Table(BlockId),
}

#[derive(Clone)]
pub(super) struct ForwardJump {
    way: JumpKind,
    cold: bool,
    state: State,
    previous: Option<u32>,
}

impl Allocator<'_> {
    fn block_of(&mut self, label: Label) -> BlockId {
        *self.work.merge_points[label.index()]
            .block
            .get_or_insert_with(|| self.asm.block())
    }

    /// Records the registers whose variables are live at `label`.
    fn snapshot(&mut self, label: Label) -> State {
        let (start, info) = (self.work.held.len(), &self.analysis.labels[label.index()]);
        for reg in Reg::each(self.occupied) {
            let variable = self.holders[reg.index()];
            if self.analysis.is_live_at(info, variable) {
                self.work.held.push(Binding {
                    reg,
                    dirty: self.dirty & reg.bit() != 0,
                    variable,
                });
            }
        }
        start..self.work.held.len()
    }

    fn defer(&mut self, label: Label, way: JumpKind, cold: bool) {
        let state = self.snapshot(label);
        let previous = self.work.merge_points[label.index()]
            .last_jump
            .replace(self.work.jumps.len() as u32);
        self.work.jumps.push(ForwardJump {
            way,
            cold,
            state,
            previous,
        });
    }

    /// Writes the moves from the current state to that of a label already passed.
    fn resolve_backward(&mut self, label: Label, agreed: State) {
        let current = self.snapshot(label);
        self.resolve(current.clone(), agreed);
        self.work.held.truncate(current.start);
    }

    pub(super) fn jump(&mut self, label: Label) {
        let (target, section) = (self.block_of(label), self.section());
        if let Some(agreed) = self.work.merge_points[label.index()].state.clone() {
            self.resolve_backward(label, agreed);
            self.asm.close(None, Some(target));
        } else {
            let way = self.asm.block();
            self.asm.close(None, Some(way));
            self.asm.place(way, section);
            self.defer(label, JumpKind::Inline(way), section == Section::Cold);
        }
        self.release_all();
    }

    pub(super) fn branch(&mut self, flags: Flags, label: Label) {
        let (target, section) = (self.block_of(label), self.section());
        if let Some(agreed) = self.work.merge_points[label.index()].state.clone() {
            // The moves go in line, so that a loop takes one jump each time round.
            let (way, rest) = (self.asm.block(), self.asm.block());
            self.asm.close(Some((flags, way)), Some(rest));
            self.asm.place(way, section);
            self.asm.open(way);
            self.resolve_backward(label, agreed);
            self.asm.close(None, Some(target));
            self.asm.place(rest, section);
            self.asm.open(rest);
        } else if let Some(from) = self.asm.current() {
            self.defer(label, JumpKind::Branch(from), section == Section::Cold);
            self.asm.split(Some((flags, target)), section);
        }
        self.branches_left -= 1;
        let live = self.analysis.after_branches[self.branches_left];
        for reg in Reg::each(self.occupied) {
            if self.analysis.bit(self.holders[reg.index()]) & !live != 0 {
                self.release(reg);
            }
        }
    }

    pub(super) fn jump_table(&mut self, index: Reg, labels: &[Label]) {
        let section = self.section();
        self.backend
            .jump_table(self.asm, self.asm.tables.len() as u32, index);
        self.asm.close(None, None);
        let mut ways = HashMap::new();
        let entries = labels.iter().map(|&label| {
            *ways.entry(label.0).or_insert_with(|| {
                let (way, target) = (self.asm.block(), self.block_of(label));
                if let Some(agreed) = self.work.merge_points[label.index()].state.clone() {
                    self.asm.place(way, section);
                    self.asm.open(way);
                    self.resolve_backward(label, agreed);
                    self.asm.close(None, Some(target));
                } else {
                    self.defer(label, JumpKind::Table(way), section == Section::Cold);
                }
                way
            })
        });
        let entries = entries.collect();
        self.asm.tables.push(entries);
        self.release_all();
    }

    pub(super) fn arrive(&mut self, inst: &Inst, section: Section) {
        let label = inst.label();
        if self.asm.current().is_some() {
            self.jump(label);
        }
        self.leave_finished_loops();
        let last = self.work.merge_points[label.index()].last_jump;
        let jump_at =
            |index: Option<u32>| index.map(|index| self.work.jumps[index as usize].clone());
        let jumps: SmallVec<[ForwardJump; 8]> =
            core::iter::successors(jump_at(last), |jump| jump_at(jump.previous)).collect();
        self.choose_state(label, &jumps);
        if inst.flags.contains(InstFlags::INNER_LOOP) {
            // The registers stay as they are, and a temporary need not be stored at each turn.
            for reg in Reg::each(self.occupied) {
                self.dirty |=
                    u64::from(self.tracking(self.holders[reg.index()]) == Tracking::Temporary)
                        << reg.0;
            }
        } else if let Some(repeats) = self.analysis.loop_at(inst) {
            self.enter_loop(label, repeats);
        }
        let (agreed, target) = (self.snapshot(label), self.block_of(label));
        // Moves can go just before the label unless the code there runs into it.
        let runs_into = |jump: &ForwardJump| matches!(jump.way, JumpKind::Inline(way) if self.asm.order.last() == Some(&way) && !jump.cold);
        let detours = if jumps.first().is_some_and(runs_into) {
            Section::Aside
        } else {
            section
        };
        for jump in jumps.iter().rev() {
            let section = if jump.cold || section == Section::Cold {
                Section::Cold
            } else {
                detours
            };
            self.complete(jump, agreed.clone(), target, section);
        }
        let is_handler = inst.flags.contains(InstFlags::HANDLER);
        let is_side = inst.flags.contains(InstFlags::SIDE_ENTRY);
        if is_handler
            || is_side
            || self.plan.enters_loops && inst.flags.contains(InstFlags::LOOP_HEAD)
        {
            let entry = self.asm.block();
            self.asm.place(entry, Section::Cold);
            self.asm.open(entry);
            self.backend.enter(self.asm);
            self.resolve(0..0, agreed.clone());
            self.asm.close(None, Some(target));
            let entries = if is_handler {
                &mut self.work.handler_entries
            } else if is_side {
                &mut self.work.side_entries
            } else {
                &mut self.work.loop_entries
            };
            entries.push((inst.source, entry));
        }
        self.work.merge_points[label.index()].state = Some(agreed);
        self.asm.place(target, section);
        self.asm.blocks[target.index()].aligned = self
            .analysis
            .loop_at(inst)
            .is_some_and(|repeats| !repeats.has_inner && !repeats.calls);
        self.asm.open(target);
    }

    /// Chooses the state at `label` from those of its jumps, last first, and makes it current.
    fn choose_state(&mut self, label: Label, jumps: &[ForwardJump]) {
        let all_cold = jumps.iter().all(|jump| jump.cold);
        let voters = || jumps.iter().filter(|jump| all_cold || !jump.cold);
        // Moves on a branch cost a jump too, so a branch gets its way.
        let branch = voters().find(|jump| !matches!(jump.way, JumpKind::Inline(_)));
        let Some(leader) = branch.or_else(|| voters().next()) else {
            return;
        };
        for index in leader.state.clone() {
            let Binding { reg, variable, .. } = self.work.held[index];
            self.holders[reg.index()] = variable;
            self.occupied |= reg.bit();
            self.work.vars[variable.index()].reg = Some(reg);
        }
        if jumps.len() == 1 {
            for index in leader.state.clone() {
                let Binding {
                    reg,
                    variable,
                    dirty,
                } = self.work.held[index];
                self.hold(reg, variable, dirty);
            }
            return;
        }
        let (mut votes, mut total) = ([0u32; 64], 0);
        for jump in voters() {
            total += 1;
            for held in &self.work.held[jump.state.clone()] {
                if let Some(reg) = self.work.vars[held.variable.index()].reg {
                    votes[reg.index()] += 1;
                    self.dirty |= u64::from(held.dirty) << reg.0;
                }
            }
        }
        let wanted = self.analysis.labels[label.index()].demand.wanted;
        for index in leader.state.clone() {
            let Binding {
                reg,
                variable,
                dirty,
            } = self.work.held[index];
            let is_useful = self.analysis.bit(variable) & wanted != 0
                || self.tracking(variable) == Tracking::Temporary
                || dirty && branch.is_some();
            if votes[reg.index()] == total || is_useful && 2 * votes[reg.index()] >= total {
                self.hold(reg, variable, false);
            } else {
                self.release(reg);
            }
        }
    }

    fn complete(&mut self, jump: &ForwardJump, agreed: State, target: BlockId, section: Section) {
        let way = match jump.way {
            JumpKind::Inline(way) | JumpKind::Table(way) => way,
            JumpKind::Branch(_) => self.asm.block(),
        };
        self.asm.open(way);
        self.resolve(jump.state.clone(), agreed);
        self.asm.close(None, Some(target));
        match jump.way {
            JumpKind::Inline(_) => {}
            JumpKind::Table(_) => self.asm.place(way, section),
            JumpKind::Branch(_) if self.asm.blocks[way.index()].bytes.is_empty() => {
                self.asm.blocks.pop();
            }
            JumpKind::Branch(from) => {
                self.asm.place(way, section);
                if let Some((_, taken)) = &mut self.asm.blocks[from.index()].branch {
                    *taken = way;
                }
            }
        }
    }

    /// Writes the stores, moves and loads that turn one state into another.
    fn resolve(&mut self, from: State, to: State) {
        if self.work.held[from.clone()] == self.work.held[to.clone()] {
            return;
        }
        let find = |held: &[Binding], variable| {
            held.iter().find(|held| held.variable == variable).copied()
        };
        for index in from.clone() {
            let Binding {
                reg,
                dirty,
                variable,
            } = self.work.held[index];
            if dirty && !find(&self.work.held[to.clone()], variable).is_some_and(|then| then.dirty)
            {
                self.store(variable, reg);
            }
        }
        for index in to {
            let Binding { reg, variable, .. } = self.work.held[index];
            let from = match find(&self.work.held[from.clone()], variable) {
                Some(now) if now.reg == reg => continue,
                Some(now) => Operand::Reg(now.reg),
                None => Operand::Mem(self.home(variable)),
            };
            self.work.passed.push(Transfer {
                to: reg,
                from,
                width: variable.width(),
            });
        }
        self.transfer_passed();
    }
}
