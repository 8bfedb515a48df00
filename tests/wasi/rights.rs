//! What a descriptor says that it may do, and giving that up.

use std::fs;

use tempfile::TempDir;

use crate::guest::{CREATE, DIRECTORY, FOLLOW, Guest, OUT, READ, ROOT, TRUNCATE, WRITE, errno};

const READDIR: u64 = 1 << 14;

/// A guest in a folder with `file`, which it has open, the directory `sub` and the link `link`.
fn fixture() -> (TempDir, Guest, u64) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), "text").unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    let mut guest = Guest::inside(folder.path());
    guest.symlink("file", "link");
    let fd = guest.open("file", 0, READ | WRITE).unwrap();
    (folder, guest, fd)
}

fn give_up(guest: &mut Guest, fd: u64, own: u64, inherited: u64) {
    let [_, base, inheriting] = guest.fdstat(fd);
    let left = [base & !own, inheriting & !inherited];
    guest.succeed("fd_fdstat_set_rights", &[fd, left[0], left[1]]);
    assert_eq!(guest.fdstat(fd)[1..], left);
}

/// The C library takes the right to list for the right to read, and would answer `O_RDWR`.
#[test]
fn a_write_only_file_has_no_right_to_read_or_list() {
    let (_folder, mut guest, _) = fixture();
    let fd = guest.open("file", 0, WRITE).unwrap();
    assert_eq!(guest.fdstat(fd)[1] & (READ | READDIR | WRITE), WRITE);
}

#[test]
#[cfg(unix)]
fn each_call_needs_its_right() {
    const FILE: u64 = ROOT + 1;
    type Call = fn(&mut Guest) -> u32;
    fn open(guest: &mut Guest, how: u64, flags: u64) -> u32 {
        guest.with_path(
            "path_open",
            &[ROOT, FOLLOW],
            "file",
            &[how, WRITE, 0, flags, OUT],
        )
    }
    // The descriptor, the bits of the rights that it gives up, and a call that needs them.
    let calls: &[(u64, &[u32], Call)] = &[
        (FILE, &[0], |g| g.call("fd_datasync", &[FILE])),
        (FILE, &[2], |g| g.call("fd_seek", &[FILE, 1, 0, OUT])),
        (FILE, &[2], |g| g.call("fd_pread", &[FILE, 0, 0, 0, OUT])),
        (FILE, &[2], |g| g.call("fd_pwrite", &[FILE, 0, 0, 0, OUT])),
        (FILE, &[3], |g| g.call("fd_fdstat_set_flags", &[FILE, 0])),
        (FILE, &[4], |g| g.call("fd_sync", &[FILE])),
        (FILE, &[2, 5], |g| g.call("fd_tell", &[FILE, OUT])),
        (FILE, &[2, 5], |g| g.call("fd_seek", &[FILE, 0, 1, OUT])),
        (FILE, &[7], |g| g.call("fd_advise", &[FILE, 0, 0, 0])),
        (FILE, &[8], |g| g.call("fd_allocate", &[FILE, 0, 1])),
        (FILE, &[21], |g| g.call("fd_filestat_get", &[FILE, OUT])),
        (FILE, &[22], |g| g.call("fd_filestat_set_size", &[FILE, 0])),
        (FILE, &[23], |g| g.call("fd_filestat_set_times", &[FILE])),
        (FILE, &[27], |g| {
            g.poll(&[[0, 1, FILE, 0, 0, 0]])[0][1] as u32
        }),
        (ROOT, &[0, 4], |g| open(g, 0, 2)),
        (ROOT, &[4], |g| open(g, 0, 8)),
        (ROOT, &[9], |g| {
            g.with_path("path_create_directory", &[ROOT], "new", &[])
        }),
        (ROOT, &[10], |g| open(g, CREATE, 0)),
        (ROOT, &[11], |g| g.hard_link(0, "file", "new")),
        (ROOT, &[12], |g| g.hard_link(0, "file", "new")),
        (ROOT, &[13], |g| open(g, 0, 0)),
        (ROOT, &[14], |g| {
            g.call("fd_readdir", &[ROOT, 64, 64, 0, OUT])
        }),
        (ROOT, &[15], |g| {
            g.with_path("path_readlink", &[ROOT], "link", &[64, 64, OUT])
        }),
        (ROOT, &[16], |g| g.rename("file", "new")),
        (ROOT, &[17], |g| g.rename("file", "new")),
        (ROOT, &[18], |g| {
            g.with_path("path_filestat_get", &[ROOT, 0], "file", &[OUT])
        }),
        (ROOT, &[19], |g| open(g, TRUNCATE, 0)),
        (ROOT, &[20], |g| {
            g.with_path("path_filestat_set_times", &[ROOT, 0], "file", &[])
        }),
        (ROOT, &[24], |g| g.symlink("file", "new")),
        (ROOT, &[25], |g| {
            g.with_path("path_remove_directory", &[ROOT], "sub", &[])
        }),
        (ROOT, &[26], |g| {
            g.with_path("path_unlink_file", &[ROOT], "file", &[])
        }),
    ];
    for &(fd, bits, call) in calls {
        let rights: u64 = bits.iter().map(|bit| 1 << bit).sum();
        let (_folder, mut guest, _) = fixture();
        give_up(&mut guest, fd, rights, 0);
        assert_eq!(call(&mut guest), errno::NOTCAPABLE, "without {bits:?}");

        let (_folder, mut guest, _) = fixture();
        assert_eq!(call(&mut guest), errno::SUCCESS, "with {bits:?}");
    }
}

#[test]
fn reading_and_writing_can_be_given_up_but_not_taken_back() {
    let (_folder, mut guest, fd) = fixture();
    let [_, before, _] = guest.fdstat(fd);
    give_up(&mut guest, fd, READ | WRITE, 0);
    give_up(&mut guest, 1, WRITE, 0);
    assert_eq!(guest.read(fd, 1), Err(errno::BADF));
    assert_eq!([fd, 1].map(|fd| guest.write(fd, "x")), [errno::BADF; 2]);
    for wider in [[fd, before, 0], [fd, 0, READ]] {
        assert_eq!(
            guest.call("fd_fdstat_set_rights", &wider),
            errno::NOTCAPABLE
        );
    }
}

#[test]
fn what_a_directory_does_not_pass_on_is_lost_to_all_below_it() {
    const SET_SIZE: u64 = 1 << 22;
    let (folder, mut guest, _) = fixture();
    give_up(&mut guest, ROOT, 0, SET_SIZE | READ);
    let same = guest.open(".", DIRECTORY, 0).unwrap();
    for dir in [ROOT, same] {
        assert_eq!(guest.open_at(dir, "file", 0, READ), Err(errno::NOTCAPABLE));
        let fd = guest.open_at(dir, "file", TRUNCATE, WRITE).unwrap();
        assert_eq!(
            guest.call("fd_filestat_set_size", &[fd, 9]),
            errno::NOTCAPABLE
        );
    }
    assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"");
}
