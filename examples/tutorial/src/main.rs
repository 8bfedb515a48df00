#![forbid(unsafe_code)]

mod compiler;
mod debug;
mod machine;
mod syntax;

use std::io::{self, Write};
use std::path::Path;
use std::{env, fs};

use vm_core::debug::Session;
use vm_core::{Config, Error, Vm};

use crate::machine::{Mini, Value, World};

fn main() -> Result<(), Error> {
    vm_core::explain_if_asked::<Mini>();
    let arguments: Vec<String> = env::args().skip(1).collect();
    match &arguments[..] {
        [option] if option == "--dap" => {
            let editor = Session::accept().map_err(Error::host)?;
            let config = editor.config(Config::new());
            match run(editor.program(), config, Some(&editor)) {
                Ok(()) => editor.finish(0, None),
                Err(error) => editor.finish(1, Some(&error)),
            }
        }
        [path] => run(path.as_ref(), Config::new().debuggable(false), None),
        [path, engine] => {
            let config = Config::new().debuggable(false).engine(engine.parse()?);
            run(path.as_ref(), config, None)
        }
        _ => Err(Error::invalid("expected FILE [ENGINE], or --dap")),
    }
}

fn run(path: &Path, config: Config, editor: Option<&Session>) -> Result<(), Error> {
    let source = fs::read_to_string(path).map_err(Error::host)?;
    let (unit, literals, names) = compiler::compile(&syntax::parse(&source)?)?;

    let stdout: Option<Box<dyn Write>> = Some(match editor {
        Some(editor) => Box::new(editor.output()),
        None => Box::new(io::stdout()),
    });
    let config = config.fiber_limit(100_000);
    let mut vm = Vm::<Mini>::new(World { stdout, literals }, &config)?;
    let main = vm.load(&unit)?.find("main");
    let main = main.ok_or_else(|| Error::invalid("there is no `main`"))?;
    if let Some(editor) = editor {
        editor.attach(&mut vm, names)?;
    }
    let result = vm.call::<(), Value>(main, ());
    result.map(drop).inspect_err(|error| {
        if let Some(exception) = vm.take_exception::<Value>(error) {
            eprintln!("Thrown: {exception}");
        }
    })
}
