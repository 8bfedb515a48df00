//! Input past a limit is refused, and input within it does not overflow the stack.

use super::{errors, refused, table};

fn row(semantics: &str) -> String {
    table("", "a: i32 -- i32", semantics)
}

fn with_helpers(helpers: impl Iterator<Item = String>) -> String {
    row("a").replace(
        "fn boxed",
        &format!(
            "fn h0(x: i32) -> i32 {{ x }}\n{}\nfn boxed",
            helpers.collect::<String>()
        ),
    )
}

#[test]
fn the_size_of_the_file() {
    refused(
        &format!("{}#{}", row("a"), "x".repeat(1 << 20)),
        "a table is at most 1 MiB long",
    );
}

#[test]
fn the_number_of_opcodes() {
    let family = |axes: usize| {
        let name: String = (0..axes).map(|axis| format!("{{x{axis}}}")).collect();
        let each: String = (0..axes)
            .map(|axis| format!("each.x{axis} = ['a', 'b']\n"))
            .collect();
        format!("[machine]\nname = 'Test'\n[op.'op{name}']\n{each}stack = '--'\nsemantics = '()'")
    };
    assert_eq!(errors(&family(12)), [""; 0]);
    refused(&family(13), "at most 4096 opcodes");
    refused(&family(80), "at most 4096 opcodes");
}

#[test]
fn family_values_that_double() {
    let each: String = (1..60)
        .map(|n| format!("each.x{n} = ['{{x{0}}}{{x{0}}}']\n", n - 1))
        .collect();
    refused(
        &format!("{}each.x0 = ['a']\n{each}", row("{x59}")),
        "longer than 4 MiB",
    );
}

#[test]
fn nesting() {
    let brackets = |depth| format!("{}a{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(errors(&row(&brackets(32))), [""; 0]);
    refused(&row(&brackets(33)), "brackets nest at most 32 deep");
    refused(&row(&brackets(100_000)), "brackets nest at most 32 deep");
    assert_eq!(errors(&row(&format!("{}a", "!".repeat(127)))), [""; 0]);
    refused(
        &row(&format!("{}a", "!".repeat(4000))),
        "expressions nest at most 128 deep",
    );
    refused(
        &row(&format!("a{}", "^a".repeat(2000))),
        "expressions nest at most 128 deep",
    );
    refused(
        &row(&format!("{}a", "!".repeat(100_000))),
        "longer than 4096 tokens",
    );
    assert_eq!(
        errors(&row(&format!("let _: {}u8; a", "&".repeat(4000)))),
        [""; 0]
    );
}

#[test]
fn types_that_double() {
    let semantics = format!("let x = a; {} a", "let x = (x, x);".repeat(200));
    assert_eq!(errors(&row(&semantics)), [""; 0]);
}

#[test]
fn helpers_that_double_or_chain() {
    let doubling = (1..16).map(|n| format!("fn h{n}(x: i32) -> i32 {{ h{0}(h{0}(x)) }}", n - 1));
    refused(&with_helpers(doubling), "has more than 10000 expressions");
    let chain =
        |length| (1..=length).map(|n| format!("fn h{n}(x: i32) -> i32 {{ h{}(x) }}", n - 1));
    assert_eq!(errors(&with_helpers(chain(16))), [""; 0]);
    refused(&with_helpers(chain(17)), "more than 16 deep");
}

#[test]
fn only_the_first_hundred_mistakes_are_shown() {
    let rows: String = (0..3000)
        .map(|n| format!("[op.op{n}]\nstack = '--'\nsemantics = 'quicken(po{n})'\n"))
        .collect();
    let errors = errors(&format!("{}{rows}", row("a")));
    assert_eq!(
        (errors.len(), &*errors[100]),
        (101, "test.toml: 2900 more mistakes")
    );
}

/// A table with this many enums that can own, and this row.
fn with_enums(count: usize, row: &str) -> String {
    let declare = |n| format!("[type.E{n}]\nvariants = 'A, B(Box<u8>)'\ndefault = 'E{n}::A'\n");
    let enums: String = (0..count).map(declare).collect();
    format!("[machine]\nname = 'Test'\n{enums}{row}")
}

const NOTHING: &str = "[op.nothing]\nstack = '--'\nsemantics = '()'";

#[test]
fn the_number_of_variants() {
    let table = |plain: usize, owning: usize| {
        let plain = (1..plain).map(|n| format!("P{n}(i32), "));
        let owning = (1..owning).map(|n| format!("O{n}(Box<u8>), "));
        let more: String = plain.chain(owning).collect();
        with_enums(1, NOTHING).replace("'A, ", &format!("'A, {more}"))
    };
    assert_eq!(errors(&table(128, 128)), [""; 0]);
    refused(&table(129, 1), "at most 128 variants");
    refused(&table(1, 129), "at most 128 variants");
}

#[test]
fn an_enum_counts_as_two_types() {
    assert_eq!(errors(&with_enums(127, NOTHING)), [""; 0]);
    refused(&with_enums(128, NOTHING), "at most 255 value types");
}

#[test]
fn the_number_of_opcodes_with_their_instances() {
    let names = Vec::from_iter((0..260).map(|n| format!("'drop{n}'"))).join(", ");
    let row = format!("[op.'{{x}}']\neach.x = [{names}]\nstack = '_: T --'\nsemantics = '()'");
    refused(&with_enums(64, &row), "more than 16384 opcodes");
}
