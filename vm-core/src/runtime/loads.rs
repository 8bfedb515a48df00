//! The units that have been loaded into a Vm.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ptr::NonNull;

use super::function::{Function, LoadedUnit};
use crate::error::{Error, ErrorKind};
use crate::ids::Entry;

/// How many unloaded functions keep their addresses from being used again.
const QUARANTINED: usize = 4096;

pub(super) struct Loads {
    /// Keyed by the address of their first function.
    units: BTreeMap<usize, Rc<LoadedUnit>>,
    /// The functions among which the last search ended.
    recent: Cell<NonNull<[Function]>>,
    /// The memory of unloaded functions, oldest first, and how many it had room for.
    quarantine: VecDeque<Vec<Function>>,
    quarantined: usize,
}

impl Loads {
    pub fn new() -> Self {
        Self {
            units: BTreeMap::new(),
            recent: Cell::new(NonNull::from(&[][..])),
            quarantine: VecDeque::new(),
            quarantined: 0,
        }
    }

    pub fn add(&mut self, unit: Rc<LoadedUnit>) {
        if let Some(first) = unit.functions().first() {
            self.units.insert(first.entry().0.addr(), unit);
        }
    }

    /// The load with these very entries. One that has no function of its own is not kept.
    pub fn unit_of(
        &self,
        entries: &[Entry],
        first_own: Option<Entry>,
    ) -> Result<Option<Rc<LoadedUnit>>, Error> {
        let Some(first) = first_own else {
            return Ok(None);
        };
        let unit = self
            .units
            .get(&first.0.addr())
            .filter(|unit| core::ptr::eq(unit.entries(), entries));
        let unit = unit
            .ok_or_else(|| Error::new(ErrorKind::Usage, "the instance is not loaded in this Vm"))?;
        Ok(Some(Rc::clone(unit)))
    }

    pub fn remove(&mut self, unit: Rc<LoadedUnit>) {
        self.recent.set(NonNull::from(&[][..]));
        self.units.remove(&unit.functions().as_ptr().addr());
        let functions = Rc::into_inner(unit).and_then(|mut unit| unit.functions.take());
        let mut memory = functions.unwrap_or_default().into_vec();
        memory.clear();
        while let Some(oldest) = self
            .quarantine
            .pop_front_if(|oldest| self.quarantined - oldest.capacity() >= QUARANTINED)
        {
            self.quarantined -= oldest.capacity();
        }
        self.quarantined += memory.capacity();
        self.quarantine.push_back(memory);
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.units.values().flat_map(|unit| unit.functions())
    }

    /// Anybody can make an `Entry` from bits, so it is looked up rather than followed.
    #[inline]
    pub fn function(&self, entry: Entry) -> Result<&Function, Error> {
        // SAFETY: it is empty, or belongs to one of `units`, whose removal empties it.
        let recent = unsafe { self.recent.get().as_ref() };
        find_among(recent, entry).map_or_else(|| self.search(entry), Ok)
    }

    fn search(&self, entry: Entry) -> Result<&Function, Error> {
        let nearest = self.units.range(..=entry.0.addr()).next_back();
        let functions = nearest.map_or(&[][..], |(_, unit)| unit.functions());
        self.recent.set(functions.into());
        find_among(functions, entry)
            .ok_or_else(|| Error::new(ErrorKind::Usage, "the entry is not a function of this Vm"))
    }
}

#[inline]
fn find_among(functions: &[Function], entry: Entry) -> Option<&Function> {
    let offset = entry.0.addr().wrapping_sub(functions.as_ptr().addr());
    functions
        .get(offset / size_of::<Function>())
        .filter(|&found| found.entry() == entry)
}
