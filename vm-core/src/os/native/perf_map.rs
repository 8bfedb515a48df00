//! The file in which `perf report` finds the names of machine code. All Vms of a process share it.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

struct Map {
    /// A child of `fork` needs a map of its own.
    process: u32,
    /// Absent once it has failed.
    file: Option<File>,
}

static MAP: Mutex<Option<Map>> = Mutex::new(None);

/// Names some code. If the map can't be written, that is said once, and the code runs unnamed.
pub fn name(start: usize, bytes: usize, name: &str) {
    let process = std::process::id();
    let folder = if cfg!(unix) {
        "/tmp".into()
    } else {
        std::env::temp_dir()
    };
    let path = folder.join(format!("perf-{process}.map"));
    let warn = |error: &io::Error| {
        _ = writeln!(
            io::stderr(),
            "warning: can't write the perf map {}: {error}",
            path.display()
        );
    };
    let mut map = MAP.lock().unwrap_or_else(PoisonError::into_inner);
    map.take_if(|map| map.process != process);
    let map = map.get_or_insert_with(|| Map {
        process,
        file: create(&path).inspect_err(warn).ok(),
    });
    let line = format!("{start:x} {bytes:x} {}\n", name.escape_debug());
    map.file
        .take_if(|file| file.write_all(line.as_bytes()).inspect_err(warn).is_err());
}

/// What is there already is from an earlier process with the same id. Anybody can put a link or a
/// pipe in `/tmp`, so neither is written through.
#[cfg(unix)]
fn create(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;

    let flags = libc::O_TRUNC | libc::O_NOFOLLOW | libc::O_NONBLOCK;
    File::options()
        .create(true)
        .append(true)
        .custom_flags(flags)
        .open(path)
}

/// Each user has a folder of their own.
#[cfg(windows)]
fn create(path: &Path) -> io::Result<File> {
    File::create(path)
}
