//! `switch`: the arms of the loop, in whichever form the table asks for.

use std::cmp::Reverse;

use proc_macro2::TokenStream;
use quote::quote;

use super::opcodes::{NARROW_OPCODES, body};
use super::profile::Profile;
use crate::model::{Model, Properties};
use crate::options::Dispatch;
use crate::tokens::number;

/// A successor is predicted if it follows in one case out of this many.
const LIKELY: u64 = 4;
/// An opcode that makes up less than one part in this many of all that run gets no predictions.
const FREQUENT: u64 = 500;
/// The opcodes in one group of a two-level `match`.
const GROUP: usize = 16;

/// For each opcode, the successors to test for: the row's own, or else the profile's.
pub fn predictions(model: &Model, profile: &Profile) -> Vec<Vec<u16>> {
    let options = &model.options;
    let total = profile.counts.iter().fold(0, |total: u64, counts| {
        total.saturating_add(counts.executed)
    });
    let successors = |opcode: u16| {
        let (op, executed) = (
            &model.ops[opcode as usize],
            profile.counts[opcode as usize].executed,
        );
        if !options.predict || options.dispatch == Dispatch::FunctionTable {
            return Vec::new();
        }
        let mut successors = op.predict.clone();
        if successors.is_empty() && executed > total / FREQUENT && op.can(Properties::FALLS_THROUGH)
        {
            let likely = |&&(first, _, count): &&(u16, u16, u64)| {
                first == opcode && count >= executed / LIKELY
            };
            let mut pairs: Vec<_> = profile.pairs.iter().filter(likely).collect();
            pairs.sort_by_key(|pair| Reverse(pair.2));
            successors.extend(pairs.iter().take(2).map(|pair| pair.1));
        }
        successors.retain(|&successor| usize::from(successor) < NARROW_OPCODES);
        successors.dedup();
        successors
    };
    (0..model.ops.len() as u16).map(successors).collect()
}

pub fn emit(model: &Model, profile: &Profile, predictions: &[Vec<u16>]) -> TokenStream {
    let mut opcodes: Vec<_> = (0..model.ops.len().min(NARROW_OPCODES)).collect();
    if model.options.order_arms {
        opcodes.sort_by_key(|&opcode| Reverse(profile.counts[opcode]));
    }
    let arms: Vec<_> = opcodes
        .iter()
        .map(|&opcode| (opcode, arm(model, opcode, &predictions[opcode])))
        .collect();
    let step = match model.options.dispatch {
        Dispatch::Match | Dispatch::Central => flat_match(arms.iter()),
        Dispatch::IfChain => if_chain(&arms),
        Dispatch::Grouped => grouped_match(&arms),
        Dispatch::FunctionTable => function_table(model),
    };
    quote! {
        /// One loop over the bytecode.
        mod switch {
            use super::parts::{self, Cpu, Next};
            use super::{Machine, bodies};

            pub struct Switch;

            impl parts::Arms for Switch {
                type Machine = Machine;

                #[inline(always)]
                unsafe fn step<const CACHED: usize>(cpu: &mut Cpu) -> Next {
                    let cached = CACHED;
                    unsafe { #step }
                }
            }
        }
    }
}

type Arm = (usize, TokenStream);

fn arm(model: &Model, opcode: usize, successors: &[u16]) -> TokenStream {
    let run = |opcode: usize| {
        let body = body(&model.ops[opcode]);
        quote!(parts::arm(|| cpu.run::<#body>(cached)))
    };
    let own = run(opcode);
    if successors.is_empty() {
        return own;
    }
    let successors = successors.iter().map(|&successor| {
        let (opcode, run) = (number(successor), run(successor.into()));
        quote!(Some(cached) if cpu.opcode() == #opcode => #run,)
    });
    quote!({
        let next = #own;
        match next.cached() {
            #(#successors)*
            _ => next,
        }
    })
}

fn flat_match<'a>(arms: impl Iterator<Item = &'a Arm>) -> TokenStream {
    let arms = arms.map(|(opcode, arm)| {
        let opcode = number(*opcode);
        quote!(#opcode => #arm,)
    });
    quote!(match cpu.opcode() { #(#arms)* _ => cpu.leave(cached) })
}

/// The compiler would make a chain of tests on one value into a jump table, so each reads its own.
fn if_chain(arms: &[Arm]) -> TokenStream {
    let tests = arms.iter().map(|(opcode, arm)| {
        let opcode = number(*opcode);
        quote!(if cpu.reread_opcode() == #opcode { return #arm; })
    });
    quote!(#(#tests)* cpu.leave(cached))
}

fn grouped_match(arms: &[Arm]) -> TokenStream {
    let groups = (0..arms.len().div_ceil(GROUP)).map(|group| {
        let inner = flat_match(arms.iter().filter(|(opcode, _)| opcode / GROUP == group));
        let group = number(group);
        quote!(#group => #inner,)
    });
    let size = number(GROUP);
    quote!(match cpu.reread_opcode() / #size { #(#groups)* _ => cpu.leave(cached) })
}

fn function_table(model: &Model) -> TokenStream {
    let handlers = model
        .ops
        .iter()
        .take(NARROW_OPCODES)
        .enumerate()
        .map(|(opcode, op)| {
            let (opcode, body) = (number(opcode), body(op));
            quote!(table[#opcode] = Cpu::outlined::<#body, CACHED>;)
        });
    let depths = (0..=model.options.tos_depth).map(number);
    quote! {
        const fn table<const CACHED: usize>() -> [parts::Outlined; 256] {
            let mut table = [Cpu::outlined_leave::<CACHED> as parts::Outlined; 256];
            #(#handlers)*
            table
        }
        static FUNCTIONS: &[[parts::Outlined; 256]] = &[#(table::<#depths>()),*];
        FUNCTIONS[cached][usize::from(cpu.opcode())](cpu)
    }
}
