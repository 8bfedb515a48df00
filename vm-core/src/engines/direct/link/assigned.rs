//! Finds the locals that are always written before they are read, so that a call need not give
//! them their defaults.

use alloc::vec;

use crate::program::Code;
use crate::spec::{ImmediateKind, MachineSpec, Role};

/// A set of the first locals of a function. It tracks no others, which keeps the pass linear.
#[derive(Clone, Copy)]
pub struct Locals(u128);

impl Locals {
    pub const ALL: Self = Self(u128::MAX);

    fn bit(local: u64) -> u128 {
        if local < u128::BITS.into() {
            1 << local
        } else {
            0
        }
    }

    /// A local that is not tracked is in every set.
    pub fn contains(self, local: usize) -> bool {
        local >= u128::BITS as usize || self.0 & Self::bit(local as u64) != 0
    }
}

/// The locals that may be read before they are written.
pub fn read_first(spec: &MachineSpec, code: &Code) -> Locals {
    // For each edge's target, what every path seen so far has written.
    let mut written_at = vec![u128::MAX; code.instructions.len()];
    let (mut written, mut read_first) = (0, 0);
    for (index, instruction) in code.instructions.iter().enumerate() {
        if instruction.is_target() {
            written &= written_at[index];
            written_at[index] = written;
        }
        let op = &spec.ops[instruction.opcode as usize];
        for (position, immediate) in op.immediates.iter().enumerate() {
            let word = code.immediate(instruction, position);
            let edges = match immediate.kind {
                ImmediateKind::Local(_) => {
                    if matches!(op.role, Role::PopsToLocal | Role::CopiesToLocal) {
                        written |= Locals::bit(word);
                    }
                    read_first |= Locals::bit(word) & !written;
                    continue;
                }
                ImmediateKind::Label => core::slice::from_ref(&code.edges[word as usize]),
                ImmediateKind::LabelTable => code.table_edges(word),
                _ => continue,
            };
            for edge in edges {
                let there = &mut written_at[edge.target as usize];
                if edge.target as usize > index {
                    *there &= written;
                } else {
                    // Code that has been passed relied on these, and this path lacks them.
                    read_first |= *there & !written;
                }
            }
        }
        if !crate::engines::interpreter::lasting_properties(spec.ops, op)
            .contains(crate::spec::Properties::FALLS_THROUGH)
        {
            written = u128::MAX;
        }
    }
    Locals(read_first)
}
