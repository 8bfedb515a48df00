//! The two macros that a shadow calls. These tokens are the compiler's own.

use std::collections::BTreeMap;

use proc_macro::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};

type Spans = BTreeMap<(usize, usize), Span>;

fn groups(tokens: TokenStream) -> impl Iterator<Item = Group> {
    tokens.into_iter().filter_map(|token| match token {
        TokenTree::Group(group) => Some(group),
        _ => None,
    })
}

fn number(token: TokenTree) -> usize {
    token.to_string().parse().expect("the macro wrote a number")
}

fn placed(token: impl Into<TokenTree>, span: Span) -> TokenTree {
    let mut token = token.into();
    token.set_span(span);
    token
}

fn collect(tokens: TokenStream, spans: &mut Spans) {
    for token in tokens {
        let span = token.span();
        spans.insert((span.line(), span.column()), span);
        if let TokenTree::Group(group) = token {
            collect(group.stream(), spans);
        }
    }
}

/// A panic in generated code names the place of the outermost macro call, so each item gets a call of its own.
pub fn expand_table(input: TokenStream) -> TokenStream {
    let (mut parts, mut spans, mut calls) = (groups(input), Spans::new(), Vec::new());
    let table = parts.next().expect("the copy comes first");
    collect(table.stream(), &mut spans);
    let near = |line, column| {
        let earlier = spans.range((line, 0)..=(line, column)).next_back();
        let found = earlier.or_else(|| spans.range((line, column)..).next());
        found.map_or(table.span_open(), |(_, span)| *span)
    };
    while let (Some(places), Some(items)) = (parts.next(), parts.next()) {
        let numbers: Vec<_> = places.stream().into_iter().map(number).collect();
        let (shows_lints, line) = (numbers[0] != 0, near(numbers[1], numbers[2]));
        let carrier = if shows_lints { '+' } else { '-' };
        let carriers = (numbers[1..].chunks(2))
            .map(|at| placed(Punct::new(carrier, Spacing::Alone), near(at[0], at[1])));
        let arguments = [Group::new(Delimiter::Bracket, carriers.collect()), items];
        for name in ["vm_macros", "__item"] {
            calls.extend(
                [Spacing::Joint, Spacing::Alone]
                    .map(|spacing| placed(Punct::new(':', spacing), line)),
            );
            calls.push(Ident::new(name, line).into());
        }
        calls.push(placed(Punct::new('!', Spacing::Alone), line));
        let arguments = arguments.into_iter().map(TokenTree::Group).collect();
        calls.push(placed(Group::new(Delimiter::Brace, arguments), line));
    }
    calls.into_iter().collect()
}

pub fn expand_item(input: TokenStream) -> TokenStream {
    let mut parts = groups(input);
    let (Some(carriers), Some(items)) = (parts.next(), parts.next()) else {
        unreachable!("`expand_table` gives both")
    };
    let carriers: Vec<_> = carriers.stream().into_iter().collect();
    let item = Item {
        shows_lints: carriers[0].to_string() == "+",
        spans: carriers.iter().map(TokenTree::span).collect(),
    };
    item.place(items.stream(), generated_at(item.spans[0]))
}

/// Lints leave alone what another crate's macro has made.
fn generated_at(span: Span) -> Span {
    Span::call_site().located_at(span)
}

struct Item {
    shows_lints: bool,
    spans: Vec<Span>,
}

impl Item {
    /// A token without a mark stands where the last one with a mark does, or else at `nearby`.
    fn place(&self, tokens: TokenStream, mut nearby: Span) -> TokenStream {
        let (mut tokens, mut result, mut joined) = (tokens.into_iter(), Vec::new(), None);
        while let Some(mut token) = tokens.next() {
            let mut span = joined.take().unwrap_or(nearby);
            if matches!(&token, TokenTree::Punct(punct) if *punct == '$') {
                let own = self.spans[number(tokens.next().expect("a mark has a number"))];
                (token, nearby) = (
                    tokens.next().expect("a mark has a token"),
                    generated_at(own),
                );
                // A row can be `unsafe` in a crate that forbids that.
                let is_unsafe =
                    matches!(&token, TokenTree::Ident(name) if name.to_string() == "unsafe");
                span = if self.shows_lints && !is_unsafe {
                    own
                } else {
                    nearby
                };
            }
            match &token {
                TokenTree::Group(group) => {
                    token = Group::new(group.delimiter(), self.place(group.stream(), nearby)).into()
                }
                TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint => joined = Some(span),
                _ => {}
            }
            result.push(placed(token, span));
        }
        result.into_iter().collect()
    }
}
