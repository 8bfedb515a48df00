//! `debug`. Native functions keep their upvalues and locals to themselves, so it can't corrupt them.

#[cfg(feature = "dap")]
pub mod editor;
mod info;
mod locals;

use std::io::{BufRead, Write};

use super::base::new_metatable;
use super::register;
use crate::heap::object::{Closure, Hook, Thread};
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, State, call, fail, hooks, index, load, text, traceback};

static FUNCTIONS: &[Native] = &[
    Native::new("debug", debug),
    Native::new("gethook", gethook),
    Native::new("getinfo", info::getinfo),
    Native::new("getlocal", locals::getlocal),
    Native::new("getmetatable", |call| {
        call.any(1)
            .and_then(|value| call.give(call.cx.host().metatable(value)))
    }),
    Native::new("getregistry", |call| call.give(call.cx.host().registry)),
    Native::new("getupvalue", getupvalue),
    Native::new("getuservalue", getuservalue),
    Native::new("setcstacklimit", |call| {
        call.int(1).and_then(|_| call.give(Value::Int(200)))
    }),
    Native::new("sethook", sethook).stopping(),
    Native::new("setlocal", locals::setlocal).stopping(),
    Native::new("setmetatable", setmetatable),
    Native::new("setupvalue", setupvalue),
    Native::new("setuservalue", setuservalue),
    Native::new("traceback", traceback),
    Native::new("upvalueid", upvalueid),
    Native::new("upvaluejoin", upvaluejoin),
];

pub fn open(state: &mut State, module: Gc<Table>) -> Result<()> {
    register(state, module, FUNCTIONS)
}

/// The thread that a call is about, and the position of its next argument.
fn subject(call: &mut Call) -> (Gc<Thread>, usize) {
    call.arg(1)
        .as_thread()
        .map_or((call.state().running(), 1), |thread| (thread, 2))
}

fn debug(call: &mut Call) -> Result<Reply> {
    loop {
        let mut line = Vec::new();
        _ = write!(std::io::stderr(), "lua_debug> ");
        if std::io::stdin()
            .lock()
            .read_until(b'\n', &mut line)
            .unwrap_or(0)
            == 0
            || line.trim_ascii() == b"cont"
        {
            return call.give_none();
        }
        let outcome = call::protected(call.cx, Value::Nil, |cx| {
            let function = load::load(
                cx,
                &line,
                b"=(debug command)",
                b"t",
                cx.host().globals.into(),
            )?
            .map_err(|message| fail::plain(cx, message))?;
            call::call(cx, function.into(), &[])
        })?;
        if let Err(problem) = outcome {
            line.clear();
            call::holding(call.cx, &[problem], |cx| {
                text::write(cx, problem, &mut line)
            })?;
            _ = std::io::stderr().write_all(&[&line[..], b"\n"].concat());
        }
    }
}

fn sethook(call: &mut Call) -> Result<Reply> {
    let (mut thread, at) = subject(call);
    thread.hook = match call.optional(at, Call::closure)? {
        Some(_) => {
            let (mask, count) = (
                call.bytes(at + 1)?,
                call.int_or(at + 2, 0)?.clamp(0, i32::MAX.into()) as u32,
            );
            let [on_call, on_return, on_line] =
                [b'c', b'r', b'l'].map(|letter| mask.contains(&letter));
            Hook {
                on_call,
                on_return,
                on_line,
                count,
                countdown: count,
                ..Hook::default()
            }
        }
        None => Hook::default(),
    };
    let (functions, function) = (hooks::functions(call.state())?, call.arg(at));
    index::raw_set(call.cx, functions, thread.into(), function)?;
    let sees_calls = |thread: Gc<Thread>| thread.hook.on_call || thread.hook.on_return;
    let is_watching = sees_calls(thread)
        || functions
            .pairs()
            .filter_map(|(thread, _)| thread.as_thread())
            .any(sees_calls);
    call.state().allow_builtins(!is_watching);
    hooks::apply(call.cx, thread)?;
    call.give_none()
}

fn gethook(call: &mut Call) -> Result<Reply> {
    let (thread, _) = subject(call);
    let Hook {
        on_call,
        on_return,
        on_line,
        count,
        ..
    } = thread.hook;
    if !thread.hook.is_set() {
        return call.give(Value::Nil);
    }
    let mask: Vec<u8> = [(on_call, b'c'), (on_return, b'r'), (on_line, b'l')]
        .iter()
        .filter(|event| event.0)
        .map(|event| event.1)
        .collect();
    let all = [
        hooks::functions(call.state())?.get(thread.into()),
        call.state().string(mask)?,
        Value::Int(count.into()),
    ];
    call.give_all(&all)
}

