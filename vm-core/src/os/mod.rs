//! All that depends on the operating system. A system without a file of its own gets `portable`,
//! which needs only an allocator.

#[cfg(native)]
mod linux;
#[cfg(not(native))]
mod portable;

#[cfg(native)]
pub use linux::{NativeStack, Pages, page_size};
#[cfg(not(native))]
pub use portable::{NativeStack, Pages};
