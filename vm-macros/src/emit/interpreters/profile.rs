//! Reads the profile that a table names. `vm_core::Profile` writes it, and describes the format.
//!
//! A profile only steers, so whatever is wrong with it is left out and becomes a warning.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::forms::{self, Step};
use crate::model::Model;

#[derive(Default)]
pub struct Profile {
    /// For each opcode, how often it ran and how often it occurs.
    pub counts: Vec<(u64, u64)>,
    /// How often the second opcode ran after the first.
    pub pairs: Vec<(u16, u16, u64)>,
    /// The most useful first.
    pub superinstructions: Vec<Vec<Step>>,
    /// The first thing that is wrong with it.
    problem: Option<String>,
}

impl Profile {
    pub fn read(model: &Model) -> Self {
        let mut profile = Self {
            counts: vec![(0, 0); model.ops.len()],
            ..Self::default()
        };
        let Some(path) = &model.options.profile else {
            return profile;
        };
        let problem = match std::fs::read_to_string(path) {
            Ok(text) => profile.parse(model, &text),
            Err(error) => Some(format!("can't be read: {error}")),
        };
        let name = path.file_name().unwrap_or_default().display();
        profile.problem =
            problem.map(|problem| format!("the profile `{name}` {problem}; record it again"));
        profile
    }

    /// Takes all that it can, and gives the first problem.
    fn parse(&mut self, model: &Model, text: &str) -> Option<String> {
        let lines = text.trim_start_matches('\u{feff}').lines();
        let words = lines.map(|line| {
            line.split('#')
                .next()
                .unwrap_or_default()
                .split_whitespace()
        });
        let mut lines = (1..)
            .zip(words.map(Vec::from_iter))
            .filter(|(_, words)| !words.is_empty());
        if lines
            .next()
            .is_none_or(|(_, words)| words != ["opforge", "profile", "1"])
        {
            return Some("does not start with `opforge profile 1`".to_owned());
        }
        let opcodes = (0..)
            .zip(&model.ops)
            .map(|(opcode, op)| (op.name.as_str(), opcode))
            .collect();
        let mut first_problem = None;
        for (number, words) in lines {
            if let Err(problem) = self.line(model, &opcodes, &words) {
                first_problem.get_or_insert(format!("is stale at line {number}: {problem}"));
            }
        }
        first_problem
    }

    fn line(
        &mut self,
        model: &Model,
        opcodes: &HashMap<&str, u16>,
        words: &[&str],
    ) -> Result<(), String> {
        let count = |word: &str| {
            word.parse::<u64>()
                .map_err(|_| format!("{word:?} is not a count"))
        };
        let opcode = |name: &str| {
            opcodes
                .get(name)
                .copied()
                .ok_or_else(|| format!("there is no opcode {name:?}"))
        };
        match *words {
            ["machine", name] if model.name != name => {
                return Err(format!("it is of the machine {name:?}"));
            }
            ["op", executed, present, name] => {
                self.counts[opcode(name)? as usize] = (count(executed)?, count(present)?)
            }
            ["pair", executed, _, first, second] => {
                self.pairs
                    .push((opcode(first)?, opcode(second)?, count(executed)?))
            }
            ["steps", _, ref spellings @ ..] => {
                let step = |spelling: &&str| {
                    let (name, form) = spelling.split_once(':').unwrap_or((spelling, ""));
                    let opcode = if name == forms::MOVE {
                        None
                    } else {
                        Some(opcode(name)?)
                    };
                    Ok(Step {
                        opcode,
                        form: form.to_owned(),
                    })
                };
                let steps = spellings
                    .iter()
                    .map(step)
                    .collect::<Result<Vec<_>, String>>()?;
                if !forms::can_fuse(model, &steps) {
                    return Err("these steps no longer make a superinstruction".to_owned());
                }
                self.superinstructions.push(steps);
            }
            _ => {}
        }
        Ok(())
    }

    /// A macro can't warn on stable Rust, but using something deprecated does.
    pub fn warning(&self) -> Option<TokenStream> {
        let problem = self.problem.as_ref()?;
        Some(quote! {
            const _: () = {
                #[deprecated(note = #problem)]
                const STALE_PROFILE: () = ();
                STALE_PROFILE
            };
        })
    }
}
