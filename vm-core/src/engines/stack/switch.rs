//! `switch`: a loop around a `match` on the opcode.

use super::cpu::{Cpu, Next};
use crate::machine::Machine;

/// A machine's `match`, or whichever form of it the table asks for.
pub trait Arms {
    type Machine: Machine;

    /// Runs the instruction at `cpu`, and its successor if that was predicted.
    ///
    /// # Safety
    ///
    /// As for `Cpu::run`.
    unsafe fn step<const CACHED: usize>(cpu: &mut Cpu) -> Next;
}

/// The `Loop` of `switch`. There is a copy of the arms for each number of cached values.
///
/// # Safety
///
/// `outer` stands at an instruction of a running frame, with an empty cache.
pub unsafe fn switch<A: Arms>(outer: &mut Cpu) -> Next {
    let depth = const { <A::Machine>::SPEC.tos_depth };
    // A copy whose address is never taken can live in registers.
    let mut cpu = *outer;
    let mut next = Next::EMPTY;
    // SAFETY: each step leaves `cpu` at an instruction, and says how many values are cached.
    unsafe {
        while next.cached().is_some() {
            while next == Next(0) {
                next = A::step::<0>(&mut cpu);
            }
            while depth >= 1 && next == Next(1) {
                next = A::step::<1>(&mut cpu);
            }
            while depth >= 2 && next == Next(2) {
                next = A::step::<2>(&mut cpu);
            }
        }
    }
    *outer = cpu;
    next
}

/// Runs one arm. An optimiser inlines a closure that has one caller, whatever its size. Without one
/// it stays a call, or the loop's frame would have room for every opcode at once.
#[inline(always)]
pub fn arm(run: impl FnOnce() -> Next) -> Next {
    run()
}
