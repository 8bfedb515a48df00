//! Numbers as text, and the arithmetic that the compiler and the runtime share.

use std::cmp::Ordering;
use std::io::Write;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Float(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    IDiv,
    BAnd,
    BOr,
    BXor,
    Shl,
    Shr,
    Unm,
    BNot,
}

/// Why two numbers give no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undefined {
    DivideByZero,
    ModuloZero,
    NotAnInteger,
}

impl Undefined {
    pub fn message(self) -> &'static str {
        match self {
            Self::DivideByZero => "attempt to divide by zero",
            Self::ModuloZero => "attempt to perform 'n%0'",
            Self::NotAnInteger => "number has no integer representation",
        }
    }
}

const TWO_TO_63: f64 = 9_223_372_036_854_775_808.0;

impl Operator {
    pub fn is_bitwise(self) -> bool {
        use Operator::{BAnd, BNot, BOr, BXor, Shl, Shr};
        matches!(self, BAnd | BOr | BXor | Shl | Shr | BNot)
    }

    /// A unary operator ignores `b`.
    pub fn apply(self, a: Number, b: Number) -> Result<Number, Undefined> {
        if self.is_bitwise() {
            let (x, y) = a.to_int().zip(b.to_int()).ok_or(Undefined::NotAnInteger)?;
            return Ok(Number::Int(match self {
                Self::BAnd => x & y,
                Self::BOr => x | y,
                Self::BXor => x ^ y,
                Self::Shl => shift_left(x, y),
                Self::Shr => shift_left(x, y.wrapping_neg()),
                _ => !x,
            }));
        }
        if let (Number::Int(x), Number::Int(y), false) =
            (a, b, matches!(self, Self::Div | Self::Pow))
        {
            let rounds_down = || x.wrapping_rem(y) != 0 && (x < 0) != (y < 0);
            return Ok(Number::Int(match self {
                Self::Add => x.wrapping_add(y),
                Self::Sub => x.wrapping_sub(y),
                Self::Mul => x.wrapping_mul(y),
                Self::Mod if y == 0 => return Err(Undefined::ModuloZero),
                Self::IDiv if y == 0 => return Err(Undefined::DivideByZero),
                Self::Mod => x.wrapping_rem(y) + if rounds_down() { y } else { 0 },
                Self::IDiv => x.wrapping_div(y) - i64::from(rounds_down()),
                _ => x.wrapping_neg(),
            }));
        }
        let (x, y) = (a.to_float(), b.to_float());
        Ok(Number::Float(match self {
            Self::Add => x + y,
            Self::Sub => x - y,
            Self::Mul => x * y,
            Self::Div => x / y,
            Self::Mod => modulo(x, y),
            Self::Pow if y == 2.0 => x * x,
            Self::Pow => x.powf(y),
            Self::IDiv => (x / y).floor(),
            _ => -x,
        }))
    }
}

fn shift_left(x: i64, by: i64) -> i64 {
    match by {
        0..64 => x << by,
        -63..0 => (x as u64 >> -by) as i64,
        _ => 0,
    }
}

pub fn modulo(x: f64, y: f64) -> f64 {
    // Whole numbers are common, and the general case takes a step for each bit.
    let (whole_x, whole_y) = (x as i64, y as i64);
    if whole_x > 0
        && whole_y > 0
        && x.max(y) < TWO_TO_63
        && whole_x as f64 == x
        && whole_y as f64 == y
    {
        return (whole_x % whole_y) as f64;
    }
    let rest = x % y;
    if rest != 0.0 && (rest < 0.0) != (y < 0.0) {
        rest + y
    } else {
        rest
    }
}

#[inline]
pub fn float_to_int(x: f64) -> Option<i64> {
    let whole = x as i64;
    (whole as f64 == x && x < TWO_TO_63).then_some(whole)
}

impl Number {
    #[inline]
    pub fn to_float(self) -> f64 {
        match self {
            Self::Int(i) => i as f64,
            Self::Float(x) => x,
        }
    }

