//! The machine that is measured.

use std::error::Error;
use std::rc::Rc;

use vm_core::{Config, Engine, Instance, Unit, Vm};

vm_macros::machine!("opcodes.toml");

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub const ENGINES: [Engine; 2] = [Engine::Direct, Engine::Jit];

/// `|` stands for a line break, and `fn` starts a function from one value to one.
pub fn assemble(text: &str) -> Result<Unit<Dynamic>> {
    let line = |line: &str| match line.trim().strip_prefix("fn ") {
        Some(name) => format!(".function {name} (Value) -> (Value)\n"),
        None => format!("{line}\n"),
    };
    Ok(Unit::assemble(
        &text.split(['|', '\n']).map(line).collect::<String>(),
    )?)
}

pub fn start(engine: Engine, text: &str) -> Result<(Vm<Dynamic>, Instance)> {
    let mut vm = Vm::new((), &Config::new().engine(engine))?;
    let instance = vm.load(&assemble(text)?)?;
    Ok((vm, instance))
}
