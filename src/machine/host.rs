//! The functions that the table asks of its host: imports, and the work that has no fixed size.
//!
//! Each checks its bounds, then pays for its size, and only then writes.

use std::convert::Infallible;
use std::ops::Range;

use vm_core::{Error, HostContext, Trap, Word};

use super::bounds::{in_memory, in_table};
use super::exceptions::ExnRef;
use super::functions::{FuncRef, type_id};
use super::objects::Objects;
use super::{Host, HostFunction, Wasm, collector};
use crate::types::PAGE_BYTES;

const BYTES_PER_FUEL: u32 = 64;
const ELEMENTS_PER_FUEL: u32 = 8;

type Cx<'a> = HostContext<'a, Wasm>;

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
    #[allow(
        clippy::not_unsafe_ptr_arg_deref,
        reason = "only generated code can call it"
    )]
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
        let old_len = cx
            .current_memory()
            .and_then(|memory| cx.grow_memory(memory, u64::from(pages) * PAGE_BYTES).ok());
        old_len.map_or(-1, |bytes| (bytes / PAGE_BYTES) as i32)
    }

    fn memory_copy(cx: &mut Cx<'_>, to: u32, from: u32, len: u32) -> Result<(), Error> {
        let (memory, to) = checked_bytes(cx, to, len)?;
        let from = in_memory(from, len, cx.memory(memory).len())?;
        cx.charge_fuel((len / BYTES_PER_FUEL).into())?;
        cx.memory_mut(memory).copy_within(from, to.start);
        Ok(())
    }

    fn memory_fill(cx: &mut Cx<'_>, to: u32, byte: u8, len: u32) -> Result<(), Error> {
        let (memory, to) = checked_bytes(cx, to, len)?;
        cx.charge_fuel((len / BYTES_PER_FUEL).into())?;
        cx.memory_mut(memory)[to].fill(byte);
        Ok(())
    }

    fn memory_init(
        cx: &mut Cx<'_>,
        segment: u32,
        to: u32,
        from: u32,
        len: u32,
    ) -> Result<(), Error> {
        let (memory, to) = checked_bytes(cx, to, len)?;
        let from = in_memory(from, len, cx.host().data[segment as usize].range.len())?;
        cx.charge_fuel((len / BYTES_PER_FUEL).into())?;
        let (objects, bytes) = cx.host_and_memory(memory);
        bytes[to].copy_from_slice(&objects.data[segment as usize].bytes()[from]);
        Ok(())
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
        let from = in_table(from, len, cx.host().elements[segment as usize].len())?;
        cx.charge_fuel((len / ELEMENTS_PER_FUEL).into())?;
        let Objects {
            tables, elements, ..
        } = cx.host_mut();
        tables[table as usize].elements_mut()[to]
            .copy_from_slice(&elements[segment as usize][from]);
        Ok(())
    }

    fn elem_drop(cx: &mut Cx<'_>, segment: u32) {
        cx.host_mut().elements[segment as usize] = Box::default();
    }
}

/// The running function's memory, and a range that is inside it.
fn checked_bytes(
    cx: &Cx<'_>,
    start: u32,
    len: u32,
) -> Result<(vm_core::Memory, Range<usize>), Error> {
    let memory = cx.current_memory().ok_or(Trap::OutOfBounds)?;
    Ok((memory, in_memory(start, len, cx.memory(memory).len())?))
}

fn checked_elements(cx: &Cx<'_>, table: u32, start: u32, len: u32) -> Result<Range<usize>, Error> {
    in_table(
        start,
        len,
        cx.host().tables[table as usize].elements().len(),
    )
}
