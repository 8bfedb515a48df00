//! WASI preview 1: the system interface that C and Rust programs built for WebAssembly import.
//!
//! A guest sees only the arguments, variables and directories that it is given. Every path is
//! resolved by cap-std beneath one of those directories, so neither `..` nor a link leads out.

mod clocks;
mod descriptors;
mod errno;
mod files;
mod imports;
mod memory;
mod metadata;
mod paths;
mod process;
mod system;
mod transfer;

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::time::Instant;

use cap_std::{ambient_authority, fs::Dir};

use descriptors::{Descriptor, Descriptors, Directory, Stream};
use system::unbuffered;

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
        descriptors.insert(Descriptor::Input(Stream {
            terminal: io::stdin().is_terminal(),
            io: Box::new(unbuffered(io::stdin())),
        }));
        descriptors.insert(Descriptor::Output(Stream {
            terminal: io::stdout().is_terminal(),
            io: Box::new(unbuffered(io::stdout())),
        }));
        descriptors.insert(Descriptor::Output(Stream {
            terminal: io::stderr().is_terminal(),
            io: Box::new(io::stderr()),
        }));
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
        let directory = Directory::new(dir, Some(guest.to_owned()));
        self.descriptors.insert(Descriptor::Directory(directory));
        Ok(())
    }

    /// Replaces the guest's standard input.
    pub fn stdin(&mut self, reader: impl Read + 'static) -> &mut Self {
        self.descriptors.set(
            0,
            Descriptor::Input(Stream {
                io: Box::new(reader),
                terminal: false,
            }),
        );
        self
    }

    /// Replaces the guest's standard output.
    pub fn stdout(&mut self, writer: impl Write + 'static) -> &mut Self {
        self.output(1, Box::new(writer))
    }

    /// Replaces the guest's standard error.
    pub fn stderr(&mut self, writer: impl Write + 'static) -> &mut Self {
        self.output(2, Box::new(writer))
    }

    fn output(&mut self, fd: u32, io: Box<dyn Write>) -> &mut Self {
        self.descriptors.set(
            fd,
            Descriptor::Output(Stream {
                io,
                terminal: false,
            }),
        );
        self
    }
}

impl Default for Wasi {
    fn default() -> Self {
        Self::new()
    }
}
