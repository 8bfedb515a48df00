//! Making exceptions and objects, and finding what reaches the others when there are enough of them.
//! All of it needs the effect `collects`.

use vm_core::{Error, ErrorKind, Root, Word};

use super::Cx;
use super::exceptions::{Exceptions, ExnRef};
use super::gc_ref::{GcRef, LiveObject, Shape};
use super::heap::Heap;
use super::objects::Objects;
use crate::types::{Registry, ValueType, values_in};
use crate::value::ExternRef;

/// A reference that a collection keeps, besides those that it finds.
pub type Kept = (ValueType, u64);

pub fn new_exception(cx: &mut Cx<'_>, tag: u32, payload: &[u64]) -> Result<ExnRef, Error> {
    // It is added first, so that it keeps what its payload refers to.
    let exception = cx.host_mut().exceptions.add(tag, payload);
    if !cx.host().exceptions.should_collect() {
        return Ok(exception);
    }
    collect(cx, &[(ValueType::ExnRef, exception.to_bits())]);
    let exceptions = &mut cx.host_mut().exceptions;
    if exceptions.is_full() {
        exceptions.remove(exception);
        let limit = exceptions.limit();
        let message = format!("no room for an exception: all together have at most {limit} bytes");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(exception)
}

/// An object of zeros.
#[inline]
pub(crate) fn new_object(
    cx: &mut Cx<'_>,
    shape: &Shape,
    len: u32,
    kept: &[Kept],
) -> Result<LiveObject, Error> {
    let bytes = shape.object_bytes(len);
    if !cx.host_mut().heap.has_cell(bytes) {
        make_room(cx, bytes, kept)?;
    }
    cx.host_mut().heap.add(shape, len).ok_or_else(out_of_memory)
}

/// Sees to it that `bytes` more fit the limit, and that there is a reserve.
pub fn make_room(cx: &mut Cx<'_>, bytes: usize, kept: &[Kept]) -> Result<(), Error> {
    if cx.host().heap.should_collect(bytes) {
        collect(cx, kept);
        let heap = &cx.host().heap;
        if heap.is_full(bytes) {
            let message = format!(
                "no room for an object: all together have at most {} bytes",
                heap.limit
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
    }
    cx.host_mut()
        .heap
        .has_reserve()
        .then_some(())
        .ok_or_else(out_of_memory)
}

fn out_of_memory() -> Error {
    Error::new(ErrorKind::Limit, "the system has no memory for an object")
}

#[cold]
pub fn collect(cx: &mut Cx<'_>, kept: &[Kept]) {
    cx.host_mut().heap.clear_marks();
    let mut pending = Vec::new();
    let mut roots = 0;
    let mut in_frame = |objects: &mut Objects, root: Root<'_>| {
        let object = root
            .get::<GcRef>()
            .map(|it| (ValueType::AnyRef, it.to_bits()));
        let found = object
            .or_else(|| Some((ValueType::ExnRef, root.get::<ExnRef>()?.to_bits())))
            .or_else(|| Some((ValueType::ExternRef, root.get::<ExternRef>()?.to_bits())));
        roots += Marker::of(objects, &mut pending).0.mark_from(found);
    };
    cx.visit_roots(&mut in_frame);
    let fibers = cx.fibers();
    for &fiber in &fibers {
        let visited = cx.visit_fiber_roots(fiber, &mut in_frame);
        visited.expect("the Vm has just named it");
    }

    let objects = cx.host_mut();
    let (mut marker, stored) = Marker::of(objects, &mut pending);
    roots += marker.mark_from(stored.chain(kept.iter().copied()));
    let exceptions = marker.exceptions.held();
    roots += marker.mark_from(exceptions.map(|it| (ValueType::ExnRef, it.to_bits())));
    let held = marker.heap.handles.held().into_iter();
    roots += marker.mark_from(held.map(|it| (ValueType::AnyRef, it.to_bits())));

    let lists =
        fibers.len() + objects.globals.len() + objects.tables.len() + objects.elements.len();
    let words = roots + lists;
    objects.heap.sweep(words + objects.exceptions.words());
    objects.exceptions.sweep(words + objects.heap.bytes() / 8);
}

struct Marker<'a> {
    heap: &'a mut Heap,
    exceptions: &'a Exceptions,
    tags: &'a [u32],
    types: &'a Registry,
    pending: &'a mut Vec<Kept>,
}

impl<'a> Marker<'a> {
    /// It comes with what globals, tables and segments have.
    fn of(
        objects: &'a mut Objects,
        pending: &'a mut Vec<Kept>,
    ) -> (Self, impl Iterator<Item = Kept>) {
        let globals = (objects.globals.iter())
            .map(|global| (global.ty.content.top, global.bits.get() as u64));
        let tables =
            (objects.tables.iter()).map(|table| (table.ty().element.top, table.elements()));
        let segments = (objects.elements.iter()).map(|segment| (segment.ty, &*segment.references));
        let lists = tables.chain(segments).filter(|(ty, _)| ty.is_traced());
        let stored = (globals.filter(|(ty, _)| ty.is_traced())).chain(
            lists.flat_map(|(ty, references)| references.iter().map(move |&bits| (ty, bits))),
        );
        let marker = Self {
            heap: &mut objects.heap,
            exceptions: &objects.exceptions,
            tags: &objects.tags,
            types: &objects.types,
            pending,
        };
        (marker, stored)
    }

    /// Tells how many roots there were.
    fn mark_from(&mut self, roots: impl IntoIterator<Item = Kept>) -> usize {
        let mut count = 0;
        for root in roots {
            count += 1;
            self.pending.push(root);
            while let Some((ty, bits)) = self.pending.pop() {
                self.mark(ty, bits);
            }
        }
        count
    }

    #[inline]
    fn mark(&mut self, ty: ValueType, bits: u64) {
        match ty {
            ValueType::AnyRef => {
                // SAFETY: a root reaches it, and nothing has been freed yet.
                let object = unsafe { GcRef::from_bits(bits).as_object() };
                if let Some(object) = object.filter(|&object| self.heap.mark(object)) {
                    object.trace(|ty, bits| self.pending.push((ty, bits)));
                }
            }
            ValueType::ExternRef => {
                let object = self.heap.handles.internalize(ExternRef::from_bits(bits));
                self.pending
                    .extend(object.map(|object| (ValueType::AnyRef, object.to_bits())));
            }
            ValueType::ExnRef => {
                let exception = ExnRef::from_bits(bits);
                if let Some(payload) = self.exceptions.mark(exception) {
                    let ty = self.types.get(self.tags[exception.tag() as usize]);
                    let types = ty.params.iter().map(|ty| ty.top);
                    self.pending
                        .extend(values_in(payload, types).map(|(ty, bits)| (ty, bits as u64)));
                }
            }
            _ => {}
        }
    }
}
