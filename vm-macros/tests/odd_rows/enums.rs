//! Payloads, paths that fall back, and what rows with enums wait for or jump over.

use std::mem::take;
use std::rc::Rc;

use vm_core::HostContext;

vm_macros::machine!("tests/odd_rows/enums.toml");

#[derive(Default)]
pub struct Log {
    notes: String,
    count: i32,
    text: Rc<String>,
}

impl Host for Log {
    fn same(_: &mut HostContext<Enums>, x: i32) -> i32 {
        x
    }

    fn note(cx: &mut HostContext<Enums>, x: i32) {
        cx.host_mut().notes += &format!("{x} ");
    }

    fn text(cx: &mut HostContext<Enums>) -> Value {
        Value::Text(Rc::clone(&cx.host().text))
    }
}

fn wide(x: u64) -> u64 {
    x + 1
}

fn half(x: f32) -> f32 {
    x / 2.0
}

/// `expected` is the notes, a `+` for each count, and the outcome. The function `f` gives its argument.
#[track_caller]
fn check(code: &str, expected: &str) {
    let text = format!(
        ".function f (Value) -> (Value) | get 0 | ret
         .function sized (Value) -> (Value) | get 0 | size | ret
         .function main () -> (Value) | .local Value | {code} | ret"
    );
    crate::on_every_engine::<Enums>(&text, |vm, main| {
        vm.host_mut().text = Rc::new("four".into());
        let outcome = vm.call::<(), Value>(main, ());
        let outcome = outcome.map_or_else(|error| error.to_string(), |it| format!("{it:?}"));
        let log = take(vm.host_mut());
        let (notes, count) = (log.notes, "+ ".repeat(log.count as usize));
        assert_eq!(format!("{notes}{count}=> {outcome}"), expected, "{code}");
        assert_eq!(Rc::strong_count(&log.text), 1, "{code}");
    });
}

const TEXT: &str = "=> Text(\"four\")";

#[test]
fn payloads_keep_their_width() {
    check("push -256 | to_bool", "=> Bool(true)");
    check("push -2 | to_byte", "=> Byte(254)");
    check("push 0x18000 | to_short", "=> Short(-32768)");
    check("push -3 | to_single | call f", "=> Single(-0.75)");
    check("push -3 | to_double | call f", "=> Double(-0.375)");
    check("push 65 | to_letter | set 0 | get 0", "=> Letter('A')");
    check("push -1 | to_wide", "=> Wide(281474976710655)");
    check("push 1 | to_wide", "=> Wide(1099511627776)");
    check("text | to_byte", "=> not an Int");
}

#[test]
fn payloads_change_their_class() {
    check("push -255 | to_byte | turn", "=> Wide(1)");
    check("push 256 | to_bool | turn", "=> Bool(false)");
    check("push -1 | to_bool | turn | turn", "=> Short(-1)");
    check("get 0 | turn | turn | call f | turn", "=> Single(-1.0)");
    check("push -9 | to_single | turn | call f", "=> Double(-1.75)");
    check("push -9 | to_single | call f | turn | turn", "=> Int(-1)");
    check(
        "push -9 | to_single | set 0 | get 0 | turn",
        "=> Double(-1.75)",
    );
    check("text | turn", TEXT);
}

#[test]
fn an_effect_happens_once_on_a_path_that_falls_back() {
    check("push 9 | after_a_host_call", "1 => Int(3)");
    check("text | after_a_host_call", "1 => Int(2)");
    check("push 9 | after_a_store", "+ => Int(3)");
    check("push 0 | in_one_arm", "1 => Nil");
    check("push 9 | in_one_arm", "1 => Int(3)");
    check("text | in_one_arm", &format!("1 {TEXT}"));
    check("push 16 | after_an_arm", "1 => Int(4)");
    check("push 15 | after_an_arm", "1 => Int(15)");
    check("push 4 | after_an_arm", "=> Int(2)");
    check("push 3 | after_an_arm", "=> Int(3)");
    check("push 2 | in_a_late_turn", "0 1 => Int(0)");
    check("text | in_a_late_turn", "0 1 2 3 => Int(9)");
    check("text | set 0 | after_set_local 0", "=> Int(4)");
    check("push 4 | set 0 | after_set_local 0", "=> Int(4)");
    check("text | reassigned", "=> Int(0)");
    check("push 3 | reassigned", "=> Int(3)");
}

#[test]
fn a_pattern_can_name_a_variant_in_other_ways() {
    check("get 0 | imported", "=> Int(1)");
    check("push 3 | imported", "=> Short(3)");
    check("push 3 | to_byte | imported", "=> Int(2)");
    check("text | bound_whole", TEXT);
    check("push 1 | bound_whole", "=> Int(1)");
    check("push 2 | bound_whole", "=> Nil");
}

#[test]
fn a_literal_has_the_type_that_another_path_gives_it() {
    check("push 0 | untyped", "=> Int(4)");
    check("push 1 | untyped", "=> Wide(1099511627777)");
    check("push 0 | untyped_float", "=> Double(0.10000000149011612)");
    check("push 1 | untyped_float", "=> Single(0.05)");
}

#[test]
fn values_that_own_outlast_an_await() {
    check("push 0 | text | await_in_a_scrutinee f", TEXT);
    check("push 1 | text | await_in_a_scrutinee f", "=> Int(1)");
    check("push 1 | text | await_in_let_else f", TEXT);
    check("text | text | await_in_let_else f", "=> not an Int");
    check(
        "push -2 | to_short | text | await_with_a_payload f",
        "=> Int(-2)",
    );
    check("text | push 1 | await_with_a_payload f", "=> Int(1)");
    check("text | push 1 | await_with_a_mutable f", "=> Int(1)");
    check("text | push 0 | await_with_a_mutable f", TEXT);
    check("text | text | await_under_a_borrow f", TEXT);
    check("push 1 | text | await_under_a_borrow f", "=> Int(1)");
    check("text | get 0 | await_then_a_macro f", "=> Text(\"4Nil\")");
    check("text | push 1 | await_with_a_clone f", TEXT);
    check("text | push 9 | await_with_a_clone f", "=> Int(9)");
}

#[test]
fn a_label_table_drops_what_each_label_does_not_keep() {
    let code = |index: &str| {
        format!(
            "push 7 | text | push 8 | {index} | switch [all, top, none]
             all: | ret | top(height 0, keep 1): | to_byte | ret | none(height 1, keep 0):"
        )
    };
    check(&code("push 0"), "=> Int(8)");
    check(&code("push 1"), "=> Byte(8)");
    check(&code("push 2"), "=> Int(7)");
    check(&code("text"), "=> Int(7)");
}

#[test]
fn a_row_quickens_back_and_forth() {
    let sizes = "push 1 | call sized | set 0 | text | call sized";
    check(sizes, "=> Int(4)");
    check(&format!("{sizes} | call sized | call sized"), "=> Int(4)");
}
