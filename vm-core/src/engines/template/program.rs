//! A function's bytecode as these engines hold it, and how they read it from Rust.

use core::any::Any;
use core::cell::OnceCell;
use core::ops::Range;

use super::kind::{COUNT, Distance, HANDLER, Kind, Opcode};
use crate::engines::interpreter::bytecode::{self, Bytecode};
use crate::engines::interpreter::frames::Linked;
use crate::engines::interpreter::read;
use crate::runtime::{Context, Function, InterpretedCode};
use crate::spec::MachineSpec;

/// What the prologue reads. `Function::interpreter_entry` points to it.
#[repr(C)]
pub struct Start {
    pub code: *const u8,
    pub defaults: *const u64,
    pub defaults_end: *const u64,
    pub param_bytes: usize,
    pub frame_bytes: usize,
    pub call_info_offset: usize,
}

/// Offsets are the bytecode's, and count from its header.
pub struct Program {
    start: Start,
    bytecode: Bytecode,
    machine: &'static MachineSpec,
    /// The instructions that start with a `HEAD`.
    pub heads: Vec<u32>,
    /// The code of `subroutine`.
    pub translation: OnceCell<Translation>,
}

pub struct Translation {
    pub code: Range<usize>,
    /// In order, each instruction at which a parked call can go on, and its code.
    pub joins: Vec<(u32, usize)>,
}

impl InterpretedCode for Program {
    fn instruction_at(&self, position: *const u8) -> u32 {
        self.bytecode.instruction_at(position)
    }
}

/// The `Link` of all three engines.
pub fn link(context: &mut Context, function: &Function) -> Option<Linked> {
    let bytecode = bytecode::encode(context, function, u32::MAX)?;
    let (defaults, size) = (bytecode.defaults.as_ptr_range(), bytecode.bytes.size());
    let mut program = Box::new(Program {
        start: Start {
            code: bytecode.bytes.entry(),
            defaults: defaults.start,
            defaults_end: defaults.end,
            param_bytes: function.signature().params().len() * size_of::<u64>(),
            frame_bytes: function.frame_slots() as usize * size_of::<u64>(),
            call_info_offset: function.code().locals.len().saturating_sub(1) * size_of::<u64>(),
        },
        bytecode,
        machine: context.generated.spec,
        heads: Vec::new(),
        translation: OnceCell::new(),
    });
    let is_head = |index: &u32| program.kind_at(program.start_of(*index)) == Kind::Count;
    program.heads = (0..program.instructions()).filter(is_head).collect();
    Some(Linked {
        entry: (&raw const program.start).cast(),
        size,
        code: program,
    })
}

impl Program {
    /// The program of a function that one of these engines has linked.
    pub fn of(function: &Function) -> &Self {
        let code = function.interpreted.get().map(|code| &**code as &dyn Any);
        code.and_then(<dyn Any>::downcast_ref)
            .expect("a Vm has one engine")
    }

    pub fn instructions(&self) -> u32 {
        self.bytecode.starts.len() as u32
    }

    /// Where a jump to an instruction lands.
    pub fn start_of(&self, index: u32) -> i32 {
        self.bytecode.starts[index as usize] as i32
    }

    pub fn address_of(&self, index: u32) -> *const u8 {
        self.bytecode.address_of(index)
    }

    /// `T` is an integer.
    fn field<T: Copy>(&self, offset: i32) -> T {
        // SAFETY: the bytes are within the code, and all of those are initialised.
        unsafe { read(self.bytecode.bytes.place::<T>(offset as usize).cast()) }
    }

    fn set_field<T: Copy>(&self, offset: i32, value: T) {
        // SAFETY: the bytes are within the code, which only this thread runs, and nothing borrows.
        unsafe { (self.bytecode.bytes.place::<T>(offset as usize)).write_unaligned(value) }
    }

    pub fn kind_at(&self, offset: i32) -> Kind {
        let (number, wide) = match self.field::<u8>(offset) {
            bytecode::WIDE => (self.field(offset + 1), true),
            byte => match Kind::RESERVED.iter().find(|reserved| reserved.0 == byte) {
                Some(&(_, kind)) => return kind,
                None => (byte.into(), false),
            },
        };
        Kind::Op(Opcode { number, wide })
    }

    /// What the encoder wrote for one source instruction, which comes last, with the offsets.
    pub fn parts(&self, index: u32) -> impl Iterator<Item = (i32, Kind)> {
        let part = |offset| (offset, self.kind_at(offset));
        core::iter::successors(Some(part(self.start_of(index))), move |&(offset, kind)| {
            (!matches!(kind, Kind::Op(_))).then(|| part(offset + kind.len(self.machine)))
        })
    }

    /// Where the label of the instruction at `offset` leads, or each one in its label table.
    pub fn destinations(&self, offset: i32, distance: Distance) -> impl Iterator<Item = i32> {
        let (field, from) = (offset + distance.field, offset + distance.from);
        let (first, count) = if distance.is_table {
            let table = from + self.field::<i32>(field);
            (table + 4, self.field(table))
        } else {
            (field, 1)
        };
        (0..count).map(move |entry: i32| match distance.is_short {
            true => from + i32::from(self.field::<i16>(first)),
            false => from + self.field::<i32>(first + 4 * entry),
        })
    }

    pub fn set_opcode(&self, index: u32, number: u16) {
        match self.parts(index).last() {
            Some((offset, Kind::Op(old))) if old.wide => self.set_field(offset + 1, number),
            Some((offset, _)) => self.set_field(offset, number as u8),
            None => {}
        }
    }

    /// The handler and the count of the `HEAD` that an instruction starts with.
    pub fn head(&self, index: u32) -> (usize, u32) {
        let offset = self.start_of(index);
        (self.field(offset + HANDLER), self.field(offset + COUNT))
    }

    pub fn set_handler(&self, index: u32, handler: usize) {
        self.set_field(self.start_of(index) + HANDLER, handler);
    }
}
