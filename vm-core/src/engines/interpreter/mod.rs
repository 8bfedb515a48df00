//! What the engines that push a record for each call share: their frames, the buffers of linked
//! code, and the bytecode of those that keep a real operand stack.

pub mod buffer;
pub mod bytecode;
pub mod frames;
mod linking;

pub use buffer::{Header, read};
pub use linking::*;
