//! Async host functions and calls.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Waker};

use opforge::{Config, Error, ErrorKind, Exception, Progress, SendLinker, SendStore, Trap, Value};
use tokio::runtime::Builder;
use tokio::sync::Barrier;
use tokio::task::yield_now;

use crate::support::{frames, module, module_v3, on_every_engine, setups};

fn block_on<T>(future: impl Future<Output = T>) -> T {
    Builder::new_current_thread()
        .build()
        .unwrap()
        .block_on(future)
}

#[test]
fn ten_thousand_guests_take_turns_on_a_few_threads() {
    const GUESTS: u32 = 10_000;
    const TURN: u64 = 200;
    let module = module(
        r#"(import "host" "meet" (func $meet (param i32) (result i32)))
        (global $sum (mut i32) (i32.const 0))
        (func $add_up (param $n i32)
            (loop $again
                (global.set $sum (i32.add (global.get $sum) (local.get $n)))
                (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
        (func (export "run") (param $id i32) (result i32)
            (call $add_up (i32.const 100))
            (i32.add (local.get $id) (call $meet (local.get $id)))
            (call $add_up (i32.const 100))
            (i32.add (global.get $sum)))"#,
    );
    // No guest gets past it until all of them are in the middle of their call.
    let barrier = Arc::new(Barrier::new(GUESTS as usize));
    let mut linker = SendLinker::new();
    linker.func_async("host", "meet", move |_, id: u32| {
        let barrier = Arc::clone(&barrier);
        Box::pin(async move {
            barrier.wait().await;
            Ok(id * 2)
        })
    });
    let (setups, pauses) = (setups(), Arc::new(AtomicUsize::new(0)));
    let runtime = Builder::new_multi_thread()
        .worker_threads(4)
        .build()
        .unwrap();
    let guests = (0..GUESTS)
        .zip(setups.iter().cycle())
        .map(|(id, (_, config))| {
            let mut store = SendStore::new(&config.clone().fuel(TURN).resumable(true)).unwrap();
            let run = linker
                .instantiate(&mut store, &module)
                .unwrap()
                .func("run")
                .unwrap();
            let pauses = Arc::clone(&pauses);
            runtime.spawn(async move {
                let mut progress = store.start_async(run, &[Value::I32(id as i32)]).await?;
                while let Progress::OutOfFuel(paused) = progress {
                    pauses.fetch_add(1, Ordering::Relaxed);
                    yield_now().await;
                    store.set_fuel(TURN)?;
                    progress = paused.resume_async(&mut store).await?;
                }
                Ok::<_, Error>(progress)
            })
        });
    for (id, guest) in (0..).zip(guests.collect::<Vec<_>>()) {
        let progress = runtime.block_on(guest).unwrap().unwrap();
        let expected = [Value::I32(id * 3 + 10_100)];
        assert!(
            matches!(&progress, Progress::Finished(results) if *results == expected),
            "{progress:?}"
        );
    }
    assert!(pauses.load(Ordering::Relaxed) >= 8 * GUESTS as usize);
}

const READER: &str = r#"
    (import "host" "read" (func $read (param i32) (result i32 f64)))
    (tag $error (export "error") (param i32))
    (memory (export "memory") 1) (table funcref (elem $read))
    (global $first (export "first") (mut i32) (i32.const 0))
    (func $start (global.set $first (call $direct (i32.const 0))))
    (func $direct (export "direct") (param i32) (result i32)
        (call $read (local.get 0)) (drop) (i32.load8_u))
    (func (export "indirect") (param i32) (result f64)
        (f64.const 1) (call_indirect (param i32) (result i32 f64) (local.get 0) (i32.const 0))
        (return (f64.add (f64.const 1))))
    (func (export "catch") (param i32) (result i32)
        (try_table (result i32) (catch $error 0) (call $direct (local.get 0))))
    (start $start)"#;

/// `read` waits, and then does what its argument says.
fn reader() -> SendLinker {
    let mut linker = SendLinker::new();
    linker.func_async("host", "read", |mut caller, mode: u32| {
        Box::pin(async move {
            yield_now().await;
            let instance = caller.instance();
            match mode {
                0 => {
                    let address = instance.memory("memory")?.grow(&mut caller, 1)? << 16;
                    caller.memory()[address as usize] = 42;
                    Ok((address, 0.5))
                }
                1 => Err(Trap::message("no input").into()),
                2 => {
                    let exception =
                        Exception::new(&mut caller, instance.tag("error")?, &[Value::I32(5)])?;
                    Err(caller.throw(exception))
                }
                3 => std::future::pending().await,
                _ => {
                    let deeper = if mode == 4 { 0 } else { mode };
                    let byte: u8 = caller
                        .call_async::<u32, u32>(instance.func("direct")?, deeper)
                        .await? as u8;
                    caller.memory()[0] = byte + 1;
                    Ok((0, 0.0))
                }
            }
        })
    });
    linker
}

#[test]
fn a_host_function_waits_and_then_writes_fails_throws_or_calls_back() {
    let (module, linker) = (module_v3(READER), reader());
    on_every_engine(|config| {
        block_on(async {
            let mut store = SendStore::new(&config).unwrap();
            let instance = linker.instantiate_async(&mut store, &module).await.unwrap();
            assert_eq!(
                instance.global("first").unwrap().get(&store).unwrap(),
                Value::I32(42)
            );
            let [direct, indirect, catch] =
                ["direct", "indirect", "catch"].map(|name| instance.func(name).unwrap());
            for _ in 0..3 {
                assert_eq!(store.call_async::<u32, u32>(direct, 0).await.unwrap(), 42);
                let results = store.call_values_async(indirect, &[Value::I32(0)]).await;
                assert_eq!(results.unwrap(), [Value::F64(1.5)]);

                let error = store.call_async::<u32, u32>(catch, 1).await.unwrap_err();
                assert_eq!(error.trap(), Some(&Trap::message("no input")));
                assert_eq!(frames(&error), ["direct", "catch"]);

                assert_eq!(store.call_async::<u32, u32>(catch, 2).await.unwrap(), 5);
                let error = store.call_async::<u32, u32>(direct, 2).await.unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Exception);
                let exception = store.take_exception(&error).unwrap();
                assert_eq!(exception.payload(&store).unwrap(), [Value::I32(5)]);

                assert_eq!(store.call_async::<u32, u32>(direct, 4).await.unwrap(), 43);
                let error = store.call_async::<u32, u32>(direct, 5).await.unwrap_err();
                assert_eq!(error.trap(), Some(&Trap::StackOverflow));
            }
        });
    });
}

#[test]
fn a_call_that_is_dropped_while_it_waits_is_freed() {
    let module = module_v3(READER);
    let mut store = SendStore::new(&Config::new().fiber_limit(4)).unwrap();
    let instance = block_on(reader().instantiate_async(&mut store, &module)).unwrap();
    let direct = instance.func("direct").unwrap();
    for _ in 0..200 {
        let call = pin!(store.call_async::<u32, u32>(direct, 3));
        assert!(
            call.poll(&mut Context::from_waker(Waker::noop()))
                .is_pending()
        );
    }
    assert_eq!(
        block_on(store.call_async::<u32, u32>(direct, 4)).unwrap(),
        43
    );
}

#[test]
fn misuse_is_an_error() {
    let module = module_v3(READER);
    on_every_engine(|config| {
        let (mut store, linker) = (SendStore::new(&config).unwrap(), reader());
        let instance = block_on(linker.instantiate_async(&mut store, &module)).unwrap();
        let direct = instance.func("direct").unwrap();
        let errors = [
            linker.instantiate(&mut store, &module).unwrap_err(),
            store.call::<u32, u32>(direct, 0).unwrap_err(),
            store.start(direct, &[Value::I32(0)]).unwrap_err(),
            block_on(store.call_async::<u64, u32>(direct, 0)).unwrap_err(),
            block_on(store.call_async::<u32, ()>(direct, 0)).unwrap_err(),
        ];
        assert_eq!(errors.map(|error| error.kind()), [ErrorKind::Usage; 5]);
        assert_eq!(
            block_on(store.call_async::<u32, u32>(direct, 0)).unwrap(),
            42
        );
    });
}

#[test]
fn a_call_that_cannot_be_resumed_traps_when_its_fuel_is_gone() {
    let module = module(r#"(func $spin (export "spin") (loop (br 0)))"#);
    on_every_engine(|config| {
        let mut store = SendStore::new(&config.fuel(100).resumable(true)).unwrap();
        let spin = SendLinker::new()
            .instantiate(&mut store, &module)
            .unwrap()
            .func("spin")
            .unwrap();
        let error = block_on(store.call_async::<(), ()>(spin, ())).unwrap_err();
        assert_eq!(
            (error.trap(), frames(&error)),
            (Some(&Trap::OutOfFuel), vec!["spin"])
        );
    });
}
