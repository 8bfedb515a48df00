//! The checking mode, which finds a root that was read from a dead slot.

use alloc::format;

use super::context::Context;
use super::engine_name::Engine;
use super::frame::{Call, POISONED_SLOTS, Position, SPILL_SLOTS};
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
pub(super) unsafe fn check_safepoint(context: *mut Context) -> Result<(), Error> {
    // SAFETY: the caller vouches for the frames.
    unsafe {
        let Some(frame) = innermost(context)
            .filter(|found| found.entry.is_none())
            .map(|found| found.call)
        else {
            return Ok(());
        };
        let first_dead = first_dead_slot(&*context, frame);
        let room = (*context)
            .stack_end
            .addr()
            .saturating_sub(first_dead.addr())
            / size_of::<u64>();
        (0..room.min(POISONED_SLOTS)).for_each(|slot| *first_dead.add(slot) = POISON);
        let mut is_poisoned = false;
        roots(context, &mut |root| {
            is_poisoned |= root.slots().any(|slot| slot.bits == POISON)
        });
        if is_poisoned {
            let name = frame.function().name().escape_debug();
            let message = format!("in function `{name}`, a root was read from a dead slot");
            return Err(Error::new(ErrorKind::Usage, message));
        }
    }
    Ok(())
}

impl Context {
    /// Fails the call, since memory has changed in a way that the table's facts rule out.
    ///
    /// # Safety
    ///
    /// As for `fail`.
    #[cfg(native)]
    pub unsafe extern "C" fn refute_facts(context: *mut Context) -> super::status::Status {
        let message =
            "a row has read memory that was written by another name, which `[facts]` rules out";
        // SAFETY: the caller's promise.
        unsafe { Self::fail(context, Error::new(ErrorKind::Usage, message)) }
    }
}

fn first_dead_slot(context: &Context, frame: Call) -> *mut u64 {
    use Engine::{Direct, Switch, Tiered, Token};
    let (code, instruction) = (frame.function().code(), frame.instruction());
    let runs_rust = matches!(context.config.engine, Switch | Token | Direct | Tiered);
    if !matches!(frame.position, Position::Interpreted(_)) || !runs_rust {
        return frame.end().wrapping_add(SPILL_SLOTS);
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
