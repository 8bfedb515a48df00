//! Turns a table into a model, or reports why it can't be one.

mod compose;
mod declarations;
mod helpers;
mod op;
mod relations;
mod shape;
mod types;

use std::collections::HashMap;
use std::path::Path;

use heck::ToUpperCamelCase;
use proc_macro2::Ident;

use crate::diagnostic::{Diagnostics, pasted_character};
use crate::emit::interpreters::Options;
use crate::lower::Globals;
use crate::model::Model;
use crate::snippet;
use crate::table::{OPTIONS_VARIABLE, Table, Text};
pub use types::Types;

/// Names that `machine!` defines in the calling module.
const GENERATED: &[&str] = &["Op", "Pool", "Builder", "Host", "Entry"];

/// `directory` is the table's. The model is absent if there is any mistake.
pub fn check(
    table: &Table,
    file: &str,
    directory: &Path,
    diagnostics: &mut Diagnostics,
) -> Option<Model> {
    let name = table
        .name
        .as_ref()
        .and_then(|name| type_name(name, diagnostics));
    let mut options = Options::default();
    for setting in &table.settings {
        if let Err(message) = options.set(&setting.key, &setting.value, directory) {
            let origin = if setting.is_override {
                format!("in {OPTIONS_VARIABLE}, ")
            } else {
                String::new()
            };
            diagnostics.error(setting.value.span(), origin + &message);
        }
    }
    let declarations = declarations::check(table, diagnostics);
    let mut globals = Globals::new(table, &declarations);
    let (helpers, inlined) = helpers::check(table.helpers.as_ref(), &mut globals, diagnostics);
    globals.has_mistakes = diagnostics.count() > 0;
    let ops = op::Checker {
        globals: &mut globals,
        helpers: &helpers,
        inlined: &inlined,
        diagnostics,
    }
    .check_all(&table.rows);
    let traps = globals.into_traps();
    let ops = ops
        .into_iter()
        .collect::<Option<_>>()
        .filter(|_| diagnostics.count() == 0)?;
    Some(Model {
        name: name?,
        doc: table.doc.clone(),
        file: file.to_owned(),
        options,
        self_test: table.self_test,
        declarations,
        helpers,
        ops,
        traps,
    })
}

/// A name that the table declares.
fn identifier(name: &Text, diagnostics: &mut Diagnostics) -> Option<Ident> {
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
fn type_name(name: &Text, diagnostics: &mut Diagnostics) -> Option<Ident> {
    if GENERATED.contains(&&**name) || crate::ir::Ty::primitive(name).is_some() {
        diagnostics
            .error(name.span(), format!("the name `{name}` is taken"))
            .help("generated code has a type of that name");
        return None;
    }
    identifier(name, diagnostics)
}

/// Gives out the variants of one generated enum.
#[derive(Default)]
struct Variants(HashMap<String, String>);

impl Variants {
    fn add(&mut self, name: &Text, what: &str, diagnostics: &mut Diagnostics) -> Option<Ident> {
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

/// Reports the first of `names` that is beyond `most`, and tells whether there is none.
fn within<'a>(
    mut names: impl Iterator<Item = &'a Text>,
    most: usize,
    what: &str,
    diagnostics: &mut Diagnostics,
) -> bool {
    names
        .nth(most)
        .map(|name| diagnostics.error(name.span(), format!("a table has at most {most} {what}")))
        .is_none()
}
