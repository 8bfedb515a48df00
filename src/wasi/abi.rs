//! The specification's numbers that more than one call needs.

use std::time::Duration;

use super::errno::{Errno, Result};

/// The two versions differ in `whence`, `filestat` and `subscription`, and the first lacks `sock_accept`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Snapshot {
    Preview0,
    Preview1,
}

impl Snapshot {
    pub fn module(self) -> &'static str {
        match self {
            Self::Preview0 => "wasi_unstable",
            Self::Preview1 => "wasi_snapshot_preview1",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileType {
    /// Also a FIFO, which has no number.
    Unknown = 0,
    BlockDevice = 1,
    CharacterDevice = 2,
    Directory = 3,
    RegularFile = 4,
    Socket = 6,
    SymbolicLink = 7,
}

pub(super) mod fdflags {
    pub const APPEND: u32 = 1;
    pub const DSYNC: u32 = 2;
    pub const NONBLOCK: u32 = 4;
    pub const RSYNC: u32 = 8;
    pub const SYNC: u32 = 16;
    pub const ALL: u32 = 31;
}

/// What a subscription to a descriptor waits to do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Interest {
    Read,
    Write,
}

/// The specification's `event_fd_readwrite`.
#[derive(Clone, Copy, Default)]
pub(super) struct Readiness {
    /// How many can be read, or 0 if that isn't known.
    pub bytes: u64,
    pub hangup: bool,
}

/// A `timestamp`.
pub(super) fn nanoseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}

/// A `filesize` is unsigned, but the C library passes it a negative `off_t` as it is.
pub(super) fn check_offset(offset: u64) -> Result {
    i64::try_from(offset).map(drop).map_err(|_| Errno::INVAL)
}
