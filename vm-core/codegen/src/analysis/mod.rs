//! What the allocator needs to know ahead: loops, and where each value is last read.
//!
//! Liveness is exact for temporaries and for the 128 most used variables, whose sets are single
//! words. Any other variable is stored whenever it is assigned, so that cost stays linear.

mod backward;
mod classes;
mod forward;

use core::ops::Range;

use crate::ir::{Graph, Value};
use crate::primitive::Width;
use crate::registers::Reg;

/// A set of tracked variables.
pub type Set = u128;

/// The set of one variable. Looking it up is quicker than shifting two words.
#[inline]
fn single(bit: u8) -> Set {
    static SINGLES: [Set; Set::BITS as usize] = {
        let (mut sets, mut bit) = ([0; Set::BITS as usize], 0);
        while bit < sets.len() {
            sets[bit] = 1 << bit;
            bit += 1;
        }
        sets
    };
    SINGLES[usize::from(bit) % SINGLES.len()]
}

/// How a variable's liveness is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// By this bit of a `Set`.
    Bit(u8),
    Temporary,
    /// It is taken to be always live.
    Untracked,
    Pinned,
}

/// The register that would save a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterHint {
    None,
    Reg(Reg),
    /// Whichever this variable would like.
    Like(Value),
}

#[derive(Clone, Copy)]
pub struct VarInfo {
    pub tracking: Tracking,
    /// A width whose registers suit it best. It may be in the others for a while.
    pub class: Width,
    pub hint: RegisterHint,
    /// The positions of a temporary's first assignment and last use.
    pub span: (u32, u32),
    /// It is stored whenever it is assigned, whether or not it is read.
    pub is_root: bool,
    /// Whether a temporary is live where the backward pass stands.
    live: bool,
}

/// The tracked variables at one place.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub live: Set,
    /// Read before the next call, on some path.
    pub wanted: Set,
    /// Live across a call before it is next assigned, on some path.
    outlives_call: Set,
}

#[derive(Clone, Default)]
pub struct LabelInfo {
    pub position: u32,
    pub demand: Demand,
    temporaries: Range<u32>,
    /// Read before it is assigned, up to the next label.
    exposed: Set,
    /// One past the index of the last edge that leads here.
    last_predecessor: u32,
    pub repeats: Option<Loop>,
}

/// The instructions from a label to the last jump back to it.
#[derive(Clone, Copy, Default)]
pub struct Loop {
    pub end: u32,
    pub used: Set,
    pub assigned: Set,
    pub calls: bool,
    pub has_inner: bool,
}

#[derive(Default)]
pub struct Analysis {
    pub vars: Vec<VarInfo>,
    /// The variable of each bit.
    pub tracked: Vec<Value>,
    pub labels: Vec<LabelInfo>,
    /// What is live after each conditional branch that is not taken, last branch first.
    pub after_branches: Vec<Set>,
    temporaries: Vec<Value>,
    predecessors: Vec<forward::Predecessor>,
}

impl Analysis {
    /// Also removes dead code, and sets each instruction's flags.
    pub fn run(&mut self, graph: &mut Graph) {
        self.find_loops(graph);
        self.choose_tracked(graph);
        self.choose_classes(graph);
        // Without loops, the backward pass meets every label before the jumps to it.
        if graph.has_loops {
            self.summarise(graph);
            self.solve_liveness();
        }
        self.annotate(graph);
    }

    #[inline]
    pub fn bit(&self, value: Value) -> Set {
        match self.tracking(value) {
            Some(Tracking::Bit(bit)) => single(bit),
            _ => 0,
        }
    }

    #[inline]
    pub fn tracking(&self, value: Value) -> Option<Tracking> {
        value
            .is_variable()
            .then(|| self.vars[value.index()].tracking)
    }

    fn temporaries_at(&self, label: &LabelInfo) -> &[Value] {
        &self.temporaries[label.temporaries.start as usize..label.temporaries.end as usize]
    }

    /// Whether a register that holds `variable` is worth anything at `label`.
    #[inline]
    pub fn is_live_at(&self, label: &LabelInfo, variable: Value) -> bool {
        match self.vars[variable.index()].tracking {
            Tracking::Bit(bit) => label.demand.live & single(bit) != 0,
            Tracking::Temporary => self.temporaries_at(label).contains(&variable),
            Tracking::Untracked | Tracking::Pinned => false,
        }
    }

    /// The variables in `set`.
    pub fn members(&self, mut set: Set) -> impl Iterator<Item = Value> {
        core::iter::from_fn(move || {
            let member = (set != 0).then(|| self.tracked[set.trailing_zeros() as usize]);
            set &= set.wrapping_sub(1);
            member
        })
    }
}
