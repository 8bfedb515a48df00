//! Reservations. Pages that can be used count against the system's commit limit, but take no memory until they are touched.

use core::ops::Range;
use core::ptr::{self, NonNull};
use std::io;

use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_DECOMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_EXECUTE_READ, PAGE_NOACCESS,
    PAGE_PROTECTION_FLAGS, PAGE_READWRITE, VirtualAlloc, VirtualFree, VirtualProtect,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use crate::os::system::Access;

pub fn page_size() -> usize {
    4096
}

pub fn address_space_limit() -> Option<u64> {
    None
}

fn protection(access: Access) -> PAGE_PROTECTION_FLAGS {
    match access {
        Access::None => PAGE_NOACCESS,
        Access::Write => PAGE_READWRITE,
        Access::Execute => PAGE_EXECUTE_READ,
    }
}

/// `len` is a number of whole pages, which start as zeros.
pub fn map(len: usize, access: Access) -> io::Result<NonNull<u8>> {
    let kind = if access == Access::None {
        MEM_RESERVE
    } else {
        MEM_RESERVE | MEM_COMMIT
    };
    // SAFETY: a new reservation at an address of the system's choice disturbs nothing.
    let start = unsafe { VirtualAlloc(ptr::null(), len, kind, protection(access)) };
    NonNull::new(start.cast()).ok_or_else(io::Error::last_os_error)
}

/// # Safety
///
/// The reservation is the caller's, and nothing refers to it.
pub unsafe fn unmap(start: NonNull<u8>, _len: usize) {
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(start.as_ptr().cast(), 0, MEM_RELEASE) };
}

pub fn moves_pages_cheaply() -> bool {
    false
}

/// # Safety
///
/// The system `moves_pages_cheaply`.
pub unsafe fn remap(_: NonNull<u8>, _: usize, _: usize) -> io::Result<NonNull<u8>> {
    unreachable!("only Linux does")
}

/// Commits the pages that are only reserved.
///
/// # Safety
///
/// The pages are the caller's, and no other thread is using them in a way that `access` forbids.
pub unsafe fn protect(pages: &Range<usize>, access: Access) -> io::Result<()> {
    let (start, len, access) = (
        ptr::with_exposed_provenance(pages.start),
        pages.len(),
        protection(access),
    );
    // SAFETY: the caller's promise.
    let is_done = unsafe {
        !VirtualAlloc(start, len, MEM_COMMIT, access).is_null()
            && VirtualProtect(start, len, access, &mut 0) != 0
    };
    is_done.then_some(()).ok_or_else(io::Error::last_os_error)
}

/// Pages are committed as they are written, so this only asks whether the process may have code.
///
/// # Safety
///
/// As for `protect`.
pub unsafe fn prepare_for_code(pages: &Range<usize>) -> io::Result<()> {
    // SAFETY: the caller's promise.
    unsafe { protect(&(pages.start..pages.start + page_size()), Access::Execute) }
}

/// Gives back the memory behind pages. They are protected again before they are written.
///
/// # Safety
///
/// The pages are the caller's, and what they hold is not needed.
pub unsafe fn discard(pages: &Range<usize>) {
    let start = ptr::with_exposed_provenance_mut(pages.start);
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(start, pages.len(), MEM_DECOMMIT) };
}

/// An x86-64 CPU needs none of this, but an emulator of one on another CPU does.
pub fn flush_instructions(code: &[u8]) {
    // SAFETY: it changes no memory.
    unsafe { FlushInstructionCache(GetCurrentProcess(), code.as_ptr().cast(), code.len()) };
}
