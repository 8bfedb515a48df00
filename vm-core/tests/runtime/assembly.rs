//! `.opasm`: reading it, writing it, and refusing what is not it.

use vm_core::{Config, Unit};

use crate::plain::{FIB, Plain, call, start, unit};

/// Every kind of line and immediate. Later releases must go on reading this text.
const EVERYTHING: &str = r#".memory 65536
.pool constant 3
.pool slot 2
.import log (i32) -> ()

.function "a \"name\"\n\u{200b}" (i32, f64) -> (i32)
.local i64, f32
L0_0(height 0, keep 0):
    push_i8 -128                        @1
    push_u16 65535                      @2
    push_i64 -9223372036854775808       @3
    push_u64 18446744073709551615       @4
    push_f32 nan:0xffa00001             @5
    push_f64 -0.0                       @6
    push_f64 1e-310                     @7
    push_f32 -inf                       @8
    constant 2                          @9
    count                               @10
    call log                            @11
    slot 1                              @12
    get 0                               @13
    pick [L0_0, L14, L17_1]             @14
L14:
    entry 2                             @15
    call_entry (i32) -> (i32)           @16
    return                              @4294967295
L17_1(height 1, keep 1):
    return                              @0

.function twin () -> ()
    call 3                              @1
    return                              @1

.function twin () -> ()
    return                              @1
"#;

#[test]
fn disassembly_reads_back_as_itself() {
    let text = EVERYTHING;
    assert_eq!(unit(text).disassemble().unwrap(), text);
}

#[test]
fn text_with_no_header_is_one_function() {
    let text = "push_i32 0xFFFF_FFFF ; -1\n push_f64 2.5\n return";
    let (mut vm, main) = start(&Config::new(), text);
    assert_eq!(vm.call::<(), (i32, f64)>(main, ()).unwrap(), (-1, 2.5));
}

#[test]
fn text_as_editors_save_it_is_the_same_program() {
    let saved = format!(
        "\u{FEFF}{}\t; café",
        FIB.trim_end().replace('\n', "\r\n").replace("    ", "\t")
    );
    assert_eq!(
        unit(&saved).disassemble().unwrap(),
        unit(FIB).disassemble().unwrap()
    );
    let (mut vm, main) = start(&Config::new(), &saved);
    assert_eq!(call(&mut vm, main, 10).unwrap(), 55);
}

#[test]
fn each_mistake_is_named_with_its_line() {
    for (text, message) in [
        ("", "line 1: the function has no instructions"),
        (
            "\npush_i23 1",
            "line 2: Plain has no opcode `push_i23`; did you mean `push_i32`?",
        ),
        ("frobnicate", "line 1: Plain has no opcode `frobnicate`"),
        (
            "push_i32",
            "line 1: expected a number, but found the end of the line",
        ),
        (
            "push_i8 128",
            "line 1: expected a number of type i8, but found `128`",
        ),
        (
            "push_u16 -1",
            "line 1: expected a number of type u16, but found `-1`",
        ),
        (
            "push_f32 nan:1",
            "line 1: expected a number of type f32, but found `nan`",
        ),
        (
            "push_i32 1 2",
            "line 1: expected the end of the line, but found `2`",
        ),
        (
            "push_i32\u{A0}1",
            "line 1: expected a number, but found a non-breaking space (U+00A0)",
        ),
        (
            ".function “f”",
            "line 1: expected the function's name, but found a curly quote (U+201C)",
        ),
        (".function \"f", "line 1: the closing `\"` is missing"),
        (
            ".function f (i33)",
            "line 1: expected a type, but found `i33`",
        ),
        (
            ".function f (i32",
            "line 1: expected a type, but found the end of the line",
        ),
        (
            ".fnuction f",
            "line 1: expected `.function`, `.import`, `.local`, `.catch`, `.cleanup`, `.memory` or `.pool`, but found `.fnuction`",
        ),
        (
            ".pool nothing 1",
            "line 1: expected the name of a pool, but found `nothing`",
        ),
        (
            "return\n.function f",
            "line 1: expected `.function`, but found `return`",
        ),
        (
            "jump away\njump off",
            "line 1: the function has no label `away`",
        ),
        ("a:\na:", "line 2: the function already has a label `a`"),
        ("call g", "line 1: no function is called `g`"),
        (
            ".import f\n.import f\n.function g\ncall f",
            "line 4: several functions are called `f`; give a number",
        ),
    ] {
        assert_eq!(
            Unit::<Plain>::assemble(text).unwrap_err().to_string(),
            message
        );
    }
}

#[test]
fn damaged_text_is_refused_or_still_reads_back() {
    let text = EVERYTHING;
    let mut accepted = 0;
    for position in 0..text.len() {
        for patch in ["", "\n", "9", "\"", "(", ":", "é", "\\"] {
            let damaged = format!("{}{patch}{}", &text[..position], &text[position + 1..]);
            if let Ok(read) = Unit::<Plain>::assemble(&damaged) {
                let written = read.disassemble().unwrap();
                assert_eq!(unit(&written).disassemble().unwrap(), written);
                accepted += 1;
            }
        }
    }
    assert!(accepted > 100);
}

#[test]
fn a_bare_carriage_return_ends_a_line_and_its_comment() {
    let error = Unit::<Plain>::assemble("push_i32 1 ; one\r\rnonsense\r").unwrap_err();
    assert!(error.to_string().starts_with("line 3: "), "{error}");
}
