//! Operators and casts. What differs between debug and release builds is refused.

use quote::quote;
use syn::{BinOp, Expr as Node, UnOp};

use super::infer::InferKind;
use super::lowerer::{Lowerer, Obligation};
use super::rewrite::Rewrite;
use crate::ir::{Binary, Compare, Expr, Kind, Ty, Unary};

enum Operator {
    Logic(Kind),
    Compare(Compare),
    Binary(Binary),
    Assigning(Binary),
}

fn operator(op: &BinOp) -> Option<Operator> {
    use Operator::{Assigning, Logic};
    Some(match op {
        BinOp::And(_) => Logic(Kind::And),
        BinOp::Or(_) => Logic(Kind::Or),
        BinOp::Eq(_) => Operator::Compare(Compare::Eq),
        BinOp::Ne(_) => Operator::Compare(Compare::Ne),
        BinOp::Lt(_) => Operator::Compare(Compare::Lt),
        BinOp::Le(_) => Operator::Compare(Compare::Le),
        BinOp::Gt(_) => Operator::Compare(Compare::Gt),
        BinOp::Ge(_) => Operator::Compare(Compare::Ge),
        BinOp::Add(_) => Operator::Binary(Binary::Add),
        BinOp::Sub(_) => Operator::Binary(Binary::Sub),
        BinOp::Mul(_) => Operator::Binary(Binary::Mul),
        BinOp::Div(_) => Operator::Binary(Binary::Div),
        BinOp::Rem(_) => Operator::Binary(Binary::Rem),
        BinOp::BitAnd(_) => Operator::Binary(Binary::And),
        BinOp::BitOr(_) => Operator::Binary(Binary::Or),
        BinOp::BitXor(_) => Operator::Binary(Binary::Xor),
        BinOp::Shl(_) => Operator::Binary(Binary::Shl),
        BinOp::Shr(_) => Operator::Binary(Binary::Shr),
        BinOp::AddAssign(_) => Assigning(Binary::Add),
        BinOp::SubAssign(_) => Assigning(Binary::Sub),
        BinOp::MulAssign(_) => Assigning(Binary::Mul),
        BinOp::DivAssign(_) => Assigning(Binary::Div),
        BinOp::RemAssign(_) => Assigning(Binary::Rem),
        BinOp::BitAndAssign(_) => Assigning(Binary::And),
        BinOp::BitOrAssign(_) => Assigning(Binary::Or),
        BinOp::BitXorAssign(_) => Assigning(Binary::Xor),
        BinOp::ShlAssign(_) => Assigning(Binary::Shl),
        BinOp::ShrAssign(_) => Assigning(Binary::Shr),
        _ => return None,
    })
}

