//! Parses the Rust inside a table's strings, and maps its tokens back to places in the file.

use std::ops::Range;

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;

use crate::diagnostic::{Diagnostics, pasted_character};
use crate::text::Text;

/// The most tokens in one string, or in one helper. With the next, it bounds recursion.
pub const MAX_TOKENS: usize = 4096;
pub const MAX_BRACKETS: usize = 32;

/// Where `node`, which was parsed from `text`, is in the file.
pub fn place(text: &Text, node: &impl Spanned) -> Range<usize> {
    match node.span().byte_range() {
        bytes if bytes.is_empty() => text.span(),
        bytes => text.span_of(bytes),
    }
}

/// An identifier of `text`, for messages that need its place.
pub fn name(text: &Text, ident: &Ident) -> Text {
    Text::at(&ident.to_string(), place(text, ident))
}

/// `node` as `text` spells it, on one line.
pub fn spelling(text: &Text, node: &impl Spanned) -> String {
    let words: Vec<_> = text
        .get(node.span().byte_range())
        .unwrap_or(text)
        .split_whitespace()
        .collect();
    let line = words.join(" ");
    match line.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

pub fn parse<T>(
    text: &Text,
    parser: impl FnOnce(ParseStream) -> syn::Result<T>,
    diagnostics: &mut Diagnostics,
) -> Option<T> {
    let tokens = tokenize(text, diagnostics)?;
    parse_tokens(text, tokens, parser, diagnostics)
}

/// Parses each top-level item by itself, so that one mistake does not hide the others.
pub fn parse_items(text: &Text, diagnostics: &mut Diagnostics) -> Vec<syn::Item> {
    let tokens: Vec<_> = tokenize(text, diagnostics).into_iter().flatten().collect();
    let ends_item = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        TokenTree::Punct(punct) => punct.as_char() == ';',
        _ => false,
    };
    let parse = |item: &[TokenTree]| {
        parse_tokens(
            text,
            item.iter().cloned().collect(),
            |input| input.parse(),
            diagnostics,
        )
    };
    tokens
        .split_inclusive(ends_item)
        .filter_map(parse)
        .collect()
}

fn parse_tokens<T>(
    text: &Text,
    tokens: TokenStream,
    parser: impl FnOnce(ParseStream) -> syn::Result<T>,
    diagnostics: &mut Diagnostics,
) -> Option<T> {
    let end = tokens
        .clone()
        .into_iter()
        .last()
        .map_or(0, |last| last.span().byte_range().end);
    let error = match check_tokens(&tokens).and_then(|()| parser.parse2(tokens)) {
        Ok(parsed) => return Some(parsed),
        Err(error) => error,
    };
    let bytes = Some(error.span().byte_range())
        .filter(|bytes| !bytes.is_empty())
        .unwrap_or(end..end);
    let message = error.to_string();
    let (message, help) = message.split_once('\n').unwrap_or((&message, ""));
    let diagnostic = diagnostics.error(text.span_of(bytes), message);
    if !help.is_empty() {
        diagnostic.help(help);
    }
    None
}

/// An error for a parser to return, with a hint.
pub fn syntax_error(
    node: &impl Spanned,
    message: impl AsRef<str>,
    help: impl AsRef<str>,
) -> syn::Error {
    syn::Error::new(
        node.span(),
        format!("{}\n{}", message.as_ref(), help.as_ref()),
    )
}

fn tokenize(text: &Text, diagnostics: &mut Diagnostics) -> Option<TokenStream> {
    // The lexer takes any Unicode space for a space, and rustc does not.
    let mut visible = String::with_capacity(text.len());
    for character in text.chars() {
        match pasted_character(character) {
            Some(_) => visible.extend(std::iter::repeat_n('`', character.len_utf8())),
            None => visible.push(character),
        }
    }
    let error = match visible
        .parse::<TokenStream>()
        .and_then(|_| text.parse::<TokenStream>())
    {
        Ok(tokens) => {
            if let Some(first) = tokens.clone().into_iter().next() {
                diagnostics.add_snippet(first.span().file(), text);
            }
            return Some(tokens);
        }
        Err(error) => error,
    };
    // For a string without an end, the lexer only knows where it starts.
    let at = text.floor_char_boundary(error.span().byte_range().start);
    let found = text[at..].chars().next().unwrap_or(' ');
    let span = text.span_of(at..at + found.len_utf8());
    match (pasted_character(found), found) {
        (Some((message, help)), _) => diagnostics.error(span, message).help(help),
        (_, '(' | '[' | '{') => {
            _ = diagnostics.error(span, format!("this `{found}` is never closed"))
        }
        (_, ')' | ']' | '}') => {
            _ = diagnostics.error(span, format!("this `{found}` closes nothing"))
        }
        (_, '"') => _ = diagnostics.error(span, "this string is never closed"),
        _ => {
            _ = diagnostics.error(
                span,
                format!("`{}` does not start a Rust token", found.escape_debug()),
            )
        }
    }
    None
}

fn check_tokens(tokens: &TokenStream) -> syn::Result<()> {
    let mut open = vec![tokens.clone().into_iter()];
    let mut count = 0;
    while let Some(innermost) = open.last_mut() {
        let Some(token) = innermost.next() else {
            open.pop();
            continue;
        };
        count += 1;
        match &token {
            _ if count > MAX_TOKENS => {
                let message = format!("this code is longer than {MAX_TOKENS} tokens");
                return Err(syntax_error(
                    &token,
                    message,
                    "move some of it into `[helpers]`",
                ));
            }
            TokenTree::Group(group) if open.len() > MAX_BRACKETS => {
                return Err(syntax_error(
                    &group.span_open(),
                    format!("brackets nest at most {MAX_BRACKETS} deep"),
                    "",
                ));
            }
            TokenTree::Group(group) => open.push(group.stream().into_iter()),
            TokenTree::Ident(ident)
                if ident.to_string().trim_start_matches("r#").starts_with("__") =>
            {
                return Err(syntax_error(
                    ident,
                    "names that start with `__` belong to generated code",
                    "",
                ));
            }
            TokenTree::Punct(punct) if punct.as_char() == '$' => {
                return Err(syntax_error(
                    punct,
                    "a table can't define macros",
                    "define it before `machine!`",
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

/// `name` as an identifier, raw if it is a keyword.
pub fn identifier(name: &str) -> Option<Ident> {
    let is_plain = name
        .chars()
        .all(|character| character.is_alphanumeric() || character == '_');
    let parse = |spelling: &str| syn::parse_str::<Ident>(spelling).ok();
    if !is_plain || name.starts_with("__") {
        return None;
    }
    // syn does not know the newest keyword.
    if name == "gen" {
        return Some(Ident::new_raw(name, Span::call_site()));
    }
    parse(name).or_else(|| parse(&format!("r#{name}")))
}
