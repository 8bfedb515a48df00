//! The registers of a stack engine.
//!
//! ```text
//! slots ->  | locals | env | operands ... |        cache: up to `tos-depth` more operands,
//!                                         ^ sp            deepest first
//! ```
//!
//! How many values are cached is no register: it is known from the handler that is running.
//! Every method takes it as `cached`, which is a constant once the method is inlined.

use crate::runtime::Context;

/// How many values an instruction left cached, or why the run is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Next(pub(super) usize);

impl Next {
    pub(super) const EMPTY: Self = Self(0);
    /// Generated code has stopped with an empty cache, and can be entered again.
    pub(super) const LEFT: Self = Self(3);
    pub(super) const DONE: Self = Self(4);
    pub(super) const FAILED: Self = Self(5);

    pub(super) fn is_running(self) -> bool {
        self.0 <= Self::LEFT.0
    }

    /// The number of cached values, if the next instruction is to run.
    #[inline(always)]
    pub fn cached(self) -> Option<usize> {
        if self.0 < Self::LEFT.0 {
            Some(self.0)
        } else {
            None
        }
    }
}

/// Runs instructions from an empty cache, until one is not narrow or the run is over.
pub type Loop = unsafe fn(&mut Cpu) -> Next;

/// A handler that is not inlined into a loop.
pub type Outlined = unsafe fn(&mut Cpu) -> Next;

#[derive(Clone, Copy)]
pub struct Cpu {
    pub(super) ip: *const u8,
    pub(super) sp: *mut u64,
    pub(super) slots: *mut u64,
    pub(super) first: u64,
    pub(super) second: u64,
    pub(super) context: *mut Context,
}

#[allow(clippy::missing_safety_doc, reason = "each needs what the `impl` says")]
/// Every unsafe method needs `ip` to stand at an instruction of a running frame, with `cached`
/// values in the cache.
impl Cpu {
    pub(super) fn new(context: *mut Context, ip: *const u8, sp: *mut u64, slots: *mut u64) -> Self {
        Self {
            ip,
            sp,
            slots,
            first: 0,
            second: 0,
            context,
        }
    }

    #[inline(always)]
    pub unsafe fn opcode(&self) -> u8 {
        // SAFETY: code never runs past its end.
        unsafe { *self.ip }
    }

    /// `opcode`, as a value that the compiler can't relate to any earlier one.
    #[inline(always)]
    pub unsafe fn reread_opcode(&self) -> u8 {
        // SAFETY: code never runs past its end.
        unsafe { self.ip.read_volatile() }
    }

    /// Empties the cache and leaves generated code.
    #[inline(always)]
    pub unsafe fn leave(&mut self, cached: usize) -> Next {
        // SAFETY: the caller's promise.
        unsafe { self.spill(cached, cached) };
        Next::LEFT
    }

    /// `leave`, for a table of functions.
    pub unsafe fn outlined_leave<const CACHED: usize>(&mut self) -> Next {
        // SAFETY: the caller's promise.
        unsafe { self.leave(CACHED) }
    }

    /// Copies the deepest `count` cached values to their slots, and keeps them cached.
    #[inline(always)]
    pub(super) unsafe fn write_back(&self, count: usize) {
        // SAFETY: the frame has a slot for each operand.
        unsafe {
            if count > 0 {
                *self.sp = self.first;
            }
            if count > 1 {
                *self.sp.add(1) = self.second;
            }
        }
    }

    /// Moves the deepest `count` cached values to their slots.
    #[inline(always)]
    pub(super) unsafe fn spill(&mut self, cached: usize, count: usize) {
        // SAFETY: as in `write_back`.
        unsafe {
            self.write_back(count);
            self.sp = self.sp.add(count);
        }
        if count == 1 && cached == 2 {
            self.first = self.second;
        }
    }
}
