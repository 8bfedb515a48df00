//! Arithmetic, comparisons and casts.
//!
//! An integer of fewer than 32 bits is held in 32, extended by its own sign. A `bool` is 0 or 1.

use proc_macro2::{Ident, Literal};
use quote::{format_ident, quote};

use super::writer::{Writer, width};
use crate::ir::{Binary, Compare, Expr, Int, SlotType, Ty, Unary};

fn is_signed(ty: &Ty) -> bool {
    matches!(ty, Ty::Int(int) if int.is_signed())
}

/// The name of the primitive that is `stem` for the signedness of `ty`.
fn by_sign(stem: &str, ty: &Ty) -> String {
    format!(
        "{stem}{}",
        if is_signed(ty) { "Signed" } else { "Unsigned" }
    )
}

impl Writer<'_> {
    pub(super) fn integer(&mut self, value: i128, ty: &Ty) -> Ident {
        let bits = if ty.slot() == SlotType::I32 {
            u64::from(value as u32)
        } else {
            value as u64
        };
        let (width, bits) = (width(ty), Literal::u64_unsuffixed(bits));
        self.define(quote!(e.constant(#width, #bits)))
    }

    pub(super) fn primitive(&mut self, name: &str, left: Ident, right: Ident) -> Ident {
        let name = format_ident!("{name}");
        self.define(quote!(e.binary(__vm::Binary::#name, #left, #right)))
    }

    fn unary_primitive(&mut self, name: &str, value: Ident) -> Ident {
        let name = format_ident!("{name}");
        self.define(quote!(e.unary(__vm::Unary::#name, #value)))
    }

    fn condition(&mut self, name: &str, left: &Ident, right: &Ident) -> Ident {
        let name = format_ident!("{name}");
        self.define(quote!(e.compare(__vm::Condition::#name, #left, #right)))
    }

    pub(super) fn convert(&mut self, name: &str, to: &Ty, value: Ident) -> Ident {
        let (name, width) = (format_ident!("{name}"), width(to));
        self.define(quote!(e.convert(__vm::Conversion::#name, #width, #value)))
    }

    /// What a `ty` sees of a whole slot.
    pub(super) fn narrow(&mut self, slot: Ident, ty: &Ty) -> Ident {
        match ty {
            Ty::Bool => {
                let zero = self.integer(0, ty);
                self.condition("Ne", &slot, &zero)
            }
            Ty::Int(Int::I8) => self.unary_primitive("Extend8", slot),
            Ty::Int(Int::I16) => self.unary_primitive("Extend16", slot),
            Ty::Int(int @ (Int::U8 | Int::U16)) => {
                let mask = self.integer(*int.range().end(), ty);
                self.primitive("And", slot, mask)
            }
            _ => slot,
        }
    }

    pub(super) fn unary(&mut self, operation: Unary, operand: &Expr) -> Ident {
        let (value, ty) = (self.scalar(operand), &operand.ty);
        match (operation, ty) {
            (Unary::Not, Ty::Int(int)) => {
                let ones = self.integer(
                    if int.is_signed() {
                        -1
                    } else {
                        *int.range().end()
                    },
                    ty,
                );
                self.primitive("Xor", value, ones)
            }
            (Unary::Not, _) => {
                let zero = self.integer(0, ty);
                self.condition("Eq", &value, &zero)
            }
            (Unary::Neg, Ty::Int(_)) => {
                let zero = self.integer(0, ty);
                let negated = self.primitive("Sub", zero, value);
                self.narrow(negated, ty)
            }
            (Unary::Neg | Unary::Abs, _) => {
                self.unary_primitive(&format!("Float{operation:?}"), value)
            }
            _ => self.unary_primitive(&format!("{operation:?}"), value),
        }
    }

    pub(super) fn binary(&mut self, operation: Binary, left: &Expr, right: &Expr) -> Ident {
        use Binary::{Add, Div, Mul, MulHigh, Rem, Shl, Shr, Sub};
        let (ty, stem) = (&left.ty, format!("{operation:?}"));
        let name = match operation {
            Add | Sub | Mul | Div if ty.is_float() => format!("Float{stem}"),
            MulHigh | Div | Rem | Shr => by_sign(&stem, ty),
            _ => stem,
        };
        let (left, right) = (self.scalar(left), self.scalar(right));
        let result = self.primitive(&name, left, right);
        if matches!(operation, Add | Sub | Mul | Shl) {
            self.narrow(result, ty)
        } else {
            result
        }
    }

    pub(super) fn comparison(&mut self, comparison: Compare, left: &Expr, right: &Expr) -> Ident {
        let stem = format!("{comparison:?}");
        let name = match comparison {
            _ if left.ty.is_float() => format!("Float{stem}"),
            Compare::Lt | Compare::Le | Compare::Gt | Compare::Ge => by_sign(&stem, &left.ty),
            _ => stem,
        };
        let (left, right) = (self.scalar(left), self.scalar(right));
        self.condition(&name, &left, &right)
    }

    pub(super) fn cast(&mut self, operand: &Expr, to: &Ty) -> Ident {
        let (value, from) = (self.scalar(operand), &operand.ty);
        match (from.slot(), to.slot()) {
            _ if from == to => value,
            _ if from.is_float() && to.is_float() => self.convert("FloatResize", to, value),
            _ if to.is_float() && (is_signed(from) || from.is_narrow()) => {
                self.convert("SignedToFloat", to, value)
            }
            _ if to.is_float() => self.convert("UnsignedToFloat", to, value),
            _ if from.is_float() => self.saturate(value, to),
            (SlotType::I32, SlotType::I64) => self.convert(
                if is_signed(from) {
                    "SignExtend"
                } else {
                    "ZeroExtend"
                },
                to,
                value,
            ),
            (SlotType::I64, SlotType::I32) => {
                let low = self.convert("Wrap", to, value);
                self.narrow(low, to)
            }
            _ if *from == Ty::Bool => value,
            _ => self.narrow(value, to),
        }
    }

    /// A float `as` an integer.
    fn saturate(&mut self, value: Ident, to: &Ty) -> Ident {
        let (Ty::Int(int), true) = (to, to.is_narrow()) else {
            return self.convert(&by_sign("FloatTo", to), to, value);
        };
        let wide = self.convert("FloatToSigned", to, value);
        [
            ("LtSigned", *int.range().start()),
            ("GtSigned", *int.range().end()),
        ]
        .into_iter()
        .fold(wide, |value, (beyond, limit)| {
            let limit = self.integer(limit, to);
            let is_beyond = self.condition(beyond, &value, &limit);
            self.define(quote!(e.select(#is_beyond, #limit, #value)))
        })
    }
}
