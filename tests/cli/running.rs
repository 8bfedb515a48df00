//! `opforge run`: its files, arguments, limits and failures.

use super::*;

#[test]
fn each_kind_of_file_runs_on_each_engine() {
    let folder = Folder::with(&[("twelve.opasm", TWELVE), ("f.wat", FUNCTIONS)]);
    folder.write("f.wasm", binary(FUNCTIONS));
    folder.write("no-extension", binary(FUNCTIONS));
    for engine in engines() {
        assert_eq!(
            folder.output(&format!("run --engine {engine} twelve.opasm")),
            "12\n"
        );
        for file in ["f.wat", "f.wasm", "no-extension"] {
            assert_eq!(
                folder.output(&format!("run --engine {engine} --invoke share {file} -4")),
                "-25\n"
            );
        }
    }
}

#[test]
fn an_extension_counts_in_any_case() {
    let folder = Folder::with(&[
        ("SUM.OPASM", TWELVE),
        ("b.Opasm", TWELVE),
        ("PAGE.WASM", "<html>"),
    ]);
    assert_eq!(folder.output("run SUM.OPASM"), "12\n");
    assert_eq!(folder.run("profile SUM.OPASM").stdout, "12\n");
    assert!(folder.output("disasm b.Opasm").contains("i32_mul"));
    folder.refuses("compile PAGE.WASM", 1, "not a WebAssembly binary");
}

#[test]
fn a_dash_is_standard_input() {
    const TEXT: &str = r#"(func (export "main") (result i32) i32.const 12)"#;
    let folder = Folder::with(&[("-", "not a program")]);
    let programs = [
        binary(TEXT),
        TEXT.into(),
        format!("\u{feff};; text\r\n\r\n\t(; more ;) {TEXT}").into(),
        TWELVE.into(),
        format!("\u{feff};; (assembly)\r\n\r\n{TWELVE}").into(),
    ];
    for program in &programs {
        for (line, expected) in [
            ("run -", "12\n"),
            ("run --engine direct - more", "12\n"),
            ("profile -", "12\n"),
            ("disasm -", "i32_const"),
            ("compile -", "functions: 1"),
        ] {
            if line == "compile -" && !Engine::Jit.is_available() {
                continue;
            }
            let outcome = folder.run_with_input(line, program);
            assert!(
                outcome.stdout.contains(expected),
                "{line}: {}",
                outcome.stderr
            );
        }
    }
    let script = format!("(module {TEXT})\n(assert_return (invoke \"main\") (i32.const 1))");
    let outcome = folder.run_with_input("wast -", script.as_bytes());
    assert_eq!(outcome.stdout, "<stdin>: 1 passed, 1 failed\n");
    assert!(outcome.stderr.starts_with("<stdin>:2:2: expected"));

    for (line, input, message) in [
        ("run -", &b"(func i32.ad)"[..], "error: <stdin>:1:7: "),
        ("run -", b"i32_ad", "error: <stdin>: line 1: "),
        ("run -", b"", "error: <stdin>:1:1: "),
        ("run -", b"\xe9", "error: <stdin>: not UTF-8"),
        ("wast -", b"(", "error: <stdin>:1:2: "),
        ("run ./-", b"", "error: ./-:1:1: "),
    ] {
        let Outcome { status, stderr, .. } = folder.run_with_input(line, input);
        assert!(status == 1 && stderr.starts_with(message), "{stderr}");
    }
}

#[test]
fn each_kind_of_line_end_counts_once() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["(module ;; first", "(func", "  i32.ad))"].join(end);
        Folder::with(&[("t.wat", &text)]).refuses("run t.wat", 1, "t.wat:3:3: ");
    }
}

