//! WASI's error numbers, and which one each host error becomes.

use std::io::{self, ErrorKind};

pub(super) type Result<T = ()> = std::result::Result<T, Errno>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Errno(pub u16);

impl Errno {
    pub const ACCES: Self = Self(2);
    pub const AGAIN: Self = Self(6);
    pub const BADF: Self = Self(8);
    pub const BUSY: Self = Self(10);
    pub const CONNRESET: Self = Self(15);
    pub const DQUOT: Self = Self(19);
    pub const EXIST: Self = Self(20);
    pub const FAULT: Self = Self(21);
    pub const FBIG: Self = Self(22);
    pub const ILSEQ: Self = Self(25);
    pub const INTR: Self = Self(27);
    pub const INVAL: Self = Self(28);
    pub const IO: Self = Self(29);
    pub const ISDIR: Self = Self(31);
    pub const MLINK: Self = Self(34);
    pub const NAMETOOLONG: Self = Self(37);
    pub const NOENT: Self = Self(44);
    pub const NOMEM: Self = Self(48);
    pub const NOSPC: Self = Self(51);
    pub const NOSYS: Self = Self(52);
    pub const NOTDIR: Self = Self(54);
    pub const NOTEMPTY: Self = Self(55);
    pub const NOTSOCK: Self = Self(57);
    pub const NOTSUP: Self = Self(58);
    pub const OVERFLOW: Self = Self(61);
    pub const PIPE: Self = Self(64);
    pub const ROFS: Self = Self(69);
    pub const SPIPE: Self = Self(70);
    pub const STALE: Self = Self(72);
    pub const TIMEDOUT: Self = Self(73);
    pub const TXTBSY: Self = Self(74);
    pub const XDEV: Self = Self(75);
    pub const NOTCAPABLE: Self = Self(76);
}

/// The errors that [`ErrorKind`] has no name for, or does not tell from another.
#[cfg(unix)]
const UNIX_ERRORS: &[(rustix::io::Errno, Errno)] = &[
    (rustix::io::Errno::BADF, Errno::BADF),
    (rustix::io::Errno::ILSEQ, Errno::ILSEQ),
    (rustix::io::Errno::LOOP, Errno(32)),
    (rustix::io::Errno::MFILE, Errno(33)),
    (rustix::io::Errno::NFILE, Errno(41)),
    (rustix::io::Errno::NODEV, Errno(43)),
    (rustix::io::Errno::NXIO, Errno(60)),
    (rustix::io::Errno::OVERFLOW, Errno::OVERFLOW),
    (rustix::io::Errno::PERM, Errno(63)),
];

/// The same for Windows.
#[cfg(windows)]
const WINDOWS_ERRORS: &[(i32, Errno)] = &[
    (4, Errno(33)),      // ERROR_TOO_MANY_OPEN_FILES
    (6, Errno::BADF),    // ERROR_INVALID_HANDLE
    (32, Errno::BUSY),   // ERROR_SHARING_VIOLATION
    (33, Errno::BUSY),   // ERROR_LOCK_VIOLATION
    (123, Errno::INVAL), // ERROR_INVALID_NAME
    (131, Errno::INVAL), // ERROR_NEGATIVE_SEEK
    (1314, Errno(63)),   // ERROR_PRIVILEGE_NOT_HELD
];

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        #[cfg(unix)]
        for (host, guest) in UNIX_ERRORS {
            if error.raw_os_error() == Some(host.raw_os_error()) {
                return *guest;
            }
        }
        #[cfg(windows)]
        if let Some((_, guest)) =
            (WINDOWS_ERRORS.iter()).find(|(host, _)| error.raw_os_error() == Some(*host))
        {
            return *guest;
        }
        match error.kind() {
            // cap-std's own refusal of a path that leads outside its directory.
            ErrorKind::PermissionDenied if error.raw_os_error().is_none() => Self::NOTCAPABLE,
            ErrorKind::PermissionDenied => Self::ACCES,
            ErrorKind::AlreadyExists => Self::EXIST,
            ErrorKind::BrokenPipe => Self::PIPE,
            ErrorKind::ConnectionReset => Self::CONNRESET,
            ErrorKind::CrossesDevices => Self::XDEV,
            ErrorKind::DirectoryNotEmpty => Self::NOTEMPTY,
            ErrorKind::ExecutableFileBusy => Self::TXTBSY,
            ErrorKind::FileTooLarge => Self::FBIG,
            ErrorKind::Interrupted => Self::INTR,
            ErrorKind::InvalidFilename => Self::NAMETOOLONG,
            ErrorKind::InvalidInput => Self::INVAL,
            ErrorKind::IsADirectory => Self::ISDIR,
            ErrorKind::NotADirectory => Self::NOTDIR,
            ErrorKind::NotFound => Self::NOENT,
            ErrorKind::NotSeekable => Self::SPIPE,
            ErrorKind::OutOfMemory => Self::NOMEM,
            ErrorKind::QuotaExceeded => Self::DQUOT,
            ErrorKind::ReadOnlyFilesystem => Self::ROFS,
            ErrorKind::ResourceBusy => Self::BUSY,
            ErrorKind::StaleNetworkFileHandle => Self::STALE,
            ErrorKind::StorageFull => Self::NOSPC,
            ErrorKind::TimedOut => Self::TIMEDOUT,
            ErrorKind::TooManyLinks => Self::MLINK,
            ErrorKind::Unsupported => Self::NOTSUP,
            ErrorKind::WouldBlock => Self::AGAIN,
            _ => Self::IO,
        }
    }
}
