//! The JIT's site: it walks a function's bytecode, and each opcode's emitter finds its immediates
//! as constants and its operands as whatever was pushed.

mod awaits;
mod calls;
mod control;
mod enums;
mod exits;
mod handlers;
mod instructions;
mod native_site;
mod operands;
mod recording;
mod speculation;
mod state;
mod stubs;
mod wide;
mod window;

pub use instructions::build;
pub use state::{CodeOptions, Mode, TooLarge};
