//! The hash part of a table, for keys that are neither short strings nor among its items.
//!
//! It is a scatter table whose chains run through the nodes themselves, so it can be full. A node that
//! is not at its key's main position gives way to a key whose main position that is.

use std::{ptr, slice};

use super::string::Str;
use super::value::{Gc, Value};
use super::{Heap, OutOfMemory};

/// The table's `find_node` hashes in the same way.
pub const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

const EMPTY: u32 = 0;
/// The key's object may have been freed. Its address stays, so that a traversal can go on from it.
const DEAD_KEY: u32 = 1;
pub const INT_KEY: u32 = 2;
const FLOAT_KEY: u32 = 3;
const BOOLEAN_KEY: u32 = 4;
const LIGHT_KEY: u32 = 5;
const STRING_KEY: u32 = 6;
pub const TABLE_KEY: u32 = 7;
const FUNCTION_KEY: u32 = 8;
const USERDATA_KEY: u32 = 9;
const THREAD_KEY: u32 = 10;

/// A power of two of nodes follows it.
#[repr(C)]
pub struct Nodes {
    pub mask: u32,
    /// No node from here up is empty.
    first_taken: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Node {
    pub value: Value,
    pub bits: u64,
    pub tag: u32,
    /// One past the place of the next in its chain, or 0.
    pub next: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    tag: u32,
    bits: u64,
}

impl Key {
    #[inline]
    pub fn int(i: i64) -> Self {
        Self {
            tag: INT_KEY,
            bits: i as u64,
        }
    }

    /// `value` is not a float that an integer can hold.
    #[inline]
    pub fn new(value: Value) -> Self {
        let (tag, bits) = match value {
            Value::Int(i) => (INT_KEY, i as u64),
            Value::Float(bits) => (FLOAT_KEY, bits),
            Value::False | Value::True => (BOOLEAN_KEY, value.is_truthy().into()),
            Value::Light(address) => (LIGHT_KEY, address as u64),
            Value::Str(object) => (STRING_KEY, object.expose_provenance() as u64),
            Value::Table(object) => (TABLE_KEY, object.expose_provenance() as u64),
            Value::Function(object) => (FUNCTION_KEY, object.expose_provenance() as u64),
            Value::Userdata(object) => (USERDATA_KEY, object.expose_provenance() as u64),
            Value::Thread(object) => (THREAD_KEY, object.expose_provenance() as u64),
            // No node has it.
            _ => (u32::MAX, 0),
        };
        Self { tag, bits }
    }

    fn object<T>(self) -> *mut T {
        ptr::with_exposed_provenance_mut(self.bits as usize)
    }

    #[inline]
    pub fn value(self) -> Value {
        match self.tag {
            INT_KEY => Value::Int(self.bits as i64),
            FLOAT_KEY => Value::Float(self.bits),
            BOOLEAN_KEY => (self.bits != 0).into(),
            LIGHT_KEY => Value::Light(self.bits as usize),
            STRING_KEY => Value::Str(self.object()),
            TABLE_KEY => Value::Table(self.object()),
            FUNCTION_KEY => Value::Function(self.object()),
            USERDATA_KEY => Value::Userdata(self.object()),
            THREAD_KEY => Value::Thread(self.object()),
            _ => Value::Nil,
        }
    }

    #[inline]
    pub fn as_int(self) -> Option<i64> {
        (self.tag == INT_KEY).then_some(self.bits as i64)
    }

    /// Neighbouring integers stay neighbours, which suits the cache.
    #[inline]
    fn hash(self) -> u32 {
        let bits = self.bits;
        match self.tag {
            STRING_KEY => Gc::<Str>::new(self.object()).long_hash(),
            _ => bits.wrapping_add(((bits >> 8) ^ (bits >> 36)).wrapping_mul(SPREAD) >> 32) as u32,
        }
    }

    #[inline]
    fn is_same(self, other: Self) -> bool {
        self == other
            || self.tag == STRING_KEY
                && other.tag == STRING_KEY
                && self.value().is_same(other.value())
    }
}

impl Node {
    #[inline]
    pub fn key(&self) -> Key {
        Key {
            tag: self.tag,
            bits: self.bits,
        }
    }

    /// Lets go of the key of a node that has no value.
    #[inline]
    pub fn release_key(&mut self) {
        if self.tag >= STRING_KEY {
            self.tag = DEAD_KEY;
        }
    }
}

impl Gc<Nodes> {
    #[inline]
    pub fn all<'a>(self) -> &'a mut [Node] {
        // SAFETY: so many nodes follow the header.
        unsafe { slice::from_raw_parts_mut(self.tail(), self.mask as usize + 1) }
    }

    pub(super) fn size(self) -> usize {
        size_of::<Nodes>() + size_of_val(self.all())
    }

    #[inline]
    fn search(self, key: Key, is_wanted: impl Fn(Key) -> bool) -> Option<usize> {
        let (nodes, mut place) = (self.all(), (key.hash() & self.mask) as usize);
        while !is_wanted(nodes[place].key()) {
            place = (nodes[place].next as usize).checked_sub(1)?;
        }
        Some(place)
    }

    #[inline]
    pub fn find(self, key: Key) -> Option<usize> {
        self.search(key, |other| key.is_same(other))
    }

    /// Also finds a key that a collection saw after it had been removed.
    pub fn find_removed(self, key: Key) -> Option<usize> {
        self.find(key).or_else(|| {
            self.search(key, |other| {
                other
                    == Key {
                        tag: DEAD_KEY,
                        ..key
                    }
            })
        })
    }

    /// Adds a key that it lacks, and tells whether there was room.
    pub fn insert(mut self, key: Key, value: Value) -> bool {
        let (nodes, main) = (self.all(), (key.hash() & self.mask) as usize);
        let mut new = Node {
            value,
            bits: key.bits,
            tag: key.tag,
            next: nodes[main].next,
        };
        if nodes[main].value.is_nil() {
            nodes[main] = new;
            return true;
        }
        let Some(free) = nodes[..self.first_taken as usize]
            .iter()
            .rposition(|node| node.tag == EMPTY)
        else {
            self.first_taken = 0;
            return false;
        };
        self.first_taken = free as u32;
        let mut earlier = (nodes[main].key().hash() & self.mask) as usize;
        if earlier == main {
            nodes[free] = new;
            nodes[main].next = free as u32 + 1;
        } else {
            while nodes[earlier].next as usize != main + 1 {
                earlier = nodes[earlier].next as usize - 1;
            }
            nodes[earlier].next = free as u32 + 1;
            new.next = 0;
            nodes[free] = std::mem::replace(&mut nodes[main], new);
        }
        true
    }
}

impl Heap {
    pub(super) fn nodes(&mut self, count: usize) -> Result<Gc<Nodes>, OutOfMemory> {
        if count > super::table::MAX_ROOM {
            return Err(OutOfMemory);
        }
        let count = count.next_power_of_two();
        let mut nodes = Gc::new(
            self.allocate(size_of::<Nodes>() + count * size_of::<Node>())?
                .cast::<Nodes>(),
        );
        *nodes = Nodes {
            mask: count as u32 - 1,
            first_taken: count as u32,
        };
        Ok(nodes)
    }
}
