//! The open list: what a call has returned, or a callee is about to get.
//!
//! It is no root. Nothing collects between the instruction that makes a list and those that use it, and a
//! collection resets it, so its values never dangle.

use std::slice;

use crate::heap::value::Value;

/// The most values in a list.
pub const MAX_VALUES: usize = 1_000_000;
/// Room for the longest list of expressions that ends in counted varargs. Rows store that many unchecked.
const LEAST_ROOM: usize = 288;

pub struct Results {
    pub count: u32,
    /// Rows keep the first value as an operand, and don't store it here.
    pub values: *mut Value,
    storage: Vec<Value>,
}

impl Results {
    pub fn new() -> Self {
        let mut storage = vec![Value::Nil; LEAST_ROOM];
        Self {
            count: 1,
            values: storage.as_mut_ptr(),
            storage,
        }
    }

    /// Forgets the list, and gives back the room of a long one.
    pub fn reset(&mut self) {
        if self.storage.len() > 16 * LEAST_ROOM {
            *self = Self::new();
        }
        self.set(&[Value::Nil]);
    }

    #[inline]
    pub fn all(&mut self) -> &mut [Value] {
        // SAFETY: the count is never above the room.
        unsafe { slice::from_raw_parts_mut(self.values, self.count as usize) }
    }

    /// The whole list, given the operand that it starts with.
    #[inline]
    pub fn starting_with(&mut self, first: Value) -> &mut [Value] {
        // SAFETY: there is always room for one.
        unsafe { self.values.write(first) };
        self.all()
    }

    #[inline]
    pub fn first(&mut self) -> Value {
        self.get(0)
    }

    #[inline]
    pub fn get(&mut self, index: usize) -> Value {
        self.all().get(index).copied().into()
    }

    /// Values beyond the old count are stale, and must all be written.
    #[inline(always)]
    fn resize(&mut self, count: usize) -> &mut [Value] {
        if count > LEAST_ROOM && count > self.storage.len() {
            self.grow(count);
        }
        self.count = count as u32;
        self.all()
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        self.storage
            .resize(count.max(self.storage.len() * 2), Value::Nil);
        self.values = self.storage.as_mut_ptr();
    }

    #[inline(always)]
    pub fn set(&mut self, values: &[Value]) {
        self.resize(values.len()).copy_from_slice(values);
    }

    #[inline]
    pub fn push(&mut self, value: Value) {
        let count = self.count as usize;
        self.resize(count + 1)[count] = value;
    }

    #[inline]
    pub fn prepend(&mut self, values: &[Value]) {
        let count = self.count as usize;
        let all = self.resize(count + values.len());
        all.copy_within(..count, values.len());
        all[..values.len()].copy_from_slice(values);
    }
}
