//! A micro-op: an opcode, and where it finds each input. Threaded code is groups of micro-ops.
//!
//! ```text
//! group      | handler | micro-op | micro-op | ...
//! micro-op   | immediates | inputs | window slot, Windows | outputs | ownership | opcode word's address | last entry |
//! ```
//!
//! A slot is a `u32` byte offset in the frame. A micro-op writes its one output to a slot and leaves
//! it in a cache register too, where only the next micro-op can use it. If that micro-op is in the same
//! group and nothing else needs the value, the output is *transient* and has no slot.
//!
//! Here a pair is one input or output, and its slot is its first. An enum takes two cache registers, and a vector has none.

use crate::engines::interpreter::{Windows, has_output_window, has_windows, window_among};
use crate::spec::{
    ImmediateKind, Number, OpSpec, Operand, PairOperands, Properties, Type, TypeRef,
};

/// How many inputs, deepest first, can be anywhere but in a slot.
pub const FOLDED_INPUTS: usize = 3;

/// The most micro-ops in a group.
pub const LONGEST_GROUP: usize = 6;

/// The opcodes of the micro-ops that copy a word, an enum and a vector. No table has them.
pub const MOVE: u16 = u16::MAX;
pub const MOVE_ENUM: u16 = MOVE - 1;
pub const MOVE_VECTOR: u16 = MOVE - 2;
pub const MOVES: u16 = 3;

/// Where a micro-op finds an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// In the frame: a local or an operand. A window is always there, unless it has one value.
    Slot,
    /// In the cache register of its type.
    Cache,
    /// In the code.
    Constant,
    /// A window of one value, which is in any slot.
    Lone,
}

/// The modes of a micro-op's inputs, two bits each, and whether its output is transient.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Form(pub u8);

impl Form {
    const TRANSIENT: u8 = 1 << (2 * FOLDED_INPUTS);
    pub const COUNT: usize = 2 * Self::TRANSIENT as usize;

    #[inline(always)]
    pub const fn mode(self, position: usize) -> Mode {
        if position >= FOLDED_INPUTS {
            return Mode::Slot;
        }
        match self.0 >> (2 * position) & 3 {
            0 => Mode::Slot,
            1 => Mode::Cache,
            2 => Mode::Constant,
            _ => Mode::Lone,
        }
    }

    pub const fn with(self, position: usize, mode: Mode) -> Self {
        Self(self.0 & !(3 << (2 * position)) | (mode as u8) << (2 * position))
    }

    pub const fn is_transient(self) -> bool {
        self.0 & Self::TRANSIENT != 0
    }

    pub const fn transient(self) -> Self {
        Self(self.0 | Self::TRANSIENT)
    }

    pub const fn stored(self) -> Self {
        Self(self.0 & !Self::TRANSIENT)
    }

    /// The input in this mode, if there is one.
    pub fn find(self, mode: Mode) -> Option<usize> {
        (0..FOLDED_INPUTS).find(|&position| self.mode(position) == mode)
    }
}

/// The forms that generated code names: a letter for each input, and `T` for a transient output.
pub const fn form(letters: &str) -> u8 {
    let (letters, mut form, mut position) = (letters.as_bytes(), Form(0), 0);
    while position < letters.len() {
        form = match letters[position] {
            b'r' => form.with(position, Mode::Cache),
            b'i' => form.with(position, Mode::Constant),
            b'l' => form.with(position, Mode::Lone),
            b'T' => form.transient(),
            _ => form,
        };
        position += 1;
    }
    form.0
}

/// What tells one kind of micro-op from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variant {
    pub opcode: u16,
    pub form: Form,
}

impl Variant {
    /// Itself, and if it is transient, the variant that stores the output all the same.
    #[inline]
    pub fn alternatives(self) -> impl Iterator<Item = Self> {
        let stored = Self {
            form: self.form.stored(),
            ..self
        };
        core::iter::once(stored).chain(self.form.is_transient().then_some(self))
    }
}

