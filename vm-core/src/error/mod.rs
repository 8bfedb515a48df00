//! Everything that can go wrong, as one type.

mod backtrace;

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use core::error::Error as StdError;
use core::fmt;

pub use backtrace::{Backtrace, BacktraceFrame};

/// A failure to build, load or run a program. It displays as one line: the cause.
///
/// ```
/// use vm_core::{Error, ErrorKind, Trap};
///
/// let error = Error::from(Trap::message("division by zero"));
/// assert_eq!(error.kind(), ErrorKind::Trap);
/// assert_eq!(error.to_string(), "division by zero");
///
/// let error = Error::host(std::fmt::Error);
/// assert!(error.downcast_ref::<std::fmt::Error>().is_some());
/// ```
pub struct Error(Box<Details>);

struct Details {
    cause: Cause,
    backtrace: Option<Backtrace>,
}

enum Cause {
    Message(ErrorKind, String),
    Trap(Trap),
    Host(Box<dyn StdError + Send + Sync>),
    /// The Vm holds the value for as long as this token lives.
    Exception(Arc<()>),
    Suspension,
}

/// The broad class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A program is malformed, or the verifier refused it.
    Invalid,
    /// What was supplied for a load does not fit the unit.
    Link,
    /// The guest trapped.
    Trap,
    /// A host function failed.
    Host,
    /// A limit was reached, or the system has no memory to give.
    Limit,
    /// This build, system or engine can't do what was asked.
    Unsupported,
    /// The API was misused, for instance by a call with the wrong types.
    Usage,
    /// An exception was not caught. [`take_exception`](crate::HostContext::take_exception) gives it.
    Exception,
}

/// Why a guest was stopped.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Trap {
    /// The stack is full, or calls are nested past a limit.
    #[error("call stack exhausted")]
    StackOverflow,
    /// Too little fuel was left.
    #[error("out of fuel")]
    OutOfFuel,
    /// An [`InterruptHandle`](crate::InterruptHandle) was used.
    #[error("interrupted")]
    Interrupted,
    /// An access passed the end of a memory.
    #[error("out of bounds memory access")]
    OutOfBounds,
    /// A dynamic call found a function with another signature.
    #[error("indirect call type mismatch")]
    SignatureMismatch,
    /// A `trap("...")` of the table, or one that a host function raised.
    #[error("{0}")]
    Message(Cow<'static, str>),
    /// The address of an atomic access was no multiple of its size.
    #[error("unaligned atomic")]
    Unaligned,
}

impl Trap {
    /// A trap that says `message`.
    pub fn message(message: impl Into<Cow<'static, str>>) -> Self {
        Self::Message(message.into())
    }
}

impl Error {
    /// An error that is only a message.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::with_cause(match kind {
            ErrorKind::Trap => Cause::Trap(Trap::message(message.into())),
            _ => Cause::Message(kind, message.into()),
        })
    }

    /// An error of the kind [`ErrorKind::Invalid`].
    #[cold]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// Carries the host's own error through the guest. An `Error` or a [`Trap`] stays what it is.
    #[cold]
    pub fn host(error: impl StdError + Send + Sync + 'static) -> Self {
        let error: Box<dyn StdError + Send + Sync> = Box::new(error);
        match error
            .downcast::<Self>()
            .map_err(|error| error.downcast::<Trap>())
        {
            Ok(error) => *error,
            Err(Ok(trap)) => Self::from(*trap),
            Err(Err(error)) => Self::with_cause(Cause::Host(error)),
        }
    }

    pub(crate) fn exception(token: Arc<()>) -> Self {
        Self::with_cause(Cause::Exception(token))
    }

    pub(crate) fn exception_token(&self) -> Option<&Arc<()>> {
        match &self.0.cause {
            Cause::Exception(token) => Some(token),
            _ => None,
        }
    }

    pub(crate) fn suspension() -> Self {
        Self::with_cause(Cause::Suspension)
    }

    /// One that has been refused has a backtrace, and is an error like any other.
    pub(crate) fn asks_to_suspend(&self) -> bool {
        matches!(self.0.cause, Cause::Suspension) && self.0.backtrace.is_none()
    }

    fn with_cause(cause: Cause) -> Self {
        Self(Box::new(Details {
            cause,
            backtrace: None,
        }))
    }

    /// Its class.
    pub fn kind(&self) -> ErrorKind {
        match self.0.cause {
            Cause::Message(kind, _) => kind,
            Cause::Trap(_) => ErrorKind::Trap,
            Cause::Host(_) => ErrorKind::Host,
            Cause::Exception(_) => ErrorKind::Exception,
            Cause::Suspension => ErrorKind::Usage,
        }
    }

    /// The trap, if it is one.
    pub fn trap(&self) -> Option<&Trap> {
        match &self.0.cause {
            Cause::Trap(trap) => Some(trap),
            _ => None,
        }
    }

    /// The host's own error, if it carries one of this type.
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        match &self.0.cause {
            Cause::Host(error) => error.downcast_ref(),
            _ => None,
        }
    }

    /// Where the guest was, if the error ended a call.
    pub fn backtrace(&self) -> Option<&Backtrace> {
        self.0.backtrace.as_ref()
    }

    /// An error that comes out of a nested call keeps the backtrace from where it began.
    pub(crate) fn locate(&mut self, capture: impl FnOnce() -> Backtrace) {
        self.0.backtrace.get_or_insert_with(capture);
    }
}

impl From<Trap> for Error {
    #[cold]
    fn from(trap: Trap) -> Self {
        Self::with_cause(Cause::Trap(trap))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.cause {
            Cause::Message(_, message) => f.write_str(message),
            Cause::Trap(trap) => trap.fmt(f),
            Cause::Host(error) => error.fmt(f),
            Cause::Exception(_) => f.write_str("uncaught exception"),
            Cause::Suspension => f.write_str("only a fiber that the host has resumed can wait, and not across a call from the host"),
        }
    }
}

/// It is what `unwrap` and a failing `main` print, so it is written for people.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())?;
        match self.backtrace() {
            Some(backtrace) if !backtrace.frames().is_empty() => write!(f, "\n{backtrace}"),
            _ => Ok(()),
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match &self.0.cause {
            Cause::Host(error) => error.source(),
            _ => None,
        }
    }
}
