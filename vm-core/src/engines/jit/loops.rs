//! Where a function's loops end.

use core::ops::Range;
use std::collections::BTreeMap;

use crate::program::Code;
use crate::spec::MachineSpec;

/// For each loop head, the last instruction that jumps back to it.
pub struct Loops(BTreeMap<u32, u32>);

impl Loops {
    pub fn of(spec: &MachineSpec, code: &Code) -> Self {
        let mut last_jumps = BTreeMap::new();
        for (index, instruction) in (0..).zip(&code.instructions) {
            let edges = code.edges_from(&spec.ops[usize::from(instruction.opcode)], instruction);
            let targets = edges
                .map(|edge| edge.target)
                .chain(code.handler_at(spec, index).map(|handler| handler.target));
            for target in targets.filter(|&target| target <= index) {
                last_jumps.insert(target, index);
            }
        }
        Self(last_jumps)
    }

    /// The shortest run of instructions from `head` that no later one jumps back into. It is more
    /// than the head's own loop if that has its increment before its body.
    pub fn extent(&self, head: u32) -> Range<u32> {
        let mut last = head;
        for (&inner, &last_jump) in self.0.range(head..) {
            if inner > last {
                break;
            }
            last = last.max(last_jump);
        }
        head..last + 1
    }
}
