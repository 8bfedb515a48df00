//! Rows that wait in place, and all that makes them leave it to the driver after all.

use vm_core::FiberState;

use crate::common::frames;
use crate::machine::{Value, check, with};

/// `down` goes `depth` calls deep through `step`, which leaves the next call's result, and runs `bottom`.
fn descend(step: &str, depth: u32, bottom: &str) -> String {
    format!(
        "fn pair 2 1 | get 1 | call down @3 | return
         fn down 1 1 | int 0 | get 0 | less | jump_unless bottom
         get 0 | {step} | add | return | bottom: | {bottom} | return
         fn main 0 2 | object 1 | int {depth} | call down @1 | return_all"
    )
}

const STEPS: [&str; 2] = [
    "nil | get 0 | int -1 | add | add_or_call pair @2",
    "spawn down | get 0 | int -1 | add | resume @2",
];

#[test]
fn rows_wait_within_each_other_to_any_depth() {
    for step in STEPS {
        check(&descend(step, 3, "int 0"), "~1 => #1 6");
        check(&descend(step, 200, "int 0"), "~1 => #1 20100");
    }
}

#[test]
fn an_exception_passes_rows_that_wait() {
    for (step, offsets) in STEPS
        .into_iter()
        .zip([&[4, 3, 2, 3, 2, 1][..], &[4, 2, 2, 1]])
    {
        with(&descend(step, 2, "int 7 | throw @4"), |program| {
            for _ in 0..3 {
                let error = program.call("main", vec![]).unwrap_err();
                assert!(frames(&error).iter().map(|frame| &frame.1).eq(offsets));
                assert_eq!(
                    (program.vm.take_exception(&error), program.log.take()),
                    (Some(Value::Int(7)), "~1".into())
                );
            }
        });
    }
}

#[test]
fn the_whole_call_waits_beneath_rows_that_do() {
    for step in STEPS {
        with(&descend(step, 40, "word 1 | read | box"), |program| {
            let (main, vm) = (program.entry("main"), &mut program.vm);
            for _ in 0..3 {
                let fiber = vm.spawn(main).unwrap();
                assert_eq!(vm.resume(fiber, ()).unwrap(), FiberState::Waiting);
                assert_eq!(vm.resume(fiber, 1000).unwrap(), FiberState::Finished);
                assert_eq!(
                    vm.take_values::<(Value, Value)>(fiber).unwrap().1,
                    Value::Int(1820)
                );
            }
        });
    }
}

#[test]
fn a_fiber_suspends_beneath_a_row_that_waits() {
    let text = "fn pass 2 1 | get 0 | yield | return
        fn body 1 1 | again: | get 0 | object 1 | nil | add_or_call pass | add | tee 0 | yield | drop | jump again
        fn main 0 1 | spawn body | dup | int 1 | resume | note | dup | int 2 | resume | note
        dup | nil | resume | note | int 4 | resume | return";
    check(text, "#1 ~1 3 #1 ~1 => 7");
}
