//! The heap limit, and programs that must fit a small one.

use vm_core::Config;

use crate::support::{Harness, Outcome, configs};

const MIB: usize = 1 << 20;

/// `flip()` is true about half of the time, with no pattern.
const FLIP: &str =
    "var noise = 0.3; fun flip() { noise = 3.999 * noise * (1 - noise); return noise > 0.5; }";

const LIST: &str = "class List { init(head, tail) { this.head = head; this.tail = tail; } }";

fn limited(config: &Config, bytes: usize) -> Harness {
    let mut harness = Harness::new(config, false);
    harness.session.set_heap_limit(bytes);
    harness
}

#[track_caller]
fn assert_fits(bytes: usize, source: &str, output: &str) {
    let outcome = limited(&Config::new(), bytes).program(source);
    assert_eq!(outcome, Outcome::printing(output));
}

fn each(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

/// A function `random()` that makes an instance with about half of that many fields.
fn random_objects(fields: usize) -> String {
    let stores = each(fields, |i| format!("if (flip()) o.f{i} = {i};"));
    format!("{FLIP} class C {{}} fun random() {{ var o = C(); {stores} return o; }}")
}

#[test]
fn whatever_grows_stops_at_the_limit_and_leaves_the_session_usable() {
    let prelude = format!(
        "{LIST} {} var kept; var s = \"0123456789abcdef\"; s = s + s + s + s;
         fun doubled(s) {{ for (var i = 0; i < 16; i = i + 1) s = s + s; return s; }}",
        random_objects(40)
    );
    let programs = [
        "while (true) kept = List(1, kept);",
        "while (true) { var old = kept; fun f() { return old; } kept = f; }",
        "while (true) { var old; fun f() { old = old; } old = kept; kept = f; }",
        "while (true) kept = List(1, kept).init;",
        "while (true) { var old = kept; class D { m() { return old; } } kept = D; }",
        "while (true) { var o = random(); o.old = kept; kept = o; }",
        "kept = s; while (true) kept = kept + \"x\";",
        "while (true) kept = List(\"a\" + \"b\", kept);",
        "print doubled(s);",
        "doubled(s + s + s) == doubled(s) + doubled(s + s);",
    ];
    for (name, config) in configs() {
        let mut harness = limited(&config, MIB);
        assert_eq!(harness.entry(&prelude), Outcome::printing(""));
        for source in programs {
            let (code, message) = harness.entry(source).error.expect(source);
            let expected = "Out of memory: the heap is limited to 1048576 bytes.\n[line ";
            assert!(
                code == 70 && message.starts_with(expected),
                "{source} on {name}: {message}"
            );
            let outcome = harness.entry("kept = nil; print List(\"still\" + \" here\", nil).head;");
            assert_eq!(
                outcome,
                Outcome::printing("still here\n"),
                "{source} on {name}"
            );
        }
    }
}

#[test]
fn garbage_does_not_count_against_the_limit() {
    // The list is three quarters of the limit.
    let source = format!(
        "{LIST} var kept; for (var i = 0; i < 98000; i = i + 1) kept = List(i, kept);
         fun long(s) {{ for (var i = 0; i < 17; i = i + 1) s = s + s; return s; }}
         var same = 0;
         for (var i = 0; i < 20; i = i + 1) {{
           for (var j = 0; j < 30000; j = j + 1) List(j, nil);
           if (\"x\" + long(\"x\") == long(\"x\") + \"x\") same = same + 1;
         }}
         print kept.head; print same;"
    );
    assert_fits(4 * MIB, &source, "97999\n20\n");
}

#[test]
fn a_program_that_creeps_up_to_the_limit_fails_without_crawling() {
    let mut harness = limited(&Config::new(), 8 * MIB);
    let source = "var kept; while (true) { kept = List(1, kept); for (var i = 0; i < 20; i = i + 1) List(i, nil); }";
    assert_eq!(
        harness.program(&[LIST, source].concat()).error.unwrap().0,
        70
    );
    let collections = harness.session.collections();
    assert!(collections < 100, "{collections}");
}

#[test]
fn shapes_that_nothing_has_are_freed() {
    // Every hundredth instance is kept, and has to keep its fields while its neighbours' shapes go.
    let source = format!(
        "{LIST} {} var kept; var skipped = 0;
         for (var i = 0; i < 20000; i = i + 1) {{
           var o = random(); o.number = i; skipped = skipped + 1;
           if (skipped == 100) {{ kept = List(o, kept); skipped = 0; }}
         }}
         var sum = 0; for (; kept; kept = kept.tail) sum = sum + kept.head.number; print sum / 200;",
        random_objects(60)
    );
    assert_fits(4 * MIB, &source, "10049\n");
}

#[test]
fn a_long_line_of_subclasses_shares_its_methods() {
    let classes = each(2000, |i| {
        format!("class C{} < C{i} {{ m{i}() {{ return {i}; }} }}", i + 1)
    });
    let source = format!(
        "class C0 {{}} {classes} print C2000().m0() + C2000().m1999() + C1000().m999(); C1000().m1000();"
    );
    let mut expected = Outcome::failing(70, "Undefined property 'm1000'.\n[line 1] in script");
    expected.output = "2998\n".to_owned();
    assert_eq!(limited(&Config::new(), 2 * MIB).entry(&source), expected);
}

/// Makes a list of the stages of two equal strings, which `grow(s)` lengthens, and runs `read(pair)`
/// on each: as it is made, or afterwards from the longest down.
fn read_stages(grow: &str, read: &str) -> [String; 2] {
    let start = format!(
        "{LIST} var a = \"\"; var b = \"\"; var stages; var same = 0;
         fun grow(s) {{ return {grow}; }} fun read(a, b) {{ {read} }}
         for (var i = 0; i < 3000; i = i + 1) {{ a = grow(a); b = grow(b); stages = List(List(a, b), stages);"
    );
    [
        format!("{start} read(a, b); }} print same; print stages.head.head == a;"),
        format!(
            "{start} }} for (var s = stages; s; s = s.tail) read(s.head.head, s.head.tail);
             print same; print stages.head.head == a;"
        ),
    ]
}

#[test]
fn comparing_every_stage_of_a_growing_string_copies_little() {
    let growths = [
        "s + \"0123456789\"",
        "\"0123456789\" + s",
        "\"(((((\" + s + \")))))\"",
    ];
    for grow in growths {
        for test in ["a == b", "a + \"!\" == b + \"!\""] {
            for source in read_stages(grow, &format!("if ({test}) same = same + 1;")) {
                // The stages are 45 MB together, and copying them would take dozens of collections.
                let mut harness = limited(&Config::new(), 4 * MIB);
                assert_eq!(
                    harness.program(&source),
                    Outcome::printing("3000\ntrue\n"),
                    "{source}"
                );
                assert!(harness.session.collections() < 10, "{source}");
            }
        }
    }
}

#[test]
fn printing_every_prefix_of_a_growing_string_keeps_one_copy() {
    for (read, ending) in [("print a;", ""), ("print a + \"!\";", "!")] {
        let line = |stage: usize| format!("{}{ending}\n", "ab".repeat(stage));
        let outputs = [each(3000, |i| line(i + 1)), each(3000, |i| line(3000 - i))];
        for (source, output) in read_stages("s + \"ab\"", read).iter().zip(outputs) {
            let outcome = limited(&Config::new(), 2 * MIB).program(source);
            assert_eq!(outcome.error, None, "{source}");
            assert!(outcome.output == output + "0\ntrue\n", "{source}");
        }
    }
}

#[test]
fn a_short_string_keeps_no_long_one_alive() {
    let source = format!(
        "{LIST} var long = \"x\"; for (var i = 0; i < 16; i = i + 1) long = long + long;
         var kept; var same = 0;
         for (var i = 0; i < 100; i = i + 1) {{
           var short = \"012345678901234567890123456789\" + \"012345678901234567890123456789\";
           if (short + long + \"x\" == short + (\"x\" + long)) same = same + 1;
           kept = List(short, kept);
         }}
         print same;"
    );
    assert_fits(MIB, &source, "100\n");
}

#[test]
fn strings_that_share_their_parts_agree_with_plain_ones() {
    // Pieces that differ have one digest, so that comparisons have to look at the bytes.
    let middle = "m".repeat(31);
    let pieces = [format!("a{middle}b"), format!("b{middle}a")];
    let mut strings: Vec<_> = (0..6).map(|i| pieces[i % 2].clone()).collect();
    let mut source = each(6, |i| format!("var s{i} = \"{}\";", strings[i]));
    let (mut expected, mut state) = (String::new(), 1_u32);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as usize % limit
    };
    for _ in 0..400 {
        // Neighbours mostly take the same step, so that they often are equal.
        let (to, from, other, step) = (2 * below(3), 2 * below(3), 2 * below(3), below(5));
        let piece = below(2);
        for side in 0..2 {
            let (to, from, other) = (to + side, from + side, other + side);
            let piece = &pieces[piece ^ usize::from(below(40) == 0)];
            let (text, value) = match step {
                _ if strings[from].len() > 3000 => (format!("\"{piece}\""), piece.clone()),
                0 => (
                    format!("\"{piece}\" + s{from}"),
                    format!("{piece}{}", strings[from]),
                ),
                1 | 2 => (
                    format!("s{from} + s{other}"),
                    format!("{}{}", strings[from], strings[other]),
                ),
                _ => (
                    format!("s{from} + \"{piece}\""),
                    format!("{}{piece}", strings[from]),
                ),
            };
            source += &format!("s{to} = {text};");
            strings[to] = value;
        }
        let (a, shown) = (2 * below(3), below(18));
        source += &format!("print s{a} == s{};", a + 1);
        expected += &format!("{}\n", strings[a] == strings[a + 1]);
        if let Some(text) = strings.get(shown) {
            source += &format!("print s{shown};");
            expected += &format!("{text}\n");
        }
    }
    assert!(expected.matches("true").count() > 50 && expected.matches("false").count() > 50);
    for gc_stress in [false, true] {
        let outcome = Harness::new(&Config::new(), gc_stress).entry(&source);
        assert!(outcome == Outcome::printing(&expected));
    }
}
