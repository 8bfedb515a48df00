//! Where speculative code has exited, for `Config::report_exits`.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::Cell;
use core::fmt;

use crate::ids::Entry;

/// A check that speculative code has failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HotExit {
    /// The name of the function that has the instruction.
    pub function: String,
    /// That function, which may since have been unloaded.
    pub entry: Entry,
    /// The instruction's source offset.
    pub source_offset: u32,
    /// The mnemonic of its row.
    pub row: &'static str,
    /// What the code expected. `[x + 8]` is the word eight bytes past `x`.
    pub expected: String,
    /// How often it was not so.
    pub count: u64,
}

impl fmt::Display for HotExit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (function, expected) = (self.function.escape_debug(), &self.expected);
        let (count, row, offset) = (self.count, self.row, self.source_offset);
        write!(
            f,
            "{count} x `{row}` at {offset} in {function} expected {expected}"
        )
    }
}

/// Machine code holds the address of its count.
pub struct ExitCounter {
    exit: HotExit,
    pub count: Cell<u64>,
}

impl ExitCounter {
    #[cfg(native)]
    pub fn new(
        function: &super::function::Function,
        instruction: &crate::program::Instruction,
        expected: &str,
    ) -> Box<Self> {
        let exit = HotExit {
            function: function.name().into(),
            entry: function.entry(),
            source_offset: instruction.source_offset,
            row: function.op(instruction).name,
            expected: expected.into(),
            count: 0,
        };
        let count = Cell::new(0);
        Box::new(Self { exit, count })
    }
}

/// Those that have been taken, most first. All versions of a function's code count together.
pub(super) fn hot_exits(counters: &[Box<ExitCounter>]) -> Vec<HotExit> {
    let mut exits = BTreeMap::new();
    for counter in counters.iter().filter(|counter| counter.count.get() != 0) {
        let ExitCounter { exit, count } = &**counter;
        let key = (&exit.function, exit.source_offset, exit.row, &exit.expected);
        exits.entry(key).or_insert_with(|| exit.clone()).count += count.get();
    }
    let mut exits: Vec<_> = exits.into_values().collect();
    exits.sort_by_key(|exit| core::cmp::Reverse(exit.count));
    exits
}
