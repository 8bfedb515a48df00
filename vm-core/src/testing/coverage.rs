//! What a run of a tester has and has not shown.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Write};

use super::case::{Case, LineKind};
use super::catalogue::Catalogue;
use super::observation::Observation;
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
    /// How often each thing happened on every engine, such as `"resuming: Yielded"` or `"a destructor"`.
    pub events: BTreeMap<String, u64>,
    /// The messages of the panics that every engine had alike. Only a table whose values own may panic.
    pub panics: BTreeSet<String>,
    /// The runs after which a value was still alive on every engine. See [`Tester::forbid_leaks`].
    pub leaks: u64,
}

const DESTRUCTOR: &str = "a destructor";

#[derive(Default)]
pub(super) struct Tally {
    programs: u64,
    calls: u64,
    pub executed: u64,
    opcodes: BTreeSet<u16>,
    /// The opcodes whose programs ran differently twice on one engine.
    pub nondeterministic: BTreeSet<u16>,
    events: BTreeMap<String, u64>,
    panics: BTreeSet<String>,
    leaks: u64,
}

impl Tally {
    pub fn has_destructors(&self) -> bool {
        self.events.contains_key(DESTRUCTOR)
    }

    pub fn note(&mut self, seen: &Observation) {
        const MOST_PANICS: usize = 20;
        self.leaks += u64::from(seen.leak.is_some());
        let room = MOST_PANICS.saturating_sub(self.panics.len());
        self.panics
            .extend(seen.panics().take(room).map(String::from));
        let mut count = |event: String, times: usize| {
            if times != 0 {
                *self.events.entry(event).or_default() += times as u64;
            }
        };
        for outcome in &seen.outcomes {
            count(format!("{}: {}", outcome.action, outcome.kind()), 1);
            count(DESTRUCTOR.into(), outcome.destroyed.len());
            count("a shared payload freed".into(), outcome.freed.len());
            count("a root of a fiber".into(), outcome.roots.len());
        }
    }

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
    pub(super) fn coverage(&self, tally: Tally, catalogue: &Catalogue) -> Coverage {
        assert!(
            tally.programs != 0,
            "no program could be written: the table needs opcodes that make a value and return one"
        );
        let (mut tested, mut untested) = (Vec::new(), Vec::new());
        for (opcode, op) in (0..).zip(&M::SPEC.ops[..M::SPEC.rows]) {
            if tally.opcodes.contains(&opcode) {
                tested.push(op.name);
            } else {
                let reason = if tally.nondeterministic.contains(&opcode) {
                    "two runs of it on one engine differ"
                } else if catalogue
                    .variants
                    .iter()
                    .all(|variant| variant.opcode != opcode)
                {
                    "no opcode that is tested makes the values that it needs"
                } else {
                    "no program had it"
                };
                untested.push((op.name, self.exclusion(opcode).unwrap_or(reason.into())));
            }
        }
        let coverage = Coverage {
            engines: self.compared_engines(),
            programs: tally.programs,
            calls: tally.calls,
            executed: (tally.executed != 0).then_some(tally.executed),
            tested,
            untested,
            events: tally.events,
            panics: tally.panics,
            leaks: tally.leaks,
        };
        println!("{coverage}");
        coverage
    }
}

impl Coverage {
    /// Writes past the test harness, which shows what a test prints only if it fails.
    pub(super) fn announce_gaps(&self, machine: &str) {
        let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
        for (name, reason) in &self.untested {
            by_reason.entry(reason).or_default().push(name);
        }
        let left_out = by_reason
            .into_iter()
            .map(|(reason, names)| format!("leaves out {}: {reason}", names.join(", ")));
        let panics = self
            .panics
            .iter()
            .map(|message| format!("panics on every engine: {message}"));
        let leaks = (self.leaks != 0).then(|| {
            format!(
                "leaks on every engine in {} runs, as a cycle would",
                self.leaks
            )
        });
        for gap in left_out.chain(panics).chain(leaks) {
            // A closed standard error is no reason to fail a test.
            _ = io::stderr().write_all(format!("{machine}'s self-test {gap}\n").as_bytes());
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
        for (event, times) in &self.events {
            write!(f, "\n{times:>10} x {event}")?;
        }
        for message in &self.panics {
            write!(f, "\nevery engine panics with: {message}")?;
        }
        if self.leaks != 0 {
            write!(f, "\nevery engine leaks in {} runs", self.leaks)?;
        }
        for (name, reason) in &self.untested {
            write!(f, "\nnot tested: {name}, because {reason}")?;
        }
        Ok(())
    }
}
