//! The compact bytecode that engines with a real operand stack run in place.
//!
//! ```text
//! narrow   | opcode: u8 |            immediates | Windows? |
//! wide     | WIDE | opcode: u16 |    immediates | Windows? |
//! ```
//!
//! `FieldFormat` says how each immediate is stored. An instruction is wide if one of them does not
//! fit, or if its opcode, or one that it can become, is `RESERVED` or more. A jump's distance
//! counts from the end of its instruction, which is also the `Frame::position` of a frame that is
//! running it. Label tables, and the `EDGE`s that move values, follow the last instruction.

use alloc::vec::Vec;

use super::buffer::{Buffer, Bytes};
use super::linking::{Instrumentation, Windows, has_stub, has_windows};
use crate::program::{Code, Edge, Instruction};
use crate::runtime::{Context, Function, InterpretedCode};
use crate::spec::{ImmediateKind, MachineSpec, Number, OpSpec, Properties};

/// The first byte that is not an opcode of the table.
pub const RESERVED: u8 = 250;
/// A wide instruction follows.
pub const WIDE: u8 = RESERVED;
/// `keep: u32, drop: u32, distance: i32`. Removes values from beneath the top ones, and jumps.
pub const EDGE: u8 = RESERVED + 1;
pub const EDGE_LEN: usize = 13;
/// `amount: u32`. Charges for a block.
pub const FUEL: u8 = RESERVED + 2;
/// Traps if the Vm has been interrupted.
pub const POLL: u8 = RESERVED + 3;
/// `instruction: u32`. Shows the next instruction to whatever counts or traces.
pub const PROBE: u8 = RESERVED + 4;
/// Does nothing. It ends a long run of handlers that call each other.
pub const PAUSE: u8 = RESERVED + 5;
/// `handler: u64, count: u32`. Starts a block for `inline`, which has no use for `PAUSE`.
pub const HEAD: u8 = PAUSE;
pub const HEAD_LEN: usize = 13;

/// How an immediate is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldFormat {
    pub bytes: usize,
    /// Whether it is extended by its sign.
    pub signed: bool,
}

impl FieldFormat {
    /// Labels are distances. That of a label table leads to `count: u32` and as many `i32`s,
    /// which count from the same place. The rest is as `Function::linked_immediate` gives it.
    pub const fn of(kind: ImmediateKind, wide: bool) -> Self {
        use {ImmediateKind as Kind, Number::*};
        let (narrow_bytes, wide_bytes, signed) = match kind {
            Kind::Number(I8) => (1, 1, true),
            Kind::Number(U8) | Kind::Handler => (1, 1, false),
            Kind::Number(I16) => (2, 2, true),
            Kind::Number(U16) => (2, 2, false),
            Kind::Number(I32) | Kind::Label => (2, 4, true),
            Kind::Number(U32) => (2, 4, false),
            Kind::Number(I64) => (2, 8, true),
            Kind::Number(U64) => (2, 8, false),
            Kind::Number(F32) | Kind::Signature => (4, 4, false),
            Kind::Local(_) => (1, 4, false),
            Kind::LabelTable => (4, 4, true),
            Kind::Number(F64) | Kind::Function | Kind::Pool(_) | Kind::Cell { .. } => (8, 8, false),
        };
        Self {
            bytes: if wide { wide_bytes } else { narrow_bytes },
            signed,
        }
    }
}

/// Where an immediate starts, counted from the first. Past the last one come the `Windows`.
pub const fn immediate_offset(op: &OpSpec, position: usize, wide: bool) -> usize {
    let (mut offset, mut earlier) = (0, 0);
    while earlier < position {
        offset += FieldFormat::of(op.immediates[earlier].kind, wide).bytes;
        earlier += 1;
    }
    offset
}

pub const fn opcode_len(wide: bool) -> usize {
    if wide { 3 } else { 1 }
}

pub const fn instruction_len(op: &OpSpec, wide: bool) -> usize {
    let windows = if has_windows(op) {
        size_of::<Windows>()
    } else {
        0
    };
    opcode_len(wide) + immediate_offset(op, op.immediates.len(), wide) + windows
}

/// One function's bytecode.
pub struct Bytecode {
    pub bytes: Bytes,
    /// What the locals that are not parameters start as.
    pub defaults: Vec<u64>,
    /// For each instruction, the offset that a jump to it lands on.
    pub starts: Vec<u32>,
}

