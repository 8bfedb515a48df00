//! Control passing between Rust and templates, through the JIT's routines.

use core::mem::{MaybeUninit, offset_of};
use std::io;
use std::time::Instant;

use super::inline;
use super::library::Library;
use super::program::{self, Program};
use super::registers::Area;
use crate::jit::backend::{Gateway, Routines};
use crate::jit::compiler::Pipeline;
use crate::jit::installed::Installed;
use crate::jit::stub::Stub;
use crate::runtime::{Context, Engine, Error, ErrorKind, Fault, Function, Status};
use crate::{Word, engine};

/// Room for the routines, without which a Vm could not even interpret.
const LEAST_CODE_LIMIT: usize = 1 << 10;

/// The `Run` of all three engines.
///
/// # Safety
///
/// `context` is running and is the function's, and `slots` holds its arguments.
pub unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the caller vouches for the context and the arguments. The routine was generated for
    // this context, its code is sealed, and the area outlives the call.
    unsafe {
        if (*context).templates.library.is_none()
            && let Err(error) = start(context)
        {
            return refuse(context, function, &error);
        }
        let (library, routines) = parts(&*context);
        if function.native_entry.get().addr() == routines.uncompiled
            && link(context, function) == Status::Failed
        {
            return Status::Failed;
        }
        let interpreter = (*context).templates.interpreter;
        let mut area = Area {
            memory_base: 0,
            memory_len: 0,
            table: interpreter.map_or(0, |shared| shared.table.as_ptr().expose_provenance()),
            sp: 0,
            leave: routines.leave,
            trap: routines.trap,
            gate: MaybeUninit::uninit(),
            spills: MaybeUninit::uninit(),
        };
        let (area, passage) = (&raw mut area, &mut (*context).jit.passage);
        let passed = [
            slots.to_bits(),
            core::ptr::from_ref(function).to_bits(),
            env,
        ];
        for (reg, word) in library.registers.passed.into_iter().zip(passed) {
            passage.registers[reg.index()] = word;
        }
        passage.registers[library.backend.convention().base.index()] = context.to_bits();
        passage.target = function.native_entry.get().addr();
        let outer = ((*context).frame, (*context).templates.gate);
        (*context).templates.gate = (&raw mut (*area).gate).cast();

        let enter: unsafe extern "C" fn(*mut Area) -> Status = core::mem::transmute(routines.enter);
        let status = enter(area);

        ((*context).frame, (*context).templates.gate) = outer;
        status
    }
}

fn parts(context: &Context) -> (&'static Library, Routines) {
    let routines = context.jit.code.as_ref().map(|code| code.routines);
    (context.templates.library.zip(routines)).expect("the Vm has run")
}

/// Templates keep the records and the fuel themselves.
fn adapt(gateway: Gateway) -> Gateway {
    Gateway {
        record: offset_of!(Context, templates.gate) as i32,
        fuel: None,
        depth_limit: None,
        on_trap: (on_trap as *const ()).expose_provenance(),
        on_uncompiled: (on_unlinked as *const ()).expose_provenance(),
        ..gateway
    }
}

/// # Safety
///
/// `context` is live, and nothing refers into it.
#[cold]
unsafe fn start(context: *mut Context) -> io::Result<()> {
    // SAFETY: the caller vouches for the context.
    let state = unsafe {
        (*context).jit.code_limit = (*context).jit.code_limit.max(LEAST_CODE_LIMIT);
        Pipeline::with(|pipeline| Installed::behind(context, pipeline, adapt).map(drop))?;
        &mut *context
    };
    writing(state, |state| {
        let (library, engine) = (Library::of(state.generated), state.config.engine);
        if let Some(code) = state
            .jit
            .code
            .as_mut()
            .filter(|_| engine != Engine::Subroutine)
        {
            let shared = library.interpreter(engine == Engine::Inline)?;
            code.name_for_perf(shared.code.start, shared.code.len(), "(interpreter)")?;
            state.jit.totals.code_bytes += shared.code.len() as u64;
            state.templates.interpreter = Some(shared);
        }
        state.templates.library = Some(library);
        Ok(())
    })
}

/// Times `work`, and makes what it has written executable.
fn writing<R>(context: &mut Context, work: impl FnOnce(&mut Context) -> R) -> R {
    let started = Instant::now();
    let result = work(context);
    if let Some(code) = &mut context.jit.code {
        code.memory.seal();
    }
    context.jit.totals.time += started.elapsed();
    result
}

/// # Safety
///
/// `context` is running, and its innermost frame is published.
#[cold]
unsafe fn refuse(context: *mut Context, function: &Function, error: &io::Error) -> Status {
    let name = function.name().escape_debug();
    let message = format!("function `{name}` can't be given machine code: {error}");
    // SAFETY: the caller vouches for the context.
    unsafe { Context::fail(context, Error::new(ErrorKind::Limit, message)) }
}

/// Gives a function its bytecode and its `native_entry`.
///
/// # Safety
///
/// As for `refuse`, and the function is the context's.
#[cold]
unsafe fn link(context: *mut Context, function: &Function) -> Status {
    // SAFETY: the caller vouches for both, and nothing else refers into the context meanwhile.
    unsafe {
        if engine::entry(context, function, program::link).is_none() {
            return Status::Failed;
        }
        let entry = match (*context).templates.interpreter {
            Some(interpreter) => Ok(interpreter.prologue),
            None => writing(&mut *context, |state| {
                let (library, subroutines) = (parts(state).0, &mut state.templates.subroutines);
                subroutines.translate(library, &mut state.jit, function)
            }),
        };
        match entry {
            Ok(entry) => (function.native_entry).set(core::ptr::with_exposed_provenance(entry)),
            Err(error) => return refuse(context, function, &error),
        }
    }
    Status::Done
}

/// # Safety
///
/// Only `Routines::uncompiled` calls it, for a guest call from a published frame.
unsafe extern "C" fn on_unlinked(context: *mut Context) -> Status {
    // SAFETY: the routine has saved the registers of the call, and will load them again.
    unsafe {
        let [_, callee, _] = parts(&*context).0.registers.passed;
        let callee = (*context).jit.passage.registers[callee.index()];
        let function = &*<*const Function>::from_bits(callee);
        let status = link(context, function);
        (*context).jit.passage.target = function.native_entry.get().addr();
        status
    }
}

/// # Safety
///
/// A template calls it from a published frame, with a `Fault` as the first argument.
unsafe extern "C" fn on_trap(context: *mut Context) -> Status {
    // SAFETY: the caller's promise.
    unsafe { Context::raise(context, Fault((*context).arguments[0] as u32)) }
}

/// The innermost function, and the index of the instruction that it is running.
///
/// # Safety
///
/// A template of `context` has published its frame.
unsafe fn innermost<'a>(context: *const Context) -> (&'a Function, u32) {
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
/// The counting template calls it.
pub unsafe extern "C" fn on_hot_block(context: *mut Context) -> Status {
    // SAFETY: the template has published its frame, and waits.
    unsafe {
        let (function, index) = innermost(context);
        writing(&mut *context, |state| inline::copy(state, function, index));
    }
    Status::Done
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
