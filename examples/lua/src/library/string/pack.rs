//! `string.pack`, `unpack` and `packsize`.

use super::start_offset;
use crate::heap::string::MAX_LEN;
use crate::heap::value::Value;
use crate::runtime::native::{Call, Reply};
use crate::runtime::results::MAX_VALUES;
use crate::runtime::{Result, text};

const MAX_INTEGER_SIZE: usize = 16;
const NATIVE_ALIGNMENT: usize = 8;
const IS_BIG_ENDIAN: bool = cfg!(target_endian = "big");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
    Fixed,
    /// The size is that of its length.
    Counted,
    Terminated,
    Padding,
    /// It takes no value and no bytes.
    Setting,
    Alignment,
}

struct Field {
    kind: Kind,
    size: usize,
    /// The bytes before it that align it.
    padding: usize,
}

struct Format<'a> {
    rest: &'a [u8],
    is_big_endian: bool,
    max_alignment: usize,
}

impl Format<'_> {
    fn new(call: &mut Call) -> Result<Self> {
        let rest = call.bytes(1)?;
        call.cx.charge_fuel(rest.len() as u64)?;
        Ok(Self {
            rest,
            is_big_endian: IS_BIG_ENDIAN,
            max_alignment: 1,
        })
    }

    fn number(&mut self) -> Option<usize> {
        let mut number = None;
        while let Some(digit) = self
            .rest
            .first()
            .filter(|digit| digit.is_ascii_digit() && number <= Some((MAX_LEN - 9) / 10))
        {
            number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
            self.rest = &self.rest[1..];
        }
        number
    }

    fn integer_size(&mut self, call: &mut Call, default: usize) -> Result<usize> {
        match self.number().unwrap_or(default) {
            size @ 1..=MAX_INTEGER_SIZE => Ok(size),
            size => Err(call.error(format!(
                "integral size ({size}) out of limits [1,{MAX_INTEGER_SIZE}]"
            ))),
        }
    }

    fn option(&mut self, call: &mut Call) -> Result<Option<(Kind, usize)>> {
        let Some(&letter) = self.rest.split_off_first() else {
            return Ok(None);
        };
        let integer = if letter.is_ascii_lowercase() {
            Kind::Signed
        } else {
            Kind::Unsigned
        };
        Ok(Some(match letter {
            b'b' | b'B' => (integer, 1),
            b'h' | b'H' => (integer, 2),
            b'i' | b'I' => (integer, self.integer_size(call, 4)?),
            b'l' | b'L' | b'j' | b'J' | b'T' => (integer, 8),
            b'f' => (Kind::Float, 4),
            b'd' | b'n' => (Kind::Float, 8),
            b's' => (Kind::Counted, self.integer_size(call, 8)?),
            b'c' => (
                Kind::Fixed,
                self.number()
                    .ok_or_else(|| call.error("missing size for format option 'c'"))?,
            ),
            b'z' => (Kind::Terminated, 0),
            b'x' => (Kind::Padding, 1),
            b'X' => (Kind::Alignment, 0),
            _ => {
                match letter {
                    b' ' => {}
                    b'<' | b'>' | b'=' => {
                        self.is_big_endian = letter == b'>' || letter == b'=' && IS_BIG_ENDIAN
                    }
                    b'!' => self.max_alignment = self.integer_size(call, NATIVE_ALIGNMENT)?,
                    _ => {
                        return Err(call
                            .error([&b"invalid format option '"[..], &[letter, b'\'']].concat()));
                    }
                }
                (Kind::Setting, 0)
            }
        }))
    }

    /// The next field, which follows `offset` bytes.
    fn next(&mut self, call: &mut Call, offset: usize) -> Result<Option<Field>> {
        let Some((kind, size)) = self.option(call)? else {
            return Ok(None);
        };
        let wanted = match kind {
            Kind::Alignment => match self.option(call)? {
                Some((next, size @ 1..)) if next != Kind::Fixed => size,
                _ => return Err(call.bad(1, "invalid next option for option 'X'")),
            },
            Kind::Fixed => 1,
            _ => size.max(1),
        };
        let alignment = wanted.min(self.max_alignment);
        call.require(
            alignment.is_power_of_two(),
            1,
            "format asks for alignment not power of 2",
        )?;
        Ok(Some(Field {
            kind,
            size,
            padding: offset.next_multiple_of(alignment) - offset,
        }))
    }

    fn write(&self, bits: i128, size: usize, out: &mut Vec<u8>) {
        match self.is_big_endian {
            true => out.extend(&bits.to_be_bytes()[MAX_INTEGER_SIZE - size..]),
            false => out.extend(&bits.to_le_bytes()[..size]),
        }
    }

    fn read(&self, bytes: &[u8]) -> u128 {
        let add = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        if self.is_big_endian {
            bytes.iter().fold(0, add)
        } else {
            bytes.iter().rfold(0, add)
        }
    }

    fn read_integer(&self, call: &mut Call, bytes: &[u8], is_signed: bool) -> Result<i64> {
        let (bits, unused) = (self.read(bytes), 128 - 8 * bytes.len());
        let found = if is_signed {
            i64::try_from((bits << unused) as i128 >> unused).ok()
        } else {
            u64::try_from(bits).ok().map(u64::cast_signed)
        };
        found.ok_or_else(|| {
            call.error(format!(
                "{}-byte integer does not fit into Lua Integer",
                bytes.len()
            ))
        })
    }
}

