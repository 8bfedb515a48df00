//! Source text to a tree whose variables are resolved.

pub mod ast;
mod expressions;
mod parser;
mod scanner;
mod scopes;
mod statements;

pub use parser::{MAX_NESTING, parse};
