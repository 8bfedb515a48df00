//! Exceptions between the guest and the embedder, and how long they live.

use opforge::{
    Caller, Config, Engine, ErrorKind, Exception, FuncType, Linker, Progress, Store, Tag, Trap,
    Value, ValueType,
};

use crate::support::{Guest, agreed, frames, module_v3, on_every_engine, run_script_v3};

/// Room for about 200 exceptions.
const LIMIT: u64 = 16 << 10;

/// `churn` makes many times what fits, and `open` follows a chain to the number at its end.
const BOXES: &str = r#"
    (tag $number (export "number") (param i32))
    (tag $link (param i64 exnref))
    (global $global (export "global") (mut exnref) (ref.null exn))
    (table $table 2 exnref)
    (func $box (export "box") (param i32) (result exnref)
        (try_table (catch_all_ref 0) (throw $number (local.get 0))) unreachable)
    (func $wrap (param exnref) (result exnref)
        (try_table (catch_all_ref 0) (throw $link (i64.const -1) (local.get 0))) unreachable)
    (func $open (export "open") (param $box exnref) (result i32)
        (loop $again
            (block $inner (result i64 exnref)
                (try_table (catch $number 2) (catch $link $inner) (throw_ref (local.get $box)))
                unreachable)
            (local.set $box) (drop) (br $again))
        unreachable)
    (func $churn (export "churn") (local $left i32)
        (local.set $left (i32.const 3000))
        (loop $again
            (drop (call $wrap (call $box (i32.const -1))))
            (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1))))))
    (func (export "chain") (param $len i32) (local $box exnref)
        (local.set $box (call $box (i32.const 5)))
        (loop $again
            (local.set $box (call $wrap (local.get $box)))
            (br_if $again (local.tee $len (i32.sub (local.get $len) (i32.const 1)))))
        (global.set $global (local.get $box)))
    (func (export "everywhere") (result i32) (local $local exnref)
        (local.set $local (call $box (i32.const 1)))
        (global.set $global (call $box (i32.const 20)))
        (table.set $table (i32.const 1) (call $wrap (call $wrap (call $box (i32.const 300)))))
        (call $box (i32.const 4000))
        (call $churn)
        (call $open)
        (i32.add (call $open (local.get $local)))
        (i32.add (call $open (global.get $global)))
        (i32.add (call $open (table.get $table (i32.const 1)))))"#;

fn boxes(config: &Config) -> Guest {
    let mut guest = Guest::new(config, &module_v3(BOXES));
    guest.store.set_exception_limit(LIMIT);
    guest
}

fn call(guest: &mut Guest, name: &str, arguments: &[Value]) -> Vec<Value> {
    let function = guest.instance.func(name).unwrap();
    guest.store.call_values(function, arguments).unwrap()
}

#[test]
fn what_frames_globals_tables_and_payloads_reach_is_kept() {
    on_every_engine(|config| {
        for config in [config.clone(), config.checking(true)] {
            assert_eq!(
                boxes(&config).call::<(), i32>("everywhere", ()).unwrap(),
                4321
            );
        }
    });
}

#[test]
fn what_a_paused_call_reaches_is_kept() {
    on_every_engine(|config| {
        let mut guest = boxes(&config.fuel(2_000).resumable(true));
        let everywhere = guest.instance.func("everywhere").unwrap();
        let Progress::OutOfFuel(paused) = guest.store.start(everywhere, &[]).unwrap() else {
            panic!("it had fuel enough");
        };
        guest.store.set_fuel(1 << 30).unwrap();
        call(&mut guest, "churn", &[]);
        let Progress::Finished(results) = paused.resume(&mut guest.store).unwrap() else {
            panic!("it paused again");
        };
        assert_eq!(results, [Value::I32(4321)]);
    });
}

#[test]
fn a_chain_counts_towards_the_limit_until_nothing_reaches_it() {
    on_every_engine(|config| {
        let mut guest = boxes(&config);
        let global = guest.instance.global("global").unwrap();
        guest.call::<i32, ()>("chain", 150).unwrap();
        let error = guest.call::<i32, ()>("chain", 150).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
        global.set(&mut guest.store, Value::ExnRef(None)).unwrap();
        guest.call::<i32, ()>("chain", 150).unwrap();
    });
}

#[test]
fn a_long_chain_is_marked_on_a_small_thread() {
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module_v3(BOXES));
        guest.call::<i32, ()>("chain", 50_000).unwrap();
        let chain = guest.instance.global("global").unwrap().get(&guest.store);
        assert_eq!(call(&mut guest, "open", &[chain.unwrap()]), [Value::I32(5)]);
    });
}

