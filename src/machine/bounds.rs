//! Ranges of a memory or a table, and the trap for one that runs past the end.

use std::ops::Range;

use vm_core::{Error, Trap};

pub fn in_memory(start: u32, len: u32, size: usize) -> Result<Range<usize>, Error> {
    within(start, len, size).ok_or_else(|| Trap::OutOfBounds.into())
}

pub fn in_table(start: u32, len: u32, size: usize) -> Result<Range<usize>, Error> {
    within(start, len, size).ok_or_else(|| Trap::message("out of bounds table access").into())
}

fn within(start: u32, len: u32, size: usize) -> Option<Range<usize>> {
    let end = (start as usize).checked_add(len as usize)?;
    (end <= size).then_some(start as usize..end)
}
