//! Tables as editors save them, and as slips leave them.

use super::{errors, input, refused, table, with_model};
use crate::pipeline::{self, Input};

const CLEAN: &str = "[machine]\nname = \"Test\"\n\n[op.half]\ndoc = \"Moitié.\"\nstack = \"é: u32 -- u32\"\nsemantics = '''\n  let moitié = é >> 1; // “half”\n  moitié\n'''\n";

fn code(text: &str) -> String {
    pipeline::expand(input(text))
        .unwrap_or_else(|errors| panic!("{errors:?}"))
        .code
}

#[test]
fn a_byte_order_mark_and_line_endings_change_nothing() {
    let saved = format!("\u{feff}{}", CLEAN.trim_end().replace('\n', "\r\n"));
    assert_eq!(code(&saved), code(CLEAN));
    assert_eq!(code(&CLEAN.replace("name = ", "\tname\t=\t")), code(CLEAN));
}

#[test]
fn a_column_counts_characters() {
    let saved = format!(
        "\u{feff}{}",
        CLEAN
            .replace("é >> 1", "é >> 1 ^ zéro")
            .replace('\n', "\r\n")
    );
    assert_eq!(errors(&saved), ["test.toml:8:25: unknown name `zéro`"]);
}

#[test]
fn a_place_is_found_past_escapes_and_family_values() {
    let row = "[op.'a{n}']\neach.n = ['1', '22222']\nstack = '-- i32'\nsemantics = \"\\t\\u0020{n} ^ nope\"";
    assert_eq!(
        errors(&format!("[machine]\nname = 'Test'\n{row}")),
        ["test.toml:6:28: unknown name `nope`"]
    );
}

#[test]
fn pasted_characters_are_named_wherever_they_are() {
    refused(
        &CLEAN.replace("name = ", "name\u{a0}= "),
        "2:5: found a non-breaking space (U+00A0)",
    );
    refused(
        &CLEAN.replace("\"Test\"", "“Test”"),
        "2:8: found a curly quote (U+201C)",
    );
    refused(
        &CLEAN.replace("u32 --", "u32 —"),
        "6:17: found a long dash (U+2014)",
    );
    refused(
        &CLEAN.replace("é >> 1", "é\u{a0}>> 1"),
        "8:17: found a non-breaking space (U+00A0)",
    );
    refused(
        &CLEAN.replace("\"Test\"", "\"Test\u{a0}\""),
        "2:13: found a non-breaking space (U+00A0)",
    );
}

#[test]
fn the_environment_overrides_engine_options() {
    let text = CLEAN.replace("[op", "tos-depth = 0\n[op");
    assert_eq!(with_model(input(&text), |model| model.options.tos_depth), 0);
    assert_eq!(
        with_model(
            Input {
                overrides: "predict=false, tos-depth=2",
                ..input(&text)
            },
            |model| model.options.tos_depth
        ),
        2
    );
    for (overrides, message) in [
        ("tos-dept=1", "unknown OPFORGE_OPTIONS key `tos-dept`"),
        ("tos-depth=9", "in OPFORGE_OPTIONS, `tos-depth` must be"),
    ] {
        let errors = pipeline::expand(Input {
            overrides,
            ..input(&text)
        })
        .err()
        .unwrap();
        assert!(errors[0].contains(message), "{errors:?}");
    }
}

/// Whatever is cut from a table, the result is Rust or errors with places.
#[test]
fn no_slip_makes_the_macro_panic() {
    let semantics = "let (x, mut y) = (w[0], 1.5); y *= 2.0; if let Some(z) = x.checked_add(-3) { jump(l) } match n { 0..=3 => ret(y), _ => host.busy(env())? }";
    let whole = table("l: label, n: u8", "w: [i32; n + 1] -- Cell", semantics);
    assert_eq!(errors(&whole), [""; 0]);
    for (start, length) in (0..whole.len()).flat_map(|start| [(start, 1), (start, 7)]) {
        let text = format!(
            "{}{}",
            &whole[..start],
            whole.get(start + length..).unwrap_or_default()
        );
        match pipeline::expand(Input {
            wants_listing: false,
            ..input(&text)
        }) {
            Ok(expansion) => assert!(syn::parse_file(&expansion.code).is_ok(), "{text}"),
            Err(errors) => assert!(
                !errors.is_empty() && errors.iter().all(|error| error.starts_with("test.toml:")),
                "{text}"
            ),
        }
    }
}

