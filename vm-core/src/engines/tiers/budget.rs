//! How much `tiered` may compile, so that it never costs much more than interpreting would.
//!
//! Being hot is not enough: compiling an instruction takes as long as interpreting it thousands of
//! times. So the compiler gets a share of the time that the Vm has lived, and its buffers are held
//! to the size of the program. Work is measured in primitives.

use core::time::Duration;
use std::time::Instant;

use crate::runtime::Counters;

/// These are allowed at once, so that a small program is compiled exactly when it gets hot.
const FREE: usize = 8 << 10;

/// Compiling gets one part in this many of the time spent on all else.
const TIME_PARTS: u32 = 4;

/// The same where there are enums, whose code has to be far hotter before it asks.
const TIME_PARTS_WITH_ENUMS: u32 = 2;

/// The same, once machine code has outgrown the memory that interpreting takes.
const TIME_PARTS_WHEN_LARGE: u32 = 100;

/// About what a process, and each instruction of a program, takes without any machine code.
const BASE_BYTES: u64 = 5 << 20;
const BYTES_PER_INSTRUCTION: u64 = 48;

/// About what a primitive takes while it is being compiled, and afterwards.
const BUFFER_BYTES: u64 = 100;
const KEPT_BYTES: u64 = 12;

/// What a primitive is taken to cost until the Vm has compiled enough to know.
const FIRST_GUESS: Duration = Duration::from_nanos(300);

/// See `patience`.
const SPENT_PER_PATIENCE: usize = 16_000;
const MOST_PATIENCE: usize = 3;
const TIME_PARTS_WITHOUT_PATIENCE: u32 = 12;

/// See `is_too_early`.
const FEW_FUNCTIONS: usize = 2000;
const SHORT_RUN: Duration = Duration::from_millis(50);

pub struct Budget {
    born: Instant,
    spent: usize,
}

impl Budget {
    pub fn new() -> Self {
        Self {
            born: Instant::now(),
            spent: 0,
        }
    }

    /// The most primitives that one compilation may take now.
    pub fn available(&self, counters: &Counters, has_enums: bool) -> usize {
        let parts = if has_enums {
            TIME_PARTS_WITH_ENUMS
        } else {
            TIME_PARTS
        };
        self.available_at(self.born.elapsed(), parts, counters)
    }

    fn available_at(&self, age: Duration, parts: u32, counters: &Counters) -> usize {
        let interpreting = BASE_BYTES + counters.instructions_prepared * BYTES_PER_INSTRUCTION;
        let is_large = self.spent as u64 * KEPT_BYTES > interpreting;
        let parts = if is_large {
            TIME_PARTS_WHEN_LARGE
        } else {
            parts
        };
        let share = age.saturating_sub(counters.compile_time) / parts;
        let each = match self.spent {
            ..FREE => FIRST_GUESS,
            spent => counters.compile_time.div_f64(spent as f64),
        };
        let in_time = share
            .saturating_sub(counters.compile_time)
            .div_duration_f64(each) as usize;
        let in_memory = (interpreting / BUFFER_BYTES) as usize;
        in_time.max(FREE.saturating_sub(self.spent)).min(in_memory)
    }

    /// How many times as hot as the first code the next has to be. A program whose time is spread over many functions
    /// gains little from each. But calls between tiers are slow, so a long run should end up compiled.
    pub fn patience(&self, counters: &Counters) -> usize {
        self.patience_at(self.born.elapsed(), counters.compile_time)
    }

    fn patience_at(&self, age: Duration, compiling: Duration) -> usize {
        match compiling < age / TIME_PARTS_WITHOUT_PATIENCE {
            true => 1,
            false => (1 + self.spent / SPENT_PER_PATIENCE).min(MOST_PATIENCE),
        }
    }

    /// Whether the program has several hot functions, and may yet end before speculating on their calls is repaid.
    pub fn is_too_early(&self) -> bool {
        self.is_too_early_at(self.born.elapsed())
    }

    fn is_too_early_at(&self, age: Duration) -> bool {
        self.spent > FEW_FUNCTIONS && age < SHORT_RUN
    }

    pub fn spend(&mut self, primitives: usize) {
        self.spent += primitives;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn available(age_ms: u64, compiling_ms: u64, spent: usize, instructions: u64) -> usize {
        let counters = Counters {
            compile_time: Duration::from_millis(compiling_ms),
            instructions_prepared: instructions,
            ..Counters::default()
        };
        having_spent(spent).available_at(Duration::from_millis(age_ms), TIME_PARTS, &counters)
    }

    #[test]
    fn a_new_vm_may_compile_a_little() {
        assert_eq!(available(0, 0, 0, 100), FREE);
        assert_eq!(available(0, 1, FREE - 10, 100), 10);
    }

    #[test]
    fn compiling_takes_a_quarter_of_the_other_time() {
        assert_eq!(available(50, 10, 20_000, 100), 0);
        assert_eq!(available(90, 10, 20_000, 100), 20_000);
    }

    #[test]
    fn no_age_allows_buffers_larger_than_the_program() {
        assert_eq!(available(1_000_000, 0, 0, 0), 52_428);
        assert_eq!(available(1_000_000, 0, 0, 1_000_000), 532_428);
    }

    fn having_spent(spent: usize) -> Budget {
        Budget {
            spent,
            ..Budget::new()
        }
    }

    #[test]
    fn later_code_has_to_be_hotter_while_compiling_takes_much_of_the_time() {
        let patience = |spent, age_ms| {
            having_spent(spent)
                .patience_at(Duration::from_millis(age_ms), Duration::from_millis(10))
        };
        assert_eq!(
            [0, 15_999, 16_000, 1 << 20].map(|it| patience(it, 50)),
            [1, 1, 2, 3]
        );
        assert_eq!(patience(1 << 20, 200), 1);
    }

    #[test]
    fn only_a_young_program_with_several_hot_functions_waits_to_speculate() {
        let waits = |spent, ms| having_spent(spent).is_too_early_at(Duration::from_millis(ms));
        assert_eq!(
            [waits(500, 5), waits(5000, 5), waits(5000, 50)],
            [false, true, false]
        );
    }

    #[test]
    fn much_code_slows_the_compiler_down() {
        assert_eq!(available(5_000, 200, 500_000, 100), 0);
        assert!(available(5_000, 200, 500_000, 1_000_000) > 0);
    }
}
