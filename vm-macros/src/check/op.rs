//! Checks one row.

use quote::ToTokens;
use syn::parse::ParseStream;

use super::helpers::Inlined;
use super::{Variants, compose, identifier, relations, shape};
use crate::diagnostic::Diagnostics;
use crate::ir::{self, Ty};
use crate::lower::{self, Globals};
use crate::model::{Helper, Op, Operand, Properties, Role, Shape, SlotType, Tos};
use crate::snippet;
use crate::table::{Row, Text};

/// The most expressions in all opcodes together, once helpers are inlined.
const MOST_EXPRESSIONS: usize = 500_000;

const TOS: [(&str, Tos); 6] = [
    ("vtos", Tos::Vtos),
    ("itos", Tos::Itos),
    ("ltos", Tos::Ltos),
    ("ftos", Tos::Ftos),
    ("dtos", Tos::Dtos),
    ("atos", Tos::Atos),
];

pub struct Checker<'a, 'g, 'd> {
    pub globals: &'a mut Globals<'g>,
    pub helpers: &'a [Helper],
    pub inlined: &'a [Inlined],
    pub diagnostics: &'a mut Diagnostics<'d>,
}

/// An opcode, and what is still to be checked against the others.
pub struct Checked {
    pub op: Op,
    pub quickens: Vec<(u16, Text)>,
    size: usize,
}

impl Checker<'_, '_, '_> {
    /// A row with a mistake gives `None`.
    pub fn check_all(&mut self, rows: &[Row]) -> Vec<Option<Op>> {
        let mut variants = Variants::default();
        let mut checked: Vec<Option<Checked>> = rows.iter().map(|_| None).collect();
        let mut size = 0;
        // A composed row needs its parts, wherever they stand.
        let (plain, composed): (Vec<_>, Vec<_>) = rows
            .iter()
            .enumerate()
            .partition(|(_, row)| row.compose.is_none());
        for (index, row) in plain.into_iter().chain(composed) {
            checked[index] = self.row(row, rows, &checked, &mut variants);
            size += checked[index].as_ref().map_or(0, |checked| checked.size);
            if size > MOST_EXPRESSIONS {
                let message = format!(
                    "with its helpers inlined, the table has more than {MOST_EXPRESSIONS} expressions"
                );
                self.diagnostics.error(row.name.span(), message);
                break;
            }
        }
        relations::quickening(&mut checked, self.diagnostics);
        checked
            .into_iter()
            .map(|checked| Some(checked?.op))
            .collect()
    }

    fn row(
        &mut self,
        row: &Row,
        rows: &[Row],
        checked: &[Option<Checked>],
        variants: &mut Variants,
    ) -> Option<Checked> {
        let before = self.diagnostics.count();
        let names = identifier(&row.name, self.diagnostics)
            .and_then(|ident| Some((ident, variants.add(&row.name, "opcode", self.diagnostics)?)));
        let predict = relations::predictions(row, self.globals, self.diagnostics);
        if row.broken {
            return None;
        }
        let (shape, text, parts) = match &row.compose {
            Some(parts) => {
                compose::compose(row, parts, rows, checked, self.globals, self.diagnostics)?
            }
            None => {
                let shape = shape::check(
                    row.imm.as_ref(),
                    row.stack.as_ref()?,
                    self.globals.declarations,
                    self.diagnostics,
                );
                (shape?, row.semantics.clone()?, Vec::new())
            }
        };
        let (tos_in, tos_out) = (
            self.tos(
                row.tos_in.as_ref(),
                shape.inputs.last().map(|input| &input.operand),
                "input",
            ),
            self.tos(row.tos_out.as_ref(), shape.outputs.last(), "output"),
        );
        let sound_so_far = self.diagnostics.count();
        let mut block = parse_semantics(&text, self.diagnostics)?;
        let (function, facts) =
            lower::opcode(&text, &mut block, &shape, self.globals, self.diagnostics);
        let inlined = Inlined::of(&row.name, &function, &facts, self.inlined, self.diagnostics);
        if self.diagnostics.count() != sound_so_far {
            return None;
        }

        let mut properties = facts.properties;
        properties.set(Properties::UNSAFE, inlined.is_unsafe);
        let mut role = Role::Computes;
        self.require_inline(row, inlined.unsupported.as_ref());
        let lowered = match inlined.unsupported {
            Some(reason) => {
                // Any other Rust can panic.
                properties |= Properties::TRAPS;
                Err(reason.to_string())
            }
            None => {
                properties |= ir::derived_properties(&shape, &function, self.helpers);
                role = ir::role(&shape, &function, self.helpers);
                Ok(function)
            }
        };
        let kept_on_jump = self.keeps(row.keeps.as_ref(), &shape, properties);
        let (ident, variant) = names.filter(|_| self.diagnostics.count() == before)?;
        let op = Op {
            name: row.name.to_string(),
            doc: row
                .doc
                .as_ref()
                .map(|doc| doc.trim().to_owned())
                .unwrap_or_default(),
            line: self
                .diagnostics
                .line(row.semantics.as_ref().unwrap_or(&row.name).span().start),
            returns: facts.returns.unwrap_or_default(),
            quickens_to: Vec::new(),
            source: text.trim().to_owned(),
            rust: block.to_token_stream(),
            ident,
            variant,
            shape,
            kept_on_jump,
            tos_in,
            tos_out,
            properties,
            role,
            predict,
            parts,
            lowered,
        };
        Some(Checked {
            op,
            quickens: facts.quickens,
            size: inlined.size,
        })
    }

    fn require_inline(&mut self, row: &Row, unsupported: Option<&Text>) {
        match (&row.inline, unsupported) {
            (Some(inline), _) if **inline != *"always" => {
                self.diagnostics.unknown(inline, "value", ["always"])
            }
            // A declaration that could not be read makes stubs of its users.
            (Some(_), Some(reason)) if !self.globals.has_mistakes => {
                let message = format!(
                    "`{}` must be inline, but `{reason}` is outside the lowered subset",
                    row.name
                );
                self.diagnostics
                    .error(reason.span(), message)
                    .help("move it into a host function, or remove `inline = \"always\"`");
            }
            _ => {}
        }
    }

    /// Where the top value is: as written, or as it follows from the stack effect.
    fn tos(&mut self, written: Option<&Text>, top: Option<&Operand>, side: &str) -> Tos {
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
                let error = self.diagnostics.error(
                    written.span(),
                    format!("`{written}` does not fit `stack`: {message}"),
                );
                error.help(format!("{help}, or leave the key out"));
            }
            None => self
                .diagnostics
                .unknown(written, "tos state", TOS.map(|(name, _)| name)),
        }
        derived
    }

    fn keeps(&mut self, written: Option<&Text>, shape: &Shape, properties: Properties) -> u8 {
        let Some(written) = written else { return 0 };
        let most = shape
            .inputs
            .iter()
            .take_while(|input| input.operand.single().is_some())
            .count();
        let message = match written.parse::<u8>() {
            _ if !properties.contains(Properties::JUMPS) => {
                "`keeps` is for opcodes that jump".to_owned()
            }
            Ok(kept) if usize::from(kept) <= most => return kept,
            _ => format!("this opcode can keep from 0 to {most} of its inputs"),
        };
        self.diagnostics.error(written.span(), message);
        0
    }
}

pub fn parse_semantics(text: &Text, diagnostics: &mut Diagnostics) -> Option<syn::Block> {
    let parser = |input: ParseStream| syn::Block::parse_within(input);
    Some(syn::Block {
        brace_token: Default::default(),
        stmts: snippet::parse(text, parser, diagnostics)?,
    })
}
