//! Measures enums, exceptions, tail calls, fibers and unloading, and prints their tables.

mod machine;
mod memory;
mod speed;

fn main() -> machine::Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [] => speed::report("").and_then(|()| memory::report()),
        [only] => speed::report(only),
        [job, engine, ..] => memory::run_job(job, engine.parse()?),
    }
}
