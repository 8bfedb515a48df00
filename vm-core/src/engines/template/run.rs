//! Entering templates from Rust, and giving functions and hot blocks their code.

use core::mem::{MaybeUninit, offset_of};
use std::io;
use std::time::Instant;

use vm_codegen::trampolines::TrampolineConfig;

use super::callbacks::{innermost, on_trap};
use super::inline::Sequences;
use super::interpreter::Interpreter;
use super::library::Library;
use super::program::{self, Program};
use super::registers::Activation;
use super::subroutine::Subroutines;
use super::writer::{Destination, Writer};
use crate::engines::interpreter::frames;
use crate::engines::native::{self, CodeCache, NativeCode, trampoline_config};
use crate::os::CodeMemory;
use crate::runtime::{Call, Context, Engine, Frame, Function, Resume, Status};
use crate::{Error, ErrorKind, Word};

/// `Context::compiler`.
pub struct State {
    native: &'static NativeCode,
    /// Made by the Vm's first call.
    started: Option<Started>,
}

struct Started {
    library: &'static Library,
    /// `subroutine` has none.
    interpreter: Option<&'static Interpreter>,
    cache: CodeCache,
    /// Goes on with a parked call.
    resume: usize,
    subroutines: Subroutines,
    sequences: Sequences,
}

impl State {
    pub fn new(native: &'static NativeCode) -> Self {
        Self {
            native,
            started: None,
        }
    }
}

impl Started {
    /// # Safety
    ///
    /// `context` has run on one of these engines, and nothing else borrows its state for `'a`.
    #[inline]
    unsafe fn of<'a>(context: *const Context) -> &'a mut Self {
        // SAFETY: the caller's promise.
        unsafe {
            (*(*context).compiler.get::<State>())
                .started
                .as_mut()
                .unwrap_unchecked()
        }
    }
}

/// The `Run` of all three engines.
///
/// # Safety
///
/// `context` is running and is the function's, and `slots` holds its arguments.
pub unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the caller vouches for the context and the arguments.
    unsafe {
        if !prepare(context, function) {
            return Status::Failed;
        }
        let passed = [slots.to_bits(), function.entry().to_bits(), env];
        enter(
            context,
            function.native_entry.get().addr(),
            passed,
            (*context).frame,
        )
    }
}

/// `Operations::resume`.
pub unsafe fn resume(context: *mut Context, call: &Call, how: Resume) -> Option<Status> {
    let (function, index) = (call.function(), how.instruction(call));
    // SAFETY: the promises of `resume`. These engines put no operand off.
    unsafe {
        if !prepare(context, function) {
            return Some(Status::Failed);
        }
        let (started, program, code) =
            (Started::of(context), Program::of(function), function.code());
        let target = match (started.interpreter, program.translation.get()) {
            (Some(interpreter), _) => interpreter.dispatch,
            (None, translation) => {
                let joins = &translation?.joins;
                joins[joins.binary_search_by_key(&index, |join| join.0).ok()?].1
            }
        };
        let sp = call
            .operands()
            .add(code.stacks.height(code.instructions[index as usize].stack) as usize);
        let caller = (*context).frame;
        frames::push_parked(context, call, program.address_of(index));
        Some(enter(
            context,
            started.resume,
            [sp.to_bits(), target as u64, 0],
            caller,
        ))
    }
}

/// `Operations::forget`.
pub unsafe fn forget(context: *mut Context, functions: &[Function]) {
    // SAFETY: the promises of `forget`.
    let Some(started) = (unsafe { &mut (*(*context).compiler.get::<State>()).started }) else {
        return;
    };
    for function in functions
        .iter()
        .filter(|function| function.interpreted.get().is_some())
    {
        let own = Program::of(function)
            .translation
            .get()
            .map(|translation| translation.code.clone());
        for code in own.into_iter().chain(started.sequences.release(function)) {
            // SAFETY: as above.
            unsafe { (*context).counters.machine_code_bytes -= code.len() as u64 };
            started.cache.memory.free(code);
        }
    }
}

/// Makes the Vm's code, and that of `function`, ready to run. Otherwise the context holds the error.
///
/// # Safety
///
/// `context` is running and is the function's.
#[inline]
unsafe fn prepare(context: *mut Context, function: &Function) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        let state = (*context).compiler.get::<State>();
        let ready = match &mut (*state).started {
            Some(started) if started.cache.memory.is_sealed() => Ok(()),
            Some(started) => started.cache.memory.seal(),
            None => start(context, (*state).native).map(|started| (*state).started = Some(started)),
        };
        if let Err(error) = ready {
            return refuse(context, function, &error) == Status::Done;
        }
        function.native_entry.get().addr() != Started::of(context).cache.trampolines.uncompiled
            || link(context, function) == Status::Done
    }
}

