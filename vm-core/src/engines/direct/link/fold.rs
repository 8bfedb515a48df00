//! Turns instructions into micro-ops by simulating the operand stack.
//!
//! Every operand has a *home*: the slot that a real stack would keep it in. Pushing a local or a
//! constant emits nothing and leaves the operand *pending*, for its consumer to take from where it
//! is. An output that the next instruction stores in a local is written straight there.

use alloc::vec::Vec;

use super::assigned;
use super::item::{Extent, Folded, Glue, Homes, Item, Landing, Pending, Source, Work};
use crate::engines::direct::catalogue::Catalogue;
use crate::engines::direct::format::{
    self, ASSIGNS, Class, FOLDED_INPUTS, Form, MOVE, MOVE_ENUM, MOVE_VECTOR, Mode, Variant,
};
use crate::engines::interpreter::{Instrumentation, lasting_properties};
use crate::program::{Code, Instruction};
use crate::runtime::Function;
use crate::spec::{ImmediateKind, MachineSpec, OpSpec, Operand, Properties, Role, Type, TypeRef};

/// Beyond this many pending operands the deepest goes home, which keeps the pass linear.
const MOST_PENDING: usize = 8;

/// This many locals get their defaults by moves, which fuse with other micro-ops.
const MOST_MOVED_DEFAULTS: usize = 3;

/// What can show a frame to the host.
pub const OBSERVABLE: Properties = Properties::TRAPS
    .union(Properties::USES_HOST)
    .union(Properties::USES_MEMORY)
    .union(Properties::CALLS);

#[derive(Clone, Copy)]
pub struct Settings {
    pub fold: bool,
    pub tiering: bool,
    pub is_debuggable: bool,
    pub instrumentation: Instrumentation,
}