/// A cache register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Single,
    Double,
    Enum,
    /// It has no register.
    Vector,
}

impl Class {
    pub const fn of_input(op: &OpSpec, position: usize) -> Self {
        let masks = [
            pairs(op).pair_inputs >> position,
            pairs(op).vector_inputs >> position,
        ];
        Self::of(op.input_values()[position], masks)
    }

    /// That of an opcode's only output.
    pub const fn of_output(op: &OpSpec) -> Self {
        Self::of(
            op.output_values()[0],
            [pairs(op).pair_outputs, pairs(op).vector_outputs],
        )
    }

    /// The lowest bits of the masks are the operand's.
    const fn of(operand: Operand, [pairs, vectors]: [u16; 2]) -> Self {
        match operand {
            _ if vectors & 1 != 0 => Self::Vector,
            _ if pairs & 1 != 0 => Self::Enum,
            Operand::One(TypeRef::Is(Type::F32)) => Self::Single,
            Operand::One(TypeRef::Is(Type::F64)) => Self::Double,
            _ => Self::Word,
        }
    }
}

/// Which operands of `op` are pairs. Only the masks count.
pub const fn pairs(op: &OpSpec) -> &PairOperands {
    match op.pairs {
        Some(pairs) => pairs,
        None => &PairOperands {
            inputs: &[],
            outputs: &[],
            pair_inputs: 0,
            pair_outputs: 0,
            vector_inputs: 0,
            vector_outputs: 0,
            owning_inputs: 0,
            owning_outputs: 0,
            owning_locals: 0,
        },
    }
}

/// The position of the value that has the slot at `position`, among values of which those in the mask are
/// pairs, and whether the slot is a payload.
#[inline(always)]
pub const fn value_of_slot(pairs: u16, position: usize) -> (usize, bool) {
    let (mut value, mut slot) = (0, 0);
    while pairs >> value != 0 && slot < position {
        slot += 1 + (pairs >> value & 1) as usize;
        value += 1;
    }
    if slot > position {
        (value - 1, true)
    } else {
        (value + position - slot, false)
    }
}

pub const fn has_one_output(op: &OpSpec) -> bool {
    op.output_values().len() == 1 && !has_output_window(op)
}

/// In a micro-op's ownership, a bit for each input that is borrowed from a local, and this one if the
/// output replaces a local.
pub const ASSIGNS: u32 = 1 << 31;

/// Whether the one output of a micro-op goes to a slot that may own something.
pub const fn may_assign(op: &OpSpec, form: Form) -> bool {
    has_one_output(op) && pairs(op).owning_outputs != 0 && !form.is_transient()
}

pub const fn has_ownership(op: &OpSpec, form: Form) -> bool {
    pairs(op).owning_inputs != 0 || may_assign(op, form)
}

/// Whether a parked call goes on right after an instruction with these properties. It then ends its
/// group, and has its outputs in their homes.
pub const fn resumes_in_place(properties: Properties) -> bool {
    properties.contains(Properties::CALLS)
        || properties.contains(Properties::AWAITS) && !properties.contains(Properties::FALLS_BACK)
}

/// Whether a micro-op remembers where its last callee started. It need then not wait for the loads that
/// lead to a callee which it has to compute.
pub const fn predicts_callee(op: &OpSpec) -> bool {
    let mut position = 0;
    while position < op.immediates.len() {
        if matches!(op.immediates[position].kind, ImmediateKind::Function) {
            return false;
        }
        position += 1;
    }
    op.can(Properties::CALLS) || op.can(Properties::TAIL_CALLS)
}

pub const fn is_long_immediate(kind: ImmediateKind) -> bool {
    use ImmediateKind::{Local, Signature};
    match kind {
        ImmediateKind::Number(number) => matches!(number, Number::I64 | Number::U64 | Number::F64),
        Local(_) | Signature => false,
        _ => true,
    }
}

