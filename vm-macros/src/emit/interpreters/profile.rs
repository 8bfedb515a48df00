//! The profile that a table names, with its mnemonics resolved.
//!
//! A profile only steers, so whatever is wrong with it is left out and becomes a warning.

use std::collections::HashMap;

use vm_spec::profile::{self, Counts, HEADER, Record};

use super::forms::{self, Action, Step};
use crate::model::Model;

#[derive(Default)]
pub struct Profile {
    /// For each opcode.
    pub counts: Vec<Counts>,
    /// How often the second opcode ran after the first.
    pub pairs: Vec<(u16, u16, u64)>,
    /// The most useful first.
    pub superinstructions: Vec<Vec<Step>>,
    /// The first thing that is wrong with it.
    pub problem: Option<String>,
    /// Whether the table names a file that is there to read.
    pub exists: bool,
}

impl Profile {
    pub fn read(model: &Model) -> Self {
        let mut profile = Self {
            counts: vec![Counts::default(); model.ops.len()],
            ..Self::default()
        };
        let Some(path) = &model.options.profile else {
            return profile;
        };
        let problem = match std::fs::read(path) {
            Ok(bytes) => {
                profile.exists = true;
                let problem = profile.parse(model, &String::from_utf8_lossy(&bytes));
                problem.map(|problem| format!("{problem}; record it again"))
            }
            Err(error) => Some(format!(
                "can't be read: {error}; until it is recorded, every build compiles this crate again"
            )),
        };
        let (table, name) = (&model.file, path.file_name().unwrap_or_default().display());
        profile.problem = problem.map(|problem| format!("{table}: the profile `{name}` {problem}"));
        profile
    }

    /// Takes all that it can, and gives the first problem.
    fn parse(&mut self, model: &Model, text: &str) -> Option<String> {
        let Ok(records) = profile::read(text) else {
            return Some(format!("does not start with `{HEADER}`"));
        };
        let opcodes = (0..)
            .zip(model.rows())
            .map(|(opcode, op)| (op.name.as_str(), opcode))
            .collect();
        let mut first_problem = None;
        for (number, record) in records {
            let record = record.map_err(|malformed| malformed.to_string());
            if let Err(problem) = record.and_then(|record| self.add(model, &opcodes, record)) {
                first_problem.get_or_insert(format!("is stale at line {number}: {problem}"));
            }
        }
        first_problem
    }

    fn add(
        &mut self,
        model: &Model,
        opcodes: &HashMap<&str, u16>,
        record: Record,
    ) -> Result<(), String> {
        let opcode = |name: &str| {
            opcodes
                .get(name)
                .copied()
                .ok_or_else(|| format!("there is no opcode {name:?}"))
        };
        match record {
            Record::Machine(name) if model.name != name => {
                return Err(format!("it is of the machine {name:?}"));
            }
            Record::Machine(_) => {}
            Record::Op(counts, name) => self.counts[opcode(name)? as usize] = counts,
            Record::Pair(counts, first, second) => {
                self.pairs
                    .push((opcode(first)?, opcode(second)?, counts.executed))
            }
            Record::Steps(_, spellings) => {
                let step = |spelling: &&str| {
                    let (name, form) = spelling.split_once(':').unwrap_or((spelling, ""));
                    let action = match name {
                        "@move" => Action::Move,
                        "@move_enum" => Action::MoveEnum,
                        "@move_vector" => Action::MoveVector,
                        _ => Action::Op(opcode(name)?),
                    };
                    Ok(Step {
                        action,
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
        }
        Ok(())
    }
}
