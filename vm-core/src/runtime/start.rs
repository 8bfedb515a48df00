//! Choosing how a Vm runs, and making its context.

use alloc::boxed::Box;
use alloc::format;
use alloc::sync::Arc;
use core::ptr;
use core::sync::atomic::AtomicBool;

use super::call::Calls;
use super::load::Loads;
use super::memory::Memories;
use super::{Config, Context, Engine, Error, ErrorKind, InterruptHandle, fuel};
use crate::engine::Run;
use crate::machine::Generated;

static NEVER_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Why no machine code can run here, if none can.
fn native_obstacle() -> Option<&'static str> {
    #[cfg(native)]
    return (!crate::jit::is_available()).then_some("the system refuses executable memory");
    #[cfg(not(native))]
    return Some(if cfg!(feature = "jit") {
        "there is no machine code for this CPU and system"
    } else {
        "vm-core was built without its `jit` feature"
    });
}

/// Why `config` rules out machine code, if it does.
fn obstacle(config: &Config) -> Option<&'static str> {
    let is_watched = config.is_stepping() || config.profile;
    is_watched
        .then_some("only an interpreter can trace, profile or step")
        .or_else(native_obstacle)
}

fn unsupported(engine: Engine, reason: &str) -> Error {
    Error::new(
        ErrorKind::Unsupported,
        format!("the `{engine}` engine can't run: {reason}"),
    )
}

pub(super) fn check_available(engine: Engine) -> Result<(), Error> {
    check(&Config::new().engine(engine))
}

fn check(config: &Config) -> Result<(), Error> {
    let reason = match config.engine {
        Engine::Switch | Engine::Token | Engine::Direct | Engine::Tiered => None,
        Engine::Template | Engine::Subroutine | Engine::Inline | Engine::Jit => obstacle(config),
    };
    reason.map_or(Ok(()), |reason| Err(unsupported(config.engine, reason)))
}

fn entry_point(generated: &Generated, engine: Engine) -> Result<Run, Error> {
    let run = match engine {
        #[cfg(native)]
        Engine::Jit => Some(crate::jit::run as Run),
        #[cfg(native)]
        Engine::Template | Engine::Subroutine | Engine::Inline => Some(crate::template::run as Run),
        Engine::Tiered => generated.interpreters.run(Engine::Direct),
        _ => generated.interpreters.run(engine),
    };
    run.ok_or_else(|| unsupported(engine, "the machine was generated without it"))
}

impl Context {
    /// A context that lacks only its host.
    pub(super) fn new(generated: &'static Generated, config: &Config) -> Result<Box<Self>, Error> {
        check(config)?;
        let run = entry_point(generated, config.engine)?;
        let is_tiered = config.engine == Engine::Tiered;
        let stays_interpreted = is_tiered.then(|| obstacle(config)).flatten();
        let tiering = is_tiered && stays_interpreted.is_none();
        // A fault gives the JIT no chance to put traced values in their slots.
        let wants_guards = config.guard_pages
            && (tiering || config.engine == Engine::Jit)
            && generated.spec.uses_memory
            && !generated
                .spec
                .value_types
                .iter()
                .any(|value_type| value_type.traced);
        let interrupt_handle = config
            .interruptible
            .then(|| InterruptHandle(Arc::default()));
        Ok(Box::new(Self {
            frame: ptr::null_mut(),
            frame_limit: ptr::null_mut(),
            stack_limit: ptr::null_mut(),
            unwind_below: 0,
            fuel: config.fuel.map_or(0, fuel::clamp),
            interrupt: interrupt_handle
                .as_ref()
                .map_or(&NEVER_INTERRUPTED, |handle| &*handle.0),
            host: ptr::null_mut(),
            arguments: Default::default(),
            generated,
            metered: config.fuel.is_some(),
            interruptible: config.interruptible,
            depth_limited: config.call_depth.is_some(),
            tiering,
            stepping: config.is_stepping(),
            native_stack: 0..0,
            #[cfg(native)]
            jit: crate::jit::Jit::new(config.code_limit, config.perf_map, tiering.then_some(run)),
            #[cfg(native)]
            templates: Default::default(),
            config: config.clone(),
            counters: Default::default(),
            run,
            stays_interpreted,
            calls: Calls::NONE,
            failure: None,
            interrupt_handle,
            signatures: Default::default(),
            loads: Loads::new(),
            memories: Memories::new(config.memory_limit, wants_guards),
            interpreter: Default::default(),
            #[cfg(not(feature = "std"))]
            pool: Default::default(),
        }))
    }
}
