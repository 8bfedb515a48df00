//! With `OPFORGE_AS_ON_MACOS` set, a process on Linux takes the paths of macOS on Apple silicon, under its rules: pages of
//! 16 KiB, no signal handler, no moving of pages, and code that is apart from all data and is writable only during a write.

use core::ops::Range;
use std::io;
use std::sync::LazyLock;

use libc::{
    MAP_ANONYMOUS, MAP_FAILED, MAP_NORESERVE, MAP_PRIVATE, PROT_EXEC, PROT_NONE, PROT_READ,
    PROT_WRITE,
};

const PAGE: usize = 16 << 10;

/// No one instruction of either CPU reaches across this.
const GAP: usize = 4 << 30;

#[inline]
pub fn is_macos() -> bool {
    static IS_SET: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("OPFORGE_AS_ON_MACOS").is_some());
    *IS_SET
}

pub fn protects_by_thread() -> bool {
    is_macos()
}

pub fn map_code(len: usize) -> io::Result<usize> {
    let flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    // SAFETY: a new anonymous mapping disturbs nothing, and the pages lie within it.
    unsafe {
        let start = match libc::mmap(
            core::ptr::null_mut(),
            len + 2 * GAP + PAGE,
            PROT_NONE,
            flags,
            -1,
            0,
        ) {
            MAP_FAILED => return Err(io::Error::last_os_error()),
            start => (start.expose_provenance() + GAP).next_multiple_of(PAGE),
        };
        allow(&(start..start + len), PROT_EXEC).map(|()| start)
    }
}

/// # Safety
///
/// No thread is running code in the pages of `bytes`, and `write` writes only to those.
pub unsafe fn write_by_thread(bytes: &Range<usize>, write: impl FnOnce()) -> io::Result<()> {
    let pages = bytes.start / PAGE * PAGE..bytes.end.next_multiple_of(PAGE);
    // SAFETY: the caller's promise.
    unsafe {
        allow(&pages, PROT_WRITE)?;
        write();
        allow(&pages, PROT_EXEC)
    }
}

unsafe fn allow(pages: &Range<usize>, access: libc::c_int) -> io::Result<()> {
    let start = core::ptr::with_exposed_provenance_mut(pages.start);
    // SAFETY: the pages are the caller's.
    match unsafe { libc::mprotect(start, pages.len(), PROT_READ | access) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
