//! The text of a shadow.

use std::fmt::Write;
use std::ops::Range;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use super::marks::Marker;
use crate::text::Sources;

/// A table as rustc can read it, with everything in its line and column.
pub struct Copy<'a> {
    sources: &'a Sources,
    text: String,
}

impl<'a> Copy<'a> {
    pub fn of(sources: &'a Sources) -> Option<Self> {
        let table = &sources.table;
        let mut snippets: Vec<_> = sources.snippets.values().map(|text| text.span()).collect();
        snippets.sort_by_key(|span| (span.start, usize::MAX - span.end));
        let (mut text, mut done) = (String::new(), 0);
        snippets.push(table.len()..table.len());
        for Range { start, end } in snippets {
            let (Some(before), Some(snippet)) = (table.get(done..start), table.get(start..end))
            else {
                continue;
            };
            add_toml(&mut text, before, done != 0, start != table.len());
            let has_escapes = table[..start].trim_end_matches('\n').ends_with('"');
            add(
                &mut text,
                &if has_escapes {
                    without_escapes(snippet)
                } else {
                    snippet.to_owned()
                },
            );
            done = end;
        }
        // The call of the macro stands before the first line.
        text.replace_range(..text.find('\n').unwrap_or(text.len()), "");
        is_readable(&text).then_some(Self { sources, text })
    }

    /// Each of `items` has its line, and whether lints may look at it.
    pub fn with_items(&self, items: impl Iterator<Item = (usize, bool, TokenStream)>) -> String {
        let mut file = format!("::vm_macros::__table! {{{{{}\n}}\n", self.text);
        let mut marker = Marker::new(self.sources);
        for (line, shows_lints, items) in items {
            let (places, items) = marker.mark(items);
            _ = writeln!(
                file,
                "[{} {line} 0 {places}] {{ {items} }}",
                u8::from(shows_lints)
            );
        }
        file + "}\n"
    }
}

/// Adds what lies between snippets, a line at a time, without their quotes.
fn add_toml(text: &mut String, toml: &str, follows_snippet: bool, precedes_snippet: bool) {
    let is_quote = |character| matches!(character, '"' | '\'' | '\n');
    let rest = if follows_snippet {
        toml.trim_start_matches(is_quote)
    } else {
        toml
    };
    let middle = if precedes_snippet {
        rest.trim_end_matches(is_quote)
    } else {
        rest
    };
    blank(text, &toml[..toml.len() - rest.len()]);
    for line in middle.split_inclusive('\n') {
        // To rustc, either could start a comment or an attribute.
        match line.contains(['#', '/']) {
            true => blank(text, line),
            false => add(text, line),
        }
    }
    blank(text, &rest[middle.len()..]);
}

fn add(text: &mut String, piece: &str) {
    match is_readable(piece) {
        true => text.push_str(piece),
        false => blank(text, piece),
    }
}

fn blank(text: &mut String, piece: &str) {
    text.extend(piece.chars().map(|it| if it == '\n' { it } else { ' ' }));
}

/// Of the same width, with a space for each backslash of TOML's.
fn without_escapes(snippet: &str) -> String {
    let parts = snippet.split("\\\\").map(|part| {
        part.replace("\\\"", " \"")
            .replace("\\n", "  ")
            .replace("\\t", "  ")
            .replace('\\', " ")
    });
    parts.collect::<Vec<_>>().join("\\\\")
}

/// Whether rustc's lexer takes it without a word. That refuses more than the one here does.
fn is_readable(text: &str) -> bool {
    let is_odd =
        |character| matches!(character, '\r' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    !text.contains(is_odd)
        && text
            .parse()
            .is_ok_and(|tokens| has_plain_tokens(text, tokens))
}

fn has_plain_tokens(text: &str, tokens: TokenStream) -> bool {
    tokens.into_iter().all(|token| {
        let next = text.as_bytes().get(token.span().byte_range().end);
        match token {
            TokenTree::Group(group) => {
                group.delimiter() != Delimiter::None && has_plain_tokens(text, group.stream())
            }
            TokenTree::Ident(name) => {
                name.to_string().is_ascii() && !matches!(next, Some(b'"' | b'\'' | b'#'))
            }
            TokenTree::Punct(punct) => {
                punct.as_char() != '#' || punct.spacing() == Spacing::Alone && next != Some(&b'"')
            }
            TokenTree::Literal(literal) => is_plain_literal(&literal.to_string()),
        }
    })
}

/// A number must have its digits, which a family's `0x{mask}` lacks.
fn is_plain_literal(literal: &str) -> bool {
    let suffixes = [
        "", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
        "f32", "f64",
    ];
    match syn::parse_str(literal) {
        Ok(syn::Lit::Int(number)) => suffixes.contains(&number.suffix()),
        Ok(syn::Lit::Float(number)) => suffixes.contains(&number.suffix()),
        Ok(syn::Lit::Verbatim(_)) | Err(_) => false,
        Ok(other) => other.suffix().is_empty(),
    }
}
