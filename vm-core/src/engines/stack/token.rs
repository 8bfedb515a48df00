//! `token`: each handler ends in its own jump through the table of handlers.

use super::cpu::{Cpu, Next};
use crate::engines::body::Body;
use crate::engines::convention::in_registers;
use crate::engines::interpreter::frames;
use crate::runtime::{Context, SaveArea};
use crate::spec::Properties;

/// It takes the fields of a `Cpu`, so that they stay in registers.
pub type TokenHandler =
    in_registers!("Rust" fn(*const u8, *mut u64, *mut u64, u64, u64, *mut Context) -> Next);

/// A machine's handlers.
pub trait TokenTable {
    /// Whether handlers share one jump through the table rather than each having their own.
    const CENTRAL: bool;

    /// The handler of each byte, for this many cached values.
    fn handlers(cached: usize) -> &'static [TokenHandler; 256];
}

/// The `Loop` of `token`.
///
/// # Safety
///
/// `cpu` stands at an instruction of a running frame, with an empty cache.
pub unsafe fn token<T: TokenTable>(cpu: &mut Cpu) -> Next {
    // SAFETY: the caller's promise. A handler that returns `LEFT` has parked the registers.
    unsafe {
        let next = dispatch::<T>(*cpu, 0);
        if next == Next::LEFT {
            *cpu = SaveArea::parked::<Cpu>(&raw mut (*cpu.context).save_area).read();
        }
        next
    }
}

#[inline(always)]
unsafe fn dispatch<T: TokenTable>(cpu: Cpu, cached: usize) -> Next {
    let Cpu {
        ip,
        sp,
        slots,
        first,
        second,
        context,
    } = cpu;
    // SAFETY: `cpu` stands at an instruction, and this is its handler.
    unsafe { T::handlers(cached)[cpu.opcode() as usize](ip, sp, slots, first, second, context) }
}

#[inline(always)]
unsafe fn park(mut cpu: Cpu, cached: usize) -> Next {
    // SAFETY: `cpu` stands at an instruction, with `cached` values cached.
    unsafe {
        let next = cpu.leave(cached);
        *SaveArea::parked(&raw mut (*cpu.context).save_area) = cpu;
        next
    }
}

/// Defines a `TokenHandler` whose body has the registers as one `Cpu`.
macro_rules! handler {
    ($(#[$meta:meta])* $vis:vis fn $name:ident[$($generics:tt)*]($cpu:pat) $body:block) => { in_registers! {
        "Rust"
        $(#[$meta])*
        ///
        /// # Safety
        ///
        /// The registers stand at an instruction of this kind, with `CACHED` values cached.
        $vis unsafe fn $name<$($generics)*>(
            ip: *const u8,
            sp: *mut u64,
            slots: *mut u64,
            first: u64,
            second: u64,
            context: *mut Context,
        ) -> Next {
            let $cpu = Cpu { ip, sp, slots, first, second, context };
            // SAFETY: the caller's promise.
            unsafe { $body }
        }
    } };
}

handler! {
    /// Runs a narrow instruction and goes on to the next.
    pub fn token_handler[T: TokenTable, B: Body, const CACHED: usize](mut cpu) {
        let next = cpu.run::<B>(CACHED);
        let Some(cached) = next.cached() else { return next };
        // The bytecode has a `PAUSE` in any long run without such an instruction.
        let transfers = const {
            B::SPEC.can(Properties::JUMPS.union(Properties::CALLS).union(Properties::RETURNS))
        };
        if transfers && frames::must_unwind(cpu.context) {
            frames::cold();
            return park(cpu, cached);
        }
        if !T::CENTRAL {
            return dispatch::<T>(cpu, cached);
        }
        let central: TokenHandler = [central::<T, 0>, central::<T, 1>, central::<T, 2>][cached];
        central(cpu.ip, cpu.sp, cpu.slots, cpu.first, cpu.second, cpu.context)
    }
}

handler! {
    /// The one jump that all handlers share, if the table asks for that.
    #[inline(never)]
    fn central[T: TokenTable, const CACHED: usize](cpu) {
        dispatch::<T>(cpu, CACHED)
    }
}

handler! {
    /// The handler of a reserved byte.
    pub fn token_leave[const CACHED: usize](cpu) {
        park(cpu, CACHED)
    }
}
