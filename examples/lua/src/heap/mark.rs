//! Marking. The runtime supplies the roots, and what is on the stacks of threads.

use std::mem;

use super::object::{Closure, Prototype, Resource, Thread};
use super::string::Str;
use super::table::Table;
use super::value::{Gc, Value};
use super::weak::Weakness;
use super::{Heap, swap_finalizer_flag};

#[derive(Default)]
pub struct Marker {
    /// Marked objects whose contents are yet to be.
    tables: Vec<Gc<Table>>,
    others: Vec<Value>,
    prototypes: Vec<Gc<Prototype>>,
    stacks: Vec<Gc<Thread>>,
    pub(super) weak: Vec<(Gc<Table>, Weakness)>,
    is_major: bool,
    allocated: usize,
    /// What a minor collection has looked at that is not young.
    root_bytes: usize,
}

/// Whether a value is marked, or needs no mark.
#[inline]
pub(super) fn is_live(value: Value) -> bool {
    // SAFETY: no memory is used again until the collection is over.
    unsafe {
        match value {
            Value::Str(text) => vm_heap::is_marked(text, Gc::new(text).size()),
            Value::Table(table) => vm_heap::is_marked(table, 0),
            Value::Function(closure) => vm_heap::is_marked(closure, 0),
            Value::Userdata(userdata) => (*userdata).is_marked,
            Value::Thread(thread) => (*thread).is_marked,
            _ => true,
        }
    }
}

impl Heap {
    pub fn wants_major(&self) -> bool {
        self.pace.wants_major(self.old_bytes())
    }

    /// Starts a collection, with the roots that the heap knows.
    pub fn begin_collection(&mut self, is_major: bool) {
        (
            self.marker.is_major,
            self.marker.allocated,
            self.marker.root_bytes,
        ) = (is_major, self.young_bytes(), 0);
        if is_major {
            self.blocks.clear_marks();
            self.resources
                .all
                .iter_mut()
                .for_each(|resource| *resource.mark_mut() = false);
            (
                self.resources.old,
                self.pinned.old,
                self.finalizable.old,
                self.old_resource_bytes,
            ) = (0, 0, 0, 0);
            self.touched.clear();
            self.touched_prototypes.clear();
        }
        for object in self.touched.drain(..) {
            match object.as_table() {
                Some(table) => {
                    let nodes = table.node_part().map_or(0, |nodes| nodes.size());
                    self.marker.root_bytes +=
                        size_of_val(table.item_list()) + size_of_val(table.field_list()) + nodes;
                    self.marker.tables.push(table);
                }
                None => self.marker.others.push(object),
            }
        }
        self.marker.prototypes.append(&mut self.touched_prototypes);
        for position in
            mem::replace(&mut self.pinned.old, self.pinned.all.len())..self.pinned.all.len()
        {
            self.mark_string(self.pinned.all[position]);
        }
        self.mark_queue();
    }

    fn mark_queue(&mut self) {
        (0..self.to_finalize.len()).for_each(|position| self.mark(self.to_finalize[position]));
    }

    pub fn mark_root(&mut self, value: Value) {
        // Finding a root in a frame takes several times as long as marking it.
        self.marker.root_bytes += 4 * size_of::<Value>();
        self.mark(value);
    }

    #[inline]
    pub(super) fn mark_string(&mut self, text: Gc<Str>) {
        // SAFETY: a string that can be reached is live.
        unsafe { self.blocks.mark(text.raw(), text.size()) };
    }

    #[inline(always)]
    pub(super) fn mark(&mut self, value: Value) {
        if value.address().is_some() {
            self.mark_object(value);
        }
    }

    #[inline]
    fn mark_object(&mut self, value: Value) {
        // SAFETY: an object that can be reached is live.
        let is_new = unsafe {
            match value {
                Value::Table(table) => return self.mark_table(Gc::new(table)),
                Value::Str(text) => return self.mark_string(Gc::new(text)),
                Value::Function(closure) => self.blocks.mark(closure, 0),
                Value::Cell(cell) => self.blocks.mark(cell, 0),
                Value::Userdata(userdata) => !mem::replace(&mut (*userdata).is_marked, true),
                Value::Thread(thread) => !mem::replace(&mut (*thread).is_marked, true),
                _ => false,
            }
        };
        if is_new {
            self.marker.others.push(value);
        }
    }

    #[inline]
    fn mark_table(&mut self, table: Gc<Table>) {
        // SAFETY: a table that can be reached is live.
        if unsafe { self.blocks.mark(table.raw(), 0) } {
            self.marker.tables.push(table);
        }
    }

    #[inline]
    pub fn mark_prototype(&mut self, mut prototype: Gc<Prototype>) {
        if !prototype.is_marked {
            prototype.is_marked = true;
            self.marker.prototypes.push(prototype);
        }
    }

