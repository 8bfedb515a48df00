//! Linux, where machine code can run.

mod code;
mod cpu;
mod fault;
mod pages;
pub mod perf_map;
mod regions;
mod signal_mask;

pub use code::CodeMemory;
pub use cpu::cpu_obstacle;
pub use fault::catch_faults;
pub use pages::{NativeStack, Pages, has_room_for_guards};
pub use regions::owner_of_code;
pub use signal_mask::{unblock_faults, watch_signal_mask};
