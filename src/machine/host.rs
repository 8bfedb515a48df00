//! The functions that the table asks of its host: imports, and the work that has no fixed size.
//!
//! Each checks its bounds, then pays for its size, and only then writes.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::atomic::{self, Ordering};
use std::time::Duration;

use vm_core::{Error, Memory, Trap, Word};
use vm_heap::Run;

use super::arrays::{self, Segment};
use super::bounds::in_table;
use super::exceptions::ExnRef;
use super::functions::{FuncRef, type_id};
use super::gc_ref::{GcRef, Shape};
use super::objects::Objects;
use super::{Cx, Host, HostFunction, collector, memories, waiting};
use crate::types::FuncType;
use crate::value::ExternRef;

const ELEMENTS_PER_FUEL: u32 = 8;

#[allow(
    clippy::not_unsafe_ptr_arg_deref,
    reason = "only generated code can call it"
)]
impl Host for Objects {
    fn refuse_callee(_: &mut Cx<'_>, callee: u64) -> Result<Infallible, Error> {
        Err(match callee {
            0 => Trap::message("uninitialized element").into(),
            _ => Trap::SignatureMismatch.into(),
        })
    }

    fn check_callee(cx: &mut Cx<'_>, callee: u64, ty: u32) -> Result<(), Error> {
        match FuncRef::from_bits(callee).refined_type().zip(type_id(ty)) {
            Some((found, wanted)) if cx.host().types.inherits(found, wanted) => Ok(()),
            _ => match Self::refuse_callee(cx, callee)? {},
        }
    }

    #[inline]
    fn call_import(
        cx: &mut Cx<'_>,
        function: *const HostFunction,
        words: &mut [u64],
    ) -> Result<(), Error> {
        // SAFETY: the pool holds addresses of `Objects::host_functions`, which outlive every call.
        let function = unsafe { &*function };
        (function.call)(cx, &function.importer, words)
    }

    fn await_import(
        cx: &mut Cx<'_>,
        function: *const HostFunction,
        words: &mut [u64],
    ) -> Result<(), Error> {
        Self::call_import(cx, function, words)?;
        Err(cx.suspend())
    }

    fn new_exception(cx: &mut Cx<'_>, tag: u32, payload: &[u64]) -> Result<ExnRef, Error> {
        collector::new_exception(cx, tag, payload)
    }

    fn unpack_exception(cx: &mut Cx<'_>, tag: u32, words: &mut [u64]) {
        let reference = ExnRef::from_bits(words[0]);
        assert_eq!(reference.tag(), tag, "the handler has tested the tag");
        let exception = cx.host().exceptions.get(reference);
        let payload = &exception.expect("a frame keeps it").payload;
        words[..payload.len()].copy_from_slice(payload);
        if let Some(last) = words.get_mut(payload.len()) {
            *last = reference.to_bits();
        }
    }

    fn memory_grow(cx: &mut Cx<'_>, pages: u32) -> i32 {
        cx.current_memory()
            .map_or(-1, |memory| Self::grow_in(cx, memory, pages.into()) as i32)
    }

    fn memory_copy(cx: &mut Cx<'_>, to: u32, from: u32, len: u32) -> Result<(), Error> {
        let memory = memories::first(cx)?;
        memories::copy(cx, (memory, to.into()), (memory, from.into()), len.into())
    }

    fn memory_fill(cx: &mut Cx<'_>, to: u32, byte: u8, len: u32) -> Result<(), Error> {
        memories::fill(cx, memories::first(cx)?, to.into(), byte, len.into())
    }

    fn memory_init(
        cx: &mut Cx<'_>,
        segment: u32,
        to: u32,
        from: u32,
        len: u32,
    ) -> Result<(), Error> {
        memories::init(cx, memories::first(cx)?, segment, to.into(), from, len)
    }

    fn grow_in(cx: &mut Cx<'_>, memory: Memory, pages: u64) -> i64 {
        memories::grow(cx, memory, pages).map_or(-1, u64::cast_signed)
    }

    fn copy_in(
        cx: &mut Cx<'_>,
        target: Memory,
        source: Memory,
        to: u64,
        from: u64,
        len: u64,
    ) -> Result<(), Error> {
        memories::copy(cx, (target, to), (source, from), len)
    }