    #[inline]
    pub fn to_int(self) -> Option<i64> {
        match self {
            Self::Int(i) => Some(i),
            Self::Float(x) => float_to_int(x),
        }
    }

    /// Compares exactly, also an integer that no float can hold.
    #[inline]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(x), Self::Int(y)) => Some(x.cmp(&y)),
            (Self::Float(x), Self::Float(y)) => x.partial_cmp(&y),
            (Self::Int(x), Self::Float(y)) => compare_mixed(x, y),
            (Self::Float(x), Self::Int(y)) => compare_mixed(y, x).map(Ordering::reverse),
        }
    }

    /// Reads a numeral with an optional sign, and spaces around it.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let start = text.iter().position(|&byte| !is_space(byte))?;
        let end = text.iter().rposition(|&byte| !is_space(byte))?;
        let (is_negative, digits) = split_sign(&text[start..=end]);
        if let [b'0', b'x' | b'X', digits @ ..] = digits {
            return Some(match parse_hexadecimal(digits)? {
                Self::Int(i) if is_negative => Self::Int(i.wrapping_neg()),
                Self::Float(x) if is_negative => Self::Float(-x),
                positive => positive,
            });
        } else if !matches!(digits, [b'0'..=b'9' | b'.', ..]) {
            return None;
        }
        let text = str::from_utf8(&text[start..=end]).ok()?;
        text.parse()
            .map(Self::Int)
            .or_else(|_| text.parse().map(Self::Float))
            .ok()
    }

    /// Appends what `tostring` gives.
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Int(i) => out.extend_from_slice(itoa::Buffer::new().format(i).as_bytes()),
            Self::Float(x) => {
                let start = out.len();
                write_float(x, out);
                if out[start..]
                    .iter()
                    .all(|&byte| byte == b'-' || byte.is_ascii_digit())
                {
                    out.extend_from_slice(b".0");
                }
            }
        }
    }
}

