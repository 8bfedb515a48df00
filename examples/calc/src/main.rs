//! Computes `(1 + 3) * 3` on a machine that is generated from `opcodes.toml`.
//!
//! An argument names the engine, as in `cargo run -p calc -- jit`.

#![forbid(unsafe_code)]

use std::env;
use std::error::Error;

use vm_core::{Config, Engine, Signature, Type, UnitBuilder, Vm};

vm_macros::machine!("opcodes.toml");

fn calculate(config: &Config) -> Result<i32, vm_core::Error> {
    let mut code = Builder::new();
    code.const1().const3().add().const3().mult().halt();

    let mut unit = UnitBuilder::new();
    let main = unit.declare("main", Signature::new([], [Type::I32]));
    unit.define(main, code);

    let mut vm = Vm::<Calc>::new((), config)?;
    let instance = vm.load(&unit.finish()?)?;
    vm.call(instance.entry(main), ())
}

fn main() -> Result<(), Box<dyn Error>> {
    vm_core::explain_if_asked::<Calc>();
    let config = match env::args().nth(1) {
        Some(name) => Config::new().engine(name.parse::<Engine>()?),
        None => Config::new(),
    };
    println!("{}", calculate(&config)?);
    Ok(())
}

#[test]
fn every_engine_gives_twelve() {
    for &engine in Engine::ALL.iter().filter(|engine| engine.is_available()) {
        let result = calculate(&Config::new().engine(engine));
        assert_eq!(result.unwrap(), 12, "on {engine}");
    }
}
