//! Lowers one row, and derives the rest of what there is to know about its opcode.

use quote::ToTokens;

use super::body::{self, Facts, Globals};
use super::deferral::deferrable_calls;
use super::helpers::InlineSummary;
use super::partial::Restricter;
use super::properties::{derived_properties, ownership_properties, role};
use super::rules;
use crate::check::{self, Body, Definition};
use crate::diagnostic::Diagnostics;
use crate::ir::intrinsic::Native;
use crate::ir::{Function, Helper, Kind};
use crate::model::{ImmediateKind, Op, Properties, Role, Shape};
use crate::table::Row;
use crate::table::keys;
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
    pub fn lower(&mut self, checked: &check::Row, mut body: Body) -> Option<Lowered> {
        let parts = match &checked.definition {
            Definition::Own(_) => Vec::new(),
            Definition::Composed(parts) => parts.iter().map(|(opcode, _)| *opcode).collect(),
        };
        let (row, before) = (checked.written, self.diagnostics.count());
        let written = body.block.clone();
        let (function, mut facts) = body::opcode(
            &mut body,
            row.inline.is_some(),
            self.globals,
            self.diagnostics,
        );
        let Body {
            shape,
            tos_in,
            tos_out,
            text,
            block,
            aliases,
            ..
        } = body;
        // The parts of a composed row have been warned of.
        if parts.is_empty() {
            facts.warn(&text, self.diagnostics);
        }
        let inlined =
            InlineSummary::of(&row.name, &function, &facts, self.inlined, self.diagnostics);
        if self.diagnostics.count() != before {
            return None;
        }

        facts.properties.set(Properties::UNSAFE, inlined.is_unsafe);
        facts.properties |= self.declared_properties(row, &shape);
        let kept_on_jump = self.keeps(row.keeps.as_ref(), &shape, facts.properties);
        rules::check(
            row,
            &shape,
            kept_on_jump.into(),
            &facts,
            self.globals.declarations,
            self.diagnostics,
        );
        let mut opcode_role = Role::Computes;
        if inlined.unsupported.is_none() && !facts.falls_back {
            facts.properties |= derived_properties(&shape, &function, self.helpers);
            opcode_role = role(&shape, &function, self.helpers);
        }
        // Starting again would drop what owns twice.
        let can_defer =
            inlined.unsupported.is_none() && !facts.has_opaque && !self.globals.declarations.owns();
        let deferrable_calls = if can_defer {
            deferrable_calls(
                &function.body,
                self.helpers,
                &self.globals.declarations.host_functions,
            )
        } else {
            0
        };
        let float_lanes = function.body.nan_lanes(self.helpers);
        let departures = super::departures::describe(&text, &written, &function.body, &facts);
        let lowered = self.restrict(row, &shape, function, inlined.unsupported, &mut facts);
        let properties = facts.properties;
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
            departures,
            rust: block.to_token_stream(),
            ident,
            variant,
            kept_on_jump,
            tos_in,
            tos_out,
            properties,
            role: if lowered.is_ok() {
                opcode_role
            } else {
                Role::Computes
            },
            aliases,
            instances: Vec::new(),
            releasing: None,
            releases: false,
            ends_itself: facts.ends_itself,
            deferrable_calls,
            float_lanes,
            continuations: facts.continuations,
            predict: checked.predict.clone(),
            parts,
            shape,
            lowered,
            short_cut: facts.short_cut,
        };
        Some(Lowered {
            op,
            quickens: facts.quickens,
            size: inlined.size,
        })
    }

    fn declared_properties(&mut self, row: &Row, shape: &Shape) -> Properties {
        let mut properties = Properties::empty();
        properties.set(
            Properties::PROTECTED,
            shape
                .immediates
                .iter()
                .any(|it| it.kind == ImmediateKind::Handler),
        );
        let mut cells = shape.immediates.iter().filter_map(|it| match &it.kind {
            ImmediateKind::Cell(ty) => Some(ty.to_string()),
            _ => None,
        });
        if let Some(cell) = cells.next() {
            let mut layouts = self.globals.declarations.layouts.iter();
            let is_cache = layouts.any(|layout| layout.is_cache && layout.name == cell);
            properties.set(Properties::HAS_CACHE, is_cache);
        }
        match &row.extras {
            Some(extras) if **extras != *keys::EXTRAS => {
                self.diagnostics.unknown(extras, "value", [keys::EXTRAS])
            }
            Some(extras) if self.globals.declarations.variadic.is_none() => {
                self.diagnostics
                    .error(extras.span(), "this machine has no extras")
                    .help("give their type in `[machine]`, as in `variadic = \"Value\"`");
            }
            extras => properties.set(Properties::KEEPS_EXTRAS, extras.is_some()),
        }
        properties
    }

    /// What machine code runs of a row, or why it runs none. It adds the properties that follow.
    fn restrict(
        &mut self,
        row: &Row,
        shape: &Shape,
        mut function: Function,
        mut unsupported: Option<Text>,
        facts: &mut Facts,
    ) -> Result<Function, String> {
        let declarations = self.globals.declarations;
        let (ownership, needs_guards) =
            ownership_properties(shape, &function, facts, declarations, self.helpers);
        facts.properties |= ownership;
        let (mut is_stub, runs_any_rust) = (unsupported.is_some(), unsupported.is_some());
        if facts.falls_back || declarations.enums().next().is_some() {
            let mut restricter = Restricter::new(declarations, self.helpers, shape);
            let awaiting = Restricter::new(declarations, self.helpers, shape)
                .keeping_last_awaits(&function.body, needs_guards);
            let leaves = restricter.restrict(&mut function.body, needs_guards);
            let falls_back = function.body.any(self.helpers, &|part| match part.kind {
                Kind::Intrinsic(intrinsic, _) => intrinsic.definition().native == Native::Partly,
                _ => matches!(part.kind, Kind::FallBack | Kind::Guard | Kind::OwningPath),
            });
            let is_cut = function
                .body
                .any(&[], &|part| matches!(part.kind, Kind::FallBack));
            is_stub = is_cut && !leaves;
            unsupported = restricter.unsupported.or(unsupported).filter(|_| is_cut);
            facts
                .properties
                .set(Properties::FALLS_BACK, falls_back && !is_stub);
            facts.properties.set(
                Properties::MAY_PANIC,
                ownership.contains(Properties::MAY_PANIC) || runs_any_rust && !is_stub,
            );
            match awaiting {
                Some(body) if is_stub => {
                    facts.short_cut = Some(Function {
                        body,
                        ..function.clone()
                    })
                }
                Some(body) => function.body = body,
                None => {}
            }
        }
        // Any other Rust can panic.
        if is_stub || runs_any_rust {
            facts.properties |= Properties::TRAPS;
        }
        let first_wait = || {
            facts
                .intrinsics
                .iter()
                .find(|(it, _)| it.definition().native == Native::Never)
                .map(|(_, call)| call.clone())
        };
        let reason = unsupported.or_else(|| {
            is_stub.then(|| {
                first_wait().unwrap_or_else(|| row.semantics.clone().unwrap_or(row.name.clone()))
            })
        });
        self.require_inline(row, reason.as_ref());
        match reason.filter(|_| is_stub) {
            Some(reason) => Err(reason.trim().to_owned()),
            None => Ok(function),
        }
    }

    fn require_inline(&mut self, row: &Row, unsupported: Option<&Text>) {
        match (&row.inline, unsupported) {
            (Some(inline), _) if **inline != *keys::INLINE => {
                self.diagnostics.unknown(inline, "value", [keys::INLINE])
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
