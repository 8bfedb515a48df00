//! One line of assembly text, token by token.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;

use super::{is_name, is_word_character};
use crate::spec::Number;

pub type Parsed<T> = Result<T, String>;

/// What is left of a line. Commas are as good as spaces.
#[derive(Clone, Copy)]
pub struct Line<'a>(&'a str);

impl<'a> Line<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut line = Self(text);
        line.advance(0);
        line
    }

    fn advance(&mut self, bytes: usize) {
        let rest = self.0[bytes..].trim_start_matches([' ', '\t', '\r', ',']);
        self.0 = if rest.starts_with(';') { "" } else { rest };
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starts_with(&self, punctuation: &str) -> bool {
        self.0.starts_with(punctuation)
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let is_there = self.starts_with(punctuation);
        if is_there {
            self.advance(punctuation.len());
        }
        is_there
    }

    pub fn expect(&mut self, punctuation: &str) -> Parsed<()> {
        if self.eat(punctuation) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{punctuation}`")))
        }
    }

    pub fn end(&self) -> Parsed<()> {
        if self.is_empty() {
            Ok(())
        } else {
            Err(self.expected("the end of the line"))
        }
    }

    /// Empty if no word is next.
    pub fn peek_word(&self) -> &'a str {
        &self.0[..self
            .0
            .find(|c| !is_word_character(c))
            .unwrap_or(self.0.len())]
    }

    pub fn word(&mut self, what: &str) -> Parsed<&'a str> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.advance(word.len());
        Ok(word)
    }

    pub fn has_name(&self) -> bool {
        self.starts_with("\"") || is_name(self.peek_word())
    }

    /// A name, bare or in quotes.
    pub fn name(&mut self, what: &str) -> Parsed<Cow<'a, str>> {
        if !self.has_name() {
            return Err(self.expected(what));
        }
        let Some(quoted) = self.0.strip_prefix('"') else {
            return self.word(what).map(Cow::Borrowed);
        };
        let (mut name, mut characters) = (String::new(), quoted.chars());
        loop {
            match characters.next().ok_or("the closing `\"` is missing")? {
                '"' => break,
                '\\' => {
                    name.push(unescape(&mut characters).ok_or("the name has a bad `\\` escape")?)
                }
                other => name.push(other),
            }
        }
        self.advance(self.0.len() - characters.as_str().len());
        Ok(name.into())
    }

    pub fn index(&mut self, what: &str) -> Parsed<u32> {
        self.number(Number::U32, what).map(|bits| bits as u32)
    }

    /// The `Word` bits of a number.
    pub fn number(&mut self, number: Number, what: &str) -> Parsed<u64> {
        let mut rest = *self;
        let word = rest.word(what)?;
        let bits = match number {
            Number::F32 | Number::F64 if word == "nan" && rest.eat(":") => {
                let is_single = number == Number::F32;
                let bits =
                    rest.number(if is_single { Number::U32 } else { Number::U64 }, "bits")?;
                let is_nan = if is_single {
                    f32::from_bits(bits as u32).is_nan()
                } else {
                    f64::from_bits(bits).is_nan()
                };
                is_nan.then_some(bits)
            }
            Number::F32 => word.parse().ok().map(|value: f32| value.to_bits().into()),
            Number::F64 => word.parse().ok().map(f64::to_bits),
            _ => integer(word, number),
        };
        let bits =
            bits.ok_or_else(|| self.expected(&format!("{what} of type {}", number.name())))?;
        *self = rest;
        Ok(bits)
    }

    pub fn expected(&self, what: &str) -> String {
        const SHOWN: usize = 40;
        let found = match (self.peek_word(), self.0.chars().next()) {
            (_, None) => "the end of the line".into(),
            ("", Some(character)) => describe_character(character),
            (word, _) => format!("`{word:.SHOWN$}`"),
        };
        format!("expected {what}, but found {found}")
    }
}

/// Undoes `char::escape_debug`, after its backslash.
fn unescape(characters: &mut core::str::Chars<'_>) -> Option<char> {
    Some(match characters.next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        'u' => {
            let (digits, rest) = characters.as_str().strip_prefix('{')?.split_once('}')?;
            *characters = rest.chars();
            char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
        }
        other @ ('"' | '\'' | '\\') => other,
        _ => return None,
    })
}

/// A decimal must fit its type. A hexadecimal may also fill the sign bit.
fn integer(word: &str, number: Number) -> Option<u64> {
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    let (radix, digits) = unsigned
        .strip_prefix("0x")
        .map_or((10, unsigned), |digits| (16, digits));
    if !digits.starts_with(|c: char| c.is_ascii_hexdigit()) {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(&digits.replace('_', ""), radix).ok()?);
    let value = if word.starts_with('-') {
        -magnitude
    } else {
        magnitude
    };
    let all = 1i128 << number.bits();
    let least = if number.is_signed() { -all / 2 } else { 0 };
    let end = if radix == 16 { all } else { least + all };
    (least..end)
        .contains(&value)
        .then(|| number.canonical(value as u64))
}

/// Words a character for a front end's "unexpected ..." message. Those that come with text pasted
/// from a page, and look like ordinary ones, are named.
///
/// ```
/// assert_eq!(vm_core::describe_character('\u{A0}'), "a non-breaking space (U+00A0)");
/// assert_eq!(vm_core::describe_character('#'), "`#`");
/// ```
pub fn describe_character(character: char) -> String {
    let name = match character {
        '\u{A0}' | '\u{202F}' | '\u{2007}' => "a non-breaking space",
        '\u{200B}'..='\u{200D}' | '\u{2060}' | '\u{FEFF}' => "a zero-width character",
        '\u{2018}'..='\u{201F}' => "a curly quote",
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "a typographic dash",
        _ if character.is_ascii_graphic() => return format!("`{character}`"),
        _ if character.is_whitespace() => "an unusual space",
        _ => "the character",
    };
    format!("{name} (U+{:04X})", u32::from(character))
}
