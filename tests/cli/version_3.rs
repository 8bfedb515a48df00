//! WASI's threads, and the flags for the rest of WebAssembly 3.0.

use crate::Folder;

/// `main` starts threads that each do what `work` says, waits for them, and gives the word at 4.
fn program(work: &str) -> String {
    format!(
        r#"(import "env" "memory" (memory 1 10 shared))
        (import "wasi" "thread-spawn" (func $spawn (param i32) (result i32)))
        (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (func (export "wasi_thread_start") (param $id i32) (param $argument i32)
          {work}
          (drop (i32.atomic.rmw.add (i32.const 0) (i32.const 1)))
          (drop (memory.atomic.notify (i32.const 0) (i32.const 1))))
        (func (export "main") (result i32) (local $done i32)
          (drop (call $spawn (i32.const 100)))
          (drop (call $spawn (i32.const 200)))
          (loop $wait
            (if (i32.lt_u (local.tee $done (i32.atomic.load (i32.const 0))) (i32.const 2))
              (then (drop (memory.atomic.wait32 (i32.const 0) (local.get $done) (i64.const -1))) (br $wait))))
          (i32.load (i32.const 4)))"#
    )
}

#[test]
fn each_thread_gets_its_own_id_and_argument() {
    let work =
        "(drop (i32.atomic.rmw.add (i32.const 4) (i32.mul (local.get $id) (local.get $argument))))";
    let folder = Folder::with(&[("sum.wat", &program(work))]);
    assert_eq!(folder.output("run sum.wat"), "500\n");
}

#[test]
fn a_trap_an_exit_or_a_limit_in_one_thread_ends_them_all() {
    let folder = Folder::with(&[
        ("trap.wat", &program("unreachable")),
        ("exit.wat", &program("(call $exit (i32.const 9))")),
        ("spin.wat", &program("(loop (br 0))")),
    ]);
    assert_eq!(folder.run("run exit.wat").status, 9);
    for (line, cause) in [
        ("run trap.wat", "unreachable"),
        ("run --fuel 10000 spin.wat", "fuel"),
    ] {
        let outcome = folder.run(line);
        assert!(
            outcome.status == 134 && outcome.stderr.contains(cause),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn either_limit_bounds_the_heap() {
    let module = r#"(type $bytes (array i8))
        (func (export "main") (result i32) (array.len (array.new_default $bytes (i32.const 2000000))))"#;
    let folder = Folder::with(&[("big.wat", module)]);
    assert_eq!(
        folder.output("run --max-memory 1M --max-heap 4M big.wat"),
        "2000000\n"
    );
    for flag in ["--max-heap", "--max-memory"] {
        folder.refuses(
            &format!("run {flag} 1M big.wat"),
            1,
            "no room for an object",
        );
    }
}

#[test]
fn a_vector_is_read_and_printed_in_hexadecimal() {
    let module = r#"(func (export "twice") (param v128) (result v128) (i8x16.add (local.get 0) (local.get 0)))"#;
    let folder = Folder::with(&[("vector.wat", module)]);
    assert_eq!(
        folder.output("run --invoke twice vector.wat 0x1ff"),
        format!("0x{:0>32}\n", "2fe")
    );
    folder.refuses("run --invoke twice vector.wat 12", 2, "not a valid v128");
}
