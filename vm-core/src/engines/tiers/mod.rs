//! Chooses the engine of a Vm, and joins `direct` and `jit` into `tiered`.

#[cfg(native)]
mod budget;
#[cfg(native)]
mod compiled;
#[cfg(native)]
mod promotion;
mod start;
#[cfg(native)]
mod tiered;
#[cfg(native)]
mod versions;

#[cfg(native)]
pub use start::explain;
pub use start::{EngineTables, Interpreters};
