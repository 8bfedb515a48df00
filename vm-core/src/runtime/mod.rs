//! The run-time model that all engines share, and the embedder's way into it. It knows an engine
//! only by its `Operations`.

mod affinity;
mod call;
mod catching;
mod checking;
mod config;
mod context;
mod counts;
mod debug_api;
#[cfg(feature = "dap")]
mod debugger;
#[cfg(feature = "dap")]
mod debugger_api;
mod driver;
mod engine_name;
mod engine_state;
mod entering;
mod exception_api;
mod exit_report;
mod extras_api;
mod failure;
mod fiber;
mod fiber_api;
mod fiber_owner;
mod frame;
mod frozen;
mod fuel;
mod function;
mod hooks;
mod host;
mod inspect;
mod interrupt;
mod intrinsics;
mod kept_code;
mod linkage;
mod loads;
mod memory;
mod memory_api;
mod nesting;
mod park;
mod probe;
mod release;
mod request;
mod segment;
#[cfg(feature = "std")]
mod shared_memory;
mod slot;
#[cfg(feature = "std")]
mod slots_api;
mod stacks;
mod stats;
mod status;
mod step;
mod stops;
mod storage;
mod switching;
mod thaw;
mod thunk;
mod unload;
mod values;
mod vm;
mod walk;

pub use config::Config;
#[cfg(native)]
pub use context::{Compiler, KNOWN_ENTRIES, Listing, TierUp};
pub use context::{Context, Engines, Generated, HostThunk, Operations, known_place};
#[cfg(native)]
pub use counts::Counters;
pub use debug_api::FrameInfo;
pub use engine_name::Engine;
pub use engine_state::{EngineState, SaveArea};
#[cfg(native)]
pub use exit_report::ExitCounter;
pub use exit_report::HotExit;
pub use fiber::FiberState;
pub use fiber_owner::FiberOwner;
pub use frame::{Call, Frame, Position, TAIL_CALLED};
#[cfg(native)]
pub use frame::{FEW_SPILL_SLOTS, SPILL_SLOTS};
pub use frozen::{Exchange, Frozen};
pub use function::{Function, InterpretedCode};
pub use hooks::{Event, Hooks};
pub use host::HostContext;
pub use interrupt::InterruptHandle;
pub use intrinsics::Transfer;
pub use linkage::{Instance, Linkage};
pub use memory::Memory;
pub use request::Resume;
#[cfg(feature = "std")]
pub use shared_memory::SharedMemory;
pub use slot::Root;
#[cfg(feature = "std")]
pub use slot::Slot;
pub use stats::Stats;
pub use status::{Fault, Status, StubExit};
pub use step::Step;
#[cfg(native)]
pub use stops::{Running, Stop};
pub use storage::MemoryView;
pub use switching::{Freezer, MOST_FROZEN};
pub use values::Values;
pub use vm::Vm;
#[cfg(feature = "dap")]
pub use {
    debugger::Occasion,
    debugger_api::{Attention, RunningCall},
};

pub mod exports {
    pub use super::context::MAX_HOST_ARGUMENTS;
    pub use super::thunk::{call_hook, call_host, call_on_throw, call_to_exception};
    pub use super::{Context, Fault, Function, Generated, HostThunk, Status};
    pub use super::{Exchange, MemoryView, TAIL_CALLED, Transfer};
}
