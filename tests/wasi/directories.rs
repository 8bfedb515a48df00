//! Directories, listings and links.

use std::fs;

use crate::guest::{CREATE, DIRECTORY, FOLLOW, Guest, OUT, READ, ROOT, WRITE, errno};

#[test]
fn a_given_directory_has_the_guests_name_for_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut guest = Guest::inside(folder.path());
    guest.succeed("fd_prestat_get", &[ROOT, OUT]);
    assert_eq!([guest.number(OUT, 1), guest.number(OUT + 4, 4)], [0, 8]);
    guest.succeed("fd_prestat_dir_name", &[ROOT, OUT, 8]);
    assert_eq!(guest.bytes(OUT, 8), b"/sandbox");
    assert_eq!(
        guest.call("fd_prestat_dir_name", &[ROOT, OUT, 7]),
        errno::NAMETOOLONG
    );
    assert_eq!(guest.call("fd_prestat_get", &[ROOT + 1, OUT]), errno::BADF);
}

#[test]
fn directories_are_made_used_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    let mut guest = Guest::inside(folder.path());
    let on = |guest: &mut Guest, name, path| guest.with_path(name, &[ROOT], path, &[]);
    assert_eq!(
        on(&mut guest, "path_create_directory", "sub"),
        errno::SUCCESS
    );
    assert_eq!(on(&mut guest, "path_create_directory", "sub"), errno::EXIST);
    let sub = guest.open("sub", DIRECTORY, READ).unwrap();
    let file = guest.open_at(sub, "a", CREATE, WRITE).unwrap();
    assert_eq!(guest.open_at(file, "a", 0, READ), Err(errno::NOTDIR));
    assert_eq!(guest.rename("sub/a", "sub/../sub/b"), errno::SUCCESS);
    assert!(folder.path().join("sub/b").is_file());
    // There, a directory that is open is busy.
    if cfg!(windows) {
        guest.succeed("fd_close", &[file]);
        guest.succeed("fd_close", &[sub]);
    }
    assert_eq!(
        on(&mut guest, "path_remove_directory", "sub"),
        errno::NOTEMPTY
    );
    assert_eq!(on(&mut guest, "path_unlink_file", "sub/a"), errno::NOENT);
    assert_eq!(on(&mut guest, "path_unlink_file", "sub/b"), errno::SUCCESS);
    assert_eq!(
        on(&mut guest, "path_remove_directory", "sub"),
        errno::SUCCESS
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_listing_resumes_from_each_cookie() {
    const HEADER: u64 = 24;
    const ROOM: u64 = 50;
    let folder = tempfile::tempdir().unwrap();
    let mut expected: Vec<_> = (0..40).map(|number| format!("file {number:02}")).collect();
    for name in &expected {
        fs::write(folder.path().join(name), "").unwrap();
    }
    expected.splice(..0, [".".to_owned(), "..".to_owned()]);

    let mut guest = Guest::inside(folder.path());
    let [buffer, _] = guest.put([0; ROOM as usize]);
    let (mut cookie, mut names) = (0, Vec::new());
    loop {
        guest.succeed("fd_readdir", &[ROOT, buffer, ROOM, cookie, OUT]);
        if guest.number(OUT, 4) == 0 {
            break;
        }
        cookie = guest.number(buffer, 8);
        let len = guest.number(buffer + 16, 4);
        names.push(String::from_utf8(guest.bytes(buffer + HEADER, len)).unwrap());
    }
    names.sort();
    assert_eq!(names, expected);
}

#[cfg(unix)]
#[test]
fn links_work_within_a_directory() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    fs::write(folder.path().join("file"), "text").unwrap();
    let mut guest = Guest::inside(folder.path());

    assert_eq!(guest.symlink("../file", "sub/soft"), errno::SUCCESS);
    assert_eq!(guest.hard_link(FOLLOW, "sub/soft", "hard"), errno::SUCCESS);
    for path in ["sub/soft", "hard"] {
        let fd = guest.open(path, 0, READ).unwrap();
        assert_eq!(guest.read(fd, 10).unwrap(), "text");
    }
    let [buffer, room] = guest.put([0; 32]);
    guest.with_path("path_readlink", &[ROOT], "sub/soft", &[buffer, room, OUT]);
    assert_eq!(guest.counted_text(buffer), "../file");

    let unfollowed = guest.with_path("path_open", &[ROOT, 0], "sub/soft", &[0, READ, 0, 0, OUT]);
    assert_eq!(unfollowed, errno::LOOP);
    assert_eq!(guest.symlink("ring", "ring"), errno::SUCCESS);
    assert_eq!(guest.open("ring", 0, READ), Err(errno::LOOP));
}
