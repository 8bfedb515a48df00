mod compiler;
mod machine;
mod syntax;

use std::{env, fs, io};

use vm_core::{Config, Engine, Error, Vm};

use crate::machine::{Mini, Output};

fn main() -> Result<(), Error> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (path, engine) = match &arguments[..] {
        [path] => (path, Engine::default()),
        [path, engine] => (path, engine.parse()?),
        _ => return Err(Error::invalid("expected FILE [ENGINE]")),
    };
    let source = fs::read_to_string(path).map_err(Error::host)?;
    let unit = compiler::compile(&syntax::parse(&source)?)?;

    let output = Output(Some(io::stdout()));
    let mut vm = Vm::<Mini>::new(output, &Config::new().engine(engine))?;
    let main = vm.load(&unit)?.find("main");
    let main = main.ok_or_else(|| Error::invalid("there is no `main`"))?;
    vm.call::<(), i64>(main, ())?;
    Ok(())
}
