//! Running a case on one engine, and comparing all that can be seen of two runs.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::case::Case;
use super::random::{Random, is_nan};
use super::tester::Tester;
use crate::program::text::ValueText;
use crate::spec::Type;
use crate::{Config, Error, FunctionIndex, Linkage, Machine, Memory, Trap, Unit, Vm};

/// Small, so that endless recursion ends soon.
const STACK_SLOTS: usize = 3000;

/// The bytes at each end of a memory that start out random.
const RANDOM_BYTES: usize = 1024;

#[derive(Default)]
pub struct Observation {
    pub calls: Vec<Outcome>,
    memory: Vec<u8>,
    host: String,
    /// What went wrong outside any call, or a panic.
    pub abort: Option<String>,
}

pub struct Outcome {
    pub result: Result<Vec<(Type, u64)>, CallFailure>,
    pub fuel: Option<u64>,
}

/// How a call failed.
#[derive(PartialEq)]
pub struct CallFailure {
    message: String,
    pub trap: Option<Trap>,
    /// The function and source offset of each frame.
    pub frames: Vec<(u32, u32)>,
}

impl<M: Machine> Tester<M> {
    /// Each call starts with `config`'s fuel. The Vm is handed back so that its addresses can be
    /// kept from the next one.
    pub(super) fn observe(
        &self,
        unit: &Unit<M>,
        case: &Case,
        config: &Config,
    ) -> (Observation, Option<Vm<M>>) {
        let config = config
            .clone()
            .stack_slots(STACK_SLOTS)
            .memory_limit(4 * Memory::PAGE)
            .backtrace_depth(16);
        let mut observation = Observation::default();
        let run = catch_unwind(AssertUnwindSafe(|| {
            self.run(unit, case, &config, &mut observation)
        }));
        observation.abort = Some(match run {
            Ok(Ok(vm)) => return (observation, Some(vm)),
            Ok(Err(error)) => error.to_string(),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                format!(
                    "a panic: {}",
                    text.or(panic.downcast_ref::<&str>().copied())
                        .unwrap_or_default()
                )
            }
        });
        (observation, None)
    }

    fn run(
        &self,
        unit: &Unit<M>,
        case: &Case,
        config: &Config,
        seen: &mut Observation,
    ) -> Result<Vm<M>, Error> {
        let mut vm = Vm::<M>::new((self.make_host)(), config)?;
        let mut linkage = Linkage::new();
        for pool in &self.pools {
            let words = (0..pool.len)
                .map(|index| (pool.element)(&mut vm, index))
                .collect();
            if M::SPEC.pools[pool.position].element.is_some() {
                linkage = linkage.pool_at(pool.position, words);
            }
        }
        let instance = vm.load_with(unit, linkage)?;
        if let Some(memory) = instance.memory() {
            fill_ends(vm.memory_mut(memory));
        }
        let mut results = Vec::new();
        for call in &case.calls {
            let position = case
                .functions
                .partition_point(|function| function.number < call.function);
            let types = &case.functions[position].signature.results;
            results.resize(types.len(), 0);
            if let Some(fuel) = config.fuel {
                vm.set_fuel(fuel)?;
            }
            let entry = instance.entry(FunctionIndex::new(position as u32));
            let result = match vm.call_words(entry, &call.arguments, &mut results) {
                Ok(()) => Ok(types.iter().copied().zip(results.iter().copied()).collect()),
                Err(error) => Err(CallFailure::from(error)),
            };
            seen.calls.push(Outcome {
                result,
                fuel: vm.fuel(),
            });
        }
        seen.memory = instance
            .memory()
            .map(|memory| vm.memory(memory).to_vec())
            .unwrap_or_default();
        seen.host = (self.describe_host)(vm.host());
        Ok(vm)
    }
}

