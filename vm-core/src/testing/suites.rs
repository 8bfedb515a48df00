//! The self-test and the differential test.

use std::env;

use super::case::{Call, Case, Immediate};
use super::catalogue::{Catalogue, Variant};
use super::compare::{self, Conditions, FUEL, Verdict};
use super::counter::Counter;
use super::coverage::{Coverage, Tally};
use super::edit::Shrinker;
use super::observation::{End, Outcome};
use super::observe::{Extras, Program};
use super::random::{Random, edges};
use super::sample::Sample;
use super::tester::Tester;
use super::writer::Writer;
use super::{generate, single_op};
use crate::spec::ImmediateKind;
use crate::{Machine, Unit};

/// The random programs that the self-test writes around each opcode that needs a context.
const PROGRAMS_AROUND: u64 = 6;

impl<M: Machine> Tester<M> {
    /// Runs each opcode on edge and random values, as locals and as constants, on every engine. One
    /// that throws, waits or the like also runs in a few random programs, among handlers and fibers.
    /// It names those that it can't run on standard error, even if the test's output is captured.
    ///
    /// # Panics
    ///
    /// If an engine disagrees with `switch`, or no program can be written.
    #[track_caller]
    pub fn self_test(&self) -> Coverage {
        let seed = number_from("OPFORGE_TEST_SEED", self.seed);
        let catalogue = self.catalogue_with_constants();
        let mut tally = Tally::default();
        for variant in &catalogue.variants {
            let mut random = Random::new(seed ^ u64::from(variant.opcode) << 32);
            if let Some(case) = single_op::case_for(&catalogue, variant, &mut random) {
                self.log_case(|| case.listing(&catalogue));
                let program = self.program(&case, &catalogue);
                let conditions = Conditions {
                    checking: true,
                    ..Conditions::default()
                };
                if program.agrees(seed, conditions, &mut tally) {
                    tally.add(&case);
                    if M::SPEC.owns && variant.op.pairs.is_some() && tally.has_destructors() {
                        program.survives_panics(seed, &mut tally);
                    }
                } else {
                    tally.nondeterministic.insert(variant.opcode);
                }
            }
            for _ in (0..PROGRAMS_AROUND).filter(|_| variant.needs_context(M::SPEC)) {
                self.random_program(
                    &catalogue,
                    &[],
                    Some(variant),
                    (seed, &mut random),
                    &mut tally,
                );
            }
        }
        tally.executed = 0;
        let coverage = self.coverage(tally, &catalogue);
        coverage.announce_gaps(M::SPEC.name);
        coverage
    }

    /// Runs random programs that verify, with branches, loops, calls, handlers, fibers and many live
    /// values, on every engine: with fuel, which may run out, and without.
    ///
    /// # Panics
    ///
    /// If an engine disagrees with `switch`, or no program can be written.
    #[track_caller]
    pub fn differential(&self) -> Coverage {
        let first = number_from("OPFORGE_TEST_SEED", self.seed);
        let programs = number_from("OPFORGE_TEST_PROGRAMS", self.programs);
        println!(
            "{}: {programs} random programs from seed {first}",
            M::SPEC.name
        );
        let catalogue = self.catalogue_with_constants();
        let counters = Counter::discover(&catalogue, |case| self.fuel_used(case, &catalogue));
        let mut tally = Tally::default();
        for seed in (0..programs).map(|nth| first.wrapping_add(nth)) {
            self.random_program(
                &catalogue,
                &counters,
                None,
                (seed, &mut Random::new(seed)),
                &mut tally,
            );
        }
        self.coverage(tally, &catalogue)
    }

