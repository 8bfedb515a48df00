//! What a Vm counts as it runs.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::time::Duration;

use hashbrown::HashMap;

use super::exit_report::ExitCounter;
use super::function::Function;

/// What engines count as they go.
#[derive(Default)]
pub struct Counters {
    /// Only with `Config::count_dispatches`.
    pub dispatches: u64,
    /// Only with `Config::count_dispatches`: successors that ran without a dispatch, and
    /// instructions that had a prediction to check.
    pub prediction_hits: u64,
    pub predictions: u64,
    /// The size of all the code that interpreters have linked.
    pub interpreter_bytes: u64,
    pub sequences_copied: u64,
    pub sequences_shared: u64,
    /// The instructions of the functions that have been prepared.
    pub instructions_prepared: u64,
    pub functions_compiled: u64,
    pub loops_compiled: u64,
    pub loops_entered: u64,
    pub functions_speculated: u64,
    pub recompilations: u64,
    pub exits_taken: u64,
    /// Only with `Config::report_exits`.
    #[expect(clippy::vec_box, reason = "a counter must stay where it is")]
    pub exits: Vec<Box<ExitCounter>>,
    pub calls_inlined: u64,
    pub allocations_sunk: u64,
    /// The last `Function::stamp`.
    pub stamps: u64,
    /// The state of the generator that chooses exits for `Config::stress_exits`.
    pub stress: u64,
    pub instructions_stepped: u64,
    pub machine_code_bytes: u64,
    pub compile_time: Duration,
    /// Why the last hot code that had to stay interpreted got no machine code.
    pub compile_failure: Option<String>,
}

/// What a profile is made from.
#[derive(Default)]
pub struct ExecutionCounts {
    /// How often each instruction of each function has run.
    pub executed: Vec<(*const Function, Vec<u64>)>,
    /// Each function's place in `executed`, and that of the one that ran last.
    places: HashMap<*const Function, usize>,
    place: usize,
    /// How often each opcode ran, and how often it ran after each other: a square, row by row.
    pub opcodes: Vec<u64>,
    pub pairs: Vec<u64>,
    previous: Option<u16>,
}

impl ExecutionCounts {
    /// Keeps the counts of opcodes, and drops those of these functions' instructions.
    pub(super) fn forget(&mut self, functions: &[Function]) {
        self.executed
            .retain(|(function, _)| !functions.as_ptr_range().contains(function));
        self.places = self.executed.iter().map(|entry| entry.0).zip(0..).collect();
    }

    pub(super) fn count(&mut self, function: &Function, index: u32) {
        let opcodes = function.unit().spec.ops.len();
        let instructions = &function.code().instructions;
        let instruction = &instructions[index as usize];
        if self
            .executed
            .get(self.place)
            .is_none_or(|last| !core::ptr::eq(last.0, function))
        {
            self.place = *self.places.entry(function).or_insert_with(|| {
                self.executed.push((function, vec![0; instructions.len()]));
                self.executed.len() - 1
            });
        }
        self.executed[self.place].1[index as usize] += 1;
        if self.opcodes.is_empty() {
            (self.opcodes, self.pairs) = (vec![0; opcodes], vec![0; opcodes * opcodes]);
        }
        let opcode = function
            .current_opcode(instruction)
            .map_or(instruction.opcode, |word| word.get() as u16);
        self.opcodes[opcode as usize] += 1;
        if let Some(previous) = self.previous.replace(opcode) {
            self.pairs[previous as usize * opcodes + opcode as usize] += 1;
        }
    }
}
