//! What all interpreters ask about an opcode.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::{Model, Op, Properties};

/// The opcodes that fit one byte: `RESERVED` in vm-core's bytecode.
pub const NARROW_OPCODES: usize = 250;

pub fn body(op: &Op) -> TokenStream {
    let variant = &op.variant;
    quote!(bodies::#variant)
}

/// An opcode, and then all that it can become.
pub fn with_quickened<'a>(model: &'a Model, op: &'a Op) -> impl Iterator<Item = &'a Op> {
    [op].into_iter().chain(
        op.quickens_to
            .iter()
            .map(|&opcode| &model.ops[opcode as usize]),
    )
}

/// Whether an opcode, or one that it can become, has any of `properties`.
pub fn ever_can(model: &Model, op: &Op, properties: Properties) -> bool {
    with_quickened(model, op).any(|op| op.can(properties))
}
