//! Objects as `externref`s. The embedder can keep, copy and make up any bits of those, so they name a slot here.
//!
//! ```text
//! 1 | serial (33 bits) | slot (30 bits)
//! ```

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use vm_core::Word;

use super::gc_ref::GcRef;
use crate::value::{AnyRef, ExternRef};

const SLOT_BITS: u32 = 30;

/// What a handle counts for, the same on every system.
const BYTES: usize = 64;

/// It keeps the slots few enough to number.
pub const MAX_HEAP_BYTES: u64 = 16 << 30;

struct Handle {
    bits: u64,
    object: GcRef,
    is_held: bool,
}

#[derive(Default)]
struct Slots {
    handles: Vec<Option<Handle>>,
    free: Vec<usize>,
    by_object: HashMap<GcRef, usize>,
}

/// A handle lasts as long as its object, which it keeps alive only if it is held.
#[derive(Default)]
pub(crate) struct Handles(RefCell<Slots>);

impl Slots {
    fn get(&mut self, reference: ExternRef) -> Option<&mut Handle> {
        let bits = reference.to_bits();
        let handle = self.handles.get_mut(bits as usize % (1 << SLOT_BITS))?;
        handle.as_mut().filter(|handle| handle.bits == bits)
    }

    fn handle_of(&mut self, object: GcRef) -> ExternRef {
        // One counter for all stores, so that a handle means nothing in another.
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let slot = *self.by_object.entry(object).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.handles.push(None);
                self.handles.len() - 1
            })
        });
        let handle = self.handles[slot].get_or_insert_with(|| Handle {
            bits: 1 << 63 | SERIAL.fetch_add(1, Ordering::Relaxed) << SLOT_BITS | slot as u64,
            object,
            is_held: false,
        });
        ExternRef::from_bits(handle.bits)
    }
}

impl Handles {
    pub fn externalize(&self, reference: GcRef) -> ExternRef {
        match (reference.as_i31(), reference.as_host()) {
            (Some(value), _) => AnyRef::from_i31(value).into(),
            (_, Some(id)) => ExternRef::new(id),
            _ if reference == GcRef::NULL => ExternRef::NULL,
            _ => self.0.borrow_mut().handle_of(reference),
        }
    }

    /// It fails for a handle whose object is gone, or is in another store.
    pub fn internalize(&self, reference: ExternRef) -> Option<GcRef> {
        match (AnyRef::from(reference).as_i31(), reference.id()) {
            (Some(value), _) => Some(GcRef::i31(value as u32)),
            (_, Some(id)) => Some(GcRef::host(id)),
            _ if reference == ExternRef::NULL => Some(GcRef::NULL),
            _ => Some(self.0.borrow_mut().get(reference)?.object),
        }
    }

    /// It does nothing to any reference but a handle.
    pub fn set_held(&self, reference: ExternRef, is_held: bool) {
        if let Some(handle) = self.0.borrow_mut().get(reference) {
            handle.is_held = is_held;
        }
    }

    pub fn held(&self) -> Vec<GcRef> {
        let slots = self.0.borrow();
        let held = slots
            .handles
            .iter()
            .flatten()
            .filter(|handle| handle.is_held);
        held.map(|handle| handle.object).collect()
    }

    pub fn bytes(&self) -> usize {
        BYTES * self.0.borrow().by_object.len()
    }

    pub fn retain(&mut self, is_live: impl Fn(GcRef) -> bool) {
        let slots = self.0.get_mut();
        for (slot, handle) in slots.handles.iter_mut().enumerate() {
            if let Some(dead) = handle.take_if(|handle| !is_live(handle.object)) {
                slots.by_object.remove(&dead.object);
                slots.free.push(slot);
            }
        }
    }
}
