//! Calls that pause when they run out of fuel or are interrupted, and go on later.

use opforge::{Caller, Config, ErrorKind, Linker, Paused, Progress, Trap, Value};

use crate::support::{Guest, agreed, module, on_every_engine};

const WORK: &str = r#"
    (memory 2)
    (func $fib (export "fib") (param i32) (result i32)
        (if (result i32) (i32.lt_u (local.get 0) (i32.const 2))
            (then (local.get 0))
            (else (i32.add
                (call $fib (i32.sub (local.get 0) (i32.const 1)))
                (call $fib (i32.sub (local.get 0) (i32.const 2)))))))
    (func (export "bulk") (param $left i32) (result i32)
        (loop $again
            (memory.fill (i32.const 0) (local.get $left) (i32.const 65536))
            (memory.copy (i32.const 65536) (i32.const 0) (i32.const 65536))
            (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
        (memory.fill (i32.const 0) (i32.const 0) (i32.const 65536))
        (i32.load (i32.const 100000)))"#;

fn out_of_fuel(progress: Progress) -> Paused {
    match progress {
        Progress::OutOfFuel(paused) => paused,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_call_in_many_turns_gives_and_costs_what_it_does_in_one() {
    const TURN: u64 = 100;
    let module = module(WORK);
    for (name, argument, expected) in [("fib", 15, 610), ("bulk", 5, 0x0101_0101)] {
        let turns = agreed(|config| {
            let mut guest = Guest::new(&config.fuel(1 << 30).resumable(true), &module);
            assert_eq!(guest.call::<i32, i32>(name, argument).unwrap(), expected);
            let Guest {
                mut store,
                instance,
            } = guest;
            let cost = (1 << 30) - store.fuel().unwrap();

            store.set_fuel(TURN).unwrap();
            let mut progress = store.start(instance.func(name).unwrap(), &[Value::I32(argument)]);
            let mut turns = 1;
            let results = loop {
                let paused = match progress.unwrap() {
                    Progress::Finished(results) => break results,
                    other => out_of_fuel(other),
                };
                let left = store.fuel().unwrap();
                store.set_fuel(left + TURN).unwrap();
                turns += 1;
                progress = paused.resume(&mut store);
            };
            assert_eq!(results, [Value::I32(expected)]);
            assert_eq!(turns * TURN - store.fuel().unwrap(), cost);
            turns
        });
        assert!(turns > 100);
    }
}

#[test]
fn calls_of_one_store_pause_side_by_side() {
    let module = module(WORK);
    on_every_engine(|config| {
        let Guest {
            mut store,
            instance,
        } = Guest::new(&config.fuel(0).resumable(true), &module);
        let fib = instance.func("fib").unwrap();
        let paused = [10, 11, 12].map(|n| {
            store.set_fuel(300).unwrap();
            out_of_fuel(store.start(fib, &[Value::I32(n)]).unwrap())
        });
        let error = store.call::<i32, i32>(fib, 10).unwrap_err();
        assert_eq!(error.trap(), Some(&Trap::OutOfFuel));

        store.set_fuel(1 << 20).unwrap();
        for (paused, expected) in paused.into_iter().zip([55, 89, 144]).rev() {
            let progress = paused.resume(&mut store).unwrap();
            assert!(
                matches!(&progress, Progress::Finished(results) if *results == [Value::I32(expected)])
            );
        }
    });
}

#[test]
fn an_interrupted_call_goes_on() {
    let module = module(
        r#"(import "host" "stop" (func $stop))
        (func (export "run") (result i32) (local $turns i32)
            (call $stop)
            (loop $again
                (br_if $again (i32.lt_u (local.tee $turns (i32.add (local.get $turns) (i32.const 1))) (i32.const 9))))
            (local.get $turns))"#,
    );
    on_every_engine(|config| {
        let mut store = opforge::Store::new(&config.interruptible(true).resumable(true)).unwrap();
        let (handle, mut linker) = (store.interrupt_handle().unwrap(), Linker::new());
        linker.func("host", "stop", move |_: &mut Caller, (): ()| {
            handle.interrupt();
            Ok(())
        });
        let run = linker
            .instantiate(&mut store, &module)
            .unwrap()
            .func("run")
            .unwrap();
        let Progress::Interrupted(paused) = store.start(run, &[]).unwrap() else {
            panic!("it was not interrupted");
        };
        let progress = paused.resume(&mut store).unwrap();
        assert!(matches!(&progress, Progress::Finished(results) if *results == [Value::I32(9)]));
    });
}

#[test]
fn a_paused_call_is_freed_when_it_is_dropped_and_belongs_to_its_store() {
    let (module, config) = (
        module(WORK),
        Config::new().fuel(0).resumable(true).fiber_limit(4),
    );
    let mut guest = Guest::new(&config, &module);
    let fib = guest.instance.func("fib").unwrap();
    let mut start = || out_of_fuel(guest.store.start(fib, &[Value::I32(9)]).unwrap());
    (0..100).for_each(|_| drop(start()));
    let error = start()
        .resume(&mut Guest::new(&config, &module).store)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
}

#[test]
fn debt_has_a_limit() {
    let module = module(
        r#"(import "host" "work" (func $work)) (func (export "run") call $work call $work)"#,
    );
    let mut linker = Linker::new();
    linker.func("host", "work", |caller: &mut Caller, (): ()| {
        caller.charge_fuel(1 << 25)
    });
    let Guest {
        mut store,
        instance,
    } = Guest::linked(&Config::new().fuel(100).resumable(true), &module, &linker);
    let error = store.start(instance.func("run").unwrap(), &[]).unwrap_err();
    assert_eq!(error.trap(), Some(&Trap::OutOfFuel));
}

#[test]
fn without_the_setting_a_call_traps_before_it_writes() {
    let module = module(
        r#"(memory (export "memory") 1)
        (func (export "fill") (memory.fill (i32.const 0) (i32.const 1) (i32.const 65536)))"#,
    );
    let Guest {
        mut store,
        instance,
    } = Guest::new(&Config::new().fuel(100), &module);
    let error = store
        .start(instance.func("fill").unwrap(), &[])
        .unwrap_err();
    assert_eq!(error.trap(), Some(&Trap::OutOfFuel));
    assert_eq!(
        instance.memory("memory").unwrap().bytes(&store).unwrap()[0],
        0
    );
}
