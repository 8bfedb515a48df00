//! `try`, `catch`, `catch_all`, `rethrow` and `delegate`, for which the standard's tests have no script.

use crate::support::run_script_v3;

const TAGS: &str = r#"(tag $a (param i32)) (tag $b (param i64 v128)) (tag $c)
    (func $throw (param i32)
      (if (i32.eq (local.get 0) (i32.const 1)) (then (throw $a (i32.const 10))))
      (if (i32.eq (local.get 0) (i32.const 2)) (then (throw $b (i64.const 20) (v128.const i64x2 0 2))))
      (if (i32.eq (local.get 0) (i32.const 3)) (then (throw $c))))"#;

/// What `body` gives when nothing, `$a`, `$b` and `$c` are thrown at `THROW`. `None` is an uncaught exception.
#[track_caller]
fn check(body: &str, outcomes: [Option<i32>; 4]) {
    let body = body.replace("THROW", "local.get 0 call $throw");
    let mut script =
        format!(r#"(module {TAGS} (func (export "f") (param i32) (result i32) {body}))"#);
    for (thrown, outcome) in outcomes.iter().enumerate().cycle().take(16) {
        let call = format!(r#"(invoke "f" (i32.const {thrown}))"#);
        script += &match outcome {
            Some(result) => format!("(assert_return {call} (i32.const {result}))\n"),
            None => format!("(assert_exception {call})\n"),
        };
    }
    run_script_v3(&script);
}

#[test]
fn the_first_clause_with_the_tag_gets_the_payload() {
    let clauses =
        "catch $a catch $b i64x2.extract_lane 1 i64.add i32.wrap_i64 catch $a drop i32.const -1";
    let body = format!("i32.const 100 try (result i32) THROW i32.const 5 {clauses}");
    check(
        &format!("{body} end i32.add"),
        [Some(105), Some(110), Some(122), None],
    );
    check(
        &format!("{body} catch_all i32.const 7 end i32.add"),
        [Some(105), Some(110), Some(122), Some(107)],
    );
    check(
        "try (result i32) THROW i32.const 5 end",
        [Some(5), None, None, None],
    );
}

#[test]
fn a_clause_is_outside_its_own_range() {
    let body = "try (result i32) try (result i32) throw $c catch $c THROW i32.const 1 catch_all i32.const 2 end catch $a end";
    check(body, [Some(1), Some(10), None, None]);
}

#[test]
fn each_clause_throws_its_own_exception_again() {
    let body = |depth| {
        format!(
            "try (result i32) try THROW catch_all try (throw $a (i32.const 77)) catch $a drop block rethrow {depth} end end end
            i32.const 0 catch $a catch $c i32.const 3 end"
        )
    };
    check(&body(2), [Some(0), Some(10), None, Some(3)]);
    check(&body(1), [Some(0), Some(77), Some(77), Some(77)]);
}

#[test]
fn delegating_skips_the_handlers_in_between() {
    let body = |depth| {
        format!(
            "i32.const 100 try (result i32) i32.const 1000 block (result i32) try (result i32) i64.const 9
            try THROW delegate {depth} drop i32.const 0 catch_all i32.const 1 end end i32.add catch $a end i32.add"
        )
    };
    check(&body(0), [Some(1100), Some(1101), Some(1101), Some(1101)]);
    check(&body(1), [Some(1100), Some(110), None, None]);
    check(&body(2), [Some(1100), Some(110), None, None]);
    check(&body(3), [Some(1100), None, None, None]);
}

#[test]
fn any_block_can_be_delegated_to() {
    for (open, close) in [
        ("loop", "end"),
        ("i32.const 1 if", "else end"),
        ("i32.const 1 if", "end"),
        ("try", "delegate 0"),
        ("try throw $c catch $c", "catch_all end"),
    ] {
        let body = format!(
            "try (result i32) {open} try THROW delegate 0 {close} i32.const 0 catch $a end"
        );
        check(&body, [Some(0), Some(10), None, None]);
    }
    let body = "try_table (result i32) (catch $a 0) try THROW delegate 0 i32.const 0 end";
    check(body, [Some(0), Some(10), None, None]);
}

#[test]
fn a_try_takes_parameters_and_its_clauses_branch() {
    let body = "i32.const 4 try (param i32) (result i32) THROW catch $a i32.const 1 br_if 0 drop i32.const -1 end";
    check(body, [Some(4), Some(10), None, None]);
}