pub fn pack(call: &mut Call) -> Result<Reply> {
    let (mut format, mut position) = (Format::new(call)?, 1);
    call.give_built(|call, out| {
        while let Some(Field {
            kind,
            size,
            padding,
        }) = format.next(call, out.len())?
        {
            position += usize::from(!matches!(
                kind,
                Kind::Padding | Kind::Setting | Kind::Alignment
            ));
            let bytes = if matches!(kind, Kind::Fixed | Kind::Counted | Kind::Terminated) {
                call.bytes(position)?
            } else {
                &[]
            };
            text::grow(
                call.cx,
                out,
                (padding + size + 1).saturating_add(bytes.len()),
            )?;
            out.resize(out.len() + padding, 0);
            let fits = |bits: u64| size >= 8 || bits >> (8 * size) == 0;
            match kind {
                Kind::Signed => {
                    let i = call.int(position)?;
                    call.require(
                        fits(((i ^ i >> 63) << 1) as u64),
                        position,
                        "integer overflow",
                    )?;
                    format.write(i.into(), size, out);
                }
                Kind::Unsigned => {
                    let bits = call.int(position)? as u64;
                    call.require(fits(bits), position, "unsigned overflow")?;
                    format.write(bits.into(), size, out);
                }
                Kind::Float if size == 4 => {
                    format.write((call.float(position)? as f32).to_bits().into(), size, out)
                }
                Kind::Float => format.write(call.float(position)?.to_bits().into(), size, out),
                Kind::Counted => {
                    call.require(
                        fits(bytes.len() as u64),
                        position,
                        "string length does not fit in given size",
                    )?;
                    format.write(bytes.len() as i128, size, out);
                    out.extend(bytes);
                }
                Kind::Terminated => {
                    call.require(!bytes.contains(&0), position, "string contains zeros")?;
                    out.extend(bytes.iter().chain(&[0]));
                }
                _ => {
                    call.require(
                        bytes.len() <= size,
                        position,
                        "string longer than given size",
                    )?;
                    out.extend(bytes);
                    out.resize(out.len() + size - bytes.len(), 0);
                }
            }
        }
        Ok(())
    })
}

pub fn packsize(call: &mut Call) -> Result<Reply> {
    let (mut format, mut total) = (Format::new(call)?, 0);
    while let Some(Field {
        kind,
        size,
        padding,
    }) = format.next(call, total)?
    {
        call.require(
            !matches!(kind, Kind::Counted | Kind::Terminated),
            1,
            "variable-length format",
        )?;
        call.require(
            padding + size <= MAX_LEN - total,
            1,
            "format result too large",
        )?;
        total += padding + size;
    }
    call.give(total)
}

fn take<'a>(call: &mut Call, rest: &mut &'a [u8], len: u64) -> Result<&'a [u8]> {
    usize::try_from(len)
        .ok()
        .and_then(|len| rest.split_off(..len))
        .ok_or_else(|| call.bad(2, "data string too short"))
}

pub fn unpack(call: &mut Call) -> Result<Reply> {
    let (mut format, data) = (Format::new(call)?, call.bytes(2)?);
    let start = start_offset(call.int_or(3, 1)?, data.len());
    let mut rest = data
        .get(start..)
        .ok_or_else(|| call.bad(3, "initial position out of string"))?;
    call.state().results.set(&[]);
    while let Some(Field {
        kind,
        size,
        padding,
    }) = format.next(call, data.len() - rest.len())?
    {
        let bytes = &take(call, &mut rest, (padding + size) as u64)?[padding..];
        let value = match kind {
            Kind::Signed | Kind::Unsigned => {
                Value::Int(format.read_integer(call, bytes, kind == Kind::Signed)?)
            }
            Kind::Float if size == 4 => f64::from(f32::from_bits(format.read(bytes) as u32)).into(),
            Kind::Float => Value::Float(format.read(bytes) as u64),
            Kind::Fixed => call.state().string(bytes)?,
            Kind::Counted => {
                let len = format.read_integer(call, bytes, false)?;
                let bytes = take(call, &mut rest, len as u64)?;
                call.state().string(bytes)?
            }
            Kind::Terminated => {
                let len = memchr::memchr(0, rest)
                    .ok_or_else(|| call.bad(2, "unfinished string for format 'z'"))?;
                let bytes = take(call, &mut rest, len as u64 + 1)?;
                call.state().string(&bytes[..len])?
            }
            _ => continue,
        };
        if call.state().results.count as usize >= MAX_VALUES {
            return Err(call.error("stack overflow (too many results)"));
        }
        call.state().results.push(value);
    }
    let end = data.len() - rest.len();
    call.cx.charge_fuel((end - start) as u64 / 64)?;
    call.state().results.push((end + 1).into());
    call.give_list()
}
