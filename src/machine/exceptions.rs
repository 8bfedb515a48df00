//! A store's exceptions. They never move, and are freed by marking and sweeping.

use std::cell::Cell;

/// The default for all of a store's exceptions together.
const LIMIT: u64 = 128 << 20;

/// What an exception counts for besides its payload, the same on every system.
const OVERHEAD: u64 = 64;

/// The least that is allocated between collections, where the limit allows.
const LEAST_ALLOWANCE: u64 = 32 << 10;

/// An `exnref`: zero, or the store's number for its tag above one more than its slot's.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct ExnRef(u64);

impl ExnRef {
    pub(crate) const NULL: Self = Self(0);

    pub(crate) fn tag(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Null has one that is never filled.
    fn slot(self) -> usize {
        (self.0 as u32).wrapping_sub(1) as usize
    }
}

super::word::word!(ExnRef);

pub(crate) struct ExceptionData {
    pub payload: Box<[u64]>,
    /// How many the store made before it.
    pub serial: u64,
    /// Whether the embedder holds it.
    pub is_held: Cell<bool>,
    tag: u32,
    is_marked: Cell<bool>,
}

impl ExceptionData {
    fn bytes(&self) -> u64 {
        OVERHEAD + 8 * self.payload.len() as u64
    }
}

pub(crate) struct Exceptions {
    slots: Vec<Option<ExceptionData>>,
    free: Vec<u32>,
    made: u64,
    bytes: u64,
    collect_above: u64,
    limit: u64,
}

impl Exceptions {
    pub fn new() -> Self {
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            made: 0,
            bytes: 0,
            collect_above: LEAST_ALLOWANCE,
            limit: LIMIT,
        }
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    pub fn set_limit(&mut self, bytes: u64) {
        // Slots are numbered in 32 bits.
        self.limit = bytes.min(OVERHEAD << 31);
    }

    pub fn get(&self, reference: ExnRef) -> Option<&ExceptionData> {
        self.slots.get(reference.slot())?.as_ref()
    }

    pub fn add(&mut self, tag: u32, payload: &[u64]) -> ExnRef {
        let exception = ExceptionData {
            payload: payload.into(),
            serial: self.made,
            is_held: Cell::new(false),
            tag,
            is_marked: Cell::new(false),
        };
        self.made += 1;
        self.bytes += exception.bytes();
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize] = Some(exception);
        ExnRef(u64::from(tag) << 32 | u64::from(slot + 1))
    }

    pub fn remove(&mut self, reference: ExnRef) {
        self.free_slot(reference.slot());
    }

    fn free_slot(&mut self, slot: usize) {
        if let Some(exception) = self.slots[slot].take() {
            self.bytes -= exception.bytes();
            self.free.push(slot as u32);
        }
    }

    /// About how many a collection looks at.
    pub fn words(&self) -> usize {
        self.bytes as usize / 8 + self.slots.len()
    }

    pub fn should_collect(&self) -> bool {
        self.bytes > self.collect_above.min(self.limit)
    }

    /// After a collection: whether so little is free that there would be little but collections.
    pub fn is_full(&self) -> bool {
        self.bytes > self.limit - self.limit / 8
    }

    /// Keeps an exception through the next sweep, and gives its payload unless it was marked already.
    pub fn mark(&self, reference: ExnRef) -> Option<&[u64]> {
        let exception = self.get(reference)?;
        (!exception.is_marked.replace(true)).then_some(&exception.payload)
    }

    pub fn held(&self) -> impl Iterator<Item = ExnRef> {
        (1..).zip(&self.slots).filter_map(|(number, slot)| {
            let exception = slot.as_ref().filter(|exception| exception.is_held.get())?;
            Some(ExnRef(u64::from(exception.tag) << 32 | number))
        })
    }

    /// Frees what is not marked. The next collection waits until allocations have paid for this
    /// one, which looked at `words` outside the exceptions.
    pub fn sweep(&mut self, words: usize) {
        for slot in (0..self.slots.len()).rev() {
            let exception = self.slots[slot].as_ref();
            if exception.is_some_and(|exception| !exception.is_marked.replace(false)) {
                self.free_slot(slot);
            }
        }
        let work = self.bytes + 8 * (words + self.slots.len()) as u64;
        self.collect_above = self.bytes + work.max(LEAST_ALLOWANCE);
    }
}
