//! Tests that any machine gets from its table: that every engine does what the Rust semantics do.
//!
//! ```
//! # vm_macros::machine!("tests/tiny.toml");
//! # fn main() {
//! vm_core::testing::self_test::<Tiny>(|| ());
//! vm_core::testing::differential::<Tiny>(|| ());
//! # }
//! ```
//!
//! Both compare results, traps, backtraces and memory with those of `switch`, and the second also
//! fuel. Any NaN counts as equal to any other, and results that are addresses are not compared. On
//! a disagreement they panic with the seed and a shrunken `.opasm` program.
//!
//! | environment variable | meaning |
//! |---|---|
//! | `OPFORGE_TEST_PROGRAMS` | how many random programs to run |
//! | `OPFORGE_TEST_SEED` | the seed of the first; each further one adds 1 |
//! | `OPFORGE_TEST_LOG` | a file that always holds the program being run, for a crash or a hang |

mod case;
mod catalogue;
mod counter;
mod coverage;
mod edit;
mod focus;
mod generate;
mod judge;
mod observe;
mod random;
mod writer;

use std::io::Write;
use std::path::PathBuf;
use std::{env, fmt, fs};

use self::case::Case;
use self::catalogue::Catalogue;
use self::counter::Counter;
pub use self::coverage::Coverage;
use self::coverage::Tally;
use self::edit::Shrinker;
use self::judge::{Conditions, FUEL, Verdict};
use self::random::Random;
use crate::spec::{ImmediateKind, OpSpec, Properties};
use crate::{Config, Engine, Machine, PoolName, Unit, Vm};

/// [`Tester::self_test`] with nothing else to set up.
#[track_caller]
pub fn self_test<M: Machine>(make_host: impl Fn() -> M::Host + 'static) -> Coverage {
    Tester::<M>::new(make_host).self_test()
}

/// [`Tester::differential`] with nothing else to set up.
#[track_caller]
pub fn differential<M: Machine>(make_host: impl Fn() -> M::Host + 'static) -> Coverage {
    Tester::<M>::new(make_host).differential()
}

/// The two tests, for a machine that needs more than a host.
#[must_use]
pub struct Tester<M: Machine> {
    make_host: Box<dyn Fn() -> M::Host>,
    describe_host: Box<Describe<M::Host>>,
    pools: Vec<Pool<M>>,
    skipped: Vec<(u16, String)>,
    trusted: Vec<u16>,
    engines: Vec<Engine>,
    /// The engine that the others must agree with.
    reference: Engine,
    programs: u64,
    seed: u64,
    log: Option<PathBuf>,
}

type Describe<Host> = dyn Fn(&Host) -> String;
type Element<M> = dyn Fn(&mut Vm<M>, u32) -> u64;

struct Pool<M: Machine> {
    position: usize,
    len: u32,
    element: Box<Element<M>>,
}

impl<M: Machine> Tester<M> {
    /// Each program runs in a Vm of its own, with a host from `make_host`.
    pub fn new(make_host: impl Fn() -> M::Host + 'static) -> Self {
        let runs =
            |&engine: &Engine| Vm::<M>::new(make_host(), &Config::new().engine(engine)).is_ok();
        let engines: Vec<Engine> = Engine::ALL.iter().copied().filter(runs).collect();
        Self {
            reference: engines.first().copied().unwrap_or(Engine::Switch),
            make_host: Box::new(make_host),
            describe_host: Box::new(|_| String::new()),
            pools: Vec::new(),
            skipped: Vec::new(),
            trusted: Vec::new(),
            engines,
            programs: 300,
            seed: 1,
            log: env::var_os("OPFORGE_TEST_LOG").map(PathBuf::from),
        }
    }

    /// Gives programs a pool of `len` entries, so that the opcodes that index it are tested.
    /// `element` makes the [`Word`](crate::Word) bits of each; a pool with no `type` ignores them.
    pub fn pool(
        mut self,
        pool: impl PoolName<M>,
        len: u32,
        element: impl Fn(&mut Vm<M>, u32) -> u64 + 'static,
    ) -> Self {
        self.pools.retain(|known| known.position != pool.index());
        self.pools.push(Pool {
            position: pool.index(),
            len,
            element: Box::new(element),
        });
        self
    }

    /// Also compares what `describe` says of the host after each program.
    pub fn compare_host(mut self, describe: impl Fn(&M::Host) -> String + 'static) -> Self {
        self.describe_host = Box::new(describe);
        self
    }

    /// Leaves out an opcode, such as one that reads a clock.
    ///
    /// # Panics
    ///
    /// If the machine has no such opcode.
    #[track_caller]
    pub fn skip(mut self, mnemonic: &str, reason: &str) -> Self {
        self.skipped.push((Self::opcode(mnemonic), reason.into()));
        self
    }

    /// Includes an opcode that has `unsafe` in its semantics, or takes a local's address.
    ///
    /// # Safety
    ///
    /// It must be sound with any immediates, on any values that the samples and the other opcodes
    /// can make.
    ///
    /// # Panics
    ///
    /// If the machine has no such opcode.
    #[track_caller]
    pub unsafe fn trust(mut self, mnemonic: &str) -> Self {
        self.trusted.push(Self::opcode(mnemonic));
        self
    }

