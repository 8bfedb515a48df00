//! The state that running code reaches directly, from Rust and from machine code.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;
use core::any::Any;
use core::ops::Range;
use core::ptr;
use core::sync::atomic::AtomicU32;

use super::config::Config;
use super::counts::{Counters, ExecutionCounts};
use super::engine_state::{EngineState, SaveArea};
use super::fiber::{FiberData, Fibers};
use super::frame::{Call, Frame};
use super::function::Function;
use super::interrupt::InterruptHandle;
use super::loads::Loads;
use super::memory::Memories;
use super::request::{Request, Resume};
use super::segment::Segment;
use super::slot::Slot;
use super::status::Status;
use super::stops::{Running, Stop, Stops};
use crate::program::Signatures;
use crate::spec::MachineSpec;
use crate::{Error, Machine};

/// The most words that a host function takes. A window counts as two: address and length.
pub const MAX_HOST_ARGUMENTS: usize = 12;

/// Calls a host function on `Context::arguments`, and leaves its result in the first of them.
/// It catches panics. The innermost frame must have been published.
pub type HostThunk = unsafe extern "C" fn(*mut Context) -> Status;

/// Runs a body for the driver, on a call that is parked, and leaves a `StubExit` in `Context::arguments`.
/// A continuation is told where its inputs start among the fiber's saved slots.
pub type DetachedBody = unsafe fn(*mut Context, &Call, Option<usize>) -> Status;

/// How many checked entries a context remembers.
pub const KNOWN_ENTRIES: usize = 64;

/// A machine's code with its type erased, so that the drivers are compiled once.
pub struct Generated {
    pub spec: &'static MachineSpec,
    /// One for each of `spec.host_functions`.
    pub host_thunks: &'static [HostThunk],
    /// The thunk of the table's `on-error` function.
    pub on_error: Option<HostThunk>,
    /// Those of the functions that the table has for exceptions and for debugging.
    pub on_throw: Option<HostThunk>,
    pub to_exception: Option<HostThunk>,
    pub hook: Option<HostThunk>,
    /// One for each of `spec.continuations`.
    pub continuations: &'static [DetachedBody],
    /// One for each opcode, if the machine is debuggable.
    pub steps: &'static [DetachedBody],
    /// Three texts about each row, for `explain`, with a zero after each.
    pub explanations: &'static str,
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
    /// Goes on with a call that has left its fiber's list, as `run` does with a new one. It gives
    /// `None`, and does nothing, if it can't go on at that instruction.
    pub resume: unsafe fn(*mut Context, &Call, Resume) -> Option<Status>,
    /// Frees what the engine holds for functions that are being unloaded.
    pub forget: unsafe fn(*mut Context, &[Function]),
    /// Present if the engine compiles whole functions.
    pub compiler: Option<&'static Compiler>,
    /// Present if the interpreter counts calls and iterations. It takes the innermost frame, which
    /// is complete and stands at its start or at the loop head that is given.
    pub tier_up: Option<unsafe fn(*mut Context, Option<u32>) -> TierUp>,
}

