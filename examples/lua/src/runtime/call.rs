//! Calls from Rust into Lua. No thread can yield across one.

use vm_core::{Entry, Trap};

use super::{Cx, Result, fail, link, threads};
use crate::compiler::Reason;
use crate::heap::event::Event;
use crate::heap::object::MAX_NESTING;
use crate::heap::value::Value;

/// How often a message handler can fail, and be called for its own error.
const MAX_HANDLERS: u32 = 16;

/// Runs `body` with these values as roots.
#[inline]
pub fn holding<T>(cx: &mut Cx, values: &[Value], body: impl FnOnce(&mut Cx) -> T) -> T {
    let below = cx.host().held.len();
    cx.host_mut().held.extend_from_slice(values);
    let outcome = body(cx);
    cx.host_mut().held.truncate(below);
    outcome
}

fn enter(cx: &mut Cx, entry: Entry, window: &[Value]) -> Result<Value> {
    let state = cx.host_mut();
    // A message handler can still run at the limit.
    if state.nesting >= MAX_NESTING + state.handlers_running {
        return Err(fail::here(cx, "C stack overflow"));
    }
    let mut thread = state.running();
    let (barriers, could_wait) = (thread.barriers, std::mem::take(&mut state.can_wait));
    thread.barriers += 1;
    state.nesting += 1;
    let outcome = match *window {
        [f] => cx.call(entry, f),
        [f, a] => cx.call(entry, (f, a)),
        [f, a, b] => cx.call(entry, (f, a, b)),
        [f, a, b, c] => cx.call(entry, (f, a, b, c)),
        _ => unreachable!("more arguments are listed"),
    };
    let state = cx.host_mut();
    (thread.barriers, state.can_wait) = (barriers, could_wait);
    state.nesting -= 1;
    outcome.inspect_err(|_| threads::abandon_above(cx, thread))
}

/// An overflow that nothing in the call has caught has yet to reach the message handler.
#[cold]
fn raise_again(cx: &mut Cx, error: vm_core::Error) -> vm_core::Error {
    match error.trap().and_then(|_| fail::convert(cx, &error)) {
        Some(problem) => cx.throw(problem),
        None => error,
    }
}

/// Calls any value, and gives the first of the open list of its results.
pub fn call(cx: &mut Cx, callee: Value, args: &[Value]) -> Result<Value> {
    let mut window = [callee; 4];
    let is_open = args.len() >= window.len();
    let window = &mut window[..if is_open { 2 } else { args.len() + 1 }];
    let in_window = window.len() - 1;
    window[1..].copy_from_slice(&args[..in_window]);
    if is_open {
        cx.host_mut().results.set(args);
    }
    let entry = link::link(cx, window, is_open)?;
    enter(cx, entry, window).map_err(|error| raise_again(cx, error))
}

/// Calls `window[0]` from a frame that gives the reason.
pub fn relay(cx: &mut Cx, reason: Reason, window: &[Value]) -> Result<Value> {
    let entry = link::relay(cx, reason, window.len() as u16 - 1)?;
    enter(cx, entry, window)
}

/// Runs `body` as `xpcall` would. The inner error is one that a script could catch.
pub fn protected<T>(
    cx: &mut Cx,
    handler: Value,
    body: impl FnOnce(&mut Cx) -> Result<T>,
) -> Result<std::result::Result<T, Value>> {
    let mut thread = cx.host().running();
    let (closers, protected) = (thread.closers.len(), thread.protected);
    let outer = std::mem::replace(&mut thread.handler, handler);
    let outcome = holding(cx, &[outer, handler], |cx| match body(cx) {
        Ok(value) => Ok(Ok(value)),
        Err(error) => {
            (thread.protected, thread.handler) = (protected, handler);
            let problem = fail::catch(cx, error)?;
            Ok(Err(close(cx, closers, Some(problem))?.into()))
        }
    });
    thread.handler = outer;
    thread.keep_closers(closers);
    outcome
}

/// Closes the running thread's to-be-closed values after the first `kept`, and gives the last error.
pub fn close(cx: &mut Cx, kept: usize, mut problem: Option<Value>) -> Result<Option<Value>> {
    let mut thread = cx.host().running();
    while thread.closers.len() > kept {
        let value = thread.pop_closer().into();
        let method = cx.host().metamethod(value, Event::Close).into();
        let args = [value, problem.into()];
        if let Err(error) = holding(cx, &args, |cx| call(cx, method, &args)) {
            problem = Some(fail::catch(cx, error)?);
        }
    }
    Ok(problem)
}

/// Gives an error to the running thread's message handler, which also gets its own errors.
pub fn handle(cx: &mut Cx, problem: Value) -> Value {
    let state = cx.host_mut();
    let handler = state.running().handler;
    if handler.is_nil() || problem.is_same(state.out_of_memory) || state.fatal.is_some() {
        return problem;
    }
    state.handlers_running += 1;
    let outcome = match state.handlers_running {
        ..=MAX_HANDLERS => relay(cx, Reason::MessageHandler, &[handler, problem]),
        _ => Err(Trap::StackOverflow.into()),
    };
    cx.host_mut().handlers_running -= 1;
    outcome.unwrap_or_else(|error| {
        let error = match error.trap() {
            Some(Trap::StackOverflow) => fail::plain(cx, "error in error handling"),
            _ => error,
        };
        fail::catch(cx, error)
            .map_err(|fatal| cx.host_mut().fatal = Some(fatal))
            .unwrap_or(Value::Nil)
    })
}
