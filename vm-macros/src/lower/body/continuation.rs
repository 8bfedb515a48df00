//! `.await`. A row stops there, and what is left of it becomes a body of its own: a continuation.

use std::collections::{HashMap, HashSet};

use proc_macro2::Ident;
use quote::ToTokens;
use syn::Expr as Node;
use syn::visit_mut::VisitMut;

use super::lowerer::{Await, Binding, Lowerer, Obligation};
use super::prune::{expressions, name_offsets, prune};
use super::rewrite::Rewrite;
use super::site_call::{resolve_transferred, transferred_type};
use super::syntax::Callee;
use crate::ir::{Expr, Kind, Ty};
use crate::model::Continuation;

impl Lowerer<'_, '_, '_> {
    pub(super) fn await_expr(&mut self, node: &Node, wait: &syn::ExprAwait) -> Expr {
        let call = match &*wait.base {
            Node::Call(call) => {
                Callee::of(&call.func).map(|callee| (callee.names.join("::"), &call.args))
            }
            _ => None,
        };
        let Some((name, args)) =
            call.filter(|(name, _)| self.declarations.is_intrinsic(name, true))
        else {
            let help = "a row waits for `call`, `resume` and `suspend`; the last two need `fibers = true` in `[machine]`";
            return self.error(&wait.base, "a row can't wait for this", help);
        };
        let expr = match self.intrinsic(node, &name, None, &Vec::from_iter(args), true) {
            Ok(expr) => expr,
            Err(refused) => return refused,
        };
        if self.tails.contains(&std::ptr::from_ref(node)) {
            self.inference.unify(&expr.ty, &self.result.clone());
            return Expr {
                diverges: true,
                ..expr
            };
        } else if !self.loops.is_empty() {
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

    fn is_own_immediate(&self, name: &Ident, value: &Expr) -> bool {
        matches!((self.shape, &value.kind), (Some(shape), Kind::Immediate(position)) if shape.immediates[*position].name == *name)
    }

    /// The type in which a value goes through an `.await`, if it can.
    pub(super) fn transferred_type(&self, ty: &Ty) -> Option<Ty> {
        transferred_type(ty, self.declarations.variadic.as_ref())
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
            if let Err(earlier) = prune(&mut rest, awaited) {
                self.error(
                    &earlier,
                    "this can't stand before an `.await` in one expression",
                    "give it a name with `let` first",
                );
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
        for (position, (_, name, ty)) in wait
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
            } else if transferred_type(&ty, None).is_none() {
                (
                    "a frame can't hold its type",
                    "keep a number, a pointer or a value of a `[type.NAME]`, and give its `let` a type",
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
