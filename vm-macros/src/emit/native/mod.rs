//! `mod emitters`: for each opcode, a function that gives its IR to vm-core's `Emitter`.
//!
//! The calls are naive. The emitter folds constants and dead branches, and fuses comparisons.

mod enums;
mod flow;
mod intrinsic;
mod number;
mod vectors;
mod writer;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::origins::Origins;
use super::reference;
use crate::ir::Function;
use crate::model::{Model, Op, Properties};
use writer::Writer;

fn emitted(op: &Op) -> Option<&Function> {
    op.lowered.as_ref().ok().or(op.short_cut.as_ref())
}

pub fn emit(model: &Model, origins: Origins) -> TokenStream {
    let name = |op: &Op| {
        if op.aliases.is_empty() {
            format_ident!("emit_{}", op.name)
        } else {
            format_ident!("emit{}", op.variant)
        }
    };
    // Templates leave to the stub whatever drops a frame, and what makes them look at a memory's length again.
    let has_stub = |op: &Op| {
        op.can(Properties::FALLS_BACK)
            || op.short_cut.is_some()
            || op.uses(|it| it.atomic_change().is_some())
            || model.declarations.owns() && op.can(Properties::RETURNS | Properties::TAIL_CALLS)
    };
    let entries = model
        .ops
        .iter()
        .map(|op| match (emitted(op), name(op), &op.variant) {
            (Some(_), name, variant) if has_stub(op) => {
                quote!(__vm::NativeOp::Partly(#name, __vm::stub::<super::bodies::#variant>))
            }
            (Some(_), name, _) => quote!(__vm::NativeOp::Lowered(#name)),
            (None, _, variant) => {
                quote!(__vm::NativeOp::Stub(__vm::stub::<super::bodies::#variant>))
            }
        });
    let functions = model.ops.iter().filter_map(|op| {
        let statements = Writer::opcode(model, op, emitted(op)?);
        let (name, doc) = (
            name(op),
            reference::paragraphs(&[&reference::prose(&op.doc)]),
        );
        Some(origins.mark(
            &op.name,
            op.line,
            quote!(#doc fn #name(e: &mut __vm::Emitter) { #(#statements)* }),
        ))
    });
    quote! {
        /// Each opcode in the primitives that every CPU has emitters for.
        mod emitters {
            use super::semantics::*;

            pub static NATIVE: __vm::NativeCode = __vm::NativeCode { ops: &[#(#entries),*], backend: &super::backend::BACKEND };

            #(#functions)*
        }
    }
}
