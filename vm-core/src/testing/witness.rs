//! A payload whose destructor the testers can see.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fmt, panic, thread};

/// Lets the testers follow an object's life. Put one in an enum's payload, or make it the payload.
///
/// Engines must then destroy those objects in the same order, and none twice. The testers also
/// make some of their destructors panic. As with an `Rc`, clones share one life, which ends with the last.
/// A witness that is made outside a tester's run does nothing.
#[derive(PartialEq, Eq, Hash)]
pub struct Witness {
    run: u32,
    number: u32,
}

impl Witness {
    /// Begins a life.
    pub fn new() -> Self {
        let born = with_ledger(|ledger| {
            ledger.owners.push(1);
            (ledger.run, ledger.owners.len() as u32 - 1)
        });
        let (run, number) = born.unwrap_or_default();
        Self { run, number }
    }

    /// Counts one owner more or less, and tells whether the destructor is to panic.
    fn count(&self, change: i32, verb: &str) -> bool {
        let count = |ledger: &mut Ledger| {
            let owners = ledger.owners.get_mut(self.number as usize);
            let Some(owners) = owners.filter(|_| ledger.run == self.run) else {
                return false;
            };
            if *owners == 0 {
                let fault = format!("{verb} {self:?} after its end");
                ledger.fault.get_or_insert(fault);
                return false;
            }
            *owners = owners.wrapping_add_signed(change);
            if *owners != 0 {
                return false;
            }
            ledger.ended.push(self.number);
            let is_due = ledger.fuse == Some(0) && !thread::panicking();
            ledger.fuse = ledger
                .fuse
                .map(|left| left.saturating_sub(1))
                .filter(|_| !is_due);
            is_due
        };
        with_ledger(count).unwrap_or_default()
    }
}

impl Default for Witness {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for Witness {
    fn clone(&self) -> Self {
        self.count(1, "clones");
        Self { ..*self }
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        if self.count(-1, "drops") {
            // It bypasses the panic hook, so nothing is printed.
            panic::resume_unwind(Box::new(PLANNED_PANIC));
        }
    }
}

impl fmt::Debug for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "witness {}", self.number)
    }
}

const PLANNED_PANIC: &str = "the tester makes a destructor panic";

/// The witnesses of one run.
#[derive(Default)]
struct Ledger {
    run: u32,
    owners: Vec<u32>,
    ended: Vec<u32>,
    fault: Option<String>,
    /// How many lives are to end before one panics.
    fuse: Option<usize>,
}

thread_local! {
    static LEDGER: RefCell<Option<Ledger>> = const { RefCell::new(None) };
}

fn with_ledger<R>(work: impl FnOnce(&mut Ledger) -> R) -> Option<R> {
    let done = LEDGER.try_with(|ledger| ledger.borrow_mut().as_mut().map(work));
    done.ok().flatten()
}

/// Records this thread's new witnesses while it lives. Recordings can nest.
pub(super) struct Recording {
    outer: Option<Ledger>,
    fuse: Option<usize>,
}

impl Recording {
    /// With a `fuse`, the destructor after that many others panics in each [`catch`](Self::catch).
    pub fn start(fuse: Option<usize>) -> Self {
        static RUNS: AtomicU32 = AtomicU32::new(1);
        let run = RUNS.fetch_add(1, Ordering::Relaxed);
        let ledger = Ledger {
            run,
            ..Ledger::default()
        };
        Self {
            outer: LEDGER.replace(Some(ledger)),
            fuse,
        }
    }

    fn with<R>(&self, work: impl FnOnce(&mut Ledger) -> R) -> R {
        with_ledger(work).expect("a recording has a ledger")
    }

    /// Runs `work`, and catches its panic.
    pub fn catch<R>(&self, work: impl FnOnce() -> R) -> thread::Result<R> {
        self.with(|ledger| ledger.fuse = self.fuse);
        let result = panic::catch_unwind(panic::AssertUnwindSafe(work));
        self.with(|ledger| {
            let has_fired = self.fuse.is_some() && ledger.fuse.take().is_none();
            if has_fired && result.is_ok() {
                ledger
                    .fault
                    .get_or_insert("swallows a destructor's panic".into());
            }
        });
        result
    }

    /// The lives that have ended since the last call, in order.
    pub fn take_ended(&self) -> Vec<u32> {
        self.with(|ledger| std::mem::take(&mut ledger.ended))
    }

    pub fn fault(&self) -> Option<String> {
        self.with(|ledger| ledger.fault.clone())
    }

    /// A life that has not ended.
    pub fn survivor(&self) -> Option<usize> {
        self.with(|ledger| ledger.owners.iter().position(|&owners| owners != 0))
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        LEDGER.set(self.outer.take());
    }
}
