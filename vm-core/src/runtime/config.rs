//! What an embedder chooses before making a Vm.

use alloc::sync::Arc;
use core::fmt;

use super::engine_name::Engine;
use super::step::Step;
use crate::error::Error;

/// The default of `Config::jit_threshold`, and how many iterations count as one call.
const HOT_CALLS: u32 = 500;
#[cfg(native)]
const ITERATIONS_PER_CALL: u32 = 10;

/// The default of `Config::speculate_after`.
#[cfg(native)]
const RECORDED_RUNS: u32 = 500;

/// The engine, limits and tools of a [`Vm`](crate::Vm). What is off costs nothing.
///
/// ```
/// use vm_core::{Config, Engine};
///
/// let sandbox = Config::new().engine(Engine::Direct).fuel(1_000_000).memory_limit(1 << 20);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    pub(crate) engine: Engine,
    pub(crate) asks_for_engine: bool,
    pub(crate) fuel: Option<u64>,
    pub(crate) interruptible: bool,
    pub(crate) resumable: bool,
    pub(crate) debuggable: bool,
    pub(crate) fiber_limit: u32,
    pub(crate) stack_slots: usize,
    pub(crate) call_depth: Option<usize>,
    pub(crate) reentry_depth: usize,
    pub(crate) backtrace_depth: usize,
    pub(crate) memory_limit: u64,
    pub(crate) guard_pages: bool,
    pub(crate) code_limit: usize,
    pub(crate) verified_code_limit: Option<usize>,
    pub(crate) jit_threshold: u32,
    loop_threshold: Option<u32>,
    pub(crate) loops_alone: bool,
    pub(crate) speculation: bool,
    pub(crate) speculate_after: Option<u32>,
    pub(crate) stress_exits: bool,
    pub(crate) report_exits: bool,
    pub(crate) fold: bool,
    pub(crate) superinstructions: bool,
    pub(crate) perf_map: bool,
    pub(crate) checking: bool,
    pub(crate) count_dispatches: bool,
    pub(crate) profile: bool,
    pub(crate) trace: bool,
    pub(crate) on_step: Option<StepHook>,
}

#[derive(Clone)]
pub(crate) struct StepHook(pub Arc<OnStep>);

type OnStep = dyn Fn(&Step<'_>) -> Result<(), Error> + Send + Sync;

impl fmt::Debug for StepHook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StepHook")
    }
}

impl Config {
    /// The `tiered` engine, with no fuel and no tools.
    pub fn new() -> Self {
        Self {
            engine: Engine::Tiered,
            asks_for_engine: false,
            fuel: None,
            interruptible: false,
            resumable: false,
            debuggable: true,
            fiber_limit: 1 << 22,
            stack_slots: if cfg!(feature = "std") {
                1 << 20
            } else {
                1 << 14
            },
            call_depth: None,
            reentry_depth: if cfg!(native) { 1000 } else { 100 },
            backtrace_depth: 256,
            memory_limit: u64::MAX,
            guard_pages: true,
            code_limit: 1 << 27,
            verified_code_limit: None,
            jit_threshold: HOT_CALLS,
            loop_threshold: None,
            loops_alone: false,
            speculation: true,
            speculate_after: None,
            stress_exits: false,
            report_exits: false,
            fold: true,
            superinstructions: true,
            perf_map: false,
            checking: false,
            count_dispatches: false,
            profile: false,
            trace: false,
            on_step: None,
        }
    }

    /// Chooses the engine. On macOS, `tiered` stays in `direct` unless it is chosen here, or given a threshold.
    pub fn engine(mut self, engine: Engine) -> Self {
        (self.engine, self.asks_for_engine) = (engine, true);
        self
    }

    /// Starts the Vm with this much fuel. Each block of instructions pays one unit for each of
    /// them on entry, and traps with [`Trap::OutOfFuel`](crate::Trap::OutOfFuel) if it can't.
    pub fn fuel(mut self, fuel: u64) -> Self {
        self.fuel = Some(fuel);
        self
    }

