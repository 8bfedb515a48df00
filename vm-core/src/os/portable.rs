//! Memory from the global allocator, and guests on the caller's own stack.

use alloc::alloc::{Layout, alloc_zeroed, dealloc, realloc};
use core::ops::Range;
use core::ptr::NonNull;

/// Bytes that start as zeros, aligned for any word.
pub struct Pages {
    base: NonNull<u8>,
    layout: Layout,
}

impl Pages {
    pub const EMPTY: Self = Self {
        base: NonNull::<u64>::dangling().cast(),
        layout: Layout::new::<[u64; 0]>(),
    };

    /// `len` usable bytes, which may move when they grow.
    pub fn new(len: usize) -> Option<Self> {
        let mut pages = Self::EMPTY;
        pages.grow(len)?;
        Some(pages)
    }

    /// An allocator has no address space to offer.
    pub fn reserve(_len: usize) -> Option<Self> {
        None
    }

    pub fn base(&self) -> *mut u8 {
        self.base.as_ptr()
    }

    /// Makes the first `len` bytes usable, which is no fewer than before.
    pub fn grow(&mut self, len: usize) -> Option<()> {
        let old_len = self.layout.size();
        if len <= old_len {
            return Some(());
        }
        let layout = Layout::from_size_align(len, self.layout.align()).ok()?;
        // SAFETY: the new size is valid and not zero, a block that is not empty was allocated
        // with `self.layout`, and the bytes that are cleared are the ones just added to it.
        self.base = unsafe {
            if old_len == 0 {
                NonNull::new(alloc_zeroed(layout))?
            } else {
                let base = NonNull::new(realloc(self.base(), self.layout, len))?;
                base.add(old_len).write_bytes(0, len - old_len);
                base
            }
        };
        self.layout = layout;
        Some(())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.layout.size() != 0 {
            // SAFETY: the block was allocated with this layout.
            unsafe { dealloc(self.base(), self.layout) };
        }
    }
}

/// The stack of whoever calls, whose bounds are unknown.
pub struct NativeStack;

impl NativeStack {
    pub fn new(_len: usize) -> Option<Self> {
        Some(Self)
    }

    pub fn bounds(&self) -> Range<usize> {
        0..usize::MAX
    }

    #[inline]
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

pub fn moves_pages_cheaply() -> bool {
    true
}

pub fn has_room_for_guards() -> bool {
    false
}

/// Nothing faults here, so there is no signal to unblock.
pub enum FaultsUnblocked {}

pub fn unblock_faults() -> Option<FaultsUnblocked> {
    None
}

pub fn watch_signal_mask() {}
