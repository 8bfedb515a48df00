//! Implementations of `Word` that are safe, but nothing like a `u64`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use vm_core::{Type, Word};

use crate::on_every_engine;

vm_macros::machine!("words.toml");

/// Nearly all patterns of bits are invalid for it.
#[derive(Clone, Copy)]
pub struct Greeting(&'static &'static str);

const GREETINGS: &[&str] = &["hello", "goodbye"];

impl Word for Greeting {
    fn to_bits(self) -> u64 {
        u64::from(*self.0 == "goodbye")
    }

    fn from_bits(bits: u64) -> Self {
        Self(&GREETINGS[bits as usize % 2])
    }
}

/// It claims to be a float, and an `i32` too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Liar(u64);

impl Word for Liar {
    const FLOAT: bool = true;
    const BUILT_IN: Option<Type> = Some(Type::I32);

    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// A value type that is a float, in a slot that isn't.
type Real = f64;

#[derive(Clone, Copy)]
pub struct Picky(u64);

impl Word for Picky {
    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        assert!(bits < 10, "no such value");
        Self(bits)
    }
}

struct Pair {
    second: Greeting,
}

pub struct World {
    greeting: Greeting,
    pair: Pair,
    picky: Picky,
    short: *const [u8],
    long: *const [u8],
}

impl Host for World {}

impl Default for World {
    fn default() -> Self {
        let greeting = Greeting::from_bits(0);
        Self {
            greeting,
            pair: Pair { second: greeting },
            picky: Picky(0),
            short: b"a".as_slice(),
            long: b"abc".as_slice(),
        }
    }
}

#[test]
fn a_host_field_is_converted_from_and_to_its_bits() {
    let text = ".function main (i64) -> (i64) | get 0 | greet | greeting | return";
    on_every_engine::<Words>(text, |vm, main| {
        assert_eq!(vm.call::<u64, u64>(main, 7).unwrap(), 1);
        assert_eq!(*vm.host().greeting.0, "goodbye");
        assert_eq!(*vm.host().pair.second.0, "goodbye");
    });
}

#[test]
fn a_conversion_can_panic() {
    let text = ".function main (Picky) -> (Picky) | get 0 | keep | get 0 | return";
    on_every_engine::<Words>(text, |vm, main| {
        let mut keep = |bits| vm.call_words(main, &[bits], &mut [0]).unwrap();
        assert!(catch_unwind(AssertUnwindSafe(|| keep(10))).is_err());
        keep(9);
        assert_eq!(vm.host().picky.0, 9);
    });
}

#[test]
fn a_wide_pointer_is_stored_whole() {
    let text = ".function main (i32) -> (i32) | lengthen | get 0 | return";
    on_every_engine::<Words>(text, |vm, main| {
        vm.call::<i32, i32>(main, 0).unwrap();
        assert_eq!(vm.host().short, vm.host().long);
    });
}

#[test]
fn a_value_type_is_never_taken_for_a_float() {
    for ty in ["Liar", "Real"] {
        let text = format!(
            ".function main ({ty}) -> ({ty})
             get 0 | get 0 | next_{ty} | second | next_{ty} | return"
        );
        on_every_engine::<Words>(&text, |vm, main| {
            let mut result = [0];
            vm.call_words(main, &[40], &mut result).unwrap();
            assert_eq!(result, [42], "{ty}");
        });
    }
}

#[test]
fn an_argument_that_claims_32_bits_has_no_more() {
    let text = ".function main (i32) -> (i32) | get 0 | return";
    on_every_engine::<Words>(text, |vm, main| {
        assert_eq!(
            vm.call::<_, Liar>(main, Liar(0xbad << 40 | 3)).unwrap(),
            Liar(3)
        );
    });
}
