//! Tail calls that leave their instance, or change the size of their frame.

use opforge::{Caller, Linker};

use crate::support::{Guest, frames, module_v3, on_every_engine, run_script_v3};

#[test]
fn instances_with_memories_of_their_own_call_each_other_in_constant_stack() {
    let ping = module_v3(
        r#"(type $turn (sub (func (param i32 i64) (result i64))))
        (table (export "table") 1 funcref) (memory 1) (data (i32.const 0) "\01")
        (func (export "ping") (param $left i32) (param $sum i64) (param f64 i32) (result i64)
            (if (i32.eqz (local.get $left)) (then (return (local.get $sum))))
            (return_call_indirect (type $turn)
                (i32.sub (local.get $left) (i32.const 1))
                (i64.add (local.get $sum) (i64.load (i32.const 0)))
                (i32.const 0)))"#,
    );
    let pong = module_v3(
        r#"(type $turn (sub (func (param i32 i64) (result i64))))
        (import "ping" "ping" (func $ping (param i32 i64 f64 i32) (result i64)))
        (import "ping" "table" (table 1 funcref)) (elem (i32.const 0) $pong)
        (memory 1) (data (i32.const 0) "\10")
        (func $pong (export "pong") (type $turn) (local f32 f32 f32)
            (return_call $ping
                (local.get 0) (i64.add (local.get 1) (i64.load (i32.const 0)))
                (f64.const 0) (i32.const 0)))"#,
    );
    on_every_engine(|config| {
        let Guest {
            mut store,
            instance,
        } = Guest::new(&config.call_depth(8), &ping);
        let pong = Linker::new()
            .instance("ping", &instance)
            .instantiate(&mut store, &pong);
        let pong = pong.unwrap().func("pong").unwrap();
        let sum: i64 = store.call(pong, (100_000, 0_i64)).unwrap();
        assert_eq!(sum, 100_000 * 17 + 16);
    });
}

#[test]
fn a_tail_call_to_the_host_has_left_its_caller() {
    let module = module_v3(
        r#"(import "host" "peek" (func $peek (param i32) (result i32)))
        (memory 1) (data (i32.const 3) "\2a")
        (func $leaves (param i32) (result i32) (return_call $peek (local.get 0)))
        (func $stays (export "run") (param i32) (result i32) (call $leaves (local.get 0)))"#,
    );
    on_every_engine(|config| {
        let mut linker = Linker::new();
        linker.func("host", "peek", |caller: &mut Caller, address: u32| {
            let byte = caller.memory().get(address as usize).copied();
            Ok(u32::from(byte.ok_or(opforge::Trap::OutOfBounds)?))
        });
        let mut guest = Guest::linked(&config, &module, &linker);
        assert_eq!(guest.call::<u32, u32>("run", 3).unwrap(), 42);
        let error = guest.call::<u32, u32>("run", 1 << 16).unwrap_err();
        assert_eq!(frames(&error), ["peek", "stays"]);
    });
}

#[test]
fn a_tail_call_through_a_table_checks_a_refined_type() {
    run_script_v3(
        r#"(module
            (type $plain (func (result i32)))
            (type $open (sub (func (result i32))))
            (type $child (sub $open (func (result i32))))
            (func $plain (type $plain) (i32.const 0))
            (func $child (type $child) (i32.const 1))
            (table 3 funcref) (elem (i32.const 0) $plain $child)
            (func (export "plain") (param i32) (result i32) (return_call_indirect (type $plain) (local.get 0)))
            (func (export "open") (param i32) (result i32) (return_call_indirect (type $open) (local.get 0))))
        (assert_return (invoke "open" (i32.const 1)) (i32.const 1))
        (assert_trap (invoke "open" (i32.const 0)) "indirect call type mismatch")
        (assert_trap (invoke "plain" (i32.const 1)) "indirect call type mismatch")
        (assert_trap (invoke "open" (i32.const 2)) "uninitialized element")
        (assert_trap (invoke "open" (i32.const 3)) "undefined element")"#,
    );
}

#[test]
fn arguments_are_read_before_they_overwrite_their_locals() {
    const COUNT: i64 = 24;
    let list = |each: fn(i64) -> String| (0..COUNT).map(each).collect::<String>();
    let module = module_v3(&format!(
        r#"(func $weigh (param {narrow}) (result i32) (i32.const 0) {weigh})
        (func $turn (param {wide}) (result i32) (return_call $weigh {reversed}))
        (func (export "run") (result i32) (call $turn {numbers}))"#,
        narrow = list(|_| "i32 ".into()),
        wide = list(|_| "i64 ".into()),
        weigh = list(|n| format!("(i32.mul (local.get {n}) (i32.const {n})) i32.add ")),
        reversed = list(|n| format!("(i32.wrap_i64 (local.get {}))", COUNT - 1 - n)),
        numbers = list(|n| format!("(i64.const {n})")),
    ));
    let expected: i64 = (0..COUNT).map(|n| n * (COUNT - 1 - n)).sum();
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module);
        for _ in 0..3 {
            assert_eq!(guest.call::<(), i32>("run", ()).unwrap(), expected as i32);
        }
    });
}
