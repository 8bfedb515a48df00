//! A profile as text.
//!
//! ```text
//! opforge profile 1
//! machine Calc
//! op 120 3 push                 executed, static, mnemonic
//! pair 80 2 push add
//! steps 10 add:siT mult:ri      weight, then the steps of a superinstruction
//! ```
//!
//! A reader skips blank lines, comments that start with `#`, and kinds of line that it doesn't know.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt;
use core::str::FromStr;

use super::{Counts, Profile, choose, ranked};
use crate::Error;

const FIRST_LINE: [&str; 3] = ["opforge", "profile", "1"];
const WRITTEN_PAIRS: usize = 400;
const FEWEST_SUPERINSTRUCTIONS: usize = 8;
/// Each takes time to build, and more than this save few dispatches in other programs.
const MOST_SUPERINSTRUCTIONS: usize = 600;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\nmachine {}", FIRST_LINE.join(" "), self.machine)?;
        for (name, Counts { executed, present }) in ranked(&self.opcodes) {
            writeln!(f, "op {executed} {present} {name}")?;
        }
        for ((first, second), Counts { executed, present }) in
            ranked(&self.pairs).take(WRITTEN_PAIRS)
        {
            writeln!(f, "pair {executed} {present} {first} {second}")?;
        }
        let mut superinstructions = if self.chosen {
            self.runs.clone().into_iter().collect()
        } else {
            choose::choose(
                &self.runs,
                self.budget
                    .clamp(FEWEST_SUPERINSTRUCTIONS, MOST_SUPERINSTRUCTIONS),
            )
        };
        superinstructions.sort_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        for (steps, weight) in superinstructions {
            writeln!(f, "steps {weight} {}", steps.join(" "))?;
        }
        Ok(())
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lines = text.trim_start_matches('\u{feff}').lines();
        let words = lines.map(|line| {
            line.split('#')
                .next()
                .unwrap_or_default()
                .split_whitespace()
        });
        let mut lines = (1..)
            .zip(words.map(Vec::from_iter))
            .filter(|(_, words)| !words.is_empty());
        if lines.next().is_none_or(|(_, words)| words != FIRST_LINE) {
            return Err(Error::invalid(format!(
                "a profile starts with `{}`",
                FIRST_LINE.join(" ")
            )));
        }
        let mut profile = Self {
            chosen: true,
            ..Self::default()
        };
        for (number, words) in lines {
            let invalid =
                |problem| Error::invalid(format!("line {number} of the profile: {problem}"));
            profile.read_line(&words).map_err(invalid)?;
        }
        profile.budget = profile.runs.len();
        Ok(profile)
    }
}

impl Profile {
    fn read_line(&mut self, words: &[&str]) -> Result<(), String> {
        let count = |word: &str| word.parse().map_err(|_| format!("{word:?} is not a count"));
        let counts = |executed, present| {
            Ok::<_, String>(Counts {
                executed: count(executed)?,
                present: count(present)?,
            })
        };
        match *words {
            ["machine", name] => self.machine = name.into(),
            ["machine"] => {}
            ["op", executed, present, name] => {
                self.opcodes.insert(name.into(), counts(executed, present)?);
            }
            ["pair", executed, present, first, second] => {
                self.pairs
                    .insert((first.into(), second.into()), counts(executed, present)?);
            }
            ["steps", weight, ref steps @ ..] if steps.len() >= 2 => {
                self.runs.insert(
                    steps.iter().map(ToString::to_string).collect(),
                    count(weight)?,
                );
            }
            [kind @ ("machine" | "op" | "pair" | "steps"), ..] => {
                return Err(format!("this `{kind}` has the wrong number of fields"));
            }
            _ => {}
        }
        Ok(())
    }
}
