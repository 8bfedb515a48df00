//! The engines made of Rust bodies. Their handlers are generic over `Body`, so that generated
//! code only lists the ones that a machine has.

pub mod direct;
mod frames;
mod observe;
mod profile;
mod site;
mod stack;
mod state;

pub use frames::LONGEST_RUN;
#[cfg(native)]
pub use frames::{Linked, entry};
pub use profile::{Profile, profile};
pub use site::{Body, Flow, Site};
pub use state::State;

use crate::Engine;
use crate::runtime::{Context, Function, Status};

/// The entry points and handler tables that the macro generates for these engines. An engine is
/// absent if the table's `interpreters` leaves it out.
pub struct Interpreters {
    pub switch: Option<stack::Loop>,
    pub token: Option<stack::Loop>,
    pub direct: Option<&'static direct::Direct>,
    /// For each opcode that can be wide, its handler.
    pub wide: &'static [Option<stack::Outlined>],
    /// For each opcode, the successors that `switch` tests for.
    pub predictions: &'static [&'static [u16]],
}

impl Interpreters {
    /// What starts a call on `engine`, if that is one of these and the machine has it.
    pub(crate) fn run(&self, engine: Engine) -> Option<Run> {
        match engine {
            Engine::Switch => self.switch.and(Some(stack::run)),
            Engine::Token => self.token.and(Some(stack::run)),
            Engine::Direct => self.direct.and(Some(direct::run)),
            _ => None,
        }
    }
}

/// Runs `function` on the arguments at `slots`, and leaves its results there. It checks the
/// stack, pushes its own frames, and restores `Context::frame` however it ends.
pub type Run = unsafe fn(*mut Context, &Function, slots: *mut u64, env: u64) -> Status;

pub mod exports {
    pub use super::{Body, Flow, Interpreters, Site};

    /// What generated interpreters are made of.
    pub mod interpreters {
        pub use crate::engine::direct::{Becomes, Direct, Group, Move, Step, constant};
        pub use crate::engine::stack::{
            Arms, Cpu, Next, Outlined, Threaded, TokenHandler, switch, token, token_handler,
            token_leave,
        };
        pub use crate::link::step::form;
    }
}
