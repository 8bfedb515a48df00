//! A calling module that gives other meanings to the names that generated code uses.

#![allow(dead_code, reason = "much of it must stay unused")]

use vm_core::{Machine, Type};

use crate::on_every_engine;

/// Machine code must not be written with these.
#[allow(unused_macros)]
macro_rules! matches {
    ($($any:tt)*) => {
        panic!("the caller's macro")
    };
}

vm_macros::machine!("shadowed.toml");

/// The table has a constant of this name too.
const SIZE: usize = 1;

#[repr(C)]
pub struct World<const N: usize> {
    before: [u64; N],
    count: u32,
    after: [u64; 100],
}

impl Default for World<SIZE> {
    fn default() -> Self {
        Self {
            before: [0],
            count: 0,
            after: [0; 100],
        }
    }
}

impl Host for World<SIZE> {}

/// Method lookup prefers it to any method that takes `&self`.
trait Window: Sized {
    fn window(self) -> (*mut u64, usize) {
        (std::ptr::null_mut(), 1)
    }
}

impl<T> Window for T {}

#[allow(non_snake_case)]
const fn Some<T: Copy>(_: T) -> Option<T> {
    None
}

#[allow(clippy::extra_unused_type_parameters)]
fn with_exposed_provenance<T>(_: usize) -> &'static i64 {
    &5
}

trait Write: Sized {
    fn write(self, _: i64) {}
}

impl Write for *const i64 {}

#[test]
fn a_field_is_of_the_machines_own_host() {
    for op in ["count", "count_elsewhere"] {
        let text = format!(".function main (i32) -> (i32) | {op} | get 0 | return");
        on_every_engine::<Shadowed>(&text, |vm, main| {
            vm.call::<i32, i32>(main, 0).unwrap();
            assert_eq!((vm.host().count, vm.host().after), (7, [0; 100]), "{op}");
        });
    }
}

#[test]
fn a_trait_does_not_answer_for_the_site() {
    let text = ".function main (i32, i32) -> (i32) | get 0 | get 1 | last 2 | return";
    on_every_engine::<Shadowed>(text, |vm, main| {
        assert_eq!(vm.call::<_, i32>(main, (3, 4)).unwrap(), 4);
    });
}

#[test]
fn what_rustc_takes_for_safe_is_no_raw_access() {
    let text = ".function main (i64) -> (i64) | get 0 | poke | get 0 | peek | return";
    on_every_engine::<Shadowed>(text, |vm, main| {
        assert_eq!(vm.call::<i64, i64>(main, 8).unwrap(), 5);
    });
}

#[test]
fn the_spec_is_what_the_table_says() {
    assert_eq!(Shadowed::SPEC.env, Option::Some(Type::I64));
}
