//! Writes the Rust that a model stands for. Nothing here can fail.
//!
//! The public items go into the calling module, and all else into one private `mod generated`.

mod api;
mod bodies;
mod host;
pub mod interpreters;
mod native;
mod reference;
mod self_test;
mod spec;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::model::Model;
use crate::snippet::number;
pub use spec::effects;

/// Who the code is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Rustc,
    /// It is not wrapped in macros, so that it can be formatted.
    Person,
}

pub fn machine(model: &Model, reader: Reader) -> TokenStream {
    let origins = Origins { model, reader };
    let name = &model.name;
    let host = model
        .declarations
        .host
        .as_ref()
        .map_or(quote!(()), |host| quote!(#host));
    let (api, host_trait) = (api::emit(model), host::emit_trait(model));
    let (bodies, spec, thunks) = (
        bodies::emit(model, origins),
        spec::emit(model, origins),
        host::emit_thunks(model),
    );
    let (interpreters, self_test) = (interpreters::emit(model), self_test::emit(model));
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
                host_thunks: thunks::ALL,
                on_error: #on_error,
                sources: spec::SOURCES,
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
    let (emitters, backend) = (native::emit(model, origins), crate::select::backend());
    let engines = match reader {
        Reader::Rustc => quote!(
            ::vm_core::__if_native! { { #emitters #backend #with_native } else { #portable } }
        ),
        Reader::Person => quote!(#emitters #backend #with_native),
    };
    quote! {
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

        #[allow(warnings, clippy::all)]
        mod generated {
            use super::#name;

            #spec
            #bodies
            #thunks
            #interpreters
            #engines
            #self_test
        }

    }
}

/// Lets rustc's errors say which line of the table they are about.
#[derive(Clone, Copy)]
struct Origins<'a> {
    model: &'a Model,
    reader: Reader,
}

impl Origins<'_> {
    /// rustc can't point into the table, but it names the macro that an error comes from.
    fn mark(self, name: &impl ToString, line: usize, items: TokenStream) -> TokenStream {
        if self.reader == Reader::Person {
            return items;
        }
        let file = self
            .model
            .file
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default();
        let file = file.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        let file = file.trim_start_matches(|character: char| character.is_ascii_digit());
        let origin = format_ident!(
            "{file}_line_{line}_{}",
            name.to_string().trim_start_matches("r#")
        );
        quote!(::vm_core::__origin! { #origin { #items } })
    }
}

/// Items, laid out as a person would.
pub fn format(items: TokenStream) -> String {
    match syn::parse2(items.clone()) {
        Ok(file) => prettyplease::unparse(&file),
        Err(_) => items.to_string(),
    }
}

pub fn format_statements(statements: TokenStream) -> String {
    let function = format(quote!(fn f() { #statements }));
    let body = function
        .trim_end()
        .trim_start_matches("fn f() {")
        .strip_suffix('}')
        .unwrap_or_default();
    body.lines()
        .map(|line| line.strip_prefix("    ").unwrap_or(line))
        .collect::<Vec<_>>()
        .join("\n")
}
