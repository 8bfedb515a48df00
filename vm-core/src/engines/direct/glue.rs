//! The handlers that every machine shares. Each is linked in only where something needs it.

use super::linker::Linker;
use super::registers::{Exit, Handler, handler};
use crate::engines::interpreter::frames;
use crate::engines::interpreter::read;
use crate::runtime::{Context, Fault, Status};
use crate::spec::{OWNING_TAG, Type};
use crate::word::Word;

/// # Safety
///
/// `field` is a label in linked code.
#[inline(always)]
pub unsafe fn label(field: *const u8) -> *const u8 {
    // SAFETY: the caller's promise.
    Word::from_bits(unsafe { read(field) })
}

/// # Safety
///
/// As for `label`.
pub unsafe fn set_label(field: *const u8, target: *const u8) {
    // SAFETY: linked code can be rewritten.
    unsafe {
        field
            .cast::<u64>()
            .cast_mut()
            .write_unaligned(target.to_bits())
    };
}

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
        registers.dispatch(fields.add(size_of::<Fill>()))
    }
}

handler! {
    /// Takes the call info into the slot at a byte offset.
    pub fn take_call_info(fields, registers) {
        *registers.slots.byte_add(read::<u32>(fields) as usize) = core::mem::take(&mut (*registers.context).call_info);
        registers.dispatch(fields.add(size_of::<u32>()))
    }
}

/// Each is a byte offset.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Enter {
    pub start: u32,
    pub end: u32,
    pub call_info: u32,
}

/// `enter`, by whether a counter and a poll follow it.
pub const ENTER: [[Handler; 2]; 2] = [
    [enter::<false, false>, enter::<false, true>],
    [enter::<true, false>, enter::<true, true>],
];

handler! {
    /// A whole prologue in one dispatch: it zeroes the locals, takes the call info, and does the usual case
    /// of the handlers that follow it.
    fn enter[const COUNTS: bool, const POLLS: bool](fields, registers) {
        let (Enter { start, end, call_info }, context) = (read(fields), registers.context);
        let (mut slot, end) = (registers.slots.byte_add(start as usize), registers.slots.byte_add(end as usize));
        while slot < end {
            // As in `fill`.
            (0..4).for_each(|index| slot.add(index).write_volatile(0));
            slot = slot.add(4);
        }
        *registers.slots.byte_add(call_info as usize) = core::mem::take(&mut (*context).call_info);
        let (next, heat) = (fields.add(size_of::<Enter>()), &(*(*(*context).frame).function).heat);
        if COUNTS && heat.get() <= 0 || POLLS && frames::is_interrupted(context) {
            frames::cold();
            return registers.dispatch(next);
        } else if COUNTS {
            heat.set(heat.get() - 1);
        }
        registers.dispatch(next.add((usize::from(COUNTS) + usize::from(POLLS)) * size_of::<Handler>()))
    }
}

/// Both slots are byte offsets.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CopiedEnum {
    pub from: u32,
    pub to: u32,
    /// The number of its value type.
    pub ty: u32,
}

handler! {
    /// Clones an enum into an operand's home.
    pub fn copy_enum(fields, registers) {
        let CopiedEnum { from, to, .. } = read(fields);
        let (from, to) = (registers.slots.byte_add(from as usize), registers.slots.byte_add(to as usize));
        // A word at a time, as it was written, or the load would wait for the stores.
        let tag = from.read_volatile();
        to.write_volatile(tag);
        to.add(1).write_volatile(from.add(1).read_volatile());
        if tag & OWNING_TAG != 0 {
            return registers.pass_to(clone_enum, fields.sub(size_of::<Handler>()));
        }
        registers.dispatch(fields.add(size_of::<CopiedEnum>()))
    }
}

handler! {
    #[inline(never)]
    fn clone_enum(fields, registers) {
        let CopiedEnum { to, ty, .. } = read(fields);
        Context::clone_enum(registers.context, Type::Value(ty as u8), registers.slots.byte_add(to as usize).cast());
        registers.dispatch(fields.add(size_of::<CopiedEnum>()))
    }
}

handler! {
    /// Ends a side region.
    pub fn jump(fields, registers) {
        registers.jump(label(fields))
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct KeptValues {
    pub from: u32,
    pub to: u32,
    pub keep: u32,
}

handler! {
    /// Moves the values that a label keeps, and jumps to it. The label follows the `KeptValues`.
    pub fn edge(fields, registers) {
        let KeptValues { from, to, keep } = read(fields);
        frames::move_down(registers.slots.add(from as usize), registers.slots.add(to as usize), keep as usize);
        registers.jump(label(fields.add(size_of::<KeptValues>())))
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Unlinked {
    pub target: u32,
    /// How far before these fields the label is that leads here.
    pub label_before: u32,
}

handler! {
    /// Stands in for a jump's target, until it has linked that and pointed the jump at it.
    pub fn link_target(fields, registers) {
        let Unlinked { target, label_before } = read(fields);
        let Some(landing) = (Linker::of(registers.context).landing)(registers.context, target) else {
            return Exit::Failed;
        };
        set_label(fields.sub(label_before as usize), landing);
        registers.jump(landing)
    }
}

handler! {
    /// Charges for a block.
    pub fn fuel(fields, registers) {
        let end = fields.add(size_of::<u32>());
        if !frames::charge(&mut (*registers.context).fuel, read(fields)) {
            return registers.trap(end, Fault::OUT_OF_FUEL);
        }
        registers.dispatch(end)
    }
}

handler! {
    pub fn poll(end, registers) {
        if frames::is_interrupted(registers.context) {
            return registers.trap(end, Fault::INTERRUPTED);
        }
        registers.dispatch(end)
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
        registers.dispatch(end)
    }
}

handler! {
    /// Shows the next instruction to whatever profiles or traces. Nothing is folded around it.
    pub fn probe(fields, registers) {
        let context = registers.context;
        let end = fields.add(size_of::<u32>());
        (*(*context).frame).position = end;
        if Context::probe(context, read(fields)) == Status::Failed {
            return Exit::Failed;
        }
        registers.jump(end)
    }
}
