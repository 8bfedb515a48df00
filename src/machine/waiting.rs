//! Threads that sleep at an address of a shared memory until another wakes them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use vm_core::{Error, InterruptHandle, Trap};

/// How long an interrupt can go unnoticed.
const LONGEST_SLEEP: Duration = Duration::from_millis(10);

type Queues = BTreeMap<usize, VecDeque<Arc<Condvar>>>;

/// By the address in the process, since a shared memory never moves. A thread is woken by leaving its queue.
static QUEUES: Mutex<Queues> = Mutex::new(BTreeMap::new());

/// With the number that a guest gets.
pub enum Outcome {
    Woken = 0,
    Different = 1,
    TimedOut = 2,
}

fn lock() -> MutexGuard<'static, Queues> {
    QUEUES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
///
/// `place` is 4 or 8 bytes of a shared memory, aligned to their size.
pub unsafe fn wait(
    place: *mut [u8],
    expected: u64,
    timeout: Option<Duration>,
    interrupt: Option<InterruptHandle>,
) -> Result<Outcome, Error> {
    let (mut queues, address) = (lock(), place.addr());
    // SAFETY: the caller's promise.
    let found = unsafe {
        match place.len() {
            4 => u32::from_le(AtomicU32::from_ptr(place.cast()).load(SeqCst)).into(),
            _ => u64::from_le(AtomicU64::from_ptr(place.cast()).load(SeqCst)),
        }
    };
    if found != expected {
        return Ok(Outcome::Different);
    }
    let (waiter, start) = (Arc::new(Condvar::new()), Instant::now());
    queues
        .entry(address)
        .or_default()
        .push_back(Arc::clone(&waiter));
    let outcome = loop {
        let left = timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
        if Arc::strong_count(&waiter) == 1 {
            return Ok(Outcome::Woken);
        } else if left == Some(Duration::ZERO) {
            break Ok(Outcome::TimedOut);
        } else if interrupt.as_ref().is_some_and(InterruptHandle::take) {
            break Err(Trap::Interrupted.into());
        }
        queues = match left
            .into_iter()
            .chain(interrupt.as_ref().map(|_| LONGEST_SLEEP))
            .min()
        {
            Some(sleep) => {
                waiter
                    .wait_timeout(queues, sleep)
                    .unwrap_or_else(PoisonError::into_inner)
                    .0
            }
            None => waiter.wait(queues).unwrap_or_else(PoisonError::into_inner),
        };
    };
    change_queue(&mut queues, address, |queue| {
        queue.retain(|other| !Arc::ptr_eq(other, &waiter))
    });
    outcome
}

/// Wakes up to `count` of those that have waited longest, and gives their number.
pub fn notify(address: usize, count: u32) -> u32 {
    change_queue(&mut lock(), address, |queue| {
        let woken = queue.len().min(count as usize);
        queue.drain(..woken).for_each(|waiter| waiter.notify_one());
        woken as u32
    })
}

fn change_queue<R>(
    queues: &mut Queues,
    address: usize,
    change: impl FnOnce(&mut VecDeque<Arc<Condvar>>) -> R,
) -> R {
    let mut queue = queues.remove(&address).unwrap_or_default();
    let result = change(&mut queue);
    if !queue.is_empty() {
        queues.insert(address, queue);
    }
    result
}
