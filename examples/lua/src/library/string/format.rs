//! `string.format`

use std::io::Write;

use crate::heap::value::Value;
use crate::number::{self, Number};
use crate::runtime::native::{Call, Reply};
use crate::runtime::{Result, text};

/// The most that a conversion of a number writes.
const NUMBER_ROOM: usize = 512;

#[derive(Default)]
struct Spec {
    is_left: bool,
    pads_with_zeros: bool,
    is_alternate: bool,
    /// What stands before a number that is not negative.
    sign: Option<u8>,
    width: usize,
    precision: Option<usize>,
}

impl Spec {
    /// Reads what is between the `%` and the letter.
    fn parse(mut text: &[u8], flags: &[u8], takes_precision: bool) -> Option<Self> {
        let mut spec = Self::default();
        while let Some(&flag) = text.first().filter(|flag| flags.contains(flag)) {
            match flag {
                b'-' => spec.is_left = true,
                b'0' => spec.pads_with_zeros = true,
                b'#' => spec.is_alternate = true,
                _ => spec.sign = spec.sign.max(Some(flag)),
            }
            text = &text[1..];
        }
        let number = |digits: &[u8]| {
            let is_valid = digits.len() <= 2 && digits.iter().all(u8::is_ascii_digit);
            is_valid.then(|| {
                digits
                    .iter()
                    .fold(0, |sum, digit| sum * 10 + usize::from(digit - b'0'))
            })
        };
        let mut parts = text.splitn(2, |&byte| byte == b'.');
        spec.width = number(parts.next().filter(|width| !width.starts_with(b"0"))?)?;
        if let Some(precision) = parts.next() {
            spec.precision = Some(number(precision).filter(|_| takes_precision)?);
        }
        Some(spec)
    }

    /// Pads what has been written from `start` on. Zeros go at `digits`, if anywhere.
    fn pad(&self, out: &mut Vec<u8>, start: usize, digits: Option<usize>) {
        let (at, filler) = match digits {
            _ if self.is_left => (out.len(), b' '),
            Some(digits) if self.pads_with_zeros => (digits, b'0'),
            _ => (start, b' '),
        };
        fill(
            out,
            at,
            self.width.saturating_sub(out.len() - start),
            filler,
        );
    }
}

#[inline]
fn fill(out: &mut Vec<u8>, at: usize, count: usize, filler: u8) {
    if count != 0 {
        out.resize(out.len() + count, filler);
        out[at..].rotate_right(count);
    }
}

fn write_integer(spec: &Spec, letter: u8, i: i64, out: &mut Vec<u8>) {
    let start = out.len();
    match letter {
        b'd' | b'i' => out.extend(if i < 0 { Some(b'-') } else { spec.sign }),
        b'x' | b'X' if spec.is_alternate && i != 0 => out.extend([b'0', letter]),
        _ => {}
    }
    let digits = out.len();
    _ = match letter {
        _ if i == 0 && spec.precision == Some(0) => Ok(()),
        b'o' => write!(out, "{i:o}"),
        b'x' => write!(out, "{i:x}"),
        b'X' => write!(out, "{i:X}"),
        _ => out.write_all(
            itoa::Buffer::new()
                .format(if letter == b'u' {
                    i as u64
                } else {
                    i.unsigned_abs()
                })
                .as_bytes(),
        ),
    };
    let needs_zero = letter == b'o' && spec.is_alternate && out.get(digits) != Some(&b'0');
    fill(
        out,
        digits,
        spec.precision
            .unwrap_or(0)
            .saturating_sub(out.len() - digits)
            .max(needs_zero.into()),
        b'0',
    );
    spec.pad(out, start, spec.precision.is_none().then_some(digits));
}

/// Appends a finite float that is not negative as `%a` does, after its `0x`.
fn write_hexadecimal(x: f64, precision: Option<usize>, out: &mut Vec<u8>) {
    let (field, fraction) = ((x.to_bits() >> 52) as i32, x.to_bits() & ((1 << 52) - 1));
    let (mut mantissa, exponent) = (
        fraction | u64::from(field != 0) << 52,
        if x == 0.0 { 0 } else { field.max(1) - 1023 },
    );
    let digits = precision.unwrap_or(13 - fraction.trailing_zeros().min(52) as usize / 4);
    if digits < 13 {
        let unit = 1 << (4 * (13 - digits));
        mantissa += unit / 2 - u64::from(mantissa & unit == 0);
    }
    let point = if digits == 0 { "" } else { "." };
    let all = format!("{:013x}", mantissa & ((1 << 52) - 1));
    _ = write!(
        out,
        "{}{point}{all:0<digits$.digits$}p{exponent:+}",
        mantissa >> 52
    );
}

fn write_float(spec: &Spec, letter: u8, x: f64, out: &mut Vec<u8>) {
    let (start, style, precision) = (
        out.len(),
        letter.to_ascii_lowercase(),
        spec.precision.unwrap_or(6),
    );
    out.extend(if x.is_sign_negative() {
        Some(b'-')
    } else {
        spec.sign
    });
    if style == b'a' && x.is_finite() {
        out.extend(b"0x");
    }
    let (digits, x) = (out.len(), x.abs());
    match style {
        _ if !x.is_finite() => number::write_float(x, out),
        b'a' => write_hexadecimal(x, spec.precision, out),
        b'e' => _ = number::write_exponential(x, precision, out),
        b'f' => number::write_fixed(x, precision, out),
        _ => number::write_general(x, precision, spec.is_alternate, out),
    }
    if spec.is_alternate && x.is_finite() && !out[digits..].contains(&b'.') {
        out.insert(
            digits
                + out[digits..]
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count(),
            b'.',
        );
    }
    if letter.is_ascii_uppercase() {
        out[start..].make_ascii_uppercase();
    }
    spec.pad(out, start, x.is_finite().then_some(digits));
}

