//! Any text is a compile error, or a Lox program that does the same on every engine.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use lox::{Error, Options, Session};
use vm_core::{Config, Engine, ErrorKind};

use crate::engines::{agree, configs};

pub fn check(bytes: &[u8]) -> bool {
    let source = String::from_utf8_lossy(bytes);
    let options = Options {
        config: Config::new().engine(Engine::Switch),
        gc_stress: false,
    };
    match Session::new(&options, io::sink()).unwrap().compile(&source) {
        Ok(_) => {}
        Err(Error::Machine(error)) if error.kind() != ErrorKind::Limit => {
            panic!("the compiler's own bytecode was refused: {error}")
        }
        Err(_) => return false,
    }
    if source.contains("clock") {
        configs().for_each(|(_, config)| drop(run(&source, &config)));
    } else {
        agree(&source, |config| run(&source, config));
    }
    true
}

/// What the program prints, and how it ends.
fn run(source: &str, config: &Config) -> (String, Result<(), String>) {
    let output = Output::default();
    let options = Options {
        config: config.clone(),
        gc_stress: true,
    };
    let mut session = Session::new(&options, output.clone()).unwrap();
    let outcome = session
        .compile(source)
        .and_then(|script| session.execute(&script));
    let printed = String::from_utf8(output.0.take()).unwrap();
    (printed, outcome.map_err(|error| error.to_string()))
}

#[derive(Clone, Default)]
struct Output(Rc<RefCell<Vec<u8>>>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
