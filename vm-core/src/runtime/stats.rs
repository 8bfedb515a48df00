//! What a Vm has done so far.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use super::engine_name::Engine;
use super::exit_report::{HotExit, hot_exits};
use super::host::HostContext;
use crate::{HostKind, Machine};

const MOST_EXITS_SHOWN: usize = 40;

/// What a Vm has done so far. It displays as a `name: value` line for each figure that applies.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// The engine that the Vm was made with.
    pub engine: Engine,
    /// Why `tiered` stays in `direct`, if it does.
    pub stays_interpreted: Option<&'static str>,
    /// The functions of all loads.
    pub functions_loaded: u64,
    /// The functions that were made ready for an interpreter.
    pub functions_interpreted: u64,
    /// How often one was translated again, because of [`Config::verified_code_limit`](crate::Config::verified_code_limit).
    pub retranslations: u64,
    /// The functions that the JIT compiled.
    pub functions_compiled: u64,
    /// The loops that the JIT compiled without the rest of their function.
    pub loops_compiled: u64,
    /// Why some hot code is interpreted, if code memory was full or the system refused it.
    pub compile_failure: Option<String>,
    /// How often a running loop moved from the interpreter into compiled code.
    pub loops_entered: u64,
    /// The compiled functions and loops that have been compiled again, for the paths that they took.
    pub functions_speculated: u64,
    /// How often that code was left, for a path that it lacks.
    pub exits_taken: u64,
    /// How often it was replaced because of that.
    pub recompilations: u64,
    /// The calls that all such code has had inlined.
    pub calls_inlined: u64,
    /// The allocations that such code leaves to its exits.
    pub allocations_sunk: u64,
    /// With [`Config::report_exits`](crate::Config::report_exits), the checks that it has failed, most often first.
    pub hot_exits: Vec<HotExit>,
    /// The instructions that ran one at a time, outside the engine, for hooks and breakpoints.
    pub instructions_stepped: u64,
    /// The fibers that exist.
    pub fibers: u64,
    /// The runs of blocks whose templates `inline` copied.
    pub sequences_copied: u64,
    /// The runs for which it had an equal copy already.
    pub sequences_shared: u64,
    /// The instructions that have rewritten themselves.
    pub instructions_quickened: u64,
    /// The size of the interpreter's code.
    pub interpreter_bytes: u64,
    /// The size of the machine code.
    pub machine_code_bytes: u64,
    /// The time that writing machine code took.
    pub compile_time: Duration,
    /// The interpreter's dispatches, with [`Config::count_dispatches`](crate::Config::count_dispatches).
    pub dispatches: Option<u64>,
    /// How often a predicted successor was looked for, if dispatches were counted.
    pub predictions: u64,
    /// How often it was found.
    pub prediction_hits: u64,
    /// The bytes in all memories.
    pub memory_bytes: u64,
    /// The memories that have guard pages.
    pub guarded_memories: u64,
}

impl<M: Machine, H: HostKind<M>> HostContext<'_, M, H> {
    /// What the Vm has done so far.
    pub fn stats(&self) -> Stats {
        let state = self.state();
        let mut stats = Stats {
            engine: state.config.engine,
            stays_interpreted: state.stays_interpreted,
            functions_loaded: 0,
            functions_interpreted: 0,
            retranslations: 0,
            functions_compiled: state.counters.functions_compiled,
            loops_compiled: state.counters.loops_compiled,
            compile_failure: state.counters.compile_failure.clone(),
            loops_entered: state.counters.loops_entered,
            functions_speculated: state.counters.functions_speculated,
            exits_taken: state.counters.exits_taken,
            calls_inlined: state.counters.calls_inlined,
            allocations_sunk: state.counters.allocations_sunk,
            hot_exits: hot_exits(&state.counters.exits),
            recompilations: state.counters.recompilations,
            instructions_stepped: state.counters.instructions_stepped,
            fibers: state.fibers.count() as u64,
            sequences_copied: state.counters.sequences_copied,
            sequences_shared: state.counters.sequences_shared,
            instructions_quickened: 0,
            interpreter_bytes: state.counters.interpreter_bytes,
            machine_code_bytes: state.counters.machine_code_bytes,
            compile_time: state.counters.compile_time,
            dispatches: state
                .config
                .count_dispatches
                .then_some(state.counters.dispatches),
            predictions: state.counters.predictions,
            prediction_hits: state.counters.prediction_hits,
            memory_bytes: state.memories.total_len(),
            guarded_memories: state.memories.guarded_count(),
        };
        for function in state.functions() {
            stats.functions_loaded += 1;
            stats.functions_interpreted += u64::from(function.interpreted.get().is_some());
            stats.retranslations += u64::from(function.retranslations.get());
            if function.has_cells() {
                let quickened = function.code().instructions.iter().filter(|instruction| {
                    let current = function.current_opcode(instruction);
                    current.is_some_and(|current| current.get() != u64::from(instruction.opcode))
                });
                stats.instructions_quickened += quickened.count() as u64;
            }
        }
        stats
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "engine: {}", self.engine)?;
        if let Some(reason) = self.stays_interpreted {
            write!(f, ", staying in direct because {reason}")?;
        }
        write!(f, "\nfunctions loaded: {}", self.functions_loaded)?;
        write!(f, "\nfunctions interpreted: {}", self.functions_interpreted)?;
        write!(f, "\nfunctions compiled: {}", self.functions_compiled)?;
        let unless_zero = [
            ("loops compiled alone", self.loops_compiled, ""),
            ("loops entered", self.loops_entered, ""),
            ("functions speculated", self.functions_speculated, ""),
            ("exits taken", self.exits_taken, ""),
            ("recompilations", self.recompilations, ""),
            ("retranslations", self.retranslations, ""),
            ("calls inlined", self.calls_inlined, ""),
            ("allocations sunk", self.allocations_sunk, ""),
            ("instructions stepped", self.instructions_stepped, ""),
            ("fibers", self.fibers, ""),
            ("sequences copied", self.sequences_copied, ""),
            ("sequences shared", self.sequences_shared, ""),
            ("instructions quickened", self.instructions_quickened, ""),
            ("interpreter code", self.interpreter_bytes, " bytes"),
            ("machine code", self.machine_code_bytes, " bytes"),
            ("memory", self.memory_bytes, " bytes"),
            ("guarded memories", self.guarded_memories, ""),
            ("dispatches", self.dispatches.unwrap_or(0), ""),
        ];
        for (name, figure, unit) in unless_zero.into_iter().filter(|line| line.1 != 0) {
            write!(f, "\n{name}: {figure}{unit}")?;
        }
        if let Some(reason) = &self.compile_failure {
            write!(f, "\nhot code left interpreted: {reason}")?;
        }
        if self.predictions != 0 {
            let rate = 100.0 * self.prediction_hits as f64 / self.predictions as f64;
            write!(f, "\nprediction hits: {rate:.1} %")?;
        }
        if !self.compile_time.is_zero() {
            write!(
                f,
                "\ncompile time: {:.3} ms",
                self.compile_time.as_secs_f64() * 1e3
            )?;
        }
        let mut exits = self.hot_exits.iter().take(MOST_EXITS_SHOWN);
        exits.try_for_each(|exit| write!(f, "\nexit: {exit}"))
    }
}
