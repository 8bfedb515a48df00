//! Memories, stacks and code on the systems where machine code can run.

mod code;
mod cpu;
mod pages;
pub mod perf_map;
mod regions;

pub use super::system::{
    catch_faults, is_macos, moves_pages_cheaply, unblock_faults, watch_signal_mask,
};
pub use code::CodeMemory;
pub use cpu::cpu_obstacle;
pub use pages::{NativeStack, Pages, has_room_for_guards};
pub use regions::owner_of_code;
