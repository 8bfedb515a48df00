//! Calls from the embedder. Each runs in a fiber, so that it can be interrupted or wait for a future.

use vm_core::{FiberState, Trap};

use super::native::Native;
use super::{Cx, Result, call, fail, threads};
use crate::heap::object::{DEAD, NORMAL, RUNNING, Thread};
use crate::heap::value::{Gc, Value};

/// The first of the open list of results, or a Lua error.
pub type Outcome = std::result::Result<Value, Value>;

/// The outermost call. It catches so that an overflow, too, reaches the message handler.
static ROOT: Native = Native::script(
    "?",
    "(handler, f, ...)
        local outer, since = protect(handler), mark()
        local problem = try(outer, f, ...)
        while recover(since) do problem = close(problem) end
        return false, problem
    end",
);

/// A call that has a thread of its own. Its owner keeps both threads alive.
#[derive(Clone, Copy)]
pub struct Task {
    pub root: Gc<Thread>,
    /// The coroutine that was running when it last stopped, or else the root.
    pub innermost: Gc<Thread>,
}

/// Calls a value with a message handler, and can't wait.
pub fn run(cx: &mut Cx, callee: Value, args: &[Value], handler: Value) -> Result<Outcome> {
    let state = cx.host();
    if state.nesting != 0 || state.main.has_fiber || state.running() != state.main {
        return call::protected(cx, handler, |cx| call::call(cx, callee, args));
    }
    let (mut task, first) = Task::start(cx, state.main, callee, args, handler)?;
    Ok(task.resume(cx, Ok(first), false)?.expect("it can't wait"))
}

impl Task {
    /// Also gives what it must first be resumed with, before anything collects.
    pub fn start(
        cx: &mut Cx,
        mut root: Gc<Thread>,
        callee: Value,
        args: &[Value],
        handler: Value,
    ) -> Result<(Self, Value)> {
        let state = cx.host_mut();
        (root.value, root.barriers, root.protected) = (state.native(&ROOT, &[])?.into(), 1, 0);
        root.status = RUNNING;
        state.heap.touch(root.into());
        state.results.set(args);
        state.results.prepend(&[handler, callee]);
        Ok((
            Self {
                root,
                innermost: root,
            },
            threads::start(cx, root)?,
        ))
    }

    /// Runs it until it ends, or until it waits and gives `None`.
    pub fn resume(
        &mut self,
        cx: &mut Cx,
        answer: Result<Value>,
        can_wait: bool,
    ) -> Result<Option<Outcome>> {
        let state = cx.host_mut();
        let (mut outer, could_wait) = (
            state.running(),
            std::mem::replace(&mut state.can_wait, can_wait),
        );
        (outer.status, self.innermost.status, state.thread) =
            (NORMAL, RUNNING, self.innermost.raw());
        self.innermost
            .chain()
            .for_each(|thread| state.heap.touch(thread.into()));

        let outcome = call::holding(cx, &[outer.into()], |cx| self.advance(cx, answer));
        if !matches!(outcome, Ok(None)) {
            threads::abandon_above(cx, self.root);
            threads::drop_fiber(cx, self.root);
            (self.root.handler, self.root.status) = (Value::Nil, DEAD);
            self.root.keep_closers(0);
        }
        let state = cx.host_mut();
        self.innermost = state.running();
        self.innermost.status = if self.innermost.status == RUNNING {
            NORMAL
        } else {
            DEAD
        };
        (outer.status, state.thread, state.can_wait) = (RUNNING, outer.raw(), could_wait);
        outer
            .chain()
            .for_each(|thread| state.heap.touch(thread.into()));
        outcome
    }

    fn advance(&mut self, cx: &mut Cx, answer: Result<Value>) -> Result<Option<Outcome>> {
        let fiber = self.root.fiber;
        let mut stop = match answer {
            Ok(first) => cx.resume(fiber, first),
            Err(error) => cx.unwind(fiber, error),
        };
        loop {
            stop = match stop {
                Ok(FiberState::Finished) => return self.finish(cx).map(Some),
                Ok(FiberState::Waiting) => return Ok(None),
                Ok(FiberState::Interrupted) => {
                    let error = fail::plain(cx, "interrupted!");
                    cx.unwind(fiber, error)
                }
                Ok(_) => return Err(Trap::OutOfFuel.into()),
                Err(error) => return fail::catch(cx, error).map(|problem| Some(Err(problem))),
            };
        }
    }

    fn finish(&self, cx: &mut Cx) -> Result<Outcome> {
        let has_succeeded = cx.take_values::<Value>(self.root.fiber)?.is_truthy();
        let state = cx.host_mut();
        state.fatal.take().map_or(Ok(()), Err)?;
        state.results.all().copy_within(1.., 0);
        state.results.count -= 1;
        Ok(if has_succeeded {
            Ok(state.results.first())
        } else {
            Err(state.results.first())
        })
    }

    /// Ends one that waits, with no Lua code.
    pub fn cancel(self, cx: &mut Cx) {
        threads::drop_fiber(cx, self.root);
        for mut thread in self.innermost.chain().collect::<Vec<_>>() {
            threads::drop_fiber(cx, thread);
            (thread.status, thread.parent) = (DEAD, std::ptr::null_mut());
        }
    }
}
