//! What a Vm keeps for these engines.

use core::cell::Cell;

use super::cpu::{Loop, Outlined};
use crate::engines::interpreter::bytecode::RESERVED;
use crate::runtime::Context;

/// `Context::interpreter`.
pub struct State {
    pub narrow: Loop,
    /// For each opcode that can be wide, its handler.
    pub wide: &'static [Option<Outlined>],
    /// For each opcode, the successors that `narrow` tests for, if it tests for any.
    pub predictions: &'static [&'static [u16]],
    /// The most instructions between two looks at the native stack.
    pub longest_run: u32,
    /// What was predicted after the last instruction.
    pub predicted: Cell<&'static [u16]>,
}

impl State {
    /// # Safety
    ///
    /// `context` runs one of these engines, and lives for `'a`.
    #[inline(always)]
    pub(super) unsafe fn of<'a>(context: *const Context) -> &'a Self {
        // SAFETY: the caller's promise, and nothing borrows the state mutably.
        unsafe { &*(*context).interpreter.get() }
    }

    /// Counts what the instruction that starts with `byte` costs when no probe precedes it: a
    /// dispatch, unless the last one was dispatched to and predicted it.
    pub(super) fn count_dispatch(&self, context: &mut Context, byte: u8) {
        if !context.config.count_dispatches {
            return;
        }
        let (counters, predicted) = (&mut context.counters, self.predicted.take());
        counters.predictions += u64::from(!predicted.is_empty());
        if predicted.contains(&byte.into()) {
            counters.prediction_hits += 1;
            return;
        }
        counters.dispatches += 1;
        if let Some(successors) = self
            .predictions
            .get(usize::from(byte))
            .filter(|_| byte < RESERVED)
        {
            self.predicted.set(successors);
        }
    }
}
