//! The opcodes that no row spells, which the verifier puts in the place of a row's own.

use crate::check::Body;
use crate::ir::Ty;
use crate::model::{Declarations, ImmediateKind, Op, Operand, Properties, Role};

/// A row with more ways to put pairs for its type variables takes none.
const MAX_INSTANCES: usize = 64;

/// `body` for each way in which some of its type variables can be pairs.
pub fn for_pairs(op: &Op, body: &Body, declarations: &Declarations) -> Vec<Body> {
    let (variables, pairs) = (op.shape.variables(), Vec::from_iter(declarations.pairs()));
    let ways = (pairs.len() + 1).checked_pow(variables.len() as u32);
    let is_plain = op.shape.window().is_none() && !op.can(Properties::QUICKENS);
    let instance = |mut way: usize| {
        let mut body = Body {
            clones: true,
            ..body.clone()
        };
        for variable in &variables {
            if let (Ty::Variable(_, letter), Some(chosen)) =
                (variable, (way % (pairs.len() + 1)).checked_sub(1))
            {
                substitute(&mut body, variable, &pairs[chosen].ty);
                body.aliases.push((*letter, pairs[chosen].ty.clone()));
            }
            way /= pairs.len() + 1;
        }
        body
    };
    (1..ways
        .filter(|&ways| is_plain && ways <= MAX_INSTANCES + 1)
        .unwrap_or(0))
        .map(instance)
        .collect()
}

fn substitute(Body { shape, .. }: &mut Body, variable: &Ty, with: &Ty) {
    let locals = shape
        .immediates
        .iter_mut()
        .filter_map(|immediate| match &mut immediate.kind {
            ImmediateKind::Local(ty) => Some(ty),
            _ => None,
        });
    let operands = shape
        .inputs
        .iter_mut()
        .map(|input| &mut input.operand)
        .chain(&mut shape.outputs);
    let singles = operands.filter_map(|operand| {
        if let Operand::One(ty) = operand {
            Some(ty)
        } else {
            None
        }
    });
    locals
        .chain(singles)
        .filter(|ty| *ty == variable)
        .for_each(|ty| *ty = with.clone());
}

/// Adds a twin of each opcode that jumps, which also drops the values that its label does not keep.
pub fn add_releasing(ops: &mut Vec<Op>) {
    for opcode in 0..ops.len() {
        if ops[opcode].can(Properties::JUMPS) {
            let op = &ops[opcode];
            let twin = Op {
                properties: op
                    .properties
                    .difference(Properties::QUICKENS | Properties::FALLS_BACK)
                    | Properties::TRAPS,
                role: Role::Computes,
                lowered: Err("values that own beneath the label's".to_owned()),
                short_cut: None,
                releases: true,
                quickens_to: Vec::new(),
                predict: Vec::new(),
                instances: Vec::new(),
                continuations: Vec::new(),
                ..op.clone()
            };
            ops[opcode].releasing = Some(ops.len() as u16);
            ops.push(twin);
        }
    }
}
