//! The JIT's machine code for small functions, so that a change to it shows as a diff.
//!
//! Each CPU's folder has the same cases: a module, and then its code in a block comment.
//! `scripts/golden.sh` writes those comments afresh.
#![cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use opforge::{Config, Engine, Module};

const CPUS: [&str; 2] = ["x86_64", "aarch64"];
const OPENING: &str = "\n(;\n";
const CLOSING: &str = ";)\n";

fn folder(cpu: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/golden")
        .join(cpu)
}

/// The text of each case, by its file's name.
fn cases(cpu: &str) -> BTreeMap<String, String> {
    let entries = fs::read_dir(folder(cpu)).unwrap().map(Result::unwrap);
    entries
        .map(|entry| {
            let text = fs::read_to_string(entry.path()).unwrap();
            let name = entry.file_name().into_string().unwrap();
            (name, text.replace("\r\n", "\n"))
        })
        .collect()
}

fn source(case: &str) -> &str {
    case.split_once(OPENING).map_or(case, |(source, _)| source)
}

#[test]
fn each_case_compiles_to_the_code_in_its_file() {
    // SAFETY: this is the program's only test, so no other thread is using the environment.
    unsafe { env::set_var("OPFORGE_BASELINE_CPU", "1") };
    let overwrites = env::var_os("OPFORGE_GOLDEN").is_some_and(|mode| mode == "overwrite");
    let ours = cases(env::consts::ARCH);
    assert!(!ours.is_empty());
    for theirs in CPUS.map(cases) {
        assert!(theirs.keys().eq(ours.keys()), "a case is for one CPU only");
        for (name, case) in &theirs {
            assert_eq!(source(case), source(&ours[name]), "{name} differs by CPU");
        }
    }

    let mut changed = Vec::new();
    for (name, case) in &ours {
        let module = Module::new(source(case)).unwrap();
        let code = module.disassemble_native(&Config::new().engine(Engine::Jit));
        let current = [source(case), OPENING, &code.unwrap(), CLOSING].concat();
        if overwrites {
            fs::write(folder(env::consts::ARCH).join(name), current).unwrap();
        } else if current != *case {
            println!("{name} is now:\n{current}");
            changed.push(name);
        }
    }
    assert!(
        changed.is_empty(),
        "the code of {changed:?} has changed; run scripts/golden.sh and read the diff"
    );
}
