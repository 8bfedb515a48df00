//! What the macro derives from a table, and the engines rely on.

bitflags::bitflags! {
    /// What an opcode can do, derived from its semantics.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Properties: u32 {
        /// The next instruction can run after it, be it after a call.
        const FALLS_THROUGH = 1;
        /// It can jump.
        const JUMPS = 1 << 1;
        /// It can return.
        const RETURNS = 1 << 2;
        /// It can call a guest function.
        const CALLS = 1 << 3;
        /// It can trap or fail.
        const TRAPS = 1 << 4;
        /// It can call the host, or touches a host field.
        const USES_HOST = 1 << 5;
        /// It can call a host function that collects or re-enters.
        const SAFEPOINT = 1 << 6;
        /// It reads a local.
        const READS_LOCAL = 1 << 7;
        /// It writes a local.
        const WRITES_LOCAL = 1 << 8;
        /// It takes the address of a local.
        const ADDRESSES_LOCAL = 1 << 9;
        /// It reaches the bounds-checked memory.
        const USES_MEMORY = 1 << 10;
        /// It reads the environment word.
        const READS_ENV = 1 << 11;
        /// It can rewrite itself.
        const QUICKENS = 1 << 12;
        /// Its two inputs can be swapped.
        const COMMUTES = 1 << 13;
        /// Its one output is a comparison's result, as it is or boxed.
        const COMPARES = 1 << 14;
        /// Its semantics hold `unsafe`, so they may rest on more than the verifier checks.
        const UNSAFE = 1 << 15;
        /// It can replace the running call with another.
        const TAIL_CALLS = 1 << 16;
        /// It can stop its engine, and go on once a callee, a fiber or the host has answered.
        const AWAITS = 1 << 17;
        /// It sends any number of values, which the receiver adapts.
        const SENDS_ANY = 1 << 18;
        /// What it receives beyond its outputs stays for a later instruction.
        const KEEPS_EXTRAS = 1 << 19;
        /// It reads the arguments that its function got beyond its parameters.
        const READS_VARARGS = 1 << 20;
        /// It can do more with its windows than hand them to a callee or a caller.
        const OPENS_WINDOW = 1 << 21;
        /// It can clone or drop a value that owns.
        const OWNS = 1 << 22;
        /// It runs code of the table's user even if no value owns anything, in a table where some can.
        const MAY_PANIC = 1 << 23;
        /// Machine code leaves some of its paths to its Rust body.
        const FALLS_BACK = 1 << 24;
        /// It has a `handler` immediate.
        const PROTECTED = 1 << 25;
        /// It can throw.
        const THROWS = 1 << 26;
        /// It can call a host function that suspends.
        const WAITS = 1 << 27;
        /// It can make a fiber.
        const SPAWNS = 1 << 28;
        /// It resumes a fiber, or asks about one.
        const TAKES_FIBER = 1 << 29;
        /// It can suspend the running fiber.
        const SUSPENDS = 1 << 30;
        /// It has one cell, which the table's facts call a cache.
        const HAS_CACHE = 1 << 31;
    }
}

bitflags::bitflags! {
    /// What a host function may do to the running guest.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// Walks the roots.
        const COLLECTS = 1;
        /// Calls back into the guest, which may do anything.
        const REENTERS = 2;
        /// Grows a memory.
        const MOVES_MEMORY = 4;
        /// Makes the guest's call wait.
        const SUSPENDS = 8;
    }
}

/// Where the top of the operand stack is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tos {
    /// In memory.
    Vtos,
    /// Cached: 32 bits or narrower.
    Itos,
    /// Cached: a 64-bit integer.
    Ltos,
    /// Cached: an `f32`.
    Ftos,
    /// Cached: an `f64`.
    Dtos,
    /// Cached: any other word.
    Atos,
}

/// The bit that is set in the tag of each variant that owns, and in no other.
pub const OWNING_TAG: u64 = 0x80;
