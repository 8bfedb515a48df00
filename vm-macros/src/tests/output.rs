//! The generated code, as a person reads it.

use super::{input, table};
use crate::pipeline;

fn listing(text: &str) -> String {
    pipeline::expand(input(text))
        .unwrap_or_else(|errors| panic!("{errors:?}"))
        .listing
        .unwrap()
}

#[test]
fn inferred_types_are_handed_to_rustc() {
    let listing = listing(&table(
        "",
        "a: u64 -- u64, f32",
        "let mask = 0xff; (a & mask ^ SALT, 2.)",
    ));
    assert!(listing.contains("let mask = 0xff_u64;"), "{listing}");
    assert!(
        listing.contains("identity::<u64>(SALT)") && listing.contains("2.0_f32"),
        "{listing}"
    );
}

#[test]
fn a_listing_shows_the_emitters_as_written() {
    let listing = listing(&table(
        "",
        "a: i32, b: i32, c: bool -- i32",
        "if c { a } else { b }",
    ));
    let emitter = listing
        .split("fn emit_it")
        .nth(1)
        .unwrap()
        .split('}')
        .next()
        .unwrap();
    assert!(
        emitter.contains("e.select(") && !emitter.contains("e.branch("),
        "{emitter}"
    );
}

#[test]
fn an_arm_that_can_trap_is_not_run_for_a_select() {
    let listing = listing(&table(
        "",
        "a: u32, c: bool -- u32",
        "if c { load::<u32>(a, 0) } else { a }",
    ));
    let emitter = listing
        .split("fn emit_it")
        .nth(1)
        .unwrap()
        .split('}')
        .next()
        .unwrap();
    assert!(
        emitter.contains("e.branch(") && !emitter.contains("e.select("),
        "{emitter}"
    );
}

#[test]
fn documentation_stays_text() {
    let doc = "doc = '''\n*/ <b> [x] `a[0] < b`\n```\npanic!()\n```\n\n    panic!()\n'''";
    let listing = listing(&format!("{}{doc}", table("", "--", "() // ```")));
    let lines: Vec<_> = listing
        .lines()
        .map(str::trim)
        .skip_while(|line| *line != "pub enum Op {")
        .skip(1)
        .take(12)
        .collect();
    let expected = [
        r"/// */ \<b> \[x\] `a[0] < b`",
        r"/// \`\`\`",
        "/// panic!()",
        r"/// \`\`\`",
        "///",
        "/// panic!()",
        "///",
        "/// ````text",
        "/// it    (--)",
        "///",
        "/// () // ```",
        "/// ````",
    ];
    assert_eq!(lines, expected);
}
