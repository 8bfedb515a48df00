//! `loop`, `while`, and `for` over a range, which all become a `Loop`.

use syn::Expr as Node;
use syn::visit::{self, Visit};

use super::infer::InferKind;
use super::lowerer::{Loop, Lowerer};
use super::syntax::tail;
use crate::ir::{Binary, Compare, Expr, Kind, Ty};

pub fn has_loop(block: &syn::Block) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, node: &Node) {
            self.0 |= matches!(node, Node::Loop(_) | Node::While(_) | Node::ForLoop(_));
            visit::visit_expr(self, node);
        }
    }
    let mut search = Search(false);
    search.visit_block(block);
    search.0
}

impl Lowerer<'_, '_, '_> {
    pub(super) fn loop_expr(&mut self, node: &Node) -> Expr {
        match node {
            _ if !self.lowers_loops || self.in_closure => self.opaque(node),
            Node::Loop(endless) => {
                let ty = self.inference.fresh(InferKind::Diverging);
                self.repeat(&endless.label, ty, |this, _| this.loop_body(&endless.body))
            }
            Node::While(each) => self.repeat(&each.label, Ty::UNIT, |this, exit| {
                let test = this.expect(&each.cond, &Ty::Bool);
                Expr::new(
                    Kind::If,
                    vec![test, this.loop_body(&each.body), exit],
                    Ty::UNIT,
                )
            }),
            Node::ForLoop(each) => match &*each.expr {
                Node::Range(syn::ExprRange {
                    start: Some(start),
                    limits,
                    end: Some(end),
                    ..
                }) => self.count(
                    each,
                    start,
                    end,
                    matches!(limits, syn::RangeLimits::Closed(_)),
                ),
                _ => self.opaque(node),
            },
            _ => self.opaque(node),
        }
    }

    /// `turn` is given the expression that leaves the loop.
    fn repeat(
        &mut self,
        label: &Option<syn::Label>,
        ty: Ty,
        turn: impl FnOnce(&mut Self, Expr) -> Expr,
    ) -> Expr {
        let exit = Expr::unit().apply(Kind::Break(self.loops.len()), Ty::UNIT);
        self.loops.push(Loop {
            label: label.as_ref().map(|label| label.name.clone()),
            ty: Some(ty.clone()),
            repeats: true,
        });
        let body = self.scoped(|this| turn(this, exit));
        self.loops.pop();
        body.apply(Kind::Loop, ty)
    }

    fn loop_body(&mut self, block: &syn::Block) -> Expr {
        let body = self.block(block);
        self.unify_at(
            &body.ty,
            &Ty::UNIT,
            &tail(block),
            "the body of a loop gives no value",
        );
        body
    }

    fn count(
        &mut self,
        each: &syn::ExprForLoop,
        start: &Node,
        end: &Node,
        is_inclusive: bool,
    ) -> Expr {
        let (start, mut statements) = (self.expr(start), Vec::new());
        let ty = start.ty.clone();
        let next = self.define(start, true, &mut statements);
        let end = self.expect(end, &ty);
        let end = self.define(end, false, &mut statements);
        if self.inference.kind(&ty) != Some(InferKind::Integer) {
            self.unsupported(&each.expr);
        }
        let assign = |variable: &Expr, value: Expr| match variable.kind {
            Kind::Variable(index) => value.apply(Kind::Assign(index), Ty::UNIT),
            _ => value,
        };
        // An inclusive range may end at the greatest number, so it notes beforehand whether there is more.
        let is_below = next.clone().compare(Compare::Lt, end.clone());
        let has_more = is_inclusive.then(|| {
            self.define(
                next.clone().compare(Compare::Le, end),
                true,
                &mut statements,
            )
        });
        self.repeat(&each.label, Ty::UNIT, |this, exit| {
            let mut steps = Vec::new();
            let current = this.define(next.clone(), false, &mut steps);
            steps.extend(has_more.as_ref().map(|flag| assign(flag, is_below.clone())));
            steps.push(assign(
                &next,
                current.clone().binary(Binary::Add, Expr::integer(1, ty)),
            ));
            this.irrefutable(&each.pat, current, &mut steps);
            let turn = this.loop_body(&each.body).after(steps);
            Expr::new(
                Kind::If,
                vec![has_more.unwrap_or(is_below), turn, exit],
                Ty::UNIT,
            )
        })
        .after(statements)
    }

    /// `break` or `continue`.
    pub(super) fn leave_loop(
        &mut self,
        node: &Node,
        label: &Option<syn::Lifetime>,
        value: Option<&Node>,
    ) -> Expr {
        let found = self
            .loops
            .iter()
            .rposition(|it| label.is_none() || it.label == *label)
            .filter(|_| !self.in_closure);
        let Some((depth, ty)) =
            found.and_then(|depth| Some((depth, self.loops[depth].ty.clone()?)))
        else {
            return self.opaque(node);
        };
        if matches!(node, Node::Continue(_)) {
            return Expr::leaf(Kind::Continue(depth), Ty::Never);
        }
        let value = value.map_or_else(Expr::unit, |value| self.expr(value));
        self.unify_at(
            &value.ty,
            &ty,
            node,
            "every `break` of a loop must give the same type",
        );
        value.apply(Kind::Break(depth), Ty::Never)
    }
}
