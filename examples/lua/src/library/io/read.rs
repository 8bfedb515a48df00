//! The formats of `read` and `lines`.

use std::io;

use super::File;
use super::stream::{BUFFER_BYTES, Stream};
use crate::heap::value::Value;
use crate::number::{Number, is_space};
use crate::runtime::native::Call;
use crate::runtime::{Result, text};

const MAX_NUMERAL: usize = 200;

/// Reads the longest prefix of a numeral, which is lost if it is not one.
fn number(stream: &mut Stream) -> io::Result<Option<Number>> {
    let mut next_if = |test: &dyn Fn(u8) -> bool| {
        stream.read(|bytes| {
            bytes
                .first()
                .copied()
                .filter(|&byte| test(byte))
                .map_or((0, None), |byte| (1, Some(byte)))
        })
    };
    while next_if(&is_space)?.is_some() {}
    let mut numeral = Vec::new();
    // Takes up to `most` bytes of a set, and tells whether there were any.
    let mut accept = |set: &str, most: usize| -> io::Result<bool> {
        let before = numeral.len();
        while numeral.len() - before < most && numeral.len() <= MAX_NUMERAL {
            let Some(byte) = next_if(&|byte| set.contains(char::from(byte.to_ascii_lowercase())))?
            else {
                break;
            };
            numeral.push(byte);
        }
        Ok(numeral.len() > before)
    };
    accept("+-", 1)?;
    let has_zero = accept("0", 1)?;
    let is_hexadecimal = has_zero && accept("x", 1)?;
    let (digits, exponent) = if is_hexadecimal {
        ("0123456789abcdef", "p")
    } else {
        ("0123456789", "e")
    };
    let has_whole = accept(digits, usize::MAX)? || has_zero && !is_hexadecimal;
    let has_fraction = accept(".", 1)? && accept(digits, usize::MAX)?;
    if (has_whole || has_fraction) && accept(exponent, 1)? {
        accept("+-", 1)?;
        accept("0123456789", usize::MAX)?;
    }
    Ok(Number::parse(&numeral).filter(|_| numeral.len() <= MAX_NUMERAL))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Bytes(u64),
    Line { keeps_end: bool },
    All,
}

fn string(call: &mut Call, file: &File, extent: Extent) -> Result<io::Result<Value>> {
    let mut has_any = Ok(extent == Extent::All);
    let text = text::build(call.cx, |cx, out| {
        loop {
            text::grow(cx, out, 2 * BUFFER_BYTES)?;
            let is_done = file.borrow_mut().read(|bytes| {
                has_any = Ok(!bytes.is_empty() || matches!(has_any, Ok(true)));
                let (kept, used, is_done) = match (extent, bytes.len()) {
                    (Extent::Bytes(count), len) if count - out.len() as u64 <= len as u64 => {
                        (count as usize - out.len(), count as usize - out.len(), true)
                    }
                    (Extent::Line { keeps_end }, len) => memchr::memchr(b'\n', bytes)
                        .map_or((len, len, len == 0), |end| {
                            (end + usize::from(keeps_end), end + 1, true)
                        }),
                    (_, len) => (len, len, len == 0),
                };
                out.extend_from_slice(&bytes[..kept]);
                (used, is_done)
            });
            if is_done
                .map_err(|error| has_any = Err(error))
                .unwrap_or(true)
            {
                return Ok(());
            }
        }
    })?;
    Ok(has_any.map(|has_any| if has_any { text } else { Value::Nil }))
}

/// Reads a value for each format into the open list, up to the first that fails. `first` is the position
/// of the first format among the arguments.
pub fn read(
    call: &mut Call,
    file: &File,
    formats: &[Value],
    first: usize,
) -> Result<io::Result<()>> {
    let below = call.state().held.len();
    for (position, format) in (first..).zip(
        formats
            .iter()
            .map(Some)
            .chain(formats.is_empty().then_some(None)),
    ) {
        let name = format
            .and_then(|format| format.as_string())
            .map(|name| name.bytes());
        let value = match (
            format.map(|format| format.as_number()),
            name.map(|name| name.strip_prefix(b"*").unwrap_or(name)),
        ) {
            (Some(Some(count)), _) => {
                let count = count
                    .to_int()
                    .ok_or_else(|| call.bad(position, "number has no integer representation"))?;
                string(call, file, Extent::Bytes(count as u64))?
            }
            (_, Some([b'n', ..])) => number(&mut file.borrow_mut()).map(Value::from),
            (None, _) | (_, Some([b'l', ..])) => {
                string(call, file, Extent::Line { keeps_end: false })?
            }
            (_, Some([b'L', ..])) => string(call, file, Extent::Line { keeps_end: true })?,
            (_, Some([b'a', ..])) => string(call, file, Extent::All)?,
            _ => return Err(call.bad(position, "invalid format")),
        };
        match value {
            Ok(value) => call.hold(value),
            Err(error) => return Ok(Err(error)),
        }
        if call.state().held.last().is_some_and(|last| last.is_nil()) {
            break;
        }
    }
    let state = call.state();
    state.results.set(&state.held[below..]);
    Ok(Ok(()))
}
