//! A persistent map from names to values, in the heap. An insertion copies one path and shares the
//! rest, so a class takes over the methods of its superclass at no cost.

use std::ptr;

use super::Name;
use super::heap::Heap;
use super::quota::Refusal;
use super::value::Value;

/// The bits of a name that choose a child. Names are numbered densely, which keeps the trie
/// balanced, and no path has more than 17 nodes.
const DIGIT_BITS: u32 = 2;
const FANOUT: usize = 1 << DIGIT_BITS;

/// A root, or null for an empty map. Like a value, it is live while the collector can reach it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Trie(pub *mut Node);

#[derive(Clone, Copy)]
pub struct Node {
    name: Name,
    pub value: Value,
    pub children: [Trie; FANOUT],
}

impl Trie {
    pub const EMPTY: Self = Self(ptr::null_mut());

    /// # Safety
    ///
    /// It is live.
    pub unsafe fn get(mut self, name: Name) -> Option<Value> {
        let mut digits = name as usize;
        loop {
            // SAFETY: so are the children of a live node.
            let node = unsafe { self.0.as_ref() }?;
            if node.name == name {
                return Some(node.value);
            }
            self = node.children[digits % FANOUT];
            digits /= FANOUT;
        }
    }

    /// The map in which `name` has this value.
    ///
    /// # Safety
    ///
    /// It is live.
    pub unsafe fn with(self, heap: &mut Heap, name: Name, value: Value) -> Result<Self, Refusal> {
        let (mut root, mut digits) = (self, name as usize);
        let mut link = &raw mut root;
        let children = [Self::EMPTY; FANOUT];
        // SAFETY: `link` is the root or a child of a fresh copy, and holds a live trie.
        unsafe {
            loop {
                let leaf = Node {
                    name,
                    value,
                    children,
                };
                let node = (*link).0.as_ref().copied().unwrap_or(leaf);
                let copy = heap.place(node, 0)?;
                *link = Self(copy);
                if node.name == name {
                    (*copy).value = value;
                    return Ok(root);
                }
                link = &raw mut (*copy).children[digits % FANOUT];
                digits /= FANOUT;
            }
        }
    }
}
