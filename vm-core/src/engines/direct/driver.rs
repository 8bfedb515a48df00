//! Starts calls, links what control reaches, and takes handlers back when the native stack has grown.

use alloc::boxed::Box;
use core::any::Any;

use super::catalogue::Direct;
use super::format::resumes_in_place;
use super::link::ThreadedCode;
use super::linker::Linker;
use super::registers::{Cache, Exit, Registers};
use crate::engines::interpreter::frames::{self, Linked};
use crate::engines::interpreter::lasting_properties;
use crate::runtime::{Call, Context, Function, Position, Resume, SaveArea, Status};

/// `Context::interpreter`.
#[repr(C)]
pub struct State {
    linker: Linker,
    handlers: &'static Direct,
    /// The most handlers between two looks at the native stack.
    longest_run: u32,
}

impl State {
    pub fn new(handlers: &'static Direct, longest_run: u32) -> Self {
        Self {
            linker: Linker {
                function: link,
                landing,
            },
            handlers,
            longest_run,
        }
    }
}

fn link_region(
    context: &mut Context,
    code: &ThreadedCode,
    function: &Function,
    instruction: Option<u32>,
) -> Option<(*const u8, usize)> {
    // SAFETY: only this engine links with this, and its state never changes.
    let state = unsafe { &*context.interpreter.get::<State>() };
    let catalogue = state.handlers.catalogue(context.generated.spec);
    code.link(context, catalogue, state.longest_run, function, instruction)
}

fn link(context: &mut Context, function: &Function) -> Option<Linked> {
    let code = Box::new(ThreadedCode::default());
    let (entry, size) = link_region(context, &code, function, None)?;
    Some(Linked { code, entry, size })
}

/// `Linker::landing`.
#[inline(never)]
unsafe fn landing(context: *mut Context, instruction: u32) -> Option<*const u8> {
    // SAFETY: the innermost frame is this engine's, and nothing else refers to the context.
    unsafe {
        let function = &*(*(*context).frame).function;
        let code: &dyn Any = &**function
            .interpreted
            .get()
            .expect("a running function is linked");
        let code: &ThreadedCode = code.downcast_ref().expect("this engine linked it");
        code.landing(instruction).or_else(|| {
            let Some((_, size)) = link_region(&mut *context, code, function, Some(instruction))
            else {
                // A jump does not publish its frame. At the entry it shows no operands.
                (*(*context).frame).position = function.interpreter_entry.get();
                return frames::too_large(context);
            };
            (*context).counters.interpreter_bytes += size as u64;
            code.landing(instruction)
        })
    }
}

/// The `Run` of `direct`.
pub unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the promises of `Run`.
    unsafe {
        frames::run(context, (function, slots, env), link, |entry| {
            interpret(entry, Registers::entering(context, function, slots))
        })
    }
}

/// `Operations::resume`.
#[inline]
pub unsafe fn resume(context: *mut Context, call: &Call, how: Resume) -> Option<Status> {
    // SAFETY: the promises of `resume`.
    unsafe {
        let (function, ops) = (call.function(), (*context).spec().ops);
        let mut registers = Registers::entering(context, function, call.slots);
        if let (Position::Interpreted(position), Resume::Next) = (call.position, how) {
            if resumes_in_place(lasting_properties(ops, call.op())) {
                registers.cache = Cache::of_slot(call.operands().add(call.floor() as usize));
                return Some(frames::resume(context, call, position, || {
                    interpret(position, registers)
                }));
            }
            call.materialize(call.floor());
        }
        let Some(entry) = frames::entry(context, function, link) else {
            return Some(Status::Failed);
        };
        Some(frames::resume(context, call, entry, || {
            landing(context, how.instruction(call))
                .map_or(Status::Failed, |ip| interpret(ip, registers))
        }))
    }
}

#[inline(always)]
unsafe fn interpret(mut ip: *const u8, mut registers: Registers) -> Status {
    loop {
        // SAFETY: `ip` is a function's entry, or where a handler parked the registers.
        unsafe {
            match registers.dispatch(ip) {
                Exit::Done => return Status::Done,
                Exit::Failed if !(*registers.context).is_deferring() => return Status::Failed,
                Exit::Failed => match catch(registers.context) {
                    Some(handler) => (ip, registers) = handler,
                    None => return Status::Failed,
                },
                Exit::Parked => {
                    (ip, registers) = *SaveArea::parked(&raw mut (*registers.context).save_area)
                }
            }
        }
    }
}

/// Where the handler of what a row has thrown starts, if this run of the engine has it.
#[inline(never)]
unsafe fn catch(context: *mut Context) -> Option<(*const u8, Registers)> {
    // SAFETY: the row has published its frame, and the records above `entry_frame` are this run's.
    unsafe {
        let catcher = Context::catch_in_place(context, (*context).entry_frame)?;
        (*context).frame = catcher.record;
        let catch = catcher.stop.catch.as_ref()?;
        if catch.landing.get() == 0 {
            catch
                .landing
                .set(landing(context, catch.target)?.expose_provenance());
        }
        let registers = Registers::entering(context, catcher.stop.function, catcher.slots);
        Some((
            core::ptr::with_exposed_provenance(catch.landing.get()),
            registers,
        ))
    }
}
