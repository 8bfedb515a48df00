//! What only macOS has. `macos_on_linux` stands in for it in tests.

use core::ops::Range;
use std::io;

use libc::{MAP_ANON, MAP_FAILED, MAP_JIT, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

use crate::os::system::Recognise;

pub fn is_macos() -> bool {
    true
}

/// Whether each thread chooses between writing and running all code, as on Apple silicon. Pages of code can't be protected then.
pub fn protects_by_thread() -> bool {
    // SAFETY: it only reads a flag.
    unsafe { libc::pthread_jit_write_protect_supported_np() != 0 }
}

/// A mapping for nothing but code. Under the hardened runtime, a process can have only one.
pub fn map_code(len: usize) -> io::Result<usize> {
    let executable = if protects_by_thread() { PROT_EXEC } else { 0 };
    let (access, flags) = (
        PROT_READ | PROT_WRITE | executable,
        MAP_PRIVATE | MAP_ANON | MAP_JIT,
    );
    // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
    match unsafe { libc::mmap(core::ptr::null_mut(), len, access, flags, -1, 0) } {
        MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start.expose_provenance()),
    }
}

/// Lets this thread write code, and not run it, for the length of `write`.
///
/// # Safety
///
/// `write` runs no generated code, and writes only to `_bytes`, which no thread is running.
pub unsafe fn write_by_thread(_bytes: &Range<usize>, write: impl FnOnce()) -> io::Result<()> {
    // SAFETY: the caller's promise. The compiler moves no store across these calls.
    unsafe {
        libc::pthread_jit_write_protect_np(0);
        write();
        libc::pthread_jit_write_protect_np(1);
    }
    Ok(())
}

/// No memory has guard pages, so nothing faults.
pub fn catch_faults(_recognise: Recognise) {}

pub enum FaultsUnblocked {}

pub fn unblock_faults() -> Option<FaultsUnblocked> {
    None
}

pub fn watch_signal_mask() {}
