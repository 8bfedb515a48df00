//! A precise mark-and-sweep collector. The engines list the values in their frames.

use std::slice;

use vm_core::{HostContext, Word};

use super::classes::Classes;
use super::heap::Mark;
use super::object::{BoundMethod, Class, Closure, Instance, Upvalue, after};
use super::text::{Rope, Text};
use super::value::{self, Value};
use crate::machine::Lox;

/// Collects if that is due. A host function calls this before it allocates, while all that it
/// needs is still reachable from its instruction's inputs; the heap itself never collects.
#[inline]
pub fn safepoint(cx: &mut HostContext<'_, Lox>) {
    if cx.host().heap.wants_collection() {
        collect(cx);
    }
}

#[cold]
fn collect(cx: &mut HostContext<'_, Lox>) {
    let mut pending = Vec::new();
    cx.roots(|_, _, bits| pending.push(Value::from_bits(bits)));
    let runtime = cx.host_mut();
    // SAFETY: a global lives as long as the runtime.
    pending.extend(
        runtime
            .globals
            .values()
            .map(|&global| unsafe { (*global).value }),
    );
    pending.extend(runtime.literals.values());

    runtime.heap.clear_marks();
    let outside_heap = size_of_val(pending.as_slice());
    let mut marker = Marker {
        classes: &runtime.classes,
        pending,
        outside_heap,
    };
    while let Some(value) = marker.pending.pop() {
        // SAFETY: roots are live, and so is what a live object holds.
        unsafe { marker.mark(value) };
    }
    let outside_heap = marker.outside_heap;

    // SAFETY: nothing has been freed yet.
    let is_live = |class: Value| unsafe { mark_of::<Class>(class.address(), 0) }.is_set();
    if runtime.classes.sweep(is_live) {
        runtime.caches.clear();
    }
    runtime.heap.sweep(outside_heap);
    runtime.collections += 1;
}

/// # Safety
///
/// `object` has not been freed, and was placed with `extra` bytes after it. For an object that is
/// always small, 0 will do.
unsafe fn mark_of<T>(object: *mut T, extra: usize) -> Mark {
    // SAFETY: that is its size.
    unsafe { Mark::of(object, size_of::<T>() + extra) }
}

struct Marker<'r> {
    classes: &'r Classes,
    /// A list rather than recursion, because a linked list can be millions long.
    pending: Vec<Value>,
    /// The bytes that were read outside the heap.
    outside_heap: usize,
}

impl Marker<'_> {
    #[inline]
    fn reach(&mut self, values: &[Value]) {
        for &value in values {
            if value.is_object() {
                self.pending.push(value);
            }
        }
    }

    /// # Safety
    ///
    /// `value` is live.
    #[inline]
    unsafe fn mark(&mut self, value: Value) {
        // SAFETY: a live value's tag gives the type of its object.
        unsafe {
            match value.tag() {
                value::INSTANCE => self.mark_instance(value.address()),
                value::STRING => {
                    let (text, rope) = (value.address::<Text>(), value.address::<Rope>());
                    if !(*text).is_rope {
                        mark_of(text, (*text).len as usize).set();
                    } else if mark_of(rope, 0).set() {
                        self.reach(&[(*rope).left, (*rope).right]);
                    }
                }
                value::CLOSURE => {
                    let closure = value.address::<Closure>();
                    let captures =
                        slice::from_raw_parts(after(closure), (*closure).captures as usize);
                    if mark_of(closure, size_of_val(captures)).set() {
                        self.reach(captures);
                    }
                }
                value::UPVALUE => {
                    let upvalue = value.address::<Upvalue>();
                    if mark_of(upvalue, 0).set() {
                        self.reach(&[(*upvalue).value]);
                    }
                }
                value::BOUND_METHOD => {
                    let bound = value.address::<BoundMethod>();
                    if mark_of(bound, 0).set() {
                        self.reach(&[(*bound).receiver, (*bound).method]);
                    }
                }
                value::CLASS => self.mark_class(value.address()),
                _ => {}
            }
        }
    }

    /// # Safety
    ///
    /// `instance` is live.
    #[inline]
    unsafe fn mark_instance(&mut self, instance: *mut Instance) {
        // SAFETY: its class is live too, and its shape counts the fields that have been written.
        unsafe {
            if !mark_of(instance, 0).set() {
                return;
            }
            let Instance {
                shape,
                capacity,
                fields,
            } = *instance;
            if fields != after(instance) {
                Mark::of(fields, capacity as usize * size_of::<Value>()).set();
            }
            let shape = self.classes.shape(shape);
            self.mark_class(shape.class.address());
            self.reach(slice::from_raw_parts(fields, shape.field_count as usize));
        }
    }

    /// # Safety
    ///
    /// `class` is live.
    #[inline]
    unsafe fn mark_class(&mut self, class: *mut Class) {
        // SAFETY: it is live.
        unsafe {
            if mark_of(class, 0).set() {
                self.pending
                    .extend(self.classes.definition((*class).shape).methods.values());
                self.outside_heap += Classes::FOOTPRINT;
            }
        }
    }
}
