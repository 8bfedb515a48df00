//! From a body to a unit, through the verifier.

use alloc::format;
use alloc::vec::Vec;

use smallvec::SmallVec;

use super::shape;
use super::stream::Input;
use crate::ids::SignatureIndex;
use crate::program::builder::{Draft, DraftHandler, LabelInfo, LabelShape};
use crate::program::declarations::OnceBox;
use crate::program::{Declaration, Label, Local, Signature, UnitData};
use crate::spec::{ImmediateKind, MachineSpec, Type};
use crate::{Error, Word};

pub fn unit(spec: &'static MachineSpec, body: &[u8]) -> Result<UnitData, Error> {
    let mut input = Input::new(body);
    let name = input.name()?;
    if name != spec.name {
        let (name, own) = (name.escape_debug(), spec.name);
        return Err(Error::invalid(format!(
            "the stored unit is for the machine {name}, not {own}"
        )));
    }
    let (types, rows) = (types(spec, &mut input)?, rows(spec, &mut input)?);
    let mut reader = Reader {
        spec,
        input,
        types,
        rows,
    };
    let mut unit = UnitData::new(spec);
    reader.pools(&mut unit)?;
    reader.declarations(&mut unit)?;
    for function in unit.own_functions() {
        let defined = unit.define(function, reader.body()?);
        defined.map_err(|rejection| rejection.in_function(&unit.declaration(function).name))?;
    }
    reader.input.end()?;
    Ok(unit)
}

#[cold]
fn misfit(spec: &MachineSpec, kind: &str, name: &str, problem: &str) -> Error {
    let (name, machine) = (name.escape_debug(), spec.name);
    Error::invalid(format!(
        "the stored unit uses the {kind} `{name}`, which in {machine} {problem}"
    ))
}

const MISSING: &str = "does not exist";

fn types(spec: &MachineSpec, input: &mut Input<'_>) -> Result<Vec<Type>, Error> {
    input.list(|input| {
        let name = input.name()?;
        let ty = spec.types().find(|&ty| spec.type_name(ty) == name);
        ty.ok_or_else(|| misfit(spec, "type", name, MISSING))
    })
}

fn rows(spec: &MachineSpec, input: &mut Input<'_>) -> Result<Vec<u16>, Error> {
    let opcodes = shape::rows(spec);
    input.list(|input| {
        let name = input.name()?;
        let &opcode = opcodes
            .get(name)
            .ok_or_else(|| misfit(spec, "opcode", name, MISSING))?;
        let op = &spec.ops[opcode as usize];
        if input.array()? != shape::checksum(spec, op) {
            return Err(misfit(
                spec,
                "opcode",
                name,
                "has other immediates or another stack effect",
            ));
        }
        Ok(opcode)
    })
}

struct Reader<'a> {
    spec: &'static MachineSpec,
    input: Input<'a>,
    /// What each of the body's numbers for a type or a row is in today's table.
    types: Vec<Type>,
    rows: Vec<u16>,
}

impl Reader<'_> {
    fn pools(&mut self, unit: &mut UnitData) -> Result<(), Error> {
        let spec = self.spec;
        for _ in 0..self.input.count()? {
            let name = self.input.name()?;
            let pool = spec.pools.iter().position(|pool| pool.name == name);
            let pool = pool.ok_or_else(|| misfit(spec, "pool", name, MISSING))?;
            if self.input.name()? != spec.pools[pool].element.map_or("", |ty| spec.type_name(ty)) {
                return Err(misfit(spec, "pool", name, "has another type"));
            }
            unit.pool_lens[pool] = self.input.u32()?;
        }
        Ok(())
    }

    fn declarations(&mut self, unit: &mut UnitData) -> Result<(), Error> {
        if self.input.flag()? {
            unit.memory = Some(self.input.unsigned()?);
        }
        let mut signatures: Vec<SignatureIndex> = Vec::new();
        for position in 0..self.input.count()? {
            let signature = Signature {
                params: self.type_list()?,
                results: self.type_list()?,
            };
            signature.check(self.spec).map_err(Error::invalid)?;
            signatures.push(unit.intern(&signature));
            // Immediates name them by position.
            if unit.signatures().len() != position + 1 {
                return Err(self.input.malformed("a signature comes twice"));
            }
        }
        // `declare` would hash a signature for each function, however long it is.
        unit.functions = self.input.list(|input| {
            Ok(Declaration {
                name: input.name()?.into(),
                signature: *input.entry(&signatures)?,
                is_import: input.flag()?,
                code: OnceBox::new(),
            })
        })?;
        unit.check_function_count().map_err(Error::invalid)
    }

    fn type_list(&mut self) -> Result<Vec<Type>, Error> {
        self.input.list(|input| input.entry(&self.types).copied())
    }

    fn body(&mut self) -> Result<Draft, Error> {
        let mut draft = Draft {
            locals: self.type_list()?,
            ..Draft::default()
        };
        let count = self.input.count()?;
        for _ in 0..count {
            self.instruction(&mut draft)?;
        }
        for _ in 0..self.input.count()? {
            let mut place = || {
                let position = self.input.u32()?;
                match position as usize <= count {
                    true => Ok(label_at(&mut draft, position, None)),
                    false => Err(self.input.malformed("a handler lies outside its function")),
                }
            };
            let (start, end, target) = (place()?, place()?, place()?);
            let (height, is_cleanup) = (self.input.u32()?, self.input.flag()?);
            draft.handlers.push(DraftHandler {
                start,
                end,
                target,
                height,
                is_cleanup,
            });
        }
        Ok(draft)
    }

    fn instruction(&mut self, draft: &mut Draft) -> Result<(), Error> {
        let input = &mut self.input;
        let head = input.unsigned()?;
        let opcode = *input.entry_at(&self.rows, head >> 1)?;
        if head & 1 != 0 {
            let source_offset = input.signed()?.saturating_add(draft.source_offset.into());
            draft.source_offset = input.narrow(source_offset)?;
        }
        let mut words = SmallVec::<[u64; 4]>::new();
        for immediate in self.spec.ops[opcode as usize].immediates {
            words.push(match immediate.kind {
                ImmediateKind::Cell { .. } => continue,
                ImmediateKind::Number(number) => input.number(number)?,
                ImmediateKind::Local(_) => Local::new(input.u32()?).to_bits(),
                ImmediateKind::Function | ImmediateKind::Signature | ImmediateKind::Pool(_) => {
                    input.u32()?.into()
                }
                ImmediateKind::Label | ImmediateKind::Handler => label(input, draft)?.to_bits(),
                ImmediateKind::LabelTable => {
                    let labels = input.list(|input| label(input, draft))?;
                    draft.label_table(&labels)
                }
            });
        }
        draft.emit(self.spec, opcode, &words);
        Ok(())
    }
}

/// One of the instruction that comes next in `draft`.
fn label(input: &mut Input<'_>, draft: &mut Draft) -> Result<Label, Error> {
    let head = input.signed()?;
    let target = input.narrow((head >> 1) + draft.instructions.len() as i64)?;
    let shape = match head & 1 {
        0 => None,
        _ => Some(LabelShape {
            height: input.u32()?,
            keep: input.u32()?,
        }),
    };
    Ok(label_at(draft, target, shape))
}

fn label_at(draft: &mut Draft, position: u32, shape: Option<LabelShape>) -> Label {
    draft.labels.push(LabelInfo {
        position: Some(position),
        shape,
    });
    Label(draft.labels.len() as u32 - 1)
}
