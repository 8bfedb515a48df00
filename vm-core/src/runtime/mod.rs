//! The run-time model that all engines share.

mod context;
mod function;

pub use context::{Context, Fault, Frame, HostThunk, MemoryView, SPILL_SLOTS, Status};
pub use function::{Entry, Function, InterpretedCode};

pub mod exports {
    pub use super::{Context, Fault, Function, HostThunk, Status};
}
