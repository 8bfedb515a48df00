//! `string`, and the metatable of strings.

mod format;
mod matcher;
mod pack;
mod pattern;
mod search;

use std::ops::Range;

use super::register;
use crate::heap::event::Event;
use crate::heap::object::Builtin;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::results::MAX_VALUES;
use crate::runtime::{Result, State, call, operators, text};
use crate::syntax::dump;

static FUNCTIONS: &[Native] = &[
    Native::new("byte", byte).known_as(Builtin::Byte),
    Native::new("char", char).known_as(Builtin::Char),
    Native::new("dump", dump),
    Native::new("find", search::find),
    Native::new("format", format::format),
    Native::new("gmatch", search::gmatch),
    Native::new("gsub", search::gsub),
    Native::new("len", |call| {
        call.bytes(1).and_then(|text| call.give(text.len()))
    })
    .known_as(Builtin::Len),
    Native::new("lower", |call| {
        transform(call, <[u8]>::make_ascii_lowercase)
    }),
    Native::new("match", search::r#match),
    Native::new("pack", pack::pack),
    Native::new("packsize", pack::packsize),
    Native::new("rep", rep),
    Native::new("reverse", |call| transform(call, <[u8]>::reverse)),
    Native::new("sub", sub).known_as(Builtin::Sub),
    Native::new("unpack", pack::unpack),
    Native::new("upper", |call| {
        transform(call, <[u8]>::make_ascii_uppercase)
    }),
];

static METAMETHODS: &[Native] = &[
    Native::new("__add", |call| arithmetic(call, Event::Add)),
    Native::new("__sub", |call| arithmetic(call, Event::Sub)),
    Native::new("__mul", |call| arithmetic(call, Event::Mul)),
    Native::new("__div", |call| arithmetic(call, Event::Div)),
    Native::new("__mod", |call| arithmetic(call, Event::Mod)),
    Native::new("__pow", |call| arithmetic(call, Event::Pow)),
    Native::new("__idiv", |call| arithmetic(call, Event::IDiv)),
    Native::new("__unm", |call| arithmetic(call, Event::Unm)),
];

pub fn open(state: &mut State, module: Gc<Table>) -> Result<()> {
    register(state, module, FUNCTIONS)?;
    let (meta, any_string) = (state.heap.table(0, 0)?, state.string("")?);
    meta.set_named(&mut state.heap, "__index", module)?;
    state.set_metatable(any_string, Some(meta));
    register(state, meta, METAMETHODS)
}

fn arithmetic(call: &mut Call, event: Event) -> Result<Reply> {
    let (a, b) = (call.arg(1), call.arg(2));
    call.cx.charge_fuel(
        [a, b]
            .iter()
            .filter_map(|value| value.as_string())
            .map(|text| u64::from(text.len) / 16)
            .sum(),
    )?;
    let result = match (
        a.to_number().zip(b.to_number()),
        call.state().metamethod(b, event),
    ) {
        (Some((x, y)), _) => operators::apply(call.cx, event, x.into(), y.into())?,
        (_, Some(method)) if b.as_string().is_none() => call::call(call.cx, method, &[a, b])?,
        _ => {
            return Err(call.error(format!(
                "attempt to {} a '{}' with a '{}'",
                event.name(),
                a.type_name(),
                b.type_name()
            )));
        }
    };
    call.give(result)
}

/// The offset of a first position, which may count from the end, and may be past it.
#[inline]
fn start_offset(position: i64, len: usize) -> usize {
    match position {
        1.. => (position - 1).try_into().unwrap_or(usize::MAX),
        0 => 0,
        _ => (len as i64 + position).max(0) as usize,
    }
}

#[inline]
fn slice(first: i64, last: i64, len: usize) -> Range<usize> {
    let end = if last < 0 {
        (len as i64 + last + 1).max(0)
    } else {
        last.min(len as i64)
    } as usize;
    start_offset(first, len).min(end)..end
}

fn sub(call: &mut Call) -> Result<Reply> {
    let (text, first, last) = (call.bytes(1)?, call.int(2)?, call.int_or(3, -1)?);
    call.give_string(&text[slice(first, last, text.len())])
}

fn byte(call: &mut Call) -> Result<Reply> {
    let (text, first) = (call.bytes(1)?, call.int_or(2, 1)?);
    let bytes = &text[slice(first, call.int_or(3, first)?, text.len())];
    if bytes.len() > MAX_VALUES {
        return Err(call.error("string slice too long"));
    }
    call.cx.charge_fuel(bytes.len() as u64 / 4)?;
    let results = &mut call.state().results;
    results.set(&[]);
    bytes
        .iter()
        .for_each(|&byte| results.push(Value::Int(byte.into())));
    call.give_list()
}

fn char(call: &mut Call) -> Result<Reply> {
    call.give_built(|call, out| {
        for position in 1..=call.args.len() {
            out.push(
                call.int(position)?
                    .try_into()
                    .map_err(|_| call.bad(position, "value out of range"))?,
            );
        }
        Ok(())
    })
}

fn transform(call: &mut Call, change: fn(&mut [u8])) -> Result<Reply> {
    let bytes = call.bytes(1)?;
    call.give_built(|call, out| {
        text::grow(call.cx, out, bytes.len())?;
        out.extend_from_slice(bytes);
        change(out);
        Ok(())
    })
}

fn rep(call: &mut Call) -> Result<Reply> {
    let (piece, count, separator) = (call.bytes(1)?, call.int(2)?, call.bytes_or(3, "")?);
    let count = usize::try_from(count.max(0)).unwrap_or(usize::MAX);
    let room = (piece.len() + separator.len()).saturating_mul(count);
    call.give_built(|call, out| {
        text::grow(call.cx, out, room)?;
        let len = room.saturating_sub(separator.len());
        out.extend(piece.iter().chain(separator).take(len));
        while out.len() < len {
            out.extend_from_within(..out.len().min(len - out.len()));
        }
        Ok(())
    })
}

fn dump(call: &mut Call) -> Result<Reply> {
    let prototype = call.closure(1)?.prototype();
    let Some((chunk, id)) = prototype.source.as_ref().filter(|_| !prototype.is_native) else {
        return Err(call.error("unable to dump given function"));
    };
    call.cx.charge_fuel(chunk[*id].source.len.into())?;
    call.give_string(dump::dump(chunk, *id, call.arg(2).is_truthy()))
}
