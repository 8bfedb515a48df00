//! Ties generated items to the lines of the table that they come from.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::model::Model;

/// Who the code is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Rustc,
    /// It is not wrapped in macros, so that it can be formatted.
    Person,
}

/// Lets rustc's errors say which line of the table they are about.
#[derive(Clone, Copy)]
pub struct Origins<'a> {
    pub model: &'a Model,
    pub audience: Audience,
}

impl Origins<'_> {
    /// rustc can't point into the table, but it names the macro that an error comes from.
    pub fn mark(self, name: &impl ToString, line: usize, items: TokenStream) -> TokenStream {
        if self.audience == Audience::Person {
            return items;
        }
        let file = self
            .model
            .file
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default();
        let file = file.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        let file = file.trim_start_matches(|character: char| character.is_ascii_digit());
        let origin = format_ident!(
            "{file}_line_{line}_{}",
            name.to_string().trim_start_matches("r#")
        );
        quote!(::vm_core::__origin! { #origin { #items } })
    }
}
