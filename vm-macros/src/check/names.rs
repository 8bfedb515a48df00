//! Checks the names that a table declares.

use std::collections::HashMap;

use heck::ToUpperCamelCase;
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::Token;
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::spanned::Spanned;

use crate::diagnostic::{Diagnostics, pasted_character};
use crate::ir::Ty;
use crate::snippet;
use crate::text::Text;

/// Names that `machine!` defines in the calling module.
const GENERATED: &[&str] = &["Op", "Pool", "Builder", "Host", "Entry"];

/// The modules of generated code that stand beside the machine's type.
const MODULES: &[&str] = &[
    "generated",
    "spec",
    "bodies",
    "semantics",
    "thunks",
    "emitters",
    "backend",
];

/// A name that the table declares.
pub fn identifier(name: &Text, diagnostics: &mut Diagnostics) -> Option<Ident> {
    let ident = snippet::identifier(name);
    if let Some((at, (message, help))) = name
        .char_indices()
        .find_map(|(at, found)| Some((at, pasted_character(found)?)))
    {
        diagnostics
            .error(name.span_of(at..at + 1), message)
            .help(help);
    } else if ident.is_none() {
        diagnostics
            .error(
                name.span(),
                format!("`{}` can't be a name", name.escape_debug()),
            )
            .help(why_not(name));
    }
    ident
}

/// Why `name` can't stand as it is in Rust.
fn why_not(name: &str) -> String {
    let is_allowed = |character: &char| snippet::identifier(&format!("a{character}")).is_some();
    let stranger = name.chars().find(|character| !is_allowed(character));
    match (name, stranger) {
        ("", _) => "a name can't be empty".to_owned(),
        ("self" | "Self" | "super" | "crate" | "_", _) => {
            format!("Rust reserves `{name}`, and has no raw form of it; choose another name")
        }
        (_, Some('{')) => "a name in braces must be bound by `each`".to_owned(),
        _ if name.starts_with("__") => {
            "names that start with `__` belong to generated code".to_owned()
        }
        _ if name.starts_with("r#") => {
            "leave out the `r#`: a keyword becomes raw by itself".to_owned()
        }
        (_, Some(character)) => format!(
            "a name becomes a Rust identifier, which can't hold `{}`; use letters, digits and `_`",
            character.escape_debug()
        ),
        _ if snippet::identifier(name).is_some() => {
            format!("it is a keyword of Rust; write `r#{name}`")
        }
        _ => "a name becomes a Rust identifier, which starts with a letter or `_`".to_owned(),
    }
}

/// Parses the `name:` before an operand's or a parameter's type, if there is one.
pub fn parse_label(input: ParseStream) -> syn::Result<Option<Ident>> {
    // Whatever looks like one word counts, such as `2nd` or `top-value`.
    let ahead = input.fork();
    let mut word = TokenStream::new();
    loop {
        let Ok(part @ (TokenTree::Ident(_) | TokenTree::Literal(_))) = ahead.parse() else {
            return Ok(None);
        };
        word.extend([part]);
        if ahead.peek(Token![:]) && !ahead.peek(Token![::]) {
            break;
        } else if !(ahead.peek(Token![-]) || ahead.peek(Token![.])) {
            return Ok(None);
        }
        word.extend([ahead.parse::<TokenTree>()?]);
    }
    input.advance_to(&ahead);
    input.parse::<Token![:]>()?;
    let name = word.to_string().replace(' ', "");
    match syn::parse2(word.clone()) {
        Ok(ident) => Ok(Some(ident)),
        Err(_) if name == "_" => Ok(Some(Ident::new("_", word.span()))),
        Err(_) => Err(snippet::syntax_error(
            &word,
            format!("`{name}` can't be a name"),
            why_not(&name),
        )),
    }
}

/// The name of the machine's type.
pub fn machine_name(name: &Text, diagnostics: &mut Diagnostics) -> Option<Ident> {
    if MODULES.contains(&&**name) {
        diagnostics
            .error(name.span(), format!("the name `{name}` is taken"))
            .help("generated code has a module of that name");
        return None;
    }
    type_name(name, diagnostics)
}

/// The name of a type in the calling module.
pub fn type_name(name: &Text, diagnostics: &mut Diagnostics) -> Option<Ident> {
    if GENERATED.contains(&&**name) || Ty::primitive(name).is_some() {
        diagnostics
            .error(name.span(), format!("the name `{name}` is taken"))
            .help("generated code has a type of that name");
        return None;
    }
    identifier(name, diagnostics)
}

/// Gives out the variants of one generated enum.
#[derive(Default)]
pub struct Variants(HashMap<String, String>);

impl Variants {
    pub fn add(&mut self, name: &Text, what: &str, diagnostics: &mut Diagnostics) -> Option<Ident> {
        let variant = name.to_upper_camel_case();
        match self.0.insert(variant.clone(), name.to_string()) {
            Some(other) if other == **name => {
                let error =
                    diagnostics.error(name.span(), format!("there are two {what}s named `{name}`"));
                error.help("in a family, the name must hold something from each `each`");
            }
            Some(other) => {
                _ = diagnostics.error(
                    name.span(),
                    format!("`{name}` and `{other}` would both be `{variant}`"),
                )
            }
            None => match snippet::identifier(&variant) {
                Some(ident) => return Some(ident),
                None => {
diagnostics.error(
                        name.span(),
                        format!("as a variant of an enum, `{name}` would be `{variant}`, which can't be a name"),
                    ).help(why_not(&variant))
                }
            },
        }
        None
    }
}