pub const fn is_long_constant(operand: Operand) -> bool {
    !matches!(operand, Operand::One(TypeRef::Is(Type::I32 | Type::F32)))
}

/// A bit for each folded input that takes eight bytes as a constant.
pub const fn long_constants(op: &OpSpec) -> u8 {
    let (mut bits, mut position) = (0, 0);
    while position < FOLDED_INPUTS && position < op.input_values().len() {
        bits |= (is_long_constant(op.input_values()[position]) as u8) << position;
        position += 1;
    }
    bits
}

/// Whether a micro-op of this form has a window in the frame, and so its slot and `Windows`.
pub const fn keeps_windows(op: &OpSpec, form: Form) -> bool {
    match window_among(op.input_values()) {
        Some(position) => matches!(form.mode(position), Mode::Slot),
        None => has_windows(op),
    }
}

/// Where a micro-op's fields are, in bytes from its start.
#[derive(Clone, Copy)]
pub struct Layout {
    /// A bit for each immediate that takes eight bytes and not four.
    long_immediates: u64,
    /// The folded inputs, then the first of the rest.
    inputs: [usize; FOLDED_INPUTS + 1],
    /// A window that is not folded has no field among the inputs.
    window: usize,
    pub windows: usize,
    pub outputs: usize,
    pub ownership: usize,
    pub opcode_word: usize,
    pub last_entry: usize,
    /// Never 0, so that the end of a micro-op identifies it.
    pub size: usize,
}

impl Layout {
    pub const fn of(op: &OpSpec, form: Form) -> Self {
        let (mut offset, mut long_immediates, mut position) = (0, 0, 0);
        while position < op.immediates.len() {
            let long = is_long_immediate(op.immediates[position].kind);
            long_immediates |= (long as u64) << position;
            offset += if long { 8 } else { 4 };
            position += 1;
        }
        let mut inputs = [0; FOLDED_INPUTS + 1];
        position = 0;
        while position < op.input_values().len() {
            if position <= FOLDED_INPUTS {
                inputs[position] = offset;
            }
            let input = op.input_values()[position];
            offset += match form.mode(position) {
                Mode::Slot if !matches!(input, Operand::One(_)) => 0,
                Mode::Cache => 0,
                Mode::Constant if pairs(op).pair_inputs >> position & 1 != 0 => 12,
                Mode::Constant if is_long_constant(input) => 8,
                _ => 4,
            };
            position += 1;
        }
        let windows = offset;
        if keeps_windows(op, form) {
            offset += 4 + size_of::<Windows>();
        }
        let outputs = offset;
        if !form.is_transient() && !has_output_window(op) {
            offset += 4 * op.output_values().len();
        }
        let ownership = offset;
        if has_ownership(op, form) {
            offset += 4;
        }
        let opcode_word = offset;
        if op.can(Properties::QUICKENS) {
            offset += 8;
        }
        let last_entry = offset;
        if predicts_callee(op) {
            offset += 8;
        }
        let window = match window_among(op.input_values()) {
            Some(position) if position >= FOLDED_INPUTS => position,
            _ => usize::MAX,
        };
        let size = if offset == 0 { 4 } else { offset };
        Self {
            long_immediates,
            inputs,
            window,
            windows,
            outputs,
            ownership,
            opcode_word,
            last_entry,
            size,
        }
    }

    #[inline(always)]
    pub const fn is_long(&self, immediate: usize) -> bool {
        self.long_immediates >> immediate & 1 != 0
    }

    #[inline(always)]
    pub const fn immediate(&self, position: usize) -> usize {
        4 * (position + (self.long_immediates & ((1 << position) - 1)).count_ones() as usize)
    }

    #[inline(always)]
    pub const fn input(&self, position: usize) -> usize {
        if position < FOLDED_INPUTS {
            return self.inputs[position];
        }
        let earlier = position - FOLDED_INPUTS - (position > self.window) as usize;
        self.inputs[FOLDED_INPUTS] + 4 * earlier
    }
}
