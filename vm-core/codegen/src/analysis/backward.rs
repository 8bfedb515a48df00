//! One pass from the end: drops dead code, merges neighbours, and marks last uses.

use super::{Analysis, Demand, RegisterHint, Tracking, single};
use crate::ir::{Graph, Inst, InstFlags, Label, Op, Value};
use crate::primitive::{Binary, Operands};

struct Pass<'a> {
    analysis: &'a mut Analysis,
    demand: Demand,
    temporaries: Vec<Value>,
    /// The heads of the loops around this position, and whether each makes calls.
    loops: Vec<(u32, bool)>,
    position: u32,
}

impl Analysis {
    pub(super) fn annotate(&mut self, graph: &mut Graph) {
        self.after_branches.clear();
        self.temporaries.clear();
        let mut pass = Pass {
            analysis: self,
            demand: Demand::default(),
            temporaries: Vec::with_capacity(32),
            loops: Vec::new(),
            position: 0,
        };
        let mut insts = core::mem::take(&mut graph.insts);
        let mut following = None;
        for position in (0..insts.len()).rev() {
            if graph.has_loops {
                pass.enter_inner_loop(graph, &insts[..=position]);
            }
            let (inst, later) = insts[position..].split_first_mut().expect("it is in range");
            pass.position = position as u32;
            if inst.op.is_pure() && !pass.is_needed(inst.dst) {
                inst.op = Op::Nop;
                continue;
            }
            pass.follow_control(graph, inst);
            if inst.dst.is_variable() {
                pass.define(inst);
                if let Some(next) = following {
                    pass.merge_with_next(inst, &mut later[next - position - 1]);
                }
            }
            pass.read(inst);
            following = Some(position);
        }
        graph.insts = insts;
    }
}

