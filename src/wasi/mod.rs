//! WASI preview 1: the system interface that C and Rust programs built for WebAssembly import.
//!
//! A guest sees only the arguments, variables and directories that it is given. Every path is
//! resolved by cap-std beneath one of those directories, so neither `..` nor a link leads out.

mod abi;
mod clocks;
mod descriptors;
mod directories;
mod errno;
mod files;
mod imports;
mod memory;
mod metadata;
mod open;
mod paths;
mod poll;
mod process;
mod rights;
mod send;
mod streams;
mod system;
mod transfer;

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Instant;

use cap_std::{ambient_authority, fs::Dir};

use descriptors::{Descriptor, Descriptors, Directory, Resource};
pub use send::SendWasi;
use streams::{Input, Output};

/// What one guest may see of the system. It starts with the process's standard streams and nothing else.
pub struct Wasi {
    arguments: Vec<String>,
    environment: Vec<String>,
    descriptors: Descriptors,
    /// The zero of the monotonic clock.
    started: Instant,
}

/// The error that ends a run when the guest calls `proc_exit`; it holds the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the guest exited with status {0}")]
pub struct Exit(pub i32);

impl Wasi {
    /// A system with no arguments, variables or directories.
    pub fn new() -> Self {
        let mut descriptors = Descriptors::default();
        for stream in [
            Resource::Input(Input::Stdin(io::stdin())),
            Resource::Output(Output::Stdout(io::stdout())),
            Resource::Output(Output::Stderr(io::stderr())),
        ] {
            descriptors.insert(Descriptor::given(stream));
        }
        Self {
            arguments: Vec::new(),
            environment: Vec::new(),
            descriptors,
            started: Instant::now(),
        }
    }

    /// Appends an argument. By convention the first is the program's name.
    pub fn arg(&mut self, argument: &str) -> &mut Self {
        self.arguments.push(argument.to_owned());
        self
    }

    /// Sets an environment variable, replacing any earlier value.
    pub fn env(&mut self, name: &str, value: &str) -> &mut Self {
        let prefix = format!("{name}=");
        self.environment.retain(|entry| !entry.starts_with(&prefix));
        self.environment.push(prefix + value);
        self
    }

    /// Lets the guest read and change everything beneath `host`, under the name `guest`.
    pub fn dir(&mut self, host: &Path, guest: &str) -> io::Result<()> {
        let dir = Dir::open_ambient_dir(host, ambient_authority())?;
        let mut directory = Directory::new(dir, false);
        directory.preopened_as = Some(guest.to_owned());
        self.descriptors
            .insert(Descriptor::given(Resource::Directory(directory)));
        Ok(())
    }

    /// Replaces the guest's standard input. `poll_oneoff` always finds `reader` ready.
    pub fn stdin(&mut self, reader: impl Read + 'static) -> &mut Self {
        self.replace(0, Resource::Input(Input::Reader(Box::new(reader))))
    }

    /// Replaces the guest's standard output.
    pub fn stdout(&mut self, writer: impl Write + 'static) -> &mut Self {
        self.replace(1, Resource::Output(Output::Writer(Box::new(writer))))
    }

    /// Replaces the guest's standard error.
    pub fn stderr(&mut self, writer: impl Write + 'static) -> &mut Self {
        self.replace(2, Resource::Output(Output::Writer(Box::new(writer))))
    }

    fn replace(&mut self, fd: u32, stream: Resource) -> &mut Self {
        self.descriptors.set(fd, Descriptor::given(stream));
        self
    }
}

impl Default for Wasi {
    fn default() -> Self {
        Self::new()
    }
}
