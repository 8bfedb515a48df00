//! Checks all of a table that can be checked without reading what its Rust means: names, options,
//! declarations, stack effects, and that each string parses.

mod declarations;
mod facts;
mod helpers;
mod host_type;
mod names;
mod row;
mod shape;
mod types;
mod value_types;

use std::path::Path;

use proc_macro2::Ident;

use crate::diagnostic::Diagnostics;
use crate::model::Declarations;
use crate::options::{OPTIONS_VARIABLE, Options};
use crate::table::Table;
pub use helpers::{Helper, HelperSignature};
pub use row::{Body, Definition, Opcodes, Row};
pub use shape::MAX_OPERANDS;
pub use types::{Types, generic};

/// What is sound of a table. Lowering goes on with it, so that one build shows every mistake.
pub struct Checked<'t> {
    pub table: &'t Table,
    pub name: Option<Ident>,
    pub options: Options,
    pub declarations: Declarations,
    pub helpers: Vec<Helper<'t>>,
    /// Whether any of the above has a mistake.
    pub has_bad_declarations: bool,
    pub opcodes: Opcodes<'t>,
    /// `None` for a row whose semantics can't be read.
    pub rows: Vec<Option<Row<'t>>>,
}

/// `directory` is the table's.
pub fn check<'t>(table: &'t Table, directory: &Path, diagnostics: &mut Diagnostics) -> Checked<'t> {
    let name = table
        .name
        .as_ref()
        .and_then(|name| names::machine_name(name, diagnostics));
    let options = options(table, directory, diagnostics);
    let mut declarations = declarations::check(table, diagnostics);
    facts::apply(&table.facts, &mut declarations, diagnostics);
    let helpers = helpers::check(table.helpers.as_ref(), &declarations, diagnostics);
    let has_bad_declarations = diagnostics.count() > 0;
    let opcodes = Opcodes::new(&table.rows);
    let rows = row::check_all(&table.rows, &opcodes, &declarations, diagnostics);
    Checked {
        table,
        name,
        options,
        declarations,
        helpers,
        has_bad_declarations,
        opcodes,
        rows,
    }
}

fn options(table: &Table, directory: &Path, diagnostics: &mut Diagnostics) -> Options {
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
    options
}