fn fill_ends(bytes: &mut [u8]) {
    let mut random = Random::new(0);
    let (front, back) = bytes.split_at_mut(bytes.len() - RANDOM_BYTES);
    for word in front[..RANDOM_BYTES]
        .chunks_mut(8)
        .chain(back.chunks_mut(8))
    {
        // Clear bits make some of the words small, and so fit to be addresses.
        let mask = if random.percent(50) {
            0x3FF_0000_03FF
        } else {
            u64::MAX
        };
        word.copy_from_slice(&(random.word() & mask).to_le_bytes());
    }
}

impl From<Error> for CallFailure {
    fn from(error: Error) -> Self {
        let frames = error
            .backtrace()
            .map_or(&[][..], |backtrace| backtrace.frames());
        Self {
            message: error.to_string(),
            trap: error.trap().cloned(),
            frames: frames
                .iter()
                .map(|frame| (frame.index().index(), frame.source_offset()))
                .collect(),
        }
    }
}

impl fmt::Display for CallFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.frames.iter().map(|frame| frame.1).collect();
        write!(f, "fails with \"{}\" at lines {lines:?}", self.message)
    }
}

/// What two runs on one engine agree about. A value in which they differ is an address.
pub struct Expectation {
    pub first: Observation,
    second: Observation,
}

/// The first thing in which a run differs from what was expected.
pub struct Difference {
    /// The position of the call that shows it.
    pub call: Option<usize>,
    pub expected: String,
    pub found: String,
}

impl Expectation {
    /// `None` if the runs differ in more than the values of results.
    pub fn new(first: Observation, second: Observation) -> Option<Self> {
        let expectation = Self { first, second };
        expectation
            .compare(&expectation.second)
            .is_none()
            .then_some(expectation)
    }

    pub fn compare(&self, found: &Observation) -> Option<Difference> {
        let expected = &self.first;
        let differ = |call, (expected, found)| {
            Some(Difference {
                call,
                expected,
                found,
            })
        };
        for (call, (first, found)) in expected.calls.iter().zip(&found.calls).enumerate() {
            if let Some(both) =
                compare_calls(first, self.second.calls.get(call).unwrap_or(first), found)
            {
                return differ(Some(call), both);
            }
        }
        if expected.abort != found.abort {
            let show = |seen: &Observation| {
                seen.abort
                    .as_ref()
                    .map_or("ends".into(), |why| format!("ends in {why}"))
            };
            return differ(None, (show(expected), show(found)));
        }
        if expected.memory != found.memory {
            let address = expected
                .memory
                .iter()
                .zip(&found.memory)
                .take_while(|(a, b)| a == b)
                .count();
            let show = |memory: &[u8]| {
                let (len, bytes) = (
                    memory.len(),
                    &memory[address..memory.len().min(address + 8)],
                );
                format!("leaves {bytes:02x?} at address {address} of {len}")
            };
            return differ(None, (show(&expected.memory), show(&found.memory)));
        }
        let show = |seen: &Observation| format!("leaves the host as {}", seen.host);
        if expected.host == found.host {
            None
        } else {
            differ(None, (show(expected), show(found)))
        }
    }
}

fn compare_calls(first: &Outcome, second: &Outcome, found: &Outcome) -> Option<(String, String)> {
    match (&first.result, &found.result) {
        (Ok(expected), Ok(found)) => {
            let again = second.result.as_ref().unwrap_or(expected);
            for (position, (&(ty, bits), &(_, other))) in expected.iter().zip(found).enumerate() {
                let is_address = again[position].1 != bits;
                if bits != other && !is_address && !(is_nan(ty, bits) && is_nan(ty, other)) {
                    let show = |bits| format!("gives {} as result {position}", ValueText(ty, bits));
                    return Some((show(bits), show(other)));
                }
            }
        }
        (Err(expected), Err(found)) if expected == found => {}
        (expected, found) => {
            let show = |result: &Result<_, CallFailure>| {
                result
                    .as_ref()
                    .map_or_else(CallFailure::to_string, |_| "returns".into())
            };
            return Some((show(expected), show(found)));
        }
    }
    let show = |fuel| format!("leaves {fuel} fuel");
    first
        .fuel
        .zip(found.fuel)
        .filter(|(a, b)| a != b)
        .map(|(a, b)| (show(a), show(b)))
}
