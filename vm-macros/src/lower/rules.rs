//! What a row may not combine, since a frame would then hold what its types don't say.

use super::body::Facts;
use crate::diagnostic::Diagnostics;
use crate::ir::Intrinsic;
use crate::model::{Declarations, Properties, Shape};
use crate::table::Row;

pub fn check(
    row: &Row,
    shape: &Shape,
    kept: usize,
    facts: &Facts,
    declarations: &Declarations,
    diagnostics: &mut Diagnostics,
) {
    let can = |properties| facts.properties.intersects(properties);
    let is_exact = |it: &Intrinsic| {
        matches!(
            it,
            Intrinsic::Ret | Intrinsic::RetWindow | Intrinsic::TailCall
        )
    };
    if let Some((_, call)) = facts
        .intrinsics
        .iter()
        .find(|(it, _)| is_exact(it) && can(Properties::SENDS_ANY))
    {
        diagnostics
            .error(
                call.span(),
                "a row that passes any number of values can't also pass an exact number",
            )
            .help("use `ret_any`, `tail_call_any` or `tail_call_dynamic` here");
    }
    let keeps_owning = shape.input_types().take(kept).any(|ty| ty.owns());
    if let Some(keeps) = row
        .keeps
        .as_ref()
        .filter(|_| keeps_owning && can(Properties::AWAITS))
    {
        diagnostics
            .error(
                keeps.span(),
                "a row that waits can't keep an input that can own",
            )
            .help("copy the value first, with an instruction of its own");
    }
    let Some(stack) = &row.stack else { return };
    let writes_window =
        shape.has_output_window() && (facts.ends_itself || can(Properties::OPENS_WINDOW));
    let has_enums = shape.enum_output_window().is_some();
    let is_overwritten =
        |ty| declarations.is_traced(ty) && (has_enums || ty.is_enum() || declarations.moves(ty));
    let window = shape.window().and_then(|input| input.operand.element());
    let (message, help) = if writes_window && shape.input_types().any(is_overwritten) {
        (
            "this row writes its output window over an input that is traced",
            "make that input part of the window",
        )
    } else if writes_window
        && (has_enums || window.is_some_and(|ty| ty.is_enum()))
        && window != shape.enum_output_window()
    {
        (
            "a row can write a window of enums only over one of the same type",
            "",
        )
    } else if has_enums && can(Properties::WAITS) {
        (
            "a host function that suspends can't give a window of enums",
            "give one value, and any others as extras",
        )
    } else {
        return;
    };
    diagnostics.error(stack.span(), message).help(help);
}