/// Runs a function on the arguments at `slots`, and leaves its results there. It checks the
/// stack, pushes its own frames, and restores `Context::frame` however it ends.
pub type Run = unsafe fn(*mut Context, &Function, slots: *mut u64, env: u64) -> Status;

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
    /// The stop that has a return address.
    pub locate: unsafe fn(*const Context, usize) -> Stop,
    /// Prepares the `land` trampoline for going to the handler of a compiled call.
    pub land: unsafe fn(*mut Context, &Running<'_>),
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

/// One call from the host into the guest. Its engines' records lie above its parked calls.
pub(super) struct Activation {
    pub outer: *const Activation,
    /// The record beneath those that its engines push.
    pub records: *mut Frame,
    /// The fiber that it was made in.
    pub fiber: *mut FiberData,
    /// How many entries, calls and segments that fiber had then. A resumption adds to none of them.
    pub entries: usize,
    pub calls: usize,
    pub segment: *const Segment,
    /// The fiber that it has resumed, or null for a plain call.
    pub resumed: *mut FiberData,
    /// The fiber in which the whole call can wait, if any: the one that the host has resumed.
    pub waiter: *mut FiberData,
    /// Its first slot.
    pub base: *mut u64,
    /// A row has made it, to resume a fiber in place.
    pub is_nested: bool,
    /// If an engine has made it and it has no driver, the key of what that row waits for. Otherwise 0.
    pub awaited_key: u64,
}

impl Activation {
    /// One for a plain call, above all that `context` is running.
    #[inline(always)]
    pub fn within(context: &Context, base: *mut u64) -> Self {
        // SAFETY: the running fiber is live.
        let fiber = unsafe { &*context.fiber };
        Self {
            outer: context.calls.activation,
            records: context.frame,
            fiber: context.fiber,
            entries: fiber.entries.len(),
            calls: fiber.calls,
            segment: fiber.segment.as_deref().map_or(ptr::null(), ptr::from_ref),
            resumed: ptr::null_mut(),
            waiter: ptr::null_mut(),
            base,
            is_nested: false,
            awaited_key: 0,
        }
    }
}

/// The host's calls that are in progress.
pub(super) struct Calls {
    pub activation: *const Activation,
    /// The first slot of the Vm's own stack, and the last record that may be pushed.
    pub values: *mut u64,
    pub last_record: *mut Frame,
    /// Where a call from the host starts if no engine has a frame in this activation.
    pub free: *mut u64,
    /// The slots of the call that the driver last started or resumed.
    pub launched: *mut u64,
    /// How many of the running fiber's entries were there before the last parking.
    pub parked_from: usize,
    /// `on-throw` is running, and may pass the limits of the stack.
    pub has_spare_stack: bool,
    pub in_hook: bool,
    /// A hook, a breakpoint or a local has changed, so running code should stop when it can.
    pub wants_stop: bool,
    /// There is a request, and the engine's calls are yet to be parked for it.
    pub is_deferring: bool,
    /// How many rows are waiting in place.
    pub nested: u32,
    pub reentries: usize,
    pub in_error_hook: bool,
    pub overflowed: bool,
    pub interrupted: bool,
    /// Machine code that they would return to can no longer run, so all of them must fail.
    pub are_stranded: bool,
}

impl Calls {
    pub const NONE: Self = Self {
        activation: ptr::null(),
        values: ptr::null_mut(),
        last_record: ptr::null_mut(),
        free: ptr::null_mut(),
        launched: ptr::null_mut(),
        parked_from: 0,
        has_spare_stack: false,
        in_hook: false,
        wants_stop: false,
        is_deferring: false,
        nested: 0,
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
    /// The handler with which a threaded one goes on after a deferred instruction.
    pub after_deferred: *const (),
    /// What is left, when `metered`.
    pub fuel: i64,
    /// Not zero once the guest is to be interrupted. It is a word, which machine code can test in place.
    pub interrupt: *const AtomicU32,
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
    /// Where the running stack's memory ends.
    pub stack_end: *mut u64,
    /// What the next callee takes as its call info. It is 0 unless a call is beginning.
    pub call_info: u64,
    /// That callee's environment, if it can own.
    pub call_env: u64,
    /// How many more values were last received than the receiver had room for, or with a minus, fewer.
    pub surplus: i32,
    /// Entries that have been found to be this Vm's, each at its `known_place`.
    pub known_entries: [u64; KNOWN_ENTRIES],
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
    /// Both the table and the config allow it.
    pub is_debuggable: bool,
    #[cfg(feature = "dap")]
    pub(super) debugger: Option<Box<super::debugger::Debugger>>,
    /// Unless it is null, the fiber whose frames a debugger is asking about.
    pub(super) viewed_fiber: core::cell::Cell<*mut FiberData>,
    pub(super) stops: Stops,
    /// The distance between two return addresses on the native stack of compiled code.
    pub native_frame_bytes: usize,
    pub(super) calls: Calls,
    pub(super) failure: Option<Failure>,
    pub(super) request: Option<Request>,
    /// The continuation that awaits the answer to `request`. Its variables lead `transit`.
    pub(super) continuation: Option<u16>,
    /// Values on their way from one frame to another.
    pub(super) transit: Vec<Slot>,
    /// The values that `surplus` counts.
    pub(super) extras: Vec<Slot>,
    /// The values of the exceptions that are `Error`s now, each with that error's token.
    pub(super) exceptions: Vec<(Weak<()>, [u64; 2])>,
    /// A panic in a clone or a drop that the runtime made, which waits for the embedder.
    #[cfg(feature = "std")]
    pub(super) late_panic: Option<Box<dyn Any + Send>>,
    /// The thread that `check_thread` accepts.
    #[cfg(feature = "std")]
    pub(super) home: core::cell::Cell<Option<std::thread::ThreadId>>,
    /// Each function that has a breakpoint, with the instruction.
    pub(super) breakpoints: BTreeSet<(*const Function, u32)>,
    /// The slots of each call that waits in place, and that a debugger has detached.
    pub(super) edited: Vec<*mut u64>,
    /// The running fiber.
    pub(super) fiber: *mut FiberData,
    pub(super) fibers: Fibers,
    pub(super) loads: Loads,
    pub(super) signatures: Signatures,
    pub(super) memories: Memories,
    /// Keeps `interrupt` alive.
    pub(super) interrupt_handle: Option<InterruptHandle>,
    #[cfg(not(feature = "std"))]
    pub(super) pool: super::stacks::Pool,
}

/// Where `Context::known_entries` has an entry with these bits.
#[inline(always)]
pub const fn known_place(bits: u64) -> usize {
    (bits >> 6) as usize % KNOWN_ENTRIES
}

/// Each place holds bits that belong in another.
pub(super) const NO_KNOWN_ENTRIES: [u64; KNOWN_ENTRIES] = {
    let mut entries = [0; KNOWN_ENTRIES];
    entries[known_place(0)] = u64::MAX;
    entries
};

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
        static NEVER_INTERRUPTED: AtomicU32 = AtomicU32::new(0);
        let wants_guards =
            config.guard_pages && operations.compiler.is_some() && generated.spec.uses_memory;
        let fibers = Fibers::new();
        let interrupt_handle = config
            .interruptible
            .then(|| InterruptHandle(Arc::default()));
        Box::new(Self {
            frame: ptr::null_mut(),
            frame_limit: ptr::null_mut(),
            stack_limit: ptr::null_mut(),
            unwind_below: 0,
            after_deferred: core::ptr::null(),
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
            stack_end: ptr::null_mut(),
            call_info: 0,
            call_env: 0,
            surplus: 0,
            known_entries: NO_KNOWN_ENTRIES,
            operations,
            interpreter: EngineState::default(),
            compiler: EngineState::default(),
            tiers: EngineState::default(),
            uncompiled_entry: ptr::null(),
            config: config.clone(),
            counters: Counters::default(),
            execution_counts: ExecutionCounts::default(),
            stays_interpreted: None,
            is_debuggable: generated.spec.debuggable && config.debuggable,
            #[cfg(feature = "dap")]
            debugger: None,
            viewed_fiber: Default::default(),
            stops: Stops::default(),
            native_frame_bytes: 0,
            calls: Calls::NONE,
            failure: None,
            request: None,
            continuation: None,
            transit: Vec::new(),
            extras: Vec::new(),
            exceptions: Vec::new(),
            #[cfg(feature = "std")]
            late_panic: None,
            #[cfg(feature = "std")]
            home: Default::default(),
            breakpoints: BTreeSet::new(),
            edited: Vec::new(),
            fiber: fibers.own(),
            fibers,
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

    #[inline(always)]
    pub fn spec(&self) -> &'static MachineSpec {
        self.generated.spec
    }

    /// Whether the running fiber is one that was spawned.
    #[inline(always)]
    pub(super) fn is_in_fiber(&self) -> bool {
        self.fiber != self.fibers.own()
    }

    /// Whether any call may be waiting outside an engine.
    pub fn has_parked_calls(&self) -> bool {
        // SAFETY: the Vm's own fiber is live.
        self.fibers.count() != 0 || unsafe { (*self.fibers.own()).calls != 0 }
    }

    /// Whether only the driver can begin a call, and tell that one does not fit.
    #[inline(always)]
    pub(super) fn needs_driver(&self, spec: &MachineSpec) -> bool {
        spec.has_enums
            || spec.debuggable && self.is_debuggable
            || spec.catches_errors
            || spec.variadic.is_some()
            || self.is_in_fiber()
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
        self.stops.forget();
        for function in self.functions() {
            function.native_entry.set(entry);
            function.is_compiled.set(false);
        }
    }

    /// The id of the signature that the call made by the `index`th instruction of `function` needs.
    pub fn call_signature(&mut self, function: &Function, index: u32) -> u32 {
        function.call_signature(&mut self.signatures, index)
    }

    /// The id of a signature whose types are those of slots.
    #[cfg(native)]
    pub fn signature_id(&mut self, params: &[crate::Type], results: &[crate::Type]) -> u32 {
        self.signatures.intern(&crate::program::Signature {
            params: params.into(),
            results: results.into(),
        })
    }
}
