//! The registers of a stack engine, and how one instruction changes them.
//!
//! ```text
//! slots ->  | locals | env | operands ... |        cache: up to `tos-depth` more operands,
//!                                         ^ sp            deepest first
//! ```
//!
//! How many values are cached is no register: it is known from the handler that is running.
//! Every method takes it as `cached`, which is a constant once the method is inlined.

use super::site::StackSite;
use crate::engine::frames::{self, cold};
use crate::engine::site::run_body;
use crate::engine::{Body, Flow};
use crate::link::{Header, read};
use crate::machine::Machine;
use crate::runtime::Context;

/// How many values an instruction left cached, or why the run is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Next(pub(super) usize);

impl Next {
    pub(super) const EMPTY: Self = Self(0);
    /// Generated code has stopped with an empty cache, and can be entered again.
    pub(super) const LEFT: Self = Self(3);
    pub(super) const DONE: Self = Self(4);
    pub(super) const FAILED: Self = Self(5);

    pub(super) fn is_running(self) -> bool {
        self.0 <= Self::LEFT.0
    }

    /// The number of cached values, if the next instruction is to run.
    #[inline(always)]
    pub fn cached(self) -> Option<usize> {
        if self.0 < Self::LEFT.0 {
            Some(self.0)
        } else {
            None
        }
    }
}

/// A handler that is not inlined into a loop.
pub type Outlined = unsafe fn(&mut Cpu) -> Next;

#[derive(Clone, Copy)]
pub struct Cpu {
    pub(super) ip: *const u8,
    pub(super) sp: *mut u64,
    pub(super) slots: *mut u64,
    pub(super) first: u64,
    pub(super) second: u64,
    pub(super) context: *mut Context,
}

#[allow(clippy::missing_safety_doc, reason = "each needs what the `impl` says")]
/// Every unsafe method needs `ip` to stand at an instruction of a running frame, with `cached`
/// values in the cache. Those that take a `Body` need it to be that instruction's.
impl Cpu {
    pub(super) fn new(context: *mut Context, ip: *const u8, sp: *mut u64, slots: *mut u64) -> Self {
        Self {
            ip,
            sp,
            slots,
            first: 0,
            second: 0,
            context,
        }
    }

    #[inline(always)]
    pub unsafe fn opcode(&self) -> u8 {
        // SAFETY: code never runs past its end.
        unsafe { *self.ip }
    }

    /// `opcode`, as a value that the compiler can't relate to any earlier one.
    #[inline(always)]
    pub unsafe fn reread_opcode(&self) -> u8 {
        // SAFETY: code never runs past its end.
        unsafe { self.ip.read_volatile() }
    }

    /// Runs a narrow instruction. Without optimisation, inlining would give a loop a frame that
    /// has room for every opcode at once.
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

    /// Empties the cache and leaves generated code.
    #[inline(always)]
    pub unsafe fn leave(&mut self, cached: usize) -> Next {
        // SAFETY: the caller's promise.
        unsafe { self.spill(cached, cached) };
        Next::LEFT
    }

    /// `leave`, for a table of functions.
    pub unsafe fn outlined_leave<const CACHED: usize>(&mut self) -> Next {
        // SAFETY: the caller's promise.
        unsafe { self.leave(CACHED) }
    }

    /// Copies the deepest `count` cached values to their slots, and keeps them cached.
    #[inline(always)]
    pub(super) unsafe fn write_back(&self, count: usize) {
        // SAFETY: the frame has a slot for each operand.
        unsafe {
            if count > 0 {
                *self.sp = self.first;
            }
            if count > 1 {
                *self.sp.add(1) = self.second;
            }
        }
    }

    /// Moves the deepest `count` cached values to their slots.
    #[inline(always)]
    pub(super) unsafe fn spill(&mut self, cached: usize, count: usize) {
        // SAFETY: as in `write_back`.
        unsafe {
            self.write_back(count);
            self.sp = self.sp.add(count);
        }
        if count == 1 && cached == 2 {
            self.first = self.second;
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
                    self.ip = super::call(context, &*callee.0, self.slots, env);
                    if self.ip.is_null() {
                        cold();
                        return Next::FAILED;
                    }
                    self.sp = self.slots.add(Header::before(self.ip).locals as usize + 1);
                    return Next::EMPTY;
                }
                Flow::Return => {
                    self.sp = self.slots.add(site.place_results());
                    let Some(caller) = frames::pop(context) else {
                        return Next::DONE;
                    };
                    (self.ip, self.slots) = ((*caller).position, (*caller).slots);
                    if const { <B::Machine>::SPEC.uses_memory } {
                        (*context).interpreter.memory_base =
                            frames::cache_memory(context, (*caller).function);
                    }
                    return Next::EMPTY;
                }
                Flow::Trap(fault) => {
                    self.write_back(site.cached);
                    super::trap(context, end, fault);
                    return Next::FAILED;
                }
                Flow::Failed => return Next::FAILED,
            };
            self.write_back(site.cached_on_jump());
            (self.ip, self.sp) = (end.offset(distance as isize), site.top_on_jump());
            Next::EMPTY
        }
    }
}
