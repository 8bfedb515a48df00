//! Finds the lifetimes of a host that borrows.

use proc_macro2::Span;
use syn::Lifetime;
use syn::visit_mut::{self, VisitMut};

/// Names each lifetime that `host` elides, and lists all but `'static`.
pub fn name_lifetimes(host: &mut syn::Type) -> Vec<Lifetime> {
    let mut lifetimes = Lifetimes(Vec::new());
    lifetimes.visit_type_mut(host);
    lifetimes.0
}

struct Lifetimes(Vec<Lifetime>);

impl VisitMut for Lifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = Lifetime::new(&format!("'__host{}", self.0.len()), Span::call_site());
        }
        if lifetime.ident != "static" && !self.0.contains(lifetime) {
            self.0.push(lifetime.clone());
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference
            .lifetime
            .get_or_insert_with(|| Lifetime::new("'_", Span::call_site()));
        visit_mut::visit_type_reference_mut(self, reference);
    }

    // These three bind lifetimes of their own.
    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}

    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }

    fn visit_trait_bound_mut(&mut self, bound: &mut syn::TraitBound) {
        if bound.lifetimes.is_none() {
            visit_mut::visit_trait_bound_mut(self, bound);
        }
    }
}
