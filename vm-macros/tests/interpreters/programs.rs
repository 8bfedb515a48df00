//! Programs in which folding, caching or encoding could change the result.

use super::{COUNT, Ref, check};

#[test]
fn a_loop_counts() {
    check(COUNT, &[(1, 1), (5000, 5000)]);
}

#[test]
fn a_pushed_local_keeps_the_value_that_it_had() {
    for write in [
        "i32 7 | set 0",
        "i32 7 | tee 0 | drop",
        "get 0 | i32 2 | add | set 0",
        "increment 0 | increment 0",
    ] {
        check(
            &format!(".function main (i32) -> (i32) | get 0 | {write} | get 0 | sub | return"),
            &[(5, -2)],
        );
    }
}

#[test]
fn a_local_whose_address_is_taken_is_read_when_it_is_pushed() {
    let text =
        ".function main (i64) -> (i64, i64) | get 0 | address 0 | i64 9 | poke | get 0 | return";
    check(text, &[(4i64, (4i64, 9i64))]);
}

#[test]
fn operands_keep_their_order_in_every_form() {
    let (slot, register, constant) = ("get 0", "get 0 | i32 0 | add", "i32 10");
    for first in [slot, register, constant] {
        for second in [
            "get 1",
            "get 1 | i32 0 | add",
            "i32 3",
            "i32 -3 | negate_in_memory",
        ] {
            let text = |op| {
                format!(".function main (i32, i32) -> (i32) | {first} | {second} | {op} | return")
            };
            check(&text("sub"), &[((10, 3), 7)]);
            check(&text("mul"), &[((10, 3), 30)]);
            check(&text("swap | sub"), &[((10, 3), -7)]);
            check(&text("dup | mul | sub"), &[((10, 3), 1)]);
        }
    }
}

#[test]
fn an_opcode_takes_more_inputs_than_can_be_folded_or_cached() {
    let text = ".function main (i32) -> (i32) | i32 1 | get 0 | get 0 | i32 1 | add | i32 4 | get 0 | digits | return";
    check(text, &[(2, 12342)]);
}

#[test]
fn a_window_can_stand_between_single_inputs() {
    let text =
        ".function main (i32) -> (i32) | i32 100 | get 0 | i32 8 | i32 3 | get 0 | ends 2 | return";
    check(text, &[(5, 510)]);
}

#[test]
fn floats_of_both_widths_pass_between_steps() {
    let text = ".function main (f64, f32) -> (f64) | get 0 | get 1 | halve | halve | scale | f32 3.0 | scale | dup | drop | return";
    check(text, &[((1.5f64, 8f32), 9f64)]);
}

#[test]
fn more_operands_are_pending_than_the_link_pass_tracks() {
    let text = format!(
        ".function main (i32) -> (i32) | {} i32 0 | tee 0 | {} return",
        "get 0 | ".repeat(30),
        "add | ".repeat(30)
    );
    check(&text, &[(3, 90)]);
}

#[test]
fn a_local_that_some_path_reads_first_has_its_default() {
    let dirty = ".function dirty () -> () | .local i32, i32, i32, Ref | i32 55 | tee 0 | tee 1 | set 2 | object 5 | set 3 | return";
    let caller = ".function main (i32) -> (i32) | call dirty | get 0 | call f | return";
    let skipped = "get 0 | goto_if read | i32 7 | set 1 | read: | get 1 | return";
    let from_behind =
        "get 0 | goto_if around | i32 7 | set 1 | read: | get 1 | return | around: | goto read";
    for body in [skipped, from_behind] {
        check(
            &format!("{caller} | {dirty} | .function f (i32) -> (i32) | .local i32 | {body}"),
            &[(0, 7), (1, 0)],
        );
    }
    check(
        ".function main () -> (Ref) | .local i32, Ref, i64, Ref, Ref, Ref | get 4 | return",
        &[((), Ref(99))],
    );
}

#[test]
fn jumps_keep_and_drop_values() {
    let text = ".function main (i32) -> (i32) | i32 1000 | i32 1 | i32 20 | get 0 | get 0 | pick [two, one, none]
        two(height 1, keep 2): | add | add | return
        one(height 1, keep 1): | add | return
        none(height 1, keep 0): | return";
    check(text, &[(0, 1020), (1, 1001), (2, 1000), (-1, 1000)]);
}

#[test]
fn a_jump_keeps_its_input() {
    for input in ["get 0", "get 0 | i32 0 | add"] {
        let text = format!(
            ".function main (i32) -> (i32) | i32 100 | {input} | or_else done | i32 7 | done: | add | return"
        );
        check(&text, &[(0, 107), (2, 102)]);
    }
}

#[test]
fn a_label_splits_a_test_from_its_branch() {
    let text = ".function main (i32) -> (i32) | get 0 | or_else test | get 0 | i32 0 | less
        test: | goto_if yes | i32 0 | return | yes: | i32 1 | return";
    check(text, &[(0, 0), (5, 1)]);
}

#[test]
fn calls_give_any_number_of_results() {
    let text = ".function main (i32) -> (i32) | get 0 | call none | get 0 | i32 3 | call swapped | sub | call same | mul | return
        .function none () -> () | return
        .function same (i32) -> (i32) | get 0 | return
        .function swapped (i32, i32) -> (i32, i32) | get 1 | get 0 | return";
    check(text, &[(10, -70), (2, 2), (1, 2)]);
}

#[test]
fn an_instruction_quickens_twice_even_inside_a_superinstruction() {
    check(
        ".function main (i32) -> (i32) | first_time | get 0 | add | return",
        &[(0, 1), (0, 20), (0, 300), (1, 301)],
    );
}

#[test]
fn immediates_work_on_both_sides_of_the_narrow_form() {
    for value in [32767, 32768, -32768, -32769, i32::MIN] {
        check(
            &format!(".function main () -> (i32, i64) | i32 {value} | i64 {value} | return"),
            &[((), (value, i64::from(value)))],
        );
    }
    for id in [65535, 65536, u64::MAX] {
        check(
            &format!(".function main () -> (Ref) | object {id} | return"),
            &[((), Ref(id))],
        );
    }
    let locals = vec!["i32"; 300].join(", ");
    let text = format!(
        ".function main () -> (i32) | .local {locals} | i32 5 | set 255 | i32 7 | set 256 | get 255 | get 256 | get 299 | get 0 | get 1 | digits | return"
    );
    check(&text, &[((), 57000)]);
}

#[test]
fn jumps_span_more_than_the_narrow_form_holds() {
    let far = "increment 1 | ".repeat(20_000);
    let text = format!(
        ".function main (i32) -> (i32) | .local i32 | goto test | again: | {far} test: | get 1 | get 0 | less | goto_if again | get 1 | return"
    );
    check(&text, &[(0, 0), (30_000, 40_000)]);
}
