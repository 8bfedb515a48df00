//! File types, `filestat` structures and timestamps, between the host's forms and WASI's.

use std::io;
use std::time::{Duration, UNIX_EPOCH};

use cap_fs_ext::{FileTypeExt, MetadataExt, SystemTimeSpec};
use cap_std::fs::Metadata;
use cap_std::time::SystemTime;

use super::abi::{FileType, Snapshot, nanoseconds};
use super::errno::{Errno, Result};
use super::memory::record;

impl FileType {
    pub fn of(metadata: &Metadata) -> Self {
        match metadata.file_type() {
            it if it.is_dir() => Self::Directory,
            it if it.is_file() => Self::RegularFile,
            it if it.is_symlink() => Self::SymbolicLink,
            it if it.is_char_device() => Self::CharacterDevice,
            it if it.is_block_device() => Self::BlockDevice,
            it if it.is_socket() => Self::Socket,
            _ => Self::Unknown,
        }
    }
}

pub(super) struct Filestat {
    device: u64,
    inode: u64,
    file_type: FileType,
    links: u64,
    size: u64,
    /// Of the last access, modification and change of status.
    times: [u64; 3],
}

impl Filestat {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            file_type: FileType::of(metadata),
            links: metadata.nlink(),
            size: metadata.len(),
            times: [
                timestamp(metadata.accessed()),
                timestamp(metadata.modified()),
                status_changed(metadata),
            ],
        }
    }

    pub fn of_stream(file_type: FileType) -> Self {
        Self {
            device: 0,
            inode: 0,
            file_type,
            links: 0,
            size: 0,
            times: [0; 3],
        }
    }

    pub fn encode(&self, snapshot: Snapshot) -> Vec<u8> {
        let (file_type, [accessed, modified, changed]) = (self.file_type as u64, self.times);
        let Self {
            device,
            inode,
            links,
            size,
            ..
        } = *self;
        match snapshot {
            Snapshot::Preview0 => {
                let type_and_links = file_type | links.min(u32::MAX.into()) << 32;
                record([
                    device,
                    inode,
                    type_and_links,
                    size,
                    accessed,
                    modified,
                    changed,
                ])
            }
            Snapshot::Preview1 => record([
                device, inode, file_type, links, size, accessed, modified, changed,
            ]),
        }
    }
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
