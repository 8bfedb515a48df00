//! The basic functions, other than those that load or collect.

use super::io::Standard;
use super::{register, set_text};
use crate::heap::event::Event;
use crate::heap::object::Builtin;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::number::{is_space, split_sign};
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, State, collect, fail, index, text};

static NEXT: Native = Native::new("next", next).known_as(Builtin::Next);
static NEXT_ITEM: Native = Native::new("?", next_item).known_as(Builtin::NextItem);

static FUNCTIONS: &[Native] = &[
    Native::new("assert", assert).known_as(Builtin::Assert),
    Native::new("error", error).with_script(0, "(problem, level) raise(rust(problem, level)) end"),
    Native::new("getmetatable", getmetatable).known_as(Builtin::GetMetatable),
    Native::new("ipairs", ipairs).known_as(Builtin::Ipairs),
    Native::new("pairs", pairs)
        .known_as(Builtin::Pairs)
        .with_script(
            1,
            "(object)
            local iterator, is_metamethod = rust(object)
            if not is_metamethod then return iterator, object, nil end
            local f, state, control = iterator(object)
            return f, state, control
        end",
        ),
    Native::new("pcall", |call| Err(call.bad(1, "value expected"))).with_script(
        1,
        "(f, ...)
            local outer, since = protect(nil), mark()
            local problem = try(outer, f, ...)
            while recover(since) do problem = close(problem) end
            unprotect(outer)
            return false, problem
        end",
    ),
    Native::new("print", print),
    Native::new("rawequal", |call| {
        call.any(1)
            .and_then(|a| Ok(a.is_same(call.any(2)?)))
            .and_then(|test| call.give(test))
    }),
    Native::new("rawget", |call| {
        call.table(1)
            .and_then(|table| Ok(table.get(call.any(2)?)))
            .and_then(|value| call.give(value))
    })
    .known_as(Builtin::RawGet),
    Native::new("rawlen", rawlen),
    Native::new("rawset", rawset),
    Native::new("select", select).known_as(Builtin::Select),
    Native::new("setmetatable", setmetatable).known_as(Builtin::SetMetatable),
    Native::new("tonumber", tonumber),
    Native::new("tostring", tostring),
    Native::new("type", |call| {
        call.any(1)
            .and_then(|value| call.give(call.cx.host().name_of_type(value)))
    })
    .known_as(Builtin::Type),
    Native::new("warn", warn),
    Native::new("xpcall", check_handler).with_script(
        2,
        "(f, handler, ...)
            if not is_function(handler) then rust(f, handler) end
            local outer, since = protect(handler), mark()
            local problem = try(outer, f, ...)
            rust(f, handler)
            while recover(since) do problem = close(problem) end
            unprotect(outer)
            return false, problem
        end",
    ),
];

pub fn open(state: &mut State, globals: Gc<Table>) -> Result<()> {
    globals.rebuild_fields(&mut state.heap, 64)?;
    register(state, globals, FUNCTIONS)?;
    (state.next, state.next_item) = (
        state.native(&NEXT, &[])?.into(),
        state.native(&NEXT_ITEM, &[])?.into(),
    );
    globals.set_named(&mut state.heap, "next", state.next)?;
    globals.set_named(&mut state.heap, "_G", globals)?;
    set_text(state, globals, "_VERSION", "Lua 5.4")
}

/// A string gets the position of the call at `level`.
fn positioned(call: &mut Call, problem: Value, level: i64) -> Result<Value> {
    match problem.as_string() {
        Some(message) if level > 0 => text::build(call.cx, |cx, out| {
            fail::write_position(cx, level as usize, out);
            out.extend_from_slice(message.bytes());
            Ok(())
        }),
        _ => Ok(problem),
    }
}

fn assert(call: &mut Call) -> Result<Reply> {
    let holds = call.any(1)?.is_truthy();
    match *call.args {
        _ if holds => call.give_all(call.args),
        [_, problem, ..] => positioned(call, problem, 1).and_then(|it| Err(call.cx.throw(it))),
        _ => Err(call.error("assertion failed!")),
    }
}

fn error(call: &mut Call) -> Result<Reply> {
    let level = call.int_or(2, 1)?;
    positioned(call, call.arg(1), level).and_then(|problem| call.give(problem))
}

/// After a failure it also raises what the handler had to put off.
fn check_handler(call: &mut Call) -> Result<Reply> {
    call.closure(2)?;
    call.state()
        .fatal
        .take()
        .map_or_else(|| call.give_none(), Err)
}

fn getmetatable(call: &mut Call) -> Result<Reply> {
    let (value, state) = (call.any(1)?, call.state());
    let shown = state
        .metamethod(value, Event::Metatable)
        .or(state.metatable(value).map(Value::from));
    call.give(shown)
}

/// The second argument, as a metatable.
pub fn new_metatable(call: &mut Call) -> Result<Option<Gc<Table>>> {
    match call.args.get(1) {
        Some(meta @ (Value::Nil | Value::Table(_))) => Ok(meta.as_table()),
        _ => Err(call.wrong_type(2, "nil or table")),
    }
}

fn setmetatable(call: &mut Call) -> Result<Reply> {
    let (table, meta) = (Value::from(call.table(1)?), new_metatable(call)?);
    if call.state().metamethod(table, Event::Metatable).is_some() {
        return Err(call.error("cannot change a protected metatable"));
    }
    call.state().set_metatable(table, meta);
    call.give(table)
}

