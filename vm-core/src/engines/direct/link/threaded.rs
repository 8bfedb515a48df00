//! A function's threaded code. Much of a large function never runs, so it is linked a region at a
//! time, when control first gets there. A region is a run of instructions that ends with the first
//! that can't fall through.
//!
//! A parked call may go on where operands are folded. It then gets a *side region*: a copy of a few
//! instructions that starts with every operand at home, and ends in a jump.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::cell::RefCell;
use core::ops::Range;

use super::item::{Extent, Pending, Source};
use super::region::{self, Landings, Region};
use crate::engines::direct::catalogue::Catalogue;
use crate::engines::interpreter::lasting_properties;
use crate::program::{Code, Instruction};
use crate::runtime::{Context, Function, InterpretedCode};
use crate::spec::{OpSpec, Properties};

#[derive(Default)]
pub struct ThreadedCode {
    /// By their addresses. A node has room for eleven, and most functions have fewer.
    regions: RefCell<BTreeMap<usize, Box<Region>>>,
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

/// A side region ends at a multiple of this, so that all of them together stay linear.
const SIDE_STEP: u32 = 32;

fn side_region(ops: &[OpSpec], code: &Code, start: u32) -> Range<u32> {
    let mut end = start + 1;
    while !end.is_multiple_of(SIDE_STEP)
        && lasting_properties(
            ops,
            &ops[code.instructions[end as usize - 1].opcode as usize],
        )
        .contains(Properties::FALLS_THROUGH)
        && !code.instructions[end as usize].is_target()
    {
        end += 1;
    }
    start..end
}

impl ThreadedCode {
    /// Where a jump to `instruction` lands, if that has been linked.
    pub fn landing(&self, instruction: u32) -> Option<*const u8> {
        self.landings.borrow().get(&instruction).copied()
    }

    /// Links a region with a landing for `instruction`, or the entry, and gives its start and size, unless it is too large.
    pub fn link(
        &self,
        context: &mut Context,
        catalogue: &Catalogue,
        longest_run: u32,
        function: &Function,
        instruction: Option<u32>,
    ) -> Option<(*const u8, usize)> {
        let (ops, code) = (context.spec().ops, function.code());
        let instructions = match instruction {
            Some(index) if !code.instructions[index as usize].is_target() => Extent {
                instructions: side_region(ops, code, index),
                is_side: true,
            },
            _ => Extent {
                instructions: region_around(ops, code, instruction.unwrap_or(0)),
                is_side: false,
            },
        };
        let region = region::link(
            context,
            catalogue,
            longest_run,
            function,
            instructions,
            &mut self.landings.borrow_mut(),
        )?;
        let (start, size) = (region.bytes.entry(), region.bytes.size());
        self.regions
            .borrow_mut()
            .insert(start.addr(), region.into());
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

    unsafe fn materialize(&self, position: *const u8, slots: *mut u64, end: u32) {
        self.read_at(position, |_, absent| {
            for pending in absent.iter().filter(|pending| pending.home < end) {
                // SAFETY: the slots are in the frame, and nothing else uses a pending operand's home.
                unsafe {
                    let home = slots.add(pending.home as usize);
                    match pending.source {
                        // A tag that owns nothing, in a value that is only ever dropped.
                        Source::Slot(_) if pending.is_borrowed => *home = 0,
                        Source::Slot(local) => {
                            home.copy_from(slots.add(local as usize), pending.slots() as usize)
                        }
                        Source::Constant(bits) => *home = bits,
                        Source::Enum(tag, payload) => (*home, *home.add(1)) = (tag.into(), payload),
                    }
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
