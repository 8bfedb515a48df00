//! Lowers one row, and derives the rest of what there is to know about its opcode.

use quote::ToTokens;

use super::body::{self, Globals};
use super::helpers::InlineSummary;
use super::properties::{derived_properties, role};
use crate::check::{self, Body, Definition};
use crate::diagnostic::Diagnostics;
use crate::ir::Helper;
use crate::model::{Op, Properties, Role, Shape};
use crate::table::Row;
use crate::text::Text;

pub struct RowLowerer<'a, 'g, 'd> {
    pub globals: &'a mut Globals<'g>,
    pub helpers: &'a [Helper],
    pub inlined: &'a [InlineSummary],
    /// Whether a declaration or a helper has been refused.
    pub has_bad_declarations: bool,
    pub diagnostics: &'a mut Diagnostics<'d>,
}

/// An opcode, and what is still to be checked against the others.
pub struct Lowered {
    pub op: Op,
    pub quickens: Vec<(u16, Text)>,
    /// Its expressions, with helpers inlined.
    pub size: usize,
}

impl RowLowerer<'_, '_, '_> {
    /// A row with a mistake gives `None`.
    pub fn lower(&mut self, checked: &check::Row, body: Body) -> Option<Lowered> {
        let Body {
            shape,
            tos_in,
            tos_out,
            text,
            mut block,
        } = body;
        let parts = match &checked.definition {
            Definition::Own(_) => Vec::new(),
            Definition::Composed(parts) => parts.iter().map(|(opcode, _)| *opcode).collect(),
        };
        let (row, before) = (checked.written, self.diagnostics.count());
        let (function, facts) =
            body::opcode(&text, &mut block, &shape, self.globals, self.diagnostics);
        // The parts of a composed row have been warned of.
        if parts.is_empty() {
            facts.warn(&text, self.diagnostics);
        }
        let inlined =
            InlineSummary::of(&row.name, &function, &facts, self.inlined, self.diagnostics);
        if self.diagnostics.count() != before {
            return None;
        }

        let mut properties = facts.properties;
        properties.set(Properties::UNSAFE, inlined.is_unsafe);
        self.require_inline(row, inlined.unsupported.as_ref());
        let lowered = match inlined.unsupported {
            Some(reason) => {
                // Any other Rust can panic.
                properties |= Properties::TRAPS;
                Err(reason.to_string())
            }
            None => {
                properties |= derived_properties(&shape, &function, self.helpers);
                Ok(function)
            }
        };
        let kept_on_jump = self.keeps(row.keeps.as_ref(), &shape, properties);
        let (ident, variant) = checked
            .names
            .clone()
            .filter(|_| self.diagnostics.count() == before)?;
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
            kept_on_jump,
            tos_in,
            tos_out,
            properties,
            role: lowered.as_ref().map_or(Role::Computes, |function| {
                role(&shape, function, self.helpers)
            }),
            predict: checked.predict.clone(),
            parts,
            shape,
            lowered,
        };
        Some(Lowered {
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
            (Some(_), Some(reason)) if !self.has_bad_declarations => {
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
