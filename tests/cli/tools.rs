//! The other subcommands, and the flags that look at a run.

use super::*;

#[test]
fn wast_succeeds_only_if_every_directive_holds() {
    let module = "(module (func (export \"f\") (result i32) i32.const 1))\n";
    let claim = |value| format!("{module}(assert_return (invoke \"f\") (i32.const {value}))");
    let folder = Folder::with(&[("good.wast", &claim(1)), ("bad.wast", &claim(2))]);
    for engine in engines() {
        assert_eq!(
            folder.output(&format!("wast --engine {engine} good.wast")),
            "good.wast: 2 passed, 0 failed\n"
        );
    }
    let outcome = folder.run("wast bad.wast good.wast");
    assert_eq!(
        outcome.stdout,
        "bad.wast: 1 passed, 1 failed\ngood.wast: 2 passed, 0 failed\n"
    );
    assert_eq!(
        (outcome.status, &*outcome.stderr),
        (1, "bad.wast:2:2: expected (i32 2), but got (i32 1)\n")
    );
    assert_eq!(folder.run("wast absent.wast good.wast").status, 1);
}

#[test]
fn statistics_and_traces_go_to_standard_error() {
    let folder = Folder::with(&[("t.opasm", TWELVE), ("f.wat", FUNCTIONS)]);
    for engine in engines() {
        let outcome = folder.run(&format!("run --stats --engine {engine} t.opasm"));
        assert_eq!(outcome.stdout, "12\n");
        assert!(
            outcome.stderr.starts_with(&format!("engine: {engine}")),
            "{}",
            outcome.stderr
        );
    }
    let trace = folder.run("run --trace t.opasm");
    let lines: Vec<_> = trace.stderr.lines().collect();
    assert_eq!((&*trace.stdout, lines.len()), ("12\n", 6));
    assert!(
        lines[4].contains("i32_mul") && lines[4].contains("4, 3"),
        "{}",
        lines[4]
    );

    let dispatches = |flags| {
        let line = format!("run --engine direct --count-dispatches {flags} --invoke share f.wat 5");
        figure(&folder.run(&line).stderr, "dispatches")
    };
    assert!(dispatches("") < dispatches("--no-fold --no-superinstructions"));
}

#[test]
fn what_disasm_prints_can_be_run() {
    let text = r#"(memory 1)
        (func $"odd name" (param i32) (result i32 f64)
            (block (result i32) (i32.const 5) (i32.const 6) (br_table 0 0 (local.get 0)))
            (f64.store (i32.const 8) (f64.const 0.1))
            (f64.load offset=8 (i32.const 0)))
        (func (export "run") (result i32 f64) (call 0 (i32.const 1)))"#;
    let folder = Folder::with(&[("case.wat", text)]);
    folder.write("case.opasm", folder.output("disasm case.wat"));
    assert_eq!(
        folder.output("run --invoke run case.opasm"),
        folder.output("run --invoke run case.wat")
    );
}

#[test]
fn explain_describes_an_opcode_by_either_spelling() {
    let folder = Folder::with(&[]);
    let text = folder.output("explain i32_add");
    assert!(
        text.contains("Adds two integers") && text.contains("wrapping_add"),
        "{text}"
    );
    assert_eq!(folder.output("explain i32.add"), text);
}

#[test]
#[cfg(unix)]
fn a_guest_takes_only_the_input_that_it_reads() {
    let one_byte = r#"(module
      (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
      (memory (export "memory") 1)
      (data (i32.const 0) "\10\00\00\00\01\00\00\00")
      (func (export "_start") (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))))"#;
    let folder = Folder::with(&[("one.wat", one_byte), ("input", "abc")]);
    let input = fs::File::open(folder.0.path().join("input")).unwrap();
    let mut command = folder.command("run one.wat");
    assert!(
        command
            .stdin(input.try_clone().unwrap())
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(std::io::read_to_string(input).unwrap(), "bc");
}

#[test]
fn profile_counts_opcodes_and_adds_runs_up() {
    let folder = Folder::with(&[("t.opasm", TWELVE), ("f.wat", FUNCTIONS)]);
    let saved = || fs::read_to_string(folder.0.path().join("p")).unwrap();
    let outcome = folder.run("profile --merge -o p t.opasm");
    assert_eq!((outcome.status, &*outcome.stdout), (0, "12\n"));
    assert!(
        outcome.stderr.contains("i32_const") && saved().contains("i32_mul"),
        "{}",
        outcome.stderr
    );

    assert_eq!(
        folder
            .run("profile --merge -o p --invoke share f.wat 0")
            .status,
        134
    );
    assert!(saved().contains("i32_mul") && saved().contains("i32_div_s"));
    folder.run("profile -o p t.opasm");
    assert!(!saved().contains("i32_div_s"));

    let before = saved();
    folder.refuses("profile -o p --invoke typo f.wat", 1, "typo");
    assert_eq!(saved(), before);
    folder.write("p", "opforge profile 1\nmachine Other\n");
    assert_eq!(folder.run("profile --merge -o p t.opasm").status, 1);
    assert_eq!(saved(), "opforge profile 1\nmachine Other\n");
}

#[test]
fn the_jit_can_be_measured_read_and_profiled() {
    let folder = Folder::with(&[("f.wat", FUNCTIONS), ("m.wat", MANDELBROT)]);
    if !Engine::Jit.is_available() {
        return folder.refuses("compile f.wat", 1, "jit");
    }
    let sizes = folder.output("compile f.wat");
    assert_eq!(figure(&sizes, "functions"), 6.0);
    assert!(figure(&sizes, "machine code") > 100.0 && figure(&sizes, "time") > 0.0);

    let listing = folder.output("disasm --native f.wat");
    let division = listing.split_once("i32_div_s").unwrap().1;
    assert!(
        division.contains("idiv") || division.contains("sdiv"),
        "{listing}"
    );

    let stats = folder.run("run --engine tiered --stats m.wat").stderr;
    assert!(figure(&stats, "loops entered") >= 1.0, "{stats}");

    let mut child = folder
        .command("run --engine jit --perf-map --invoke share f.wat 1")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    assert!(child.wait().unwrap().success());
    let folder = if cfg!(unix) {
        Path::new("/tmp").into()
    } else {
        std::env::temp_dir()
    };
    let path = folder.join(format!("perf-{}.map", child.id()));
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    assert!(map.lines().any(|line| line.ends_with("divide")), "{map}");
}
