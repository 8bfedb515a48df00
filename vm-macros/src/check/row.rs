//! Checks a row, up to the syntax of its semantics.

use std::collections::HashMap;

use proc_macro2::Ident;

use super::names::{Variants, identifier};
use super::shape;
use crate::diagnostic::Diagnostics;
use crate::ir::{SlotType, Ty};
use crate::model::{Declarations, Operand, Shape, Tos};
use crate::table::keys::TOS;
use crate::text::Text;
use crate::{snippet, table};

const MAX_PARTS: usize = 8;

pub struct Row<'t> {
    pub written: &'t table::Row,
    /// Its method's and its variant's. They are absent if the row has any mistake.
    pub names: Option<(Ident, Ident)>,
    pub predict: Vec<u16>,
    pub definition: Definition<'t>,
}

pub enum Definition<'t> {
    Own(Body),
    /// The opcodes in `compose`, each as it is written there.
    Composed(Vec<(u16, &'t Text)>),
}

/// Semantics, and the operands that they see.
#[derive(Clone)]
pub struct Body {
    pub shape: Shape,
    pub tos_in: Tos,
    pub tos_out: Tos,
    pub text: Text,
    pub block: syn::Block,
    /// What its type variables stand for, if that is an enum.
    pub aliases: Vec<(char, Ty)>,
    /// It was written for values that can be copied, so each use but the last of one that owns is a clone.
    pub clones: bool,
}

/// The number of each mnemonic.
pub struct Opcodes<'t> {
    rows: &'t [table::Row],
    numbers: HashMap<&'t str, u16>,
}

impl<'t> Opcodes<'t> {
    pub fn new(rows: &'t [table::Row]) -> Self {
        let numbers = rows.iter().map(|row| &*row.name).zip(0..).collect();
        Self { rows, numbers }
    }

    /// Reports a name that is no opcode's.
    pub fn find(&self, name: &Text, diagnostics: &mut Diagnostics) -> Option<u16> {
        let opcode = self.numbers.get(&**name).copied();
        if opcode.is_none() {
            diagnostics.unknown(name, "opcode", self.rows.iter().map(|row| &*row.name));
        }
        opcode
    }
}

pub fn check_all<'t>(
    rows: &'t [table::Row],
    opcodes: &Opcodes,
    declarations: &Declarations,
    diagnostics: &mut Diagnostics,
) -> Vec<Option<Row<'t>>> {
    let mut variants = Variants::default();
    let check = |row: &'t table::Row| {
        let before = diagnostics.count();
        let names = identifier(&row.name, diagnostics)
            .and_then(|ident| Some((ident, variants.add(&row.name, "opcode", diagnostics)?)));
        let predict = predictions(row, opcodes, diagnostics);
        if row.broken {
            return None;
        }
        let definition = match &row.compose {
            Some(names) => Definition::Composed(parts(row, names, opcodes, diagnostics)?),
            None => {
                let (imm, stack) = (row.imm.as_ref(), row.stack.as_ref()?);
                let shape = shape::check(imm, stack, declarations, diagnostics)?;
                Definition::Own(Body::check(
                    row,
                    shape,
                    row.semantics.clone()?,
                    diagnostics,
                )?)
            }
        };
        Some(Row {
            written: row,
            names: names.filter(|_| diagnostics.count() == before),
            predict,
            definition,
        })
    };
    rows.iter().map(check).collect()
}

impl Body {
    /// `text` is the semantics of `row`, as written or as composed.
    pub fn check(
        row: &table::Row,
        shape: Shape,
        text: Text,
        diagnostics: &mut Diagnostics,
    ) -> Option<Self> {
        let top_input = shape.inputs.last().map(|input| &input.operand);
        Some(Self {
            tos_in: tos(row.tos_in.as_ref(), top_input, "input", diagnostics),
            tos_out: tos(
                row.tos_out.as_ref(),
                shape.outputs.last(),
                "output",
                diagnostics,
            ),
            block: syn::Block {
                brace_token: Default::default(),
                stmts: snippet::parse(&text, syn::Block::parse_within, diagnostics)?,
            },
            shape,
            text,
            aliases: Vec::new(),
            clones: false,
        })
    }
}

fn parts<'t>(
    row: &table::Row,
    names: &'t [Text],
    opcodes: &Opcodes,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<(u16, &'t Text)>> {
    if !(2..=MAX_PARTS).contains(&names.len()) {
        diagnostics.error(
            row.name.span(),
            format!("`compose` lists from 2 to {MAX_PARTS} opcodes"),
        );
        return None;
    }
    let parts: Vec<_> = names
        .iter()
        .filter_map(|name| Some((opcodes.find(name, diagnostics)?, name)))
        .collect();
    (parts.len() == names.len()).then_some(parts)
}

fn predictions(row: &table::Row, opcodes: &Opcodes, diagnostics: &mut Diagnostics) -> Vec<u16> {
    if let Some(third) = row.predict.get(2) {
        diagnostics
            .error(third.span(), "`predict` lists at most two opcodes")
            .help("each one costs a test on every other path");
    }
    let mut successors: Vec<_> = row
        .predict
        .iter()
        .take(2)
        .filter_map(|name| opcodes.find(name, diagnostics))
        .collect();
    successors.dedup();
    successors
}

/// Where the top value is: as written, or as it follows from the stack effect.
fn tos(
    written: Option<&Text>,
    top: Option<&Operand>,
    side: &str,
    diagnostics: &mut Diagnostics,
) -> Tos {
    let ty = top.and_then(Operand::single);
    let derived = match ty.map(|ty| (ty, ty.slot())) {
        None => Tos::Vtos,
        Some((_, SlotType::I32)) => Tos::Itos,
        Some((Ty::Int(_), _)) => Tos::Ltos,
        Some((_, SlotType::F32)) => Tos::Ftos,
        Some((_, SlotType::F64)) => Tos::Dtos,
        Some(_) => Tos::Atos,
    };
    let Some(written) = written else {
        return derived;
    };
    match TOS.iter().find(|(name, _)| *name == &**written) {
        Some(&(_, tos)) if tos == derived || tos == Tos::Vtos => return tos,
        Some(_) => {
            let (message, help) = match ty {
                Some(ty) => (
                    format!("the top {side} is of type `{ty}`"),
                    format!("write `{}` or `vtos`", TOS[derived as usize].0),
                ),
                None => (
                    format!("no single {side} is on top"),
                    "write `vtos`".to_owned(),
                ),
            };
            let error = diagnostics.error(
                written.span(),
                format!("`{written}` does not fit `stack`: {message}"),
            );
            error.help(format!("{help}, or leave the key out"));
        }
        None => diagnostics.unknown(written, "tos state", TOS.map(|(name, _)| name)),
    }
    derived
}
