//! The macro's own values as expressions of generated code.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use crate::ir::{SlotType, Ty};
use crate::model::{Effects, Shape};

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
pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}

/// A `vm_core::Type`.
pub fn slot_type(slot: SlotType) -> TokenStream {
    match slot {
        SlotType::Value(index) => quote!(::vm_core::Type::Value(#index)),
        number => {
            let number = format_ident!("{number:?}");
            quote!(::vm_core::Type::#number)
        }
    }
}

/// The constant through which a body finds an input again.
pub fn input_position(name: &Ident) -> Ident {
    format_ident!("__INPUT_{}", name)
}

/// A site picks a register by the Rust type of an input or an output, so it sees only the bits of a value type.
pub fn read_input(ty: &Ty, position: &impl ToTokens) -> TokenStream {
    let can_own = ty.owns();
    match ty {
        Ty::Enum(_) => quote!(unsafe { __vm::enum_input::<#ty>(__site, #position, #can_own) }),
        Ty::Vector(_) => quote!(unsafe { __vm::Site::vector_input(__site, #position) }),
        Ty::Value(..) => {
            quote!(<#ty as ::vm_core::Word>::from_bits(unsafe { __vm::Site::input(__site, #position) }))
        }
        _ => quote!(unsafe { __vm::Site::input::<#ty>(__site, #position) }),
    }
}

pub fn write_results(types: &[Ty], values: &[impl ToTokens]) -> TokenStream {
    let mut next = 0;
    let write = |(ty, value): (&Ty, _)| {
        let position = number(next);
        next += ty.slots().len();
        match ty {
            Ty::Enum(_) | Ty::Vector(_) => {
                quote!(unsafe { __vm::pair_result(__site, #position, #value) };)
            }
            _ => quote!(unsafe { __vm::Site::result(__site, #position, #value) };),
        }
    };
    types.iter().zip(values).map(write).collect()
}

/// Drops the input window from a slot on, if its values can own.
pub fn release_window(shape: &Shape, first: TokenStream) -> Option<TokenStream> {
    let ty = slot_type(shape.owning_window()?.slot());
    Some(quote!(unsafe { __vm::release_window(__site, #ty, #first) };))
}

/// Those of one value or a tuple, as a slice.
pub fn slot_types(ty: &Ty) -> TokenStream {
    let types = ty.listed().iter().flat_map(Ty::slots).map(slot_type);
    quote!(&[#(#types),*])
}
