//! Coroutines.

use super::handle::Handle;
use super::multi::from_values;
use super::{
    Error, FromLua, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Result, Value, callback,
};
use crate::heap::object::{DEAD, SUSPENDED};
use crate::heap::value::Value as Raw;
use crate::library::coroutine::RESUME;
use crate::runtime::{collect, threads};

/// A coroutine.
#[derive(Clone, Debug, PartialEq)]
pub struct Thread(pub(super) Handle);

/// What a coroutine is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadStatus {
    /// It has yielded, or is yet to start.
    Resumable,
    /// It runs, or has resumed one that does.
    Running,
    /// Its function has returned, or it has been closed.
    Finished,
    /// It has raised an error.
    Error,
}

impl Lua {
    /// A coroutine that will call a function.
    pub fn create_thread(&self, function: Function) -> Result<Thread> {
        let made = self.attempt([&Value::Function(function)], |cx, [function]| {
            collect::allocating(cx, |state| state.heap.thread(function)).map(Raw::from)
        });
        Thread::from_lua(made?, self)
    }
}

impl Thread {
    /// Runs it until it yields or returns, and gives those values.
    pub fn resume<R: FromLuaMulti>(&self, args: impl IntoLuaMulti) -> Result<R> {
        let lua = self.0.lua()?;
        let resume = Function::from_lua(
            lua.attempt([], |cx, []| Ok(cx.host_mut().native(&RESUME, &[])?.into()))?,
            &lua,
        )?;
        match resume.call::<(bool, MultiValue)>((self, args))? {
            (true, values) => from_values(&lua, values.0),
            (false, values) => lua.with_context(|cx| {
                let problem = lua.raw_values(cx, &values.0)?[0];
                callback::settle(cx, Ok(Err(problem)))
            }),
        }
    }

    /// What it is doing.
    pub fn status(&self) -> Result<ThreadStatus> {
        let _alive = self.0.lua()?;
        let thread = self.0.raw().as_thread().expect("it is one");
        Ok(match thread.status {
            SUSPENDED => ThreadStatus::Resumable,
            DEAD if thread.has_failed => ThreadStatus::Error,
            DEAD => ThreadStatus::Finished,
            _ => ThreadStatus::Running,
        })
    }

    /// Closes its to-be-closed variables and ends it, as `coroutine.close` does.
    pub fn close(&self) -> Result<()> {
        if self.status()? == ThreadStatus::Running {
            return Err(Error::Usage("a running coroutine can't be closed"));
        }
        self.0.lua()?.with_context(|cx| {
            let closed = threads::close(cx, self.0.raw().as_thread().expect("it is one"));
            callback::settle(cx, closed.map(|problem| problem.map_or(Ok(()), Err)))
        })
    }
}
