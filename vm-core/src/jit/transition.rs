//! Control passing between Rust and compiled code, in both directions.

use core::cell::Cell;

use super::backend::Convention;
use super::installed::{Installed, Stop};
use super::primitive::Width;
use super::{CompileError, Limits, compile};
use crate::Word;
use crate::os::catch_faults;
use crate::runtime::{Context, Error, ErrorKind, Fault, Frame, Function, HostThunk, Status};

/// What `Gateway` says the routines read and write.
pub struct Passage {
    pub registers: [u64; 64],
    pub target: usize,
}

impl Default for Passage {
    fn default() -> Self {
        Self {
            registers: [0; 64],
            target: 0,
        }
    }
}

thread_local! {
    /// The context whose compiled code this thread entered last and has not left.
    static RUNNING: Cell<*const Context> = const { Cell::new(core::ptr::null()) };
}

/// # Safety
///
/// `context` is live for `'a`, and has compiled something.
#[inline]
unsafe fn installed<'a>(context: *const Context) -> &'a Installed {
    // SAFETY: the caller vouches for both.
    unsafe { (*context).jit.code.as_ref().unwrap_unchecked() }
}

/// Each parameter that travels in a register: its slot, its register's index, and its width.
#[inline]
fn register_params(
    convention: &Convention,
    function: &Function,
) -> impl Iterator<Item = (usize, usize, Width)> {
    let widths = function
        .signature()
        .params()
        .iter()
        .map(|ty| Width::of(*ty));
    let registers = convention
        .argument_registers(widths.clone())
        .zip(widths)
        .enumerate();
    registers.filter_map(|(slot, (reg, width))| Some((slot, reg?.index(), width)))
}

/// The index and the width of the register that holds a function's only result.
#[inline]
fn register_result(convention: &Convention, function: &Function) -> Option<(usize, Width)> {
    let [ty] = *function.signature().results() else {
        return None;
    };
    let width = Width::of(ty);
    Some((
        convention.results[usize::from(width.is_float())].index(),
        width,
    ))
}

/// A `Run`: compiles `function` if need be, and runs it.
///
/// # Safety
///
/// `context` is running and is the function's, and `slots` holds its arguments.
pub unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the caller vouches for the context and the arguments.
    unsafe {
        if !function.compiled.is_compiled()
            && let Some(status) = compile_or_interpret(context, function, slots, env)
        {
            return status;
        }
        let convention = installed(context).backend.convention();
        load_arguments(context, convention, function, slots, env);
        execute(context, function, function.native_entry.get().addr(), slots)
    }
}

/// # Safety
///
/// As for `run`.
#[inline]
unsafe fn load_arguments(
    context: *mut Context,
    convention: &Convention,
    function: &Function,
    slots: *mut u64,
    env: u64,
) {
    // SAFETY: the caller vouches for the context and the arguments.
    unsafe {
        let registers = &mut (*context).jit.passage.registers;
        for (slot, register, width) in register_params(convention, function) {
            registers[register] = slots.add(slot).read() & width.mask();
        }
        registers[convention.env.index()] = env;
    }
}

/// Gives `None` if the function is now compiled, and otherwise how the call ended.
///
/// # Safety
///
/// As for `run`.
#[cold]
unsafe fn compile_or_interpret(
    context: *mut Context,
    function: &Function,
    slots: *mut u64,
    env: u64,
) -> Option<Status> {
    // SAFETY: the caller vouches for the context and the arguments.
    unsafe {
        let CompileError::CodeMemory(error) = compile(context, function).err()? else {
            return Some(Status::Failed);
        };
        function.heat.set(i32::MAX);
        Some(interpret(context, function, slots, env).unwrap_or_else(|| {
            let message = format!(
                "function `{}` can't be compiled: {error}",
                function.name().escape_debug()
            );
            Context::fail(context, Error::new(ErrorKind::Limit, message))
        }))
    }
}

