//! The self-test and the differential test.

use std::env;

use super::case::Case;
use super::catalogue::Catalogue;
use super::compare::{self, Conditions, FUEL, Verdict};
use super::counter::Counter;
use super::coverage::{Coverage, Tally};
use super::edit::Shrinker;
use super::random::Random;
use super::tester::Tester;
use super::{generate, single_op};
use crate::{Machine, Unit};

impl<M: Machine> Tester<M> {
    /// Runs each opcode on edge and random values, as locals and as constants, on every engine.
    /// It names those that it can't run on standard error, even if the test's output is captured.
    ///
    /// # Panics
    ///
    /// If an engine disagrees with `switch`, or no program can be written.
    #[track_caller]
    pub fn self_test(&self) -> Coverage {
        let (catalogue, seed) = (
            self.catalogue(),
            number_from("OPFORGE_TEST_SEED", self.seed),
        );
        let mut tally = Tally::default();
        for variant in &catalogue.variants {
            let mut random = Random::new(seed ^ u64::from(variant.opcode) << 32);
            let Some(case) = single_op::case_for(&catalogue, variant, &mut random) else {
                continue;
            };
            self.log_case(|| case.listing(&catalogue));
            let unit = Self::assemble(&case, &catalogue);
            let conditions = Conditions {
                checking: true,
                ..Conditions::default()
            };
            if self.agree(seed, &unit, &case, &catalogue, conditions) {
                tally.add(&case);
            } else {
                tally.nondeterministic.insert(variant.opcode);
            }
        }
        let coverage = self.coverage(tally);
        coverage.announce_untested(M::SPEC.name);
        coverage
    }

    /// Runs random programs that verify, with branches, loops, calls and many live values, on
    /// every engine: with fuel, which may run out, and without.
    ///
    /// # Panics
    ///
    /// If an engine disagrees with `switch`, or no program can be written.
    #[track_caller]
    pub fn differential(&self) -> Coverage {
        let (catalogue, first) = (
            self.catalogue(),
            number_from("OPFORGE_TEST_SEED", self.seed),
        );
        let programs = number_from("OPFORGE_TEST_PROGRAMS", self.programs);
        println!(
            "{}: {programs} random programs from seed {first}",
            M::SPEC.name
        );
        let counters = Counter::discover(&catalogue, |case| self.fuel_used(case, &catalogue));
        let mut tally = Tally::default();
        for seed in (0..programs).map(|nth| first.wrapping_add(nth)) {
            let mut random = Random::new(seed);
            let Some(mut case) = generate::random_case(&catalogue, &counters, &mut random) else {
                continue;
            };
            let Some((unit, reference_run)) = self.repair(&mut case, &catalogue, &mut random)
            else {
                continue;
            };
            self.log(|| format!("; seed {seed}\n"));
            let calls = reference_run.observation.calls.iter();
            let used: Vec<u64> = calls.map(|call| FUEL - call.fuel.unwrap_or(0)).collect();
            let too_little = random.word() % (used.iter().max().unwrap_or(&0) + 1);
            // Fuel comes first, so that a loop that is wrongly endless is reported.
            let limited = Conditions {
                fuel: Some(if random.percent(30) { too_little } else { FUEL }),
                call_depth: random.percent(20).then(|| 1 + random.below(6)),
                interruptible: random.percent(30),
                checking: true,
            };
            let unlimited = (!reference_run.is_endless()).then(Conditions::default);
            let mut is_deterministic = true;
            for conditions in [limited].into_iter().chain(unlimited) {
                is_deterministic &= self.agree(seed, &unit, &case, &catalogue, conditions);
            }
            if is_deterministic {
                tally.add(&case);
                tally.executed += used.iter().sum::<u64>();
            }
        }
        self.coverage(tally)
    }

    /// By the only call of a case, if it returns soon.
    fn fuel_used(&self, case: &Case, catalogue: &Catalogue) -> Option<u64> {
        const LITTLE: u64 = 200;
        let config = self.reference().fuel(LITTLE);
        let outcome = self
            .observe(&Self::assemble(case, catalogue), case, &config)
            .0
            .calls
            .pop()?;
        outcome
            .result
            .ok()
            .and(outcome.fuel)
            .map(|left| LITTLE - left)
    }

    /// Panics on a disagreement, and gives false for a case that can't be judged.
    #[track_caller]
    fn agree(
        &self,
        seed: u64,
        unit: &Unit<M>,
        case: &Case,
        catalogue: &Catalogue,
        conditions: Conditions,
    ) -> bool {
        let candidates = compare::candidates(M::SPEC, &self.engines);
        let disagreement = match self.compare(unit, case, conditions, &candidates) {
            Verdict::Agree => return true,
            Verdict::Nondeterministic => return false,
            Verdict::Disagree(disagreement) => *disagreement,
        };
        let mut shrinker = Shrinker {
            tester: self,
            catalogue,
            case: case.clone(),
            disagreement,
            attempts: 0,
        };
        shrinker.shrink();
        let Shrinker {
            case, disagreement, ..
        } = shrinker;
        panic!(
            "{}",
            disagreement.report(self.reference, seed, &case, catalogue)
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
