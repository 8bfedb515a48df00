//! `mod bodies` and `mod semantics`: each opcode as rustc compiles it.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::origins::Origins;
use super::{reference, spec};
use crate::ir::{Int, Ty};
use crate::model::{Constant, Field, Model, Op, Properties};
use crate::tokens::number;

pub fn emit(model: &Model, origins: Origins) -> TokenStream {
    let declarations = &model.declarations;
    let (machine, primitives) = (&model.name, primitive_checks());
    let variants = model.ops.iter().map(|op| &op.variant);
    let value_types = declarations
        .value_types
        .iter()
        .map(|ty| origins.mark(&ty.name, ty.line, value_type_check(&ty.name)));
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
        .map(|(opcode, op)| origins.mark(&op.name, op.line, body(model, opcode, op)));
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

/// Has rustc check that each field has the type that the table declares.
fn field_checks(owner: &impl ToTokens, fields: &[Field], origins: Origins) -> TokenStream {
    let check = |Field { name, line, ty }: &Field| {
        origins.mark(
            name,
            *line,
            quote!(const _: fn(&#owner) -> *const #ty = |owner| &raw const owner.#name;),
        )
    };
    fields.iter().map(check).collect()
}

/// A site picks a register by the Rust type of an input or an output, so it sees only the bits of
/// a value type.
fn body(model: &Model, opcode: usize, op: &Op) -> TokenStream {
    let (machine, variant, semantics) = (&model.name, &op.variant, &op.rust);
    let variables = op
        .shape
        .variables()
        .into_iter()
        .enumerate()
        .map(|(index, ty)| {
            let index = number(index);
            quote!(type #ty = __vm::Moved<#index>;)
        });
    let immediates = op
        .shape
        .immediates
        .iter()
        .enumerate()
        .filter_map(|(position, immediate)| {
            let (name, ty, position) = (
                &immediate.name,
                immediate.kind.value_type(&model.declarations.pools)?,
                number(position),
            );
            Some(quote!(let #name: #ty = unsafe { __vm::Site::immediate(__site, #position) };))
        });
    let inputs = op
        .shape
        .inputs
        .iter()
        .enumerate()
        .filter_map(|(position, input)| {
            let (name, ty, position) = (
                input.name.as_ref()?,
                input.operand.single()?,
                number(position),
            );
            let input = quote!(unsafe { __vm::Site::input(__site, #position) });
            Some(match ty {
                Ty::Value(..) => quote!(let #name = <#ty as ::vm_core::Word>::from_bits(#input);),
                _ => quote!(let #name: #ty = #input;),
            })
        });
    let types = op.shape.output_types();
    let output = |(position, ty): (usize, &Ty)| {
        let position = number(position);
        let field = (types.len() > 1).then(|| quote!(.#position));
        let value = match ty {
            Ty::Value(..) => quote!(::vm_core::Word::to_bits(__output #field)),
            _ => quote!(__output #field),
        };
        quote!(unsafe { __vm::Site::output(__site, #position, #value) };)
    };
    let outputs: TokenStream = types.iter().enumerate().map(output).collect();
    let run = match op.can(Properties::FALLS_THROUGH) {
        true => {
            let ty = Ty::one_or_tuple(types);
            quote!(let __output: #ty = #semantics; #outputs __vm::Flow::Next)
        }
        // rustc proves that no path gets to the end.
        false => quote!(let __output: ::core::convert::Infallible = #semantics; match __output {}),
    };
    let doc = reference::paragraphs(&[
        &reference::prose(&op.doc),
        &format!("`{}`", reference::stack_effect(&op.shape)),
    ]);
    let (spec, opcode) = (spec::constant(opcode), number(opcode));
    // The inner function is safe, so that the table needs its own `unsafe`.
    quote! {
        #doc
        unsafe impl __vm::Body for super::bodies::#variant {
            type Machine = super::#machine;
            const OPCODE: u16 = #opcode;
            const SPEC: &'static ::vm_core::spec::OpSpec = &super::spec::#spec;

            #[inline(always)]
            unsafe fn run<__Site: __vm::Site>(site: &mut __Site) -> __vm::Flow {
                #[inline(always)]
                fn __semantics(__site: &mut impl __vm::Site) -> __vm::Flow {
                    #(#variables)*
                    #(#immediates)*
                    #(#inputs)*
                    #run
                }
                __semantics(site)
            }
        }
    }
}
