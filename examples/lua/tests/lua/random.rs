//! Random programs print the same on every engine. `scripts/lua-differential.sh` also asks the reference.

use std::fs;
use std::ops::Range;
use std::path::Path;

use crate::generator::program;
use crate::support::{output_of, output_with, setups};

fn compare(seeds: Range<u64>, flags: &str) {
    let folder = tempfile::tempdir().unwrap();
    for seed in seeds {
        let script = folder.path().join(format!("seed-{seed}.lua"));
        fs::write(&script, program(seed)).unwrap();
        let expected = output_of(&script, "--engine switch");
        assert!(!expected.is_empty());
        for setup in setups() {
            let flags = setup + flags;
            assert_eq!(
                output_of(&script, &flags),
                expected,
                "seed {seed} with {flags}"
            );
        }
    }
}

#[test]
fn engines_agree() {
    compare(0..30, "");
}

#[test]
fn engines_agree_collecting_at_every_allocation() {
    compare(30..40, " --gc-stress");
}

#[test]
fn programs_that_break_assumptions_agree() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lua/assumptions/main.lua");
    let run = |flags: &str, first: &str| output_with(&script, flags, &[first, "60"]);
    for (flags, first) in [
        ("--speculate-after 1", "1000"),
        ("--speculate-after 4", "2000"),
        ("--speculate-after 20", "3000"),
        ("--speculate-after 8 --stress-exits", "4000"),
    ] {
        let expected = run("--engine switch", first);
        assert_eq!(expected.lines().count(), 60);
        assert_eq!(run(flags, first), expected, "with {flags}");
    }
}