    /// Makes every function and loop poll the Vm's [`InterruptHandle`](crate::InterruptHandle).
    pub fn interruptible(mut self, on: bool) -> Self {
        self.interruptible = on;
        self
    }

    /// Makes a fiber that the host has resumed wait, rather than trap, when it runs out of fuel or
    /// is interrupted.
    pub fn resumable(mut self, on: bool) -> Self {
        self.resumable = on;
        self
    }

    /// Lets the host use the frames, hooks and breakpoints of a `debuggable` table, as it can by default. Without them, code
    /// need not keep its locals in memory.
    pub fn debuggable(mut self, on: bool) -> Self {
        self.debuggable = on;
        self
    }

    /// Limits the fibers that exist at once: 2^22 by default.
    pub fn fiber_limit(mut self, fibers: u32) -> Self {
        self.fiber_limit = fibers;
        self
    }

    /// Sets the size of the guest's stack in 8-byte slots: 2^20 by default, or 2^14 without `std`.
    /// A call takes one for each local and operand, and one more. Each fiber can grow to as many.
    pub fn stack_slots(mut self, slots: usize) -> Self {
        self.stack_slots = slots;
        self
    }

    /// Limits the guest calls in progress in each fiber. By default only the stack's size does.
    pub fn call_depth(mut self, calls: usize) -> Self {
        self.call_depth = Some(calls);
        self
    }

    /// Limits the calls from host functions back into the guest that are in progress: 1000 by
    /// default, or 100 where guests run on the caller's own stack.
    pub fn reentry_depth(mut self, calls: usize) -> Self {
        self.reentry_depth = calls;
        self
    }

    /// Sets how many of the innermost frames a backtrace keeps: 256 by default.
    pub fn backtrace_depth(mut self, frames: usize) -> Self {
        self.backtrace_depth = frames;
        self
    }

