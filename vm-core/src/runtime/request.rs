//! What an engine that has stopped wants of the driver.

use super::fiber::FiberState;
use super::frame::Call;
use super::function::Function;
use crate::ids::Fiber;
use crate::spec::Type;

/// The engine's calls have been parked, and the values that go with it are in `Context::transit`.
#[derive(Clone, Copy)]
pub(super) enum Request {
    /// `Context::failure` says why.
    Unwind,
    Throw {
        value: [u64; 2],
        is_rethrow: bool,
    },
    Call(Callee),
    /// A call that an engine could not begin at these slots.
    Restart(Callee, *mut u64),
    TailCall(Callee),
    Return,
    Resume(Fiber),
    /// With the types that the row waits for, if it could take them in place.
    Suspend(Option<&'static [Type]>),
    /// The whole call waits, in this state.
    Wait(FiberState),
    /// The values are the outputs of the innermost instruction.
    Deliver,
    /// Those outputs are in their slots.
    Proceed,
    /// The last call is compiled, and wants more room past its frame.
    #[cfg(native)]
    Grow,
    /// The last call is detached, and stands before its instruction.
    Step,
    /// It has been interrupted for its debugger.
    #[cfg(feature = "dap")]
    Attend,
}

impl Request {
    /// Whether it concerns only the running fiber, and the one that it resumes or goes back to.
    #[inline(always)]
    pub fn is_routine(&self) -> bool {
        matches!(
            self,
            Self::Call(_)
                | Self::Restart(..)
                | Self::TailCall(_)
                | Self::Return
                | Self::Resume(_)
                | Self::Suspend(_)
        )
    }
}

#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub function: *const Function,
    pub env: u64,
    /// The callee's call info.
    pub info: u64,
}

/// How an engine goes on with a parked call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    /// Its instruction is over, and has its outputs in their slots.
    Next,
    /// At the start of this instruction, where every operand is in its slot. Compiled code can
    /// go on at a loop head if the call is detached, and otherwise at its instruction's handler.
    At(u32),
    /// Compiled code goes on at its return address, with these in `Context::arguments`.
    Return([u64; 2]),
}

impl Resume {
    /// The instruction at which an interpreter goes on with `call`.
    #[inline(always)]
    pub fn instruction(self, call: &Call) -> u32 {
        match self {
            Self::At(index) => index,
            Self::Next | Self::Return(_) => call.index + 1,
        }
    }
}
