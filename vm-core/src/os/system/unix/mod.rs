//! Linux and macOS. Only Linux handles faults: on macOS, compiled code checks each access.

#[cfg(target_os = "linux")]
mod fault;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "linux")]
mod macos_on_linux;
mod memory;
#[cfg(target_os = "linux")]
mod signal_mask;

#[cfg(target_os = "macos")]
pub use macos::*;
pub use memory::*;
#[cfg(target_os = "linux")]
pub use {
    fault::catch_faults,
    macos_on_linux::*,
    signal_mask::{unblock_faults, watch_signal_mask},
};
