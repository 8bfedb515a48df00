//! What every link pass needs to know of a Vm, an opcode and an instruction.

use crate::program::Instruction;
use crate::runtime::{Context, Engine, Function};
use crate::spec::{Immediate, ImmediateKind, MachineSpec, OpSpec, Operand, Properties};

/// What a Vm wants linked in between a function's own instructions.
#[derive(Clone, Copy, Default)]
pub struct Instrumentation {
    pub fuel: bool,
    pub polls: bool,
    /// A probe before each source instruction.
    pub probes: bool,
    /// A counter at the head of each block, which starts from this.
    pub heads: Option<u32>,
}

impl Instrumentation {
    pub fn of(context: &Context) -> Self {
        Self {
            fuel: context.metered,
            polls: context.interruptible,
            probes: context.stepping || context.config.profile,
            heads: (context.config.engine == Engine::Inline)
                .then_some(context.config.jit_threshold),
        }
    }
}

/// The position of the input window of `op`, if it has one.
pub const fn window_position(op: &OpSpec) -> Option<usize> {
    window_among(op.inputs)
}

pub const fn window_among(operands: &[Operand]) -> Option<usize> {
    let mut position = 0;
    while position < operands.len() {
        if !matches!(operands[position], Operand::One(_)) {
            return Some(position);
        }
        position += 1;
    }
    None
}

pub const fn has_output_window(op: &OpSpec) -> bool {
    !matches!(op.outputs, [] | [Operand::One(_), ..])
}

/// Whether instructions of `op` carry a `Windows`. A call always has a window of arguments.
pub const fn has_windows(op: &OpSpec) -> bool {
    window_position(op).is_some() || has_output_window(op)
}

/// What an opcode and whatever it can become can do. A stub's panic counts as a trap.
pub fn lasting_properties(ops: &[OpSpec], op: &OpSpec) -> Properties {
    let own = |op: &OpSpec| {
        op.stub
            .map_or(op.properties, |_| op.properties | Properties::TRAPS)
    };
    op.quickens_to
        .iter()
        .fold(own(op), |all, &opcode| all | own(&ops[opcode as usize]))
}

/// Whether the template engines run an opcode by a call to its body.
pub fn is_template_stub(spec: &MachineSpec, op: &OpSpec) -> bool {
    let leaves = Properties::RETURNS | Properties::TAIL_CALLS;
    op.stub.is_some() || op.can(Properties::FALLS_BACK) || spec.owns && op.can(leaves)
}

/// Whether an opcode is such a stub, or can become one.
pub fn has_stub(spec: &MachineSpec, opcode: u16) -> bool {
    let mut opcodes = spec.ops[opcode as usize]
        .quickens_to
        .iter()
        .chain([&opcode]);
    opcodes.any(|&opcode| is_template_stub(spec, &spec.ops[opcode as usize]))
}

/// What a `Site` knows about an instruction whose stack effect varies.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Windows {
    pub inputs: u16,
    pub outputs: u16,
    /// `Context::call_signature`, if the instruction can call.
    pub signature: u32,
}

impl Windows {
    pub fn of(context: &mut Context, function: &Function, index: u32) -> Self {
        let (code, ops) = (function.code(), context.generated.spec.ops);
        let instruction: &Instruction = &code.instructions[index as usize];
        let op = &ops[instruction.opcode as usize];
        let properties = lasting_properties(ops, op);
        let outputs = if properties.contains(Properties::FALLS_THROUGH) {
            let after = code
                .stacks
                .height(code.instructions[index as usize + 1].stack);
            after - code.height_beneath_inputs(op, instruction)
        } else {
            0
        };
        // To ask whether an entry would accept the window takes a function immediate, `unsafe`, or a
        // check that machine code leaves to the body.
        let names_function = |immediate: &Immediate| immediate.kind == ImmediateKind::Function;
        let signature = if properties.intersects(
            Properties::CALLS | Properties::TAIL_CALLS | Properties::UNSAFE | Properties::AWAITS,
        ) || op.stub.is_some()
            || op.can(Properties::FALLS_BACK)
            || op.immediates.iter().any(names_function)
        {
            context.call_signature(function, index)
        } else {
            0
        };
        // The verifier limits a window to far less than 16 bits.
        Self {
            inputs: instruction.window() as u16,
            outputs: outputs as u16,
            signature,
        }
    }
}
