//! All that depends on the operating system. A system without files of its own gets `portable`,
//! which needs only an allocator.

#[cfg(native)]
mod linux;
#[cfg(not(native))]
mod portable;

#[cfg(native)]
pub use linux::*;
#[cfg(not(native))]
pub use portable::*;
