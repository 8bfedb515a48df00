//! The walk over the instructions.

use core::ops::Range;

use vm_codegen::build::Builder;
use vm_codegen::ir::{Storage, Value};
use vm_codegen::primitive::{Condition, Width};

use super::state::{Built, CodeOptions, JitSite, Mode, Pads, Shared, TooLarge, Workspace};
use super::{callees, objects, wide};
use crate::engines::native::{NativeOp, width_of};
use crate::runtime::{FEW_SPILL_SLOTS, Function};
use crate::spec::{Properties, Role, Type};

/// How often speculative code is built with guesses, before it is built without.
const ATTEMPTS: u32 = 8;

/// The most slots for what peeled loops keep of their first iterations.
const MOST_INVARIANTS: u32 = 48;

/// Builds in `b` a function that has been prepared, or only one of its loops.
pub fn build(
    b: &mut Builder,
    options: &CodeOptions,
    function: &Function,
    mode: Mode<'_>,
    only_loop: Option<Range<u32>>,
    most_primitives: usize,
) -> Result<Built, TooLarge> {
    let (frame_slots, mut attempts) = (function.frame_slots(), 0);
    loop {
        attempts += 1;
        let (inlined_slots, is_cautious) = match mode {
            Mode::Speculative(it) => (
                callees::MOST_OVERHANG,
                it.is_cautious.get() || attempts > ATTEMPTS,
            ),
            _ => (0, true),
        };
        b.reset(frame_slots + inlined_slots + FEW_SPILL_SLOTS as u32);
        b.deduces = options.generated.spec.has_enums;
        let mut shared = Shared::new(function, callees::BUDGET, is_cautious);
        let site = JitSite::new(b, &mut shared, options, function, mode, only_loop.clone());
        let (frame_end, pads) = site.build_outermost(most_primitives)?;
        let sunk = b.sink_objects();
        let (invariants, head) = match is_cautious {
            true => (0, 0),
            false => b.house_invariants(frame_slots + shared.overhang),
        };
        if let (Mode::Speculative(feedback), true) = (mode, invariants > MOST_INVARIANTS) {
            feedback.loops[&head].stays_whole.set(true);
        } else if !shared.is_spoiled {
            let overhang = shared.overhang + invariants;
            // A little fits among the spill slots.
            let is_little = shared.callees.is_empty() && overhang as usize <= FEW_SPILL_SLOTS / 2;
            let reach = if is_little { 0 } else { overhang as u16 };
            frame_end
                .inspect(|&end| b.patch(end, |bytes| bytes.wrapping_add(8 * u64::from(reach))));
            return Ok(Built {
                overhang,
                reach,
                stops: shared.stops,
                callees: shared.callees,
                pads,
                recipes: objects::finish_recipes(b, shared.recipes),
                sunk,
            });
        }
    }
}

impl<'a> JitSite<'a> {
    pub(super) fn new(
        b: &'a mut Builder,
        shared: &'a mut Shared,
        options: &'a CodeOptions,
        function: &'a Function,
        mode: Mode<'a>,
        only_loop: Option<Range<u32>>,
    ) -> Self {
        let (code, spec, convention) =
            (function.code(), options.generated.spec, options.convention);
        let range = only_loop
            .clone()
            .unwrap_or(0..code.instructions.len() as u32);
        let instruction = &code.instructions[range.start as usize];
        Self {
            frame: b.pinned(convention.frame),
            base: b.pinned(convention.base),
            fuel: b.pinned(convention.fuel),
            b,
            shared,
            work: Workspace {
                labels: vec![None; range.len()],
                pending: Vec::with_capacity(16),
                ..Workspace::default()
            },
            callers: None,
            join: None,
            offset: 0,
            options,
            mode,
            spec,
            function,
            code,
            is_whole: only_loop.is_none(),
            first_memory_slot: wide::first_memory_slot(spec, code, range.clone()),
            materialized: code.stacks.height(instruction.stack),
            index: range.start,
            range,
            instruction,
            op: &spec.ops[usize::from(instruction.opcode)],
            floor: 0,
            end: None,
            fallback: None,
            has_stub: false,
            is_past_cold_path: false,
            exit: None,
            next_branch: None,
            content: None,
            miss: None,
            call_info: None,
            alias: None,
        }
    }

    /// It gives the constant by which a prologue finds the end of the frame, and `Built::pads`.
    fn build_outermost(
        mut self,
        most_primitives: usize,
    ) -> Result<(Option<Value>, Pads), TooLarge> {
        if let Mode::Speculative(_) = self.mode {
            self.b.number_values();
            self.follow_tags();
        }
        self.declare_handlers();
        let frame_end = self.is_whole.then(|| self.prologue());
        if !self.is_whole {
            self.take_over_frame();
        } else if let Mode::Counting(on_countdown) = self.mode {
            self.count_towards_recording(on_countdown, false);
        }
        let mut next = self.range.start;
        while next < self.range.end {
            next = self.build_from(next);
            let primitives = self.b.graph.insts.len();
            if primitives > most_primitives {
                return Err(TooLarge {
                    estimate: primitives * self.range.len() / (next - self.range.start) as usize,
                });
            }
        }
        self.build_exits(most_primitives)?;
        if let Mode::Speculative(feedback) = self.mode {
            self.build_loop_exits(feedback);
            self.build_exit_tail(feedback);
        }
        Ok((frame_end, self.build_return_pads()))
    }

