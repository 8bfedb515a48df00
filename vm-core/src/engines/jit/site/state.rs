//! What the site knows as it walks a function.

use core::cell::Cell;
use core::mem::offset_of;
use core::ops::Range;
use std::collections::BTreeMap;

use smallvec::SmallVec;
use vm_codegen::build::{
    Builder, Field, FirstIteration, Invariants, ObjectId, Region, Structure, Variable,
};
use vm_codegen::ir::{Label, Value};
use vm_codegen::primitive::Width;
use vm_codegen::registers::Convention;
use vm_codegen::trampolines::Trampolines;

use super::join::Join;
use crate::engines::jit::feedback::{Content, Feedback, TargetKind};
use crate::engines::jit::state::{InlinedStop, Jit, JitCode, Limits};
use crate::engines::jit::sunk::{Buffer, Recipe};
use crate::engines::native::{Allocator, NativeOp};
use crate::program::{Code, Instruction};
use crate::runtime::{Context, FEW_SPILL_SLOTS, Function, Generated, HostThunk, SPILL_SLOTS};
use crate::spec::{MachineSpec, OpSpec, Type};

/// No code stores to these, so only a call or a loop's head makes it load them again.
pub const INTERRUPT_FLAG: Region = Region::Field(u32::MAX);
pub const FUNCTION_FIELDS: Region = Region::Field(u32::MAX - 1);

/// What a Vm's code depends on besides its bytecode.
#[derive(Clone, Copy)]
pub struct CodeOptions {
    pub context: *mut Context,
    pub generated: &'static Generated,
    pub ops: &'static [NativeOp],
    pub convention: &'static Convention,
    pub trampolines: Trampolines,
    /// Holds `Trampolines::abandon`.
    pub abandon: *const usize,
    pub sunk: *const Buffer,
    pub stack_limits: [*const *mut u64; 2],
    pub depth_limit: *const usize,
    pub catches_faults: bool,
    pub metered: bool,
    pub interruptible: bool,
    pub depth_limited: bool,
    /// A call may go on after it has run out of fuel or been interrupted.
    pub resumable: bool,
    pub is_debuggable: bool,
    pub speculate_after: Option<u32>,
    pub stresses_exits: bool,
    pub reports_exits: bool,
    pub is_tiering: bool,
    pub checking: bool,
}

impl CodeOptions {
    /// # Safety
    ///
    /// `context` is live, and has code.
    pub unsafe fn of(context: *mut Context) -> Self {
        // SAFETY: the caller's promise.
        let (state, code, native) =
            unsafe { (&*context, JitCode::of(context), (*Jit::of(context)).native) };
        let generated = state.generated;
        Self {
            context,
            generated,
            ops: native.ops,
            convention: native.backend.convention(),
            trampolines: code.cache.trampolines,
            abandon: &code.cache.trampolines.abandon,
            sunk: &*code.sunk,
            stack_limits: code.stack_limits(context, generated.spec),
            depth_limit: code
                .limits()
                .wrapping_byte_add(offset_of!(Limits, native))
                .cast(),
            catches_faults: state.config.guard_pages,
            metered: state.metered,
            interruptible: state.interruptible,
            depth_limited: state.depth_limited,
            resumable: state.config.resumable,
            is_debuggable: state.is_debuggable,
            speculate_after: state.config.speculate_after,
            stresses_exits: state.config.stress_exits,
            reports_exits: state.config.report_exits,
            is_tiering: state.is_tiering(),
            checking: state.config.checking,
        }
    }
}

/// What code does with a function's feedback.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Plain,
    /// These two have what to call when their countdown ends.
    Counting(HostThunk),
    Recording(&'a Feedback, HostThunk),
    Speculative(&'a Feedback),
}

/// Where an opcode's guards go.
#[derive(Clone, Copy)]
pub struct Exit {
    pub label: Label,
    pub entry: usize,
}

/// A loop whose locals are taken to keep their tags.
pub struct GuardedLoop {
    /// Its head past the guards, and where the copy that is being built jumps back to.
    pub first: Label,
    pub next: Label,
    pub exit: Label,
    /// The further tags that the copy at `next` takes for granted, by slot, and what else it does.
    pub retyped: Vec<(u32, u64)>,
    pub invariants: Option<Invariants>,
}

#[derive(Clone, Copy, Default)]
pub struct Peeling {
    /// In a repeating copy that uses what the first iteration has computed, the position of its head.
    pub hoisting_head: Option<u32>,
}

/// The loop that is being peeled, while it may take objects from one iteration to the next.
pub struct Carry {
    pub body: Range<u32>,
    pub stage: CarryStage,
}

pub enum CarryStage {
    /// The first iteration has not jumped back yet.
    Awaiting(FirstIteration),
    Loaded(Cargo),
    /// With the objects that the head has made.
    Repeating(Cargo, Vec<ObjectId>),
}

/// What goes round in place of those objects.
pub struct Cargo {
    pub structure: Structure,
    /// Each of the first iteration's `Parts::values`, with its carrier if it varies.
    pub values: Vec<(Value, Option<Value>)>,
}

/// A callee that the instruction at hand inlines.
#[derive(Clone, Copy)]
pub struct Inlinable<'a> {
    pub function: &'a Function,
    pub feedback: &'a Feedback,
    pub kind: TargetKind,
    pub is_leaf: bool,
    /// As in `Callers`.
    pub shares: usize,
}