#[test]
fn the_embedder_holds_an_exception_until_it_releases_it() {
    on_every_engine(|config| {
        let mut guest = boxes(&config);
        let [boxed @ Value::ExnRef(Some(exception))] =
            call(&mut guest, "box", &[Value::I32(7)])[..]
        else {
            panic!("no exception");
        };
        call(&mut guest, "churn", &[]);
        assert_eq!(call(&mut guest, "open", &[boxed]), [Value::I32(7)]);

        exception.release(&guest.store).unwrap();
        call(&mut guest, "churn", &[]);
        let open = guest.instance.func("open").unwrap();
        let errors = [
            exception.payload(&guest.store).unwrap_err(),
            guest.store.call_values(open, &[boxed]).unwrap_err(),
            exception.tag(&boxes(&config).store).unwrap_err(),
        ];
        assert_eq!(errors.map(|error| error.kind()), [ErrorKind::Usage; 3]);
    });
}

#[test]
fn a_host_function_s_arguments_are_not_held_after_it() {
    let module = module_v3(&format!(
        r#"(import "host" "look" (func $look (param exnref) (result i32))) {BOXES}
        (func (export "run") (param $left i32) (result i32) (local $sum i32)
            (loop $again
                (local.set $sum (i32.add (local.get $sum) (call $look (call $box (i32.const 2)))))
                (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
            (local.get $sum))"#
    ));
    on_every_engine(|config| {
        let mut linker = Linker::new();
        let ty = FuncType::new([ValueType::ExnRef], [ValueType::I32]);
        linker.func_of_type("host", "look", ty, |caller, arguments| {
            let [Value::ExnRef(Some(given))] = *arguments else {
                panic!("no exception");
            };
            let tag = given.tag(caller)?;
            Exception::new(caller, tag, &[Value::I32(0)])?.release(caller)?;
            given.payload(caller)
        });
        let mut guest = Guest::linked(&config, &module, &linker);
        guest.store.set_exception_limit(LIMIT);
        assert_eq!(guest.call::<i32, i32>("run", 2000).unwrap(), 4000);
    });
}

#[test]
fn a_module_with_exceptions_keeps_its_guard_pages() {
    let module = module_v3(&format!(
        r#"{BOXES} (memory 1)
        (func (export "load") (param $address i32) (result i32) (local $box exnref)
            (local.set $box (call $box (i32.const 9)))
            (block $caught
                (try_table (catch_all $caught)
                    (return (i32.add (i32.load (local.get $address)) (call $open (local.get $box))))))
            (i32.const -1))"#
    ));
    let plain = module_v3("(memory 1)");
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module);
        assert_eq!(guest.call::<u32, i32>("load", 0).unwrap(), 9);
        let error = guest.call::<u32, i32>("load", 1 << 16).unwrap_err();
        assert_eq!(error.trap(), Some(&Trap::OutOfBounds));
        let expected = Guest::new(&config, &plain).store.stats().guarded_memories;
        assert_eq!(guest.store.stats().guarded_memories, expected);
    });
    if Engine::Jit.is_available() && !crate::support::is_macos() {
        let jit = Config::new().engine(Engine::Jit);
        assert_eq!(Guest::new(&jit, &module).store.stats().guarded_memories, 1);
        let native = |config: Config| module.disassemble_native(&config).unwrap().lines().count();
        assert!(native(jit.clone()) < native(jit.guard_pages(false)));
    }
}

#[test]
fn exceptions_cross_the_host_in_both_directions() {
    let module = module_v3(
        r#"(import "host" "error" (tag $error (param i32 f64)))
        (import "host" "fail" (func $fail (param i32)))
        (import "host" "relay" (func $relay (param i32)))
        (func $inner (export "inner") (param i32) (throw $error (local.get 0) (f64.const 0.25)))
        (func $outer (export "outer") (param i32) (call $inner (local.get 0)))
        (func (export "catch") (param $n i32) (param $relayed i32) (result i32 f64)
            (try_table (catch $error 0)
                (if (local.get $relayed) (then (call $relay (local.get $n))) (else (call $fail (local.get $n)))))
            unreachable)"#,
    );
    on_every_engine(|config| {
        let mut store = Store::new(&config).unwrap();
        store.set_exception_limit(LIMIT);
        let tag = Tag::new(&mut store, [ValueType::I32, ValueType::F64]);
        let mut linker = Linker::new();
        linker.define("host", "error", tag);
        linker.func("host", "fail", move |caller: &mut Caller, n: i32| {
            let exception = Exception::new(caller, tag, &[Value::I32(n), Value::F64(0.5)])?;
            Err::<(), _>(caller.throw(exception))
        });
        linker.func("host", "relay", |caller: &mut Caller, n: i32| {
            let outer = caller.instance().func("outer")?;
            caller.call::<i32, ()>(outer, n)
        });
        let instance = linker.instantiate(&mut store, &module).unwrap();
        let mut guest = Guest { store, instance };
        for n in 0..500 {
            assert_eq!(
                guest.call::<_, (i32, f64)>("catch", (n, 0)).unwrap(),
                (n, 0.5)
            );
            assert_eq!(
                guest.call::<_, (i32, f64)>("catch", (n, 1)).unwrap(),
                (n, 0.25)
            );
        }

        let error = guest.call::<i32, ()>("outer", 3).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Exception);
        assert_eq!(frames(&error), ["inner", "outer"]);
        let exception = guest.store.take_exception(&error).unwrap();
        assert_eq!(guest.store.take_exception(&error), None);
        assert_eq!(exception.tag(&guest.store).unwrap(), tag);
        assert_eq!(
            exception.payload(&guest.store).unwrap(),
            [Value::I32(3), Value::F64(0.25)]
        );
        let error = Exception::new(&mut guest.store, tag, &[Value::I32(3)]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
    });
}

