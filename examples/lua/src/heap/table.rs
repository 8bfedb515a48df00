//! Tables. One has *items* for the keys from 1 up, *fields* for short strings, and *nodes* for the rest.
//!
//! A constructor's fields and items are in the table's own cell until they outgrow it. Removing a key
//! only makes its value `nil`, so a traversal can go on.

use std::slice;

use super::event::Event;
use super::nodes::{Key, Nodes};
use super::shape::{Origin, Shape};
use super::string::Str;
use super::value::{Gc, Value};
use super::{Heap, OutOfMemory};
use crate::number::float_to_int;
use vm_heap::MAX_SMALL;

/// The most items, fields or nodes.
pub const MAX_ROOM: usize = if usize::BITS > 32 { 1 << 27 } else { 1 << 25 };

// The values that follow it need that alignment, also where pointers have 32 bits.
#[repr(C, align(8))]
pub struct Table {
    /// Its shape's id, for caches.
    pub layout: u32,
    pub is_watched: bool,
    pub has_finalizer: bool,
    /// Only if its shape is shared. A private one has its own.
    pub field_room: u16,
    pub shape: *mut Shape,
    pub fields: *mut Value,
    pub items: *mut Value,
    pub item_room: u32,
    /// What its length last was. It is at most `item_room`.
    pub border: u32,
    pub meta: *mut Table,
    pub nodes: *mut Nodes,
}

#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    Nil,
    NaN,
    Memory,
}

impl From<OutOfMemory> for Refusal {
    fn from(_: OutOfMemory) -> Self {
        Self::Memory
    }
}

/// A float that an integer can hold is the same key as that integer.
#[inline]
fn normal(key: Value) -> Value {
    key.as_float()
        .and_then(float_to_int)
        .map_or(key, Value::Int)
}

impl Gc<Table> {
    #[inline]
    pub fn shape(self) -> Gc<Shape> {
        Gc::new(self.shape)
    }

    #[inline]
    pub fn metatable(self) -> Option<Self> {
        Gc::nullable(self.meta)
    }

    #[inline]
    pub fn node_part(self) -> Option<Gc<Nodes>> {
        Gc::nullable(self.nodes)
    }

    /// It lasts until the table gets a new key.
    #[inline]
    pub fn item_list<'a>(self) -> &'a mut [Value] {
        // SAFETY: there is room for so many, and new memory is `nil`.
        unsafe { slice::from_raw_parts_mut(self.items, self.item_room as usize) }
    }

    /// As for `item_list`.
    #[inline]
    pub fn field_list<'a>(self) -> &'a mut [Value] {
        // SAFETY: there is room for a value for each key.
        unsafe { slice::from_raw_parts_mut(self.fields, self.shape().count as usize) }
    }

    #[inline]
    pub(super) fn room_for_fields(self) -> usize {
        if self.shape().is_shared() {
            self.field_room.into()
        } else {
            self.shape().room as usize
        }
    }

    /// Whether its fields or its items, with room for so many, are an allocation of their own.
    #[inline]
    pub(super) fn is_apart(self, values: *mut Value, room: usize) -> bool {
        // SAFETY: a table is a live small object.
        room != 0
            && values.addr().wrapping_sub(self.raw().addr())
                >= unsafe { vm_heap::cell_bytes(self.raw()) }
    }

    #[inline]
    fn item_position(self, index: i64) -> Option<usize> {
        let position = index.wrapping_sub(1) as u64;
        (position < self.item_room.into()).then_some(position as usize)
    }

    #[inline]
    fn node_place<'a>(self, key: Key) -> Option<&'a mut Value> {
        let nodes = self.node_part()?;
        Some(&mut nodes.all()[nodes.find(key)?].value)
    }

    #[inline]
    fn int_place<'a>(self, index: i64) -> Option<&'a mut Value> {
        match self.item_position(index) {
            Some(position) => Some(&mut self.item_list()[position]),
            None => self.node_place(Key::int(index)),
        }
    }