    #[inline]
    fn move_to(&mut self, index: u32) {
        (self.index, self.instruction) = (index, &self.code.instructions[index as usize]);
        self.op = &self.spec.ops[usize::from(self.instruction.opcode)];
        if self.callers.is_none() {
            self.shared.source = index;
        }
    }

    /// The instruction that the code at hand belongs to, in the function that it is compiled for.
    #[inline]
    pub(super) fn source(&self) -> u32 {
        self.shared.source
    }

    pub(super) fn arrive_at(&mut self, index: u32) {
        self.move_to(index);
        self.arrive();
    }

    #[inline]
    pub(super) fn visit(&mut self, index: u32) {
        let has_label = self.work.labels[(index - self.range.start) as usize].is_some();
        if has_label || self.code.instructions[index as usize].is_target() {
            self.arrive_at(index);
        }
        self.run_instruction(index);
    }

    #[inline]
    pub(super) fn run_instruction(&mut self, index: u32) {
        if !self.b.is_reachable() {
            return;
        }
        self.move_to(index);
        self.b.start_opcode(
            self.source(),
            self.op.can(Properties::TRAPS | Properties::USES_HOST) || self.op.pairs.is_some(),
        );
        if self.b.has_private_objects() {
            self.tidy_holders();
        }
        if self.instruction.starts_block() {
            self.start_block();
        }
        self.admit_exits();
        match self.op.role {
            Role::PushesLocal if self.op.pairs.is_some() => self.push_pair_local(),
            Role::PopsToLocal if self.op.pairs.is_some() => self.assign_pair(false),
            Role::CopiesToLocal if self.op.pairs.is_some() => self.assign_pair(true),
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
            let cache = self.cache_site();
            cache.inspect(|cache| _ = cache.sample());
            self.prepare_operands(self.op.properties);
            self.open_exit();
            if let Some(cache) = cache {
                self.run_for_contents(cache);
            }
            self.run_emitter(self.instruction.opcode);
            self.content = None;
        }
        if let Some(end) = self.end.take() {
            self.b.bind(end);
        }
        if !self.may_share_exit() {
            self.close_exit();
        }
        self.push_outputs();
        if !self.work.inlined_calls.is_empty() {
            self.build_inlined_calls();
        }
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
        self.open_exit();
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
    pub(super) fn run_emitter(&mut self, opcode: u16) {
        self.op = &self.spec.ops[usize::from(opcode)];
        self.next_branch = match self.mode {
            Mode::Plain | Mode::Counting(_) => None,
            Mode::Recording(feedback, _) => Some(feedback.begin_branches(self.index, opcode)),
            Mode::Speculative(feedback) => feedback.first_branch(self.index, opcode),
        };
        self.is_past_cold_path = false;
        self.work.steady_values.clear();
        self.work.sampled = None;
        self.has_stub = matches!(self.options.ops[usize::from(opcode)], NativeOp::Partly(..));
        match self.options.ops[usize::from(opcode)] {
            NativeOp::Lowered(emit) => emit(self),
            NativeOp::Partly(emit, stub) => {
                emit(self);
                if let Some(fallback) = self.fallback.take() {
                    self.leave_opcode();
                    self.b.bind(fallback);
                    self.record_fallback();
                    self.call_stub(stub);
                }
            }
            NativeOp::Stub(stub) => {
                self.exit_unless_slow();
                self.record_fallback();
                self.call_stub(stub);
            }
        }
        if self.has_output_window() && self.b.is_reachable() {
            self.flush_window();
            self.outputs_from_slots(false);
        }
    }

    /// Ends a path that has set its outputs.
    pub(super) fn leave_opcode(&mut self) {
        if self.b.is_reachable() {
            let end = *self.end.get_or_insert_with(|| self.b.label());
            self.b.goto(end);
        }
    }

    pub(super) fn slot_variable(&mut self, slot: u32, ty: Type) -> Value {
        self.new_variable(slot, width_of(self.spec, ty), self.spec.is_managed(ty))
    }

    pub(super) fn new_variable(&mut self, slot: u32, width: Width, is_managed: bool) -> Value {
        // The runtime finds the tag of an environment in the call info.
        let is_env_tag =
            self.spec.has_call_info && slot == self.shared.outermost().code().call_info_slot();
        let storage = if is_managed
            || is_env_tag
            || self.options.is_debuggable
            || slot >= self.first_memory_slot
        {
            Storage::Root(slot)
        } else {
            Storage::Slot(slot)
        };
        self.b.var(storage, width)
    }
}
