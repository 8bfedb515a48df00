//! Fibers that switch often enough for machine code to do it, and are then looked at or changed.

use vm_core::{ErrorKind, Fiber, FiberState, Word};

use crate::machine::{Program, Value, check, with};

/// `walk` yields 1 from each leaf of a binary tree of calls. `total` sums that many turns of a fiber.
const TREE: &str = "fn walk 1 1 | int 0 | get 0 | less | jump_unless leaf
    get 0 | int -1 | add | call walk | get 0 | int -1 | add | call walk | add | return
    leaf: | int 1 | yield | return
    .function total (i64, Value, Value) -> (Value) | .local Value | int 0 | set 3
    again: | get 0 | get 2 | resume | get 3 | add | set 3
    get 1 | int -1 | add | set 1 | int 0 | get 1 | less | jump_unless done | jump again
    done: | get 3 | return";

fn total(program: &mut Program, fiber: Fiber, turns: i64, sent: i64) -> Value {
    let arguments = (fiber.to_bits() as i64, Value::Int(turns), Value::Int(sent));
    let entry = program.entry("total");
    program.vm.call(entry, arguments).unwrap()
}

fn spawn(program: &mut Program, name: &str) -> Fiber {
    let entry = program.entry(name);
    program.vm.spawn(entry).unwrap()
}

#[test]
fn calls_come_and_go_between_suspensions() {
    // Each leaf is sent 9, and the last turn gets their sum.
    let main = "fn main 0 1 | spawn walk | int 513 | int 9 | call total | return";
    check(&format!("{TREE} | {main}"), "=> 5120");
}

#[test]
fn a_fiber_suspends_deeper_than_is_frozen() {
    let text = "fn down 1 1 | int 0 | get 0 | less | jump_unless bottom | get 0 | int -1 | add | call down | int 1 | add | return
        bottom: | int 0 | yield | return
        fn deeper 1 1 | again: | get 0 | call down | int 1 | add | set 0 | jump again";
    with(&format!("{TREE} | {text}"), |program| {
        let fiber = spawn(program, "deeper");
        for turn in 1..8 {
            assert_eq!(total(program, fiber, 5, 0), Value::Int(0));
            let backtrace = program.vm.fiber_backtrace(fiber).unwrap();
            assert_eq!(backtrace.frames().len(), 5 * turn + 1);
        }
    });
}

#[test]
fn the_host_finds_every_call_of_a_frozen_fiber() {
    let holder = "fn hold 1 1 | object 1 | get 0 | call walk | return";
    with(&format!("{TREE} | {holder}"), |program| {
        for ending in 0..3 {
            let fiber = spawn(program, "hold");
            assert_eq!(total(program, fiber, 11, 4), Value::Int(11));
            let vm = &mut program.vm;
            match ending {
                0 => assert_eq!(vm.fiber_backtrace(fiber).unwrap().frames().len(), 6),
                1 => {
                    let refusal = vm.unload(&program.instance).unwrap_err();
                    assert_eq!(refusal.kind(), ErrorKind::Usage);
                }
                _ => assert_eq!(
                    vm.resume(fiber, Value::Int(0)).unwrap(),
                    FiberState::Yielded
                ),
            }
            assert_eq!(total(program, fiber, 3, 4), Value::Int(3));
            assert_eq!(program.log.take(), "");
            program.vm.drop_fiber(fiber).unwrap();
            assert_eq!(program.log.take(), "~1");
        }
        program.vm.unload(&program.instance).unwrap();
    });
}

#[test]
fn values_that_own_and_exceptions_pass_between_plain_turns() {
    let turn = |value| format!("get 0 | {value} | resume | note");
    let turns = [
        "int 1", "int 2", "int 3", "object 4", "int 5", "int 6", "nil",
    ]
    .map(turn);
    let text = format!(
        "fn echo 1 1 | again: | get 0 | yield | dup | set 0 | jump_unless fail | jump again | fail: | object 7 | throw
        fn main 0 0 | .local i64 | spawn echo | set 0 | {} | return_all",
        turns.join("|")
    );
    with(&text, |program| {
        for _ in 0..3 {
            let trace = program.trace();
            assert!(trace.starts_with("1 2 3 #4 ~4 5 6"), "{trace}");
            assert!(trace.ends_with("=> threw #7"), "{trace}");
            program.log.take();
        }
    });
}

#[test]
fn a_callee_with_other_results_takes_the_place_of_one_that_is_awaited() {
    let text = "fn pair 0 2 | int 1 | yield | int 1 | yield | add | int 1 | yield | add | object 5 | return_any 2
        fn relay 0 1 | tail_any 0, pair
        fn outer 1 1 | again: | call relay | note | jump again
        fn main 0 1 | spawn outer | int 10 | int 2 | call total | return";
    with(&format!("{TREE} | {text}"), |program| {
        for _ in 0..3 {
            assert_eq!(program.trace(), "~5 6 ~5 6 ~5 6 => 10");
        }
    });
}
