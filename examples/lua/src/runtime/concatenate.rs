//! The operator `..`.

use super::names::Operand;
use super::native::Native;
use super::{Cx, Result, collect, fail, operators};
use crate::heap::event::Event;
use crate::heap::string::{MAX_LEN, MAX_SHORT};
use crate::heap::value::Value;

/// Joins more than two values, any two of which may need a metamethod.
static FOLD: Native = Native::script(
    "?",
    "(parts, count)
        local joined = parts[count]
        for i = count - 1, 1, -1 do joined = parts[i] .. joined end
        return joined
    end",
)
.hidden();

/// Joins strings and numbers, which are roots.
#[inline]
pub fn join(cx: &mut Cx, parts: &[Value]) -> Result<Value> {
    collect::poll(cx)?;
    let strings = || {
        parts
            .iter()
            .filter_map(|part| Some(part.as_string()?.bytes()))
    };
    let (count, len) = strings().fold((0, 0usize), |(count, len), bytes| {
        (count + 1, len.saturating_add(bytes.len()))
    });
    if len > MAX_SHORT {
        cx.charge_fuel(len as u64 / 64)?;
        if len > MAX_LEN {
            return Err(fail::here(cx, "string length overflow"));
        } else if count == parts.len() {
            return collect::allocating(cx, |state| state.heap.long_string(len, strings()))
                .map(Value::from);
        }
        super::text::reserve(cx, len)?;
    }
    super::text::build(cx, |_, out| {
        parts.iter().for_each(|part| _ = part.write_text(out));
        Ok(())
    })
}

/// Leaves a callee, its first argument as the receiver, and its second at the start of the open list.
pub fn join_objects(cx: &mut Cx, parts: &[Value]) -> Result<Value> {
    let is_text = |value: Value| matches!(value, Value::Str(_) | Value::Int(_) | Value::Float(_));
    let culprit = parts.iter().rposition(|&part| !is_text(part)).unwrap_or(0);
    let left = culprit.min(parts.len() - 2);
    let state = cx.host_mut();
    let Some(method) = parts[left..=left + 1]
        .iter()
        .find_map(|&part| state.metamethod(part, Event::Concat))
    else {
        let culprit = left + usize::from(is_text(parts[left]));
        return Err(fail::wrong_type(
            cx,
            "concatenate",
            parts[culprit],
            Some(Operand::At(culprit)),
        ));
    };
    let (callee, first, second) = match *parts {
        [a, b] => (method, a, b),
        _ => (
            state.native(&FOLD, &[])?.into(),
            state.heap.list(parts)?.into(),
            parts.len().into(),
        ),
    };
    state.receiver = first;
    state.results.set(&[second]);
    operators::pending(cx, callee, 2)
}
