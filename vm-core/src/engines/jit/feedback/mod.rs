//! What the recording code of a function or a loop has seen, and where speculative code can come back into it.

mod caches;
mod guesses;
mod targets;

use core::cell::{Cell, RefCell};
use core::ops::Range;
use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::loops::Loops;
use crate::Word;
use crate::engines::stub::Stub;
use crate::program::Code;
use crate::runtime::{Context, Function, Status};
use crate::spec::{ImmediateKind, MachineSpec, OWNING_TAG, Properties, Role};
pub use caches::{CacheSite, Content};
use guesses::GuessKey;
pub use guesses::{Guess, Verdict};
pub use targets::{CallSite, Target, TargetKind, is_small, note_target};

const BRANCHES_PER_CHUNK: usize = 128;

/// How many instructions of a loop are searched for locals, and how many of those are watched.
const LOOP_SAMPLE: usize = 256;
const MOST_WATCHED_LOCALS: usize = 12;

/// A loop with more instructions is not peeled.
const MOST_PEELED: usize = 320;

/// Whether a branch's condition has been false, and whether it has been true.
pub type Ways = [Cell<bool>; 2];

pub struct Feedback {
    /// As in the `Request` for the code.
    pub only_loop: Option<Range<u32>>,
    /// Recording code counts it down at each return and each iteration.
    pub countdown: Cell<i32>,
    /// For an instruction and an opcode that it can be, the number of the emitter's first branch.
    first_branches: RefCell<HashMap<(u32, u16), usize>>,
    branches: Cell<usize>,
    /// Machine code holds their addresses.
    #[expect(clippy::vec_box, reason = "a chunk must stay where it is")]
    ways: RefCell<Vec<Box<[Ways; BRANCHES_PER_CHUNK]>>>,
    pub loops: BTreeMap<u32, LoopHead>,
    pub calls: BTreeMap<u32, CallSite>,
    /// Only for the instructions that have awaited a call.
    pub awaited: RefCell<BTreeMap<u32, CallSite>>,
    pub caches: BTreeMap<u32, CacheSite>,
    /// Machine code holds their addresses too.
    pub guesses: RefCell<BTreeMap<GuessKey, Box<Guess>>>,
    instructions: Box<[Recorded]>,
    /// The address of the recording code.
    pub start: Cell<usize>,
    /// How often speculative code has exited to that, and how often for a rare host function.
    pub exits: Cell<u64>,
    pub rare_exits: Cell<u64>,
    /// The functions that its newest speculative code has inlined. They may have been unloaded since.
    pub callees: RefCell<Vec<*const Function>>,
    /// What the compiler has found: it is no leaf; it can't be inlined; its code must take nothing but branches for granted.
    pub needs_frame: Cell<bool>,
    pub stays_apart: Cell<bool>,
    pub is_cautious: Cell<bool>,
}

/// An offset is in the recording code, and 0 is nowhere.
#[derive(Clone, Default)]
pub struct Recorded {
    /// Where it starts the instruction, once its fuel is paid.
    pub side_entry: Cell<u32>,
    /// Where the instruction's callee and its stub return to.
    pub call_return: Cell<u32>,
    pub stub_return: Cell<u32>,
    pub has_fallen_back: Cell<bool>,
    /// Past a cold path, speculative code has come to a call to the host, and to its awaited call.
    pub has_called_host: Cell<bool>,
    pub has_awaited: Cell<bool>,
    /// The compiler has found that it can't exit in place of its call.
    pub needs_call: Cell<bool>,
}

pub struct LoopHead {
    /// In the recording code, before the fuel is paid.
    pub entry: Cell<usize>,
    /// In the newest code that has replaced that, or 0.
    pub replacement: Cell<usize>,
    pub locals: Box<[WatchedLocal]>,
    /// One past its last instruction, if it is short and has no loop inside.
    pub end: Option<u32>,
    /// The compiler has found that it can't be peeled.
    pub stays_whole: Cell<bool>,
    /// It has found that the objects which go round can't be sunk, and which of their `Parts::values` vary.
    pub carries_nothing: Cell<bool>,
    pub varying_parts: Cell<u64>,
}

impl LoopHead {
    pub fn newest_entry(&self) -> usize {
        match self.replacement.get() {
            0 => self.entry.get(),
            replacement => replacement,
        }
    }
}

/// An enum that a loop reads before it assigns it.
pub struct WatchedLocal {
    pub slot: u32,
    /// The bits that have been set in its tag, and above those, the ones that have been clear.
    pub bits: Cell<u64>,
}