/// Runs `function` in the Vm's interpreter, if it has one.
///
/// # Safety
///
/// As for `run`.
unsafe fn interpret(
    context: *mut Context,
    function: &Function,
    slots: *mut u64,
    env: u64,
) -> Option<Status> {
    // SAFETY: the caller vouches for the context and the arguments.
    unsafe {
        let interpreter = (*context).jit.interpreter?;
        Some(if (*context).has_native_room(slots) {
            interpreter(context, function, slots, env)
        } else {
            Context::raise(context, Fault::STACK_OVERFLOW)
        })
    }
}

/// Runs the rest of a call in compiled code, from the loop head at `instruction`, whose fuel has
/// not been charged.
///
/// # Safety
///
/// `context` is running, the function is its own and compiled, its locals and operands are in
/// `slots`, and the interpreter has popped its record.
pub unsafe fn enter_loop(
    context: *mut Context,
    function: &Function,
    instruction: u32,
    slots: *mut u64,
    env: u64,
) -> Status {
    let offset = function
        .compiled
        .loop_entry(instruction)
        .expect("every loop head has an entry");
    // SAFETY: the caller vouches for the context and the frame.
    unsafe {
        (*context).jit.totals.loops_entered += 1;
        slots.add(function.code().env_slot() as usize).write(env);
        execute(
            context,
            function,
            function.native_entry.get().addr() + offset,
            slots,
        )
    }
}

/// What the base register must hold in `function`.
#[inline]
unsafe fn set_base(context: *mut Context, convention: &Convention, function: &Function) {
    // SAFETY: the context is live, and so is the memory view of its function.
    unsafe {
        let has_memory = (*context).generated.spec.uses_memory;
        let base = if has_memory {
            function.memory.as_ref().base.to_bits()
        } else {
            context.to_bits()
        };
        (*context).jit.passage.registers[convention.base.index()] = base;
    }
}

/// Runs the code of `function` at `target` under a new record.
///
/// # Safety
///
/// `context` is running, and the registers and slots are as `target` expects.
#[inline]
unsafe fn execute(
    context: *mut Context,
    function: &Function,
    target: usize,
    slots: *mut u64,
) -> Status {
    // SAFETY: the caller vouches for the context, whose control stack has room for a record past
    // its limit. The routine was generated for this context, and the code has been sealed.
    unsafe {
        let (caller, record) = ((*context).frame, (*context).frame.add(1));
        if record > (*context).frame_limit {
            return Context::raise(context, Fault::STACK_OVERFLOW);
        }
        let code = (*context).jit.code.as_mut().unwrap_unchecked();
        code.memory.seal();
        let (convention, limits, enter) = (
            code.backend.convention(),
            code.limits(),
            code.routines.enter,
        );
        if (*context).generated.spec.uses_memory {
            catch_faults(trap_routine_for);
        }
        let calls_left = (*context).frame_limit.offset_from_unsigned(caller);
        let native = (calls_left * convention.native_frame_bytes).wrapping_neg();
        let outer_limits = limits.replace(Limits {
            values: (*context).stack_limit,
            native,
        });
        record.write(Frame {
            function: core::ptr::null(),
            position: core::ptr::null(),
            slots,
            env: 0,
        });
        set_base(context, convention, function);
        ((*context).frame, (*context).jit.passage.target) = (record, target);
        (*context).jit.running += 1;
        let outer = RUNNING.replace(context);

        let enter: unsafe extern "C" fn(*mut u64) -> Status = core::mem::transmute(enter);
        let status = enter(slots);

        RUNNING.set(outer);
        (*context).jit.running -= 1;
        (*context).frame = caller;
        limits.write(outer_limits);
        if let (Status::Done, Some((register, width))) =
            (status, register_result(convention, function))
        {
            slots.write((*context).jit.passage.registers[register] & width.mask());
        }
        status
    }
}

