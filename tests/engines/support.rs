//! The engines to test, and short ways to run a module on one.

use std::{env, thread};

use opforge::{Config, Engine, Error, Instance, Linker, Module, Standard, Store, Values, script};

/// Every engine that can run here, and again under each option that changes how it works.
pub fn setups() -> Vec<(String, Config)> {
    let mut setups = Vec::new();
    for engine in Engine::ALL
        .iter()
        .copied()
        .filter(|engine| engine.is_available())
    {
        let config = || Config::new().engine(engine);
        let mut add = |suffix: &str, config| setups.push((format!("{engine}{suffix}"), config));
        add("", config());
        // These setups also forget all the verified code that they can.
        let forgetful = || config().verified_code_limit(0);
        match engine {
            Engine::Direct => add(
                "-unfolded",
                forgetful().fold(false).superinstructions(false),
            ),
            Engine::Jit => add("-checked", config().guard_pages(false)),
            Engine::Inline | Engine::Tiered => {
                add("-0", config().jit_threshold(0));
                add("-1", config().jit_threshold(1));
            }
            _ => {}
        }
        if engine == Engine::Tiered {
            add(
                "-loops",
                forgetful().loop_threshold(1).compile_loops_alone(true),
            );
            add("-speculating", config().speculate_after(1));
            add(
                "-stressed",
                forgetful().speculate_after(2).stress_exits(true),
            );
        }
    }
    if let Ok(wanted) = env::var("OPFORGE_ENGINES") {
        setups.retain(|(name, _)| wanted.split(',').any(|wanted| wanted == name));
        assert!(!setups.is_empty(), "none of {wanted:?} can run here");
    }
    setups
}

/// Runs `test` on each setup, on a small thread that is named for it, so that a panic says which.
pub fn on_every_engine<T: Send>(test: impl Fn(Config) -> T + Sync) -> Vec<(String, T)> {
    let mut failed = Vec::new();
    let mut outcomes = Vec::new();
    for (name, config) in setups() {
        let small = thread::Builder::new()
            .name(name.clone())
            .stack_size(256 << 10);
        match thread::scope(|scope| small.spawn_scoped(scope, || test(config)).unwrap().join()) {
            Ok(outcome) => outcomes.push((name, outcome)),
            Err(_) => failed.push(name),
        }
    }
    assert!(failed.is_empty(), "failed on {failed:?}");
    outcomes
}

/// What `observe` sees, which must be the same on every engine.
pub fn agreed<T: Send + PartialEq + std::fmt::Debug>(observe: impl Fn(Config) -> T + Sync) -> T {
    let mut outcomes = on_every_engine(observe).into_iter();
    let (first_name, first) = outcomes.next().unwrap();
    for (name, outcome) in outcomes {
        assert_eq!(outcome, first, "{name} differs from {first_name}");
    }
    first
}

/// One instance in a store of its own.
pub struct Guest {
    pub store: Store,
    pub instance: Instance,
}

impl Guest {
    pub fn new(config: &Config, module: &Module) -> Self {
        Self::linked(config, module, &Linker::new())
    }

    pub fn linked(config: &Config, module: &Module, linker: &Linker) -> Self {
        let mut store = Store::new(config).unwrap();
        let instance = linker.instantiate(&mut store, module).unwrap();
        Self { store, instance }
    }

    pub fn call<P: Values, R: Values>(&mut self, name: &str, arguments: P) -> Result<R, Error> {
        self.store.call(self.instance.func(name)?, arguments)
    }
}

pub fn module(text: &str) -> Module {
    Module::new(text).unwrap()
}

pub fn module_v3(text: &str) -> Module {
    Module::with_standard(text, Standard::V3).unwrap()
}

/// Every directive of a script for WebAssembly 3.0 must hold on every engine.
pub fn run_script_v3(text: &str) {
    on_every_engine(|config| {
        let report = script::run_with_standard(text.as_bytes(), &config, Standard::V3).unwrap();
        assert!(
            report.failures.is_empty(),
            "\n{}",
            report.failures.join("\n")
        );
    });
}

/// The functions in an error's backtrace, innermost first.
pub fn frames(error: &Error) -> Vec<&str> {
    error
        .backtrace()
        .unwrap()
        .frames()
        .iter()
        .map(|frame| frame.function())
        .collect()
}

/// Whether machine code runs as it does on macOS: with no guard pages, and only if an engine is named.
pub fn is_macos() -> bool {
    cfg!(target_os = "macos") || std::env::var_os("OPFORGE_AS_ON_MACOS").is_some()
}
