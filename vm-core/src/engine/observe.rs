//! What a probe does. Probes are linked in only when something counts, profiles or traces.

use alloc::vec;
use alloc::vec::Vec;

use hashbrown::HashMap;

use crate::Engine;
use crate::link::bytecode::RESERVED;
use crate::runtime::{Context, Function, Status};

#[derive(Default)]
pub struct Observer {
    /// How often each instruction of each function has run.
    pub executed: Vec<(*const Function, Vec<u64>)>,
    /// Each function's place in `executed`, and that of the one that ran last.
    places: HashMap<*const Function, usize>,
    place: usize,
    /// How often each opcode ran, and how often it ran after each other: a square, row by row.
    pub opcodes: Vec<u64>,
    pub pairs: Vec<u64>,
    previous: Option<u16>,
    /// What `switch` would test for after the last instruction.
    predicted: &'static [u16],
}

/// Shows an instruction that is about to run to the profile and to the step hook.
///
/// # Safety
///
/// The innermost frame of `context` is published at it, with every operand in its slot.
pub unsafe fn instruction(context: *mut Context, index: u32) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        if (*context).config.profile {
            let spec = (*context).generated.spec;
            (*context).interpreter.observer.count(
                &*(*(*context).frame).function,
                index,
                spec.ops.len(),
            );
        }
        if (*context).stepping {
            Context::step(context)
        } else {
            Status::Done
        }
    }
}

impl Observer {
    fn count(&mut self, function: &Function, index: u32, opcodes: usize) {
        let instructions = &function.code().instructions;
        let instruction = &instructions[index as usize];
        if self
            .executed
            .get(self.place)
            .is_none_or(|last| !core::ptr::eq(last.0, function))
        {
            self.place = *self.places.entry(function).or_insert_with(|| {
                self.executed.push((function, vec![0; instructions.len()]));
                self.executed.len() - 1
            });
        }
        self.executed[self.place].1[index as usize] += 1;
        if self.opcodes.is_empty() {
            (self.opcodes, self.pairs) = (vec![0; opcodes], vec![0; opcodes * opcodes]);
        }
        let opcode = function
            .current_opcode(instruction)
            .map_or(instruction.opcode, |word| word.get() as u16);
        self.opcodes[opcode as usize] += 1;
        if let Some(previous) = self.previous.replace(opcode) {
            self.pairs[previous as usize * opcodes + opcode as usize] += 1;
        }
    }
}

/// Counts what the bytecode instruction that starts with `byte` costs when no probe precedes it:
/// a dispatch, unless the last one was dispatched to and predicted it.
pub fn bytecode_dispatch(context: &mut Context, byte: u8) {
    if !context.config.count_dispatches {
        return;
    }
    let (counters, observer) = (&mut context.counters, &mut context.interpreter.observer);
    let predicted = core::mem::take(&mut observer.predicted);
    counters.predictions += u64::from(!predicted.is_empty());
    if predicted.contains(&byte.into()) {
        counters.prediction_hits += 1;
        return;
    }
    counters.dispatches += 1;
    if context.config.engine == Engine::Switch && byte < RESERVED {
        observer.predicted = context.generated.interpreters.predictions[byte as usize];
    }
}
