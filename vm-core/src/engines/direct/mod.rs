//! `direct`: code that holds the addresses of its handlers, with operands folded into it.
//!
//! A handler runs a group of micro-ops (see `format`) and ends by calling the next handler, which
//! the compiler turns into a jump where it can. Where it can't, the native stack grows until a
//! handler notices and unwinds to the driver.

mod action;
mod awaits;
mod catalogue;
mod constant;
#[cfg(native)]
mod counters;
mod driver;
pub mod format;
mod glue;
mod handlers;
mod interpret;
pub mod link;
mod linker;
mod registers;
mod site;

pub use action::spec_of;
pub use catalogue::Direct;
pub use driver::{State, resume, run};

pub mod exports {
    pub use super::action::{Becomes, Move, MoveEnum, MoveVector};
    pub use super::catalogue::Direct;
    pub use super::constant::constant;
    pub use super::format::form;
    pub use super::handlers::{Group, MicroOp};
}