impl WatchedLocal {
    /// The one tag that it has had at the head of the loop, unless that owns.
    pub fn tag(&self) -> Option<u64> {
        let (set, clear) = (self.bits.get() as u32, (self.bits.get() >> 32) as u32);
        Some(set.into()).filter(|&tag| set == !clear && tag < OWNING_TAG)
    }
}

impl Feedback {
    pub fn new(
        context: &Context,
        function: &Function,
        only_loop: Option<Range<u32>>,
        countdown: i32,
    ) -> Self {
        let (spec, code) = (context.spec(), function.code());
        let epoch =
            (spec.cache_epoch).map(|at| context.host.wrapping_byte_add(at).cast_const().cast());
        let range = only_loop
            .clone()
            .unwrap_or(0..code.instructions.len() as u32);
        let instructions = || {
            range
                .clone()
                .map(|index| (index, &code.instructions[index as usize]))
        };
        let with =
            |properties| instructions().filter(move |(_, it)| function.op(it).can(properties));
        let heads = instructions().filter(|(_, it)| it.is_loop_head());
        let heads: Vec<_> = heads.map(|(index, _)| index).collect();
        let loops = (!heads.is_empty()).then(|| Loops::of(spec, code));
        let head = |(position, &index): (usize, &u32)| {
            let extent = loops.as_ref().map(|loops| loops.extent(index));
            let next = heads.get(position + 1).map_or(range.end, |next| *next);
            let head = LoopHead {
                entry: Cell::new(0),
                replacement: Cell::new(0),
                locals: watched_locals(spec, code, index),
                end: extent
                    .filter(|it| it.end <= next && it.len() <= MOST_PEELED)
                    .map(|it| it.end),
                stays_whole: Cell::new(false),
                carries_nothing: Cell::new(false),
                varying_parts: Cell::new(0),
            };
            (index, head)
        };
        Self {
            only_loop,
            countdown: countdown.into(),
            first_branches: RefCell::default(),
            branches: Cell::new(0),
            ways: RefCell::default(),
            loops: heads.iter().enumerate().map(head).collect(),
            calls: with(Properties::CALLS | Properties::TAIL_CALLS)
                .map(|(index, _)| (index, CallSite::default()))
                .collect(),
            awaited: RefCell::default(),
            caches: with(Properties::HAS_CACHE)
                .filter(|(_, it)| !function.op(it).can(Properties::QUICKENS))
                .filter_map(|(index, it)| Some((index, CacheSite::new(function, it, epoch)?)))
                .collect(),
            guesses: RefCell::default(),
            instructions: vec![Recorded::default(); range.len()].into(),
            start: Cell::new(0),
            exits: Cell::new(0),
            rare_exits: Cell::new(0),
            callees: RefCell::default(),
            // A value that owns is known by the slot that it is in.
            needs_frame: Cell::new(spec.owns),
            stays_apart: Cell::new(false),
            is_cautious: Cell::new(false),
        }
    }

    /// The address of an offset in the recording code.
    pub fn address(&self, offset: u32) -> Option<usize> {
        (offset != 0).then(|| self.start.get() + offset as usize)
    }

    /// Whether the instruction's row has needed more than its usual paths.
    pub fn has_been_slow(&self, index: u32) -> bool {
        match self.caches.get(&index) {
            Some(cache) => cache.has_missed.get() || cache.is_varied.get(),
            None => self.instruction(index).has_fallen_back.get(),
        }
    }

    pub fn instruction(&self, index: u32) -> &Recorded {
        let first = self.only_loop.as_ref().map_or(0, |range| range.start);
        &self.instructions[(index - first) as usize]
    }

    /// Numbers an emitter's branches from here on, unless they have numbers.
    pub fn begin_branches(&self, instruction: u32, opcode: u16) -> usize {
        *self
            .first_branches
            .borrow_mut()
            .entry((instruction, opcode))
            .or_insert(self.branches.get())
    }

    pub fn first_branch(&self, instruction: u32, opcode: u16) -> Option<usize> {
        self.first_branches
            .borrow()
            .get(&(instruction, opcode))
            .copied()
    }

    /// The flags of a branch, which is at most one past the last that has any.
    pub fn flags(&self, branch: usize) -> *const Ways {
        let mut chunks = self.ways.borrow_mut();
        if branch == chunks.len() * BRANCHES_PER_CHUNK {
            chunks.push(Box::new(
                [const { [Cell::new(false), Cell::new(false)] }; _],
            ));
        }
        self.branches.set(self.branches.get().max(branch + 1));
        &chunks[branch / BRANCHES_PER_CHUNK][branch % BRANCHES_PER_CHUNK]
    }

