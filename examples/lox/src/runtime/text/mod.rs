//! Strings. Lox can only join, compare and print them, so they are not interned, and a long one
//! stays a pair of halves until its bytes are needed.

mod compare;
mod flatten;

use std::{ptr, slice};

use super::heap::Heap;
use super::object::{Object, after};
use super::quota::Refusal;
use super::value::{self, Value};
pub use compare::equal;
pub use flatten::bytes;

pub const MAX_LEN: usize = 1 << 30;

/// Up to here, joining copies the bytes. So both halves of such a string are flat too.
const MAX_COPIED: u32 = 52;

/// The start of every string.
#[repr(C)]
pub struct Text {
    /// A hash of the bytes that can be worked out from those of two halves.
    pub digest: u32,
    pub len: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The bytes follow.
    Flat,
    Rope,
    Prefix,
}

#[repr(C)]
pub struct Rope {
    text: Text,
    pub left: *mut Text,
    pub right: *mut Text,
}

/// What a rope turns into when it is flattened: the first bytes of a buffer.
#[repr(C)]
pub struct Prefix {
    text: Text,
    pub buffer: *mut Buffer,
}

/// Room for `capacity` bytes follows. Those that are used never change.
pub struct Buffer {
    pub capacity: u32,
    used: u32,
}

impl Object for Text {
    const TAG: u64 = value::STRING;
}

fn join_digests(left: u32, right: u32, right_len: u32) -> u32 {
    left.rotate_left(right_len.wrapping_mul(7)) ^ right
}

/// A string with room for `len` bytes.
#[inline]
fn flat(heap: &mut Heap, digest: u32, len: u32) -> Result<*mut Text, Refusal> {
    let kind = Kind::Flat;
    heap.place(Text { digest, len, kind }, len as usize)
}

/// # Safety
///
/// `text` is live, and does not change while the result is in use.
#[inline]
unsafe fn as_rope<'a>(text: *mut Text) -> Option<&'a Rope> {
    // SAFETY: its kind gives its type.
    unsafe { ((*text).kind == Kind::Rope).then(|| &*text.cast()) }
}

/// # Safety
///
/// `text` is live and flat.
#[inline]
unsafe fn flat_bytes<'a>(text: *mut Text) -> &'a [u8] {
    // SAFETY: its bytes follow it.
    unsafe { slice::from_raw_parts(after(text), (*text).len as usize) }
}

/// # Safety
///
/// `text` is live, and not a rope.
#[inline]
unsafe fn contiguous_bytes<'a>(text: *mut Text) -> &'a [u8] {
    // SAFETY: its kind gives its type, and a prefix is no longer than its buffer's used bytes.
    unsafe {
        if (*text).kind == Kind::Flat {
            return flat_bytes(text);
        }
        slice::from_raw_parts(after((*text.cast::<Prefix>()).buffer), (*text).len as usize)
    }
}

pub fn new(heap: &mut Heap, bytes: &[u8]) -> Result<Value, Refusal> {
    assert!(
        bytes.len() <= MAX_LEN,
        "the scanner refuses longer literals"
    );
    let digests = bytes
        .iter()
        .map(|&byte| u32::from(byte).wrapping_mul(0x9e37_79b1));
    let digest = digests.fold(0, |left, right| join_digests(left, right, 1));
    let text = flat(heap, digest, bytes.len() as u32)?;
    // SAFETY: the string is fresh, and has room for the bytes.
    unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), after(text), bytes.len()) };
    Ok(Value::object(text))
}

/// # Safety
///
/// Both are live, and together no longer than [`MAX_LEN`].
#[inline(always)]
pub unsafe fn join(heap: &mut Heap, left: *mut Text, right: *mut Text) -> Result<Value, Refusal> {
    // SAFETY: both are live, and flat if they are short. The new string has room for both.
    unsafe {
        let len = (*left).len + (*right).len;
        let digest = join_digests((*left).digest, (*right).digest, (*right).len);
        if (*left).len == 0 || (*right).len == 0 {
            return Ok(Value::object(if (*left).len == 0 { right } else { left }));
        }
        if len > MAX_COPIED {
            let kind = Kind::Rope;
            let text = Text { digest, len, kind };
            let rope = heap.place(Rope { text, left, right }, 0)?;
            return Ok(Value::object(rope.cast::<Text>()));
        }
        let text = flat(heap, digest, len)?;
        let (left, right, bytes) = (flat_bytes(left), flat_bytes(right), after::<_, u8>(text));
        bytes.copy_from_nonoverlapping(left.as_ptr(), left.len());
        bytes
            .add(left.len())
            .copy_from_nonoverlapping(right.as_ptr(), right.len());
        Ok(Value::object(text))
    }
}

/// A copy of the first `most` bytes, and whether those are all. It flattens nothing.
///
/// # Safety
///
/// `text` is live.
pub unsafe fn start(text: *mut Text, most: usize) -> (Vec<u8>, bool) {
    let (mut bytes, mut pending) = (Vec::new(), vec![text]);
    // SAFETY: the parts of a live rope are live.
    unsafe {
        while let Some(part) = pending.pop().filter(|_| bytes.len() < most) {
            match as_rope(part) {
                Some(rope) => pending.extend([rope.right, rope.left]),
                None => bytes.extend(contiguous_bytes(part).iter().take(most - bytes.len())),
            }
        }
        (bytes, (*text).len as usize <= most)
    }
}
