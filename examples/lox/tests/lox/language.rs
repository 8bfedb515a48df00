//! The programs in `cases/`, on every engine.
//!
//! A case is `=== its name`, its source, then `--- output` and `--- error CODE` if it has them.

use crate::support::{Harness, Outcome, configs};

struct Case {
    name: &'static str,
    source: &'static str,
    expected: Outcome,
}

fn parse(text: &'static str) -> Case {
    let (name, rest) = text.split_once('\n').unwrap();
    let (rest, error) = rest.split_once("--- error ").unwrap_or((rest, ""));
    let (source, output) = rest.split_once("--- output\n").unwrap_or((rest, ""));
    let error = error
        .split_once('\n')
        .map(|(code, message)| (code.parse().unwrap(), message.to_owned()));
    let output = output.to_owned();
    Case {
        name,
        source: source.trim_end(),
        expected: Outcome { output, error },
    }
}

fn check(file: &'static str) {
    let cases: Vec<_> = file.split("=== ").skip(1).map(parse).collect();
    assert!(!cases.is_empty());
    let mut failures = Vec::new();
    for Case {
        name,
        source,
        expected,
    } in cases
    {
        let mut wrong = Vec::new();
        for (engine, config) in configs() {
            let checking = config.clone().checking(true);
            let outcomes = [
                ("as a program", Harness::new(&config, false).program(source)),
                ("under stress", Harness::new(&config, true).program(source)),
                ("as an entry", Harness::new(&config, false).entry(source)),
                (
                    "checked under stress",
                    Harness::new(&checking, true).entry(source),
                ),
            ];
            let outcomes = outcomes
                .into_iter()
                .filter(|(_, outcome)| *outcome != expected);
            wrong.extend(outcomes.map(|(way, outcome)| format!("{engine}, {way}: {outcome:?}")));
        }
        if let Some(first) = wrong.first() {
            let others = wrong.len() - 1;
            failures.push(format!(
                "{name}\n  expected {expected:?}\n  {first}\n  and {others} more"
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("cases/", stringify!($name), ".txt")));
        }
    )*};
}

files!(classes closures collector control functions operators strings syntax variables);
