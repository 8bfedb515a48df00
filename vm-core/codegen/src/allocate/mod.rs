//! Gives registers to variables and writes machine code, in one pass from the start.
//!
//! A variable is loaded when it is read and stored when its register is needed or a call comes,
//! so it can be in a different register in each part of a function. Each label has one agreed
//! state of the registers, and the jumps to it get the moves that bring that about.

mod instructions;
mod loops;
mod merges;
mod moves;
mod registers;

use crate::analysis::{Analysis, Tracking};
use crate::assembler::{Assembler, BlockId, Mark, Section};
use crate::backend::Backend;
use crate::ir::{Graph, Op, Storage, Value};
use crate::registers::{Convention, Operand, Reg};
use loops::ActiveLoop;
use merges::{Binding, ForwardJump, MergePoint};

/// What differs between one piece of code and another.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The registers to allocate from.
    pub registers: u64,
    /// Temporaries that lose their register go in the slots from here on.
    pub first_spill_slot: u32,
    pub spill_slots: usize,
    /// Mark where each bytecode instruction's code starts.
    pub marks_sources: bool,
    /// Give each loop head an entry at which every variable is in its slot.
    pub enters_loops: bool,
}

/// One opcode keeps more values alive than there are registers and spill slots.
#[derive(Debug)]
pub struct TooManyTemporaries;

#[derive(Clone, Copy)]
struct Location {
    reg: Option<Reg>,
    /// The register that it had last, or has at the head of the innermost loop.
    preferred: Option<Reg>,
    slot: Option<u32>,
}

/// Buffers that outlive a function, to save allocating them.
#[derive(Default)]
pub struct Workspace {
    vars: Vec<Location>,
    merge_points: Vec<MergePoint>,
    jumps: Vec<ForwardJump>,
    /// The states that jumps and merge points refer to.
    held: Vec<Binding>,
    loops: Vec<ActiveLoop>,
    /// For each spill slot, the last position at which it is in use.
    spills: Vec<u32>,
    passed: Vec<moves::Transfer>,
    /// The bytecode instruction at each loop's head, and its entry.
    pub loop_entries: Vec<(u32, BlockId)>,
    /// The same for each handler.
    pub handler_entries: Vec<(u32, BlockId)>,
    /// And for each side entry.
    pub side_entries: Vec<(u32, BlockId)>,
}

struct Allocator<'a> {
    graph: &'a Graph,
    analysis: &'a Analysis,
    asm: &'a mut Assembler,
    backend: &'a dyn Backend,
    convention: &'static Convention,
    plan: Plan,
    work: &'a mut Workspace,
    position: usize,
    holders: [Value; 64],
    occupied: u64,
    /// The registers whose variable's slot is out of date.
    dirty: u64,
    /// The registers that the current instruction reads.
    locked: u64,
    /// A load that the next instruction makes, and its position.
    folded: Option<(Operand, usize)>,
    branches_left: usize,
    overflowed: bool,
}

impl Workspace {
    pub fn allocate(
        &mut self,
        graph: &Graph,
        analysis: &Analysis,
        plan: Plan,
        backend: &dyn Backend,
        asm: &mut Assembler,
    ) -> Result<(), TooManyTemporaries> {
        self.reset(graph);
        asm.clear();
        asm.vectors.clone_from(&graph.vectors);
        let entry = asm.block();
        asm.place(entry, Section::Hot);
        asm.open(entry);
        let mut allocator = Allocator {
            graph,
            analysis,
            asm,
            backend,
            convention: backend.convention(),
            plan,
            work: self,
            position: 0,
            holders: [Value::NONE; 64],
            occupied: 0,
            dirty: 0,
            locked: 0,
            folded: None,
            branches_left: analysis.after_branches.len(),
            overflowed: false,
        };
        allocator.run();
        if allocator.overflowed {
            Err(TooManyTemporaries)
        } else {
            Ok(())
        }
    }

    fn reset(&mut self, graph: &Graph) {
        self.vars.clear();
        self.vars
            .extend(graph.vars.iter().map(|var| match var.storage {
                Storage::Temporary => Location {
                    reg: None,
                    preferred: None,
                    slot: None,
                },
                Storage::Slot(slot) | Storage::Root(slot) => Location {
                    reg: None,
                    preferred: None,
                    slot: Some(slot),
                },
                Storage::Pinned(reg) => Location {
                    reg: Some(reg),
                    preferred: Some(reg),
                    slot: None,
                },
            }));
        self.merge_points.clear();
        self.merge_points
            .resize(graph.labels, MergePoint::default());
        self.jumps.clear();
        self.held.clear();
        self.loops.clear();
        self.spills.clear();
        self.loop_entries.clear();
        self.handler_entries.clear();
        self.side_entries.clear();
    }
}

impl Allocator<'_> {
    fn run(&mut self) {
        let mut source = None;
        for (position, inst) in self.graph.insts.iter().enumerate() {
            if matches!(inst.op, Op::Nop) {
                continue;
            }
            self.position = position;
            let section = if inst.is_cold() {
                Section::Cold
            } else {
                Section::Hot
            };
            if matches!(inst.op, Op::Label) {
                self.arrive(inst, section);
                source = None;
                continue;
            }
            if self.section() != section && self.folded.is_none() {
                self.asm.split(None, section);
                source = None;
            }
            if self.plan.marks_sources && source.replace(inst.source) != Some(inst.source) {
                self.asm.mark(0, Mark::Source(inst.source));
            }
            self.translate(inst);
        }
        self.asm.close(None, None);
    }

    #[inline]
    fn section(&self) -> Section {
        self.asm
            .current()
            .map_or(Section::Hot, |block| self.asm.blocks[block.index()].section)
    }

    #[inline]
    fn tracking(&self, variable: Value) -> Tracking {
        self.analysis.vars[variable.index()].tracking
    }

    /// The slot that holds `variable` when no register does.
    fn slot(&mut self, variable: Value) -> u32 {
        if let Some(slot) = self.work.vars[variable.index()].slot {
            return slot;
        }
        let (first, last) = self.analysis.vars[variable.index()].span;
        let (spills, most) = (&mut self.work.spills, self.plan.spill_slots);
        let len = variable.width().access().bytes().div_ceil(8) as usize;
        let free = spills
            .windows(len)
            .position(|slots| slots.iter().all(|busy_until| *busy_until < first))
            .unwrap_or_else(|| {
                self.overflowed |= spills.len() + len > most;
                spills.resize((spills.len() + len).min(most.max(len)), 0);
                spills.len() - len
            });
        spills[free..][..len].fill(last);
        *self.work.vars[variable.index()]
            .slot
            .insert(self.plan.first_spill_slot + free as u32)
    }
}