    /// Limits the bytes in all of the Vm's memories together.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.memory_limit = bytes;
        self
    }

    /// Lets compiled code rely on guard pages around memories, which it does by default where
    /// their address space can be reserved. Otherwise it checks each access.
    pub fn guard_pages(mut self, on: bool) -> Self {
        self.guard_pages = on;
        self
    }

    /// Limits the bytes of machine code: 128 MiB by default. Past it, engines that can interpret
    /// do so, and the others fail the call.
    pub fn code_limit(mut self, bytes: usize) -> Self {
        self.code_limit = bytes;
        self
    }

    /// Has `direct` and `tiered` keep only about this much verified code for each load of a unit that is
    /// [defined repeatably](crate::UnitBuilder::define_repeatably), and translate again what they miss.
    /// What they miss three times stays. That saves much of a large program's memory. By default all of it is kept, and shared with other loads and Vms.
    pub fn verified_code_limit(mut self, bytes: usize) -> Self {
        self.verified_code_limit = Some(bytes);
        self
    }

    /// Sets how many calls make a function hot for `tiered`, and how many runs a block for
    /// `inline`: 500 by default. With 0, code is hot when it first runs.
    ///
    /// By default `tiered` lets hot code wait while compiling it would cost too much. With either
    /// threshold below its default, it compiles at once.
    pub fn jit_threshold(mut self, count: u32) -> Self {
        (self.jit_threshold, self.asks_for_engine) = (count, true);
        self
    }

    /// Sets how many iterations make a loop hot. By default it is ten times
    /// [`jit_threshold`](Self::jit_threshold), or the same if that is 0 or 1.
    pub fn loop_threshold(mut self, count: u32) -> Self {
        (self.loop_threshold, self.asks_for_engine) = (Some(count), true);
        self
    }

    /// Lets `tiered` compile hot code again, for only the paths that it has taken. By default it
    /// does so in a machine with enums.
    pub fn speculation(mut self, on: bool) -> Self {
        self.speculation = on;
        self
    }

    /// Sets how many calls and iterations a function's first machine code records before `tiered`
    /// speculates: 500 by default. It also lowers [`jit_threshold`](Self::jit_threshold) to `count`.
    ///
    /// A machine without enums first runs plain code, for `count` more if that is over 1, and by default for 100,000.
    pub fn speculate_after(mut self, count: u32) -> Self {
        (self.speculate_after, self.asks_for_engine) = (Some(count), true);
        self.jit_threshold = self.jit_threshold.min(count);
        self
    }

    /// Makes speculative code also exit at random, from a fixed seed. It is meant for a machine's tests.
    pub fn stress_exits(mut self, on: bool) -> Self {
        self.stress_exits = on;
        self
    }

    /// Makes speculative code count each check that it fails, for [`Stats::hot_exits`](crate::Stats::hot_exits).
    pub fn report_exits(mut self, on: bool) -> Self {
        self.report_exits = on;
        self
    }

    /// Makes `tiered` compile every hot loop without the rest of its function. It is for tests.
    #[doc(hidden)]
    pub fn compile_loops_alone(mut self, on: bool) -> Self {
        self.loops_alone = on;
        self
    }

    /// Lets `direct` fold locals, constants and comparisons into the instructions that use them,
    /// as it does by default.
    pub fn fold(mut self, on: bool) -> Self {
        self.fold = on;
        self
    }

    /// Lets `direct` run a sequence as the superinstruction that the table's profile has for it,
    /// as it does by default.
    pub fn superinstructions(mut self, on: bool) -> Self {
        self.superinstructions = on;
        self
    }

    /// Names compiled functions in the map that Linux's `perf report` reads.
    pub fn perf_map(mut self, on: bool) -> Self {
        self.perf_map = on;
        self
    }

    /// At each safepoint, overwrites the dead slots and checks that no root is one of them. It is
    /// slow, and meant for a machine's tests: a pointer to a local that outlives its frame then
    /// reads nonsense at once.
    pub fn checking(mut self, on: bool) -> Self {
        self.checking = on;
        self
    }

    /// Counts an interpreter's dispatches in [`Stats`](crate::Stats), which slows it down.
    pub fn count_dispatches(mut self, on: bool) -> Self {
        self.count_dispatches = on;
        self
    }

    /// Counts opcodes and their successors for [`profile`](crate::HostContext::profile). It needs
    /// the same engines as [`on_step`](Self::on_step).
    pub fn profile(mut self, on: bool) -> Self {
        self.profile = on;
        self
    }

    /// Prints each [`Step`] to standard error. It needs the same engines as
    /// [`on_step`](Self::on_step).
    #[cfg(feature = "std")]
    pub fn trace(mut self, on: bool) -> Self {
        self.trace = on;
        self
    }

    /// Calls `hook` before each instruction. An error from it ends the guest's call, and a hook
    /// that waits is a breakpoint.
    ///
    /// It needs `switch`, `token` or `direct`; `tiered` stays in `direct` for it.
    pub fn on_step(
        mut self,
        hook: impl Fn(&Step<'_>) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        self.on_step = Some(StepHook(Arc::new(hook)));
        self
    }

    /// The iterations that make a loop hot.
    #[cfg(native)]
    pub(crate) fn hot_iterations(&self) -> u32 {
        let calls = self.jit_threshold;
        self.loop_threshold.unwrap_or(if calls <= 1 {
            calls
        } else {
            calls.saturating_mul(ITERATIONS_PER_CALL)
        })
    }

    #[cfg(native)]
    pub(crate) fn recorded_runs(&self) -> u32 {
        self.speculate_after.unwrap_or(RECORDED_RUNS)
    }

    /// Whether a threshold is below its default.
    #[cfg(native)]
    pub(crate) fn is_eager(&self) -> bool {
        self.jit_threshold < HOT_CALLS || self.hot_iterations() < HOT_CALLS * ITERATIONS_PER_CALL
    }

    pub(crate) fn is_stepping(&self) -> bool {
        self.trace || self.on_step.is_some()
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}
