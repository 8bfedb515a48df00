//! The flat instruction array that emitters build and the register allocator consumes.
//!
//! It is not in SSA form. Locals and operand slots are variables that are assigned many times and
//! have a home in the frame. Temporaries never live across a guest call, or a backward jump of the bytecode.

use core::num::NonZeroUsize;

use crate::primitive::{Access, Atomic, Binary, Condition, Conversion, Operands, Unary, Width};
use crate::registers::Reg;

/// A variable or a constant, with its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(u32);

impl Value {
    /// An operand that is absent.
    pub const NONE: Self = Self(u32::MAX);
    /// The only value of `Width::Empty`. It is a graph's first constant.
    pub const EMPTY: Self = Self(Self::CONSTANT | Width::Empty as u32);
    const CONSTANT: u32 = 8;

    pub(crate) fn variable(index: usize, width: Width) -> Self {
        Self((index as u32) << 4 | width as u32)
    }

    pub(crate) fn constant(index: usize, width: Width) -> Self {
        Self(Self::variable(index, width).0 | Self::CONSTANT)
    }

    #[inline]
    pub(crate) fn is_variable(self) -> bool {
        self.0 & Self::CONSTANT == 0
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0 >> 4) as usize
    }

    #[inline]
    pub fn width(self) -> Width {
        use Width::*;
        [I32, I64, F32, F64, V128, Empty, F64, F64][self.0 as usize & 7]
    }
}

/// A place in the instruction array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(crate) u32);

impl Label {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// In a register, or past the end of the frame.
    Temporary,
    /// In a register, or in this slot.
    Slot(u32),
    /// Always in this slot, where a collector or a block move finds it. Perhaps in a register too.
    Root(u32),
    /// Always in this register.
    Pinned(Reg),
}

#[derive(Clone, Copy, Debug)]
pub struct Var {
    pub storage: Storage,
    pub width: Width,
    /// The one instruction that assigns a temporary, or `NOWHERE`.
    pub definition: u32,
}

/// The position of no instruction.
pub const NOWHERE: u32 = u32::MAX;

/// The comments name `Inst::args` as a, b, c and d. An address is `a + (b << shift) + aux`, where
/// `a` may be a constant and `b` absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Nop,
    Move,
    Unary(Unary),
    Binary(Binary),
    Convert(Conversion),
    Compare(Condition),
    /// `c` if the condition holds for `a` and `b`, and otherwise `d`.
    Select(Condition),
    /// An address as a number.
    Sum {
        shift: u8,
    },
    /// A `guarded` access may fault, which is a trap.
    Load {
        access: Access,
        shift: u8,
        guarded: bool,
    },
    /// Stores `c`.
    Store {
        access: Access,
        shift: u8,
        guarded: bool,
    },
    /// Accesses the address `a`, with the values `b` and `c` if it takes them.
    Atomic(Atomic, Access),
    /// One of the CPU's vector instructions, which the backend has described in `aux`, on `a` and perhaps `b`.
    Vector(Operands),
    StackPointer,
    /// Defines the label in `aux`.
    Label,
    Jump,
    Branch(Condition),
    /// Jumps to entry `a`, which exists, of `Graph::tables[aux]`.
    JumpTable,
    /// Makes the call in `Graph::calls[aux]`, which does not come back.
    Trap,
    TrapIf(Condition),
    /// Starts a native frame.
    Enter,
    /// Starts another, as if it had been called with the return address `a`.
    EnterFrom,
    /// Takes what a caller or a callee left in a register.
    Receive(Reg),
    /// Puts `a` in a register for the call or return that follows a run of these.
    Pass(Reg),
    /// Makes the call in `Graph::calls[aux]`. No register survives but the pinned ones.
    Call,
    Return,
    /// Leaves the native frame, and jumps to the `native_entry` of the function in the callee register.
    TailCall,
    /// Leaves a template by its exit number `aux`.
    Exit,
}

impl Op {
    /// Whether it can go when nothing uses its result.
    #[inline]
    pub fn is_pure(self) -> bool {
        match self {
            Op::Move | Op::Unary(_) | Op::Binary(_) | Op::Convert(_) | Op::Compare(_) => true,
            Op::Select(_) | Op::Sum { .. } | Op::Receive(_) | Op::StackPointer => true,
            Op::Vector(_) => true,
            Op::Load { guarded, .. } => !guarded,
            _ => false,
        }
    }

