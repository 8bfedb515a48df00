//! Machine code does what rustc's code does, for all of the lowered subset's arithmetic.

use vm_core::Engine;
use vm_core::testing::Tester;

vm_macros::machine!("tables/numbers.toml");

const SHIFT: u8 = 5;

enum Kind {
    Large = 1000,
}

#[test]
fn no_opcode_is_a_stub() {
    for op in Op::ALL {
        assert_eq!(op.spec().stub, None, "{}", op.name());
    }
}

#[test]
fn every_opcode_agrees_on_every_engine() {
    // SAFETY: these two bring their operand into range before they convert it.
    let tester = unsafe {
        Tester::<Numbers>::new(|| ())
            .trust("f32_unchecked")
            .trust("f64_unchecked")
    };
    // The other engines that are made of Rust would only repeat `switch`.
    let engines = [
        Engine::Switch,
        Engine::Template,
        Engine::Subroutine,
        Engine::Inline,
        Engine::Jit,
    ];
    let coverage = tester
        .engines(engines.into_iter().filter(|engine| engine.is_available()))
        .self_test();
    assert!(coverage.untested.is_empty(), "{coverage}");
}
