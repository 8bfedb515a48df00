//! The run-time model that all engines share, and the embedder's way into it. It knows an engine
//! only by its `Operations`.

mod call;
mod checking;
mod config;
mod context;
mod counts;
mod engine_name;
mod engine_state;
mod entering;
mod failure;
mod frame;
mod fuel;
mod function;
mod host;
mod inspect;
mod interrupt;
mod linkage;
mod loads;
mod memory;
mod memory_api;
mod probe;
mod stacks;
mod stats;
mod status;
mod step;
mod values;
mod vm;
mod walk;

pub use config::Config;
#[cfg(native)]
pub use context::{Compiler, Listing, TierUp, VisitCompiled};
pub use context::{Context, Engines, Generated, HostThunk, Operations, Run};
#[cfg(native)]
pub use counts::Counters;
pub use engine_name::Engine;
pub use engine_state::{EngineState, SaveArea};
pub use frame::Frame;
#[cfg(native)]
pub use frame::SPILL_SLOTS;
pub use function::{Function, InterpretedCode};
pub use host::HostContext;
pub use interrupt::InterruptHandle;
pub use linkage::{Instance, Linkage};
pub use memory::Memory;
#[cfg(native)]
pub use memory::MemoryView;
pub use stats::Stats;
pub use status::{Fault, Status};
pub use step::Step;
pub use values::Values;
pub use vm::Vm;

pub mod exports {
    pub use super::context::MAX_HOST_ARGUMENTS;
    pub use super::host::call_host;
    pub use super::{Context, Fault, Function, Generated, HostThunk, Status};
}