#[test]
fn other_notations_are_named() {
    refused(&table("", "( a b -- c )", "a"), "has no parentheses");
    refused(&table("", "a b -- c", "a"), "expected `,`");
    let sound = table("", "--", "()");
    refused(
        &sound.replace("\"(x: i32)", "\"fn(x: i32)"),
        "starts with `(`",
    );
}

/// The help of a table's only error, which must be about a name.
fn why_no_name(text: &str) -> String {
    let errors = pipeline::expand(input(text)).err().unwrap();
    assert!(
        errors.len() == 1 && errors[0].contains("can't be a name"),
        "{errors:#?}"
    );
    errors[0].split_once("help: ").unwrap().1.to_owned()
}

#[test]
fn a_name_that_rust_refuses_is_explained_in_every_section() {
    let sound = table("", "--", "()");
    for (name, reason) in [
        ("self", "Rust reserves `self`"),
        ("Self", "Rust reserves `Self`"),
        ("crate", "Rust reserves `crate`"),
        ("super", "Rust reserves `super`"),
        ("2nd", "starts with a letter"),
        ("top-value", "can't hold `-`"),
        ("i32.add", "can't hold `.`"),
    ] {
        for text in [
            sound.replace("\"Test\"", &format!("'{name}'")),
            sound.replace("op.it", &format!("op.'{name}'")),
            sound.replace("YES =", &format!("'{name}' = 'u8'\nYES =")),
            sound.replace("quiet =", &format!("'{name}' =")),
            sound.replace("\"(x: i32)", &format!("\"({name}: i32)")),
            format!("{sound}[type.'{name}']\ndefault = '0'"),
            format!("{sound}[pool.'{name}']"),
            format!("{sound}[layout.'{name}']"),
            format!("{sound}[layout.Pair]\n'{name}' = 'u8'"),
            format!("{sound}[host.fields]\n'{name}' = 'u8'"),
            table(&format!("{name}: i32"), "--", "()"),
            table("", &format!("a: i32, {name}: i32 --"), "()"),
        ] {
            assert!(why_no_name(&text).contains(reason), "{text}");
        }
    }
    for (name, reason) in [
        ("", "can't be empty"),
        ("_", "Rust reserves `_`"),
        ("self_", "Rust reserves `Self`"),
        ("__x", "belong to generated code"),
        ("r#fn", "leave out the `r#`"),
        ("x²", "can't hold `²`"),
    ] {
        assert!(
            why_no_name(&sound.replace("op.it", &format!("op.'{name}'"))).contains(reason),
            "{name}"
        );
    }
    assert!(why_no_name(&table("type: i32", "--", "()")).contains("write `r#type`"));
    refused(
        &sound.replace("\"Test\"", "'spec'"),
        "the name `spec` is taken",
    );
    refused(
        &sound.replace("\"(x: i32)", "\"(&mut self)"),
        "expected a parameter's name",
    );
}

#[test]
fn a_keyword_can_name_a_pool_and_the_error_hook() {
    let text = table("t: r#type", "--", "()")
        .replace("env =", "on-error = 'yield'\nenv =")
        .replace("quiet =", "yield = { signature = '()' }\nquiet =");
    assert_eq!(errors(&(text + "[pool.type]")), [""; 0]);
}

#[test]
fn a_type_of_rust_is_not_taken_for_a_slip() {
    for ty in ["u128", "i128", "f16", "char"] {
        refused(
            &table("", &format!("_: {ty} --"), "()"),
            "can't be the type of a value",
        );
    }
    for ty in ["u128", "usize", "bool"] {
        refused(
            &table(&format!("n: {ty}"), "--", "()"),
            "can't be an immediate",
        );
    }
}
