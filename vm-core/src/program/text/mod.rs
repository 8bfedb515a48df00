//! `.opasm`, the assembly text of any machine. `Unit::assemble` documents the format.

mod assemble;
mod disassemble;
mod tokens;

#[cfg(feature = "std")]
pub use disassemble::NumberText;
pub use disassemble::{FunctionHeader, InstructionText, ValueText};
pub use tokens::describe_character;

/// Whether `c` can be part of a name or a number that has no quotes around it.
fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$' | '+' | '-')
}

/// Whether `word` is a name, rather than a number or a directive.
fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '$'))
        && word.chars().all(is_word_character)
}
