//! Throwing, catching and cleaning up.

use vm_core::{ErrorKind, Trap, Unit};

use crate::common::frames;
use crate::machine::{Control, Value, check, with, with_config};

/// `main` runs `body` with an object beneath it, and returns both what comes of that.
fn guarded(functions: &str, body: &str) -> String {
    format!(
        "{functions} | fn main 0 2 | .catch start, end, caught, 1 | object 0 | start: | {body} | end: | return_all | caught: | int -1 | note | return_all"
    )
}

#[test]
fn a_handler_gets_what_is_thrown_in_its_range() {
    check(&guarded("", "int 5"), "~0 => #0 5");
    check(&guarded("", "object 1 | int 5 | throw"), "~1 -1 ~0 => #0 5");
    check(
        &guarded("", "object 1 | text 5 | host_throw"),
        "~1 -1 ~0 => #0 '5'",
    );
}

#[test]
fn unwinding_drops_the_frames_on_its_way() {
    let functions = "fn inner 1 1 | object 3 | int 7 | throw | fn outer 1 1 | get 0 | object 2 | call inner | return";
    check(
        &guarded(functions, "object 1 | call outer"),
        "~3 ~2 ~1 -1 ~0 => #0 7",
    );
    check(
        &guarded(functions, "object 1 | reenter outer"),
        "~3 ~2 ~1 -1 ~0 => #0 7",
    );
}

#[test]
fn a_handler_sees_the_locals_as_they_were() {
    let text = ".function fail (Value) -> () | get 0 | throw
        fn main 0 2 | .local Value, i32 | .catch start, end, caught, 0 | int 0 | set 0
        start: | word 3 | set 1 | get 0 | int 1 | add | tee 0 | call fail | word 4 | set 1 | end: | trap
        caught: | int 5 | less | jump_unless done | jump start
        done: | get 0 | get 1 | box | return_all";
    check(text, "=> 5 3");
}

#[test]
fn a_protected_call_has_its_own_handler() {
    let main = "fn main 0 2 | object 0 | object 1 | protected_call callee, failed | return_all | failed: | dup | note | return_all";
    check(
        &format!("fn callee 1 1 | int 3 | return | {main}"),
        "~1 ~0 => #0 3",
    );
    check(
        &format!("fn callee 1 1 | int 4 | throw | {main}"),
        "~1 4 ~0 => #0 4",
    );
}

const CLEANED: &str = "fn inner 0 1 | object 1 | throw @11
    fn middle 0 1 | .cleanup start, end, clean, 0 | start: | call inner @22 | end: | return | clean: | int 8 | note";

#[test]
fn a_call_from_the_host_has_clean_ups_of_its_own() {
    let swallowing = "fn swallow 1 1 | .cleanup start, end, clean, 0 | start: | get 0 | throw @44 | end: | clean: | return";
    let backtraces = [
        // One that it leaves unfinished is not taken for another.
        (
            "fn main 0 1 | int 1 | reenter swallow | rethrow @55".to_owned(),
            &[("main", 55)][..],
        ),
        // Nor does it end the one that has made the call.
        (
            format!(
                "{CLEANED} | int 1 | reenter swallow | note | rethrow | fn main 0 1 | call middle @33 | return"
            ),
            &[("inner", 11), ("middle", 22), ("main", 33)],
        ),
    ];
    for (functions, expected) in backtraces {
        with(&format!("{swallowing} | {functions}"), |program| {
            let error = program.call("main", vec![]).unwrap_err();
            assert_eq!(frames(&error), expected);
        });
    }
}

#[test]
fn a_clean_up_runs_and_the_exception_keeps_its_backtrace() {
    with(
        &format!("{CLEANED} | rethrow | fn main 0 1 | call middle @33 | return"),
        |program| {
            let error = program.call("main", vec![]).unwrap_err();
            assert_eq!(
                (error.kind(), program.log.take()),
                (ErrorKind::Exception, "8".into())
            );
            assert_eq!(
                frames(&error),
                [("inner", 11), ("middle", 22), ("main", 33)]
            );
            assert_eq!(
                program
                    .vm
                    .take_exception::<Value>(&error)
                    .unwrap()
                    .to_string(),
                "#1"
            );
            assert_eq!(program.vm.take_exception::<Value>(&error), None);
        },
    );
    check(
        &guarded(&format!("{CLEANED} | rethrow"), "call middle"),
        "8 -1 ~0 ~1 => #0 #1",
    );
    check(
        &guarded(&format!("{CLEANED} | int 2 | throw"), "call middle"),
        "8 ~1 -1 ~0 => #0 2",
    );
}

#[test]
fn the_host_chooses_which_errors_are_caught() {
    with(&guarded("", "object 1 | nil | add"), |program| {
        assert_eq!(program.trace(), "~1 ~0 => not addable");
        program.vm.host_mut().catches_errors = true;
        assert_eq!(program.trace(), "~1 -1 ~0 => #0 'not addable'");
    });
}

#[test]
fn no_handler_catches_the_end_of_fuel() {
    with_config(
        &guarded("", "again: | jump again"),
        |config| config.fuel(1000),
        |program| {
            program.vm.host_mut().catches_errors = true;
            assert_eq!(
                program.call("main", vec![]).unwrap_err().trap(),
                Some(&Trap::OutOfFuel)
            );
        },
    );
}

#[test]
fn guest_code_runs_before_an_overflow_unwinds() {
    let functions = "fn deep 1 1 | get 0 | call deep | return | fn wrap 1 1 | int 6 | note | get 0 | text 1 | add | return";
    for adjust in [
        (|config| config.stack_slots(3000)) as fn(vm_core::Config) -> _,
        |config| config.call_depth(50),
    ] {
        with_config(
            &guarded(functions, "object 1 | call deep"),
            adjust,
            |program| {
                let wrap = program.entry("wrap");
                (
                    program.vm.host_mut().catches_errors,
                    program.vm.host_mut().message_handler,
                ) = (true, Some(wrap));
                for _ in 0..2 {
                    assert_eq!(program.trace(), "6 ~1 -1 ~0 => #0 'call stack exhausted1'");
                }
            },
        );
    }
}

#[test]
fn the_verifier_checks_handlers_as_edges() {
    let cases = [
        (
            ".catch a, b, c, 1 | nil | a: | drop | nil | b: | return | c: | return",
            "its handler keeps 1",
        ),
        (
            ".catch a, b, c, 0 | a: | nil | b: | return | c: | box | return",
            "box",
        ),
        (
            ".catch b, a, c, 0 | a: | nil | b: | return | c: | return",
            "ends before it starts",
        ),
        (
            ".catch a, c, e, 0 | .catch b, d, e, 0 | a: | nil | b: | nil | c: | nil | d: | return | e: | return",
            "overlap",
        ),
    ];
    for (body, expected) in cases {
        let error = Unit::<Control>::assemble(
            &format!(".function f () -> (Value) | {body}").replace('|', "\n"),
        )
        .unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
