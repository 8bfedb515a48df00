#![forbid(unsafe_code)]

mod compiler;
mod machine;
mod syntax;

use std::{env, fs, io};

use vm_core::{Config, Engine, Error, Vm};

use crate::machine::{Mini, Value, World};

fn main() -> Result<(), Error> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (path, engine) = match &arguments[..] {
        [path] => (path, Engine::default()),
        [path, engine] => (path, engine.parse()?),
        _ => return Err(Error::invalid("expected FILE [ENGINE]")),
    };
    let source = fs::read_to_string(path).map_err(Error::host)?;
    let (unit, literals) = compiler::compile(&syntax::parse(&source)?)?;

    let stdout = Some(io::stdout());
    let config = Config::new().engine(engine).fiber_limit(100_000);
    let mut vm = Vm::<Mini>::new(World { stdout, literals }, &config)?;
    let main = vm.load(&unit)?.find("main");
    let main = main.ok_or_else(|| Error::invalid("there is no `main`"))?;
    let result = vm.call::<(), Value>(main, ());
    result.map(drop).inspect_err(|error| {
        if let Some(exception) = vm.take_exception::<Value>(error) {
            eprintln!("Thrown: {exception}");
        }
    })
}
