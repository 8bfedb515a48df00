//! What a run of a tester has and has not shown.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Write};

use super::case::{Case, LineKind};
use super::tester::Tester;
use crate::{Engine, Machine};

/// What a test that passed has covered. It displays as a short report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Coverage {
    /// The engines that were compared.
    pub engines: Vec<Engine>,
    /// The programs that ran on them all.
    pub programs: u64,
    /// The calls that were made on each.
    pub calls: u64,
    /// The instructions that those calls ran. The self-test does not count them.
    pub executed: Option<u64>,
    /// The opcodes that were in some program.
    pub tested: Vec<&'static str>,
    /// The other opcodes, each with the reason.
    pub untested: Vec<(&'static str, String)>,
}

#[derive(Default)]
pub(super) struct Tally {
    programs: u64,
    calls: u64,
    pub executed: u64,
    opcodes: BTreeSet<u16>,
    /// The opcodes whose programs ran differently twice on one engine.
    pub nondeterministic: BTreeSet<u16>,
}

impl Tally {
    pub fn add(&mut self, case: &Case) {
        self.programs += 1;
        self.calls += case.calls.len() as u64;
        for line in case.functions.iter().flat_map(|function| &function.lines) {
            if let LineKind::Instruction(instruction) = &line.kind {
                self.opcodes.insert(instruction.opcode);
            }
        }
    }
}

impl<M: Machine> Tester<M> {
    #[track_caller]
    pub(super) fn coverage(&self, tally: Tally) -> Coverage {
        assert!(
            tally.programs != 0,
            "no program could be written: the table needs opcodes that make a value and return one"
        );
        let (mut tested, mut untested) = (Vec::new(), Vec::new());
        for (opcode, op) in (0..).zip(M::SPEC.ops) {
            if tally.opcodes.contains(&opcode) {
                tested.push(op.name);
            } else {
                let reason = match tally.nondeterministic.contains(&opcode) {
                    true => "two runs of it on one engine differ",
                    false => "no program had it",
                };
                untested.push((op.name, self.exclusion(opcode).unwrap_or(reason.into())));
            }
        }
        let coverage = Coverage {
            engines: self.engines.clone(),
            programs: tally.programs,
            calls: tally.calls,
            executed: (tally.executed != 0).then_some(tally.executed),
            tested,
            untested,
        };
        println!("{coverage}");
        coverage
    }
}

impl Coverage {
    /// Writes past the test harness, which shows what a test prints only if it fails.
    pub(super) fn announce_untested(&self, machine: &str) {
        let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
        for (name, reason) in &self.untested {
            by_reason.entry(reason).or_default().push(name);
        }
        for (reason, names) in by_reason {
            let line = format!(
                "{machine}'s self-test leaves out {}: {reason}\n",
                names.join(", ")
            );
            // A closed standard error is no reason to fail a test.
            _ = io::stderr().write_all(line.as_bytes());
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let engines: Vec<_> = self.engines.iter().map(|engine| engine.name()).collect();
        let (programs, opcodes) = (self.programs, self.tested.len());
        write!(
            f,
            "{programs} programs with {opcodes} opcodes agree on {}",
            engines.join(", ")
        )?;
        write!(f, ", in {} calls", self.calls)?;
        if let Some(executed) = self.executed {
            write!(f, " of {executed} instructions in all")?;
        }
        for (name, reason) in &self.untested {
            write!(f, "\nnot tested: {name}, because {reason}")?;
        }
        Ok(())
    }
}
