//! `mod bodies` and `mod semantics`: each opcode as rustc compiles it.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::body::{self, continuation_type};
use super::origins::{Origins, Written};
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
        Written::new(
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
         }| { Written::new(name, *line, quote!(pub(super) const #name: #ty = #value;)) },
    );
    let layouts = declarations
        .layouts
        .iter()
        .flat_map(|layout| field_checks(&layout.name, &layout.fields));
    let host_fields = field_checks(&quote!(__Host), &declarations.host_fields);
    let pools = declarations.pools.iter().filter_map(|pool| {
        let ty = pool.element.as_ref()?;
        Some(Written::new(
            &pool.name,
            pool.line,
            quote!(const _: ::core::marker::PhantomData<#ty> = ::core::marker::PhantomData;),
        ))
    });
    let helpers = model.helpers.iter().map(|helper| {
        let function = &helper.rust;
        Written::new(
            &helper.name,
            helper.line,
            quote!(#[inline(always)] #function),
        )
        .linted(true)
    });
    let bodies = model.ops.iter().enumerate().map(|(opcode, op)| {
        // Any other is cut up, or stands for a row that is linted already.
        let is_linted =
            opcode < model.row_count && op.parts.is_empty() && op.continuations.is_empty();
        Written::new(&op.name, op.line, body::opcode(model, opcode, op)).linted(is_linted)
    });
    let declared = value_types
        .chain(constants)
        .chain(layouts)
        .chain(host_fields)
        .chain(pools);
    let (written, levels) = (
        origins.show("rows", declared.chain(helpers).chain(bodies)),
        origins.lint_levels(),
    );
    quote! {
        /// A type for each opcode, which implements `Body`.
        mod bodies {
            #(pub struct #variants;)*
        }

        /// The table's Rust, which sees what the calling module sees.
        #levels
        mod semantics {
            pub(super) use super::super::*;
            pub(super) use ::vm_core::{Entry, Word as _, __private as __vm, __private::Float as _};

            /// The host as the Vm holds it. The table's names could give its spelling another meaning.
            pub(super) type __Host = <super::#machine as ::vm_core::Machine>::Host;

            #primitives
            #written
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
fn field_checks(owner: &impl ToTokens, fields: &[Field]) -> Vec<Written> {
    let check = |Field { name, line, ty, .. }: &Field| {
        Written::new(
            name,
            *line,
            quote!(const _: fn(&#owner) -> *const #ty = |owner| &raw const owner.#name;),
        )
    };
    fields.iter().map(check).collect()
}
