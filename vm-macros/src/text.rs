//! A string of the table that remembers where each of its bytes came from.

use std::collections::HashMap;
use std::fmt;
use std::ops::{Deref, Range};

/// A table, and the Rust that has been read from it.
#[derive(Default)]
pub struct Sources {
    pub table: String,
    /// By the name of the file that their tokens claim to be from.
    pub snippets: HashMap<String, Text>,
}

#[derive(Clone, Debug, Default)]
pub struct Text {
    value: String,
    /// The position in the file of each byte, and of the end.
    offsets: Vec<u32>,
}

impl Text {
    /// A text that stands for whatever is at `span`, without being spelled there.
    pub fn at(value: &str, span: Range<usize>) -> Self {
        let mut offsets = vec![span.start as u32; value.len()];
        offsets.push(span.end as u32);
        Self {
            value: value.to_owned(),
            offsets,
        }
    }

    /// The TOML key or string at `span` of `source`, which decodes to `value`.
    pub fn decoded(value: &str, source: &str, span: Range<usize>) -> Self {
        let raw = source.get(span.clone()).unwrap_or_default();
        let openings = ["'''\n", "\"\"\"\n", "'''", "\"\"\"", "'", "\""];
        let mut rest = openings
            .iter()
            .find_map(|quote| raw.strip_prefix(quote))
            .unwrap_or(raw);
        let escapes = raw.starts_with('"');
        let position = |rest: &str| (span.end - rest.len()) as u32;
        let mut offsets = Vec::with_capacity(value.len() + 1);
        for character in value.chars() {
            while escapes
                && rest
                    .strip_prefix('\\')
                    .is_some_and(|next| next.starts_with([' ', '\t', '\n']))
            {
                rest = rest[1..].trim_ascii_start();
            }
            offsets.resize(offsets.len() + character.len_utf8(), position(rest));
            let spelled = match rest.as_bytes() {
                [b'\\', b'x', ..] if escapes => 4,
                [b'\\', b'u', ..] if escapes => 6,
                [b'\\', b'U', ..] if escapes => 10,
                [b'\\', ..] if escapes => 2,
                _ => character.len_utf8(),
            };
            rest = rest.get(spelled..).unwrap_or_default();
        }
        offsets.push(position(rest));
        Self {
            value: value.to_owned(),
            offsets,
        }
    }

    /// Where the whole text is in the file.
    pub fn span(&self) -> Range<usize> {
        self.span_of(0..self.len())
    }

    /// Where these bytes of the text are in the file.
    pub fn span_of(&self, bytes: Range<usize>) -> Range<usize> {
        let offset = |byte: usize| {
            self.offsets
                .get(byte)
                .or(self.offsets.last())
                .map_or(0, |&at| at as usize)
        };
        offset(bytes.start)..offset(bytes.end)
    }

    /// The text with each `{name}` that `lookup` knows replaced, or `None` if that is longer
    /// than `limit`.
    pub fn substitute<'a>(
        &self,
        limit: usize,
        lookup: impl Fn(&str) -> Option<&'a str>,
    ) -> Option<Self> {
        let mut result = Self::default();
        let mut copied = 0;
        for (open, _) in self.match_indices('{') {
            let rest = &self[open + 1..];
            let after =
                rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '-');
            let name = &rest[..rest.len() - after.len()];
            let Some(replacement) = lookup(name).filter(|_| after.starts_with('}')) else {
                continue;
            };
            result.value += &self[copied..open];
            result.offsets.extend(&self.offsets[copied..open]);
            result.value += replacement;
            result.offsets.resize(result.len(), self.offsets[open]);
            copied = open + name.len() + 2;
            if result.len() > limit {
                return None;
            }
        }
        result.value += &self[copied..];
        result.offsets.extend(&self.offsets[copied..]);
        (result.len() <= limit).then_some(result)
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.value)
    }
}
