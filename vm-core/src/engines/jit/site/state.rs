//! What the site knows as it walks a function.

use core::mem::offset_of;
use core::ops::Range;
use std::collections::BTreeMap;

use vm_codegen::build::{Builder, Variable};
use vm_codegen::ir::{Label, Value};
use vm_codegen::registers::Convention;
use vm_codegen::trampolines::Trampolines;

use crate::engines::jit::feedback::Feedback;
use crate::engines::jit::state::{Jit, JitCode, Limits};
use crate::engines::native::NativeOp;
use crate::program::{Code, Instruction};
use crate::runtime::{Context, Function, Generated, HostThunk};
use crate::spec::{MachineSpec, OpSpec};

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
    pub stack_limits: [*const *mut u64; 2],
    pub depth_limit: *const usize,
    pub metered: bool,
    pub interruptible: bool,
    pub depth_limited: bool,
    /// A call may go on after it has run out of fuel or been interrupted.
    pub resumable: bool,
    pub stresses_exits: bool,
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
            stack_limits: code.stack_limits(context, generated.spec),
            depth_limit: code
                .limits()
                .wrapping_byte_add(offset_of!(Limits, native))
                .cast(),
            metered: state.metered,
            interruptible: state.interruptible,
            depth_limited: state.depth_limited,
            resumable: state.config.resumable,
            stresses_exits: state.config.stress_exits,
            checking: state.config.checking,
        }
    }
}

/// What code does with a function's feedback.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Plain,
    /// With what to call when its countdown ends.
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
#[derive(Clone, Copy)]
pub struct GuardedLoop {
    /// Its head, past the guards.
    pub body: Label,
    pub exit: Label,
}

#[derive(Default)]
pub struct Workspace {
    /// The variable of each local, then of the environment. An addressed local has none.
    pub locals: Vec<Value>,
    /// For each operand slot, its variable of each width, then the one for a traced type.
    pub operands: Vec<[Value; 5]>,
    /// In a debuggable machine, the variables of windows, by slot and width.
    pub staging: BTreeMap<(u32, u8), Value>,
    /// For each instruction that is being compiled.
    pub labels: Vec<Option<Label>>,
    /// For each other instruction that they lead to.
    pub exits: BTreeMap<u32, Label>,
    /// For the target of each of their handlers that is yet to be bound or may be named again, where an
    /// exception comes in.
    pub catches: BTreeMap<u32, Label>,
    pub guarded_loops: BTreeMap<u32, GuardedLoop>,
    /// Where the exits of speculative code meet.
    pub exit_tail: Option<Label>,
    /// The top of the operand stack. Each is a constant, a temporary, a local or its own slot.
    pub pending: Vec<Value>,
    pub outputs: Vec<Output>,
    pub window: Window,
}

#[derive(Clone, Copy)]
pub enum Output {
    Unset,
    Is(Value),
    Merged(Variable),
}

pub struct JitSite<'a> {
    pub b: &'a mut Builder,
    pub work: Workspace,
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
    /// How many slots past the frame the arguments of awaited calls take.
    pub overhang: u32,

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
    pub exit: Option<Exit>,
    /// The number of the emitter's next branch, if the feedback has it.
    pub next_branch: Option<usize>,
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
