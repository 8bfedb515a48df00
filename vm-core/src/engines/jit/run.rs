//! Entering compiled code from Rust.

use super::arguments::{load_arguments, register_result, set_base};
use super::state::{Jit, JitCode, Limits};
use crate::engines::native;
use crate::runtime::{Context, Fault, Frame, Function, Status};

/// Whether `function` has machine code that is ready to run.
///
/// # Safety
///
/// `context` is the function's.
#[inline]
pub unsafe fn can_run(context: *const Context, function: &Function) -> bool {
    // SAFETY: a Vm with a compiled function has compiled something.
    function.is_compiled.get() && unsafe { JitCode::of(context) }.cache.memory.is_sealed()
}

/// A `Run`, for a function that `can_run`.
///
/// # Safety
///
/// `context` is running and is the function's, and `slots` holds its arguments.
#[inline]
pub unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the caller vouches for the context and the arguments.
    unsafe {
        let convention = JitCode::of(context).cache.backend.convention();
        load_arguments(context, convention, function, slots, env);
        execute(context, function, function.native_entry.get().addr(), slots)
    }
}

/// # Safety
///
/// `context` has a compiler.
unsafe fn loop_entry(context: *const Context, function: &Function, head: u32) -> Option<usize> {
    // SAFETY: the caller's promise.
    let code = unsafe { (*Jit::of(context)).code.as_ref() }?;
    code.loop_entries
        .get(&(core::ptr::from_ref(function), head))
        .copied()
}

/// Whether the loop at `head` has been compiled, alone or with its function.
///
/// # Safety
///
/// `context` has a compiler.
pub unsafe fn has_loop_entry(context: *const Context, function: &Function, head: u32) -> bool {
    // SAFETY: the caller's promise.
    unsafe { loop_entry(context, function, head) }.is_some()
}

/// Goes on with a call in compiled code, from the loop head `head`, whose fuel has not been charged.
/// If the code ends before the call does, it also gives the instruction that the frame stands at.
///
/// # Safety
///
/// `context` is running, the loop has an entry and is sealed, the frame's locals and operands are in
/// `slots`, and the interpreter has popped its record.
pub unsafe fn enter_loop(
    context: *mut Context,
    function: &Function,
    head: u32,
    slots: *mut u64,
    env: u64,
) -> (Status, Option<u32>) {
    // SAFETY: the caller vouches for the context and the frame.
    unsafe {
        let entry = loop_entry(context, function, head).expect("every loop head has an entry");
        (*context).counters.loops_entered += 1;
        slots.add(function.code().env_slot() as usize).write(env);
        let status = execute(context, function, entry, slots);
        (
            status,
            core::mem::take(&mut (*context).save_area.resume).checked_sub(1),
        )
    }
}

/// Runs the code of `function` at `target` under a new record.
///
/// # Safety
///
/// `context` is running, its code is sealed, and the registers and slots are as `target` expects.
#[inline]
unsafe fn execute(
    context: *mut Context,
    function: &Function,
    target: usize,
    slots: *mut u64,
) -> Status {
    // SAFETY: the caller vouches for the context, whose control stack has room for a record past
    // its limit. The trampoline was generated for this context.
    unsafe {
        let (caller, record) = ((*context).frame, (*context).frame.add(1));
        if record > (*context).frame_limit {
            return Context::raise(context, Fault::STACK_OVERFLOW);
        }
        let (jit, code) = (Jit::of(context), JitCode::of(context));
        let (convention, limits) = (code.cache.backend.convention(), code.limits());
        let enter = code.cache.trampolines.enter;
        let calls_left = (*context).frame_limit.offset_from_unsigned(caller);
        let outer_limits = limits.replace(Limits {
            values: (*context).stack_limit,
            native: (calls_left * convention.native_frame_bytes).wrapping_neg(),
        });
        record.write(Frame {
            function: core::ptr::null(),
            position: core::ptr::null(),
            slots,
            env: 0,
        });
        set_base(context, convention, function);
        ((*context).frame, (*context).save_area.target) = (record, target);
        (*jit).running += 1;

        let status = native::enter(enter, slots);

        (*jit).running -= 1;
        (*context).frame = caller;
        limits.write(outer_limits);
        let has_returned = status == Status::Done && (*context).save_area.resume == 0;
        if has_returned && let Some((register, width)) = register_result(convention, function) {
            slots.write((*context).save_area.registers[register] & width.mask());
        }
        status
    }
}
