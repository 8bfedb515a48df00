//! Mappings, which cost nothing until they are touched.

use core::ops::Range;
use core::ptr::{self, NonNull};
use std::io;

use libc::{
    MAP_ANON, MAP_FAILED, MAP_NORESERVE, MAP_PRIVATE, PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE,
};

use super::is_macos;
use crate::os::system::Access;

pub fn page_size() -> usize {
    let least = if cfg!(target_os = "linux") && is_macos() {
        16 << 10
    } else {
        0
    };
    real_page_size().max(least)
}

fn real_page_size() -> usize {
    // SAFETY: `sysconf` only reads a value.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// What `ulimit -v` allows the process, in bytes.
pub fn address_space_limit() -> Option<u64> {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: the pointer is to a valid limit.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
}

fn protection(access: Access) -> libc::c_int {
    match access {
        Access::None => PROT_NONE,
        Access::Write => PROT_READ | PROT_WRITE,
        Access::Execute => PROT_READ | PROT_EXEC,
    }
}

fn mapping(result: *mut libc::c_void) -> io::Result<NonNull<u8>> {
    let start = NonNull::new(result.cast()).filter(|_| result != MAP_FAILED);
    start.ok_or_else(io::Error::last_os_error)
}

/// `len` is a number of whole pages, which start as zeros.
pub fn map(len: usize, access: Access) -> io::Result<NonNull<u8>> {
    let (flags, spare) = (
        MAP_PRIVATE | MAP_ANON | MAP_NORESERVE,
        page_size() - real_page_size(),
    );
    let asked = len.saturating_add(spare);
    // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing, and what is unmapped is part of it.
    unsafe {
        let start = mapping(libc::mmap(
            ptr::null_mut(),
            asked,
            protection(access),
            flags,
            -1,
            0,
        ))?;
        let before = start.align_offset(page_size());
        for (part, len) in [(start, before), (start.add(before + len), spare - before)] {
            if len != 0 {
                unmap(part, len);
            }
        }
        Ok(start.add(before))
    }
}

/// # Safety
///
/// The mapping is the caller's, and nothing refers to it.
pub unsafe fn unmap(start: NonNull<u8>, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(start.as_ptr().cast(), len) };
}

pub fn moves_pages_cheaply() -> bool {
    !is_macos()
}

/// Lengthens a writable mapping without copying it, if the system `moves_pages_cheaply`.
///
/// # Safety
///
/// As for `unmap`.
pub unsafe fn remap(start: NonNull<u8>, len: usize, new_len: usize) -> io::Result<NonNull<u8>> {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller's promise.
    return mapping(unsafe {
        libc::mremap(start.as_ptr().cast(), len, new_len, libc::MREMAP_MAYMOVE)
    });
    #[cfg(not(target_os = "linux"))]
    unreachable!("{len} bytes at {start:?} can't become {new_len}")
}

/// # Safety
///
/// The pages are the caller's, and no other thread is using them in a way that `access` forbids.
pub unsafe fn protect(pages: &Range<usize>, access: Access) -> io::Result<()> {
    assert!((pages.start | pages.end).is_multiple_of(page_size()));
    let start = ptr::with_exposed_provenance_mut(pages.start);
    // SAFETY: the caller's promise.
    match unsafe { libc::mprotect(start, pages.len(), protection(access)) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Makes new address space fit for code. Doing it all at once keeps it one mapping.
///
/// # Safety
///
/// As for `protect`.
pub unsafe fn prepare_for_code(pages: &Range<usize>) -> io::Result<()> {
    // SAFETY: the caller's promise.
    unsafe { protect(pages, Access::Execute) }
}

/// Gives back the memory behind pages. They are protected again before they are written.
///
/// # Safety
///
/// The pages are the caller's, and what they hold is not needed.
pub unsafe fn discard(pages: &Range<usize>) {
    let advice = if cfg!(target_os = "linux") {
        libc::MADV_DONTNEED
    } else {
        libc::MADV_FREE
    };
    // SAFETY: the caller's promise.
    unsafe {
        libc::madvise(
            ptr::with_exposed_provenance_mut(pages.start),
            pages.len(),
            advice,
        )
    };
}

/// Has every CPU fetch what has been written. On macOS this is `sys_icache_invalidate`.
pub fn flush_instructions(code: &[u8]) {
    dynasmrt::cache_control::synchronize_icache(code);
}
