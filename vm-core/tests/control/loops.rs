//! Loops and cold paths in semantics.

use crate::borrowing::{Op, load};
use crate::common::on_every_engine;

#[test]
fn loops_give_the_same_on_every_engine() {
    type Example = ((i32, i32), i32);
    let cases: [(&str, &[Example]); 6] = [
        (
            "get 0 | get 1 | divisor",
            &[
                ((12, 18), 6),
                ((7, 0), 7),
                ((0, 0), 0),
                ((832_040, 514_229), 1),
            ],
        ),
        (
            "get 0 | digits | get 1 | digits | add",
            &[((0, 9), 2), ((10, -1), 12)],
        ),
        (
            "get 0 | get 1 | odd_sum",
            &[((1, 5), 9), ((250, 255), 759), ((5, 4), 0), ((3, 3), 3)],
        ),
        (
            "push 4 | get 0 | push 6 | get 1 | twins 4, none | return | none: | push -1",
            &[((1, 4), 0), ((5, 5), 1), ((1, 6), 2), ((1, 2), -1)],
        ),
        ("get 0 | root | get 1 | triangle | add", &[((99, 4), 19)]),
        (
            "push 12 | push 18 | divisor | push 1 | push 3 | odd_sum | add",
            &[((0, 0), 10)],
        ),
    ];
    for (body, examples) in cases {
        on_every_engine(|config| {
            let mut drawn = Vec::new();
            let (mut vm, instance) = load(
                &config,
                &format!(".function f (i32, i32) -> (i32) | {body} | return"),
                &mut drawn,
                &|_, _| Ok(()),
            );
            for &(arguments, expected) in examples.iter().chain(examples) {
                assert_eq!(
                    vm.call::<_, i32>(instance.find("f").unwrap(), arguments)
                        .unwrap(),
                    expected,
                    "{body}"
                );
            }
        });
    }
}

#[test]
fn a_loop_that_the_macro_can_not_lower_is_a_stub() {
    let stubs: Vec<_> = Op::ALL
        .iter()
        .filter(|op| op.spec().stub.is_some())
        .collect();
    assert_eq!(stubs, [&Op::Attach, &Op::Root, &Op::Triangle]);
}

#[test]
fn a_cold_path_changes_nothing_but_speed() {
    let text =
        ".function f (i32) -> (i32) | .local i32 | get 0 | count_coldly 1 | get 1 | add | return";
    on_every_engine(|config| {
        let mut drawn = Vec::new();
        let (mut vm, instance) = load(&config, text, &mut drawn, &|_, _| Ok(()));
        let f = instance.find("f").unwrap();
        let results = [-5, 1, 2, 1, -5].map(|a| vm.call::<i32, i32>(f, a).unwrap());
        assert_eq!(results, [-4, 11, 21, 11, -4]);
    });
}