    /// Where the key's value is, which may be `nil`.
    #[inline]
    pub fn place<'a>(self, key: Value) -> Option<&'a mut Value> {
        match normal(key) {
            Value::Int(index) => self.int_place(index),
            Value::Str(name) if Gc::new(name).is_short() => {
                Some(&mut self.field_list()[self.shape().find(Gc::new(name))?])
            }
            key => self.node_place(Key::new(key)),
        }
    }

    #[inline]
    pub fn get(self, key: Value) -> Value {
        self.place(key).map_or(Value::Nil, |value| *value)
    }

    #[inline]
    pub fn get_int(self, index: i64) -> Value {
        self.int_place(index).map_or(Value::Nil, |value| *value)
    }

    /// For a short string.
    #[inline]
    pub fn get_field(self, name: Gc<Str>) -> Value {
        self.shape()
            .find(name)
            .map_or(Value::Nil, |position| self.field_list()[position])
    }

    /// Whether no metamethod can interfere with these events.
    #[inline]
    pub fn lacks(self, events: u32) -> bool {
        self.metatable()
            .is_none_or(|meta| meta.shape().events & events == 0)
    }

    /// Whether indexing it, assigning to it and its length are all raw.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.lacks(Event::Index.bit() | Event::NewIndex.bit() | Event::Len.bit())
    }

    #[inline]
    pub fn set(self, heap: &mut Heap, key: Value, value: Value) -> Result<(), Refusal> {
        match self.place(key) {
            Some(place) => *place = value,
            None => self.insert(heap, key, value)?,
        }
        heap.touch_with(self.into(), value);
        Ok(())
    }

    #[inline]
    pub fn set_int(self, heap: &mut Heap, index: i64, value: Value) -> Result<(), Refusal> {
        self.set(heap, Value::Int(index), value)
    }

    pub fn set_named(
        self,
        heap: &mut Heap,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), OutOfMemory> {
        let (name, value) = (heap.string(name)?, value.into());
        match self.place(name.into()) {
            Some(place) => *place = value,
            None if value.is_nil() => {}
            None if name.is_short() => self.add_field(heap, name, value, Origin::Source)?,
            None => self.add_node(heap, Key::new(name.into()), value)?,
        }
        heap.touch_with(self.into(), value);
        Ok(())
    }

    /// Adds a key that has no place yet.
    pub fn insert(self, heap: &mut Heap, key: Value, value: Value) -> Result<(), Refusal> {
        match normal(key) {
            Value::Nil => return Err(Refusal::Nil),
            Value::Float(bits) if f64::from_bits(bits).is_nan() => return Err(Refusal::NaN),
            _ if value.is_nil() => {}
            Value::Str(name) if Gc::new(name).is_short() => {
                self.add_field(heap, Gc::new(name), value, Origin::Data)?
            }
            Value::Int(index) if index == i64::from(self.item_room) + 1 && self.is_dense() => {
                self.grow_items(heap, (self.item_room as usize * 2).max(4))?;
                self.item_list()[index as usize - 1] = value;
            }
            key => self.add_node(heap, Key::new(key), value)?,
        }
        Ok(())
    }

    fn is_dense(self) -> bool {
        let (items, half) = (self.item_list(), self.item_room as usize / 2);
        half < 2
            || items
                .iter()
                .filter(|item| !item.is_nil())
                .nth(half - 1)
                .is_some()
    }

    /// Adds a short string that has no place yet.
    pub fn add_field(
        mut self,
        heap: &mut Heap,
        name: Gc<Str>,
        value: Value,
        origin: Origin,
    ) -> Result<(), OutOfMemory> {
        let shape = self.shape();
        let child = if shape.is_shared() {
            heap.shared_child(shape, name, origin)
        } else {
            None
        };
        if let Some(child) = child {
            if child.count > self.field_room.into() {
                let room = child.count.next_power_of_two().max(4) as usize;
                let fields = heap.values(room)?;
                // SAFETY: the new memory is larger than the old.
                unsafe { fields.copy_from_nonoverlapping(self.fields, shape.count as usize) };
                (self.fields, self.field_room) = (fields, room as u16);
            }
            (self.shape, self.layout) = (child.raw(), child.layout());
        } else if value.is_nil() {
            return Ok(());
        } else {
            if shape.is_shared() || shape.count == shape.room {
                self.rebuild_fields(heap, 1)?;
            }
            self.shape().push(name);
        }
        if let Some(last) = self.field_list().last_mut() {
            *last = value;
        }
        heap.touch(self.into());
        Ok(())
    }

    /// Gives it a private shape of the keys that have values, with room for `more`.
    pub fn rebuild_fields(mut self, heap: &mut Heap, more: usize) -> Result<(), OutOfMemory> {
        let (old, old_fields, old_room) = (self.shape(), self.fields, self.room_for_fields());
        let live = || {
            old.key_list()
                .iter()
                .zip(&*self.field_list())
                .filter(|(_, value)| !value.is_nil())
        };
        let count = live().count();
        let room = (count + more.max(count / 4)).next_power_of_two().max(4);
        let fields = heap.values(room)?;
        let shape = heap.private_shape(room as u32)?;
        for (position, (&key, &value)) in live().enumerate() {
            shape.push(key);
            // SAFETY: there is room for more than these.
            unsafe { fields.add(position).write(value) };
        }
        (self.shape, self.layout, self.fields, self.field_room) =
            (shape.raw(), shape.layout(), fields, 0);
        if !old.is_shared() {
            // SAFETY: only this table had them.
            unsafe {
                heap.discard(old_fields, old_room * size_of::<Value>());
                heap.discard(old.raw(), old.size());
            }
        }
        heap.touch(self.into());
        Ok(())
    }

    /// Makes room for at least so many items.
    pub fn grow_items(mut self, heap: &mut Heap, room: usize) -> Result<(), OutOfMemory> {
        let old = self.item_room as usize;
        if room <= old {
            return Ok(());
        } else if old * size_of::<Value>() > MAX_SMALL {
            // SAFETY: only this table has the items, which are a large object.
            self.items = unsafe { heap.grow_values(self.items, old, room)? };
        } else {
            let items = heap.values(room)?;
            // SAFETY: the new memory is larger than the old.
            unsafe { items.copy_from_nonoverlapping(self.items, old) };
            self.items = items;
        }
        self.item_room = room as u32;
        for node in self.node_part().into_iter().flat_map(Gc::all) {
            if let Some(position) = node
                .key()
                .as_int()
                .and_then(|index| self.item_position(index))
                .filter(|&position| position >= old)
            {
                self.item_list()[position] = std::mem::replace(&mut node.value, Value::Nil);
            }
        }
        heap.touch(self.into());
        Ok(())
    }

    fn add_node(self, heap: &mut Heap, key: Key, value: Value) -> Result<(), OutOfMemory> {
        while !self
            .node_part()
            .is_some_and(|nodes| nodes.insert(key, value))
        {
            self.rehash(heap, key)?;
            if let Some(position) = key.as_int().and_then(|index| self.item_position(index)) {
                self.item_list()[position] = value;
                break;
            }
        }
        if key.value().address().is_some() || value.address().is_some() {
            heap.touch(self.into());
        }
        Ok(())
    }

    /// The room for items that leaves them more than half full, given the keys of the nodes.
    fn best_item_room(self, keys: impl Iterator<Item = Key>, count: usize) -> usize {
        let group_of = |index: usize| index.next_power_of_two().ilog2() as usize;
        let most = (2 * (self.item_room as usize + count)).min(MAX_ROOM) as i64;
        let mut groups = [0usize; 32];
        keys.filter_map(Key::as_int)
            .filter(|index| (1..=most).contains(index))
            .for_each(|index| groups[group_of(index as usize)] += 1);
        // Counting the items would make each rehash of a few other keys slow.
        if groups == [0; 32] {
            return self.item_room as usize;
        }
        (1..)
            .zip(&*self.item_list())
            .filter(|(_, item)| !item.is_nil())
            .for_each(|(index, _)| groups[group_of(index)] += 1);
        let (mut total, mut best) = (0, 0);
        for (group, count) in groups.into_iter().enumerate() {
            total += count;
            if count != 0 && total > (1 << group) / 2 {
                best = 1 << group;
            }
        }
        best
    }

    /// Makes room for one more key, among the nodes or the items.
    fn rehash(mut self, heap: &mut Heap, key: Key) -> Result<(), OutOfMemory> {
        let old = self.node_part();
        let live = || {
            old.into_iter()
                .flat_map(|nodes| &*nodes.all())
                .filter(|node| !node.value.is_nil())
        };
        let keys = || live().map(|node| node.key()).chain([key]);
        let room = self.best_item_room(keys(), keys().count());
        self.grow_items(heap, room)?;

        let (items, old_room) = (self.items, self.item_room as usize);
        let evicted = (room as i64 + 1..)
            .zip(&self.item_list()[room..])
            .filter(|(_, item)| !item.is_nil());
        let is_item = key
            .as_int()
            .is_some_and(|index| (1..=room as i64).contains(&index));
        let count = live().count() + evicted.clone().count() + usize::from(!is_item);
        // A table whose keys come and go needs some slack, or it would rehash at each one.
        let is_growing = old.is_none_or(|nodes| count > nodes.all().len());
        let nodes = (count != 0)
            .then(|| heap.nodes(if is_growing { count } else { count + count / 4 }))
            .transpose()?;
        let fewer_items = (room < old_room).then(|| heap.values(room)).transpose()?;
        if let Some(nodes) = nodes {
            live().for_each(|node| _ = nodes.insert(node.key(), node.value));
            evicted.for_each(|(index, &item)| _ = nodes.insert(Key::int(index), item));
        }
        self.nodes = nodes.map_or(std::ptr::null_mut(), Gc::raw);
        // SAFETY: only this table had the old parts, and the new items are fewer.
        unsafe {
            if let Some(fewer) = fewer_items {
                fewer.copy_from_nonoverlapping(items, room);
                (self.items, self.item_room, self.border) = (fewer, room as u32, 0);
                heap.discard(items, old_room * size_of::<Value>());
            }
            if let Some(old) = old {
                heap.discard(old.raw(), old.size());
            }
        }
        heap.touch(self.into());
        Ok(())
    }

    /// A border: what `rawlen` gives.
    pub fn length(mut self) -> i64 {
        let is_there = |table: Self, index: i64| index == 0 || !table.get_int(index).is_nil();
        let (room, last) = (i64::from(self.item_room), i64::from(self.border));
        let (mut low, mut high) = (0, room);
        if is_there(self, room) {
            (low, high) = (room, room + 1);
            while is_there(self, high) {
                if high == i64::MAX {
                    return high;
                }
                (low, high) = (high, high.saturating_mul(2));
            }
        } else {
            for guess in (last - 1..=last + 2).filter(|guess| (1..room).contains(guess)) {
                if !is_there(self, guess) {
                    high = guess;
                    break;
                }
                low = guess;
            }
        }
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            *(if is_there(self, middle) {
                &mut low
            } else {
                &mut high
            }) = middle;
        }
        self.border = low.min(room) as u32;
        low
    }

    /// Where a traversal goes on after a key. It counts as the table's `next_pair` does.
    pub fn cursor_after(self, key: Value) -> Option<usize> {
        let (items, nodes) = (self.item_room as usize, self.node_part());
        Some(match normal(key) {
            Value::Nil => 0,
            Value::Int(index) if self.item_position(index).is_some() => index as usize,
            Value::Str(name) if Gc::new(name).is_short() => {
                items
                    + nodes.map_or(0, |nodes| nodes.all().len())
                    + self.shape().find(Gc::new(name))?
                    + 1
            }
            key => items + nodes?.find_removed(Key::new(key))? + 1,
        })
    }

    /// The cursor at the end of a traversal.
    pub fn places(self) -> usize {
        self.item_list().len()
            + self.node_part().map_or(0, |nodes| nodes.all().len())
            + self.field_list().len()
    }

    /// The next key and value, and the cursor after them.
    pub fn next(self, cursor: usize) -> Option<(Value, Value, usize)> {
        let (items, nodes) = (
            self.item_list(),
            self.node_part().map_or(&[][..], |nodes| nodes.all()),
        );
        let (first_field, fields) = (items.len() + nodes.len(), self.field_list());
        if let Some(at) = (cursor..items.len()).find(|&at| !items[at].is_nil()) {
            return Some(((at + 1).into(), items[at], at + 1));
        } else if let Some(at) =
            (cursor.saturating_sub(items.len())..nodes.len()).find(|&at| !nodes[at].value.is_nil())
        {
            return Some((
                nodes[at].key().value(),
                nodes[at].value,
                items.len() + at + 1,
            ));
        }
        let at =
            (cursor.saturating_sub(first_field)..fields.len()).find(|&at| !fields[at].is_nil())?;
        Some((
            self.shape().key_list()[at].into(),
            fields[at],
            first_field + at + 1,
        ))
    }

    pub fn pairs(self) -> impl Iterator<Item = (Value, Value)> {
        std::iter::successors(self.next(0), move |last| self.next(last.2))
            .map(|(key, value, _)| (key, value))
    }
}