impl Lowerer<'_, '_, '_> {
    /// Refuses `what`, which overflows differently in debug and release builds.
    pub(super) fn refuse_overflow(
        &mut self,
        node: &impl syn::spanned::Spanned,
        what: &str,
        method: &str,
    ) -> Expr {
        let message =
            format!("on overflow, `{what}` panics in a debug build and wraps in a release build");
        self.error(
            node,
            message,
            format!("say which you mean: `wrapping_{method}` or `checked_{method}`"),
        )
    }

    /// Has rustc evaluate `constant` as it compiles.
    fn const_block(&mut self, node: &Node, constant: Expr) -> Expr {
        self.rewrite(node, Rewrite::Constant);
        constant
    }

    /// Leaves an operator to rustc, unless it is on a type variable.
    fn no_operator(&mut self, node: &Node, ty: &Ty) -> Expr {
        match self.inference.shallow_resolve(ty).clone() {
            variable @ Ty::Variable(..) => self.only_moved(node, &variable),
            _ => self.unsupported(node),
        }
    }

    pub(super) fn unary(&mut self, node: &Node, unary: &syn::ExprUnary) -> Expr {
        let negates = matches!(unary.op, UnOp::Neg(_));
        if let (true, Node::Lit(literal)) = (negates, &*unary.expr) {
            return self.literal(&unary.expr, &literal.lit, true);
        }
        let operand = self.expr(&unary.expr);
        let ty = operand.ty.clone();
        match (negates, self.inference.kind(&ty)) {
            (true, Some(InferKind::Integer)) if !operand.is_constant() => {
                self.refuse_overflow(&unary.op, "-", "neg")
            }
            (true, Some(InferKind::Integer)) => {
                self.const_block(node, operand.apply(Kind::Unary(Unary::Neg), ty))
            }
            (true, Some(InferKind::Float)) => operand.apply(Kind::Unary(Unary::Neg), ty),
            (false, Some(InferKind::Integer)) => operand.apply(Kind::Unary(Unary::Not), ty),
            (false, _) if ty == Ty::Bool || self.is_untyped_constant(&operand) => {
                operand.apply(Kind::Unary(Unary::Not), ty)
            }
            _ => self.no_operator(node, &ty),
        }
    }

    pub(super) fn binary(&mut self, node: &Node, binary: &syn::ExprBinary) -> Expr {
        match operator(&binary.op) {
            Some(Operator::Logic(kind)) => {
                let sides = vec![
                    self.expect(&binary.left, &Ty::Bool),
                    self.expect(&binary.right, &Ty::Bool),
                ];
                Expr::new(kind, sides, Ty::Bool)
            }
            Some(Operator::Compare(comparison)) => {
                let (left, right) = (self.expr(&binary.left), self.expr(&binary.right));
                match [&left.ty, &right.ty]
                    .map(Ty::clone)
                    .into_iter()
                    .find(|ty| !ty.has_operators() && !matches!(ty, Ty::Infer(_)))
                {
                    Some(ty) => Expr {
                        ty: Ty::Bool,
                        ..self.no_operator(node, &ty)
                    },

                    None => {
                        self.unify_at(&right.ty, &left.ty, &binary.right, "");
                        left.compare(comparison, right)
                    }
                }
            }
            Some(Operator::Binary(operation)) => {
                let (left, right) = (self.expr(&binary.left), self.expr(&binary.right));
                self.arithmetic(node, binary, operation, left, right)
            }
            Some(Operator::Assigning(operation)) => {
                self.update(node, &binary.left, &binary.right, |this, left, right| {
                    this.arithmetic(node, binary, operation, left, right)
                })
            }
            None => self.opaque(node),
        }
    }

    fn arithmetic(
        &mut self,
        node: &Node,
        binary: &syn::ExprBinary,
        operation: Binary,
        left: Expr,
        right: Expr,
    ) -> Expr {
        let is_builtin = |ty: &Ty| {
            self.inference.kind(ty).is_some() || *self.inference.shallow_resolve(ty) == Ty::Bool
        };
        if let Some(ty) = [&left.ty, &right.ty].into_iter().find(|ty| !is_builtin(ty)) {
            return self.no_operator(node, ty);
        }
        let sign = self.source_text(&binary.op);
        let method = format!("{operation:?}").to_lowercase();
        if matches!(operation, Binary::Shl | Binary::Shr) {
            return match right.kind {
                _ if !right.is_constant() => self.refuse_overflow(&binary.op, &sign, &method),
                Kind::Integer(count) => {
                    self.defer(Obligation::Exceeds(count), &left.ty, &binary.right);
                    left.binary(operation, Expr::integer(count, Ty::U32))
                }
                _ => left.binary(operation, self.convert(&binary.right, right, Ty::U32)),
            };
        }
        self.unify_at(&right.ty, &left.ty, &binary.right, "");
        let is_constant = left.is_constant() && right.is_constant();
        match (operation, self.inference.kind(&left.ty)) {
            (Binary::Rem, Some(InferKind::Float)) => Expr {
                ty: left.ty,
                ..self.unsupported(node)
            },
            (Binary::And | Binary::Or | Binary::Xor, _) | (_, Some(InferKind::Float)) => {
                left.binary(operation, right)
            }
            (_, Some(InferKind::Integer)) if is_constant => {
                self.const_block(node, left.binary(operation, right))
            }
            (Binary::Div | Binary::Rem, Some(InferKind::Integer)) => match right.kind {
                Kind::Integer(divisor) if divisor != 0 && divisor != -1 => {
                    left.binary(operation, right)
                }
                _ => {
                    let help = format!(
                        "use `checked_{method}`, or `wrapping_{method}`, which traps on zero"
                    );
                    self.error(
                        &binary.op,
                        format!("`{sign}` panics on some integers"),
                        help,
                    )
                }
            },
            (_, Some(InferKind::Integer)) => self.refuse_overflow(&binary.op, &sign, &method),
            _ => self.unsupported(node),
        }
    }

    pub(super) fn cast(&mut self, node: &Node, cast: &syn::ExprCast) -> Expr {
        let (value, to) = (self.expr(&cast.expr), self.types().read(&cast.ty));
        let is_address = matches!(to, Ty::Pointer { .. });
        if !(is_address || matches!(to, Ty::Int(_) | Ty::F32 | Ty::F64)) {
            return Expr {
                ty: to,
                ..self.unsupported(node)
            };
        }
        // As in rustc, a literal takes the type that it is cast to.
        let wanted = if is_address { &Ty::USIZE } else { &to };
        let mut inner = &value;
        while let Kind::Unary(_) = inner.kind {
            inner = &inner.args[0];
        }
        let is_literal = matches!(
            (&inner.kind, &inner.ty),
            (Kind::Integer(_) | Kind::Constant(_), Ty::Infer(_))
        );
        if is_literal && self.inference.kind(&value.ty) == self.inference.kind(wanted) {
            self.inference.unify(&value.ty, wanted);
        }
        match (&value.ty, self.inference.kind(&value.ty)) {
            (Ty::Bool | Ty::Pointer { .. }, _)
            | (_, Some(InferKind::Integer | InferKind::Float)) => value.apply(Kind::Cast, to),
            _ if self.is_untyped_constant(&value) => self.convert(&cast.expr, value, to),
            (ty, _) => Expr {
                ty: to,
                ..self.no_operator(node, ty)
            },
        }
    }

    /// `value as to`. Of a constant whose type is unknown, rustc supplies the result.
    fn convert(&mut self, node: &Node, value: Expr, to: Ty) -> Expr {
        match &value.kind {
            Kind::Constant(path) if self.is_untyped_constant(&value) => {
                self.inference.unify(&value.ty, &to);
                let mut bare = node;
                while let Node::Paren(inner) = bare {
                    bare = &inner.expr;
                }
                self.rewrites.remove(&std::ptr::from_ref(bare));
                Expr::leaf(Kind::Constant(quote!(#path as #to)), to)
            }
            _ => value.apply(Kind::Cast, to),
        }
    }
}
