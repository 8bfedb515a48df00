//! `jit` by itself: each function is compiled on its first call.

use std::io;

use crate::engines::jit::{self, CompileError, Request};
use crate::runtime::{Call, Compiler, Context, Function, Operations, Resume, Status};
use crate::{Error, ErrorKind};

pub const OPERATIONS: Operations = Operations {
    run,
    resume,
    forget: jit::forget,
    compiler: Some(&Compiler {
        compile: compile_ahead,
        disassemble: jit::disassemble,
        call_uncompiled,
        locate: jit::locate,
        land: jit::land,
    }),
    tier_up: None,
};

unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the promises of `Run`.
    unsafe {
        if !jit::can_run(context, function)
            && let Some(status) = call_uncompiled(context, function, slots, env)
        {
            return status;
        }
        jit::run(context, function, slots, env)
    }
}

unsafe fn resume(context: *mut Context, call: &Call, how: Resume) -> Option<Status> {
    // SAFETY: the promises of `resume`. A whole function has no exit to an interpreter.
    unsafe { jit::resume(context, call, how).map(|(status, _)| status) }
}

#[cold]
unsafe fn call_uncompiled(
    context: *mut Context,
    function: &Function,
    _: *mut u64,
    _: u64,
) -> Option<Status> {
    // SAFETY: the promises of `Compiler`.
    unsafe {
        let error = compile_whole(context, function)
            .and_then(|()| jit::seal(context))
            .err()?;
        let Some(reason) = refusal(error) else {
            return Some(Status::Failed);
        };
        let name = function.name().escape_debug();
        let message = format!("function `{name}` can't be compiled: {reason}");
        Some(Context::fail(
            context,
            Error::new(ErrorKind::Limit, message),
        ))
    }
}

/// `Compiler::compile`.
///
/// # Safety
///
/// The promises of `Compiler`.
pub unsafe fn compile_ahead(context: *mut Context, function: &Function) -> Result<(), Error> {
    // SAFETY: the caller's promise.
    unsafe {
        compile_whole(context, function).map_err(|error| match refusal(error) {
            Some(reason) => Error::new(ErrorKind::Limit, reason.to_string()),
            None => (*context).take_error(),
        })?;
    }
    function.heat.set(0);
    Ok(())
}

/// # Safety
///
/// The promises of `Compiler`.
unsafe fn compile_whole(context: *mut Context, function: &Function) -> Result<(), CompileError> {
    if !function.is_compiled.get() {
        // SAFETY: the caller's promise.
        unsafe { jit::compile(context, function, Request::WHOLE)? };
    }
    Ok(())
}

/// The reason, unless the context holds it.
fn refusal(error: CompileError) -> Option<io::Error> {
    match error {
        CompileError::Failed => None,
        CompileError::Refused(reason) => Some(reason),
        CompileError::OverBudget(_) => unreachable!("the request had no budget"),
    }
}
