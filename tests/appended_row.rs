//! Rows appended to `opcodes.toml`, with no other edit, run from `.opasm` on every engine.
//!
//! It builds a copy of this package, for the machine that runs cargo.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use opforge::Engine;

const ROWS: &str = r#"
[op.appended_mul_add]
doc = "Multiplies, then adds an immediate."
imm = "addend: i32"
stack = "a: i32, b: i32 -- i32"
semantics = "a.wrapping_mul(b).wrapping_add(addend)"

[op.appended_digit_sum]
doc = "Adds up the decimal digits."
stack = "a: u32 -- u32"
semantics = "a.to_string().bytes().map(|digit| u32::from(digit - b'0')).sum::<u32>()"
"#;

/// A loop, so that the engines that count get hot: the sum of `digit_sum(n * n + 7)`.
const PROGRAM: &str = "
.function main (i32) -> (i32)
    i32_const 0
again:
    local_get 0
    local_get 0
    appended_mul_add 7
    appended_digit_sum
    i32_add
    local_get 0
    i32_const 1
    i32_sub
    local_tee 0
    br_if again
    halt
";

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Copies the library and the command. Only the manifest differs: it has no other members or
/// targets, optimises nothing, and names the binary so that it doesn't replace the real one.
fn copy_package(root: &Path, copy: &Path) {
    if copy.exists() {
        fs::remove_dir_all(copy).unwrap();
    }
    copy_folder(&root.join("src"), &copy.join("src"));
    for file in fs::read_dir(root)
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file())
    {
        fs::copy(file.path(), copy.join(file.file_name())).unwrap();
    }
    let manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let paragraphs: Vec<_> = manifest
        .split("\n\n")
        .filter(|text| {
            !["[[", "[workspace]", "[profile."]
                .iter()
                .any(|header| text.contains(header))
        })
        .collect();
    let manifest = paragraphs
        .join("\n\n")
        .replace("default-run = \"opforge\"", "autobins = false");
    let manifest = manifest.replace(
        "path = \"vm-",
        &format!(
            "path = \"{}/vm-",
            root.display().to_string().escape_default()
        ),
    );
    let additions = "[[bin]]\nname = \"opforge-appended\"\npath = \"src/main.rs\"\n[profile.dev]\ndebug = false";
    fs::write(
        copy.join("Cargo.toml"),
        format!("[workspace]\n{manifest}\n{additions}\n"),
    )
    .unwrap();
}

#[test]
fn a_lowered_row_and_a_stub_run_on_every_engine() {
    let (root, scratch) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        Path::new(env!("CARGO_TARGET_TMPDIR")),
    );
    let (copy, target) = (scratch.join("appended-row"), scratch.parent().unwrap());
    copy_package(root, &copy);
    fs::write(
        copy.join("opcodes.toml"),
        fs::read_to_string(root.join("opcodes.toml")).unwrap() + ROWS,
    )
    .unwrap();
    fs::write(copy.join("program.opasm"), PROGRAM).unwrap();
    let build = [
        "build",
        "--offline",
        "--bin",
        "opforge-appended",
        "--target-dir",
    ];
    output(
        Command::new(env!("CARGO"))
            .args(build)
            .arg(target)
            .current_dir(&copy),
    );

    let opforge = |arguments: &[&str]| {
        output(
            Command::new(target.join("debug/opforge-appended"))
                .args(arguments)
                .current_dir(&copy),
        )
    };
    assert!(!opforge(&["explain", "appended_mul_add"]).contains("stub"));
    assert!(opforge(&["explain", "appended_digit_sum"]).contains("stub"));

    let digits = |n: u32| {
        std::iter::successors(Some(n), |n| Some(n / 10))
            .take(10)
            .map(|n| n % 10)
    };
    let expected: u32 = (1..=5000).flat_map(|n| digits(n * n + 7)).sum();
    for engine in Engine::ALL.iter().filter(|engine| engine.is_available()) {
        let result = opforge(&["run", "--engine", engine.name(), "program.opasm", "5000"]);
        assert_eq!(result, format!("{expected}\n"), "{engine}");
    }
}
