//! Enums in frames: what is dropped, and when.

use std::rc::Rc;

use vm_core::{Config, ErrorKind, Unit, Vm};

use crate::common::panic_of;
use crate::machine::{Control, Op, Runtime, Value, assemble, check, with};

#[test]
fn rows_compute_with_each_variant() {
    check(
        "fn main 0 4 | int 2 | int 40 | add | float 0.5 | double | text 1 | text 2 | add | text 3 | text 3 | equal | return_all",
        "=> 42 1.0 '12' true",
    );
    check(
        "fn main 0 1 | int 1 | float 1 | add | return",
        "=> not addable",
    );
    check(
        "fn main 0 2 | text 5 | text 10 | less | int 3 | int 3 | equal | return_all",
        "=> true true",
    );
}

#[test]
fn a_local_changes_its_variant_in_a_loop() {
    let text = "fn main 0 1 | .local Value, Value | int 0 | set 0
        again: | get 0 | int 3 | less | jump_unless done
        get 1 | note | object 7 | set 1 | get 1 | note | get 0 | set 1
        get 0 | int 1 | add | set 0 | jump again
        done: | get 0 | return";
    check(text, "nil #7 ~7 0 #7 ~7 1 #7 ~7 => 3");
}

#[test]
fn a_return_drops_operands_then_locals_then_the_environment() {
    let text = "fn inner 1 1 | .local Value | object 2 | set 1 | object 3 | object 4 | env | note | int 9 | return
        fn main 0 1 | object 1 | object 5 | call_with inner | dup | note | return";
    check(text, "#5 ~4 ~3 ~2 ~1 ~5 9 => 9");
}

#[test]
fn a_value_that_is_pushed_outlives_its_local() {
    check(
        "fn main 0 0 | .local Value | object 1 | set 0 | get 0 | object 2 | tee 0 | note | note | int 0 | note | return_all",
        "#2 #1 ~1 0 ~2 =>",
    );
    check(
        "fn main 0 1 | .local Value | object 1 | set 0 | get 0 | get 0 | add | set 0 | get 0 | set 0 | get 0 | return",
        "~1 => #1",
    );
}

#[test]
fn rows_with_type_variables_move_enums_and_words() {
    check(
        "fn main 0 1 | word 5 | object 1 | dup | drop | swap | box | swap | note | return",
        "#1 ~1 => 5",
    );
}

#[test]
fn a_jump_drops_what_its_label_does_not_keep() {
    check(
        "fn main 0 0 | object 1 | object 2 | object 3 | object 4 | jump out | out(height 1, keep 1): | note | note | return_all",
        "~3 ~2 #4 ~4 #1 ~1 =>",
    );
    check(
        "fn main 0 0 | .local Value | object 1 | set 0 | get 0 | or kept | nil | kept: | nil | set 0 | note | return_all",
        "#1 ~1 =>",
    );
    check(
        "fn main 0 0 | object 1 | object 2 | or out | nil | jump out | out(height 0, keep 1): | note | return_all",
        "~1 #2 ~2 =>",
    );
}

#[test]
fn a_window_is_dropped_unless_it_is_passed_on() {
    check(
        "fn main 0 0 | object 1 | object 2 | object 3 | first 3 | note | return_all",
        "~3 ~2 #1 ~1 =>",
    );
    check(
        "fn main 0 1 | object 1 | first 0 | return",
        "~1 => window index out of range",
    );
    check(
        "fn main 0 0 | object 1 | object 2 | object 3 | reverse 3, 1 | note | return_all",
        "~1 ~2 #3 ~3 =>",
    );
    check(
        "fn main 0 0 | object 1 | reverse 1, 3 | note | note | note | return_all",
        "#1 ~1 nil nil =>",
    );
    check(
        "fn main 0 1 | object 1 | object 2 | call_value 1 | return",
        "~2 ~1 => not a function",
    );
}

#[test]
fn a_trap_drops_every_frame_innermost_first() {
    let text = "fn inner 1 1 | get 0 | object 3 | trap
        fn main 0 1 | .local Value | object 0 | set 0 | get 0 | object 1 | object 2 | call inner | return";
    check(text, "~3 ~2 ~1 ~0 => stop");
}

