//! Lox's tests, in one binary.

mod assumptions;
mod command;
mod language;
mod limits;
mod machine_code;
mod memory;
mod sessions;
mod support;
