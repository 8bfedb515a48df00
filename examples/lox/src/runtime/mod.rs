//! The host: the heap, the globals, and all that the table does not do inline.

pub mod caches;
mod collector;
pub mod heap;
mod host;
mod inspect;
pub mod object;
mod print;
pub mod quota;
mod shapes;
pub mod text;
mod trie;
pub mod value;

use std::alloc::{self, Layout};
use std::io::{self, Write};
use std::time::Instant;

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;

use caches::{Cache, Caches};
use heap::{Heap, Run};
use shapes::Shapes;
use value::Value;

/// An identifier, as an index into the runtime's names.
pub type Name = u32;

type Native = fn(&Runtime, arguments: &[Value]) -> Value;

const NATIVES: [(&str, Native); 1] = [("clock", |runtime, _| {
    Value::number(
        runtime
            .start
            .map_or(f64::NAN, |start| start.elapsed().as_secs_f64()),
    )
})];

/// A global variable. It never moves, so instructions hold its address.
#[repr(C)]
pub struct Global {
    /// `ABSENT` until it is defined.
    pub value: Value,
    name: Name,
}

pub struct Runtime {
    /// Parts of `heap` and `caches` that the table reaches without a call.
    pub runs: *mut Run,
    pub spilled: *mut Cache,
    /// How often the caches have been emptied.
    pub epoch: u64,
    pub collections: u64,
    heap: Heap,
    caches: Caches,
    shapes: Shapes,
    /// The last collection was for an allocation that had been refused.
    was_refused: bool,
    names: IndexSet<Box<str>, DefaultHashBuilder>,
    globals: HashMap<Name, *mut Global>,
    /// Code holds these, and code is never freed.
    literals: HashMap<Box<str>, Value>,
    output: Box<dyn Write>,
    /// Absent on a target that has no clock.
    start: Option<Instant>,
}

impl Runtime {
    pub fn new(gc_stress: bool, output: Box<dyn Write>) -> Self {
        let (mut heap, caches) = (Heap::new(gc_stress), Caches::new());
        let mut runtime = Self {
            runs: heap.runs(),
            spilled: caches.spilled(),
            epoch: 0,
            collections: 0,
            shapes: Shapes::new(&mut heap.quota),
            heap,
            caches,
            was_refused: false,
            names: IndexSet::default(),
            globals: HashMap::new(),
            literals: HashMap::new(),
            output,
            start: cfg!(not(all(target_family = "wasm", target_os = "unknown"))).then(Instant::now),
        };
        for (index, (name, _)) in (0..).zip(NATIVES) {
            // SAFETY: a global lives as long as the runtime.
            unsafe { (*runtime.global(name)).value = Value::native(index) };
        }
        runtime
    }

    pub fn name(&mut self, text: &str) -> Name {
        let known = self.names.get_index_of(text);
        known.unwrap_or_else(|| self.names.insert_full(text.into()).0) as Name
    }

    fn spelling(&self, name: Name) -> &str {
        &self.names[name as usize]
    }

    pub fn global(&mut self, text: &str) -> *mut Global {
        let (name, value) = (self.name(text), Value::ABSENT);
        let create = || Box::into_raw(Box::new(Global { value, name }));
        *self.globals.entry(name).or_insert_with(create)
    }

    /// A string that is never collected. `text` is at most [`text::MAX_LEN`] long.
    pub fn literal(&mut self, text: &str) -> Value {
        if let Some(&value) = self.literals.get(text) {
            return value;
        }
        // Like the rest of the code it is never refused, so that an entry which frees a full heap
        // can be compiled.
        self.heap.quota.is_waived = true;
        let value = text::new(&mut self.heap, text.as_bytes());
        self.heap.quota.is_waived = false;
        let value = value.unwrap_or_else(|_| alloc::handle_alloc_error(Layout::for_value(text)));
        self.literals.insert(text.into(), value);
        value
    }

    /// A number for one instruction that uses the property `text`.
    pub fn site(&mut self, text: &str) -> u32 {
        let name = self.name(text);
        self.caches.add_site(name)
    }

    pub fn set_heap_limit(&mut self, bytes: usize) {
        self.heap.quota.limit = bytes;
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        for &global in self.globals.values() {
            // SAFETY: it came from a box, and no code runs without its runtime.
            drop(unsafe { Box::from_raw(global) });
        }
    }
}
