//! The state that running code reaches directly, from Rust and from machine code.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::Any;
use core::ops::{ControlFlow, Range};
use core::ptr;
use core::sync::atomic::AtomicBool;

use super::config::Config;
use super::counts::{Counters, ExecutionCounts};
use super::engine_state::{EngineState, SaveArea};
use super::frame::Frame;
use super::function::Function;
use super::interrupt::InterruptHandle;
use super::loads::Loads;
use super::memory::Memories;
use super::status::Status;
use crate::program::Signatures;
use crate::spec::MachineSpec;
use crate::{Error, Machine};

/// The most words that a host function takes. A window counts as two: address and length.
pub const MAX_HOST_ARGUMENTS: usize = 12;

/// Calls a host function on `Context::arguments`, and leaves its result in the first of them.
/// It catches panics. The innermost frame must have been published.
pub type HostThunk = unsafe extern "C" fn(*mut Context) -> Status;

/// A machine's code with its type erased, so that the drivers are compiled once.
pub struct Generated {
    pub spec: &'static MachineSpec,
    /// One for each of `spec.host_functions`.
    pub host_thunks: &'static [HostThunk],
    /// The thunk of the table's `on-error` function.
    pub on_error: Option<HostThunk>,
    /// Each opcode's Rust body, for `explain`.
    pub sources: &'static [&'static str],
    pub engines: &'static dyn Engines,
}

impl Generated {
    pub fn of<M: Machine>() -> &'static Self {
        M::generated().downcast_ref().expect("the macro made it")
    }
}

/// A machine's engines.
pub trait Engines: Any + Sync {
    /// A context that runs the engine of `config`, and lacks only its host.
    fn start(
        &'static self,
        generated: &'static Generated,
        config: &Config,
    ) -> Result<Box<Context>, Error>;
}

/// All that the runtime, or one tier, can ask of a Vm's engine.
#[derive(Clone, Copy)]
pub struct Operations {
    pub run: Run,
    /// Present if the engine compiles whole functions.
    pub compiler: Option<&'static Compiler>,
    /// Present if the interpreter counts calls and iterations. It takes the innermost frame, which
    /// is complete and stands at its start or at the loop head that is given.
    pub tier_up: Option<unsafe fn(*mut Context, Option<u32>) -> TierUp>,
}

/// Runs a function on the arguments at `slots`, and leaves its results there. It checks the
/// stack, pushes its own frames, and restores `Context::frame` however it ends.
pub type Run = unsafe fn(*mut Context, &Function, slots: *mut u64, env: u64) -> Status;

/// Is given a compiled call: its function, its running instruction and its slots.
pub type VisitCompiled<'a> = &'a mut dyn FnMut(&Function, u32, *mut u64) -> ControlFlow<()>;

/// Machine code as text, in runs that each belong to one instruction or to none.
pub type Listing = Vec<(Option<u32>, String)>;

