//! From a unit to a body.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::shape;
use super::stream::Output;
use crate::Error;
use crate::program::{Code, Edge, Instruction, UnitData};
use crate::spec::{ImmediateKind, MachineSpec, Type};

pub fn unit(unit: &UnitData) -> Result<Vec<u8>, Error> {
    let spec = unit.spec;
    let mut writer = Writer {
        spec,
        output: Output::default(),
        types: Vec::new(),
        rows: Vec::new(),
        row_opcodes: shape::rows(spec),
        row_numbers: vec![None; spec.rows],
    };
    writer.declarations(unit);
    for function in unit.own_functions() {
        writer.body(
            unit.code(function)?,
            unit.slot_signature_of(function).params.len(),
        );
    }

    // Only now is it known what the unit uses.
    let mut head = Output::default();
    head.name(spec.name);
    head.count(writer.types.len());
    writer
        .types
        .iter()
        .for_each(|&ty| head.name(spec.type_name(ty)));
    head.count(writer.rows.len());
    for op in writer.rows.iter().map(|&row| &spec.ops[row as usize]) {
        head.name(op.name);
        head.0.extend(shape::checksum(spec, op));
    }
    head.0.extend(writer.output.0);
    Ok(head.0)
}

struct Writer {
    spec: &'static MachineSpec,
    output: Output,
    /// Those that have been named, which the body gives by their positions here.
    types: Vec<Type>,
    rows: Vec<u16>,
    row_opcodes: HashMap<&'static str, u16>,
    /// By opcode, the position in `rows`.
    row_numbers: Vec<Option<u64>>,
}

impl Writer {
    fn declarations(&mut self, unit: &UnitData) {
        let mut pools: Vec<_> = self
            .spec
            .pools
            .iter()
            .zip(&unit.pool_lens)
            .filter(|pool| *pool.1 != 0)
            .collect();
        pools.sort_unstable_by_key(|(pool, _)| pool.name);
        self.output.count(pools.len());
        for (pool, &len) in pools {
            self.output.name(pool.name);
            self.output
                .name(pool.element.map_or("", |ty| self.spec.type_name(ty)));
            self.output.unsigned(len);
        }
        self.output.unsigned(unit.memory.is_some());
        unit.memory.inspect(|&bytes| self.output.unsigned(bytes));
        self.output.count(unit.signatures().len());
        for signature in unit.signatures() {
            self.type_list(&signature.params);
            self.type_list(&signature.results);
        }
        self.output.count(unit.functions.len());
        for function in &unit.functions {
            self.output.name(&function.name);
            self.output.unsigned(function.signature.0);
            self.output.unsigned(function.is_import);
        }
    }

    /// An enum comes once.
    fn type_list(&mut self, types: &[Type]) {
        let values = types.iter().filter(|&&ty| !self.spec.is_payload(ty));
        self.output.count(values.clone().count());
        for ty in values {
            let known = self.types.iter().position(|known| known == ty);
            self.output.count(known.unwrap_or(self.types.len()));
            self.types.extend(known.is_none().then_some(ty));
        }
    }

    fn body(&mut self, code: &Code, param_slots: usize) {
        self.type_list(&code.named_locals(self.spec)[param_slots..]);
        self.output.count(code.instructions.len());
        let mut source_offset = 0;
        for (position, instruction) in (0..).zip(&code.instructions) {
            let step = i64::from(instruction.source_offset) - i64::from(source_offset);
            let row = self.row_number(instruction.opcode);
            self.output.unsigned(row << 1 | u64::from(step != 0));
            if step != 0 {
                self.output.signed(step);
            }
            source_offset = instruction.source_offset;
            self.immediates(code, position, instruction);
        }
        self.output.count(code.handlers.len());
        for range in &code.handlers {
            let target = range.handler.target;
            let height = code.stacks.values(code.instructions[target as usize].stack) - 1;
            for number in [
                range.instructions.start,
                range.instructions.end,
                target,
                height,
            ] {
                self.output.unsigned(number);
            }
            self.output.unsigned(range.handler.is_cleanup);
        }
    }

    fn row_number(&mut self, opcode: u16) -> u64 {
        let row = match usize::from(opcode) < self.spec.rows {
            true => opcode,
            false => self.row_opcodes[self.spec.ops[opcode as usize].name],
        };
        *self.row_numbers[row as usize].get_or_insert_with(|| {
            self.rows.push(row);
            self.rows.len() as u64 - 1
        })
    }

    fn immediates(&mut self, code: &Code, position: u32, instruction: &Instruction) {
        let op = &self.spec.ops[instruction.opcode as usize];
        for (index, immediate) in op.immediates.iter().enumerate() {
            let word = code.immediate(instruction, index);
            match immediate.kind {
                ImmediateKind::Cell { .. } => {}
                ImmediateKind::Number(number) => self.output.number(number, word),
                ImmediateKind::Local(_) => self.output.unsigned(code.local_at(word)),
                ImmediateKind::Function | ImmediateKind::Signature | ImmediateKind::Pool(_) => {
                    self.output.unsigned(word)
                }
                ImmediateKind::Label | ImmediateKind::Handler => {
                    self.label(code, position, &code.edges[word as usize])
                }
                ImmediateKind::LabelTable => {
                    let edges = code.table_edges(word);
                    self.output.count(edges.len());
                    edges
                        .iter()
                        .for_each(|edge| self.label(code, position, edge));
                }
            }
        }
    }

    fn label(&mut self, code: &Code, from: u32, edge: &Edge) {
        let distance = i64::from(edge.target) - i64::from(from);
        self.output
            .signed(distance << 1 | i64::from(edge.drop != 0));
        if edge.drop != 0 {
            let keep = code.kept_values(edge);
            self.output.unsigned(
                code.stacks
                    .values(code.instructions[edge.target as usize].stack)
                    - keep,
            );
            self.output.unsigned(keep);
        }
    }
}
