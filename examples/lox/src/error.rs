//! What can go wrong, worded as clox words it.

use std::{fmt, io};

use vm_core::{ErrorKind, Trap};

use crate::syntax::ast::SCRIPT;

/// Why source text did not run to its end. It displays as the lines that `lox` prints.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The text is not Lox, so none of it ran.
    Syntax(Vec<SyntaxError>),
    /// The program failed, or the machine refused it.
    Machine(vm_core::Error),
}

impl Error {
    /// The status that clox exits with: 65 if the program could not be compiled, otherwise 70.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Machine(error) if error.kind() != ErrorKind::Invalid => 70,
            _ => 65,
        }
    }
}

impl From<vm_core::Error> for Error {
    fn from(error: vm_core::Error) -> Self {
        Self::Machine(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(errors) => {
                let lines: Vec<_> = errors.iter().map(SyntaxError::to_string).collect();
                f.write_str(&lines.join("\n"))
            }
            Self::Machine(error) => write_with_trace(f, error),
        }
    }
}

impl std::error::Error for Error {}

fn write_with_trace(f: &mut fmt::Formatter<'_>, error: &vm_core::Error) -> fmt::Result {
    match error.trap() {
        Some(Trap::StackOverflow) => f.write_str("Stack overflow.")?,
        _ => write!(f, "{error}")?,
    }
    let Some(backtrace) = error.backtrace() else {
        return Ok(());
    };
    for frame in backtrace.frames() {
        let line = frame.source_offset();
        match frame.function() {
            SCRIPT => write!(f, "\n[line {line}] in script")?,
            name => write!(f, "\n[line {line}] in {name}()")?,
        }
    }
    if backtrace.is_truncated() {
        f.write_str("\n...")?;
    }
    Ok(())
}

/// One mistake in source text.
#[derive(Debug, thiserror::Error)]
#[error("[line {line}] Error{place}: {message}")]
pub struct SyntaxError {
    pub(crate) line: u32,
    pub(crate) place: String,
    pub(crate) message: String,
}

/// A failure of a host function. Those whose message never varies are mostly traps in the table.
#[derive(Debug, thiserror::Error)]
pub enum RuntimeError {
    #[error("Operands must be two numbers or two strings.")]
    NotAddable,
    #[error("String too long.")]
    StringTooLong,
    #[error("Out of memory: the heap is limited to {0} bytes.")]
    HeapLimit(usize),
    #[error("Out of memory: the system has no more.")]
    OutOfMemory,
    #[error("Undefined variable '{0}'.")]
    UndefinedVariable(String),
    #[error("Undefined property '{0}'.")]
    UndefinedProperty(String),
    #[error("Can only call functions and classes.")]
    NotCallable,
    #[error("Expected {expected} arguments but got {got}.")]
    Arity { expected: u32, got: usize },
    #[error("Could not write output: {0}.")]
    Output(#[from] io::Error),
    #[error(transparent)]
    OutOfFuel(vm_core::Error),
}

impl From<RuntimeError> for vm_core::Error {
    fn from(error: RuntimeError) -> Self {
        match error {
            RuntimeError::OutOfFuel(trap) => trap,
            other => Self::host(other),
        }
    }
}
