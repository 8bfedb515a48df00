//! Turns instructions into micro-ops by simulating the operand stack.
//!
//! Every operand has a *home*: the slot that a real stack would keep it in. Pushing a local or a
//! constant emits nothing and leaves the operand *pending*, for its consumer to take from where it
//! is. An output that the next instruction stores in a local is written straight there.

use alloc::vec::Vec;
use core::ops::Range;

use super::assigned;
use crate::engines::direct::catalogue::Catalogue;
use crate::engines::direct::format::{Class, FOLDED_INPUTS, Form, MOVE, Mode, Variant};
use crate::engines::interpreter::{
    Instrumentation, has_output_window, lasting_properties, window_position,
};
use crate::program::{Code, Instruction};
use crate::runtime::Function;
use crate::spec::{ImmediateKind, MachineSpec, OpSpec, Operand, Properties, Role, TypeRef};

/// Beyond this many pending operands the deepest goes home, which keeps the pass linear.
const MOST_PENDING: usize = 8;

/// This many locals get their defaults by moves, which fuse with other micro-ops.
const MOST_MOVED_DEFAULTS: usize = 3;

/// What can show a frame to the host.
pub const OBSERVABLE: Properties = Properties::TRAPS
    .union(Properties::USES_HOST)
    .union(Properties::USES_MEMORY)
    .union(Properties::CALLS);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Slot(u32),
    Constant(u64),
}

/// An operand that is not in its home.
#[derive(Clone, Copy)]
pub struct Pending {
    pub home: u32,
    pub source: Source,
    traced: bool,
}

/// Work that no opcode of the table does.
#[derive(Clone, Copy)]
pub enum Glue {
    Fill {
        slot: u32,
        count: u32,
        bits: u64,
    },
    Fuel(u32),
    Poll,
    Probe,
    #[cfg(native)]
    CountCall,
    #[cfg(native)]
    CountIteration,
}

#[derive(Clone, Copy)]
pub enum Work {
    /// The form is transient if the output could be, and an input in a cache register has a slot
    /// too. Inputs past the folded ones, and outputs past the first, are in their homes.
    MicroOp {
        variant: Variant,
        inputs: [Source; FOLDED_INPUTS],
        base: u32,
        output: u32,
    },
    Glue(Glue),
}

#[derive(Clone, Copy)]
pub struct Item {
    pub work: Work,
    pub instruction: u32,
    pub is_target: bool,
    /// The end of its part of `Folded::absent`.
    pub absent_end: u32,
}

/// The item that a jump to an instruction lands on.
pub struct Landing {
    pub instruction: u32,
    pub item: u32,
}

#[derive(Default)]
pub struct Folded {
    pub items: Vec<Item>,
    /// In the order of their instructions.
    pub landings: Vec<Landing>,
    /// The traced operands that are away from home while an item runs.
    pub absent: Vec<Pending>,
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub fold: bool,
    pub tiering: bool,
    pub instrumentation: Instrumentation,
}

/// Nothing falls through into `instructions`, or out of them.
pub fn fold(
    spec: &MachineSpec,
    catalogue: &Catalogue,
    function: &Function,
    instructions: Range<u32>,
    settings: Settings,
) -> Folded {
    let code = function.code();
    let mut folder = Folder {
        spec,
        catalogue,
        function,
        code,
        settings,
        folded: Folded::default(),
        pending: Vec::with_capacity(MOST_PENDING + 1),
        cached: None,
        index: instructions.start,
        at_target: false,
    };
    folder.folded.items.reserve(instructions.len() / 2 + 4);
    if instructions.start == 0 {
        folder.prologue();
    }
    while folder.index < instructions.end {
        let instruction = &code.instructions[folder.index as usize];
        folder.start(instruction);
        let op = &spec.ops[instruction.opcode as usize];
        if !(settings.fold && folder.only_moves(op, instruction)) {
            folder.micro_op(op, instruction);
        }
        folder.index += 1;
    }
    folder.folded
}

/// What the last micro-op left in a cache register.
#[derive(Clone, Copy)]
struct Cached {
    slot: u32,
    class: Class,
    may_be_traced: bool,
    /// A call's result is in its slot whatever the micro-op says.
    is_output: bool,
}

struct Folder<'a> {
    spec: &'a MachineSpec,
    catalogue: &'a Catalogue,
    function: &'a Function,
    code: &'a Code,
    settings: Settings,
    folded: Folded,
    /// In the order of their homes.
    pending: Vec<Pending>,
    cached: Option<Cached>,
    /// The instruction at hand.
    index: u32,
    at_target: bool,
}

