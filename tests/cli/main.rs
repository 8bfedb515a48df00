//! The `opforge` command, as a user meets it.

mod running;
mod tools;
mod version_3;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use assert_cmd::cargo::CommandCargoExt;
use opforge::Engine;
use tempfile::TempDir;

const MANDELBROT: &str = include_str!("../../examples/mandelbrot.wat");

const TWELVE: &str = "i32_const 1\ni32_const 3\ni32_add\ni32_const 3\ni32_mul\nhalt ; prints 12\n";

const FUNCTIONS: &str = r#"(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory 1)
  (table 2 funcref)
  (func (export "echo") (param i32 i64 f32 f64 externref) (result i32 i64 f32 f64 externref)
    local.get 0 local.get 1 local.get 2 local.get 3 local.get 4)
  (func $divide (param i32) (result i32) (i32.div_s (i32.const 100) (local.get 0)))
  (func $share (export "share") (param i32) (result i32) (call $divide (local.get 0)))
  (func (export "exit") (param i32) (call $exit (local.get 0)))
  (func (export "grow") (param i32) (result i32 i32)
    (memory.grow (local.get 0)) (table.grow (ref.null func) (local.get 0)))
  (func (export "spin") (loop (br 0))))
"#;

/// A folder to put files in and run the command from.
struct Folder(TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::cargo_bin("opforge").unwrap();
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path());
        command
    }

    fn run(&self, line: &str) -> Outcome {
        self.run_with_input(line, b"")
    }

    fn run_with_input(&self, line: &str, input: &[u8]) -> Outcome {
        let mut command = assert_cmd::Command::from_std(self.command(line));
        let output = command.write_stdin(input).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let status = output
            .status
            .code()
            .unwrap_or_else(|| panic!("{line}: {}\n{stderr}", output.status));
        Outcome {
            status,
            stdout,
            stderr,
        }
    }

    /// The output of a run that succeeds and has nothing else to say.
    #[track_caller]
    fn output(&self, line: &str) -> String {
        let Outcome {
            status,
            stdout,
            stderr,
        } = self.run(line);
        assert_eq!((status, &*stderr), (0, ""), "{line}");
        stdout
    }

    /// Checks that a run fails with `status` and one line that has `message` in it.
    #[track_caller]
    fn refuses(&self, line: &str, status: i32, message: &str) {
        let outcome = self.run(line);
        assert_eq!(
            (
                outcome.status,
                &*outcome.stdout,
                outcome.stderr.lines().count()
            ),
            (status, "", 1),
            "{line}: {}",
            outcome.stderr
        );
        assert!(
            outcome.stderr.starts_with("error: ") && outcome.stderr.contains(message),
            "{line}: {}",
            outcome.stderr
        );
    }
}

fn engines() -> impl Iterator<Item = Engine> {
    Engine::ALL
        .iter()
        .copied()
        .filter(|engine| engine.is_available())
}

fn binary(text: &str) -> Vec<u8> {
    let tokens = wast::parser::ParseBuffer::new(text).unwrap();
    wast::parser::parse::<wast::Wat<'_>>(&tokens)
        .unwrap()
        .encode()
        .unwrap()
}

/// The number on the line `name: number`.
#[track_caller]
fn figure(text: &str, name: &str) -> f64 {
    let rest = text
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    rest.unwrap_or_else(|| panic!("no {name} in {text}"))
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap()
}
