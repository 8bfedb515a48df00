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

/// C's number for an error. Scripts compare it, and Windows has other numbers.
fn number_of(error: &io::Error) -> i32 {
    c_error(error).map_or(error.raw_os_error().unwrap_or(0), |(number, _)| number)
}

fn c_error(error: &io::Error) -> Option<(i32, &'static str)> {
    use io::ErrorKind::*;
    (error.raw_os_error().is_none() || !cfg!(unix)).then_some(())?;
    Some(match error.kind() {
        NotFound | NotADirectory => (2, "No such file or directory"),
        Unsupported => (9, "Bad file descriptor"),
        PermissionDenied => (13, "Permission denied"),
        AlreadyExists => (17, "File exists"),
        InvalidFilename => (22, "Invalid argument"),
        StorageFull => (28, "No space left on device"),
        NotSeekable => (29, "Illegal seek"),
        BrokenPipe => (32, "Broken pipe"),
        _ => return None,
    })
}

/// C's words for an error, or else the system's.
pub fn describe(error: &io::Error) -> String {
    let own = error.to_string();
    let words = c_error(error).map(|(_, words)| words);
    words
        .or(own.split(" (os error").next())
        .unwrap_or_default()
        .into()
}

/// Gives `nil`, a message and a number.
pub fn give_error(call: &mut Call, error: &io::Error, name: Option<&[u8]>) -> Result<Reply> {
    let prefix = name.map(|name| [name, b": "].concat()).unwrap_or_default();
    let message = call
        .state()
        .string([prefix, describe(error).into()].concat())?;
    call.give_all(&[Value::Nil, message, Value::Int(number_of(error).into())])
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

#[cfg(not(windows))]
pub fn shell(command: &[u8]) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(path_of(command));
    shell
}

/// `cmd` has rules of its own for quotes, so it gets the command as it is.
#[cfg(windows)]
pub fn shell(command: &[u8]) -> Command {
    let mut shell = Command::new(std::env::var_os("ComSpec").unwrap_or("cmd".into()));
    std::os::windows::process::CommandExt::raw_arg(shell.arg("/C"), path_of(command));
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
