//! `wasi_unstable`, where it differs from preview 1.

use std::fs;

use opforge::Config;
use opforge::wasi::Wasi;
use tempfile::TempDir;

use crate::guest::{FOLLOW, Guest, OUT, READ, ROOT, UNSTABLE, errno};

fn with_digits() -> (TempDir, Guest, u64) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("digits"), "0123456789").unwrap();
    let mut wasi = Wasi::new();
    wasi.dir(folder.path(), ".").unwrap();
    let mut guest = Guest::importing(UNSTABLE, wasi, &Config::new());
    let fd = guest.open("digits", 0, READ).unwrap();
    (folder, guest, fd)
}

#[test]
fn whence_is_the_position_the_end_or_the_start() {
    let (_folder, mut guest, fd) = with_digits();
    for (offset, whence, position) in [(-1_i64, 1, 9), (2, 2, 2), (3, 0, 5)] {
        guest.succeed("fd_seek", &[fd, offset as u64, whence, OUT]);
        assert_eq!(guest.number(OUT, 8), position);
    }
    assert_eq!(guest.call("fd_seek", &[fd, 0, 3, OUT]), errno::INVAL);
}

#[test]
fn a_filestat_has_56_bytes() {
    let (_folder, mut guest, fd) = with_digits();
    let [accessed, modified] = [1_000_000_000, 2_000_000_000];
    guest.succeed("fd_filestat_set_times", &[fd, accessed, modified, 5]);
    let [[by_fd, _], [by_path, _]] = [(); 2].map(|()| guest.put([0xff; 64]));
    guest.succeed("fd_filestat_get", &[fd, by_fd]);
    guest.with_path("path_filestat_get", &[ROOT, FOLLOW], "digits", &[by_path]);
    for stat in [by_fd, by_path] {
        let fields = [(16, 1), (20, 4), (24, 8), (32, 8), (40, 8), (56, 8)];
        let found = fields.map(|(offset, len)| guest.number(stat + offset, len));
        assert_eq!(found, [4, 1, 10, accessed, modified, u64::MAX]);
    }
}

#[test]
fn a_subscription_has_56_bytes_and_a_clock_has_an_identifier() {
    let (_folder, mut guest, fd) = with_digits();
    let clock = |tag, timeout, flags| [tag, 0, 99, 1, timeout, 0, flags];
    let never = clock(1, 1 << 60, 0);
    assert_eq!(guest.poll(&[never, clock(2, 1000, 1)]), [[2, 0, 0, 0]]);
    assert_eq!(
        guest.poll(&[never, [3, 1, fd, 0, 0, 0, 0]]),
        [[3, 0, 10, 0]]
    );
}