/// Those of the manual's figures that take little time to reach. A new wasmparser may move them.
#[test]
fn the_limits_of_the_parser_are_as_the_manual_says() {
    type Text = fn(usize) -> String;
    let limits: [(usize, Text, &str); 8] = [
        (
            50_000,
            |n| format!("(func (param i32) (local{}))", " i32".repeat(n - 1)),
            "too many locals",
        ),
        (
            1_000,
            |n| format!("(func (param{}))", " i32".repeat(n)),
            "params",
        ),
        (
            1_000,
            |n| format!("(type (func (result{})))", " i32".repeat(n)),
            "returns",
        ),
        (
            100_000,
            |n| format!(r#"(func (export "{}"))"#, "x".repeat(n)),
            "string size",
        ),
        (100_000, |n| "(data)".repeat(n), "data"),
        (100_000, |n| "(elem func)".repeat(n), "element segments"),
        (100_000, |n| "(table 0 funcref)".repeat(n), "tables"),
        // 999 functions count 1,000 each, and the globals 1.
        (
            999_998,
            |n| {
                let ty = format!("(type (func (param{})))", " i32".repeat(998));
                let functions = r#"(import "" "" (func (type 0)))"#.repeat(999);
                ty + &functions + &r#"(import "" "" (global i32))"#.repeat(n - 999_000)
            },
            "type size",
        ),
    ];
    for (limit, text, message) in limits {
        opforge::Module::new(text(limit)).unwrap();
        let error = opforge::Module::new(text(limit + 1)).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn the_example_draws_the_same_picture_on_each_engine() {
    let folder = Folder::with(&[("m.wat", MANDELBROT)]);
    let picture = folder.output("run m.wat");
    let rows: Vec<_> = picture.lines().collect();
    assert_eq!(
        (rows.len(), rows[12].len(), rows[12].matches('@').count()),
        (25, 72, 57)
    );
    assert!(rows.iter().eq(rows.iter().rev()));
    assert_eq!(folder.output("run --invoke escape m.wat -0.75 0.1"), "33\n");
    for engine in engines() {
        assert_eq!(
            folder.output(&format!("run --engine {engine} m.wat")),
            picture,
            "{engine}"
        );
    }
}

#[test]
fn arguments_are_read_by_the_functions_types() {
    let folder = Folder::with(&[("f.wat", FUNCTIONS)]);
    let echo = |arguments| folder.output(&format!("run --invoke echo f.wat {arguments}"));
    assert_eq!(
        echo("4294967295 -0x8000000000000000 1.5 -inf 7"),
        "-1\n-9223372036854775808\n1.5\n-inf\n7\n"
    );
    assert_eq!(
        echo("-2147483648 18446744073709551615 -0 1e-3 null"),
        "-2147483648\n-1\n-0\n0.001\nnull\n"
    );
    for bad in ["4294967296", "-2147483649", "1.5", "x", "--stats", "0x"] {
        folder.refuses(
            &format!("run --invoke share f.wat {bad}"),
            2,
            &format!("{bad:?} is not a valid i32"),
        );
    }
    folder.refuses("run --invoke share f.wat", 2, "(i32) -> (i32)");
    folder.refuses("run --invoke share f.wat 1 2", 2, "(i32) -> (i32)");
    folder.refuses(
        "run --invoke shar f.wat",
        1,
        r#"no function "shar" (it has "echo", "exit", "grow", "share", "spin")"#,
    );
    folder.refuses("run f.wat", 1, "--invoke");
}

#[test]
fn the_guest_gets_its_arguments_variables_and_directories() {
    let folder = Folder::with(&[(
        "sizes.wat",
        r#"(import "wasi_snapshot_preview1" "args_sizes_get" (func $args (param i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "environ_sizes_get" (func $environ (param i32 i32) (result i32)))
        (import "wasi_snapshot_preview1" "fd_prestat_get" (func $dir (param i32 i32) (result i32)))
        (memory 1)
        (func (export "_start") (result i32 i32 i32)
            (drop (call $args (i32.const 0) (i32.const 4)))
            (drop (call $environ (i32.const 8) (i32.const 12)))
            (drop (call $dir (i32.const 3) (i32.const 16)))
            (i32.load (i32.const 0)) (i32.load (i32.const 12)) (i32.load (i32.const 20)))"#,
    )]);
    assert_eq!(folder.output("run sizes.wat"), "1\n0\n0\n");
    assert_eq!(
        folder.output("run --env A=b=c --env OPFORGE_UNSET --dir .::/data sizes.wat --help -x"),
        "3\n6\n5\n"
    );
    let inherited = folder
        .command("run --env NAME --dir . sizes.wat")
        .env("NAME", "12")
        .output()
        .unwrap();
    assert_eq!(inherited.stdout, b"1\n8\n1\n");
    folder.refuses("run --dir absent sizes.wat", 1, "absent: ");
}

#[test]
fn dir_gives_the_guest_that_folder_and_not_its_parent() {
    let folder = Folder::with(&[(
        "stat.wat",
        r#"(import "wasi_snapshot_preview1" "path_filestat_get"
            (func $stat (param i32 i32 i32 i32 i32) (result i32)))
        (memory (export "memory") 1)
        (data (i32.const 0) "../stat.wat")
        (func (export "errno") (param $at i32) (param $len i32) (result i32)
            (call $stat (i32.const 3) (i32.const 1) (local.get $at) (local.get $len) (i32.const 16)))"#,
    )]);
    fs::create_dir(folder.0.path().join("inner")).unwrap();
    let errno = |rest| folder.output(&format!("run --invoke errno {rest}"));
    assert_eq!(errno("--dir . stat.wat 3 8"), "0\n");
    // ENOTCAPABLE.
    assert_eq!(errno("--dir inner stat.wat 0 11"), "76\n");
}

#[test]
fn the_guests_exit_status_is_the_commands() {
    let folder = Folder::with(&[("f.wat", FUNCTIONS)]);
    for (asked, status) in [(0, 0), (3, 3), (255, 255), (-1, 255), (256, 1)] {
        let outcome = folder.run(&format!("run --invoke exit f.wat {asked}"));
        assert_eq!((outcome.status, &*outcome.stderr), (status, ""));
    }
}

#[test]
fn a_trap_gives_its_cause_a_backtrace_and_status_134() {
    let folder = Folder::with(&[
        ("f.wat", FUNCTIONS),
        ("start.wat", "(func $begin unreachable) (start $begin)"),
    ]);
    for engine in engines() {
        let Outcome {
            status,
            stdout,
            stderr,
        } = folder.run(&format!("run --engine {engine} --invoke share f.wat 0"));
        let lines: Vec<_> = stderr.lines().collect();
        assert_eq!(
            (status, &*stdout, lines.len(), lines[0]),
            (134, "", 3, "trap: integer divide by zero"),
            "{stderr}"
        );
        assert!(
            lines[1].contains("divide") && lines[2].contains("share"),
            "{stderr}"
        );
    }
    for (line, cause) in [
        ("run --fuel 1000 --invoke spin f.wat", "out of fuel"),
        (
            "run --max-call-depth 1 --invoke share f.wat 1",
            "call stack exhausted",
        ),
        ("run start.wat", "unreachable"),
    ] {
        let outcome = folder.run(line);
        assert_eq!(
            (outcome.status, outcome.stderr.lines().next()),
            (134, Some(&*format!("trap: {cause}")))
        );
    }
}

#[test]
fn sizes_can_be_limited() {
    let folder = Folder::with(&[("f.wat", FUNCTIONS)]);
    assert_eq!(
        folder.output("run --max-memory 128K --max-table-elements 3 --invoke grow f.wat 1"),
        "1\n2\n"
    );
    assert_eq!(
        folder.output("run --max-memory 128K --max-table-elements 3 --invoke grow f.wat 2"),
        "-1\n-1\n"
    );
    folder.refuses("run --max-memory 100 --invoke grow f.wat 0", 1, "memor");
    folder.refuses(
        "run --max-table-elements 1 --invoke grow f.wat 0",
        1,
        "table",
    );
}

#[test]
fn a_file_that_cannot_be_loaded_gives_one_line_and_status_1() {
    let folder = Folder::with(&[
        ("empty.wasm", ""),
        ("empty.wat", ""),
        ("empty.opasm", ""),
        ("page.wasm", "<html>"),
        ("typo.wat", "(module\n  (func ;; é\n    (; é ;) i32.ad))"),
        ("types.wat", "(func (result i32) (i64.const 0))"),
        ("pages.wat", "(memory 1 (pagesize 1))"),
        ("typo.opasm", "i32_const 1\ni32_ad\nhalt"),
        ("short.opasm", "i32_add\nhalt"),
        ("import.wat", r#"(import "env" "two\nlines" (func))"#),
        (
            "mismatch.wat",
            r#"(import "wasi_snapshot_preview1" "proc_exit" (func))"#,
        ),
    ]);
    folder.write("cut.wasm", &binary(FUNCTIONS)[..50]);
    folder.write("latin1.wat", b"(module) ;; \xe9");
    for (file, message) in [
        ("absent.wasm", "absent.wasm: "),
        (".", ".: "),
        ("empty.wasm", "empty.wasm: not a WebAssembly binary"),
        ("page.wasm", "page.wasm: not a WebAssembly binary"),
        (
            "cut.wasm",
            "cut.wasm: invalid module: unexpected end-of-file",
        ),
        ("empty.wat", "empty.wat:1:1: "),
        ("typo.wat", "typo.wat:3:13: unknown operator"),
        ("types.wat", "types.wat: invalid module: type mismatch"),
        (
            "pages.wat",
            "pages.wat: the custom page sizes proposal is not supported",
        ),
        ("latin1.wat", "latin1.wat: not UTF-8"),
        ("empty.opasm", "empty.opasm:"),
        ("typo.opasm", "typo.opasm: line 2: "),
        ("short.opasm", "short.opasm: line 1: "),
    ] {
        for command in ["run", "compile", "disasm", "profile"] {
            folder.refuses(&format!("{command} {file}"), 1, message);
        }
    }
    folder.refuses("run import.wat", 1, r#"unknown import "env" "two\nlines""#);
    folder.refuses(
        "run mismatch.wat",
        1,
        "must be a function () -> (), but is a function (i32) -> ()",
    );
}

#[test]
fn wrong_usage_gives_status_2() {
    let folder = Folder::with(&[("t.opasm", TWELVE)]);
    for line in [
        "",
        "walk",
        "run",
        "wast",
        "run --engine turbo t.opasm",
        "run --fuel -1 t.opasm",
        "run --fule 1 t.opasm",
        "run --max-memory 1X t.opasm",
    ] {
        let outcome = folder.run(line);
        assert_eq!((outcome.status, &*outcome.stdout), (2, ""), "{line}");
        assert!(
            outcome.stderr.contains("--help"),
            "{line}: {}",
            outcome.stderr
        );
    }
    folder.refuses("explain i32_ad", 2, "i32_add");
}

#[test]
fn files_as_editors_save_them_work_like_clean_ones() {
    const SCRIPT: &str = "(module (func (export \"f\") (result i32) i32.const 1))\n(assert_return (invoke \"f\") (i32.const 1))\n";
    let programs = [
        ("run", "t.opasm", TWELVE, ";"),
        (
            "run",
            "f.wat",
            "(module\n (func (export \"main\") (result i32)\n  i32.const 7))\n",
            ";;",
        ),
        ("wast", "s.wast", SCRIPT, ";;"),
    ];
    for (command, file, text, comment) in programs {
        let (folder, line) = (Folder::with(&[(file, text)]), format!("{command} {file}"));
        let clean = folder.output(&line);
        let untidy = format!("\u{feff}{comment} naïve “café”\n\n{text}")
            .replace(' ', " \t")
            .replace('\n', " \r\n\r\n");
        folder.write(file, untidy.trim_end());
        assert_eq!(folder.output(&line), clean, "{file}");

        folder.write(file, text.replacen(' ', "\u{a0}", 1));
        folder.refuses(&line, 1, "non-breaking space");
        folder.write(file, format!("“a” {text}"));
        folder.refuses(&line, 1, "curly quote");
    }
}

#[cfg(target_os = "linux")]
mod on_linux {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    const YES: &str = r#"(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
        (memory 1) (data (i32.const 0) "\08\00\00\00\02\00\00\00y\n")
        (func (export "_start") (loop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 12)) (br 0)))"#;

    #[test]
    fn a_closed_pipe_ends_the_command_quietly() {
        let folder = Folder::with(&[("yes.wat", YES)]);
        for line in ["run yes.wat", "disasm yes.wat", "explain call"] {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let output = folder.command(line).stdout(writer).output().unwrap();
            assert_eq!(
                (output.status.signal(), &*output.stderr),
                (Some(libc::SIGPIPE), &b""[..]),
                "{line}"
            );
        }
    }

    #[test]
    fn a_full_disk_is_an_error() {
        let full = fs::OpenOptions::new()
            .write(true)
            .open("/dev/full")
            .unwrap();
        let output = Folder::with(&[("t.opasm", TWELVE)])
            .command("run t.opasm")
            .stdout(full)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(output.stderr.starts_with(b"error: standard output: "));
    }

    /// There is then no room for guard pages, so each access must be checked.
    #[test]
    fn memory_works_within_four_gibibytes_of_address_space() {
        let folder = Folder::with(&[
            (
                "grow.wat",
                include_str!("../cases/memory_grow_in_callee.wat"),
            ),
            ("wraps.wat", include_str!("../cases/offset_wraps.wat")),
        ]);
        for (engine, file) in
            engines().flat_map(|engine| [(engine, "grow.wat"), (engine, "wraps.wat")])
        {
            let mut free = folder.command(&format!("run --engine {engine} --invoke run {file}"));
            let mut limited = Command::new("sh");
            limited.args(["-c", r#"ulimit -v 4194304 && exec "$@""#, "sh"]);
            limited
                .arg(free.get_program())
                .args(free.get_args())
                .current_dir(folder.0.path());
            assert_eq!(
                limited.output().unwrap(),
                free.output().unwrap(),
                "{file} on {engine}"
            );
        }
    }
}

#[test]
fn the_standard_is_3_for_programs_and_2_for_scripts() {
    const MODULE: &str = r#"(module (tag $tag)
        (func $answer (result i32) (i32.const 42))
        (func (export "main") (result i32) (return_call $answer))
        (func $fail (export "fail") (throw $tag)))"#;
    let script = format!(r#"{MODULE} (assert_exception (invoke "fail"))"#);
    let folder = Folder::with(&[("new.wat", MODULE), ("new.wast", &script)]);
    assert_eq!(folder.output("run new.wat"), "42\n");
    assert_eq!(
        folder.run_with_input("run -", MODULE.as_bytes()).stdout,
        "42\n"
    );
    assert!(
        folder
            .output("disasm new.wat")
            .contains("return_call answer")
    );
    for command in ["run", "compile", "disasm", "profile"] {
        let line = format!("{command} --standard 2.0 new.wat");
        folder.refuses(&line, 1, "the exception handling proposal is not supported");
    }
    assert_eq!(folder.run("run --standard 1.0 new.wat").status, 2);

    let uncaught = folder.run("run --invoke fail new.wat");
    assert_eq!(uncaught.status, 134);
    assert!(uncaught.stderr.contains("uncaught exception") && uncaught.stderr.contains("fail"));

    assert_eq!(
        folder.run("wast new.wast").stdout,
        "new.wast: 0 passed, 2 failed\n"
    );
    assert_eq!(
        folder.output("wast --standard 3.0 new.wast"),
        "new.wast: 2 passed, 0 failed\n"
    );
}
