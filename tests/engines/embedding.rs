//! The library as an embedder uses it, and misuses it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use opforge::{
    Caller, Config, Error, ErrorKind, ExternRef, FuncType, Global, Linker, Memory, Store, Table,
    Value, ValueType,
};

use crate::support::{Guest, frames, module, on_every_engine};

#[test]
fn values_of_every_type_cross_in_both_directions() {
    type All = (
        i32,
        f64,
        i64,
        f32,
        ExternRef,
        u32,
        u64,
        f64,
        i32,
        i32,
        f32,
        i64,
    );
    const TYPES: &str = "i32 f64 i64 f32 externref i32 i64 f64 i32 i32 f32 i64";
    let gets: String = (0..12).map(|index| format!("local.get {index} ")).collect();
    let module = module(&format!(
        r#"(type $all (func (param {TYPES}) (result {TYPES})))
        (import "host" "swap" (func $swap (type $all)))
        (table funcref (elem $swap))
        (export "host" (func $swap))
        (func (export "direct") (type $all) {gets} call $swap)
        (func (export "indirect") (type $all) {gets} (call_indirect (type $all) (i32.const 0)))"#
    ));
    on_every_engine(|config| {
        let swap = |all: All| {
            (
                all.9, all.7, all.11, all.10, all.4, !all.5, !all.6, all.1, all.0, all.8, all.3,
                all.2,
            )
        };
        let mut linker = Linker::new();
        linker.func("host", "swap", move |_: &mut Caller, all: All| {
            Ok(swap(all))
        });
        let mut guest = Guest::linked(&config, &module, &linker);
        let all = (
            -1,
            2.5,
            -3,
            4.5,
            ExternRef::new(u32::MAX),
            6,
            7,
            8.5,
            9,
            -10,
            11.5,
            i64::MIN,
        );
        for name in ["host", "direct", "indirect"].repeat(3) {
            assert_eq!(
                guest.call::<All, All>(name, all).unwrap(),
                swap(all),
                "{name}"
            );
        }
    });
}

#[test]
fn a_host_function_may_give_more_results_than_it_takes_arguments() {
    let module = module(
        r#"(import "host" "three" (func $three (result i32 i32 i32)))
        (func (export "run") (result i32) (i32.const 1000) (call $three) i32.sub i32.sub i32.sub)"#,
    );
    on_every_engine(|config| {
        let mut linker = Linker::new();
        linker.func("host", "three", |caller: &mut Caller, (): ()| {
            Ok((100, 10, 1 + caller.memory().len() as i32))
        });
        assert_eq!(
            Guest::linked(&config, &module, &linker)
                .call::<(), i32>("run", ())
                .unwrap(),
            909
        );
    });
}

#[test]
fn the_guest_sees_a_memory_that_the_host_grew_meanwhile() {
    let module = module(
        r#"(import "host" "grow" (func $grow (result i32)))
        (memory (export "memory") 1)
        (func (export "run") (result i32)
            (i32.store (i32.const 0) (i32.const 40))
            (i32.add (i32.load (call $grow)) (i32.load (i32.const 0))))"#,
    );
    on_every_engine(|config| {
        let mut linker = Linker::new();
        linker.func("host", "grow", |caller: &mut Caller, (): ()| {
            let address = caller.instance().memory("memory")?.grow(caller, 50)? << 16;
            caller.memory()[address as usize] = 2;
            Ok(address)
        });
        let mut guest = Guest::linked(&config, &module, &linker);
        for _ in 0..3 {
            assert_eq!(guest.call::<(), i32>("run", ()).unwrap(), 42);
        }
    });
}

