//! The Lox language of *Crafting Interpreters*, on a machine generated from `opcodes.toml`.
//!
//! Source text goes through `syntax` and `compiler` to a unit of bytecode. The table's opcodes
//! handle the usual cases, and call `runtime` for the rest.
//!
//! ```
//! use lox::{Options, Session};
//!
//! let mut session = Session::new(&Options::default(), std::io::stdout())?;
//! session.run("var greeting = \"hello\";")?;
//! let error = session.run("print greeting + 1;").unwrap_err();
//! assert_eq!(error.to_string(), "Operands must be two numbers or two strings.\n[line 1] in script");
//! # Ok::<(), lox::Error>(())
//! ```

mod compiler;
mod debug;
mod error;
mod machine;
mod runtime;
mod syntax;

use std::io::Write;

use vm_core::{Config, Instance, Unit, Vm};

use compiler::{Names, World};
use error::RuntimeError;
pub use error::{Error, SyntaxError};
pub use machine::Lox;
use runtime::Runtime;
pub use runtime::quota::DEFAULT_HEAP_LIMIT;
use runtime::value::Value;
pub use syntax::MAX_NESTING;

/// How a [`Session`] runs programs.
#[derive(Clone, Default)]
pub struct Options {
    /// The engine, its limits and what it reports.
    pub config: Config,
    /// Collect garbage at every allocation.
    pub gc_stress: bool,
}

/// One machine with its heap and its globals.
pub struct Session {
    vm: Vm<Lox>,
}

/// Compiled source text, which only the session that compiled it can run.
pub struct Script {
    unit: Unit<Lox>,
    instance: Instance,
    names: Vec<Names>,
}

impl Script {
    /// The bytecode of every function.
    pub fn disassemble(&self) -> Result<String, Error> {
        Ok(self.unit.disassemble()?)
    }
}

impl Session {
    /// A session whose `print` statements write to `output`.
    pub fn new(options: &Options, output: impl Write + 'static) -> Result<Self, Error> {
        Self::start(options, &options.config.clone().debuggable(false), output)
    }

    fn start(
        options: &Options,
        config: &Config,
        output: impl Write + 'static,
    ) -> Result<Self, Error> {
        let vm = Vm::new(Runtime::new(options.gc_stress, Box::new(output)), config)?;
        Ok(Self { vm })
    }

    /// Runs a whole program in a session of its own, with this heap limit, under an editor's debugger.
    pub fn debug(
        options: &Options,
        heap_limit: usize,
        source: &str,
        editor: &vm_core::debug::Session,
    ) -> Result<(), Error> {
        let output = std::io::LineWriter::new(editor.output());
        let mut session = Self::start(options, &editor.config(options.config.clone()), output)?;
        session.set_heap_limit(heap_limit);
        let mut script = session.load(source, World::Debugged)?;
        editor.attach(
            &mut session.vm,
            debug::Debugger(std::mem::take(&mut script.names)),
        )?;
        session.execute(&script)
    }

    /// Limits the memory for objects, strings and shapes, in place of [`DEFAULT_HEAP_LIMIT`]. A
    /// program that needs more fails with a runtime error, and the session stays usable.
    pub fn set_heap_limit(&mut self, bytes: usize) {
        self.vm.host_mut().set_heap_limit(bytes);
    }

    /// Runs an entry of a REPL. Its globals stay for later entries, also if it fails.
    pub fn run(&mut self, source: &str) -> Result<(), Error> {
        let script = self.load(source, World::Open)?;
        self.execute(&script)
    }

    /// Compiles a whole program, whose globals no later code can rely on. It runs faster for that.
    pub fn compile(&mut self, source: &str) -> Result<Script, Error> {
        self.load(source, World::Closed)
    }

    /// Runs a script, and flushes the output.
    pub fn execute(&mut self, script: &Script) -> Result<(), Error> {
        let main = script
            .unit
            .functions()
            .last()
            .expect("the script itself is a function");
        let result = self.vm.call::<(), Value>(script.instance.entry(main), ());
        let flushed = self.vm.host_mut().flush();
        result?;
        Ok(flushed.map_err(|error| vm_core::Error::host(RuntimeError::from(error)))?)
    }

    /// The machine code of every function of a script, between the bytecode that it came from.
    pub fn disassemble_native(&mut self, script: &Script) -> Result<String, Error> {
        let entries = script
            .unit
            .functions()
            .map(|function| script.instance.entry(function));
        entries
            .map(|entry| Ok(self.vm.disassemble_native(entry)?))
            .collect()
    }

    /// The machine, for its statistics, profile and interrupt handle.
    pub fn vm(&self) -> &Vm<Lox> {
        &self.vm
    }

    /// How many times garbage has been collected.
    pub fn collections(&self) -> u64 {
        self.vm.host().collections
    }

    fn load(&mut self, source: &str, world: World) -> Result<Script, Error> {
        let source = syntax::with_line_feeds(source);
        let program = syntax::parse(&source).map_err(Error::Syntax)?;
        let (unit, linkage, names) = compiler::compile(&program, world, self.vm.host_mut())?;
        let instance = self.vm.load_with(&unit, linkage)?;
        Ok(Script {
            unit,
            instance,
            names,
        })
    }
}
