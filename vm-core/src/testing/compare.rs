//! Deciding whether the engines agree about a case.

use std::env;
use std::sync::{Arc, Mutex};

use super::case::Case;
use super::catalogue::Catalogue;
use super::observation::{Difference, End, Observation};
use super::observe::{Extras, Program};
use super::random::{is_nan, nans};
use super::tester::Tester;
use crate::spec::{MachineSpec, Number, Operand, Properties, Role, TypeRef};
use crate::{Config, Engine, Error, Machine, Step, Trap, Unit, Vector};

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
                    let speculating = config.clone().speculate_after(1);
                    add(" (speculating)", speculating.clone());
                    add(
                        " (stressed exits)",
                        speculating.speculate_after(2).stress_exits(true),
                    );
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
    if let Ok(wanted) = env::var("OPFORGE_TEST_SETUPS") {
        all.retain(|it| wanted.split(',').any(|part| it.name.contains(part)));
        assert!(!all.is_empty(), "no setup's name has any of {wanted:?}");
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
    pub resumable: bool,
    /// How many witnesses are destroyed before one panics.
    pub fuse: Option<usize>,
}

impl Conditions {
    fn apply(self, config: &Config) -> Config {
        let mut config = config
            .clone()
            .interruptible(self.interruptible)
            .resumable(self.resumable)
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
        let seen = &self.observation;
        // A host can turn the trap into something else.
        seen.fuel_left.iter().any(|&left| left < FUEL / 10)
            || (seen.outcomes.iter()).any(|outcome| {
                matches!(
                    outcome.end,
                    End::Fails {
                        trap: Some(Trap::OutOfFuel),
                        ..
                    }
                )
            })
    }
}

pub enum Verdict {
    /// With what they agree on, unless a destructor was made to panic.
    Agree(Option<Observation>),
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

    /// All of them, unless `OPFORGE_TEST_SETUPS` leaves some out.
    pub(super) fn compared_engines(&self) -> Vec<Engine> {
        let setups = candidates(M::SPEC, &self.engines);
        let has_run = |engine: &Engine| {
            *engine == self.reference || setups.iter().any(|it| it.config.engine == *engine)
        };
        self.engines.iter().copied().filter(has_run).collect()
    }

    pub(super) fn program<'a>(
        &'a self,
        case: &'a Case,
        catalogue: &'a Catalogue,
    ) -> Program<'a, M> {
        self.try_program(case, catalogue).unwrap_or_else(|error| {
            panic!(
                "{error}, in this generated program:\n{}",
                case.text(catalogue)
            )
        })
    }

    pub(super) fn try_program<'a>(
        &'a self,
        case: &'a Case,
        catalogue: &'a Catalogue,
    ) -> Result<Program<'a, M>, Error> {
        let unit = Unit::assemble(&case.text(catalogue))?;
        Ok(Program {
            tester: self,
            catalogue,
            case,
            unit,
        })
    }
}

impl<M: Machine> Program<'_, M> {
    /// It has fuel under any conditions.
    pub fn reference_run(&self, conditions: Conditions) -> ReferenceRun {
        let watch = Arc::new(Mutex::new(Watch::default()));
        let hook = Arc::clone(&watch);
        let config = conditions.apply(&self.tester.reference());
        let config = config
            .fuel(conditions.fuel.unwrap_or(FUEL))
            .on_step(move |step| {
                hook.lock().expect("only this thread has it").step(step);
                Ok(())
            });
        let last_step = || watch.lock().map_or(0, |watch| watch.last);
        let extras = Extras {
            last_step: Some(&last_step),
            ..Extras::default()
        };
        ReferenceRun {
            observation: self.observe(&config, extras),
            exposes_nan: watch.lock().map_or(None, |watch| watch.exposed),
        }
    }

    pub fn compare(&self, conditions: Conditions, candidates: &[Candidate]) -> Verdict {
        let (tester, fuse) = (self.tester, conditions.fuse);
        let run = |config: &Config, meanwhile: Option<&mut dyn FnMut()>| {
            let meanwhile = meanwhile.map(|work| work as &mut dyn FnMut());
            self.observe(
                &conditions.apply(config),
                Extras {
                    fuse,
                    meanwhile,
                    last_step: None,
                },
            )
        };
        let disagree = |candidate: &Candidate, difference| {
            Verdict::Disagree(Box::new(Disagreement {
                candidate: candidate.clone(),
                conditions,
                difference,
            }))
        };
        let reference = Candidate {
            name: tester.reference.to_string(),
            config: tester.reference(),
        };
        let mut again = Observation::default();
        let mut expected = run(
            &reference.config,
            Some(&mut || again = run(&reference.config, None)),
        );
        if let Some(fault) = self.fault(&expected) {
            return disagree(&reference, fault);
        } else if fuse.is_none() && !expected.forget_addresses(&again) {
            return Verdict::Nondeterministic;
        }
        for candidate in candidates {
            tester.log(|| format!("; running on {} with {conditions:?}\n", candidate.name));
            let found = run(&candidate.config, None);
            // An engine may go on for a while after a destructor has panicked.
            let difference = fuse.is_none().then(|| expected.compare(&found)).flatten();
            if let Some(difference) = self.fault(&found).or(difference) {
                return disagree(candidate, difference);
            }
        }
        Verdict::Agree(fuse.is_none().then_some(expected))
    }

    /// What is wrong with a run, whatever others do.
    fn fault(&self, seen: &Observation) -> Option<Difference> {
        let leak = seen.leak.as_ref().filter(|_| self.tester.forbids_leaks);
        let abort = seen
            .abort
            .clone()
            .map(|abort| ["ought to end".into(), abort]);
        let leak = leak.map(|value| ["ought to drop every value".into(), format!("leaks {value}")]);
        abort.or(leak).map(Difference::from)
    }
}

/// Rust leaves open which NaN an operation gives, so a program must not look at one's bits.
#[derive(Default)]
struct Watch {
    /// The source offset of the last instruction.
    last: u32,
    /// The last instruction and its number of outputs, if it took a NaN.
    suspect: Option<(u32, usize)>,
    /// The lanes and the slots of the last instruction's outputs, if it computed floats in a vector.
    vectors: Option<(Number, usize)>,
    exposed: Option<u32>,
}

impl Watch {
    fn step(&mut self, step: &Step<'_>) {
        if let Some((lanes, slots)) = self.vectors {
            // A lane is never split between two slots, so their order doesn't matter.
            let has_nan = |(_, bits)| nans(Vector::from_lane::<u64>(bits), lanes).any();
            if step.top_operands().take(slots).any(has_nan) {
                self.exposed.get_or_insert(self.last);
            }
        }
        self.last = step.source_offset();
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
        self.vectors = op.float_lanes.map(|lanes| (lanes, op.outputs.len()));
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
            history,
            expected,
            found,
        } = &self.difference;
        let place = call
            .map(|call| format!("in call {call}, "))
            .unwrap_or_default();
        let history = history
            .iter()
            .filter(|_| history.len() > 1 || call.is_none());
        let history: String = history.map(|step| format!("; {step}\n")).collect();
        format!(
            "engines disagree (seed {seed}): {place}{reference} {expected}, but {} {found}\n{}{history}; under {:?}",
            self.candidate.name,
            case.listing(catalogue),
            self.conditions,
        )
    }
}
