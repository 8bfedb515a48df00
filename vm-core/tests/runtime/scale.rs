//! Very large functions and units. Each takes minutes rather than moments if a pass is quadratic.

use std::fmt::Write;

use crate::on_every_engine;
use crate::plain::{call, unit, vm};

const SIZE: i32 = 40_000;

fn repeat(count: i32, mut line: impl FnMut(i32) -> String) -> String {
    (0..count).fold(String::new(), |mut text, nth| {
        writeln!(text, "{}", line(nth)).unwrap();
        text
    })
}

/// `body` is that of a function from i32 to i32.
fn check(body: &str, argument: i32, result: i32) {
    let unit = unit(&format!(".function main (i32) -> (i32)\n{body}"));
    on_every_engine(|config| {
        let mut vm = vm(&config);
        let main = vm.load(&unit).unwrap().find("main").unwrap();
        for _ in 0..2 {
            assert_eq!(call(&mut vm, main, argument).unwrap(), result);
        }
    });
}

#[test]
fn a_straight_line() {
    check(
        &format!(
            "get 0\n{}return",
            repeat(5 * SIZE, |_| "get 0\n add".into())
        ),
        3,
        15 * SIZE + 3,
    );
}

#[test]
fn locals_across_blocks() {
    let locals = repeat(SIZE, |_| ".local i32".into());
    let blocks = repeat(SIZE, |n| {
        format!(
            "get 0\n set {}\n get 0\n jump_if next{n}\n push_i32 9\n set 0\n next{n}:",
            n + 1
        )
    });
    let sum = repeat(SIZE, |n| format!("get {}\n add", n + 1));
    check(
        &format!("{locals}{blocks}push_i32 0\n{sum}return"),
        2,
        2 * SIZE,
    );
}

#[test]
fn nested_loops() {
    let heads = repeat(SIZE, |n| {
        format!("head{n}:\n get 1\n push_i32 1\n add\n set 1")
    });
    let tails = repeat(SIZE, |n| format!("get 0\n jump_if head{}", SIZE - 1 - n));
    check(
        &format!(".local i32\n{heads}{tails}get 1\n return"),
        0,
        SIZE,
    );
}

#[test]
fn a_table_of_distinct_targets() {
    let labels: Vec<_> = (0..SIZE).map(|n| format!("case{n}")).collect();
    let cases = repeat(SIZE, |n| format!("case{n}:\n push_i32 {}\n return", 2 * n));
    check(
        &format!("get 0\n pick [{}]\n{cases}", labels.join(", ")),
        SIZE - 2,
        2 * SIZE - 4,
    );
}

#[test]
fn a_deep_stack_across_blocks_and_local_writes() {
    let pushes = repeat(SIZE, |n| {
        format!("get 0\n get 0\n jump_if next{n}\n push_i32 1\n set 0\n next{n}:")
    });
    check(
        &format!(
            "push_i32 0\n{pushes}{}return",
            repeat(SIZE, |_| "add".into())
        ),
        0,
        SIZE - 1,
    );
}

#[test]
fn many_functions() {
    let callees = repeat(SIZE, |n| {
        format!(".function f{n} (i32) -> (i32)\n get 0\n push_i32 1\n add\n return")
    });
    check(
        &format!(
            "get 0\n{}return\n{callees}",
            repeat(SIZE, |n| format!("call f{n}"))
        ),
        5,
        SIZE + 5,
    );
}
