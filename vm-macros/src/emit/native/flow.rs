//! Branches, selects and inlined helpers.

use std::mem;

use proc_macro2::Ident;
use quote::quote;

use super::writer::{MergePoint, Scalar, Scope, Variable, Writer, scalar_types, undefined};
use crate::ir::{Expr, Kind, Ty, Unary, arms};

/// The most operations that run for nothing to save a branch.
const CHEAP: usize = 2;

fn returns_early(body: &Expr) -> bool {
    !body.all(&|expr| !matches!(expr.kind, Kind::Return))
}

impl<'a> Writer<'a> {
    fn is_cheap(&self, expr: &Expr) -> bool {
        expr.cost(&self.model.helpers) <= CHEAP && expr.is_pure(&self.model.helpers)
    }

    fn label(&mut self) -> Ident {
        self.define_as("label", quote!(e.label()))
    }

    fn merge_point(&mut self) -> MergePoint {
        MergePoint {
            label: self.label(),
            variables: None,
        }
    }

    /// Evaluates `value` as what one path brings to `merge`.
    fn evaluate_into(&mut self, value: &Expr, merge: &mut MergePoint, is_last: bool) {
        let scalars = self.value(value);
        if !value.diverges {
            self.jump_to(scalars, merge, is_last);
        }
    }

