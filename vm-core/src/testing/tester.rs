//! What a machine needs to be tested, and which of its opcodes can be.

use std::io::Write;
use std::path::PathBuf;
use std::{env, fmt, fs};

use super::catalogue::Catalogue;
use crate::spec::{ImmediateKind, OpSpec, Properties};
use crate::{Config, Engine, Machine, PoolName, Vm};

/// The two tests, for a machine that needs more than a host.
#[must_use]
pub struct Tester<M: Machine> {
    pub(super) make_host: Box<dyn Fn() -> M::Host>,
    pub(super) describe_host: Box<Describe<M::Host>>,
    pub(super) pools: Vec<Pool<M>>,
    skipped: Vec<(u16, String)>,
    trusted: Vec<u16>,
    pub(super) forbids_leaks: bool,
    pub(super) engines: Vec<Engine>,
    /// The engine that the others must agree with.
    pub(super) reference: Engine,
    pub(super) programs: u64,
    pub(super) seed: u64,
    log: Option<PathBuf>,
}

type Describe<Host> = dyn Fn(&Host) -> String;
type Element<M> = dyn Fn(&mut Vm<M>, u32) -> u64;

pub(super) struct Pool<M: Machine> {
    pub(super) position: usize,
    pub(super) len: u32,
    pub(super) element: Box<Element<M>>,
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
            forbids_leaks: false,
            engines,
            programs: 300,
            seed: 1,
            log: env::var_os("OPFORGE_TEST_LOG").map(PathBuf::from),
        }
    }

    /// Gives programs a pool of `len` entries, so that the opcodes that index it are tested.
    /// `element` makes the [`Word`](crate::Word) bits of each; a pool with no `type` ignores them.
    /// A pool of enums always holds their samples, and needs no call.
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

    /// Fails the test if a value outlives its Vm and its host on every engine, as it already does if
    /// that happens on only some. Use it unless programs can tie values into a cycle.
    pub fn forbid_leaks(mut self) -> Self {
        self.forbids_leaks = true;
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

    #[track_caller]
    fn opcode(mnemonic: &str) -> u16 {
        match M::SPEC.ops.iter().position(|op| op.name == mnemonic) {
            Some(opcode) => opcode as u16,
            None => panic!("{}", M::SPEC.no_such_opcode(mnemonic)),
        }
    }

    fn pool_len(&self, position: usize) -> u32 {
        const ENUMS: u32 = 8;
        let element = M::SPEC.pools[position].element;
        let by_default = element
            .and_then(|ty| M::SPEC.as_enum(ty))
            .map_or(0, |_| ENUMS);
        self.pools
            .iter()
            .find(|pool| pool.position == position)
            .map_or(by_default, |pool| pool.len)
    }

    /// Why an opcode can't be given random operands, if it can't.
    pub(super) fn exclusion(&self, opcode: u16) -> Option<String> {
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

    pub(super) fn catalogue(&self) -> Catalogue {
        let opcodes: Vec<u16> = (0..M::SPEC.rows as u16)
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

    pub(super) fn log_case(&self, listing: impl FnOnce() -> String) {
        if let Some(path) = &self.log {
            fs::write(path, listing()).expect("OPFORGE_TEST_LOG can be written");
        }
    }

    pub(super) fn log(&self, line: impl FnOnce() -> String) {
        if let Some(path) = &self.log {
            let file = fs::File::options().append(true).create(true).open(path);
            file.and_then(|mut file| file.write_all(line().as_bytes()))
                .expect("OPFORGE_TEST_LOG can be written");
        }
    }
}

impl<M: Machine> fmt::Debug for Tester<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tester")
            .field("machine", &M::SPEC.name)
            .finish_non_exhaustive()
    }
}
