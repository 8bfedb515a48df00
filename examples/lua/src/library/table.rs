//! `table`

use super::register;
use crate::heap::event::Event;
use crate::heap::object::Builtin;
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::number::Number;
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::results::MAX_VALUES;
use crate::runtime::{Result, State, collect, index, operators, text};

static FUNCTIONS: &[Native] = &[
    Native::new("concat", concat),
    Native::new("insert", insert).known_as(Builtin::Insert),
    Native::new("move", r#move),
    Native::new("pack", pack),
    Native::new("remove", remove).known_as(Builtin::Remove),
    Native::new("sort", begin_sort).with_script(1, include_str!("sort.lua")),
    Native::new("unpack", unpack),
];

static LESS: Native = Native::script("?", "(a, b) return a < b end").hidden();

pub fn open(state: &mut State, module: Gc<Table>) -> Result<()> {
    register(state, module, FUNCTIONS)
}

/// A table, or a value that has these metamethods.
#[inline]
fn list(call: &mut Call, position: usize, events: &[Event]) -> Result<Value> {
    let (value, state) = (call.arg(position), call.cx.host());
    if value.as_table().is_none()
        && !events
            .iter()
            .all(|&event| state.metamethod(value, event).is_some())
    {
        return Err(call.wrong_type(position, "table"));
    }
    Ok(value)
}

const EVERY_EVENT: &[Event] = &[Event::Index, Event::NewIndex, Event::Len];

#[inline]
fn length(call: &mut Call, list: Value) -> Result<i64> {
    if let Some(table) = list
        .as_table()
        .filter(|table| table.lacks(Event::Len.bit()))
    {
        return Ok(table.length());
    }
    let length = operators::apply(call.cx, Event::Len, list, list)?
        .to_number()
        .and_then(Number::to_int);
    length.ok_or_else(|| call.error("object length is not an integer"))
}

/// The values from `first` to `last`, if they are all among the items and no metamethod applies.
#[inline]
fn items<'a>(list: Value, first: i64, last: i64) -> Option<&'a mut [Value]> {
    let items = list
        .as_table()
        .filter(|table| table.is_plain())?
        .item_list();
    items.get_mut(usize::try_from(first.checked_sub(1)?).ok()?..usize::try_from(last).ok()?)
}

/// Copies the values from `first` to `last`, to `start` and on. The two ranges may overlap.
fn copy(call: &mut Call, from: Value, first: i64, last: i64, to: Value, start: i64) -> Result<()> {
    let span = last - first;
    if let (Some(source), Some(target)) = (
        items(from, first, last).map(|it| it.as_ptr()),
        items(to, start, start + span),
    ) {
        // SAFETY: both have this length.
        unsafe { target.as_mut_ptr().copy_from(source, target.len()) };
        call.state().heap.touch(to);
        return call.cx.charge_fuel(span as u64 / 16);
    }
    let is_backwards = start > first
        && start <= last
        && operators::apply(call.cx, Event::Eq, from, to)?.is_truthy();
    for step in 0..=span {
        call.cx.charge_fuel(1)?;
        let offset = if is_backwards { span - step } else { step };
        let value = index::get(call.cx, from, Value::Int(first + offset))?;
        index::set(call.cx, to, Value::Int(start + offset), value)?;
    }
    Ok(())
}

fn insert(call: &mut Call) -> Result<Reply> {
    let list = list(call, 1, EVERY_EVENT)?;
    let end = length(call, list)?.wrapping_add(1);
    let (position, value) = match *call.args {
        [_, value] => (end, value),
        [_, _, value] => (call.int(2)?, value),
        _ => return Err(call.error("wrong number of arguments to 'insert'")),
    };
    if call.args.len() == 3 {
        call.require(
            (position as u64).wrapping_sub(1) < end as u64,
            2,
            "position out of bounds",
        )?;
    }
    if position < end {
        // The last one goes first, since it may make room for the rest.
        copy(call, list, end - 1, end - 1, list, end)?;
        if position < end - 1 {
            copy(call, list, position, end - 2, list, position + 1)?;
        }
    }
    index::set(call.cx, list, position.into(), value)?;
    call.give_none()
}

fn remove(call: &mut Call) -> Result<Reply> {
    let list = list(call, 1, EVERY_EVENT)?;
    let last = length(call, list)?;
    let position = call.int_or(2, last)?;
    call.require(
        position == last || (position as u64).wrapping_sub(1) <= last as u64,
        2,
        "position out of bounds",
    )?;
    let removed = index::get(call.cx, list, position.into())?;
    call.hold(removed);
    if position < last {
        copy(call, list, position + 1, last, list, position)?;
    }
    index::set(call.cx, list, position.max(last).into(), Value::Nil)?;
    call.give(removed)
}

fn r#move(call: &mut Call) -> Result<Reply> {
    let (first, last, start) = (call.int(2)?, call.int(3)?, call.int(4)?);
    let from = list(call, 1, &[Event::Index])?;
    let to = list(
        call,
        if call.arg(5).is_nil() { 1 } else { 5 },
        &[Event::NewIndex],
    )?;
    if first <= last {
        call.require(
            first > 0 || last < i64::MAX + first,
            3,
            "too many elements to move",
        )?;
        call.require(
            start.checked_add(last - first).is_some(),
            4,
            "destination wrap around",
        )?;
        copy(call, from, first, last, to, start)?;
    }
    call.give(to)
}