impl Folder<'_> {
    fn emit(&mut self, work: Work) {
        self.cached = None;
        self.folded.items.push(Item {
            work,
            instruction: self.index,
            is_target: core::mem::take(&mut self.at_target),
            absent_end: self.folded.absent.len() as u32,
        });
    }

    fn prologue(&mut self) {
        #[cfg(native)]
        if self.settings.tiering {
            self.emit(Work::Glue(Glue::CountCall));
        }
        let (spec, code) = (self.spec, self.code);
        let others = self.function.signature().params.len()..code.locals.len();
        if others.is_empty() {
            return;
        }
        // A function that is called often enough to repay the analysis is compiled.
        let read_first = if self.settings.fold && !self.settings.tiering {
            assigned::read_first(spec, code)
        } else {
            assigned::Locals::ALL
        };
        let needed = others
            .filter(|&local| read_first.contains(local) || spec.is_traced(code.locals[local]))
            .map(|local| (local as u32, spec.default_bits(code.locals[local])));
        let needed: Vec<_> = needed.collect();
        if needed.len() <= MOST_MOVED_DEFAULTS {
            return needed
                .into_iter()
                .for_each(|(slot, bits)| self.copy(Source::Constant(bits), slot));
        }
        for run in needed.chunk_by(|a, b| a.1 == b.1) {
            let (slot, bits) = run[0];
            self.emit(Work::Glue(Glue::Fill {
                slot,
                count: run[run.len() - 1].0 - slot + 1,
                bits,
            }));
        }
    }

    /// Emits what precedes an instruction. Nothing is pending where a block starts.
    fn start(&mut self, instruction: &Instruction) {
        if instruction.is_target() || self.settings.tiering && self.follows_loop() {
            self.send_home(|_| true);
            self.folded.landings.push(Landing {
                instruction: self.index,
                item: self.folded.items.len() as u32,
            });
            (self.at_target, self.cached) = (true, None);
        }
        #[cfg(native)]
        if self.settings.tiering && instruction.is_loop_head() {
            self.emit(Work::Glue(Glue::CountIteration));
        }
        let instrumentation = self.settings.instrumentation;
        if instrumentation.polls && self.code.polls_at(self.index) {
            self.emit(Work::Glue(Glue::Poll));
        }
        if instrumentation.fuel && instruction.starts_block() {
            self.emit(Work::Glue(Glue::Fuel(self.code.block_fuel(self.index))));
        }
        if instrumentation.probes {
            self.emit(Work::Glue(Glue::Probe));
        }
    }

    /// Whether the last instruction jumps back. A loop that is compiled alone then resumes here.
    fn follows_loop(&self) -> bool {
        let instruction = &self.code.instructions[self.index as usize];
        instruction.starts_block() && self.index > 0 && {
            let last = &self.code.instructions[self.index as usize - 1];
            let mut edges = self
                .code
                .edges_from(&self.spec.ops[last.opcode as usize], last);
            edges.any(|edge| edge.target < self.index)
        }
    }

    fn copy(&mut self, source: Source, to: u32) {
        let mode = match source {
            Source::Constant(_) => Mode::Constant,
            Source::Slot(from) if from == to => return,
            Source::Slot(_) if self.is_cached(source, Class::Word) => Mode::Cache,
            Source::Slot(_) => Mode::Slot,
        };
        let variant = Variant {
            opcode: MOVE,
            form: Form::default().with(0, mode),
        };
        self.emit(Work::MicroOp {
            variant,
            inputs: [source; FOLDED_INPUTS],
            base: to,
            output: to,
        });
        self.cached = Some(Cached {
            slot: to,
            class: Class::Word,
            may_be_traced: true,
            is_output: false,
        });
    }

    fn is_cached(&self, source: Source, class: Class) -> bool {
        self.settings.fold
            && self
                .cached
                .is_some_and(|cached| source == Source::Slot(cached.slot) && cached.class == class)
    }

    /// Moves the pending operands that `chosen` accepts to their homes.
    #[inline]
    fn send_home(&mut self, chosen: impl Fn(&Pending) -> bool) {
        while let Some(position) = self.pending.iter().position(&chosen) {
            let Pending { home, source, .. } = self.pending.remove(position);
            self.copy(source, home);
        }
    }

    fn source(&self, home: u32) -> Source {
        match self
            .pending
            .iter()
            .rev()
            .find(|pending| pending.home <= home)
        {
            Some(pending) if pending.home == home => pending.source,
            _ => Source::Slot(home),
        }
    }

    fn push(&mut self, pending: Pending) {
        self.pending.push(pending);
        if self.pending.len() > MOST_PENDING {
            let deepest = self.pending[0].home;
            self.send_home(|pending| pending.home == deepest);
        }
    }

    fn push_local(&mut self, home: u32, local: u32) {
        let traced = self.spec.is_traced(self.code.locals[local as usize]);
        self.push(Pending {
            home,
            source: Source::Slot(local),
            traced,
        });
    }

    fn pop_down_to(&mut self, home: u32) {
        while self
            .pending
            .pop_if(|pending| pending.home >= home)
            .is_some()
        {}
    }

    fn may_be_traced(&self, operand: Operand) -> bool {
        match operand {
            Operand::One(TypeRef::Is(ty)) => self.spec.is_traced(ty),
            _ => self.spec.value_types.iter().any(|ty| ty.traced),
        }
    }

    /// Handles an instruction that only moves values, if it needs no micro-op of its own.
    fn only_moves(&mut self, op: &OpSpec, instruction: &Instruction) -> bool {
        let top = self.code.first_operand_slot() + self.code.stacks.height(instruction.stack);
        let local = || self.code.immediate(instruction, 0) as u32;
        match op.role {
            Role::PushesLocal if self.code.addressed[local() as usize] => {
                self.copy(Source::Slot(local()), top)
            }
            Role::PushesLocal => self.push_local(top, local()),
            Role::PushesConstant => {
                let bits = self.catalogue.constant(self.function, instruction);
                let traced = self.may_be_traced(op.outputs[0]);
                self.push(Pending {
                    home: top,
                    source: Source::Constant(bits),
                    traced,
                });
            }
            Role::PopsToLocal | Role::CopiesToLocal => {
                let (local, source) = (local(), self.source(top - 1));
                if source != Source::Slot(local) {
                    self.send_home(|pending| pending.source == Source::Slot(local));
                    self.copy(source, local);
                }
                if op.role == Role::PopsToLocal {
                    self.pop_down_to(top - 1);
                }
            }
            Role::Shuffles(order) => return self.shuffle(top - op.inputs.len() as u32, order),
            Role::Computes | Role::Jumps => return false,
        }
        true
    }

    /// A shuffle is free if every value that changes place is pending.
    fn shuffle(&mut self, base: u32, order: &[u8]) -> bool {
        let mut outputs = Vec::new();
        for (home, &input) in (base..).zip(order) {
            let from = base + u32::from(input);
            match self.pending.iter().find(|pending| pending.home == from) {
                Some(&pending) => outputs.push(Pending { home, ..pending }),
                None if from == home => {}
                None => return false,
            }
        }
        self.pop_down_to(base);
        outputs.into_iter().for_each(|output| self.push(output));
        true
    }

    fn micro_op(&mut self, op: &OpSpec, instruction: &Instruction) {
        let properties = lasting_properties(self.spec.ops, op);
        let base =
            self.code.first_operand_slot() + self.code.height_beneath_inputs(op, instruction);
        let homes = Homes::new(op, instruction, base);
        let kept = if properties.contains(Properties::JUMPS) {
            homes.of(op.kept_on_jump.into())
        } else {
            0
        };
        self.send_home(|pending| pending.home < kept);
        if properties.contains(Properties::WRITES_LOCAL) {
            for (position, immediate) in op.immediates.iter().enumerate() {
                if let ImmediateKind::Local(_) = immediate.kind {
                    let local = Source::Slot(self.code.immediate(instruction, position) as u32);
                    self.send_home(|pending| pending.source == local);
                }
            }
        }
        let calls = properties.contains(Properties::CALLS);
        let has_one_output = op.outputs.len() == 1 && !has_output_window(op);
        let store = if has_one_output && !calls {
            self.following_store()
        } else {
            None
        };
        if let Some((local, _)) = store {
            self.send_home(|pending| pending.home < base && pending.source == Source::Slot(local));
        }
        if calls {
            // The callee's frame covers the homes of the inputs.
            self.send_home(|pending| pending.home >= base);
        }

        let (form, inputs) = self.place_inputs(op, instruction, homes);
        let observable = properties.intersects(OBSERVABLE);
        if observable {
            self.folded
                .absent
                .extend(self.pending.iter().filter(|pending| pending.traced));
        }
        if let (Some(cached), Some(_)) = (self.cached, form.find(Mode::Cache))
            && cached.is_output
            && cached.slot >= base.max(kept)
            && !(observable && cached.may_be_traced)
            && let Some(Item {
                work: Work::MicroOp { variant, .. },
                ..
            }) = self.folded.items.last_mut()
        {
            variant.form = variant.form.transient();
        }
        self.pop_down_to(if properties.contains(Properties::FALLS_THROUGH) {
            base
        } else {
            0
        });

        let output = store.map_or(base, |(local, _)| local);
        self.emit(Work::MicroOp {
            variant: Variant {
                opcode: instruction.opcode,
                form,
            },
            inputs,
            base,
            output,
        });
        if calls {
            self.cached = Some(Cached {
                slot: base,
                class: Class::Word,
                may_be_traced: true,
                is_output: false,
            });
        } else if has_one_output {
            let (class, may_be_traced) =
                (Class::of(op.outputs[0]), self.may_be_traced(op.outputs[0]));
            self.cached = Some(Cached {
                slot: output,
                class,
                may_be_traced,
                is_output: true,
            });
        }
        if let Some((local, role)) = store {
            self.index += 1;
            if role == Role::CopiesToLocal {
                self.push_local(base, local);
            }
        }
    }

    /// The local that the next instruction stores in, if nothing can come between the two.
    fn following_store(&self) -> Option<(u32, Role)> {
        let next = self.code.instructions.get(self.index as usize + 1)?;
        let role = self.spec.ops[next.opcode as usize].role;
        if !self.settings.fold
            || next.starts_block()
            || !matches!(role, Role::PopsToLocal | Role::CopiesToLocal)
        {
            return None;
        }
        let local = self.code.immediate(next, 0) as u32;
        (!self.code.addressed[local as usize]).then_some((local, role))
    }

    /// Picks the best form that has a handler, and sends home the inputs that it can't fold.
    fn place_inputs(
        &mut self,
        op: &OpSpec,
        instruction: &Instruction,
        all: Homes,
    ) -> (Form, [Source; FOLDED_INPUTS]) {
        let catalogue = self.catalogue;
        let exists = |form| {
            catalogue.has(Variant {
                opcode: instruction.opcode,
                form,
            })
        };
        let count = op.inputs.len().min(FOLDED_INPUTS);
        let mut homes: [u32; FOLDED_INPUTS] = core::array::from_fn(|position| all.of(position));
        let unfolded = all.of(count);
        self.send_home(|pending| pending.home >= unfolded);

        let mut form = Form::default();
        let mut framed_window = None;
        if let Some(window) = all.window.filter(|&window| window < count) {
            if instruction.window() == 1
                && self.settings.fold
                && exists(form.with(window, Mode::Lone))
            {
                form = form.with(window, Mode::Lone);
            } else {
                let slots = homes[window]..homes[window] + instruction.window();
                self.send_home(|pending| slots.contains(&pending.home));
                framed_window = Some(window);
            }
        }
        let is_constant = |source| matches!(source, Source::Constant(_));
        if op.can(Properties::COMMUTES) && op.quickens_to.is_empty() {
            let (first, second) = (self.source(homes[0]), self.source(homes[1]));
            if is_constant(first) || self.is_cached(second, Class::of(op.inputs[1])) {
                homes.swap(0, 1);
            }
        }

        let mut inputs = [Source::Constant(0); FOLDED_INPUTS];
        let positions = (0..count)
            .rev()
            .filter(|&position| Some(position) != framed_window);
        for position in positions.clone() {
            inputs[position] = self.source(homes[position]);
            if is_constant(inputs[position]) {
                if exists(form.with(position, Mode::Constant)) {
                    form = form.with(position, Mode::Constant);
                } else {
                    self.send_home(|pending| pending.home == homes[position]);
                    inputs[position] = Source::Slot(homes[position]);
                }
            }
        }
        let cached = positions
            .filter(|&position| self.is_cached(inputs[position], Class::of(op.inputs[position])))
            .map(|position| form.with(position, Mode::Cache))
            .find(|&form| exists(form));
        (cached.unwrap_or(form), inputs)
    }
}

/// The homes of an instruction's inputs.
#[derive(Clone, Copy)]
pub struct Homes {
    base: u32,
    /// The position of the window, and how many values it has.
    pub window: Option<usize>,
    window_len: u32,
}

impl Homes {
    #[inline]
    pub fn new(op: &OpSpec, instruction: &Instruction, base: u32) -> Self {
        Self {
            base,
            window: window_position(op),
            window_len: instruction.window(),
        }
    }

    /// The home of an input, or of whatever would follow the last.
    #[inline]
    pub fn of(self, position: usize) -> u32 {
        match self.window {
            Some(window) if position > window => self.base + position as u32 + self.window_len - 1,
            _ => self.base + position as u32,
        }
    }
}
