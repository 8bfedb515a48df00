//! Work on many bytes of a memory. Each checks its bounds, then pays for its size, and only then writes.

use std::ops::Range;
use std::ptr;

use vm_core::{Error, Memory, Trap};

use super::Cx;
use super::bounds::{BYTES_PER_FUEL, in_memory};
use crate::types::PAGE_BYTES;

/// That of the running function.
#[inline]
pub fn first(cx: &Cx<'_>) -> Result<Memory, Error> {
    Ok(cx.current_memory().ok_or(Trap::OutOfBounds)?)
}

/// Gives the old number of pages.
pub fn grow(cx: &mut Cx<'_>, memory: Memory, pages: u64) -> Option<u64> {
    Some(
        cx.grow_memory(memory, pages.checked_mul(PAGE_BYTES)?)
            .ok()?
            / PAGE_BYTES,
    )
}

#[inline]
pub fn copy(
    cx: &mut Cx<'_>,
    (target, to): (Memory, u64),
    (source, from): (Memory, u64),
    len: u64,
) -> Result<(), Error> {
    let (to, from) = (
        checked(cx, target, to, len)?,
        checked(cx, source, from, len)?,
    );
    cx.charge_fuel(len / BYTES_PER_FUEL)?;
    if target == source {
        cx.memory_mut(target).copy_within(from, to.start);
    } else {
        let from = cx.memory(source)[from].as_ptr();
        // SAFETY: both ranges are in memories, which don't move meanwhile. Two handles can be to one that is shared.
        unsafe { ptr::copy(from, cx.memory_mut(target)[to].as_mut_ptr(), len as usize) };
    }
    Ok(())
}

#[inline]
pub fn fill(cx: &mut Cx<'_>, memory: Memory, to: u64, byte: u8, len: u64) -> Result<(), Error> {
    let to = checked(cx, memory, to, len)?;
    cx.charge_fuel(len / BYTES_PER_FUEL)?;
    cx.memory_mut(memory)[to].fill(byte);
    Ok(())
}

pub fn init(
    cx: &mut Cx<'_>,
    memory: Memory,
    segment: u32,
    to: u64,
    from: u32,
    len: u32,
) -> Result<(), Error> {
    let to = checked(cx, memory, to, len.into())?;
    let from = in_memory(from, len, cx.host().data[segment as usize].range.len())?;
    cx.charge_fuel(u64::from(len) / BYTES_PER_FUEL)?;
    let (objects, bytes) = cx.host_and_memory(memory);
    bytes[to].copy_from_slice(&objects.data[segment as usize].bytes()[from]);
    Ok(())
}

#[inline]
pub fn checked(cx: &Cx<'_>, memory: Memory, start: u64, len: u64) -> Result<Range<usize>, Error> {
    in_memory(start, len, cx.memory(memory).len())
}
