//! Large programs, many instances and many threads. Like all these tests, on a 256 KiB stack.

use std::sync::Barrier;
use std::thread;

use opforge::{Caller, Linker, Store};

use crate::shapes::SHAPES;
use crate::support::{Guest, module, on_every_engine};

#[test]
fn each_shape_gives_its_result_at_full_size() {
    for shape in SHAPES {
        let (text, expected) = (shape.generate)(shape.full_size);
        let module = module(&text);
        on_every_engine(|config| {
            let result = Guest::new(&config, &module).call::<u32, u32>("run", 1);
            assert_eq!(result.unwrap(), expected, "{}", shape.name);
        });
    }
}

#[test]
fn ten_thousand_instances_live_at_once_and_share_nothing() {
    let module = module(
        r#"(memory 1) (table 1 funcref) (global $g (mut i32) (i32.const 0)) (elem (i32.const 0) $read)
        (func $read (result i32) (i32.add (global.get $g) (i32.load (i32.const 8))))
        (func (export "set") (param i32) (global.set $g (local.get 0)) (i32.store (i32.const 8) (local.get 0)))
        (func (export "get") (result i32) (call_indirect (result i32) (i32.const 0)))"#,
    );
    on_every_engine(|config| {
        let mut store = Store::new(&config).unwrap();
        let instances: Vec<_> = (0..10_000)
            .map(|_| Linker::new().instantiate(&mut store, &module).unwrap())
            .collect();
        for (number, instance) in (0..).zip(&instances) {
            store
                .call::<i32, ()>(instance.func("set").unwrap(), number)
                .unwrap();
        }
        for (number, instance) in (0..).zip(&instances) {
            assert_eq!(
                store
                    .call::<(), i32>(instance.func("get").unwrap(), ())
                    .unwrap(),
                2 * number
            );
        }
    });
}

#[test]
fn eight_threads_run_one_module_from_its_first_call() {
    const FIBONACCI: &str = r#"(memory 1)
        (func $fib (export "fib") (param i32) (result i32)
            (if (i32.lt_u (local.get 0) (i32.const 2)) (then (return (local.get 0))))
            (i32.add (call $fib (i32.sub (local.get 0) (i32.const 1))) (call $fib (i32.sub (local.get 0) (i32.const 2)))))
        (func (export "load") (param i32) (result i32) (i32.load (local.get 0)))"#;
    on_every_engine(|config| {
        let (module, start) = (module(FIBONACCI), Barrier::new(8));
        let work = || {
            start.wait();
            let mut guest = Guest::new(&config, &module);
            for _ in 0..10 {
                assert_eq!(guest.call::<i32, i32>("fib", 18).unwrap(), 2584);
                let trap = guest.call::<i32, i32>("load", 65_533).unwrap_err();
                assert_eq!(trap.to_string(), "out of bounds memory access");
            }
        };
        thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));
    });
}

/// Past 1 MiB, AArch64's conditional branches don't reach. The loop, the skip and the traps all
/// span the whole function.
#[test]
fn branches_cross_more_than_a_mebibyte_of_machine_code() {
    const STEPS: u32 = 120_000;
    let step = |n: u32| {
        format!(
            "(i32.store (local.get $at) (i32.add (i32.load (local.get $at)) (i32.const {})))\n",
            n % 1000
        )
    };
    let steps: String = (0..STEPS).map(step).collect();
    let module = module(&format!(
        r#"(memory 1)
        (func (export "run") (param $turns i32) (param $at i32) (result i32)
            (block $skip (loop $again
                (br_if $skip (i32.eqz (local.get $turns)))
                (drop (i32.div_u (i32.const 1) (local.get $at)))
                {steps}
                (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1))))))
            (i32.load (i32.const 4)))"#
    ));
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module);
        let mut run = |turns: u32, at: u32| {
            guest
                .call::<_, u32>("run", (turns, at))
                .map_err(|error| error.to_string())
        };
        assert_eq!(run(0, 4), Ok(0));
        assert_eq!(run(3, 4), Ok(3 * (0..STEPS).map(|n| n % 1000).sum::<u32>()));
        assert_eq!(run(1, 0).unwrap_err(), "integer divide by zero");
        assert_eq!(run(1, 1 << 16).unwrap_err(), "out of bounds memory access");
        let stats = guest.store.stats();
        assert!(
            stats.functions_compiled == 0 || stats.machine_code_bytes > 1 << 20,
            "{stats}"
        );
    });
}

/// The opcodes that `src/machine/tests.rs` can't put in its long loop.
#[test]
fn a_long_loop_of_every_kind_of_call_and_jump_keeps_the_stack_flat() {
    let module = module(
        r#"(import "host" "next" (func $host (param i32) (result i32)))
        (table funcref (elem $guest $host))
        (func $guest (param i32) (result i32) (return (i32.add (local.get 0) (i32.const 1))))
        (func (export "run") (param $turns i32) (result i32) (local $count i32)
            (loop $again
                (local.set $count (call $host (call $guest (local.get $count))))
                (local.set $count (call_indirect (param i32) (result i32) (local.get $count) (i32.and (local.get $turns) (i32.const 1))))
                (block (block (br_table 0 1 (i32.and (local.get $turns) (i32.const 1)))) (br 0))
                (if (local.tee $turns (i32.sub (local.get $turns) (i32.const 1))) (then (br $again))))
            (local.get $count))"#,
    );
    on_every_engine(|config| {
        let mut linker = Linker::new();
        linker.func("host", "next", |_: &mut Caller, n: u32| Ok(n + 1));
        let result = Guest::linked(&config, &module, &linker).call::<u32, u32>("run", 500_000);
        assert_eq!(result.unwrap(), 1_500_000);
    });
}