    /// Writes one and tests it, if it is a fair test.
    #[track_caller]
    fn random_program(
        &self,
        catalogue: &Catalogue,
        counters: &[Counter<'_>],
        focus: Option<&Variant>,
        (seed, random): (u64, &mut Random),
        tally: &mut Tally,
    ) -> Option<()> {
        let mut case = generate::random_case(catalogue, counters, focus, random)?;
        let reference_run = self.repair(&mut case, catalogue, random)?;
        self.log(|| format!("; seed {seed}\n"));
        let seen = &reference_run.observation;
        let used: Vec<u64> = seen
            .fuel_left
            .iter()
            .map(|left| FUEL.saturating_sub(*left))
            .collect();
        let too_little = random.word() % (used.iter().max().unwrap_or(&0) + 1);
        // Fuel comes first, so that a loop that is wrongly endless is reported.
        let limited = Conditions {
            fuel: Some(if random.percent(30) { too_little } else { FUEL }),
            call_depth: random.percent(20).then(|| 1 + random.below(6)),
            interruptible: random.percent(30),
            checking: true,
            resumable: random.percent(60),
            fuse: None,
        };
        let unlimited = (!reference_run.is_endless()).then(Conditions::default);
        let destructors = seen
            .outcomes
            .iter()
            .map(|outcome| outcome.destroyed.len())
            .max()
            .unwrap_or(0);
        let panicking =
            (M::SPEC.owns && destructors != 0 && random.percent(50)).then(|| Conditions {
                fuel: Some(FUEL),
                fuse: Some(random.below(destructors)),
                ..Conditions::default()
            });
        let program = self.program(&case, catalogue);
        program.check_storage(seed);
        let mut is_deterministic = true;
        for conditions in [limited].into_iter().chain(unlimited).chain(panicking) {
            is_deterministic &= program.agrees(seed, conditions, tally);
        }
        is_deterministic.then(|| {
            tally.add(&case);
            tally.executed += used.iter().sum::<u64>();
        })
    }

    /// An enum's samples gain what its literals make of edge values, since a table may list none.
    fn catalogue_with_constants(&self) -> Catalogue {
        let mut catalogue = self.catalogue();
        let mut constants = Vec::new();
        for literal in catalogue
            .variants
            .iter()
            .filter(|variant| variant.is_literal())
        {
            if let ImmediateKind::Number(number) = literal.op.immediates[0].kind
                && M::SPEC.as_enum(literal.outputs[0]).is_some()
            {
                let edges = edges(number);
                for &bits in edges.iter().step_by(4).chain(edges.last()) {
                    let text = Immediate::Text(catalogue.number_text(number, bits));
                    constants.extend(self.constant(&catalogue, literal, text));
                }
            }
        }
        constants
            .into_iter()
            .for_each(|sample| catalogue.add_sample(sample));
        catalogue
    }

    fn constant(
        &self,
        catalogue: &Catalogue,
        literal: &Variant,
        immediate: Immediate,
    ) -> Option<Sample> {
        let mut random = Random::new(0);
        let mut writer = Writer::new(catalogue, &mut random, &[], Vec::new(), 0);
        writer.emit_with(literal, immediate)?;
        writer.write_return(1)?;
        let case = Case {
            functions: vec![writer.finish()],
            calls: vec![Call::new(0, Vec::new())],
            ..Case::default()
        };
        let value = *self.only_call(&case, catalogue)?.values.last()?;
        let variant = value.variant.filter(|variant| variant.is_plain)?;
        Some(Sample::Bits(value.ty, [variant.tag, value.bits?]))
    }

    const LITTLE_FUEL: u64 = 200;

    fn fuel_used(&self, case: &Case, catalogue: &Catalogue) -> Option<u64> {
        Some(Self::LITTLE_FUEL - self.only_call(case, catalogue)?.fuel?)
    }

    /// What comes of it, if it returns soon.
    fn only_call(&self, case: &Case, catalogue: &Catalogue) -> Option<Outcome> {
        let config = self.reference().fuel(Self::LITTLE_FUEL);
        let seen = self
            .program(case, catalogue)
            .observe(&config, Extras::default());
        seen.outcomes
            .into_iter()
            .next()
            .filter(|outcome| outcome.end == End::Returns)
    }
}

impl<M: Machine> Program<'_, M> {
    /// Panics unless the unit comes back from its bytes as it was.
    #[track_caller]
    fn check_storage(&self, seed: u64) {
        let stored = self
            .unit
            .to_bytes()
            .and_then(|bytes| Unit::<M>::from_bytes(&bytes));
        let [before, after] = [Ok(self.unit.clone()), stored].map(|unit| {
            unit.and_then(|unit| unit.disassemble())
                .unwrap_or_else(|error| error.to_string())
        });
        assert!(
            before == after,
            "storing changes this unit (seed {seed}):\n{before}\ninto:\n{after}"
        );
    }

    /// Repeats some of the calls while their first or second destructor panics.
    #[track_caller]
    fn survives_panics(self, seed: u64, tally: &mut Tally) {
        let calls = self.case.calls.iter().step_by(7).cloned().collect();
        let case = &Case {
            calls,
            ..self.case.clone()
        };
        let program = Program { case, ..self };
        for fuse in [Some(0), Some(1)] {
            program.agrees(
                seed,
                Conditions {
                    fuse,
                    ..Conditions::default()
                },
                tally,
            );
        }
    }

    /// Panics on a disagreement, and gives false for a case that can't be judged.
    #[track_caller]
    fn agrees(&self, seed: u64, conditions: Conditions, tally: &mut Tally) -> bool {
        let Self {
            tester, catalogue, ..
        } = *self;
        let candidates = compare::candidates(M::SPEC, &tester.engines);
        let disagreement = match self.compare(conditions, &candidates) {
            Verdict::Agree(seen) => {
                seen.inspect(|seen| tally.note(seen));
                return true;
            }
            Verdict::Nondeterministic => return false,
            Verdict::Disagree(disagreement) => *disagreement,
        };
        // A host that meddles can lead it where the run that repaired it never came.
        if conditions.resumable && self.reference_run(conditions).exposes_nan.is_some() {
            return false;
        }
        let mut shrinker = Shrinker {
            tester,
            catalogue,
            case: self.case.clone(),
            disagreement,
            attempts: 0,
        };
        shrinker.shrink();
        let Shrinker {
            case, disagreement, ..
        } = shrinker;
        panic!(
            "{}",
            disagreement.report(tester.reference, seed, &case, catalogue)
        );
    }
}

fn number_from(variable: &str, default: u64) -> u64 {
    let Some(text) = env::var_os(variable) else {
        return default;
    };
    let number = text.to_str().and_then(|text| text.trim().parse().ok());
    number.unwrap_or_else(|| panic!("{variable} must be a whole number, but is {text:?}"))
}
