//! The functions that an instruction has called.

use core::cell::{Cell, RefCell};

use smallvec::SmallVec;

use crate::Word;
use crate::runtime::{Context, Function, Status};
use crate::spec::{MachineSpec, Properties};

/// A call with more is left as it is.
const MOST_TARGETS: usize = 4;

/// A larger function is not inlined, and neither is one with more operands.
const MOST_INSTRUCTIONS: usize = 160;
const MOST_OPERANDS: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetKind {
    Call,
    Tail,
    Awaited,
}

#[derive(Clone, Copy)]
pub struct Target {
    /// It may have been unloaded, and is the same function only while it has this `Function::stamp`.
    pub function: *const Function,
    pub stamp: u64,
    pub kind: TargetKind,
    /// Its code is fit to be inlined.
    pub is_small: bool,
}

pub struct CallSite {
    /// The stamp of the last callee of a call, and of a tail call.
    pub last: [Cell<u64>; 2],
    pub targets: RefCell<SmallVec<[Target; 1]>>,
    /// It has had more than those.
    pub is_varied: Cell<bool>,
}

impl Default for CallSite {
    fn default() -> Self {
        Self {
            last: [const { Cell::new(u64::MAX) }; 2],
            targets: RefCell::default(),
            is_varied: Cell::new(false),
        }
    }
}

impl CallSite {
    pub fn seen(&self) -> usize {
        self.targets.borrow().len() + usize::from(self.is_varied.get())
    }
}

/// Whether its code is fit to be inlined.
pub fn is_small(spec: &MachineSpec, function: &Function) -> bool {
    if function.instruction_count() > MOST_INSTRUCTIONS {
        return false;
    }
    let code = function.code();
    let mut stops = Properties::SUSPENDS | Properties::TAKES_FIBER | Properties::WAITS;
    stops.set(Properties::TAIL_CALLS, spec.owns);
    code.frame_slots <= code.first_operand_slot() + MOST_OPERANDS
        && !code.has_addressed
        && !code.reads_varargs
        && !code.has_handlers()
        && (code.instructions.iter())
            .all(|it| !it.is_loop_head() && !spec.ops[usize::from(it.opcode)].can(stops))
}

/// Notes a callee. One that could be inlined is compiled next, since that takes its feedback.
///
/// # Safety
///
/// Recording code calls it, with its `CallSite`, the callee, and whether the call is a tail call.
pub unsafe extern "C" fn note_target(context: *mut Context) -> Status {
    // SAFETY: the caller's promise. The function is about to be called.
    let (context, site, function, is_tail) = unsafe {
        let [site, function, is_tail, ..] = (*context).arguments;
        (
            &mut *context,
            &*<*const CallSite>::from_bits(site),
            &*<*const Function>::from_bits(function),
            is_tail != 0,
        )
    };
    let kind = if is_tail {
        TargetKind::Tail
    } else {
        TargetKind::Call
    };
    add_target(context, site, function, kind);
    Status::Done
}

pub(super) fn add_target(
    context: &mut Context,
    site: &CallSite,
    function: &Function,
    kind: TargetKind,
) {
    if site.is_varied.get() || !function.is_prepared() {
        return;
    } else if function.stamp.get() == 0 {
        context.counters.stamps += 1;
        function.stamp.set(context.counters.stamps);
    }
    let (stamp, mut targets) = (function.stamp.get(), site.targets.borrow_mut());
    site.last[usize::from(kind == TargetKind::Tail)].set(stamp);
    if targets
        .iter()
        .any(|it| (it.stamp, it.kind) == (stamp, kind))
    {
        return;
    } else if targets.len() == MOST_TARGETS {
        return site.is_varied.set(true);
    }
    let is_small = is_small(context.spec(), function);
    if is_small && !function.is_wanted.replace(true) {
        function.heat.set(0);
        function.countdown.set(0);
    }
    targets.push(Target {
        function,
        stamp,
        kind,
        is_small,
    });
}
