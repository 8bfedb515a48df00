//! The `opforge-lua` command.

use std::fs;

use tempfile::TempDir;

use crate::support::{command, engines};

/// The status, the standard output, and the standard error without the command's name.
fn outcome(command: &mut assert_cmd::Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [printed, complaint] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let name = format!("{}: ", env!("CARGO_BIN_EXE_opforge-lua"));
    (
        output.status.code().unwrap(),
        printed,
        complaint.replace(&name, ""),
    )
}

fn printing(text: &str) -> (i32, String, String) {
    (0, text.into(), String::new())
}

fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files
        .iter()
        .for_each(|(name, contents)| fs::write(folder.path().join(name), contents).unwrap());
    folder
}

#[test]
fn options_run_in_order_and_the_script_gets_the_rest() {
    let folder = folder_with(&[
        ("m.lua", b"print('m', x) return 5"),
        ("s.lua", b"print(g, m, arg[0], arg[-1], #arg, ...)"),
    ]);
    let arguments = ["-e", "x=1", "-lm", "-l", "g=m", "--", "s.lua", "-v", "b"];
    assert_eq!(
        outcome(command().current_dir(&folder).args(arguments)),
        printing("m\t1\n5\t5\ts.lua\t--\t2\t-v\tb\n")
    );
    assert_eq!(
        outcome(command().args(["-", "a"]).write_stdin("print(...)")),
        printing("a\n")
    );
    assert_eq!(outcome(command().write_stdin("print(1)")), printing("1\n"));
    assert!(outcome(command().arg("-v")).1.starts_with("Lua 5.4"));
}

#[test]
fn the_environment_counts_without_dash_e() {
    let folder = folder_with(&[
        ("init.lua", b"x = 'file'"),
        ("found.mod", b"return 'found'"),
    ]);
    let run = |name, value, arguments: &[&str]| {
        outcome(
            command()
                .current_dir(&folder)
                .env(name, value)
                .args(arguments),
        )
    };
    assert_eq!(
        run("LUA_INIT", "x = 'text'", &["-eprint(x)"]),
        printing("text\n")
    );
    assert_eq!(
        run("LUA_INIT_5_4", "@init.lua", &["-eprint(x)"]),
        printing("file\n")
    );
    assert_eq!(
        run("LUA_INIT", "x = 'text'", &["-E", "-eprint(x)"]),
        printing("nil\n")
    );
    assert_eq!(
        run(
            "LUA_PATH",
            "?.mod;;",
            &["-eprint(require 'found', (require 'init'))"]
        ),
        printing("found\ttrue\n")
    );
    assert_eq!(
        run(
            "LUA_PATH",
            "?.mod",
            &["-E", "-eprint((pcall(require, 'found')))"]
        ),
        printing("false\n")
    );
}

#[test]
fn a_script_runs_however_it_was_saved() {
    let clean = "local text = [[a\nb]]\n\n\tprint(#text, debug.getinfo(1).currentline)\n";
    let saved = [
        format!("\n{clean}").into_bytes(),
        format!("#!/usr/bin/env lua\n{}", clean.trim_end()).into(),
        format!("\u{feff}#!lua\n{clean}")
            .replace('\n', "\r\n")
            .into(),
        [b"-- caf\xe9\n", clean.as_bytes()].concat(),
    ];
    for contents in saved {
        let folder = folder_with(&[("s.lua", &contents)]);
        assert_eq!(
            outcome(command().current_dir(&folder).arg("s.lua")),
            printing("3\t5\n")
        );
    }
}

#[test]
fn failures_have_a_message_and_a_status() {
    let run = |source| outcome(command().args(["-e", source]));
    let traceback = "stack traceback:\n\t[C]: in function 'error'\n\t(command line):1: in main chunk\n\t[C]: in ?\n";
    assert_eq!(
        run("io.write('a') error('b')"),
        (1, "a".into(), format!("(command line):1: b\n{traceback}"))
    );
    assert_eq!(
        run("x ="),
        (
            1,
            "".into(),
            "(command line):1: unexpected symbol near <eof>\n".into()
        )
    );
    assert_eq!(run("io.write('a') os.exit(7)"), (7, "a".into(), "".into()));
    assert_eq!(run("os.exit(false)").0, 1);
    assert!(
        outcome(command().arg("missing.lua"))
            .2
            .starts_with("cannot open missing.lua")
    );
    assert!(
        outcome(command().arg("-x"))
            .2
            .starts_with("unrecognized option '-x'\nusage:")
    );
    assert_eq!(
        outcome(command().args(["--fuel", "1000", "-e", "while true do end"])),
        (1, "".into(), "out of fuel\n".into())
    );
    assert_eq!(
        outcome(command().args(["--max-heap=1000000", "-e", "return ('x'):rep(1e7)"])).0,
        1
    );
}

#[test]
fn finalizers_run_at_the_end_unless_exit_skips_them() {
    let run = |ending| {
        outcome(command().args([
            "-e",
            "kept = setmetatable({}, { __gc = function() print('gc') end })",
            "-e",
            ending,
        ]))
        .1
    };
    assert_eq!(
        [run(""), run("os.exit(0)"), run("os.exit(0, true)")],
        ["gc\n", "", "gc\n"]
    );
}

#[test]
fn warnings_are_off_until_asked_for() {
    assert_eq!(
        outcome(command().args(["-ewarn('a')", "-W", "-ewarn('b', 'c')"])).2,
        "Lua warning: bc\n"
    );
}

#[test]
fn the_repl_prints_values_and_goes_on_after_errors() {
    let (status, printed, complaint) = outcome(
        command()
            .arg("-i")
            .write_stdin("1 + 1, 'a'\nfunction f()\nreturn 3 end\nerror('x')\nf()\n"),
    );
    assert_eq!(
        (status, printed.split_once('\n').unwrap().1),
        (0, "> 2\ta\n> >> > > 3\n> \n")
    );
    assert!(
        complaint.starts_with("stdin:1: x\nstack traceback:"),
        "{complaint}"
    );
}

#[test]
fn stats_name_the_engine_that_ran() {
    for engine in engines().map(|engine| engine.to_string()) {
        let stats = outcome(command().args(["--stats", "--engine", &engine, "-ex=1"])).2;
        assert!(stats.starts_with(&format!("engine: {engine}")), "{stats}");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_is_an_error_that_closes_variables() {
    let script = "local x <close> = setmetatable({}, { __close = function() print('closed') end })
        io.popen('kill -INT $PPID') while true do end";
    let (status, printed, complaint) = outcome(command().args(["-e", script]));
    assert_eq!((status, &*printed), (1, "closed\n"));
    assert!(
        complaint.starts_with("interrupted!\nstack traceback:"),
        "{complaint}"
    );
}
