//! `utf8`

use super::{register, set_text};
use crate::heap::table::Table;
use crate::heap::value::{Gc, Value};
use crate::number::write_utf8;
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::results::MAX_VALUES;
use crate::runtime::{Result, State};

static FUNCTIONS: &[Native] = &[
    Native::new("char", char),
    Native::new("codepoint", codepoint),
    Native::new("codes", codes),
    Native::new("len", len),
    Native::new("offset", offset),
];

static NEXT_STRICT: Native = Native::new("?", |call| next_code(call, false));
static NEXT_LAX: Native = Native::new("?", |call| next_code(call, true));

const INVALID: &str = "invalid UTF-8 code";

pub fn open(state: &mut State, module: Gc<Table>) -> Result<()> {
    set_text(
        state,
        module,
        "charpattern",
        b"[\0-\x7f\xc2-\xfd][\x80-\xbf]*",
    )?;
    register(state, module, FUNCTIONS)
}

fn continues_at(text: &[u8], at: usize) -> bool {
    text.get(at).is_some_and(|byte| byte & 0xc0 == 0x80)
}

/// The code point at `at`, and where it ends. Unless it `is_lax`, it takes only Unicode's.
#[inline]
fn decode(text: &[u8], at: usize, is_lax: bool) -> Option<(i64, usize)> {
    let first = *text.get(at)?;
    let len = match first.leading_ones() as usize {
        0 => return Some((first.into(), at + 1)),
        len @ 2..=6 => len,
        _ => return None,
    };
    let add =
        |code: u32, at| continues_at(text, at).then(|| code << 6 | u32::from(text[at] & 0x3f));
    let code = (at + 1..at + len).try_fold(u32::from(first & 0x7f >> len), add)?;
    let least = if len == 2 { 0x80 } else { 1 << (5 * len - 4) };
    (code >= least && (is_lax || char::from_u32(code).is_some())).then_some((code.into(), at + len))
}

/// A position that may count from the end.
fn position(call: &mut Call, argument: usize, default: i64, text: &[u8]) -> Result<i64> {
    let given = call.int_or(argument, default)?;
    Ok(if given >= 0 {
        given
    } else {
        (text.len() as i64 + given + 1).max(0)
    })
}

fn char(call: &mut Call) -> Result<Reply> {
    call.give_built(|call, out| {
        for position in 1..=call.args.len() {
            let code = call.int(position)?;
            call.require((0..1 << 31).contains(&code), position, "value out of range")?;
            write_utf8(code as u32, out);
        }
        Ok(())
    })
}

fn codepoint(call: &mut Call) -> Result<Reply> {
    let text = call.bytes(1)?;
    let first = position(call, 2, 1, text)?;
    let (last, is_lax) = (position(call, 3, first, text)?, call.arg(4).is_truthy());
    call.require(first >= 1, 2, "out of bounds")?;
    call.require(last <= text.len() as i64, 3, "out of bounds")?;
    if last - first >= MAX_VALUES as i64 {
        return Err(call.error("string slice too long"));
    }
    call.state().results.set(&[]);
    let mut at = first - 1;
    while at < last {
        let (code, end) = decode(text, at as usize, is_lax).ok_or_else(|| call.error(INVALID))?;
        call.state().results.push(code.into());
        at = end as i64;
    }
    call.cx.charge_fuel((at + 1 - first) as u64 / 4)?;
    call.give_list()
}

fn len(call: &mut Call) -> Result<Reply> {
    let (text, is_lax) = (call.bytes(1)?, call.arg(4).is_truthy());
    let (first, last) = (position(call, 2, 1, text)?, position(call, 3, -1, text)?);
    call.require(
        (1..=text.len() as i64 + 1).contains(&first),
        2,
        "initial position out of bounds",
    )?;
    call.require(last <= text.len() as i64, 3, "final position out of bounds")?;
    call.cx.charge_fuel((last - first).max(0) as u64 / 8)?;
    let (mut at, mut count) = (first as usize - 1, 0usize);
    while at < last as usize {
        let Some((_, end)) = decode(text, at, is_lax) else {
            return call.give_all(&[Value::Nil, (at + 1).into()]);
        };
        (at, count) = (end, count + 1);
    }
    call.give(count)
}

fn offset(call: &mut Call) -> Result<Reply> {
    let (text, count) = (call.bytes(1)?, call.int(2)?);
    let start = position(
        call,
        3,
        if count >= 0 { 1 } else { text.len() as i64 + 1 },
        text,
    )?;
    call.require(
        (1..=text.len() as i64 + 1).contains(&start),
        3,
        "position out of bounds",
    )?;
    let start = start as usize - 1;
    if count != 0 && continues_at(text, start) {
        return Err(call.error("initial position is a continuation byte"));
    }
    let (is_start, skipped) = (
        |&at: &usize| at == 0 || !continues_at(text, at),
        count
            .unsigned_abs()
            .saturating_sub(1)
            .try_into()
            .unwrap_or(usize::MAX),
    );
    let found = match count {
        0 => (0..=start).rfind(is_start),
        ..0 => (0..start).rev().filter(is_start).nth(skipped),
        _ => (start..=text.len()).filter(is_start).nth(skipped),
    };
    call.cx
        .charge_fuel(found.map_or(text.len(), |found| found.abs_diff(start)) as u64 / 8)?;
    call.give(found.map(|at| at + 1))
}

fn codes(call: &mut Call) -> Result<Reply> {
    let text = call.string(1)?;
    call.require(!continues_at(text.bytes(), 0), 1, INVALID)?;
    let native = if call.arg(2).is_truthy() {
        &NEXT_LAX
    } else {
        &NEXT_STRICT
    };
    let next = call.state().native(native, &[])?;
    call.give_all(&[next.into(), text.into(), Value::Int(0)])
}

fn next_code(call: &mut Call, is_lax: bool) -> Result<Reply> {
    let text = call.bytes(1)?;
    let after = call
        .arg(2)
        .to_number()
        .and_then(|number| number.to_int())
        .unwrap_or(0)
        .try_into()
        .unwrap_or(usize::MAX);
    let found = (after..text.len()).find(|&at| !continues_at(text, at));
    call.cx
        .charge_fuel(found.unwrap_or(text.len()).saturating_sub(after) as u64 / 8)?;
    let Some(at) = found else {
        return call.give_none();
    };
    let (code, _) = decode(text, at, is_lax)
        .filter(|&(_, end)| !continues_at(text, end))
        .ok_or_else(|| call.error(INVALID))?;
    call.give_all(&[(at + 1).into(), code.into()])
}
