//! Source text to a tree whose variables are resolved.

pub mod ast;
mod expressions;
mod parser;
mod scanner;
mod scopes;
mod statements;

pub use parser::{MAX_NESTING, parse};

/// Makes a literal of several lines mean the same whichever line end its file was saved with. Among
/// line feeds a lone CR stays, because Lox has no other way to put one in a string.
pub fn with_line_feeds(source: &str) -> String {
    let line_end = if source.contains('\n') { "\r\n" } else { "\r" };
    source.replace(line_end, "\n")
}
