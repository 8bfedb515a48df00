//! The short cut for fibers that switch within an engine. A compiled call is only a return address, and an interpreted
//! one a record. So a suspension *freezes* the fiber's calls by copying those past its innermost frame, and a
//! resumption copies them back. Whatever else looks at the fiber first *thaws* them into parked calls.

use core::ptr;

use vm_spec::MOST_EXCHANGED_SLOTS;

use super::function::Function;
use crate::spec::Type;

/// What a row that resumes or suspends sends, and what it waits for.
pub struct Exchange {
    pub sent: &'static [Type],
    pub awaited: &'static [Type],
    pub(super) is_interpreted: bool,
    /// Equal lists of types have equal keys, unless only one row is interpreted. None has 0.
    pub(super) sent_key: u64,
    pub(super) awaited_key: u64,
}

impl Exchange {
    /// Where its values start in `Context::arguments`.
    pub const FIRST_VALUE: usize = 2;

    /// No other is its counterpart.
    pub(super) const NONE: Self = Self {
        sent: &[],
        awaited: &[],
        is_interpreted: false,
        sent_key: 0,
        awaited_key: 0,
    };

    pub const fn new(sent: &'static [Type], awaited: &'static [Type]) -> Self {
        Self {
            sent,
            awaited,
            is_interpreted: false,
            sent_key: key(sent),
            awaited_key: key(awaited),
        }
    }

    pub const fn interpreted(sent: &'static [Type], awaited: &'static [Type]) -> Self {
        Self {
            is_interpreted: true,
            sent_key: !key(sent),
            awaited_key: !key(awaited),
            ..Self::new(sent, awaited)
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
pub struct Frozen {
    /// That of the row that has suspended them, or `Exchange::NONE` if none has.
    pub(super) exchange: &'static Exchange,
    /// As `Freezer::slots` gives it for the innermost.
    pub slots: *mut u64,
    /// Return addresses or records, innermost first.
    pub calls: *mut (),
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
        calls: ptr::null_mut(),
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
        let keys: alloc::collections::BTreeSet<_> = (lists.iter())
            .flat_map(|list| [Exchange::new(list, &[]), Exchange::interpreted(list, &[])])
            .map(|exchange| exchange.sent_key)
            .collect();
        assert_eq!((keys.len(), keys.contains(&0)), (2 * lists.len(), false));
    }
}
