//! The JIT's site: it walks a function's bytecode, and each opcode's emitter finds its immediates
//! as constants and its operands as whatever was pushed.

mod awaits;
mod caches;
mod callees;
mod calls;
mod carrying;
mod control;
mod countdown;
mod enums;
mod exits;
mod guesses;
mod handlers;
mod inlining;
mod instructions;
mod join;
mod loops;
mod memories;
mod native_site;
mod objects;
mod operands;
mod recording;
mod report;
mod speculation;
mod state;
mod stubs;
mod wide;
mod window;

pub use instructions::build;
pub use state::{Built, CodeOptions, Mode, TooLarge};
