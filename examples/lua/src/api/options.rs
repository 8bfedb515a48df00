//! What is fixed when a state is made.

use vm_core::{Config, Engine};

use crate::library::StdLib;

/// The libraries, engine and limits of a new [`Lua`](crate::Lua).
///
/// ```
/// use opforge_lua::{Lua, Options, StdLib};
///
/// let options = Options::new().libraries(StdLib::SANDBOX).memory_limit(16 << 20).fuel(1_000_000);
/// assert!(Lua::with(options)?.load("while true do end").exec().is_err());
/// # Ok::<(), opforge_lua::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) config: Config,
    pub(super) libraries: StdLib,
    pub(super) memory_limit: Option<usize>,
    pub(super) gc_stress: Option<u32>,
    pub(super) uses_environment: bool,
}

impl Options {
    /// Every library but `debug`, the `tiered` engine, and no limits.
    pub fn new() -> Self {
        Self::with_config(Config::new())
    }

    /// The same, with the generator's other settings. The stack's size is Lua's own.
    pub fn with_config(config: Config) -> Self {
        Self {
            config,
            libraries: StdLib::all() - StdLib::DEBUG,
            memory_limit: None,
            gc_stress: None,
            uses_environment: true,
        }
    }

    /// Chooses the standard libraries.
    pub fn libraries(self, libraries: StdLib) -> Self {
        Self { libraries, ..self }
    }

    /// Chooses the engine.
    pub fn engine(self, engine: Engine) -> Self {
        Self {
            config: self.config.engine(engine),
            ..self
        }
    }

    /// As [`Lua::set_memory_limit`](crate::Lua::set_memory_limit).
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self {
            memory_limit: Some(bytes),
            ..self
        }
    }

    /// Makes scripts pay for each instruction and for the library's work, and gives them this much to start
    /// with. Running out ends the call with [`Error::OutOfFuel`](crate::Error::OutOfFuel), past any `pcall`.
    pub fn fuel(self, fuel: u64) -> Self {
        Self {
            config: self.config.fuel(fuel),
            ..self
        }
    }

    /// Gives the state an [`interrupt_handle`](crate::Lua::interrupt_handle).
    pub fn interruptible(self, on: bool) -> Self {
        Self {
            config: self.config.interruptible(on),
            ..self
        }
    }

    /// Collects after every so many allocations, to test the collector.
    pub fn gc_stress(self, every: u32) -> Self {
        Self {
            gc_stress: Some(every),
            ..self
        }
    }

    /// Lets `LUA_PATH` set `package.path`, as it does by default.
    pub fn uses_environment(self, on: bool) -> Self {
        Self {
            uses_environment: on,
            ..self
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
