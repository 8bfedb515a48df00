//! What modules and scripts share: reading files and text, and errors of one line.

use std::path::Path;
use std::{fmt, fs};

use vm_core::{Error, describe_character};
use wast::lexer::{LexError, Lexer};
use wast::parser::{self, ParseBuffer};
use wast::token::Span;

/// The text in `bytes`, without its byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<&str, Error> {
    let text = str::from_utf8(bytes)
        .map_err(|error| Error::invalid(format!("not UTF-8 text: {error}")))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

pub fn tokenize(text: &str) -> Result<ParseBuffer<'_>, wast::Error> {
    let mut lexer = Lexer::new(text);
    // The standard allows any character in names and comments.
    lexer.allow_confusing_unicode(true);
    ParseBuffer::new_with_lexer(lexer)
}

/// The binary form of a module's text.
pub fn to_binary(text: &str) -> Result<Vec<u8>, Error> {
    let encode = || parser::parse::<wast::Wat<'_>>(&tokenize(text)?)?.encode();
    encode().map_err(|error| located(text, &error))
}

/// `LINE:COLUMN: what is wrong`.
pub fn located(text: &str, error: &wast::Error) -> Error {
    let message = match error.lex_error() {
        Some(&LexError::Unexpected(character)) if !character.is_ascii() => {
            format!(
                "{} can only be in a string or a comment",
                describe_character(character)
            )
        }
        _ => one_line(&error.message()),
    };
    Error::invalid(format!(
        "{}: {message}",
        Cursor::new(text).advance(error.span())
    ))
}

/// A place in a text. It displays as `LINE:COLUMN`, both from 1 and the column in characters.
pub struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
    column: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            offset: 0,
            line: 1,
            column: 1,
        }
    }

    /// Moves forward to `span`.
    pub fn advance(&mut self, span: Span) -> &Self {
        let end = self
            .text
            .floor_char_boundary(span.offset())
            .max(self.offset);
        for (at, character) in self.text[self.offset..end].char_indices() {
            let starts_crlf = || self.text[self.offset + at..].starts_with("\r\n");
            (self.line, self.column) = match character {
                '\r' if !starts_crlf() => (self.line + 1, 1),
                '\n' => (self.line + 1, 1),
                _ => (self.line, self.column + 1),
            };
        }
        self.offset = end;
        self
    }
}

impl fmt::Display for Cursor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// A parser's message, which may quote the input, with its control characters escaped.
pub fn one_line(message: &str) -> String {
    let mut line = String::with_capacity(message.len());
    for character in message.chars() {
        if character.is_control() {
            line.extend(character.escape_debug());
        } else {
            line.push(character);
        }
    }
    line
}

/// Reads a file for `read`. An error gets the path before it, as compilers write that.
pub fn with_file<T>(
    path: &Path,
    read: impl FnOnce(Vec<u8>) -> Result<T, Error>,
) -> Result<T, Error> {
    let bytes = fs::read(path).map_err(|error| Error::invalid(error.to_string()));
    bytes.and_then(read).map_err(|error| {
        let (path, message) = (one_line(&path.display().to_string()), error.to_string());
        let starts_with_line = message.starts_with(|first: char| first.is_ascii_digit());
        let gap = if starts_with_line { "" } else { " " };
        Error::new(error.kind(), format!("{path}:{gap}{message}"))
    })
}
