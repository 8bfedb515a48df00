//! Lua's tests, in one binary.

mod asynchronous;
mod cases;
mod command;
mod embedding;
mod generator;
mod limits;
mod official;
mod random;
mod support;
