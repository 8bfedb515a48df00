//! Reads what a checked table's Rust means, and makes a model of it.

mod body;
mod compose;
mod deferral;
mod departures;
mod helpers;
mod instances;
mod op;
mod partial;
mod properties;
mod quickening;
mod rules;

use crate::check::{Checked, Definition};
use crate::diagnostic::Diagnostics;
use crate::model::Model;
use body::Globals;
use op::{Lowered, RowLowerer};

/// The most expressions in all opcodes together, once helpers are inlined.
const MAX_EXPRESSIONS: usize = 500_000;

/// The most opcodes, with the instances of rows.
const MAX_OPCODES: usize = 1 << 14;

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
    let mut ops: Vec<_> = rows
        .into_iter()
        .map(|row| Some(row?.op))
        .collect::<Option<_>>()?;
    if checked.declarations.owns() {
        instances::add_releasing(&mut ops);
    }
    for (opcode, op) in ops.iter_mut().enumerate().skip(checked.rows.len()) {
        op.variant = quote::format_ident!("__{}{opcode}", op.variant);
    }
    if ops.len() > MAX_OPCODES {
        diagnostics.error(
            0..0,
            format!(
                "with those that it needs for enums, the table has more than {MAX_OPCODES} opcodes"
            ),
        );
        return None;
    }
    Some(Model {
        row_count: checked.rows.len(),
        accessors: std::mem::take(&mut globals.accessors),
        traps: globals.into_traps(),
        warnings: diagnostics.warnings(),
        sources: diagnostics.take_sources(),
        name: checked.name?,
        doc: checked.table.doc.clone(),
        file: file.to_owned(),
        options: checked.options,
        self_test: checked.table.self_test,
        declarations: checked.declarations,
        helpers,
        ops,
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
        lowerer.diagnostics.set_row(Some(&row.written.name));
        let body = match &row.definition {
            Definition::Own(body) => Some(body.clone()),
            Definition::Composed(parts) => {
                compose::compose(row.written, parts, checked, &lowered, lowerer.diagnostics)
            }
        };
        let mut op = body.clone().and_then(|body| lowerer.lower(row, body));
        size += op.as_ref().map_or(0, |op| op.size);
        if let (Some(Lowered { op, .. }), Some(body)) = (&mut op, &body) {
            for body in instances::for_pairs(op, body, &checked.declarations) {
                let instance = lowerer.lower(row, body);
                size += instance.as_ref().map_or(0, |instance| instance.size);
                op.instances.push(lowered.len() as u16);
                lowered.push(instance);
            }
        }
        lowered[index] = op;
        if size > MAX_EXPRESSIONS {
            let message = format!(
                "with its helpers inlined, the table has more than {MAX_EXPRESSIONS} expressions"
            );
            lowerer.diagnostics.error(row.written.name.span(), message);
            break;
        }
    }
    lowerer.diagnostics.set_row(None);
    lowered
}
