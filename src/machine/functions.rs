//! References to functions, and the store's functions whose types are refined.
//!
//! ```text
//! null       0
//! plain      the function's Entry, an address in the lower half
//! refined    ones (9 bits) | type id (23 bits) | position in `RefinedFunctions` (32 bits)
//! ```
//!
//! A plain type has neither subtypes nor supertypes. So a call that expects one leaves the whole
//! check to the machine's signatures, once it has seen that the reference is an `Entry`.

use std::collections::HashMap;

use vm_core::{Entry, Error, ErrorKind, Word};

/// The top bits of an address that are not part of it. Android's allocator sets some.
pub const POINTER_TAG_BITS: u32 = if cfg!(target_os = "android") { 8 } else { 0 };

const TYPE_BITS: u32 = 23;
pub const REFINED_MARK: u32 = u32::MAX << TYPE_BITS;

/// The upper half of a reference to a function whose refined type has this id.
pub fn type_key(id: u32) -> u32 {
    REFINED_MARK | id
}

pub fn type_id(key: u32) -> Option<u32> {
    (key & REFINED_MARK == REFINED_MARK).then_some(key & !REFINED_MARK)
}

/// A `funcref`.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct FuncRef(u64);

impl FuncRef {
    pub(crate) const NULL: Self = Self(0);

    pub(crate) fn refined(ty: u32, position: u32) -> Self {
        Self(u64::from(type_key(ty)) << 32 | u64::from(position))
    }

    /// The id of the function's type, if that is refined.
    pub(crate) fn refined_type(self) -> Option<u32> {
        type_id((self.0 >> 32) as u32)
    }
}

super::word::word!(FuncRef);

#[derive(Default)]
pub(crate) struct RefinedFunctions {
    entries: Vec<Entry>,
    references: HashMap<Entry, FuncRef>,
}

impl RefinedFunctions {
    /// The position of the next that is added, if `count` more with `type_ids` can be.
    pub fn next_position(&self, count: usize, type_ids: &[u32]) -> Result<u32, Error> {
        if self.entries.len() + count > 1 << 31 || type_ids.iter().any(|id| id & REFINED_MARK != 0)
        {
            let message = "a store has at most 2^23 refined types, and 2^31 functions of them";
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(self.entries.len() as u32)
    }

    /// Gives the address of all the entries, which may have moved.
    pub fn add(&mut self, entry: Entry, ty: u32) -> *const Entry {
        let reference = FuncRef::refined(ty, self.entries.len() as u32);
        self.references.insert(entry, reference);
        self.entries.push(entry);
        self.entries.as_ptr()
    }

    /// The reference to any function of the store.
    #[inline]
    pub fn reference(&self, entry: Entry) -> FuncRef {
        let refined = self.references.get(&entry).copied();
        refined.unwrap_or(FuncRef(entry.to_bits()))
    }

    /// The function behind a reference that is not null.
    pub fn entry(&self, reference: FuncRef) -> Entry {
        match reference.refined_type() {
            Some(_) => self.entries[reference.0 as u32 as usize],
            None => Entry::from_bits(reference.0),
        }
    }
}
