//! The addresses that a hot loop has found in a steady field.

use core::cell::Cell;

use super::caches::Content;

/// How many iterations repay compiling their loop once more.
const SAMPLES: u32 = 100_000;

/// With fewer, code that is compiled for another reason goes on sampling.
const LEAST_SAMPLES: u32 = 64;

/// An instruction, the content that stands for its cache, and a count of the row's loads from steady fields.
pub type GuessKey = (u32, Option<Content>, usize);

/// Speculative code fills it, and exits from the last sample on.
pub struct Guess {
    /// The bits that have been set in the address, and those that have been clear.
    pub set: Cell<u64>,
    pub clear: Cell<u64>,
    pub samples_left: Cell<u32>,
    /// With no more left than this, there is a verdict.
    dispensable: u32,
    /// Code that relied on it has met another address.
    pub has_failed: Cell<bool>,
}

pub enum Verdict {
    Unknown,
    Always(u64),
    Varies,
}

impl Guess {
    /// `samples` is `Config::speculate_after`.
    pub fn new(samples: Option<u32>) -> Self {
        let samples = samples.unwrap_or(SAMPLES).max(1);
        Self {
            set: Cell::new(0),
            clear: Cell::new(0),
            samples_left: Cell::new(samples),
            dispensable: samples.saturating_sub(LEAST_SAMPLES),
            has_failed: Cell::new(false),
        }
    }

    pub fn verdict(&self) -> Verdict {
        if self.samples_left.get() > self.dispensable {
            Verdict::Unknown
        } else if self.set.get() & self.clear.get() == 0 && !self.has_failed.get() {
            Verdict::Always(self.set.get())
        } else {
            Verdict::Varies
        }
    }

    pub fn seen(&self) -> usize {
        usize::from(self.samples_left.get() == 0) + usize::from(self.has_failed.get())
    }
}
