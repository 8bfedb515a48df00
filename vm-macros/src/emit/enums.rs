//! The enums that a table declares.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::reference;
use crate::ir::{SlotType, Ty};
use crate::model::{ValueType, Variant};
use crate::tokens::{number, slot_type};

fn payload(variant: &Variant) -> Option<TokenStream> {
    let written = variant.payload.as_ref()?;
    Some(
        variant
            .plain
            .as_ref()
            .map_or(quote!(#written), |plain| quote!(#plain)),
    )
}

/// The items for the calling module.
pub fn definition(
    ValueType {
        name,
        doc,
        variants,
        derives,
        ty,
        ..
    }: &ValueType,
) -> TokenStream {
    let owns = ty.owns();
    let doc = reference::paragraphs(&[
        &reference::prose(doc),
        "It is laid out as a `u64` tag and then its payload.",
    ]);
    let fits = variants.iter().filter_map(|variant| {
        let (ty, message) = (payload(variant)?, format!("the payload of `{name}::{}` is more than one word; put it behind a pointer, such as `Rc` or `Box`", variant.name));
        Some(quote!(::core::assert!(::core::mem::size_of::<#ty>() <= 8 && ::core::mem::align_of::<#ty>() <= 8, #message);))
    });
    let plain = number(
        variants
            .iter()
            .filter(|variant| !owns || variant.payload.is_none() || variant.plain.is_some())
            .count(),
    );
    let is_empty = format!("`{name}` needs a payload that is not empty");
    let variants = variants.iter().map(|variant| {
        let (Variant { name, docs, .. }, tag, payload) =
            (variant, number(variant.tag), payload(variant).into_iter());
        quote!(#(#docs)* #name #((#payload))* = #tag)
    });
    quote! {
        #doc
        #[derive(::core::clone::Clone #(, #derives)*)]
        #[repr(u64, align(8))]
        #[allow(missing_docs)]
        pub enum #name {
            #(#variants,)*
        }

        const _: () = {
            #(#fits)*
            ::core::assert!(::core::mem::size_of::<#name>() > 8, #is_empty);
        };

        unsafe impl ::vm_core::SlotValue for #name {
            const SLOTS: ::core::primitive::usize = 2;
            const PLAIN_TAGS: ::core::primitive::u64 = #plain;
            const BUILT_IN: ::core::option::Option<::vm_core::Type> = ::core::option::Option::None;

            #[inline(always)]
            fn into_slots(self) -> [::core::primitive::u64; 2] {
                unsafe { ::vm_core::__private::enum_into_slots(self) }
            }

            #[inline(always)]
            unsafe fn from_slots(slots: [::core::primitive::u64; 2]) -> Self {
                unsafe { ::vm_core::__private::enum_from_slots(slots) }
            }

            #[inline(always)]
            unsafe fn clone_from_slots(slots: [::core::primitive::u64; 2]) -> Self {
                unsafe { ::vm_core::__private::enum_clone_from_slots(slots, #owns) }
            }
        }
    }
}

/// The constant that holds an enum's `EnumSpec`.
pub fn constant(ty: &Ty) -> Ident {
    let SlotType::Value(index) = ty.slot() else {
        unreachable!("an enum is a value type")
    };
    format_ident!("__ENUM_{index}")
}

/// Defines that constant, in `mod spec`.
pub fn spec(
    ValueType {
        name,
        ty,
        variants,
        samples,
        ..
    }: &ValueType,
) -> TokenStream {
    let variants = variants.iter().map(|variant| {
        let (name, tag, ty) = (
            variant.name.to_string(),
            number(variant.tag),
            payload(variant).unwrap_or(quote!(())),
        );
        let is_plain = variant.payload.is_none() || variant.plain.is_some();
        quote!(__spec::VariantSpec {
            name: #name,
            tag: #tag,
            payload_bytes: ::core::mem::size_of::<#ty>(),
            is_plain: #is_plain,
            watch: {
                use __vm::Lacks as _;
                __vm::Probe::<#ty>::WATCH
            },
        })
    });
    let (constant, payload) = (constant(ty), slot_type(ty.slots()[1]));
    quote! {
        const #constant: __spec::EnumSpec = __spec::EnumSpec {
            payload: #payload,
            variants: &[#(#variants),*],
            samples: &[#(|| <#name as ::vm_core::SlotValue>::into_slots(#samples)),*],
            clone: __vm::clone_slots::<#name>,
            drop: __vm::drop_slots::<#name>,
        };
    }
}
