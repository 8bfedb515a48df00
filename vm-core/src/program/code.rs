//! A verified function, which is what every engine links or compiles from.
//!
//! ```text
//! slots ->  | params | other locals | env | operands ... |
//!           0                       locals               frame_slots
//! ```
//!
//! A callee's frame starts at its arguments, in the caller's operands, and its results end up
//! there too. Every engine uses this layout and `frame_slots`, so all overflow at the same depth.

use alloc::vec::Vec;

use super::{StackId, Stacks, limits};
use crate::spec::{ImmediateKind, OpSpec, Operand, Type};

/// A function that the verifier accepted. Unreachable instructions are gone, and the last one
/// does not fall through.
#[derive(Debug, Default)]
pub struct Code {
    /// The types of the parameters, then of the other locals.
    pub locals: Vec<Type>,
    /// For each local, whether an instruction takes its address.
    pub addressed: Vec<bool>,
    pub instructions: Vec<Instruction>,
    /// Each instruction's immediates, one word apiece. A label is an index into `edges`; a label
    /// table is `first_edge | count << 32`; a cell is its offset in words among the function's.
    pub immediates: Vec<u64>,
    /// No two instructions share an edge.
    pub edges: Vec<Edge>,
    pub stacks: Stacks,
    pub frame_slots: u32,
    /// The words that all cells take. An instruction that can quicken has one more, just
    /// before its first cell or where that would be: see `Function::current_opcode`.
    pub cell_words: u32,
}

/// It has 16 bytes, since touching fresh memory for these is much of a large program's start-up.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: u16,
    /// The window's length, beneath three flags.
    marks: u16,
    /// Where its immediates start in `Code::immediates`. One that can quicken has the offset of
    /// its opcode word among the cells after them.
    pub first_immediate: u32,
    /// The operand stack before it runs.
    pub stack: StackId,
    /// The front end's own position for it, such as a byte offset or a line.
    pub source_offset: u32,
}

impl Instruction {
    const STARTS_BLOCK: u16 = 1 << 13;
    const TARGET: u16 = 1 << 14;
    const LOOP_HEAD: u16 = 1 << 15;

    /// One that the verifier has yet to reach.
    #[inline]
    pub(super) fn new(opcode: u16, first_immediate: u32, source_offset: u32) -> Self {
        Self {
            opcode,
            marks: 0,
            first_immediate,
            stack: StackId::UNREACHED,
            source_offset,
        }
    }

    /// The values in its input window, if it has one.
    #[inline]
    pub fn window(&self) -> u32 {
        (self.marks % Self::STARTS_BLOCK).into()
    }

    /// A source block starts at the entry, at each target, and after each instruction that can jump.
    #[inline]
    pub fn starts_block(&self) -> bool {
        self.marks & Self::STARTS_BLOCK != 0
    }

    /// An edge leads here.
    #[inline]
    pub fn is_target(&self) -> bool {
        self.marks & Self::TARGET != 0
    }

    /// An edge leads here from this instruction or a later one.
    #[inline]
    pub fn is_loop_head(&self) -> bool {
        self.marks & Self::LOOP_HEAD != 0
    }

    /// `len` is within `limits::WINDOW`.
    pub(super) fn set_window(&mut self, len: usize) {
        const { assert!(limits::WINDOW < Self::STARTS_BLOCK as usize) };
        self.marks = self.marks & !(Self::STARTS_BLOCK - 1) | len as u16;
    }

    pub(super) fn mark_block_start(&mut self) {
        self.marks |= Self::STARTS_BLOCK;
    }

    pub(super) fn mark_target(&mut self, of_loop: bool) {
        self.marks |= Self::STARTS_BLOCK | Self::TARGET | if of_loop { Self::LOOP_HEAD } else { 0 };
    }
}

/// A jump. Once the opcode's inputs are gone, but for those it keeps on a jump, `drop` values
/// are removed from beneath the top `keep`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// An index into `Code::instructions`.
    pub target: u32,
    pub keep: u32,
    pub drop: u32,
}

impl Code {
    pub fn env_slot(&self) -> u32 {
        self.locals.len() as u32
    }

    pub fn first_operand_slot(&self) -> u32 {
        self.env_slot() + 1
    }

    /// What the source block that starts at `first` costs: one for each instruction in it.
    pub fn block_fuel(&self, first: u32) -> u32 {
        let later = &self.instructions[first as usize + 1..];
        1 + later.iter().take_while(|it| !it.starts_block()).count() as u32
    }

    /// Whether an interruptible Vm polls before an instruction. No call or loop avoids them all.
    #[inline]
    pub fn polls_at(&self, index: u32) -> bool {
        index == 0 || self.instructions[index as usize].is_loop_head()
    }

    /// The `index`th immediate of `instruction` as the builder gave it.
    pub fn immediate(&self, instruction: &Instruction, index: usize) -> u64 {
        self.immediates[instruction.first_immediate as usize + index]
    }

    /// The edges of the label table whose immediate is `table`.
    pub fn table_edges(&self, table: u64) -> &[Edge] {
        &self.edges[table as u32 as usize..][..(table >> 32) as usize]
    }

    /// Every edge that leaves `instruction`, whose opcode is `op`.
    pub fn edges_from(
        &self,
        op: &OpSpec,
        instruction: &Instruction,
    ) -> impl Iterator<Item = &Edge> {
        let words = &self.immediates[instruction.first_immediate as usize..];
        let immediates = op.immediates.iter().zip(words);
        immediates.flat_map(|(immediate, &word)| match immediate.kind {
            ImmediateKind::Label => &self.edges[word as usize..][..1],
            ImmediateKind::LabelTable => self.table_edges(word),
            _ => &[],
        })
    }

    /// The number of operands beneath the inputs of `instruction`, whose opcode is `op`.
    pub fn height_beneath_inputs(&self, op: &OpSpec, instruction: &Instruction) -> u32 {
        self.stacks.height(instruction.stack) - slot_count(op.inputs, instruction.window())
    }

    /// The types in the input window of `instruction`, deepest first.
    pub fn window_types(&self, op: &OpSpec, instruction: &Instruction) -> Vec<Type> {
        let above = op
            .inputs
            .iter()
            .rev()
            .take_while(|input| matches!(input, Operand::One(_)));
        let end = self.stacks.height(instruction.stack) - above.count() as u32;
        self.stacks.top(
            self.stacks.truncate(instruction.stack, end),
            instruction.window(),
        )
    }
}

/// The slots that `operands` take, if a window among them has `window` values.
pub(super) fn slot_count(operands: &[Operand], window: u32) -> u32 {
    let size = |operand: &Operand| {
        if matches!(operand, Operand::One(_)) {
            1
        } else {
            window
        }
    };
    operands.iter().map(size).sum()
}
