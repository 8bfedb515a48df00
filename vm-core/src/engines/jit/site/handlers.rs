//! Handlers. Each call within a range names the handler's entry, so that what is live there is in its
//! slot. Nothing else is spent until something throws.

use vm_codegen::ir::{Call, Label};

use super::state::JitSite;
use crate::engines::native::width_of;

impl JitSite<'_> {
    pub(super) fn declare_handlers(&mut self) {
        for index in self.range.clone().filter(|_| self.code.has_handlers()) {
            if let Some(handler) = self.code.handler_at(self.spec, index) {
                self.work
                    .catches
                    .entry(handler.target)
                    .or_insert_with(|| self.b.source_label());
            }
        }
    }

    /// A call to `address` from the instruction at hand.
    #[inline]
    pub(super) fn call_to(&self, address: usize) -> Call {
        let handler = self.code.handler_at(self.spec, self.index);
        Call {
            handler: handler.map(|handler| self.work.catches[&handler.target]),
            ..Call::to(address)
        }
    }

    /// Puts the operands that the instruction's handler keeps in their variables.
    #[inline]
    pub(super) fn prepare_for_handler(&mut self) {
        if let Some(handler) = self.code.handler_at(self.spec, self.index) {
            self.materialize_beneath(handler.height, self.instruction.stack);
        }
    }

    /// Ends the current path, if any, at `label`, and starts the one that brings an exception to `target`.
    pub(super) fn enter_handler(&mut self, target: u32, entry: Label, label: Label) {
        let instruction = &self.code.instructions[target as usize];
        self.b.goto(label);
        self.b.bind_handler(
            entry,
            instruction.is_loop_head() && self.range.contains(&target),
        );
        let depths = (0..self.code.stacks.height(instruction.stack)).rev();
        let slots = self.spec.exception.map_or(0, |ty| self.spec.slot_count(ty));
        for (depth, ty) in depths
            .zip(self.code.stacks.top_down(instruction.stack))
            .take(slots)
        {
            let (variable, value) = (
                self.operand_variable(depth, ty),
                self.load_slot(self.slot_at(depth), width_of(self.spec, ty)),
            );
            self.b.set(variable, value);
        }
        self.b.goto(label);
    }

    /// Builds the entries of the handlers that are outside the instructions.
    pub(super) fn build_outer_handlers(&mut self) {
        let catches = core::mem::take(&mut self.work.catches);
        for (target, entry) in catches
            .into_iter()
            .filter(|(target, _)| !self.range.contains(target))
            .collect::<Vec<_>>()
        {
            self.b.start_opcode(target, false);
            let label = self.label_at(target);
            self.enter_handler(target, entry, label);
        }
    }
}
