//! Intrinsics, calls to the host, and raw loads and stores.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::writer::{Scalar, Writer, width};
use crate::ir::intrinsic::{Param, Type};
use crate::ir::{Expr, Intrinsic, Kind, Ty};
use crate::tokens::{number, optional};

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
        let base = self.scalar(base);
        let (access, offset) = self.raw_access(ty, offset);
        self.define(quote!(e.load(#access, #base, #offset)))
    }

    pub(super) fn store(&mut self, offset: &TokenStream, base: &Expr, value: &Expr) -> Vec<Scalar> {
        let (access, offset) = self.raw_access(&value.ty, offset);
        let (base, value) = (self.scalar(base), self.scalar(value));
        self.run(quote!(e.store(#access, #base, #offset, #value)));
        Vec::new()
    }

    /// Calls the emitter's method for `intrinsic` with its static operand, how the memory holds
    /// its type argument, its values, and the width of an element that it gives.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        static_operand: Option<usize>,
        args: &[Expr],
        ty: &Ty,
    ) -> Option<Ident> {
        let definition = intrinsic.definition();
        let mut stored = (definition.result == Type::Stored).then_some(ty);
        let mut values = self.scalars(args).into_iter().zip(args);
        let mut arguments = Vec::new();
        for (_, param) in definition.params {
            match param {
                Param::Value(_) | Param::Callee => {
                    let (value, arg) = values.next()?;
                    arguments.push(quote!(#value));
                    if *param == Param::Value(Type::Stored) {
                        stored = Some(&arg.ty);
                    }
                }
                Param::Env => arguments.push(optional(values.next().map(|(env, _)| env))),
                Param::Results => {
                    let results = values.by_ref().map(|(value, _)| value);
                    arguments.push(quote!(&[#(#results),*]));
                }
                _ => {}
            }
        }
        let arguments = (static_operand.map(|operand| number(operand).into_token_stream()))
            .into_iter()
            .chain(stored.map(access))
            .chain(arguments)
            .chain((definition.result == Type::Element).then(|| width(ty)));
        let method = format_ident!("{}", intrinsic.method());
        let call = quote!(e.#method(#(#arguments),*));
        if matches!(definition.result, Type::Never | Type::Unit) {
            self.run(call);
            return None;
        }
        let value = self.define(call);
        let is_slot = matches!(definition.result, Type::Local | Type::Env | Type::Element);
        Some(if is_slot {
            self.narrow(value, ty)
        } else {
            value
        })
    }

    /// The window is lent out last, since another argument may assign to it or call the host.
    fn host_arguments(&mut self, args: &[Expr]) -> Vec<Ident> {
        let lends = |arg: &Expr| matches!(arg.kind, Kind::Intrinsic(Intrinsic::WindowAddress, _));
        let others: Vec<_> = args
            .iter()
            .map(|arg| (!lends(arg)).then(|| self.scalar(arg)))
            .collect();
        others
            .into_iter()
            .zip(args)
            .map(|(scalar, arg)| scalar.unwrap_or_else(|| self.scalar(arg)))
            .collect()
    }

    pub(super) fn host_call(&mut self, index: usize, args: &[Expr]) -> Option<Ident> {
        let values = self.host_arguments(args);
        let result = &self.model.host_result(index);
        let (index, width) = (
            number(index),
            optional(result.is_word().then(|| width(result))),
        );
        let call = quote!(e.host_call(#index, &[#(#values),*], #width));
        if result.is_word() {
            return Some(self.define(quote!(#call.expect("a width was given"))));
        }
        self.run(call);
        if *result == Ty::Never {
            self.run(quote!(e.unreachable()));
        }
        None
    }
}
