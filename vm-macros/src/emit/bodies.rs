//! `mod bodies` and `mod semantics`: each opcode as rustc compiles it.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::body::{self, continuation_type};
use super::origins::Origins;
use crate::ir::{Int, Ty};
use crate::model::{Constant, Field, Model, ValueType};

pub fn emit(model: &Model, origins: Origins) -> TokenStream {
    let declarations = &model.declarations;
    let (machine, primitives) = (&model.name, primitive_checks());
    let continuations = model.continuations();
    let variants = model
        .ops
        .iter()
        .map(|op| op.variant.clone())
        .chain(continuations.iter().map(|(_, it)| continuation_type(it)));
    let value_types = declarations.value_types.iter().map(|it| {
        origins.mark(
            &it.name,
            it.line,
            if it.ty.is_pair() {
                enum_check(it)
            } else {
                value_type_check(&it.name)
            },
        )
    });
    let constants = declarations.constants.iter().map(
        |Constant {
             name,
             line,
             ty,
             value,
         }| { origins.mark(name, *line, quote!(pub(super) const #name: #ty = #value;)) },
    );
    let layouts = declarations
        .layouts
        .iter()
        .map(|layout| field_checks(&layout.name, &layout.fields, origins));
    let host_fields = field_checks(&quote!(__Host), &declarations.host_fields, origins);
    let pools = declarations.pools.iter().filter_map(|pool| {
        let ty = pool.element.as_ref()?;
        Some(origins.mark(
            &pool.name,
            pool.line,
            quote!(const _: ::core::marker::PhantomData<#ty> = ::core::marker::PhantomData;),
        ))
    });
    let helpers = model.helpers.iter().map(|helper| {
        let function = &helper.rust;
        origins.mark(
            &helper.name,
            helper.line,
            quote!(#[inline(always)] #function),
        )
    });
    let bodies = model
        .ops
        .iter()
        .enumerate()
        .map(|(opcode, op)| origins.mark(&op.name, op.line, body::opcode(model, opcode, op)));
    quote! {
        /// A type for each opcode, which implements `Body`.
        mod bodies {
            #(pub struct #variants;)*
        }

        /// The table's Rust, which sees what the calling module sees.
        mod semantics {
            pub(super) use super::super::*;
            pub(super) use ::vm_core::{Entry, Word as _, __private as __vm, __private::Float as _};

            /// The host as the Vm holds it. The table's names could give its spelling another meaning.
            pub(super) type __Host = <super::#machine as ::vm_core::Machine>::Host;

            #primitives
            #(#value_types)*
            #(#constants)*
            #(#layouts)*
            #host_fields
            #(#pools)*
            #(#helpers)*
            #(#bodies)*
        }
    }
}

/// Machine code takes `u8` and the like for what they are in Rust, so no alias may hide them.
fn primitive_checks() -> TokenStream {
    let types = [Ty::Bool, Ty::F32, Ty::F64]
        .into_iter()
        .chain(Int::ALL.map(Ty::Int));
    types
        .map(|ty| quote!(const _: fn(#ty) -> ::core::primitive::#ty = |primitive| primitive;))
        .collect()
}

/// Names a value type through an alias that is only well-formed for a `Word`. For any other type
/// rustc then gives one error, and not one for each use.
fn value_type_check(name: &Ident) -> TokenStream {
    let not_copy = format!("`{name}` can't be a value of a machine, because it is not `Copy`");
    let not_word = format!(
        "`{name}` can't be a value of a machine, because it does not implement `vm_core::Word`"
    );
    quote! {
        pub(super) type #name = __vm::Checked<super::super::#name, {
            use __vm::Lacks as _;
            ::core::assert!(__vm::Probe::<super::super::#name>::IS_COPY, #not_copy);
            ::core::assert!(__vm::Probe::<super::super::#name>::IS_WORD, #not_word);
            true
        }>;
    }
}

/// The calling module could give the name `Copy` to another derive.
fn enum_check(
    ValueType {
        name, ty, variants, ..
    }: &ValueType,
) -> TokenStream {
    let copies_unknown = !ty.owns()
        && variants
            .iter()
            .any(|it| it.payload.is_some() && it.plain.is_none());
    let check = copies_unknown.then(|| quote!(const _: fn(&#name) -> #name = |value| *value;));
    quote!(#check)
}

/// Has rustc check that each field has the type that the table declares.
fn field_checks(owner: &impl ToTokens, fields: &[Field], origins: Origins) -> TokenStream {
    let check = |Field { name, line, ty, .. }: &Field| {
        origins.mark(
            name,
            *line,
            quote!(const _: fn(&#owner) -> *const #ty = |owner| &raw const owner.#name;),
        )
    };
    fields.iter().map(check).collect()
}
