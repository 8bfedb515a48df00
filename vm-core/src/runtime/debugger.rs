//! What a Vm keeps of its debugger.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::panic::AssertUnwindSafe;

use super::function::Function;
use crate::Entry;

#[derive(Clone, Copy)]
pub enum Occasion {
    Attention,
    /// The innermost call is about to run the instruction at this position.
    Instruction(Entry, u32),
}

/// It is given the context, and the functions that have been loaded since it last ran. Those are diverted.
pub(super) type Callback = dyn FnMut(*mut (), Occasion, &[Entry]) + Send;

pub struct Debugger {
    pub(super) callback: AssertUnwindSafe<Box<Callback>>,
    pub(super) loaded: Vec<Entry>,
}

impl Debugger {
    pub(super) fn note_load(&mut self, functions: &[Function]) {
        functions
            .iter()
            .for_each(|function| function.is_diverted.set(true));
        self.loaded.extend(functions.iter().map(Function::entry));
    }
}
