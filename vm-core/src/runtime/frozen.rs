//! The short cut for fibers that switch in machine code. A compiled call is only a return address, so a
//! suspension *freezes* the fiber's calls by copying those addresses past its innermost frame, and a
//! resumption copies them back. Whatever else looks at the fiber first *thaws* them into parked calls.

use core::ptr;

use vm_spec::MOST_EXCHANGED_SLOTS;

use super::function::Function;
use crate::spec::Type;

/// What a row that resumes or suspends sends, and what it waits for.
#[cfg_attr(not(native), allow(dead_code))]
pub struct Exchange {
    pub sent: &'static [Type],
    pub awaited: &'static [Type],
    /// Equal lists of types have equal keys, and none has 0.
    pub(super) sent_key: u64,
    pub(super) awaited_key: u64,
}

impl Exchange {
    /// Where its values start in `Context::arguments`.
    #[cfg(native)]
    pub const FIRST_VALUE: usize = 2;

    /// No other is its counterpart.
    pub(super) const NONE: Self = Self {
        sent: &[],
        awaited: &[],
        sent_key: 0,
        awaited_key: 0,
    };

    pub const fn new(sent: &'static [Type], awaited: &'static [Type]) -> Self {
        Self {
            sent,
            awaited,
            sent_key: key(sent),
            awaited_key: key(awaited),
        }
    }
}

const fn key(mut types: &[Type]) -> u64 {
    assert!(types.len() <= MOST_EXCHANGED_SLOTS);
    let mut key = 1;
    while let [first, rest @ ..] = types {
        let code = match *first {
            Type::I32 => 0,
            Type::I64 => 1,
            Type::F32 => 2,
            Type::F64 => 3,
            Type::Value(index) => 4 + index as u64,
        };
        (key, types) = (key << 9 | code, rest);
    }
    key
}

/// A fiber's innermost calls, from when they leave its list until they are parked again.
#[cfg_attr(not(native), allow(dead_code))]
pub struct Frozen {
    /// That of the row that has suspended them, or `Exchange::NONE` if none has.
    pub(super) exchange: &'static Exchange,
    /// The innermost frame.
    pub slots: *mut u64,
    /// Innermost first.
    pub addresses: *mut usize,
    pub count: u32,
    /// The fiber's position in `Fibers::frozen`.
    pub(super) place: u32,
    /// `Context::stack_limit` and `stack_end` for them.
    pub(super) limits: [*mut u64; 2],
    /// The outermost, or one that it has replaced by a tail call. It is pinned.
    pub function: *const Function,
    pub(super) first_slots: *mut u64,
}

impl Frozen {
    pub const NONE: Self = Self {
        exchange: &Exchange::NONE,
        slots: ptr::null_mut(),
        addresses: ptr::null_mut(),
        count: 0,
        place: 0,
        limits: [ptr::null_mut(); 2],
        function: ptr::null(),
        first_slots: ptr::null_mut(),
    };

    #[inline(always)]
    pub(super) fn is_suspended(&self) -> bool {
        self.exchange.awaited_key != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_that_differ_have_keys_that_differ() {
        let lists: [&[Type]; _] = [
            &[],
            &[Type::I32],
            &[Type::I32, Type::I32],
            &[Type::I64, Type::I32],
            &[Type::I32, Type::I64],
            &[Type::Value(252)],
            &[Type::I32; MOST_EXCHANGED_SLOTS],
            &[Type::Value(255); MOST_EXCHANGED_SLOTS],
        ];
        let keys = alloc::collections::BTreeSet::from(lists.map(key));
        assert_eq!((keys.len(), keys.contains(&0)), (lists.len(), false));
    }
}
