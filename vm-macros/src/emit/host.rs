//! The `Host` trait, and the thunks through which engines call it.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::reference;
use crate::ir::Ty;
use crate::model::{Accessor, HostFunction, Model};
use crate::tokens::number;

pub fn emit_trait(model: &Model) -> TokenStream {
    let (machine, declarations) = (&model.name, &model.declarations);
    if declarations.host.is_none() {
        return quote!();
    }
    let error = declarations
        .error
        .as_ref()
        .map_or(quote!(::vm_core::Error), |error| quote!(#error));
    let functions = declarations.host_functions.iter().map(|function| {
        let HostFunction { name, result, .. } = function;
        let params = function.params.iter().map(|(name, ty)| quote!(#name: #ty));
        let result = match function.fallible {
            true => quote!(-> ::core::result::Result<#result, #error>),
            false if *result == Ty::UNIT => quote!(),
            false => quote!(-> #result),
        };
        let doc = reference::host_function(function);
        quote! {
            #doc
            fn #name(cx: &mut ::vm_core::HostContext<'_, #machine> #(, #params)*) #result;
        }
    });
    let doc = format!(
        " What the opcodes of [`{machine}`] ask of its host, whose type implements this trait."
    );
    quote! {
        #[doc = #doc]
        #[allow(clippy::too_many_arguments)]
        pub trait Host {
            #(#functions)*
        }
    }
}

pub fn emit_thunks(model: &Model) -> TokenStream {
    let functions = &model.declarations.host_functions;
    let (accessor_names, accessors): (Vec<_>, Vec<_>) = (functions.len()..)
        .zip(&model.accessors)
        .map(|(index, accessor)| accessor_thunk(model, index, accessor))
        .unzip();
    let names = functions
        .iter()
        .map(|function| &function.name)
        .chain(&accessor_names);
    let thunks = functions
        .iter()
        .enumerate()
        .map(|(index, function)| thunk(model, index, function));
    quote! {
        /// The host's functions, as engines call them.
        mod thunks {
            use super::semantics::*;
            use __vm::IntoError as _;

            pub const __ALL: &[__vm::HostThunk] = &[#(#names),*];

            #(#thunks)*
            #(#accessors)*
        }
    }
}

fn accessor_thunk(model: &Model, index: usize, accessor: &Accessor) -> (Ident, TokenStream) {
    let Accessor { path, ty, writes } = accessor;
    let (machine, name, result) = (
        &model.name,
        format_ident!("__accessor_{index}"),
        accessor.result(),
    );
    let value = writes.then(|| quote!(= <#ty as ::vm_core::Word>::from_bits(__words[0])));
    let index = number(index);
    let thunk = quote! {
        pub unsafe extern "C" fn #name(__context: *mut __vm::Context) -> __vm::Status {
            unsafe {
                __vm::call_host::<super::#machine, #result>(__context, #index, |__cx, __words| {
                    ::core::result::Result::Ok(::vm_core::HostContext::host_mut(__cx) #(.#path)* #value)
                })
            }
        }
    };
    (name, thunk)
}

fn thunk(model: &Model, index: usize, function: &HostFunction) -> TokenStream {
    let (machine, name) = (&model.name, &function.name);
    // Nothing else looks at a window while the host runs, unless a collector does.
    let is_traced = model.declarations.value_types.iter().any(|ty| ty.traced);
    let is_slice = |(_, ty): &&(_, Ty)| matches!(ty, Ty::Slice { .. });
    let is_exclusive = !is_traced && function.params.iter().filter(is_slice).count() == 1;

    let (mut before, mut args, mut after) = (Vec::new(), Vec::new(), Vec::new());
    let mut words = (0..).map(number).map(|position| quote!(__words[#position]));
    for (name, ty) in &function.params {
        let word = words.next();
        let Ty::Slice { mutable, of } = ty else {
            args.push(quote!(<#ty as ::vm_core::Word>::from_bits(#word)));
            continue;
        };
        let (len, window) = (words.next(), format_ident!("__window_{}", name));
        before.push(quote!(let #window = __vm::Window::new(#word, #len);));
        if is_exclusive && **of == Ty::U64 {
            args.push(quote!(#window.slots()));
        } else {
            let copy = format_ident!("__copy_of_{}", name);
            before.push(quote!(let mut #copy = __vm::Window::read::<#of>(&#window);));
            args.push(quote!(&mut #copy));
            after.extend(mutable.then(|| quote!(#window.write(&#copy);)));
        }
    }
    let result = match (function.fallible, &function.result) {
        (false, _) => quote!(::core::result::Result::Ok(__result)),
        (true, Ty::Never) => quote!(
            __result
                .map(::core::mem::drop)
                .map_err(|error| __vm::Failure(error).into_error())
        ),
        (true, _) => quote!(__result.map_err(|error| __vm::Failure(error).into_error())),
    };
    let index = number(index);
    let word = if function.result == Ty::Never {
        &Ty::UNIT
    } else {
        &function.result
    };
    quote! {
        pub unsafe extern "C" fn #name(__context: *mut __vm::Context) -> __vm::Status {
            unsafe {
                __vm::call_host::<super::#machine, #word>(__context, #index, |__cx, __words| {
                    #(#before)*
                    let __result = <__Host as super::super::Host>::#name(__cx #(, #args)*);
                    #(#after)*
                    #result
                })
            }
        }
    }
}