fn concat(call: &mut Call) -> Result<Reply> {
    let list = list(call, 1, &[Event::Index, Event::Len])?;
    let length = length(call, list)?;
    let (separator, first, last) = (
        call.bytes_or(2, "")?,
        call.int_or(3, 1)?,
        call.int_or(4, length)?,
    );
    call.give_built(|call, out| {
        for position in first..=last {
            let value = match list
                .as_table()
                .map(|table| table.get_int(position))
                .and_then(Value::non_nil)
            {
                Some(value) => value,
                None => index::get(call.cx, list, position.into())?,
            };
            let room = value.as_string().map_or(32, |text| text.bytes().len()) + separator.len();
            if room > out.capacity() - out.len() {
                crate::runtime::call::holding(call.cx, &[value], |cx| text::grow(cx, out, room))?;
            }
            if !value.write_text(out) {
                return Err(call.error(format!(
                    "invalid value ({}) at index {position} in table for 'concat'",
                    value.type_name()
                )));
            } else if position != last && !separator.is_empty() {
                out.extend_from_slice(separator);
            }
            call.cx.charge_fuel(1)?;
        }
        Ok(())
    })
}

fn pack(call: &mut Call) -> Result<Reply> {
    let values = call.args;
    let table = collect::allocating(call.cx, |state| {
        let table = state.heap.list(values)?;
        table
            .set_named(&mut state.heap, "n", values.len())
            .map(|()| table)
    })?;
    call.give(table)
}

fn unpack(call: &mut Call) -> Result<Reply> {
    let (list, first) = (call.arg(1), call.int_or(2, 1)?);
    let last = match call.optional(3, Call::int)? {
        Some(last) => last,
        None => length(call, list)?,
    };
    if first > last {
        return call.give_none();
    } else if last.abs_diff(first) >= MAX_VALUES as u64 {
        return Err(call.error("too many results to unpack"));
    }
    let count = last.abs_diff(first) as usize + 1;
    call.cx.charge_fuel(count as u64 / 4)?;
    text::reserve(call.cx, count * size_of::<Value>())?;
    if let Some(items) = items(list, first, last) {
        return call.give_all(items);
    }
    let below = call.state().held.len();
    for position in first..=last {
        let value = index::get(call.cx, list, position.into())?;
        call.hold(value);
    }
    let state = call.state();
    state.results.set(&state.held[below..]);
    call.give_list()
}

/// Sorts numbers or strings in their own order, if that is all that the values are.
fn sort_natively(values: &mut [Value]) -> bool {
    if values.iter().all(|value| matches!(value, Value::Int(_))) {
        values.sort_unstable_by_key(|value| if let Value::Int(i) = *value { i } else { 0 });
    } else if values
        .iter()
        .all(|value| value.as_float().is_some_and(|x| !x.is_nan()))
    {
        let float = |value: &Value| value.as_float().unwrap_or_default();
        values.sort_unstable_by(|a, b| float(a).total_cmp(&float(b)));
    } else if values.iter().all(|value| matches!(value, Value::Str(_))) {
        values.sort_unstable_by_key(|value| value.as_string().map(Gc::bytes));
    } else {
        return false;
    }
    true
}

/// Gives the length and the order, if there is anything left to do. A third argument reports a bad order.
fn begin_sort(call: &mut Call) -> Result<Reply> {
    if call.args.len() == 3 {
        return Err(call.error("invalid order function for sorting"));
    }
    let list = list(call, 1, EVERY_EVENT)?;
    let count = length(call, list)?;
    if count < 2 {
        return call.give_none();
    }
    call.require(count < i32::MAX.into(), 1, "array too big")?;
    let less = match call.optional(2, Call::closure)? {
        Some(less) => less,
        // Rust's sort can't stop for lack of fuel.
        None if call.cx.fuel().is_none() && items(list, 1, count).is_some_and(sort_natively) => {
            return call.give_none();
        }
        None => call.state().native(&LESS, &[])?,
    };
    call.give_all(&[count.into(), less.into()])
}
