//! The counters that offer hot frames to the next tier.

use super::linker::Linker;
use super::registers::{Cache, Exit, Registers, handler};
use crate::engines::interpreter::read;
use crate::runtime::{Context, Frame, Status, TierUp};

handler! {
    /// Starts a function. Once its heat is used up, the next tier is offered the call.
    pub fn count_call(end, registers) {
        let heat = &(*(*(*registers.context).frame).function).heat;
        if heat.get() > 0 {
            heat.set(heat.get() - 1);
            return registers.dispatch(end);
        }
        tier_up(end, registers.slots, None, registers.context)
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
    /// Starts an iteration. After enough of them, the next tier is offered the loop.
    pub fn count_iteration(fields, registers) {
        let end = fields.add(size_of::<LoopHead>());
        let LoopHead { left, instruction } = read(fields);
        if left > 0 {
            (*fields.cast::<LoopHead>().cast_mut()).left = left - 1;
            return registers.dispatch(end);
        }
        tier_up(end, registers.slots, Some(instruction), registers.context)
    }
}

/// Offers the innermost frame, which stands at its start or at a loop head, and goes on from
/// whatever becomes of it. `end` is the end of the counter.
#[inline(never)]
unsafe fn tier_up(
    end: *const u8,
    slots: *mut u64,
    loop_head: Option<u32>,
    context: *mut Context,
) -> Exit {
    // SAFETY: nothing is folded at a function's start or a loop head, so the frame is complete.
    // Counters are linked only if there is a next tier.
    unsafe {
        let record = (*context).frame;
        (*record).position = end;
        let Frame { function, .. } = *record;
        let outcome = (*context).operations.tier_up.unwrap_unchecked()(context, loop_head);
        let mut registers = Registers::entering(context, function, slots);
        let (next, wait) = match outcome {
            TierUp::Ran(Status::Failed) => return Exit::Failed,
            TierUp::Ran(Status::Done) => {
                registers.cache = Cache::of_slot(slots);
                return registers.leave(true);
            }
            TierUp::Declined { wait } => (Some(end), wait),
            TierUp::Exited { instruction, wait } => {
                ((Linker::of(context).landing)(context, instruction), wait)
            }
        };
        if loop_head.is_some() {
            (*end.cast::<LoopHead>().cast_mut().sub(1)).left = wait;
        }
        next.map_or(Exit::Failed, |next| registers.jump(next))
    }
}
