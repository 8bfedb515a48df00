//! Indexing and assigning, with metamethods.

use super::link::MAX_CHAIN;
use super::names::Operand;
use super::{Cx, Result, call, collect, fail};
use crate::heap::OutOfMemory;
use crate::heap::event::Event;
use crate::heap::table::{Refusal, Table};
use crate::heap::value::{Gc, Value};

pub enum Found<T> {
    Done(T),
    /// A metamethod must be called, with this receiver.
    Method(Value, Value),
}

/// Follows an event's chain until `visit` settles it for a table, given whether that has a metamethod.
#[inline(always)]
fn follow<T>(
    cx: &mut Cx,
    mut object: Value,
    event: Event,
    mut visit: impl FnMut(Gc<Table>, bool) -> Option<T>,
) -> Result<Found<T>> {
    for step in 0..MAX_CHAIN {
        let method = cx.host().metamethod(object, event);
        if let Some(done) = object
            .as_table()
            .and_then(|table| visit(table, method.is_some()))
        {
            return Ok(Found::Done(done));
        }
        match method {
            Some(method @ Value::Function(_)) => return Ok(Found::Method(method, object)),
            Some(next) => object = next,
            None => {
                return Err(fail::wrong_type(
                    cx,
                    "index",
                    object,
                    (step == 0).then_some(Operand::At(0)),
                ));
            }
        }
    }
    Err(fail::here(
        cx,
        format!("'{}' chain too long; possible loop", event.key()),
    ))
}

#[inline]
pub fn find(cx: &mut Cx, object: Value, key: Value) -> Result<Found<Value>> {
    follow(cx, object, Event::Index, |table, has_method| {
        Some(table.get(key)).filter(|value| !value.is_nil() || !has_method)
    })
}

/// The three values are roots.
#[inline]
pub fn store(cx: &mut Cx, object: Value, key: Value, value: Value) -> Result<Found<()>> {
    Ok(
        match follow(cx, object, Event::NewIndex, |table, has_method| {
            (!has_method || !table.get(key).is_nil()).then_some(table)
        })? {
            Found::Done(table) => Found::Done(raw_set(cx, table, key, value)?),
            Found::Method(method, receiver) => Found::Method(method, receiver),
        },
    )
}

/// The key and the value are roots.
#[inline]
pub fn raw_set(cx: &mut Cx, table: Gc<Table>, key: Value, value: Value) -> Result<()> {
    match table.place(key) {
        Some(place) => {
            *place = value;
            cx.host_mut().heap.touch_with(table.into(), value);
            Ok(())
        }
        // The table may be the `__newindex` of a weak metatable.
        None => call::holding(cx, &[table.into()], |cx| insert(cx, table, key, value)),
    }
}

/// Adds a key that has no place. All three are roots.
pub fn insert(cx: &mut Cx, table: Gc<Table>, key: Value, value: Value) -> Result<()> {
    let outcome = collect::allocating(cx, |state| {
        match table.insert(&mut state.heap, key, value) {
            Err(Refusal::Memory) => Err(OutOfMemory),
            outcome => Ok(outcome),
        }
    })?;
    outcome.map_err(|refusal| fail::refused(cx, refusal))
}

/// `object[key]`, for Rust.
#[inline]
pub fn get(cx: &mut Cx, object: Value, key: Value) -> Result<Value> {
    match find(cx, object, key)? {
        Found::Done(value) => Ok(value),
        Found::Method(method, receiver) => call::call(cx, method, &[receiver, key]),
    }
}

pub fn get_named(cx: &mut Cx, object: Value, name: impl AsRef<[u8]>) -> Result<Value> {
    let key = cx.host_mut().string(name)?;
    get(cx, object, key)
}

/// `object[key] = value`, for Rust.
pub fn set(cx: &mut Cx, object: Value, key: Value, value: Value) -> Result<()> {
    match call::holding(cx, &[object, key, value], |cx| {
        store(cx, object, key, value)
    })? {
        Found::Done(()) => Ok(()),
        Found::Method(method, receiver) => {
            call::call(cx, method, &[receiver, key, value]).map(drop)
        }
    }
}

pub fn set_named(cx: &mut Cx, object: Value, name: impl AsRef<[u8]>, value: Value) -> Result<()> {
    let key = cx.host_mut().string(name)?;
    set(cx, object, key, value)
}
