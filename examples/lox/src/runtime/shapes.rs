//! Hidden classes. Instances of one class that were given the same fields in the same order have
//! the same shape, so a shape settles what every property name means.
//!
//! A class's shapes are a tree: each adds one field to its parent. Instances and caches hold a
//! shape by its number, and [`Shapes::sweep`] frees numbers to be used again.

use std::hash::BuildHasher;
use std::{iter, mem, ptr};

use hashbrown::{DefaultHashBuilder, HashTable};

use super::Name;
use super::heap::Heap;
use super::object::Class;
use super::quota::{Quota, Refusal};
use super::trie::Trie;
use super::value::Value;

/// A shape with a multiple of this many fields has an index, so no search visits more parents.
const INDEX_INTERVAL: u32 = 32;

/// Fewer shapes than this are not worth a sweep, after which every cache has to be filled again.
const MIN_SWEEP: usize = 1 << 14;

/// No instance has this shape, so a cache that is all zeros matches none.
const NO_SHAPE: u32 = 0;

#[derive(Clone, Copy)]
pub struct Shape {
    /// It dangles once the class has died, but then nothing has the shape.
    pub class: *mut Class,
    /// The slot of every field, or empty between intervals.
    pub index: Trie,
    pub field_count: u32,
    /// The shape without the last field. In a free shape, the next free one.
    parent: u32,
    last_field: Name,
    /// The collector has found an instance or a class that has it.
    pub is_marked: bool,
}

impl Shape {
    fn empty(class: *mut Class) -> Self {
        Self {
            class,
            index: Trie::EMPTY,
            field_count: 0,
            parent: NO_SHAPE,
            last_field: 0,
            is_marked: false,
        }
    }

    fn key(&self) -> (u32, Name) {
        (self.parent, self.last_field)
    }
}

pub enum Property {
    Field { slot: u32 },
    Method(Value),
}

pub struct Shapes {
    pub all: Vec<Shape>,
    /// Every shape that has a field, by its key.
    transitions: HashTable<u32>,
    hasher: DefaultHashBuilder,
    first_free: u32,
    /// How many are not free, and how many call for a sweep.
    count: usize,
    sweep_at: usize,
}

impl Shapes {
    pub fn new(quota: &mut Quota) -> Self {
        let shapes = Self {
            all: vec![Shape::empty(ptr::null_mut())],
            transitions: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            first_free: NO_SHAPE,
            count: 1,
            sweep_at: MIN_SWEEP,
        };
        quota.held += shapes.bytes();
        shapes
    }

    fn bytes(&self) -> usize {
        self.all.capacity() * size_of::<Shape>() + self.transitions.allocation_size()
    }

    #[inline]
    pub fn get(&self, shape: u32) -> &Shape {
        &self.all[shape as usize]
    }

    /// Makes the shape of a class's instances that have no field.
    pub fn add_root(&mut self, heap: &mut Heap, class: *mut Class) -> Result<u32, Refusal> {
        self.add(heap, Shape::empty(class))
    }

    /// A field hides a method of its name.
    ///
    /// # Safety
    ///
    /// A live instance or class has the shape.
    pub unsafe fn property(&self, shape: u32, name: Name) -> Option<Property> {
        // SAFETY: then its class is live.
        let method = || unsafe { (*self.get(shape).class).methods.get(name) };
        let field = self.slot(shape, name).map(|slot| Property::Field { slot });
        field.or_else(|| method().map(Property::Method))
    }

    pub fn slot(&self, shape: u32, name: Name) -> Option<u32> {
        let mut shape = self.get(shape);
        while !shape.field_count.is_multiple_of(INDEX_INTERVAL) {
            if shape.last_field == name {
                return Some(shape.field_count - 1);
            }
            shape = self.get(shape.parent);
        }
        // SAFETY: every index is a root.
        let slot = unsafe { shape.index.get(name) }?;
        slot.as_number().map(|slot| slot as u32)
    }

    /// In the order of their slots.
    pub fn field_names(&self, shape: u32) -> Vec<Name> {
        let shapes =
            std::iter::successors(Some(self.get(shape)), |shape| Some(self.get(shape.parent)));
        let mut names: Vec<_> = shapes
            .take_while(|shape| shape.field_count != 0)
            .map(|shape| shape.last_field)
            .collect();
        names.reverse();
        names
    }

    /// The shape that adds a field to `parent`, which must not have it.
    pub fn extend(&mut self, heap: &mut Heap, parent: u32, name: Name) -> Result<u32, Refusal> {
        let hash = self.hasher.hash_one((parent, name));
        let is_wanted = |&shape: &u32| self.get(shape).key() == (parent, name);
        if let Some(&known) = self.transitions.find(hash, is_wanted) {
            return Ok(known);
        }
        let mut shape = Shape {
            field_count: self.get(parent).field_count + 1,
            parent,
            last_field: name,
            ..Shape::empty(self.get(parent).class)
        };
        if shape.field_count.is_multiple_of(INDEX_INTERVAL) {
            shape.index = self.build_index(heap, &shape)?;
        }
        let number = self.add(heap, shape)?;
        self.add_transition(number);
        Ok(number)
    }

