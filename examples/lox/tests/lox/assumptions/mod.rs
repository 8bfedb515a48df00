//! Random programs that get hot, and then break what speculative code takes for granted.
//!
//! `OPFORGE_TEST_SEED` and `OPFORGE_TEST_PROGRAMS` choose the programs.

use fastrand::Rng;
use vm_core::{Config, Engine};

use crate::support::{Harness, Outcome, engines};

const WORLD: &str = include_str!("world.lox");
const FUNCTIONS: usize = 4;
const UPSETS: usize = 8;

/// What a hole such as `$n` in a text can become.
fn choices(hole: &str) -> &'static [&'static str] {
    match hole {
        "n" => &["a", "b", "c", "d"],
        "digit" => &["1", "2", "3"],
        "object" => &["o1", "o2", "p", "p", "q"],
        "global" => &["o1", "o2"],
        "field" => &["x", "y"],
        "operator" => &["+", "-", "*", "+", "-", "/"],
        "comparison" => &["<", "<=", ">", "==", "!="],
        "odd" => &[
            "\"text\"", "nil", "true", "0 / 0", "1 / 0", "-0", "0.125", "o2", "seven",
        ],
        "term" => &[
            "$n",
            "$n",
            "$n",
            "$digit",
            "g1",
            "-$n",
            "$object.$field",
            "$object.$field",
            "$object.get()",
            "shared.get()",
            "($term $operator $term)",
            "($n $operator $n $operator $digit)",
        ],
        "statement" => &[
            "$n = clamp($term $operator $term);",
            "$n = $term + $term - $n;",
            "$n = $n * $n - $n / $digit; $n = clamp($n);",
            "$object.$field = clamp($term);",
            "$object.x = $object.x + 1; $n = $object.x - $object.y;",
            "g1 = clamp($term + $n);",
            "$n = $object.put($n);",
            "$n = shared.put($term) + shared.get();",
            "$n = callee($term);",
            "$n = $lower($term, $n);",
            "q = make($n);",
            "p = $object;",
            "tick();",
            "{ var method = $object.put; $n = method($n); }",
            "{ var e = $n; fun step() { e = e + 1; return e; } $n = step() + step(); }",
            "if ($term $comparison $term) { $statement } else { $statement }",
            "if ($term $comparison $n and $n $comparison $digit) return $term;",
            "for (var i = 0; i < $digit + 1; i = i + 1) { $statement $statement }",
        ],
        "upset" => &[
            // Types.
            "g1 = $odd;",
            "g2 = $odd;",
            "$global.$field = $odd;",
            "shared.put($odd);",
            // Shapes.
            "$global = Derived($digit);",
            "$global = Holder($digit);",
            "$global.extra = 1;",
            "$global.get = seven;",
            "make = Derived;",
            "make = Holder;",
            "o2 = nil; o2 = passing(passing($digit).get());",
            // Callees.
            "callee = halve;",
            "callee = $global.put;",
            "callee = $odd;",
            "fun triple(n) { return 3 * n; } clamp = triple;",
            "shared = cell($digit);",
            // Aliases.
            "o1 = o2;",
            "shared = o1;",
        ],
        _ => panic!("no hole is named {hole}"),
    }
}

/// `rank` is the number of the function that the text is in, which calls only those before it.
fn expand(text: &str, rank: usize, rng: &mut Rng) -> String {
    let mut parts = text.split('$');
    let mut expanded = parts.next().unwrap().to_owned();
    for part in parts {
        let end = part.find(|it: char| !it.is_alphabetic());
        let (hole, rest) = part.split_at(end.unwrap_or(part.len()));
        expanded += &match hole {
            "lower" => format!("f{}", rng.usize(..rank)),
            _ => expand(rng.choice(choices(hole)).unwrap(), rank, rng),
        };
        expanded += rest;
    }
    expanded
}

/// The entries of a session. One that fails leaves the others to run.
fn entries(seed: u64) -> Vec<String> {
    let rng = &mut Rng::with_seed(seed);
    let mut entries = vec![format!("{WORLD} fun f0(a, b) {{ return a - b; }}")];
    for rank in 1..=FUNCTIONS {
        let body = "$statement\n".repeat(rng.usize(1..6));
        let text = format!(
            "fun f{rank}(a, b) {{ var c = 1; var d = a; var p = o1; var q = o2;\n{body} return $term; }}"
        );
        entries.push(expand(&text, rank, rng));
    }
    for _ in 0..UPSETS {
        let (wait, rank) = (rng.u32(5..30), rng.usize(FUNCTIONS - 1..=FUNCTIONS));
        let text = format!("fun upset() {{ $upset }} due = ticks + {wait}; run(f{rank});");
        entries.push(expand(&text, 0, rng));
        entries.extend(rng.bool().then(|| "reset();".into()));
    }
    entries
}

#[test]
fn speculative_code_agrees_with_the_interpreter() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let first = number("OPFORGE_TEST_SEED", 0);
    let (mut failures, mut successes) = (0, 0);
    for seed in first..first + number("OPFORGE_TEST_PROGRAMS", 40) {
        let entries = entries(seed);
        let run = |config: Config| -> Vec<Outcome> {
            let mut harness = Harness::new(&config, seed % 4 == 0);
            entries.iter().map(|entry| harness.entry(entry)).collect()
        };
        let expected = run(Config::new().engine(Engine::Direct));
        for (entry, outcome) in entries.iter().zip(&expected) {
            match &outcome.error {
                Some((70, _)) => failures += 1,
                Some((_, message)) => panic!("{message}in {entry}"),
                None => successes += usize::from(!outcome.output.is_empty()),
            }
        }
        for engine in engines().filter(|&engine| engine == Engine::Tiered) {
            let after = |runs| Config::new().engine(engine).speculate_after(runs);
            for config in [
                after(1),
                after(6),
                after(3).stress_exits(true),
                after(3).checking(true),
            ] {
                assert_eq!(
                    run(config),
                    expected,
                    "seed {seed}:\n{}",
                    entries[1..].join("\n")
                );
            }
        }
    }
    assert!(
        0 < failures && failures < successes,
        "{failures} of {successes}"
    );
}