impl Pass<'_> {
    #[inline]
    fn is_needed(&self, variable: Value) -> bool {
        let info = &self.analysis.vars[variable.index()];
        match info.tracking {
            Tracking::Temporary => info.live,
            Tracking::Bit(bit) => self.demand.live & single(bit) != 0 || info.is_root,
            Tracking::Untracked | Tracking::Pinned => true,
        }
    }

    #[inline]
    fn follow_control(&mut self, graph: &Graph, inst: &Inst) {
        if inst.op.ends_path() {
            self.demand = Demand::default();
            for temporary in self.temporaries.drain(..) {
                self.analysis.vars[temporary.index()].live = false;
            }
        }
        match inst.op {
            Op::Label => self.record(inst.label()),
            Op::Branch(_) => self.analysis.after_branches.push(self.demand.live),
            Op::Call => {
                // A handler reads its variables from their slots.
                graph.for_each_target(inst, |target| {
                    self.demand.live |= self.analysis.labels[target.index()].demand.live
                });
                if !inst.is_cold() {
                    (self.demand.wanted, self.demand.outlives_call) = (0, self.demand.live);
                }
                return;
            }
            _ => {}
        }
        graph.for_each_target(inst, |target| self.join(target));
    }

    /// If the last of `insts` ends a loop within an opcode, finds the temporaries that are live at its
    /// head: those that some path from there reads before it assigns them.
    #[inline]
    fn enter_inner_loop(&mut self, graph: &Graph, insts: &[Inst]) {
        let last = &insts[insts.len() - 1];
        if !matches!(last.op, Op::Jump | Op::Branch(_)) {
            return;
        }
        let info = &self.analysis.labels[last.label().index()];
        let is_end = info
            .repeats
            .is_some_and(|repeats| repeats.end as usize + 1 == insts.len());
        if !is_end
            || !insts[info.position as usize]
                .flags
                .contains(InstFlags::INNER_LOOP)
        {
            return;
        }
        let (mut live, mut at_labels) =
            (self.temporaries.clone(), Vec::<(Label, Vec<Value>)>::new());
        for inst in insts[info.position as usize..].iter().rev() {
            if inst.op.ends_path() {
                live.clear();
            } else if inst.op == Op::Label {
                at_labels.push((inst.label(), live.clone()));
            }
            graph.for_each_target(inst, |target| {
                match at_labels.iter().find(|(label, _)| *label == target) {
                    Some((_, there)) => live.extend(there),
                    None => live.extend(
                        self.analysis
                            .temporaries_at(&self.analysis.labels[target.index()]),
                    ),
                }
            });
            live.retain(|temporary| *temporary != inst.dst);
            live.extend(
                inst.args
                    .iter()
                    .filter(|arg| self.analysis.tracking(**arg) == Some(Tracking::Temporary)),
            );
            live.sort_unstable_by_key(|temporary| temporary.index());
            live.dedup();
        }
        let start = self.analysis.temporaries.len() as u32;
        self.analysis.temporaries.extend(live);
        self.analysis.labels[last.label().index()].temporaries =
            start..self.analysis.temporaries.len() as u32;
    }

    fn record(&mut self, label: Label) {
        let start = self.analysis.temporaries.len() as u32;
        self.analysis
            .temporaries
            .extend_from_slice(&self.temporaries);
        let info = &mut self.analysis.labels[label.index()];
        info.temporaries = start..self.analysis.temporaries.len() as u32;
        info.demand = self.demand;
        while self
            .loops
            .pop_if(|(head, _)| *head >= self.position)
            .is_some()
        {}
    }

    fn join(&mut self, target: Label) {
        let label = &self.analysis.labels[target.index()];
        self.demand.live |= label.demand.live;
        self.demand.wanted |= label.demand.wanted;
        self.demand.outlives_call |= label.demand.outlives_call;
        if let Some(repeats) = label.repeats.filter(|repeats| repeats.end == self.position) {
            self.loops.push((label.position, repeats.calls));
        }
        for index in label.temporaries.clone() {
            self.revive(self.analysis.temporaries[index as usize]);
        }
    }

    /// Makes a temporary live, and says whether it was dead.
    #[inline]
    fn revive(&mut self, temporary: Value) -> bool {
        let info = &mut self.analysis.vars[temporary.index()];
        let was_dead = !info.live;
        if was_dead {
            info.live = true;
            info.span.1 = info.span.1.max(self.position);
            self.temporaries.push(temporary);
        }
        was_dead
    }

    #[inline]
    fn define(&mut self, inst: &mut Inst) {
        let info = &mut self.analysis.vars[inst.dst.index()];
        match info.tracking {
            Tracking::Temporary => {
                info.span.0 = self.position;
                if core::mem::take(&mut info.live) {
                    inst.flags |= InstFlags::WANTED;
                    let found = self
                        .temporaries
                        .iter()
                        .rposition(|temporary| *temporary == inst.dst);
                    if let Some(index) = found {
                        self.temporaries.swap_remove(index);
                    }
                } else {
                    inst.flags |= InstFlags::UNUSED;
                }
            }
            Tracking::Bit(bit) => {
                let (bit, demand) = (single(bit), &mut self.demand);
                let calls_near = self.loops.last().is_none_or(|(_, calls)| *calls);
                inst.flags.set(InstFlags::UNUSED, demand.live & bit == 0);
                inst.flags.set(InstFlags::WANTED, demand.wanted & bit != 0);
                inst.flags.set(
                    InstFlags::OUTLIVES_CALL,
                    calls_near && demand.outlives_call & bit != 0,
                );
                demand.live &= !bit;
                demand.wanted &= !bit;
                demand.outlives_call &= !bit;
            }
            Tracking::Untracked | Tracking::Pinned => {}
        }
    }

    /// If only `next` reads the result of `inst`, sends it straight to where `next` would move
    /// it, or lets `next` load it.
    #[inline]
    fn merge_with_next(&mut self, inst: &mut Inst, next: &mut Inst) {
        let result = inst.dst;
        let reader = next.args.iter().position(|arg| *arg == result);
        let Some(reader) = reader.filter(|reader| next.dies(*reader)) else {
            return;
        };
        if self.analysis.tracking(result) != Some(Tracking::Temporary) {
            return;
        }
        if matches!(next.op, Op::Move) {
            (inst.dst, inst.flags) = (next.dst, next.flags);
            let span = &mut self.analysis.vars[next.dst.index()].span;
            (span.0, next.op) = (self.position, Op::Nop);
        } else if let Op::Load { access, .. } = inst.op
            && access == result.width().access()
            && next.args[0] != next.args[1]
            && takes_memory(next, reader)
        {
            inst.flags |= InstFlags::FOLDED;
        }
    }

    #[inline]
    fn read(&mut self, inst: &mut Inst) {
        let live_after = self.demand;
        for position in 0..inst.args.len() {
            let arg = inst.args[position];
            let (dies, reused) = match self.analysis.tracking(arg) {
                None | Some(Tracking::Pinned) => continue,
                Some(Tracking::Untracked) => (false, true),
                Some(Tracking::Temporary) => {
                    let dies = self.revive(arg);
                    if dies {
                        self.analysis.vars[arg.index()].hint = self.hint(inst, position);
                    }
                    (dies, !dies)
                }
                Some(Tracking::Bit(bit)) => {
                    let bit = single(bit);
                    self.demand.live |= bit;
                    if !inst.is_cold() {
                        self.demand.wanted |= bit;
                    }
                    (live_after.live & bit == 0, live_after.wanted & bit != 0)
                }
            };
            inst.dying |= u8::from(dies) << position;
            inst.reused |= u8::from(reused) << position;
        }
    }

    /// Where a temporary should be that `inst` reads for the last time.
    #[inline]
    fn hint(&self, inst: &Inst, position: usize) -> RegisterHint {
        let overwritten = match inst.op {
            Op::Pass(reg) => return RegisterHint::Reg(reg),
            Op::Move | Op::Unary(_) | Op::Binary(_) | Op::Convert(_) | Op::Vector(_) => 0,
            Op::Select(_) => 3,
            _ => return RegisterHint::None,
        };
        match self.analysis.vars[inst.dst.index()] {
            _ if position != overwritten => RegisterHint::None,
            info if info.tracking == Tracking::Temporary && info.hint != RegisterHint::None => {
                info.hint
            }
            _ => RegisterHint::Like(inst.dst),
        }
    }
}

/// Whether the argument of `inst` at `position` may be in memory.
fn takes_memory(inst: &Inst, position: usize) -> bool {
    use Binary::*;
    match inst.op {
        Op::Binary(
            op @ (Add | Sub | Mul | And | Or | Xor | FloatAdd | FloatSub | FloatMul | FloatDiv),
        ) => position == 1 || op.commutes() && inst.args[1].is_variable(),
        Op::Branch(test) | Op::TrapIf(test) | Op::Compare(test) => {
            position == 1 || test.swapped().is_some()
        }
        Op::Vector(Operands::LastAnywhere) => inst.args[position + 1] == Value::NONE,
        Op::Vector(Operands::Commuting) => true,
        _ => false,
    }
}
