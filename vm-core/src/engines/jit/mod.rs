//! `jit`: functions, or single loops, compiled to machine code. When that happens is for `tiers`.

mod arguments;
mod callbacks;
mod compile;
mod feedback;
mod fibers;
mod loops;
mod run;
mod site;
mod state;
mod sunk;

pub use compile::{CompileError, Request, Tier, compile, disassemble, seal};
pub use feedback::{Feedback, is_small};
pub use loops::Loops;
pub use run::{can_run, enter_loop, forget, has_reach, has_room, land, loop_entry, resume, run};
pub use state::{Jit, JitCode, Region, locate, region};