#[test]
fn one_module_links_to_the_host_and_to_an_instance() {
    let library = module(
        r#"(memory 1) (data (i32.const 0) "\07") (func (export "get") (result i32) (i32.load (i32.const 0)))"#,
    );
    let client = module(
        r#"(import "library" "get" (func $get (result i32))) (memory 1) (data (i32.const 0) "\64")
        (func (export "run") (result i32) (i32.add (call $get) (i32.load (i32.const 0))))"#,
    );
    on_every_engine(|config| {
        let Guest {
            mut store,
            instance,
        } = Guest::new(&config, &library);
        let mut linker = Linker::new();
        let to_instance = linker
            .instance("library", &instance)
            .instantiate(&mut store, &client)
            .unwrap();
        linker.func("library", "get", |caller: &mut Caller, (): ()| {
            Ok(u32::from(caller.memory()[0]))
        });
        let to_host = linker.instantiate(&mut store, &client).unwrap();
        for (instance, expected) in [(&to_instance, 107), (&to_host, 200)].repeat(3) {
            assert_eq!(
                store
                    .call::<(), i32>(instance.func("run").unwrap(), ())
                    .unwrap(),
                expected
            );
        }
    });
}

#[derive(Debug, PartialEq)]
struct Refused(i32);

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "refused {}", self.0)
    }
}

impl std::error::Error for Refused {}

#[test]
fn a_host_error_or_panic_comes_out_of_the_call_and_the_store_goes_on() {
    let module = module(
        r#"(import "host" "check" (func $check (param i32) (result i32)))
        (func $inner (param i32) (result i32) (call $check (local.get 0)))
        (func $outer (export "run") (param i32) (result i32) (call $inner (local.get 0)))"#,
    );
    on_every_engine(|config| {
        let mut linker = Linker::new();
        linker.func("host", "check", |caller: &mut Caller, n: i32| match n {
            0 => Ok(caller.backtrace().frames().len() as i32),
            1 => Err(Error::host(Refused(n))),
            _ => std::panic::resume_unwind(Box::new(Refused(n))),
        });
        let mut guest = Guest::linked(&config, &module, &linker);
        for _ in 0..3 {
            let error = guest.call::<i32, i32>("run", 1).unwrap_err();
            assert_eq!(
                (error.kind(), error.downcast_ref()),
                (ErrorKind::Host, Some(&Refused(1)))
            );
            assert_eq!(frames(&error), ["inner", "outer"]);
            let panic =
                catch_unwind(AssertUnwindSafe(|| guest.call::<i32, i32>("run", 2))).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&Refused(2)));
            assert_eq!(guest.call::<i32, i32>("run", 0).unwrap(), 2);
        }
    });
}

#[test]
fn the_host_and_the_guest_share_globals_tables_and_memories() {
    let module = module(
        r#"(import "env" "g" (global $g (mut i64))) (import "env" "t" (table 1 funcref)) (import "env" "m" (memory 1))
        (func (export "byte") (result i64) (i64.load8_u (i32.const 5)))
        (func (export "add") (param i32) (global.set $g (i64.add (global.get $g) (call_indirect (result i64) (local.get 0)))))"#,
    );
    on_every_engine(|config| -> Result<(), Error> {
        let mut store = Store::new(&config)?;
        let global = Global::new(&mut store, Value::I64(1), true)?;
        let table = Table::new(&mut store, ValueType::FuncRef, 1, None)?;
        let memory = Memory::new(&mut store, 1, None)?;
        let mut linker = Linker::new();
        linker
            .define("env", "g", global)
            .define("env", "t", table)
            .define("env", "m", memory);
        let instance = linker.instantiate(&mut store, &module)?;
        let (byte, add) = (
            Value::FuncRef(Some(instance.func("byte")?)),
            instance.func("add")?,
        );

        memory.bytes_mut(&mut store)?[5] = 20;
        table.set(&mut store, 0, byte)?;
        store.call::<i32, ()>(add, 0)?;
        assert_eq!(global.get(&store)?, Value::I64(21));

        global.set(&mut store, Value::I64(-20))?;
        assert_eq!(table.grow(&mut store, 10_000, byte)?, 1);
        store.call::<i32, ()>(add, 10_000)?;
        assert_eq!(
            (
                global.get(&store)?,
                table.size(&store)?,
                table.get(&store, 7)?
            ),
            (Value::I64(0), 10_001, byte)
        );
        Ok(())
    })
    .into_iter()
    .for_each(|(name, outcome)| outcome.expect(&name));
}

