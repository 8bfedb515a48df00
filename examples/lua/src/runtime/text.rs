//! Building strings, and what `tostring` gives.

use std::io::Write;

use super::{Cx, Result, call, collect, fail};
use crate::heap::OutOfMemory;
use crate::heap::event::Event;
use crate::heap::string::MAX_LEN;
use crate::heap::value::Value;

/// A buffer that has grown past this is not kept for the next string.
const SPARE_ROOM: usize = 1 << 16;

/// Makes sure that the memory limit allows so many more bytes. It may collect.
#[inline]
pub fn reserve(cx: &mut Cx, bytes: usize) -> Result<()> {
    if !cx.host().heap.has_room_for(bytes) {
        collect::collect(cx, true)?;
    }
    Ok(cx
        .host()
        .heap
        .has_room_for(bytes)
        .then_some(())
        .ok_or(OutOfMemory)?)
}

/// Makes room in a string that is being built, and pays for it. It may collect.
#[inline]
pub fn grow(cx: &mut Cx, out: &mut Vec<u8>, more: usize) -> Result<()> {
    if more > out.capacity() - out.len() {
        grow_slowly(cx, out, more)
    } else {
        Ok(())
    }
}

#[cold]
fn grow_slowly(cx: &mut Cx, out: &mut Vec<u8>, more: usize) -> Result<()> {
    let len = out.len().saturating_add(more);
    if len > MAX_LEN {
        return Err(fail::at_level(cx, 1, "resulting string too large"));
    }
    reserve(cx, len)?;
    cx.charge_fuel(len as u64 / 64)?;
    Ok(out.try_reserve(more).map_err(|_| OutOfMemory)?)
}

/// The string that `write` appends to an empty buffer. It may collect.
#[inline]
pub fn build(
    cx: &mut Cx,
    write: impl FnOnce(&mut Cx, &mut Vec<u8>) -> Result<()>,
) -> Result<Value> {
    let mut out = std::mem::take(&mut cx.host_mut().buffer);
    out.clear();
    let text = write(cx, &mut out).and_then(|()| {
        cx.charge_fuel(out.len() as u64 / 64)?;
        reserve(cx, out.len())?;
        Ok(cx.host_mut().string(&out)?)
    });
    if out.capacity() <= SPARE_ROOM {
        cx.host_mut().buffer = out;
    }
    text
}

/// Appends what `tostring` gives for a value, which is a root.
#[inline]
pub fn write(cx: &mut Cx, value: Value, out: &mut Vec<u8>) -> Result<()> {
    let Some(method) = cx.host().metamethod(value, Event::ToString) else {
        return write_plain(cx, value, out);
    };
    match call::call(cx, method, &[value])? {
        text @ (Value::Str(_) | Value::Int(_) | Value::Float(_)) => {
            call::holding(cx, &[text], |cx| write_plain(cx, text, out))
        }
        _ => Err(fail::at_level(cx, 1, "'__tostring' must return a string")),
    }
}

/// The same, with no `__tostring`.
#[inline]
pub fn write_plain(cx: &mut Cx, value: Value, out: &mut Vec<u8>) -> Result<()> {
    grow(
        cx,
        out,
        value.as_string().map_or(64, |text| text.bytes().len()),
    )?;
    match value {
        _ if value.write_text(out) => {}
        Value::Nil => out.extend(b"nil"),
        Value::False => out.extend(b"false"),
        Value::True => out.extend(b"true"),
        _ => {
            _ = write!(
                out,
                "{}: {:#x}",
                cx.host().type_of(value),
                value.pointer().unwrap_or(0)
            )
        }
    }
    Ok(())
}
