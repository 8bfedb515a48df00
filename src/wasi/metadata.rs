//! File types, `filestat` structures and timestamps, between the host's forms and WASI's.

use std::io;
use std::time::{Duration, UNIX_EPOCH};

use cap_fs_ext::{FileTypeExt, MetadataExt, SystemTimeSpec};
use cap_std::fs::Metadata;
use cap_std::time::SystemTime;

use super::clocks::nanoseconds;
use super::errno::{Errno, Result};
use super::memory::record;

#[derive(Clone, Copy)]
pub(super) enum FileType {
    Unknown = 0,
    BlockDevice = 1,
    CharacterDevice = 2,
    Directory = 3,
    RegularFile = 4,
    SymbolicLink = 7,
}

impl FileType {
    pub fn of(metadata: &Metadata) -> Self {
        match metadata.file_type() {
            it if it.is_dir() => Self::Directory,
            it if it.is_file() => Self::RegularFile,
            it if it.is_symlink() => Self::SymbolicLink,
            it if it.is_char_device() => Self::CharacterDevice,
            it if it.is_block_device() => Self::BlockDevice,
            _ => Self::Unknown,
        }
    }

    /// The C library's `isatty` looks for a character device.
    pub fn of_stream(terminal: bool) -> Self {
        if terminal {
            Self::CharacterDevice
        } else {
            Self::Unknown
        }
    }
}

pub(super) fn filestat(metadata: &Metadata) -> Vec<u8> {
    record([
        metadata.dev(),
        metadata.ino(),
        FileType::of(metadata) as u64,
        metadata.nlink(),
        metadata.len(),
        timestamp(metadata.accessed()),
        timestamp(metadata.modified()),
        status_changed(metadata),
    ])
}

pub(super) fn stream_filestat(terminal: bool) -> Vec<u8> {
    record([0, 0, FileType::of_stream(terminal) as u64, 0, 0, 0, 0, 0])
}

/// One entry of a directory listing; `next` is the cookie of the entry after it.
pub(super) fn dirent(next: u64, name: &[u8], metadata: &Metadata) -> Vec<u8> {
    let length_and_type = name.len() as u64 | (FileType::of(metadata) as u64) << 32;
    let mut entry = record([next, metadata.ino(), length_and_type]);
    entry.extend(name);
    entry
}

/// Zero stands for a time that the file system doesn't keep, or that WASI can't express.
fn timestamp(time: io::Result<SystemTime>) -> u64 {
    time.ok()
        .and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok())
        .map_or(0, nanoseconds)
}

#[cfg(unix)]
fn status_changed(metadata: &Metadata) -> u64 {
    use cap_std::fs::MetadataExt;
    let seconds = u64::try_from(metadata.ctime()).unwrap_or(0);
    nanoseconds(Duration::new(seconds, metadata.ctime_nsec() as u32))
}

#[cfg(not(unix))]
fn status_changed(metadata: &Metadata) -> u64 {
    timestamp(metadata.modified())
}

/// The times that a guest asks to set; `None` leaves one as it is.
pub(super) struct NewTimes {
    pub accessed: Option<SystemTimeSpec>,
    pub modified: Option<SystemTimeSpec>,
}

impl NewTimes {
    /// `flags` has two bits for each time: "as given" and "now".
    pub fn decode(accessed: u64, modified: u64, flags: u32) -> Result<Self> {
        let decode = |time, bits| match bits {
            0 => Ok(None),
            1 => {
                let time = SystemTime::from_std(UNIX_EPOCH + Duration::from_nanos(time));
                Ok(Some(SystemTimeSpec::Absolute(time)))
            }
            2 => Ok(Some(SystemTimeSpec::SymbolicNow)),
            _ => Err(Errno::INVAL),
        };
        Ok(Self {
            accessed: decode(accessed, flags & 3)?,
            modified: decode(modified, flags >> 2)?,
        })
    }
}
