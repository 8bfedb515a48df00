//! Entering compiled code from Rust.

use super::arguments::{load_arguments, register_result, set_base};
use super::state::{Jit, JitCode, Limits};
use crate::Word;
use crate::engines::native;
use crate::runtime::{
    Call, Context, Frame, Function, Position, Resume, Running, SPILL_SLOTS, Status, StubExit,
};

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
        if (*context).frame >= (*context).frame_limit {
            return Context::refuse_call(context, function, slots, env);
        }
        let convention = JitCode::of(context).cache.convention;
        load_arguments(context, convention, function, slots, env);
        execute(
            context,
            function,
            function.native_entry.get().addr(),
            slots,
            0,
        )
    }
}

/// Whether the stack has room for the temporaries of a frame that was begun without its machine code.
///
/// # Safety
///
/// `context` is running, and has this frame on its stack.
pub unsafe fn has_room(context: *const Context, function: &Function, slots: *mut u64) -> bool {
    let end = slots.wrapping_add(function.frame_slots() as usize + SPILL_SLOTS);
    // SAFETY: the caller's promise.
    !function.spills_much.get() || end <= unsafe { (*context).stack_end }
}

/// Whether it also has room for the frames that the function's speculative code has inlined.
///
/// # Safety
///
/// As for `has_room`.
pub unsafe fn has_reach(context: *const Context, function: &Function, slots: *mut u64) -> bool {
    let end =
        slots.wrapping_add(function.frame_slots() as usize + usize::from(function.reach.get()));
    // SAFETY: the caller's promise.
    function.reach.get() == 0 || end <= unsafe { (*context).stack_limit }
}

/// Where a frame that `has_room` can enter the loop at `head`.
unsafe fn way_into_loop(
    context: *const Context,
    function: &Function,
    head: u32,
    slots: *mut u64,
) -> Option<usize> {
    // SAFETY: the context has a compiler, and code if the loop has an entry.
    unsafe {
        let newest = loop_entry(context, function, head)?;
        if has_reach(context, function, slots) {
            return Some(newest);
        }
        let all = JitCode::of(context).feedback.iter();
        let mut own = all.filter(|((other, _), _)| core::ptr::eq(*other, function));
        let recording = own.find_map(|(_, feedback)| Some(feedback.loops.get(&head)?.entry.get()));
        Some(recording.unwrap_or(newest))
    }
}

/// `Operations::resume`, but it also gives what `enter_loop` does.
///
/// # Safety
///
/// As for that.
#[inline]
pub unsafe fn resume(
    context: *mut Context,
    call: &Call,
    how: Resume,
) -> Option<(Status, Option<u32>)> {
    // SAFETY: the caller's promise. A call's code stays for as long as it is parked.
    unsafe {
        let (function, slots) = (call.function(), call.slots);
        let code = (*Jit::of(context)).code.as_mut()?;
        if !code.cache.memory.is_sealed() && code.cache.memory.seal().is_err() {
            return Some((Context::strand(context), None));
        }
        let (target, shift) = match (call.position, how) {
            (Position::Compiled(address), Resume::At(target)) => {
                (code.handler(address, target)?, 0)
            }
            (Position::Compiled(address), _) => {
                let stop = Context::compiled_stop(context, address);
                let (shift, registers) = (stop.shift as usize, &mut (*context).save_area.registers);
                let convention = code.cache.convention;
                let result = *slots.add(shift)
                    & if stop.is_narrow {
                        u32::MAX.into()
                    } else {
                        u64::MAX
                    };
                convention
                    .arguments
                    .iter()
                    .for_each(|class| registers[class[0].index()] = result);
                registers[convention.env.index()] = address as u64;
                let words = if let Resume::Return(words) = how {
                    words
                } else {
                    [StubExit::NEXT, 0]
                };
                (&mut (*context).arguments)[..2].copy_from_slice(&words);
                (code.resume, shift)
            }
            (_, Resume::At(head)) if has_room(context, function, slots) => {
                (way_into_loop(context, function, head, slots)?, 0)
            }
            _ => return None,
        };
        let status = execute(context, function, target, slots, shift);
        Some((
            status,
            core::mem::take(&mut (*context).save_area.resume).checked_sub(1),
        ))
    }
}

/// `Compiler::land`.
///
/// # Safety
///
/// `catcher` is a compiled call in the innermost record, and has a handler.
pub unsafe fn land(context: *mut Context, catcher: &Running<'_>) {
    // SAFETY: the caller's promise. The next return address on the native stack is the call's own.
    unsafe {
        let (convention, area) = (
            JitCode::of(context).cache.convention,
            &mut (*context).save_area,
        );
        area.registers[convention.callee.index()] =
            catcher.native.add(convention.native_frame_bytes).to_bits();
        area.registers[convention.frame.index()] = catcher.slots.to_bits();
        area.target = catcher.stop.catch.as_ref().unwrap_unchecked().landing.get();
        set_base(context, convention, &*catcher.stop.function);
    }
}

/// `Operations::forget`.
///
/// # Safety
///
/// As for that.
pub unsafe fn forget(context: *mut Context, functions: &[Function]) {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(code) = &mut (*Jit::of(context)).code {
            (*context).counters.machine_code_bytes -= code.remove(functions) as u64;
        }
    }
}

/// The newest code for the loop at `head`, if it has been compiled, alone or with its function.
///
/// # Safety
///
/// `context` has a compiler.
pub unsafe fn loop_entry(context: *const Context, function: &Function, head: u32) -> Option<usize> {
    // SAFETY: the caller's promise.
    let code = unsafe { (*Jit::of(context)).code.as_ref() }?;
    code.loop_entries
        .get(&(core::ptr::from_ref(function), head))
        .copied()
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
        let entry =
            way_into_loop(context, function, head, slots).expect("every loop head has an entry");
        (*context).counters.loops_entered += 1;
        slots.add(function.code().env_slot() as usize).write(env);
        let status = execute(context, function, entry, slots, 0);
        (
            status,
            core::mem::take(&mut (*context).save_area.resume).checked_sub(1),
        )
    }
}

/// Runs the code of `function` at `target` under a new record. It expects the frame register to be
/// `shift` slots past its frame.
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
    shift: usize,
) -> Status {
    // SAFETY: the caller vouches for the context, whose control stack has room for a record past
    // its limit. The trampoline was generated for this context.
    unsafe {
        let (caller, record) = ((*context).frame, (*context).frame.add(1));
        let (jit, code) = (Jit::of(context), JitCode::of(context));
        let (convention, limits) = (code.cache.convention, code.limits());
        let enter = code.cache.trampolines.enter;
        let calls_left = (*context).frame_limit.offset_from_unsigned(caller);
        let outer_limits = limits.replace(Limits {
            values: (*context).stack_limit,
            native: (calls_left * convention.native_frame_bytes).wrapping_neg(),
            end: (*context).stack_end,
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

        let status = native::enter(enter, slots.add(shift));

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
