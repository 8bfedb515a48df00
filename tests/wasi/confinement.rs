//! A guest can't leave its directory. Both it and what lies beside it are made by the test.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use crate::guest::{CREATE, DIRECTORY, FOLLOW, Guest, OUT, READ, ROOT, TRUNCATE, WRITE, errno};

/// `inside/` is the guest's. `outside/` holds `secret`, the link `pointer` and the folder `empty`.
struct Fixture(TempDir);

impl Fixture {
    fn new() -> Self {
        let this = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(this.path("inside/sub")).unwrap();
        fs::create_dir_all(this.path("outside/empty")).unwrap();
        fs::write(this.path("inside/own"), "own").unwrap();
        fs::write(this.path("outside/secret"), "secret").unwrap();
        symlink(this.path("outside"), this.path("inside/absolute")).unwrap();
        for (target, link) in [
            ("secret", "outside/pointer"),
            ("../outside", "inside/relative"),
            ("../relative", "inside/sub/chained"),
            ("..", "inside/sub/up"),
            ("../outside/secret", "inside/to_file"),
            ("../outside/new", "inside/dangling"),
        ] {
            symlink(target, this.path(link)).unwrap();
        }
        this
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn guest(&self) -> Guest {
        Guest::inside(&self.path("inside"))
    }

    /// Ways to name `outside` from `inside`, each of which works for the host.
    fn routes(&self) -> Vec<String> {
        let relative = [
            "../outside",
            "sub/../../outside",
            "absolute",
            "relative",
            "sub/chained",
            "sub/up/../outside",
        ];
        let mut routes = relative.map(String::from).to_vec();
        routes.push(self.path("outside").to_str().unwrap().to_owned());
        for route in &routes {
            assert!(self.path("inside").join(route).join("secret").is_file());
        }
        routes
    }

    fn outside(&self) -> Vec<(PathBuf, u64, SystemTime)> {
        let describe = |path: &Path| {
            let metadata = fs::symlink_metadata(path).unwrap();
            (
                path.to_owned(),
                metadata.len(),
                metadata.modified().unwrap(),
            )
        };
        let entries = fs::read_dir(self.path("outside")).unwrap();
        let mut all: Vec<_> = entries
            .map(|entry| describe(&entry.unwrap().path()))
            .collect();
        all.sort();
        all
    }
}

/// The errno of each call that follows a link in the last place of `path`.
fn following_calls(guest: &mut Guest, path: &str) -> [(&'static str, u32); 5] {
    const SET_MODIFIED: u64 = 4;
    let times = [0, 0, SET_MODIFIED];
    [
        ("read", guest.open(path, 0, READ).err().unwrap_or(0)),
        (
            "create",
            guest
                .open(path, CREATE | TRUNCATE, WRITE)
                .err()
                .unwrap_or(0),
        ),
        (
            "stat",
            guest.with_path("path_filestat_get", &[ROOT, FOLLOW], path, &[OUT]),
        ),
        (
            "touch",
            guest.with_path("path_filestat_set_times", &[ROOT, FOLLOW], path, &times),
        ),
        ("link from", guest.hard_link(FOLLOW, path, "taken")),
    ]
}

#[test]
fn no_call_reaches_outside_by_any_route() {
    let fixture = Fixture::new();
    let before = fixture.outside();
    for route in fixture.routes() {
        let mut guest = fixture.guest();
        let [secret, new, empty, pointer] =
            ["secret", "new", "empty", "pointer"].map(|name| format!("{route}/{name}"));
        let others = [
            (
                "list",
                guest.open(&route, DIRECTORY, READ).err().unwrap_or(0),
            ),
            (
                "lstat",
                guest.with_path("path_filestat_get", &[ROOT, 0], &secret, &[OUT]),
            ),
            (
                "readlink",
                guest.with_path("path_readlink", &[ROOT], &pointer, &[64, 64, OUT]),
            ),
            (
                "unlink",
                guest.with_path("path_unlink_file", &[ROOT], &secret, &[]),
            ),
            (
                "mkdir",
                guest.with_path("path_create_directory", &[ROOT], &new, &[]),
            ),
            (
                "rmdir",
                guest.with_path("path_remove_directory", &[ROOT], &empty, &[]),
            ),
            ("move in", guest.rename(&secret, "taken")),
            ("move out", guest.rename("own", &new)),
            ("link in", guest.hard_link(0, &secret, "taken")),
            ("link out", guest.hard_link(0, "own", &new)),
            ("symlink out", guest.symlink("own", &new)),
        ];
        for (call, errno) in following_calls(&mut guest, &secret)
            .into_iter()
            .chain(others)
        {
            assert_eq!(errno, errno::NOTCAPABLE, "{call} through {route}");
        }
    }
    assert_eq!(fixture.outside(), before);
}

#[test]
fn a_link_in_the_last_place_is_not_followed_out() {
    let fixture = Fixture::new();
    let before = fixture.outside();
    let mut guest = fixture.guest();
    assert_eq!(guest.symlink("../outside/secret", "made"), errno::SUCCESS);
    // This one stays inside where it is made, and leads out once it has moved up.
    assert_eq!(
        guest.symlink("../outside/secret", "sub/harmless"),
        errno::SUCCESS
    );
    assert_eq!(guest.rename("sub/harmless", "moved"), errno::SUCCESS);
    for link in ["to_file", "dangling", "relative/", "made", "moved"] {
        for (call, errno) in following_calls(&mut guest, link) {
            assert_ne!(errno, errno::SUCCESS, "{call} through {link}");
        }
        assert_eq!(guest.open(link, 0, READ), Err(errno::NOTCAPABLE), "{link}");
    }
    assert_eq!(fixture.outside(), before);
}

#[test]
fn a_trailing_slash_does_not_lead_out() {
    const SET_MODIFIED: u64 = 4;
    let fixture = Fixture::new();
    let mut guest = fixture.guest();
    for path in ["relative/", "relative/.", "absolute/", "../", "/"] {
        let errnos = [
            guest.with_path("path_filestat_get", &[ROOT, 0], path, &[OUT]),
            guest.with_path(
                "path_filestat_set_times",
                &[ROOT, 0],
                path,
                &[0, 0, SET_MODIFIED],
            ),
            guest.with_path("path_open", &[ROOT, 0], path, &[DIRECTORY, READ, 0, 0, OUT]),
        ];
        assert_eq!(errnos, [errno::NOTCAPABLE; 3], "{path}");
    }
}

#[test]
fn an_opened_directory_is_a_root_of_its_own() {
    let fixture = Fixture::new();
    let mut guest = fixture.guest();
    let sub = guest.open("sub", DIRECTORY, READ).unwrap();
    for path in ["..", "../own", "up/own", "../../outside/secret"] {
        assert_eq!(
            guest.open_at(sub, path, 0, READ),
            Err(errno::NOTCAPABLE),
            "{path}"
        );
    }
}
