//! Turns a guest's fault on a guard page into a call, and passes on every other exception.

use std::sync::OnceLock;

use windows_sys::Win32::Foundation::EXCEPTION_ACCESS_VIOLATION;
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_EXECUTION, EXCEPTION_CONTINUE_SEARCH,
    EXCEPTION_POINTERS,
};

use crate::os::system::Recognise;

static RECOGNISE: OnceLock<Option<Recognise>> = OnceLock::new();

/// From now on, a fault that `recognise` knows goes on at the trampoline that it gives, with `rax` one past the instruction.
///
/// A vectored handler runs before the system looks for unwind tables, which compiled code lacks.
pub fn catch_faults(recognise: Recognise) {
    // SAFETY: the handler has the signature that the system expects.
    let install = || unsafe { AddVectoredExceptionHandler(1, Some(on_exception)) };
    let installed = RECOGNISE.get_or_init(|| (!install().is_null()).then_some(recognise));
    installed.expect("the system has memory for an exception handler");
}

unsafe extern "system" fn on_exception(exception: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: the system passes the exception's details and the thread's registers.
    let (record, registers) = unsafe {
        (
            &*(*exception).ExceptionRecord,
            &mut *(*exception).ContextRecord,
        )
    };
    if record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION
        && let Some(Some(recognise)) = RECOGNISE.get()
        && let Some(trampoline) = recognise(registers.Rip as usize)
    {
        (registers.Rax, registers.Rip) = (registers.Rip + 1, trampoline as u64);
        return EXCEPTION_CONTINUE_EXECUTION;
    }
    EXCEPTION_CONTINUE_SEARCH
}
