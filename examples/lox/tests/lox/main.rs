//! Lox's tests, in one binary.

mod command;
mod language;
mod limits;
mod sessions;
mod support;
