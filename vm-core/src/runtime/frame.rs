//! One guest call, which looks the same on every engine at a safepoint.

use super::function::Function;
use crate::program::Instruction;
use crate::spec::{MachineSpec, Type};

/// Slots past the innermost frame that machine code may use for its temporaries. They exist
/// beyond `stack_limit`, and a call from the host starts its frame after them.
pub const SPILL_SLOTS: usize = 256;

/// How far past the live slots the checking mode overwrites.
pub(super) const POISONED_SLOTS: usize = 256;

/// A record on the control stack: one interpreted call, or, when `function` is null, a run of
/// compiled calls that `Compiler::unfold` takes apart.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Frame {
    pub function: *const Function,
    /// A position in the function's `InterpretedCode`. It is current in every frame but the
    /// innermost, which publishes it before a host call or a trap.
    pub position: *const u8,
    pub slots: *mut u64,
    pub env: u64,
}

/// One guest call in progress.
#[derive(Clone, Copy)]
pub(super) struct ActiveFrame<'a> {
    pub function: &'a Function,
    /// The running instruction.
    pub index: u32,
    pub slots: *mut u64,
    /// Absent for a compiled call, which has its environment in its slot.
    pub record: Option<&'a Frame>,
}

impl<'a> ActiveFrame<'a> {
    pub fn instruction(&self) -> &'a Instruction {
        &self.function.code().instructions[self.index as usize]
    }

    pub fn operands(&self) -> *mut u64 {
        self.slots
            .wrapping_add(self.function.code().first_operand_slot() as usize)
    }

    /// Where the slots that this call may use end.
    pub fn end(&self) -> *mut u64 {
        self.slots
            .wrapping_add(self.function.code().frame_slots as usize + SPILL_SLOTS)
    }

    /// Visits the traced values beneath `callee_slots`. From there on the slots are the callee's.
    ///
    /// # Safety
    ///
    /// The frame stands at a safepoint.
    pub unsafe fn roots(
        &self,
        spec: &MachineSpec,
        callee_slots: usize,
        visit: &mut dyn FnMut(Type, u64),
    ) {
        let code = self.function.code();
        if let (Some(record), Some(interpreted)) = (self.record, self.function.interpreted.get()) {
            // SAFETY: the record is a published frame of that code.
            unsafe { interpreted.materialize(record.position, record.slots) };
        }
        // SAFETY: the verifier sized the frame, and at a safepoint traced values are in their slots.
        let read = |slot: *mut u64| unsafe { slot.read() };
        for (position, &ty) in code.locals.iter().enumerate() {
            if spec.is_traced(ty) {
                visit(ty, read(self.slots.wrapping_add(position)));
            }
        }
        if let Some(ty) = spec.env.filter(|&ty| spec.is_traced(ty)) {
            let slot = self.slots.wrapping_add(code.env_slot() as usize);
            visit(
                ty,
                self.record.map_or_else(|| read(slot), |record| record.env),
            );
        }
        let stack = self.instruction().stack;
        let depths = (0..code.stacks.height(stack) as usize).rev();
        for (depth, ty) in depths.zip(code.stacks.top_down(stack)) {
            let slot = self.operands().wrapping_add(depth);
            if spec.is_traced(ty) && slot.addr() < callee_slots {
                visit(ty, read(slot));
            }
        }
    }
}