impl Bytecode {
    /// Where a jump to an instruction lands.
    pub fn address_of(&self, index: u32) -> *const u8 {
        self.bytes.place::<u8>(self.starts[index as usize] as usize)
    }
}

impl InterpretedCode for Bytecode {
    fn instruction_at(&self, position: *const u8) -> u32 {
        let offset = self.bytes.offset_of(position);
        // A position is the end of an instruction, or else the entry.
        self.starts
            .partition_point(|&start| start < offset)
            .saturating_sub(1) as u32
    }
}

/// Encodes a prepared function, with a `PAUSE` after every `longest_run` instructions that cannot
/// transfer control. It is `None` if the bytecode would be too large.
pub fn encode(context: &mut Context, function: &Function, longest_run: u32) -> Option<Bytecode> {
    let (code, spec) = (function.code(), context.generated.spec);
    let mut instrumentation = Instrumentation::of(context);
    instrumentation.probes |= context.config.count_dispatches;
    let mut encoder = Encoder {
        function,
        code,
        spec,
        instrumentation,
        buffer: Buffer::new(function, code, code.instructions.len() * 3),
        bounds: offset_bounds(spec, code, instrumentation),
        starts: Vec::with_capacity(code.instructions.len()),
        jumps: Vec::new(),
        tables: Vec::new(),
    };
    let mut run = 0;
    for (index, instruction) in (0..).zip(&code.instructions) {
        encoder.starts.push(encoder.buffer.offset() as u32);
        let transfers = Properties::JUMPS | Properties::CALLS | Properties::RETURNS;
        let op = &spec.ops[instruction.opcode as usize];
        run = if op.can(transfers) && op.quickens_to.is_empty() {
            0
        } else {
            run + 1
        };
        if run > longest_run {
            encoder.buffer.put(PAUSE);
            run = 0;
        }
        encoder.instrumentation(index, instruction);
        encoder.instruction(context, index, instruction);
    }
    encoder.resolve_jumps();
    let others = &code.locals[function.signature().params.len()..];
    Some(Bytecode {
        bytes: encoder.buffer.finish()?,
        defaults: others.iter().map(|&ty| spec.default_bits(ty)).collect(),
        starts: encoder.starts,
    })
}

/// The offset of each instruction if all were as long as they can be. No real distance is longer.
fn offset_bounds(spec: &MachineSpec, code: &Code, instrumentation: Instrumentation) -> Vec<i64> {
    let before = 1
        + 5 * (instrumentation.fuel as usize + instrumentation.probes as usize)
        + instrumentation.polls as usize;
    let before = before + instrumentation.heads.map_or(0, |_| HEAD_LEN);
    let mut bounds = Vec::with_capacity(code.instructions.len() + 1);
    let mut offset = 0;
    for instruction in &code.instructions {
        bounds.push(offset);
        offset += (before + instruction_len(&spec.ops[instruction.opcode as usize], true)) as i64;
    }
    bounds.push(offset);
    bounds
}

fn moves_values(edge: &Edge) -> bool {
    edge.drop != 0
}

/// A distance that is yet to be written.
struct Jump {
    field: usize,
    narrow: bool,
    from: usize,
    edge: Edge,
}

struct Table {
    field: usize,
    from: usize,
    labels: u64,
}

struct Encoder<'a> {
    function: &'a Function,
    code: &'a Code,
    spec: &'static MachineSpec,
    instrumentation: Instrumentation,
    buffer: Buffer,
    bounds: Vec<i64>,
    starts: Vec<u32>,
    jumps: Vec<Jump>,
    tables: Vec<Table>,
}

