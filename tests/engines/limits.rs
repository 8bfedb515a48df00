//! The limits that an embedder sets. The store stays usable after each is hit.

use std::thread;

use opforge::{Caller, Config, Engine, ErrorKind, Linker, Module, Store, Trap};

use crate::support::{Guest, module, on_every_engine};

const COUNTDOWN: &str = r#"(func $down (export "down") (param i32) (result i32)
    (if (result i32) (local.get 0)
        (then (i32.add (call $down (i32.sub (local.get 0) (i32.const 1))) (i32.const 1)))
        (else (i32.const 0))))"#;

#[test]
fn memory_stops_growing_at_the_limit() {
    let growing = module(
        r#"(memory 1) (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))"#,
    );
    on_every_engine(|config| {
        let mut guest = Guest::new(&config.memory_limit(3 << 16), &growing);
        let grown = [3, 2, 1, 0, -1].map(|pages| guest.call::<i32, i32>("grow", pages).unwrap());
        assert_eq!(grown, [-1, 1, -1, 3, -1]);
        let refusal = Linker::new()
            .instantiate(&mut guest.store, &growing)
            .unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::Limit);
    });
}

#[test]
fn tables_stop_growing_at_the_limit() {
    let growing = module(
        r#"(table 4 funcref) (table $t 4 externref)
        (func (export "grow") (param i32) (result i32) (table.grow $t (ref.null extern) (local.get 0)))"#,
    );
    on_every_engine(|config| {
        let mut store = Store::new(&config).unwrap();
        store.set_table_limit(10);
        let grow = Linker::new()
            .instantiate(&mut store, &growing)
            .unwrap()
            .func("grow")
            .unwrap();
        assert_eq!(
            [3, 2, 1, 0, -1].map(|count| store.call::<i32, i32>(grow, count).unwrap()),
            [-1, 4, -1, 6, -1]
        );
        assert_eq!(
            Linker::new()
                .instantiate(&mut store, &growing)
                .unwrap_err()
                .kind(),
            ErrorKind::Limit
        );
    });
}

#[test]
fn calls_nest_exactly_as_deep_as_the_limit() {
    let module = module(COUNTDOWN);
    on_every_engine(|config| {
        let mut guest = Guest::new(&config.call_depth(100), &module);
        for _ in 0..30 {
            assert_eq!(guest.call::<i32, i32>("down", 99).unwrap(), 99);
            assert_eq!(
                guest.call::<i32, i32>("down", 100).unwrap_err().trap(),
                Some(&Trap::StackOverflow)
            );
        }
    });
}

#[test]
fn without_a_limit_recursion_is_deep_and_ends_in_a_trap() {
    let module = module(&format!(
        r#"{COUNTDOWN} (func $forever (export "forever") (call $forever))"#
    ));
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module);
        assert_eq!(
            guest.call::<i32, i32>("down", -1).unwrap_err().trap(),
            Some(&Trap::StackOverflow)
        );
        assert_eq!(
            guest.call::<(), ()>("forever", ()).unwrap_err().trap(),
            Some(&Trap::StackOverflow)
        );
        assert_eq!(guest.call::<i32, i32>("down", 50_000).unwrap(), 50_000);
    });
}

#[test]
fn recursion_through_the_host_ends_in_a_trap() {
    let module = module(
        r#"(import "host" "again" (func $again (param i32) (result i32)))
        (func (export "down") (param i32) (result i32)
            (if (result i32) (local.get 0) (then (call $again (local.get 0))) (else (i32.const 0))))"#,
    );
    on_every_engine(|config| {
        let mut linker = Linker::new();
        linker.func("host", "again", |caller: &mut Caller, n: u32| {
            let down = caller.instance().func("down")?;
            Ok(caller.call::<u32, u32>(down, n - 1)? + 1)
        });
        let mut limited = Guest::linked(&config.clone().reentry_depth(10), &module, &linker);
        assert_eq!(
            limited.call::<u32, u32>("down", 11).unwrap_err().trap(),
            Some(&Trap::StackOverflow)
        );
        assert_eq!(limited.call::<u32, u32>("down", 10).unwrap(), 10);

        let error = Guest::linked(&config, &module, &linker)
            .call::<u32, u32>("down", u32::MAX)
            .unwrap_err();
        assert_eq!(error.trap(), Some(&Trap::StackOverflow));
    });
}

