//! Reads semantics once, for both of their readers.
//!
//! One walk over the syntax infers types, builds the IR, derives properties, and notes what to
//! rewrite for rustc. It goes on through code outside the lowered subset. An intrinsic exists in
//! Rust only where this walk saw it, so no stub can do more than its properties say.

#![expect(
    clippy::result_large_err,
    reason = "the `Err` is the expression that stands for a refused one"
)]

mod continuation;
mod control;
mod enums;
mod expr;
mod host;
mod infer;
mod intrinsic;
mod library;
mod loops;
mod lowerer;
mod method;
mod opaque;
mod operator;
mod place;
mod prune;
mod rewrite;
mod site_call;
mod syntax;
mod unreachable;
mod vectors;

use syn::visit_mut::VisitMut;

use crate::check;
use crate::diagnostic::Diagnostics;
use crate::ir::{self, Expr, Kind, Ty};
use lowerer::{Binding, Lowerer};
pub use lowerer::{Facts, Globals};

/// Whether a body can be lowered with its loops. What is refused in them was once left to rustc, and
/// a table that rests on that still builds.
fn accepts_loops(
    block: &syn::Block,
    globals: &mut Globals,
    diagnostics: &Diagnostics,
    lower: impl FnOnce(&mut Globals, &mut Diagnostics),
) -> bool {
    if !loops::has_loop(block) {
        return true;
    }
    let (mut scratch, continuations) = (diagnostics.scratch(), globals.continuations);
    lower(globals, &mut scratch);
    globals.continuations = continuations;
    scratch.count() == 0
}

/// Lowers an opcode's semantics, and rewrites them in place for rustc.
pub fn opcode(
    body: &mut check::Body,
    must_be_inline: bool,
    globals: &mut Globals,
    diagnostics: &mut Diagnostics,
) -> (ir::Function, Facts) {
    opaque::ExpandMatches.visit_block_mut(&mut body.block);
    let lowers_loops = must_be_inline
        || accepts_loops(&body.block, globals, diagnostics, |globals, scratch| {
            lower_opcode(&mut body.clone(), true, globals, scratch);
        });
    lower_opcode(body, lowers_loops, globals, diagnostics)
}

fn lower_opcode(
    body: &mut check::Body,
    lowers_loops: bool,
    globals: &mut Globals,
    diagnostics: &mut Diagnostics,
) -> (ir::Function, Facts) {
    let check::Body {
        text,
        block,
        shape,
        aliases,
        clones,
        ..
    } = body;
    let mut lowerer = Lowerer::new(text, Some(shape), globals, diagnostics);
    (lowerer.aliases, lowerer.clones, lowerer.lowers_loops) = (aliases, *clones, lowers_loops);
    for (position, immediate) in shape.immediates.iter().enumerate() {
        let binding = match immediate.kind.value_type(&lowerer.declarations.pools) {
            Some(ty) => Binding::Value(Expr::leaf(Kind::Immediate(position), ty)),
            None => Binding::Immediate(position),
        };
        lowerer.scope.push((immediate.name.clone(), binding));
    }
    for (position, input) in shape.inputs.iter().enumerate() {
        let value = |ty: &Ty| Binding::Value(Expr::leaf(Kind::Input(position), ty.clone()));
        let binding = input.operand.single().map_or(Binding::Window, value);
        lowerer
            .scope
            .extend(input.name.clone().map(|name| (name, binding)));
    }
    lowerer.result = Ty::one_or_tuple(shape.output_types());
    lowerer.finish(block, Vec::new())
}

/// Lowers a helper, and rewrites `function`, which is a copy of it, for rustc.
pub fn helper(
    helper: &check::Helper,
    function: &mut syn::ItemFn,
    globals: &mut Globals,
    diagnostics: &mut Diagnostics,
) -> (ir::Function, Facts) {
    opaque::ExpandMatches.visit_block_mut(&mut function.block);
    let lowers_loops = accepts_loops(&function.block, globals, diagnostics, |globals, scratch| {
        lower_helper(helper, &mut function.clone(), true, globals, scratch);
    });
    lower_helper(helper, function, lowers_loops, globals, diagnostics)
}

fn lower_helper(
    helper: &check::Helper,
    function: &mut syn::ItemFn,
    lowers_loops: bool,
    globals: &mut Globals,
    diagnostics: &mut Diagnostics,
) -> (ir::Function, Facts) {
    let mut lowerer = Lowerer::new(helper.text, None, globals, diagnostics);
    lowerer.lowers_loops = lowers_loops;
    lowerer.in_unsafe = function.sig.unsafety.is_some();
    let (params, result) = match &helper.signature {
        Some(check::HelperSignature { params, result }) => (params.clone(), result.clone()),
        None => (vec![Ty::Opaque; function.sig.inputs.len()], Ty::Opaque),
    };
    if !params.iter().chain([&result]).all(Ty::is_lowered) {
        lowerer.unsupported(&function.sig);
    }
    let params: Vec<_> = params
        .into_iter()
        .map(|ty| Expr::leaf(Kind::Variable(lowerer.variable(false)), ty))
        .collect();
    let mut statements = Vec::new();
    for (input, param) in function.sig.inputs.iter().zip(params) {
        if let syn::FnArg::Typed(typed) = input {
            lowerer.irrefutable(&typed.pat, param, &mut statements);
        }
    }
    lowerer.result = result;
    lowerer.finish(&mut function.block, statements)
}