#[test]
fn handles_of_another_store_and_values_of_another_type_are_refused() {
    let module = module(
        r#"(global (export "g") (mut funcref) (ref.null func)) (global (export "fixed") i32 (i32.const 0))
        (table (export "t") 1 funcref) (memory (export "m") 1) (func (export "f") (param funcref))"#,
    );
    let Guest {
        mut store,
        instance,
    } = Guest::new(&Config::new(), &module);
    let other = Guest::new(&Config::new(), &module);
    let (function, global, table) = (
        instance.func("f").unwrap(),
        instance.global("g").unwrap(),
        instance.table("t").unwrap(),
    );
    let foreign = Value::FuncRef(Some(other.instance.func("f").unwrap()));
    let importer = crate::support::module(r#"(import "other" "t" (table 1 funcref))"#);
    let outcomes = [
        store
            .call_values(other.instance.func("f").unwrap(), &[Value::FuncRef(None)])
            .map(drop),
        store.call_values(function, &[foreign]).map(drop),
        store.call_values(function, &[Value::I64(8)]).map(drop),
        store.call_values(function, &[]).map(drop),
        store.call::<u64, ()>(function, 8),
        store.call::<ExternRef, ()>(function, ExternRef::new(7)),
        global.set(&mut store, foreign),
        global.set(&mut store, Value::ExternRef(ExternRef::new(7))),
        instance
            .global("fixed")
            .unwrap()
            .set(&mut store, Value::I32(1)),
        table.set(&mut store, 0, foreign),
        table.grow(&mut store, 1, Value::I64(8)).map(drop),
        global.get(&other.store).map(drop),
        table.size(&other.store).map(drop),
        instance.memory("m").unwrap().bytes(&other.store).map(drop),
        Global::new(&mut store, foreign, false).map(drop),
        Table::new(&mut store, ValueType::I32, 1, None).map(drop),
        Memory::new(&mut store, 2, Some(1)).map(drop),
        Linker::new()
            .instance("other", &other.instance)
            .instantiate(&mut store, &importer)
            .map(drop),
    ];
    for (position, outcome) in outcomes.into_iter().enumerate() {
        assert_eq!(
            outcome.map_err(|error| error.kind()),
            Err(ErrorKind::Usage),
            "misuse {position}"
        );
    }
}

#[test]
fn the_results_of_an_untyped_host_function_are_checked() {
    let module =
        module(r#"(func (export "run") (import "host" "echo") (param i64) (result funcref))"#);
    let mut linker = Linker::new();
    let ty = FuncType::new([ValueType::I64], [ValueType::FuncRef]);
    linker.func_of_type("host", "echo", ty, |_, arguments| Ok(arguments.to_vec()));
    let Guest {
        mut store,
        instance,
    } = Guest::linked(&Config::new(), &module, &linker);
    let error = store
        .call_values(instance.func("run").unwrap(), &[Value::I64(8)])
        .unwrap_err();
    assert_eq!(error.to_string(), "expected (funcref), but got (i64)");
}

#[test]
fn dropping_a_store_drops_its_host_functions() {
    let witness = Rc::new(());
    let (held, mut linker) = (Rc::clone(&witness), Linker::new());
    linker.func("host", "count", move |_: &mut Caller, (): ()| {
        Ok(Rc::strong_count(&held) as u32)
    });
    let module = module(r#"(func (export "run") (import "host" "count") (result i32))"#);
    let mut guest = Guest::linked(&Config::new(), &module, &linker);
    drop(linker);
    assert_eq!(guest.call::<(), u32>("run", ()).unwrap(), 2);
    drop(guest.store);
    assert_eq!(Rc::strong_count(&witness), 1);
}
