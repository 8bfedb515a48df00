//! `tiered`: `direct` counts calls and iterations, and `jit` takes what is hot and affordable.

use super::compiled::compile_ahead;
use super::promotion::{Declined, promote_function, promote_loop, state};
use crate::engines::{direct, jit};
use crate::runtime::{
    Call, Compiler, Context, Fault, Frame, Function, Operations, Position, Resume, Status, TierUp,
};

pub const OPERATIONS: Operations = Operations {
    run,
    resume,
    forget,
    compiler: Some(&Compiler {
        compile: compile_ahead,
        disassemble: jit::disassemble,
        call_uncompiled,
        locate: jit::locate,
        land: jit::land,
    }),
    tier_up: Some(tier_up),
};

/// Changing tier takes time, so a loop that is compiled alone is entered only after this many iterations.
const SHORT_LOOP: u32 = 64;

unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the promises of `Run`.
    unsafe {
        if function.heat.get() == 0 && jit::can_run(context, function) {
            jit::run(context, function, slots, env)
        } else {
            interpret(context, function, slots, env)
        }
    }
}

unsafe fn resume(context: *mut Context, call: &Call, how: Resume) -> Option<Status> {
    // SAFETY: the promises of `resume`. A loop that ends leaves every value in its slot.
    unsafe {
        if !matches!(call.position, Position::Compiled(_)) {
            return direct::resume(context, call, how);
        }
        match jit::resume(context, call, how)? {
            (_, Some(instruction)) => direct::resume(context, call, Resume::At(instruction)),
            (status, None) => Some(status),
        }
    }
}

unsafe fn forget(context: *mut Context, functions: &[Function]) {
    // SAFETY: the promises of `forget`.
    unsafe {
        state(context).forget(functions);
        jit::forget(context, functions);
    }
}

#[inline]
unsafe fn interpret(
    context: *mut Context,
    function: &Function,
    slots: *mut u64,
    env: u64,
) -> Status {
    // SAFETY: the promises of `Run`.
    unsafe {
        if !(*context).has_native_room(slots) {
            return Context::raise(context, Fault::STACK_OVERFLOW);
        }
        direct::run(context, function, slots, env)
    }
}

unsafe fn call_uncompiled(
    context: *mut Context,
    function: &Function,
    slots: *mut u64,
    env: u64,
) -> Option<Status> {
    // SAFETY: the promises of `Compiler`.
    unsafe {
        if function.heat.get() == 0 || function.is_compiled.get() {
            match promote_function(context, function) {
                Ok(()) => return None,
                Err(Declined::Failed) => return Some(Status::Failed),
                Err(_) => {}
            }
        }
        Some(interpret(context, function, slots, env))
    }
}

/// `Operations::tier_up`.
unsafe fn tier_up(context: *mut Context, loop_head: Option<u32>) -> TierUp {
    // SAFETY: the innermost record is the interpreter's, and its frame is complete. Compiled code
    // pushes a record of its own in that place, so it is put back afterwards.
    unsafe {
        let record = (*context).frame;
        let frame @ Frame { slots, env, .. } = Frame::read(record);
        let function = &*frame.function;
        let promoted = match loop_head {
            Some(head) => promote_loop(context, function, head),
            None => promote_function(context, function),
        };
        match promoted {
            Ok(()) => {}
            Err(Declined::Failed) => return TierUp::Ran(Status::Failed),
            Err(Declined::ForNow) => {
                return TierUp::Declined {
                    wait: (*context).config.hot_iterations(),
                };
            }
            Err(Declined::ForGood) => return TierUp::Declined { wait: u32::MAX },
        }
        if loop_head.is_some() && !jit::has_room(context, function, slots) {
            return TierUp::Declined {
                wait: (*context).config.hot_iterations(),
            };
        } else if loop_head.is_none() && (*context).spec().has_call_info {
            // The compiled prologue takes it again.
            ((*context).call_info, (*context).call_env) =
                (*slots.add(function.code().call_info_slot() as usize), env);
        }
        (*context).frame = record.sub(1);
        let (status, resume) = match loop_head {
            Some(head) => jit::enter_loop(context, function, head, slots, env),
            None => (jit::run(context, function, slots, env), None),
        };
        record.write(Frame {
            env: resume.map_or(env, |_| *slots.add(function.code().env_slot() as usize)),
            ..frame
        });
        (*context).frame = record;
        let wait = (*context).config.hot_iterations().min(SHORT_LOOP);
        resume.map_or(TierUp::Ran(status), |instruction| TierUp::Exited {
            instruction,
            wait,
        })
    }
}
