//! What the cache of an instruction has held. Each older content is still right, so speculative code takes them as constants.

use core::cell::{Cell, RefCell};
use core::ops::Range;

use smallvec::SmallVec;

use crate::Word;
use crate::program::Instruction;
use crate::runtime::Function;
use crate::spec::ImmediateKind;

/// With more, the code reads the cache.
const MOST_CONTENTS: usize = 4;

/// So it does once the contents have expired this often.
const MOST_EXPIRIES: usize = 2;

pub type Content = SmallVec<[u64; 4]>;

pub struct CacheSite {
    cell: *const [Cell<u64>],
    /// The host's word for `MachineSpec::cache_epoch`, and what that held while the cell had the contents.
    pub epoch: Option<(*const u64, Cell<u64>)>,
    expiries: Cell<usize>,
    /// Oldest first. An empty cache is not among them.
    pub contents: RefCell<Vec<Content>>,
    /// It has had too many, or the row's paths are not fit for constants.
    pub is_varied: Cell<bool>,
    /// The row has taken its slow path for something else than filling the cache.
    pub has_missed: Cell<bool>,
}

impl CacheSite {
    /// For an instruction whose row has `Properties::HAS_CACHE`.
    pub fn new(
        function: &Function,
        instruction: &Instruction,
        epoch: Option<*const u64>,
    ) -> Option<Self> {
        let mut immediates = function.op(instruction).immediates.iter().enumerate();
        let cell = immediates.find_map(|(position, immediate)| match immediate.kind {
            ImmediateKind::Cell { words } => Some(core::ptr::slice_from_raw_parts(
                Word::from_bits(function.linked_immediate(instruction, position)),
                words.into(),
            )),
            _ => None,
        })?;
        Some(Self {
            cell,
            epoch: epoch.map(|word| (word, Cell::new(0))),
            expiries: Cell::new(0),
            contents: RefCell::default(),
            is_varied: Cell::new(false),
            has_missed: Cell::new(false),
        })
    }

    pub fn addresses(&self) -> Range<u64> {
        let start = self.cell.addr() as u64;
        start..start + 8 * self.cell.len() as u64
    }

    /// Notes what the cache holds now, and gives that.
    pub fn sample(&self) -> Content {
        // SAFETY: a function's cells outlive its feedback.
        let content: Content = unsafe { &*self.cell }.iter().map(Cell::get).collect();
        let mut contents = self.contents.borrow_mut();
        if let Some((word, epoch)) = &self.epoch
            // SAFETY: so does the host, which nothing borrows while the Vm runs its own code.
            && let now = unsafe { word.read() }
            && epoch.replace(now) != now
            && !contents.is_empty()
        {
            contents.clear();
            self.expiries.update(|expiries| expiries + 1);
            self.is_varied
                .update(|is_varied| is_varied || self.expiries.get() >= MOST_EXPIRIES);
        }
        if content.iter().any(|&word| word != 0) && !contents.contains(&content) {
            match contents.len() {
                MOST_CONTENTS => self.is_varied.set(true),
                _ => contents.push(content.clone()),
            }
        }
        content
    }

    pub fn seen(&self) -> usize {
        self.sample();
        let flags = [&self.is_varied, &self.has_missed];
        self.expiries.get() * (MOST_CONTENTS + 1)
            + self.contents.borrow().len()
            + flags.iter().filter(|flag| flag.get()).count()
    }
}