impl Heap {
    /// An empty table with room for so many items, and keys that are not strings.
    pub fn table(&mut self, items: usize, others: usize) -> Result<Gc<Table>, OutOfMemory> {
        let inside = if items <= 8 { items } else { 0 };
        let mut table = Gc::new(
            self.allocate(size_of::<Table>() + inside * size_of::<Value>())?
                .cast::<Table>(),
        );
        (table.shape, table.layout) = (self.shapes.empty.raw(), self.shapes.empty.layout());
        (table.fields, table.items, table.item_room) = (table.tail(), table.tail(), inside as u32);
        table.grow_items(self, items)?;
        table.border = items as u32;
        if others != 0 {
            table.nodes = self.nodes(others)?.raw();
        }
        Ok(table)
    }

    /// A table whose `border` is the number of the values, whatever they are.
    pub fn list(&mut self, values: &[Value]) -> Result<Gc<Table>, OutOfMemory> {
        let table = self.table(values.len(), 0)?;
        table.item_list().copy_from_slice(values);
        Ok(table)
    }

    fn values(&mut self, room: usize) -> Result<*mut Value, OutOfMemory> {
        match room {
            0 => Ok(std::ptr::dangling_mut()),
            1..=MAX_ROOM => Ok(self.allocate(room * size_of::<Value>())?.cast()),
            _ => Err(OutOfMemory),
        }
    }

    /// # Safety
    ///
    /// As for `Blocks::grow_large`.
    unsafe fn grow_values(
        &mut self,
        values: *mut Value,
        old: usize,
        room: usize,
    ) -> Result<*mut Value, OutOfMemory> {
        if room > MAX_ROOM {
            return Err(OutOfMemory);
        }
        self.admit((room - old) * size_of::<Value>())?;
        // SAFETY: the caller's promise.
        let grown = unsafe {
            self.blocks
                .grow_large(values.cast(), room * size_of::<Value>())
        };
        Ok(grown.ok_or(OutOfMemory)?.cast())
    }
}
