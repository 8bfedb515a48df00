//! What the verifier refuses, and how it says so.

use vm_core::{FunctionBuilder, FunctionIndex, Signature, Type, Unit, UnitBuilder, limits};

use crate::plain::{Builder, Op, Plain};

#[test]
fn each_kind_of_bad_code_is_named() {
    for (body, message) in [
        ("add", "line 2: `add` needs more values than the stack has"),
        (
            "get 0\n push_i64 1\n add",
            "line 4: `add` needs i32 on the stack, but finds i64",
        ),
        (
            "get 1",
            "line 2: `get` names local 1, but the function has 1",
        ),
        (
            "push_f32 1\n set 0",
            "line 3: `set` needs i32 on the stack, but finds f32",
        ),
        ("get 0", "line 2: `get` runs past the end of the function"),
        (
            "jump end\n end:",
            "line 2: `jump` jumps past the end of the function",
        ),
        (
            "get 0\n pick []",
            "line 3: `pick` needs at least one label, the default",
        ),
        ("call 1", "line 2: `call` names function 1, but there are 1"),
        ("slot 0", "line 2: `slot` names slot 0, but there are 0"),
        (
            "return",
            "line 2: `return` needs more values than the stack has",
        ),
        ("", "line 1: the function has no instructions"),
        (
            "again:\n get 0\n jump again",
            "line 4: `jump` reaches a label with the stack [i32], but another path brings []",
        ),
        (
            "get 0\n jump end\n end(height 1, keep 1):\n return",
            "line 3: `jump` jumps with 1 values to a label that keeps 1 on top of 1",
        ),
    ] {
        let error =
            Unit::<Plain>::assemble(&format!(".function f (i32) -> (i32)\n{body}")).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
}

fn refusal(write: impl FnOnce(&mut Builder)) -> String {
    let (mut unit, mut body) = (UnitBuilder::<Plain>::new(), Builder::new());
    write(&mut body);
    body.r#return();
    let function = unit.declare("f", Signature::default());
    unit.define(function, body);
    unit.finish().unwrap_err().to_string()
}

#[test]
fn misuse_of_the_builder_is_reported_at_the_end() {
    let foreign = FunctionBuilder::<Plain>::new().label();
    let twice = |body: &mut Builder| {
        let label = body.label();
        body.bind(label).bind(label);
    };
    let unbound = |body: &mut Builder| {
        let label = body.label();
        body.jump(label);
    };
    for (message, ending) in [
        (refusal(twice), "label 0 is bound twice"),
        (
            refusal(unbound),
            "`jump` jumps to a label that is never bound",
        ),
        (
            refusal(|body| _ = body.bind(foreign)),
            "label 0 belongs to another function",
        ),
        (
            refusal(|body| _ = body.local(Type::Value(0))),
            "a local has a type of another machine",
        ),
        (
            refusal(|body| _ = body.emit(9999, &[])),
            "Plain has no opcode 9999",
        ),
        (
            refusal(|body| _ = body.emit(Op::Add as u16, &[1])),
            "`add` takes 0 immediates, but was given 1",
        ),
        (
            refusal(|body| _ = body.emit(Op::PushU16 as u16, &[1 << 16])),
            "can't hold 0x10000 in `value`",
        ),
        (
            refusal(|body| _ = body.emit(Op::Pick as u16, &[3])),
            "`pick` needs more values than the stack has",
        ),
    ] {
        assert!(
            message.starts_with("in function `f`") && message.ends_with(ending),
            "{message}"
        );
    }
}

#[test]
fn each_function_is_defined_exactly_once() {
    let finish = |definitions: &[u32]| {
        let mut unit = UnitBuilder::<Plain>::new();
        unit.declare("own", Signature::default());
        unit.import("foreign", Signature::default());
        for &function in definitions {
            let mut body = Builder::new();
            body.r#return();
            unit.define(FunctionIndex::new(function), body);
        }
        unit.finish().map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(finish(&[0]), Ok(()));
    assert_eq!(
        finish(&[]).unwrap_err(),
        "function `own` is declared but not defined"
    );
    assert_eq!(
        finish(&[0, 0]).unwrap_err(),
        "in function `own`: it is defined twice"
    );
    assert_eq!(
        finish(&[1]).unwrap_err(),
        "function `foreign` is imported, and can't be defined"
    );
    assert_eq!(finish(&[2]).unwrap_err(), "function 2 is not declared");
}

#[test]
fn input_past_a_limit_is_refused() {
    let locals = refusal(|body| (0..=limits::LOCALS).for_each(|_| _ = body.local(Type::I32)));
    assert!(
        locals.ends_with("a function has at most 262144 locals"),
        "{locals}"
    );
    let operands = refusal(|body| (0..=limits::OPERANDS).for_each(|_| _ = body.push_i32(0)));
    assert!(
        operands.ends_with("the operand stack holds at most 262144 values"),
        "{operands}"
    );
    let wide = format!(".import f ({})", "i32 ".repeat(limits::WINDOW + 1));
    assert_eq!(
        Unit::<Plain>::assemble(&wide).unwrap_err().to_string(),
        "line 1: a signature has at most 4096 parameters and 4096 results",
    );
}

#[test]
fn text_past_a_limit_is_refused_at_the_line_that_passes_it() {
    let refusal = |text: String| Unit::<Plain>::assemble(&text).unwrap_err().to_string();
    assert_eq!(
        refusal("push_i32 0\n".repeat(limits::OPERANDS + 5) + "return"),
        "line 262145: `push_i32` pushes too many: the operand stack holds at most 262144 values"
    );
    let locals = ".local i32 i32\n".repeat(limits::LOCALS / 2 + 5);
    assert_eq!(
        refusal(format!(".function f (i32)\n{locals}return")),
        "line 131073: a function has at most 262144 locals"
    );
}
