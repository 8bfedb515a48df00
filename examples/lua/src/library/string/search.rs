//! `find`, `match`, `gmatch` and `gsub`.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use vm_core::Trap;

use super::matcher::{Matcher, Stop};
use super::pattern::{Capture, Item, MAX_CAPTURES, Pattern};
use super::start_offset;
use crate::heap::string::Str;
use crate::heap::value::{Gc, Value};
use crate::runtime::native::{Call, Native, Reply};
use crate::runtime::{Result, call, index, text};

static NEXT_MATCH: Native =
    Native::new("?", next_match).with_upvalues(&["text", "pattern", "start", "has_matched"]);

const STEPS_PER_FUEL: i64 = 4;
/// A longer pattern is parsed each time.
const MAX_CACHED: usize = 256;

struct Parsed {
    source: Box<[u8]>,
    /// Where its string was, and after how many collections. Until the next, no other string can be there.
    seen: (Gc<Str>, u64),
    can_anchor: bool,
    pattern: Rc<Pattern>,
}

/// The patterns that were used last, by the addresses of their strings.
struct Cache([RefCell<Option<Parsed>>; 251]);

impl Default for Cache {
    fn default() -> Self {
        Self(std::array::from_fn(|_| RefCell::default()))
    }
}

#[inline(always)]
fn parsed(call: &mut Call, source: Gc<Str>, can_anchor: bool) -> Result<Rc<Pattern>> {
    let state = call.state();
    let (cache, seen) = (
        state.extension::<Cache>(),
        (source, state.collections.minor + state.collections.major),
    );
    let place = &cache.0[source.raw().addr() / 8 % cache.0.len()];
    if let Some(known) = &mut *place.borrow_mut()
        && known.can_anchor == can_anchor
        && (known.seen == seen || *known.source == *source.bytes())
    {
        known.seen = seen;
        return Ok(Rc::clone(&known.pattern));
    }
    parse_into(call, place, seen, can_anchor)
}

#[cold]
fn parse_into(
    call: &mut Call,
    place: &RefCell<Option<Parsed>>,
    seen: (Gc<Str>, u64),
    can_anchor: bool,
) -> Result<Rc<Pattern>> {
    let bytes = seen.0.bytes();
    call.cx.charge_fuel(bytes.len() as u64)?;
    text::reserve(call.cx, bytes.len().saturating_mul(size_of::<Item>()))?;
    let pattern = Rc::new(Pattern::parse(bytes, can_anchor));
    if bytes.len() <= MAX_CACHED {
        place.replace(Some(Parsed {
            source: bytes.into(),
            seen,
            can_anchor,
            pattern: Rc::clone(&pattern),
        }));
    }
    Ok(pattern)
}

#[inline(always)]
fn search(
    call: &mut Call,
    matcher: &mut Matcher,
    start: usize,
    last_end: Option<usize>,
) -> Result<Option<Range<usize>>> {
    let steps = call.cx.fuel().map_or(i64::MAX, |fuel| {
        (fuel as i64).saturating_mul(STEPS_PER_FUEL)
    });
    matcher.steps = steps;
    let found = matcher.search(start, last_end);
    call.cx
        .charge_fuel(((steps - matcher.steps) / STEPS_PER_FUEL) as u64)?;
    found.map_err(|stop| match stop {
        Stop::Mistake(mistake) => call.error(mistake.to_string()),
        Stop::OutOfSteps => Trap::OutOfFuel.into(),
    })
}

/// A pattern with no captures has the whole match as its first.
#[inline(always)]
fn capture(
    call: &mut Call,
    matcher: &Matcher,
    whole: &Range<usize>,
    index: usize,
) -> Result<Value> {
    let bytes = match matcher.pattern.captures.get(index) {
        Some(Capture::Text) => matcher.captured(index),
        Some(Capture::Position) => return Ok(Value::Int(i64::from(matcher.spans[index][0]) + 1)),
        Some(Capture::Unfinished) => return Err(call.error("unfinished capture")),
        None => &matcher.text[whole.clone()],
    };
    Ok(call.state().string(bytes)?)
}

