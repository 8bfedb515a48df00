//! Memories and stacks.

use core::ops::Range;
use core::ptr::NonNull;

use corosensei::stack::{Stack, StackPointer};

use crate::os::system::{self, Access, address_space_limit, page_size};

/// Under a limit, guard regions that happened to fit would leave less for everything else than a
/// lower limit does. macOS has nothing to handle their faults.
pub fn has_room_for_guards() -> bool {
    address_space_limit().is_none() && !system::is_macos()
}

/// Bytes that start as zeros, aligned for any word.
pub struct Pages {
    base: NonNull<u8>,
    /// The length of the mapping, or 0 if there is none.
    mapped: usize,
    usable: usize,
    is_reservation: bool,
}

impl Pages {
    pub const EMPTY: Self = Self {
        base: NonNull::<u64>::dangling().cast(),
        mapped: 0,
        usable: 0,
        is_reservation: false,
    };

    /// `len` usable bytes, which may move when they grow.
    pub fn new(len: usize) -> Option<Self> {
        if len == 0 {
            Some(Self::EMPTY)
        } else {
            Self::map(len, Access::Write)
        }
    }

    /// `len` bytes of address space that never move, and fault until `grow` covers them.
    pub fn reserve(len: usize) -> Option<Self> {
        Self::map(len, Access::None)
    }

    fn map(len: usize, access: Access) -> Option<Self> {
        let (mapped, is_reservation) = (
            len.checked_next_multiple_of(page_size())?,
            access == Access::None,
        );
        Some(Self {
            base: system::map(mapped, access).ok()?,
            mapped,
            usable: if is_reservation { 0 } else { mapped },
            is_reservation,
        })
    }

    pub fn base(&self) -> *mut u8 {
        self.base.as_ptr()
    }

    /// Makes the first `len` bytes usable, which is no fewer than before.
    pub fn grow(&mut self, len: usize) -> Option<()> {
        let len = len.checked_next_multiple_of(page_size())?;
        if len <= self.usable {
            return Some(());
        } else if len <= self.mapped {
            self.allow(self.usable..len)?;
        } else if self.is_reservation {
            return None;
        } else if self.mapped != 0 && system::moves_pages_cheaply() {
            // SAFETY: the mapping is this value's own, and `&mut self` says that it may move.
            self.base = unsafe { system::remap(self.base, self.mapped, len) }.ok()?;
            self.mapped = len;
        } else {
            *self = self.copy(len)?;
        }
        self.usable = len;
        Some(())
    }

    /// It has room to double, so that growing in small steps stays linear.
    fn copy(&self, len: usize) -> Option<Self> {
        let mut copy = Self::reserve(len.max(self.mapped.saturating_mul(2)))?;
        copy.grow(len)?;
        copy.is_reservation = false;
        // SAFETY: both have that many usable bytes.
        unsafe { copy.base.copy_from_nonoverlapping(self.base, self.usable) };
        Some(copy)
    }

    fn allow(&mut self, bytes: Range<usize>) -> Option<()> {
        let start = self.base().expose_provenance();
        // SAFETY: the range lies within this value's own mapping.
        unsafe { system::protect(&(start + bytes.start..start + bytes.end), Access::Write) }.ok()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.mapped != 0 {
            // SAFETY: the mapping is this value's own, and nothing borrows it any more.
            unsafe { system::unmap(self.base, self.mapped) };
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

    /// All of it is committed, so neither compiled code nor Rust has to probe it a page at a time.
    #[cfg(windows)]
    #[inline]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        corosensei::stack::StackTebFields {
            StackBase: self.bounds().end,
            StackLimit: self.bounds().start,
            DeallocationStack: self.limit().get(),
            GuaranteedStackBytes: 0,
        }
    }

    #[cfg(windows)]
    #[inline]
    fn update_teb_fields(&mut self, _limit: usize, _guaranteed_bytes: usize) {}
}
