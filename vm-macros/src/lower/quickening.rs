//! Checks what opcodes can become.

use std::collections::BTreeSet;

use super::op::Lowered;
use crate::diagnostic::Diagnostics;
use crate::ir::Ty;
use crate::model::{Op, Operand, Properties};

/// The most opcodes that one can become.
const MAX_QUICKENED: usize = 16;

/// Checks each `quicken`, and lists what each opcode can become.
pub fn resolve(ops: &mut [Option<Lowered>], diagnostics: &mut Diagnostics) {
    for index in 0..ops.len() {
        let Some(Lowered { op, quickens, .. }) = &ops[index] else {
            continue;
        };
        for (target, name) in quickens {
            let Some(Lowered { op: target, .. }) = &ops[usize::from(*target)] else {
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
                        .flat_map(|lowered| &lowered.quickens)
                        .map(|(target, _)| *target),
                );
            }
            if reached.len() > MAX_QUICKENED {
                diagnostics.error(
                    quickens[0].1.span(),
                    format!("an opcode can become at most {MAX_QUICKENED} others"),
                );
                break;
            }
        }
        if let Some(lowered) = &mut ops[index] {
            lowered.op.quickens_to = reached.into_iter().collect();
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
        let ways = op.properties
            & (Properties::FALLS_THROUGH
                | Properties::JUMPS
                | Properties::RETURNS
                | Properties::TAIL_CALLS
                | Properties::SENDS_ANY);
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
