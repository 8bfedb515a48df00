//! Guards, which leave speculative code, and the entries of the code that they leave to.

use super::arithmetic::Test;
use super::facts::Known;
use super::flow::LabelKind;
use super::{Builder, Place};
use crate::ir::{Inst, InstFlags, Label, NOWHERE, Op, Value};
use crate::primitive::{Access, Binary, Condition, Conversion, Width};

/// How many instructions a guard can move back past.
const STRENGTHENING_REACH: usize = 48;

impl Builder {
    /// Starts the part of an opcode that can be run again elsewhere, until it changes something.
    pub fn mark_pristine(&mut self) {
        self.facts.current.is_pristine = true;
    }

    #[inline]
    pub fn mark_changed(&mut self) {
        self.facts.current.is_pristine = false;
    }

    /// Whether no path to here has changed anything since `mark_pristine`.
    pub fn is_pristine(&self) -> bool {
        self.facts.current.is_pristine
    }

    /// Sets the byte at `flags` if `boolean` is zero, and otherwise the next. That counts as no change.
    pub fn flag_outcome(&mut self, boolean: Value, flags: Value) {
        let (known, outcome) = (
            self.facts.current,
            self.compare_with(Condition::Ne, boolean, 0),
        );
        let (outcome, one) = (self.widened(outcome), self.constant(Width::I32, 1));
        let flag = self.binary(Binary::Add, outcome, flags);
        self.store(Access::U8, Place::at(flag, 0), one);
        self.facts.current = known;
    }

    pub fn exit_label(&mut self) -> Label {
        let label = self.label();
        self.labels[label.index()].kind = LabelKind::Exit;
        label
    }

    /// Says that the code at `exit` makes the private objects that the frame has here.
    pub fn rebuild_objects_at(&mut self, exit: Label) {
        self.labels[exit.index()].rebuilds_objects = true;
    }

    /// Goes to `exit` unless `boolean` is `expected`.
    pub fn guard(&mut self, boolean: Value, expected: bool, exit: Label) {
        if !self.reachable || !boolean.is_variable() {
            return self.branch_expecting(boolean, !expected, exit, Some(false));
        }
        let test = self.test(boolean).holding(expected);
        if self.recall(test) == Some(true) {
            return;
        } else if let (Condition::Eq, Some(usual)) = (test.condition, self.bits(test.b)) {
            self.drop_weaker_guards(test.a, usual, exit);
            if self.strengthen_guard(test) {
                return self.assume_test(test);
            }
        }
        if test.condition == Condition::FloatEq && test.a == test.b {
            self.drop_nan_guards(test.a, exit);
        }
        self.branch_expecting(boolean, !expected, exit, Some(false));
        self.sink_bitcasts();
    }

    /// Arithmetic passes a NaN on, so a guard against one in `result` does the work of those on what that comes from.
    fn drop_nan_guards(&mut self, result: Value, exit: Label) {
        use Binary::*;
        let mut sources = vec![result];
        let start = self.graph.insts.len().saturating_sub(STRENGTHENING_REACH);
        for inst in self.graph.insts[start..].iter_mut().rev() {
            let [a, b, ..] = inst.args;
            match inst.op {
                Op::Branch(_) if inst.label() != exit => return,
                Op::Branch(Condition::FloatNe) if a == b && sources.contains(&a) => {
                    inst.remove();
                }
                Op::Branch(_) | Op::Nop => {}
                // These can fault, and so may rely on any guard before them.
                Op::Load { .. } | Op::Binary(DivSigned | DivUnsigned | RemSigned | RemUnsigned) => {
                    return;
                }
                op if !op.is_pure() => return,
                Op::Binary(FloatAdd | FloatSub | FloatMul | FloatDiv)
                    if sources.contains(&inst.dst) =>
                {
                    sources.extend([a, b])
                }
                _ => {}
            }
        }
    }

