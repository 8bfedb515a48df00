//! Times calls across the boundary between host and guest, beside wasmi's, and prints a table.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use opforge::{Caller, Config, Engine, Linker, Module, Store};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CALLS: i32 = 2_000_000;
const ROUNDS: usize = 15;

const GUEST: &str = r#"(module
    (import "host" "next" (func $host_next (param i32) (result i32)))
    (func (export "next") (param i32) (result i32)
        (i32.add (local.get 0) (i32.const 1)))
    (func (export "count") (param $limit i32) (result i32) (local $count i32)
        (loop $again
            (local.set $count (call $host_next (local.get $count)))
            (br_if $again (i32.lt_u (local.get $count) (local.get $limit))))
        (local.get $count)))"#;

#[derive(Clone, Copy)]
enum Direction {
    HostToGuest,
    GuestToHost,
}

/// Counts to [`CALLS`], with a call for each step, and returns the count.
type Counter = Box<dyn FnMut(Direction) -> Result<i32>>;

fn opforge(engine: Engine) -> Result<Counter> {
    let mut linker = Linker::new();
    linker.func("host", "next", |_: &mut Caller, n: i32| Ok(n + 1));
    let mut store = Store::new(&Config::new().engine(engine))?;
    let instance = linker.instantiate(&mut store, &Module::new(GUEST)?)?;
    let (next, count) = (instance.func("next")?, instance.func("count")?);
    Ok(Box::new(move |direction| {
        Ok(match direction {
            Direction::HostToGuest => {
                (0..CALLS).try_fold(0, |n, _| store.call(next, black_box(n)))?
            }
            Direction::GuestToHost => store.call(count, CALLS)?,
        })
    }))
}

fn wasmi() -> Result<Counter> {
    let engine = wasmi::Engine::default();
    let mut linker = wasmi::Linker::new(&engine);
    linker.func_wrap("host", "next", |n: i32| n + 1)?;
    let mut store = wasmi::Store::new(&engine, ());
    let text = wast::parser::ParseBuffer::new(GUEST)?;
    let module = wasmi::Module::new(&engine, wast::parser::parse::<wast::Wat>(&text)?.encode()?)?;
    let instance = linker.instantiate_and_start(&mut store, &module)?;
    let next = instance.get_typed_func::<i32, i32>(&store, "next")?;
    let count = instance.get_typed_func::<i32, i32>(&store, "count")?;
    Ok(Box::new(move |direction| {
        Ok(match direction {
            Direction::HostToGuest => {
                (0..CALLS).try_fold(0, |n, _| next.call(&mut store, black_box(n)))?
            }
            Direction::GuestToHost => count.call(&mut store, CALLS)?,
        })
    }))
}

fn main() -> Result<()> {
    let mut counters = vec![("wasmi 2".to_owned(), wasmi()?)];
    for engine in [Engine::Direct, Engine::Jit, Engine::Tiered] {
        counters.push((engine.to_string(), opforge(engine)?));
    }
    let mut best = vec![[Duration::MAX; 2]; counters.len()];
    for _ in 0..ROUNDS {
        for ((_, counter), best) in counters.iter_mut().zip(&mut best) {
            for (direction, best) in [Direction::HostToGuest, Direction::GuestToHost]
                .into_iter()
                .zip(best)
            {
                let started = Instant::now();
                assert_eq!(counter(direction)?, CALLS);
                *best = started.elapsed().min(*best);
            }
        }
    }

    println!("Nanoseconds for a typed call of a function that adds one to an integer.\n");
    println!("| engine  | host to guest | guest to host |");
    println!("| ------- | ------------: | ------------: |");
    for ((name, _), best) in counters.iter().zip(best) {
        let [inward, outward] = best.map(|time| time.as_secs_f64() * 1e9 / f64::from(CALLS));
        println!("| {name:7} | {inward:13.1} | {outward:13.1} |");
    }
    Ok(())
}
