//! Enums, which are two scalars: a tag and the bits of a payload.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::writer::{Scalar, Writer};
use crate::ir::{Binary, Expr, Intrinsic, Ty};
use crate::model::Properties;

impl Writer<'_> {
    /// `word` gives the call for the tag, and then for the payload.
    pub(super) fn pair(&mut self, word: impl Fn(usize) -> TokenStream) -> Vec<Scalar> {
        (0..2)
            .map(|index| Scalar::Named(self.define(word(index))))
            .collect()
    }

    fn env_tag(&mut self) -> Ident {
        let (info, mask) = (
            self.define(quote!(e.call_info())),
            self.integer(u32::MAX.into(), &Ty::U64),
        );
        self.primitive("And", info, mask)
    }

    pub(super) fn read_guarded_tags(&mut self) {
        let (op, shape) = (self.op, &self.op.shape);
        let inputs = (0..shape.inputs.len()).filter(|&position| {
            shape.inputs[position]
                .operand
                .single()
                .is_some_and(Ty::owns)
        });
        let inputs = inputs
            .map(|position| shape.input_entry(position))
            .map(|entry| quote!(e.input(#entry)));
        let locals = shape
            .locals()
            .filter(|(_, ty)| ty.owns())
            .map(|(position, _)| quote!(e.local(#position)));
        self.guarded = inputs.chain(locals).map(|tag| self.define(tag)).collect();
        if op.can(Properties::READS_ENV)
            && self.model.declarations.env.as_ref().is_some_and(Ty::owns)
        {
            let tag = self.env_tag();
            self.guarded.push(tag);
        }
    }

    pub(super) fn guard(&mut self) -> Vec<Scalar> {
        for tag in self.guarded.clone() {
            self.run(quote!(e.fall_back_if_owning(#tag)));
        }
        Vec::new()
    }

    /// An intrinsic that reads or writes an enum in the frame, if it is one.
    pub(super) fn enum_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        local: Option<usize>,
        args: &[Expr],
        ty: &Ty,
    ) -> Option<Vec<Scalar>> {
        let writes_enum = args.last().is_some_and(|value| value.ty.is_enum());
        Some(match intrinsic {
            Intrinsic::Local if ty.is_enum() => self.pair(|word| {
                [quote!(e.local(#local)), quote!(e.local_payload(#local))][word].clone()
            }),
            Intrinsic::Env if ty.is_enum() => vec![
                Scalar::Named(self.env_tag()),
                Scalar::Named(self.define(quote!(e.env()))),
            ],
            Intrinsic::WindowGet if ty.is_enum() => {
                let slots = self.entry_slots(&args[0]);
                self.pair(|word| {
                    let slot = &slots[word];
                    quote!(e.window_get(#slot, __vm::Width::I64))
                })
            }
            Intrinsic::SetLocal if writes_enum => {
                let words = self.words(&args[0]);
                let (tag, payload) = (&words[0], &words[1]);
                self.run(quote!(e.set_local(#local, #tag); e.set_local_payload(#local, #payload)));
                Vec::new()
            }
            Intrinsic::WindowSet if writes_enum => {
                for (slot, word) in self
                    .entry_slots(&args[0])
                    .into_iter()
                    .zip(self.words(&args[1]))
                {
                    self.run(quote!(e.window_set(#slot, #word)));
                }
                Vec::new()
            }
            _ => return None,
        })
    }

    fn entry_slots(&mut self, index: &Expr) -> [Ident; 2] {
        let tag = self.binary(Binary::Shl, index, &Expr::integer(1, Ty::U32));
        let one = self.integer(1, &Ty::USIZE);
        [tag.clone(), self.primitive("Add", tag, one)]
    }
}