    #[inline]
    pub fn ends_path(self) -> bool {
        matches!(
            self,
            Op::Jump | Op::JumpTable | Op::Trap | Op::Return | Op::TailCall | Op::Exit
        )
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InstFlags: u16 {
        /// Seldom runs.
        const COLD = 1;
        /// The result will be needed after a call, so it is best stored at once.
        const OUTLIVES_CALL = 2;
        /// The result may be read before the next call.
        const WANTED = 4;
        /// A load that the next instruction takes as a memory operand.
        const FOLDED = 8;
        /// Nothing reads the result.
        const UNUSED = 16;
        /// A label that the bytecode jumps back to, even if no such jump is left.
        const LOOP_HEAD = 32;
        /// A label that is entered from outside, with every variable in its slot, once a call has thrown.
        const HANDLER = 64;
        /// The head of a loop within one opcode, around which temporaries live.
        const INNER_LOOP = 128;
        /// A label that other code of the same function jumps to, with every variable in its slot.
        const SIDE_ENTRY = 256;
        /// The head of a loop that uses what its first iteration has computed.
        const PEELED = 512;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub flags: InstFlags,
    /// A bit for each argument that is read here for the last time.
    pub dying: u8,
    /// A bit for each argument that may be read again before the next call.
    pub reused: u8,
    pub dst: Value,
    pub args: [Value; 4],
    pub aux: u32,
    /// The bytecode instruction that it is part of.
    pub source: u32,
}

impl Inst {
    #[inline]
    pub fn label(&self) -> Label {
        Label(self.aux)
    }

    pub fn remove(&mut self) {
        (self.op, self.dst, self.args) = (Op::Nop, Value::NONE, [Value::NONE; 4]);
    }

    #[inline]
    pub fn is_cold(&self) -> bool {
        self.flags.contains(InstFlags::COLD)
    }

    #[inline]
    pub fn dies(&self, position: usize) -> bool {
        self.dying >> position & 1 != 0
    }
}

/// A native call, as the allocator makes it and as a stack walk later reads it.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// Its target, or 0 for the `native_entry` of the function in the callee register.
    pub address: usize,
    /// `address` is instead an offset from the frame register, and the target is stored there.
    pub through_frame: bool,
    /// The slots between this frame and the callee's.
    pub shift: u32,
    /// The caller's number for the guest function, if it is known and may yet get other code.
    pub awaited: Option<NonZeroUsize>,
    /// What a call to the trap trampoline reports.
    pub fault: Option<u32>,
    pub kind: CallKind,
    /// In code that is inlined, the caller's number for the calls that are in progress. Otherwise 0.
    pub inlined: u16,
    /// Where control may go in place of a return.
    pub handler: Option<Label>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    /// A row's `call`, which no temporary survives.
    Guest,
    /// The same for a call that it awaits.
    Awaited,
    /// To the row's body.
    Stub,
    /// Its fiber may be suspended here, and resumed by other machine code.
    Exchange,
    Other,
}

impl Call {
    pub fn to(address: usize) -> Self {
        Self {
            address,
            through_frame: false,
            shift: 0,
            awaited: None,
            fault: None,
            kind: CallKind::Other,
            inlined: 0,
            handler: None,
        }
    }
}

/// One function or template.
#[derive(Default)]
pub struct Graph {
    pub insts: Vec<Inst>,
    pub vars: Vec<Var>,
    pub constants: Vec<u64>,
    /// The constant vectors, each once. The first is zero.
    pub vectors: Vec<u128>,
    pub labels: usize,
    pub tables: Vec<Vec<Label>>,
    pub calls: Vec<Call>,
    /// Some value is seen both as an `I64` and as an `F64`.
    pub has_bitcasts: bool,
    /// Some jump may go backwards.
    pub has_loops: bool,
}

impl Graph {
    pub fn clear(&mut self) {
        self.insts.clear();
        self.vars.clear();
        self.constants.clear();
        self.constants.push(0);
        self.vectors.clear();
        self.vectors.push(0);
        self.labels = 0;
        self.tables.clear();
        self.calls.clear();
        (self.has_bitcasts, self.has_loops) = (false, false);
    }

    /// The bits of a constant.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        if value.is_variable() {
            None
        } else {
            self.constants.get(value.index()).copied()
        }
    }

    /// The labels that `inst` can jump to.
    #[inline]
    pub fn for_each_target(&self, inst: &Inst, mut visit: impl FnMut(Label)) {
        match inst.op {
            Op::Jump | Op::Branch(_) => visit(inst.label()),
            Op::Call => self.calls[inst.aux as usize]
                .handler
                .into_iter()
                .for_each(visit),
            Op::JumpTable => self.tables[inst.aux as usize]
                .iter()
                .copied()
                .for_each(visit),
            _ => {}
        }
    }
}
