//! How the system's names, errors and commands appear in Lua.

use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitStatus};

use crate::heap::value::Value;
use crate::runtime::Result;
use crate::runtime::native::{Call, Reply};

#[cfg(unix)]
pub fn path_of(bytes: &[u8]) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes.into())
}

#[cfg(not(unix))]
pub fn path_of(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// The system's own words for an error.
pub fn describe(error: &io::Error) -> String {
    error
        .to_string()
        .split(" (os error")
        .next()
        .unwrap_or_default()
        .into()
}

/// Gives `nil`, a message and a number.
pub fn give_error(call: &mut Call, error: &io::Error, name: Option<&[u8]>) -> Result<Reply> {
    let prefix = name.map(|name| [name, b": "].concat()).unwrap_or_default();
    let message = call
        .state()
        .string([prefix, describe(error).into()].concat())?;
    call.give_all(&[
        Value::Nil,
        message,
        Value::Int(error.raw_os_error().unwrap_or(0).into()),
    ])
}

pub fn give_outcome(
    call: &mut Call,
    outcome: io::Result<impl Into<Value>>,
    name: Option<&[u8]>,
) -> Result<Reply> {
    match outcome {
        Ok(value) => call.give(value),
        Err(error) => give_error(call, &error, name),
    }
}

pub fn shell(command: &[u8]) -> Command {
    let (program, flag) = if cfg!(windows) {
        ("cmd", "/C")
    } else {
        ("/bin/sh", "-c")
    };
    let mut shell = Command::new(program);
    shell.arg(flag).arg(path_of(command));
    shell
}

pub fn give_status(call: &mut Call, status: ExitStatus) -> Result<Reply> {
    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(not(unix))]
    let signal = None;
    let ending = call
        .state()
        .string(if signal.is_some() { "signal" } else { "exit" })?;
    let code = signal.or(status.code()).map(i64::from);
    call.give_all(&[status.success().then_some(true).into(), ending, code.into()])
}
