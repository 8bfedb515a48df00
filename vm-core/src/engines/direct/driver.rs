//! Starts calls, and links what control reaches.

use alloc::boxed::Box;
use core::any::Any;

use super::catalogue::Direct;
use super::format::resumes_in_place;
use super::interpret::interpret;
use super::link::ThreadedCode;
use super::linker::Linker;
use super::registers::{Cache, Registers};
use crate::engines::interpreter::frames::{self, Linked};
use crate::engines::interpreter::lasting_properties;
use crate::runtime::{Call, Context, Function, Position, Resume, Status};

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
    if context.is_outermost_run() {
        // SAFETY: beneath this are only the driver and engines, which hold no `Code` while a guest runs.
        unsafe { function.trim_kept_code() };
    }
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
