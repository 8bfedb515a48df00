//! The embedder's closures as native functions, and errors on their way in and out.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::rc::{Rc, Weak};

use vm_core::Trap;

use super::lua::Inner;
use super::{Error, Function, Lua, Result, Value};
use crate::heap::OutOfMemory;
use crate::heap::event::Event;
use crate::heap::value::Value as Raw;
use crate::library::os::Exit;
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::results::MAX_VALUES;
use crate::runtime::{self, Cx, State, call, collect, fail, text, traceback};

pub type Callback = Box<dyn Fn(&Lua, Vec<Value>) -> Result<Vec<Value>>>;

static CALLBACK: Native = Native::new("?", run_callback).with_upvalues(&["closure"]);
static DESCRIBE: Native = Native::new("__tostring", |call| {
    call.userdata::<Error>(1, "error")
        .and_then(|error| call.give_string(error.to_string()))
});
/// The message handler of the embedder's calls.
pub static NOTE_TRACEBACK: Native = Native::new("?", note_traceback);

/// What the API keeps in the state.
#[derive(Default)]
struct Shared {
    lua: RefCell<Weak<Inner>>,
    /// That of the error that is on its way to the embedder.
    traceback: RefCell<Option<String>>,
    panic: RefCell<Option<Box<dyn Any + Send>>>,
}

/// It passes every handler.
#[derive(Debug, thiserror::Error)]
#[error("a Rust function has panicked")]
struct Panicked;

pub fn install(state: &mut State, lua: &Lua) {
    state
        .extension::<Shared>()
        .lua
        .replace(Rc::downgrade(&lua.0));
}

/// A function of a native whose one upvalue is this Rust value.
pub fn create<T: Any>(lua: &Lua, native: &'static Native, closure: T) -> Result<Function> {
    let closure = Rc::new(closure);
    let made = lua.attempt([], |cx, []| {
        collect::allocating(cx, |state| {
            let userdata = state.heap.userdata(closure.clone(), None)?;
            state.native(native, &[userdata.into()]).map(Raw::from)
        })
    });
    super::FromLua::from_lua(made?, lua)
}

pub fn create_function(lua: &Lua, callback: Callback) -> Result<Function> {
    create(lua, &CALLBACK, callback)
}

/// Runs the closure that a native has with the call's arguments.
pub fn lend<C: Any, T>(
    call: &mut Call,
    body: impl FnOnce(&C, &Lua, Vec<Value>) -> Result<T>,
) -> runtime::Result<(Lua, T)> {
    let shared = call.state().extension::<Shared>();
    let lua = shared
        .lua
        .borrow()
        .upgrade()
        .map(Lua)
        .ok_or_else(|| call.error("the state is being closed"))?;
    let closure = call
        .function
        .upvalue(0)
        .downcast::<C>()
        .expect("no script can change the upvalues of a native function");
    // Strings are copied.
    let bytes = call
        .args
        .iter()
        .filter_map(|arg| arg.as_string())
        .fold(0usize, |sum, text| sum.saturating_add(text.bytes().len()));
    call.cx.charge_fuel((bytes / 64 + call.args.len()) as u64)?;
    text::reserve(call.cx, bytes)?;
    let args = call
        .args
        .iter()
        .map(|&arg| Value::of_raw(&lua, arg))
        .collect();
    match collect::lending(call.cx, || {
        panic::catch_unwind(AssertUnwindSafe(|| body(&closure, &lua, args)))
    }) {
        Ok(Ok(outcome)) => Ok((lua, outcome)),
        Ok(Err(Error::BadValue { position, cause })) => Err(call.bad(position, cause)),
        Ok(Err(error)) => Err(raise(call.cx, error)),
        Err(payload) => {
            shared.panic.replace(Some(payload));
            Err(vm_core::Error::host(Panicked))
        }
    }
}

fn run_callback(call: &mut Call) -> runtime::Result<Reply> {
    let (lua, results) = lend(call, |callback: &Callback, lua, args| callback(lua, args))?;
    open_list(&lua, call.cx, Ok(results))?;
    call.give_list()
}

/// Makes the open list of a Rust function's results, or raises its error.
pub fn open_list(lua: &Lua, cx: &mut Cx, results: Result<Vec<Value>>) -> runtime::Result<Raw> {
    let raw = results
        .and_then(|results| lua.raw_values(cx, &results))
        .map_err(|error| raise(cx, error))?;
    if raw.len() > MAX_VALUES {
        return Err(fail::plain(cx, "too many results"));
    }
    cx.host_mut().results.set(&raw);
    Ok(raw.first().copied().into())
}

fn raise(cx: &mut Cx, error: Error) -> vm_core::Error {
    let wrap = |state: &mut State, error: Error| -> std::result::Result<Raw, OutOfMemory> {
        let (wrapped, meta, describe) = (
            state.heap.userdata(Rc::new(error), None)?.into(),
            state.registered("error")?,
            state.native(&DESCRIBE, &[])?,
        );
        meta.set_named(&mut state.heap, DESCRIBE.name, describe)?;
        state.set_metatable(wrapped, Some(meta));
        Ok(wrapped)
    };
    match error {
        Error::OutOfFuel => Trap::OutOfFuel.into(),
        Error::Memory => OutOfMemory.into(),
        Error::Exit { status, closes } => vm_core::Error::host(Exit { status, closes }),
        Error::External(_) => {
            wrap(cx.host_mut(), error).map_or_else(Into::into, |wrapped| cx.throw(wrapped))
        }
        _ => fail::plain(cx, error.to_string()),
    }
}

fn note_traceback(call: &mut Call) -> runtime::Result<Reply> {
    let (mut out, thread) = (Vec::new(), call.state().running());
    traceback::write(call.cx, thread, 1, &mut out);
    call.state()
        .extension::<Shared>()
        .traceback
        .replace(Some(String::from_utf8_lossy(&out).into_owned()));
    call.give(call.arg(1))
}

/// What the embedder gets of an outcome. A panic goes on from here.
pub fn settle<T>(cx: &mut Cx, outcome: runtime::Result<std::result::Result<T, Raw>>) -> Result<T> {
    let problem = match outcome {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(problem)) => Ok(problem),
        Err(error) => fail::catch(cx, error),
    };
    let shared = cx.host_mut().extension::<Shared>();
    let (payload, traceback) = (shared.panic.take(), shared.traceback.take());
    if let Some(payload) = payload {
        panic::resume_unwind(payload);
    }
    let problem = problem.map_err(Error::of_machine)?;
    if let Some(error) = problem.downcast::<Error>() {
        return Err(Error::clone(&error));
    } else if problem.is_same(cx.host().out_of_memory) {
        return Err(Error::Memory);
    }
    let mut message = Vec::new();
    let describes_itself = !problem.write_text(&mut message)
        && cx.host().metamethod(problem, Event::ToString).is_some();
    if describes_itself {
        let written = call::holding(cx, &[problem], |cx| {
            call::protected(cx, Raw::Nil, |cx| text::write(cx, problem, &mut message))
        });
        _ = written.map_err(Error::of_machine)?;
    }
    if message.is_empty() && problem.as_string().is_none() {
        message = format!("(error object is a {} value)", problem.type_name()).into();
    }
    Err(Error::Runtime {
        message: String::from_utf8_lossy(&message).into_owned(),
        traceback: traceback.filter(|_| !describes_itself),
    })
}
