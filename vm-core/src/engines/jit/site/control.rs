//! Labels and jumps of the bytecode, traps, and the checks at the start of a block.

use core::ops::Range;

use hashbrown::HashMap;

use super::state::{INTERRUPT_FLAG, JitSite, Mode};
use super::wide;
use crate::program::Edge;
use crate::runtime::Fault;
use vm_codegen::build::Place;
use vm_codegen::ir::{Call, Label, Value};
use vm_codegen::primitive::{Access, Binary, Condition};

impl JitSite<'_> {
    pub(super) fn label_at(&mut self, index: u32) -> Label {
        let label = || self.b.source_label();
        match self
            .work
            .labels
            .get_mut(index.wrapping_sub(self.range.start) as usize)
        {
            Some(inside) => *inside.get_or_insert_with(label),
            None => *self.work.exits.entry(index).or_insert_with(label),
        }
    }

    /// Ends the path at hand, if there is one, with a jump to the instruction that follows it.
    pub(super) fn fall_through_to(&mut self, index: u32) {
        if self.b.is_reachable() {
            let after = self.code.instructions[index as usize].stack;
            self.materialize_beneath(self.code.stacks.height(after), after);
            self.renew_objects_if_leaving(index);
            let label = self.label_at(index);
            self.b.goto(label);
        }
    }

    /// Binds the label of the current instruction.
    pub(super) fn arrive(&mut self) {
        let height = self.code.stacks.height(self.instruction.stack);
        if self.b.is_reachable() {
            self.materialize_beneath(height, self.instruction.stack);
        }
        self.work.pending.clear();
        self.materialized = height;
        self.b.start_opcode(self.source(), false);
        let label = self.label_at(self.index);
        if let Some(&entry) = self.work.catches.get(&self.index) {
            self.enter_handler(self.index, entry, label);
        }
        let mode = self.mode;
        match mode {
            _ if !self.instruction.is_loop_head() => self.b.bind(label),
            Mode::Speculative(feedback) if self.enter_guarded_loop(feedback, label) => {}
            Mode::Recording(feedback, on_countdown) => {
                self.b.bind_loop_head(label);
                self.record_iteration(feedback, on_countdown);
            }
            Mode::Counting(on_countdown) => {
                self.b.bind_loop_head(label);
                self.count_towards_recording(on_countdown, true);
            }
            _ => self.b.bind_loop_head(label),
        }
    }

    pub(super) fn interrupt_flag(&mut self) -> Value {
        // SAFETY: the context is live, and its flag never moves.
        let flag = self.b.address(unsafe { (*self.options.context).interrupt });
        let flag = (self.b).load(Access::I32, Place::at(flag, 0).within(INTERRUPT_FLAG));
        self.b.compare_with(Condition::Ne, flag, 0)
    }

    pub(super) fn start_block(&mut self) {
        self.floor = self.height();
        self.work.window.clear();
        // The caller of an inlined function has polled for it.
        let polls =
            self.options.interruptible && self.code.polls_at(self.index) && self.callers.is_none();
        if self.options.resumable && (self.options.metered || polls) {
            self.materialize_beneath(self.floor, self.instruction.stack);
        }
        if polls && !self.poll_by_exit() {
            let flag = self.interrupt_flag();
            self.trap_if(flag, Fault::INTERRUPTED);
        }
        if self.options.metered {
            let cost = self.code.block_fuel(self.index);
            let left = self.b.binary_with(Binary::Sub, self.fuel, cost.into());
            self.b.set(self.fuel, left);
            let overdrawn = self.b.compare_with(Condition::LtSigned, self.fuel, 0);
            self.trap_if(overdrawn, Fault::OUT_OF_FUEL);
        }
    }

    /// If the fault is one that a call can wait out, the path goes on.
    pub(super) fn raise(&mut self, fault: Fault) {
        let is_pause = matches!(fault, Fault::OUT_OF_FUEL | Fault::INTERRUPTED);
        let (call, waits) = (
            Call {
                fault: Some(fault.0),
                ..self.call_to(self.options.trampolines.trap)
            },
            is_pause && self.options.resumable,
        );
        self.publish_from(0);
        let call = self.with_frames(call);
        if waits || self.spec.catches_errors && call.handler.is_some() {
            self.b.mark_cold();
            self.b.call(call);
        }
        if waits {
            self.after_host(true);
        } else {
            self.b.trap(Call {
                handler: None,
                ..call
            });
        }
    }

    pub(super) fn trap_if(&mut self, boolean: Value, fault: Fault) {
        let otherwise = self.b.label();
        self.b.branch(boolean, false, otherwise);
        self.raise(fault);
        self.b.bind(otherwise);
    }

    /// The depths of the operands that `edge` moves or that are not yet in their variables.
    fn carried(&self, edge: &Edge) -> Range<u32> {
        let top = self.floor + u32::from(self.op.kept_on_jump);
        if edge.drop == 0 {
            self.floor..top
        } else {
            top - edge.keep..top
        }
    }

    pub(super) fn follow(&mut self, edge: &Edge) {
        if wide::is_wide_edge(edge) {
            return self.follow_wide(edge);
        }
        let carried = self.carried(edge);
        // Inputs that stay beneath the dropped ones have not been materialized either.
        let unmoved = (self.floor..carried.start - edge.drop).map(|depth| (depth, depth));
        for (from, to) in unmoved.chain(carried.map(|depth| (depth, depth - edge.drop))) {
            let (value, variable) = (
                self.operand(from),
                self.operand_variable(to, self.type_at(from)),
            );
            self.b.set(variable, value);
        }
        self.renew_objects_if_leaving(edge.target);
        let label = self
            .guard_tags(edge.target)
            .unwrap_or_else(|| self.label_at(edge.target));
        self.b.goto(label);
    }

    pub(super) fn follow_table(&mut self, table: u64, index: Value) {
        let (mut ways, mut detours) = (HashMap::new(), Vec::new());
        let edges = self.code.table_edges(table);
        let labels = edges.iter().map(|edge| {
            if self.carried(edge).is_empty() && self.op.kept_on_jump == 0 {
                return self.label_at(edge.target);
            }
            *ways
                .entry((edge.target, edge.keep, edge.drop))
                .or_insert_with(|| {
                    let detour = self.b.label();
                    detours.push((detour, edge));
                    detour
                })
        });
        let mut labels: Vec<Label> = labels.collect();
        let default = labels.pop().expect("the verifier refuses an empty table");
        if labels.is_empty() {
            self.b.goto(default);
        } else {
            let is_listed = self
                .b
                .compare_with(Condition::LtUnsigned, index, labels.len() as u64);
            self.b.branch(is_listed, false, default);
            self.b.jump_table(index, labels);
        }
        for (label, edge) in detours {
            self.b.bind(label);
            self.follow(edge);
        }
    }
}
