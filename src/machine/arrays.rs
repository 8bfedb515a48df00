//! Work on many elements of an array. Each checks its bounds, then pays for its size, and only then writes.
//!
//! The rows that call these name a pool, so the front end has checked that the types of the elements suit.

use std::ops::Range;

use vm_core::{Error, Trap};

use super::Cx;
use super::bounds::{BYTES_PER_FUEL, in_array, in_memory, in_table};
use super::collector::new_object;
use super::gc_ref::{GcRef, LiveObject, Shape};
use super::objects::Objects;
use crate::types::FIRST_ELEMENT;

/// Where the elements of an array come from.
#[derive(Clone, Copy)]
pub enum Segment {
    Data(u32),
    Elements(u32),
}

impl Segment {
    /// The part of it that `len` elements of this shape take, from `from` on.
    fn range(
        self,
        objects: &Objects,
        shape: &Shape,
        from: u32,
        len: u32,
    ) -> Result<Range<usize>, Error> {
        match self {
            Self::Data(segment) => {
                let bytes = u64::from(len) * u64::from(shape.element_bytes);
                in_memory(from, bytes, objects.data[segment as usize].range.len())
            }
            Self::Elements(segment) => in_table(
                from,
                len,
                objects.elements[segment as usize].references.len(),
            ),
        }
    }

    fn copy(self, objects: &Objects, range: Range<usize>, target: *mut [u8]) {
        // SAFETY: it is a part of a live array, to which there is no other reference.
        let target = unsafe { &mut *target };
        match self {
            Self::Data(segment) => {
                target.copy_from_slice(&objects.data[segment as usize].bytes()[range])
            }
            Self::Elements(segment) => {
                let references = &objects.elements[segment as usize].references[range];
                for (element, reference) in target.as_chunks_mut().0.iter_mut().zip(references) {
                    *element = reference.to_ne_bytes();
                }
            }
        }
    }
}

#[inline]
pub fn new(cx: &mut Cx<'_>, shape: &Shape, len: u32) -> Result<LiveObject, Error> {
    pay(
        cx,
        (len as usize).saturating_mul(shape.element_bytes as usize),
    )?;
    new_object(cx, shape, len, &[])
}

pub fn from_segment(
    cx: &mut Cx<'_>,
    shape: &Shape,
    segment: Segment,
    from: u32,
    len: u32,
) -> Result<GcRef, Error> {
    let range = segment.range(cx.host(), shape, from, len)?;
    let array = new(cx, shape, len)?;
    segment.copy(cx.host(), range, elements(array, 0, len)?);
    Ok(array.reference())
}

pub fn init(
    cx: &mut Cx<'_>,
    segment: Segment,
    array: GcRef,
    to: u32,
    from: u32,
    len: u32,
) -> Result<(), Error> {
    let array = not_null(array)?;
    let target = elements(array, to, len)?;
    let range = segment.range(cx.host(), array.shape(), from, len)?;
    pay(cx, target.len())?;
    segment.copy(cx.host(), range, target);
    Ok(())
}

pub fn fill(cx: &mut Cx<'_>, array: GcRef, to: u32, bits: u128, len: u32) -> Result<(), Error> {
    let array = not_null(array)?;
    let target = elements(array, to, len)?;
    pay(cx, target.len())?;
    // SAFETY: it is a part of a live array, to which there is no other reference.
    let target = unsafe { &mut *target };
    match array.shape().element_bytes {
        1 => target.fill(bits as u8),
        2 => target.as_chunks_mut().0.fill((bits as u16).to_le_bytes()),
        4 => target.as_chunks_mut().0.fill((bits as u32).to_le_bytes()),
        8 => target.as_chunks_mut().0.fill((bits as u64).to_le_bytes()),
        _ => target.as_chunks_mut().0.fill(bits.to_le_bytes()),
    }
    Ok(())
}

pub fn copy(
    cx: &mut Cx<'_>,
    target: GcRef,
    to: u32,
    source: GcRef,
    from: u32,
    len: u32,
) -> Result<(), Error> {
    let (target, source) = (not_null(target)?, not_null(source)?);
    let (target, source) = (elements(target, to, len)?, elements(source, from, len)?);
    pay(cx, target.len())?;
    // SAFETY: both are parts of live arrays, with elements of one size.
    unsafe { target.cast::<u8>().copy_from(source.cast(), target.len()) };
    Ok(())
}

/// The bytes of `len` elements.
pub fn elements(array: LiveObject, start: u32, len: u32) -> Result<*mut [u8], Error> {
    let (range, size) = (
        in_array(start, len, array.len())?,
        array.shape().element_bytes as usize,
    );
    Ok(array.part(
        FIRST_ELEMENT as usize + range.start * size,
        range.len() * size,
    ))
}

fn not_null(array: GcRef) -> Result<LiveObject, Error> {
    // SAFETY: it is an operand of a host function that doesn't collect.
    unsafe { array.as_object() }.ok_or_else(|| Trap::message("null array reference").into())
}

#[inline]
fn pay(cx: &mut Cx<'_>, bytes: usize) -> Result<(), Error> {
    cx.charge_fuel(bytes as u64 / BYTES_PER_FUEL)
}