pub fn fold(
    spec: &MachineSpec,
    catalogue: &Catalogue,
    function: &Function,
    Extent {
        instructions,
        is_side,
    }: Extent,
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
        end: instructions.end,
        at_target: false,
        has_polled: false,
    };
    folder.folded.items.reserve(instructions.len() / 2 + 4);
    if is_side {
        folder.land();
    } else if instructions.start == 0 {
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
    let last = &spec.ops[code.instructions[instructions.end as usize - 1].opcode as usize];
    if is_side && lasting_properties(spec.ops, last).contains(Properties::FALLS_THROUGH) {
        folder.send_home(|_| true);
        folder.emit(Work::Glue(Glue::Jump(instructions.end)));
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
    end: u32,
    at_target: bool,
    /// The prologue has the poll of the instruction at hand.
    has_polled: bool,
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

    /// The next tier may be offered a frame before its locals are set, unless a failure would drop them.
    fn prologue(&mut self) {
        let (spec, code) = (self.spec, self.code);
        let (slot, locals) = (
            self.function.signature().params.len(),
            code.named_locals(spec),
        );
        if spec.has_call_info && locals[slot..].iter().all(|&ty| spec.default_bits(ty) == 0) {
            self.has_polled = self.settings.instrumentation.polls
                && code.polls_at(0)
                && !code.instructions[0].is_target();
            let (slot, count) = (slot as u32, (locals.len() - slot) as u32);
            return self.emit(Work::Glue(Glue::Enter {
                slot,
                count,
                counts: self.settings.tiering,
                polls: self.has_polled,
            }));
        }
        let counts_late = self.spec.owns || self.spec.has_call_info;
        if !counts_late {
            self.count_call();
        }
        self.set_defaults();
        if self.spec.has_call_info {
            self.emit(Work::Glue(Glue::TakeCallInfo));
        }
        if counts_late {
            self.count_call();
        }
    }

    fn count_call(&mut self) {
        #[cfg(native)]
        if self.settings.tiering {
            self.emit(Work::Glue(Glue::CountCall));
        }
    }

    fn set_defaults(&mut self) {
        let (spec, code) = (self.spec, self.code);
        let others = self.function.signature().params.len()..code.named_locals(spec).len();
        if others.is_empty() {
            return;
        }
        // A function that is called often enough to repay the analysis is compiled.
        let read_first = if self.settings.fold
            && !self.settings.tiering
            && !self.settings.is_debuggable
            && code.local_slots.is_empty()
            && !code.has_handlers()
        {
            assigned::read_first(spec, code)
        } else {
            assigned::Locals::ALL
        };
        let needed = others
            .filter(|&local| read_first.contains(local) || spec.is_managed(code.locals[local]))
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
            self.land();
        }
        #[cfg(native)]
        if self.settings.tiering && instruction.is_loop_head() {
            self.emit(Work::Glue(Glue::CountIteration));
        }
        let instrumentation = self.settings.instrumentation;
        if instrumentation.polls
            && self.code.polls_at(self.index)
            && !core::mem::take(&mut self.has_polled)
        {
            self.emit(Work::Glue(Glue::Poll));
        }
        if instrumentation.fuel && instruction.starts_block() {
            self.emit(Work::Glue(Glue::Fuel(self.code.block_fuel(self.index))));
        }
        if instrumentation.probes {
            self.emit(Work::Glue(Glue::Probe));
        }
    }

    fn land(&mut self) {
        self.send_home(|_| true);
        if self
            .folded
            .landings
            .last()
            .is_none_or(|last| last.instruction != self.index)
        {
            self.folded.landings.push(Landing {
                instruction: self.index,
                item: self.folded.items.len() as u32,
            });
        }
        (self.at_target, self.cached) = (true, None);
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
        self.move_to(MOVE, Class::Word, source, to);
    }

    fn move_to(&mut self, opcode: u16, class: Class, source: Source, to: u32) {
        let mode = match source {
            Source::Constant(_) | Source::Enum(..) => Mode::Constant,
            Source::Slot(from) if from == to => return,
            Source::Slot(_) if self.is_cached(source, class) => Mode::Cache,
            Source::Slot(_) => Mode::Slot,
        };
        let variant = Variant {
            opcode,
            form: Form::default().with(0, mode),
        };
        self.emit(Work::MicroOp {
            variant,
            inputs: [source; FOLDED_INPUTS],
            base: to,
            output: to,
            ownership: 0,
        });
        self.cached = Some(Cached {
            slot: to,
            class,
            may_be_traced: true,
            is_output: false,
        });
    }

    fn is_cached(&self, source: Source, class: Class) -> bool {
        self.settings.fold
            && class != Class::Vector
            && self
                .cached
                .is_some_and(|cached| source == Source::Slot(cached.slot) && cached.class == class)
    }

    /// Moves the pending operands that `chosen` accepts to their homes.
    #[inline]
    fn send_home(&mut self, chosen: impl Fn(&Pending) -> bool) {
        while let Some(position) = self.pending.iter().position(&chosen) {
            let Pending {
                home,
                source,
                pair_type,
                is_borrowed,
                ..
            } = self.pending.remove(position);
            match (pair_type, source) {
                (Some(ty), Source::Slot(from)) if is_borrowed => {
                    self.emit(Work::Glue(Glue::CopyEnum { from, to: home, ty }))
                }
                (Some(ty), _) if self.spec.is_vector(Type::Value(ty)) => {
                    self.move_to(MOVE_VECTOR, Class::Vector, source, home)
                }
                (Some(_), _) => self.move_to(MOVE_ENUM, Class::Enum, source, home),
                (None, _) => self.copy(source, home),
            }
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

    fn push_value(&mut self, home: u32, source: Source, ty: Type) {
        let pair_type = match ty {
            Type::Value(index) if self.spec.second_slot(ty).is_some() => Some(index),
            _ => None,
        };
        let is_borrowed = self.spec.is_owning(ty) && matches!(source, Source::Slot(_));
        self.push(Pending {
            home,
            source,
            managed: self.spec.is_managed(ty),
            pair_type,
            is_borrowed,
        });
    }

    fn push_local(&mut self, home: u32, local: u32) {
        self.push_value(home, Source::Slot(local), self.code.locals[local as usize]);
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
            _ => self.code.has_managed,
        }
    }

    /// Handles an instruction that only moves values, if it needs no micro-op of its own.
    fn only_moves(&mut self, op: &OpSpec, instruction: &Instruction) -> bool {
        let top = self.code.first_operand_slot() + self.code.stacks.height(instruction.stack);
        let local = || self.code.immediate(instruction, 0) as u32;
        match op.role {
            Role::PushesLocal if op.pairs.is_some() && self.code.addressed[local() as usize] => {
                return false;
            }
            Role::PopsToLocal | Role::CopiesToLocal if op.pairs.is_some() => return false,
            Role::Shuffles(order) if op.pairs.is_some() => return self.drop_pairs(op, top, order),
            Role::PushesLocal if self.code.addressed[local() as usize] => {
                self.copy(Source::Slot(local()), top)
            }
            Role::PushesLocal => self.push_local(top, local()),
            Role::PushesConstant if format::pairs(op).vector_outputs != 0 => return false,
            Role::PushesConstant => {
                let [first, second] = self.catalogue.constant(self.function, instruction);
                let Operand::One(TypeRef::Is(ty)) = op.outputs[0] else {
                    return false;
                };
                let source = if op.pairs.is_some() {
                    Source::Enum(first as u32, second)
                } else {
                    Source::Constant(first)
                };
                self.push_value(top, source, ty);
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

    /// Dropping a pair is free if it can't own, or is pending.
    fn drop_pairs(&mut self, op: &OpSpec, top: u32, order: &[u8]) -> bool {
        let base = top - op.inputs.len() as u32;
        let pending = self
            .pending
            .iter()
            .filter(|pending| pending.home >= base)
            .count();
        let is_free = order.is_empty()
            && (format::pairs(op).owning_inputs == 0 || pending == op.input_values().len());
        if is_free {
            self.pop_down_to(base);
        }
        is_free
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
            base + u32::from(op.kept_on_jump)
        } else {
            0
        };
        self.send_home(|pending| pending.home < kept);
        let observable = properties.intersects(OBSERVABLE);
        if observable {
            self.send_home_for_runtime(properties, base);
        }
        if properties.contains(Properties::WRITES_LOCAL) {
            for (position, immediate) in op.immediates.iter().enumerate() {
                if let ImmediateKind::Local(_) = immediate.kind {
                    let local = Source::Slot(self.code.immediate(instruction, position) as u32);
                    self.send_home(|pending| pending.source == local);
                }
            }
        }
        let calls = format::resumes_in_place(properties);
        let has_one_output = format::has_one_output(op);
        // What the output replaces is dropped last, so the row must leave it alone.
        let replaces_own_local = format::pairs(op).owning_outputs != 0
            && properties.intersects(Properties::WRITES_LOCAL | Properties::ADDRESSES_LOCAL);
        let store = if has_one_output && !calls && !replaces_own_local {
            self.following_store()
        } else {
            None
        };
        if let Some((local, _)) = store {
            self.send_home(|pending| pending.home < base && pending.source == Source::Slot(local));
        }
        if properties.contains(Properties::CALLS) {
            // The callee's frame covers the homes of the inputs.
            self.send_home(|pending| pending.home >= base);
        }

        let (form, inputs) = self.place_inputs(op, instruction, homes);
        let mut ownership = if store.is_some() { ASSIGNS } else { 0 };
        for (position, source) in inputs.iter().enumerate().take(op.input_values().len()) {
            let is_local = matches!(*source, Source::Slot(slot) if slot < self.code.env_slot());
            ownership |= u32::from(is_local) << position;
        }
        if observable {
            let may_leave = properties.contains(Properties::AWAITS);
            self.folded.absent.extend(
                self.pending
                    .iter()
                    .filter(|pending| pending.managed || may_leave),
            );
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
            ownership,
        });
        if properties.contains(Properties::CALLS) {
            self.cached = Some(Cached {
                slot: base,
                class: Class::Word,
                may_be_traced: true,
                is_output: false,
            });
        } else if has_one_output && !calls {
            let (class, may_be_traced) = (Class::of_output(op), self.may_be_traced(op.outputs[0]));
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

    /// Sends home what the runtime can't do with `absent`: the operands that a handler keeps, clones
    /// that it would have to make, and copies of locals that a debugger may change.
    fn send_home_for_runtime(&mut self, properties: Properties, base: u32) {
        let (spec, code) = (self.spec, self.code);
        if let Some(handler) = code.handler_at(spec, self.index) {
            self.send_home(|pending| pending.home < code.first_operand_slot() + handler.height);
        }
        if self.settings.is_debuggable
            && properties.intersects(Properties::CALLS | Properties::WAITS)
        {
            self.send_home(|pending| pending.home < base);
        } else if spec.owns && properties.contains(Properties::AWAITS) {
            self.send_home(|pending| pending.home < base && pending.is_borrowed);
        }
    }

    /// The local that the next instruction stores in, if nothing can come between the two.
    fn following_store(&self) -> Option<(u32, Role)> {
        let next = self.code.instructions.get(self.index as usize + 1)?;
        let role = self.spec.ops[next.opcode as usize].role;
        if !self.settings.fold
            || self.index + 1 == self.end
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
        let count = op.input_values().len().min(FOLDED_INPUTS);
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
        let is_constant = |source| !matches!(source, Source::Slot(_));
        if op.can(Properties::COMMUTES) && op.quickens_to.is_empty() {
            let (first, second) = (self.source(homes[0]), self.source(homes[1]));
            if is_constant(first) || self.is_cached(second, Class::of_input(op, 1)) {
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
        // A moved root is read again from its slot.
        let may_cache =
            !(op.can(Properties::SAFEPOINT) && self.spec.value_types.iter().any(|ty| ty.moves));
        let cached = positions
            .filter(|_| may_cache)
            .filter(|&position| self.is_cached(inputs[position], Class::of_input(op, position)))
            .map(|position| form.with(position, Mode::Cache))
            .find(|&form| exists(form));
        (cached.unwrap_or(form), inputs)
    }
}
