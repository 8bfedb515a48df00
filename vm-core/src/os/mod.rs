//! All that depends on the operating system. Where machine code can run, `native` is built on the
//! calls in `system`. Anything else gets `portable`, which needs only an allocator.

#[cfg(native)]
mod native;
#[cfg(not(native))]
mod portable;
#[cfg(native)]
mod system;

#[cfg(native)]
pub use native::*;
#[cfg(not(native))]
pub use portable::*;