#[test]
fn an_exception_that_was_not_taken_outlives_collections() {
    let module = module_v3(&format!(
        r#"{BOXES} (func (export "fail") (throw $number (i32.const 6)))"#
    ));
    on_every_engine(|config| {
        let mut guest = Guest::new(&config, &module);
        let error = guest.call::<(), ()>("fail", ()).unwrap_err();
        let tag = guest.instance.tag("number").unwrap();
        for _ in 0..2000 {
            let other = Exception::new(&mut guest.store, tag, &[Value::I32(0)]).unwrap();
            other.release(&guest.store).unwrap();
        }
        let exception = guest.store.take_exception(&error).unwrap();
        assert_eq!(exception.payload(&guest.store).unwrap(), [Value::I32(6)]);
    });
}

#[test]
fn throwing_and_catching_cost_the_same_fuel_on_every_engine() {
    let left = agreed(|config| {
        let mut guest = boxes(&config.fuel(1 << 30));
        guest.call::<(), i32>("everywhere", ()).unwrap();
        guest.store.fuel()
    });
    assert!(left < Some((1 << 30) - 30_000));
}

#[test]
fn handlers_keep_what_lies_beneath_them_and_can_loop() {
    run_script_v3(
        r#"(module
            (tag $pair (param i32 i64)) (tag $other)
            (table $table 1 exnref)
            (func $raise (param i32) (throw $pair (local.get 0) (i64.const 7)))
            (func (export "beneath") (result f64 i32 i32 i64) (local $changed i32)
                (f64.const 1.5) (local.get $changed)
                (block $caught (result i32 i64)
                    (f32.const 9) (i32.const 2)
                    (try_table (param i32) (catch $pair $caught)
                        (local.set $changed (i32.const 40))
                        (try_table (param i32) (catch $other 0) (call $raise)))
                    unreachable)
                (drop) (i32.add (local.get $changed)) (i64.const 7))
            (func (export "retry") (param i32) (result i32) (local $turns i32)
                (local.get 0) (i64.const 0)
                (loop $again (param i32 i64)
                    (drop) (local.set 0)
                    (local.set $turns (i32.add (local.get $turns) (i32.const 1)))
                    (try_table (catch $pair $again)
                        (if (local.get 0) (then (call $raise (i32.sub (local.get 0) (i32.const 1)))))))
                (local.get $turns))
            (func (export "dead") (result i32)
                (return (i32.const 1))
                (drop) (drop)
                (block (result i32 i64) (try_table (catch $pair 0) (call $raise (i32.const 0))) unreachable)
                (drop))
            (func (export "null") (throw_ref (ref.null exn)))
            (func (export "table") (result i32 i32 i32)
                (table.grow $table
                    (block (result exnref) (try_table (catch_all_ref 0) (throw $other)) unreachable)
                    (i32.const 2))
                (table.fill $table (i32.const 1) (ref.null noexn) (i32.const 1))
                (ref.is_null (table.get $table (i32.const 1)))
                (ref.is_null (table.get $table (i32.const 2)))))
        (assert_return (invoke "beneath") (f64.const 1.5) (i32.const 0) (i32.const 42) (i64.const 7))
        (assert_return (invoke "retry" (i32.const 5000)) (i32.const 5001))
        (assert_return (invoke "dead") (i32.const 1))
        (assert_trap (invoke "null") "null exception reference")
        (assert_return (invoke "table") (i32.const 1) (i32.const 1) (i32.const 0))"#,
    );
}
