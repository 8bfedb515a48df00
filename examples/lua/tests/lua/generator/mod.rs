//! Random Lua programs, whose output is the same under any correct Lua 5.4.
//!
//! A program is `prelude.lua` and then statements drawn from the templates in `statements/`, with
//! holes that `expressions.txt` fills. Every template keeps these rules:
//!
//! - A variable has a kind, and only ever holds a value of that kind.
//! - An expression from the grammar neither fails nor has an effect, so order can't matter. What
//!   may fail or has an effect stands alone in its statement.
//! - No error leaves a statement.
//! - Only `emit` and `mix` see a value that may be a NaN, or has an address.
//! - Stored strings and lists have a bounded length, and a loop declares how often it runs.

mod grammar;
mod holes;
mod scope;
mod writer;

/// The source of the program for `seed`. It prints with `print`, and needs neither `io` nor `os`.
pub fn program(seed: u64) -> String {
    writer::Writer::new(seed).program()
}
