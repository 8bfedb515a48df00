//! How one instruction changes the registers.

use super::calls::{call, trap};
use super::cpu::{Cpu, Next};
use super::site::StackSite;
use crate::engines::body::{Body, Flow, run_body};
use crate::engines::interpreter::frames::{self, cold};
use crate::engines::interpreter::{Header, read};
use crate::machine::Machine;
use crate::runtime::{Context, Function, Transfer};
use crate::spec::Properties;
use crate::word::Word;

#[allow(clippy::missing_safety_doc, reason = "each needs what the `impl` says")]
/// Every method needs `ip` to stand at an instruction of a running frame whose body is `B`, with
/// `cached` values in the cache.
impl Cpu {
    /// Runs a narrow instruction. Inlining every opcode into the loop is slow to compile, so a
    /// debug build does without.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[cfg_attr(debug_assertions, inline(never))]
    pub unsafe fn run<B: Body>(&mut self, cached: usize) -> Next {
        // SAFETY: the caller's promise.
        unsafe { self.execute::<B, false>(cached) }
    }

    /// `run`, for a table of functions.
    pub unsafe fn outlined<B: Body, const CACHED: usize>(&mut self) -> Next {
        // SAFETY: the caller's promise.
        unsafe { self.run::<B>(CACHED) }
    }

    /// Runs a wide instruction, from and to an empty cache.
    pub unsafe fn wide<B: Body>(&mut self) -> Next {
        // SAFETY: the caller's promise.
        unsafe {
            let next = self.execute::<B, true>(0);
            next.cached().map_or(next, |cached| self.leave(cached))
        }
    }

    #[inline(always)]
    unsafe fn execute<B: Body, const WIDE: bool>(&mut self, cached: usize) -> Next {
        // SAFETY: the caller's promise, and the body does only what its `SPEC` says.
        unsafe {
            let mut site = StackSite::<B, WIDE>::new(*self, cached);
            let flow = run_body::<B>(&mut site);
            let end = site.end();
            *self = site.cpu;
            let context = self.context;
            let distance = match flow {
                Flow::Next => {
                    let cached = site.cached_after();
                    (self.ip, self.sp) = (end, site.top_after().sub(cached));
                    return Next(cached);
                }
                Flow::Jump(immediate) => site.field(immediate) as i32,
                Flow::JumpTable { immediate, index } => {
                    let table = end.offset(site.field(immediate) as i32 as isize);
                    let entry = index.min(read::<u32>(table) - 1) as usize;
                    read::<i32>(table.add(4 + 4 * entry))
                }
                Flow::Call { callee, env } => {
                    (*(*context).frame).position = end;
                    self.slots = site.window_start();
                    self.ip = call(context, Function::at(callee), self.slots, env);
                    if self.ip.is_null() {
                        cold();
                        return Next::FAILED;
                    }
                    self.sp = self.slots.add(Header::before(self.ip).locals as usize + 1);
                    return Next::EMPTY;
                }
                Flow::TailCall { callee, env } if const { B::SPEC.can(Properties::TAIL_CALLS) } => {
                    (*(*context).frame).position = end;
                    let _failed = Context::transfer(
                        context,
                        Transfer::TailCall,
                        true,
                        0,
                        callee.to_bits(),
                        env,
                    );
                    return Next::FAILED;
                }
                Flow::Return => {
                    self.sp = self.slots.add(site.place_results());
                    let Some(caller) = frames::pop(context) else {
                        return Next::DONE;
                    };
                    (self.ip, self.slots) = ((*caller).position, (*caller).slots);
                    if const { <B::Machine>::SPEC.uses_memory } {
                        (*context).memory_base = frames::cache_memory(context, (*caller).function);
                    }
                    return Next::EMPTY;
                }
                Flow::Trap(fault) => {
                    self.write_back(site.cached);
                    trap(context, end, fault);
                    return Next::FAILED;
                }
                Flow::Failed | Flow::TailCall { .. } | Flow::Deferred => return Next::FAILED,
            };
            self.write_back(site.cached_on_jump());
            (self.ip, self.sp) = (end.offset(distance as isize), site.top_on_jump());
            Next::EMPTY
        }
    }
}