/// Adds the captures to the open list.
#[inline]
fn push_captures(
    call: &mut Call,
    matcher: &Matcher,
    whole: &Range<usize>,
    least: usize,
) -> Result<()> {
    for index in 0..matcher.pattern.captures.len().max(least) {
        let value = capture(call, matcher, whole, index)?;
        call.state().results.push(value);
    }
    Ok(())
}

#[inline(always)]
fn find_or_match(call: &mut Call, gives_positions: bool) -> Result<Reply> {
    let (text, source) = (call.bytes(1)?, call.string(2)?);
    let start = start_offset(call.int_or(3, 1)?, text.len());
    let is_special = |byte: &u8| {
        matches!(
            byte,
            b'^' | b'$' | b'*' | b'+' | b'?' | b'.' | b'(' | b'[' | b'%' | b'-'
        )
    };
    if start > text.len() {
        return call.give(Value::Nil);
    } else if gives_positions && (call.arg(4).is_truthy() || !source.bytes().iter().any(is_special))
    {
        let found = match *source.bytes() {
            [byte] => memchr::memchr(byte, &text[start..]),
            ref wanted => memchr::memmem::find(&text[start..], wanted),
        };
        call.cx.charge_fuel(
            (found.unwrap_or(text.len() - start) + source.bytes().len()) as u64 / 16,
        )?;
        let Some(offset) = found else {
            return call.give(Value::Nil);
        };
        return call.give_all(
            &[start + offset + 1, start + offset + source.bytes().len()].map(Value::from),
        );
    }
    let pattern = parsed(call, source, true)?;
    let mut matcher = Matcher::new(text, &pattern);
    let Some(whole) = search(call, &mut matcher, start, None)? else {
        return call.give(Value::Nil);
    };
    let positions = [whole.start + 1, whole.end].map(Value::from);
    call.state()
        .results
        .set(if gives_positions { &positions } else { &[] });
    push_captures(call, &matcher, &whole, usize::from(!gives_positions))?;
    call.give_list()
}

pub fn find(call: &mut Call) -> Result<Reply> {
    find_or_match(call, true)
}

pub fn r#match(call: &mut Call) -> Result<Reply> {
    find_or_match(call, false)
}

pub fn gmatch(call: &mut Call) -> Result<Reply> {
    let (text, source) = (call.string(1)?, call.string(2)?);
    let start = start_offset(call.int_or(3, 1)?, text.bytes().len()).min(text.bytes().len() + 1);
    let iterator = call.state().native(
        &NEXT_MATCH,
        &[text.into(), source.into(), start.into(), Value::False],
    )?;
    call.give(iterator)
}

fn next_match(call: &mut Call) -> Result<Reply> {
    let function = call.function;
    let [
        Value::Str(text),
        Value::Str(source),
        Value::Int(start),
        has_matched,
    ] = [
        function.upvalue(0),
        function.upvalue(1),
        function.upvalue(2),
        function.upvalue(3),
    ]
    else {
        unreachable!("no script can change the upvalues of a native function");
    };
    let (pattern, start) = (parsed(call, Gc::new(source), false)?, start as usize);
    let mut matcher = Matcher::new(Gc::new(text).bytes(), &pattern);
    let Some(whole) = search(
        call,
        &mut matcher,
        start,
        has_matched.is_truthy().then_some(start),
    )?
    else {
        return call.give_none();
    };
    let state = call.state();
    function.set_upvalue(&mut state.heap, 2, whole.end.into());
    function.set_upvalue(&mut state.heap, 3, Value::True);
    state.results.set(&[]);
    push_captures(call, &matcher, &whole, 1)?;
    call.give_list()
}

#[inline]
fn append(call: &mut Call, out: &mut Vec<u8>, bytes: &[u8]) -> Result<()> {
    text::grow(call.cx, out, bytes.len())?;
    out.extend_from_slice(bytes);
    Ok(())
}

