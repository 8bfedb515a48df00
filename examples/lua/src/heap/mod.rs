//! Objects, and the memory that they take.
//!
//! The collector is generational, and moves nothing. An object that survives a collection is old, and
//! *watched*: the first store of an object in it puts it on a list, which the next minor collection
//! treats as roots. Allocating never collects. It only makes a collection due, for the runtime to start
//! where it knows every root.

pub mod event;
mod mark;
pub mod nodes;
pub mod object;
mod pace;
pub mod shape;
pub mod string;
pub mod table;
pub mod value;
mod weak;

use std::collections::VecDeque;

use event::Event;
use mark::Marker;
use object::{Prototype, Resource};
pub use pace::Pace;
use shape::Shapes;
use string::{Interner, Str};
use table::Table;
use value::{Gc, Value};
use vm_heap::{Blocks, MAX_SMALL};

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("not enough memory")]
pub struct OutOfMemory;

impl From<OutOfMemory> for vm_core::Error {
    fn from(error: OutOfMemory) -> Self {
        Self::host(error)
    }
}

pub struct Heap {
    pub blocks: Blocks,
    pub shapes: Shapes,
    pub pace: Pace,
    interner: Interner,
    marker: Marker,
    /// The key of each `Event`.
    event_keys: Vec<Gc<Str>>,
    pinned: Generations<Gc<Str>>,
    resources: Generations<Resource>,
    /// What resources take.
    old_resource_bytes: usize,
    young_resource_bytes: usize,
    /// The old objects that may point to young ones.
    touched: Vec<Value>,
    touched_prototypes: Vec<Gc<Prototype>>,
    /// The objects that have a finalizer, in the order in which they got it.
    finalizable: Generations<Value>,
    /// Those of them that have been found dead.
    pub to_finalize: VecDeque<Value>,
}

/// A list whose first `old` entries have been through a collection.
struct Generations<T> {
    all: Vec<T>,
    old: usize,
}

impl<T> Default for Generations<T> {
    fn default() -> Self {
        Self {
            all: Vec::new(),
            old: 0,
        }
    }
}

impl<T> Generations<T> {
    fn push(&mut self, entry: T) {
        self.all.push(entry);
    }

    /// Takes out the young entries that are dead, and makes the rest old.
    fn take_dead(&mut self, is_dead: impl FnMut(&mut T) -> bool) -> Vec<T> {
        let dead = self.all.extract_if(self.old.., is_dead).collect();
        self.old = self.all.len();
        dead
    }
}

impl Heap {
    pub fn new() -> Result<Self, OutOfMemory> {
        let mut heap = Self {
            blocks: Blocks::new(),
            shapes: Shapes::new(),
            pace: Pace::new(),
            interner: Interner::default(),
            marker: Marker::default(),
            event_keys: Vec::new(),
            pinned: Generations::default(),
            resources: Generations::default(),
            old_resource_bytes: 0,
            young_resource_bytes: 0,
            touched: Vec::new(),
            touched_prototypes: Vec::new(),
            finalizable: Generations::default(),
            to_finalize: VecDeque::new(),
        };
        heap.event_keys = Event::ALL
            .iter()
            .map(|event| heap.pinned_string(event.key()))
            .collect::<Result<_, _>>()?;
        Ok(heap)
    }

    /// What objects take, the dead ones among them until they are collected.
    pub fn used_bytes(&self) -> usize {
        self.counted_bytes() - self.blocks.unused_bytes()
    }

    #[inline]
    fn young_bytes(&self) -> usize {
        self.blocks.young_bytes + self.young_resource_bytes
    }

    fn old_bytes(&self) -> usize {
        self.blocks.old_bytes + self.old_resource_bytes
    }

    fn counted_bytes(&self) -> usize {
        self.old_bytes() + self.young_bytes()
    }

    /// Whether so many more bytes are within the limit. Blocks that are nearly empty may take as much again.
    #[inline]
    pub fn has_room_for(&self, bytes: usize) -> bool {
        let limit = self.pace.limit;
        limit == usize::MAX
            || self.counted_bytes().saturating_add(bytes) <= limit
                && self.blocks.footprint() / 2 <= limit.saturating_add(1 << 20)
    }

    fn admit(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        if !self.has_room_for(bytes) {
            self.pace.demand_major();
            return Err(OutOfMemory);
        }
        self.pace
            .note_allocation(self.young_bytes().saturating_add(bytes));
        Ok(())
    }

    /// Counts memory that a resource has taken.
    pub fn charge(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        self.admit(bytes)?;
        self.young_resource_bytes += bytes;
        Ok(())
    }

    /// Makes sure that the run of a class has a cell.
    #[inline]
    fn refill(&mut self, class: u8) -> Result<(), OutOfMemory> {
        if self.blocks.has_room(class) {
            Ok(())
        } else {
            self.find_run(class)
        }
    }

