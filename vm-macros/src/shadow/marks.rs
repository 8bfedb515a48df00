//! Writes generated items with a mark before each token that comes from the table.

use std::fmt::Write;

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};

use crate::text::Sources;

pub struct Marker<'a> {
    sources: &'a Sources,
    line_starts: Vec<usize>,
    places: String,
    count: usize,
    text: String,
}

impl<'a> Marker<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let breaks = sources
            .table
            .match_indices('\n')
            .map(|(offset, _)| offset + 1);
        Self {
            sources,
            line_starts: [0].into_iter().chain(breaks).collect(),
            places: String::new(),
            count: 0,
            text: String::new(),
        }
    }

    /// The line and the column of each mark, from `$1` on, and the items.
    pub fn mark(&mut self, items: TokenStream) -> (String, String) {
        self.count = 0;
        self.write(items);
        (
            std::mem::take(&mut self.places),
            std::mem::take(&mut self.text),
        )
    }

    fn place(&self, span: Span) -> Option<(usize, usize)> {
        let bytes = Some(span.byte_range()).filter(|bytes| !bytes.is_empty())?;
        let offset = self
            .sources
            .snippets
            .get(&span.file())?
            .span_of(bytes)
            .start;
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = self.sources.table.get(self.line_starts[line - 1]..offset)?;
        Some((line, before.chars().count() + 1))
    }

    fn write(&mut self, tokens: TokenStream) {
        let mut is_joined = false;
        for token in tokens {
            // A name that is made from one of the table's has its span.
            let is_generated =
                matches!(&token, TokenTree::Ident(name) if name.to_string().starts_with("__"));
            if !is_joined
                && !is_generated
                && let Some((line, column)) = self.place(token.span())
            {
                self.count += 1;
                _ = write!(self.places, "{line} {column} ");
                _ = write!(self.text, "${} ", self.count);
            }
            is_joined =
                matches!(&token, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint);
            if let TokenTree::Group(group) = token {
                let [open, close] = match group.delimiter() {
                    Delimiter::Brace => ['{', '}'],
                    Delimiter::Bracket => ['[', ']'],
                    Delimiter::Parenthesis | Delimiter::None => ['(', ')'],
                };
                self.text.push(open);
                self.write(group.stream());
                self.text.push(close);
            } else {
                _ = write!(self.text, "{token}");
            }
            if !is_joined {
                self.text.push(' ');
            }
        }
    }
}
