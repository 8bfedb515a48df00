//! The run-time model that all engines share, and the embedder's way into it.

mod backtrace;
mod call;
mod config;
mod context;
mod engine_name;
mod error;
mod failure;
mod frames;
mod fuel;
mod function;
mod host;
mod inspect;
mod load;
mod memory;
mod stacks;
mod start;
mod stats;
mod step;
mod values;
mod vm;

pub use backtrace::{Backtrace, BacktraceFrame};
pub use config::Config;
pub use context::{Context, Fault, Frame, HostThunk, MemoryView, SPILL_SLOTS, Status};
pub use engine_name::Engine;
pub use error::{Error, ErrorKind, Trap};
pub use fuel::InterruptHandle;
pub use function::{Entry, Function, InterpretedCode};
pub use host::HostContext;
pub use load::{Instance, Linkage};
pub use memory::Memory;
pub use stats::Stats;
pub use step::Step;
pub use values::Values;
pub use vm::Vm;

pub mod exports {
    pub use super::context::MAX_HOST_ARGUMENTS;
    pub use super::host::call_host;
    pub use super::{Context, Fault, Function, HostThunk, Status};
}
