//! Fuel: the same on every engine, and paid by size where the work has one.

use opforge::{Caller, Config, Linker, Trap};

use crate::support::{Guest, agreed, module, on_every_engine};

#[test]
fn every_amount_runs_out_at_the_same_place_on_every_engine() {
    let module = module(
        r#"(memory 1) (global $steps (export "steps") (mut i32) (i32.const 0))
        (func $step (param i32) (result i32)
            (global.set $steps (i32.add (global.get $steps) (i32.const 1)))
            (if (result i32) (i32.and (local.get 0) (i32.const 1))
                (then (i32.add (i32.mul (local.get 0) (i32.const 3)) (i32.const 1)))
                (else (i32.shr_u (local.get 0) (i32.const 1)))))
        (func (export "collatz") (param $n i32)
            (block $done (loop $again
                (memory.fill (i32.const 0) (local.get $n) (i32.const 200))
                (local.set $n (call $step (local.get $n)))
                (br_table $again $done $again (local.get $n)))))"#,
    );
    let outcomes = agreed(|config| {
        let mut guest = Guest::new(&config.fuel(0), &module);
        let steps = guest.instance.global("steps").unwrap();
        let run = |fuel| {
            guest.store.set_fuel(fuel).unwrap();
            let stop = guest.call::<i32, ()>("collatz", 7).err().map(|error| {
                assert_eq!(error.trap(), Some(&Trap::OutOfFuel));
                error.backtrace().unwrap().to_string()
            });
            (
                stop,
                guest.store.fuel().unwrap(),
                steps.get(&guest.store).unwrap().to_string(),
            )
        };
        (0..600).map(run).collect::<Vec<_>>()
    });
    let enough = outcomes
        .iter()
        .position(|(stop, ..)| stop.is_none())
        .unwrap();
    assert!(enough > 300, "sixteen steps can't cost only {enough}");
    for (spare, (stop, left, _)) in (0..).zip(&outcomes[enough..]) {
        assert_eq!((stop, *left), (&None, spare));
    }
}

#[test]
fn an_endless_loop_stops_and_the_store_can_be_refuelled() {
    let module = module(
        r#"(func (export "spin") (loop (br 0))) (func (export "one") (result i32) (i32.const 1))"#,
    );
    on_every_engine(|config| {
        let mut guest = Guest::new(&config.fuel(100_000), &module);
        assert_eq!(
            guest.call::<(), ()>("spin", ()).unwrap_err().trap(),
            Some(&Trap::OutOfFuel)
        );
        assert_eq!(
            guest.call::<(), i32>("one", ()).unwrap_err().trap(),
            Some(&Trap::OutOfFuel)
        );
        guest.store.set_fuel(10).unwrap();
        assert_eq!(guest.call::<(), i32>("one", ()).unwrap(), 1);
    });
}

#[test]
fn work_of_any_size_pays_for_its_size() {
    let operations = [
        (
            "(memory.fill (i32.const 0) (i32.const 1) (local.get 0))",
            64,
        ),
        (
            "(memory.copy (i32.const 0) (i32.const 1) (local.get 0))",
            64,
        ),
        (
            "(memory.init $bytes (i32.const 0) (i32.const 0) (local.get 0))",
            64,
        ),
        ("(table.fill (i32.const 0) (ref.func $f) (local.get 0))", 8),
        ("(table.copy (i32.const 0) (i32.const 1) (local.get 0))", 8),
        (
            "(table.init $functions (i32.const 0) (i32.const 0) (local.get 0))",
            8,
        ),
        ("(drop (table.grow (ref.func $f) (local.get 0)))", 8),
        ("(call $work (local.get 0))", 1),
    ];
    for (operation, size_per_unit) in operations {
        let (bytes, functions) = ("x".repeat(640), " $f".repeat(640));
        let module = module(&format!(
            r#"(import "host" "work" (func $work (param i32)))
            (memory 1) (table 1000 funcref) (data $bytes "{bytes}") (elem $functions func{functions})
            (func $f (export "run") (param i32) {operation})"#
        ));
        let extra = agreed(|config: Config| {
            let mut linker = Linker::new();
            linker.func("host", "work", |caller: &mut Caller, size: u32| {
                caller.charge_fuel(size.into())
            });
            let mut guest = Guest::linked(&config.fuel(0), &module, &linker);
            let [empty, large] = [0, 640].map(|size| {
                guest.store.set_fuel(1000).unwrap();
                guest.call::<u32, ()>("run", size).unwrap();
                1000 - guest.store.fuel().unwrap()
            });
            guest.store.set_fuel(large - 1).unwrap();
            assert_eq!(
                guest.call::<u32, ()>("run", 640).unwrap_err().trap(),
                Some(&Trap::OutOfFuel)
            );
            large - empty
        });
        assert_eq!(extra, 640 / size_per_unit, "{operation}");
    }
}
