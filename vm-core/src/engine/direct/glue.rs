//! The handlers that every machine shares. Each is linked in only where something needs it.

use super::registers::{Exit, handler};
use crate::engine::{frames, observe};
use crate::link::read;
use crate::runtime::{Fault, Status};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fill {
    pub slot: u32,
    pub count: u32,
    pub bits: u64,
}

handler! {
    /// Gives one or more locals their default, four at a time. What it writes past them is dead,
    /// or is filled next.
    pub fn fill(fields, registers) {
        let Fill { slot, count, bits } = read(fields);
        let mut slot = registers.slots.add(slot as usize);
        let end = slot.add(count as usize);
        while slot < end {
            // Volatile, because there are too few to be worth vectorising.
            (0..4).for_each(|index| slot.add(index).write_volatile(bits));
            slot = slot.add(4);
        }
        registers.fall_through(fields.add(size_of::<Fill>()))
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub keep: u32,
    pub distance: i32,
}

handler! {
    /// Moves the values that a label keeps, and jumps to it.
    pub fn edge(fields, registers) {
        let Edge { from, to, keep, distance } = read(fields);
        frames::move_down(registers.slots.add(from as usize), registers.slots.add(to as usize), keep as usize);
        registers.jump(fields.add(size_of::<Edge>()).offset(distance as isize))
    }
}

handler! {
    /// Charges for a block.
    pub fn fuel(fields, registers) {
        let end = fields.add(size_of::<u32>());
        if !frames::charge(&mut (*registers.context).fuel, read(fields)) {
            return registers.trap(end, Fault::OUT_OF_FUEL);
        }
        registers.fall_through(end)
    }
}

handler! {
    pub fn poll(end, registers) {
        if frames::is_interrupted(registers.context) {
            return registers.trap(end, Fault::INTERRUPTED);
        }
        registers.fall_through(end)
    }
}

handler! {
    /// Looks at the native stack, in a long run of handlers that don't.
    pub fn pause(end, registers) {
        registers.jump(end)
    }
}

handler! {
    /// Counts the dispatch that follows.
    pub fn count(end, registers) {
        (*registers.context).counters.dispatches += 1;
        registers.fall_through(end)
    }
}

handler! {
    /// Shows the next instruction to whatever profiles or traces. Nothing is folded around it.
    pub fn probe(fields, registers) {
        let context = registers.context;
        let end = fields.add(size_of::<u32>());
        (*(*context).frame).position = end;
        if observe::instruction(context, read(fields)) == Status::Failed {
            return Exit::Failed;
        }
        registers.jump(end)
    }
}
