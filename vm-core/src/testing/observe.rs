//! Running a case on one engine, as its host: calling, resuming, unwinding and dropping.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use super::case::{Call, Case};
use super::catalogue::Catalogue;
use super::lives::Lives;
use super::observation::{End, Observation, Outcome, Value, frames};
use super::random::{Random, nans};
use super::sample::Sample;
use super::tester::Tester;
use super::witness::Recording;
use crate::runtime::Slot;
use crate::spec::{OWNING_TAG, Type};
use crate::{
    Config, Entry, Error, Fiber, FiberState, FunctionIndex, Instance, Linkage, Machine, Memory,
    Trap, Unit, Vector, Vm,
};

/// Small, so that endless recursion ends soon.
const STACK_SLOTS: usize = 3000;

/// The bytes at each end of a memory that start out random.
const RANDOM_BYTES: usize = 1024;

/// The most times that a fiber is resumed, and how many of those get only a little fuel.
const TURNS: usize = 24;
const SHORT_TURNS: usize = 16;

/// A case, ready to run.
pub struct Program<'a, M: Machine> {
    pub tester: &'a Tester<M>,
    pub catalogue: &'a Catalogue,
    pub case: &'a Case,
    pub unit: Unit<M>,
}

/// What few runs need.
#[derive(Default)]
pub struct Extras<'a> {
    /// How many witnesses are destroyed before one panics, in each thing that the host does.
    pub fuse: Option<usize>,
    /// Gives the source offset of the last instruction that began.
    pub last_step: Option<&'a dyn Fn() -> u32>,
    /// Runs before the Vm is dropped, and so while its addresses are taken.
    pub meanwhile: Option<&'a mut dyn FnMut()>,
}

impl<M: Machine> Program<'_, M> {
    /// Each call starts with `config`'s fuel.
    pub fn observe(&self, config: &Config, extras: Extras<'_>) -> Observation {
        let config = config
            .clone()
            .stack_slots(STACK_SLOTS)
            .memory_limit(4 * Memory::PAGE)
            .reentry_depth(50)
            .fiber_limit(32)
            .backtrace_depth(16);
        let mut run = Run {
            program: self,
            config: &config,
            last_step: extras.last_step,
            recording: Recording::start(extras.fuse),
            lives: Lives::default(),
            random: Random::new(0),
            call: None,
            is_provoked: false,
            seen: Observation::default(),
        };
        let abort = match panic::catch_unwind(AssertUnwindSafe(|| run.all(extras.meanwhile))) {
            Ok(result) => result.err().map(|error| format!("ends in {error}")),
            Err(panic) => Some(format!("ends in a panic: {}", panic_text(&*panic))),
        };
        let twice = run
            .lives
            .overdrawn()
            .map(|value| format!("drops {value} twice"));
        let witness = run
            .recording
            .survivor()
            .map(|number| format!("witness {number}"));
        Observation {
            abort: abort.or(twice).or(run.recording.fault()),
            leak: run.lives.survivor().or(witness),
            ..run.seen
        }
    }
}

struct Run<'a, M: Machine> {
    program: &'a Program<'a, M>,
    config: &'a Config,
    last_step: Option<&'a dyn Fn() -> u32>,
    recording: Recording,
    lives: Lives,
    /// Makes the host's choices, from each call's seed.
    random: Random,
    call: Option<usize>,
    is_provoked: bool,
    seen: Observation,
}

