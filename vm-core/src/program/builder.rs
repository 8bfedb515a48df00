//! Writing one function, instruction by instruction. Nothing is trusted until it is verified.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use super::Instruction;
use crate::Machine;
use crate::ids::index_type;
use crate::spec::{ImmediateKind, MachineSpec, Properties, Type};

index_type! {
    /// A parameter or another local of a function.
    Local
}

index_type! {
    /// A place in a function that instructions can jump to.
    Label
}

impl Local {
    /// Marks a local that is counted from the end of the parameters, which a builder can't see.
    const AFTER_PARAMS: u32 = 1 << 31;

    /// Where the local in an immediate stands among all of its function's.
    #[inline]
    pub(crate) fn position(word: u64, params: u32) -> u64 {
        let marker = u64::from(Self::AFTER_PARAMS);
        if word & marker == 0 {
            word
        } else {
            (word ^ marker) + u64::from(params)
        }
    }

    /// The local at `index`, counting the parameters and then the locals in the order in which
    /// [`FunctionBuilder::local`] added them.
    pub const fn new(index: u32) -> Self {
        Self(if index < Self::AFTER_PARAMS {
            index
        } else {
            Self::AFTER_PARAMS - 1
        })
    }
}

/// A function as it was written.
#[derive(Default)]
pub(crate) struct Draft {
    pub locals: Vec<Type>,
    pub instructions: Vec<Instruction>,
    /// Laid out as in `Code`, so that the verifier can rewrite them in place.
    pub immediates: Vec<u64>,
    pub labels: Vec<LabelInfo>,
    pub tables: Vec<Range<usize>>,
    pub table_labels: Vec<Label>,
    pub handlers: Vec<DraftHandler>,
    pub source_offset: u32,
    /// The first misuse of the builder, which the verifier reports.
    pub mistake: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct DraftHandler {
    pub start: Label,
    pub end: Label,
    pub target: Label,
    /// In values.
    pub height: u32,
    pub is_cleanup: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct LabelInfo {
    /// The instruction that follows it, once it is bound.
    pub position: Option<u32>,
    pub shape: Option<LabelShape>,
}

#[derive(Clone, Copy)]
pub(crate) struct LabelShape {
    pub height: u32,
    pub keep: u32,
}

impl Draft {
    pub fn label(&mut self, shape: Option<LabelShape>) -> Label {
        self.labels.push(LabelInfo {
            position: None,
            shape,
        });
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        match self.labels.get_mut(label.0 as usize) {
            Some(LabelInfo {
                position: position @ None,
                ..
            }) => {
                *position = Some(self.instructions.len() as u32);
            }
            Some(_) => self.refuse(format!("label {} is bound twice", label.0)),
            None => self.refuse(format!("label {} belongs to another function", label.0)),
        }
    }

    pub fn label_table(&mut self, labels: &[Label]) -> u64 {
        let start = self.table_labels.len();
        self.table_labels.extend_from_slice(labels);
        self.tables.push(start..self.table_labels.len());
        self.tables.len() as u64 - 1
    }

    #[inline]
    pub fn emit(&mut self, spec: &MachineSpec, opcode: u16, immediates: &[u64]) {
        let first_immediate = self.immediates.len() as u32;
        self.instructions.push(Instruction::new(
            opcode,
            first_immediate,
            self.source_offset,
        ));
        let is_plain = spec.ops[..spec.rows]
            .get(opcode as usize)
            .is_some_and(|op| {
                op.immediates.len() == immediates.len() && !op.can(Properties::QUICKENS)
            });
        if is_plain {
            self.immediates.extend(immediates.iter().copied());
        } else {
            self.add_immediates_with_cells(spec, opcode, immediates);
        }
    }

    fn add_immediates_with_cells(&mut self, spec: &MachineSpec, opcode: u16, given: &[u64]) {
        let Some(op) = spec.ops[..spec.rows].get(opcode as usize) else {
            return self.refuse(format!("{} has no opcode {opcode}", spec.name));
        };
        let mut wanted = 0;
        for immediate in op.immediates {
            let is_cell = matches!(immediate.kind, ImmediateKind::Cell { .. });
            let word = given.get(wanted).filter(|_| !is_cell);
            self.immediates.push(word.copied().unwrap_or(0));
            wanted += usize::from(!is_cell);
        }
        if op.can(Properties::QUICKENS) {
            self.immediates.push(0);
        }
        if wanted != given.len() {
            let (name, given) = (op.name, given.len());
            self.refuse(format!(
                "`{name}` takes {wanted} immediates, but was given {given}"
            ));
        }
    }

    #[cold]
    fn refuse(&mut self, mistake: String) {
        self.mistake.get_or_insert(mistake);
    }
}

/// Writes the body of one function. A machine's generated `Builder` wraps it, and adds a method
/// for each opcode.
///
/// No method fails: mistakes are reported when the function is verified.
pub struct FunctionBuilder<M> {
    pub(super) draft: Draft,
    machine: PhantomData<fn() -> M>,
}

impl<M: Machine> FunctionBuilder<M> {
    /// An empty body.
    pub fn new() -> Self {
        Self {
            draft: Draft::default(),
            machine: PhantomData,
        }
    }

    /// Makes room for about this many more instructions.
    pub fn reserve(&mut self, instructions: usize) {
        self.draft.instructions.reserve(instructions);
        self.draft.immediates.reserve(instructions);
    }

    /// Adds a local, which starts each call with its type's default.
    pub fn local(&mut self, ty: Type) -> Local {
        self.draft.locals.push(ty);
        Local((self.draft.locals.len() as u32 - 1) | Local::AFTER_PARAMS)
    }

    /// A label that every jump reaches with the same operand stack.
    pub fn label(&mut self) -> Label {
        self.draft.label(None)
    }

    /// A label at which the operand stack is its bottom `height` values with the top `keep` on
    /// them. A jump drops the values in between.
    pub fn label_keeping(&mut self, height: u32, keep: u32) -> Label {
        self.draft.label(Some(LabelShape { height, keep }))
    }

    /// Puts `label` before the next instruction.
    pub fn bind(&mut self, label: Label) -> &mut Self {
        self.draft.bind(label);
        self
    }

    /// Catches what the instructions from `start` up to `end` throw. The stack is cut to its bottom
    /// `height` values, which none of them may take, and `target` gets the exception on top.
    ///
    /// Ranges must nest. The innermost wins, or of two equal ones the first.
    pub fn catch(&mut self, start: Label, end: Label, target: Label, height: u32) -> &mut Self {
        self.handler([start, end, target], height, false)
    }

    /// As [`catch`](Self::catch), for code that ends in `rethrow`. An exception that meets only such
    /// handlers is uncaught, and keeps the backtrace from where it was thrown.
    pub fn cleanup(&mut self, start: Label, end: Label, target: Label, height: u32) -> &mut Self {
        self.handler([start, end, target], height, true)
    }

    fn handler(
        &mut self,
        [start, end, target]: [Label; 3],
        height: u32,
        is_cleanup: bool,
    ) -> &mut Self {
        self.draft.handlers.push(DraftHandler {
            start,
            end,
            target,
            height,
            is_cleanup,
        });
        self
    }

    /// Sets the position that backtraces and errors give for the instructions that follow, such
    /// as a line or a byte offset.
    #[inline]
    pub fn at(&mut self, source_offset: u32) -> &mut Self {
        self.draft.source_offset = source_offset;
        self
    }

    /// The immediate that stands for a table of `labels`, the last of which is the default.
    pub fn label_table(&mut self, labels: &[Label]) -> u64 {
        self.draft.label_table(labels)
    }

    /// Appends an instruction, given the [`Word`](crate::Word) bits of each immediate that is not
    /// a cell.
    #[inline]
    pub fn emit(&mut self, opcode: u16, immediates: &[u64]) -> &mut Self {
        self.draft.emit(M::SPEC, opcode, immediates);
        self
    }
}

impl<M: Machine> Default for FunctionBuilder<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M> fmt::Debug for FunctionBuilder<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FunctionBuilder")
            .field("instructions", &self.draft.instructions.len())
            .finish_non_exhaustive()
    }
}