fn setmetatable(call: &mut Call) -> Result<Reply> {
    let (value, meta) = (call.arg(1), new_metatable(call)?);
    call.state().set_metatable(value, meta);
    call.give(value)
}

/// The function at `position`, and the index of the upvalue that the next argument names.
fn upvalue(call: &mut Call, position: usize) -> Result<Option<(Gc<Closure>, usize)>> {
    let (number, function) = (call.int(position + 1)?, call.closure(position)?);
    Ok((1..=function.cells().len() as i64)
        .contains(&number)
        .then(|| (function, number as usize - 1)))
}

fn upvalue_name(call: &mut Call, function: Gc<Closure>, index: usize) -> Result<Value> {
    let prototype = function.prototype();
    Ok(call.state().string(match prototype.script() {
        Some((chunk, _)) if chunk.is_stripped => b"(no name)",
        Some((chunk, function)) => chunk.text(function.upvalues[index].name),
        None => b"",
    })?)
}

fn getupvalue(call: &mut Call) -> Result<Reply> {
    let Some((function, index)) = upvalue(call, 1)? else {
        return call.give_none();
    };
    let name = upvalue_name(call, function, index)?;
    call.give_all(&[name, function.upvalue(index)])
}

fn setupvalue(call: &mut Call) -> Result<Reply> {
    let value = call.any(3)?;
    let Some((function, index)) = upvalue(call, 1)?.filter(|found| !found.0.prototype().is_native)
    else {
        return call.give_none();
    };
    function.set_upvalue(&mut call.state().heap, index, value);
    upvalue_name(call, function, index).and_then(|name| call.give(name))
}

fn upvalueid(call: &mut Call) -> Result<Reply> {
    let cell = upvalue(call, 1)?.and_then(|(function, index)| function.cells()[index]);
    call.give(cell.map(|cell| Value::Light(cell.raw().addr())))
}

fn upvaluejoin(call: &mut Call) -> Result<Reply> {
    let mut side = |position| -> Result<_> {
        let (function, index) = upvalue(call, position)?
            .ok_or_else(|| call.bad(position + 1, "invalid upvalue index"))?;
        call.require(
            !function.prototype().is_native,
            position,
            "Lua function expected",
        )?;
        Ok((function, index))
    };
    let ((function, index), (other, other_index)) = (side(1)?, side(3)?);
    function.cells()[index] = other.cells()[other_index];
    call.state().heap.touch(function.into());
    call.give_none()
}

fn getuservalue(call: &mut Call) -> Result<Reply> {
    let is_first = call.int_or(2, 1)? == 1;
    match call
        .arg(1)
        .as_userdata()
        .and_then(|userdata| userdata.user_value)
        .filter(|_| is_first)
    {
        Some(value) => call.give_all(&[value, Value::True]),
        None => call.give(Value::Nil),
    }
}

fn setuservalue(call: &mut Call) -> Result<Reply> {
    let is_first = call.int_or(3, 1)? == 1;
    let (mut userdata, value) = (
        call.arg(1)
            .as_userdata()
            .ok_or_else(|| call.wrong_type(1, "userdata"))?,
        call.any(2)?,
    );
    let Some(place) = userdata.user_value.as_mut().filter(|_| is_first) else {
        return call.give(Value::Nil);
    };
    *place = value;
    call.state().heap.touch(userdata.into());
    call.give(userdata)
}

fn traceback(call: &mut Call) -> Result<Reply> {
    let (thread, at) = subject(call);
    let message = match call.arg(at) {
        Value::Nil => None,
        Value::Str(_) | Value::Int(_) | Value::Float(_) => Some(call.bytes(at)?),
        other => return call.give(other),
    };
    let is_running = thread == call.state().running();
    let level = call
        .int_or(at + 1, is_running.into())?
        .try_into()
        .unwrap_or(usize::MAX);
    let mut out = message
        .map(|message| [message, b"\n"].concat())
        .unwrap_or_default();
    traceback::write(call.cx, thread, level, &mut out);
    call.give_string(out)
}
