//! The state that running code reaches directly, from Rust and from machine code.

use core::ops::Range;
use core::sync::atomic::AtomicBool;

use super::call::Calls;
use super::failure::Failure;
use super::load::Loads;
use super::memory::Memories;
use super::stats::Counters;
use super::{Config, Function, InterruptHandle};
use crate::engine::Run;
use crate::machine::Generated;
use crate::program::Signatures;

/// Slots past the innermost frame that machine code may use for its temporaries. They exist
/// beyond `stack_limit`, and a call from the host starts its frame after them.
pub const SPILL_SLOTS: usize = 256;

/// The most words that a host function takes. A window counts as two: address and length.
pub const MAX_HOST_ARGUMENTS: usize = 12;

/// How a call ended. After `Failed` the context holds the error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[must_use]
pub enum Status {
    Done = 0,
    Failed = 1,
}

/// Calls a host function on `Context::arguments`, and leaves its result in the first of them.
/// It catches panics. The innermost frame must have been published.
pub type HostThunk = unsafe extern "C" fn(*mut Context) -> Status;

/// Why an engine stops the guest, small enough for a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Fault(pub u32);

impl Fault {
    pub const STACK_OVERFLOW: Self = Self(0);
    pub const OUT_OF_FUEL: Self = Self(1);
    pub const INTERRUPTED: Self = Self(2);
    pub const OUT_OF_BOUNDS: Self = Self(3);
    pub const SIGNATURE_MISMATCH: Self = Self(4);
    pub const FIRST_OF_TABLE: u32 = 5;

    /// The trap whose message is `MachineSpec::traps[index]`.
    pub const fn of_table(index: u32) -> Self {
        Self(Self::FIRST_OF_TABLE + index)
    }
}

/// Where a memory's bytes are now. The view itself never moves.
#[repr(C)]
pub struct MemoryView {
    pub base: *mut u8,
    pub len: u64,
    /// Every 33-bit offset past `len` faults, and `base` never changes.
    pub guarded: bool,
}

/// A record on the control stack: one interpreted call, or, when `function` is null, a run of
/// compiled calls that `jit::walk` unfolds.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Frame {
    pub function: *const Function,
    /// A position in the function's `InterpretedCode`. It is current in every frame but the
    /// innermost, which publishes it before a host call or a trap.
    pub position: *const u8,
    pub slots: *mut u64,
    pub env: u64,
}

/// One Vm's state. It is boxed and never moves, so machine code holds its address.
#[repr(C)]
pub struct Context {
    /// The innermost record. The one at the bottom belongs to no call. Null between calls.
    pub frame: *mut Frame,
    /// A record beyond this one would pass the call-depth limit.
    pub frame_limit: *mut Frame,
    /// A frame must end at or below this.
    pub stack_limit: *mut u64,
    /// Threaded handlers return to their trampoline when the native stack is below this.
    pub unwind_below: usize,
    /// What is left, when `metered`.
    pub fuel: i64,
    pub interrupt: *const AtomicBool,
    /// The machine's `Host`.
    pub host: *mut (),
    pub arguments: [u64; MAX_HOST_ARGUMENTS],
    pub generated: &'static Generated,
    /// Each source block subtracts its fuel on entry, and traps if too little is left.
    pub metered: bool,
    /// Each function and loop head polls `interrupt`.
    pub interruptible: bool,
    /// `frame_limit` is a limit that the embedder set, rather than the stack's capacity.
    pub depth_limited: bool,
    /// The interpreter hands hot code to the JIT.
    pub tiering: bool,
    /// The interpreter calls `Context::step` before each instruction.
    pub stepping: bool,
    /// The stack that the guest is running on.
    pub native_stack: Range<usize>,
    pub interpreter: crate::engine::State,
    #[cfg(native)]
    pub jit: crate::jit::Jit,
    #[cfg(native)]
    pub templates: crate::template::State,
    pub config: Config,
    pub counters: Counters,
    pub(super) run: Run,
    pub(super) calls: Calls,
    pub(super) failure: Option<Failure>,
    pub(super) loads: Loads,
    pub(super) signatures: Signatures,
    pub(super) memories: Memories,
    /// Why `tiered` is not tiering.
    pub(super) stays_interpreted: Option<&'static str>,
    /// Keeps `interrupt` alive.
    pub(super) interrupt_handle: Option<InterruptHandle>,
    #[cfg(not(feature = "std"))]
    pub(super) pool: super::stacks::Pool,
}

impl Context {
    /// Whether the host has a call in progress.
    #[inline]
    pub fn is_running(&self) -> bool {
        !self.frame.is_null()
    }
}
