//! Chooses statements that the program has time for, and writes them out.

use fastrand::Rng;

use super::grammar::{COMPOUND, OPENING, PRELUDE, SIMPLE, Statement};
use super::holes::{Filler, Use};
use super::scope::{Scope, below};

/// How often one statement may run, and roughly how many lines a program may execute.
const MOST_RUNS: u32 = 4000;
const BUDGET: u32 = 80_000;
const DEEPEST_BLOCK: u32 = 3;

pub struct Writer {
    rng: Rng,
    scope: Scope,
    source: String,
    uses: u32,
    open_blocks: u32,
    spent: u32,
}

impl Writer {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            scope: Scope::default(),
            source: PRELUDE.to_owned(),
            uses: 0,
            open_blocks: 0,
            spent: 0,
        }
    }

    pub fn program(mut self) -> String {
        self.template(OPENING, 0);
        for _ in 0..self.rng.u32(8..16) {
            self.source += "\ndo\n";
            for _ in 0..self.rng.u32(..4) {
                self.statement(&SIMPLE, 2);
            }
            self.statement(&COMPOUND, 2);
            self.template("end\nreport()", 0);
        }
        self.source
    }

    fn block(&mut self, indent: usize) {
        self.open_blocks += 1;
        for _ in 0..self.rng.u32(1..5) {
            let nests = self.open_blocks < DEEPEST_BLOCK && self.rng.u32(..4) == 0;
            self.statement(if nests { &COMPOUND } else { &SIMPLE }, indent);
        }
        self.open_blocks -= 1;
    }

    fn statement(&mut self, among: &[Statement], indent: usize) {
        let runs = self.scope.runs();
        let most_runs = MOST_RUNS.min(BUDGET.saturating_sub(self.spent) / 8);
        let affordable = |s: &&Statement| s.times == 1 || runs * s.times <= most_runs;
        let choices: Vec<_> = among.iter().filter(affordable).collect();
        let chosen = choices[below(&mut self.rng, choices.len())];
        self.template(chosen.text, indent);
    }

    fn template(&mut self, text: &str, margin: usize) {
        self.uses += 1;
        let mut within = Use::new(self.uses);
        let runs = self.scope.runs();
        for line in text.lines() {
            let indent = margin + line.len() - line.trim_start().len();
            self.scope.leave(indent);
            let mut filler = Filler {
                rng: &mut self.rng,
                scope: &self.scope,
            };
            let line = filler.line(line.trim_start(), &mut within);
            if let Some(directive) = line.strip_prefix('%') {
                self.obey(directive, indent, runs);
            } else {
                self.spent += self.scope.runs();
                self.source += &format!("{:indent$}{line}\n", "");
            }
        }
        self.scope.leave(margin);
    }

    fn obey(&mut self, directive: &str, indent: usize, runs: u32) {
        match directive.split(' ').collect::<Vec<_>>()[..] {
            ["block"] => self.block(indent),
            ["times", count] => self
                .scope
                .repeat(runs * count.parse::<u32>().unwrap(), indent),
            [access @ ("var" | "val"), kind, ref names @ ..] => {
                for name in names {
                    self.scope.declare(kind, name, access == "var", indent);
                }
            }
            _ => panic!("%{directive} is no directive"),
        }
    }
}
