//! Shapes: which slot of a table's fields each short string has.
//!
//! Tables that got the same few keys in the same order share a shape, which never changes and is never
//! freed. Any other table has a private one, which grows in place. A key keeps its slot for as long as
//! the shape keeps its id, and no id is used twice, so nothing ever has to empty a cache.

use std::{ptr, slice};

use hashbrown::HashMap;

use super::event::Event;
use super::string::Str;
use super::value::Gc;
use super::{Heap, OutOfMemory};

pub const MAX_SHARED_KEYS: u32 = 32;
const MAX_SHARED_BYTES: usize = 4 << 20;

/// The layout of a table whose shape has no id. No cache holds it.
const NO_LAYOUT: u32 = u32::MAX;
/// Shared shapes have the ids below it.
const FIRST_PRIVATE_ID: u32 = 1 << 20;

/// A hash index of slots follows it, and then the keys.
#[repr(C)]
pub struct Shape {
    /// 0 once the ids have run out.
    pub id: u32,
    /// 0 if it is private, and so may gain a key.
    pub shared_id: u32,
    pub mask: u32,
    pub count: u32,
    pub room: u32,
    /// The `Event`s among its keys.
    pub events: u32,
    /// The slot of `__index`.
    pub index_slot: u32,
    children: u32,
    pub keys: *mut *mut Str,
    last_child: Option<Gc<Shape>>,
    /// For the events that rows look up.
    pub event_slots: [EventSlot; Event::NewIndex as usize + 1],
}

/// The slot of a metamethod, or 0 if there is none or it is too high.
#[repr(C)]
pub struct EventSlot {
    pub slot: u8,
}

/// What one instruction knows of its key.
#[repr(C)]
pub struct Cache {
    /// A layout that has the key, and where, in bytes.
    pub layout: u32,
    pub offset: u32,
    /// A layout that lacks it.
    pub lacking: u32,
    /// The slot that the key gets when it is added to that, and the shape then.
    pub slot: u32,
    pub next_shape: *mut Shape,
    /// For a method, the layouts of the next two tables on the way to it, which lack it too, or 0.
    pub parent: u32,
    pub grandparent: u32,
}

/// Where a new key comes from. Keys that are data would use up the shared shapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Source,
    Data,
}

pub struct Shapes {
    pub empty: Gc<Shape>,
    children: HashMap<(usize, usize), Gc<Shape>>,
    storage: Vec<Vec<u64>>,
    bytes: usize,
    last_private_id: u32,
}

fn size_for(room: u32, places: u32) -> usize {
    size_of::<Shape>() + places as usize * size_of::<u32>() + room as usize * size_of::<*mut Str>()
}

/// # Safety
///
/// `memory` is `size_for(room, places)` zero bytes, and `places` is a power of two above `room` and 1.
unsafe fn start(memory: *mut u8, room: u32, places: u32) -> Gc<Shape> {
    let mut shape = Gc::new(memory.cast::<Shape>());
    (shape.room, shape.mask) = (room, places - 1);
    // SAFETY: the keys follow the index.
    shape.keys = unsafe { shape.tail::<u32>().add(places as usize).cast() };
    shape
}

impl Gc<Shape> {
    #[inline]
    pub fn is_shared(self) -> bool {
        self.shared_id != 0
    }

    /// What a table of this shape shows to caches.
    #[inline]
    pub fn layout(self) -> u32 {
        if self.id == 0 { NO_LAYOUT } else { self.id }
    }

    pub(super) fn size(self) -> usize {
        size_for(self.room, self.mask + 1)
    }

    #[inline]
    pub fn key_list<'a>(self) -> &'a [Gc<Str>] {
        // SAFETY: so many keys have been written, and none is null.
        unsafe { slice::from_raw_parts(self.keys.cast(), self.count as usize) }
    }

    /// The key's position among the fields.
    #[inline]
    pub fn find(self, key: Gc<Str>) -> Option<usize> {
        let mut place = key.hash;
        loop {
            // SAFETY: the index has `mask + 1` places, some of them empty, and each other names a key.
            unsafe {
                let position = (*self.tail::<u32>().add((place & self.mask) as usize) as usize)
                    .checked_sub(1)?;
                if *self.keys.add(position) == key.raw() {
                    return Some(position);
                }
            }
            place = place.wrapping_add(1);
        }
    }

