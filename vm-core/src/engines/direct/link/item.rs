//! What folding makes of a region: micro-ops and glue, and where their operands are.

use alloc::vec::Vec;
use core::ops::Range;

use crate::engines::direct::format::{self, FOLDED_INPUTS, Variant};
use crate::engines::interpreter::window_among;
use crate::program::Instruction;
use crate::spec::OpSpec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Slot(u32),
    Constant(u64),
    /// A constant's tag and payload.
    Enum(u32, u64),
}

/// An operand that is not in its home.
#[derive(Clone, Copy)]
pub struct Pending {
    pub home: u32,
    pub source: Source,
    /// The runtime must find it.
    pub(super) managed: bool,
    /// The number of its value type, if it is a pair.
    pub(super) pair_type: Option<u8>,
    /// It is a local's value, which may own.
    pub is_borrowed: bool,
}

impl Pending {
    pub fn slots(&self) -> u32 {
        1 + u32::from(self.pair_type.is_some())
    }
}

/// The instructions of a region.
pub struct Extent {
    pub instructions: Range<u32>,
    /// Control enters them at the first, and may fall out of them.
    pub is_side: bool,
}

/// Work that no opcode of the table does.
#[derive(Clone, Copy)]
pub enum Glue {
    Fill {
        slot: u32,
        count: u32,
        bits: u64,
    },
    TakeCallInfo,
    /// A `Fill` with zeros and `TakeCallInfo`, and then `CountCall` and `Poll` if they are wanted.
    Enter {
        slot: u32,
        count: u32,
        counts: bool,
        polls: bool,
    },
    /// Clones a local that may own.
    CopyEnum {
        from: u32,
        to: u32,
        ty: u8,
    },
    /// To the instruction after a side region.
    Jump(u32),
    Fuel(u32),
    Poll,
    Probe,
    #[cfg(native)]
    CountCall,
    #[cfg(native)]
    CountIteration,
}

#[derive(Clone, Copy)]
pub enum Work {
    /// The form is transient if the output could be, and an input in a cache register has a slot
    /// too. Inputs past the folded ones, and outputs past the first, are in their homes.
    MicroOp {
        variant: Variant,
        inputs: [Source; FOLDED_INPUTS],
        base: u32,
        output: u32,
        /// As `format::ASSIGNS` describes it.
        ownership: u32,
    },
    Glue(Glue),
}

#[derive(Clone, Copy)]
pub struct Item {
    pub work: Work,
    pub instruction: u32,
    pub is_target: bool,
    /// The end of its part of `Folded::absent`.
    pub absent_end: u32,
}

/// The item that a jump to an instruction lands on.
pub struct Landing {
    pub instruction: u32,
    pub item: u32,
}

#[derive(Default)]
pub struct Folded {
    pub items: Vec<Item>,
    /// In the order of their instructions.
    pub landings: Vec<Landing>,
    /// The operands that are away from home while an item runs, and that the runtime may need.
    pub absent: Vec<Pending>,
}

/// The homes of an instruction's inputs.
#[derive(Clone, Copy)]
pub struct Homes {
    base: u32,
    /// The position of the window, and how many values it has.
    pub window: Option<usize>,
    window_len: u32,
    pairs: u16,
}

impl Homes {
    #[inline]
    pub fn new(op: &OpSpec, instruction: &Instruction, base: u32) -> Self {
        Self {
            base,
            window: window_among(op.input_values()),
            pairs: format::pairs(op).pair_inputs,
            window_len: instruction.window(),
        }
    }

    /// The home of an input, or of whatever would follow the last.
    #[inline]
    pub fn of(self, position: usize) -> u32 {
        let home = self.base
            + position as u32
            + (u32::from(self.pairs) & ((1 << position) - 1)).count_ones();
        match self.window {
            Some(window) if position > window => home + self.window_len - 1,
            _ => home,
        }
    }
}