/// Runs the code at `target` until it returns to the record `caller`.
///
/// # Safety
///
/// The Vm's code is ready, and `target` takes these words.
#[inline]
unsafe fn enter(
    context: *mut Context,
    target: usize,
    passed: [u64; 3],
    caller: *mut Frame,
) -> Status {
    // SAFETY: the trampoline was generated for this context, and the activation outlives the call.
    unsafe {
        let Started {
            library,
            interpreter,
            ref cache,
            ..
        } = *Started::of(context);
        let trampolines = cache.trampolines;
        let mut activation = Activation {
            memory_base: 0,
            memory_len: 0,
            table: interpreter.map_or(0, |shared| shared.table.as_ptr().expose_provenance()),
            sp: 0,
            leave: trampolines.leave,
            trap: trampolines.trap,
            on_hot_block,
            record: MaybeUninit::uninit(),
            spills: MaybeUninit::uninit(),
        };
        let (activation, saved) = (&raw mut activation, &mut (*context).save_area);
        for (reg, word) in library.registers.passed.into_iter().zip(passed) {
            saved.registers[reg.index()] = word;
        }
        saved.registers[library.backend.convention().base.index()] = context.to_bits();
        saved.target = target;
        let outer_record =
            core::mem::replace(&mut saved.record, (&raw mut (*activation).record).cast());

        let status = native::enter(trampolines.enter, activation.cast());

        ((*context).frame, (*context).save_area.record) = (caller, outer_record);
        status
    }
}

/// # Safety
///
/// `context` is live, and nothing refers into it.
#[cold]
unsafe fn start(context: *mut Context, native: &'static NativeCode) -> io::Result<Started> {
    // Templates keep the records and the fuel themselves.
    let config = TrampolineConfig {
        record: offset_of!(Context, save_area.record) as i32,
        ..trampoline_config(context, on_trap, on_unlinked)
    };
    // SAFETY: the caller's promise.
    let (context, started) = (unsafe { &mut *context }, Instant::now());
    let library = Library::of(context.generated, native);
    let interpreter = match context.config.engine {
        Engine::Subroutine => None,
        engine => Some(Interpreter::of(library, engine == Engine::Inline)?),
    };
    // Templates check their accesses, so no fault needs to find the Vm.
    let memory = CodeMemory::new(core::ptr::null())?;
    let mut writer = Writer::new(library, memory.region(), false);
    writer.resume_parked()?;
    writer.plan();
    let (cache, resume) = CodeCache::new(
        context,
        native.backend,
        memory,
        &config,
        &mut writer.pipeline,
    )?;
    if let Some(shared) = interpreter {
        cache.name_for_perf(shared.code.start, shared.code.len(), "(interpreter)");
        context.counters.machine_code_bytes += shared.code.len() as u64;
    }
    context.counters.compile_time += started.elapsed();
    Ok(Started {
        library,
        interpreter,
        cache,
        resume,
        subroutines: Subroutines::default(),
        sequences: Sequences::default(),
    })
}

/// Times `work`, which may write code, and makes that executable. With `None` it could not be, and
/// the context holds the error.
///
/// # Safety
///
/// `context` has run, nothing refers into it, and its innermost frame is published.
unsafe fn writing<R>(
    context: *mut Context,
    work: impl FnOnce(&mut Context, &mut Started) -> R,
) -> Option<R> {
    // SAFETY: the caller's promise.
    unsafe {
        let (state, started) = (Started::of(context), Instant::now());
        let result = work(&mut *context, state);
        (*context).counters.compile_time += started.elapsed();
        if state.cache.memory.seal().is_err() {
            let _failed = Context::strand(context);
            return None;
        }
        Some(result)
    }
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
        if frames::entry(context, function, program::link).is_none() {
            return Status::Failed;
        }
        let entry = match Started::of(context).interpreter {
            Some(interpreter) => {
                let program = Program::of(function);
                program
                    .heads
                    .iter()
                    .for_each(|&head| program.set_handler(head, interpreter.counting));
                Some(Ok(interpreter.prologue))
            }
            None => writing(context, |context, state| {
                let mut to =
                    Destination::new(state.library, &mut state.cache, &mut context.counters);
                state.subroutines.translate(&mut to, function)
            }),
        };
        match entry {
            Some(Ok(entry)) => {
                (function.native_entry).set(core::ptr::with_exposed_provenance(entry))
            }
            Some(Err(error)) => return refuse(context, function, &error),
            None => return Status::Failed,
        }
    }
    Status::Done
}

/// # Safety
///
/// Only `Trampolines::uncompiled` calls it, for a guest call from a published frame.
unsafe extern "C" fn on_unlinked(context: *mut Context) -> Status {
    // SAFETY: the trampoline has saved the registers of the call, and will load them again.
    unsafe {
        let [_, callee, _] = Started::of(context).library.registers.passed;
        let function =
            &*<*const Function>::from_bits((*context).save_area.registers[callee.index()]);
        let status = Context::catch(context, || link(context, function));
        (*context).save_area.target = function.native_entry.get().addr();
        status
    }
}

/// # Safety
///
/// The counting template calls it.
unsafe extern "C" fn on_hot_block(context: *mut Context) -> Status {
    // SAFETY: the template has published its frame, and waits.
    unsafe {
        let (function, index) = innermost(context);
        let copy = |context: &mut Context, state: &mut Started| {
            let mut to = Destination::new(state.library, &mut state.cache, &mut context.counters);
            let interpreter = state.interpreter.expect("`inline` has one");
            state
                .sequences
                .copy(&mut to, interpreter, &context.config, function, index);
        };
        Context::catch(context, || {
            writing(context, copy).map_or(Status::Failed, |()| Status::Done)
        })
    }
}
