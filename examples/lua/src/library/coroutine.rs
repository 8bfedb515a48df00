//! `coroutine`

use super::register;
use crate::heap::object::{Builtin, DEAD, NORMAL, RUNNING, SUSPENDED, Thread};
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, State, collect, threads};

pub static RESUME: Native = Native::new("resume", refuse).with_script(
    1,
    "(coroutine, ...)
        if not can_resume(coroutine) then return rust(coroutine) end
        local problem = resume(coroutine, ...)
        return false, problem
    end",
);

static WRAPPED: Native = Native::new("?", fail_wrapped)
    .with_upvalues(&["coroutine"])
    .with_script(
        0,
        "(...)
        if not can_resume(coroutine) then rust() end
        local problem = resume_wrapped(coroutine, ...)
        rust(problem)
    end",
    );

static FUNCTIONS: &[Native] = &[
    Native::new("close", close),
    Native::new("create", |call| {
        create(call).and_then(|thread| call.give(thread))
    }),
    Native::new("isyieldable", isyieldable),
    Native::new("running", running),
    Native::new("status", |call| {
        call.thread(1)
            .and_then(|thread| call.give_string(status(thread)))
    }),
    Native::new("wrap", wrap),
    Native::script("yield", "(...) return yield(...) end").known_as(Builtin::Yield),
];

pub fn open(state: &mut State, module: Gc<Table>) -> Result<()> {
    register(state, module, FUNCTIONS)?;
    register(state, module, std::slice::from_ref(&RESUME))
}

fn create(call: &mut Call) -> Result<Gc<Thread>> {
    let function = call.closure(1)?;
    collect::allocating(call.cx, |state| state.heap.thread(function.into()))
}

fn wrap(call: &mut Call) -> Result<Reply> {
    let thread = create(call)?;
    let function = call.state().native(&WRAPPED, &[thread.into()])?;
    call.give(function)
}

fn status(thread: Gc<Thread>) -> &'static str {
    match thread.status {
        SUSPENDED => "suspended",
        RUNNING => "running",
        NORMAL => "normal",
        _ => "dead",
    }
}

fn refuse(call: &mut Call) -> Result<Reply> {
    let thread = call.thread(1)?;
    let message = threads::refusal(thread);
    let message = call.state().string(message)?;
    call.give_all(&[Value::False, message])
}

/// With no argument the coroutine could not be resumed, and with one it has failed.
fn fail_wrapped(call: &mut Call) -> Result<Reply> {
    let thread = call
        .function
        .upvalue(0)
        .as_thread()
        .expect("`wrap` gives it one");
    if call.args.is_empty() {
        return Err(call.error(threads::refusal(thread)));
    }
    let problem = Value::from(threads::close(call.cx, thread)?);
    Err(match problem.as_string() {
        Some(message) if !problem.is_same(call.state().out_of_memory) => {
            call.error(message.bytes())
        }
        _ => call.cx.throw(problem),
    })
}

fn close(call: &mut Call) -> Result<Reply> {
    let thread = call.thread(1)?;
    if !matches!(thread.status, SUSPENDED | DEAD) {
        return Err(call.error(format!("cannot close a {} coroutine", status(thread))));
    }
    match threads::close(call.cx, thread)? {
        Some(problem) => call.give_all(&[Value::False, problem]),
        None => call.give(true),
    }
}

fn isyieldable(call: &mut Call) -> Result<Reply> {
    let thread = if call.args.is_empty() {
        call.state().running()
    } else {
        call.thread(1)?
    };
    call.give(thread.barriers == 0)
}

fn running(call: &mut Call) -> Result<Reply> {
    let thread = call.state().running();
    let is_main = thread == call.state().main;
    call.give_all(&[thread.into(), is_main.into()])
}
