//! Blocks, branches and patterns.
//!
//! A pattern becomes `let`s and a condition. Its parts are already computed, so the `let`s can
//! come first.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr as Node, Pat, Stmt};

use super::infer::InferKind;
use super::lowerer::{Binding, Lowerer};
use super::syntax::{is_constant_name, tail};
use super::unreachable;
use crate::ir::{Compare, Expr, Kind, Ty, Unary};

pub(super) fn join(kind: Kind, tests: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    let tests: Vec<_> = tests.into_iter().collect();
    if tests.len() > 1 {
        Some(Expr::new(kind, tests, Ty::Bool))
    } else {
        tests.into_iter().next()
    }
}

/// One test for several patterns of an enum, if they are just its first few variants.
fn tag_range(tests: &[Expr]) -> Option<Expr> {
    let tag_of = |test: &Expr| match (&test.kind, &test.args[..]) {
        (Kind::Compare(Compare::Eq), [slot, tag]) => match (&slot.kind, &tag.kind) {
            (Kind::Field(0), Kind::Integer(tag)) => Some(*tag),
            _ => None,
        },
        _ => None,
    };
    let mut tags: Vec<_> = tests.iter().map(tag_of).collect::<Option<_>>()?;
    tags.sort_unstable();
    let count = tags.len() as i128;
    let test = || {
        tests[0].args[0]
            .clone()
            .compare(Compare::Lt, Expr::integer(count, Ty::U64))
    };
    tags.into_iter().eq(0..count).then(test)
}

