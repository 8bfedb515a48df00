//! The verified code that one load has translated for itself, and may forget: see `Config::verified_code_limit`.
//!
//! It is several times the size of the interpreter's code, and most of it is never read again.

use alloc::collections::VecDeque;
use alloc::rc::Rc;
use core::cell::{Cell, RefCell};
use core::ptr::NonNull;

use crate::program::Code;

/// Where a function finds its code, unless that is forgotten.
pub type CodePlace = Cell<Option<NonNull<Code>>>;

pub struct KeptCode {
    limit: usize,
    bytes: Cell<usize>,
    /// The oldest is first.
    bodies: RefCell<VecDeque<(NonNull<CodePlace>, Rc<Code>)>>,
}

impl KeptCode {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            bytes: Cell::new(0),
            bodies: RefCell::default(),
        }
    }

    /// Gives the address of `code`, which `trim` will take out of `place`.
    pub fn keep(&self, place: &CodePlace, code: Code) -> NonNull<Code> {
        self.bytes.update(|bytes| bytes + code.bytes());
        let code = Rc::new(code);
        let address = NonNull::from(&*code);
        self.bodies.borrow_mut().push_back((place.into(), code));
        address
    }

    /// Forgets the oldest code until the rest is within the limit. The newest stays, since it is about to be linked.
    ///
    /// # Safety
    ///
    /// Nothing refers to any of the code, and its places still exist.
    pub unsafe fn trim(&self) {
        let bodies = &mut *self.bodies.borrow_mut();
        while self.bytes.get() > self.limit
            && bodies.len() > 1
            && let Some((place, code)) = bodies.pop_front()
        {
            // SAFETY: the caller's promise.
            unsafe { place.as_ref() }.set(None);
            self.bytes.update(|bytes| bytes - code.bytes());
        }
    }
}
