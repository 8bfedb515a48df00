//! Intrinsics, and raw loads and stores.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::writer::{Word, Writer, width, words_of};
use crate::ir::{Expr, Intrinsic, Kind, Ty};
use crate::tokens::number;

fn access(ty: &Ty) -> TokenStream {
    let name = match ty {
        Ty::Bool => "U8".to_owned(),
        Ty::Int(int) if int.bits() < 32 => int.name().to_uppercase(),
        Ty::Value(..) => "I64".to_owned(),
        _ => format!("{:?}", ty.slot()),
    };
    let name = format_ident!("{name}");
    quote!(__vm::Access::#name)
}

impl Writer<'_> {
    /// How a `ty` is moved through a raw pointer, and at what offset.
    fn raw_access(&mut self, ty: &Ty, offset: &TokenStream) -> (TokenStream, TokenStream) {
        if let Ty::Value(..) = ty {
            let message = format!(
                "to stand behind a pointer, a `{ty}` must be its 64 bits: `#[repr(transparent)]` over a `u64`"
            );
            self.run(quote!(
                const { ::core::assert!(::core::mem::size_of::<#ty>() == 8, #message) }
            ));
        }
        (access(ty), quote!(const { __vm::displacement(#offset) }))
    }

    pub(super) fn load(&mut self, offset: &TokenStream, base: &Expr, ty: &Ty) -> Ident {
        let base = self.word(base);
        let (access, offset) = self.raw_access(ty, offset);
        self.define(quote!(e.load(#access, #base, #offset)))
    }

    pub(super) fn store(&mut self, offset: &TokenStream, base: &Expr, value: &Expr) -> Vec<Word> {
        let (access, offset) = self.raw_access(&value.ty, offset);
        let (base, value) = (self.word(base), self.word(value));
        self.run(quote!(e.store(#access, #base, #offset, #value)));
        Vec::new()
    }

    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Expr],
        ty: &Ty,
    ) -> Option<Ident> {
        let values = self.arguments(args);
        let call = |name: &str, leading: Option<TokenStream>| {
            let (name, leading) = (format_ident!("{name}"), leading.into_iter());
            quote!(e.#name(#(#leading,)* #(#values),*))
        };
        let at = |position: usize| Some(quote::ToTokens::into_token_stream(number(position)));
        let call = match intrinsic {
            Intrinsic::Local(position) => call("local", at(position)),
            Intrinsic::SetLocal(position) => call("set_local", at(position)),
            Intrinsic::LocalAddress(position) => call("local_address", at(position)),
            Intrinsic::Env => call("env", None),
            Intrinsic::Jump(position) => call("jump", at(position)),
            Intrinsic::JumpTable(position) => call("jump_table", at(position)),
            Intrinsic::Ret => quote!(e.ret(&[#(#values),*])),
            Intrinsic::RetWindow => call("ret_window", None),
            Intrinsic::Trap(index) => call("trap", at(index as usize)),
            Intrinsic::Quicken(opcode) => call("quicken", at(opcode.into())),
            Intrinsic::Call { checked } => {
                let (name, callee) = (
                    if checked {
                        quote!(call_dynamic)
                    } else {
                        quote!(call)
                    },
                    &values[0],
                );
                let env = values.get(1).map_or(quote!(None), |env| quote!(Some(#env)));
                quote!(e.#name(#callee, #env))
            }
            Intrinsic::Accepts => call("accepts", None),
            Intrinsic::Assume => call("assume", None),
            Intrinsic::MemoryLoad => call("memory_load", Some(access(ty))),
            Intrinsic::MemoryStore => call("memory_store", Some(access(&args[2].ty))),
            Intrinsic::MemorySize => call("memory_size", None),
            Intrinsic::WindowAddress => call("window_address", None),
            Intrinsic::WindowLen => call("window_len", None),
            Intrinsic::OutputWindowLen => call("output_window_len", None),
            Intrinsic::WindowGet => {
                let width = width(ty);
                quote!(e.window_get(#(#values,)* #width))
            }
            Intrinsic::WindowSet => call("window_set", None),
            Intrinsic::HostAddress => call("host_address", None),
            Intrinsic::HostCall(index) => return self.host_call(index, &values),
        };
        if intrinsic.ends_path() || words_of(ty).is_empty() {
            self.run(call);
            return None;
        }
        let value = self.define(call);
        let is_slot = matches!(
            intrinsic,
            Intrinsic::Local(_) | Intrinsic::Env | Intrinsic::WindowGet
        );
        Some(if is_slot { self.view(value, ty) } else { value })
    }

    /// The window is lent out last, since another argument may assign to it or call the host.
    fn arguments(&mut self, args: &[Expr]) -> Vec<Ident> {
        let lends = |arg: &Expr| matches!(arg.kind, Kind::Intrinsic(Intrinsic::WindowAddress));
        let others: Vec<_> = args
            .iter()
            .map(|arg| (!lends(arg)).then(|| self.word(arg)))
            .collect();
        others
            .into_iter()
            .zip(args)
            .map(|(word, arg)| word.unwrap_or_else(|| self.word(arg)))
            .collect()
    }

    fn host_call(&mut self, index: usize, values: &[Ident]) -> Option<Ident> {
        let result = &self.model.declarations.host_functions[index].result;
        let (index, width) = (number(index), width(result));
        if result.is_word() {
            return Some(self.define(quote!(e.host_call(#index, &[#(#values),*], Some(#width)).expect("a width was given"))));
        }
        self.run(quote!(e.host_call(#index, &[#(#values),*], None)));
        if *result == Ty::Never {
            self.run(quote!(e.unreachable()));
        }
        None
    }
}
