//! Running source text in every way that there is.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use lox::{Error, Options, Session};
use vm_core::{Config, Engine};

/// An output that the test can read back.
#[derive(Clone, Default)]
pub struct Capture(Rc<RefCell<Vec<u8>>>);

impl Capture {
    pub fn take(&self) -> String {
        String::from_utf8(self.0.take()).unwrap()
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub output: String,
    /// The exit code and the message, which ends in a newline.
    pub error: Option<(u8, String)>,
}

impl Outcome {
    pub fn printing(output: &str) -> Self {
        let output = output.to_owned();
        Self {
            output,
            error: None,
        }
    }

    pub fn failing(code: u8, message: &str) -> Self {
        let error = Some((code, format!("{message}\n")));
        Self {
            output: String::new(),
            error,
        }
    }
}

/// Every engine that this system has, but for those that `OPFORGE_OPTIONS` left out of the build.
pub fn engines() -> impl Iterator<Item = Engine> {
    let was_built = |&engine: &Engine| {
        let (config, gc_stress) = (Config::new().engine(engine), false);
        option_env!("OPFORGE_OPTIONS").is_none()
            || Session::new(&Options { config, gc_stress }, io::sink()).is_ok()
    };
    let available = Engine::ALL
        .iter()
        .copied()
        .filter(|engine| engine.is_available());
    available.filter(was_built)
}

/// Every engine, and the settings that change what code an engine runs.
pub fn configs() -> Vec<(String, Config)> {
    let mut configs = Vec::new();
    for engine in engines() {
        let config = Config::new().engine(engine);
        if let Engine::Inline | Engine::Tiered = engine {
            let at = |threshold| {
                (
                    format!("{engine} at {threshold}"),
                    config.clone().jit_threshold(threshold),
                )
            };
            configs.extend([0, 1].map(at));
        }
        if engine == Engine::Tiered {
            let alone = config.clone().loop_threshold(1).compile_loops_alone(true);
            configs.push((format!("{engine} with loops alone"), alone));
            let speculating = config.clone().speculate_after(1);
            configs.push((format!("{engine} speculating"), speculating.clone()));
            configs.push((
                format!("{engine} with stressed exits"),
                speculating.stress_exits(true),
            ));
        }
        if engine == Engine::Direct {
            configs.push((format!("{engine} unfolded"), config.clone().fold(false)));
        }
        configs.push((engine.to_string(), config));
    }
    configs
}

pub struct Harness {
    pub session: Session,
    output: Capture,
}

impl Harness {
    pub fn new(config: &Config, gc_stress: bool) -> Self {
        let (config, output) = (config.clone(), Capture::default());
        let session = Session::new(&Options { config, gc_stress }, output.clone()).unwrap();
        Self { session, output }
    }

    pub fn program(&mut self, source: &str) -> Outcome {
        let script = self.session.compile(source);
        let result = script.and_then(|script| self.session.execute(&script));
        self.outcome(result)
    }

    pub fn entry(&mut self, source: &str) -> Outcome {
        let result = self.session.run(source);
        self.outcome(result)
    }

    fn outcome(&self, result: Result<(), Error>) -> Outcome {
        let error = result
            .err()
            .map(|error| (error.exit_code(), format!("{error}\n")));
        Outcome {
            output: self.output.take(),
            error,
        }
    }
}

#[track_caller]
pub fn assert_on_every_engine(source: &str, expected: &Outcome) {
    for (name, config) in configs() {
        assert_eq!(
            &Harness::new(&config, false).program(source),
            expected,
            "on {name}"
        );
    }
}