impl Lowerer<'_, '_, '_> {
    pub(super) fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = walk(self);
        self.scope.truncate(outer);
        result
    }

    pub(super) fn block(&mut self, block: &syn::Block) -> Expr {
        self.scoped(|this| {
            // An item is in scope before its place.
            if let Some(item) = block
                .stmts
                .iter()
                .find(|statement| matches!(statement, Stmt::Item(_)))
            {
                this.unsupported(item);
            }
            let mut statements = Vec::new();
            for (index, statement) in block.stmts.iter().enumerate() {
                let is_last = index + 1 == block.stmts.len();
                let earlier = statements.len();
                match statement {
                    Stmt::Expr(node, None) if is_last => return this.expr(node).after(statements),
                    Stmt::Expr(node, _) => statements.push(this.expr(node)),
                    Stmt::Local(local) => this.let_statement(local, &mut statements),
                    Stmt::Macro(call) if is_last => {
                        return this.macro_call(&call.mac).after(statements);
                    }
                    Stmt::Macro(call) => statements.push(this.macro_call(&call.mac)),
                    Stmt::Item(_) => {}
                }
                if statements[earlier..].iter().any(|step| step.diverges) {
                    this.note_unreachable(unreachable::after(block, index));
                }
            }
            // What only rustc reads may not end either.
            let is_opaque = |step: &Expr| !step.all(&|part| !matches!(part.kind, Kind::Opaque));
            match &statements[..] {
                statements if statements.iter().any(|step| step.diverges) => {
                    Expr::leaf(Kind::Undefined, this.inference.fresh(InferKind::Diverging))
                }
                [.., last] if is_opaque(last) => Expr::leaf(Kind::Opaque, Ty::Opaque),
                _ => Expr::unit(),
            }
            .after(statements)
        })
    }

    fn let_statement(&mut self, local: &syn::Local, statements: &mut Vec<Expr>) {
        if let Some(attribute) = local.attrs.first() {
            self.refuse_attribute(attribute);
        }
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, self.types().read(&typed.ty)),
            pattern => (pattern, Ty::Opaque),
        };
        let ty = if ty == Ty::Opaque {
            self.inference.fresh(InferKind::Any)
        } else {
            ty
        };
        let Some(init) = &local.init else {
            let Pat::Ident(name) = pattern else {
                return self.opaque_pattern(pattern);
            };
            let variable = self.define(Expr::leaf(Kind::Undefined, ty), true, statements);
            self.scope
                .push((name.ident.clone(), Binding::Value(variable)));
            self.unset.insert(self.binding_id(self.scope.len() - 1));
            return;
        };
        let value = Expr {
            ty: ty.clone(),
            ..self.expect(&init.expr, &ty)
        };
        let Some((_, otherwise)) = &init.diverge else {
            return self.irrefutable(pattern, value, statements);
        };
        let otherwise = self.expr(otherwise);
        if let Some(test) = self.pattern(pattern, value, statements) {
            statements.push(
                test.apply(Kind::Unary(Unary::Not), Ty::Bool)
                    .then(otherwise),
            );
        }
    }

    /// Binds a pattern that rustc has checked can't fail.
    pub(super) fn irrefutable(&mut self, pattern: &Pat, value: Expr, statements: &mut Vec<Expr>) {
        match pattern {
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                _ = self.bind(name, value, statements)
            }
            _ => _ = self.pattern(pattern, value, statements),
        }
    }

    fn bind(&mut self, name: &syn::PatIdent, value: Expr, statements: &mut Vec<Expr>) -> Expr {
        let bound = match name.mutability {
            Some(_) => self.define(value, true, statements),
            // A variable is not a constant, and not an immediate that the verifier vouches for.
            None if matches!(value.kind, Kind::Immediate(_) | Kind::Integer(_))
                && !self.in_library =>
            {
                self.define(value, false, statements)
            }
            None => self.temporary(value, statements),
        };
        self.scope
            .push((name.ident.clone(), Binding::Value(bound.clone())));
        bound
    }

    /// Binds a pattern's names among `statements`, and gives its condition if it can fail.
    pub(super) fn pattern(
        &mut self,
        pattern: &Pat,
        value: Expr,
        statements: &mut Vec<Expr>,
    ) -> Option<Expr> {
        let value = self.temporary(value, statements);
        let ty = self.inference.shallow_resolve(&value.ty).clone();
        if let Some(test) = self.variant_pattern(pattern, &value, statements) {
            return Some(test);
        }
        let field = |index, ty: &Ty| value.clone().apply(Kind::Field(index), ty.clone());
        match (pattern, &ty) {
            (Pat::Wild(_), _) => None,
            (Pat::Paren(inner), _) => self.pattern(&inner.pat, value, statements),
            (Pat::Ident(name), Ty::Option(_)) if name.ident == "None" => {
                Some(field(0, &Ty::Bool).apply(Kind::Unary(Unary::Not), Ty::Bool))
            }
            (Pat::Ident(name), _) if is_constant_name(&name.ident) && name.subpat.is_none() => {
                let path = syn::ExprPath {
                    attrs: Vec::new(),
                    qself: None,
                    path: name.ident.clone().into(),
                };
                Some(self.compare_with_pattern(&value, Compare::Eq, &Node::Path(path)))
            }
            (Pat::Ident(name), _) if name.by_ref.is_none() => {
                self.bind(name, value.clone(), statements);
                self.pattern(&name.subpat.as_ref()?.1, value, statements)
            }
            (Pat::Lit(literal), _) => {
                Some(self.compare_with_pattern(&value, Compare::Eq, &Node::Lit(literal.clone())))
            }
            (Pat::Path(path), _) => {
                Some(self.compare_with_pattern(&value, Compare::Eq, &Node::Path(path.clone())))
            }
            (Pat::Range(range), _) => {
                let below = if matches!(range.limits, syn::RangeLimits::Closed(_)) {
                    Compare::Le
                } else {
                    Compare::Lt
                };
                let ends = [(Compare::Ge, &range.start), (below, &range.end)];
                join(
                    Kind::And,
                    ends.into_iter().filter_map(|(test, end)| {
                        Some(self.compare_with_pattern(&value, test, end.as_ref()?))
                    }),
                )
            }
            (Pat::Or(cases), _) => {
                let bound = self.scope.len();
                let mut case = |case| {
                    self.pattern(case, value.clone(), statements)
                        .unwrap_or(Expr::boolean(true))
                };
                let tests: Vec<_> = cases.cases.iter().map(&mut case).collect();
                if self.scope.len() > bound {
                    self.unsupported(pattern);
                }
                // Speculative code gains by telling two payloads apart.
                let are_alike =
                    tests.len() > 2 || cases.cases.iter().all(|case| matches!(case, Pat::Path(_)));
                let range = (are_alike && matches!(ty, Ty::Enum(_))).then(|| tag_range(&tests));
                range.flatten().or_else(|| join(Kind::Or, tests))
            }
            (Pat::Tuple(tuple), Ty::Tuple(types)) if tuple.elems.len() == types.len() => {
                let parts = tuple.elems.iter().zip(types).enumerate();
                join(
                    Kind::And,
                    parts.filter_map(|(index, (part, ty))| {
                        self.pattern(part, field(index, ty), statements)
                    }),
                )
            }
            (Pat::TupleStruct(some), Ty::Option(of))
                if some.path.is_ident("Some") && some.elems.len() == 1 =>
            {
                let inner = self.pattern(&some.elems[0], field(1, of), statements);
                join(Kind::And, [field(0, &Ty::Bool)].into_iter().chain(inner))
            }
            _ => {
                self.opaque_pattern(pattern);
                Some(Expr::leaf(Kind::Opaque, Ty::Bool))
            }
        }
    }

    /// Compares `value` with a literal or a constant of a pattern, which is not rewritten.
    fn compare_with_pattern(&mut self, value: &Expr, comparison: Compare, node: &Node) -> Expr {
        let is_scalar =
            self.inference.kind(&value.ty) >= Some(InferKind::Integer) || value.ty == Ty::Bool;
        // What an `.await` gives has no type until its use does.
        let is_open = self.inference.kind(&value.ty) == Some(InferKind::Diverging);
        let bound = match node {
            Node::Path(path) if is_scalar => self.constant(path),
            Node::Lit(literal) if is_scalar || is_open => self.literal(node, &literal.lit, false),
            _ => self.unsupported(node),
        };
        self.rewrites.remove(&std::ptr::from_ref(node));
        self.unify_at(&bound.ty, &value.ty, node, "");
        value.clone().compare(comparison, bound)
    }

    /// `let pattern = value`, as a condition.
    pub(super) fn let_condition(&mut self, test: &syn::ExprLet) -> Expr {
        let (value, mut statements) = (self.expr(&test.expr), Vec::new());
        self.pattern(&test.pat, value, &mut statements)
            .unwrap_or(Expr::boolean(true))
            .after(statements)
    }

    pub(super) fn if_expr(&mut self, branch: &syn::ExprIf) -> Expr {
        let (test, then) = self.scoped(|this| {
            let test = this.expect(&branch.cond, &Ty::Bool);
            let then = this.arm(test.needs_owning(), |this| this.block(&branch.then_branch));
            (test, then)
        });
        let Some((_, node)) = &branch.else_branch else {
            self.unify_at(
                &then.ty,
                &Ty::UNIT,
                &tail(&branch.then_branch),
                "an `if` without `else` gives no value",
            );
            return test.then(then);
        };
        let otherwise = self.expr(node);
        let place = if let Node::Block(block) = &**node {
            tail(&block.block)
        } else {
            node.span()
        };
        let mut ty = then.ty.clone();
        self.merge(&mut ty, &otherwise, place);
        Expr::new(Kind::If, vec![test, then, otherwise], ty)
    }

    /// Makes `ty` the type of one more arm.
    fn merge(&mut self, ty: &mut Ty, arm: &Expr, place: Span) {
        self.unify_at(&arm.ty, ty, &place, "every arm must give the same type");
        if *ty == Ty::Opaque {
            *ty = arm.ty.clone();
        }
    }

    pub(super) fn match_expr(&mut self, selection: &syn::ExprMatch) -> Expr {
        let (value, mut statements) = (self.expr(&selection.expr), Vec::new());
        let value = self.temporary(value, &mut statements);
        let mut ty = self.inference.fresh(InferKind::Diverging);
        let mut args = Vec::new();
        for (index, arm) in selection.arms.iter().enumerate() {
            if let Some(attribute) = arm.attrs.first() {
                self.refuse_attribute(attribute);
            }
            self.scoped(|this| {
                let mut lets = Vec::new();
                let test = this.pattern(&arm.pat, value.clone(), &mut lets);
                let needs_owning = test.as_ref().is_some_and(Expr::needs_owning);
                let guard = arm.guard.as_ref().map(|(_, guard)| {
                    let guard = this.arm(needs_owning, |this| this.expect(guard, &Ty::Bool));
                    Expr {
                        ty: Ty::Bool,
                        ..guard
                    }
                });
                let body = this.arm(needs_owning, |this| this.expr(&arm.body));
                this.merge(&mut ty, &body, arm.body.span());
                // rustc has checked that the arms cover every value.
                if index + 1 == selection.arms.len() {
                    args.push(body.after(lets));
                } else {
                    let test = join(Kind::And, test.into_iter().chain(guard))
                        .unwrap_or(Expr::boolean(true));
                    args.extend([test.after(lets), body]);
                }
            });
        }
        match args.len() {
            0 => Expr::leaf(Kind::Undefined, Ty::Never).after(vec![self.unsupported(selection)]),
            1 => args.remove(0).after(statements),
            _ => Expr::new(Kind::If, args, ty).after(statements),
        }
    }

    pub(super) fn return_expr(&mut self, node: &Node, exit: &syn::ExprReturn) -> Expr {
        if self.in_closure {
            return self.opaque(node);
        } else if self.shape.is_some() {
            let help =
                "the last expression is the output; to leave the guest's function, call `ret`";
            return self.error(&exit.return_token, "semantics can't use `return`", help);
        }
        let result = self.result.clone();
        exit.expr
            .as_ref()
            .map_or_else(Expr::unit, |value| self.expect(value, &result))
            .apply(Kind::Return, Ty::Never)
    }
}
