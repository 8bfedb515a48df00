//! Running one program on every engine.

use std::fmt::Debug;

use vm_core::{Config, Engine, Error};

/// Each engine that runs here, with limits that end any program soon. Those that compile hot code
/// come twice, so that a program changes tier both before it starts and while it runs.
pub fn configs() -> impl Iterator<Item = (String, Config)> {
    let available = Engine::ALL
        .iter()
        .copied()
        .filter(|engine| engine.is_available());
    available.flat_map(|engine| {
        let thresholds = if matches!(engine, Engine::Inline | Engine::Tiered) {
            0..2
        } else {
            0..1
        };
        thresholds.map(move |threshold| {
            let config = Config::new()
                .engine(engine)
                .speculate_after(1)
                .jit_threshold(threshold)
                .fuel(2_000)
                .call_depth(30)
                .memory_limit(1 << 20);
            (format!("{engine} (threshold {threshold})"), config)
        })
    })
}

/// Panics unless `run` gives the same on every engine.
pub fn agree<T: PartialEq + Debug>(program: &str, run: impl Fn(&Config) -> T) {
    let mut outcomes = configs().map(|(name, config)| (name, run(&config)));
    let (first, expected) = outcomes.next().expect("some engine runs everywhere");
    for (name, outcome) in outcomes {
        assert_eq!(
            outcome, expected,
            "{name} differs from {first} on\n{program}"
        );
    }
}

/// An error's cause and backtrace.
pub fn describe(error: Error) -> String {
    let backtrace = error.backtrace().map(ToString::to_string);
    format!("{error}\n{}", backtrace.unwrap_or_default())
}