    fn jump_to(&mut self, scalars: Vec<Scalar>, merge: &mut MergePoint, is_last: bool) {
        merge.variables = Some(self.assign(merge.variables.take(), scalars));
        if !is_last {
            let label = &merge.label;
            self.run(quote!(e.goto(#label)));
        }
    }

    fn bind_merge_point(
        &mut self,
        MergePoint { label, variables }: MergePoint,
        ty: &Ty,
    ) -> Vec<Scalar> {
        self.run(quote!(e.bind(#label)));
        variables.map_or_else(
            || undefined(ty),
            |variables| self.read(Variable::Mutable(variables)),
        )
    }

    pub(super) fn conditional(&mut self, expr: &Expr) -> Vec<Scalar> {
        // That is what `matches!` comes to.
        if let [test, yes, no] = &expr.args[..]
            && expr.ty == Ty::Bool
            && matches!((&yes.kind, &no.kind), (Kind::Integer(1), Kind::Integer(0)))
        {
            return self.value(test);
        }
        if let [test, yes, no] = &expr.args[..]
            && !scalar_types(&expr.ty).is_empty()
            && [yes, no].iter().all(|arm| self.is_cheap(arm))
            && (!matches!(test.kind, Kind::And | Kind::Or)
                || test.args.iter().all(|side| self.is_cheap(side)))
        {
            let (test, yes, no) = (self.scalar(test), self.value(yes), self.value(no));
            let select = |(yes, no)| match (yes, no) {
                (Scalar::Named(yes), Scalar::Named(no)) => {
                    Scalar::Named(self.define(quote!(e.select(#test, #yes, #no))))
                }
                (Scalar::Undefined(_), scalar) | (scalar, Scalar::Undefined(_)) => scalar,
            };
            return yes.into_iter().zip(no).map(select).collect();
        }
        if let [
            test,
            then,
            Expr {
                kind: Kind::Tuple,
                args,
                ..
            },
        ] = &expr.args[..]
            && args.is_empty()
        {
            let after = self.label();
            self.branch(test, false, &after);
            self.value(then);
            self.run(quote!(e.bind(#after)));
            return Vec::new();
        }
        let mut merge = self.merge_point();
        for case in expr.args.chunks(2) {
            if let [test, arm] = case {
                let next = self.label();
                self.branch(test, false, &next);
                self.evaluate_into(arm, &mut merge, false);
                self.run(quote!(e.bind(#next)));
            } else {
                self.evaluate_into(&case[0], &mut merge, true);
            }
        }
        self.bind_merge_point(merge, &expr.ty)
    }

    /// `&&` or `||` as a value.
    pub(super) fn logic(&mut self, expr: &Expr) -> Vec<Scalar> {
        let is_or = matches!(expr.kind, Kind::Or);
        let Some((last, earlier)) = expr.args.split_last() else {
            return Vec::new();
        };
        if expr.args[1..].iter().all(|side| self.is_cheap(side)) {
            let sides = self.scalars(&expr.args).into_iter();
            let combine =
                |left, right| self.primitive(if is_or { "Or" } else { "And" }, left, right);
            return sides
                .reduce(combine)
                .into_iter()
                .map(Scalar::Named)
                .collect();
        }
        let (mut merge, decided) = (self.merge_point(), self.label());
        for side in earlier {
            self.branch(side, is_or, &decided);
        }
        self.evaluate_into(last, &mut merge, false);
        self.run(quote!(e.bind(#decided)));
        self.evaluate_into(&Expr::boolean(is_or), &mut merge, true);
        self.bind_merge_point(merge, &Ty::Bool)
    }

    /// Goes to `target` if `test` comes out as `when`, and otherwise on.
    fn branch(&mut self, test: &Expr, when: bool, target: &Ident) {
        match (&test.kind, &test.args[..]) {
            (Kind::Unary(Unary::Not), [inner]) => self.branch(inner, !when, target),
            (Kind::If, [inner, yes, no])
                if matches!((&yes.kind, &no.kind), (Kind::Integer(1), Kind::Integer(0))) =>
            {
                self.branch(inner, when, target);
            }
            (Kind::And | Kind::Or, sides) if matches!(test.kind, Kind::Or) == when => {
                for side in sides {
                    self.branch(side, when, target);
                }
            }
            (Kind::And | Kind::Or, [earlier @ .., last]) => {
                let after = self.label();
                for side in earlier {
                    self.branch(side, !when, &after);
                }
                self.branch(last, when, target);
                self.run(quote!(e.bind(#after)));
            }
            (Kind::If, args @ [cases @ .., otherwise]) if !arms(args).any(|arm| arm.diverges) => {
                let after = self.label();
                for case in cases.chunks(2) {
                    if let Kind::Integer(outcome) = case[1].kind {
                        let decided = if (outcome != 0) == when {
                            target
                        } else {
                            &after
                        };
                        self.branch(&case[0], true, decided);
                        continue;
                    }
                    let next = self.label();
                    self.branch(&case[0], false, &next);
                    self.branch(&case[1], when, target);
                    self.run(quote!(e.goto(#after)));
                    self.run(quote!(e.bind(#next)));
                }
                self.branch(otherwise, when, target);
                self.run(quote!(e.bind(#after)));
            }
            (Kind::Sequence, [steps @ .., last]) => {
                for step in steps {
                    self.value(step);
                }
                self.branch(last, when, target);
            }
            (Kind::Helper(index), args)
                if self.model.helpers[*index]
                    .lowered
                    .as_ref()
                    .is_some_and(|helper| !returns_early(&helper.body)) =>
            {
                self.inlined(*index, args, |writer, body| {
                    writer.branch(body, when, target)
                });
            }
            _ => {
                let test = self.scalar(test);
                self.run(quote!(e.branch(#test, #when, #target)));
            }
        }
    }

    fn inlined<T: Default>(
        &mut self,
        index: usize,
        args: &[Expr],
        write: impl FnOnce(&mut Self, &'a Expr) -> T,
    ) -> T {
        let Some(function) = &self.model.helpers[index].lowered else {
            return T::default();
        };
        let params = args.iter().map(|arg| self.value(arg)).collect();
        let caller = mem::replace(&mut self.scope, Scope::new(function, params));
        let result = write(self, &function.body);
        self.scope = caller;
        result
    }

    pub(super) fn helper(&mut self, index: usize, args: &[Expr]) -> Vec<Scalar> {
        self.inlined(index, args, |writer, body| {
            writer.scope.exit = returns_early(body).then(|| writer.merge_point());
            let scalars = writer.value(body);
            let Some(mut exit) = writer.scope.exit.take() else {
                return scalars;
            };
            if !body.diverges {
                writer.jump_to(scalars, &mut exit, true);
            }
            writer.bind_merge_point(exit, &body.ty)
        })
    }

    pub(super) fn repeat(&mut self, body: &Expr, ty: &Ty) -> Vec<Scalar> {
        let exit = self.merge_point();
        let only_reads = !body.any(&self.model.helpers, &|part| match part.kind {
            Kind::Store(..) | Kind::HostCall(..) => true,
            Kind::Intrinsic(intrinsic, _) => !intrinsic.leaves_state_alone(),
            _ => false,
        });
        let head = self.define_as("head", quote!(e.begin_loop(#only_reads)));
        self.scope.loops.push((head.clone(), exit));
        self.value(body);
        self.run(quote!(e.goto(#head)));
        let (_, exit) = self.scope.loops.pop().expect("it has just been pushed");
        self.bind_merge_point(exit, ty)
    }

    /// A `break` with its value, or a `continue`.
    pub(super) fn leave_loop(&mut self, depth: usize, value: Option<&Expr>) -> Vec<Scalar> {
        let scalars = value.map(|value| self.value(value));
        let (head, mut exit) = self.scope.loops.remove(depth);
        match scalars {
            Some(scalars) => self.jump_to(scalars, &mut exit, false),
            None => self.run(quote!(e.goto(#head))),
        }
        self.scope.loops.insert(depth, (head, exit));
        Vec::new()
    }

    pub(super) fn leave_helper(&mut self, value: &Expr) -> Vec<Scalar> {
        let scalars = self.value(value);
        if !value.diverges
            && let Some(mut exit) = self.scope.exit.take()
        {
            self.jump_to(scalars, &mut exit, false);
            self.scope.exit = Some(exit);
        }
        Vec::new()
    }
}
