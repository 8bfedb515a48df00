//! `opforge profile`.

use std::fs;
use std::path::PathBuf;

use opforge::{Config, Engine, Error, Store};

use super::report::{Failure, eprint};
use super::run::Program;

#[derive(clap::Args)]
pub struct Profile {
    #[command(flatten)]
    program: Program,
    /// Write the profile to this file, which a table can name
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Add the counts to those that the output already has, to profile a corpus
    #[arg(long, requires = "output")]
    merge: bool,
    /// How many opcodes and pairs to show
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
}

impl Profile {
    pub fn execute(self) -> Result<(), Failure> {
        let module = self.program.load()?;
        let earlier = self.earlier()?;
        let mut store = Store::new(&Config::new().engine(Engine::Direct).profile(true))?;
        let outcome =
            match self
                .program
                .run(&mut store, &module, Box::new(|| Store::new(&Config::new())))
            {
                // An empty profile must not replace a good one.
                Err(failure) if !failure.ends_a_run() => return Err(failure),
                outcome => outcome,
            };
        let mut profile = store.profile().expect("profiling is on");
        profile.merge(&earlier)?;
        eprint(profile.summary(self.top));
        if let Some(path) = &self.output {
            fs::write(path, profile.to_string()).map_err(|error| Failure::io(path, &error))?;
        }
        outcome
    }

    fn earlier(&self) -> Result<opforge::Profile, Failure> {
        let Some(path) = self
            .output
            .as_ref()
            .filter(|path| self.merge && path.exists())
        else {
            return Ok(opforge::Profile::default());
        };
        let text = fs::read_to_string(path).map_err(|error| Failure::io(path, &error))?;
        text.parse()
            .map_err(|error| Error::invalid(format!("{}: {error}", path.display())).into())
    }
}