/// A path that has come to one.
pub struct InlinedCall<'a> {
    pub label: Label,
    pub callee: Inlinable<'a>,
    pub arguments: SmallVec<[Value; 8]>,
    pub env: Option<Value>,
    pub info: Option<Value>,
}

/// Where a caller goes on once an exit has left its inlined callee.
#[derive(Clone, Copy)]
pub enum ReturnAddress {
    /// In its recording code.
    Recorded(usize),
    /// At the `ReturnPad` whose address will be here.
    Pad(*const Cell<usize>),
}

/// Recording code makes no awaited call itself. So such a callee returns to this, which goes on after the row's stub.
pub struct ReturnPad {
    pub address: Box<Cell<usize>>,
    pub stop: InlinedStop,
    pub frame_slots: u32,
    pub first_output: u32,
    pub outputs: SmallVec<[Type; 8]>,
}

/// The private objects that an exit can see, each with its allocator's arguments and its fields. They are named by position.
#[derive(Default)]
pub struct ExitObjects {
    pub objects: Vec<(ObjectId, [Value; 2], LinkedFields)>,
    pub slots: Vec<(u32, u8)>,
}

type LinkedFields = Vec<(Field, Option<u8>)>;

/// A recipe whose objects may yet escape.
pub struct PendingRecipe {
    pub recipe: Box<Recipe>,
    pub objects: Vec<ObjectId>,
}

/// The calls that a function is inlined in.
#[derive(Clone, Default)]
pub struct Callers<'a> {
    /// Where the innermost stands, as `Call::inlined`.
    pub stop: u16,
    /// Outermost first.
    pub returns: SmallVec<[ReturnAddress; 4]>,
    /// Their values that are not in their slots.
    pub unsaved: Vec<(u32, Value)>,
    /// Of each function that has been inlined on the way here, this one too.
    pub hosts: Vec<&'a Feedback>,
    /// The product of the numbers of callees that their calls have.
    pub shares: usize,
}

/// What the sites of one piece of code have in common.
pub struct Shared {
    outermost: *const Function,
    pub first_operand_slot: u32,
    /// For each slot from the outermost function's operands on, its variable of each width, then the one for a traced type.
    pub variables: Vec<[Value; Width::ALL.len() + 1]>,
    /// In a debuggable machine, the variables of windows, by slot and width.
    pub staging: BTreeMap<(u32, u8), Value>,
    /// The outermost function's instruction at hand.
    pub source: u32,
    /// How many slots past the frame the arguments of awaited calls and the inlined frames take.
    pub overhang: u32,
    pub stops: Vec<InlinedStop>,
    pub callees: Vec<*const Function>,
    pub pads: Vec<ReturnPad>,
    pub recipes: Vec<PendingRecipe>,
    /// The table's, once the code has used it.
    pub allocator: Option<Allocator>,
    /// Present within a loop that is peeled.
    pub peeling: Option<Peeling>,
    /// How many more instructions may be inlined.
    pub inlining_budget: usize,
    /// Nothing is inlined or peeled, and caches are read.
    pub is_cautious: bool,
    /// A guess has failed, so the code must be built again with what the feedback now says.
    pub is_spoiled: bool,
}

impl Shared {
    pub fn new(outermost: &Function, inlining_budget: usize, is_cautious: bool) -> Self {
        Self {
            outermost,
            first_operand_slot: outermost.code().first_operand_slot(),
            variables: Vec::new(),
            staging: BTreeMap::new(),
            source: 0,
            overhang: 0,
            stops: Vec::new(),
            callees: Vec::new(),
            pads: Vec::new(),
            recipes: Vec::new(),
            allocator: None,
            peeling: None,
            inlining_budget,
            is_cautious,
            is_spoiled: false,
        }
    }

    #[inline]
    pub fn outermost<'f>(&self) -> &'f Function {
        // SAFETY: it outlives its compilation.
        unsafe { &*self.outermost }
    }
}

/// For each `ReturnPad`, the number of its call and where its address goes.
pub type Pads = Vec<(u32, Box<Cell<usize>>)>;

/// What goes with the instructions that have been built.
pub struct Built {
    /// How many slots past the frame are not free for spills, and how many the code has checked to be there.
    pub overhang: u32,
    pub reach: u16,
    pub stops: Vec<InlinedStop>,
    /// One for each call that is inlined.
    pub callees: Vec<*const Function>,
    pub pads: Pads,
    #[expect(clippy::vec_box, reason = "the code holds their addresses")]
    pub recipes: Vec<Box<Recipe>>,
    pub sunk: u32,
}