fn compare_mixed(x: i64, y: f64) -> Option<Ordering> {
    match (x as f64).partial_cmp(&y)? {
        Ordering::Equal if y >= TWO_TO_63 => Some(Ordering::Less),
        Ordering::Equal => Some(x.cmp(&(y as i64))),
        unequal => Some(unequal),
    }
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Whether the text starts with a minus, and what follows any sign.
pub fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn parse_hexadecimal(text: &[u8]) -> Option<Number> {
    let (digits, power) = match text.iter().position(|byte| matches!(byte, b'p' | b'P')) {
        Some(at) => (&text[..at], Some(&text[at + 1..])),
        None => (text, None),
    };
    let (mut wrapped, mut mantissa, mut exponent) = (0u64, 0u64, 0i64);
    let (mut has_point, mut has_digits) = (false, false);
    for &byte in digits {
        if byte == b'.' && !has_point {
            has_point = true;
            continue;
        }
        let digit = u64::from(char::from(byte).to_digit(16)?);
        (wrapped, has_digits) = (wrapped << 4 | digit, true);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits that don't fit only break a tie in rounding.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
        exponent -= if has_point { 4 } else { 0 };
    }
    if !has_digits {
        return None;
    } else if let Some(power) = power {
        let (is_negative, digits) = split_sign(power);
        digits.first()?;
        let size = digits.iter().try_fold(0i64, |size, &byte| {
            Some((size * 10 + i64::from(char::from(byte).to_digit(10)?)).min(1 << 40))
        })?;
        exponent += if is_negative { -size } else { size };
    } else if !has_point {
        return Some(Number::Int(wrapped as i64));
    }
    Some(Number::Float(scale(mantissa as f64, exponent)))
}

/// `x` times two to the power of `exponent`.
pub fn scale(mut x: f64, exponent: i64) -> f64 {
    let mut left = exponent.clamp(-3000, 3000);
    while left != 0 {
        let step = left.clamp(-1000, 1000);
        x *= f64::from_bits(((step + 1023) as u64) << 52);
        left -= step;
    }
    x
}

/// Appends a float as C's `%.14g` does.
pub fn write_float(x: f64, out: &mut Vec<u8>) {
    if x.is_sign_negative() {
        out.push(b'-');
    }
    match x.abs() {
        x if x.is_nan() => out.extend_from_slice(b"nan"),
        f64::INFINITY => out.extend_from_slice(b"inf"),
        x if x < 1e14 && x as i64 as f64 == x => Number::Int(x as i64).write(out),
        x => write_general(x, 14, false, out),
    }
}

/// Appends a finite float that is not negative as `%e` does, and gives its exponent.
pub fn write_exponential(x: f64, precision: usize, out: &mut Vec<u8>) -> i32 {
    _ = write!(out, "{x:.precision$e}");
    let at = out.iter().rposition(|&byte| byte == b'e').unwrap_or(0);
    let (is_negative, digits) = split_sign(&out[at + 1..]);
    let size = digits
        .iter()
        .fold(0, |size, digit| size * 10 + i32::from(digit - b'0'));
    out.truncate(at + 1);
    _ = write!(out, "{}{size:02}", if is_negative { '-' } else { '+' });
    if is_negative { -size } else { size }
}

/// Appends a finite float that is not negative as `%g` does.
pub fn write_general(x: f64, precision: usize, keeps_zeros: bool, out: &mut Vec<u8>) {
    let (start, precision) = (out.len(), precision.max(1));
    let exponent = write_exponential(x, precision - 1, out);
    let mut end = out.iter().rposition(|&byte| byte == b'e').unwrap_or(0);
    if (-4..precision as i32).contains(&exponent) {
        // The digits are right, and only the point has to move.
        out.truncate(end);
        if precision > 1 {
            out.remove(start + 1);
        }
        match usize::try_from(exponent) {
            Ok(whole) => out.insert(start + whole + 1, b'.'),
            Err(_) => drop(out.splice(
                start..start,
                b"0.000"[..(1 - exponent) as usize].iter().copied(),
            )),
        }
        end = out.len();
    }
    if !keeps_zeros && out[start..end].contains(&b'.') {
        let last = out[..end]
            .iter()
            .rposition(|&byte| byte != b'0')
            .unwrap_or(0);
        out.drain(last + usize::from(out[last] != b'.')..end);
    }
}

/// Appends a code point of up to 31 bits, in the original form of UTF-8.
pub fn write_utf8(code: u32, out: &mut Vec<u8>) {
    if code < 0x80 {
        return out.push(code as u8);
    }
    let tails = (1..5)
        .find(|tails| code >> (5 * tails + 6) == 0)
        .unwrap_or(5);
    out.push((0xff80u32 >> tails | code >> (6 * tails)) as u8);
    out.extend(
        (0..tails)
            .rev()
            .map(|tail| 0x80 | (code >> (6 * tail) & 0x3f) as u8),
    );
}

/// Appends a finite float that is not negative as `%f` does.
pub fn write_fixed(x: f64, precision: usize, out: &mut Vec<u8>) {
    // A float is its mantissa over a power of two, so the usual case is exact in 128 bits.
    let (field, fraction) = ((x.to_bits() >> 52) as u32, x.to_bits() & ((1 << 52) - 1));
    if precision > 9 || !(975..1050).contains(&field) {
        _ = write!(out, "{x:.precision$}");
        return;
    }
    let (shift, unit) = (1075 - field, 10u64.pow(precision as u32));
    let scaled = u128::from(fraction | 1 << 52) * u128::from(unit);
    let rounded = ((scaled + (1 << (shift - 1)) - (!scaled >> shift & 1)) >> shift) as u64;
    out.extend_from_slice(itoa::Buffer::new().format(rounded / unit).as_bytes());
    if precision != 0 {
        let point = out.len();
        out.extend_from_slice(itoa::Buffer::new().format(rounded % unit + unit).as_bytes());
        out[point] = b'.';
    }
}
