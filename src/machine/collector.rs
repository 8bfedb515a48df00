//! Making an exception, and finding what reaches the others when there are enough of them.

use vm_core::{Error, ErrorKind, HostContext, Root, Word};

use super::Wasm;
use super::exceptions::ExnRef;
use super::objects::Objects;
use crate::types::ValueType;

/// It needs the effect `collects`.
pub fn new_exception(
    cx: &mut HostContext<'_, Wasm>,
    tag: u32,
    payload: &[u64],
) -> Result<ExnRef, Error> {
    // It is added first, so that it keeps what its payload refers to.
    let exception = cx.host_mut().exceptions.add(tag, payload);
    if !cx.host().exceptions.should_collect() {
        return Ok(exception);
    }
    collect(cx, exception);
    let exceptions = &mut cx.host_mut().exceptions;
    if exceptions.is_full() {
        exceptions.remove(exception);
        let limit = exceptions.limit();
        let message = format!("no room for an exception: all together have at most {limit} bytes");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(exception)
}

#[cold]
fn collect(cx: &mut HostContext<'_, Wasm>, newest: ExnRef) {
    let (mut pending, mut words) = (Vec::new(), 0);
    let mut mark = |objects: &Objects, bits| {
        words += 1;
        let is_reference =
            |tag, position: usize| objects.tag_type(tag).params[position].top == ValueType::ExnRef;
        let root = ExnRef::from_bits(bits);
        objects.exceptions.mark(root, &mut pending, is_reference);
    };
    let mut in_frame = |objects: &mut Objects, root: Root<'_>| {
        mark(objects, root.get::<ExnRef>().map_or(0, Word::to_bits));
    };
    cx.visit_roots(&mut in_frame);
    let fibers = cx.fibers();
    for &fiber in &fibers {
        let visited = cx.visit_fiber_roots(fiber, &mut in_frame);
        visited.expect("the Vm has just named it");
    }

    // An element segment can only have one from an immutable global, which keeps it.
    let objects = cx.host();
    let globals = objects.globals.iter();
    let globals = globals.filter(|global| global.ty.content.top == ValueType::ExnRef);
    let tables = objects.tables.iter();
    let tables = tables.filter(|table| table.ty().element.top == ValueType::ExnRef);
    (globals.map(|global| global.bits.get()))
        .chain(tables.flat_map(|table| table.elements().iter().copied()))
        .chain(objects.exceptions.held().chain([newest]).map(Word::to_bits))
        .for_each(|bits| mark(objects, bits));

    words += fibers.len() + objects.globals.len() + objects.tables.len();
    cx.host_mut().exceptions.sweep(words);
}
