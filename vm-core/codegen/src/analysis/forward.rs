//! Finds the loops, and what is live at each label.

use super::{Analysis, LabelInfo, Loop, RegisterHint, Set, Tracking, VarInfo};
use crate::ir::{Graph, Inst, Label, NOWHERE, Op, Storage, Value};

/// A way from the code after one label to another label.
pub struct Predecessor {
    from: Label,
    /// What is assigned on the way.
    assigned: Set,
    /// As `LabelInfo::last_predecessor`, for those before this one.
    previous: u32,
}

impl Analysis {
    pub(super) fn find_loops(&mut self, graph: &Graph) {
        self.labels.clear();
        self.labels.resize(
            graph.labels,
            LabelInfo {
                position: NOWHERE,
                ..LabelInfo::default()
            },
        );
        if !graph.has_loops {
            return;
        }
        for (position, inst) in (0..).zip(&graph.insts) {
            if matches!(inst.op, Op::Label) {
                self.labels[inst.label().index()].position = position;
            }
            graph.for_each_target(inst, |target| {
                let label = &mut self.labels[target.index()];
                if label.position != NOWHERE {
                    label.repeats = Some(Loop {
                        end: position,
                        ..Loop::default()
                    });
                }
            });
        }
    }

    pub(super) fn choose_tracked(&mut self, graph: &Graph) {
        self.vars.clear();
        self.tracked.clear();
        for (index, var) in graph.vars.iter().enumerate() {
            let tracking = match var.storage {
                Storage::Temporary => Tracking::Temporary,
                Storage::Pinned(_) => Tracking::Pinned,
                Storage::Slot(_) | Storage::Root(_) => {
                    self.tracked.push(Value::variable(index, var.width));
                    Tracking::Untracked
                }
            };
            let is_root = matches!(var.storage, Storage::Root(_));
            self.vars.push(VarInfo {
                tracking,
                class: var.width,
                hint: RegisterHint::None,
                span: (0, 0),
                is_root,
                live: false,
            });
        }
        let capacity = Set::BITS as usize;
        if self.tracked.len() > capacity {
            let weights = self.weigh(graph);
            let lightness = |variable: &Value| (!weights[variable.index()], variable.index());
            self.tracked.select_nth_unstable_by_key(capacity, lightness);
            self.tracked.truncate(capacity);
        }
        for (bit, variable) in (0..).zip(&self.tracked) {
            self.vars[variable.index()].tracking = Tracking::Bit(bit);
        }
    }

    fn weigh(&self, graph: &Graph) -> Vec<i64> {
        let mut weights = vec![0; graph.vars.len()];
        self.for_each_weighted(graph, |inst, weight| {
            for variable in inst.args.iter().filter(|arg| arg.is_variable()) {
                weights[variable.index()] += weight;
            }
        });
        weights
    }

    /// Visits each instruction with a weight that is eight times greater for each loop around it.
    pub(super) fn for_each_weighted(&self, graph: &Graph, mut visit: impl FnMut(&Inst, i64)) {
        let mut loop_ends = Vec::new();
        for (position, inst) in (0..).zip(&graph.insts) {
            while loop_ends.pop_if(|end| *end < position).is_some() {}
            loop_ends.extend(self.loop_at(inst).map(|repeats| repeats.end));
            visit(inst, 1 << (3 * loop_ends.len().min(8)));
        }
    }

    /// The loop that `inst` is the head of.
    #[inline]
    pub fn loop_at(&self, inst: &Inst) -> Option<&Loop> {
        if matches!(inst.op, Op::Label) {
            self.labels[inst.label().index()].repeats.as_ref()
        } else {
            None
        }
    }

    /// Records the ways between labels, and what each loop reads, assigns and calls.
    pub(super) fn summarise(&mut self, graph: &Graph) {
        self.predecessors.clear();
        let mut loops: Vec<(Label, Loop)> = Vec::new();
        let (mut from, mut assigned, mut falls_through) = (None, 0, false);
        for (position, inst) in (0..).zip(&graph.insts) {
            if matches!(inst.op, Op::Label) {
                if falls_through {
                    self.add_predecessor(from, inst.label(), assigned);
                }
                (from, assigned) = (Some(inst.label()), 0);
                loops.extend(self.loop_at(inst).map(|repeats| (inst.label(), *repeats)));
            }
            let read = inst.args.iter().fold(0, |read, &arg| read | self.bit(arg));
            if let Some(from) = from {
                self.labels[from.index()].exposed |= read & !assigned;
            }
            let written = self.bit(inst.dst);
            assigned |= written;
            graph.for_each_target(inst, |target| self.add_predecessor(from, target, assigned));
            falls_through = !inst.op.ends_path();
            if let Some((_, innermost)) = loops.last_mut() {
                innermost.assigned |= written;
                if !inst.is_cold() {
                    innermost.used |= read;
                    innermost.calls |= matches!(inst.op, Op::Call);
                }
            }
            while let Some((head, inner)) = loops.pop_if(|(_, innermost)| innermost.end <= position)
            {
                self.labels[head.index()].repeats = Some(inner);
                if let Some((_, outer)) = loops.last_mut() {
                    outer.used |= inner.used;
                    outer.assigned |= inner.assigned;
                    outer.calls |= inner.calls;
                    outer.has_inner = true;
                }
            }
        }
    }

    fn add_predecessor(&mut self, from: Option<Label>, to: Label, assigned: Set) {
        if let Some(from) = from {
            let label = &mut self.labels[to.index()];
            self.predecessors.push(Predecessor {
                from,
                assigned,
                previous: label.last_predecessor,
            });
            label.last_predecessor = self.predecessors.len() as u32;
        }
    }

    /// A label is revisited only when its set grows, so at most once for each bit.
    pub(super) fn solve_liveness(&mut self) {
        let mut grown = Vec::new();
        for (index, label) in self.labels.iter_mut().enumerate() {
            label.demand.live = label.exposed;
            grown.extend((label.exposed != 0).then_some(index));
        }
        while let Some(index) = grown.pop() {
            let (live, mut link) = (
                self.labels[index].demand.live,
                self.labels[index].last_predecessor,
            );
            while let Some(edge) = link
                .checked_sub(1)
                .map(|edge| &self.predecessors[edge as usize])
            {
                let before = &mut self.labels[edge.from.index()].demand.live;
                if live & !edge.assigned & !*before != 0 {
                    *before |= live & !edge.assigned;
                    grown.push(edge.from.index());
                }
                link = edge.previous;
            }
        }
        for label in &mut self.labels {
            // The backward pass meets the jumps to a loop's head first, and needs a guess.
            if let Some(repeats) = label.repeats {
                let demand = &mut label.demand;
                demand.wanted = demand.live & repeats.used;
                demand.outlives_call = if repeats.calls { demand.live } else { 0 };
            }
        }
    }
}
