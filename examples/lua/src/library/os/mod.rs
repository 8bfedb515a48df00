//! `os`

mod clock;
mod date;

use super::io::{Standard, give_error, give_outcome, give_status, path_of, shell};
use super::register;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, State, call};

/// What `os.exit` ends the embedder's call with. No script can catch it.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the script has exited")]
pub struct Exit {
    pub status: i32,
    pub closes: bool,
}

static FUNCTIONS: &[Native] = &[
    Native::new("clock", |call| call.give(clock::processor_seconds())),
    Native::new("date", date::date),
    Native::new("difftime", difftime),
    Native::new("execute", execute),
    Native::new("exit", exit),
    Native::new("getenv", getenv),
    Native::new("remove", remove),
    Native::new("rename", rename),
    Native::new("setlocale", setlocale),
    Native::new("time", date::time),
    Native::new("tmpname", tmpname),
];

pub fn open(state: &mut State, module: Gc<Table>) -> Result<()> {
    register(state, module, FUNCTIONS)
}

fn difftime(call: &mut Call) -> Result<Reply> {
    let (later, earlier) = (call.int(1)?, call.int(2)?);
    call.give(later as f64 - earlier as f64)
}

fn execute(call: &mut Call) -> Result<Reply> {
    let Some(command) = call.optional(1, Call::bytes)? else {
        return call.give(shell(b"exit").status().is_ok());
    };
    match call.state().extension::<Standard>().shell(command).status() {
        Ok(status) => give_status(call, status),
        Err(error) => give_error(call, &error, None),
    }
}

fn exit(call: &mut Call) -> Result<Reply> {
    let status = match call.arg(1) {
        Value::True => 0,
        Value::False => 1,
        _ => call.int_or(1, 0)? as i32,
    };
    let closes = call.arg(2).is_truthy();
    if closes {
        let (mut running, mut main) = (call.state().running(), call.state().main);
        running.closers = std::mem::take(&mut main.closers);
        [main, running]
            .iter_mut()
            .for_each(|thread| thread.keep_closers(usize::MAX));
        call::close(call.cx, 0, None)?;
    }
    Err(vm_core::Error::host(Exit { status, closes }))
}

fn getenv(call: &mut Call) -> Result<Reply> {
    match std::env::var_os(path_of(call.bytes(1)?)) {
        Some(value) => call.give_string(value.as_encoded_bytes()),
        None => call.give(Value::Nil),
    }
}

fn remove(call: &mut Call) -> Result<Reply> {
    let name = call.bytes(1)?;
    let is_folder = std::fs::symlink_metadata(path_of(name)).is_ok_and(|found| found.is_dir());
    let outcome = if is_folder {
        std::fs::remove_dir(path_of(name))
    } else {
        std::fs::remove_file(path_of(name))
    };
    give_outcome(call, outcome.map(|()| true), Some(name))
}

fn rename(call: &mut Call) -> Result<Reply> {
    let outcome = std::fs::rename(path_of(call.bytes(1)?), path_of(call.bytes(2)?));
    give_outcome(call, outcome.map(|()| true), None)
}

/// The only locale is C's.
fn setlocale(call: &mut Call) -> Result<Reply> {
    let locale = call.bytes_or(1, "C")?;
    call.choice(
        2,
        Some("all"),
        &["all", "collate", "ctype", "monetary", "numeric", "time"],
    )?;
    if matches!(locale, b"" | b"C" | b"POSIX") {
        call.give_string("C")
    } else {
        call.give(Value::Nil)
    }
}

fn tmpname(call: &mut Call) -> Result<Reply> {
    let made = tempfile::NamedTempFile::with_prefix("lua_")
        .ok()
        .and_then(|file| file.keep().ok());
    let (_, path) = made.ok_or_else(|| call.error("unable to generate a unique filename"))?;
    call.give_string(path.as_os_str().as_encoded_bytes())
}
