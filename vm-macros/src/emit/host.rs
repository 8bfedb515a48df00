//! The `Host` trait, and the thunks through which engines call it.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;

use super::origins::{Audience, Origins};
use super::reference;
use crate::ir::Ty;
use crate::model::{Accessor, Effects, Field, HostFunction, Model, Switches};
use crate::tokens::{number, optional};

/// The host's type as `Machine::Host` has it, with `'static` for each lifetime.
pub fn static_type(model: &Model) -> TokenStream {
    let (host, lifetimes) = (&model.declarations.host, &model.declarations.host_lifetimes);
    match host {
        None => quote!(()),
        Some(host) if lifetimes.is_empty() => quote!(#host),
        Some(host) => {
            struct Erase<'a>(&'a [syn::Lifetime]);
            impl VisitMut for Erase<'_> {
                fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
                    if self.0.contains(lifetime) {
                        *lifetime = syn::parse_quote!('static);
                    }
                }
            }
            let mut host = host.clone();
            Erase(lifetimes).visit_type_mut(&mut host);
            quote!(#host)
        }
    }
}

/// The `HostKind` that thunks use.
fn kind(model: &Model) -> TokenStream {
    if model.declarations.host_lifetimes.is_empty() {
        quote!(::vm_core::Owned)
    } else {
        quote!(__Host)
    }
}

/// Generated code takes every lifetime of the host for `'static`. That is sound if the host's functions
/// are written for any, and no field that rows see names one.
fn borrowing(model: &Model) -> TokenStream {
    let (machine, declarations) = (&model.name, &model.declarations);
    let (host, lifetimes) = (&declarations.host, &declarations.host_lifetimes);
    // rustc's own words for these mistakes don't state the rule, so the name of the macro does.
    let origins = Origins {
        model,
        audience: Audience::Rustc(None),
    };
    let fields = declarations
        .host_fields
        .iter()
        .map(|Field { name, line, .. }| {
            let check = quote! {
                const _: () = {
                    fn check<#(#lifetimes),*>(host: &mut #host) {
                        ::vm_core::__private::outlives_all(&mut host.#name);
                    }
                };
            };
            origins.mark(&format_ident!("{name}_must_name_no_lifetime"), *line, check)
        });
    quote! {
        unsafe impl<#(#lifetimes),*> ::vm_core::HostKind<#machine> for #host {
            type Host = Self;
        }

        #[allow(warnings, clippy::all)]
        const _: () = {
            #(#fields)*
            ::vm_core::__origin! {
                host_must_be_implemented_for_any_lifetime {
                    fn check<#(#lifetimes),*>(host: #host) -> impl Host + use<#(#lifetimes),*> {
                        host
                    }
                }
            }
        };
    }
}

