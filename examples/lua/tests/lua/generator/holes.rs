//! Fills the holes in a line of a template.
//!
//! | hole | becomes |
//! |---|---|
//! | `$int` | a choice from the rule `int` |
//! | `$Int` | likewise, but the same text throughout the template |
//! | `$get_int`, `$set_int` | a variable of that kind, to read or to assign |
//! | `$note` | `emit`, which prints, or `mix` where that would print too much |
//! | `@x` | a name that no other use of a template has |
//! | `` `a;b;c` `` | one of those |

use std::collections::HashMap;

use fastrand::Rng;

use super::grammar::RULES;
use super::scope::{Scope, below};

const MOST_PRINTED_RUNS: u32 = 6;
const DEEPEST: u32 = 3;

/// One use of a template.
#[derive(Default)]
pub struct Use {
    number: u32,
    repeated: HashMap<String, String>,
}

impl Use {
    pub fn new(number: u32) -> Self {
        Self {
            number,
            ..Self::default()
        }
    }
}

pub struct Filler<'a> {
    pub rng: &'a mut Rng,
    pub scope: &'a Scope,
}

impl Filler<'_> {
    pub fn line(&mut self, line: &str, within: &mut Use) -> String {
        let depth = self.rng.u32(1..=DEEPEST);
        self.fill(line, within, depth)
    }

    fn fill(&mut self, mut text: &str, within: &mut Use, depth: u32) -> String {
        let mut filled = String::new();
        while let Some(start) = text.find(['$', '@', '`']) {
            let (sigil, rest) = text[start..].split_at(1);
            filled += &text[..start];
            let (hole, after) = match sigil {
                "`" => rest.split_once('`').unwrap(),
                _ => split_name(rest),
            };
            filled += &match sigil {
                "@" => format!("{hole}_{}", within.number),
                "$" => self.named(hole, within, depth),
                _ => {
                    let choices: Vec<_> = hole.split(';').collect();
                    let choice = choices[below(self.rng, choices.len())];
                    self.fill(choice, within, depth)
                }
            };
            text = after;
        }
        filled + text
    }

    fn named(&mut self, hole: &str, within: &mut Use, depth: u32) -> String {
        if !hole.starts_with(char::is_uppercase) {
            return self.draw(hole, depth);
        }
        let draw = || self.draw(&hole.to_lowercase(), depth);
        within
            .repeated
            .entry(hole.to_owned())
            .or_insert_with(draw)
            .clone()
    }

    fn draw(&mut self, hole: &str, depth: u32) -> String {
        if let Some((access @ ("get" | "set"), kind)) = hole.split_once('_') {
            return self
                .scope
                .choose(self.rng, kind, access == "set")
                .to_owned();
        }
        if hole == "note" {
            let prints = self.scope.runs() <= MOST_PRINTED_RUNS;
            return if prints { "emit" } else { "mix" }.to_owned();
        }
        let rule = RULES
            .get(hole)
            .unwrap_or_else(|| panic!("no rule is called {hole}"));
        let stops = depth == 0 || self.rng.u32(..4) == 0;
        let choice = below(
            self.rng,
            if stops {
                rule.leaves
            } else {
                rule.choices.len()
            },
        );
        let depth = depth - u32::from(choice >= rule.leaves);
        self.fill(rule.choices[choice], &mut Use::default(), depth)
    }
}

fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    text.split_at(end.unwrap_or(text.len()))
}
