//! The guest's standard streams: the process's own, or what the embedder put in their place.

use std::io::{self, IoSlice, IsTerminal, Read, Write};

use super::system::{self, Pollable};

pub(super) enum Input {
    Stdin(io::Stdin),
    Reader(Box<dyn Read>),
}

impl Input {
    pub fn read(&mut self, buffer: &mut [u8], nonblocking: bool) -> io::Result<usize> {
        match self {
            Self::Stdin(stream) => system::read_stream(stream, buffer, nonblocking),
            Self::Reader(reader) => reader.read(buffer),
        }
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Stdin(stream) if stream.is_terminal())
    }

    pub fn pollable(&self) -> Option<&dyn Pollable> {
        match self {
            Self::Stdin(stream) => Some(stream),
            Self::Reader(_) => None,
        }
    }
}

pub(super) enum Output {
    Stdout(io::Stdout),
    Stderr(io::Stderr),
    Writer(Box<dyn Write>),
}

impl Output {
    pub fn write(&mut self, slices: &[IoSlice], nonblocking: bool) -> io::Result<usize> {
        match self {
            Self::Stdout(stream) => system::write_stream(stream, slices, nonblocking),
            Self::Stderr(stream) => system::write_stream(stream, slices, nonblocking),
            Self::Writer(writer) => writer.write_vectored(slices),
        }
    }

    /// The process's own streams keep nothing back.
    pub fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stdout(_) | Self::Stderr(_) => Ok(()),
            Self::Writer(writer) => writer.flush(),
        }
    }

    pub fn is_terminal(&self) -> bool {
        match self {
            Self::Stdout(stream) => stream.is_terminal(),
            Self::Stderr(stream) => stream.is_terminal(),
            Self::Writer(_) => false,
        }
    }

    pub fn pollable(&self) -> Option<&dyn Pollable> {
        match self {
            Self::Stdout(stream) => Some(stream),
            Self::Stderr(stream) => Some(stream),
            Self::Writer(_) => None,
        }
    }
}
