//! A function's threaded code. Much of a large function never runs, so it is linked a region at a
//! time, when control first gets there. A region is a run of instructions that ends with the first
//! that can't fall through.

use alloc::collections::BTreeMap;
use core::cell::RefCell;
use core::ops::Range;

use super::fold::{Pending, Source};
use super::region::{self, Landings, Region};
use crate::engines::direct::catalogue::Catalogue;
use crate::engines::interpreter::lasting_properties;
use crate::program::{Code, Instruction};
use crate::runtime::{Context, Function, InterpretedCode};
use crate::spec::{OpSpec, Properties};

#[derive(Default)]
pub struct ThreadedCode {
    /// By their addresses.
    regions: RefCell<BTreeMap<usize, Region>>,
    landings: RefCell<Landings>,
}

/// The instructions in the region of the one at `index`.
pub fn region_around(ops: &[OpSpec], code: &Code, index: u32) -> Range<u32> {
    let ends = |instruction: &Instruction| {
        let op = &ops[instruction.opcode as usize];
        !op.can(Properties::FALLS_THROUGH)
            && !lasting_properties(ops, op).contains(Properties::FALLS_THROUGH)
    };
    let (before, rest) = code.instructions.split_at(index as usize);
    let start = before.iter().rposition(ends).map_or(0, |last| last + 1);
    let len = rest
        .iter()
        .position(ends)
        .map_or(rest.len(), |last| last + 1);
    start as u32..index + len as u32
}

impl ThreadedCode {
    /// Where a jump to `instruction` lands, if that has been linked.
    pub fn landing(&self, instruction: u32) -> Option<*const u8> {
        self.landings.borrow().get(&instruction).copied()
    }

    /// Links the region of `instruction`, and gives its start and size, unless it is too large.
    pub fn link(
        &self,
        context: &mut Context,
        catalogue: &Catalogue,
        longest_run: u32,
        function: &Function,
        instruction: u32,
    ) -> Option<(*const u8, usize)> {
        let instructions = region_around(context.generated.spec.ops, function.code(), instruction);
        let region = region::link(
            context,
            catalogue,
            longest_run,
            function,
            instructions,
            &mut self.landings.borrow_mut(),
        )?;
        let (start, size) = (region.bytes.entry(), region.bytes.size());
        self.regions.borrow_mut().insert(start.addr(), region);
        Some((start, size))
    }

    /// Reads the instruction that a frame at `position` is running, and its absent operands.
    fn read_at<R>(&self, position: *const u8, read: impl FnOnce(u32, &[Pending]) -> R) -> R {
        let regions = self.regions.borrow();
        let region = regions.range(..=position.addr()).next_back();
        let found = region.and_then(|(_, region)| region.at(position));
        let (instruction, absent) = found.expect("a frame is published only where its code says");
        read(instruction, absent)
    }
}

impl InterpretedCode for ThreadedCode {
    fn instruction_at(&self, position: *const u8) -> u32 {
        self.read_at(position, |instruction, _| instruction)
    }

    unsafe fn materialize(&self, position: *const u8, slots: *mut u64) {
        self.read_at(position, |_, absent| {
            for pending in absent {
                // SAFETY: both slots are in the frame, and nothing else uses a pending operand's home.
                unsafe {
                    *slots.add(pending.home as usize) = match pending.source {
                        Source::Slot(local) => *slots.add(local as usize),
                        Source::Constant(bits) => bits,
                    };
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "a frame is published only where its code says")]
    fn an_unknown_position_is_not_taken_for_the_first_instruction() {
        ThreadedCode::default().instruction_at(&0);
    }
}
