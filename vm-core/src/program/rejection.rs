//! Why the verifier refuses a function.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;

use super::code::Instruction;
use crate::spec::MachineSpec;
use crate::{Error, ErrorKind};

/// What is wrong. It is boxed so that the verifier's results stay small.
pub(crate) type Problem = Box<ProblemText>;

pub(crate) struct ProblemText(pub String);

/// A `Problem` from a format string, built out of line.
macro_rules! problem {
    ($($text:tt)*) => {
        $crate::program::rejection::describe(format_args!($($text)*))
    };
}
pub(super) use problem;

#[cold]
#[inline(never)]
pub(super) fn describe(text: core::fmt::Arguments<'_>) -> Problem {
    Box::new(ProblemText(alloc::fmt::format(text)))
}

pub(crate) struct Rejection {
    pub problem: Problem,
    pub place: Option<Place>,
}

/// The instruction at fault.
pub(crate) struct Place {
    /// Its position among the instructions that were written, reachable or not.
    pub instruction: u32,
    pub mnemonic: &'static str,
    pub source_offset: u32,
}

impl From<Problem> for Rejection {
    fn from(problem: Problem) -> Self {
        Self {
            problem,
            place: None,
        }
    }
}

impl Rejection {
    /// Blames `instruction`, which is the `index`th.
    pub fn at(spec: &MachineSpec, index: u32, instruction: &Instruction, problem: Problem) -> Self {
        let place = Some(Place {
            instruction: index,
            mnemonic: spec.ops[instruction.opcode as usize].name,
            source_offset: instruction.source_offset,
        });
        Self { problem, place }
    }

    pub fn in_function(self, name: &str) -> Error {
        let (name, problem) = (name.escape_debug(), self.problem.0);
        let message = match self.place {
            Some(Place {
                instruction,
                mnemonic,
                source_offset,
            }) => format!(
                "in function `{name}`, instruction {instruction} (source offset {source_offset}): \
                 `{mnemonic}` {problem}"
            ),
            None => format!("in function `{name}`: {problem}"),
        };
        Error::new(ErrorKind::Invalid, message)
    }
}
