//! The Rust functions that compiled code reaches through its trampolines, or by a fault.

use super::arguments::{load_arguments, register_params, register_result, set_base};
use super::state::{JitCode, SlowCall};
use crate::Word;
use crate::os;
use crate::runtime::{Context, Fault, Function, HostThunk, Status};

/// How many tail calls into the interpreter may be on the native stack.
const MOST_TAIL_CALLS: u8 = 16;

/// `Trampolines::fault`, if a fault at `address` is a guest's access past its memory.
pub fn trap_trampoline_for(address: usize) -> Option<usize> {
    let context = os::owner_of_code(address).cast::<Context>();
    // SAFETY: only this engine's code has an owner. The faulting thread is running that code, so
    // nothing is changing its Vm's tables.
    let code = (!context.is_null()).then(|| unsafe { JitCode::of(context) })?;
    let stop = code.point_at(address + 1)?;
    stop.call.is_none().then_some(code.cache.trampolines.fault)
}

/// # Safety
///
/// Compiled code of `context` has just left through a trampoline.
unsafe fn return_address(context: *const Context) -> usize {
    // SAFETY: the trampoline published where that is.
    unsafe { (*(*context).frame).position.cast::<usize>().read() }
}

/// # Safety
///
/// Only `Trampolines::trap` calls it.
pub unsafe extern "C" fn on_trap(context: *mut Context) -> Status {
    // SAFETY: the trampoline has published the frame.
    unsafe {
        let point = JitCode::of(context).point_at(return_address(context));
        let call = point
            .expect("compiled code stops only at its stop points")
            .call;
        let fault = call.and_then(|call| call.fault);
        counting_depth(context, || {
            Context::raise(context, fault.map_or(Fault::OUT_OF_BOUNDS, Fault))
        })
    }
}

/// Compiles or interprets the function that compiled code is calling.
///
/// # Safety
///
/// Only `Trampolines::uncompiled` calls it.
pub unsafe extern "C" fn on_uncompiled(context: *mut Context) -> Status {
    // SAFETY: the trampoline has published the frame and saved the registers of a guest call, whose
    // arguments' slots are in the caller's frame.
    unsafe {
        let cache = &JitCode::of(context).cache;
        let (convention, done) = (cache.convention, cache.trampolines.done);
        let registers = &(*context).save_area.registers;
        let is_tail_call = core::mem::take(&mut (*context).save_area.is_tail_call);
        let SlowCall { callee, is_refused } = match is_tail_call {
            true => SlowCall::default(),
            false => JitCode::of(context).slow_call_at(return_address(context)),
        };
        let function: &Function =
            &*callee.unwrap_or(Word::from_bits(registers[convention.callee.index()]));
        let (slots, env) = ((*(*context).frame).slots, registers[convention.env.index()]);
        for (slot, register, width) in register_params(convention, function) {
            slots.add(slot).write(registers[register] & width.mask());
        }
        // The driver empties the native stack, and can fail a call that has no caller to blame.
        let can_nest = (*context).save_area.tail_calls < MOST_TAIL_CALLS
            && !function.interpreter_entry.get().is_null()
            && (*context).has_native_room(slots);
        if is_refused || is_tail_call && !can_nest {
            return counting_depth(context, || {
                Context::refuse_call(context, function, slots, env)
            });
        }
        let call_uncompiled = (*context)
            .operations
            .compiler
            .unwrap_unchecked()
            .call_uncompiled;
        let mut has_run = true;
        (*context).save_area.tail_calls += u8::from(is_tail_call);
        let status = counting_depth(context, || {
            Context::catch_above(context, (*context).frame, || {
                let status = call_uncompiled(context, function, slots, env);
                has_run = status.is_some();
                status.unwrap_or(Status::Done)
            })
        });
        (*context).save_area.tail_calls -= u8::from(is_tail_call);
        set_base(context, convention, function);
        if !has_run {
            load_arguments(context, convention, function, slots, env);
        } else if let Some((register, width)) = register_result(convention, function) {
            (*context).save_area.registers[register] = slots.read() & width.mask();
        }
        (*context).save_area.target = if has_run {
            done
        } else {
            function.native_entry.get().addr()
        };
        status
    }
}

/// Calls the Rust function in `SaveArea::target`.
///
/// # Safety
///
/// Only `Trampolines::leave` calls it, for code that has put a `HostThunk` there.
pub unsafe extern "C" fn call_counting_depth(context: *mut Context) -> Status {
    // SAFETY: the caller vouches for the target, and the trampoline has published the frame.
    unsafe {
        let thunk: HostThunk = core::mem::transmute((*context).save_area.target);
        counting_depth(context, || thunk(context))
    }
}

/// Runs `work` with the call-depth limit lowered by the calls that share the innermost record.
///
/// # Safety
///
/// Compiled code of `context` has just left through a trampoline.
unsafe fn counting_depth<R>(context: *mut Context, work: impl FnOnce() -> R) -> R {
    // SAFETY: the trampoline has published the record.
    unsafe {
        let limit = (*context).frame_limit;
        if (*context).depth_limited {
            let calls = JitCode::of(context).depth(&*(*context).frame);
            (*context).frame_limit = limit.wrapping_sub(calls - 1).max((*context).frame);
        }
        let result = work();
        (*context).frame_limit = limit;
        result
    }
}