fn write_quoted(call: &mut Call, position: usize, out: &mut Vec<u8>) -> Result<()> {
    match call.arg(position) {
        Value::Str(_) => {
            let bytes = call.bytes(position)?;
            out.push(b'"');
            for (at, &byte) in bytes.iter().enumerate() {
                text::grow(call.cx, out, 5)?;
                _ = match byte {
                    b'"' | b'\\' | b'\n' => out.write_all(&[b'\\', byte]),
                    _ if !byte.is_ascii_control() => out.write_all(&[byte]),
                    _ if bytes.get(at + 1).is_some_and(u8::is_ascii_digit) => {
                        write!(out, "\\{byte:03}")
                    }
                    _ => write!(out, "\\{byte}"),
                };
            }
            out.push(b'"');
        }
        Value::Int(i64::MIN) => out.extend(b"0x8000000000000000"),
        Value::Float(bits) => match f64::from_bits(bits) {
            x if x.is_nan() => out.extend(b"(0/0)"),
            f64::INFINITY => out.extend(b"1e9999"),
            f64::NEG_INFINITY => out.extend(b"-1e9999"),
            x => write_float(&Spec::default(), b'a', x, out),
        },
        Value::Int(i) => Number::Int(i).write(out),
        value @ (Value::Nil | Value::False | Value::True) => text::write(call.cx, value, out)?,
        _ => return Err(call.bad(position, "value has no literal form")),
    }
    Ok(())
}

fn convert(
    call: &mut Call,
    position: usize,
    modifiers: &[u8],
    letter: Option<u8>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let written = || [b"%", modifiers, letter.as_slice()].concat();
    let (flags, takes_precision): (&[u8], _) = match letter {
        _ if modifiers.len() > 20 => {
            return Err(call.error("invalid format string to 'format' (too long)"));
        }
        Some(b'q') if modifiers.is_empty() => return write_quoted(call, position, out),
        Some(b'q') => return Err(call.error("specifier '%q' cannot have modifiers")),
        Some(b'c' | b'p') => (b"-", false),
        Some(b's') => (b"-", true),
        Some(b'd' | b'i') => (b"-+0 ", true),
        Some(b'u') => (b"-0", true),
        Some(b'o' | b'x' | b'X') => (b"-#0", true),
        Some(b'a' | b'A' | b'e' | b'E' | b'f' | b'g' | b'G') => (b"-+#0 ", true),
        _ => {
            return Err(
                call.error([b"invalid conversion '", &written()[..], b"' to 'format'"].concat())
            );
        }
    };
    let spec = if modifiers.is_empty() {
        Some(Spec::default())
    } else {
        Spec::parse(modifiers, flags, takes_precision)
    };
    let spec = spec.ok_or_else(|| {
        call.error([b"invalid conversion specification: '", &written()[..], b"'"].concat())
    })?;
    let (start, value) = (out.len(), call.arg(position));
    match letter.unwrap_or_default() {
        b'c' => out.push(call.int(position)? as u8),
        b'p' => {
            _ = out.write_all(
                value
                    .pointer()
                    .map_or("(null)".into(), |address| format!("{address:#x}"))
                    .as_bytes(),
            )
        }
        b's' => {
            text::write(call.cx, value, out)?;
            call.require(
                modifiers.is_empty() || !out[start..].contains(&0),
                position,
                "string contains zeros",
            )?;
            out.truncate(
                spec.precision
                    .map_or(usize::MAX, |precision| start + precision),
            );
        }
        letter @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X') => {
            write_integer(&spec, letter, call.int(position)?, out)
        }
        letter => write_float(&spec, letter, call.float(position)?, out),
    }
    spec.pad(out, start, None);
    Ok(())
}

pub fn format(call: &mut Call) -> Result<Reply> {
    let (mut rest, mut position) = (call.bytes(1)?, 1);
    call.give_built(|call, out| {
        loop {
            let plain = rest
                .iter()
                .position(|&byte| byte == b'%')
                .unwrap_or(rest.len());
            text::grow(call.cx, out, plain + NUMBER_ROOM)?;
            out.extend_from_slice(&rest[..plain]);
            rest = match &rest[plain..] {
                [] => return Ok(()),
                [_, b'%', after @ ..] => {
                    out.push(b'%');
                    after
                }
                [_, after @ ..] => {
                    position += 1;
                    call.require(position <= call.args.len(), position, "no value")?;
                    let len = after
                        .iter()
                        .take_while(|byte| {
                            matches!(byte, b'0'..=b'9' | b'-' | b'+' | b' ' | b'#' | b'.')
                        })
                        .count();
                    convert(call, position, &after[..len], after.get(len).copied(), out)?;
                    &after[len + 1..]
                }
            };
        }
    })
}
