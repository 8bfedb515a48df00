//! What follows from an opcode's semantics.

use super::{refused, table, with_op};
use crate::model::{Properties, Role, Tos};

#[test]
fn roles() {
    let rows = [
        ("i: local<T>", "-- T", "local(i)", Role::PushesLocal),
        ("i: local<u8>", "-- u8", "local(i)", Role::Computes),
        (
            "i: local<T>",
            "v: T --",
            "set_local(i, v)",
            Role::PopsToLocal,
        ),
        (
            "i: local<T>",
            "v: T --",
            "set_local(i, v);",
            Role::PopsToLocal,
        ),
        (
            "i: local<bool>",
            "v: bool --",
            "set_local(i, v)",
            Role::Computes,
        ),
        (
            "i: local<T>",
            "v: T -- T",
            "set_local(i, v); v",
            Role::CopiesToLocal,
        ),
        (
            "n: i8",
            "-- i64",
            "(n as i64).wrapping_mul(2)",
            Role::PushesConstant,
        ),
        ("", "-- Cell", "boxed(true)", Role::PushesConstant),
        ("", "-- Cell", "env()", Role::Computes),
        ("c: cell<u64>", "-- *mut u64", "c", Role::Computes),
        (
            "",
            "a: T, b: U -- U, T, U",
            "(b, a, b)",
            Role::Shuffles(vec![1, 0, 1]),
        ),
        ("", "_: T --", "()", Role::Shuffles(vec![])),
        ("", "a: bool -- bool", "a", Role::Computes),
        ("to: label", "--", "jump(to)", Role::Jumps),
        ("to: label", "--", "jump(to);", Role::Jumps),
        ("to: label", "_: i32 --", "jump(to)", Role::Computes),
    ];
    for (imm, stack, semantics, role) in rows {
        assert_eq!(
            with_op(imm, stack, semantics, |op| op.role.clone()),
            role,
            "{stack}: {semantics}"
        );
    }
}

#[test]
fn properties() {
    let two = "a: i32, b: i32 -- i32";
    let rows = [
        ("", two, "a.wrapping_add(b)", "FALLS_THROUGH | COMMUTES"),
        ("", two, "a.wrapping_sub(b)", "FALLS_THROUGH"),
        ("", two, "a.wrapping_add(a)", "FALLS_THROUGH"),
        ("", two, "a.wrapping_div(b)", "FALLS_THROUGH | TRAPS"),
        (
            "",
            two,
            "(a != b) as i32",
            "FALLS_THROUGH | COMMUTES | COMPARES",
        ),
        (
            "",
            "a: f64, b: f64 -- Cell",
            "boxed(a < b)",
            "FALLS_THROUGH | COMPARES",
        ),
        ("", two, "if a < b { a } else { b }", "FALLS_THROUGH"),
        (
            "",
            two,
            "host.quiet(a)",
            "FALLS_THROUGH | TRAPS | USES_HOST",
        ),
        (
            "",
            "a: Cell -- Cell",
            "host.busy(a)?",
            "FALLS_THROUGH | TRAPS | USES_HOST | SAFEPOINT",
        ),
        (
            "",
            "a: u64 -- i32",
            "unsafe { peek(a) }",
            "FALLS_THROUGH | UNSAFE",
        ),
        (
            "",
            "a: u32 -- u8",
            "load::<u8>(a, 0)",
            "FALLS_THROUGH | TRAPS | USES_MEMORY",
        ),
        (
            "l: label",
            "a: bool --",
            "if a { jump(l) } else { ret() }",
            "JUMPS | RETURNS",
        ),
        (
            "l: label",
            "a: u8 --",
            "match a { 0 => trap(\"no\"), _ => jump(l) }",
            "JUMPS | TRAPS",
        ),
        (
            "l: label",
            "a: u8 --",
            "for _ in 0..a { jump(l) }",
            "FALLS_THROUGH | JUMPS",
        ),
        (
            "l: label",
            "a: u8 --",
            "for _ in (0..a).rev() { jump(l) }",
            "FALLS_THROUGH | JUMPS | TRAPS",
        ),
        (
            "f: function",
            "w: params(f) -- results(f)",
            "call(f, w)",
            "FALLS_THROUGH | CALLS | TRAPS",
        ),
        (
            "i: local<i64>",
            "-- *mut i64",
            "local_address(i)",
            "FALLS_THROUGH | ADDRESSES_LOCAL",
        ),
    ];
    for (imm, stack, semantics, expected) in rows {
        let expected: Properties = bitflags::parser::from_str(expected).unwrap();
        assert_eq!(
            with_op(imm, stack, semantics, |op| op.properties),
            expected,
            "{semantics}"
        );
    }
}

