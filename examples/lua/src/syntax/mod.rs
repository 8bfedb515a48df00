//! Source text to a tree whose variables and labels are resolved.

pub mod ast;
pub mod dump;
mod expressions;
mod lexer;
mod parser;
mod scopes;
mod statements;

pub use parser::parse;
