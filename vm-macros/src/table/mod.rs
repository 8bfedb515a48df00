//! Reads a table's TOML into strings that know their places. Nothing here reads Rust.

mod document;
pub mod keys;
mod row;
mod section;

pub use document::{Facts, HostFunction, Pool, Table, ValueType, read};
pub use row::{MAX_BYTES, Row};
