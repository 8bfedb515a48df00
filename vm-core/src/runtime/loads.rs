//! The units that have been loaded into a Vm.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use core::cell::Cell;
use core::ptr::NonNull;

use super::function::{Function, LoadedUnit};
use crate::error::{Error, ErrorKind};
use crate::ids::Entry;

pub(super) struct Loads {
    /// Keyed by the address of their first function.
    units: BTreeMap<usize, Rc<LoadedUnit>>,
    /// The functions among which the last search ended.
    recent: Cell<NonNull<[Function]>>,
}

impl Loads {
    pub fn new() -> Self {
        Self {
            units: BTreeMap::new(),
            recent: Cell::new(NonNull::from(&[][..])),
        }
    }

    pub fn add(&mut self, unit: Rc<LoadedUnit>) {
        if let Some(first) = unit.functions().first() {
            self.units.insert(first.entry().0.addr(), unit);
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.units.values().flat_map(|unit| unit.functions())
    }

    /// Anybody can make an `Entry` from bits, so it is looked up rather than followed.
    #[inline]
    pub fn function(&self, entry: Entry) -> Result<&Function, Error> {
        // SAFETY: it is empty, or belongs to one of `units`, which are never removed.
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
