//! A precise mark-and-sweep collector. The engines list the values in their frames.

use std::slice;

use vm_core::{HostContext, Word};

use super::Runtime;
use super::heap::Mark;
use super::object::{BoundMethod, Class, Closure, Instance, Upvalue, after};
use super::quota::{Refusal, try_push};
use super::shapes::Shapes;
use super::text::{Kind, Prefix, Rope, Text};
use super::trie::Trie;
use super::value::{self, Value};
use crate::error::RuntimeError;
use crate::machine::Lox;

/// Runs `attempt`, which allocates, after a collection if one is due. If it is refused, it runs
/// once more after a thorough one.
///
/// So all that `attempt` needs must be reachable from the instruction's inputs, and it must leave
/// nothing half done when it fails. The heap itself never collects.
#[inline(always)]
pub fn allocating<T>(
    cx: &mut HostContext<'_, Lox>,
    attempt: impl Fn(&mut Runtime) -> Result<T, Refusal>,
) -> Result<T, RuntimeError> {
    let runtime = cx.host_mut();
    if runtime.heap.wants_collection() {
        return collect_and_try(cx, None, attempt);
    }
    attempt(runtime).or_else(|refusal| collect_and_try(cx, Some(refusal), attempt))
}

#[cold]
#[inline(never)]
fn collect_and_try<T>(
    cx: &mut HostContext<'_, Lox>,
    refusal: Option<Refusal>,
    attempt: impl Fn(&mut Runtime) -> Result<T, Refusal>,
) -> Result<T, RuntimeError> {
    make_room(cx, refusal)?;
    attempt(cx.host_mut()).or_else(|latest| match refusal {
        None => collect_and_try(cx, Some(latest), attempt),
        Some(_) => Err(cx.host_mut().out_of_memory(latest)),
    })
}

/// Close to the limit each collection frees less than the last. A program that allocates under one
/// part in this many of its live data between two refusals fails, where it would otherwise crawl.
const MAX_WORK_PER_BYTE: usize = 8;

#[cold]
fn make_room(cx: &mut HostContext<'_, Lox>, refusal: Option<Refusal>) -> Result<(), RuntimeError> {
    let allocated = cx.host().heap.allocated();
    let live = collect(cx, refusal.is_some());
    let runtime = cx.host_mut();
    let was_refused = std::mem::replace(&mut runtime.was_refused, refusal.is_some());
    match (live, refusal) {
        (Err(refusal), _) => Err(runtime.out_of_memory(refusal)),
        (Ok(live), Some(refusal)) if was_refused && allocated < live / MAX_WORK_PER_BYTE => {
            Err(runtime.out_of_memory(refusal))
        }
        _ => Ok(()),
    }
}

impl Runtime {
    #[cold]
    fn out_of_memory(&mut self, refusal: Refusal) -> RuntimeError {
        // The session's next entry may let go of its data, and then deserves a fresh try.
        self.was_refused = false;
        match refusal {
            Refusal::Limit => RuntimeError::HeapLimit(self.heap.quota.limit),
            Refusal::System => RuntimeError::OutOfMemory,
        }
    }
}

/// Gives the bytes that survive. A thorough collection keeps nothing for later use.
fn collect(cx: &mut HostContext<'_, Lox>, is_thorough: bool) -> Result<usize, Refusal> {
    cx.host_mut().heap.clear_marks();
    let mut marker = Marker {
        pending: Vec::new(),
        outcome: Ok(()),
    };
    let mut roots = 0;
    let mut root = |value| {
        roots += size_of::<Value>();
        // SAFETY: roots are live.
        unsafe { marker.reach(&[value]) }
    };
    cx.roots(|_, _, bits| root(Value::from_bits(bits)));
    let runtime = cx.host_mut();
    for &global in runtime.globals.values() {
        // SAFETY: a global lives as long as the runtime.
        root(unsafe { (*global).value });
    }
    runtime.literals.values().copied().for_each(root);
    let Runtime {
        epoch,
        heap,
        shapes,
        caches,
        ..
    } = runtime;
    // Until it is swept, a shape that nothing has can be found through its parent.
    for shape in &mut shapes.all {
        shape.is_marked = false;
        // SAFETY: every collection has kept its index.
        unsafe { marker.reach_trie(shape.index) };
    }
    while let Some(value) = marker.pending.pop() {
        // SAFETY: only live objects are pending.
        unsafe { marker.scan(value, shapes) };
    }
    marker.outcome.inspect_err(|_| heap.abandon_collection())?;

    let sweeps_shapes = is_thorough || heap.is_stressed() || shapes.wants_sweep();
    if sweeps_shapes && shapes.sweep(&mut heap.quota) {
        caches.clear();
        *epoch += 1;
    }
    let live = heap.sweep(roots + size_of_val(shapes.all.as_slice()));
    if is_thorough {
        heap.release_empty_pages(0);
    }
    runtime.collections += 1;
    Ok(live)
}

