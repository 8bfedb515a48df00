//! Labels, branches and calls, and which paths are cold.

use super::Builder;
use super::facts::Known;
use crate::ir::{Call, InstFlags, Label, Op, Storage, Value};
use crate::primitive::{Condition, Width};
use crate::range::Range;
use crate::registers::Reg;

/// A value of one opcode that several of its paths assign.
#[derive(Clone, Copy, Debug)]
pub struct Variable(u32);

pub(super) struct Merged {
    temporary: Value,
    assignments: u32,
    last: Value,
    /// Where `last` was first assigned, if no path assigns anything else.
    only_since: Option<u32>,
    /// What the paths that are not cold assign, and what all do.
    usual: Usual,
    constant: Usual,
    /// Of all that has been assigned.
    range: Option<Range>,
}

/// What some paths assign.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usual {
    Nothing,
    Constant(u64),
    Varies,
}

impl Usual {
    fn and(self, bits: Option<u64>) -> Self {
        match (self, bits.map(Self::Constant)) {
            (Self::Nothing, Some(first)) => first,
            (_, Some(next)) if next == self => self,
            _ => Self::Varies,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum LabelKind {
    /// It belongs to one opcode's semantics.
    #[default]
    Inner,
    /// It belongs to the bytecode.
    Source,
    /// Failed guards go there, and never come back.
    Exit,
}

/// What may have changed when a jump comes to a label that has been bound.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum BackJumps {
    #[default]
    None,
    Temporaries,
    Anything,
}

#[derive(Clone, Copy, Default)]
pub(super) struct LabelState {
    pub jumps: u32,
    pub kind: LabelKind,
    reached_hot: bool,
    pub back_jumps: BackJumps,
    /// An exit that makes the private objects which it can see.
    pub rebuilds_objects: bool,
    known: Known,
}

impl Builder {
    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        self.graph.labels += 1;
        Label(self.labels.len() as u32 - 1)
    }

    pub fn source_label(&mut self) -> Label {
        let label = self.label();
        self.labels[label.index()].kind = LabelKind::Source;
        label
    }

    /// What holds at every jump to `label` so far.
    pub(super) fn known_at(&self, label: Label) -> Known {
        self.labels[label.index()].known
    }

    fn note_jump(&mut self, label: Label, known: Known) {
        if self.objects.has_private() {
            let state = self.labels[label.index()];
            if state.back_jumps != BackJumps::None
                || state.kind == LabelKind::Exit && !state.rebuilds_objects
            {
                self.expose_holders(known.holders, state.back_jumps == BackJumps::Temporaries);
            }
        }
        let known = match self.labels[label.index()] {
            state if state.jumps == 0 || state.kind == LabelKind::Exit => known,
            state => self.common(state.known, known),
        };
        let state = &mut self.labels[label.index()];
        state.known = known;
        self.open_labels += u32::from(state.jumps == 0 && state.kind == LabelKind::Inner);
        self.has_left |= state.kind == LabelKind::Source;
        state.jumps += 1;
        state.reached_hot |= !self.cold;
    }

    pub fn goto(&mut self, label: Label) {
        if self.reachable {
            self.note_jump(label, self.facts.current);
            self.emit(Op::Jump, Value::NONE, &[], label.0);
            self.reachable = false;
        }
    }

    /// Jumps if `boolean` is `when`.
    #[inline]
    pub fn branch(&mut self, boolean: Value, when: bool, label: Label) {
        self.branch_expecting(boolean, when, label, None);
    }

    /// As `branch`. If it is told whether the branch `jumps`, the other way is cold.
    pub fn branch_expecting(
        &mut self,
        boolean: Value,
        when: bool,
        label: Label,
        jumps: Option<bool>,
    ) {
        match self.bits(boolean) {
            Some(bits) if (bits != 0) == when => return self.goto(label),
            None if self.reachable => {}
            _ => return,
        }
        let test = self.test(boolean).holding(when);
        let mut taken = self.facts.current;
        if self.learns || self.numbers_values {
            taken = self.known_with(test);
            let not_taken = self.known_with(test.holding(false));
            self.start_scope(not_taken);
        }
        // A NaN, the only value that differs from itself, is rare.
        let expected = match test.condition {
            _ if jumps.is_some() => jumps,
            Condition::FloatEq | Condition::FloatNe if test.a == test.b => {
                Some(test.condition == Condition::FloatEq)
            }
            _ => self.expectation(test),
        };
        let was_cold = self.cold;
        self.emit(
            Op::Branch(test.condition),
            Value::NONE,
            &[test.a, test.b],
            label.0,
        );
        self.cold = was_cold || expected == Some(false);
        self.note_jump(label, taken);
        self.cold = was_cold || expected == Some(true);
        self.run_start = self.position();
    }

    /// Jumps to the label at `index`, which is in range.
    pub fn jump_table(&mut self, index: Value, labels: Vec<Label>) {
        if !self.reachable {
            return;
        }
        if let Some(bits) = self.bits(index) {
            return self.goto(labels[bits as usize]);
        }
        for &label in &labels {
            self.note_jump(label, self.facts.current);
        }
        self.emit(
            Op::JumpTable,
            Value::NONE,
            &[index],
            self.graph.tables.len() as u32,
        );
        self.graph.tables.push(labels);
        self.reachable = false;
    }

    pub fn bind(&mut self, label: Label) {
        let mut state = self.labels[label.index()];
        if state.jumps == 0 {
            return;
        }
        self.open_labels -= u32::from(state.kind == LabelKind::Inner);
        if self.reachable {
            state.known = self.common(state.known, self.facts.current);
            state.reached_hot |= !self.cold;
        } else if self.absorb_last_jump(label) {
            state.jumps -= 1;
        }
        (self.reachable, self.cold) = (true, !state.reached_hot);
        self.start_scope(state.known);
        if state.kind == LabelKind::Source {
            self.cold = false;
        }
        if state.kind == LabelKind::Source && !self.numbers_values {
            (self.horizon, self.block_start) = (self.position(), self.position());
        } else if state.kind == LabelKind::Source && state.jumps > 0 {
            self.block_start = self.position();
        }
        if state.jumps > 0 {
            self.emit(Op::Label, Value::NONE, &[], label.0);
        }
        self.run_start = self.position();
    }

    /// Binds a source label that later code may jump back to.
    pub fn bind_loop_head(&mut self, label: Label) {
        self.bind_entry(label, InstFlags::LOOP_HEAD);
        self.graph.has_loops = true;
    }

    /// Binds a source label at which nothing is known.
    pub(super) fn bind_entry(&mut self, label: Label, flags: InstFlags) {
        self.expose_objects();
        self.expose_holders(self.known_at(label).holders, false);
        self.labels[label.index()].back_jumps = BackJumps::Anything;
        (self.reachable, self.cold) = (true, flags.contains(InstFlags::COLD));
        self.start_scope(Known::default());
        (self.horizon, self.block_start) = (self.position(), self.position());
        self.emit(Op::Label, Value::NONE, &[], label.0);
        self.graph.insts[self.horizon as usize].flags = flags;
        self.run_start = self.position();
    }

    /// Binds the source label that calls name as their handler. No code runs into it, and if it
    /// `repeats`, later calls may name it too.
    pub fn bind_handler(&mut self, label: Label, repeats: bool) {
        if repeats || self.labels[label.index()].jumps != 0 {
            self.bind_entry(label, InstFlags::HANDLER);
            self.graph.has_loops |= repeats;
        }
    }

    /// Starts a loop within this opcode, and gives the label that repeats it. One that `only_reads` neither
    /// stores, calls, nor assigns a local.
    pub fn begin_loop(&mut self, only_reads: bool) -> Label {
        let label = self.label();
        if self.reachable {
            // What was known of a variable may not hold in the next turn.
            for merged in &mut self.merged {
                (merged.assignments, merged.constant) = (merged.assignments + 2, Usual::Varies);
                merged.only_since = None;
                merged.range = Some(Range::any(merged.temporary.width()));
            }
            self.labels[label.index()].jumps = 1;
            if only_reads && self.numbers_values {
                self.labels[label.index()].back_jumps = BackJumps::Temporaries;
                self.expose_holders(self.facts.current.holders, true);
                self.start_scope(self.facts.current);
            } else {
                self.labels[label.index()].back_jumps = BackJumps::Anything;
                let is_pristine = only_reads && self.is_pristine();
                self.forget_slots();
                (self.facts.current.is_pristine, self.horizon) = (is_pristine, self.position());
            }
            let position = self.graph.insts.len();
            self.emit(Op::Label, Value::NONE, &[], label.0);
            self.graph.insts[position].flags |= InstFlags::INNER_LOOP;
            self.graph.has_loops = true;
            self.run_start = self.position();
        }
        label
    }

    /// Rewrites the last instructions so that one jump to `label`, which comes next, falls through.
    fn absorb_last_jump(&mut self, label: Label) -> bool {
        let insts = &mut self.graph.insts;
        match insts.as_mut_slice() {
            [.., last] if matches!(last.op, Op::Jump) && last.label() == label => {}
            [.., branch, last] if branch.label() == label => {
                let Op::Branch(condition) = branch.op else {
                    return false;
                };
                branch.op = match last.op {
                    Op::Jump => Op::Branch(condition.negated()),
                    Op::Trap => Op::TrapIf(condition.negated()),
                    _ => return false,
                };
                (branch.aux, branch.source) = (last.aux, last.source);
            }
            _ => return false,
        }
        insts.pop();
        true
    }

    /// Marks the path to here as seldom run, if this opcode has another.
    pub fn mark_cold(&mut self) {
        if self.reachable && (self.open_labels > 0 || self.has_left) {
            self.cold = true;
            for inst in &mut self.graph.insts[self.run_start as usize..] {
                inst.flags |= InstFlags::COLD;
            }
            self.run_start = self.position();
        }
    }

    fn emit_call(&mut self, op: Op, call: Call) {
        if self.reachable {
            self.mark_changed();
            self.expose_objects();
            self.emit(op, Value::NONE, &[], self.graph.calls.len() as u32);
            self.facts.current.last_call = self.position() + 1;
            self.graph.calls.push(call);
            if let Some(handler) = call.handler {
                self.labels[handler.index()].jumps += 1;
            }
        }
    }

    /// Makes a call that does not come back.
    pub fn trap(&mut self, call: Call) {
        self.mark_cold();
        self.cold = true;
        self.emit_call(Op::Trap, call);
        self.reachable = false;
    }

    /// Makes a call that leaves the slots past the frame alone.
    pub fn call(&mut self, call: Call) {
        self.emit_call(Op::Call, call);
    }

    /// Makes a call that looks at no frame, and changes only what the site then `clobber`s.
    pub fn call_quietly(&mut self, call: Call) {
        if self.reachable {
            self.mark_changed();
            self.emit(Op::Call, Value::NONE, &[], self.graph.calls.len() as u32);
            self.graph.calls.push(call);
        }
    }

    /// Makes a call that no temporary survives.
    pub fn call_guest(&mut self, call: Call) {
        self.emit_call(Op::Call, call);
        self.horizon = self.position();
    }

    pub fn pass(&mut self, reg: Reg, value: Value) {
        self.emit(Op::Pass(reg), Value::NONE, &[value], 0);
    }

    pub fn receive(&mut self, reg: Reg, width: Width) -> Value {
        self.compute(Op::Receive(reg), width, &[], 0)
    }

    pub fn ret(&mut self) {
        self.has_left |= self.reachable;
        self.emit(Op::Return, Value::NONE, &[], 0);
        self.reachable = false;
    }

    pub fn tail_call(&mut self) {
        self.has_left |= self.reachable;
        self.emit(Op::TailCall, Value::NONE, &[], 0);
        self.reachable = false;
    }

    /// Leaves a template.
    pub fn exit(&mut self, number: u32) {
        self.has_left |= self.reachable;
        self.emit(Op::Exit, Value::NONE, &[], number);
        self.reachable = false;
    }

    /// Whether any other path of this opcode may yet join the current one.
    #[inline]
    pub fn has_open_paths(&self) -> bool {
        self.open_labels > 0
    }

    pub fn variable(&mut self, width: Width) -> Variable {
        let temporary = self.var(Storage::Temporary, width);
        self.merged.push(Merged {
            temporary,
            assignments: 0,
            last: temporary,
            only_since: None,
            usual: Usual::Nothing,
            constant: Usual::Nothing,
            range: None,
        });
        Variable(self.merged.len() as u32 - 1)
    }

    pub fn assign(&mut self, variable: Variable, value: Value) {
        if self.reachable && value != Value::EMPTY {
            let usual = self.usual_bits(value);
            let bits = self
                .bits(value)
                .or_else(|| self.is_numbering().then(|| self.proven_bits(value))?);
            let (range, position) = (self.range(value), self.position());
            let merged = &mut self.merged[variable.0 as usize];
            merged.only_since = match merged.assignments {
                0 => Some(position),
                _ => merged.only_since.filter(|_| merged.last == value),
            };
            merged.range = Some(merged.range.map_or(range, |all| all.union(range)));
            if !self.cold {
                merged.usual = merged.usual.and(usual);
            }
            merged.constant = merged.constant.and(bits);
            (merged.assignments, merged.last) = (merged.assignments + 1, value);
            let temporary = merged.temporary;
            self.emit(Op::Move, temporary, &[value], 0);
        }
    }

    /// Whether a value that each path to here had at some point from `position` on is still that.
    fn is_at_hand(&self, value: Value, position: u32) -> bool {
        self.is_unchanged_since(value, position)
            && self.is_single(value)
            && position >= self.horizon.max(self.facts.current.last_call)
    }

    pub fn read(&mut self, variable: Variable) -> Value {
        let Merged {
            temporary,
            assignments,
            last,
            only_since,
            usual,
            constant,
            range,
        } = self.merged[variable.0 as usize];
        match (assignments, constant) {
            // Every path to a read has an assignment, so a lone one is on all of them.
            (1, _) => last,
            _ if temporary == Value::EMPTY => temporary,
            (_, Usual::Constant(bits)) => self.constant(last.width(), bits),
            _ if only_since.is_some_and(|it| self.numbers_values && self.is_at_hand(last, it)) => {
                last
            }
            _ => {
                let value = self.compute(Op::Move, temporary.width(), &[temporary], 0);
                if let (true, Usual::Constant(bits)) = (self.deduces, usual) {
                    self.facts.expect(value, bits);
                }
                self.bound(value, |_| range.unwrap_or(Range::any(value.width())))
            }
        }
    }
}
