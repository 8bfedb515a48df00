//! The `lox` binary.

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};

use assert_cmd::cargo::CommandCargoExt;

use crate::support::engines;

fn spawn(arguments: &[&str]) -> Child {
    let mut command = Command::cargo_bin("lox").unwrap();
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// The exit code, standard output and standard error.
fn finish(child: Child) -> (i32, String, String) {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

fn run(flags: &[&str], source: &str) -> (i32, String, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, source).unwrap();
    finish(spawn(&[flags, &[file.path().to_str().unwrap()]].concat()))
}

#[test]
fn exit_codes() {
    let expect = |code, output: &str, error: &str| (code, output.to_owned(), error.to_owned());
    assert_eq!(run(&["--gc-stress"], "print 1;"), expect(0, "1\n", ""));
    assert_eq!(
        run(&[], "print 1; print"),
        expect(65, "", "[line 1] Error at end: Expect expression.\n")
    );
    assert_eq!(
        run(&[], "print 1; x;"),
        expect(70, "1\n", "Undefined variable 'x'.\n[line 1] in script\n")
    );

    let (code, _, error) = run(&["--engine", "steam"], "");
    assert!(code == 2 && error.contains("steam"), "{error}");
    let (code, _, error) = finish(spawn(&["missing.lox"]));
    assert!(
        code == 74 && error.starts_with("Could not open file \"missing.lox\""),
        "{error}"
    );
}

const ENDLESS_LIST: &str = "class N{init(n){this.n=n;}} var l; while(true) l=N(l);";

#[test]
fn the_heap_limit_is_a_flag_and_on_by_default() {
    let message = "Out of memory: the heap is limited to 2097152 bytes.\n[line 1] in script\n";
    for size in ["2097152", "2048K", "2MiB"] {
        let outcome = run(&["--max-heap", size], ENDLESS_LIST);
        assert_eq!(outcome, (70, String::new(), message.to_owned()));
    }
    let (code, _, error) = run(&["--max-heap", "plenty"], "");
    assert!(code == 2 && error.contains("such as 65536, 64K"), "{error}");

    let message = "Out of memory: the heap is limited to 1073741824 bytes.\n[line 1] in script\n";
    let huge = "var s = \"x\"; for (var i = 0; i < 30; i = i + 1) s = s + s; print s;";
    assert_eq!(run(&[], huge), (70, String::new(), message.to_owned()));
}

#[test]
#[cfg(target_os = "linux")]
fn memory_that_the_system_refuses_is_a_runtime_error() {
    let lox = Command::cargo_bin("lox").unwrap();
    if lox.get_args().len() > 0 {
        // The limit would hit the emulator that runs it.
        return;
    }
    let doubling = "var s = \"x\"; for (var i = 0; i < 28; i = i + 1) s = s + s; print s;";
    // Marking this leaves three objects pending at each link, more than the heap leaves room for.
    let comb = "class E {} class L { init(n) { this.a = E(); this.b = E(); this.c = E(); this.n = n; } } \
        while (true) l = L(l);";
    let recovery = "l = nil; for (var i = 0; i < 50000; i = i + 1) l = N(l); print l;";
    let mut child = Command::new("sh")
        .args(["-c", "ulimit -v 150000 && exec \"$0\" --engine direct"])
        .arg(lox.get_program())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let entries = [ENDLESS_LIST, "l = nil;", doubling, comb, recovery].join("\n");
    child
        .stdin
        .take()
        .unwrap()
        .write_all(entries.as_bytes())
        .unwrap();
    let (code, output, errors) = finish(child);
    assert_eq!(
        (code, &*output),
        (0, "> > > > > N instance\n> \n"),
        "{errors}"
    );
    let messages: Vec<_> = errors
        .lines()
        .filter(|line| !line.starts_with("[line"))
        .collect();
    assert_eq!(messages, ["Out of memory: the system has no more."; 3]);
}

#[test]
fn the_repl_goes_on_after_errors() {
    let mut child = spawn(&[]);
    let input = b"var a = 1; // one\ra = 2; -nil;\r\nprint\nprint a;";
    child.stdin.take().unwrap().write_all(input).unwrap();
    let errors = "Operand must be a number.\n[line 1] in script\n[line 1] Error at end: Expect expression.\n";
    assert_eq!(
        finish(child),
        (0, "> > > > 2\n> \n".to_owned(), errors.to_owned())
    );
}

#[test]
fn reports_go_to_standard_error() {
    let source = "var a = 1; a = a * 6; print a;";
    for engine in engines().map(|engine| engine.to_string()) {
        let (code, output, stats) = run(&["--engine", &engine, "--stats"], source);
        assert_eq!((code, output.as_str()), (0, "6\n"));
        assert!(
            stats.contains(&engine) && stats.ends_with("\ncollections: 0\n"),
            "{stats}"
        );
    }
    let (_, output, trace) = run(&["--engine", "direct", "--trace"], source);
    assert!(output == "6\n" && trace.contains("multiply"), "{trace}");
}

#[test]
fn disassembles_explains_and_profiles() {
    let source = "print clock() / 2;";
    let (code, listing, _) = run(&["--disasm"], source);
    assert!(
        code == 0 && listing.contains("get_global_checked"),
        "{listing}"
    );
    let (code, explanation, _) = finish(spawn(&["--explain", "divide"]));
    assert!(
        code == 0 && explanation.contains("`a / b`, of numbers."),
        "{explanation}"
    );

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lox.profile");
    for source in [source, "print clock() * 2;"] {
        let flags = ["--engine", "direct", "--profile", path.to_str().unwrap()];
        assert_eq!(run(&flags, source).0, 0);
    }
    let profile = fs::read_to_string(path).unwrap();
    assert!(
        profile.contains("divide") && profile.contains("multiply"),
        "{profile}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn ten_million_short_lived_objects_take_under_50_mib() {
    let source = "class Pair { init(a, b) { this.a = a; this.b = b; } } var s = \"s\"; var last; \
        for (var i = 0; i < 2500000; i = i + 1) { fun f() { return last; } last = Pair(Pair(f, i).init, s + s); last = nil; } \
        print \"done\";\n";
    use std::io::{BufRead, BufReader};

    use vm_core::Engine;

    for engine in [Engine::Direct, Engine::default()] {
        // The REPL waits for more input, so that its peak can be read before it exits.
        let mut child = spawn(&["--engine", &engine.to_string()]);
        let mut input = child.stdin.take().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut peak_after = |entry: &str| {
            input.write_all(entry.as_bytes()).unwrap();
            assert_eq!(output.next().unwrap().unwrap(), "> done");
            let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            let peak = status
                .lines()
                .find_map(|line| line.strip_prefix("VmHWM:"))
                .unwrap();
            peak.trim_end_matches("kB").trim().parse::<u64>().unwrap()
        };
        let idle = peak_after("print \"done\";\n");
        // An emulator takes the program as its argument, and its own memory doesn't count.
        let is_emulated = Command::cargo_bin("lox").unwrap().get_args().len() > 0;
        let emulator = if is_emulated { idle } else { 0 };
        let kibibytes = peak_after(source) - emulator;
        assert!(kibibytes < 50 << 10, "{kibibytes} KiB on {engine}");
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}
