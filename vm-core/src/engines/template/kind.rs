//! What templates there are, and where each finds its fields in the bytecode.

use crate::engines::interpreter::bytecode::{self, FieldFormat, immediate_offset, opcode_len};
use crate::spec::{ImmediateKind, MachineSpec, OpSpec};

/// What a template does. Only `Follow`, `Prologue` and `Resume` leave the pc changed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Takes `StubExit::NEXT`, or empties the cache and takes `StubExit::JUMP` plus the label's position.
    /// The index into a label table is then in the first cache register.
    Op(Opcode),
    Fuel,
    Poll,
    Probe,
    /// Moves the values of an `EDGE`.
    Edge,
    /// Counts down at a `HEAD`, or has it copied and takes `StubExit::JUMP`.
    Count,
    /// Empties the cache.
    Spill,
    /// Moves the pc to a label.
    Follow(Distance),
    /// Starts a guest call, and moves the pc to the callee's first instruction.
    Prologue,
    /// Goes on with the call of the innermost record, and leaves the code to run in the first cache register.
    Resume,
}

/// Where in a `HEAD` its two fields are.
pub const HANDLER: i32 = 1;
pub const COUNT: i32 = 9;

/// An opcode, in one of its two forms.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub number: u16,
    pub wide: bool,
}

impl Opcode {
    pub fn spec(self, machine: &'static MachineSpec) -> &'static OpSpec {
        &machine.ops[usize::from(self.number)]
    }

    /// Where in the instruction an immediate is, or past the last one, the `Windows`.
    pub fn field(self, op: &OpSpec, position: usize) -> i32 {
        (opcode_len(self.wide) + immediate_offset(op, position, self.wide)) as i32
    }
}

/// Where an instruction holds the way to a label or to a label table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Distance {
    pub field: i32,
    pub is_short: bool,
    pub is_table: bool,
    /// It counts from this far past the instruction's start.
    pub from: i32,
}

impl Distance {
    pub const OF_EDGE: Self = Self {
        field: 9,
        is_short: false,
        is_table: false,
        from: bytecode::EDGE_LEN as i32,
    };

    pub fn of(machine: &'static MachineSpec, opcode: Opcode, position: usize) -> Self {
        let op = opcode.spec(machine);
        let kind = op.immediates[position].kind;
        Self {
            field: opcode.field(op, position),
            is_short: FieldFormat::of(kind, opcode.wide).bytes == 2,
            is_table: kind == ImmediateKind::LabelTable,
            from: Kind::Op(opcode).len(machine),
        }
    }
}

impl Kind {
    /// The template of each reserved byte but `WIDE`.
    pub const RESERVED: [(u8, Self); 5] = [
        (bytecode::EDGE, Self::Edge),
        (bytecode::FUEL, Self::Fuel),
        (bytecode::POLL, Self::Poll),
        (bytecode::PROBE, Self::Probe),
        (bytecode::HEAD, Self::Count),
    ];

    /// The bytes that its instruction takes.
    pub fn len(self, machine: &'static MachineSpec) -> i32 {
        let len = match self {
            Self::Op(opcode) => bytecode::instruction_len(opcode.spec(machine), opcode.wide),
            Self::Fuel | Self::Probe => 1 + size_of::<u32>(),
            Self::Poll => 1,
            Self::Edge => bytecode::EDGE_LEN,
            Self::Count => bytecode::HEAD_LEN,
            Self::Spill | Self::Follow(_) | Self::Prologue | Self::Resume => 0,
        };
        len as i32
    }
}
