//! Each `cases/NAME.lua` prints `NAME.out`, which is what Lua 5.4.8 prints.

use std::fs;

use crate::support::{output_of, setups};

fn run_all(flags: &str) {
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lua/cases")).unwrap();
    let mut scripts: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    scripts.retain(|path| path.extension().unwrap() == "lua");
    assert!(!scripts.is_empty());
    for script in scripts {
        let expected = fs::read_to_string(script.with_extension("out")).unwrap();
        for setup in setups() {
            let flags = setup + flags;
            assert_eq!(
                output_of(&script, &flags),
                expected,
                "{} with {flags}",
                script.display()
            );
        }
    }
}

#[test]
fn on_every_engine() {
    run_all("");
}

#[test]
fn collecting_at_every_allocation() {
    run_all(" --gc-stress");
}
