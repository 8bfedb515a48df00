//! The engines that keep a real operand stack and run `link::bytecode`: `switch` and `token`.
//!
//! Generated code runs narrow instructions. At a reserved byte it leaves, and `interpret` here
//! does what the byte says and goes back in.

mod cpu;
mod site;
mod switch;
mod token;

use alloc::boxed::Box;
use core::any::Any;

pub use cpu::{Cpu, Next, Outlined};
pub use switch::{Arms, switch};
pub use token::{Threaded, TokenHandler, token, token_handler, token_leave};

use super::frames::{self, Link, Linked};
use super::observe;
use crate::link::bytecode::{self, Bytecode};
use crate::link::{Header, read};
use crate::runtime::{Context, Fault, Function, Status};

/// Runs instructions from an empty cache, until one is not narrow or the run is over.
pub type Loop = unsafe fn(&mut Cpu) -> Next;

fn link<const LONGEST_RUN: u32>(context: &mut Context, function: &Function) -> Option<Linked> {
    let code = Box::new(bytecode::encode(context, function, LONGEST_RUN)?);
    Some(Linked {
        entry: code.bytes.entry(),
        size: code.bytes.size(),
        code,
    })
}

/// The link pass of the engine that runs in `context`.
fn link_for(context: &Context) -> Link {
    match context.config.engine {
        crate::Engine::Token => link::<{ frames::LONGEST_RUN }>,
        _ => link::<{ u32::MAX }>,
    }
}

/// The `Run` of both engines.
pub unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the promises of `Run`.
    unsafe {
        frames::run(
            context,
            (function, slots, env),
            link_for(&*context),
            |entry| {
                let sp = begin(context, function, entry, slots);
                interpret(Cpu::new(context, entry, sp, slots))
            },
        )
    }
}

/// Gives a new frame's locals their defaults, and returns its first operand's slot.
#[inline(always)]
unsafe fn begin(
    context: *mut Context,
    function: &Function,
    entry: *const u8,
    slots: *mut u64,
) -> *mut u64 {
    // SAFETY: `frames::push` found room for the frame, and this engine linked the function.
    unsafe {
        let header = Header::before(entry);
        if header.locals > header.params {
            let code: &dyn Any = &**function.interpreted.get().unwrap_unchecked();
            let defaults = &(*core::ptr::from_ref(code).cast::<Bytecode>()).defaults;
            slots
                .add(header.params as usize)
                .copy_from_nonoverlapping(defaults.as_ptr(), defaults.len());
        }
        (*context).interpreter.memory_base = frames::cache_memory(context, function);
        slots.add(header.locals as usize + 1)
    }
}

/// Starts a call from a published frame, and gives the callee's entry, or null if it failed.
#[inline(never)]
unsafe fn call(context: *mut Context, callee: &Function, slots: *mut u64, env: u64) -> *const u8 {
    // SAFETY: the body checked the signature, and the arguments are at `slots`.
    unsafe {
        let Some(entry) = frames::entry(context, callee, link_for(&*context)) else {
            return core::ptr::null();
        };
        if !frames::push(context, callee, entry, slots, env) {
            let _failed = Context::raise(context, Fault::STACK_OVERFLOW);
            return core::ptr::null();
        }
        begin(context, callee, entry, slots);
        entry
    }
}

unsafe fn interpret(mut cpu: Cpu) -> Status {
    // SAFETY: `cpu` stands at the start of verified code, and each step keeps it at an instruction.
    unsafe {
        let interpreters = (*cpu.context).generated.interpreters;
        let narrow = match (*cpu.context).config.engine {
            crate::Engine::Token => interpreters.token,
            _ => interpreters.switch,
        };
        let narrow = narrow.expect("the Vm checked that its engine was generated");
        loop {
            let mut next = narrow(&mut cpu);
            while next.is_running() && cpu.opcode() >= bytecode::RESERVED {
                next = reserved(&mut cpu);
            }
            match next {
                Next::DONE => return Status::Done,
                Next::FAILED => return Status::Failed,
                _ => {}
            }
        }
    }
}

/// Runs the reserved instruction at `cpu`, whose cache is empty and stays so.
#[inline(always)]
unsafe fn reserved(cpu: &mut Cpu) -> Next {
    // SAFETY: `bytecode::encode` wrote each field that is read here.
    unsafe {
        let (byte, fields, context) = (cpu.opcode(), cpu.ip.add(1), cpu.context);
        match byte {
            bytecode::WIDE => {
                let wide = (*context).generated.interpreters.wide;
                let handler = wide[read::<u16>(fields) as usize];
                return handler.expect("an opcode that can be wide has a handler")(cpu);
            }
            bytecode::EDGE => {
                let [keep, drop] = read::<[u32; 2]>(fields).map(|count| count as usize);
                let kept = cpu.sp.sub(keep);
                frames::move_down(kept, kept.sub(drop), keep);
                cpu.sp = cpu.sp.sub(drop);
                cpu.ip = fields.add(12).offset(read::<i32>(fields.add(8)) as isize);
            }
            bytecode::FUEL => {
                cpu.ip = fields.add(4);
                if !frames::charge(&mut (*context).fuel, read(fields)) {
                    return trap(context, cpu.ip, Fault::OUT_OF_FUEL);
                }
            }
            bytecode::POLL => {
                cpu.ip = fields;
                if frames::is_interrupted(context) {
                    return trap(context, cpu.ip, Fault::INTERRUPTED);
                }
            }
            bytecode::PROBE => {
                cpu.ip = fields.add(4);
                (*(*context).frame).position = cpu.ip;
                observe::bytecode_dispatch(&mut *context, cpu.opcode());
                if observe::instruction(context, read(fields)) == Status::Failed {
                    return Next::FAILED;
                }
            }
            _ => cpu.ip = fields,
        }
        Next::EMPTY
    }
}

#[cold]
#[inline(never)]
unsafe fn trap(context: *mut Context, position: *const u8, fault: Fault) -> Next {
    // SAFETY: the frame is running, and its operands are in their slots.
    unsafe {
        (*(*context).frame).position = position;
        let _failed = Context::raise(context, fault);
    }
    Next::FAILED
}

/// Tells the other engines what the instruction that ends at `position` has become.
#[cold]
#[inline(never)]
unsafe fn record_quickening(context: *mut Context, position: *const u8, opcode: u16) {
    // SAFETY: the innermost frame is this engine's.
    let function = unsafe { &*(*(*context).frame).function };
    let linked = function
        .interpreted
        .get()
        .expect("a running function is linked");
    let instruction = &function.code().instructions[linked.instruction_at(position) as usize];
    if let Some(word) = function.current_opcode(instruction) {
        word.set(opcode.into());
    }
}
