//! Reads what a checked table's Rust means, and makes a model of it.

mod body;
mod compose;
mod helpers;
mod op;
mod properties;
mod quickening;

use crate::check::{Checked, Definition};
use crate::diagnostic::Diagnostics;
use crate::model::Model;
use body::Globals;
use op::{Lowered, RowLowerer};

/// The most expressions in all opcodes together, once helpers are inlined.
const MAX_EXPRESSIONS: usize = 500_000;

/// The model is absent if the table has any mistake, be it one that an earlier stage found.
pub fn lower(checked: Checked, file: &str, diagnostics: &mut Diagnostics) -> Option<Model> {
    let mut globals = Globals::new(&checked);
    let before = diagnostics.count();
    let (helpers, inlined) = helpers::lower(&mut globals, diagnostics);
    let lowerer = RowLowerer {
        globals: &mut globals,
        helpers: &helpers,
        inlined: &inlined,
        has_bad_declarations: checked.has_bad_declarations || diagnostics.count() > before,
        diagnostics,
    };
    let mut rows = lower_rows(&checked, lowerer);
    quickening::resolve(&mut rows, diagnostics);
    if diagnostics.count() > 0 {
        return None;
    }
    Some(Model {
        accessors: std::mem::take(&mut globals.accessors),
        traps: globals.into_traps(),
        warnings: diagnostics.warnings(),
        name: checked.name?,
        doc: checked.table.doc.clone(),
        file: file.to_owned(),
        options: checked.options,
        self_test: checked.table.self_test,
        declarations: checked.declarations,
        helpers,
        ops: rows
            .into_iter()
            .map(|row| Some(row?.op))
            .collect::<Option<_>>()?,
    })
}

fn lower_rows(checked: &Checked, mut lowerer: RowLowerer) -> Vec<Option<Lowered>> {
    let mut lowered: Vec<_> = checked.rows.iter().map(|_| None).collect();
    let mut rows: Vec<_> = (0..)
        .zip(&checked.rows)
        .filter_map(|(index, row)| Some((index, row.as_ref()?)))
        .collect();
    // A composed row needs its parts, wherever they stand.
    rows.sort_by_key(|(_, row)| matches!(row.definition, Definition::Composed(_)));
    let mut size = 0;
    for (index, row) in rows {
        let body = match &row.definition {
            Definition::Own(body) => Some(body.clone()),
            Definition::Composed(parts) => {
                compose::compose(row.written, parts, checked, &lowered, lowerer.diagnostics)
            }
        };
        let op = body.and_then(|body| lowerer.lower(row, body));
        size += op.as_ref().map_or(0, |op| op.size);
        lowered[index] = op;
        if size > MAX_EXPRESSIONS {
            let message = format!(
                "with its helpers inlined, the table has more than {MAX_EXPRESSIONS} expressions"
            );
            lowerer.diagnostics.error(row.written.name.span(), message);
            break;
        }
    }
    lowered
}
