//! Reads semantics once, for both of their readers.
//!
//! One walk over the syntax infers types, builds the IR, derives properties, and notes what to
//! rewrite for rustc. It goes on through code outside the lowered subset. An intrinsic exists in
//! Rust only where this walk saw it, so no stub can do more than its properties say.

#![expect(
    clippy::result_large_err,
    reason = "the `Err` is the expression that stands for a refused one"
)]

mod control;
mod expr;
mod host;
mod infer;
mod intrinsic;
mod library;
mod lowerer;
mod method;
mod opaque;
mod operator;
mod place;
mod rewrite;
mod site_call;
mod syntax;
mod unreachable;

use syn::visit_mut::VisitMut;

use crate::check;
use crate::diagnostic::Diagnostics;
use crate::ir::{self, Expr, Kind, Ty};
use crate::model::Shape;
use crate::text::Text;
use lowerer::{Binding, Lowerer};
pub use lowerer::{Facts, Globals};

/// Lowers an opcode's semantics, and rewrites them in place for rustc.
pub fn opcode(
    text: &Text,
    block: &mut syn::Block,
    shape: &Shape,
    globals: &mut Globals,
    diagnostics: &mut Diagnostics,
) -> (ir::Function, Facts) {
    opaque::ExpandMatches.visit_block_mut(block);
    let mut lowerer = Lowerer::new(text, Some(shape), globals, diagnostics);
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
    let mut lowerer = Lowerer::new(helper.text, None, globals, diagnostics);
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
