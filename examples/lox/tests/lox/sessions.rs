//! State that lasts from one entry to the next.

use std::io::{self, Write};

use lox::{Options, Session};
use vm_core::Config;

use crate::support::{Harness, Outcome, configs};

#[test]
fn state_survives_errors() {
    let entries = [
        (
            "var get; fun f() { return 1; } fun g() { return f() + late; }",
            None,
        ),
        ("g();", Some(70)),
        (
            "{ var x = \"a\"; fun h() { return x; } get = h; x = x + \"b\"; nil(); }",
            Some(70),
        ),
        ("var late = 100; print", Some(65)),
        (
            "var late = 10; class C { m() { return g(); } } var c = C(); c.m();",
            None,
        ),
        ("fun f() { return 2; }", None),
    ];
    for (name, config) in configs() {
        for gc_stress in [false, true] {
            let mut harness = Harness::new(&config, gc_stress);
            for (source, code) in entries {
                let error = harness.entry(source).error;
                assert_eq!(error.map(|(code, _)| code), code, "{source} on {name}");
            }
            let outcome = harness.entry("print get(); print c.m();");
            assert_eq!(outcome, Outcome::printing("ab\n12\n"), "on {name}");
        }
    }
}

#[test]
fn each_session_has_its_own_heap() {
    let [mut first, mut second] = [true, false].map(|stress| Harness::new(&Config::new(), stress));
    first.entry("class C {} var a = C(); a.x = \"fi\" + \"rst\";");
    second.entry("var a = \"sec\" + \"ond\";");
    assert_eq!(second.session.collections(), 0);
    assert_eq!(second.entry("print a;"), Outcome::printing("second\n"));
    drop(second);
    assert_eq!(first.entry("print a.x;"), Outcome::printing("first\n"));
}

#[test]
fn stress_collects_at_every_allocation() {
    let allocations = ["C();", "s + s;", "c.m;", "fun f() {}", "class D {}"];
    for (name, config) in configs() {
        let mut harness = Harness::new(&config, true);
        harness.entry("class C { m() {} } var c = C(); var s = \"s\";");
        for allocation in allocations {
            let before = harness.session.collections();
            harness.entry(&format!(
                "for (var i = 0; i < 10; i = i + 1) {{ {allocation} }}"
            ));
            assert_eq!(
                harness.session.collections() - before,
                10,
                "{allocation} on {name}"
            );
        }
    }
}

#[test]
fn fuel_stops_an_endless_loop() {
    for (name, config) in configs() {
        let outcome = Harness::new(&config.fuel(10_000), false).program("while (true) {}");
        assert_eq!(
            outcome,
            Outcome::failing(70, "out of fuel\n[line 1] in script"),
            "on {name}"
        );
    }
}

#[test]
fn strings_of_different_lengths_differ_at_no_cost() {
    // Any piece that is repeated 64 times has the digest of the empty string.
    let source = "var s = \"x\"; for (var i = 0; i < 24; i = i + 1) s = s + s; print s == \"\";";
    let outcome = Harness::new(&Config::new().fuel(10_000), false).program(source);
    assert_eq!(outcome, Outcome::printing("false\n"));
}

#[test]
fn fuel_pays_for_the_bytes_of_a_string() {
    let huge = "var s = \"x\"; for (var i = 0; i < 29; i = i + 1) s = s + s;";
    for usage in ["print s;", "s + s == s + s;"] {
        let outcome =
            Harness::new(&Config::new().fuel(10_000), false).program(&[huge, usage].concat());
        assert_eq!(
            outcome,
            Outcome::failing(70, "out of fuel\n[line 1] in script")
        );
    }
}

#[test]
fn a_closed_output_stops_the_program() {
    struct Closed;
    impl Write for Closed {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::Error::other("closed"))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut session = Session::new(&Options::default(), Closed).unwrap();
    let error = session.run("while (true) print 1;").unwrap_err();
    assert_eq!(
        error.to_string(),
        "Could not write output: closed.\n[line 1] in script"
    );
}