    /// Adds a key that it lacks.
    #[inline]
    pub(super) fn push(mut self, key: Gc<Str>) {
        assert!(self.count < self.room);
        let mut place = key.hash & self.mask;
        // SAFETY: as in `find`, and there is room for the key.
        unsafe {
            while *self.tail::<u32>().add(place as usize) != 0 {
                place = (place + 1) & self.mask;
            }
            *self.keys.add(self.count as usize) = key.raw();
            self.count += 1;
            *self.tail::<u32>().add(place as usize) = self.count;
        }
        if let Some(event) = Event::of_key(key.bytes()) {
            self.events |= event.bit();
            let slot = self.count.try_into().unwrap_or(0);
            if let Some(place) = self.event_slots.get_mut(event as usize) {
                place.slot = slot;
            }
            if event == Event::Index {
                self.index_slot = self.count;
            }
        }
    }
}

impl Shapes {
    pub fn new() -> Self {
        let mut shapes = Self {
            empty: Gc::new(ptr::dangling_mut()),
            children: HashMap::new(),
            storage: Vec::new(),
            bytes: 0,
            last_private_id: FIRST_PRIVATE_ID,
        };
        shapes.empty = shapes.add(0);
        shapes
    }

    fn add(&mut self, room: u32) -> Gc<Shape> {
        let places = (room * 3).max(2).next_power_of_two();
        let mut memory = vec![0u64; size_for(room, places).div_ceil(8)];
        // SAFETY: the memory is zero and large enough, and stays where it is.
        let mut shape = unsafe { start(memory.as_mut_ptr().cast(), room, places) };
        self.bytes += size_of_val(&memory[..]);
        self.storage.push(memory);
        let id = self.storage.len() as u32;
        (shape.id, shape.shared_id) = (id, id);
        shape
    }
}

impl Heap {
    /// The shared shape that has one more key than `parent`, if there should be one.
    #[inline]
    pub fn shared_child(
        &mut self,
        mut parent: Gc<Shape>,
        key: Gc<Str>,
        origin: Origin,
    ) -> Option<Gc<Shape>> {
        if let Some(child) = parent
            .last_child
            .filter(|child| child.key_list().last() == Some(&key))
        {
            return Some(child);
        }
        let known = self
            .shapes
            .children
            .get(&(parent.raw().addr(), key.raw().addr()))
            .copied();
        parent.last_child = Some(known.or_else(|| self.new_child(parent, key, origin))?);
        parent.last_child
    }

    fn new_child(
        &mut self,
        mut parent: Gc<Shape>,
        key: Gc<Str>,
        origin: Origin,
    ) -> Option<Gc<Shape>> {
        let (most_bytes, most_keys, most_children) = match origin {
            Origin::Source => (MAX_SHARED_BYTES, MAX_SHARED_KEYS, u32::MAX),
            Origin::Data => (
                MAX_SHARED_BYTES / 8,
                16,
                if parent.count == 0 { 128 } else { 4 },
            ),
        };
        if self.shapes.bytes > most_bytes
            || parent.count >= most_keys
            || parent.children >= most_children
        {
            return None;
        }
        let child = self.shapes.add(parent.count + 1);
        parent
            .key_list()
            .iter()
            .chain([&key])
            .for_each(|&key| child.push(key));
        parent.children += u32::from(origin == Origin::Data);
        self.shapes
            .children
            .insert((parent.raw().addr(), key.raw().addr()), child);
        self.pinned.push(key);
        Some(child)
    }

    /// A private shape with no keys, and room for a power of two of them.
    pub(super) fn private_shape(&mut self, room: u32) -> Result<Gc<Shape>, OutOfMemory> {
        let memory = self.allocate(size_for(room, room * 2))?;
        // SAFETY: new memory is zero.
        let mut shape = unsafe { start(memory, room, room * 2) };
        if self.shapes.last_private_id < NO_LAYOUT - 1 {
            self.shapes.last_private_id += 1;
            shape.id = self.shapes.last_private_id;
        }
        Ok(shape)
    }
}
