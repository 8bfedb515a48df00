//! The engines that keep a real operand stack and run the bytecode: `switch` and `token`.
//!
//! Generated code runs narrow instructions. At a reserved byte it leaves, and the driver does what
//! the byte says and goes back in.

mod calls;
mod cpu;
mod driver;
mod execute;
mod site;
mod state;
mod switch;
mod token;

pub use cpu::{Loop, Outlined};
pub use driver::{resume, run};
pub use state::State;

pub mod exports {
    pub use super::cpu::{Cpu, Next, Outlined};
    pub use super::switch::{Arms, arm, switch};
    pub use super::token::{TokenHandler, TokenTable, token, token_handler, token_leave};
}
