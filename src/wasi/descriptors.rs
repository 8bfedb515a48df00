//! The guest's table of open streams, files and directories.

use std::io::{Read, Write};

use cap_std::fs::{Dir, File};

use super::errno::{Errno, Result};

/// The bits of `rights` that decide anything here.
pub(super) mod rights {
    pub const READ: u64 = 1 << 1;
    pub const SEEK: u64 = 1 << 2;
    pub const TELL: u64 = 1 << 5;
    pub const WRITE: u64 = 1 << 6;
    pub const ALLOCATE: u64 = 1 << 8;
    pub const STAT: u64 = 1 << 21;
    pub const SET_SIZE: u64 = 1 << 22;
    pub const POLL: u64 = 1 << 27;
    /// Every right but those of sockets.
    pub const ALL: u64 = (1 << 28) - 1;
}

/// The bits of `fdflags`.
pub(super) mod flags {
    pub const APPEND: u32 = 1;
    pub const DSYNC: u32 = 2;
    pub const NONBLOCK: u32 = 4;
    pub const RSYNC: u32 = 8;
    pub const SYNC: u32 = 16;
    pub const ALL: u32 = 31;
}

pub(super) enum Descriptor {
    Input(Stream<dyn Read>),
    Output(Stream<dyn Write>),
    File(OpenFile),
    Directory(Directory),
}

pub(super) struct Stream<T: ?Sized> {
    pub io: Box<T>,
    pub terminal: bool,
}

pub(super) struct OpenFile {
    pub file: File,
    pub readable: bool,
    pub writable: bool,
    pub flags: u32,
}

impl OpenFile {
    pub fn for_reading(&mut self) -> Result<&mut File> {
        self.readable.then_some(&mut self.file).ok_or(Errno::BADF)
    }

    pub fn for_writing(&mut self) -> Result<&mut File> {
        self.writable.then_some(&mut self.file).ok_or(Errno::BADF)
    }
}

pub(super) struct Directory {
    pub dir: Dir,
    /// The guest's name for a directory that the embedder gave it.
    pub preopened_as: Option<String>,
    /// Encoded entries, kept between calls so that reading them all takes linear time.
    pub listing: Vec<Vec<u8>>,
}

impl Directory {
    pub fn new(dir: Dir, preopened_as: Option<String>) -> Self {
        Self {
            dir,
            preopened_as,
            listing: Vec::new(),
        }
    }
}

#[derive(Default)]
pub(super) struct Descriptors(Vec<Option<Descriptor>>);

impl Descriptors {
    /// Takes the lowest free number, as POSIX does.
    pub fn insert(&mut self, descriptor: Descriptor) -> u32 {
        let free = self.0.iter().position(Option::is_none).unwrap_or_else(|| {
            self.0.push(None);
            self.0.len() - 1
        });
        self.0[free] = Some(descriptor);
        free as u32
    }

    /// Replaces a descriptor that is known to be open.
    pub fn set(&mut self, fd: u32, descriptor: Descriptor) {
        self.0[fd as usize] = Some(descriptor);
    }

    pub fn remove(&mut self, fd: u32) -> Result<Descriptor> {
        self.0
            .get_mut(fd as usize)
            .and_then(Option::take)
            .ok_or(Errno::BADF)
    }

    pub fn get(&self, fd: u32) -> Result<&Descriptor> {
        self.0
            .get(fd as usize)
            .and_then(Option::as_ref)
            .ok_or(Errno::BADF)
    }

    pub fn get_mut(&mut self, fd: u32) -> Result<&mut Descriptor> {
        self.0
            .get_mut(fd as usize)
            .and_then(Option::as_mut)
            .ok_or(Errno::BADF)
    }

    /// The file behind `fd`, for the calls that need a position or a size.
    pub fn file(&mut self, fd: u32) -> Result<&mut OpenFile> {
        match self.get_mut(fd)? {
            Descriptor::File(file) => Ok(file),
            Descriptor::Directory(_) => Err(Errno::BADF),
            Descriptor::Input(_) | Descriptor::Output(_) => Err(Errno::SPIPE),
        }
    }

    pub fn dir(&self, fd: u32) -> Result<&Dir> {
        match self.get(fd)? {
            Descriptor::Directory(directory) => Ok(&directory.dir),
            _ => Err(Errno::NOTDIR),
        }
    }
}
