//! Rows that are legal but unusual mean on every engine what their Rust says.

#![forbid(unsafe_code)]

mod enums;
mod names;
mod words;

use vm_core::{Config, Engine, Entry, Machine, Unit, Vm};

/// Runs `test` three times on each engine, so that each tier has its turn. Lines end in `|`.
///
/// It does so once more with `hidden` for each `push`, which gives a number that no engine can fold.
fn on_every_engine<M: Machine<Host: Default>>(text: &str, test: impl Fn(&mut Vm<M>, Entry)) {
    for text in [text.to_owned(), text.replace("push ", "hidden ")] {
        let unit = Unit::<M>::assemble(&text.replace('|', "\n")).unwrap();
        for &engine in Engine::ALL.iter().filter(|engine| engine.is_available()) {
            println!("{engine}: {text}");
            let config = Config::new().engine(engine).jit_threshold(1);
            let mut vm = Vm::new(M::Host::default(), &config).unwrap();
            let main = vm.load(&unit).unwrap().find("main").unwrap();
            (0..3).for_each(|_| test(&mut vm, main));
        }
    }
}
