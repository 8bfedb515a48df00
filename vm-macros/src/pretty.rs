//! Tokens as text for a person.

use proc_macro2::TokenStream;
use quote::quote;

/// Items, laid out as a person would.
pub fn items(items: TokenStream) -> String {
    match syn::parse2(items.clone()) {
        Ok(file) => prettyplease::unparse(&file),
        Err(_) => items.to_string(),
    }
}

pub fn statements(statements: TokenStream) -> String {
    let function = items(quote!(fn f() { #statements }));
    let body = function
        .trim_end()
        .trim_start_matches("fn f() {")
        .strip_suffix('}')
        .unwrap_or_default();
    body.lines()
        .map(|line| line.strip_prefix("    ").unwrap_or(line))
        .collect::<Vec<_>>()
        .join("\n")
}
