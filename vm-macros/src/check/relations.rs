//! Checks what rows say about each other.

use std::collections::BTreeSet;

use super::op::Checked;
use crate::diagnostic::Diagnostics;
use crate::ir::Ty;
use crate::lower::Globals;
use crate::model::{Op, Operand, Properties};
use crate::table::{Row, Text};

/// The most opcodes that one can become.
const MOST_QUICKENED: usize = 16;

pub fn find(name: &Text, globals: &Globals, diagnostics: &mut Diagnostics) -> Option<u16> {
    let opcode = globals.opcodes.get(&**name).copied();
    if opcode.is_none() {
        diagnostics.unknown(name, "opcode", globals.names.iter().copied());
    }
    opcode
}

pub fn predictions(row: &Row, globals: &Globals, diagnostics: &mut Diagnostics) -> Vec<u16> {
    if let Some(third) = row.predict.get(2) {
        diagnostics
            .error(third.span(), "`predict` lists at most two opcodes")
            .help("each one costs a test on every other path");
    }
    let mut opcodes: Vec<_> = row
        .predict
        .iter()
        .take(2)
        .filter_map(|name| find(name, globals, diagnostics))
        .collect();
    opcodes.dedup();
    opcodes
}

/// Checks each `quicken`, and lists what each opcode can become.
pub fn quickening(ops: &mut [Option<Checked>], diagnostics: &mut Diagnostics) {
    for index in 0..ops.len() {
        let Some(Checked { op, quickens, .. }) = &ops[index] else {
            continue;
        };
        for (target, name) in quickens {
            let Some(Checked { op: target, .. }) = &ops[usize::from(*target)] else {
                continue;
            };
            if let Some(what) = difference(op, target) {
                let error = diagnostics.error(
                    name.span(),
                    format!("`{}` can't become `{name}`: {what} differ", op.name),
                );
                error.help("the verifier checks an instruction once, so what it becomes must look the same");
            }
        }
        let mut reached = BTreeSet::new();
        let mut open: Vec<_> = quickens.iter().map(|(target, _)| *target).collect();
        while let Some(next) = open.pop() {
            if usize::from(next) != index && reached.insert(next) {
                open.extend(
                    ops[usize::from(next)]
                        .iter()
                        .flat_map(|checked| &checked.quickens)
                        .map(|(target, _)| *target),
                );
            }
            if reached.len() > MOST_QUICKENED {
                diagnostics.error(
                    quickens[0].1.span(),
                    format!("an opcode can become at most {MOST_QUICKENED} others"),
                );
                break;
            }
        }
        if let Some(checked) = &mut ops[index] {
            checked.op.quickens_to = reached.into_iter().collect();
        }
    }
}

/// What the verifier would see differently in the two.
fn difference(a: &Op, b: &Op) -> Option<&'static str> {
    let same_operand = |a: &Operand, b: &Operand| match (a, b) {
        (Operand::One(a), Operand::One(b)) => a.slot() == b.slot(),
        _ => a == b,
    };
    let same_operands = |a: Vec<&Operand>, b: Vec<&Operand>| {
        a.len() == b.len() && a.into_iter().zip(b).all(|(a, b)| same_operand(a, b))
    };
    let [inputs, other_inputs] =
        [a, b].map(|op| op.shape.inputs.iter().map(|input| &input.operand).collect());
    let [outputs, other_outputs] = [a, b].map(|op| op.shape.outputs.iter().collect());
    let [kinds, other_kinds] =
        [a, b].map(|op| op.shape.immediates.iter().map(|immediate| &immediate.kind));
    let exits = |op: &Op| {
        let ways =
            op.properties & (Properties::FALLS_THROUGH | Properties::JUMPS | Properties::RETURNS);
        (
            ways,
            op.kept_on_jump,
            op.returns.iter().map(Ty::slot).collect::<Vec<_>>(),
        )
    };
    if !kinds.eq(other_kinds) {
        Some("their immediates")
    } else if !same_operands(inputs, other_inputs) || !same_operands(outputs, other_outputs) {
        Some("their stack effects")
    } else {
        (exits(a) != exits(b)).then_some("the ways in which they end")
    }
}
