//! The templates, read from their files.

use std::collections::HashMap;
use std::sync::LazyLock;

pub const PRELUDE: &str = include_str!("prelude.lua");

/// Declares a variable of each kind, so that a hole always has one to choose.
pub const OPENING: &str = include_str!("opening.txt");

/// Statements of a line or two, which make up most of a block.
pub static SIMPLE: LazyLock<Vec<Statement>> =
    LazyLock::new(|| statements(include_str!("statements/simple.txt")));

pub static COMPOUND: LazyLock<Vec<Statement>> = LazyLock::new(|| {
    let files = [
        include_str!("statements/control.txt"),
        include_str!("statements/coroutines.txt"),
        include_str!("statements/errors.txt"),
        include_str!("statements/functions.txt"),
        include_str!("statements/hot.txt"),
        include_str!("statements/library.txt"),
        include_str!("statements/metatables.txt"),
        include_str!("statements/tables.txt"),
    ];
    files.into_iter().flat_map(statements).collect()
});

pub static RULES: LazyLock<HashMap<&str, Rule>> = LazyLock::new(|| {
    let paragraphs = paragraphs(include_str!("expressions.txt"));
    paragraphs.map(rule).collect()
});

/// A paragraph of Lua with holes. A line that starts with `%` is a directive, which holds until
/// the indentation falls below its own:
///
/// | directive | meaning |
/// |---|---|
/// | `%var KIND NAME...` | other statements may read and assign these variables |
/// | `%val KIND NAME...` | they may only read them |
/// | `%times N` | what follows runs about `N` times for each run of the template, at most |
/// | `%block` | random statements go here |
pub struct Statement {
    pub text: &'static str,
    /// The greatest of its `%times`.
    pub times: u32,
}

/// A paragraph that names a hole, and then gives a way to fill it on each line.
pub struct Rule {
    /// The leaves, which stand before the line `deeper:`, and then the others.
    pub choices: Vec<&'static str>,
    pub leaves: usize,
}

fn paragraphs(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.trim_end().split("\n\n")
}

fn statements(file: &'static str) -> Vec<Statement> {
    let statement = |text: &'static str| {
        let counts = text
            .lines()
            .filter_map(|line| line.trim().strip_prefix("%times "));
        let times = counts
            .map(|count| count.parse().unwrap())
            .max()
            .unwrap_or(1);
        Statement { text, times }
    };
    paragraphs(file).map(statement).collect()
}

fn rule(paragraph: &'static str) -> (&'static str, Rule) {
    let mut lines = paragraph.lines().filter(|line| !line.starts_with("--"));
    let name = lines
        .next()
        .and_then(|line| line.strip_suffix(':'))
        .unwrap();
    let mut choices: Vec<_> = lines
        .by_ref()
        .take_while(|&line| line != "deeper:")
        .collect();
    let leaves = choices.len();
    choices.extend(lines);
    (name, Rule { choices, leaves })
}
