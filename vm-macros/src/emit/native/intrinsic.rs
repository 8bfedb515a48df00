//! Intrinsics, calls to the host, and raw loads and stores.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::writer::{Scalar, Writer, scalar_types, undefined, width};
use crate::ir::intrinsic::{Param, Type};
use crate::ir::{Expr, Intrinsic, Kind, Region, Ty};
use crate::model::Run;
use crate::tokens::{number, optional, slot_types};

fn access(ty: &Ty) -> TokenStream {
    let name = match ty {
        Ty::Bool => "U8".to_owned(),
        Ty::Int(int) if int.bits() < 32 => int.name().to_uppercase(),
        Ty::Value(..) | Ty::Enum(_) => "I64".to_owned(),
        Ty::Vector(_) => "V128".to_owned(),
        _ => format!("{:?}", ty.slot()),
    };
    let name = format_ident!("{name}");
    quote!(__vm::Access::#name)
}

fn named(region: Region) -> Option<TokenStream> {
    match region {
        Region::Any => None,
        Region::Field(number) => Some(quote!(__vm::Region::Field(#number))),
        Region::UniqueField(number) => Some(quote!(__vm::Region::UniqueField(#number))),
    }
}

impl Writer<'_> {
    /// How each slot of a `ty` is moved through a raw pointer, and at what offset.
    fn raw_accesses(&mut self, ty: &Ty, offset: &TokenStream) -> Vec<(TokenStream, TokenStream)> {
        if let Ty::Value(..) = ty {
            let message = format!(
                "to stand behind a pointer, a `{ty}` must be its 64 bits: `#[repr(transparent)]` over a `u64`"
            );
            self.run(quote!(
                const { ::core::assert!(::core::mem::size_of::<#ty>() == 8, #message) }
            ));
        }
        let offsets = [quote!(#offset), quote!(#offset + 8)]
            .into_iter()
            .take(scalar_types(ty).len());
        offsets
            .map(|offset| (access(ty), quote!(const { __vm::displacement(#offset) })))
            .collect()
    }

    pub(super) fn load(
        &mut self,
        (offset, region): (&TokenStream, Region),
        base: &Expr,
        ty: &Ty,
    ) -> Vec<Scalar> {
        let base = self.scalar(base);
        let places = self.raw_accesses(ty, offset);
        places
            .into_iter()
            .map(|(access, offset)| {
                Scalar::Named(self.define(match named(region) {
                    Some(region) => quote!(e.load_in(#region, #access, #base, #offset)),
                    None => quote!(e.load(#access, #base, #offset)),
                }))
            })
            .collect()
    }

    pub(super) fn store(
        &mut self,
        (offset, region): (&TokenStream, Region),
        base: &Expr,
        value: &Expr,
    ) -> Vec<Scalar> {
        let places = self.raw_accesses(&value.ty, offset);
        let (base, words) = (self.scalar(base), self.words(value));
        for ((access, offset), word) in places.into_iter().zip(words) {
            self.run(match named(region) {
                Some(region) => quote!(e.store_in(#region, #access, #base, #offset, #word)),
                None => quote!(e.store(#access, #base, #offset, #word)),
            });
        }
        Vec::new()
    }

    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        static_operand: Option<usize>,
        args: &[Expr],
        ty: &Ty,
    ) -> Vec<Scalar> {
        if let Some(scalars) = self.enum_intrinsic(intrinsic, static_operand, args, ty) {
            return scalars;
        } else if let Some(change) = intrinsic.atomic_change() {
            let found = self.atomic(&change, static_operand, args, ty);
            return Vec::from_iter((*ty != Ty::UNIT).then_some(Scalar::Named(found)));
        }
        match intrinsic {
            Intrinsic::Throw | Intrinsic::Rethrow => {
                let (words, is_rethrow) = (self.words(&args[0]), intrinsic == Intrinsic::Rethrow);
                self.run(quote!(e.throw(&[#(#words),*], #is_rethrow)));
            }
            Intrinsic::ColdPath => self.run(quote!(e.cold_path())),
            Intrinsic::AwaitCall => {
                self.call(intrinsic, args);
                return undefined(ty);
            }
            Intrinsic::Resume | Intrinsic::Suspend => {
                self.switch_fibers(args, ty);
                return undefined(ty);
            }
            Intrinsic::Ret => {
                let slots = |arg: &Expr| {
                    let scalars = self.value(arg);
                    self.in_slots(scalars, &arg.ty)
                };
                let slots: Vec<_> = args.iter().flat_map(slots).collect();
                self.run(quote!(e.ret(&[#(#slots),*])));
            }
            _ if intrinsic.definition().takes(Param::Env) => self.call(intrinsic, args),
            _ => {
                return Vec::from_iter(
                    self.method(intrinsic, static_operand, args, ty)
                        .map(Scalar::Named),
                );
            }
        }
        Vec::new()
    }

    fn atomic(&mut self, change: &str, memory: Option<usize>, args: &[Expr], ty: &Ty) -> Ident {
        let (access, scalars) = (
            access(args.get(2).map_or(ty, |value| &value.ty)),
            self.scalars(args),
        );
        let (terms, values) = scalars.split_at(2);
        let (method, kind) = match change {
            "And" | "Or" | "Xor" => (quote!(atomic_update), quote!(Binary)),
            _ => (quote!(atomic), quote!(Atomic)),
        };
        let change = format_ident!("{change}");
        self.define(quote!(e.#method(__vm::#kind::#change, #memory, #access, [#(#terms),*], &[#(#values),*])))
    }

    fn switch_fibers(&mut self, args: &[Expr], awaited: &Ty) {
        let (sent, fiber) = args.split_last().expect("it sends something");
        let fiber = optional(fiber.first().map(|fiber| self.scalar(fiber)));
        let values = self.words(sent);
        let [sent, awaited] = [&sent.ty, awaited].map(slot_types);
        self.run(quote!(e.await_fiber(#fiber, &[#(#values),*], &const { __vm::Exchange::new(#sent, #awaited) })));
    }

    fn call(&mut self, intrinsic: Intrinsic, args: &[Expr]) {
        use Intrinsic::{CallAny, CallDynamic, TailCall, TailCallAny, TailCallDynamic};
        let (sent, args) = match args {
            [others @ .., sent] if intrinsic == Intrinsic::AwaitCall => (Some(sent), others),
            _ => (None, args),
        };
        let callee = self.scalar(&args[0]);
        let sent = sent.map(|sent| (self.words(sent), slot_types(&sent.ty)));
        let mut env = args.get(1).map(|env| self.words(env)).unwrap_or_default();
        match intrinsic {
            CallDynamic | TailCallDynamic => self.run(quote!(e.check_signature(#callee))),
            CallAny | TailCallAny => self.run(quote!(e.expect_exact_call(#callee))),
            _ => {}
        }
        let (word, tag) = (env.pop(), env.pop());
        let is_tail = matches!(intrinsic, TailCall | TailCallDynamic | TailCallAny);
        let mark = (is_tail && self.model.marks_tail_calls()).then(|| quote!(__vm::TAIL_CALLED));
        if tag.is_some() || mark.is_some() {
            let (tag, mark) = (optional(tag), mark.unwrap_or(quote!(0)));
            self.run(quote!(e.set_call_info(#tag, #mark)));
        }
        if let Some((values, types)) = sent {
            let word = optional(word);
            return self.run(quote!(e.await_call(#callee, #word, &[#(#values),*], #types)));
        }
        let (method, word) = (
            if is_tail {
                quote!(tail_call)
            } else {
                quote!(call)
            },
            optional(word),
        );
        self.run(quote!(e.#method(#callee, #word)));
    }

    /// Calls the emitter's method for `intrinsic` with its static operand, how the memory holds
    /// its type argument, its values, and the width of an element that it gives.
    fn method(
        &mut self,
        intrinsic: Intrinsic,
        static_operand: Option<usize>,
        args: &[Expr],
        ty: &Ty,
    ) -> Option<Ident> {
        let definition = intrinsic.definition();
        let mut stored = (definition.result == Type::Stored).then_some(ty);
        let words: Vec<_> = args.iter().flat_map(|arg| self.words(arg)).collect();
        let mut values = words.iter().zip(args);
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
            .map(|arg| (!lends(arg)).then(|| self.halves_or_words(arg)))
            .collect();
        others
            .into_iter()
            .zip(args)
            .flat_map(|(words, arg)| words.unwrap_or_else(|| self.words(arg)))
            .collect()
    }

    pub(super) fn host_call(&mut self, index: usize, args: &[Expr]) -> Vec<Scalar> {
        let (values, result) = (self.host_arguments(args), self.model.host_result(index));
        let run = self
            .model
            .declarations
            .host_functions
            .get(index)
            .and_then(|it| it.run.as_ref());
        let index = number(index);
        if let Some(Run {
            layout,
            regions: [next, end],
        }) = run
        {
            let field = |name, region| quote!((__vm::displacement(::core::mem::offset_of!(#layout, #name)), __vm::Region::Field(#region)));
            let (next, end) = (field(quote!(next), next), field(quote!(end), end));
            let allocator =
                quote!(&const { __vm::Allocator { function: #index, next: #next, end: #end } });
            return vec![Scalar::Named(
                self.define(quote!(e.allocate(#allocator, [#(#values),*]))),
            )];
        }
        self.run(quote!(e.host_call(#index, &[#(#values),*])));
        if result == Ty::Never {
            self.run(quote!(e.unreachable()));
        }
        if result.is_vector() {
            let halves = [0, 1]
                .map(number)
                .map(|word| self.define(quote!(e.host_result(#word, __vm::Width::I64))));
            return vec![Scalar::Named(self.vector("from_halves", None, &halves))];
        }
        let words = scalar_types(&result).into_iter().enumerate();
        words
            .map(|(word, ty)| {
                let (word, width) = (number(word), width(&ty));
                Scalar::Named(self.define(quote!(e.host_result(#word, #width))))
            })
            .collect()
    }
}
