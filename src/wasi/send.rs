//! WASI for a store that moves between threads.

use std::io::{self, Read, Write};
use std::path::Path;

use super::Wasi;
use crate::SendLinker;

/// A [`Wasi`] whose streams are `Send`, for a [`SendLinker`]. Its calls block their thread.
#[derive(Default)]
pub struct SendWasi(Wasi);

// SAFETY: all of a `Wasi` is `Send` but the embedder's streams, and these methods take only such.
unsafe impl Send for SendWasi {}

impl SendWasi {
    /// As [`Wasi::new`].
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`Wasi::arg`].
    pub fn arg(&mut self, argument: &str) -> &mut Self {
        self.0.arg(argument);
        self
    }

    /// As [`Wasi::env`].
    pub fn env(&mut self, name: &str, value: &str) -> &mut Self {
        self.0.env(name, value);
        self
    }

    /// As [`Wasi::dir`].
    pub fn dir(&mut self, host: &Path, guest: &str) -> io::Result<()> {
        self.0.dir(host, guest)
    }

    /// As [`Wasi::stdin`].
    pub fn stdin(&mut self, reader: impl Read + Send + 'static) -> &mut Self {
        self.0.stdin(reader);
        self
    }

    /// As [`Wasi::stdout`].
    pub fn stdout(&mut self, writer: impl Write + Send + 'static) -> &mut Self {
        self.0.stdout(writer);
        self
    }

    /// As [`Wasi::stderr`].
    pub fn stderr(&mut self, writer: impl Write + Send + 'static) -> &mut Self {
        self.0.stderr(writer);
        self
    }

    /// As [`Wasi::define`].
    pub fn define(self, linker: &mut SendLinker) {
        // SAFETY: each closure holds only an `Arc<Mutex<_>>` of this system, which is `Send`.
        self.0.define(unsafe { linker.unchecked() });
    }
}
