//! The walk over the instructions.

use core::ops::Range;

use vm_codegen::build::Builder;
use vm_codegen::ir::{Storage, Value};
use vm_codegen::primitive::{Condition, Width};

use super::state::{CodeOptions, JitSite, Mode, TooLarge, Workspace};
use super::wide;
use crate::engines::native::{NativeOp, width_of};
use crate::program::Instruction;
use crate::runtime::{FEW_SPILL_SLOTS, Function};
use crate::spec::{Properties, Role, Type};

/// Builds in `b` a function that has been prepared, or only one of its loops. It gives how many
/// slots past the frame are not free for spills.
pub fn build(
    b: &mut Builder,
    options: &CodeOptions,
    function: &Function,
    mode: Mode<'_>,
    only_loop: Option<Range<u32>>,
    most_primitives: usize,
) -> Result<u32, TooLarge> {
    let (code, spec, convention) = (function.code(), options.generated.spec, options.convention);
    let range = only_loop
        .clone()
        .unwrap_or(0..code.instructions.len() as u32);
    let instructions = &code.instructions[range.start as usize..range.end as usize];
    b.reset(code.frame_slots + FEW_SPILL_SLOTS as u32);
    b.deduces = spec.has_enums;
    let mut site = JitSite {
        frame: b.pinned(convention.frame),
        base: b.pinned(convention.base),
        fuel: b.pinned(convention.fuel),
        b,
        work: Workspace {
            labels: vec![None; range.len()],
            pending: Vec::with_capacity(16),
            ..Workspace::default()
        },
        options,
        mode,
        spec,
        function,
        code,
        range: range.clone(),
        is_whole: only_loop.is_none(),
        first_memory_slot: wide::first_memory_slot(spec, code, range.clone()),
        materialized: code.stacks.height(instructions[0].stack),
        overhang: 0,
        index: range.start,
        instruction: &instructions[0],
        op: &spec.ops[usize::from(instructions[0].opcode)],
        floor: 0,
        end: None,
        fallback: None,
        has_stub: false,
        exit: None,
        next_branch: None,
        alias: None,
    };
    if let Mode::Speculative(_) = mode {
        site.b.numbers_values = true;
        site.follow_tags();
    }
    site.declare_handlers();
    match only_loop {
        Some(_) => site.take_over_frame(),
        None => site.prologue(),
    }
    for (index, instruction) in range.clone().zip(instructions) {
        site.visit(index, instruction);
        let primitives = site.b.graph.insts.len();
        if primitives > most_primitives {
            let visited = (index + 1 - range.start) as usize;
            return Err(TooLarge {
                estimate: primitives * range.len() / visited,
            });
        }
    }
    site.build_exits(most_primitives)?;
    if let Mode::Speculative(feedback) = mode {
        site.finish_exits(feedback);
    }
    Ok(site.overhang)
}

impl<'a> JitSite<'a> {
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
            self.op.can(Properties::TRAPS | Properties::USES_HOST) || self.op.enums.is_some(),
        );
        if instruction.starts_block() {
            self.start_block();
        }
        self.admit_exits();
        match self.op.role {
            Role::PushesLocal if self.op.enums.is_some() => self.push_enum_local(),
            Role::PopsToLocal if self.op.enums.is_some() => self.assign_enum(false),
            Role::CopiesToLocal if self.op.enums.is_some() => self.assign_enum(true),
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
            self.open_exit();
            self.run_emitter(self.instruction.opcode);
        }
        self.close_exit();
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
    fn run_emitter(&mut self, opcode: u16) {
        self.op = &self.spec.ops[usize::from(opcode)];
        self.next_branch = match self.mode {
            Mode::Plain => None,
            Mode::Recording(feedback, _) => Some(feedback.begin_branches(self.index, opcode)),
            Mode::Speculative(feedback) => feedback.first_branch(self.index, opcode),
        };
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
            NativeOp::Stub(stub) => self.call_stub(stub),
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
        // The runtime finds the tag of an environment in the call info.
        let is_env_tag = self.spec.has_call_info && slot == self.code.call_info_slot();
        let storage = if self.spec.is_managed(ty)
            || is_env_tag
            || self.spec.debuggable
            || slot >= self.first_memory_slot
        {
            Storage::Root(slot)
        } else {
            Storage::Slot(slot)
        };
        self.b.var(storage, width_of(ty))
    }
}
