//! Inline caches. Each instruction that names a property has a cell for the last shape that it
//! missed on. What it knew before spills into one table, which the opcodes also probe inline, so
//! a site that sees many shapes still makes no call.

use std::ptr;

use vm_core::{Entry, Word};

use super::Name;
use super::value::Value;

const SPILL_LEN: usize = 2048;
pub const SPILL_MASK: u32 = SPILL_LEN as u32 - 1;
/// Shapes are numbered densely, so this keeps those of neighbouring sites apart.
pub const SPILL_STRIDE: u32 = 61;

/// What a property means for one shape. The collector does not trace it: it can only hit while
/// the shape's class is live, and that holds the method. Whenever shapes are freed, it is emptied.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cache {
    pub shape: u32,
    pub site: u32,
    pub slot: u32,
    /// The shape after a store.
    pub next_shape: u32,
    pub entry: Entry,
    pub method: Value,
}

impl Cache {
    pub fn field(site: u32, shape: u32, slot: u32, next_shape: u32) -> Self {
        let (entry, method) = (Entry::from_bits(0), Value::ABSENT);
        Self {
            shape,
            site,
            slot,
            next_shape,
            entry,
            method,
        }
    }

    pub fn method(site: u32, shape: u32, entry: Entry, method: Value) -> Self {
        Self {
            shape,
            site,
            slot: 0,
            next_shape: shape,
            entry,
            method,
        }
    }
}

pub struct Caches {
    /// The property that each site names.
    sites: Vec<Name>,
    spilled: *mut [Cache; SPILL_LEN],
    /// Every cell and spill entry that holds something.
    filled: Vec<*mut Cache>,
}

impl Caches {
    pub fn new() -> Self {
        let spilled = Box::into_raw(Box::<[Cache; SPILL_LEN]>::new_zeroed()).cast();
        Self {
            sites: Vec::new(),
            spilled,
            filled: Vec::new(),
        }
    }

    pub fn spilled(&self) -> *mut Cache {
        self.spilled.cast()
    }

    pub fn add_site(&mut self, name: Name) -> u32 {
        self.sites.push(name);
        self.sites.len() as u32 - 1
    }

    pub fn name(&self, site: u32) -> Name {
        self.sites[site as usize]
    }

    /// Fills a cell, and spills what it held.
    ///
    /// # Safety
    ///
    /// As for [`Caches::overwrite`].
    pub unsafe fn fill(&mut self, cell: *mut Cache, new: Cache) {
        // SAFETY: the caller vouches for the cell, and the mask keeps the index inside the table.
        unsafe {
            let old = *cell;
            if old.shape != 0 && old.shape != new.shape {
                let index =
                    old.site.wrapping_mul(SPILL_STRIDE).wrapping_add(old.shape) & SPILL_MASK;
                self.overwrite(self.spilled().add(index as usize), old);
            }
            self.overwrite(cell, new);
        }
    }

    /// # Safety
    ///
    /// `cell` lasts as long as code can run, as an instruction's cells do.
    pub unsafe fn overwrite(&mut self, cell: *mut Cache, new: Cache) {
        // SAFETY: the caller vouches for the cell.
        if unsafe { ptr::replace(cell, new) }.shape == 0 {
            self.filled.push(cell);
        }
    }

    /// Empties every cache, so that the numbers of shapes can be used again.
    pub fn clear(&mut self) {
        for cell in self.filled.drain(..) {
            // SAFETY: whoever filled the cell vouched for it.
            unsafe { cell.write_bytes(0, 1) };
        }
    }
}

impl Drop for Caches {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and no code runs without its runtime.
        drop(unsafe { Box::from_raw(self.spilled) });
    }
}
