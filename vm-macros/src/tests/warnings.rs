//! What builds, with a warning. `tests/ui/warnings.rs` shows that rustc prints them.

use std::path::Path;

use super::{input, table, with_model};
use crate::emit::Profile;
use crate::pipeline::Input;

/// The marked code of each warning.
fn unreachable(table: &str) -> Vec<String> {
    let marked = |warning: &String| {
        let lines: Vec<_> = warning.lines().collect();
        assert!(lines[0].ends_with("this code never runs"), "{warning}");
        let pairs = lines[2].chars().zip(lines[3].chars());
        pairs
            .filter_map(|(code, mark)| (mark == '^').then_some(code))
            .collect()
    };
    with_model(input(table), |model| {
        model.warnings.iter().map(marked).collect()
    })
}

fn row(semantics: &str) -> String {
    let row = table(
        "f: function, l: label",
        "w: params(f), a: i32 -- results(f)",
        semantics,
    );
    row.replace(
        "[helpers]",
        "fail = { signature = '() -> Result<!>' }\n[helpers]",
    )
}

#[test]
fn code_after_the_end_of_a_path_is_marked() {
    for (semantics, code) in [
        ("call(f, w); host.quiet(a);", "host.quiet(a);"),
        ("let r = call_dynamic(f, w); r", "r"),
        ("if a > 0 { jump(l); host.quiet(1); }", "host.quiet(1);"),
        (
            "if a > 0 { ret(a) } else { trap(\"no\") }; jump(l)",
            "jump(l)",
        ),
        ("host.fail()?; jump(l)", "jump(l)"),
        ("for _ in 0..a { jump(l); work(); }", "work();"),
        ("host.quiet(call(f, w));", "host.quiet(call(f, w))"),
        ("work((call(f, w)));", "work((call(f, w)))"),
        ("if call(f, w) { jump(l) }", "if call(f, w) { jump(l) }"),
    ] {
        assert_eq!(unreachable(&row(semantics)), [code], "{semantics}");
    }
    let helper = row("()").replace("{ elsewhere(x) }", "{ return 1; x }");
    assert_eq!(unreachable(&helper), ["x"]);
}

#[test]
fn code_that_some_path_reaches_is_not() {
    for semantics in [
        "call(f, w);;",
        "unsafe { (call(f, w)) }",
        "if a > 0 { call(f, w) } jump(l)",
        "let Some(b) = a.checked_add(1) else { trap(\"no\") }; ret(b)",
        "let b = match a { 0 => jump(l), _ => a }; ret(b)",
        "_ = a > 0 || trap(\"no\"); jump(l)",
        "while a > 0 { jump(l) } work()",
    ] {
        assert_eq!(unreachable(&row(semantics)), [""; 0], "{semantics}");
    }
    let composed =
        "[op.both]\ncompose = ['push', 'it']\n[op.push]\nstack = '-- i32'\nsemantics = '1'";
    assert_eq!(
        unreachable(&(table("", "a: i32 --", "ret(a)") + composed)),
        [""; 0]
    );
}

#[test]
fn a_profile_that_does_not_fit_is_a_warning() {
    let table = table("", "--", "()");
    let problem = |overrides| {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR"));
        with_model(
            Input {
                directory,
                overrides,
                ..input(&table)
            },
            |model| {
                let profile = Profile::read(model);
                (profile.exists, profile.problem.unwrap())
            },
        )
    };
    for (overrides, exists, expected) in [
        (
            "profile=absent.profile",
            false,
            "`absent.profile` can't be read",
        ),
        (
            "profile=Cargo.toml",
            true,
            "does not start with `opforge profile 1`",
        ),
        (
            "profile=tests/interpreters/rig.profile",
            true,
            "stale at line 2: it is of the machine \"Rig\"",
        ),
    ] {
        let (found, problem) = problem(overrides);
        assert!(found == exists && problem.contains(expected), "{problem}");
    }
}
