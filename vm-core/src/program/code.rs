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
use core::ops::Range;

use super::{StackId, Stacks, limits};
#[cfg(native)]
use crate::spec::Role;
use crate::spec::{ImmediateKind, MachineSpec, OpSpec, Operand, Properties, Type};

/// A function that the verifier accepted. Unreachable instructions are gone, and the last one
/// does not fall through.
#[derive(Debug)]
pub struct Code {
    /// The type of each slot of the parameters, then of the other locals, then of the call info if
    /// the machine has that.
    pub locals: Vec<Type>,
    /// The first slot of each local, if the machine has enums.
    pub local_slots: Vec<u32>,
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
    /// In order. They don't overlap.
    pub handlers: Vec<HandlerRange>,
    /// Some slot can hold a value that is traced or owns.
    pub has_managed: bool,
    /// Some return or tail call leaves operands behind that can own.
    pub abandons_owned: bool,
    pub has_addressed: bool,
    /// Some instruction has a handler of its own.
    pub has_protected: bool,
    pub reads_varargs: bool,
}

/// Where an exception goes. The stack is cut to `height` slots, and the exception pushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub target: u32,
    pub height: u32,
    /// It is expected to throw the exception again.
    pub is_cleanup: bool,
    /// It is no clean-up, or the handlers around its target lead to one that is none.
    pub catches: bool,
}

#[derive(Clone, Debug)]
pub struct HandlerRange {
    pub instructions: Range<u32>,
    pub handler: Handler,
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

    /// The slots in its input window, if it has one.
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

/// A jump. Once the opcode's inputs are gone, but for those it keeps on a jump, `drop` slots
/// are removed from beneath the top `keep`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// An index into `Code::instructions`.
    pub target: u32,
    pub keep: u32,
    pub drop: u32,
}

impl Code {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&self.instructions[..])
            + size_of_val(&self.immediates[..])
            + size_of_val(&self.edges[..])
            + self.stacks.bytes()
    }

    #[inline]
    pub fn env_slot(&self) -> u32 {
        self.locals.len() as u32
    }

    /// Only a machine that `has_call_info` has it.
    #[inline]
    pub fn call_info_slot(&self) -> u32 {
        self.env_slot() - 1
    }

    /// Whether the local that starts at `slot` may be read, from the instruction at `index` on, before it is assigned.
    #[cfg(native)]
    pub fn may_read(&self, spec: &MachineSpec, index: u32, slot: u32) -> bool {
        const MOST_VISITED: usize = 512;
        let (mut due, mut visited) = (alloc::vec![index], hashbrown::HashSet::new());
        while let Some(index) = due.pop() {
            if !visited.insert(index) {
                continue;
            }
            let instruction = &self.instructions[index as usize];
            let op = &spec.ops[usize::from(instruction.opcode)];
            let names_it = op.immediates.iter().enumerate().any(|(position, it)| {
                matches!(it.kind, ImmediateKind::Local(_))
                    && self.immediate(instruction, position) == u64::from(slot)
            });
            if names_it && matches!(op.role, Role::PopsToLocal | Role::CopiesToLocal) {
                continue;
            } else if names_it || visited.len() > MOST_VISITED {
                return true;
            }
            due.extend(self.edges_from(op, instruction).map(|edge| edge.target));
            due.extend(self.handler_at(spec, index).map(|handler| handler.target));
            due.extend(op.can(Properties::FALLS_THROUGH).then_some(index + 1));
        }
        false
    }

    /// Where the local starts that programs name by this number, if there is one.
    #[inline]
    pub fn slot_of_local(&self, spec: &MachineSpec, local: u64) -> Option<usize> {
        let local = usize::try_from(local).ok()?;
        match self.local_slots.is_empty() {
            true => (local < self.named_locals(spec).len()).then_some(local),
            false => self.local_slots.get(local).map(|&slot| slot as usize),
        }
    }

    /// The number by which programs name the local that starts at `slot`.
    pub fn local_at(&self, slot: u64) -> u64 {
        let found = self.local_slots.binary_search(&(slot as u32));
        found.map_or(slot, |local| local as u64)
    }

    /// The types of the locals that programs name, with one for each slot.
    pub fn named_locals(&self, spec: &MachineSpec) -> &[Type] {
        &self.locals[..self.locals.len() - usize::from(spec.has_call_info)]
    }

    #[inline]
    pub fn has_handlers(&self) -> bool {
        !self.handlers.is_empty() || self.has_protected
    }

    /// The handler of the instruction at `index`.
    #[inline]
    pub fn handler_at(&self, spec: &MachineSpec, index: u32) -> Option<Handler> {
        self.has_handlers().then_some(())?;
        let instruction = &self.instructions[index as usize];
        let op = &spec.ops[instruction.opcode as usize];
        if op.can(Properties::PROTECTED) {
            let is_handler = |it: &crate::spec::Immediate| it.kind == ImmediateKind::Handler;
            let position = op.immediates.iter().position(is_handler)?;
            return Some(Handler {
                target: self.edges[self.immediate(instruction, position) as usize].target,
                height: self.height_beneath_inputs(op, instruction),
                is_cleanup: false,
                catches: true,
            });
        }
        Some(self.handlers[self.handler_range_at(index)?].handler)
    }

    /// The position in `handlers` of the range that has the instruction at `index`.
    #[inline]
    pub(super) fn handler_range_at(&self, index: u32) -> Option<usize> {
        let position = (self.handlers).partition_point(|range| range.instructions.end <= index);
        (self.handlers.get(position)?.instructions.start <= index).then_some(position)
    }

    /// The edge that an instruction takes by the label or the table in an immediate.
    pub fn edge(
        &self,
        op: &OpSpec,
        instruction: &Instruction,
        position: usize,
        index: u32,
    ) -> Edge {
        let word = self.immediate(instruction, position);
        if op.immediates[position].kind == ImmediateKind::Label {
            return self.edges[word as usize];
        }
        let edges = self.table_edges(word);
        edges[(index as usize).min(edges.len() - 1)]
    }

    /// What `edge` keeps, with an enum counting once.
    pub fn kept_values(&self, edge: &Edge) -> u32 {
        let (stacks, stack) = (&self.stacks, self.instructions[edge.target as usize].stack);
        stacks.values(stack)
            - stacks.values(stacks.truncate(stack, stacks.height(stack) - edge.keep))
    }

    /// The number of operands beneath the input window of `instruction`, or beneath all its inputs.
    #[inline]
    pub fn height_beneath_window(&self, op: &OpSpec, instruction: &Instruction) -> u32 {
        let is_window = |input: &Operand| !matches!(input, Operand::One(_));
        let before = op.inputs.iter().position(is_window).unwrap_or(0);
        self.height_beneath_inputs(op, instruction) + before as u32
    }

    #[inline]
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
    #[inline]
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
    #[inline]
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
#[inline]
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
