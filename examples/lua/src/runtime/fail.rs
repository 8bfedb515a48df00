//! Raising errors, and telling those that a script can catch.

use vm_core::{Error, ErrorKind, Trap};

use super::names::{self, Operand};
use super::{Cx, Result, frames};
use crate::heap::OutOfMemory;
use crate::heap::table::Refusal;
use crate::heap::value::Value;

/// An error whose message starts with the position of the call at `level`, if that has one.
#[cold]
pub fn at_level(cx: &mut Cx, level: usize, message: impl AsRef<[u8]>) -> Error {
    let mut text = Vec::with_capacity(128);
    write_position(cx, level, &mut text);
    text.extend_from_slice(message.as_ref());
    plain(cx, text)
}

pub fn write_position(cx: &mut Cx, level: usize, out: &mut Vec<u8>) {
    if let Some(frame) = frames::at_level(cx, cx.host().running(), level) {
        frame.write_position(level == 0, out);
    }
}

/// An error of the running instruction.
#[cold]
pub fn here(cx: &mut Cx, message: impl AsRef<[u8]>) -> Error {
    at_level(cx, 0, message)
}

#[cold]
pub fn plain(cx: &mut Cx, message: impl AsRef<[u8]>) -> Error {
    match cx.host_mut().string(message) {
        Ok(message) => cx.throw(message),
        Err(error) => error.into(),
    }
}

/// `operand` says which of the running instruction's the value is, if it is one.
#[cold]
pub fn wrong_type(cx: &mut Cx, action: &str, value: Value, operand: Option<Operand>) -> Error {
    let name = operand
        .map(|operand| names::of_operand(cx, operand))
        .unwrap_or_default();
    here(
        cx,
        format!(
            "attempt to {action} a {} value{name}",
            cx.host().type_of(value)
        ),
    )
}

#[cold]
pub fn refused(cx: &mut Cx, refusal: Refusal) -> Error {
    match refusal {
        Refusal::Nil => here(cx, "table index is nil"),
        Refusal::NaN => here(cx, "table index is NaN"),
        Refusal::Memory => OutOfMemory.into(),
    }
}

/// The Lua error that stands for one of the machine's, if a script may catch it.
#[cold]
pub fn convert(cx: &mut Cx, error: &Error) -> Option<Value> {
    let raised = match (error.trap(), error.kind()) {
        _ if error.downcast_ref::<OutOfMemory>().is_some() => None,
        (Some(Trap::StackOverflow), _) => {
            cx.host_mut().collections.has_overflowed = true;
            Some(here(cx, "stack overflow"))
        }
        (Some(Trap::Message(message)), _) => Some(plain(cx, message.as_bytes())),
        (_, ErrorKind::Limit) => Some(here(cx, error.to_string())),
        _ => return None,
    };
    Some(
        raised
            .and_then(|raised| cx.take_exception(&raised))
            .unwrap_or(cx.host().out_of_memory),
    )
}

/// The value of an error, unless no script may catch it.
#[cold]
pub fn catch(cx: &mut Cx, error: Error) -> Result<Value> {
    let problem = cx.take_exception(&error).or_else(|| convert(cx, &error));
    match cx.host_mut().fatal.take() {
        Some(fatal) => Err(fatal),
        None => problem.ok_or(error),
    }
}
