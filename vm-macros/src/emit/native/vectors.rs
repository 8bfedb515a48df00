//! Vectors, which are one scalar in an emitter and two slots at a site.

use proc_macro2::Ident;
use quote::{format_ident, quote};

use super::writer::{Scalar, Writer, scalar_types};
use crate::ir::{Expr, Int, Ty};

impl Writer<'_> {
    /// Calls the backend's function for a method.
    pub(super) fn vector(&mut self, name: &str, lane: Option<&Ty>, args: &[Ident]) -> Ident {
        let name = format_ident!("{name}");
        let lane = lane.map(|lane| format_ident!("{}", lane.to_string().to_uppercase()));
        let lane = lane.into_iter();
        self.define(
            quote!(super::backend::vectors::#name(e.builder(), #(__vm::Lane::#lane,)* #(#args),*)),
        )
    }

    /// A value for each slot that the `scalars` of a `ty` take.
    pub(super) fn in_slots(&mut self, scalars: Vec<Scalar>, ty: &Ty) -> Vec<Ident> {
        let mut slots = Vec::new();
        for (scalar, ty) in scalars.into_iter().zip(scalar_types(ty)) {
            slots.push(self.name(scalar));
            if ty.is_vector() {
                slots.push(self.define(quote!(__vm::Value::EMPTY)));
            }
        }
        slots
    }

    /// As `words`, but a vector gives its two halves.
    pub(super) fn halves_or_words(&mut self, expr: &Expr) -> Vec<Ident> {
        if !expr.ty.is_vector() {
            return self.words(expr);
        }
        let vector = self.scalar(expr);
        let half = |index| {
            let index = self.integer(index, &Ty::U32);
            self.vector("lane", Some(&Ty::Int(Int::U64)), &[vector.clone(), index])
        };
        (0..2).map(half).collect()
    }
}
