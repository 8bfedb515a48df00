//! Gathering the bytes of a rope in one place.
//!
//! The prefixes of a string share its buffer, and a string that grows goes on in the buffer that it
//! has. So reading every stage of its growth, in either order, takes linear space.

use std::slice;

use super::{Buffer, Kind, MAX_LEN, Prefix, Rope, Text, as_rope, contiguous_bytes};
use crate::runtime::heap::Heap;
use crate::runtime::object::after;
use crate::runtime::quota::{Refusal, try_push};

/// A string keeps no buffer alive that is more than this many times its length.
const MAX_WASTE: u32 = 4;

/// # Safety
///
/// `text` is live, and the bytes are not used after a collection.
#[inline]
pub unsafe fn bytes<'a>(heap: &mut Heap, text: *mut Text) -> Result<&'a [u8], Refusal> {
    // SAFETY: it is live, and no rope by the time it is read.
    unsafe {
        if (*text).kind == Kind::Rope {
            flatten(heap, text)?;
        }
        Ok(contiguous_bytes(text))
    }
}

/// # Safety
///
/// `rope` is a live rope.
unsafe fn flatten(heap: &mut Heap, rope: *mut Text) -> Result<(), Refusal> {
    // SAFETY: a live rope's parts are live, and their lengths add up to its own.
    unsafe {
        let len = (*rope).len;
        let mut first = rope;
        while let Some(&Rope { left, .. }) = as_rope(first) {
            first = left;
        }
        let (mut capacity, mut shortest) = (len, 0);
        if (*first).kind == Kind::Prefix {
            let (buffer, known) = ((*first.cast::<Prefix>()).buffer, (*first).len);
            if len <= (*buffer).capacity && fill(buffer, rope, known)? {
                share(buffer, rope, 0);
                return Ok(());
            }
            if known == (*buffer).used {
                capacity = (len + known / 2).min(MAX_LEN as u32);
            } else if known > len / 2 {
                // This is one of several endings. If the stem moved to each one's buffer, then
                // every stage of a growing stem would keep a copy.
                shortest = len;
            }
        }
        let buffer = heap.place(Buffer { capacity, used: 0 }, capacity as usize)?;
        fill(buffer, rope, 0)?;
        share(buffer, rope, shortest);
        Ok(())
    }
}

/// Makes `buffer` start with the bytes of `text`, unless it has others in their place. It copies
/// from the end, which needs no work list for a string that grew by appending.
///
/// # Safety
///
/// Both are live, the buffer is large enough, and it has the parts that make up the first `known`
/// bytes.
#[inline(always)]
unsafe fn fill(buffer: *mut Buffer, text: *mut Text, known: u32) -> Result<bool, Refusal> {
    // SAFETY: the parts' lengths add up to the whole's. Only unused bytes of the buffer are
    // written, so none of a part.
    unsafe {
        let (start, used) = (after::<_, u8>(buffer), (*buffer).used as usize);
        let (mut rest, mut end) = (text, (*text).len as usize);
        let mut pending = Vec::new();
        while end > known as usize {
            let mut part = rest;
            if let Some(&Rope { left, right, .. }) = as_rope(rest) {
                if (*right).kind == Kind::Rope {
                    try_push(&mut pending, left)?;
                    rest = right;
                    continue;
                }
                (rest, part) = (left, right);
            } else {
                rest = pending.pop().unwrap_or(rest);
            }
            let mut bytes = contiguous_bytes(part);
            end -= bytes.len();
            let mut place = start.add(end);
            if end < used {
                let (old, new) = bytes.split_at(bytes.len().min(used - end));
                if old != slice::from_raw_parts(place, old.len()) {
                    return Ok(false);
                }
                (place, bytes) = (place.add(old.len()), new);
            }
            place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        (*buffer).used = (*buffer).used.max((*text).len);
        Ok(true)
    }
}

/// Turns `text`, and the ropes that it starts with, into prefixes of its buffer. It stops at one
/// that has fewer than `shortest` bytes.
///
/// # Safety
///
/// Both are live, and the buffer starts with the bytes of `text`.
unsafe fn share(buffer: *mut Buffer, mut text: *mut Text, shortest: u32) {
    // SAFETY: a rope's left half is a live prefix of it, and a prefix fits the cell of a rope.
    unsafe {
        let shortest = shortest.max((*buffer).capacity / MAX_WASTE);
        while let Some(&Rope { left, .. }) = as_rope(text)
            && (*text).len >= shortest
        {
            ((*text).kind, (*text.cast::<Prefix>()).buffer) = (Kind::Prefix, buffer);
            text = left;
        }
    }
}
