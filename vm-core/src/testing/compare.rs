//! Deciding whether the engines agree about a case.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use super::case::Case;
use super::catalogue::Catalogue;
use super::observe::{Difference, Expectation, Observation};
use super::random::is_nan;
use super::tester::Tester;
use crate::program::text::ValueText;
use crate::spec::{MachineSpec, Operand, Properties, Role, TypeRef};
use crate::{Config, Engine, Machine, Step, Trap, Unit};

/// A call that needs more is taken to be endless.
pub const FUEL: u64 = 20_000;

/// An engine, and a way to set it up.
#[derive(Clone)]
pub struct Candidate {
    pub name: String,
    config: Config,
}

pub fn candidates(spec: &MachineSpec, engines: &[Engine]) -> Vec<Candidate> {
    let mut all = Vec::new();
    for &engine in engines {
        let config = Config::new().engine(engine);
        let mut add = |with: &str, config: Config| {
            all.push(Candidate {
                name: format!("{engine}{with}"),
                config,
            })
        };
        match engine {
            Engine::Tiered | Engine::Inline => {
                for threshold in [0, 1, 2] {
                    let config = config
                        .clone()
                        .jit_threshold(threshold)
                        .loop_threshold(threshold.pow(2));
                    add(&format!(" (threshold {threshold})"), config);
                }
                if engine == Engine::Tiered {
                    let alone = config.loop_threshold(1).compile_loops_alone(true);
                    add(" (loops alone)", alone);
                }
                continue;
            }
            Engine::Direct => add(" (no fold)", config.clone().fold(false)),
            Engine::Jit if spec.uses_memory => {
                add(" (no guard pages)", config.clone().guard_pages(false))
            }
            _ => {}
        }
        add("", config);
    }
    all
}

/// What all engines are run under, for one comparison.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    pub fuel: Option<u64>,
    pub call_depth: Option<usize>,
    pub interruptible: bool,
    pub checking: bool,
}

impl Conditions {
    fn apply(self, config: &Config) -> Config {
        let mut config = config
            .clone()
            .interruptible(self.interruptible)
            .checking(self.checking);
        (config.fuel, config.call_depth) = (self.fuel, self.call_depth);
        config
    }
}

pub struct Disagreement {
    pub candidate: Candidate,
    pub conditions: Conditions,
    pub difference: Difference,
}

/// What the reference engine makes of a case, watched step by step.
pub struct ReferenceRun {
    pub observation: Observation,
    /// The source offset of an instruction that made a value out of a NaN's bits.
    pub exposes_nan: Option<u32>,
}

impl ReferenceRun {
    pub fn is_endless(&self) -> bool {
        let mut stops = self
            .observation
            .calls
            .iter()
            .filter_map(|call| call.result.as_ref().err());
        stops.any(|stop| stop.trap == Some(Trap::OutOfFuel))
    }
}

pub enum Verdict {
    Agree,
    /// The case depends on addresses, so that even one engine differs from itself.
    Nondeterministic,
    Disagree(Box<Disagreement>),
}

impl<M: Machine> Tester<M> {
    /// The plainest way to run the Rust semantics that the machine has.
    pub(super) fn reference(&self) -> Config {
        Config::new()
            .engine(self.reference)
            .fold(false)
            .superinstructions(false)
    }

    pub(super) fn reference_run(&self, unit: &Unit<M>, case: &Case) -> ReferenceRun {
        let watch = Arc::new(Mutex::new(NanWatch::default()));
        let hook = Arc::clone(&watch);
        let config = self.reference().fuel(FUEL).on_step(move |step| {
            hook.lock().expect("only this thread has it").step(step);
            Ok(())
        });
        let (observation, _) = self.observe(unit, case, &config);
        ReferenceRun {
            observation,
            exposes_nan: watch.lock().map_or(None, |watch| watch.exposed),
        }
    }

    pub(super) fn compare(
        &self,
        unit: &Unit<M>,
        case: &Case,
        conditions: Conditions,
        candidates: &[Candidate],
    ) -> Verdict {
        let config = conditions.apply(&self.reference());
        let (first, _occupies_its_addresses) = self.observe(unit, case, &config);
        if let Some(abort) = &first.abort {
            let (expected, found) = ("ought to end".into(), format!("ends in {abort}"));
            let candidate = Candidate {
                name: self.reference.to_string(),
                config: self.reference(),
            };
            return Verdict::Disagree(Box::new(Disagreement {
                candidate,
                conditions,
                difference: Difference {
                    call: None,
                    expected,
                    found,
                },
            }));
        }
        let Some(expectation) = Expectation::new(first, self.observe(unit, case, &config).0) else {
            return Verdict::Nondeterministic;
        };
        let disagreement = candidates.iter().find_map(|candidate| {
            self.log(|| format!("; running on {} with {conditions:?}\n", candidate.name));
            let (found, _) = self.observe(unit, case, &conditions.apply(&candidate.config));
            let difference = expectation.compare(&found)?;
            Some(Disagreement {
                candidate: candidate.clone(),
                conditions,
                difference,
            })
        });
        disagreement.map_or(Verdict::Agree, |found| Verdict::Disagree(Box::new(found)))
    }
}

/// Rust leaves open which NaN an operation gives, so a program must not look at one's bits.
#[derive(Default)]
struct NanWatch {
    /// The last instruction and its number of outputs, if it took a NaN.
    suspect: Option<(u32, usize)>,
    exposed: Option<u32>,
}

impl NanWatch {
    fn step(&mut self, step: &Step<'_>) {
        let has_nan = |count| {
            step.top_operands()
                .take(count)
                .any(|(ty, bits)| is_nan(ty, bits))
        };
        if let Some((source_offset, outputs)) = self.suspect.take()
            && !has_nan(outputs)
        {
            self.exposed.get_or_insert(source_offset);
        }
        let op = step.op();
        let is_float = |input: &Operand| {
            matches!(
                input,
                Operand::One(TypeRef::Is(crate::Type::F32 | crate::Type::F64))
            )
        };
        let harmless = Properties::COMPARES
            | Properties::RETURNS
            | Properties::JUMPS
            | Properties::WRITES_LOCAL;
        if op.role == Role::Computes
            && !op.can(harmless)
            && op.inputs.iter().any(is_float)
            && has_nan(op.inputs.len())
        {
            self.suspect = Some((step.source_offset(), op.outputs.len()));
        }
    }
}

impl Case {
    /// Text that assembles, with the calls in comments after it.
    pub fn listing(&self, catalogue: &Catalogue) -> String {
        let mut text = self.text(catalogue);
        for (position, call) in self.calls.iter().enumerate() {
            let function = self
                .functions
                .iter()
                .find(|function| function.number == call.function);
            let types = function
                .into_iter()
                .flat_map(|function| &function.signature.params);
            let arguments: Vec<_> = types
                .zip(&call.arguments)
                .map(|(&ty, &bits)| ValueText(ty, bits).to_string())
                .collect();
            _ = writeln!(
                text,
                "; call {position}: f{}({})",
                call.function,
                arguments.join(", ")
            );
        }
        text
    }
}

impl Disagreement {
    pub fn report(
        &self,
        reference: Engine,
        seed: u64,
        case: &Case,
        catalogue: &Catalogue,
    ) -> String {
        let Difference {
            call,
            expected,
            found,
        } = &self.difference;
        let place = call
            .map(|call| format!("in call {call}, "))
            .unwrap_or_default();
        format!(
            "engines disagree (seed {seed}): {place}{reference} {expected}, but {} {found}\n{}; under {:?}",
            self.candidate.name,
            case.listing(catalogue),
            self.conditions,
        )
    }
}
