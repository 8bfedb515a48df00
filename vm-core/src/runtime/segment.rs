//! The pieces of a fiber's value stack. A frame lies within one.

use alloc::alloc::{Layout, alloc_zeroed, dealloc};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ptr::NonNull;

use super::frame::FEW_SPILL_SLOTS;

/// How many unused segments a Vm keeps.
const SPARES: usize = 8;

pub(super) struct Segment {
    base: NonNull<u64>,
    len: usize,
    /// How many slots would lie beneath its first if the stack were one piece.
    pub origin: usize,
    /// How many of its fiber's parked entries belong to the segments beneath it.
    pub first_entry: usize,
    pub outer: Option<Box<Segment>>,
}

impl Segment {
    fn new(len: usize) -> Option<Box<Self>> {
        // SAFETY: a segment has room for a frame, so the size is not zero.
        let base = NonNull::new(unsafe { alloc_zeroed(Layout::array::<u64>(len).ok()?) })?.cast();
        Some(Box::new(Self {
            base,
            len,
            origin: 0,
            first_entry: 0,
            outer: None,
        }))
    }

    #[inline]
    pub fn base(&self) -> *mut u64 {
        self.base.as_ptr()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// `Context::stack_limit` and `stack_end`, on a stack that may have `most_slots`.
    #[inline(always)]
    pub fn limits(&self, most_slots: usize) -> [*mut u64; 2] {
        let usable = (self.len - FEW_SPILL_SLOTS).min(most_slots.saturating_sub(self.origin));
        [usable, self.len].map(|slots| self.base().wrapping_add(slots))
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        let mut outer = self.outer.take();
        while let Some(mut segment) = outer {
            outer = segment.outer.take();
        }
        // SAFETY: `new` allocated it with this layout.
        unsafe {
            dealloc(
                self.base().cast(),
                Layout::array::<u64>(self.len).unwrap_unchecked(),
            )
        };
    }
}

/// Segments that no fiber uses, so that a call across a boundary need not allocate.
#[derive(Default)]
#[expect(clippy::vec_box, reason = "fibers link them by their boxes")]
pub(super) struct Spares {
    segments: Vec<Box<Segment>>,
    /// The slots of those that have been taken and not given back.
    pub slots_in_use: usize,
    /// No stack grows once they are more than this.
    pub most_slots: Option<usize>,
}

impl Spares {
    /// A segment of at least `len` slots, unless the system has no memory.
    pub fn take(&mut self, len: usize) -> Option<Box<Segment>> {
        let fits = |spare: &Segment| (len..=2 * len).contains(&spare.len);
        let segment = match self.segments.iter().rposition(|spare| fits(spare)) {
            Some(position) => self.segments.remove(position),
            None => Segment::new(len)?,
        };
        self.slots_in_use += segment.len;
        Some(segment)
    }

    /// Takes the innermost segment of a stack, and gives the rest.
    pub fn keep(&mut self, mut segment: Box<Segment>) -> Option<Box<Segment>> {
        let outer = segment.outer.take();
        self.slots_in_use -= segment.len;
        if self.segments.len() == SPARES {
            self.segments.remove(0);
        }
        self.segments.push(segment);
        outer
    }
}
