//! Neither a table without `unsafe` nor a safe implementation of a trait can cause undefined
//! behaviour, however odd it is. Each test would see wrong values, or crash.

#![forbid(unsafe_code)]

mod shadowed;
mod words;

use vm_core::{Config, Engine, Entry, Machine, Unit, Vm};

/// Runs `test` on each engine, with the function `main` of `text`, whose lines end in `|`.
fn on_every_engine<M: Machine<Host: Default>>(text: &str, test: impl Fn(&mut Vm<M>, Entry)) {
    let unit = Unit::<M>::assemble(&text.replace('|', "\n")).unwrap();
    for &engine in Engine::ALL.iter().filter(|engine| engine.is_available()) {
        println!("{engine}");
        let config = Config::new().engine(engine).jit_threshold(0);
        let mut vm = Vm::new(M::Host::default(), &config).unwrap();
        let main = vm.load(&unit).unwrap().find("main").unwrap();
        test(&mut vm, main);
    }
}
