//! The guest's calls at one moment.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use crate::ids::{Entry, FunctionIndex};

/// The guest calls that were in progress, innermost first. It displays as a line for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backtrace {
    pub(crate) frames: Vec<BacktraceFrame>,
    pub(crate) is_truncated: bool,
}

/// One call in a [`Backtrace`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BacktraceFrame {
    pub(crate) function: Arc<str>,
    pub(crate) index: FunctionIndex,
    pub(crate) entry: Entry,
    pub(crate) source_offset: u32,
}

impl Backtrace {
    /// The calls, innermost first.
    pub fn frames(&self) -> &[BacktraceFrame] {
        &self.frames
    }

    /// Whether there were more calls than [`Config::backtrace_depth`](crate::Config::backtrace_depth).
    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }
}

impl BacktraceFrame {
    /// The function's name.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// The function's place in its unit.
    pub fn index(&self) -> FunctionIndex {
        self.index
    }

    /// The function as its Vm knows it.
    pub fn entry(&self) -> Entry {
        self.entry
    }

    /// What [`FunctionBuilder::at`](crate::FunctionBuilder::at) said of the running instruction.
    pub fn source_offset(&self) -> u32 {
        self.source_offset
    }
}

impl fmt::Display for Backtrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for (depth, frame) in self.frames.iter().enumerate() {
            write!(f, "{separator}{depth:4}: {frame}")?;
            separator = "\n";
        }
        if self.is_truncated {
            write!(f, "{separator}      ...")?;
        }
        Ok(())
    }
}

impl fmt::Display for BacktraceFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} @{}",
            self.function.escape_debug(),
            self.source_offset
        )
    }
}
