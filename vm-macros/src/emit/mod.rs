//! Writes the Rust that a model stands for. Nothing here can fail.
//!
//! The public items go into the calling module, and all else into one private `mod generated`.

mod api;
mod bodies;
mod body;
mod build;
mod enums;
mod explanations;
mod host;
mod interpreters;
mod native;
mod origins;
mod reference;
mod self_test;
mod spec;

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Model;
pub use build::build_items;
pub use interpreters::Profile;
pub use origins::{Audience, Shadowing};
use origins::{Origins, Written};

pub fn machine(model: &Model, profile: &Profile, audience: Audience) -> TokenStream {
    let origins = Origins { model, audience };
    let name = &model.name;
    let (host, driver_thunks) = (host::static_type(model), host::driver_thunks(model));
    let enums = model
        .declarations
        .enums()
        .map(|it| Written::new(&it.name, it.line, enums::definition(it)));
    let enums = origins.show("enums", enums);
    let vectors = model
        .declarations
        .pairs()
        .filter(|it| it.ty.is_vector())
        .map(|it| {
            let (name, doc) = (
                &it.name,
                reference::paragraphs(&[&reference::prose(&it.doc), "It takes two slots."]),
            );
            quote!(#doc pub type #name = ::vm_core::Vector;)
        });
    let continuations: Vec<_> = model
        .continuations()
        .iter()
        .map(|(_, it)| body::continuation_type(it))
        .collect();
    let steps: Vec<_> = model
        .ops
        .iter()
        .map(|op| &op.variant)
        .filter(|_| model.declarations.switches.debuggable)
        .collect();
    let (api, host_trait) = (api::emit(model), host::emit_trait(model));
    let (bodies, spec, thunks) = (
        bodies::emit(model, origins),
        spec::emit(model, origins),
        host::emit_thunks(model),
    );
    let (interpreters, self_test) = (interpreters::emit(model, profile), self_test::emit(model));
    let on_error = match model
        .declarations
        .on_error
        .map(|index| &model.declarations.host_functions[index].name)
    {
        Some(name) => quote!(Some(thunks::#name)),
        None => quote!(None),
    };
    let generated = |native| {
        quote! {
            pub(super) static GENERATED: ::vm_core::__private::Generated = ::vm_core::__private::Generated {
                spec: &spec::MACHINE,
                host_thunks: thunks::__ALL,
                on_error: #on_error,
                #driver_thunks
                continuations: &[#(::vm_core::__private::detached::<bodies::#continuations>),*],
                steps: &[#(::vm_core::__private::detached::<bodies::#steps>),*],
                explanations: EXPLANATIONS,
                engines: &::vm_core::__private::EngineTables {
                    interpreters: &INTERPRETERS,
                    #native
                },
            };
        }
    };
    let (with_native, portable) = (
        generated(quote!(native: &emitters::NATIVE,)),
        generated(quote!()),
    );
    let (emitters, backend) = (
        native::emit(model, origins),
        crate::select::backend(model.declarations.has_vectors()),
    );
    let explanations = match audience {
        Audience::Rustc(_) => explanations::text(model),
        Audience::Person => String::new(),
    };
    let engines = match audience {
        Audience::Rustc(_) => quote!(
            ::vm_core::__if_native! { { #emitters #backend #with_native } else { #portable } }
        ),
        Audience::Person => quote!(#emitters #backend #with_native),
    };
    quote! {
        #enums
        #(#vectors)*
        #api
        #host_trait

        unsafe impl ::vm_core::Machine for #name {
            type Host = #host;
            const SPEC: &'static ::vm_core::spec::MachineSpec = &generated::spec::MACHINE;

            #[inline]
            fn generated() -> &'static dyn ::core::any::Any {
                &generated::GENERATED
            }
        }

        #[allow(warnings, unreachable_code, clippy::all)]
        mod generated {
            use super::#name;

            const EXPLANATIONS: &::core::primitive::str = #explanations;

            #spec
            #bodies
            #thunks
            #interpreters
            #engines
            #self_test
        }

    }
}
