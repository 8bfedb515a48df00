//! What Mini's programs do, on every engine.

use std::fs;
use std::process::Command;

use assert_cmd::cargo::CommandCargoExt;
use vm_core::Engine;

/// Compares what a program prints, with `|` between lines. Of a backtrace, it takes two calls.
#[track_caller]
fn check(source: &str, expected: &str) {
    let line = std::panic::Location::caller().line();
    let path = format!("{}/language-{line}.mini", env!("CARGO_TARGET_TMPDIR"));
    fs::write(&path, source).unwrap();
    for engine in Engine::ALL.iter().filter(|engine| engine.is_available()) {
        let mut command = Command::cargo_bin("tutorial").unwrap();
        let output = command.args([&path, engine.name()]).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let lines = text.lines().map(str::trim);
        let lines = Vec::from_iter(lines.take_while(|line| !line.starts_with("2: ")));
        assert_eq!(lines.join("|"), expected, "{source} on {engine}");
        assert_eq!(output.status.code(), Some(text.contains("Error: ").into()));
    }
}

#[track_caller]
fn check_main(body: &str, expected: &str) {
    check(&format!("(fn main () {body})"), expected);
}

#[test]
fn values_print_as_they_are_written() {
    check_main(
        r#"(print (list 1 "a (b)  é" (list) (list (list 2) 3) main (generator main)))
           (print (join "" (join 1 (cons 2 (list)))))"#,
        "(1 a (b)  é () ((2) 3) <function> <generator>)|1(2)",
    );
}

#[test]
fn a_program_can_use_the_name_of_any_built_in_for_its_own() {
    check(
        "(fn list (a) (+ a 1)) (fn try (a b) (- a b)) (fn next (a) (* a 2)) (fn fn (a) a)
         (fn main ()
           (if 0 (set first 1) 0)
           (set list 5)
           (print first) (print (list list)) (print (try 9 (next 2))) (print (fn (+ 1 2))))",
        "0|6|5|3",
    );
}

#[test]
fn a_closure_has_copies_of_what_it_uses() {
    check_main(
        "(set a 1) (set b 20) (set c 300)
         (set outer (fn (c) (set a (+ a 1)) (fn () (list a b c))))
         (set b 0)
         (set inner (outer 4))
         (print (inner)) (set inner (outer 5)) (print (inner)) (print a)",
        "(2 20 4)|(2 20 5)|1",
    );
}

#[test]
fn a_handler_keeps_the_arguments_that_wait() {
    check_main(
        r#"(print (list "a" (try (list 1 (try (throw 2) (catch e (throw (+ e 1))))) (catch e e)) "b"))
           (print (try 1 2 (catch e 3))) (print (try (catch e 3)))"#,
        "(a 3 b)|2|0",
    );
}

#[test]
fn each_error_of_a_running_program_can_be_caught() {
    let faults = [
        ("(/ 1 0)", "division by zero"),
        ("(+ 1 (list 1))", "not a number"),
        ("(first (list))", "the list is empty"),
        ("(rest 1)", "not a list"),
        ("(cons 1 2)", "not a list"),
        ("(set f 1) (f)", "not a function"),
        ("(set f main) (f 1)", "wrong number of arguments"),
        ("(generator 1)", "not a function without parameters"),
        ("(next 1)", "not a generator"),
        ("(done 1)", "not a generator"),
        (
            "(generator (fn (a) a))",
            "not a function without parameters",
        ),
        (
            "(set g (generator (fn ()))) (next g) (next g)",
            "a finished fiber can't be resumed",
        ),
        ("(yield 1)", "only a fiber can be suspended"),
        ("(set f (fn (f) (f f))) (f f)", "call stack exhausted"),
    ];
    let body = faults.map(|(code, _)| format!("(try {code} (catch e (print e)))"));
    check_main(&body.concat(), &faults.map(|fault| fault.1).join("|"));
}

#[test]
fn what_nothing_catches_ends_the_program() {
    check(
        "(fn fail ()\n(throw (list 1 2)))\n(fn main () (fail))",
        "Thrown: (1 2)|Error: Exception: uncaught exception|0: fail @2|1: main @3",
    );
}

#[test]
fn a_generator_yields_from_any_depth_and_can_throw() {
    check(
        r#"(fn walk (n) (if n (try (walk (- n 1)) (yield n) (catch e 0)) 0))
           (fn main ()
             (set g (generator (fn () (walk 3) "end")))
             (while (< (done g) 1) (print (next g)))
             (set outer (generator (fn () (yield (next (generator (fn () (throw "up"))))))))
             (print (try (next outer) (catch e e))))"#,
        "1|2|3|end|up",
    );
}

#[test]
fn a_generator_that_is_dropped_half_way_is_freed() {
    let program = |keep: &str| {
        format!(
            "(set n 0) (set all (list))
             (try (while (< n 150000)
                    (set g (generator (fn () (yield n) (yield n))))
                    (set n (+ (next g) 1))
                    {keep})
                  (catch e 0))
             (print n)"
        )
    };
    // There can be only 100,000 at once.
    check_main(&program(""), "150000");
    check_main(&program("(set all (cons g all))"), "100000");
}

#[test]
fn deep_data_takes_no_native_stack() {
    let nested = format!("{}(...){}", "(".repeat(16), ")".repeat(16));
    check_main(
        "(set n 0) (set long (list)) (set deep 0) (set f 0) (set g 0)
         (while (< n 200000)
           (set long (cons n long)) (set deep (list deep)) (set f (fn () f))
           (if (< n 50000) (set g (generator (fn () g))) 0)
           (set n (+ n 1)))
         (join long f) (print deep)",
        &nested,
    );
}

#[test]
fn endless_recursion_through_generators_is_an_error() {
    check(
        "(fn dive () (next (generator dive))) (fn main () (try (dive) (catch e (print e))))",
        "there can be at most 100000 fibers",
    );
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    for (source, message) in [
        ("(fn main ()\n(print \"a))", "2: `\"` is never closed"),
        ("\n(fn main ()", "2: `(` is never closed"),
        ("(fn main ()))", "1: extra `)`"),
        (&"(".repeat(100_000), "1: nested too deeply"),
        ("(fn)", "1: expected `(fn NAME (PARAMETER...) BODY...)`"),
        (
            "(fn main ()\n(fn ((a)) 1))",
            "2: a parameter must be a name",
        ),
        ("(fn main ()\n(fn () x))", "2: unknown variable `x`"),
        ("(fn main () (first))", "1: no `first` takes 0 argument(s)"),
        ("(fn main () (\"f\"))", "1: a list must start with a name"),
        (
            "(fn main () (try 1))",
            "1: `try` must end in `(catch NAME BODY...)`",
        ),
        (
            "(fn main () (try (main)))",
            "1: `try` must end in `(catch NAME BODY...)`",
        ),
    ] {
        check(source, &format!("Error: Invalid: line {message}"));
    }
}