    /// Has an earlier guard that only rules out one constant do the work of `test`, if nothing but other guards
    /// branches in between. That exits a little sooner.
    fn strengthen_guard(&mut self, test: Test) -> bool {
        let start = self.graph.insts.len().saturating_sub(STRENGTHENING_REACH);
        for inst in self.graph.insts[start.max(self.horizon as usize)..]
            .iter_mut()
            .rev()
        {
            let is_guard = || self.labels[inst.label().index()].kind == LabelKind::Exit;
            match inst.op {
                _ if inst.flags.contains(InstFlags::COLD) && inst.op != Op::Label => {}
                Op::Branch(Condition::Eq)
                    if is_guard()
                        && inst.args[0] == test.a
                        && self.graph.vars[test.a.index()].definition != NOWHERE
                        && !inst.args[1].is_variable()
                        && self.graph.constants[inst.args[1].index()]
                            != self.graph.constants[test.b.index()] =>
                {
                    (inst.op, inst.args[1]) = (Op::Branch(Condition::Ne), test.b);
                    return true;
                }
                Op::Branch(_) | Op::Label if is_guard() => {}
                Op::Branch(_) | Op::Label | Op::Jump | Op::JumpTable | Op::Call => return false,
                _ => {}
            }
        }
        false
    }

    /// A pattern takes its payloads before it has tested the tags. After the guard, a payload that only the exit
    /// has other use for can become a float where it is.
    fn sink_bitcasts(&mut self) {
        let Some(mut guard) = self.graph.insts.len().checked_sub(1) else {
            return;
        };
        let branch = self.graph.insts[guard];
        let is_skipped = |inst: &Inst| matches!(inst.op, Op::Compare(_) | Op::Nop);
        for position in (self.opcode_start as usize..guard).rev() {
            let inst = self.graph.insts[position];
            let is_read = |other: &Inst| other.args.contains(&inst.dst);
            if is_skipped(&inst) {
                continue;
            } else if !matches!(
                (inst.op, branch.op),
                (Op::Convert(Conversion::Bitcast), Op::Branch(_))
            ) || self.graph.insts[position..=guard].iter().any(is_read)
            {
                return;
            }
            self.graph.insts[position..=guard].rotate_left(1);
            for (moved, inst) in (position as u32..).zip(&self.graph.insts[position..=guard]) {
                if inst.dst.is_variable() {
                    self.graph.vars[inst.dst.index()].definition = moved;
                }
            }
            guard -= 1;
        }
    }

    /// A `match` rules out one tag after another until it meets the usual one, whose guard does it all.
    fn drop_weaker_guards(&mut self, value: Value, usual: u64, exit: Label) {
        for position in (self.horizon as usize..self.graph.insts.len()).rev() {
            let inst = self.graph.insts[position];
            match inst.op {
                Op::Branch(Condition::Eq)
                    if inst.label() == exit
                        && inst.args[0] == value
                        && self.bits(inst.args[1]).is_some_and(|other| other != usual) =>
                {
                    self.graph.insts[position].remove();
                }
                Op::Compare(_) | Op::Convert(Conversion::Bitcast) | Op::Nop => {}
                _ => return,
            }
        }
    }

    /// The comparison that holds if `boolean` is `expected`.
    pub fn comparison_of(&mut self, boolean: Value, expected: bool) -> (Condition, Value, Value) {
        let test = self.test(boolean).holding(expected);
        (test.condition, test.a, test.b)
    }

    /// The instruction that has given `value` what it holds, if that is known.
    pub fn computation_of(&self, value: Value) -> Option<&Inst> {
        self.definition(value, self.position())
    }

    /// Whether anything jumps to `label`.
    pub fn is_named(&self, label: Label) -> bool {
        self.labels[label.index()].jumps != 0
    }

    /// Starts the cold code at a label of `exit_label`, which no path runs into.
    pub fn bind_exit(&mut self, exit: Label) {
        if self.is_named(exit) {
            (self.reachable, self.cold) = (true, true);
            self.start_scope(Known::default());
            self.facts.current.is_exit = true;
            self.emit(Op::Label, Value::NONE, &[], exit.0);
            self.run_start = self.position();
        }
    }

    /// Starts cold code that nothing runs into or jumps to.
    pub fn bind_unreached(&mut self) {
        let label = self.source_label();
        self.bind_entry(label, InstFlags::COLD);
    }

    /// Lets other code of the function come in here. No temporary may be live.
    pub fn side_entry(&mut self) {
        let label = self.source_label();
        self.bind_entry(label, InstFlags::SIDE_ENTRY);
    }

    /// As `bind_loop_head`, for a way into the loop that is seldom taken.
    pub fn bind_loop_entry(&mut self, label: Label) {
        self.bind_entry(label, InstFlags::LOOP_HEAD | InstFlags::COLD);
        self.graph.has_loops = true;
    }

    /// As `bind_loop_head`, but only this code can jump there.
    pub fn bind_guarded_loop_head(&mut self, label: Label) {
        self.bind_entry(label, InstFlags::empty());
        self.graph.has_loops = true;
    }
}
