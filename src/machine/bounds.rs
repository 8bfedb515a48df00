//! Ranges of a memory, a table or an array, and what it costs to work on one.

use std::ops::Range;

use vm_core::{Error, Trap};

pub const BYTES_PER_FUEL: u64 = 64;

pub fn in_memory(
    start: impl Into<u64>,
    len: impl Into<u64>,
    size: usize,
) -> Result<Range<usize>, Error> {
    within(start.into(), len.into(), size).ok_or_else(|| Trap::OutOfBounds.into())
}

pub fn in_table(start: impl Into<u64>, len: u32, size: usize) -> Result<Range<usize>, Error> {
    within(start.into(), len.into(), size)
        .ok_or_else(|| Trap::message("out of bounds table access").into())
}

pub fn in_array(start: u32, len: u32, size: u32) -> Result<Range<usize>, Error> {
    within(start.into(), len.into(), size as usize)
        .ok_or_else(|| Trap::message("out of bounds array access").into())
}

fn within(start: u64, len: u64, size: usize) -> Option<Range<usize>> {
    let end = start.checked_add(len)?;
    (end <= size as u64).then_some(start as usize..end as usize)
}