impl<M: Machine> Run<'_, M> {
    fn all(&mut self, meanwhile: Option<&mut dyn FnMut()>) -> Result<(), Error> {
        let Program { tester, case, .. } = *self.program;
        let mut vm = Vm::<M>::new((tester.make_host)(), self.config)?;
        let instance = self.load(&mut vm)?;
        for (position, call) in case.calls.iter().enumerate() {
            (self.call, self.is_provoked) = (Some(position), false);
            self.random = Random::new(call.seed);
            if let Some(fuel) = self.config.fuel {
                vm.set_fuel(fuel)?;
            }
            let function =
                (case.functions).partition_point(|function| function.number < call.function);
            let entry = instance.entry(FunctionIndex::new(function as u32));
            if call.in_fiber {
                self.call_in_fiber(&mut vm, entry, call);
            } else {
                self.call(
                    &mut vm,
                    entry,
                    call,
                    &case.functions[function].signature.results,
                );
            }
            self.seen.fuel_left.extend(vm.fuel());
            self.tend_fibers(&mut vm, position + 1 == case.calls.len());
        }
        self.seen.memory = instance
            .memory()
            .map(|memory| vm.memory(memory).to_vec())
            .unwrap_or_default();
        self.seen.host = (tester.describe_host)(vm.host());
        if let Some(meanwhile) = meanwhile {
            meanwhile();
        }
        self.call = None;
        let end = self.catch(|| {
            let host = vm.into_host();
            // Destructors may have told it something.
            M::SPEC.owns.then(|| (tester.describe_host)(&host))
        });
        let end = end.map(|host| self.seen.host = host.unwrap_or(self.seen.host.clone()));
        self.record(
            "dropping the Vm",
            end.err().unwrap_or(End::Returns),
            Vec::new(),
            Vec::new(),
            None,
        );
        Ok(())
    }

    fn load(&mut self, vm: &mut Vm<M>) -> Result<Instance, Error> {
        let Program {
            tester, catalogue, ..
        } = *self.program;
        let mut linkage = Linkage::new();
        for (position, (pool, &len)) in M::SPEC.pools.iter().zip(&catalogue.pool_lens).enumerate() {
            if let Some(ty) = pool.element.filter(|&ty| M::SPEC.as_enum(ty).is_some()) {
                let samples = catalogue.samples(ty).iter().cycle().take(len as usize);
                let words = samples.flat_map(|sample| sample.make(M::SPEC)).collect();
                // SAFETY: they are values of the pool's type, which is `Copy`.
                linkage = unsafe { linkage.pool_of_slots(position, words, true) };
            }
        }
        for pool in &tester.pools {
            let words = (0..pool.len)
                .map(|index| (pool.element)(vm, index))
                .collect();
            if M::SPEC.pools[pool.position]
                .element
                .is_some_and(|ty| M::SPEC.as_enum(ty).is_none())
            {
                linkage = linkage.pool_at(pool.position, words);
            }
        }
        let instance = vm.load_with(&self.program.unit, linkage)?;
        if let Some(memory) = instance.memory() {
            fill_ends(vm.memory_mut(memory));
        }
        Ok(instance)
    }

    fn call(&mut self, vm: &mut Vm<M>, entry: Entry, call: &Call, types: &[Type]) {
        let arguments = self.make(&call.arguments);
        self.attempt(vm, "calling", |vm, results| {
            if M::SPEC.has_pairs || M::SPEC.variadic.is_some() {
                // SAFETY: the arguments are fresh, and fit the function.
                unsafe { vm.call_slots(entry, &arguments, results) }?;
            } else {
                let arguments: Vec<_> = arguments.iter().map(|slot| slot.bits).collect();
                let mut words = vec![0; types.len()];
                vm.call_words(entry, &arguments, &mut words)?;
                results.extend(types.iter().zip(words).map(|(&ty, bits)| Slot { ty, bits }));
            }
            Ok(End::Returns)
        });
    }

    /// The fiber is gone before any other guest code runs, since a collector need not know of fibers.
    fn call_in_fiber(&mut self, vm: &mut Vm<M>, entry: Entry, call: &Call) {
        let mut spawned = None;
        self.attempt(vm, "spawning", |vm, _| {
            spawned = Some(vm.spawn(entry)?);
            Ok(End::Returns)
        });
        let Some(fiber) = spawned else { return };
        let (mut arguments, mut is_endless) = (Some(&call.arguments[..]), false);
        for turn in 0..TURNS {
            let is_short = turn < SHORT_TURNS;
            if let Some(full) = self.config.fuel.filter(|_| self.config.resumable) {
                let little =
                    vm.fuel().filter(|_| turn != 0).unwrap_or(0) + self.random.below(60) as u64;
                _ = vm.set_fuel(if is_short { little } else { full });
            }
            match self.random.below(100) {
                0..2 if turn != 0 => break,
                2..5 if turn != 0 => self.unwind(vm, fiber),
                _ => self.resume(vm, fiber, arguments.take()),
            }
            let state = vm.fiber_state(fiber);
            is_endless |= !is_short && matches!(state, Ok(FiberState::OutOfFuel));
            if is_endless || !state.is_ok_and(can_go_on) {
                break;
            }
        }
        if vm
            .fiber_state(fiber)
            .is_ok_and(|state| state != FiberState::Finished)
            && self.random.percent(40)
        {
            self.unwind(vm, fiber);
        }
        let is_last = self.call == Some(self.program.case.calls.len() - 1);
        if !is_last || self.program.catalogue.can_spawn || self.random.percent(50) {
            self.drop_fiber(vm, fiber);
        }
    }

    /// Resumes, unwinds and drops some of the fibers that rows have made. Others stay for later calls.
    fn tend_fibers(&mut self, vm: &mut Vm<M>, is_last: bool) {
        const MOST: usize = 4;
        if !self.program.catalogue.can_spawn {
            return;
        }
        self.is_provoked = true;
        for fiber in vm.fibers().into_iter().take(MOST) {
            match (self.random.below(100), vm.fiber_state(fiber)) {
                (0..30, Ok(state)) if can_go_on(state) => self.resume(vm, fiber, None),
                (30..50, Ok(_)) => self.unwind(vm, fiber),
                _ => {}
            }
        }
        if !is_last && self.random.percent(70) {
            vm.fibers()
                .into_iter()
                .for_each(|fiber| self.drop_fiber(vm, fiber));
        }
        // What ran here must end too, if the case is to run without fuel.
        if let (Some(left), Some(now)) = (self.seen.fuel_left.last_mut(), vm.fuel()) {
            *left = now;
        }
    }

    /// With no `arguments`, the fiber gets samples of what it waits for.
    fn resume(&mut self, vm: &mut Vm<M>, fiber: Fiber, arguments: Option<&[Sample]>) {
        let Ok(types) = vm.awaited_types(fiber) else {
            return;
        };
        let values = match arguments {
            Some(arguments) => self.make(arguments),
            None => {
                let samples = self.program.catalogue.arguments(&types, &mut self.random);
                self.make(&samples)
            }
        };
        self.attempt(vm, "resuming", |vm, left| {
            // SAFETY: the values are fresh, and the fiber can be resumed with them.
            let state = unsafe { vm.resume_slots(fiber, &values) }?;
            stop(vm, fiber, state, left)
        });
    }

    fn unwind(&mut self, vm: &mut Vm<M>, fiber: Fiber) {
        self.is_provoked = true;
        let error = match M::SPEC.exception.filter(|_| self.random.percent(70)) {
            Some(ty) => {
                let sample = self.program.catalogue.sample(ty, &mut self.random);
                let exception = self.make(&[sample]);
                // SAFETY: it is a fresh value of the table's `exception` type.
                unsafe { vm.throw_slots(&exception) }
            }
            None => Trap::message("the host unwinds").into(),
        };
        self.attempt(vm, "unwinding", |vm, left| {
            let state = vm.unwind(fiber, error)?;
            stop(vm, fiber, state, left)
        });
    }

    fn drop_fiber(&mut self, vm: &mut Vm<M>, fiber: Fiber) {
        self.is_provoked = true;
        self.attempt(vm, "dropping a fiber", |vm, _| {
            vm.drop_fiber(fiber).map(|()| End::Returns)
        });
    }

    /// Records what comes of `work`, and drops the values that it takes from the guest.
    fn attempt(
        &mut self,
        vm: &mut Vm<M>,
        action: &'static str,
        work: impl FnOnce(&mut Vm<M>, &mut Vec<Slot>) -> Result<End, Error>,
    ) {
        let (mut slots, takes_exception) = (Vec::new(), self.random.percent(90));
        let end = self.catch(|| {
            work(vm, &mut slots).unwrap_or_else(|error| {
                if takes_exception {
                    slots.extend(vm.take_exception_slots(&error));
                }
                End::from(&error)
            })
        });
        let mut end = end.unwrap_or_else(|panic| panic);
        let values = self.look_at(&slots);
        for (ty, [tag, payload]) in whole_values::<M>(&slots) {
            if let Some(spec) = M::SPEC.as_enum(ty).filter(|_| tag & OWNING_TAG != 0)
                // SAFETY: the guest has given the value up.
                && let Err(panic) = self.catch(|| unsafe { (spec.drop)(tag, payload) })
            {
                end = panic;
            }
        }
        slots.clear();
        for fiber in vm.fibers() {
            _ = vm.visit_fiber_roots(fiber, |_, root| slots.extend(root.slots()));
        }
        let roots = self.look_at(&slots);
        self.record(action, end, values, roots, vm.fuel());
    }

    /// Where values own, a panic is an outcome like any other. Elsewhere it ends the run.
    fn catch<R>(&self, work: impl FnOnce() -> R) -> Result<R, End> {
        self.recording.catch(work).map_err(|panic| {
            if !M::SPEC.owns {
                panic::resume_unwind(panic);
            }
            End::Panics(
                panic_text(&*panic).into(),
                self.last_step.map(|step| step()),
            )
        })
    }

    fn record(
        &mut self,
        action: &'static str,
        end: End,
        values: Vec<Value>,
        roots: Vec<Value>,
        fuel: Option<u64>,
    ) {
        self.seen.outcomes.push(Outcome {
            call: self.call,
            action,
            is_provoked: self.is_provoked,
            end,
            values,
            roots,
            fuel,
            destroyed: self.recording.take_ended(),
            freed: self.lives.take_ended(),
        });
    }

    /// Fresh values, whose lives are followed.
    fn make(&mut self, samples: &[Sample]) -> Vec<Slot> {
        let slots = |sample: &Sample| M::SPEC.slots_of(sample.ty()).zip(sample.make(M::SPEC));
        let slots: Vec<_> = samples
            .iter()
            .flat_map(slots)
            .map(|(ty, bits)| Slot { ty, bits })
            .collect();
        if M::SPEC.owns {
            self.look_at(&slots);
        }
        slots
    }

    /// `slots` hold live values.
    fn look_at(&mut self, slots: &[Slot]) -> Vec<Value> {
        let look = |(ty, words): (Type, [u64; 2])| {
            let Some(spec) = M::SPEC.as_enum(ty) else {
                return Value {
                    ty,
                    variant: None,
                    bits: Some(ty.canonical(words[0])),
                };
            };
            let variant = spec.variant(words[0]).expect("an enum has one of its tags");
            let bits = match variant.is_plain {
                true => Some(spec.canonical(words)[1]),
                // SAFETY: the value is live.
                false => unsafe { self.lives.follow(variant, words[1]) }.map(|life| life as u64),
            };
            Value {
                ty,
                variant: Some(variant),
                bits,
            }
        };
        let lanes = self.program.case.float_lanes;
        let halves = |(ty, words): (Type, [u64; 2])| {
            if !M::SPEC.is_vector(ty) {
                return [Some((ty, words)), None];
            }
            let vector = Vector::from_halves(u64::from_le(words[0]), u64::from_le(words[1]));
            let vector = lanes.map_or(vector, |lanes| vector.or(nans(vector, lanes)));
            [0, 1].map(|half| Some((Type::I64, [vector.lane(half), 0])))
        };
        let words = whole_values::<M>(slots).flat_map(halves).flatten();
        words.map(look).collect()
    }
}

fn can_go_on(state: FiberState) -> bool {
    !matches!(
        state,
        FiberState::Running | FiberState::Finished | FiberState::Failed
    )
}

/// Takes what a fiber has left, and tells where it stands.
fn stop<M: Machine>(
    vm: &mut Vm<M>,
    fiber: Fiber,
    state: FiberState,
    left: &mut Vec<Slot>,
) -> Result<End, Error> {
    left.extend(vm.take_slots(fiber)?);
    Ok(End::Stops(state, frames(&vm.fiber_backtrace(fiber)?)))
}

/// Joins the two slots of each pair.
fn whole_values<M: Machine>(slots: &[Slot]) -> impl Iterator<Item = (Type, [u64; 2])> {
    let firsts = slots
        .iter()
        .enumerate()
        .filter(|(_, slot)| !M::SPEC.is_payload(slot.ty));
    firsts.map(|(position, slot)| {
        let last = slots[position + M::SPEC.slot_count(slot.ty) - 1];
        (slot.ty, [slot.bits, last.bits])
    })
}

fn panic_text(panic: &dyn Any) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied())
        .unwrap_or_default()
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
