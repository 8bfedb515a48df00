//! Calls to values, tail calls, and work after a call.

use vm_core::{Entry, ErrorKind, Linkage, Word};

use crate::machine::{Value, assemble, check, with, with_config};

#[test]
fn a_row_calls_the_function_that_a_value_holds() {
    let next = "fn next 1 1 | get 0 | int 1 | add | return";
    check(
        &format!("{next} | fn main 0 1 | int 1 | function next | call_value 1 | return"),
        "=> 2",
    );
    check(
        &format!("{next} | fn main 0 1 | object 1 | nil | function next | call_value 2 | return"),
        "~1 => indirect call type mismatch",
    );
}

#[test]
fn a_forged_entry_is_an_error() {
    with("fn apply 1 1 | get 0 | call_value 0 | return", |program| {
        for bits in [0, 8, u64::MAX, program.entry("apply").to_bits() + 8] {
            let error = program
                .call("apply", vec![Value::Function(Entry::from_bits(bits))])
                .unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Usage);
        }
    });
}

const EVEN_AND_ODD: &str = "
    fn even 2 1 | int 0 | get 0 | less | jump_unless done | get 0 | int -1 | add | get 1 | nil | tail odd | done: | get 1 | return
    fn odd 3 1 | get 0 | get 1 | tail even";

#[test]
fn tail_calls_take_no_stack() {
    let text = format!("{EVEN_AND_ODD} | fn main 0 1 | int 20000 | object 1 | call even | return");
    with_config(
        &text,
        |config| config.stack_slots(200).call_depth(5),
        |program| assert_eq!(program.trace(), "~1 => #1"),
    );
}

#[test]
fn a_tail_call_drops_its_frame_first() {
    check(
        "fn last 1 1 | get 0 | note | nil | return | fn main 0 1 | .local Value | object 1 | set 0 | object 2 | object 3 | tail last",
        "~2 ~1 #3 ~3 => nil",
    );
}

#[test]
fn a_tail_call_reaches_another_unit() {
    let caller = assemble(
        ".import even (Value, Value) -> (Value) | fn start 0 1 | int 5 | int 9 | tail even",
    );
    with(EVEN_AND_ODD, |program| {
        let linkage = Linkage::new().import(caller.find("even").unwrap(), program.entry("even"));
        let start = program
            .vm
            .load_with(&caller, linkage)
            .unwrap()
            .find("start")
            .unwrap();
        for _ in 0..3 {
            assert_eq!(
                program.vm.call::<(), Value>(start, ()).unwrap(),
                Value::Int(9)
            );
        }
    });
}

#[test]
fn a_row_branches_on_what_its_callee_gives() {
    let compare = ".function compare (Value, Value) -> (i32) | get 0 | test | return_all";
    let main = |operands| {
        format!(
            "{compare} | fn main 0 2 | int 7 | {operands} | jump_unless_less compare, no | int 1 | return_all | no: | int 0 | return_all"
        )
    };
    check(&main("int 1 | int 2"), "=> 7 1");
    check(&main("object 1 | object 2"), "~2 ~1 => 7 1");
    check(&main("nil | object 2"), "~2 => 7 0");
}

#[test]
fn a_row_keeps_its_variables_across_calls() {
    let main = "fn main 0 2 | .local Value | object 5 | set 0 | get 0 | int 1 | object 9 | twice step | return_all";
    check(
        &format!("fn step 1 1 | get 0 | double | dup | note | return | {main}"),
        "2 4 ~5 ~9 => #5 #9",
    );
    check(
        &format!("fn step 1 1 | get 0 | throw | {main}"),
        "~9 ~5 => threw 1",
    );
}

#[test]
fn an_awaited_call_checks_its_types() {
    check(
        ".function step (i32) -> (i32) | get 0 | return_all | fn main 0 1 | object 1 | object 2 | twice step | return",
        "~1 ~2 => indirect call type mismatch",
    );
}

#[test]
fn endless_recursion_through_a_row_overflows() {
    with_config(
        "fn step 1 1 | get 0 | nil | twice step | return | fn main 0 1 | object 1 | call step | return",
        |config| config.stack_slots(4000),
        |program| {
            assert_eq!(program.trace(), "~1 => call stack exhausted");
        },
    );
}
