//! The guest's table of open streams, files and directories.

use std::fs::File;
use std::io::{self, IsTerminal};

use cap_fs_ext::OpenOptionsMaybeDirExt;
use cap_std::fs::{Dir, OpenOptions};

use super::abi::{FileType, fdflags};
use super::errno::{Errno, Result};
use super::rights::{self, Rights};
use super::streams::{Input, Output};

pub(super) struct Descriptor {
    pub resource: Resource,
    pub flags: u32,
    pub rights: Rights,
}

impl Descriptor {
    /// One that the embedder gives.
    pub fn given(resource: Resource) -> Self {
        Self::new(resource, 0, Rights::ROOT)
    }

    pub fn new(resource: Resource, flags: u32, parent: Rights) -> Self {
        let rights = parent.inherit(resource.suitable_rights());
        Self {
            resource,
            flags,
            rights,
        }
    }

    pub fn is_nonblocking(&self) -> bool {
        self.flags & fdflags::NONBLOCK != 0
    }
}

pub(super) enum Resource {
    Input(Input),
    Output(Output),
    File(OpenFile),
    Directory(Directory),
}

impl Resource {
    /// The C library's `isatty` looks for a character device without the right to seek.
    pub fn file_type(&self) -> FileType {
        match self {
            Self::Input(input) if input.is_terminal() => FileType::CharacterDevice,
            Self::Output(output) if output.is_terminal() => FileType::CharacterDevice,
            Self::Input(_) | Self::Output(_) => FileType::Unknown,
            Self::File(open) => open.file_type,
            Self::Directory(_) => FileType::Directory,
        }
    }

    fn suitable_rights(&self) -> u64 {
        let only_if = |condition, rights| if condition { rights } else { rights::NONE };
        match self {
            Self::Input(_) => rights::STREAM | rights::FD_READ,
            Self::Output(_) => rights::STREAM | rights::FD_WRITE,
            Self::File(open) => {
                rights::FILE
                    | only_if(open.readable, rights::FD_READ)
                    | only_if(open.writable, rights::WRITING)
                    | only_if(open.is_seekable(), rights::SEEKING)
            }
            Self::Directory(_) => rights::DIRECTORY,
        }
    }

    pub fn seekable_file(&self) -> Result<&OpenFile> {
        match self {
            Self::File(open) if open.is_seekable() => Ok(open),
            Self::Directory(_) => Err(Errno::BADF),
            _ => Err(Errno::SPIPE),
        }
    }

    pub fn dir(&self) -> Result<&Dir> {
        match self {
            Self::Directory(directory) => Ok(&directory.dir),
            _ => Err(Errno::NOTDIR),
        }
    }
}

pub(super) struct OpenFile {
    pub file: File,
    pub file_type: FileType,
    pub readable: bool,
    pub writable: bool,
}

impl OpenFile {
    pub fn for_reading(&self) -> Result<&File> {
        self.readable.then_some(&self.file).ok_or(Errno::BADF)
    }

    pub fn for_writing(&self) -> Result<&File> {
        self.writable.then_some(&self.file).ok_or(Errno::BADF)
    }

    fn is_seekable(&self) -> bool {
        match self.file_type {
            FileType::RegularFile | FileType::BlockDevice => true,
            FileType::CharacterDevice => !self.file.is_terminal(),
            _ => false,
        }
    }
}

pub(super) struct Directory {
    pub dir: Dir,
    /// If not, `dir` may be a handle that only names the directory.
    readable: bool,
    /// The guest's name for a directory that the embedder gave it.
    pub preopened_as: Option<String>,
    /// Encoded entries, kept between calls so that reading them all takes linear time.
    pub listing: Vec<Vec<u8>>,
}

impl Directory {
    pub fn new(dir: Dir, readable: bool) -> Self {
        Self {
            dir,
            readable,
            preopened_as: None,
            listing: Vec::new(),
        }
    }

    /// A handle that can list or sync it.
    pub fn for_reading(&self) -> io::Result<Dir> {
        if self.readable {
            return self.dir.try_clone();
        }
        let file = self
            .dir
            .open_with(".", OpenOptions::new().read(true).maybe_dir(true))?;
        Ok(Dir::from_std_file(file.into_std()))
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

    /// The descriptor, for a call that `needs` these rights.
    pub fn get(&self, fd: u32, needs: u64) -> Result<&Descriptor> {
        let slot = self.0.get(fd as usize);
        let descriptor = slot.and_then(Option::as_ref).ok_or(Errno::BADF)?;
        descriptor.rights.require(needs)?;
        Ok(descriptor)
    }

    pub fn get_mut(&mut self, fd: u32, needs: u64) -> Result<&mut Descriptor> {
        let slot = self.0.get_mut(fd as usize);
        let descriptor = slot.and_then(Option::as_mut).ok_or(Errno::BADF)?;
        descriptor.rights.require(needs)?;
        Ok(descriptor)
    }

    pub fn resource(&self, fd: u32, needs: u64) -> Result<&Resource> {
        Ok(&self.get(fd, needs)?.resource)
    }
}
