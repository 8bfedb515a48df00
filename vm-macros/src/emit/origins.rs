//! Ties generated items to the lines of the table that they come from.

use std::cell::RefCell;
use std::path::PathBuf;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::model::Model;
use crate::shadow::{Copy, Shadows};

/// Who the code is for.
#[derive(Clone, Copy)]
pub enum Audience<'a> {
    Rustc(Option<&'a Shadowing<'a>>),
    /// It is not wrapped in macros, so that it can be formatted.
    Person,
}

/// The shadows of one table.
pub struct Shadowing<'a> {
    pub shadows: &'a Shadows,
    pub copy: Copy<'a>,
    pub files: RefCell<Vec<(PathBuf, String)>>,
}

/// Items that hold the table's own Rust.
pub struct Written {
    name: String,
    line: usize,
    items: TokenStream,
    /// They are so near to what the table says that rustc's warnings apply to that.
    is_linted: bool,
}

impl Written {
    pub fn new(name: &impl ToString, line: usize, items: TokenStream) -> Self {
        Self {
            name: name.to_string(),
            line,
            items,
            is_linted: false,
        }
    }

    pub fn linted(self, is_linted: bool) -> Self {
        Self { is_linted, ..self }
    }
}

/// Lets rustc's errors say which line of the table they are about.
#[derive(Clone, Copy)]
pub struct Origins<'a> {
    pub model: &'a Model,
    pub audience: Audience<'a>,
}

impl Origins<'_> {
    /// Has rustc point into the table for `written`, where it can. Each `part` of the generated code has a shadow.
    pub fn show(self, part: &str, written: impl Iterator<Item = Written>) -> TokenStream {
        let Audience::Rustc(Some(shadowing)) = self.audience else {
            return written
                .map(|it| self.mark(&it.name, it.line, it.items))
                .collect();
        };
        let mut written = written.peekable();
        if written.peek().is_none() {
            return TokenStream::new();
        }
        let items = written.map(|it| {
            (
                it.line,
                it.is_linted && shadowing.shadows.shows_lints,
                it.items,
            )
        });
        let text = shadowing.copy.with_items(items);
        let path = shadowing.shadows.folder.join(part).join(self.file_name());
        let spelled = path.to_string_lossy().into_owned();
        shadowing.files.borrow_mut().push((path, text));
        quote!(::core::include!(#spelled);)
    }

    /// The levels for a module of items that are linted. Those that it allows would blame the table for how it is rewritten.
    pub fn lint_levels(self) -> Option<TokenStream> {
        matches!(self.audience, Audience::Rustc(Some(it)) if it.shadows.shows_lints).then(|| {
            quote! {
                #[warn(warnings)]
                #[allow(unused_braces, unused_parens, unused_unsafe, unsafe_op_in_unsafe_fn)]
            }
        })
    }

    fn file_name(&self) -> &str {
        self.model
            .file
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
    }

    /// Without a shadow, rustc at least names the macro that an error comes from.
    pub fn mark(self, name: &impl ToString, line: usize, items: TokenStream) -> TokenStream {
        if matches!(self.audience, Audience::Person) {
            return items;
        }
        let file = self
            .file_name()
            .replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        let file = file.trim_start_matches(|character: char| character.is_ascii_digit());
        let origin = format_ident!(
            "{file}_line_{line}_{}",
            name.to_string().trim_start_matches("r#")
        );
        quote!(::vm_core::__origin! { #origin { #items } })
    }
}
