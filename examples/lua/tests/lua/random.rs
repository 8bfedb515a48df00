//! Random programs print the same on every engine. `scripts/lua-differential.sh` also asks the reference.

use std::fs;
use std::ops::Range;

use crate::generator::program;
use crate::support::{output_of, setups};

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
