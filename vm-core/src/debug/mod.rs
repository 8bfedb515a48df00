//! A server for the Debug Adapter Protocol, on standard input and output. It gives editors breakpoints, stepping, the
//! call stack, variables and pausing for any `debuggable` machine. It needs the feature `dap`.
//!
//! 1. [`Session::accept`] waits for the editor to say which program to run.
//! 2. The command makes a Vm with [`Session::config`], whose guest prints to [`Session::output`], and loads the program.
//! 3. [`Session::attach`] gives the Vm to the editor, with a [`Language`] that names and shows values.
//! 4. The command runs the program as ever, and then calls [`Session::finish`].
//!
//! A function runs at full speed unless it has a breakpoint or is being stepped through. When the editor goes away, the process
//! exits.

mod breakpoints;
mod connection;
mod control;
mod inspection;
mod language;
mod session;

pub use connection::Output;
pub use language::{Language, Scopes, Variables};
pub use session::Session;
