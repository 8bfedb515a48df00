//! A table keeps its own meaning for the names of the features that it does not use.

use vm_core::Word;

vm_macros::machine!("tests/odd_rows/names.toml");

#[derive(Clone, Copy)]
pub struct Fiber(i32);

impl Word for Fiber {
    fn to_bits(self) -> u64 {
        self.0 as u64
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits as i32)
    }
}

fn is_finished(fiber: Fiber) -> bool {
    fiber.0 == 0
}

fn suspend(x: i32) -> i32 {
    x + 1
}

fn resume(x: i32, y: i32) -> i32 {
    x * y
}

fn vararg(index: u32) -> i32 {
    [1, 10, 100][index as usize]
}

fn vararg_count() -> i32 {
    3
}

fn rethrow(x: i32) -> i32 {
    -x
}

fn tail_call_dynamic(x: i32, y: i32) -> i32 {
    x - y
}

#[track_caller]
fn check(code: &str, expected: i32) {
    crate::on_every_engine::<Names>(&format!("{code} | ret"), |vm, main| {
        assert_eq!(vm.call::<(), i32>(main, ()).unwrap(), expected);
    });
}

#[test]
fn helpers() {
    check("push 4 | helpers", -20);
    check("push 9 | push 4 | beside_a_window 2", 5);
    check("composed 4 100", 95);
}

#[test]
fn functions_of_the_calling_module() {
    check("push 4 | functions", -503);
}

#[test]
fn a_pool_named_handler() {
    check(".pool handler 5 | two_handlers 4 2", 42);
}

#[test]
fn a_type_named_fiber() {
    check(".local Fiber | fiber 0 | number", 7);
}