fn next(call: &mut Call) -> Result<Reply> {
    let table = call.table(1)?;
    let cursor = table
        .cursor_after(call.arg(2))
        .ok_or_else(|| fail::here(call.cx, "invalid key to 'next'"))?;
    let found = table.next(cursor);
    // Keys that have been removed keep their places, and skipping them takes time.
    call.cx
        .charge_fuel((found.map_or(table.places(), |found| found.2) - cursor) as u64 / 16)?;
    match found {
        Some((key, value, _)) => call.give_all(&[key, value]),
        None => call.give(Value::Nil),
    }
}

/// Gives the iterator, or else the metamethod and `true`.
fn pairs(call: &mut Call) -> Result<Reply> {
    let (object, state) = (call.any(1)?, call.state());
    let method = state.metamethod(object, Event::Pairs);
    let iterator = method.unwrap_or(state.next);
    call.give_all(&[iterator, method.is_some().into()])
}

fn ipairs(call: &mut Call) -> Result<Reply> {
    let all = [call.state().next_item, call.any(1)?, Value::Int(0)];
    call.give_all(&all)
}

fn next_item(call: &mut Call) -> Result<Reply> {
    let index = Value::Int(call.int(2)?.wrapping_add(1));
    match index::get(call.cx, call.args[0], index)? {
        Value::Nil => call.give(Value::Nil),
        value => call.give_all(&[index, value]),
    }
}

fn print(call: &mut Call) -> Result<Reply> {
    let (output, mut piece) = (
        call.state().extension::<Standard>().output.clone(),
        Vec::new(),
    );
    for (position, &value) in call.args.iter().enumerate() {
        piece.clear();
        piece.extend((position != 0).then_some(b'\t'));
        text::write(call.cx, value, &mut piece)?;
        // The reference doesn't report a failure either.
        _ = output.borrow_mut().write(&piece);
    }
    let mut output = output.borrow_mut();
    _ = output.write(b"\n").and_then(|()| output.flush());
    call.give_none()
}

fn rawlen(call: &mut Call) -> Result<Reply> {
    match (call.arg(1).as_table(), call.arg(1).as_string()) {
        (Some(table), _) => call.give(table.length()),
        (_, Some(text)) => call.give(text.bytes().len()),
        _ => Err(call.wrong_type(1, "table or string")),
    }
}

fn rawset(call: &mut Call) -> Result<Reply> {
    let (table, key, value) = (call.table(1)?, call.any(2)?, call.any(3)?);
    index::raw_set(call.cx, table, key, value)?;
    call.give(table)
}

fn select(call: &mut Call) -> Result<Reply> {
    let count = call.args.len() as i64;
    if call
        .arg(1)
        .as_string()
        .is_some_and(|text| text.bytes().starts_with(b"#"))
    {
        return call.give(count - 1);
    }
    let first = match call.int(1)? {
        index @ ..0 => count + index,
        index => index.min(count),
    };
    call.require(first >= 1, 1, "index out of range")?;
    call.give_all(&call.args[first as usize..])
}

fn tonumber(call: &mut Call) -> Result<Reply> {
    call.cx.charge_fuel(
        call.arg(1)
            .as_string()
            .map_or(0, |text| text.len / 16)
            .into(),
    )?;
    let Some(base) = call.optional(2, Call::int)? else {
        let number = call.any(1)?.to_number();
        return call.give(number);
    };
    let text = call
        .arg(1)
        .as_string()
        .ok_or_else(|| call.wrong_type(1, "string"))?
        .bytes();
    call.require((2..=36).contains(&base), 2, "base out of range")?;
    let mut words = text
        .split(|&byte| is_space(byte))
        .filter(|word| !word.is_empty());
    let (is_negative, digits) = split_sign(
        words
            .next()
            .filter(|_| words.next().is_none())
            .unwrap_or_default(),
    );
    let add_digit = |sum: i64, &digit: &u8| {
        Some(
            sum.wrapping_mul(base)
                .wrapping_add(char::from(digit).to_digit(base as u32)?.into()),
        )
    };
    let size = digits
        .iter()
        .try_fold(0, add_digit)
        .filter(|_| !digits.is_empty());
    call.give(size.map(|size| {
        if is_negative {
            size.wrapping_neg()
        } else {
            size
        }
    }))
}

fn tostring(call: &mut Call) -> Result<Reply> {
    match call.any(1)? {
        text @ Value::Str(_) if call.state().metamethod(text, Event::ToString).is_none() => {
            call.give(text)
        }
        value => call.give_built(|call, out| text::write(call.cx, value, out)),
    }
}

fn warn(call: &mut Call) -> Result<Reply> {
    let mut message = Vec::new();
    for position in 1..=call.args.len().max(1) {
        let piece = call.bytes(position)?;
        text::grow(call.cx, &mut message, piece.len())?;
        message.extend(piece);
    }
    match message.strip_prefix(b"@").filter(|_| call.args.len() == 1) {
        Some(control @ (b"on" | b"off")) => call.state().warnings_are_on = control == b"on",
        Some(_) => {}
        None => collect::warn(call.state(), &message),
    }
    call.give_none()
}
