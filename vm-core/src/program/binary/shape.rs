//! The shape of a row: what a program that uses it relies on, apart from its meaning.
//!
//! Stored units hold a checksum of this text, so its spelling is part of the format. It has no number
//! that moves when a table gains rows, types, pools or cells.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::HashMap;

use crate::spec::{Immediate, ImmediateKind, MachineSpec, OpSpec, Operand, TypeRef};

/// The opcode of each row. An instance has its row's name.
pub fn rows(spec: &MachineSpec) -> HashMap<&'static str, u16> {
    spec.ops[..spec.rows]
        .iter()
        .map(|op| op.name)
        .zip(0..)
        .collect()
}

pub fn checksum(spec: &MachineSpec, op: &OpSpec) -> [u8; 4] {
    crc32fast::hash(text(spec, op).as_bytes()).to_le_bytes()
}

/// Such as `u8, label: [Value; #0 + 1], T0 -- T0; keeps 1`.
fn text(spec: &MachineSpec, op: &OpSpec) -> String {
    let ty = |ty| match ty {
        TypeRef::Is(ty) => spec.type_name(ty).into(),
        TypeRef::Variable(variable) => format!("T{variable}"),
    };
    let immediate = |immediate: &Immediate| -> Option<String> {
        Some(match immediate.kind {
            ImmediateKind::Number(number) => number.name().into(),
            ImmediateKind::Local(local) => format!("local<{}>", ty(local)),
            ImmediateKind::Label => "label".into(),
            ImmediateKind::LabelTable => "labels".into(),
            ImmediateKind::Handler => "handler".into(),
            ImmediateKind::Function => "function".into(),
            ImmediateKind::Signature => "signature".into(),
            ImmediateKind::Pool(pool) => format!("pool {}", spec.pools[pool as usize].name),
            ImmediateKind::Cell { .. } => return None,
        })
    };
    let place = |position: u8| {
        op.immediates[..position as usize]
            .iter()
            .filter_map(immediate)
            .count()
    };
    let values = |operands: &[Operand]| -> Vec<String> {
        let value = |operand: &Operand| match *operand {
            Operand::One(TypeRef::Is(slot)) if spec.is_payload(slot) => None,
            Operand::One(single) => Some(ty(single)),
            Operand::Repeat { ty, count, extra } => Some(format!(
                "[{}; #{} + {extra}]",
                spec.type_name(ty),
                place(count)
            )),
            Operand::Params(position) => Some(format!("params(#{})", place(position))),
            Operand::Results(position) => Some(format!("results(#{})", place(position))),
            Operand::OwnResults => Some("results".into()),
        };
        operands.iter().filter_map(value).collect()
    };
    let immediates = op.immediates.iter().filter_map(immediate).collect();
    let [immediates, inputs, outputs] =
        [immediates, values(op.inputs), values(op.outputs)].map(|list| list.join(", "));
    let kept = values(&op.inputs[..op.kept_on_jump as usize]).len();
    format!("{immediates}: {inputs} -- {outputs}; keeps {kept}")
}
