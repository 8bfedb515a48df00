//! Opening, reading, writing and describing files.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use tempfile::TempDir;

use crate::guest::{
    APPEND, CREATE, DIRECTORY, EXCLUSIVE, FOLLOW, Guest, OUT, READ, ROOT, TRUNCATE, WRITE, errno,
};

const REGULAR_FILE: u64 = 4;

/// A guest in a folder that holds the file `digits`, which it has open for reading and writing.
fn with_digits() -> (TempDir, Guest, u64) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("digits"), "0123456789").unwrap();
    let mut guest = Guest::inside(folder.path());
    let fd = guest.open("digits", 0, READ | WRITE).unwrap();
    (folder, guest, fd)
}

fn contents(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn open_follows_its_flags() {
    let (folder, mut guest, _) = with_digits();
    assert_eq!(guest.open("née", 0, READ), Err(errno::NOENT));
    let fd = guest.open("née", CREATE | EXCLUSIVE, WRITE).unwrap();
    assert_eq!(guest.write(fd, "fresh"), errno::SUCCESS);
    assert_eq!(
        guest.open("née", CREATE | EXCLUSIVE, WRITE),
        Err(errno::EXIST)
    );
    guest.open("née", CREATE, WRITE).unwrap();
    assert_eq!(contents(&folder, "née"), "fresh");
    guest.open("née", TRUNCATE, WRITE).unwrap();
    assert_eq!(contents(&folder, "née"), "");
    assert_eq!(guest.open("née", DIRECTORY, READ), Err(errno::NOTDIR));
    assert_eq!(guest.open("née", 16, READ), Err(errno::INVAL));
}

#[test]
fn a_path_must_be_short_valid_text() {
    let (_folder, mut guest, _) = with_digits();
    assert_eq!(
        guest.open(&"a/".repeat(2049), 0, READ),
        Err(errno::NAMETOOLONG)
    );
    let [at, len] = guest.put(b"\xff");
    assert_eq!(
        guest.call("path_unlink_file", &[ROOT, at, len]),
        errno::ILSEQ
    );
    assert_eq!(guest.open("digits\0x", 0, READ), Err(errno::INVAL));
}

#[test]
fn a_descriptor_allows_only_what_it_was_opened_for() {
    let (folder, mut guest, _) = with_digits();
    let reader = guest.open("digits", CREATE, READ).unwrap();
    assert_eq!(guest.write(reader, "x"), errno::BADF);
    assert_eq!(
        guest.call("fd_filestat_set_size", &[reader, 0]),
        errno::BADF
    );
    let writer = guest.open("digits", 0, WRITE).unwrap();
    assert_eq!(guest.read(writer, 1), Err(errno::BADF));
    assert_eq!(guest.read(ROOT, 1), Err(errno::ISDIR));
    assert_eq!(contents(&folder, "digits"), "0123456789");
}

#[test]
fn a_read_fills_its_buffers_in_turn() {
    let (_folder, mut guest, fd) = with_digits();
    let buffers = [guest.put("...."), guest.put("........")];
    let [at, count] = guest.vectors(&buffers);
    guest.succeed("fd_read", &[fd, at, count, OUT]);
    assert_eq!(guest.number(OUT, 4), 10);
    assert_eq!(
        buffers.map(|[at, len]| guest.bytes(at, len)),
        [&b"0123"[..], b"456789.."]
    );
}

#[test]
fn seeking_counts_from_the_start_the_position_or_the_end() {
    let (_folder, mut guest, fd) = with_digits();
    for (offset, whence, position, digit) in [(2_i64, 0, 2, "2"), (3, 1, 6, "6"), (-1, 2, 9, "9")] {
        guest.succeed("fd_seek", &[fd, offset as u64, whence, OUT]);
        assert_eq!(guest.number(OUT, 8), position);
        assert_eq!(guest.read(fd, 1).unwrap(), digit);
    }
    assert_eq!(
        guest.call("fd_seek", &[fd, -11_i64 as u64, 2, OUT]),
        errno::INVAL
    );
    assert_eq!(guest.call("fd_seek", &[fd, 0, 3, OUT]), errno::INVAL);
}

#[test]
fn transfers_at_an_offset_leave_the_position_alone() {
    let (folder, mut guest, fd) = with_digits();
    guest.read(fd, 1).unwrap();
    let buffer = guest.put("ab");
    let [at, count] = guest.vectors(&[buffer]);
    guest.succeed("fd_pwrite", &[fd, at, count, 4, OUT]);
    guest.succeed("fd_pread", &[fd, at, count, 5, OUT]);
    assert_eq!(guest.counted_text(buffer[0]), "b6");
    guest.succeed("fd_tell", &[fd, OUT]);
    assert_eq!(guest.number(OUT, 8), 1);
    assert_eq!(contents(&folder, "digits"), "0123ab6789");
}

#[test]
fn appending_can_be_switched_on_and_off() {
    let (folder, mut guest, fd) = with_digits();
    guest.succeed("fd_fdstat_set_flags", &[fd, APPEND]);
    guest.succeed("fd_fdstat_get", &[fd, OUT]);
    assert_eq!(
        [guest.number(OUT, 1), guest.number(OUT + 2, 2)],
        [REGULAR_FILE, APPEND]
    );
    guest.write(fd, "end");
    guest.succeed("fd_fdstat_set_flags", &[fd, 0]);
    guest.succeed("fd_seek", &[fd, 0, 0, OUT]);
    guest.write(fd, "x");
    assert_eq!(contents(&folder, "digits"), "x123456789end");
}

#[test]
fn the_flags_of_a_deleted_file_can_change() {
    let (folder, mut guest, fd) = with_digits();
    fs::remove_file(folder.path().join("digits")).unwrap();
    guest.succeed("fd_fdstat_set_flags", &[fd, APPEND]);
    guest.write(fd, "end");
    guest.succeed("fd_seek", &[fd, 0, 0, OUT]);
    assert_eq!(guest.read(fd, 20).unwrap(), "0123456789end");
}

#[test]
fn sizes_can_be_set_and_reserved() {
    let (folder, mut guest, fd) = with_digits();
    guest.succeed("fd_filestat_set_size", &[fd, 3]);
    guest.succeed("fd_allocate", &[fd, 0, 1]);
    assert_eq!(contents(&folder, "digits"), "012");
    guest.succeed("fd_allocate", &[fd, 4, 1]);
    guest.succeed("fd_sync", &[fd]);
    assert_eq!(contents(&folder, "digits"), "012\0\0");
}

#[test]
fn status_shows_the_type_size_and_the_times_that_were_set() {
    const SET_MODIFIED: u64 = 4;
    let (folder, mut guest, fd) = with_digits();
    let modified = 1_500_000_000_000_000_000;
    guest.succeed("fd_filestat_set_times", &[fd, 0, modified, SET_MODIFIED]);
    let on_host = fs::metadata(folder.path().join("digits"))
        .unwrap()
        .modified();
    assert_eq!(
        on_host.unwrap(),
        UNIX_EPOCH + Duration::from_nanos(modified)
    );

    guest.succeed("fd_filestat_get", &[fd, OUT]);
    let fields = [16, 24, 32, 48].map(|offset| guest.number(OUT + offset, 8));
    assert_eq!(fields, [REGULAR_FILE, 1, 10, modified]);
    let by_path = guest.with_path("path_filestat_get", &[ROOT, FOLLOW], "digits", &[OUT + 64]);
    assert_eq!(by_path, errno::SUCCESS);
    assert_eq!(guest.bytes(OUT + 64, 64), guest.bytes(OUT, 64));
    assert_eq!(
        guest.call("fd_filestat_set_times", &[fd, 0, 0, 3]),
        errno::INVAL
    );
}

#[test]
fn descriptors_are_renumbered_closed_and_reused() {
    let (_folder, mut guest, fd) = with_digits();
    guest.succeed("fd_renumber", &[fd, 0]);
    assert_eq!(guest.read(0, 2).unwrap(), "01");
    assert_eq!(guest.call("fd_close", &[fd]), errno::BADF);
    assert_eq!(guest.call("fd_renumber", &[0, 99]), errno::BADF);
    guest.succeed("fd_close", &[0]);
    assert_eq!(guest.open("digits", 0, READ), Ok(0));
}

/// That is past the largest file of ext4, which refuses to seek there.
#[test]
fn a_read_far_past_the_end_gives_nothing() {
    let (_folder, mut guest, fd) = with_digits();
    let buffer = guest.put("..");
    let [at, count] = guest.vectors(&[buffer]);
    guest.succeed("fd_pread", &[fd, at, count, 1 << 45, OUT]);
    assert_eq!(guest.number(OUT, 4), 0);
    for name in ["fd_pread", "fd_pwrite"] {
        assert_eq!(
            guest.call(name, &[fd, at, count, 1 << 63, OUT]),
            errno::INVAL
        );
    }
}

#[test]
fn a_wrong_range_or_kind_of_descriptor_gets_the_errno_of_posix() {
    const NEGATIVE: u64 = 1 << 63;
    let (folder, mut guest, fd) = with_digits();
    let buffer = guest.put("..");
    let [at, count] = guest.vectors(&[buffer]);
    let calls: [(&str, &[u64], u32); 8] = [
        ("fd_allocate", &[fd, 20, 0], errno::INVAL),
        ("fd_allocate", &[fd, NEGATIVE, NEGATIVE], errno::INVAL),
        ("fd_allocate", &[fd, NEGATIVE - 1, 1], errno::FBIG),
        ("fd_advise", &[fd, 0, NEGATIVE, 0], errno::INVAL),
        ("fd_pread", &[ROOT, at, count, 0, OUT], errno::ISDIR),
        ("fd_pread", &[0, at, count, 0, OUT], errno::SPIPE),
        ("fd_filestat_set_size", &[1, 0], errno::INVAL),
        ("fd_seek", &[99, 0, 3, OUT], errno::BADF),
    ];
    let found = calls.map(|(name, arguments, _)| (name, arguments, guest.call(name, arguments)));
    assert_eq!(found, calls);
    assert_eq!(contents(&folder, "digits"), "0123456789");
}

#[test]
#[cfg(target_os = "linux")]
fn allocating_reserves_blocks() {
    use std::os::unix::fs::MetadataExt;

    let (folder, mut guest, fd) = with_digits();
    guest.succeed("fd_allocate", &[fd, 0, 1 << 20]);
    let metadata = fs::metadata(folder.path().join("digits")).unwrap();
    assert_eq!(metadata.len(), 1 << 20);
    assert!(metadata.blocks() * 512 >= 1 << 20);
}

#[test]
fn polling_a_file_tells_how_much_is_left() {
    let (_folder, mut guest, fd) = with_digits();
    guest.read(fd, 3).unwrap();
    let events = guest.poll(&[[7, 1, fd, 0, 0, 0], [8, 1, 99, 0, 0, 0]]);
    assert_eq!(events, [[7, 0, 7, 0], [8, errno::BADF.into(), 0, 0]]);
}
