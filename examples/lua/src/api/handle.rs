//! Roots that the embedder owns.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use slab::Slab;

use super::lua::{Inner, Lua};
use super::{Error, Result};
use crate::heap::value::Value as Raw;
use crate::runtime::State;

/// It keeps an object alive, but not its state, which may own the handle through a closure.
pub struct Handle {
    lua: Weak<Inner>,
    roots: Rc<RefCell<Slab<Raw>>>,
    index: usize,
}

impl Handle {
    pub fn new(lua: &Lua, value: Raw) -> Self {
        let roots = Rc::clone(&lua.0.handles);
        let index = roots.borrow_mut().insert(value);
        Self {
            lua: Rc::downgrade(&lua.0),
            roots,
            index,
        }
    }

    pub fn lua(&self) -> Result<Lua> {
        self.lua
            .upgrade()
            .map(Lua)
            .ok_or(Error::Usage("the Lua state has been dropped"))
    }

    /// The object is live only while the state is.
    pub fn raw(&self) -> Raw {
        self.roots.borrow()[self.index]
    }

    pub fn set(&self, value: Raw) {
        self.roots.borrow_mut()[self.index] = value;
    }

    pub fn raw_in(&self, state: &State) -> Result<Raw> {
        Rc::ptr_eq(&self.roots, &state.handles)
            .then(|| self.raw())
            .ok_or(Error::Usage("the value belongs to another Lua state"))
    }
}

impl Clone for Handle {
    fn clone(&self) -> Self {
        let value = self.raw();
        Self {
            lua: self.lua.clone(),
            roots: Rc::clone(&self.roots),
            index: self.roots.borrow_mut().insert(value),
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.roots.borrow_mut().remove(self.index);
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.roots, &other.roots) && self.raw().address() == other.raw().address()
    }
}

impl std::fmt::Debug for Handle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.raw().address().unwrap_or(0))
    }
}
