//! What handlers leave to code that all machines share.

use alloc::boxed::Box;
use core::any::Any;

use super::state::State;
use crate::engines::interpreter::Header;
use crate::engines::interpreter::bytecode::{self, Bytecode};
use crate::engines::interpreter::frames::{self, Linked};
use crate::runtime::{Context, Fault, Function};

use super::cpu::Next;

/// The `Link` of both engines.
pub fn link(context: &mut Context, function: &Function) -> Option<Linked> {
    // SAFETY: only these engines link with this.
    let longest_run = unsafe { State::of(context) }.longest_run;
    let code = Box::new(bytecode::encode(context, function, longest_run)?);
    Some(Linked {
        entry: code.bytes.entry(),
        size: code.bytes.size(),
        code,
    })
}

/// # Safety
///
/// One of these engines has linked the function.
#[inline(always)]
pub unsafe fn bytecode_of(function: &Function) -> &Bytecode {
    // SAFETY: the caller's promise.
    unsafe {
        let code: &dyn Any = &**function.interpreted.get().unwrap_unchecked();
        &*core::ptr::from_ref(code).cast::<Bytecode>()
    }
}

/// Gives a new frame's locals their defaults, and returns its first operand's slot.
#[inline(always)]
pub unsafe fn begin(
    context: *mut Context,
    function: &Function,
    entry: *const u8,
    slots: *mut u64,
) -> *mut u64 {
    // SAFETY: `frames::push` found room for the frame, and this engine linked the function.
    unsafe {
        let header = Header::before(entry);
        if header.locals > header.params {
            let defaults = &bytecode_of(function).defaults;
            slots
                .add(header.params as usize)
                .copy_from_nonoverlapping(defaults.as_ptr(), defaults.len());
            if (*context).spec().has_call_info {
                *slots.add(header.locals as usize - 1) = core::mem::take(&mut (*context).call_info);
            }
        }
        (*context).memory_base = frames::cache_memory(context, function);
        slots.add(header.locals as usize + 1)
    }
}

/// Starts a call from a published frame, and gives the callee's entry, or null if it failed.
#[inline(never)]
pub unsafe fn call(
    context: *mut Context,
    callee: &Function,
    slots: *mut u64,
    env: u64,
) -> *const u8 {
    // SAFETY: the body checked the signature, and the arguments are at `slots`.
    unsafe {
        let Some(entry) = frames::entry(context, callee, link) else {
            return core::ptr::null();
        };
        if !frames::push(context, callee, entry, slots, env, true) {
            let _failed = Context::refuse_call(context, callee, slots, env);
            return core::ptr::null();
        }
        begin(context, callee, entry, slots);
        entry
    }
}

#[cold]
#[inline(never)]
pub unsafe fn trap(context: *mut Context, position: *const u8, fault: Fault) -> Next {
    // SAFETY: the frame is running, and its operands are in their slots.
    unsafe {
        (*(*context).frame).position = position;
        let _failed = Context::raise(context, fault);
    }
    Next::FAILED
}

/// Tells the other engines what the instruction that ends at `position` has become.
#[cold]
#[inline(never)]
pub unsafe fn record_quickening(context: *mut Context, position: *const u8, opcode: u16) {
    // SAFETY: the innermost frame is this engine's.
    let function = unsafe { &*(*(*context).frame).function };
    let linked = function
        .interpreted
        .get()
        .expect("a running function is linked");
    let instruction = &function.code().instructions[linked.instruction_at(position) as usize];
    if let Some(word) = function.current_opcode(instruction) {
        word.set(opcode.into());
    }
}
