//! A short, repeatable run of each fuzz target: its seeds as they are, then damaged at random.

use std::fs;
use std::panic::catch_unwind;
use std::path::Path;

use fastrand::Rng;
use opforge_fuzz::{assembler, binary, lox, lua, profile, table, verifier};

/// Pieces that are often mishandled, whatever the language.
const AWKWARD: &[&str] = &[
    "0",
    "-1",
    "255",
    "65536",
    "4294967295",
    "4294967296",
    "18446744073709551616",
    "1e999",
    "\"",
    "'",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "\\",
    "\0",
    "\r\n",
    "\t",
    "é",
    "\u{a0}",
    "\u{201c}",
    "\u{feff}",
];

/// Splits text into words and the single characters between them.
fn pieces(text: &str) -> Vec<&str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|c| !in_word(c)).unwrap_or(rest.len());
        let (piece, after) = rest.split_at(word.max(first.len_utf8()));
        pieces.push(piece);
        rest = after;
    }
    pieces
}

/// Replaces, inserts or removes a few words or lines.
fn damage(text: &str, rng: &mut Rng) -> String {
    let mut parts = if rng.bool() {
        pieces(text)
    } else {
        text.split_inclusive('\n').collect()
    };
    for _ in 0..rng.usize(1..=3) {
        let new = if rng.u8(..4) == 0 {
            rng.choice(AWKWARD)
        } else {
            rng.choice(&parts)
        };
        let (new, at) = (*new.unwrap(), rng.usize(..parts.len()));
        match rng.u8(..3) {
            0 => parts[at] = new,
            1 => parts.insert(at, new),
            _ => parts[at] = "",
        }
    }
    parts.concat()
}

fn accepts(check: fn(&[u8]) -> bool, input: &[u8]) -> bool {
    catch_unwind(|| check(input))
        .unwrap_or_else(|_| panic!("failed on b\"{}\"", input.escape_ascii()))
}

fn damaged_seeds(target: &str, check: fn(&[u8]) -> bool, rounds_per_seed: u64) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("seeds")
        .join(target);
    let mut verdicts = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let seed = fs::read_to_string(&path).unwrap();
        assert!(
            accepts(check, seed.as_bytes()),
            "{} is refused",
            path.display()
        );
        for round in 0..rounds_per_seed {
            verdicts.push(accepts(
                check,
                damage(&seed, &mut Rng::with_seed(round)).as_bytes(),
            ));
        }
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}

#[test]
fn tables() {
    damaged_seeds("table", table::check, 150);
}

#[test]
fn assembly_text() {
    damaged_seeds("assembler", assembler::check, 400);
}

fn damaged_bytes(seed: &[u8], check: fn(&[u8]) -> bool, rounds: u64) {
    assert!(accepts(check, seed));
    let damaged = |round| {
        let (mut bytes, mut rng) = (seed.to_vec(), Rng::with_seed(round));
        for _ in 0..rng.usize(1..=3) {
            let at = rng.usize(..bytes.len());
            match rng.u8(..4) {
                0 => bytes.insert(at, rng.u8(..)),
                1 => _ = bytes.remove(at),
                _ => bytes[at] = rng.u8(..16),
            }
        }
        accepts(check, &bytes)
    };
    let verdicts: Vec<_> = (0..rounds).map(damaged).collect();
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}

#[test]
fn stored_units() {
    damaged_bytes(
        include_bytes!("../seeds/binary/version-1.unit"),
        binary::check,
        3000,
    );
}

#[test]
fn lua_programs() {
    damaged_seeds("lua_source", lua::check_source, 200);
}

#[test]
fn lua_chunks() {
    damaged_bytes(
        include_bytes!("../seeds/lua_chunk/version-1.luac"),
        lua::check_chunk,
        1000,
    );
}

#[test]
fn lua_patterns() {
    damaged_seeds("lua_pattern", lua::check_pattern, 500);
}

#[test]
fn profiles() {
    damaged_seeds("profile", profile::check, 200);
}

#[test]
fn lox_programs() {
    damaged_seeds("lox", lox::check, 300);
}

#[test]
fn builder_calls() {
    for seed in 0..300 {
        let mut input = [0; 1000];
        Rng::with_seed(seed).fill(&mut input);
        assert!(accepts(verifier::check, &input));
    }
}