fn expand(
    call: &mut Call,
    matcher: &Matcher,
    whole: &Range<usize>,
    mut template: &[u8],
    out: &mut Vec<u8>,
) -> Result<()> {
    call.cx.charge_fuel(template.len() as u64 / 4)?;
    while let Some(at) = template.iter().position(|&byte| byte == b'%') {
        append(call, out, &template[..at])?;
        match template.get(at + 1) {
            Some(b'%') => append(call, out, b"%")?,
            Some(b'0') => append(call, out, &matcher.text[whole.clone()])?,
            Some(&digit @ b'1'..=b'9') => match (
                usize::from(digit - b'1'),
                matcher.pattern.captures.get(usize::from(digit - b'1')),
            ) {
                (0, None) => append(call, out, &matcher.text[whole.clone()])?,
                (index, None) => {
                    return Err(call.error(format!(
                        "invalid capture index %{} in replacement string",
                        index + 1
                    )));
                }
                (index, Some(Capture::Text)) => append(call, out, matcher.captured(index))?,
                (index, _) => {
                    let position = capture(call, matcher, whole, index)?;
                    text::write_plain(call.cx, position, out)?;
                }
            },
            _ => return Err(call.error("invalid use of '%' in replacement string")),
        }
        template = &template[at + 2..];
    }
    append(call, out, template)
}

/// Appends what a table or a function makes of a match, and tells whether that is a change.
fn substitute(
    call: &mut Call,
    matcher: &Matcher,
    whole: &Range<usize>,
    replacer: Value,
    out: &mut Vec<u8>,
) -> Result<bool> {
    let replacement = if let Value::Table(_) = replacer {
        let key = capture(call, matcher, whole, 0)?;
        index::get(call.cx, replacer, key)?
    } else {
        let mut captures = smallvec::SmallVec::<[Value; MAX_CAPTURES / 8]>::new();
        for index in 0..matcher.pattern.captures.len().max(1) {
            captures.push(capture(call, matcher, whole, index)?);
        }
        call::call(call.cx, replacer, &captures)?
    };
    match replacement {
        Value::Nil | Value::False => append(call, out, &matcher.text[whole.clone()])?,
        Value::Str(_) | Value::Int(_) | Value::Float(_) => {
            call::holding(call.cx, &[replacement], |cx| {
                text::write_plain(cx, replacement, out)
            })?
        }
        _ => {
            return Err(call.error(format!(
                "invalid replacement value (a {})",
                replacement.type_name()
            )));
        }
    }
    Ok(replacement.is_truthy())
}

pub fn gsub(call: &mut Call) -> Result<Reply> {
    let (original, source, replacer) = (call.string(1)?, call.string(2)?, call.arg(3));
    let most = call.int_or(4, i64::MAX)?;
    let template = match replacer {
        Value::Str(_) | Value::Int(_) | Value::Float(_) => Some(call.bytes(3)?),
        Value::Table(_) | Value::Function(_) => None,
        _ => return Err(call.wrong_type(3, "string/function/table")),
    };
    let (bytes, pattern) = (original.bytes(), parsed(call, source, true)?);
    let (mut matcher, mut count, mut has_changed) = (Matcher::new(bytes, &pattern), 0, false);
    let (function, args) = (call.function, call.args);
    let changed = text::build(call.cx, |cx, out| {
        let (call, mut copied) = (&mut Call { cx, function, args }, 0);
        while count < most.min(if pattern.is_anchored { 1 } else { most }) {
            let Some(whole) = search(call, &mut matcher, copied, (count != 0).then_some(copied))?
            else {
                break;
            };
            append(call, out, &bytes[copied..whole.start])?;
            has_changed |= match template {
                Some(template) => expand(call, &matcher, &whole, template, out).map(|()| true)?,
                None => substitute(call, &matcher, &whole, replacer, out)?,
            };
            (count, copied) = (count + 1, whole.end);
            call.cx.charge_fuel(1)?;
        }
        out.truncate(if has_changed { out.len() } else { 0 });
        append(call, out, if has_changed { &bytes[copied..] } else { &[] })
    })?;
    call.give_all(&[
        if has_changed {
            changed
        } else {
            original.into()
        },
        count.into(),
    ])
}
