//! The speculative code that small loops repeat, so that a change to it shows as a diff.
//!
//! `scripts/golden.sh` writes each CPU's folder afresh.
#![cfg(all(
    feature = "jit",
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

#[path = "../control/records.rs"]
mod records;

use std::path::Path;
use std::{env, fs};

use records::Loop;
use vm_core::Config;

/// The name of each file, and the body of its loop.
const CASES: [(&str, &str); 6] = [
    ("numbers_stay_unboxed", "get 0 | get 0 | add"),
    ("calls_are_inlined", "get 0 | get 3 | call outer"),
    ("a_load_is_hoisted", "get 1 | count | get 1 | count | add"),
    ("a_range_settles_a_bound", "get 0 | below 7, 0, 8"),
    (
        "an_object_is_sunk",
        "get 0 | new | set 4 | get 4 | bump_count | get 4 | count",
    ),
    (
        "an_object_goes_round_as_its_fields",
        "get 1 | count | get 1 | count | get 0 | add | new | set 1",
    ),
];

/// The offset and the text of a line of machine code.
fn instruction(line: &str) -> Option<(u32, &str)> {
    let (offset, text) = line.trim_start().split_once("  ")?;
    Some((u32::from_str_radix(offset, 16).ok()?, text))
}

/// An instruction's text up to its target, and that target.
fn jump(text: &str) -> Option<(&str, u32)> {
    let (start, target) = text.rsplit_once(" .")?;
    Some((start, u32::from_str_radix(target, 16).ok()?))
}

/// The instructions of the first loop. All else, like their offsets, depends on where the Vm is in memory.
fn first_loop(listing: &str) -> String {
    let all = Vec::from_iter(listing.lines().filter_map(instruction));
    let goes_back = |&(offset, text)| Some(jump(text)?.1..=offset).filter(|it| !it.is_empty());
    let offsets = all.iter().find_map(goes_back).expect("it has a loop");
    let line = |&(_, text): &(u32, &str)| match jump(text) {
        Some((start, target)) if target == *offsets.start() => format!("{start} <head>\n"),
        Some((start, _)) => format!("{start} <out>\n"),
        None => format!("{text}\n"),
    };
    let inside = all.iter().filter(|(offset, _)| offsets.contains(offset));
    inside.map(line).collect()
}

#[test]
fn each_loop_compiles_to_the_code_in_its_file() {
    // SAFETY: this is the program's only test, so no other thread is using the environment.
    unsafe { env::set_var("OPFORGE_BASELINE_CPU", "1") };
    let overwrites = env::var_os("OPFORGE_GOLDEN").is_some_and(|mode| mode == "overwrite");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
    let mut changed = Vec::new();
    for (name, body) in CASES {
        let mut repeat = Loop::new(&Config::new().speculate_after(5), body);
        for _ in 0..20 {
            repeat.sum(1, false).unwrap();
        }
        let code = first_loop(&repeat.0.disassemble_native(repeat.1).unwrap());
        let file = folder.join(env::consts::ARCH).join(format!("{name}.txt"));
        if overwrites {
            fs::write(file, code).unwrap();
        } else if !code.lines().eq(fs::read_to_string(file).unwrap().lines()) {
            println!("{name} is now:\n{code}");
            changed.push(name);
        }
    }
    assert!(
        changed.is_empty(),
        "the code of {changed:?} has changed; run scripts/golden.sh and read the diff"
    );
}