    /// Takes it that a branch which is not recorded goes both ways.
    pub fn assume_both(&self, branch: usize) {
        let ways = &self.ways.borrow()[branch / BRANCHES_PER_CHUNK][branch % BRANCHES_PER_CHUNK];
        ways.iter().for_each(|way| way.set(true));
    }

    pub fn has_been(&self, branch: usize, outcome: bool) -> bool {
        self.ways.borrow()[branch / BRANCHES_PER_CHUNK][branch % BRANCHES_PER_CHUNK]
            [usize::from(outcome)]
        .get()
    }

    /// A number that grows whenever something new is seen.
    pub fn seen(&self) -> usize {
        let chunks = self.ways.borrow();
        let ways = chunks.iter().flat_map(|chunk| chunk.as_flattened());
        let locals = self.loops.values().flat_map(|head| &head.locals);
        let flags = (self.instructions.iter())
            .flat_map(|it| [&it.has_fallen_back, &it.has_called_host, &it.has_awaited]);
        ways.chain(flags).filter(|flag| flag.get()).count()
            + self.calls.values().map(CallSite::seen).sum::<usize>()
            + self
                .awaited
                .borrow()
                .values()
                .map(CallSite::seen)
                .sum::<usize>()
            + self.caches.values().map(CacheSite::seen).sum::<usize>()
            + (self.guesses.borrow().values())
                .map(|it| it.seen())
                .sum::<usize>()
            + locals
                .map(|local| local.bits.get().count_ones() as usize)
                .sum::<usize>()
    }
}

/// Runs a stub, and notes what that does to the instruction's cache, and whom it awaits.
///
/// # Safety
///
/// As for the stub, which is the third argument. The fourth is the `Feedback`.
pub unsafe extern "C" fn watch_stub(context: *mut Context) -> Status {
    // SAFETY: the caller's promise. The function is not unloaded while its call is in progress, and the
    // watcher is gone before this returns.
    unsafe {
        let [_, index, stub, feedback, ..] = (*context).arguments;
        let stub: Stub = core::mem::transmute(stub as usize);
        let place = (&*<*const Feedback>::from_bits(feedback), index as u32);
        let cache = place.0.caches.get(&place.1);
        let before = cache.map(CacheSite::sample);
        (*context).save_area.await_watcher = Some((note_awaited, (&raw const place).to_bits()));
        let status = stub(context);
        (*context).save_area.await_watcher = None;
        if let Some(cache) = cache.filter(|cache| Some(cache.sample()) == before) {
            cache.has_missed.set(true);
        }
        status
    }
}

/// The `AwaitWatcher` of `watch_stub`.
unsafe fn note_awaited(context: *mut (), place: u64, callee: u64) {
    // SAFETY: `watch_stub` is still running, and the callee is about to be called.
    let (context, &(feedback, index), callee) = unsafe {
        (
            &mut *context.cast::<Context>(),
            &*<*const (&Feedback, u32)>::from_bits(place),
            &*<*const Function>::from_bits(callee),
        )
    };
    feedback.instruction(index).has_awaited.set(true);
    let mut sites = feedback.awaited.borrow_mut();
    targets::add_target(
        context,
        sites.entry(index).or_default(),
        callee,
        TargetKind::Awaited,
    );
}

fn watched_locals(spec: &MachineSpec, code: &Code, head: u32) -> Box<[WatchedLocal]> {
    let (mut watched, mut named) = (Vec::new(), Vec::new());
    for instruction in code.instructions[head as usize..].iter().take(LOOP_SAMPLE) {
        let op = &spec.ops[usize::from(instruction.opcode)];
        for (position, immediate) in op.immediates.iter().enumerate() {
            let slot = code.immediate(instruction, position) as u32;
            if !matches!(immediate.kind, ImmediateKind::Local(_)) || named.contains(&slot) {
                continue;
            }
            let is_read = op.role == Role::PushesLocal;
            named.extend((is_read || op.can(Properties::WRITES_LOCAL)).then_some(slot));
            if is_read
                && spec.as_enum(code.locals[slot as usize]).is_some()
                && !code.addressed[slot as usize]
            {
                watched.push(WatchedLocal {
                    slot,
                    bits: Cell::new(0),
                });
            }
        }
        if code
            .edges_from(op, instruction)
            .any(|edge| edge.target == head)
        {
            break;
        }
    }
    watched.truncate(MOST_WATCHED_LOCALS);
    watched.into()
}
