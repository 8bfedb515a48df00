//! Each call that takes a path, beside the system call that it stands for.
#![cfg(target_os = "linux")]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use rustix::fs::{self as host, AtFlags, Mode, OFlags, Timespec, Timestamps};
use rustix::io::Errno;
use tempfile::TempDir;

use crate::guest::{
    CREATE, DIRECTORY, EXCLUSIVE, FOLLOW, Guest, OUT, READ, ROOT, TRUNCATE, WRITE, errno,
};

const ACCES: u32 = 2;
const BUSY: u32 = 10;
const PERM: u32 = 63;
const MARKED_SECONDS: i64 = 1000;

const NAMES: [&str; 10] = [
    "file",
    "empty",
    "full",
    "to_file",
    "to_empty",
    "dangling",
    "ring",
    "absent",
    "full/up",
    "full/inner",
];

#[derive(Clone, Copy, Debug)]
enum Call {
    Open { lookup: u64, how: u64, rights: u64 },
    Stat(u64),
    Touch(u64),
    MakeDirectory,
    RemoveDirectory,
    Unlink,
    ReadLink,
    SymlinkAt,
    LinkFrom(u64),
    LinkAt,
    RenameTo(&'static str),
    RenameFrom(&'static str),
}

fn calls() -> Vec<Call> {
    use Call::*;
    let mut calls = vec![
        MakeDirectory,
        RemoveDirectory,
        Unlink,
        ReadLink,
        SymlinkAt,
        LinkAt,
    ];
    calls.extend(["new", "new/"].map(RenameTo));
    calls.extend(["file", "empty", "to_empty"].map(RenameFrom));
    for lookup in [0, FOLLOW] {
        calls.extend([Stat(lookup), Touch(lookup), LinkFrom(lookup)]);
        for how in [
            0,
            CREATE,
            CREATE | EXCLUSIVE,
            TRUNCATE,
            DIRECTORY,
            DIRECTORY | TRUNCATE,
        ] {
            calls.extend([READ, WRITE].map(|rights| Open {
                lookup,
                how,
                rights,
            }));
        }
    }
    calls
}

impl Call {
    /// The errno, and the size that `stat` gave.
    fn by_guest(self, guest: &mut Guest, path: &str) -> (u32, u64) {
        let mut on =
            |name, before: &[u64], after: &[u64]| guest.with_path(name, before, path, after);
        let errno = match self {
            Self::Open {
                lookup,
                how,
                rights,
            } => on("path_open", &[ROOT, lookup], &[how, rights, 0, 0, OUT]),
            Self::Stat(lookup) => match on("path_filestat_get", &[ROOT, lookup], &[OUT]) {
                errno::SUCCESS => return (errno::SUCCESS, guest.number(OUT + 32, 8)),
                errno => errno,
            },
            Self::Touch(lookup) => {
                let time = MARKED_SECONDS as u64 * 1_000_000_000;
                on("path_filestat_set_times", &[ROOT, lookup], &[time, time, 5])
            }
            Self::MakeDirectory => on("path_create_directory", &[ROOT], &[]),
            Self::RemoveDirectory => on("path_remove_directory", &[ROOT], &[]),
            Self::Unlink => on("path_unlink_file", &[ROOT], &[]),
            Self::ReadLink => on("path_readlink", &[ROOT], &[64, 64, OUT]),
            Self::SymlinkAt => guest.symlink("file", path),
            Self::LinkFrom(lookup) => guest.hard_link(lookup, path, "new"),
            Self::LinkAt => guest.hard_link(0, "file", path),
            Self::RenameTo(to) => guest.rename(path, to),
            Self::RenameFrom(from) => guest.rename(from, path),
        };
        (errno, 0)
    }

    fn by_host(self, dir: &File, path: &str) -> (u32, u64) {
        let at = |lookup| match lookup {
            FOLLOW => AtFlags::empty(),
            _ => AtFlags::SYMLINK_NOFOLLOW,
        };
        let outcome = match self {
            Self::Open {
                lookup,
                how,
                rights,
            } => {
                let mut flags = OFlags::CLOEXEC;
                flags.set(OFlags::WRONLY, rights == WRITE);
                flags.set(OFlags::NOFOLLOW, lookup != FOLLOW);
                flags.set(OFlags::CREATE, how & CREATE != 0);
                flags.set(OFlags::DIRECTORY, how & DIRECTORY != 0);
                flags.set(OFlags::EXCL, how & EXCLUSIVE != 0);
                flags.set(OFlags::TRUNC, how & TRUNCATE != 0);
                host::openat(dir, path, flags, Mode::RWXU).map(drop)
            }
            Self::Stat(lookup) => match host::statat(dir, path, at(lookup)) {
                Ok(stat) => return (errno::SUCCESS, stat.st_size as u64),
                Err(error) => Err(error),
            },
            Self::Touch(lookup) => {
                let time = Timespec {
                    tv_sec: MARKED_SECONDS,
                    tv_nsec: 0,
                };
                let times = Timestamps {
                    last_access: time,
                    last_modification: time,
                };
                host::utimensat(dir, path, &times, at(lookup))
            }
            Self::MakeDirectory => host::mkdirat(dir, path, Mode::RWXU),
            Self::RemoveDirectory => host::unlinkat(dir, path, AtFlags::REMOVEDIR),
            Self::Unlink => host::unlinkat(dir, path, AtFlags::empty()),
            Self::ReadLink => host::readlinkat(dir, path, []).map(drop),
            Self::SymlinkAt => host::symlinkat("file", dir, path),
            Self::LinkFrom(FOLLOW) => host::linkat(dir, path, dir, "new", AtFlags::SYMLINK_FOLLOW),
            Self::LinkFrom(_) => host::linkat(dir, path, dir, "new", AtFlags::empty()),
            Self::LinkAt => host::linkat(dir, "file", dir, path, AtFlags::empty()),
            Self::RenameTo(to) => host::renameat(dir, path, dir, to),
            Self::RenameFrom(from) => host::renameat(dir, from, dir, path),
        };
        let errno = match outcome {
            Ok(()) => errno::SUCCESS,
            Err(Errno::BUSY) => BUSY,
            Err(Errno::EXIST) => errno::EXIST,
            Err(Errno::INVAL) => errno::INVAL,
            Err(Errno::ISDIR) => errno::ISDIR,
            Err(Errno::LOOP) => errno::LOOP,
            Err(Errno::NOENT) => errno::NOENT,
            Err(Errno::NOTDIR) => errno::NOTDIR,
            Err(Errno::NOTEMPTY) => errno::NOTEMPTY,
            Err(Errno::PERM) => PERM,
            Err(other) => panic!("{self:?} on {path:?}: {other}"),
        };
        (errno, 0)
    }

    /// Whether two errors apply, and Linux looks for the other one first.
    fn may_fail_otherwise(self, path: &str) -> bool {
        match self {
            // Linux doesn't resolve this `name/`. POSIX does, and wasi-testsuite expects that.
            Self::SymlinkAt | Self::LinkAt | Self::Unlink => path.ends_with('/'),
            // `.` can't be replaced, and a slash needs a directory as the source.
            Self::RenameFrom(_) => path == "./",
            _ => false,
        }
    }
}

fn populate(folder: &Path) {
    fs::create_dir(folder.join("empty")).unwrap();
    fs::create_dir_all(folder.join("full/inner")).unwrap();
    fs::write(folder.join("file"), "a text").unwrap();
    for (target, link) in [
        ("file", "to_file"),
        ("empty", "to_empty"),
        ("nothing", "dangling"),
        ("ring", "ring"),
        ("..", "full/up"),
    ] {
        symlink(target, folder.join(link)).unwrap();
    }
}

/// The kind, size and links of everything in `folder`, and whether it was touched.
fn describe(folder: &Path) -> String {
    let metadata = fs::symlink_metadata(folder).unwrap();
    let touched = if metadata.mtime() == MARKED_SECONDS {
        " touched"
    } else {
        ""
    };
    if !metadata.is_dir() {
        let kind = if metadata.is_symlink() {
            "link"
        } else {
            "file"
        };
        return format!("{kind} {} {}{touched}", metadata.len(), metadata.nlink());
    }
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut entries: Vec<_> = entries
        .map(|entry| {
            format!(
                "{}: {}",
                entry.file_name().display(),
                describe(&entry.path())
            )
        })
        .collect();
    entries.sort();
    format!("[{}]{touched}", entries.join(", "))
}

#[test]
fn a_call_on_any_kind_of_path_does_what_the_hosts_does() {
    let fixture = || {
        let (ours, theirs) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        populate(ours.path());
        populate(theirs.path());
        (
            Guest::inside(ours.path()),
            File::open(theirs.path()).unwrap(),
            ours,
            theirs,
        )
    };
    let paths = NAMES
        .iter()
        .flat_map(|name| ["", "/", "/."].map(|end| format!("{name}{end}")));
    let mut differences = Vec::new();
    for path in paths.chain(["", ".", "./", "empty//"].map(String::from)) {
        let (mut guest, mut dir, mut ours, mut theirs) = fixture();
        let untouched = describe(ours.path());
        for call in calls() {
            let (found, expected) = (call.by_guest(&mut guest, &path), call.by_host(&dir, &path));
            let both_fail = found.0 != errno::SUCCESS && expected.0 != errno::SUCCESS;
            if found != expected && !(both_fail && call.may_fail_otherwise(&path)) {
                differences.push(format!("{call:?} on {path:?}: {found:?}, not {expected:?}"));
            }
            let (found, expected) = (describe(ours.path()), describe(theirs.path()));
            if found != expected {
                differences.push(format!("{call:?} on {path:?} left {found}, not {expected}"));
            }
            if found != untouched || expected != untouched {
                (guest, dir, ours, theirs) = fixture();
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Permissions don't bind root, so this thread reaches files as someone else for a while.
fn unprivileged<T>(work: impl FnOnce() -> T) -> T {
    const NOBODY: libc::uid_t = 65_534;
    // SAFETY: it touches no memory. For any other user it does nothing.
    let before = unsafe { libc::setfsuid(NOBODY) };
    let result = work();
    // SAFETY: as above.
    unsafe { libc::setfsuid(before as libc::uid_t) };
    result
}

#[test]
fn listing_takes_permission_to_read_and_not_to_search() {
    let folder = TempDir::new().unwrap();
    let set_mode = |name, mode| {
        fs::set_permissions(folder.path().join(name), Permissions::from_mode(mode)).unwrap();
    };
    set_mode(".", 0o755);
    for (name, mode) in [("readable", 0o444), ("searchable", 0o111)] {
        fs::create_dir_all(folder.path().join(name).join("inner")).unwrap();
        set_mode(name, mode);
    }
    let mut guest = Guest::inside(folder.path());
    unprivileged(|| {
        for how in [DIRECTORY, 0] {
            let fd = guest.open("readable", how, READ).unwrap();
            guest.succeed("fd_sync", &[fd]);
            for _ in 0..2 {
                guest.succeed("fd_readdir", &[fd, 64, 200, 0, OUT]);
                // After `.` and `..`.
                let entry = 64 + 25 + 26;
                assert_eq!(guest.number(OUT, 4), 25 + 26 + 29);
                assert_eq!(guest.number(entry + 20, 1), 3);
                assert_eq!(guest.bytes(entry + 24, 5), b"inner");
            }
            assert_eq!(guest.open("searchable", how, READ), Err(ACCES));
        }
        let fd = guest.open("searchable", DIRECTORY, 0).unwrap();
        assert!(guest.open_at(fd, "inner", DIRECTORY, 0).is_ok());
    });
    set_mode("readable", 0o755);
    set_mode("searchable", 0o755);
}
