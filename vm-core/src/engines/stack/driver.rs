//! Enters generated code, and runs the instructions that it leaves for.

use super::calls::{begin, bytecode_of, link, trap};
use super::cpu::{Cpu, Next};
use super::state::State;
use crate::engines::interpreter::{bytecode, frames, read};
use crate::runtime::{Call, Context, Fault, Function, Resume, Status};

/// The `Run` of both engines.
pub unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the promises of `Run`.
    unsafe {
        frames::run(context, (function, slots, env), link, |entry| {
            let sp = begin(context, function, entry, slots);
            interpret(Cpu::new(context, entry, sp, slots))
        })
    }
}

/// `Operations::resume`.
pub unsafe fn resume(context: *mut Context, call: &Call, how: Resume) -> Option<Status> {
    let (function, index) = (call.function(), how.instruction(call));
    // SAFETY: the promises of `resume`. These engines put no operand off.
    unsafe {
        if frames::entry(context, function, link).is_none() {
            return Some(Status::Failed);
        }
        let (code, ip) = (function.code(), bytecode_of(function).address_of(index));
        let sp = call
            .operands()
            .add(code.stacks.height(code.instructions[index as usize].stack) as usize);
        (*context).memory_base = frames::cache_memory(context, function);
        Some(frames::resume(context, call, ip, || {
            interpret(Cpu::new(context, ip, sp, call.slots))
        }))
    }
}

unsafe fn interpret(mut cpu: Cpu) -> Status {
    // SAFETY: `cpu` stands at the start of verified code, and each step keeps it at an instruction.
    unsafe {
        let narrow = State::of(cpu.context).narrow;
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
                let wide = State::of(context).wide;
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
                State::of(context).count_dispatch(&mut *context, cpu.opcode());
                if Context::probe(context, read(fields)) == Status::Failed {
                    return Next::FAILED;
                }
            }
            _ => cpu.ip = fields,
        }
        Next::EMPTY
    }
}
