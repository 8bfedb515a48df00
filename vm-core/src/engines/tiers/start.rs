//! A machine's engines, and making a context for one of them.

use alloc::boxed::Box;
use alloc::format;
use core::any::Any;

#[cfg(native)]
use super::{compiled, promotion, tiered};
use crate::engines::interpreter::frames::forget_nothing;
use crate::engines::{direct, stack};
#[cfg(native)]
use crate::engines::{jit, native::NativeCode, template};
use crate::runtime::{Config, Context, Engine, EngineState, Engines, Generated, Operations};
use crate::{Error, ErrorKind};

/// What the macro generates for the engines.
pub struct EngineTables {
    pub interpreters: &'static Interpreters,
    #[cfg(native)]
    pub native: &'static NativeCode,
}

/// The entry points and handler tables of the engines that are made of Rust bodies. An engine is
/// absent if the table's `interpreters` leaves it out.
pub struct Interpreters {
    pub switch: Option<stack::Loop>,
    pub token: Option<stack::Loop>,
    pub direct: Option<&'static direct::Direct>,
    /// For each opcode that can be wide, its handler.
    pub wide: &'static [Option<stack::Outlined>],
    /// For each opcode, the successors that `switch` tests for.
    pub predictions: &'static [&'static [u16]],
    /// `frames::longest_run`, for this machine.
    pub longest_run: fn() -> u32,
}

const STACK: Operations = Operations {
    run: stack::run,
    resume: stack::resume,
    forget: forget_nothing,
    compiler: None,
    tier_up: None,
};

const DIRECT: Operations = Operations {
    run: direct::run,
    resume: direct::resume,
    ..STACK
};

#[cfg(native)]
const TEMPLATE: Operations = Operations {
    run: template::run,
    resume: template::resume,
    forget: template::forget,
    ..STACK
};

/// An engine's operations and state.
struct Parts {
    operations: Operations,
    interpreter: EngineState,
    compiler: EngineState,
    tiers: EngineState,
}

impl Parts {
    fn of(operations: Operations) -> Self {
        Self {
            operations,
            interpreter: EngineState::default(),
            compiler: EngineState::default(),
            tiers: EngineState::default(),
        }
    }
}

impl Engines for EngineTables {
    fn start(
        &'static self,
        generated: &'static Generated,
        config: &Config,
    ) -> Result<Box<Context>, Error> {
        let unsupported = |reason| {
            let message = format!("the `{}` engine can't run: {reason}", config.engine);
            Error::new(ErrorKind::Unsupported, message)
        };
        let (engine, stays_interpreted) = match (config.engine, obstacle(config)) {
            (Engine::Tiered, Some(reason)) => (Engine::Direct, Some(reason)),
            (_, Some(reason)) => return Err(unsupported(reason)),
            (engine, None) => (engine, None),
        };
        let parts = self.parts(engine, config);
        let parts = parts.ok_or_else(|| unsupported("the machine was generated without it"))?;
        let mut context = Context::new(generated, config, parts.operations);
        (context.interpreter, context.compiler, context.tiers) =
            (parts.interpreter, parts.compiler, parts.tiers);
        context.stays_interpreted = stays_interpreted;
        Ok(context)
    }
}

impl EngineTables {
    pub(crate) fn of(generated: &'static Generated) -> &'static Self {
        (generated.engines as &dyn Any)
            .downcast_ref()
            .expect("the macro made it")
    }

    #[cfg_attr(
        not(native),
        expect(unused_variables, reason = "only `tiered` reads the config")
    )]
    fn parts(&self, engine: Engine, config: &Config) -> Option<Parts> {
        let interpreters = self.interpreters;
        let stack = |narrow, predictions, longest_run| Parts {
            interpreter: EngineState::new(stack::State {
                narrow,
                wide: interpreters.wide,
                predictions,
                longest_run,
                predicted: Default::default(),
            }),
            ..Parts::of(STACK)
        };
        let direct = || {
            let state = direct::State::new(interpreters.direct?, (interpreters.longest_run)());
            Some(EngineState::new(state))
        };
        Some(match engine {
            Engine::Switch => stack(interpreters.switch?, interpreters.predictions, u32::MAX),
            Engine::Token => stack(interpreters.token?, &[], (interpreters.longest_run)()),
            Engine::Direct => Parts {
                interpreter: direct()?,
                ..Parts::of(DIRECT)
            },
            #[cfg(native)]
            Engine::Template | Engine::Subroutine | Engine::Inline => Parts {
                compiler: EngineState::new(template::State::new(self.native)),
                ..Parts::of(TEMPLATE)
            },
            #[cfg(native)]
            Engine::Jit => Parts {
                operations: compiled::OPERATIONS,
                interpreter: EngineState::default(),
                compiler: EngineState::new(jit::Jit::new(self.native)),
                tiers: EngineState::default(),
            },
            #[cfg(native)]
            Engine::Tiered => Parts {
                operations: tiered::OPERATIONS,
                interpreter: direct()?,
                compiler: EngineState::new(jit::Jit::new(self.native)),
                tiers: EngineState::new(promotion::State::new(config)),
            },
            #[cfg(not(native))]
            _ => return None,
        })
    }
}

impl Engine {
    /// Whether this build can run it on this system.
    pub fn is_available(self) -> bool {
        self == Self::Tiered || obstacle(&Config::new().engine(self)).is_none()
    }
}

/// Why the machine code that the engine of `config` wants can't run, if it can't.
fn obstacle(config: &Config) -> Option<&'static str> {
    if matches!(
        config.engine,
        Engine::Switch | Engine::Token | Engine::Direct
    ) {
        return None;
    }
    if config.is_stepping() || config.profile {
        return Some("only an interpreter can trace, profile or step");
    }
    #[cfg(native)]
    if crate::os::is_macos() && !config.asks_for_engine {
        return Some("on macOS, machine code runs only if the engine is named");
    }
    #[cfg(native)]
    return crate::os::cpu_obstacle().or_else(crate::os::CodeMemory::obstacle);
    #[cfg(not(native))]
    return Some(if cfg!(feature = "jit") {
        "there is no machine code for this CPU and system"
    } else {
        "vm-core was built without its `jit` feature"
    });
}

/// An opcode's machine code in assembly, unless it is a stub or there can be none.
#[cfg(native)]
pub fn explain(generated: &'static Generated, opcode: u16) -> Option<String> {
    let native = EngineTables::of(generated).native;
    Engine::Template
        .is_available()
        .then(|| template::explain(generated, native, opcode))?
}
