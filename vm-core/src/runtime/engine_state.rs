//! Room in a context for what only an engine knows.

use alloc::boxed::Box;
use core::any::Any;
use core::cell::UnsafeCell;

/// An engine's own state. It is an allocation of its own, so it can be borrowed beside the context.
pub struct EngineState(Box<UnsafeCell<dyn Any>>);

impl EngineState {
    pub fn new<T: Any>(state: T) -> Self {
        Self(Box::new(UnsafeCell::new(state)))
    }

    /// The state, which can be followed if it was made from a `T`.
    #[inline(always)]
    pub fn get<T: Any>(&self) -> *mut T {
        self.0.get().cast()
    }
}

impl Default for EngineState {
    fn default() -> Self {
        Self::new(())
    }
}

/// Where an engine's registers are while Rust has control. Handlers and machine code find it at a
/// fixed distance from the context.
#[repr(C)]
pub struct SaveArea {
    pub registers: [u64; 64],
    /// The code or the Rust function that a trampoline goes to.
    pub target: usize,
    /// Where trampolines keep their stack pointers, if not in the innermost record.
    pub record: *mut (),
    /// One past the instruction at which compiled code has left its frame to the interpreter.
    pub resume: u32,
    /// Compiled code is making a tail call to a function that has none, and how many of those are in progress.
    pub is_tail_call: bool,
    pub tail_calls: u8,
    /// What the next awaited call is reported to, with a word of its own.
    pub await_watcher: Option<(AwaitWatcher, u64)>,
}

/// It is given the context, its own word, and the bits of the callee's entry.
pub type AwaitWatcher = unsafe fn(*mut (), u64, u64);

impl SaveArea {
    pub(super) const EMPTY: Self = Self {
        registers: [0; 64],
        target: 0,
        record: core::ptr::null_mut(),
        resume: 0,
        is_tail_call: false,
        tail_calls: 0,
        await_watcher: None,
    };

    /// The registers, as an interpreter's own struct of them.
    #[inline(always)]
    pub fn parked<T: Copy>(area: *mut Self) -> *mut T {
        const {
            assert!(
                size_of::<T>() <= size_of::<[u64; 64]>() && align_of::<T>() <= align_of::<u64>()
            )
        };
        area.cast()
    }
}