#[test]
fn a_panic_in_a_row_or_a_destructor_drops_everything_once() {
    let cases = [
        ("object 2 | panic | return", "the row panics", "~2 ~1 ~0"),
        (
            "object -1 | drop | nil | return",
            "the destructor panics",
            "~-1 ~1 ~0",
        ),
        (
            "object -1 | object 2 | less | return",
            "the destructor panics",
            "~-1 ~2 ~1 ~0",
        ),
        (
            "object -1 | nil | return",
            "the destructor panics",
            "~-1 ~1 ~0",
        ),
    ];
    for (end, message, drops) in cases {
        with(
            &format!("fn main 0 1 | .local Value | object 0 | set 0 | object 1 | {end}"),
            |program| {
                for _ in 0..3 {
                    assert_eq!(panic_of(|| program.trace()), message);
                    assert_eq!(program.log.take(), drops);
                }
            },
        );
    }
}

#[test]
fn typed_calls_move_enums_both_ways() {
    with(
        ".function pick (i32, Value, Value) -> (Value, i32, Value) | get 2 | get 0 | env | return_all",
        |program| {
            let (pick, text) = (program.entry("pick"), Rc::new(String::from("kept")));
            let [first, env] = [1, 2].map(|id| program.vm.host().new_object(id));
            let results: (Value, i32, Value) = program
                .vm
                .call_with_env(pick, env.clone(), (7, first, Value::Text(Rc::clone(&text))))
                .unwrap();
            assert_eq!(results, (Value::Text(Rc::clone(&text)), 7, env.clone()));
            assert_eq!(
                (program.log.take().as_str(), Rc::strong_count(&text)),
                ("~1", 2)
            );
        },
    );
}

#[test]
fn no_bits_stand_for_an_enum() {
    with(
        "fn takes 1 0 | return_all | fn gives 0 1 | object 1 | return",
        |program| {
            let (takes, gives) = (program.entry("takes"), program.entry("gives"));
            let errors = [
                program.vm.call_words(takes, &[0x80, 8], &mut []),
                program.vm.call_words(takes, &[0x80], &mut []),
                program.vm.call_words(gives, &[], &mut [0; 2]),
                program.vm.call::<(u64, u64), ()>(takes, (0x80, 8)),
            ];
            assert_eq!(
                errors.map(|result| result.unwrap_err().kind()),
                [ErrorKind::Usage; 4]
            );
        },
    );
    let error =
        Unit::<Control>::assemble(".function f (Value) -> (Value) \n get 0 \n box \n return")
            .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
}

#[test]
fn an_enum_is_a_tag_and_a_payload() {
    assert_eq!(size_of::<Value>(), 16);
    let variants = <Control as vm_core::Machine>::SPEC
        .as_enum(Control::VALUE)
        .unwrap()
        .variants;
    assert!(
        variants
            .iter()
            .map(|variant| variant.tag)
            .eq([0, 1, 2, 3, 4, 128, 129])
    );
    assert!(Op::Add.spec().stub.is_none() && Op::Equal.spec().stub.is_none());
}

#[test]
fn a_trace_names_variants() {
    let lines = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = std::sync::Arc::clone(&lines);
    let config = Config::new().on_step(move |step| {
        seen.lock().unwrap().push(step.to_string());
        Ok(())
    });
    let mut vm = Vm::<Control>::new(Runtime::default(), &config).unwrap();
    let main = vm
        .load(&assemble("fn main 0 1 | nil | int 10 | return"))
        .unwrap()
        .find("main")
        .unwrap();
    assert_eq!(vm.call::<(), Value>(main, ()).unwrap(), Value::Int(10));
    assert!(lines.lock().unwrap()[2].ends_with("[Nil, Int(0xa)]"));
}

#[test]
fn an_inlined_callee_drops_what_it_owns_also_after_an_exit_or_a_throw() {
    let text = "fn second 2 1 | .local Value | object 3 | set 2 | get 1 | jump_unless fail | get 1 | get 1 | add | return
        fail: | get 0 | throw
        fn through 1 1 | object 2 | get 0 | call second | return
        fn main 1 1 | object 1 | get 0 | call through | note | note | nil | return";
    let cases = [
        (Value::Int(4), "~3 ~2 8 #1 ~1"),
        (Value::Float(0.25), "~3 ~2 0.5 #1 ~1"),
        (Value::Nil, "~3 ~1 ~2"),
    ];
    let mut inlined = 0;
    with(text, |program| {
        for (argument, expected) in &cases {
            for _ in 0..8 {
                let outcome = program.call("main", vec![argument.clone()]);
                let thrown = outcome
                    .err()
                    .map(|it| program.vm.take_exception::<Value>(&it).unwrap());
                assert_eq!(thrown.is_some(), *argument == Value::Nil);
                drop(thrown);
                assert_eq!(program.log.take(), *expected);
            }
        }
        inlined = inlined.max(program.vm.stats().calls_inlined);
    });
    assert_eq!(inlined >= 2, vm_core::Engine::Jit.is_available());
}
