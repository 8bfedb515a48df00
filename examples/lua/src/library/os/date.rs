//! `os.date` and `os.time`, in C's locale and for any year that fits 32 bits.

use std::io::Write;

use super::clock::{self, Zone};
use crate::heap::value::Value;
use crate::number::Number;
use crate::runtime::native::{Call, Reply};
use crate::runtime::{Result, index, text};

const DAY: i64 = 24 * 3600;
const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

struct Date {
    year: i64,
    month: i64,
    day: i64,
    seconds: i64,
    /// Both from 0. A week starts on Sunday.
    weekday: i64,
    year_day: i64,
    zone: Zone,
}

/// The days from 1970 to the first of a month, which can be any number.
fn days_before(year: i64, month: i64) -> i64 {
    // A year that starts in March has its leap day last.
    let (year, month) = (
        year + (month - 3).div_euclid(12),
        (month - 3).rem_euclid(12),
    );
    year * 365 + year.div_euclid(4) - year.div_euclid(100)
        + year.div_euclid(400)
        + (153 * month + 2) / 5
        - 719_468
}

impl Date {
    fn new(time: i64, zone: Zone) -> Option<Self> {
        let local = time.checked_add(zone.offset)?;
        let days = local.div_euclid(DAY);
        let guess = 1970 + days * 400 / 146_097;
        let year = (guess - 2..=guess + 1).rfind(|&year| days_before(year, 1) <= days)?;
        let month = (1..=12).rfind(|&month| days_before(year, month) <= days)?;
        i32::try_from(year - 1900).ok()?;
        let (day, year_day) = (
            days - days_before(year, month) + 1,
            days - days_before(year, 1),
        );
        Some(Self {
            year,
            month,
            day,
            seconds: local.rem_euclid(DAY),
            weekday: (days + 4).rem_euclid(7),
            year_day,
            zone,
        })
    }

    /// ISO 8601's year and week, which are those of the week's Thursday.
    fn iso_week(&self) -> (i64, i64) {
        let thursday = days_before(self.year, 1) + self.year_day - (self.weekday + 6) % 7 + 3;
        let year = (self.year..=self.year + 1)
            .rfind(|&year| days_before(year, 1) <= thursday)
            .unwrap_or(self.year - 1);
        (year, (thursday - days_before(year, 1)) / 7 + 1)
    }

    /// Appends one conversion, if it is one.
    fn write(&self, letter: u8, out: &mut Vec<u8>) -> Option<()> {
        let (weekday, month, hour) = (
            WEEKDAYS[self.weekday as usize],
            MONTHS[self.month as usize - 1],
            self.seconds / 3600,
        );
        let layout = match letter {
            b'c' => "a b e T Y",
            b'D' | b'x' => "m/d/y",
            b'F' => "Y-m-d",
            b'r' => "I:M:S p",
            b'R' => "H:M",
            b'T' | b'X' => "H:M:S",
            _ => "",
        };
        layout
            .bytes()
            .for_each(|part| self.write(part, out).unwrap_or_else(|| out.push(part)));
        let written = match letter {
            _ if !layout.is_empty() => Ok(()),
            b'a' => write!(out, "{weekday:.3}"),
            b'A' => write!(out, "{weekday}"),
            b'b' | b'h' => write!(out, "{month:.3}"),
            b'B' => write!(out, "{month}"),
            b'e' => write!(out, "{:2}", self.day),
            b'G' => write!(out, "{}", self.iso_week().0),
            b'j' => write!(out, "{:03}", self.year_day + 1),
            b'n' => writeln!(out),
            b'p' => write!(out, "{}M", if hour < 12 { 'A' } else { 'P' }),
            b't' => write!(out, "\t"),
            b'u' => write!(out, "{}", (self.weekday + 6) % 7 + 1),
            b'w' => write!(out, "{}", self.weekday),
            b'Y' => write!(out, "{}", self.year),
            b'z' => write!(
                out,
                "{:+05}",
                self.zone.offset / 3600 * 100 + self.zone.offset / 60 % 60
            ),
            b'Z' => write!(out, "{}", self.zone.name),
            b'%' => write!(out, "%"),
            _ => write!(out, "{:02}", self.two_digits(letter)?),
        };
        written.ok()
    }

    fn two_digits(&self, letter: u8) -> Option<i64> {
        Some(match letter {
            b'C' => self.year.div_euclid(100),
            b'd' => self.day,
            b'g' => self.iso_week().0.rem_euclid(100),
            b'H' => self.seconds / 3600,
            b'I' => (self.seconds / 3600 + 11) % 12 + 1,
            b'm' => self.month,
            b'M' => self.seconds / 60 % 60,
            b'S' => self.seconds % 60,
            b'U' => (self.year_day + 7 - self.weekday) / 7,
            b'V' => self.iso_week().1,
            b'W' => (self.year_day + 7 - (self.weekday + 6) % 7) / 7,
            b'y' => self.year.rem_euclid(100),
            _ => return None,
        })
    }

