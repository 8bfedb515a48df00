//! The speculative code of small loops, so that a change to it shows as a diff.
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
const CASES: [(&str, &str); 4] = [
    ("numbers_stay_unboxed", "get 0 | get 0 | add"),
    ("calls_are_inlined", "get 0 | get 3 | call outer"),
    (
        "a_cached_load_is_hoisted",
        "get 1 | first | get 1 | first | add",
    ),
    ("a_range_settles_a_bound", "get 0 | below 7, 0, 8"),
];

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
        let code = repeat.0.disassemble_native(repeat.1).unwrap();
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
