//! Strings. Lox can only join, compare and print them, so they are not interned, and a long one
//! stays a pair of halves until its bytes are needed.

use std::{ptr, slice};

use super::heap::Heap;
use super::object::{Object, after};
use super::value::{self, Value};

pub const MAX_LEN: usize = 1 << 30;

/// Up to here, joining copies the bytes. So both halves of such a string are flat too.
const MAX_COPIED: u32 = 52;

/// A string. Its bytes follow, unless it starts a [`Rope`].
#[repr(C)]
pub struct Text {
    /// A hash of the bytes that can be worked out from those of two halves.
    pub digest: u32,
    pub len: u32,
    pub is_rope: bool,
}

#[repr(C)]
pub struct Rope {
    text: Text,
    /// Once it is flattened, `left` is the whole and `right` is `ABSENT`.
    pub left: Value,
    pub right: Value,
}

impl Object for Text {
    const TAG: u64 = value::STRING;
}

impl Object for Rope {
    const TAG: u64 = value::STRING;
}

fn join_digests(left: u32, right: u32, right_len: u32) -> u32 {
    left.rotate_left(right_len.wrapping_mul(7)) ^ right
}

/// A string with room for `len` bytes.
fn flat(heap: &mut Heap, digest: u32, len: u32) -> *mut Text {
    let is_rope = false;
    Text {
        digest,
        len,
        is_rope,
    }
    .place(heap, len as usize)
}

/// # Safety
///
/// `text` is live and flat.
unsafe fn flat_bytes<'a>(text: *mut Text) -> &'a [u8] {
    // SAFETY: its bytes follow it.
    unsafe { slice::from_raw_parts(after(text), (*text).len as usize) }
}

pub fn new(heap: &mut Heap, bytes: &[u8]) -> Value {
    assert!(
        bytes.len() <= MAX_LEN,
        "the scanner refuses longer literals"
    );
    let digests = bytes
        .iter()
        .map(|&byte| u32::from(byte).wrapping_mul(0x9e37_79b1));
    let digest = digests.fold(0, |left, right| join_digests(left, right, 1));
    let text = flat(heap, digest, bytes.len() as u32);
    // SAFETY: the string is fresh, and has room for the bytes.
    unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), after(text), bytes.len()) };
    Value::object(text)
}

/// `None` if the result would be longer than [`MAX_LEN`].
///
/// # Safety
///
/// Both are live.
#[inline]
pub unsafe fn join(heap: &mut Heap, left: *mut Text, right: *mut Text) -> Option<Value> {
    // SAFETY: both are live, and flat if they are short. The new string has room for both.
    unsafe {
        let len = (*left).len + (*right).len;
        let digest = join_digests((*left).digest, (*right).digest, (*right).len);
        if (*left).len == 0 || (*right).len == 0 {
            return Some(Value::object(if (*left).len == 0 { right } else { left }));
        }
        if len > MAX_COPIED {
            let text = Text {
                digest,
                len,
                is_rope: true,
            };
            let (left, right) = (Value::object(left), Value::object(right));
            let fits = len as usize <= MAX_LEN;
            return fits.then(|| Value::object(Rope { text, left, right }.place(heap, 0)));
        }
        let text = flat(heap, digest, len);
        let (left, right, bytes) = (flat_bytes(left), flat_bytes(right), after::<_, u8>(text));
        bytes.copy_from_nonoverlapping(left.as_ptr(), left.len());
        bytes
            .add(left.len())
            .copy_from_nonoverlapping(right.as_ptr(), right.len());
        Some(Value::object(text))
    }
}

/// # Safety
///
/// `text` is live, and the bytes are not used after a collection.
#[inline]
pub unsafe fn bytes<'a>(heap: &mut Heap, text: *mut Text) -> &'a [u8] {
    // SAFETY: `text` is live, and a flattened rope's left half is flat.
    unsafe {
        if !(*text).is_rope {
            return flat_bytes(text);
        }
        let rope = text.cast::<Rope>();
        if (*rope).right != Value::ABSENT {
            flatten(heap, rope);
        }
        flat_bytes((*rope).left.address())
    }
}

/// Copies from the end, which needs no stack for a string that grew by appending.
///
/// # Safety
///
/// `rope` is live.
unsafe fn flatten(heap: &mut Heap, rope: *mut Rope) {
    // SAFETY: a live rope's parts are live, and their lengths add up to its own.
    unsafe {
        let whole = flat(heap, (*rope).text.digest, (*rope).text.len);
        let mut end = after::<_, u8>(whole).add((*whole).len as usize);
        let mut pending = vec![(*rope).left, (*rope).right];
        while let Some(part) = pending.pop() {
            let Some(text) = part.as_object::<Text>() else {
                continue;
            };
            if (*text).is_rope {
                let halves = &*text.cast::<Rope>();
                pending.extend([halves.left, halves.right]);
            } else {
                let bytes = flat_bytes(text);
                end = end.sub(bytes.len());
                end.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
        }
        ((*rope).left, (*rope).right) = (Value::object(whole), Value::ABSENT);
    }
}