/// Each needs the context to be the function's, and its innermost frame to be published.
pub struct Compiler {
    /// Compiles a function for the host.
    pub compile: unsafe fn(*mut Context, &Function) -> Result<(), Error>,
    /// Takes a function that is compiled.
    pub disassemble: unsafe fn(*mut Context, &Function) -> Listing,
    /// Compiles the callee of compiled code and gives `None`, or else runs the call.
    pub call_uncompiled: unsafe fn(*mut Context, &Function, *mut u64, u64) -> Option<Status>,
    /// Visits the compiled calls of a record, innermost first.
    pub unfold: unsafe fn(*const Context, &Frame, VisitCompiled<'_>),
}

/// What became of a frame that was offered to the next tier.
#[derive(Clone, Copy)]
pub enum TierUp {
    /// The call is over.
    Ran(Status),
    /// It goes on where it was, and a loop is offered again after this many iterations.
    Declined { wait: u32 },
    /// A loop ran, and the frame goes on at `instruction`.
    Exited { instruction: u32, wait: u32 },
}

/// The host's calls that are in progress.
pub(super) struct Calls {
    /// The record that belongs to no call.
    pub bottom: *const Frame,
    /// The first slot of the innermost one.
    pub base: *mut u64,
    pub reentries: usize,
    pub in_error_hook: bool,
    pub overflowed: bool,
    pub interrupted: bool,
    /// Machine code that they would return to can no longer run, so all of them must fail.
    pub are_stranded: bool,
}

impl Calls {
    pub const NONE: Self = Self {
        bottom: ptr::null(),
        base: ptr::null_mut(),
        reentries: 0,
        in_error_hook: false,
        overflowed: false,
        interrupted: false,
        are_stranded: false,
    };
}

pub(super) enum Failure {
    Error(Error),
    #[cfg(feature = "std")]
    Panic(Box<dyn Any + Send>),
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
    /// Threaded handlers return to their driver when the native stack is below this.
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
    /// Code polls `interrupt` where `Code::polls_at` says.
    pub interruptible: bool,
    /// `frame_limit` is a limit that the embedder set, rather than the stack's capacity.
    pub depth_limited: bool,
    /// The interpreter calls `Context::step` before each instruction.
    pub stepping: bool,
    /// The stack that the guest is running on.
    pub native_stack: Range<usize>,
    /// The length and the base of the memory of the function that an interpreter is running.
    pub memory_len: u64,
    pub memory_base: *mut u8,
    /// The record beneath those that the innermost run of an interpreter pushed.
    pub entry_frame: *mut Frame,
    pub save_area: SaveArea,
    pub operations: Operations,
    pub interpreter: EngineState,
    pub compiler: EngineState,
    pub tiers: EngineState,
    /// The `native_entry` of a function that has no machine code.
    pub(super) uncompiled_entry: *const u8,
    pub config: Config,
    pub counters: Counters,
    pub execution_counts: ExecutionCounts,
    /// Why `tiered` is not tiering.
    pub stays_interpreted: Option<&'static str>,
    pub(super) calls: Calls,
    pub(super) failure: Option<Failure>,
    pub(super) loads: Loads,
    pub(super) signatures: Signatures,
    pub(super) memories: Memories,
    /// Keeps `interrupt` alive.
    pub(super) interrupt_handle: Option<InterruptHandle>,
    #[cfg(not(feature = "std"))]
    pub(super) pool: super::stacks::Pool,
}

/// Engines count in a signed word.
pub(super) fn clamp_fuel(fuel: u64) -> i64 {
    fuel.try_into().unwrap_or(i64::MAX)
}

impl Context {
    /// A context that lacks its host and its engine's state.
    pub fn new(
        generated: &'static Generated,
        config: &Config,
        operations: Operations,
    ) -> Box<Self> {
        static NEVER_INTERRUPTED: AtomicBool = AtomicBool::new(false);
        // A fault gives compiled code no chance to put traced values in their slots.
        let wants_guards = config.guard_pages
            && operations.compiler.is_some()
            && generated.spec.uses_memory
            && !generated.spec.value_types.iter().any(|ty| ty.traced);
        let interrupt_handle = config
            .interruptible
            .then(|| InterruptHandle(Arc::default()));
        Box::new(Self {
            frame: ptr::null_mut(),
            frame_limit: ptr::null_mut(),
            stack_limit: ptr::null_mut(),
            unwind_below: 0,
            fuel: config.fuel.map_or(0, clamp_fuel),
            interrupt: interrupt_handle
                .as_ref()
                .map_or(&NEVER_INTERRUPTED, |handle| &*handle.0),
            host: ptr::null_mut(),
            arguments: Default::default(),
            generated,
            metered: config.fuel.is_some(),
            interruptible: config.interruptible,
            depth_limited: config.call_depth.is_some(),
            stepping: config.is_stepping(),
            native_stack: 0..0,
            memory_len: 0,
            memory_base: ptr::null_mut(),
            entry_frame: ptr::null_mut(),
            save_area: SaveArea::EMPTY,
            operations,
            interpreter: EngineState::default(),
            compiler: EngineState::default(),
            tiers: EngineState::default(),
            uncompiled_entry: ptr::null(),
            config: config.clone(),
            counters: Counters::default(),
            execution_counts: ExecutionCounts::default(),
            stays_interpreted: None,
            calls: Calls::NONE,
            failure: None,
            loads: Loads::new(),
            signatures: Signatures::default(),
            memories: Memories::new(config.memory_limit, wants_guards),
            interrupt_handle,
            #[cfg(not(feature = "std"))]
            pool: Default::default(),
        })
    }

    /// Whether the host has a call in progress.
    #[inline]
    pub fn is_running(&self) -> bool {
        !self.frame.is_null()
    }

    #[inline]
    pub fn is_tiering(&self) -> bool {
        self.operations.tier_up.is_some()
    }

    /// Every function that has been loaded.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.loads.functions()
    }

    /// Takes all machine code from the functions, and sends calls to them, and to those that are
    /// loaded later, to `entry`.
    pub fn reset_native_entries(&mut self, entry: *const u8) {
        self.uncompiled_entry = entry;
        for function in self.functions() {
            function.native_entry.set(entry);
            function.is_compiled.set(false);
        }
    }

    /// The id of the signature that the call made by the `index`th instruction of `function` needs.
    pub fn call_signature(&mut self, function: &Function, index: u32) -> u32 {
        function.call_signature(&mut self.signatures, index)
    }
}
