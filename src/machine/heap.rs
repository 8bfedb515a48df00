//! A store's structs and arrays. They never move, and are freed by marking.

use std::ptr::{self, NonNull};
use std::rc::Rc;

use vm_heap::{Blocks, MAX_SMALL, Run};

use super::gc_ref::{Array, LiveObject, Object, Shape};
use super::handles::Handles;
use crate::types::{self, Composite, Registry};

/// The default for all of a store's objects together.
const LIMIT: usize = 1 << 30;

/// The least that is allocated between collections, where the limit allows.
const LEAST_ALLOWANCE: usize = 1 << 20;

pub(crate) struct Heap {
    blocks: Blocks,
    /// By the id of their type.
    shapes: Vec<Option<Rc<Shape>>>,
    pub handles: Handles,
    collect_above: usize,
    pub limit: usize,
}

impl Heap {
    pub fn new() -> Self {
        Self {
            blocks: Blocks::new(),
            shapes: Vec::new(),
            handles: Handles::default(),
            collect_above: LEAST_ALLOWANCE,
            limit: LIMIT,
        }
    }

    /// The shape of the type with this id, which lives as long as the heap. It is null for a function's.
    pub fn shape(&mut self, id: u32, types: &Registry) -> *const Shape {
        let ty = types.get(id);
        if ty.composite == Composite::Func {
            return ptr::null();
        } else if let Some(Some(shape)) = self.shapes.get(id as usize) {
            return Rc::as_ptr(shape);
        }
        let mut supertypes = Vec::new();
        if let Some(types::Heap::Defined(parent)) = ty.supertype {
            let parent = self.shape(parent, types);
            // SAFETY: an object's supertype has a shape too.
            supertypes.extend(unsafe { &(*parent).supertypes }.iter().chain([&parent]));
        }
        let run = self.run((ty.object_bytes() as usize).min(MAX_SMALL));
        // SAFETY: it is one of the runs of `blocks`. The first row to use it will see to the reserve.
        unsafe { (*run).is_due = true };
        let shape = Rc::new(Shape::new(id, ty, supertypes, run));
        if self.shapes.len() <= id as usize {
            self.shapes.resize(id as usize + 1, None);
        }
        Rc::as_ptr(self.shapes[id as usize].insert(shape))
    }

    fn run(&self, bytes: usize) -> *mut Run {
        self.blocks
            .runs()
            .wrapping_add(vm_heap::class_of(bytes).into())
    }

    /// A cell of zeros, from the reserve if need be. Its run is then due, as it is when it is time to collect.
    #[inline]
    pub fn take_cell(&mut self, bytes: usize) -> *mut u8 {
        let class = vm_heap::class_of(bytes);
        if !self.blocks.has_room(class) {
            self.blocks.refill(class).expect("there is a reserve");
            if self.should_collect(0) || !self.blocks.has_reserve() {
                // SAFETY: it is one of the runs of `blocks`.
                unsafe { (*self.run(bytes)).is_due = true };
            }
        }
        self.blocks.bump(class)
    }

    /// Whether an object of this size can be made without another look at the heap.
    #[inline]
    pub fn has_cell(&mut self, bytes: usize) -> bool {
        bytes <= MAX_SMALL && self.blocks.has_room(vm_heap::class_of(bytes))
    }

    pub fn has_reserve(&mut self) -> bool {
        self.blocks.has_reserve()
    }

    /// An object of zeros, unless the system has no memory for it. A small one needs `has_cell` or `has_reserve`.
    #[inline]
    pub fn add(&mut self, shape: *const Shape, len: u32) -> Option<LiveObject> {
        // SAFETY: shapes live as long as the heap, and the memory is new, aligned and large enough.
        unsafe {
            let object = match (*shape).object_bytes(len) {
                bytes @ ..=MAX_SMALL => self.take_cell(bytes),
                bytes => self.blocks.allocate_large(bytes, true)?,
            };
            (*object.cast::<Object>()).shape = shape;
            if (*shape).is_array() {
                (*object.cast::<Array>()).len = len;
            }
            NonNull::new(object).map(LiveObject)
        }
    }

    pub fn bytes(&self) -> usize {
        self.blocks.old_bytes + self.blocks.young_bytes + self.handles.bytes()
    }

    pub fn should_collect(&self, wanted: usize) -> bool {
        self.bytes().saturating_add(wanted) > self.collect_above.min(self.limit)
    }

    /// After a collection: whether so little would be free that there would be little but collections.
    pub fn is_full(&self, wanted: usize) -> bool {
        self.bytes().saturating_add(wanted) > self.limit - self.limit / 8
    }

    pub fn clear_marks(&mut self) {
        self.blocks.clear_marks();
    }

    /// Keeps an object through the next sweep, and tells whether it was not marked yet.
    #[inline]
    pub fn mark(&mut self, object: LiveObject) -> bool {
        // SAFETY: it is live, and was allocated with this size.
        unsafe { self.blocks.mark(object.0.as_ptr(), object.bytes()) }
    }

    /// Frees what is not marked. The next collection waits until allocations have paid for this one,
    /// which looked at `words` outside the heap.
    pub fn sweep(&mut self, words: usize) {
        self.handles.retain(|reference| {
            // SAFETY: a handle's object was live at the last sweep, and nothing has been freed since.
            let object = unsafe { reference.as_object() };
            // SAFETY: the same.
            object.is_some_and(|object| unsafe {
                vm_heap::is_marked(object.0.as_ptr(), object.bytes())
            })
        });
        self.blocks.reclaim();
        let allowance = (self.bytes() + 4 * words)
            .saturating_mul(2)
            .max(LEAST_ALLOWANCE);
        self.collect_above = self.bytes().saturating_add(allowance);
        self.blocks.trim(allowance);
    }
}
