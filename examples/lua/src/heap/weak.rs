//! Weak tables and ephemerons.

use super::Heap;
use super::event::Event;
use super::mark::is_live;
use super::table::Table;
use super::value::{Gc, Value};

#[derive(Clone, Copy)]
pub struct Weakness {
    keys: bool,
    values: bool,
}

impl Heap {
    #[inline]
    pub(super) fn weakness(&self, meta: Gc<Table>) -> Option<Weakness> {
        let mode = self
            .metamethod(Some(meta), Event::Mode)?
            .as_string()?
            .bytes();
        let (keys, values) = (mode.contains(&b'k'), mode.contains(&b'v'));
        (keys || values).then_some(Weakness { keys, values })
    }

    /// A string is a value, so no table holds one weakly.
    fn mark_unless(&mut self, is_weak: bool, value: Value) {
        if !is_weak || matches!(value, Value::Str(_)) {
            self.mark(value);
        }
    }

    pub(super) fn trace_weak(&mut self, table: Gc<Table>, weakness: Weakness) {
        for &value in table.field_list().iter().chain(&*table.item_list()) {
            self.mark_unless(weakness.values, value);
        }
        for node in table.node_part().into_iter().flat_map(Gc::all) {
            if node.value.is_nil() {
                node.release_key();
            } else if weakness.keys && weakness.values {
                // A key that is a string is marked once its value is known to stay.
                self.mark_unless(true, node.value);
            } else {
                self.mark_unless(weakness.keys, node.key().value());
                self.mark_unless(weakness.values || !is_live(node.key().value()), node.value);
            }
        }
        self.marker.weak.push((table, weakness));
    }

    /// Marks the values whose weak keys have been marked since, and tells whether there were any.
    pub fn mark_ephemerons(&mut self) -> bool {
        let mut has_marked = false;
        for position in 0..self.marker.weak.len() {
            let (table, weakness) = self.marker.weak[position];
            for node in table
                .node_part()
                .filter(|_| !weakness.values)
                .into_iter()
                .flat_map(Gc::all)
            {
                if !is_live(node.value) && is_live(node.key().value()) {
                    self.mark(node.value);
                    has_marked = true;
                }
            }
        }
        has_marked
    }

    /// Removes the entries whose weak values are dead, and if `with_keys`, those whose weak keys are.
    pub fn clear_weak(&mut self, with_keys: bool) {
        for position in 0..self.marker.weak.len() {
            let (table, weakness) = self.marker.weak[position];
            if weakness.values {
                let values = table.field_list().iter_mut().chain(table.item_list());
                values
                    .filter(|value| !is_live(**value))
                    .for_each(|value| *value = Value::Nil);
            }
            for node in table.node_part().into_iter().flat_map(Gc::all) {
                let has_lost_value = weakness.values && !is_live(node.value);
                if !has_lost_value {
                    self.mark_unless(true, node.key().value());
                }
                if has_lost_value || with_keys && !is_live(node.key().value()) {
                    node.value = Value::Nil;
                    node.release_key();
                }
            }
        }
    }
}