#[test]
fn tos_states() {
    let rows = [
        ("u8", Tos::Itos),
        ("u64", Tos::Ltos),
        ("f32", Tos::Ftos),
        ("f64", Tos::Dtos),
        ("Cell", Tos::Atos),
        ("*mut u8", Tos::Atos),
    ];
    for (ty, tos) in rows {
        assert_eq!(
            with_op("", &format!("a: {ty} --"), "()", |op| (
                op.tos_in, op.tos_out
            )),
            (tos, Tos::Vtos)
        );
    }
}

#[test]
fn a_stub_names_the_first_expression_that_is_not_lowered() {
    let rows = [
        ("a.reverse_bits().isqrt()", "a.reverse_bits()"),
        ("outside(a)", "elsewhere(x)"),
        ("let text = \"x\"; text.len() as i32", "\"x\""),
        ("(a as f32 % 2.0) as i32", "a as f32 % 2.0"),
        ("assert!(a > 0); a", "assert!(a > 0)"),
        ("let r = elsewhere(a); r + 1", "elsewhere(a)"),
        ("(YES == NO) as i32", "YES == NO"),
        ("'b: {\n    break 'b a;\n}", "'b: { break 'b a; }"),
    ];
    for (semantics, reason) in rows {
        assert_eq!(
            with_op("", "a: i32 -- i32", semantics, |op| op
                .lowered
                .as_ref()
                .err()
                .cloned())
            .as_deref(),
            Some(reason)
        );
    }
}

#[test]
fn what_differs_between_builds_is_refused_in_a_stub_too() {
    for body in [
        "a + 1",
        "a * a",
        "-a",
        "a << a",
        "a.abs()",
        "{ let mut b = a; b -= 1; b }",
    ] {
        refused(
            &table("", "a: i32 -- i32", &format!("elsewhere({body})")),
            "panics in a debug build",
        );
    }
}

#[test]
fn an_intrinsic_is_never_hidden() {
    let rows = [
        (
            "assert!({ jump(l); true })",
            "`jump` can't be used inside a macro",
        ),
        (
            "wrap!(host.quiet(1))",
            "`host` can't be used inside a macro",
        ),
        ("wrap!(return)", "`return` can't be used inside a macro"),
        ("(|| jump(l))()", "a closure can't use `jump`"),
        (
            "let l = 3; jump(l)",
            "expected the name of a `label` immediate",
        ),
        ("let _ = &__site;", "belong to generated code"),
    ];
    for (semantics, message) in rows {
        let errors = super::errors(&table("l: label", "--", semantics));
        assert!(errors[0].contains(message), "{errors:?}");
    }
}

#[test]
fn each_way_out_of_machine_code_is_named_with_its_path() {
    let semantics = "if a < 0 { host.quiet(a) } else { match a { 7 => host.quiet(1), _ => a } }";
    let departures =
        |semantics| super::with_op("", "a: i32 -- i32", semantics, |op| op.departures.clone());
    assert_eq!(
        departures(semantics),
        [
            "it calls `host.quiet`, if `a < 0`",
            "it calls `host.quiet`, unless `a < 0`, and in the arm `7`"
        ]
    );
    assert_eq!(
        departures("if a == 1 { elsewhere(a) } else { a }"),
        ["`elsewhere(a)` is outside the lowered subset, so the row runs in Rust, if `a == 1`"]
    );
    assert!(departures("a").is_empty());
}