    /// Marks all that marked objects reach, and gives a thread whose stack is yet to be marked.
    pub fn propagate(&mut self) -> Option<Gc<Thread>> {
        loop {
            if let Some(table) = self.marker.tables.pop() {
                self.trace_table(table);
            } else if let Some(object) = self.marker.others.pop() {
                self.trace(object);
            } else if let Some(prototype) = self.marker.prototypes.pop() {
                self.trace_prototype(prototype);
            } else {
                return self.marker.stacks.pop();
            }
        }
    }

    #[inline]
    fn trace_table(&mut self, mut table: Gc<Table>) {
        table.is_watched = true;
        let shape = table.shape();
        // SAFETY: these are the parts of a live table, with the sizes that they were allocated with.
        unsafe {
            for (values, room) in [
                (table.fields, table.room_for_fields()),
                (table.items, table.item_room as usize),
            ] {
                if table.is_apart(values, room) {
                    self.blocks.mark(values, room * size_of::<Value>());
                }
            }
            if let Some(nodes) = table.node_part() {
                self.blocks.mark(nodes.raw(), nodes.size());
            }
            if !shape.is_shared() {
                self.blocks.mark(shape.raw(), shape.size());
                shape
                    .key_list()
                    .iter()
                    .for_each(|key| _ = self.blocks.mark(key.raw(), 0));
            }
        }
        if let Some(meta) = table.metatable() {
            self.mark_table(meta);
            if let Some(weakness) = self.weakness(meta) {
                return self.trace_weak(table, weakness);
            }
        }
        table
            .field_list()
            .iter()
            .for_each(|&value| self.mark(value));
        table.item_list().iter().for_each(|&value| self.mark(value));
        for node in table.node_part().into_iter().flat_map(Gc::all) {
            if node.value.is_nil() {
                node.release_key();
            } else {
                self.mark(node.key().value());
                self.mark(node.value);
            }
        }
    }

    fn trace(&mut self, object: Value) {
        if let Some(mut cell) = object.as_cell() {
            cell.is_watched = true;
            self.mark(cell.value);
        } else if let Some(closure) = object.as_function() {
            self.trace_closure(closure);
        } else if let Some(mut userdata) = object.as_userdata() {
            userdata.is_watched = true;
            self.mark(userdata.meta.into());
            self.mark(userdata.user_value.into());
        } else if let Some(mut thread) = object.as_thread() {
            thread.is_watched = true;
            let own = [
                thread.handler,
                thread.value,
                Gc::nullable(thread.parent).into(),
            ];
            own.iter()
                .chain(&thread.closers)
                .for_each(|&value| self.mark(value));
            self.marker.stacks.push(thread);
        }
    }

    fn trace_closure(&mut self, mut closure: Gc<Closure>) {
        closure.is_watched = true;
        self.mark_prototype(closure.prototype());
        closure
            .cells()
            .iter()
            .for_each(|&cell| self.mark(cell.into()));
    }

    fn trace_prototype(&mut self, mut prototype: Gc<Prototype>) {
        prototype.is_watched = true;
        prototype
            .children
            .iter()
            .for_each(|&child| self.mark_prototype(child));
        prototype
            .versions
            .iter()
            .flat_map(|version| &version.strings)
            .for_each(|&text| self.mark_string(text));
    }

    /// Queues the finalizers of the dead objects, which then live on.
    pub fn resurrect(&mut self) {
        let dead = self.finalizable.take_dead(|object| !is_live(*object));
        dead.iter()
            .for_each(|&object| _ = swap_finalizer_flag(object, false));
        self.to_finalize.extend(dead.into_iter().rev());
        self.mark_queue();
    }

    /// Frees what is not marked, but for the resources, which the caller must free.
    pub fn end_collection(&mut self) -> Vec<Resource> {
        let Marker {
            is_major,
            allocated,
            root_bytes,
            ..
        } = self.marker;
        self.marker.weak.clear();
        self.interner.forget_dead(is_major);
        self.blocks.reclaim();
        let first_young = self.resources.old;
        let dead = self.resources.take_dead(|resource| !*resource.mark_mut());
        self.old_resource_bytes += self.resources.all[first_young..]
            .iter()
            .map(|resource| resource.size())
            .sum::<usize>();
        self.young_resource_bytes = 0;
        if is_major {
            let resources = self.resources.all.iter();
            let code = resources.filter(|resource| matches!(resource, Resource::Prototype(_)));
            self.pace.code = code.map(|resource| resource.size()).sum();
        }
        self.pace
            .note_collection(is_major, allocated, self.old_bytes(), root_bytes);
        if is_major {
            self.blocks
                .trim(self.blocks.old_bytes + 8 * self.pace.nursery());
        }
        dead
    }
}
