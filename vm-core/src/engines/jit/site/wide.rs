//! Jumps, calls and returns that carry many values.
//!
//! Moving each value by itself would make their code grow as their number times their width. So in
//! a function that has any, the operands that they touch are kept in their slots, and move as a block.

use core::ops::Range;

use vm_codegen::primitive::Width;

use super::state::JitSite;
use crate::program::{Code, Edge};
use crate::runtime::{Context, Status};
use crate::spec::{MachineSpec, Properties};

/// More values than this are many.
pub const WIDE: u32 = 32;

pub fn is_wide_edge(edge: &Edge) -> bool {
    edge.keep > WIDE && edge.drop != 0
}

/// The lowest slot that a wide edge or window of these instructions touches, if there is one.
pub fn first_memory_slot(spec: &MachineSpec, code: &Code, instructions: Range<u32>) -> u32 {
    let mut lowest = u32::MAX;
    if code.frame_slots <= code.first_operand_slot() + WIDE {
        return lowest;
    }
    for index in instructions {
        let instruction = &code.instructions[index as usize];
        let op = &spec.ops[usize::from(instruction.opcode)];
        let floor = code.height_beneath_inputs(op, instruction);
        let next = code
            .instructions
            .get(index as usize + 1)
            .filter(|_| op.can(Properties::FALLS_THROUGH));
        let outputs = next.map_or(0, |next| code.stacks.height(next.stack) - floor);
        if instruction.window().max(outputs) > WIDE {
            lowest = lowest.min(floor);
        }
        for edge in code
            .edges_from(op, instruction)
            .filter(|edge| is_wide_edge(edge))
        {
            lowest = lowest.min(floor + u32::from(op.kept_on_jump) - edge.keep - edge.drop);
        }
    }
    lowest.saturating_add(code.first_operand_slot())
}

/// # Safety
///
/// Compiled code calls it, with two slots of its frame and a count as the arguments.
unsafe extern "C" fn move_slots(context: *mut Context) -> Status {
    // SAFETY: the caller's promise, and the trampoline has published the frame.
    unsafe {
        let ([from, to, count, ..], slots) = ((*context).arguments, (*(*context).frame).slots);
        slots
            .add(from as usize)
            .copy_to(slots.add(to as usize), count as usize);
    }
    Status::Done
}

impl JitSite<'_> {
    /// No register outlives the call, so afterwards each variable is read from its slot again.
    fn move_block(&mut self, from: u32, to: u32, count: u32) {
        let arguments = [from, to, count].map(|number| self.b.constant(Width::I64, number.into()));
        self.call_runtime(move_slots as *const () as usize, &arguments);
        self.b.forget_slots();
    }

    pub(super) fn follow_wide(&mut self, edge: &Edge) {
        let top = self.floor + u32::from(self.op.kept_on_jump);
        for depth in self.floor..top {
            let (value, variable) = (
                self.operand(depth),
                self.operand_variable(depth, self.type_at(depth)),
            );
            self.b.set(variable, value);
        }
        let from = self.slot_at(top - edge.keep);
        self.move_block(from, from - edge.drop, edge.keep);
        let label = self.label_at(edge.target);
        self.b.goto(label);
    }

    pub(super) fn has_wide_window(&self) -> bool {
        self.instruction.window() > WIDE
    }

    pub(super) fn return_wide(&mut self) {
        self.move_block(self.window_slot(), 0, self.instruction.window());
        self.b.ret();
    }
}
