//! Memory and stacks on Linux. Mappings cost nothing until they are touched.

use core::ops::Range;
use core::ptr::{self, NonNull};

use corosensei::stack::{Stack, StackPointer};
use libc::{
    MAP_ANONYMOUS, MAP_FAILED, MAP_NORESERVE, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE,
};

pub fn page_size() -> usize {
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

/// Under a limit, guard regions that happened to fit would leave less for everything else than a
/// lower limit does.
pub fn has_room_for_guards() -> bool {
    address_space_limit().is_none()
}

/// Bytes that start as zeros, aligned for any word.
pub struct Pages {
    base: NonNull<u8>,
    /// The length of the mapping, or 0 if there is none.
    mapped: usize,
    is_reservation: bool,
}

impl Pages {
    pub const EMPTY: Self = Self {
        base: NonNull::<u64>::dangling().cast(),
        mapped: 0,
        is_reservation: false,
    };

    /// `len` usable bytes, which may move when they grow.
    pub fn new(len: usize) -> Option<Self> {
        if len == 0 {
            Some(Self::EMPTY)
        } else {
            Self::map(len, PROT_READ | PROT_WRITE)
        }
    }

    /// `len` bytes of address space that never move, and fault until `grow` covers them.
    pub fn reserve(len: usize) -> Option<Self> {
        Self::map(len, PROT_NONE)
    }

    fn map(len: usize, protection: libc::c_int) -> Option<Self> {
        let flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        // SAFETY: a new anonymous mapping at an address of the kernel's choice disturbs nothing.
        let base = unsafe { libc::mmap(ptr::null_mut(), len, protection, flags, -1, 0) };
        let base = mapping(base)?;
        Some(Self {
            base,
            mapped: len,
            is_reservation: protection == PROT_NONE,
        })
    }

    pub fn base(&self) -> *mut u8 {
        self.base.as_ptr()
    }

    /// Makes the first `len` bytes usable, which is no fewer than before.
    pub fn grow(&mut self, len: usize) -> Option<()> {
        if self.is_reservation {
            return self.allow(0..len);
        }
        if self.mapped == 0 {
            *self = Self::new(len)?;
            return Some(());
        }
        // SAFETY: the mapping is this value's own, and `&mut self` says that it may move.
        let base =
            unsafe { libc::mremap(self.base().cast(), self.mapped, len, libc::MREMAP_MAYMOVE) };
        (self.base, self.mapped) = (mapping(base)?, len);
        Some(())
    }

    fn allow(&mut self, bytes: Range<usize>) -> Option<()> {
        if bytes.end > self.mapped {
            return None;
        }
        let start = self.base().wrapping_add(bytes.start).cast();
        // SAFETY: the range lies within this value's own mapping.
        (unsafe { libc::mprotect(start, bytes.len(), PROT_READ | PROT_WRITE) } == 0).then_some(())
    }
}

fn mapping(result: *mut libc::c_void) -> Option<NonNull<u8>> {
    NonNull::new(result.cast()).filter(|_| result != MAP_FAILED)
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.mapped != 0 {
            // SAFETY: the mapping is this value's own, and nothing borrows it any more.
            unsafe { libc::munmap(self.base().cast(), self.mapped) };
        }
    }
}

/// A stack for guests to run on, whatever the size of their thread's own.
pub struct NativeStack(Pages);

impl NativeStack {
    /// A whole number of pages of any size.
    const GUARD: usize = 1 << 16;

    pub fn new(len: usize) -> Option<Self> {
        let end = len
            .checked_next_multiple_of(page_size())?
            .checked_add(Self::GUARD)?;
        let mut pages = Pages::reserve(end)?;
        pages.allow(Self::GUARD..end)?;
        Some(Self(pages))
    }

    /// The usable addresses.
    pub fn bounds(&self) -> Range<usize> {
        let start = self.0.base().addr();
        start + Self::GUARD..start + self.0.mapped
    }

    #[inline]
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        corosensei::on_stack(self, work)
    }
}

// SAFETY: the stack is page-aligned, larger than corosensei's minimum, and ends in a guard.
unsafe impl Stack for NativeStack {
    #[inline]
    fn base(&self) -> StackPointer {
        self.limit().saturating_add(self.0.mapped)
    }

    #[inline]
    fn limit(&self) -> StackPointer {
        self.0.base.expose_provenance()
    }
}