    #[inline(never)]
    fn find_run(&mut self, class: u8) -> Result<(), OutOfMemory> {
        self.admit(vm_heap::size_of_class(class))?;
        let has_memory = self.blocks.has_reserve();
        has_memory
            .then(|| self.blocks.refill(class))
            .flatten()
            .ok_or(OutOfMemory)
    }

    /// A cell for a row, which can't fail there. It also tells whether the row must next call `check_room`.
    pub fn allocate_regardless(&mut self, bytes: usize) -> (*mut u8, bool) {
        let class = vm_heap::class_of(bytes);
        let is_short = !self.blocks.has_room(class) && self.find_run(class).is_err();
        if is_short {
            self.pace.demand_major();
            self.blocks.refill(class).expect("there is a reserve");
        }
        (self.blocks.bump(class), self.pace.needs_attention())
    }

    /// Fails if rows have taken more than there is.
    pub fn check_room(&mut self) -> Result<(), OutOfMemory> {
        let has_room = self.has_room_for(0) && self.blocks.has_reserve();
        has_room.then_some(()).ok_or(OutOfMemory)
    }

    /// Memory that is zero.
    #[inline]
    fn allocate(&mut self, bytes: usize) -> Result<*mut u8, OutOfMemory> {
        self.allocate_bytes(bytes, true)
    }

    #[inline]
    fn allocate_bytes(&mut self, bytes: usize, is_zeroed: bool) -> Result<*mut u8, OutOfMemory> {
        if bytes > MAX_SMALL {
            self.admit(bytes)?;
            return self
                .blocks
                .allocate_large(bytes, is_zeroed)
                .ok_or(OutOfMemory);
        }
        let class = vm_heap::class_of(bytes);
        self.refill(class)?;
        Ok(self.blocks.bump(class))
    }

    /// Frees a part of a table now if it is large. A small one waits for a collection.
    ///
    /// # Safety
    ///
    /// It has this size, and is not used again.
    unsafe fn discard<T>(&mut self, part: *mut T, bytes: usize) {
        if bytes > MAX_SMALL {
            // SAFETY: the caller's promise.
            unsafe { self.blocks.free_large(part.cast()) };
        }
    }

    /// The write barrier: notes that an object may now point to a young one.
    #[inline]
    pub fn touch(&mut self, object: Value) {
        // SAFETY: the object is live.
        let is_watched = unsafe {
            match object {
                Value::Table(table) => &mut (*table).is_watched,
                Value::Cell(cell) => &mut (*cell).is_watched,
                Value::Function(closure) => &mut (*closure).is_watched,
                Value::Thread(thread) => &mut (*thread).is_watched,
                Value::Userdata(userdata) => &mut (*userdata).is_watched,
                _ => return,
            }
        };
        if *is_watched {
            *is_watched = false;
            self.touched.push(object);
        }
    }

    /// As `touch`, after storing `value`.
    #[inline]
    pub fn touch_with(&mut self, object: Value, value: Value) {
        if value.address().is_some() {
            self.touch(object);
        }
    }

    pub fn touch_prototype(&mut self, mut prototype: Gc<Prototype>) {
        if std::mem::take(&mut prototype.is_watched) {
            self.touched_prototypes.push(prototype);
        }
    }

    #[inline]
    pub fn metamethod(&self, meta: Option<Gc<Table>>, event: Event) -> Option<Value> {
        let meta = meta.filter(|meta| meta.shape().events & event.bit() != 0)?;
        meta.get_field(self.event_keys[event as usize]).non_nil()
    }

    /// Sets the metatable of a table or a userdata.
    pub fn set_metatable(&mut self, object: Value, meta: Option<Gc<Table>>) {
        if let Some(mut table) = object.as_table() {
            table.meta = meta.map_or(std::ptr::null_mut(), Gc::raw);
        } else if let Some(mut userdata) = object.as_userdata() {
            userdata.meta = meta;
        }
        self.touch(object);
        if self.metamethod(meta, Event::Gc).is_some() && !swap_finalizer_flag(object, true) {
            self.finalizable.push(object);
        }
    }

    /// Queues every finalizer, as when the state is closed.
    pub fn finalize_all(&mut self) {
        self.finalizable.old = 0;
        self.to_finalize
            .extend(self.finalizable.all.drain(..).rev());
    }
}

fn swap_finalizer_flag(object: Value, has_finalizer: bool) -> bool {
    match (object.as_table(), object.as_userdata()) {
        (Some(mut table), _) => std::mem::replace(&mut table.has_finalizer, has_finalizer),
        (_, Some(mut userdata)) => std::mem::replace(&mut userdata.has_finalizer, has_finalizer),
        _ => true,
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: no object is used once the heap is gone.
        self.resources
            .all
            .drain(..)
            .for_each(|resource| unsafe { resource.free() });
    }
}
