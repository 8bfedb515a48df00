//! The engines made of Rust bodies: which of vm-core's generic handlers a machine has.

mod direct;
mod forms;
mod opcodes;
mod profile;
mod switch;
mod token;

use proc_macro2::TokenStream;
use quote::quote;

use crate::ir::Ty;
use crate::model::{ImmediateKind, Model, Op};
use crate::tokens::number;
use opcodes::{NARROW_OPCODES, body};
pub use profile::Profile;

/// Defines `INTERPRETERS`, beside the machine's type and `mod bodies`.
pub fn emit(model: &Model, profile: &Profile) -> TokenStream {
    let (name, options) = (&model.name, &model.options);
    let predictions = switch::predictions(model, profile);
    let engine = |wanted: bool, module: &dyn Fn() -> TokenStream, entry: TokenStream| {
        if wanted {
            (module(), quote!(Some(#entry)))
        } else {
            (quote!(), quote!(None))
        }
    };
    let (switch_module, switch) = engine(
        options.switch,
        &|| switch::emit(model, profile, &predictions),
        quote!(parts::switch::<switch::Switch>),
    );
    let (token_module, token) = engine(
        options.token,
        &|| token::emit(model),
        quote!(parts::token::<token::Token>),
    );
    let (direct_module, direct) = engine(
        options.direct,
        &|| direct::emit(model, profile),
        quote!(&direct::DIRECT),
    );
    let wide = model
        .ops
        .iter()
        .filter(|_| options.switch || options.token)
        .map(|op| wide_handler(model, op));
    let predictions = predictions.iter().map(|successors| {
        let successors = successors.iter().map(|&opcode| number(opcode));
        quote!(&[#(#successors),*])
    });
    quote! {
        use self::__interpreters::INTERPRETERS;

        mod __interpreters {
            use super::{bodies, #name as Machine};
            use ::vm_core::__private::{Interpreters, interpreters as parts};

            pub static INTERPRETERS: Interpreters = Interpreters {
                switch: #switch,
                token: #token,
                direct: #direct,
                wide: &[#(#wide),*],
                predictions: &[#(#predictions),*],
                longest_run: parts::longest_run::<Machine>,
            };

            #switch_module
            #token_module
            #direct_module
        }
    }
}

/// A wide handler is generated only for an opcode that may need one.
fn wide_handler(model: &Model, op: &Op) -> TokenStream {
    let has_two_sizes = op
        .shape
        .immediates
        .iter()
        .any(|immediate| match &immediate.kind {
            ImmediateKind::Number(Ty::Int(int)) => int.bits() > 16,
            kind => matches!(kind, ImmediateKind::Local(_) | ImmediateKind::Label),
        });
    if has_two_sizes || model.ops.len() > NARROW_OPCODES {
        let body = body(op);
        quote!(Some(parts::Cpu::wide::<#body>))
    } else {
        quote!(None)
    }
}
