//! The unusual cases of arithmetic, comparison and length.

use std::cmp::Ordering;

use vm_core::Error;

use super::index::Found;
use super::names::{self, Operand};
use super::native::Native;
use super::{Cx, Result, call, fail, link};
use crate::heap::event::Event;
use crate::heap::string::Str;
use crate::heap::value::{Gc, Value};
use crate::number::{Operator, Undefined};

/// Stands in for a metamethod that is not a function.
static CALLABLE: Native = Native::script("?", "(...) return method(...) end")
    .with_upvalues(&["method"])
    .hidden();
/// Stands in for a missing `__le`, as the reference's usual build has it.
static NOT_LESS: Native = Native::script("?", "(a, b) return not (b < a) end").hidden();

/// Asks the running row to call a metamethod with so many arguments.
#[inline]
pub fn pending(cx: &mut Cx, method: Value, argc: usize) -> Result<Value> {
    let function = match method.as_function() {
        Some(function) => function,
        None if cx.host().metamethod(method, Event::Call).is_some() => {
            cx.host_mut().native(&CALLABLE, &[method])?
        }
        None => return Err(fail::wrong_type(cx, "call", method, Some(Operand::Callee))),
    };
    cx.host_mut().callee = function.into();
    link::in_window(cx, function, argc).map(Value::Pending)
}

#[inline]
pub fn order(cx: &mut Cx, a: Gc<Str>, b: Gc<Str>) -> Result<Ordering> {
    cx.charge_fuel((a.len.min(b.len) / 64).into())?;
    Ok(a.bytes().cmp(b.bytes()))
}

/// A unary operator has its operand twice.
pub fn operate(cx: &mut Cx, event: Event, a: Value, b: Value) -> Result<Found<Value>> {
    if let Some(result) = primitive(cx, event, a, b)? {
        return Ok(Found::Done(result));
    }
    let state = cx.host_mut();
    let find = |event| {
        state
            .metamethod(a, event)
            .or_else(|| state.metamethod(b, event))
    };
    Ok(match (find(event), event, a.as_table()) {
        (Some(method), ..) => Found::Method(method, a),
        (_, Event::Eq, _) => Found::Done(Value::False),
        (_, Event::Len, Some(table)) => Found::Done(Value::Int(table.length())),
        (_, Event::Le, _) if find(Event::Lt).is_some() => {
            Found::Method(state.native(&NOT_LESS, &[])?.into(), a)
        }
        _ => return Err(refusal(cx, event, a, b)),
    })
}

/// The result, unless it is for a metamethod to give.
#[inline]
fn primitive(cx: &mut Cx, event: Event, a: Value, b: Value) -> Result<Option<Value>> {
    let holds = |order: Option<Ordering>| {
        order
            .is_some_and(|order| order.is_lt() || order.is_eq() && event == Event::Le)
            .into()
    };
    Ok(match (event, a, b) {
        (Event::Eq, Value::Table(_), Value::Table(_))
        | (Event::Eq, Value::Userdata(_), Value::Userdata(_)) => {
            a.is_same(b).then_some(Value::True)
        }
        (Event::Eq, ..) => Some(a.is_same(b).into()),
        (Event::Len, Value::Str(text), _) => Some(Gc::new(text).bytes().len().into()),
        (Event::Lt | Event::Le, Value::Str(a), Value::Str(b)) => {
            Some(holds(Some(order(cx, Gc::new(a), Gc::new(b))?)))
        }
        _ => match (a.as_number().zip(b.as_number()), event.operator()) {
            (Some((x, y)), Some(operator)) => match operator.apply(x, y) {
                Ok(result) => Some(result.into()),
                Err(Undefined::NotAnInteger) => None,
                Err(undefined) => return Err(fail::here(cx, undefined.message())),
            },
            (Some((x, y)), None) if event != Event::Len => Some(holds(x.compare(y))),
            _ => None,
        },
    })
}

#[cold]
fn refusal(cx: &mut Cx, event: Event, a: Value, b: Value) -> Error {
    let (first, second) = (cx.host().type_of(a), cx.host().type_of(b));
    let action = match event {
        Event::Lt | Event::Le if first == second => {
            return fail::here(cx, format!("attempt to compare two {first} values"));
        }
        Event::Lt | Event::Le => {
            return fail::here(cx, format!("attempt to compare {first} with {second}"));
        }
        Event::Len => "get length of",
        _ if event.operator().is_some_and(Operator::is_bitwise) => "perform bitwise operation on",
        _ => "perform arithmetic on",
    };
    match (a.as_number(), b.as_number()) {
        (Some(x), Some(_)) if event != Event::Len => {
            let name = names::of_operand(cx, Operand::At(x.to_int().is_some().into()));
            fail::here(cx, format!("number{name} has no integer representation"))
        }
        (Some(_), None) => fail::wrong_type(cx, action, b, Some(Operand::At(1))),
        _ => fail::wrong_type(cx, action, a, Some(Operand::At(0))),
    }
}

/// An operator, for Rust.
pub fn apply(cx: &mut Cx, event: Event, a: Value, b: Value) -> Result<Value> {
    match operate(cx, event, a, b)? {
        Found::Done(result) => Ok(result),
        Found::Method(method, _) => call::call(cx, method, &[a, b]),
    }
}
