//! Equality of strings. Two that prove equal come to share their parts, so comparing them again
//! after both have grown reads only what is new.

use super::{Kind, Prefix, Rope, Text, as_rope, bytes};
use crate::runtime::heap::Heap;
use crate::runtime::quota::{Refusal, try_push};

/// Up to here, flattening is quicker than comparing half by half.
const MAX_FLATTENED: u32 = 1024;

/// # Safety
///
/// Both are live, and have the same length.
#[inline]
pub unsafe fn equal(heap: &mut Heap, mut a: *mut Text, mut b: *mut Text) -> Result<bool, Refusal> {
    // The pairs of ropes whose first differing halves are being compared. They are longer than
    // those, so nothing that happens to the halves changes them.
    let mut parents: Vec<(*mut Rope, *mut Rope)> = Vec::new();
    // SAFETY: the halves of live ropes are live, and those of a pair have the same length.
    unsafe {
        loop {
            match (as_rope(a), as_rope(b)) {
                (Some(x), Some(y)) if (x.left, x.right) == (y.left, y.right) => {}
                (Some(x), Some(y))
                    if (*a).len > MAX_FLATTENED && (*x.left).len == (*y.left).len =>
                {
                    try_push(&mut parents, (a.cast(), b.cast()))?;
                    (a, b) = if x.left == y.left {
                        (x.right, y.right)
                    } else {
                        (x.left, y.left)
                    };
                    continue;
                }
                _ if same_bytes(heap, a, b)? => {}
                _ => return Ok(false),
            }
            let Some((x, y)) = parents.pop() else {
                return Ok(true);
            };
            if (*x).left == (*y).left {
                (*y).right = (*x).right;
            } else {
                (*y).left = (*x).left;
            }
            (a, b) = (x.cast(), y.cast());
        }
    }
}

/// # Safety
///
/// Both are live.
#[inline]
unsafe fn same_bytes(heap: &mut Heap, a: *mut Text, b: *mut Text) -> Result<bool, Refusal> {
    // SAFETY: both are live, nothing collects here, and flattening changes no byte in use.
    unsafe {
        let (first, second) = (bytes(heap, a)?, bytes(heap, b)?);
        let is_same = std::ptr::eq(first, second) || first == second;
        if is_same && (*a).kind == Kind::Prefix && (*b).kind == Kind::Prefix {
            (*b.cast::<Prefix>()).buffer = (*a.cast::<Prefix>()).buffer;
        }
        Ok(is_same)
    }
}
