//! How a call fails.

use std::error::Error as StdError;
use std::sync::Arc;

use vm_core::Trap;

use crate::heap::OutOfMemory;
use crate::library::os::Exit;

/// What most methods give.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a script or a conversion has failed. A Rust function that returns one raises it in Lua.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A chunk does not compile.
    #[error("{message}")]
    Syntax {
        /// With the chunk's name and the line.
        message: String,
        /// More text could make it compile, so a REPL asks for another line.
        is_incomplete: bool,
    },
    /// A script has raised an error.
    #[error("{message}")]
    Runtime {
        /// The error's value, as text.
        message: String,
        /// The calls that were in progress.
        traceback: Option<String>,
    },
    /// The memory limit has been reached.
    #[error("not enough memory")]
    Memory,
    /// The fuel has run out. No script can catch that.
    #[error("out of fuel")]
    OutOfFuel,
    /// A script has called `os.exit`. The process goes on, and no script can catch it.
    #[error("the script has exited with status {status}")]
    Exit {
        /// Its first argument, as a number.
        status: i32,
        /// Whether it has asked for finalizers to be run.
        closes: bool,
    },
    /// A value has the wrong type.
    #[error("{expected} expected, got {found}")]
    Conversion {
        /// What would have done.
        expected: &'static str,
        /// What it was.
        found: &'static str,
    },
    /// One of several values is wrong.
    #[error("bad value #{position} ({cause})")]
    BadValue {
        /// From 1.
        position: usize,
        /// What is wrong with it.
        cause: Arc<Error>,
    },
    /// A handle has outlived its state or been given to another, or a userdata is already borrowed.
    #[error("{0}")]
    Usage(&'static str),
    /// The embedder's own error, or the machine's.
    #[error(transparent)]
    External(Arc<dyn StdError + Send + Sync>),
}

impl Error {
    /// An error that scripts see as this string.
    pub fn runtime(message: impl ToString) -> Self {
        Self::Runtime {
            message: message.to_string(),
            traceback: None,
        }
    }

    /// An error that scripts see as a userdata, and that comes back out of them as it was.
    pub fn external(error: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        Self::External(error.into().into())
    }

    /// The embedder's own error, if it is an `E`.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        if let Self::External(error) = self {
            error.downcast_ref()
        } else {
            None
        }
    }

    /// Of an error that is not a Lua value.
    pub(super) fn of_machine(error: vm_core::Error) -> Self {
        match (error.trap(), error.downcast_ref::<Exit>()) {
            (Some(Trap::OutOfFuel), _) => Self::OutOfFuel,
            (Some(Trap::Interrupted), _) => Self::runtime("interrupted!"),
            (_, Some(&Exit { status, closes })) => Self::Exit { status, closes },
            _ if error.downcast_ref::<OutOfMemory>().is_some() => Self::Memory,
            _ => Self::external(error),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::external(error)
    }
}