impl Built {
    /// They end within `SPILL_SLOTS` of every frame that may be the innermost.
    pub fn spill_slots(&self, function: &Function) -> usize {
        let code = function.code();
        let operands = match self.callees.is_empty() {
            true => 0,
            false => code.frame_slots - code.first_operand_slot(),
        };
        match function.spills_much.get() {
            true => SPILL_SLOTS - (self.overhang + operands) as usize,
            false => FEW_SPILL_SLOTS + usize::from(self.reach) - self.overhang as usize,
        }
    }
}

#[derive(Default)]
pub struct Workspace<'a> {
    /// The variable of each local, then of the environment. An addressed local has none, and in a leaf
    /// one that is never assigned is its value.
    pub locals: Vec<Value>,
    /// For each instruction that is being compiled.
    pub labels: Vec<Option<Label>>,
    /// For each other instruction that they lead to.
    pub exits: BTreeMap<u32, Label>,
    /// For the target of each of their handlers that is yet to be bound or may be named again, where an
    /// exception comes in.
    pub catches: BTreeMap<u32, Label>,
    pub guarded_loops: BTreeMap<u32, GuardedLoop>,
    pub carry: Option<Carry>,
    /// What the emitter at hand has loaded from steady fields, and the last that it has sampled.
    pub steady_values: Vec<Value>,
    pub sampled: Option<Value>,
    /// The operands of the instruction that `JitSite::exit` goes to, and its objects.
    pub exit_operands: Vec<(Value, Type)>,
    pub exit_objects: ExitObjects,
    /// Where the exits of speculative code meet, and whether any has objects.
    pub exit_tail: Option<Label>,
    pub has_recipes: bool,
    /// The top of the operand stack. Each is a constant, a temporary, a local or its own slot.
    pub pending: Vec<Value>,
    pub outputs: Vec<Output>,
    pub window: Window,
    pub callees: Vec<Inlinable<'a>>,
    /// For each `TargetKind`, whether the instruction at hand also makes such a call.
    pub makes_call: [bool; 3],
    pub inlined_calls: Vec<InlinedCall<'a>>,
}

#[derive(Clone, Copy)]
pub enum Output {
    Unset,
    Is(Value),
    Merged(Variable),
}

pub struct JitSite<'a> {
    pub b: &'a mut Builder,
    pub shared: &'a mut Shared,
    pub work: Workspace<'a>,
    /// These two are present if the function is inlined. Its frame then starts at the slot `offset`.
    pub callers: Option<Callers<'a>>,
    pub join: Option<&'a mut Join>,
    pub offset: u32,
    pub options: &'a CodeOptions,
    pub mode: Mode<'a>,
    pub spec: &'static MachineSpec,
    pub function: &'a Function,
    pub code: &'a Code,
    pub frame: Value,
    pub base: Value,
    pub fuel: Value,
    /// The instructions that are being compiled.
    pub range: Range<u32>,
    /// They are the whole function, with its entry.
    pub is_whole: bool,
    /// Operand slots from this one up always hold their values: see `wide`.
    pub first_memory_slot: u32,
    /// The operands beneath `pending`, each of which is in its own slot's variable.
    pub materialized: u32,

    pub index: u32,
    pub instruction: &'a Instruction,
    pub op: &'static OpSpec,
    /// The operands beneath the inputs.
    pub floor: u32,
    /// Where the paths meet that go on to the next instruction.
    pub end: Option<Label>,
    /// Where the paths meet that leave this opcode to its stub.
    pub fallback: Option<Label>,
    pub has_stub: bool,
    pub is_past_cold_path: bool,
    pub exit: Option<Exit>,
    /// The number of the emitter's next branch, if the feedback has it.
    pub next_branch: Option<usize>,
    /// What stands for the instruction's cache, and where the code goes on that has the next such.
    pub content: Option<Content>,
    pub miss: Option<Label>,
    /// That of the call that follows.
    pub call_info: Option<Value>,
    /// A temporary that this opcode has assigned to a local.
    pub alias: Option<(Value, Value)>,
}

#[derive(Clone, Copy)]
pub struct Staged {
    /// Holds the entry on every path. If nothing assigns it again, it is dead code.
    pub variable: Value,
    /// What was pushed, until some path assigns `variable`.
    pub value: Value,
}

#[derive(Default)]
pub struct Window {
    pub start: u32,
    pub entries: Vec<Staged>,
    /// A host function has been promised its address.
    pub exposed: bool,
}

impl Window {
    /// The entry that stands for the operand at `depth`.
    pub fn at(&self, depth: u32) -> Option<Value> {
        Some(
            self.entries
                .get(depth.checked_sub(self.start)? as usize)?
                .value,
        )
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn value(&self, index: usize) -> Value {
        self.entries[index].value
    }

    /// An entry that is certain not to be a local.
    pub fn variable(&self, index: usize) -> Value {
        self.entries[index].variable
    }

    #[inline]
    pub fn clear(&mut self) {
        self.entries.clear();
        self.exposed = false;
    }
}

/// Building was given up.
pub struct TooLarge {
    /// The primitives that all of it would take, if the rest is like the start.
    pub estimate: usize,
}
