//! `.await` and loops, wherever they can stand.

use vm_core::{Error, HostContext, Trap};

vm_macros::machine!("tests/odd_rows/words.toml");

#[derive(Default)]
pub struct Log(String);

impl Host for Log {
    fn same(_: &mut HostContext<Words>, x: i32) -> i32 {
        x
    }

    fn note(cx: &mut HostContext<Words>, x: i32) {
        cx.host_mut().0 += &format!("{x} ");
    }

    fn check(_: &mut HostContext<Words>, x: i32) -> Result<i32, Error> {
        match x {
            ..0 => Err(Trap::message("negative").into()),
            _ => Ok(x),
        }
    }
}

fn wide(n: u64) -> u64 {
    n << 32
}

/// `expected` is the notes and then the outcome. The function `f` notes a number, and gives the next.
#[track_caller]
fn check(code: &str, expected: &str) {
    let text = format!(
        ".function main () -> (i32) | .local i32 | {code} | ret
         .function f (i32) -> (i32) | get 0 | next | ret"
    );
    crate::on_every_engine::<Words>(&text, |vm, main| {
        let outcome = vm.call::<(), i32>(main, ());
        let outcome = outcome.map_or_else(|error| error.to_string(), |x| x.to_string());
        let notes = std::mem::take(&mut vm.host_mut().0);
        assert_eq!(format!("{notes}=> {outcome}"), expected, "{code}");
    });
}

#[test]
fn an_await_decides_a_branch() {
    check("push 3 | in_a_condition f", "3 => 3");
    check("push -1 | in_a_condition f", "-1 => 100");
    check("push -1 | in_a_scrutinee f", "-1 => 100");
    check("push 3 | in_a_scrutinee f", "3 => 3");
    check("push 8 | in_a_scrutinee f", "8 => 9");
    check("push 3 | in_let_else f", "3 => 3");
    check("push 8 | in_let_else f", "8 => too far");
    check("push -1 | matched_as_a_bool f", "-1 => 100");
    check("push 3 | matched_as_a_bool f", "3 => 3");
    check("push 2 | in_if_let f", "2 => 100");
    check("push 3 | in_if_let f", "3 => 3");
}

#[test]
fn an_await_is_on_one_path() {
    check("push 3 | in_else_of_let f", "=> 4");
    check("push 0x7fffffff | in_else_of_let f", "7 => 8");
    check("push 0 | in_a_labelled_block f", "=> 100");
    check("push 1 | in_a_labelled_block f", "1 => 200");
    check("push 2 | in_a_labelled_block f", "2 => 3");
    check("push 0 | after_and f", "=> 0");
    check("push 3 | after_and f", "3 => 1");
    check("push 3 | around_or f", "3 => 1");
    check("push -1 | around_or f", "-1 5 => 1");
    check("push -10 | in_both_arms f", "1 => -8");
    check("push 10 | in_both_arms f", "2 => 13");
}

#[test]
fn an_await_is_an_operand() {
    check("push 3 | in_a_helper_call f", "3 => 8");
    check("push 3 | in_a_method_call f", "3 => -1");
    check("push 3 | in_a_host_call f", "3 => 4");
    check("push -3 | in_a_host_call f", "-3 => negative");
    check("push 3 | in_itself f", "3 8 => 9");
    check("push 3 | in_a_tuple f", "3 => 12");
    check("push 3 | in_an_assignment f", "7 => 11");
    check("push 3 | in_a_bound f", "3 => 6");
}

#[test]
fn variables_outlast_an_await() {
    check("push 3 | shadowed f", "1 => 8");
    check("push 3 | rebound f", "3 4 => 5");
    check("push 3 | mutable f", "6 13 => 14");
    check("push -2 | narrow f", "0 => 65531");
    check("push 3 | untyped f", "3 => 4");
    check("push 4 | between_loops f", "6 => 112");
    check("push 5 | in_a_format_string f", "1 => 11");
    check("hides_an_immediate f 21", "1 => 42");
    check("push 3 | beside_a_future f", "3 => 4");
    check("push 15 | among_effects f", "100 15 200 => 4");
    check("push 3 | with_a_local f 0 | with_a_local f 0", "3 8 => 22");
}

#[test]
fn loops_nest_and_leave() {
    check("push 35 | loop_in_a_helper", "=> 7");
    check("push 11 | loop_in_a_helper", "=> 0");
    check("push 10 | loop_of_helpers", "=> 12");
    check("push 17 | loop_with_labels", "=> 50");
    check("push 7 | loop_with_a_return", "=> 56");
    check("push 3 | loop_while_let", "=> 8");
    check("push -128 | loop_to_the_greatest", "=> 256");
    check("push 4 | loop_that_changes_its_bound", "=> 16");
    check("push 10 | loop_that_swaps", "=> 55");
    check("push 3 | stub_backwards", "2 1 0 => 3");
    check("push 4 | stub_untyped", "=> 7");
}

#[test]
fn loops_have_effects() {
    check("push 0 | loop_with_host_calls", "0 1 2 => 3");
    check("push 3 | loop_with_host_calls", "=> 0");
    check("push -1 | loop_with_host_calls", "-1 => negative");
    check("push 2 | loop_with_a_trap", "0 1 => 2");
    check("push 9 | loop_with_a_trap", "0 1 2 => too far");
    let jumps = "loop_with_a_jump 0 out | get 0 | next | ret | out: | get 0";
    check(&format!("push 3 | {jumps}"), "3 => 4");
    check(&format!("push 9 | {jumps}"), "=> 6");
}
