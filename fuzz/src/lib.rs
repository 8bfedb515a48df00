//! What must hold for any bytes at all, for each parser that we wrote.
//!
//! Each `check` panics if it doesn't, and says whether the input was accepted. `targets/` hands
//! them to libFuzzer, and `tests/seeded.rs` runs them briefly in the ordinary suite.

pub mod assembler;
pub mod binary;
pub mod lox;
pub mod lua;
pub mod profile;
pub mod table;
pub mod verifier;

mod engines;
mod probe;
