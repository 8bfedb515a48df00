//! The same few calls on each operating system. A range of addresses is whole pages of one mapping.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// What pages allow. All but the first can be read too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    None,
    Write,
    Execute,
}

/// Gives the trampoline for a fault at an instruction's address, if the fault is a guest's.
pub type Recognise = fn(usize) -> Option<usize>;
