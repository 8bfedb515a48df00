//! The engines made of Rust bodies.

mod profile;
mod site;
mod state;

use crate::runtime::{Context, Function, Status};
pub use profile::Profile;
pub use site::{Body, Flow, Site};
pub use state::State;

/// The entry points and handler tables that the macro generates for these engines.
pub struct Interpreters {}

impl Interpreters {
    /// The entry point of `engine`, if it was generated.
    pub fn run(&self, _engine: crate::Engine) -> Option<Run> {
        None
    }
}

/// The counts of a Vm that keeps them.
pub fn profile(_context: &Context) -> Option<Profile> {
    None
}

/// Runs `function` on the arguments at `slots`, and leaves its results there. It checks the
/// stack, pushes its own frames, and restores `Context::frame` however it ends.
pub type Run = unsafe fn(*mut Context, &Function, slots: *mut u64, env: u64) -> Status;

pub mod exports {
    pub use super::{Body, Flow, Interpreters, Site};
}
