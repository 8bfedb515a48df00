//! Runs the `forth` command on every engine.

use std::io::Write;
use std::process::{Command, Stdio};

use assert_cmd::cargo::CommandCargoExt;
use vm_core::Engine;

/// The exit status, the output and the errors.
fn forth(arguments: &[&str], input: impl AsRef<[u8]>) -> (i32, String, String) {
    let mut child = Command::cargo_bin("forth")
        .unwrap()
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(input.as_ref()).unwrap();
    drop(stdin);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let status = output.status.code().unwrap();
    (status, text(output.stdout), text(output.stderr))
}

fn engines() -> impl Iterator<Item = &'static str> {
    let available = Engine::ALL.iter().filter(|engine| engine.is_available());
    available.map(|engine| engine.name())
}

#[track_caller]
fn check(program: &str, output: &str, errors: &str) {
    let expected = (i32::from(!errors.is_empty()), output.into(), errors.into());
    for engine in engines() {
        let outcome = forth(&["--engine", engine], program);
        assert_eq!(outcome, expected, "{program:?} on {engine}");
    }
}

#[track_caller]
fn prints(program: &str, output: &str) {
    check(program, output, "");
}

#[test]
fn arithmetic() {
    prints(
        "7 2 - . -7 2 / . -7 2 mod . -3 abs . 6 3 xor .",
        "5 -3 -1 3 5 ",
    );
    prints("1 2 < . 1 2 > . 0 0= . -1 63 rshift .", "-1 0 -1 1 ");
    prints("1 62 lshift 12 1 60 lshift */ .", "48 ");
}

#[test]
fn the_stack_is_the_same_wherever_its_values_are() {
    let values = ["1", "2", "3", "4"];
    for held in 0..=values.len() {
        let (outside, inside) = values.split_at(values.len() - held);
        let (outside, inside) = (outside.join(" "), inside.join(" "));
        let run = |words: &str| format!("{outside} : f {inside} {words} ; f .s");
        prints(&run("rot"), "1 3 4 2 ");
        prints(&run("tuck depth"), "1 2 4 3 4 5 ");
        prints(&run("if 9 then"), "1 2 3 9 ");
        prints(&run("swap 2 + swap do i loop"), "1 2 4 ");
        prints(&run(">r r@ + r>"), "1 2 7 4 ");
    }
}

#[test]
fn definitions() {
    let fib = ": fib dup 2 < if exit then dup 1- recurse swap 2 - recurse + ;";
    prints(&format!("{fib} 20 FIB ."), "6765 ");
    prints(": a 1 ; : b a ; : a a 1+ ; a . b .", "2 1 ");
    prints(": swap 9 ; 1 2 nip .", "2 ");
    prints(
        ": sign 0< if .\" minus\" else .\" plus\" then ; -1 sign 1 sign",
        "minusplus",
    );
}

#[test]
fn loops() {
    prints("3 1 do 2 0 do j . i . loop loop", "1 0 1 1 2 0 2 1 ");
    prints("0 6 do i . -3 +loop 5 5 ?do i . loop", "6 3 0 ");
    prints("9 0 do i 2 = if leave then i . loop", "0 1 ");
    prints("3 begin dup . 1- ?dup 0= until", "3 2 1 ");
    prints(": f begin 2 * dup 99 > if exit then again ; 1 f .", "128 ");
    prints("0 100000 0 do i + loop .", "4999950000 ");
}

#[test]
fn cases() {
    let name = ": f case 1 of 10 endof 2 of 20 endof dup negate swap endcase . ;";
    prints(&format!("{name} 1 f 2 f 3 f depth ."), "10 20 -3 0 ");
    prints("4 -1 do 6 2 i choose[ + - * ] . loop", "12 8 4 12 12 ");
}

#[test]
fn memory() {
    prints("variable x 5 x ! 2 x +! x @ .", "7 ");
    prints("create t 10 , 258 , t 1 cells + c@ . here t - .", "2 16 ");
}

#[test]
fn tokens_and_exceptions() {
    prints(": twice dup >r execute r> execute ; 3 ' 1+ twice .", "5 ");
    prints(": f 1 2 7 throw ; 5 ' f catch .s", "5 7 ");
    prints("6 3 ' / catch .s 0 throw", "2 0 ");
    prints(": f 99 execute ; ' f catch . 99 catch .", "-9 -9 ");
    prints(
        "1 0 ' / catch . 2drop ' drop catch . -1 ' @ catch .",
        "-10 -4 -9 ",
    );
    prints(
        ": f begin 1 again ; : g recurse ; ' f catch . ' g catch .",
        "-3 -5 ",
    );
    prints(
        "variable v : f v @ catch throw ; ' f v ! ' f catch .",
        "-5 ",
    );
}

#[test]
fn a_fault_names_its_lines_and_empties_the_stacks() {
    let errors = "stdin:3: division by zero\n  in f, line 2\n  in top level, line 3\n";
    check(": f\n0 / ;\n1 2 f 3 .\ndepth .", "0 ", errors);
    let at_top = |message| format!("stdin:1: {message}\n  in top level, line 1\n");
    check("r>", "", &at_top("return stack underflow"));
    check("3 execute", "", &at_top("3 is not an execution token"));
    check("4 throw", "", &at_top("uncaught exception 4"));
}

#[test]
fn mistakes_in_the_text() {
    for (program, message) in [
        ("frob", "unknown word `frob`"),
        (
            "1\u{a0}2",
            "unknown word `1\u{a0}2`, which has a non-breaking space (U+00A0)",
        ),
        (": f if ;", "`then` is missing"),
        (": f 1", "`;` is missing"),
        (": f begin then ;", "`then` has no matching `if`"),
        ("2 0 do j loop", "`j` has no `do` loop to refer to"),
        ("variable", "`variable` needs a name"),
        ("( open", "`)` is missing from this line"),
    ] {
        check(program, "", &format!("stdin:1: {message}\n"));
    }
}

#[test]
fn text_as_editors_save_it() {
    prints("\u{feff}: café\t1\r\n\r\n2 + ; \\ sums\r\ncafé .", "3 ");
}

#[test]
fn every_line_end_closes_a_comment_and_counts_once() {
    let program = "\\ a comment\n1 .\n\n: f\n0 / ;\n2 f\n3 .\n";
    let errors = "stdin:6: division by zero\n  in f, line 5\n  in top level, line 6\n";
    for end in ["\n", "\r\n", "\r"] {
        let outcome = forth(&[], program.replace('\n', end));
        assert_eq!(outcome, (1, "1 3 ".into(), errors.into()), "{end:?}");
    }
}

#[test]
fn the_command_line() {
    for engine in engines() {
        let (status, output, stats) = forth(&["--engine", engine, "--stats", "primes.fs"], "");
        let primes = "2 3 5 7 11 13 17 19 23 29 \n1229 primes below 10000 \n";
        assert_eq!((status, &*output), (0, primes));
        assert!(stats.contains(engine), "{stats}");
    }
    assert!(forth(&["--trace"], "1 2 +").2.contains("pop_under_one"));
    assert_eq!(forth(&["missing.fs"], "").0, 1);
    assert_eq!(forth(&["--engine", "steam"], "").0, 2);
}

#[test]
fn a_comment_need_not_be_utf8() {
    assert_eq!(
        forth(&[], b"\\ caf\xe9\r\n1 .\r\n"),
        (0, "1 ".into(), String::new())
    );
}
