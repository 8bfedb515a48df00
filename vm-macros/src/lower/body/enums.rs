//! Enums: making one, matching on one, and references to one.
//!
//! Machine code holds an enum as its tag and the bits of its payload, and never holds one that owns.

use quote::quote;
use syn::{Expr as Node, Pat};

use super::control::join;
use super::lowerer::{Lowerer, Obligation};
use crate::ir::{Compare, Expr, Int, Kind, Ty};
use crate::model::{ValueType, Variant};

/// The second slot of a variant with this payload.
fn to_payload(value: Expr) -> Expr {
    match value.ty {
        Ty::F32 => value
            .apply(Kind::Reinterpret, Ty::U32)
            .apply(Kind::Cast, Ty::U64),
        Ty::F64 | Ty::Entry | Ty::Fiber | Ty::Memory => value.apply(Kind::Reinterpret, Ty::U64),
        _ => value.apply(Kind::Cast, Ty::U64),
    }
}

/// Only as many bytes of the slot count as a `ty` has.
fn from_payload(bits: Expr, ty: &Ty) -> Expr {
    let byte = Ty::Int(Int::U8);
    match ty {
        Ty::Bool => bits
            .apply(Kind::Cast, byte.clone())
            .compare(Compare::Ne, Expr::integer(0, byte)),
        Ty::F32 => bits
            .apply(Kind::Cast, Ty::U32)
            .apply(Kind::Reinterpret, Ty::F32),
        Ty::F64 | Ty::Entry | Ty::Fiber | Ty::Memory => bits.apply(Kind::Reinterpret, ty.clone()),
        _ => bits.apply(Kind::Cast, ty.clone()),
    }
}

pub fn default_value(ValueType { ty, default, .. }: &ValueType) -> Expr {
    if !ty.is_enum() {
        return Expr::leaf(Kind::Constant(quote!(#default)), ty.clone());
    }
    let slot = |slot: usize| {
        Expr::leaf(
            Kind::Constant(quote!(<#ty as ::vm_core::SlotValue>::into_slots(#default)[#slot])),
            Ty::U64,
        )
    };
    Expr::new(Kind::Tuple, vec![slot(0), slot(1)], ty.clone())
}

impl<'g> Lowerer<'_, 'g, '_> {
    /// The enum and the variant that a path such as `Value::Int` names.
    pub(super) fn variant(&self, path: &syn::Path) -> Option<(&'g Ty, &'g Variant)> {
        let [owner, name] = path.segments.iter().collect::<Vec<_>>()[..] else {
            return None;
        };
        let declared = self
            .declarations
            .enums()
            .find(|it| it.name == owner.ident && path.leading_colon.is_none())?;
        Some((
            &declared.ty,
            declared.variants.iter().find(|it| it.name == name.ident)?,
        ))
    }

    pub(super) fn construct(
        &mut self,
        node: &Node,
        ty: &Ty,
        variant: &Variant,
        payload: Option<&Node>,
    ) -> Expr {
        let bits = match (payload, &variant.plain) {
            (None, _) => Expr::integer(0, Ty::U64),
            (Some(payload), Some(plain)) => to_payload(Expr {
                ty: plain.clone(),
                ..self.expect(payload, plain)
            }),
            (Some(payload), None) => {
                self.unsupported(node);
                self.expr(payload)
            }
        };
        Expr::new(
            Kind::Tuple,
            vec![Expr::integer(variant.tag.into(), Ty::U64), bits],
            ty.clone(),
        )
    }

    /// `&value`
    pub(super) fn reference(&mut self, node: &Node, value: &Node) -> Expr {
        let value = self.expr(value);
        if !value.ty.is_enum() {
            return self.unsupported(node);
        }
        let ty = Ty::Reference(Box::new(value.ty.clone()));
        value.apply(Kind::Tuple, ty)
    }

    /// The condition of a pattern that names a variant, if `value` is an enum or a reference to one.
    pub(super) fn variant_pattern(
        &mut self,
        pattern: &Pat,
        value: &Expr,
        statements: &mut Vec<Expr>,
    ) -> Option<Expr> {
        let (path, inner) = match pattern {
            Pat::Path(unit) => (&unit.path, None),
            Pat::TupleStruct(tuple) if tuple.elems.len() == 1 => (&tuple.path, tuple.elems.first()),
            _ => return None,
        };
        let (ty, variant) = self.variant(path)?;
        let (found, is_reference) = match self.inference.resolve(&value.ty) {
            Ty::Reference(to) => (*to, true),
            Ty::Opaque => return None,
            found => (found, false),
        };
        self.unify_at(&found, ty, pattern, "");
        let slot = |index| {
            Expr {
                ty: ty.clone(),
                ..value.clone()
            }
            .apply(Kind::Field(index), Ty::U64)
        };
        let test = match variant.owns() {
            true => Expr::leaf(Kind::IsOwning, Ty::Bool),
            false => slot(0).compare(Compare::Eq, Expr::integer(variant.tag.into(), Ty::U64)),
        };
        let binds = |pattern: &Pat| matches!(pattern, Pat::Ident(name) if name.subpat.is_none() && !super::syntax::is_constant_name(&name.ident));
        let inner = match (inner, &variant.plain) {
            (None | Some(Pat::Wild(_) | Pat::Rest(_)), _) => None,
            (Some(inner), Some(plain)) if !is_reference || matches!(inner, Pat::Lit(_)) => {
                self.pattern(inner, from_payload(slot(1), plain), statements)
            }
            (Some(inner), Some(plain)) if binds(inner) => {
                let reference = from_payload(slot(1), plain)
                    .apply(Kind::Tuple, Ty::Reference(Box::new(plain.clone())));
                self.pattern(inner, reference, statements)
            }
            (Some(inner), _) => {
                if !variant.owns() && !binds(inner) {
                    self.unsupported(inner);
                }
                self.bind_opaquely(inner);
                None
            }
        };
        join(Kind::And, [test].into_iter().chain(inner))
    }

    /// Walks what a condition leads to. If that `needs_owning`, it need not be in the subset.
    pub(super) fn arm(&mut self, needs_owning: bool, walk: impl FnOnce(&mut Self) -> Expr) -> Expr {
        if !needs_owning {
            return walk(self);
        }
        let (outer, earlier) = (
            (self.facts.unsupported.clone(), self.unlowered.take()),
            self.obligations.len(),
        );
        let Expr { ty, diverges, .. } = walk(self);
        (self.facts.unsupported, self.unlowered) = outer;
        let own = self.obligations.split_off(earlier);
        self.obligations.extend(
            own.into_iter()
                .filter(|(check, ..)| !matches!(check, Obligation::Known)),
        );
        Expr {
            diverges,
            ..Expr::leaf(Kind::OwningPath, ty)
        }
    }
}
