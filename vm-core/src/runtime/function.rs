//! A function as one Vm holds it.

use alloc::boxed::Box;
use core::any::Any;
use core::cell::{Cell, OnceCell};
use core::ptr::NonNull;

use super::{Context, MemoryView};
use crate::program::{Code, Instruction, Signature};

/// The address of a loaded function: what `call_dynamic` takes. It is valid while its Vm lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Entry(pub(crate) *const Function);

/// A function linked for the Vm's interpreter.
pub trait InterpretedCode: Any {
    /// The index of the instruction that a frame with this `Frame::position` is running.
    fn instruction_at(&self, position: *const u8) -> u32;
}

/// It never moves, and lives as long as its Vm.
#[repr(C)]
pub struct Function {
    /// Where compiled code calls it; the JIT's stub until it is compiled.
    pub native_entry: Cell<*const u8>,
    /// Where the Vm's interpreter starts it; null until it is linked.
    pub interpreter_entry: Cell<*const u8>,
    /// Equal signatures of one Vm have equal ids.
    pub signature_id: u32,
    /// Counts down to compiling.
    pub heat: Cell<i32>,
    /// Its unit's memory; an empty one if the unit has none.
    pub memory: NonNull<MemoryView>,
    pub interpreted: OnceCell<Box<dyn InterpretedCode>>,
    #[cfg(native)]
    pub compiled: crate::jit::CompiledState,
}

impl Function {
    pub fn name(&self) -> alloc::string::String {
        unimplemented!()
    }

    pub fn signature(&self) -> &Signature {
        unimplemented!()
    }

    /// The verified code, translated and given its cells on first use. With `None` the context
    /// holds the error.
    ///
    /// # Safety
    ///
    /// `context` is the function's, and if it is running, its innermost frame is published.
    pub unsafe fn prepare(&self, _context: *mut Context) -> Option<&Code> {
        unimplemented!()
    }

    /// The code of a function that has been prepared.
    pub fn code(&self) -> &Code {
        unimplemented!()
    }

    /// An immediate as semantics see it: an `Entry` for a function, the Vm's id for a signature,
    /// the word of a pool that has elements, the address of a cell, and otherwise as it is.
    pub fn linked_immediate(&self, _instruction: &Instruction, _index: usize) -> u64 {
        unimplemented!()
    }

    /// The word that holds what an instruction has become, if it can quicken. Every engine
    /// writes it, and reads it when it links.
    pub fn current_opcode(&self, _instruction: &Instruction) -> Option<&Cell<u64>> {
        unimplemented!()
    }
}

impl Context {
    /// The id of the signature that the call made by the `index`th instruction of `function`
    /// needs: the types of its window, then of its outputs.
    pub fn call_signature(&mut self, _function: &Function, _index: u32) -> u32 {
        unimplemented!()
    }
}
