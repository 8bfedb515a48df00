//! The counters that make `direct` into `tiered`.

use super::registers::{Cache, Exit, Registers, handler};
use crate::jit::{self, CompileError};
use crate::link::read;
use crate::runtime::{Frame, Status};

handler! {
    /// Starts a function. Once its heat is used up, machine code runs the call.
    pub fn count_call(end, registers) {
        let heat = &(*(*(*registers.context).frame).function).heat;
        if heat.get() > 0 {
            heat.set(heat.get() - 1);
            return registers.fall_through(end);
        }
        hand_over(end, registers.slots, None, registers.context)
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct LoopHead {
    /// The iterations that are yet to be interpreted, in all calls together.
    pub left: u32,
    pub instruction: u32,
}

handler! {
    /// Starts an iteration. After enough of them, machine code runs the rest of the call.
    pub fn count_iteration(fields, registers) {
        let end = fields.add(size_of::<LoopHead>());
        let LoopHead { left, instruction } = read(fields);
        if left > 0 {
            (*fields.cast::<LoopHead>().cast_mut()).left = left - 1;
            return registers.fall_through(end);
        }
        hand_over(end, registers.slots, Some(instruction), registers.context)
    }
}

/// Runs the innermost call in machine code, from its start or from a loop head, and returns from
/// it. Without room for the code, it goes on interpreting at `end`.
#[inline(never)]
unsafe fn hand_over(
    end: *const u8,
    slots: *mut u64,
    loop_head: Option<u32>,
    context: *mut crate::runtime::Context,
) -> Exit {
    // SAFETY: nothing is folded at a function's start or a loop head, so the frame is complete.
    unsafe {
        let record = (*context).frame;
        (*record).position = end;
        let Frame { function, env, .. } = *record;
        let (mut registers, function) = (Registers::entering(context, function, slots), &*function);
        match jit::compile(context, function) {
            Ok(()) => function.heat.set(0),
            Err(CompileError::Failed) => return Exit::Failed,
            Err(CompileError::CodeMemory(_)) => {
                function.heat.set(i32::MAX);
                if loop_head.is_some() {
                    (*end.cast::<LoopHead>().cast_mut().sub(1)).left = u32::MAX;
                }
                return registers.jump(end);
            }
        }
        (*context).frame = record.sub(1);
        let status = match loop_head {
            Some(instruction) => jit::enter_loop(context, function, instruction, slots, env),
            None => jit::run(context, function, slots, env),
        };
        if status == Status::Failed {
            return Exit::Failed;
        }
        // `leave` pops the record again, and does not look at it.
        (*context).frame = record;
        registers.cache = Cache::of_slot(slots);
        registers.leave(true)
    }
}
