//! What each engine says that it ran, and what must look the same across tiers.

use opforge::{Config, Engine};

use crate::support::{Guest, agreed, frames, is_macos, module, on_every_engine};

const HAS_MACHINE_CODE: bool = cfg!(any(
    all(
        any(target_os = "linux", target_os = "macos"),
        any(target_arch = "x86_64", target_arch = "aarch64")
    ),
    all(windows, target_arch = "x86_64"),
));

const LONG_LOOP: &str = r#"(func (export "run") (param $n i32) (result i64 f64) (local $sum i64) (local $half f64)
    (i64.const 7)
    (loop $again
        (local.set $sum (i64.add (local.get $sum) (i64.extend_i32_u (local.get $n))))
        (local.set $half (f64.add (local.get $half) (f64.const 0.5)))
        (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (i64.add (local.get $sum))
    (local.get $half))"#;

/// The other tests pass over an engine that isn't available, so this one pins which are.
#[test]
fn all_engines_are_available_where_machine_code_is() {
    for &engine in Engine::ALL {
        let is_portable = matches!(
            engine,
            Engine::Switch | Engine::Token | Engine::Direct | Engine::Tiered
        );
        assert_eq!(
            engine.is_available(),
            is_portable || HAS_MACHINE_CODE,
            "{engine}"
        );
    }
}

#[test]
fn plain_code_is_speculated_on_only_where_it_has_a_callee_to_inline() {
    let text = r#"(func $twice (param i64) (result i64) (i64.add (local.get 0) (local.get 0)))
        (func (export "calls") (param $n i64) (result i64) (local $sum i64)
            (loop $again
                (local.set $sum (i64.add (local.get $sum) (call $twice (local.get $n))))
                (br_if $again (i64.ne (local.tee $n (i64.sub (local.get $n) (i64.const 1))) (i64.const 0))))
            (local.get $sum))"#;
    let mut guest = Guest::new(
        &Config::new().engine(Engine::Tiered),
        &module(&(text.to_owned() + LONG_LOOP)),
    );
    guest.call::<u32, (u64, f64)>("run", 1_000_000).unwrap();
    for (count, is_speculated) in [(50_000, false), (1_000_000, HAS_MACHINE_CODE)] {
        assert_eq!(
            guest.call::<u64, u64>("calls", count).unwrap(),
            count * (count + 1)
        );
        assert_eq!(guest.store.stats().calls_inlined != 0, is_speculated);
    }
    assert!(guest.store.stats().functions_speculated <= 2);
}

#[test]
fn one_long_loop_reaches_machine_code_under_tiered() {
    let mut guest = Guest::new(&Config::new().engine(Engine::Tiered), &module(LONG_LOOP));
    assert_eq!(guest.call::<u32, (u64, f64)>("run", 10).unwrap(), (62, 5.0));
    assert_eq!(guest.store.stats().functions_compiled, 0);

    assert_eq!(
        guest.call::<u32, (u64, f64)>("run", 1_000_000).unwrap(),
        (500_000_500_007, 500_000.0)
    );
    let (stats, once) = (guest.store.stats(), u64::from(HAS_MACHINE_CODE));
    assert_eq!(
        (stats.functions_compiled, stats.loops_entered),
        (once, once)
    );
}

#[test]
fn only_the_functions_that_run_are_prepared() {
    let module =
        module(r#"(func $used) (func $unused (loop (br 0))) (func (export "run") (call $used))"#);
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module);
        guest.call::<(), ()>("run", ()).unwrap();
        let stats = guest.store.stats();
        assert_eq!(stats.functions_loaded, 3);
        assert!(
            (1..=2).contains(&stats.functions_interpreted.max(stats.functions_compiled)),
            "{stats}"
        );
        assert!(
            stats.engine != Engine::Jit || stats.functions_interpreted == 0,
            "{stats}"
        );
    });
}

#[test]
fn each_trap_has_the_same_backtrace_everywhere() {
    let traps = [
        ("(unreachable)", "unreachable"),
        (
            "(block (br_if 0 (local.get 0)) (nop) (unreachable)) (i32.const 0)",
            "unreachable",
        ),
        (
            "(i32.div_s (i32.const 1) (local.get 0))",
            "integer divide by zero",
        ),
        (
            "(i32.trunc_f32_s (f32.const nan))",
            "invalid conversion to integer",
        ),
        (
            "(i32.add (i32.load (local.get 0)) (i32.load offset=65533 (local.get 0)))",
            "out of bounds memory access",
        ),
        (
            "(memory.fill (i32.const 1) (local.get 0) (i32.const 65536)) (i32.const 0)",
            "out of bounds memory access",
        ),
        (
            "(call_indirect (result i32) (local.get 0))",
            "indirect call type mismatch",
        ),
        (
            "(call_indirect (result i32) (i32.const 1))",
            "uninitialized element",
        ),
        (
            "(call_indirect (result i32) (i32.const 2))",
            "undefined element",
        ),
    ];
    for (fault, cause) in traps {
        let module = module(&format!(
            r#"(memory 1) (table 2 funcref) (elem (i32.const 0) $inner)
            (func $inner (param i32) (result i32) (if (result i32) (local.get 0) (then (local.get 0)) (else {fault})))
            (func $middle (param i32) (result i32) (call_indirect (param i32) (result i32) (local.get 0) (i32.const 0)))
            (func $outer (export "run") (param $n i32)
                (loop (drop (call $middle (local.tee $n (i32.sub (local.get $n) (i32.const 1))))) (br 0)))"#
        ));
        // The trap comes while all is cold, and again once all is hot.
        agreed(|config| {
            let mut guest = Guest::new(&config, &module);
            let [cold, hot] = [1, 5000].map(|turns| {
                let error = guest.call::<i32, ()>("run", turns).unwrap_err();
                assert_eq!(error.to_string(), cause);
                assert_eq!(frames(&error), ["inner", "middle", "outer"], "{fault}");
                error.backtrace().unwrap().to_string()
            });
            assert_eq!(cold, hot);
            cold
        });
    }
}

#[test]
fn a_store_that_runs_past_the_memory_writes_nothing() {
    let module = module(
        r#"(memory 1)
        (func (export "store") (param i32 i64) (i64.store (local.get 0) (local.get 1)))
        (func (export "last") (result i64) (i64.load (i32.const 65528)))"#,
    );
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module);
        for address in 65_529..65_536 {
            let trap = guest
                .call::<(i32, i64), ()>("store", (address, -1))
                .unwrap_err();
            assert_eq!(trap.to_string(), "out of bounds memory access");
        }
        assert_eq!(guest.call::<(), i64>("last", ()).unwrap(), 0);
    });
    // Some of these CPUs write the first bytes. An emulator doesn't, so the code must show the cure.
    // Without guard pages, the whole range is checked first.
    if cfg!(target_arch = "aarch64") && HAS_MACHINE_CODE && !is_macos() {
        let code = module
            .disassemble_native(&Config::new().engine(Engine::Jit))
            .unwrap();
        let after_trial = code
            .lines()
            .skip_while(|line| !line.contains("ldr xzr"))
            .nth(1);
        assert!(
            after_trial.is_some_and(|line| line.contains("str x")),
            "{code}"
        );
    }
}