    fn store(&self, call: &mut Call, table: Value) -> Result<()> {
        let day = [
            ("year", self.year),
            ("month", self.month),
            ("day", self.day),
            ("yday", self.year_day + 1),
            ("wday", self.weekday + 1),
        ];
        for (name, value) in day.into_iter().chain([
            ("hour", self.seconds / 3600),
            ("min", self.seconds / 60 % 60),
            ("sec", self.seconds % 60),
        ]) {
            index::set_named(call.cx, table, name, value.into())?;
        }
        index::set_named(call.cx, table, "isdst", self.zone.is_summer.into())
    }
}

fn now(call: &mut Call) -> Result<i64> {
    clock::now()
        .map(|now| now as i64)
        .ok_or_else(|| call.error("this platform has no clock"))
}

pub fn date(call: &mut Call) -> Result<Reply> {
    let format = call.bytes_or(1, "%c")?;
    let time = call.optional(2, Call::int)?.map_or_else(|| now(call), Ok)?;
    let (zone, mut rest) = format.strip_prefix(b"!").map_or_else(
        || (Zone::local(time), format),
        |rest| (Some(Zone::utc()), rest),
    );
    let date = zone
        .and_then(|zone| Date::new(time, zone))
        .ok_or_else(|| call.error("date result cannot be represented in this installation"))?;
    if rest == b"*t" {
        let table = call.state().heap.table(0, 0)?.into();
        call.hold(table);
        date.store(call, table)?;
        return call.give(table);
    }
    call.cx.charge_fuel(rest.len() as u64)?;
    call.give_built(|call, out| {
        while let Some(&byte) = rest.split_off_first() {
            text::grow(call.cx, out, 64)?;
            if byte != b'%' {
                out.push(byte);
                continue;
            }
            let (written, len) = match *rest {
                [b'E', letter, ..] if b"cCxXyY".contains(&letter) => (date.write(letter, out), 2),
                [b'O', letter, ..] if b"deHImMSuUVwWy".contains(&letter) => {
                    (date.write(letter, out), 2)
                }
                _ => (rest.first().and_then(|&letter| date.write(letter, out)), 1),
            };
            written.ok_or_else(|| {
                call.bad(
                    1,
                    format_args!(
                        "invalid conversion specifier '%{}'",
                        String::from_utf8_lossy(rest)
                    ),
                )
            })?;
            rest = &rest[len..];
        }
        Ok(())
    })
}

/// A field that must fit 32 bits once `origin` is taken from it.
fn field(call: &mut Call, name: &str, default: Option<i64>, origin: i64) -> Result<i64> {
    let value = index::get_named(call.cx, call.args[0], name)?;
    let complaint = match (value.to_number().and_then(Number::to_int), value, default) {
        (Some(i), ..) if i32::try_from(i.saturating_sub(origin)).is_ok() => return Ok(i),
        (Some(_), ..) => "is out-of-bound",
        (_, Value::Nil, Some(default)) => return Ok(default),
        (_, Value::Nil, None) => "missing in date table",
        _ => "is not an integer",
    };
    Err(call.error(format!("field '{name}' {complaint}")))
}

/// The moment at which clocks show `local`. If `is_summer` is given, they are taken to be set so.
fn moment(local: i64, is_summer: Option<bool>) -> Option<i64> {
    let mut zone = Zone::local(local - Zone::local(local)?.offset)?;
    if let Some(wanted) = is_summer.filter(|&wanted| wanted != zone.is_summer) {
        let mut nearby = (1..=6)
            .flat_map(|months| [months, -months])
            .filter_map(|months| Zone::local(local + months * 30 * DAY));
        zone.offset = nearby
            .find(|other| other.is_summer == wanted)
            .map_or(zone.offset + if wanted { 3600 } else { -3600 }, |other| {
                other.offset
            });
    }
    Some(local - zone.offset)
}

pub fn time(call: &mut Call) -> Result<Reply> {
    let Some(table) = call.optional(1, Call::table)? else {
        return now(call).and_then(|now| call.give(now));
    };
    let days = days_before(
        field(call, "year", None, 1900)?,
        field(call, "month", None, 1)?,
    ) + field(call, "day", None, 0)?
        - 1;
    let seconds = field(call, "hour", Some(12), 0)? * 3600
        + field(call, "min", Some(0), 0)? * 60
        + field(call, "sec", Some(0), 0)?;
    let is_summer = index::get_named(call.cx, table.into(), "isdst")?
        .non_nil()
        .map(Value::is_truthy);
    let found = moment(days * DAY + seconds, is_summer)
        .and_then(|time| Some((time, Date::new(time, Zone::local(time)?)?)));
    let (time, date) = found
        .ok_or_else(|| call.error("time result cannot be represented in this installation"))?;
    date.store(call, table.into())?;
    call.give(time)
}
