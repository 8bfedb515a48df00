//! Keeps `SIGSEGV` deliverable while a guest relies on guard pages. A fault with the signal blocked
//! kills the process, and servers often block every signal in their workers.
//!
//! Reading the mask is a system call, which costs more than a call into the guest. So a thread reads
//! it on its first calls, and on every call once it has found the signal blocked.

use core::cell::Cell;

/// How many calls read the mask, from a thread's start or from its making a guarded memory.
const WATCHED_CALLS: u32 = 1000;

/// In place of a count, for a thread that blocks the signal.
const ALWAYS: u32 = u32::MAX;

struct Mask {
    calls_to_watch: Cell<u32>,
    /// The calls that have read the mask and not ended. On fibers they can end in any order.
    calls: Cell<u32>,
    was_blocked: Cell<bool>,
}

thread_local! {
    static MASK: Mask = const {
        Mask {
            calls_to_watch: Cell::new(WATCHED_CALLS),
            calls: Cell::new(0),
            was_blocked: Cell::new(false),
        }
    };
}

/// When the last of these on a thread is dropped, the thread has its mask back.
pub struct FaultsUnblocked(());

/// Makes this thread's next calls read the mask.
pub fn watch_signal_mask() {
    MASK.with(|mask| mask.calls_to_watch.update(|calls| calls.max(WATCHED_CALLS)));
}

#[inline]
pub fn unblock_faults() -> Option<FaultsUnblocked> {
    MASK.with(|mask| mask.calls_to_watch.get() != 0)
        .then(unblock)
}

#[cold]
fn unblock() -> FaultsUnblocked {
    MASK.with(|mask| {
        if change(libc::SIG_UNBLOCK) {
            mask.was_blocked.set(true);
            mask.calls_to_watch.set(ALWAYS);
        }
        mask.calls_to_watch
            .update(|calls| calls - u32::from(calls != ALWAYS));
        mask.calls.update(|calls| calls + 1);
    });
    FaultsUnblocked(())
}

impl Drop for FaultsUnblocked {
    #[cold]
    fn drop(&mut self) {
        MASK.with(|mask| {
            mask.calls.update(|calls| calls.saturating_sub(1));
            if mask.calls.get() == 0 && mask.was_blocked.take() {
                change(libc::SIG_BLOCK);
            }
        });
    }
}

/// Blocks or unblocks `SIGSEGV`, and tells whether it was blocked.
pub(super) fn change(how: libc::c_int) -> bool {
    // SAFETY: zeros are an empty set, and each pointer is to one.
    unsafe {
        let [mut signals, mut before]: [libc::sigset_t; 2] = core::mem::zeroed();
        libc::sigaddset(&mut signals, libc::SIGSEGV);
        libc::pthread_sigmask(how, &signals, &mut before);
        libc::sigismember(&before, libc::SIGSEGV) == 1
    }
}
