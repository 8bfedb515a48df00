//! Holds `docs/tutorial.md` to this crate.

use std::fs;
use std::process::Command;

use assert_cmd::cargo::CommandCargoExt;
use vm_core::Engine;

const PAGE: &str = include_str!("../../../docs/tutorial.md");

/// The lines of each fenced block whose opening line ends in `label`.
fn blocks(label: &str) -> Vec<Vec<&'static str>> {
    let fenced = PAGE.split("```").skip(1).step_by(2).map(str::lines);
    fenced
        .filter_map(|mut lines| lines.next()?.ends_with(label).then(|| lines.collect()))
        .collect()
}

#[test]
fn the_page_shows_every_file_in_full() {
    let sources = fs::read_dir("src").unwrap();
    let sources = sources.map(|file| format!("src/{}", file.unwrap().file_name().display()));
    let others = ["opcodes.toml", "fib.mini", "tour.mini", "fault.mini"];
    for path in sources.chain(others.map(String::from)) {
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(
            blocks(&path).join(&""),
            Vec::from_iter(text.lines()),
            "{path}"
        );
    }
}

#[test]
fn every_engine_prints_what_the_page_says() {
    let runs = blocks("console");
    assert_eq!(runs.len(), 3);
    for run in runs {
        let arguments = run[0].strip_prefix("$ cargo run -q ").unwrap();
        let program = arguments.split(' ').next().unwrap();
        for engine in Engine::ALL.iter().filter(|engine| engine.is_available()) {
            let mut command = Command::cargo_bin("tutorial").unwrap();
            let output = command.args([program, engine.name()]).output().unwrap();
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert_eq!(
                Vec::from_iter(text.lines()),
                run[1..],
                "{program} on {engine}"
            );
        }
    }
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let run = |path: &str| {
        Command::cargo_bin("tutorial")
            .unwrap()
            .arg(path)
            .output()
            .unwrap()
    };
    let (clean, expected) = (fs::read_to_string("fault.mini").unwrap(), run("fault.mini"));
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/saved.mini");
    for end in ["\r\n", "\r"] {
        let saved = format!("\u{feff}{}", clean.trim_end().replace('\n', end));
        fs::write(path, saved).unwrap();
        assert_eq!(run(path), expected, "{end:?}");
    }
}