impl Encoder<'_> {
    fn instrumentation(&mut self, index: u32, instruction: &Instruction) {
        if let Some(count) = self.instrumentation.heads
            && self.needs_head(index, instruction)
        {
            self.buffer.put(HEAD);
            self.buffer.put(0u64);
            self.buffer.put(count);
        }
        if self.instrumentation.polls && self.code.polls_at(index) {
            self.buffer.put(POLL);
        }
        if self.instrumentation.fuel && instruction.starts_block() {
            self.buffer.put(FUEL);
            self.buffer.put(self.code.block_fuel(index));
        }
        if self.instrumentation.probes {
            self.buffer.put(PROBE);
            self.buffer.put(index);
        }
    }

    /// A stub is not copied, so copied code starts again after one.
    fn needs_head(&self, index: u32, instruction: &Instruction) -> bool {
        let previous = self.code.instructions[..index as usize].last();
        instruction.is_target() || previous.is_none_or(|it| has_stub(self.spec, it.opcode))
    }

    fn instruction(&mut self, context: &mut Context, index: u32, instruction: &Instruction) {
        let op = &self.spec.ops[instruction.opcode as usize];
        let current = self.function.current_opcode(instruction);
        let opcode = current.map_or(instruction.opcode, |word| word.get() as u16);
        let wide = !self.fits_narrow(index, instruction, op);
        let end = self.buffer.offset() + instruction_len(op, wide);
        if wide {
            self.buffer.put(WIDE);
            self.buffer.put(opcode);
        } else {
            self.buffer.put(opcode as u8);
        }
        for (position, immediate) in op.immediates.iter().enumerate() {
            let word = self.function.linked_immediate(instruction, position);
            let field = self.buffer.offset();
            match immediate.kind {
                ImmediateKind::Label => {
                    let edge = self.code.edges[word as usize];
                    self.jumps.push(Jump {
                        field,
                        narrow: !wide,
                        from: end,
                        edge,
                    });
                }
                ImmediateKind::LabelTable => self.tables.push(Table {
                    field,
                    from: end,
                    labels: word,
                }),
                _ => {}
            }
            match FieldFormat::of(immediate.kind, wide).bytes {
                1 => self.buffer.put(word as u8),
                2 => self.buffer.put(word as u16),
                4 => self.buffer.put(word as u32),
                _ => self.buffer.put(word),
            }
        }
        if has_windows(op) {
            self.buffer.put(Windows::of(context, self.function, index));
        }
    }

    fn fits_narrow(&self, index: u32, instruction: &Instruction, op: &OpSpec) -> bool {
        let mut opcodes = op.quickens_to.iter().chain([&instruction.opcode]);
        let fits = |(position, kind)| {
            let word = self.code.immediate(instruction, position);
            match kind {
                ImmediateKind::Number(Number::I32) => i16::try_from(word as i32).is_ok(),
                ImmediateKind::Number(Number::I64) => i16::try_from(word as i64).is_ok(),
                ImmediateKind::Number(Number::U32 | Number::U64) => u16::try_from(word).is_ok(),
                ImmediateKind::Local(_) => u8::try_from(word).is_ok(),
                ImmediateKind::Label => {
                    let edge = &self.code.edges[word as usize];
                    let distance =
                        self.bounds[edge.target as usize] - self.bounds[index as usize + 1];
                    !moves_values(edge) && i16::try_from(distance).is_ok()
                }
                _ => true,
            }
        };
        opcodes.all(|&opcode| opcode < RESERVED.into())
            && op
                .immediates
                .iter()
                .map(|immediate| immediate.kind)
                .enumerate()
                .all(fits)
    }

    fn resolve_jumps(&mut self) {
        for Table {
            field,
            from,
            labels,
        } in core::mem::take(&mut self.tables)
        {
            self.buffer
                .patch(field, ((self.buffer.offset() - from) as i32).to_ne_bytes());
            let edges = self.code.table_edges(labels);
            self.buffer.put(edges.len() as u32);
            for &edge in edges {
                self.jumps.push(Jump {
                    field: self.buffer.offset(),
                    narrow: false,
                    from,
                    edge,
                });
                self.buffer.put(0i32);
            }
        }
        for Jump {
            field,
            narrow,
            from,
            edge,
        } in core::mem::take(&mut self.jumps)
        {
            let mut target = self.starts[edge.target as usize] as usize;
            if moves_values(&edge) {
                let start = self.buffer.offset();
                self.buffer.put(EDGE);
                self.buffer.put([edge.keep, edge.drop]);
                let end = start + EDGE_LEN;
                self.buffer.put(target.wrapping_sub(end) as i32);
                target = start;
            }
            let distance = target.wrapping_sub(from);
            if narrow {
                self.buffer.patch(field, (distance as i16).to_ne_bytes());
            } else {
                self.buffer.patch(field, (distance as i32).to_ne_bytes());
            }
        }
    }
}
