//! `token`: a table of handlers for each number of cached values.

use proc_macro2::TokenStream;
use quote::quote;

use super::opcodes::{NARROW_OPCODES, body};
use crate::model::Model;
use crate::options::Dispatch;
use crate::tokens::number;

pub fn emit(model: &Model) -> TokenStream {
    let central = model.options.dispatch == Dispatch::Central;
    let handlers = model
        .ops
        .iter()
        .take(NARROW_OPCODES)
        .enumerate()
        .map(|(opcode, op)| {
            let (opcode, body) = (number(opcode), body(op));
            quote!(table[#opcode] = parts::token_handler::<Token, #body, CACHED>;)
        });
    let depths = (0..=model.options.tos_depth).map(number);
    let count = number(usize::from(model.options.tos_depth) + 1);
    quote! {
        /// Each handler ends in its own jump through `HANDLERS`.
        mod token {
            use super::bodies;
            use super::parts::{self, TokenTable, TokenHandler};

            pub struct Token;

            const fn table<const CACHED: usize>() -> [TokenHandler; 256] {
                let mut table = [parts::token_leave::<CACHED> as TokenHandler; 256];
                #(#handlers)*
                table
            }

            static HANDLERS: [[TokenHandler; 256]; #count] = [#(table::<#depths>()),*];

            impl TokenTable for Token {
                const CENTRAL: bool = #central;

                #[inline(always)]
                fn handlers(cached: usize) -> &'static [TokenHandler; 256] {
                    &HANDLERS[cached]
                }
            }
        }
    }
}
