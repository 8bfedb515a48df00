//! How much memory a program's data may take.

use std::collections::TryReserveError;
use std::hint;

/// The heap limit of a new session, in bytes.
pub const DEFAULT_HEAP_LIMIT: usize = 1 << 30;

/// What the heap leaves of the system's memory, at least. Compiling a function or making an error
/// would abort the process if none were left.
const MIN_HEADROOM: usize = 4 << 20;

/// How far the heap can grow between two checks for headroom.
const PROBE_INTERVAL: usize = 1 << 20;

/// Who refused an allocation.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    Limit,
    System,
}

impl From<TryReserveError> for Refusal {
    fn from(_: TryReserveError) -> Self {
        Self::System
    }
}

impl From<hashbrown::TryReserveError> for Refusal {
    fn from(_: hashbrown::TryReserveError) -> Self {
        Self::System
    }
}

pub struct Quota {
    pub limit: usize,
    /// Nothing is refused meanwhile, but all is still counted.
    pub is_waived: bool,
    /// The bytes of all pages, large objects and tables of shapes.
    pub held: usize,
    /// Up to here, the system is known to have headroom.
    probed: usize,
}

impl Quota {
    pub fn new() -> Self {
        Self {
            limit: DEFAULT_HEAP_LIMIT,
            is_waived: false,
            held: 0,
            probed: PROBE_INTERVAL,
        }
    }

    /// Checks that `bytes` more can be held.
    pub fn admit(&mut self, bytes: usize) -> Result<(), Refusal> {
        if self.is_waived {
            return Ok(());
        }
        let wanted = self.held.saturating_add(bytes);
        if wanted > self.limit {
            return Err(Refusal::Limit);
        }
        if wanted > self.probed {
            // The share that grows with the heap is for the collector's work list.
            let mut probe = Vec::<u8>::new();
            probe.try_reserve_exact(bytes.saturating_add(MIN_HEADROOM + self.held / 16))?;
            hint::black_box(probe);
            self.probed = wanted.saturating_add(PROBE_INTERVAL);
        }
        Ok(())
    }
}

/// Adds to a work list. One has at most an entry for each live object, so the limit bounds it too.
#[inline]
pub fn try_push<T>(list: &mut Vec<T>, item: T) -> Result<(), Refusal> {
    if list.len() == list.capacity() {
        list.try_reserve(1)?;
    }
    list.push(item);
    Ok(())
}
