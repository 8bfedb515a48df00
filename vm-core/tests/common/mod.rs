//! What the tests of vm-core share.

use vm_core::{Config, Engine};

/// Each engine that runs here, and those with thresholds also as they change tier.
pub fn configs() -> Vec<Config> {
    let available = Engine::ALL.iter().filter(|engine| engine.is_available());
    let mut configs = Vec::new();
    for &engine in available {
        let config = Config::new().engine(engine);
        if matches!(engine, Engine::Tiered | Engine::Inline) {
            configs.extend([0, 1].map(|threshold| config.clone().jit_threshold(threshold)));
        }
        if engine == Engine::Tiered {
            configs.push(config.clone().loop_threshold(1).compile_loops_alone(true));
            configs
                .extend([false, true].map(|on| config.clone().speculate_after(1).stress_exits(on)));
        }
        configs.push(config);
    }
    configs
}

/// A test that fails shows the last of the configurations that this printed.
pub fn on_every_engine(mut test: impl FnMut(Config)) {
    for config in configs() {
        println!("{config:?}");
        test(config);
    }
}

/// The text of the panic that `work` must end in.
pub fn panic_of<R>(work: impl FnOnce() -> R) -> String {
    let Err(panic) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) else {
        panic!("it did not panic");
    };
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied())
        .unwrap()
        .into()
}

/// The function and the source offset of each frame.
pub fn frames(error: &vm_core::Error) -> Vec<(&str, u32)> {
    let frames = error.backtrace().unwrap().frames().iter();
    frames
        .map(|frame| (frame.function(), frame.source_offset()))
        .collect()
}
