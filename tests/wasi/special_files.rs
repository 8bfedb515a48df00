//! FIFOs and sockets in the guest's directory.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::Write;
use std::os::unix::net::UnixListener;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use tempfile::TempDir;

use crate::guest::{FOLLOW, Guest, NONBLOCK, OUT, READ, ROOT, errno};

const AGAIN: u32 = 6;

fn with_fifo() -> (TempDir, Guest) {
    let folder = TempDir::new().unwrap();
    mkfifoat(CWD, folder.path().join("fifo"), Mode::RWXU).unwrap();
    let guest = Guest::inside(folder.path());
    (folder, guest)
}

/// Opened for both directions, it waits for nobody.
fn other_end(folder: &TempDir) -> File {
    let path = folder.path().join("fifo");
    File::options().read(true).write(true).open(path).unwrap()
}

/// Fails, rather than hangs, if `work` waits for the FIFO.
#[track_caller]
fn does_not_wait(folder: &TempDir, work: impl FnOnce()) {
    let (done, watched) = mpsc::channel::<()>();
    let was_released = thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            let stuck =
                watched.recv_timeout(Duration::from_secs(20)) == Err(RecvTimeoutError::Timeout);
            if stuck {
                other_end(folder).write_all(b"late").unwrap();
            }
            stuck
        });
        work();
        drop(done);
        watcher.join().unwrap()
    });
    assert!(!was_released);
}

#[test]
fn a_read_into_several_buffers_returns_what_there_is() {
    let (folder, mut guest) = with_fifo();
    let mut writer = other_end(&folder);
    let fd = guest.open("fifo", 0, READ).unwrap();
    let buffers = [guest.put(".."), guest.put(".."), guest.put("..")];
    let [at, count] = guest.vectors(&buffers);
    writer.write_all(b"abcd").unwrap();
    does_not_wait(&folder, || guest.succeed("fd_read", &[fd, at, count, OUT]));
    assert_eq!(guest.number(OUT, 4), 4);
    assert_eq!(
        buffers.map(|[at, len]| guest.bytes(at, len)),
        [b"ab", b"cd", b".."]
    );
}

#[test]
fn setting_times_does_not_open_the_file() {
    let (folder, mut guest) = with_fifo();
    guest.symlink("fifo", "link");
    for path in ["fifo", "link"] {
        does_not_wait(&folder, || {
            let found =
                guest.with_path("path_filestat_set_times", &[ROOT, FOLLOW], path, &[0, 0, 5]);
            assert_eq!(found, errno::SUCCESS);
        });
    }
}

#[test]
fn polling_waits_for_data_and_sees_the_writer_leave() {
    let (folder, mut guest) = with_fifo();
    let mut writer = other_end(&folder);
    let fd = guest.open("fifo", 0, READ).unwrap();
    let (input, soon) = ([1, 1, fd, 0, 0, 0], [2, 0, 1, 1_000_000, 0, 0]);
    assert_eq!(guest.poll(&[input, soon]), [[2, 0, 0, 0]]);
    guest.succeed("fd_fdstat_set_flags", &[fd, NONBLOCK]);
    assert_eq!(guest.read(fd, 9), Err(AGAIN));

    thread::scope(|scope| {
        scope.spawn(|| writer.write_all(b"abc").unwrap());
        assert_eq!(guest.poll(&[input, input]), [[1, 0, 3, 0]; 2]);
    });
    assert_eq!(guest.read(fd, 9).unwrap(), "abc");
    drop(writer);
    assert_eq!(guest.poll(&[input]), [[1, 0, 0, 1]]);
}

#[test]
fn a_fifo_has_no_position() {
    const SEEK_AND_TELL: u64 = 1 << 2 | 1 << 5;
    let (folder, mut guest) = with_fifo();
    let _writer = other_end(&folder);
    let fd = guest.open("fifo", 0, READ).unwrap();
    assert_eq!(guest.fdstat(fd)[1] & SEEK_AND_TELL, 0);
    for name in ["fd_seek", "fd_tell", "fd_pread", "fd_advise"] {
        assert_eq!(guest.call(name, &[fd]), errno::SPIPE, "{name}");
    }
}

#[test]
fn a_socket_has_its_own_type() {
    let (folder, mut guest) = with_fifo();
    let _listener = UnixListener::bind(folder.path().join("socket")).unwrap();
    guest.with_path("path_filestat_get", &[ROOT, 0], "socket", &[OUT]);
    assert_eq!(guest.number(OUT + 16, 1), 6);
}
