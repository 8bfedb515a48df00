//! Windows on x86-64.

mod fault;
mod memory;

use core::ops::Range;
use std::io;

pub use fault::catch_faults;
pub use memory::*;

pub fn is_macos() -> bool {
    false
}

pub fn protects_by_thread() -> bool {
    false
}

pub fn map_code(_len: usize) -> io::Result<usize> {
    unreachable!("only macOS has such mappings")
}

/// # Safety
///
/// The system `protects_by_thread`.
pub unsafe fn write_by_thread(_bytes: &Range<usize>, _write: impl FnOnce()) -> io::Result<()> {
    unreachable!("only macOS does")
}

/// No thread can block a fault.
pub enum FaultsUnblocked {}

pub fn unblock_faults() -> Option<FaultsUnblocked> {
    None
}

pub fn watch_signal_mask() {}
