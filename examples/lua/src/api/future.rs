//! Async functions and calls. A call has a thread of its own, which waits while a future does.

use std::cell::RefCell;
use std::pin::Pin;

use super::function::{message_handler, results};
use super::handle::Handle;
use super::multi::{from_values, into_values};
use super::{Error, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, Value, callback};
use crate::heap::value::Value as Raw;
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::task::Task;
use crate::runtime::{self, Cx};

type Waiting = Pin<Box<dyn Future<Output = Result<Vec<Value>>>>>;
type Starter = Box<dyn Fn(&Lua, Vec<Value>) -> Result<Waiting>>;

/// The future of the call that has just stopped.
#[derive(Default)]
struct Awaited(RefCell<Option<Waiting>>);

static WAIT: Native = Native::new("?", wait)
    .with_upvalues(&["closure"])
    .stopping();

fn wait(call: &mut Call) -> runtime::Result<Reply> {
    if !call.state().can_wait {
        return Err(
            call.error("attempt to wait outside an async call, or across a C-call boundary")
        );
    }
    let (_, future) = callback::lend(call, |start: &Starter, lua, args| start(lua, args))?;
    call.state().extension::<Awaited>().0.replace(Some(future));
    Err(call.cx.suspend())
}

enum Progress {
    Done(Vec<Value>),
    Waiting(Waiting),
}

/// Dropping it cancels the call.
struct Running<'a> {
    lua: &'a Lua,
    task: Task,
    /// It reaches the task's other threads.
    innermost: Handle,
}

impl Running<'_> {
    fn resume(&mut self, cx: &mut Cx, answer: runtime::Result<Raw>) -> Result<Progress> {
        let outcome = self.task.resume(cx, answer, true);
        self.innermost.set(self.task.innermost.into());
        match outcome.transpose() {
            Some(outcome) => results(self.lua, cx, outcome).map(Progress::Done),
            None => Ok(Progress::Waiting(
                cx.host_mut()
                    .extension::<Awaited>()
                    .0
                    .take()
                    .expect("only `wait` suspends"),
            )),
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.lua.with_context(|cx| self.task.cancel(cx));
    }
}

impl Function {
    /// Calls it so that it can call async functions, also from its coroutines. Any number of such calls can
    /// wait at once. Dropping the future ends the call, and runs no Lua code.
    pub async fn call_async<R: FromLuaMulti>(&self, args: impl IntoLuaMulti) -> Result<R> {
        let lua = &self.0.lua()?;
        let args = into_values(lua, args)?;
        let (task, first) = lua.with_context(|cx| {
            let args = lua.raw_values(cx, &args)?;
            let root = cx
                .host_mut()
                .heap
                .thread(Raw::Nil)
                .map_err(|_| Error::Memory)?;
            let started = message_handler(cx)
                .and_then(|handler| Task::start(cx, root, self.0.raw(), &args, handler));
            callback::settle(cx, started.map(Ok))
        })?;
        let mut running = Running {
            lua,
            task,
            innermost: Handle::new(lua, task.root.into()),
        };
        let mut progress = lua.with_context(|cx| running.resume(cx, Ok(first)))?;
        loop {
            let answer = match progress {
                Progress::Done(results) => return from_values(lua, results),
                Progress::Waiting(future) => future.await,
            };
            progress = lua.with_context(|cx| {
                let answer = callback::open_list(lua, cx, answer);
                running.resume(cx, answer)
            })?;
        }
    }
}

impl Lua {
    /// A function that waits for a closure's future. Scripts call it as any other, inside a
    /// [`call_async`](Function::call_async). It works with any executor.
    pub fn create_async_function<A, R, F>(
        &self,
        closure: impl Fn(Lua, A) -> F + 'static,
    ) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + 'static,
    {
        let start: Starter = Box::new(move |lua, args| {
            let (future, lua) = (closure(lua.clone(), from_values(lua, args)?), lua.clone());
            Ok(Box::pin(async move { into_values(&lua, future.await?) }))
        });
        callback::create(self, &WAIT, start)
    }
}
