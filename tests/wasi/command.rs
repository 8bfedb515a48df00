//! Guests that need a process of their own, for its standard streams.
#![cfg(unix)]

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use assert_cmd::cargo::CommandCargoExt;
use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
use tempfile::TempDir;

/// `read` and `write` move `len` bytes, and give the count, or else the errno negated.
const STREAMS: &str = r#"
    (import "wasi_snapshot_preview1" "fd_fdstat_set_flags" (func $set_flags (param i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_read" (func $fd_read (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
    (memory 65)
    (func $prepare (param $fd i32) (param $flags i32) (param $len i32)
        (if (call $set_flags (local.get $fd) (local.get $flags)) (then unreachable))
        (i32.store (i32.const 0) (i32.const 16))
        (i32.store (i32.const 4) (local.get $len)))
    (func $outcome (param $errno i32) (result i32)
        (select (i32.sub (i32.const 0) (local.get $errno)) (i32.load (i32.const 8)) (local.get $errno)))
    (func (export "read") (param $flags i32) (param $len i32) (result i32)
        (call $prepare (i32.const 0) (local.get $flags) (local.get $len))
        (call $outcome (call $fd_read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8))))
    (func (export "write") (param $flags i32) (param $len i32) (result i32)
        (call $prepare (i32.const 2) (local.get $flags) (local.get $len))
        (call $outcome (call $fd_write (i32.const 2) (i32.const 0) (i32.const 1) (i32.const 8))))"#;

fn invoke(folder: &TempDir, name: &str, file: &Path) -> Command {
    let mut command = Command::cargo_bin("opforge").unwrap();
    command.current_dir(folder.path()).stdout(Stdio::piped());
    command
        .args(["run", "--dir", ".", "--invoke", name])
        .arg(file);
    command
}

fn streams(folder: &TempDir, name: &str, flags: &str, len: &str) -> Command {
    fs::write(folder.path().join("streams.wat"), STREAMS).unwrap();
    let mut command = invoke(folder, name, "streams.wat".as_ref());
    command.args([flags, len]);
    command
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    text.trim_end().to_owned()
}

/// Each runs in an empty directory, with an open pipe that nothing is written to as its input.
#[test]
fn each_case_gives_what_its_first_line_expects() {
    let cases = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/wasi/cases")).unwrap();
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    for case in cases.map(Result::unwrap) {
        let text = fs::read_to_string(case.path()).unwrap();
        let value = text.lines().next().unwrap().strip_prefix(";; expect: ");
        expected.push((case.file_name(), value.unwrap().to_owned()));
        let (folder, (reader, _writer)) = (TempDir::new().unwrap(), io::pipe().unwrap());
        let value = printed(invoke(&folder, "run", &case.path()).stdin(reader));
        found.push((case.file_name(), value));
    }
    assert!(!found.is_empty());
    assert_eq!(found, expected);
}

#[test]
fn input_that_must_not_block_does_not_and_stays_as_it_was_for_others() {
    let (folder, (reader, mut writer)) = (TempDir::new().unwrap(), io::pipe().unwrap());
    let read = || printed(streams(&folder, "read", "4", "9").stdin(reader.try_clone().unwrap()));
    assert_eq!(read(), "-6");
    writer.write_all(b"abc").unwrap();
    assert_eq!(read(), "3");
    drop(writer);
    assert_eq!(read(), "0");
    assert!(!fcntl_getfl(&reader).unwrap().contains(OFlags::NONBLOCK));
}

#[test]
fn output_that_must_not_block_stops_at_a_full_pipe() {
    let (folder, (reader, writer)) = (TempDir::new().unwrap(), io::pipe().unwrap());
    let write =
        || printed(streams(&folder, "write", "4", "4000000").stderr(writer.try_clone().unwrap()));
    let count: usize = write().parse().unwrap();
    assert!((1..4_000_000).contains(&count));
    assert_eq!(write(), "-6");
    drop(writer);
    assert_eq!(io::read_to_string(reader).unwrap().len(), count);
}

#[test]
fn output_that_may_block_is_whole_though_the_pipe_is_non_blocking() {
    let (folder, (mut reader, writer)) = (TempDir::new().unwrap(), io::pipe().unwrap());
    fcntl_setfl(&writer, OFlags::NONBLOCK).unwrap();
    let child = streams(&folder, "write", "0", "4000000")
        .stderr(writer)
        .spawn()
        .unwrap();
    assert_eq!(io::copy(&mut reader, &mut io::sink()).unwrap(), 4_000_000);
    assert_eq!(child.wait_with_output().unwrap().stdout, b"4000000\n");
}
