//! What `vm_core::explain` can't derive from the table's data.

use super::body;
use crate::model::{Model, Op, Properties};
use crate::pretty;

/// One text, since a list would need relocating at every start. For each row it has the semantics, the paths that leave
/// machine code, and the expanded arm, and a zero after each.
pub fn text(model: &Model) -> String {
    let parts = |op: &Op| {
        [
            op.source.clone(),
            departures(op),
            pretty::statements(body::arm(model, op)).trim_start().into(),
        ]
    };
    let all = model.ops[..model.row_count].iter().flat_map(parts);
    all.map(|part| part.replace('\0', "\\0") + "\0").collect()
}

fn departures(op: &Op) -> String {
    let whole = op.lowered.is_err().then_some("the whole row runs in Rust");
    let owning = op.lowered.is_ok() && op.can(Properties::OWNS);
    let owning =
        owning.then_some("the row runs in Rust if it has to clone or drop a value that owns");
    let lines = whole
        .into_iter()
        .chain(op.departures.iter().map(String::as_str))
        .chain(owning);
    lines.collect::<Vec<_>>().join("\n")
}
