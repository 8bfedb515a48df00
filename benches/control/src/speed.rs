//! Each operation's time, as a multiple of a peer's in the same run.

use std::time::{Duration, Instant};

use vm_core::{Config, Engine};

use crate::machine::{ENGINES, Result, Value, start};

const ROUNDS: usize = 15;
const ITERATIONS: i64 = 100_000;

/// An iteration has this many operations, so that the loop itself counts for little.
const OPERATIONS: usize = 8;

/// The frames between a far throw and its handler, beyond the thrower's.
const FURTHER_FRAMES: usize = 32;

/// Runs once, and checks its result.
type Job = Box<dyn FnMut() -> Result<()>>;

/// A loop in `main` whose `step` adds one to local 1. `#` in that is the number of the step.
fn repeat(engine: Engine, functions: &str, setup: &str, step: &str) -> Result<Job> {
    let steps = (0..OPERATIONS).map(|number| step.replace('#', &number.to_string()));
    let text = format!(
        "{functions} | fn main | .local Value, i64 | {setup} | int 0 | set 1
         again: | {} | get 1 | get 0 | jump_if_less again | get 1 | return
         failed: | return",
        steps.collect::<Vec<_>>().join("|")
    );
    let total = Value::Int(ITERATIONS * OPERATIONS as i64);
    checked(engine, &text, total.clone(), total)
}

fn checked(engine: Engine, text: &str, argument: Value, expected: Value) -> Result<Job> {
    let (mut vm, instance) = start(engine, text)?;
    let main = instance.find("main").ok_or("there is no `main`")?;
    Ok(Box::new(move || {
        assert_eq!(vm.call::<_, Value>(main, argument.clone())?, expected);
        Ok(())
    }))
}

/// `depth` functions that each call the next, the last of which is `inner`.
fn nest(depth: usize, inner: &str) -> String {
    let outer =
        (0..depth).map(|level| format!("fn f{level} | get 0 | call f{} | return |", level + 1));
    format!("{} fn f{depth} | {inner}", outer.collect::<String>())
}

fn control(engine: Engine) -> Result<Vec<(&'static str, Job)>> {
    let next = "get 0 | int 1 | add";
    let (returns, throws) = (
        nest(0, &format!("{next} | return")),
        format!("{next} | throw"),
    );
    let call = "get 1 | call f0 | set 1";
    let catch = "get 1 | protected_call f0, caught# | caught#: | set 1";
    let tail_calls = (0..OPERATIONS).map(|number| match number + 1 {
        OPERATIONS => format!("fn t{number} | {next} | return |"),
        later => format!("fn t{number} | {next} | tail_call t{later} |"),
    });
    let total = Value::Int(ITERATIONS * OPERATIONS as i64);
    let tail_loop = format!(
        "{} fn main | .local Value | int 0 | set 1
         again: | get 1 | call t0 | set 1 | get 1 | get 0 | jump_if_less again | get 1 | return",
        tail_calls.collect::<String>()
    );
    let in_range = format!(".catch start#, end#, failed, 0 | start#: | {call} | end#:");
    let generator = nest(2, &format!("again: | {next} | yield | set 0 | jump again"));
    Ok(vec![
        ("call", repeat(engine, &returns, "", call)?),
        (
            "call in a handler's range",
            repeat(engine, &returns, "", &in_range)?,
        ),
        (
            "protected call",
            repeat(
                engine,
                &returns,
                "",
                "get 1 | protected_call f0, failed | set 1",
            )?,
        ),
        (
            "tail call",
            checked(engine, &tail_loop, total.clone(), total)?,
        ),
        (
            "resume and suspend",
            repeat(
                engine,
                &generator,
                "spawn f0 | set 2",
                "get 2 | get 1 | resume | set 1",
            )?,
        ),
        (
            "call and throw",
            repeat(engine, &nest(0, &throws), "", catch)?,
        ),
        (
            "each further frame",
            repeat(engine, &nest(FURTHER_FRAMES, &throws), "", catch)?,
        ),
    ])
}

/// The same loop in Lox, and with each kind of number in the enum.
fn arithmetic(engine: Engine) -> Result<Vec<(&'static str, Job)>> {
    let count = ITERATIONS * OPERATIONS as i64;
    let sum = (0..count).fold(0, |sum, i| i * 3 - sum);
    let source = format!(
        "fun run(count) {{
            var sum = 0;
            for (var i = 0; i < count; i = i + 1) sum = i * 3 - sum;
            return sum;
        }}
        if (run({count}) != {sum}) nil();"
    );
    let options = lox::Options {
        config: Config::new().engine(engine),
        gc_stress: false,
    };
    let mut session = lox::Session::new(&options, std::io::sink())?;
    let script = session.compile(&source)?;
    let text = "fn main | .local Value, Value | number 0 | set 1 | number 0 | set 2
        again: | get 2 | number 3 | multiply | get 1 | subtract | set 1
        get 2 | number 1 | add | set 2 | get 2 | get 0 | jump_if_less again | get 1 | return";
    let with = |kind, make: fn(i64) -> Value| {
        checked(
            engine,
            &text.replace("number", kind),
            make(count),
            make(sum),
        )
    };
    Ok(vec![
        (
            "Lox's loop",
            Box::new(move || Ok(session.execute(&script)?)),
        ),
        ("integers in an enum", with("int", Value::Int)?),
        (
            "floats in an enum",
            with("float", |number| Value::Float(number as f64))?,
        ),
    ])
}

/// The best nanoseconds for an operation of each job whose name has `only` in it, and of the first.
fn time(mut jobs: Vec<(&'static str, Job)>, only: &str) -> Result<Vec<(&'static str, f64)>> {
    let peer = jobs[0].0;
    jobs.retain(|(name, _)| *name == peer || name.contains(only));
    let mut best = vec![Duration::MAX; jobs.len()];
    for _ in 0..ROUNDS {
        for ((_, job), best) in jobs.iter_mut().zip(&mut best) {
            let started = Instant::now();
            job()?;
            *best = started.elapsed().min(*best);
        }
    }
    let nanoseconds =
        |time: Duration| time.as_secs_f64() * 1e9 / ITERATIONS as f64 / OPERATIONS as f64;
    let mut times: Vec<_> = jobs
        .iter()
        .zip(best)
        .map(|((name, _), time)| (*name, nanoseconds(time)))
        .collect();
    if let [.., ("call and throw", near), ("each further frame", far)] = &mut times[..] {
        *far = (*far - *near) / FURTHER_FRAMES as f64;
    }
    Ok(times)
}

pub fn report(only: &str) -> Result<()> {
    println!("Nanoseconds for each operation, and its multiple of the first row's.");
    for jobs in [arithmetic, control] {
        let [direct, jit] = ENGINES.map(|engine| time(jobs(engine)?, only));
        let (direct, jit) = (direct?, jit?);
        println!("\n| operation                 | `direct` | multiple | `jit` | multiple |");
        println!("| ------------------------- | -------: | -------: | ----: | -------: |");
        for (&(name, interpreted), &(_, compiled)) in direct.iter().zip(&jit) {
            let multiples = (interpreted / direct[0].1, compiled / jit[0].1);
            println!(
                "| {name:25} | {interpreted:8.1} | {:8.2} | {compiled:5.1} | {:8.2} |",
                multiples.0, multiples.1
            );
        }
    }
    Ok(())
}
