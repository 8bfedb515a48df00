//! The Rust functions that templates call.

use super::program::Program;
use crate::Word;
use crate::engines::stub::Stub;
use crate::runtime::{Context, Fault, Function, Status};

/// # Safety
///
/// A template calls it from a published frame, with a `Fault` as the first argument. After an
/// overflow come the callee's slots, the callee and its environment.
pub unsafe extern "C" fn on_trap(context: *mut Context) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        let [fault, slots, callee, env, ..] = (*context).arguments;
        match Fault(fault as u32) {
            Fault::STACK_OVERFLOW => Context::refuse_call(
                context,
                &*<*const Function>::from_bits(callee),
                Word::from_bits(slots),
                env,
            ),
            fault => Context::raise(context, fault),
        }
    }
}

/// The innermost function, and the index of the instruction that it is running.
///
/// # Safety
///
/// A template of `context` has published its frame.
pub unsafe fn innermost<'a>(context: *const Context) -> (&'a Function, u32) {
    // SAFETY: the caller's promise, and a function lives as long as its Vm.
    let (function, position) = unsafe {
        let record = *(*context).frame;
        (&*record.function, record.position)
    };
    let code = function
        .interpreted
        .get()
        .expect("a running function is linked");
    (function, code.instruction_at(position))
}

/// # Safety
///
/// An opcode's template calls it, with an opcode that it quickens to as the first argument.
pub unsafe extern "C" fn on_quicken(context: *mut Context) -> Status {
    // SAFETY: the template has published its frame.
    let ((function, index), opcode) = unsafe { (innermost(context), (*context).arguments[0]) };
    if let Some(word) = function.current_opcode(&function.code().instructions[index as usize]) {
        word.set(opcode);
    }
    Program::of(function).set_opcode(index, opcode as u16);
    Status::Done
}

/// # Safety
///
/// An opcode's template calls it, with that opcode's `Stub` as the first argument.
pub unsafe extern "C" fn on_stub(context: *mut Context) -> Status {
    // SAFETY: the template has published its frame, with every operand in its slot.
    unsafe {
        let ((function, index), record) = (innermost(context), *(*context).frame);
        let (code, arguments) = (function.code(), &mut (*context).arguments);
        let stub: Stub = core::mem::transmute(<*const ()>::from_bits(arguments[0]));
        (arguments[0], arguments[1]) = (record.function.to_bits(), index.into());
        if (*context).generated.spec.env.is_some() {
            record.slots.add(code.env_slot() as usize).write(record.env);
        }
        let status = stub(context);
        if let Some(word) = function.current_opcode(&code.instructions[index as usize]) {
            Program::of(function).set_opcode(index, word.get() as u16);
        }
        status
    }
}
