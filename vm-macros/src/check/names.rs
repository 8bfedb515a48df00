//! Checks the names that a table declares.

use std::collections::HashMap;

use heck::ToUpperCamelCase;
use proc_macro2::Ident;

use crate::diagnostic::{Diagnostics, pasted_character};
use crate::ir::Ty;
use crate::snippet;
use crate::text::Text;

/// Names that `machine!` defines in the calling module.
const GENERATED: &[&str] = &["Op", "Pool", "Builder", "Host", "Entry"];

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
        let help = match name.contains('{') {
            true => "a name in braces must be bound by `each`",
            false => "a name is a Rust identifier: letters, digits and `_`",
        };
        diagnostics
            .error(
                name.span(),
                format!("`{}` can't be a name", name.escape_debug()),
            )
            .help(help);
    }
    ident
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
                    _ = diagnostics.error(
                        name.span(),
                        format!("`{name}` would be `{variant}`, which can't be a name"),
                    )
                }
            },
        }
        None
    }
}
