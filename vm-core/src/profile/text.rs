//! A profile to and from the text that `vm_spec::profile` defines.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt;
use core::str::FromStr;

use vm_spec::profile::{self, HEADER, Record};

use super::{Profile, choose, ranked};
use crate::Error;

const WRITTEN_PAIRS: usize = 400;
const FEWEST_SUPERINSTRUCTIONS: usize = 8;
/// Each takes time to build, and more than this save few dispatches in other programs.
const MOST_SUPERINSTRUCTIONS: usize = 600;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}\n{}", Record::Machine(&self.machine))?;
        for (name, counts) in ranked(&self.opcodes) {
            writeln!(f, "{}", Record::Op(counts, name))?;
        }
        for ((first, second), counts) in ranked(&self.pairs).take(WRITTEN_PAIRS) {
            writeln!(f, "{}", Record::Pair(counts, first, second))?;
        }
        let mut superinstructions = if self.chosen {
            self.runs.clone().into_iter().collect()
        } else {
            choose::choose(
                &self.runs,
                self.budget
                    .clamp(FEWEST_SUPERINSTRUCTIONS, MOST_SUPERINSTRUCTIONS),
            )
        };
        superinstructions.sort_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        for (steps, weight) in superinstructions {
            let steps: Vec<_> = steps.iter().map(String::as_str).collect();
            writeln!(f, "{}", Record::Steps(weight, steps))?;
        }
        Ok(())
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let records = profile::read(text).map_err(|error| Error::invalid(error.to_string()))?;
        let mut profile = Self {
            chosen: true,
            ..Self::default()
        };
        for (number, record) in records {
            let invalid =
                |problem| Error::invalid(format!("line {number} of the profile: {problem}"));
            match record.map_err(invalid)? {
                Record::Machine(name) => profile.machine = name.into(),
                Record::Op(counts, name) => _ = profile.opcodes.insert(name.into(), counts),
                Record::Pair(counts, first, second) => {
                    profile.pairs.insert((first.into(), second.into()), counts);
                }
                Record::Steps(weight, steps) => {
                    let steps = steps.into_iter().map(String::from).collect();
                    profile.runs.insert(steps, weight);
                }
            }
        }
        profile.budget = profile.runs.len();
        Ok(profile)
    }
}
