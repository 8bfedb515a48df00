//! The engines. None imports another, and only `tiers` knows several.
//!
//! ```text
//! tiers
//! stack   direct   template   jit
//! native         what the engines that write machine code share
//! interpreter    what the engines that push a record for each call share
//! stub           running a body outside an interpreter
//! body           an opcode's Rust, and how it reaches its operands
//! ```

mod body;
mod convention;
pub mod direct;
pub mod interpreter;
#[cfg(native)]
mod jit;
#[cfg(native)]
mod native;
mod stack;
mod stub;
#[cfg(native)]
mod template;
mod tiers;

pub use body::{Body, Flow, Site, Wait, awaited_outputs};
pub use tiers::EngineTables;
#[cfg(native)]
pub use tiers::explain;

pub mod exports {
    pub use super::body::{Body, Flow, Site, Wait};
    #[cfg(native)]
    pub use super::native::exports::*;
    pub use super::stub::detached;
    #[cfg(native)]
    pub use super::stub::{Stub, stub};
    pub use super::tiers::{EngineTables, Interpreters};

    /// What generated interpreters are made of.
    pub mod interpreters {
        pub use crate::engines::direct::exports::*;
        pub use crate::engines::interpreter::frames::longest_run;
        pub use crate::engines::stack::exports::*;
    }
}
