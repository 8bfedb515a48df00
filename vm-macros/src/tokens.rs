//! The macro's own values as expressions of generated code.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use vm_spec::Effects;

/// A number without a suffix.
pub fn number(value: impl TryInto<u64>) -> Literal {
    Literal::u64_unsuffixed(value.try_into().unwrap_or(u64::MAX))
}

/// A constant expression for a set of flags.
pub fn flags(ty: TokenStream, names: impl Iterator<Item = &'static str>) -> TokenStream {
    let mut names = names.map(|name| format_ident!("{name}"));
    match names.next() {
        Some(first) => quote!(#ty::#first #(.union(#ty::#names))*),
        None => quote!(#ty::empty()),
    }
}

pub fn effects(effects: Effects) -> TokenStream {
    flags(
        quote!(::vm_core::spec::Effects),
        effects.iter_names().map(|(name, _)| name),
    )
}

/// It has the full paths, since most generated code sees the calling module's names.
pub fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}
