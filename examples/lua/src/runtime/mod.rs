//! The host of the machine: whatever a row does not do inline.

pub mod call;
pub mod collect;
mod concatenate;
pub mod fail;
pub mod frames;
pub mod hooks;
mod host;
pub mod index;
pub mod link;
pub mod load;
pub mod loops;
pub mod names;
pub mod native;
pub mod operators;
pub mod results;
mod state;
pub mod task;
pub mod text;
pub mod threads;
pub mod traceback;

pub use state::{Cx, Result, State};
