//! What `tiered` compiles, and what it leaves to the interpreter.

use vm_core::{Config, Engine, Stats, Trap};

use crate::frames;
use crate::plain::{FIB, call, start};

/// Adds 3 to local 1, and makes a few primitives.
const STATEMENT: &str = "get 1\n push_i32 6\n push_i32 2\n div\n add\n act_quietly\n set 1\n";

/// Counts local 0 down, and adds 1 to local 1 each time.
fn counted_loop(label: &str, body: &str) -> String {
    format!(
        "{label}:\n {body} get 1\n push_i32 1\n add\n set 1\n get 0\n push_i32 1\n sub\n dup\n set 0\n jump_if {label}\n"
    )
}

fn run(config: &Config, body: &str, argument: i32) -> (i32, Stats) {
    let text = format!(".function main (i32) -> (i32)\n.local i32\n{body} get 1\n return");
    let (mut vm, main) = start(config, &text);
    (call(&mut vm, main, argument).unwrap(), vm.stats())
}

#[test]
fn one_hot_loop_does_not_compile_the_script_around_it() {
    let script = STATEMENT.repeat(10_000);
    let (result, stats) = run(
        &Config::new().engine(Engine::Tiered),
        &(script.clone() + &counted_loop("hot", "") + &script),
        200_000,
    );
    assert_eq!(result, 260_000);
    assert_eq!(
        (
            stats.functions_compiled,
            stats.loops_compiled,
            stats.loops_entered
        ),
        (0, 1, 1)
    );
    assert!(stats.machine_code_bytes < 1000, "{stats}");
}

#[test]
fn a_function_whose_compiling_would_double_the_memory_stays_interpreted() {
    let skipped = format!("get 0\n jump_if over\n{} over:\n", STATEMENT.repeat(40_000));
    let (result, stats) = run(
        &Config::new().engine(Engine::Tiered),
        &counted_loop("hot", &skipped),
        200_000,
    );
    assert_eq!((result, stats.machine_code_bytes), (200_000, 0));
}

#[test]
fn a_lower_threshold_asks_for_code_whatever_it_costs() {
    let (result, stats) = run(
        &Config::new().jit_threshold(0),
        &STATEMENT.repeat(40_000),
        0,
    );
    assert_eq!((result, stats.functions_compiled), (120_000, 1));
}

#[test]
fn a_loop_alone_hands_back_its_locals_operands_and_fuel() {
    let text = "
.function main (i32) -> (i32)
.local f32
    push_f64 10
    push_i32 0
again:
    get 0
    add
    push_f32 2.5
    set 1
    dup
    push_i32 1000
    swap
    less
    jump_if large
    get 0
    push_i32 1
    sub
    dup
    set 0
    jump_if again
    push_i32 -1
    mul
large:
    swap
    get 1
    scale
    round
    add
    return";
    for (argument, expected) in [(10, -55 + 25), (100, 1045 + 25)] {
        let outcomes = [Engine::Direct, Engine::Tiered].map(|engine| {
            let config = Config::new().engine(engine).fuel(10_000);
            let (mut vm, main) = start(&config.loop_threshold(2).compile_loops_alone(true), text);
            assert_eq!(call(&mut vm, main, argument).unwrap(), expected);
            (vm.fuel(), vm.stats().loops_compiled)
        });
        assert_eq!(outcomes, [(outcomes[0].0, 0), (outcomes[0].0, 1)]);
    }
}

#[test]
fn a_trap_in_a_loop_alone_has_its_backtrace() {
    let text = ".function main (i32) -> (i32)\nagain:\n get 0\n push_i32 1\n sub\n set 0\n push_i32 1\n get 0\n div\n pop\n jump again";
    let (mut vm, main) = start(
        &Config::new().loop_threshold(2).compile_loops_alone(true),
        text,
    );
    let error = call(&mut vm, main, 10).unwrap_err();
    assert_eq!(
        (error.trap(), frames(&error)),
        (Some(&Trap::message("division by zero")), vec![("main", 9)])
    );
    assert_eq!(vm.stats().loops_entered, 1);
}

#[test]
fn a_code_limit_is_reported_as_it_was_given() {
    for engine in [Engine::Subroutine, Engine::Jit] {
        let (mut vm, main) = start(&Config::new().engine(engine).code_limit(0), FIB);
        let error = call(&mut vm, main, 3).unwrap_err().to_string();
        assert!(
            error.ends_with("code memory is limited to 0 bytes"),
            "{error}"
        );
    }
    let (mut vm, main) = start(&Config::new().engine(Engine::Tiered).code_limit(0), FIB);
    assert_eq!(call(&mut vm, main, 20).unwrap(), 6765);
    assert_eq!(
        vm.stats().compile_failure.as_deref(),
        Some("code memory is limited to 0 bytes")
    );
}
