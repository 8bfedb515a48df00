//! Large, deep and oddly saved programs.

use std::thread;

use lox::MAX_NESTING;
use vm_core::Config;

use crate::support::{Harness, Outcome, assert_on_every_engine, configs};

fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn run(source: &str) -> Outcome {
    Harness::new(&Config::new(), false).program(source)
}

#[test]
fn more_than_256_constants_locals_captures_globals_and_fields() {
    let declare = |name| list(300, "", |i| format!("var {name}{i} = {i} + 0.5;"));
    let sum = |name| list(300, "+", |i| format!("{name}{i}"));
    let source = format!(
        "{globals}
         fun outer() {{ {locals} l7 = l7; fun inner() {{ return {captures}; }} return inner; }}
         class C {{}} var c = C(); {fields}
         print outer()(); print {global_sum}; print {field_sum};",
        globals = declare("g"),
        locals = declare("l"),
        captures = sum("l"),
        fields = list(300, "", |i| format!("c.f{i} = g{i};")),
        global_sum = sum("g"),
        field_sum = sum("c.f"),
    );
    for (name, config) in configs() {
        let outcome = Harness::new(&config, true).program(&source);
        assert_eq!(
            outcome,
            Outcome::printing("45000\n45000\n45000\n"),
            "on {name}"
        );
    }
}

#[test]
fn at_most_255_parameters_and_arguments() {
    let parameters = |count| list(count, ",", |i| format!("p{i}"));
    let arguments = |count| list(count, ",", |i| i.to_string());
    let (most, given) = (parameters(255), arguments(255));
    let source = format!(
        "fun f({most}) {{ return p1 + p254; }} class C {{ init({most}) {{ this.x = f({most}); }} }}
         print C({given}).init({given}).x;"
    );
    assert_on_every_engine(&source, &Outcome::printing("255\n"));
    assert_eq!(
        run(&format!("fun f({}) {{}}", parameters(256))),
        Outcome::failing(
            65,
            "[line 1] Error at 'p255': Can't have more than 255 parameters."
        )
    );
    assert_eq!(
        run(&format!("f({});", arguments(256))),
        Outcome::failing(
            65,
            "[line 1] Error at '255': Can't have more than 255 arguments."
        )
    );
}

#[test]
fn long_chains_do_not_count_as_nesting() {
    let source = format!(
        "class C {{}} var c = C(); c.c = c; var n = 1999;
         print 0{}; print c{}; print nil{} or 1; {} print -1;",
        "+1".repeat(2000),
        ".c".repeat(2000),
        " or nil".repeat(2000),
        list(2000, "", |i| format!("if (n == {i}) print {i}; else ")),
    );
    assert_on_every_engine(&source, &Outcome::printing("2000\nC instance\n1\n1999\n"));
}

#[test]
fn nesting_is_limited_and_fits_a_small_stack() {
    let forms = [
        ("print ", "(", "1", ")", ";"),
        ("print ", "!", "1", "", ";"),
        ("var a; ", "a = ", "1", "", ";"),
        ("fun f(x) {} ", "f(", "1", ")", ";"),
        ("", "{", "", "}", ""),
        ("", "if (true) ", "1;", "", ""),
        ("", "for (;false;) ", "1;", "", ""),
        ("", "fun f() {", "", "}", ""),
    ];
    let check = move || {
        for (before, open, middle, close, after) in forms {
            let nest = |depth| {
                [
                    before,
                    &open.repeat(depth),
                    middle,
                    &close.repeat(depth),
                    after,
                ]
                .concat()
            };
            assert_eq!(run(&nest(MAX_NESTING - 2)).error, None, "{open}");
            let (code, message) = run(&nest(100_000)).error.unwrap();
            assert_eq!((code, message.lines().count()), (65, 1), "{open}");
            assert!(
                message.ends_with("Can't nest more than 256 levels deep.\n"),
                "{message}"
            );
        }
    };
    let small = thread::Builder::new().stack_size(256 << 10);
    small.spawn(check).unwrap().join().unwrap();
}

#[test]
fn endless_recursion_is_an_error_that_leaves_the_session_usable() {
    let programs = [
        ("fun f(n) { return 1 + f(n); }\nf(1);", "f"),
        ("class C { init() { C(); } }\nC();", "init"),
        ("class C { m() { this.m(); } }\nC().m();", "m"),
    ];
    for (name, config) in configs() {
        let mut harness = Harness::new(&config, false);
        for (source, function) in programs {
            let (code, message) = harness.program(source).error.unwrap();
            let trace = format!("[line 1] in {function}()\n").repeat(256);
            assert_eq!(
                (code, message),
                (70, format!("Stack overflow.\n{trace}...\n")),
                "on {name}"
            );
        }
        let deep = "fun sum(n) { if (n == 0) return 0; return 1 + sum(n - 1); } print sum(10000);";
        assert_eq!(
            harness.entry(deep),
            Outcome::printing("10000\n"),
            "on {name}"
        );
    }
}

#[test]
fn long_lists_and_strings_need_no_native_stack() {
    let source = "
        class Node {} var list; var front = \"\"; var back = \"\";
        for (var i = 0; i < 200000; i = i + 1) {
          var node = Node(); node.next = list; list = node; front = \"x\" + front; back = back + \"x\";
        }
        var count = 0; for (; list; list = list.next) count = count + 1;
        print count; print front == back;";
    assert_eq!(run(source), Outcome::printing("200000\ntrue\n"));
}

#[test]
fn files_as_editors_save_them() {
    let clean = "// é\nprint \"a\nb\" == \"a\" + \"\nb\";\nprint \"x\ny\";\n\n  -nil; // end\n";
    let saved = format!(
        "\u{feff}{}",
        clean.trim_end().replace('\n', "\r\n").replace("  ", "\t")
    );
    let mut expected = Outcome::failing(70, "Operand must be a number.\n[line 8] in script");
    expected.output = "true\nx\ny\n".to_owned();
    assert_eq!(run(clean), expected);
    assert_eq!(run(&saved), expected);
    assert_eq!(run(&clean.replace('\n', "\r")), expected);
}

#[test]
fn a_lone_carriage_return_among_line_feeds_ends_a_comment_and_stays_in_a_string() {
    let mut expected = Outcome::failing(70, "Operand must be a number.\n[line 4] in script");
    expected.output = "a\rb\n".to_owned();
    assert_eq!(run("// one\rprint \"a\rb\";\n-nil;"), expected);
}

#[test]
fn pasted_characters_are_named() {
    let unexpected =
        |hint| Outcome::failing(65, &format!("[line 1] Error: Unexpected character. {hint}"));
    assert_eq!(
        run("print\u{a0}1;"),
        unexpected("It is a non-breaking space (U+00A0).")
    );
    assert_eq!(
        run("print \u{201c}a\u{201d};"),
        unexpected("It is a curly quote (U+201C).")
    );
}
