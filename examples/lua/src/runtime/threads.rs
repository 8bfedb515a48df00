//! The life of a coroutine. Rows resume it and yield.

use vm_core::Error;

use super::{Cx, Result, call, fail, hooks, link};
use crate::heap::object::{DEAD, NORMAL, RUNNING, Thread};
use crate::heap::value::{Gc, Value};

/// Gives a thread a fiber that will call its function with the open list. That fiber takes the function.
pub fn start(cx: &mut Cx, mut thread: Gc<Thread>) -> Result<Value> {
    let function = thread
        .value
        .as_function()
        .expect("a thread is made with a function");
    let entry = link::listed(cx, function, 0)?;
    (thread.fiber, thread.has_fiber) = (cx.spawn(entry)?, true);
    (thread.value, thread.has_started) = (Value::Nil, true);
    if thread.hook.is_set() {
        hooks::apply(cx, thread)?;
    }
    // The heap doesn't count stacks, and dead threads may have large ones.
    let slack = (cx.host().heap.pace.limit / 32).min(8 << 20);
    if cx.fiber_bytes() / 2 > cx.host().collections.stack_bytes + slack {
        cx.host_mut().heap.pace.demand_major();
    }
    Ok(function.into())
}

pub fn drop_fiber(cx: &mut Cx, mut thread: Gc<Thread>) {
    if std::mem::take(&mut thread.has_fiber) {
        // It is refused only for part of a call that waits, which goes with its outermost fiber.
        _ = cx.drop_fiber(thread.fiber);
    }
}

/// Makes `thread` the running one, on top of the one that was.
pub fn enter(cx: &mut Cx, mut thread: Gc<Thread>) {
    let state = cx.host_mut();
    let mut parent = state.running();
    (parent.status, thread.status, thread.parent, thread.depth) =
        (NORMAL, RUNNING, parent.raw(), parent.depth + 1);
    state.thread = thread.raw();
    state.heap.touch(thread.into());
}

/// Ends the running thread. One that has failed keeps its calls, for a traceback.
pub fn end(cx: &mut Cx, problem: Option<Value>) {
    let mut thread = cx.host().running();
    let mut parent = Gc::new(std::mem::take(&mut thread.parent));
    (thread.status, parent.status, cx.host_mut().thread) = (DEAD, RUNNING, parent.raw());
    (thread.value, thread.has_failed, thread.handler) =
        (problem.into(), problem.is_some(), Value::Nil);
    if problem.is_none() {
        drop_fiber(cx, thread);
    }
}

/// Ends the threads that an error has passed which nothing can catch.
pub fn abandon_above(cx: &mut Cx, thread: Gc<Thread>) {
    while cx.host().running() != thread {
        cx.host().running().keep_closers(0);
        end(cx, None);
    }
}

/// Closes a thread that is suspended or dead, and gives its error.
pub fn close(cx: &mut Cx, mut thread: Gc<Thread>) -> Result<Option<Value>> {
    let problem = thread.has_failed.then_some(thread.value);
    drop_fiber(cx, thread);
    (thread.handler, thread.protected) = (Value::Nil, 0);
    enter(cx, thread);
    let outcome = call::close(cx, 0, problem);
    end(cx, None);
    outcome
}

/// Why a thread can't be resumed.
pub fn refusal(thread: Gc<Thread>) -> &'static str {
    match thread.status {
        DEAD => "cannot resume dead coroutine",
        RUNNING | NORMAL => "cannot resume non-suspended coroutine",
        _ => "C stack overflow",
    }
}

pub fn refuse_yield(cx: &mut Cx) -> Error {
    let is_outermost = cx.host().running().parent.is_null();
    fail::plain(
        cx,
        if is_outermost {
            "attempt to yield from outside a coroutine"
        } else {
            "attempt to yield across a C-call boundary"
        },
    )
}
