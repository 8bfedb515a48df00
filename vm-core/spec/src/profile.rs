//! A profile as text, which vm-core writes and both crates read.
//!
//! ```text
//! opforge profile 1
//! machine Calc
//! op 120 3 push                 executed, static, mnemonic
//! pair 80 2 push add
//! steps 10 add:siT mult:ri      weight, then the steps of a superinstruction
//! ```
//!
//! The reader skips blank lines, comments that start with `#`, and kinds of line that it doesn't
//! know.

use alloc::vec::Vec;
use core::fmt;

/// The first line of a profile.
pub const HEADER: &str = "opforge profile 1";

/// How often an opcode, or a pair of them, was seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Counts {
    /// The times that it ran.
    pub executed: u64,
    /// Its occurrences in the code.
    pub present: u64,
}

/// One line after the header. It displays as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record<'a> {
    /// The machine's name.
    Machine(&'a str),
    /// An opcode, by its mnemonic.
    Op(Counts, &'a str),
    /// The second opcode after the first.
    Pair(Counts, &'a str, &'a str),
    /// The weight of a superinstruction, and its two or more steps.
    Steps(u64, Vec<&'a str>),
}

/// A text that is no profile at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a profile starts with `{HEADER}`")]
pub struct NoHeader;

/// What is wrong with a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed<'a> {
    /// This field.
    #[error("{0:?} is not a count")]
    Count(&'a str),
    /// The length of a line of this kind.
    #[error("this `{0}` has the wrong number of fields")]
    Fields(&'a str),
}

/// Each record of `text`, with the number of its line.
pub fn read(
    text: &str,
) -> Result<impl Iterator<Item = (usize, Result<Record<'_>, Malformed<'_>>)>, NoHeader> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    let mut lines = (1..)
        .zip(lines.map(words))
        .filter(|(_, words)| !words.is_empty());
    match lines.next() {
        Some((_, first)) if first == words(HEADER) => {
            Ok(lines.filter_map(|(number, words)| Some((number, record(&words).transpose()?))))
        }
        _ => Err(NoHeader),
    }
}

fn words(line: &str) -> Vec<&str> {
    let code = line.split_once('#').map_or(line, |(code, _)| code);
    code.split_whitespace().collect()
}

fn record<'a>(words: &[&'a str]) -> Result<Option<Record<'a>>, Malformed<'a>> {
    let count = |word: &'a str| word.parse().map_err(|_| Malformed::Count(word));
    let counts = |executed, present| {
        Ok(Counts {
            executed: count(executed)?,
            present: count(present)?,
        })
    };
    Ok(Some(match *words {
        ["machine", name] => Record::Machine(name),
        // An empty profile is of no machine.
        ["machine"] => return Ok(None),
        ["op", executed, present, name] => Record::Op(counts(executed, present)?, name),
        ["pair", executed, present, first, second] => {
            Record::Pair(counts(executed, present)?, first, second)
        }
        ["steps", weight, ref steps @ ..] if steps.len() >= 2 => {
            Record::Steps(count(weight)?, steps.to_vec())
        }
        [kind @ ("machine" | "op" | "pair" | "steps"), ..] => return Err(Malformed::Fields(kind)),
        _ => return Ok(None),
    }))
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Machine(name) => write!(f, "machine {name}"),
            Self::Op(Counts { executed, present }, name) => {
                write!(f, "op {executed} {present} {name}")
            }
            Self::Pair(Counts { executed, present }, first, second) => {
                write!(f, "pair {executed} {present} {first} {second}")
            }
            Self::Steps(weight, steps) => write!(f, "steps {weight} {}", steps.join(" ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn records_are_read_as_they_are_written() {
        let lines = [
            "machine Calc",
            "op 9 3 push",
            "pair 8 2 a b",
            "steps 1 a:s b:r",
        ];
        let saved = ["\u{feff}# mine\r\n", HEADER, "\r\n\r\nnew 1\r\n"].concat()
            + &lines.join("\t# why\r\n");
        let (numbers, records): (Vec<_>, Vec<_>) = read(&saved)
            .unwrap()
            .map(|(number, record)| (number, record.unwrap().to_string()))
            .unzip();
        assert_eq!(numbers, [5, 6, 7, 8]);
        assert_eq!(records, lines);
    }

    #[test]
    fn a_malformed_line_does_not_hide_the_next() {
        let text = [HEADER, "op -1 1 a", "steps 1 a:s", "machine Calc"].join("\n");
        let expected = [
            (2, Err(Malformed::Count("-1"))),
            (3, Err(Malformed::Fields("steps"))),
            (4, Ok(Record::Machine("Calc"))),
        ];
        assert_eq!(read(&text).unwrap().collect::<Vec<_>>(), expected);
        assert_eq!(read("opforge profile 2").err(), Some(NoHeader));
    }
}
