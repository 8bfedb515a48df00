//! Counts of what programs run, which steer the generated interpreters.

mod choose;
mod collect;
mod text;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt::Write;

use vm_spec::profile::Counts;

use crate::Error;

/// How often opcodes, and sequences of them, occur in programs and run.
///
/// It prints as the text that a table's `profile` names, and parses from that. From such a file
/// the macro orders the arms of `switch`, picks its predictions, and makes the superinstructions
/// of `direct`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    machine: String,
    opcodes: BTreeMap<String, Counts>,
    pairs: BTreeMap<(String, String), Counts>,
    /// Straight runs of the steps that `direct` links, with their weights.
    runs: BTreeMap<Vec<String>, u64>,
    /// The runs are superinstructions already, as in a file.
    chosen: bool,
    /// How many superinstructions the programs are large enough to support.
    budget: usize,
}

impl Profile {
    /// Adds the counts of another program. It is an error if that is of another machine.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        fn add<K: Ord + Clone>(into: &mut BTreeMap<K, Counts>, from: &BTreeMap<K, Counts>) {
            for (key, more) in from {
                let counts = into.entry(key.clone()).or_default();
                counts.executed = counts.executed.saturating_add(more.executed);
                counts.present = counts.present.saturating_add(more.present);
            }
        }
        if self.machine.is_empty() {
            self.machine.clone_from(&other.machine);
        } else if !other.machine.is_empty() && other.machine != self.machine {
            return Err(Error::invalid(format!(
                "a profile of the machine {:?} can't be merged with one of {:?}",
                self.machine, other.machine
            )));
        }
        add(&mut self.opcodes, &other.opcodes);
        add(&mut self.pairs, &other.pairs);
        for (run, more) in &other.runs {
            let weight = self.runs.entry(run.clone()).or_default();
            *weight = weight.saturating_add(*more);
        }
        self.budget = self.budget.saturating_add(other.budget);
        self.chosen = false;
        Ok(())
    }

    /// How often the opcode with this mnemonic ran.
    pub fn executed(&self, mnemonic: &str) -> u64 {
        self.opcodes
            .get(mnemonic)
            .map_or(0, |counts| counts.executed)
    }

    /// Tables of the `top` opcodes and pairs that ran most, for a person to read.
    pub fn summary(&self, top: usize) -> String {
        let total = |count: fn(&Counts) -> u64| {
            self.opcodes
                .values()
                .map(|counts| count(counts) as f64)
                .sum::<f64>()
                .max(1.0)
        };
        let (executed, present) = (
            total(|counts| counts.executed),
            total(|counts| counts.present),
        );
        let mut text = String::new();
        let mut table = |title: &str, rows: Vec<(String, Counts)>| {
            let _infallible = writeln!(
                text,
                "{:>14} {:>6} {:>9} {:>6}  {title}",
                "executed", "%", "static", "%"
            );
            for (name, counts) in rows.into_iter().take(top) {
                let shares = (
                    100.0 * counts.executed as f64 / executed,
                    100.0 * counts.present as f64 / present,
                );
                let Counts { executed, present } = counts;
                let _infallible = writeln!(
                    text,
                    "{executed:>14} {:>6.2} {present:>9} {:>6.2}  {name}",
                    shares.0, shares.1
                );
            }
        };
        table(
            "opcode",
            ranked(&self.opcodes)
                .map(|(name, counts)| (name.clone(), counts))
                .collect(),
        );
        table(
            "pair",
            ranked(&self.pairs)
                .map(|((a, b), counts)| (alloc::format!("{a} {b}"), counts))
                .collect(),
        );
        text
    }
}

/// The entries of `counts`, those that ran most first.
fn ranked<K>(counts: &BTreeMap<K, Counts>) -> impl Iterator<Item = (&K, Counts)> {
    let mut entries: Vec<_> = counts.iter().map(|(key, &counts)| (key, counts)).collect();
    entries.sort_by_key(|&(_, counts)| Reverse(counts));
    entries.into_iter()
}