#[test]
fn another_thread_interrupts_an_endless_loop() {
    let module = module(&format!(
        r#"(import "host" "started" (func $started)) {COUNTDOWN}
        (func (export "spin") (local i32)
            (loop (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 5000))))
            (call $started)
            (loop (br 0)))"#
    ));
    on_every_engine(|config| {
        let mut store = Store::new(&config.interruptible(true)).unwrap();
        let handle = store.interrupt_handle().unwrap();
        let mut linker = Linker::new();
        linker.func("host", "started", move |_: &mut Caller, (): ()| {
            let handle = handle.clone();
            thread::spawn(move || handle.interrupt());
            Ok(())
        });
        let instance = linker.instantiate(&mut store, &module).unwrap();
        let mut guest = Guest { store, instance };
        assert_eq!(
            guest.call::<(), ()>("spin", ()).unwrap_err().trap(),
            Some(&Trap::Interrupted)
        );
        assert_eq!(guest.call::<i32, i32>("down", 3).unwrap(), 3);
    });
}

#[test]
fn with_code_memory_full_an_engine_interprets_or_says_so() {
    let steps: String = (0..20_000)
        .map(|n| format!("i32.const 3 i32.mul i32.const {n} i32.xor\n"))
        .collect();
    let module = module(&format!(
        r#"(func (export "run") (param i32) (result i32) local.get 0 {steps})"#
    ));
    let expected = (0..20_000).fold(1, |hash: u32, n| hash.wrapping_mul(3) ^ n);
    on_every_engine(|config| {
        let mut guest = Guest::new(&config.code_limit(64 << 10), &module);
        for _ in 0..3 {
            let outcome = guest
                .call::<u32, u32>("run", 1)
                .map_err(|error| error.kind());
            let can_interpret =
                !matches!(guest.store.stats().engine, Engine::Jit | Engine::Subroutine);
            assert_eq!(
                outcome,
                if can_interpret {
                    Ok(expected)
                } else {
                    Err(ErrorKind::Limit)
                }
            );
        }
    });
}

#[test]
fn a_module_with_too_many_locals_in_all_is_refused() {
    let with_functions = |count: usize| {
        // 50,000 locals, and `end`.
        let body = [6, 1, 0xd0, 0x86, 0x03, 0x7f, 0x0b];
        let leb = |n: usize| [n as u8 | 0x80, (n >> 7) as u8];
        let section = |id: u8, item: &[u8]| {
            [
                &[id][..],
                &leb(2 + count * item.len()),
                &leb(count),
                &item.repeat(count),
            ]
            .concat()
        };
        let header = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0";
        Module::new([&header[..], &section(3, &[0]), &section(10, &body)].concat())
    };
    assert!(with_functions(335).is_ok());
    assert_eq!(with_functions(336).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_small_function_that_would_make_huge_machine_code_is_not_compiled() {
    // These are the widest calls whose values are still moved one by one.
    let (types, zeros) = ("i32 ".repeat(32), "(i32.const 0)".repeat(32));
    let module = module(&format!(
        r#"(func $wide (param {types}) (result {types}) {zeros})
        (func (export "run") (result i32) {zeros} {} (return))"#,
        "(call $wide)".repeat(110_000)
    ));
    let run = |config: Config| Guest::new(&config, &module).call::<(), i32>("run", ());
    assert_eq!(run(Config::new().jit_threshold(0)).unwrap(), 0);
    if Engine::Jit.is_available() {
        assert_eq!(
            run(Config::new().engine(Engine::Jit)).unwrap_err().kind(),
            ErrorKind::Limit
        );
    }
}
