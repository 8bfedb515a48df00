//! What errors, hooks and the debug library need to know of compiled code. An instruction's source
//! offset is its position among the sites.

use std::ops::Range;

use vm_core::Local;

use crate::syntax::ast::{ExprId, VariableId};

#[derive(Default)]
pub struct Sites {
    pub all: Vec<Site>,
    /// In the order of their declarations.
    pub variables: Vec<Lifetime>,
    /// The locals that hold values. They are used as a stack, with the closure at the bottom.
    pub slots: Vec<Local>,
    pub varargs: Varargs,
}

#[derive(Clone, Copy)]
pub struct Site {
    /// 0 if hooks don't see it.
    pub line: u32,
    pub subject: Subject,
    /// How many slots are in use.
    pub live: u16,
    pub jumps: bool,
}

/// What an instruction that can fail or call is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    None,
    Evaluating(ExprId),
    /// Finding the method of this call.
    Method(ExprId),
    /// Doing the work of this call to `coroutine.yield`.
    Yielding(ExprId),
    Assigning(ExprId),
    Declaring(VariableId),
    Iterating,
    Closing,
}

pub struct Lifetime {
    pub variable: VariableId,
    /// The state of a numeric `for` has none.
    pub slot: Option<u16>,
    pub sites: Range<u32>,
}

#[derive(Clone)]
pub enum Varargs {
    InSlots(Range<u16>),
    /// This slot has them in a table.
    Packed(u16),
}

impl Default for Varargs {
    fn default() -> Self {
        Self::InSlots(0..0)
    }
}

impl Sites {
    /// The line of the last site before this one that has any.
    pub fn line_before(&self, site: usize) -> Option<u32> {
        self.all[..site]
            .iter()
            .rev()
            .map(|site| site.line)
            .find(|&line| line != 0)
    }
}
