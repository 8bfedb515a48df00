//! Any number of arguments and results.

use crate::machine::{Value, check, with};

const FUNCTIONS: &str = "fn pair 2 1 | get 1 | get 0 | return_any 2
    fn none 0 1 | return_any 0
    fn all 0 1 | varargs 0 | return_any 0
    fn count 0 1 | vararg_count | return
    fn rest 1 1 | vararg 0 | note | vararg 9 | note | varargs 1 | tail_any 0, all";

fn main(body: &str) -> String {
    format!("{FUNCTIONS} | fn main 0 1 | {body}")
}

#[test]
fn a_callee_adapts_its_arguments_and_a_caller_its_results() {
    check(
        &main("int 1 | call_for 1, 3, pair | return_any 3"),
        "=> nil 1 nil",
    );
    check(
        &main("object 1 | int 2 | object 3 | call_for 3, 1, pair | return_any 1"),
        "~3 ~1 => 2",
    );
    check(&main("int 1 | int 2 | call pair | return_any 1"), "=> 2");
}

#[test]
fn extras_go_on_with_the_next_call_or_return() {
    check(
        &main("int 0 | int 1 | object 2 | int 3 | call_open 3, all | extras | note | return_any 2"),
        "2 ~2 => 0 1 #2 3",
    );
    check(
        &main("int 0 | call_open 0, none | extras | note | call_open 2, count | return_any 1"),
        "-1 => 1",
    );
    check(
        &main("int 1 | int 2 | call_open 2, pair | call_open 1, pair | return_any 1"),
        "=> 1 2",
    );
}

#[test]
fn a_function_reads_its_varargs() {
    check(
        &main("int 1 | object 2 | int 3 | object 4 | tail_any 4, rest"),
        "#2 nil ~2 ~4 => 3 #4",
    );
    check(
        &main("object 1 | call_for 1, 1, count | call_for 0, 1, count | return_any 2"),
        "~1 => 1 0",
    );
}

#[test]
fn extras_that_nothing_takes_are_dropped() {
    check(
        &main("object 1 | object 2 | call_open 2, all | trap"),
        "~2 ~1 => stop",
    );
    with(
        &main("object 1 | object 2 | call_open 2, all | drop | nil | return"),
        |program| {
            assert_eq!(program.trace(), "~1 ~2 => nil");
        },
    );
}

#[test]
fn the_host_passes_and_gets_any_number() {
    with(FUNCTIONS, |program| {
        for count in [0, 1, 5000] {
            let values: Vec<_> = (0..count).map(Value::Int).collect();
            assert_eq!(program.call("all", values.clone()).unwrap(), values);
        }
    });
}