/// The functions that the keys of `[machine]` ask of the host.
fn driver_functions(model: &Model, context: &TokenStream, error: &TokenStream) -> TokenStream {
    let (
        Switches {
            catch_errors,
            on_throw,
            debuggable,
            ..
        },
        exception,
    ) = (model.declarations.switches, &model.declarations.exception);
    let to_exception = catch_errors.then(|| {
        quote! {
            /// The exception that a handler gets for a trap or an error, or `None` if no handler is to catch it.
            fn to_exception(cx: #context, error: &::vm_core::Error) -> ::core::option::Option<#exception>;
        }
    });
    let on_throw = on_throw.then(|| {
        quote! {
            /// Runs where an exception is thrown, before any call ends, and gives what is thrown in its place.
            fn on_throw(cx: #context, exception: #exception) -> #exception;
        }
    });
    let hook = debuggable.then(|| {
        quote! {
            /// Runs for each event that hooks and breakpoints ask for. An error is raised in the innermost call.
            fn hook(cx: #context, event: ::vm_core::Event) -> ::core::result::Result<(), #error> {
                let _ = (cx, event);
                ::core::result::Result::Ok(())
            }
        }
    });
    quote!(#to_exception #on_throw #hook)
}

/// The fields of `Generated` for those functions.
pub fn driver_thunks(model: &Model) -> TokenStream {
    let Switches {
        catch_errors,
        on_throw,
        debuggable,
        ..
    } = model.declarations.switches;
    let [to_exception, on_throw, hook] = [
        (catch_errors, quote!(__to_exception)),
        (on_throw, quote!(__on_throw)),
        (debuggable, quote!(__hook)),
    ]
    .map(|(is_on, name)| optional(is_on.then(|| quote!(thunks::#name))));
    quote!(to_exception: #to_exception, on_throw: #on_throw, hook: #hook,)
}

fn define_driver_thunks(model: &Model) -> TokenStream {
    let (machine, kind, host) = (
        &model.name,
        kind(model),
        quote!(<__Host as super::super::Host>),
    );
    let Switches {
        catch_errors,
        on_throw,
        debuggable,
        ..
    } = model.declarations.switches;
    let hook = quote!(|__cx, __event| #host::hook(__cx, __event).map_err(|error| __vm::Failure(error).into_error()));
    let thunks = [
        (
            catch_errors,
            quote!(__to_exception),
            quote!(call_to_exception::<super::#machine, #kind, _>(__context, #host::to_exception)),
        ),
        (
            on_throw,
            quote!(__on_throw),
            quote!(call_on_throw::<super::#machine, #kind, _>(__context, #host::on_throw)),
        ),
        (
            debuggable,
            quote!(__hook),
            quote!(call_hook::<super::#machine, #kind>(__context, #hook)),
        ),
    ];
    let define = |(_, name, call)| quote!(pub unsafe extern "C" fn #name(__context: *mut __vm::Context) -> __vm::Status { unsafe { __vm::#call } });
    thunks
        .into_iter()
        .filter(|thunk| thunk.0)
        .map(define)
        .collect()
}

pub fn emit_trait(model: &Model) -> TokenStream {
    let (machine, declarations) = (&model.name, &model.declarations);
    if declarations.host.is_none() {
        return quote!();
    }
    let error = declarations
        .error
        .as_ref()
        .map_or(quote!(::vm_core::Error), |error| quote!(#error));
    let (context, bounds, borrowing) = match declarations.host_lifetimes[..] {
        [] => (
            quote!(&mut ::vm_core::HostContext<'_, #machine>),
            quote!(),
            quote!(),
        ),
        _ => (
            quote!(&mut ::vm_core::HostContext<'_, #machine, Self>),
            quote!(: ::vm_core::HostKind<#machine, Host = Self> + Sized),
            borrowing(model),
        ),
    };
    let driver_functions = driver_functions(model, &context, &error);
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
            fn #name(cx: #context #(, #params)*) #result;
        }
    });
    let doc = format!(
        " What the opcodes of [`{machine}`] ask of its host, whose type implements this trait."
    );
    quote! {
        #[doc = #doc]
        #[allow(clippy::too_many_arguments)]
        pub trait Host #bounds {
            #(#functions)*
            #driver_functions
        }

        #borrowing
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
    let driver_thunks = define_driver_thunks(model);
    quote! {
        /// The host's functions, as engines call them.
        mod thunks {
            use super::semantics::*;
            use __vm::IntoError as _;

            pub const __ALL: &[__vm::HostThunk] = &[#(#names),*];

            #(#thunks)*
            #(#accessors)*
            #driver_thunks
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
    let value = writes.then(|| quote!(= <#ty as ::vm_core::Word>::from_bits(__words.get(0))));
    let (index, kind) = (number(index), kind(model));
    let thunk = quote! {
        pub unsafe extern "C" fn #name(__context: *mut __vm::Context) -> __vm::Status {
            unsafe {
                __vm::call_host::<super::#machine, #kind, #result>(__context, #index, |__cx, __words| {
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
    let mut words = (0..)
        .map(number)
        .map(|position| quote!(__words.get(#position)));
    for (name, ty) in &function.params {
        let word = words.next();
        if ty.is_pair() {
            let (payload, value) = (words.next(), format_ident!("__value_{}", name));
            before.push(
                quote!(let #value = <#ty as ::vm_core::SlotValue>::from_slots([#word, #payload]);),
            );
            args.push(quote!(#value));
            continue;
        }
        let Ty::Slice { mutable, of } = ty else {
            args.push(quote!(<#ty as ::vm_core::Word>::from_bits(#word)));
            continue;
        };
        let (len, window) = (words.next(), format_ident!("__window_{}", name));
        before.push(quote!(let #window = __vm::Window::new(#word, #len);));
        let is_collected =
            model.declarations.is_traced(of) && function.effects.contains(Effects::COLLECTS);
        if is_collected && (of.is_enum() || model.declarations.moves(of)) {
            let (lent, copy) = (
                format_ident!("__lent_{}", name),
                format_ident!("__copy_of_{}", name),
            );
            before.push(quote!(let mut #copy = __vm::Window::lend::<#of>(&#window);));
            before
                .extend(mutable.then(|| quote!(let #lent = ::core::clone::Clone::clone(&#copy);)));
            args.push(quote!(&mut #copy));
            after
                .extend(mutable.then(|| quote!(__vm::Window::take_back(#window, &#lent, &#copy);)));
        } else if of.is_enum() {
            args.push(quote!(__vm::Window::enums::<#of>(&#window)));
        } else if is_exclusive && **of == Ty::U64 {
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
    let (index, kind) = (number(index), kind(model));
    let word = if function.result == Ty::Never {
        &Ty::UNIT
    } else {
        &function.result
    };
    quote! {
        pub unsafe extern "C" fn #name(__context: *mut __vm::Context) -> __vm::Status {
            unsafe {
                __vm::call_host::<super::#machine, #kind, #word>(__context, #index, |__cx, __words| {
                    #(#before)*
                    let __result = <__Host as super::super::Host>::#name(__cx #(, #args)*);
                    #(#after)*
                    #result
                })
            }
        }
    }
}