    fn fill_in(cx: &mut Cx<'_>, memory: Memory, to: u64, byte: u8, len: u64) -> Result<(), Error> {
        memories::fill(cx, memory, to, byte, len)
    }

    fn init_in(
        cx: &mut Cx<'_>,
        memory: Memory,
        segment: u32,
        to: u64,
        from: u32,
        len: u32,
    ) -> Result<(), Error> {
        memories::init(cx, memory, segment, to, from, len)
    }

    fn fence(_: &mut Cx<'_>) {
        atomic::fence(Ordering::SeqCst);
    }

    fn wait(
        cx: &mut Cx<'_>,
        memory: Memory,
        address: u64,
        bytes: u32,
        expected: u64,
        timeout: i64,
    ) -> Result<u32, Error> {
        if cx.shared_memory(memory).is_none() {
            return Err(Trap::message("expected shared memory").into());
        }
        let range = memories::checked(cx, memory, address, bytes.into())?;
        let (timeout, interrupt) = (
            timeout.try_into().ok().map(Duration::from_nanos),
            cx.interrupt_handle(),
        );
        // SAFETY: the memory is shared, and the row's load has trapped unless the address is aligned.
        let outcome = unsafe {
            waiting::wait(
                &raw mut cx.memory_mut(memory)[range],
                expected,
                timeout,
                interrupt,
            )
        };
        Ok(outcome? as u32)
    }

    fn notify(cx: &mut Cx<'_>, memory: Memory, address: u64, count: u32) -> u32 {
        waiting::notify(cx.memory(memory).as_ptr().addr() + address as usize, count)
    }

    fn data_drop(cx: &mut Cx<'_>, segment: u32) {
        cx.host_mut().data[segment as usize].range = 0..0;
    }

    fn table_grow(cx: &mut Cx<'_>, table: u32, value: u64, count: u32) -> Result<i32, Error> {
        if cx.host().table_can_grow(table, count) {
            cx.charge_fuel((count / ELEMENTS_PER_FUEL).into())?;
        }
        Ok(cx
            .host_mut()
            .grow_table(table, count, value)
            .map_or(-1, u32::cast_signed))
    }

    fn table_fill(cx: &mut Cx<'_>, table: u32, to: u32, value: u64, len: u32) -> Result<(), Error> {
        let to = checked_elements(cx, table, to, len)?;
        cx.charge_fuel((len / ELEMENTS_PER_FUEL).into())?;
        cx.host_mut().tables[table as usize].elements_mut()[to].fill(value);
        Ok(())
    }

    fn table_copy(
        cx: &mut Cx<'_>,
        to_table: u32,
        from_table: u32,
        to: u32,
        from: u32,
        len: u32,
    ) -> Result<(), Error> {
        let to = checked_elements(cx, to_table, to, len)?;
        let from = checked_elements(cx, from_table, from, len)?;
        cx.charge_fuel((len / ELEMENTS_PER_FUEL).into())?;
        let tables = &mut cx.host_mut().tables;
        match tables.get_disjoint_mut([to_table as usize, from_table as usize]) {
            Ok([target, source]) => {
                target.elements_mut()[to].copy_from_slice(&source.elements()[from])
            }
            Err(_same_table) => tables[to_table as usize]
                .elements_mut()
                .copy_within(from, to.start),
        }
        Ok(())
    }

    fn table_init(
        cx: &mut Cx<'_>,
        table: u32,
        segment: u32,
        to: u32,
        from: u32,
        len: u32,
    ) -> Result<(), Error> {
        let to = checked_elements(cx, table, to, len)?;
        let from = in_table(
            from,
            len,
            cx.host().elements[segment as usize].references.len(),
        )?;
        cx.charge_fuel((len / ELEMENTS_PER_FUEL).into())?;
        let Objects {
            tables, elements, ..
        } = cx.host_mut();
        tables[table as usize].elements_mut()[to]
            .copy_from_slice(&elements[segment as usize].references[from]);
        Ok(())
    }

