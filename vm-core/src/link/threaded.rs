//! A function's threaded code. Much of a large function never runs, so it is linked a region at a
//! time, when control first gets there. A region is a run of instructions that ends with the first
//! that can't fall through.

use alloc::collections::BTreeMap;
use core::cell::RefCell;
use core::ops::Range;

use hashbrown::HashMap;

use super::fold::Source;
use super::fuse::Catalogue;
use super::lasting_properties;
use super::region::{self, Region};
use crate::program::{Code, Instruction};
use crate::runtime::{Context, Function, InterpretedCode};
use crate::spec::{OpSpec, Properties};

/// For each instruction that is linked and is a target, where a jump to it lands.
pub type Landings = HashMap<u32, *const u8>;

#[derive(Default)]
pub struct Threaded {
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

impl Threaded {
    /// Where a jump to `instruction` lands, if that has been linked.
    pub fn landing(&self, instruction: u32) -> Option<*const u8> {
        self.landings.borrow().get(&instruction).copied()
    }

    /// Links the region of `instruction`, and gives its start and size, unless it is too large.
    pub fn link(
        &self,
        context: &mut Context,
        catalogue: &Catalogue,
        function: &Function,
        instruction: u32,
    ) -> Option<(*const u8, usize)> {
        let instructions = region_around(context.generated.spec.ops, function.code(), instruction);
        let region = region::link(
            context,
            catalogue,
            function,
            instructions,
            &mut self.landings.borrow_mut(),
        )?;
        let (start, size) = (region.bytes.entry(), region.bytes.size());
        self.regions.borrow_mut().insert(start.addr(), region);
        Some((start, size))
    }

    fn with_region<R>(
        &self,
        position: *const u8,
        read: impl FnOnce(&Region) -> Option<R>,
    ) -> Option<R> {
        read(
            self.regions
                .borrow()
                .range(..=position.addr())
                .next_back()?
                .1,
        )
    }
}

impl InterpretedCode for Threaded {
    fn instruction_at(&self, position: *const u8) -> u32 {
        self.with_region(position, |region| Some(region.at(position)?.0))
            .unwrap_or(0)
    }

    unsafe fn settle(&self, position: *const u8, slots: *mut u64) {
        self.with_region(position, |region| {
            for pending in region.at(position)?.1 {
                // SAFETY: both slots are in the frame, and nothing else uses a pending operand's home.
                unsafe {
                    *slots.add(pending.home as usize) = match pending.source {
                        Source::Slot(local) => *slots.add(local as usize),
                        Source::Constant(bits) => bits,
                    };
                }
            }
            Some(())
        });
    }
}
