//! Jumps, calls and returns that carry many values.

use vm_core::{Config, Engine};

use crate::on_every_engine;
use crate::plain::{call, start};

fn each(count: i32, line: impl Fn(i32) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Pushes 0, 1, 2 and so on, each plus the argument.
fn values(count: i32) -> String {
    each(count, |index| format!("get 0\n push_i32 {index}\n add"))
}

/// Folds the top `count` operands into one that depends on their order.
fn fold(count: i32) -> String {
    each(count - 1, |_| "push_i32 3\n mul\n add".into())
}

fn folded(operands: impl DoubleEndedIterator<Item = i32>) -> i32 {
    operands
        .rev()
        .reduce(|top, next| top.wrapping_mul(3).wrapping_add(next))
        .unwrap()
}

/// A table of jumps that each keep `width` values, and drop a different number beneath them. The
/// `n`th adds `n` to the top one, and goes on to where none is left beneath.
fn table(targets: i32, width: i32) -> String {
    let beneath = each(targets, |_| "push_f64 0.5".into());
    let labels: Vec<_> = (0..targets).map(|target| format!("to{target}")).collect();
    let landings = each(targets, |target| {
        format!("to{target}(height {target}, keep {width}):\n push_i32 {target}\n add\n jump end")
    });
    format!(
        ".function main (i32) -> (i32)\n{beneath}{} get 0\n pick [{}]\n{landings}end(height 0, keep {width}):\n{} return",
        values(width),
        labels.join(", "),
        fold(width),
    )
}

/// Passes `width` values through `calls` calls of a function that has as many returns.
fn chain(calls: i32, width: i32) -> String {
    let types = "i32 ".repeat(width as usize);
    let params = each(width, |index| format!("get {index}"));
    let returns = each(calls, |index| {
        format!("get 0\n jump_if next{index}\n return\nnext{index}:")
    });
    format!(
        ".function next ({types}) -> ({types})\n{params} push_i32 1\n add\n{returns} return\n\
         .function main (i32) -> (i32)\n{}{}{} return",
        values(width),
        "call next\n".repeat(calls as usize),
        fold(width),
    )
}

#[test]
fn values_arrive_in_order_on_both_sides_of_what_counts_as_many() {
    on_every_engine(|config| {
        for width in [2, 32, 33, 200] {
            let expected = |argument, added| {
                folded(
                    (0..width)
                        .map(|index| argument + index + if index == width - 1 { added } else { 0 }),
                )
            };
            for (text, is_table) in [(table(5, width), true), (chain(5, width), false)] {
                let (mut vm, main) = start(&config, &text);
                for argument in [0, 1, 4, 9] {
                    let added = if is_table { argument.min(4) } else { 5 };
                    assert_eq!(
                        call(&mut vm, main, argument).unwrap(),
                        expected(argument, added)
                    );
                }
            }
        }
    });
}

#[test]
fn machine_code_grows_with_their_number_plus_their_width() {
    if !Engine::Jit.is_available() {
        return;
    }
    for text in [table(3000, 1000), chain(3000, 1000)] {
        let (mut vm, main) = start(&Config::new().engine(Engine::Jit), &text);
        call(&mut vm, main, 1).unwrap();
        let bytes = vm.stats().machine_code_bytes;
        assert!(bytes < 300 * (3000 + 1000), "{bytes}");
    }
}
