//! What a descriptor may be used for.
//!
//! Programs ask for rights carelessly, because most runtimes look only at `FD_READ` and `FD_WRITE`.
//! So a descriptor starts with all that suit what it is, and loses only those that the guest gives up.

use super::errno::{Errno, Result};

pub const NONE: u64 = 0;
pub const FD_DATASYNC: u64 = 1 << 0;
pub const FD_READ: u64 = 1 << 1;
pub const FD_SEEK: u64 = 1 << 2;
pub const FD_FDSTAT_SET_FLAGS: u64 = 1 << 3;
pub const FD_SYNC: u64 = 1 << 4;
pub const FD_TELL: u64 = 1 << 5;
pub const FD_WRITE: u64 = 1 << 6;
pub const FD_ADVISE: u64 = 1 << 7;
pub const FD_ALLOCATE: u64 = 1 << 8;
pub const PATH_CREATE_DIRECTORY: u64 = 1 << 9;
pub const PATH_CREATE_FILE: u64 = 1 << 10;
pub const PATH_LINK_SOURCE: u64 = 1 << 11;
pub const PATH_LINK_TARGET: u64 = 1 << 12;
pub const PATH_OPEN: u64 = 1 << 13;
pub const FD_READDIR: u64 = 1 << 14;
pub const PATH_READLINK: u64 = 1 << 15;
pub const PATH_RENAME_SOURCE: u64 = 1 << 16;
pub const PATH_RENAME_TARGET: u64 = 1 << 17;
pub const PATH_FILESTAT_GET: u64 = 1 << 18;
pub const PATH_FILESTAT_SET_SIZE: u64 = 1 << 19;
pub const PATH_FILESTAT_SET_TIMES: u64 = 1 << 20;
pub const FD_FILESTAT_GET: u64 = 1 << 21;
pub const FD_FILESTAT_SET_SIZE: u64 = 1 << 22;
pub const FD_FILESTAT_SET_TIMES: u64 = 1 << 23;
pub const PATH_SYMLINK: u64 = 1 << 24;
pub const PATH_REMOVE_DIRECTORY: u64 = 1 << 25;
pub const PATH_UNLINK_FILE: u64 = 1 << 26;
pub const POLL_FD_READWRITE: u64 = 1 << 27;

/// Every right but those of sockets.
const ALL: u64 = (1 << 28) - 1;

/// Those of any stream, and of any file, whichever way it was opened.
pub const STREAM: u64 = FD_FDSTAT_SET_FLAGS | FD_FILESTAT_GET | POLL_FD_READWRITE;
pub const FILE: u64 = STREAM | FD_DATASYNC | FD_SYNC | FD_FILESTAT_SET_TIMES;
/// Those that a file has only if it has a position, and only if it was opened for writing.
pub const SEEKING: u64 = FD_SEEK | FD_TELL | FD_ADVISE;
pub const WRITING: u64 = FD_WRITE | FD_ALLOCATE | FD_FILESTAT_SET_SIZE;
pub const DIRECTORY: u64 = ALL & !(FD_READ | SEEKING | WRITING);

#[derive(Clone, Copy)]
pub struct Rights {
    pub base: u64,
    /// The most that a descriptor opened through this one can have.
    pub inheriting: u64,
    /// What it would have, had the guest kept it. A call that never suited the descriptor is not
    /// refused here, so that it gets the errno of POSIX.
    dropped: u64,
}

impl Rights {
    /// What the embedder's streams and directories inherit from.
    pub const ROOT: Self = Self {
        base: NONE,
        inheriting: ALL,
        dropped: NONE,
    };

    /// The rights of a descriptor that is opened through this one, and that `suitable` suit.
    pub fn inherit(self, suitable: u64) -> Self {
        let opens_others = suitable & PATH_OPEN != 0;
        Self {
            base: suitable & self.inheriting,
            inheriting: if opens_others { self.inheriting } else { NONE },
            dropped: suitable & !self.inheriting,
        }
    }

    pub fn require(self, all_of: u64) -> Result {
        match all_of & self.dropped {
            NONE => Ok(()),
            // As if it had not been opened for that.
            missing if missing & (FD_READ | FD_WRITE) != 0 => Err(Errno::BADF),
            _ => Err(Errno::NOTCAPABLE),
        }
    }

    pub fn require_inheriting(self, all_of: u64) -> Result {
        match all_of & ALL & !self.inheriting {
            NONE => Ok(()),
            _ => Err(Errno::NOTCAPABLE),
        }
    }

    pub fn narrow(&mut self, base: u64, inheriting: u64) -> Result {
        if base & !self.base != 0 || inheriting & !self.inheriting != 0 {
            return Err(Errno::NOTCAPABLE);
        }
        self.dropped |= self.base & !base;
        (self.base, self.inheriting) = (base, inheriting);
        Ok(())
    }
}