    /// Adds the last interval of fields to the index before it.
    fn build_index(&self, heap: &mut Heap, shape: &Shape) -> Result<Trie, Refusal> {
        let mut line = iter::successors(Some(shape), |shape| Some(self.get(shape.parent)));
        let mut newest = line.clone().take(INDEX_INTERVAL as usize);
        let before = line
            .nth(INDEX_INTERVAL as usize)
            .expect("the line is endless");
        newest.try_fold(before.index, |index, shape| {
            let slot = Value::number(f64::from(shape.field_count - 1));
            // SAFETY: every index is a root, and nothing collects here.
            unsafe { index.with(heap, shape.last_field, slot) }
        })
    }

    fn add(&mut self, heap: &mut Heap, shape: Shape) -> Result<u32, Refusal> {
        let is_full = self.first_free == NO_SHAPE && self.all.len() == self.all.capacity();
        if is_full || self.transitions.len() == self.transitions.capacity() {
            let before = self.bytes();
            let outcome = self.grow(&mut heap.quota, is_full);
            heap.quota.held += self.bytes() - before;
            outcome?;
        }
        heap.charge(size_of::<Shape>());
        self.count += 1;
        let mut number = self.first_free;
        if number == NO_SHAPE {
            number = self.all.len() as u32;
            self.all.push(shape);
        } else {
            self.first_free = self.get(number).parent;
            self.all[number as usize] = shape;
        }
        Ok(number)
    }

    /// Makes room for one more shape and its transition.
    #[cold]
    fn grow(&mut self, quota: &mut Quota, is_full: bool) -> Result<(), Refusal> {
        let Self {
            all,
            transitions,
            hasher,
            ..
        } = self;
        let more = if is_full { all.len().div_ceil(4) } else { 0 };
        u32::try_from(all.len() + more).map_err(|_| Refusal::System)?;
        // A hash table doubles, and holds its old buckets meanwhile.
        let is_crowded = transitions.len() == transitions.capacity();
        let buckets = if is_crowded {
            2 * transitions.allocation_size()
        } else {
            0
        };
        quota.admit(more * size_of::<Shape>() + buckets)?;
        all.try_reserve_exact(more)?;
        Ok(transitions.try_reserve(1, |&shape| hasher.hash_one(all[shape as usize].key()))?)
    }

    /// The table has room for it.
    fn add_transition(&mut self, shape: u32) {
        let hash = |&shape: &u32| self.hasher.hash_one(self.all[shape as usize].key());
        self.transitions.insert_unique(hash(&shape), shape, hash);
    }

    pub fn wants_sweep(&self) -> bool {
        self.count >= self.sweep_at
    }

    /// Frees the shapes that are neither marked nor above a marked one, and says whether there were
    /// any. Their numbers will be used again, so then the caller has to empty every cache.
    pub fn sweep(&mut self, quota: &mut Quota) -> bool {
        let before = self.bytes();
        self.mark_ancestors();
        let last = self.all.iter().rposition(|shape| shape.is_marked);
        self.all.truncate(last.unwrap_or(0) + 1);
        let live = self.all.iter().filter(|shape| shape.is_marked).count();
        self.sweep_at = live + live.max(MIN_SWEEP);
        self.clear_tables(self.sweep_at);
        self.first_free = NO_SHAPE;
        // The lowest numbers are used first, so that a later sweep can shorten the list.
        for number in (1..self.all.len() as u32).rev() {
            let shape = &mut self.all[number as usize];
            if !shape.is_marked {
                (shape.index, shape.parent) = (Trie::EMPTY, self.first_free);
                self.first_free = number;
            } else if shape.field_count > 0 {
                self.add_transition(number);
            }
        }
        quota.held -= before - self.bytes();
        mem::replace(&mut self.count, live) > live
    }

    fn mark_ancestors(&mut self) {
        self.all[NO_SHAPE as usize].is_marked = true;
        for number in 0..self.all.len() {
            let mut shape = self.all[number];
            while shape.is_marked && !self.get(shape.parent).is_marked {
                self.all[shape.parent as usize].is_marked = true;
                shape = *self.get(shape.parent);
            }
        }
    }

    /// Empties the transitions, and gives back room that is far more than `needed` shapes take.
    fn clear_tables(&mut self, needed: usize) {
        self.transitions.clear();
        if self.all.capacity() / 4 > needed {
            self.all.shrink_to(needed);
        }
        let mut smaller = HashTable::new();
        if self.transitions.capacity() / 4 > needed && smaller.try_reserve(needed, |_| 0).is_ok() {
            self.transitions = smaller;
        }
    }
}