    fn elem_drop(cx: &mut Cx<'_>, segment: u32) {
        cx.host_mut().elements[segment as usize].references = Vec::new();
    }

    fn function_has_type(cx: &mut Cx<'_>, function: u64, ty: u32) -> bool {
        let wanted = type_id(ty).expect("the pool holds keys");
        function_inherits(cx, FuncRef::from_bits(function), wanted)
    }

    fn internalize(cx: &mut Cx<'_>, reference: ExternRef) -> Result<GcRef, Error> {
        let found = cx.host().heap.handles.internalize(reference);
        found.ok_or_else(|| {
            Trap::message("the externref's object was not held, or is in another store").into()
        })
    }

    fn externalize(cx: &mut Cx<'_>, reference: GcRef) -> ExternRef {
        cx.host().heap.handles.externalize(reference)
    }

    fn allocate(cx: &mut Cx<'_>, _: *mut Run, bytes: usize) -> usize {
        cx.host_mut().heap.take_cell(bytes).expose_provenance()
    }

    fn make_room(cx: &mut Cx<'_>, run: *mut Run) -> Result<(), Error> {
        collector::make_room(cx, 0, &[])?;
        // SAFETY: a shape's run lives as long as the heap.
        unsafe { (*run).is_due = false };
        Ok(())
    }

    fn new_object(cx: &mut Cx<'_>, shape: *const Shape, len: u32) -> Result<GcRef, Error> {
        // SAFETY: the pool holds shapes of the heap, and the front end names only those of objects.
        Ok(arrays::new(cx, unsafe { &*shape }, len)?.reference())
    }

    fn array_from_data(
        cx: &mut Cx<'_>,
        shape: *const Shape,
        segment: u32,
        from: u32,
        len: u32,
    ) -> Result<GcRef, Error> {
        // SAFETY: as in `new_object`.
        arrays::from_segment(cx, unsafe { &*shape }, Segment::Data(segment), from, len)
    }

    fn array_from_elements(
        cx: &mut Cx<'_>,
        shape: *const Shape,
        segment: u32,
        from: u32,
        len: u32,
    ) -> Result<GcRef, Error> {
        // SAFETY: as in `new_object`.
        arrays::from_segment(
            cx,
            unsafe { &*shape },
            Segment::Elements(segment),
            from,
            len,
        )
    }

    fn array_fill(
        cx: &mut Cx<'_>,
        array: GcRef,
        to: u32,
        low: u64,
        high: u64,
        len: u32,
    ) -> Result<(), Error> {
        arrays::fill(cx, array, to, u128::from(high) << 64 | u128::from(low), len)
    }

    fn array_copy(
        cx: &mut Cx<'_>,
        target: GcRef,
        to: u32,
        source: GcRef,
        from: u32,
        len: u32,
    ) -> Result<(), Error> {
        arrays::copy(cx, target, to, source, from, len)
    }

    fn array_init_data(
        cx: &mut Cx<'_>,
        segment: u32,
        array: GcRef,
        to: u32,
        from: u32,
        len: u32,
    ) -> Result<(), Error> {
        arrays::init(cx, Segment::Data(segment), array, to, from, len)
    }

    fn array_init_elements(
        cx: &mut Cx<'_>,
        segment: u32,
        array: GcRef,
        to: u32,
        from: u32,
        len: u32,
    ) -> Result<(), Error> {
        arrays::init(cx, Segment::Elements(segment), array, to, from, len)
    }
}

/// Whether a function of this store has the type with the id `wanted`, or a subtype of it.
pub fn function_inherits(cx: &Cx<'_>, function: FuncRef, wanted: u32) -> bool {
    let types = &cx.host().types;
    match function.refined_type() {
        Some(found) => types.inherits(found, wanted),
        None => (cx.signature(Word::from_bits(function.to_bits())))
            .is_ok_and(|signature| types.is_plain_type(wanted, &FuncType::from_machine(signature))),
    }
}

fn checked_elements(cx: &Cx<'_>, table: u32, start: u32, len: u32) -> Result<Range<usize>, Error> {
    in_table(
        start,
        len,
        cx.host().tables[table as usize].elements().len(),
    )
}
