//! The command's own output, and how each way of failing is reported.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use opforge::wasi::Exit;
use opforge::{Error, ErrorKind};

/// Writes to standard output. Unlike `print!`, it doesn't panic on a full disk.
pub fn print(text: impl Display) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    write!(out, "{text}")
        .and_then(|()| out.flush())
        .map_err(|error| Failure::io(Path::new("standard output"), &error))
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn eprint(text: impl Display) {
    let _ = io::stderr().write_all(text.to_string().as_bytes());
}

fn is_guest_fault(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Trap | ErrorKind::Exception)
}

pub enum Failure {
    Usage(String),
    Error(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Failure {
    const ERROR: u8 = 1;
    const USAGE: u8 = 2;
    /// What a shell reports for a process that aborts.
    const TRAP: u8 = 134;

    pub fn io(path: &Path, error: &io::Error) -> Self {
        Error::invalid(format!("{}: {error}", path.display())).into()
    }

    /// Whether the guest ran, and then exited, trapped or threw.
    pub fn ends_a_run(&self) -> bool {
        matches!(self, Self::Error(error)
            if is_guest_fault(error) || error.downcast_ref::<Exit>().is_some())
    }

    /// Tells the user, and gives the exit status.
    pub fn report(self) -> u8 {
        let error = match self {
            Self::Usage(message) => {
                eprint(format_args!("error: {message}\n"));
                return Self::USAGE;
            }
            Self::Error(error) => error,
        };
        if let Some(&Exit(status)) = error.downcast_ref() {
            // A status such as 256 must not read as success.
            return (status as u8).max(u8::from(status != 0));
        }
        if !is_guest_fault(&error) {
            eprint(format_args!("error: {error}\n"));
            return Self::ERROR;
        }
        eprint(format_args!("trap: {error}\n"));
        if let Some(backtrace) = error.backtrace() {
            eprint(format_args!("{backtrace}\n"));
        }
        Self::TRAP
    }
}
