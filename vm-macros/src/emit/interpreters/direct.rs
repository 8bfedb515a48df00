//! `direct`: a list of the groups of steps that have a handler.

use std::collections::{BTreeSet, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::forms::{self, Action, Step};
use super::opcodes::{body, with_quickened};
use super::profile::Profile;
use crate::ir::Ty;
use crate::model::{Model, Role};

pub fn emit(model: &Model, profile: &Profile) -> TokenStream {
    let moves = [
        Some(Action::Move),
        model.declarations.enums().next().map(|_| Action::MoveEnum),
        model
            .declarations
            .has_vectors()
            .then_some(Action::MoveVector),
    ];
    let actions = (0..model.ops.len() as u16)
        .map(Action::Op)
        .chain(moves.into_iter().flatten());
    let singles = actions.flat_map(|action| {
        forms::forms(model, action).iter().map(move |&form| {
            vec![Step {
                action,
                form: form.to_owned(),
            }]
        })
    });
    let trained = profile
        .superinstructions
        .iter()
        .take(model.options.superinstructions)
        .cloned();
    let mut groups: Vec<_> = singles
        .chain(forms::tests_with_branches(model))
        .chain(trained)
        .collect();
    let mut seen = HashSet::new();
    groups.retain(|steps| seen.insert(steps.clone()));

    let forms: BTreeSet<_> = groups
        .iter()
        .flatten()
        .map(|step| step.form.as_str())
        .collect();
    let forms = forms.into_iter().map(|form| {
        let name = form_name(form);
        quote!(const #name: u8 = parts::form(#form);)
    });
    let groups = groups.iter().map(|steps| steps_type(model, steps));
    let constants = model
        .ops
        .iter()
        .filter(|op| op.role == Role::PushesConstant && !op.shape.has(Ty::is_vector))
        .map(body);
    quote! {
        /// Threaded code. A form says where each input is: in a slot, a register or an immediate.
        mod direct {
            use super::parts::{self, Direct, Group, MicroOp};
            use super::{Machine, bodies};

            #(#forms)*

            pub static DIRECT: Direct = Direct::new(
                &[#(Group::of::<#groups>()),*],
                &[#(parts::constant::<#constants>()),*],
            );
        }
    }
}

fn form_name(form: &str) -> Ident {
    let words: Vec<_> = form
        .chars()
        .map(|letter| match letter {
            's' => "SLOT",
            'r' => "REG",
            'i' => "IMM",
            'l' => "LONE",
            _ => "TRANSIENT",
        })
        .collect();
    if words.is_empty() {
        format_ident!("NO_INPUT")
    } else {
        format_ident!("{}", words.join("_"))
    }
}

fn steps_type(model: &Model, steps: &[Step]) -> Option<TokenStream> {
    let (Step { action, form }, rest) = steps.split_first()?;
    let action = match action {
        Action::Op(opcode) => {
            let bodies = with_quickened(model, &model.ops[*opcode as usize]).map(body);
            bodies.reduce(|first, later| quote!(parts::Becomes<#first, #later>))
        }
        Action::Move => Some(quote!(parts::Move<Machine>)),
        Action::MoveEnum => Some(quote!(parts::MoveEnum<Machine>)),
        Action::MoveVector => Some(quote!(parts::MoveVector<Machine>)),
    };
    let (form, rest) = (form_name(form), steps_type(model, rest).into_iter());
    Some(quote!(MicroOp<#action, #form #(, #rest)*>))
}
