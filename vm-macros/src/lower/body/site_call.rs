//! Each intrinsic as the Rust that a body runs.
//!
//! The table's own expressions never stand inside the `unsafe` blocks written here. Methods
//! are called by their paths, or a trait of the calling module could answer in their place.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Expr as Node;

use crate::ir::intrinsic::{Param, Safety};
use crate::ir::{Intrinsic, Ty};
use crate::model::Declarations;
use crate::tokens::number;

/// What the walk found out about a call to an intrinsic.
#[derive(Clone)]
pub struct SiteCall {
    pub intrinsic: Intrinsic,
    pub static_operand: Option<usize>,
    /// Those of the arguments that are values.
    pub types: Vec<Ty>,
    pub result: Ty,
    /// The position of the immediate that is its callee, if that makes the call safe.
    pub safe_callee: Option<usize>,
}

/// Leaves the body with the trap that has this number in the table.
pub fn trap_flow(index: usize) -> TokenStream {
    let index = number(index);
    quote!(return __vm::Flow::Trap(__vm::Fault::of_table(#index)))
}

impl SiteCall {
    /// The statements that stand for the call, whose arguments are `args`.
    pub fn statements(&self, args: &[&Node], declarations: &Declarations) -> Option<TokenStream> {
        let Self { types, result, .. } = self;
        let operand = self.static_operand.map(number);
        let out_of_bounds = quote!(return __vm::Flow::Trap(__vm::Fault::OUT_OF_BOUNDS));
        Some(match (self.intrinsic, args) {
            (Intrinsic::Local, _) => {
                quote!(unsafe { __vm::Site::local::<#result>(__site, #operand) })
            }
            (Intrinsic::LocalAddress, _) => {
                quote!(unsafe { __vm::Site::local_address(__site, #operand) as #result })
            }
            (Intrinsic::Env, _) => {
                quote!(<#result as ::vm_core::Word>::from_bits(unsafe { __vm::Site::env(__site) }))
            }
            (Intrinsic::Jump, _) => quote!(return __vm::Flow::Jump(#operand)),
            (Intrinsic::JumpTable, [_, index]) => {
                quote!(return __vm::Flow::JumpTable { immediate: #operand, index: #index })
            }
            (Intrinsic::Ret, values) => {
                let names: Vec<_> = (0..values.len())
                    .map(|position| format_ident!("__result{position}"))
                    .collect();
                let positions = (0..values.len()).map(number);
                quote! {
                    #(let #names: #types = #values;)*
                    #(unsafe { __vm::Site::result(__site, #positions, #names) };)*
                    return __vm::Flow::Return
                }
            }
            (Intrinsic::RetWindow, _) => quote!(return __vm::Flow::Return),
            (Intrinsic::Trap, _) => trap_flow(self.static_operand?),
            (Intrinsic::Assume, [condition]) => quote!(::core::hint::assert_unchecked(#condition)),
            (Intrinsic::Call | Intrinsic::CallDynamic, [callee, _, env @ ..]) => {
                let (callee, env) = (self.callee(callee), env_bits(env.first(), declarations));
                let check = (self.intrinsic == Intrinsic::CallDynamic).then(|| {
                    quote!(if !unsafe { __vm::accepts(__site, __callee) } {
                        return __vm::Flow::Trap(__vm::Fault::SIGNATURE_MISMATCH);
                    })
                });
                quote! {
                    let __callee = #callee;
                    let __env = #env;
                    #check
                    return __vm::Flow::Call { callee: __callee, env: __env }
                }
            }
            (Intrinsic::Accepts, [callee]) => {
                let callee = self.callee(callee);
                quote!(let __callee = #callee; unsafe { __vm::accepts(__site, __callee) })
            }
            (Intrinsic::MemoryLoad, [address, offset]) => quote! {
                let (__address, __offset) = (#address, #offset);
                let ::core::option::Option::Some(__loaded) = (unsafe { __vm::load::<#result>(__site, __address, __offset) }) else { #out_of_bounds };
                __loaded
            },
            (Intrinsic::MemoryStore, [address, offset, value]) => {
                let ty = &types[2];
                quote! {
                    let (__address, __offset, __value) = (#address, #offset, #value);
                    if !unsafe { __vm::store::<#ty>(__site, __address, __offset, __value) } { #out_of_bounds; }
                }
            }
            (Intrinsic::MemorySize, _) => quote!(unsafe { __vm::Site::memory(__site).1 }),
            _ => self.method_call(args),
        })
    }

    /// Calls the site's method of the intrinsic's name, with the static operand and the values.
    fn method_call(&self, args: &[&Node]) -> TokenStream {
        let definition = self.intrinsic.definition();
        let (names, values): (Vec<_>, Vec<&Node>) = (definition.params.iter().zip(args))
            .filter(|((_, param), _)| matches!(param, Param::Value(_)))
            .map(|((name, _), value)| (format_ident!("__{name}"), value))
            .unzip();
        let (method, types) = (format_ident!("{}", self.intrinsic.method()), &self.types);
        let operand = self.static_operand.map(number).into_iter();
        let call = quote!(__vm::Site::#method(__site, #(#operand,)* #(#names),*));
        // The method is `unsafe`, so without this block rustc asks the table for one.
        let call = match definition.safety {
            Safety::Always => quote!(unsafe { #call }),
            _ => call,
        };
        quote!(#(let #names: #types = #values;)* #call)
    }

    fn callee(&self, written: &Node) -> TokenStream {
        match self.safe_callee.map(number) {
            Some(position) => quote!(unsafe { __vm::Site::immediate(__site, #position) }),
            None => quote!(__vm::live_entry(#written)),
        }
    }
}

/// The bits of a callee's environment.
fn env_bits(given: Option<&&Node>, declarations: &Declarations) -> TokenStream {
    let (ty, value) = match (&declarations.env, given) {
        (Some(ty), Some(value)) => (ty, *value),
        (Some(ty @ Ty::Value(index, _)), None) => {
            (ty, &declarations.value_types[usize::from(*index)].default)
        }
        _ => return quote!(0),
    };
    quote!(<#ty as ::vm_core::Word>::to_bits(#value))
}
