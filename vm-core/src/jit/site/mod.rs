//! The JIT's site: it walks a function's bytecode, and each opcode's emitter finds its immediates
//! as constants and its operands as whatever was pushed.

mod calls;
mod control;
mod native_site;
mod operands;
mod stubs;
mod window;

use std::io;

use super::backend::{Convention, Routines};
use super::build::{Builder, Variable};
use super::ir::{Label, Storage, Value};
use super::primitive::{Condition, Width};
use super::{Limits, NativeOp};
use crate::machine::Generated;
use crate::program::{Code, Instruction};
use crate::runtime::{Context, Function};
use crate::spec::{MachineSpec, OpSpec, Properties, Role, Type};
use window::Window;

/// One instruction with a wide window makes thousands, so the verifier's limits don't bound them.
const MOST_PRIMITIVES: usize = 1 << 23;

/// What a Vm's code depends on besides its bytecode.
#[derive(Clone, Copy)]
pub struct Surroundings {
    pub context: *mut Context,
    pub generated: &'static Generated,
    pub convention: &'static Convention,
    pub routines: Routines,
    pub limits: *mut Limits,
    pub metered: bool,
    pub interruptible: bool,
    pub depth_limited: bool,
    /// Some value type is traced.
    pub traces: bool,
    /// The host may walk the roots after any trap or failure.
    pub traces_failures: bool,
}

/// Buffers that outlive a function, to save allocating them.
#[derive(Default)]
pub struct Workspace {
    /// The variable of each local, then of the environment. An addressed local has none.
    locals: Vec<Value>,
    /// For each operand slot, its variable of each width, then the one for a traced type.
    operands: Vec<[Value; 5]>,
    labels: Vec<Option<Label>>,
    /// The top of the operand stack. Each is a constant, a temporary, a local or its own slot.
    pending: Vec<Value>,
    outputs: Vec<Output>,
    window: Window,
}

#[derive(Clone, Copy)]
enum Output {
    Unset,
    Is(Value),
    Merged(Variable),
}

struct Site<'a> {
    b: &'a mut Builder,
    work: &'a mut Workspace,
    around: &'a Surroundings,
    spec: &'static MachineSpec,
    function: &'a Function,
    code: &'a Code,
    frame: Value,
    base: Value,
    fuel: Value,
    /// The operands beneath `pending`, each of which is in its own slot's variable.
    settled: u32,

    index: u32,
    instruction: &'a Instruction,
    op: &'static OpSpec,
    /// The operands beneath the inputs.
    floor: u32,
    /// Where the paths meet that go on to the next instruction.
    end: Option<Label>,
    /// A temporary that this opcode has assigned to a local.
    alias: Option<(Value, Value)>,
}

impl Workspace {
    /// Builds `function`, which has been prepared, in `b`.
    pub fn build(
        &mut self,
        b: &mut Builder,
        around: &Surroundings,
        function: &Function,
    ) -> io::Result<()> {
        let (code, spec) = (function.code(), around.generated.spec);
        b.reset(code.frame_slots);
        self.operands.clear();
        self.pending.clear();
        self.labels.clear();
        self.labels.resize(code.instructions.len(), None);
        let Convention {
            frame, base, fuel, ..
        } = *around.convention;
        let mut site = Site {
            frame: b.pinned(frame),
            base: b.pinned(base),
            fuel: b.pinned(fuel),
            b,
            work: self,
            around,
            spec,
            function,
            code,
            settled: 0,
            index: 0,
            instruction: &code.instructions[0],
            op: &spec.ops[usize::from(code.instructions[0].opcode)],
            floor: 0,
            end: None,
            alias: None,
        };
        site.prologue();
        for (index, instruction) in (0..).zip(&code.instructions) {
            site.visit(index, instruction);
            if site.b.graph.insts.len() > MOST_PRIMITIVES {
                return Err(io::Error::other(format!(
                    "it needs more than {MOST_PRIMITIVES} operations"
                )));
            }
        }
        Ok(())
    }
}

impl<'a> Site<'a> {
    #[inline]
    fn visit(&mut self, index: u32, instruction: &'a Instruction) {
        self.op = &self.spec.ops[usize::from(instruction.opcode)];
        (self.index, self.instruction) = (index, instruction);
        if instruction.is_target() {
            self.arrive();
        }
        if !self.b.is_reachable() {
            return;
        }
        self.b.start_opcode(
            index,
            self.op.can(Properties::TRAPS | Properties::USES_HOST),
        );
        if instruction.starts_block() {
            self.start_block();
        }
        match self.op.role {
            Role::PushesLocal => {
                let value = self.read_local(0);
                self.work.pending.push(value);
            }
            Role::PopsToLocal => self.assign_top(false),
            Role::CopiesToLocal => self.assign_top(true),
            _ => self.run_emitters(),
        }
        self.bound_pending();
    }

    #[inline]
    fn run_emitters(&mut self) {
        if self.op.can(Properties::QUICKENS) {
            self.run_quickening_emitters();
        } else {
            self.prepare_operands(self.op.properties);
            self.run_emitter(self.instruction.opcode);
        }
        if let Some(end) = self.end.take() {
            self.b.bind(end);
        }
        self.push_outputs();
    }

    fn run_quickening_emitters(&mut self) {
        let word = self.function.current_opcode(self.instruction);
        let current = word.map_or(self.instruction.opcode, |word| word.get() as u16);
        let later = self.spec.ops[usize::from(current)].quickens_to;
        let properties = later
            .iter()
            .chain([&current])
            .fold(Properties::empty(), |all, opcode| {
                all | self.spec.ops[usize::from(*opcode)].properties
            });
        self.prepare_operands(properties);
        let mut opcode = current;
        if let Some(word) = word.filter(|_| !later.is_empty()) {
            // The instruction may yet quicken, so the code looks at what it is each time.
            let has_run = self.function.interpreted.get().is_some();
            for &next in later.iter().filter(|next| **next != current) {
                let word = self.load_absolute(Width::I32, word.as_ptr());
                let (other, matches) = (
                    self.b.label(),
                    self.b.compare_with(Condition::Eq, word, opcode.into()),
                );
                self.b.branch(matches, false, other);
                self.run_emitter(opcode);
                self.leave_opcode();
                self.b.bind(other);
                if has_run {
                    self.b.mark_cold();
                }
                opcode = next;
            }
        }
        self.run_emitter(opcode);
    }

    #[inline]
    fn run_emitter(&mut self, opcode: u16) {
        self.op = &self.spec.ops[usize::from(opcode)];
        match self.around.generated.native.ops[usize::from(opcode)] {
            NativeOp::Lowered(emit) => emit(self),
            NativeOp::Stub(stub) => self.call_stub(stub),
        }
        if self.has_output_window() && self.b.is_reachable() {
            self.flush_window();
            self.outputs_from_slots();
        }
    }

    /// Ends a path that has set its outputs.
    fn leave_opcode(&mut self) {
        if self.b.is_reachable() {
            let end = *self.end.get_or_insert_with(|| self.b.label());
            self.b.goto(end);
        }
    }

    fn slot_variable(&mut self, slot: u32, ty: Type) -> Value {
        let storage = if self.spec.is_traced(ty) {
            Storage::Root(slot)
        } else {
            Storage::Slot(slot)
        };
        self.b.var(storage, Width::of(ty))
    }
}
