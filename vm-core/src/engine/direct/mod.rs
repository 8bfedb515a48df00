//! `direct`: code that holds the addresses of its handlers, with operands folded into it.
//!
//! A handler runs a group of steps (see `link::step`) and ends by calling the next handler, which
//! the compiler turns into a jump where it can. Where it can't, the native stack grows until a
//! handler notices and unwinds to the trampoline in `interpret`.

mod constant;
pub mod glue;
mod registers;
mod site;
mod steps;
#[cfg(native)]
pub mod tiers;

use alloc::boxed::Box;
use core::any::Any;

use once_cell::race::OnceBox;

pub use constant::{Constant, constant};
pub use registers::{Handler, Registers};
pub use steps::{Becomes, Group, MOVE_SPEC, Move, Step};

use self::registers::Exit;
use super::frames::{self, Linked};
use crate::link::fuse::Catalogue;
use crate::link::threaded::Threaded;
use crate::machine::Generated;
use crate::runtime::{Context, Fault, Function, Status};

/// A machine's handlers.
pub struct Direct {
    pub(crate) groups: &'static [Group],
    /// The opcodes whose role is `PushesConstant`.
    pub(crate) constants: &'static [(u16, Constant)],
    catalogue: OnceBox<Catalogue>,
}

impl Direct {
    /// `groups` has at least each opcode with all inputs in slots, and every form of `Move`.
    pub const fn new(groups: &'static [Group], constants: &'static [(u16, Constant)]) -> Self {
        Self {
            groups,
            constants,
            catalogue: OnceBox::new(),
        }
    }
}

/// The index of a machine's handlers, if it has this engine.
pub fn catalogue(generated: &'static Generated) -> Option<&'static Catalogue> {
    let direct = generated.interpreters.direct?;
    Some(
        direct
            .catalogue
            .get_or_init(|| Box::new(Catalogue::new(direct, generated.spec.ops.len()))),
    )
}

fn link_region(
    context: &mut Context,
    code: &Threaded,
    function: &Function,
    instruction: u32,
) -> Option<(*const u8, usize)> {
    let catalogue =
        catalogue(context.generated).expect("the Vm checked that its engine was generated");
    code.link(context, catalogue, function, instruction)
}

fn link(context: &mut Context, function: &Function) -> Option<Linked> {
    let code = Box::new(Threaded::default());
    let (entry, size) = link_region(context, &code, function, 0)?;
    Some(Linked { code, entry, size })
}

/// Where a jump to an instruction of the running function lands, after linking it if need be.
/// With `None` the context holds the error.
#[cold]
#[inline(never)]
unsafe fn landing(context: *mut Context, instruction: u32) -> Option<*const u8> {
    // SAFETY: the innermost frame is this engine's, and nothing else refers to the context.
    unsafe {
        let function = &*(*(*context).frame).function;
        let code: &dyn Any = &**function
            .interpreted
            .get()
            .expect("a running function is linked");
        let code: &Threaded = code.downcast_ref().expect("this engine linked it");
        if code.landing(instruction).is_none() {
            let Some((_, size)) = link_region(&mut *context, code, function, instruction) else {
                // A jump does not publish its frame. At the entry it shows no operands.
                (*(*context).frame).position = function.interpreter_entry.get();
                return frames::too_large(context);
            };
            (*context).counters.interpreter_bytes += size as u64;
        }
        code.landing(instruction)
    }
}

/// The `Run` of `direct` and `tiered`.
pub unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the promises of `Run`.
    unsafe {
        #[cfg(native)]
        if (*context).tiering {
            if function.compiled.is_compiled() {
                return crate::jit::run(context, function, slots, env);
            }
            if !(*context).has_native_room(slots) {
                return Context::raise(context, Fault::STACK_OVERFLOW);
            }
        }
        frames::run(context, (function, slots, env), link, |entry| {
            interpret(entry, Registers::entering(context, function, slots))
        })
    }
}

/// The trampoline.
#[inline(always)]
unsafe fn interpret(mut ip: *const u8, mut registers: Registers) -> Status {
    loop {
        // SAFETY: `ip` is a function's entry, or where a handler parked the registers.
        unsafe {
            match registers.dispatch(ip) {
                Exit::Done => return Status::Done,
                Exit::Failed => return Status::Failed,
                Exit::Parked => {
                    (ip, registers) = (*registers.context)
                        .interpreter
                        .parked_registers
                        .assume_init()
                }
            }
        }
    }
}

/// The rest of a call whose callee is not linked, or does not fit. The caller is published.
#[cold]
#[inline(never)]
unsafe fn call_slowly(callee: &Function, slots: *mut u64, env: u64, context: *mut Context) -> Exit {
    // SAFETY: the body checked the signature, and the arguments are at `slots`.
    unsafe {
        let Some(entry) = frames::entry(context, callee, link) else {
            return Exit::Failed;
        };
        if !frames::push(context, callee, entry, slots, env) {
            let _failed = Context::raise(context, Fault::STACK_OVERFLOW);
            return Exit::Failed;
        }
        Registers::entering(context, callee, slots).jump(entry)
    }
}