/// Marks an object, and says whether it was unmarked.
///
/// # Safety
///
/// `object` has not been freed, and was placed with `extra` bytes after it. For an object that is
/// always small, 0 will do.
#[inline]
unsafe fn mark<T>(object: *mut T, extra: usize) -> bool {
    // SAFETY: that is its size.
    unsafe { Mark::of(object, size_of::<T>() + extra) }.set()
}

/// # Safety
///
/// `closure` is live.
unsafe fn captures<'a>(closure: *mut Closure) -> &'a [Value] {
    // SAFETY: they follow it.
    unsafe { slice::from_raw_parts(after(closure), (*closure).captures as usize) }
}

struct Marker {
    /// Marked objects that are not scanned yet. A list rather than recursion, because a linked
    /// list can be millions long.
    pending: Vec<Value>,
    /// An error if `pending` could not grow, so that some live objects are left unmarked.
    outcome: Result<(), Refusal>,
}

impl Marker {
    /// # Safety
    ///
    /// The values are live.
    #[inline(always)]
    unsafe fn reach(&mut self, values: &[Value]) {
        for &value in values.iter().filter(|value| value.is_object()) {
            // SAFETY: a live value's tag gives the type of its object.
            let needs_scan = unsafe {
                match value.tag() {
                    value::STRING => mark_text(value.address()),
                    value::CLOSURE => {
                        let closure = value.address();
                        mark(closure, size_of_val(captures(closure)))
                    }
                    // The other kinds are always small.
                    _ => mark(value.address::<Value>(), 0),
                }
            };
            if needs_scan && let Err(refusal) = try_push(&mut self.pending, value) {
                self.outcome = Err(refusal);
            }
        }
    }

    /// It recurses no deeper than a trie is.
    ///
    /// # Safety
    ///
    /// `trie` is live.
    unsafe fn reach_trie(&mut self, trie: Trie) {
        // SAFETY: so is what it holds.
        unsafe {
            if !trie.0.is_null() && mark(trie.0, 0) {
                self.reach(&[(*trie.0).value]);
                for child in (*trie.0).children {
                    self.reach_trie(child);
                }
            }
        }
    }

    /// # Safety
    ///
    /// `value` is live, and a rope if it is a string.
    #[inline(always)]
    unsafe fn scan(&mut self, value: Value, shapes: &mut Shapes) {
        // SAFETY: a live value's tag gives the type of its object, and what that holds is live.
        unsafe {
            if let Some(instance) = value.as_object() {
                return self.scan_instance(instance, shapes);
            }
            match value.tag() {
                value::STRING => {
                    let Rope { left, right, .. } = *value.address();
                    self.reach(&[left, right].map(Value::object));
                }
                value::CLOSURE => self.reach(captures(value.address())),
                value::UPVALUE => self.reach(&[(*value.address::<Upvalue>()).value]),
                value::BOUND_METHOD => {
                    let BoundMethod { receiver, method } = *value.address();
                    self.reach(&[receiver, method]);
                }
                _ => {
                    let Class { shape, methods, .. } = *value.address();
                    shapes.all[shape as usize].is_marked = true;
                    self.reach_trie(methods);
                }
            }
        }
    }

    /// # Safety
    ///
    /// `instance` is live.
    #[inline(always)]
    unsafe fn scan_instance(&mut self, instance: *mut Instance, shapes: &mut Shapes) {
        // SAFETY: its class is live too, and its shape counts the fields that have been written.
        unsafe {
            let Instance {
                shape,
                capacity,
                fields,
            } = *instance;
            if fields != after(instance) {
                Mark::of(fields, capacity as usize * size_of::<Value>()).set();
            }
            let shape = &mut shapes.all[shape as usize];
            if !shape.is_marked {
                shape.is_marked = true;
                self.reach(&[Value::object(shape.class)]);
            }
            self.reach(slice::from_raw_parts(fields, shape.field_count as usize));
        }
    }
}

/// Says whether it is a rope that was unmarked.
///
/// # Safety
///
/// `text` is live.
unsafe fn mark_text(text: *mut Text) -> bool {
    // SAFETY: its kind gives its type, and its buffer is live too.
    unsafe {
        match (*text).kind {
            Kind::Rope => return mark(text.cast::<Rope>(), 0),
            Kind::Flat => mark(text, (*text).len as usize),
            Kind::Prefix => {
                let buffer = (*text.cast::<Prefix>()).buffer;
                mark(text.cast::<Prefix>(), 0) && mark(buffer, (*buffer).capacity as usize)
            }
        };
    }
    false
}
