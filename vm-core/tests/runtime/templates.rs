//! What sets `template`, `subroutine` and `inline` apart, as their statistics show it.

use vm_core::{Config, Engine, ErrorKind, Stats};

use crate::plain::{SUM, call, load, start};

fn on(engine: Engine) -> Config {
    Config::new().engine(engine).count_dispatches(true)
}

fn inline(threshold: u32) -> Config {
    on(Engine::Inline).jit_threshold(threshold)
}

#[track_caller]
fn stats_of(config: &Config, text: &str, argument: i32, expected: i32) -> Stats {
    let (mut vm, main) = start(config, text);
    assert_eq!(call(&mut vm, main, argument).unwrap(), expected);
    vm.stats()
}

/// Functions `f0`, `f1` and so on, which differ only in the number that they add.
fn adders(count: i32) -> String {
    let adder =
        |n| format!(".function f{n} (i32) -> (i32)\n get 0\n push_i32 {n}\n add\n return\n");
    (0..count).map(adder).collect()
}

#[test]
fn template_and_subroutine_dispatch_once_for_each_instruction() {
    for engine in [Engine::Token, Engine::Template, Engine::Subroutine] {
        let stats = stats_of(&on(engine), SUM, 100, 5050);
        assert_eq!(stats.dispatches, Some(1002), "{engine}");
    }
}

#[test]
fn only_subroutine_needs_machine_code_for_each_function() {
    for (engine, grows) in [(Engine::Template, false), (Engine::Subroutine, true)] {
        let (mut vm, instance) = load(&on(engine), &adders(2));
        let sizes = ["f0", "f1"].map(|name| {
            call(&mut vm, instance.find(name).unwrap(), 0).unwrap();
            vm.stats().machine_code_bytes
        });
        assert!(sizes[0] > 0, "{engine}");
        assert_eq!(sizes[1] > sizes[0], grows, "{engine}");
    }
}

#[test]
fn inline_copies_a_block_once_it_has_run_as_often_as_the_threshold() {
    let copied_and_dispatched = |threshold| {
        let stats = stats_of(&inline(threshold), SUM, 100, 5050);
        (stats.sequences_copied, stats.dispatches.unwrap())
    };
    assert_eq!(copied_and_dispatched(100), (0, 1002));
    assert_eq!(copied_and_dispatched(7), (1, 71));
    assert_eq!(copied_and_dispatched(0), (1, 1));
}

#[test]
fn a_sequence_spans_the_blocks_that_have_run_and_is_entered_at_its_joins() {
    // `rare` runs on every 16th turn, so it is left out at first, and jumps into the sequence.
    let text = ".function main (i32) -> (i32)\n .local i32\n .local i32
        again:\n get 2\n push_i32 15\n less\n jump_if usual\n jump rare
        usual:\n get 2\n push_i32 1\n add\n set 2
        next:\n get 0\n push_i32 1\n sub\n dup\n set 0\n jump_if again\n get 1\n return
        rare:\n push_i32 0\n set 2\n get 1\n push_i32 1\n add\n set 1\n jump next";
    let [short, long] = [160, 320].map(|turns| stats_of(&inline(3), text, turns, turns / 16));
    assert_eq!(long.sequences_copied, 2);
    assert_eq!(long.dispatches.unwrap() - short.dispatches.unwrap(), 2 * 10);
}

#[test]
fn a_stub_ends_a_sequence_and_the_code_after_it_is_copied() {
    let text = SUM.replacen("get 0", "get 0\n digits", 1);
    let [short, long] =
        [(5, 5), (9, 9)].map(|(turns, sum)| stats_of(&inline(0), &text, turns, sum));
    assert_eq!(long.dispatches.unwrap() - short.dispatches.unwrap(), 2 * 4);
}

#[test]
fn an_instruction_quickens_before_or_after_it_is_copied() {
    let text = SUM.replacen("get 0", "first", 1);
    for config in [inline(0), inline(1), on(Engine::Subroutine)] {
        let stats = stats_of(&config, &text, 10, 1 + 9 * 2);
        assert_eq!(stats.instructions_quickened, 1);
    }
}

#[test]
fn equal_sequences_share_a_copy_even_when_code_memory_is_full() {
    let long = " push_i32 3\n mul\n".repeat(2000);
    let text = format!(
        ".function long (i32) -> (i32)\n get 0\n{long} return\n{}",
        adders(5)
    );
    let (mut vm, instance) = load(&inline(0).code_limit(4 << 10), &text);
    let mut run = |name: &str| call(&mut vm, instance.find(name).unwrap(), 1).unwrap();
    assert_eq!(run("f0"), 1);
    assert_eq!(run("long"), 3i32.wrapping_pow(2000));
    assert_eq!(["f1", "f2", "f3", "f4"].map(run), [2, 3, 4, 5]);
    let stats = vm.stats();
    assert_eq!((stats.sequences_copied, stats.sequences_shared), (1, 4));
    assert_eq!(stats.dispatches, Some(5 + 4002));
}

#[test]
fn with_no_code_memory_only_subroutine_fails() {
    let text = format!(
        ".function main (i32) -> (i32)\n get 0\n{} return",
        " dup\n pop\n".repeat(500)
    );
    for config in [on(Engine::Template), inline(0)] {
        assert_eq!(
            stats_of(&config.code_limit(0), &text, 7, 7).dispatches,
            Some(1002)
        );
    }
    let (mut vm, main) = start(&on(Engine::Subroutine).code_limit(0), &text);
    assert_eq!(call(&mut vm, main, 7).unwrap_err().kind(), ErrorKind::Limit);
}
