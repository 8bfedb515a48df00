//! All that depends on the operating system. A system without a file of its own gets `portable`,
//! which needs only an allocator.

#[cfg(native)]
mod code;
#[cfg(native)]
mod fault;
#[cfg(native)]
mod linux;
#[cfg(not(native))]
mod portable;

#[cfg(not(native))]
pub use portable::{NativeStack, Pages};
#[cfg(native)]
pub use {
    code::CodeMemory,
    fault::catch_faults,
    linux::{NativeStack, Pages, page_size},
};
