//! Any text is refused, or is a program of the reference machine that survives a round trip
//! through the disassembler and runs on every engine.

use opforge::{Config, Error, Linker, Module, Store};

use crate::engines::{agree, configs, describe};

pub fn check(bytes: &[u8]) -> bool {
    let Ok(module) = Module::assemble(&String::from_utf8_lossy(bytes)) else {
        return false;
    };
    let text = module.disassemble().unwrap();
    let reread = Module::assemble(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    assert_eq!(reread.disassemble().unwrap(), text);

    // Engines may differ in a NaN's bits, and a program with floats can look at them.
    if text.contains("f32") || text.contains("f64") {
        configs().for_each(|(_, config)| drop(run(&module, &config)));
    } else {
        agree(&text, |config| run(&module, config).map_err(describe));
    }
    true
}

fn run(module: &Module, config: &Config) -> Result<String, Error> {
    let mut store = Store::new(config)?;
    let main = Linker::new()
        .instantiate(&mut store, module)?
        .func("main")?;
    let results = store.call_values(main, &[])?;
    Ok(format!("{results:?} with {:?} fuel left", store.fuel()))
}