    /// Tests only these engines, in place of all that the machine has here.
    pub fn engines(mut self, engines: impl IntoIterator<Item = Engine>) -> Self {
        self.engines = engines.into_iter().collect();
        self
    }

    /// Sets the number of random programs, unless `OPFORGE_TEST_PROGRAMS` does: 300 by default.
    pub fn programs(mut self, count: u64) -> Self {
        self.programs = count;
        self
    }

    /// Sets the first seed, unless `OPFORGE_TEST_SEED` does: 1 by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Runs each opcode on edge and random values, as locals and as constants, on every engine.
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
            let Some(case) = focus::focused_case(&catalogue, variant, &mut random) else {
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
            }
        }
        self.coverage(tally)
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
            let Some((unit, rehearsal)) = self.repair(&mut case, &catalogue, &mut random) else {
                continue;
            };
            self.log(|| format!("; seed {seed}\n"));
            let calls = rehearsal.observation.calls.iter();
            let used: Vec<u64> = calls.map(|call| FUEL - call.fuel.unwrap_or(0)).collect();
            let too_little = random.word() % (used.iter().max().unwrap_or(&0) + 1);
            // Fuel comes first, so that a loop that is wrongly endless is reported.
            let limited = Conditions {
                fuel: Some(if random.percent(30) { too_little } else { FUEL }),
                call_depth: random.percent(20).then(|| 1 + random.below(6)),
                interruptible: random.percent(30),
                checking: true,
            };
            let unlimited = (!rehearsal.is_endless()).then(Conditions::default);
            let mut is_fair = true;
            for conditions in [limited].into_iter().chain(unlimited) {
                is_fair &= self.agree(seed, &unit, &case, &catalogue, conditions);
            }
            if is_fair {
                tally.add(&case);
                tally.executed += used.iter().sum::<u64>();
            }
        }
        self.coverage(tally)
    }

    #[track_caller]
    fn opcode(mnemonic: &str) -> u16 {
        match M::SPEC.ops.iter().position(|op| op.name == mnemonic) {
            Some(opcode) => opcode as u16,
            None => panic!("{}", M::SPEC.no_such_opcode(mnemonic)),
        }
    }

    fn pool_len(&self, position: usize) -> u32 {
        self.pools
            .iter()
            .find(|pool| pool.position == position)
            .map_or(0, |pool| pool.len)
    }

    /// Why an opcode can't be given random operands, if it can't.
    fn exclusion(&self, opcode: u16) -> Option<String> {
        let op = |opcode: u16| -> &OpSpec { &M::SPEC.ops[opcode as usize] };
        if let Some((_, reason)) = self.skipped.iter().find(|skipped| skipped.0 == opcode) {
            return Some(reason.clone());
        }
        let is_unsafe = |opcode| op(opcode).can(Properties::UNSAFE | Properties::ADDRESSES_LOCAL);
        let mut forms = op(opcode).quickens_to.iter().copied().chain([opcode]);
        if forms.any(is_unsafe) && !self.trusted.contains(&opcode) {
            return Some("it is unsafe, and not given to `Tester::trust`".into());
        }
        op(opcode)
            .immediates
            .iter()
            .find_map(|immediate| match immediate.kind {
                ImmediateKind::Pool(pool) if self.pool_len(pool.into()) == 0 => Some(format!(
                    "the pool `{}` is not given to `Tester::pool`",
                    M::SPEC.pools[pool as usize].name
                )),
                _ => None,
            })
    }

    fn catalogue(&self) -> Catalogue {
        let opcodes: Vec<u16> = (0..M::SPEC.ops.len() as u16)
            .filter(|&opcode| self.exclusion(opcode).is_none())
            .collect();
        Catalogue::new(
            M::SPEC,
            (0..M::SPEC.pools.len())
                .map(|pool| self.pool_len(pool))
                .collect(),
            &opcodes,
        )
    }

    fn assemble(case: &Case, catalogue: &Catalogue) -> Unit<M> {
        let text = case.text(catalogue);
        Unit::assemble(&text)
            .unwrap_or_else(|error| panic!("{error}, in this generated program:\n{text}"))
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
        let contestants = judge::contestants(M::SPEC, &self.engines);
        let disagreement = match self.judge(unit, case, conditions, &contestants) {
            Verdict::Agree => return true,
            Verdict::Unfair => return false,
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

    fn log_case(&self, listing: impl FnOnce() -> String) {
        if let Some(path) = &self.log {
            fs::write(path, listing()).expect("OPFORGE_TEST_LOG can be written");
        }
    }

    fn log(&self, line: impl FnOnce() -> String) {
        if let Some(path) = &self.log {
            let file = fs::File::options().append(true).create(true).open(path);
            file.and_then(|mut file| file.write_all(line().as_bytes()))
                .expect("OPFORGE_TEST_LOG can be written");
        }
    }
}

fn number_from(variable: &str, default: u64) -> u64 {
    let Some(text) = env::var_os(variable) else {
        return default;
    };
    let number = text.to_str().and_then(|text| text.trim().parse().ok());
    number.unwrap_or_else(|| panic!("{variable} must be a whole number, but is {text:?}"))
}

impl<M: Machine> fmt::Debug for Tester<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tester")
            .field("machine", &M::SPEC.name)
            .finish_non_exhaustive()
    }
}
