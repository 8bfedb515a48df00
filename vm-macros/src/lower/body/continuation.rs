//! `.await`. A row stops there, and what is left of it becomes a body of its own: a continuation.

use std::collections::{HashMap, HashSet};

use proc_macro2::Ident;
use quote::ToTokens;
use syn::Expr as Node;
use syn::visit_mut::VisitMut;

use super::lowerer::{Await, Binding, Lowerer, Obligation};
use super::prune::{Obstacle, expressions, name_offsets, prune};
use super::rewrite::Rewrite;
use super::site_call::{resolve_transferred, transferred_type};
use super::syntax::Callee;
use crate::ir::{Expr, Kind, Ty};
use crate::model::Continuation;
use crate::snippet;
use crate::text::Text;

impl Lowerer<'_, '_, '_> {
    pub(super) fn await_expr(&mut self, node: &Node, wait: &syn::ExprAwait) -> Expr {
        let Some((name, args)) = self.awaited_intrinsic(wait) else {
            // An `async` block or function of the table's own waits for futures.
            if self.in_closure || self.shape.is_none() {
                return self.opaque(node);
            }
            let help = "a row waits for `call`, `resume` and `suspend`; the last two need `fibers = true` in `[machine]`";
            return self.error(&wait.base, "a row can't wait for this", help);
        };
        let expr = match self.intrinsic(node, &name, None, &args, true) {
            Ok(expr) => expr,
            Err(refused) => return refused,
        };
        if self.tails.contains(&std::ptr::from_ref(node)) {
            self.inference.unify(&expr.ty, &self.result.clone());
            return Expr {
                diverges: true,
                ..expr
            };
        } else if self.loops.iter().any(|it| it.repeats) {
            return self.error(
                &wait.await_token,
                "a row can't wait inside a loop",
                "make the loop of bytecode, with a row that jumps back",
            );
        } else if self.shape.is_some_and(|shape| shape.has_output_window()) {
            return self.error(
                &wait.await_token,
                "a row with an output window can wait only at its end",
                "",
            );
        }
        self.defer(Obligation::Transferred, &expr.ty, node);
        let variables = self
            .scope
            .iter()
            .enumerate()
            .filter_map(|(position, (name, binding))| match binding {
                Binding::Value(value) if !self.is_own_immediate(name, value) => {
                    Some((self.binding_id(position), name.clone(), value.ty.clone()))
                }
                _ => None,
            });
        let variables = variables.collect();
        self.awaits.push(Await {
            node,
            place: self.source_text(&wait.await_token),
            result: expr.ty.clone(),
            variables,
        });
        expr
    }

    /// The name and the arguments of what is awaited, if that is a call to an intrinsic.
    fn awaited_intrinsic<'n>(&self, wait: &'n syn::ExprAwait) -> Option<(String, Vec<&'n Node>)> {
        let Node::Call(call) = &*wait.base else {
            return None;
        };
        let name = Callee::of(&call.func)?.names.join("::");
        let has_window = call.args.iter().any(|arg| self.is_window(arg));
        self.declarations
            .is_intrinsic(&name, has_window)
            .then(|| (name, Vec::from_iter(&call.args)))
    }

    fn is_own_immediate(&self, name: &Ident, value: &Expr) -> bool {
        matches!((self.shape, &value.kind), (Some(shape), Kind::Immediate(position)) if shape.immediates[*position].name == *name)
    }

    /// Refuses values that can't go through an `.await`.
    pub(super) fn check_transferred(&mut self, ty: &Ty, place: &Text) {
        let variadic = self.declarations.variadic.as_ref();
        let mut parts = ty.listed().iter();
        let (message, help) = match parts.find(|part| transferred_type(part, variadic).is_none()) {
            None => return,
            Some(Ty::Opaque | Ty::Infer(_)) => (
                format!("can't tell which types of values `{place}` has"),
                "name their types, as in `let x: i32 = ..;`",
            ),
            Some(part) => (
                format!("an `.await` can't pass a value of type `{part}`"),
                "it passes numbers, pointers and values of a `[type.NAME]`",
            ),
        };
        self.diagnostics.error(place.span(), message).help(help);
    }

    /// Makes the continuations. `block` is yet to be rewritten.
    pub(super) fn split_at_awaits(&mut self, block: &syn::Block) {
        let awaits = std::mem::take(&mut self.awaits);
        let originals = if awaits.is_empty() {
            return;
        } else {
            expressions(block)
        };
        let mut continuations = Vec::new();
        for wait in &awaits {
            let (mut rest, position) = (
                block.clone(),
                originals.iter().position(|&node| node == wait.node),
            );
            let copies = expressions(&rest);
            let awaited = copies[position.expect("the walk found it in the block")];
            if let Err(obstacle) = prune(&mut rest, awaited) {
                let (place, message, help) = match obstacle {
                    Obstacle::Operand(operand) => (
                        snippet::place(self.text, &operand),
                        "this can't stand before an `.await` in one expression",
                        "give it a name with `let` first",
                    ),
                    Obstacle::Guard => (
                        wait.place.span(),
                        "a row can't wait in a match guard",
                        "wait before the `match`, or inside the arm",
                    ),
                };
                self.diagnostics.error(place, message).help(help);
                continue;
            }
            let Some(saved) = self.saved_variables(wait, &name_offsets(&rest)) else {
                continue;
            };
            let number = self.globals.continuations;
            self.globals.continuations += 1;
            if let Some(Rewrite::Intrinsic(call)) = self.rewrites.get_mut(&wait.node) {
                call.continuation = Some((number, saved.clone()));
            }
            continuations.push((number, saved, wait, rest, copies));
        }
        for (number, saved, wait, mut rest, copies) in continuations {
            let kept = originals
                .iter()
                .zip(copies)
                .filter(|(original, _)| **original != wait.node);
            let rewrites: HashMap<_, _> = kept
                .filter_map(|(original, copy)| Some((copy, self.rewrites.get(original)?.clone())))
                .collect();
            self.rewriter(&rewrites).visit_block_mut(&mut rest);
            let result = resolve_transferred(
                &self.inference.resolve_with_defaults(&wait.result),
                self.declarations.variadic.as_ref(),
            );
            self.facts.continuations.push(Continuation {
                number,
                saved,
                result,
                rust: rest.to_token_stream(),
            });
        }
    }

    /// The variables at `wait` that the names at these offsets stand for.
    fn saved_variables(
        &mut self,
        wait: &Await,
        offsets: &HashSet<usize>,
    ) -> Option<Vec<(Ident, Ty)>> {
        let used: HashSet<_> = self
            .uses
            .iter()
            .filter(|it| offsets.contains(&it.offset))
            .map(|it| it.binding)
            .collect();
        let mut saved = Vec::new();
        for (position, (binding, name, ty)) in wait
            .variables
            .iter()
            .enumerate()
            .filter(|(_, variable)| used.contains(&variable.0))
        {
            let ty = self.inference.resolve_with_defaults(ty);
            let (reason, help) = if wait.variables[position + 1..]
                .iter()
                .any(|(_, other, _)| other == name)
            {
                ("another of that name hides it", "rename one of them")
            } else if self.unset.contains(binding) {
                ("it is declared without a value", "give its `let` one")
            } else if transferred_type(&ty, None).is_none() {
                (
                    "a frame can't hold its type",
                    "a variable that is kept is one number, pointer or value of a `[type.NAME]`; if this is one, give its `let` a type",
                )
            } else {
                saved.push((name.clone(), ty));
                continue;
            };
            self.diagnostics
                .error(
                    wait.place.span(),
                    format!("`{name}` is used after this `.await`, but {reason}"),
                )
                .help(help);
            return None;
        }
        Some(saved)
    }
}