/// The trap routine, if a fault at `address` is a guest's access past its memory.
fn trap_routine_for(address: usize) -> Option<usize> {
    // SAFETY: the context is this thread's and is running. Its tables are read only if the fault
    // is in machine code, which is not changing them.
    let code = unsafe { installed(RUNNING.get().as_ref()?) };
    let stop = code
        .memory
        .region()
        .contains(&address)
        .then(|| code.stop_at(address + 1))??;
    stop.call.is_none().then_some(code.routines.trap)
}

/// # Safety
///
/// Compiled code of `context` has just left through a routine.
unsafe fn innermost_stop<'a>(context: *const Context) -> Stop<'a> {
    // SAFETY: the routine published the address of its return address.
    unsafe {
        let address = (*(*context).frame).position.cast::<usize>().read();
        installed(context)
            .stop_at(address)
            .expect("compiled code stops only at its sites")
    }
}

/// # Safety
///
/// Only `Routines::trap` calls it.
pub unsafe extern "C" fn on_trap(context: *mut Context) -> Status {
    // SAFETY: the routine has published the frame.
    unsafe {
        let fault = innermost_stop(context).call.and_then(|call| call.fault);
        counting_depth(context, || {
            Context::raise(context, fault.unwrap_or(Fault::OUT_OF_BOUNDS))
        })
    }
}

/// Compiles or interprets the function that compiled code is calling.
///
/// # Safety
///
/// Only `Routines::uncompiled` calls it.
pub unsafe extern "C" fn on_uncompiled(context: *mut Context) -> Status {
    // SAFETY: the routine has published the frame and saved the registers of a guest call, whose
    // arguments' slots are in the caller's frame.
    unsafe {
        let (convention, done) = (
            installed(context).backend.convention(),
            installed(context).routines.done,
        );
        let registers = &(*context).jit.passage.registers;
        let awaited = innermost_stop(context)
            .call
            .and_then(|call| call.awaited.as_ref());
        let function = awaited.unwrap_or_else(|| {
            &*<*const Function>::from_bits(registers[convention.callee.index()])
        });
        let (slots, env) = ((*(*context).frame).slots, registers[convention.env.index()]);
        for (slot, register, width) in register_params(convention, function) {
            slots.add(slot).write(registers[register] & width.mask());
        }
        let interpreted = counting_depth(context, || {
            let is_cold = function.heat.get() > 0 && !function.compiled.is_compiled();
            let status = if is_cold {
                interpret(context, function, slots, env)
            } else {
                None
            };
            status.or_else(|| compile_or_interpret(context, function, slots, env))
        });
        set_base(context, convention, function);
        if interpreted.is_none() {
            load_arguments(context, convention, function, slots, env);
        } else if let Some((register, width)) = register_result(convention, function) {
            (*context).jit.passage.registers[register] = slots.read() & width.mask();
        }
        (*context).jit.passage.target =
            interpreted.map_or(function.native_entry.get().addr(), |_| done);
        interpreted.unwrap_or(Status::Done)
    }
}

/// Calls the Rust function in `Passage::target`.
///
/// # Safety
///
/// Only `Routines::leave` calls it, for code that has put a `HostThunk` there.
pub unsafe extern "C" fn call_counting_depth(context: *mut Context) -> Status {
    // SAFETY: the caller vouches for the target, and the routine has published the frame.
    unsafe {
        let thunk: HostThunk = core::mem::transmute((*context).jit.passage.target);
        counting_depth(context, || thunk(context))
    }
}

/// Runs `work` with the call-depth limit lowered by the calls that share the innermost record.
///
/// # Safety
///
/// Compiled code of `context` has just left through a routine.
unsafe fn counting_depth<R>(context: *mut Context, work: impl FnOnce() -> R) -> R {
    // SAFETY: the routine has published the record.
    unsafe {
        let limit = (*context).frame_limit;
        if (*context).depth_limited {
            let calls = installed(context).depth(&*(*context).frame);
            (*context).frame_limit = limit.wrapping_sub(calls - 1).max((*context).frame);
        }
        let result = work();
        (*context).frame_limit = limit;
        result
    }
}
