//! The checking mode, which finds a root that was read from a dead slot.

use alloc::format;

use super::context::Context;
use super::engine_name::Engine;
use super::frame::{ActiveFrame, POISONED_SLOTS};
use super::walk::{innermost, roots};
use crate::error::{Error, ErrorKind};
use crate::spec::Operand;

/// What is written over dead slots.
const POISON: u64 = 0xDEAD_5107_DEAD_5107;

/// Poisons the dead slots, and checks that no root holds poison.
///
/// # Safety
///
/// `context` is running, and stands at a safepoint.
#[cold]
pub(super) unsafe fn check_safepoint(context: *const Context) -> Result<(), Error> {
    // SAFETY: the caller vouches for the frames. The stack has room for the poison past any frame.
    unsafe {
        let Some(frame) = innermost(context) else {
            return Ok(());
        };
        let first_dead = first_dead_slot(&*context, frame);
        core::slice::from_raw_parts_mut(first_dead, POISONED_SLOTS).fill(POISON);
        let mut is_poisoned = false;
        roots(context, &mut |_, bits| is_poisoned |= bits == POISON);
        if is_poisoned {
            let name = frame.function.name().escape_debug();
            let message = format!("in function `{name}`, a root was read from a dead slot");
            return Err(Error::new(ErrorKind::Usage, message));
        }
    }
    Ok(())
}

fn first_dead_slot(context: &Context, frame: ActiveFrame<'_>) -> *mut u64 {
    use Engine::{Direct, Switch, Tiered, Token};
    let (code, instruction) = (frame.function.code(), frame.instruction());
    let runs_rust = matches!(context.config.engine, Switch | Token | Direct | Tiered);
    if frame.record.is_none() || !runs_rust {
        return frame.end();
    }
    let outputs = context.generated.spec.ops[instruction.opcode as usize].outputs;
    if outputs
        .iter()
        .all(|output| matches!(output, Operand::One(_)))
    {
        frame
            .operands()
            .wrapping_add(code.stacks.height(instruction.stack) as usize)
    } else {
        // The opcode may already have written part of its output window.
        frame.slots.wrapping_add(code.frame_slots as usize)
    }
}
