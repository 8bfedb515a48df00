//! The loop that handlers return to when the native stack has grown, or a row has thrown.

use super::linker::Linker;
use super::registers::{Exit, Registers};
use crate::runtime::{Context, SaveArea, Status};

/// # Safety
///
/// The registers are those of the innermost frame, and `ip` is a group of its code.
#[inline(always)]
pub unsafe fn interpret(mut ip: *const u8, mut registers: Registers) -> Status {
    loop {
        // SAFETY: the caller's promise, or a handler has parked the registers.
        unsafe {
            match registers.dispatch(ip) {
                Exit::Done => return Status::Done,
                Exit::Failed if !(*registers.context).is_deferring() => return Status::Failed,
                Exit::Failed => match catch(registers.context) {
                    Some(handler) => (ip, registers) = handler,
                    None => return Status::Failed,
                },
                Exit::Parked => {
                    (ip, registers) = *SaveArea::parked(&raw mut (*registers.context).save_area)
                }
            }
        }
    }
}

/// Where the handler of what a row has thrown starts, if this run of the engine has it.
#[inline(never)]
unsafe fn catch(context: *mut Context) -> Option<(*const u8, Registers)> {
    // SAFETY: the row has published its frame, and the records above `entry_frame` are this run's.
    unsafe {
        let catcher = Context::catch_in_place(context, (*context).entry_frame)?;
        (*context).frame = catcher.record;
        let catch = catcher.stop.catch.as_ref()?;
        if catch.landing.get() == 0 {
            catch
                .landing
                .set((Linker::of(context).landing)(context, catch.target)?.expose_provenance());
        }
        let registers = Registers::entering(context, catcher.stop.function, catcher.slots);
        Some((
            core::ptr::with_exposed_provenance(catch.landing.get()),
            registers,
        ))
    }
}
