//! When hot code is compiled, and for which tier.

use core::ops::Range;

use hashbrown::HashMap;

use super::budget::Budget;
use super::versions::{Seen, Step, Versions};
use crate::Word;
use crate::engines::jit::{self, CompileError, Feedback, JitCode, Loops, Region, Request, Tier};
use crate::program::Instruction;
use crate::runtime::{Config, Context, Function, Status};
use crate::spec::{ImmediateKind, Properties, Type};

/// In a function with more instructions, a loop that is under a quarter of it is compiled alone.
const LARGE_FUNCTION: usize = 2048;

/// Changing tier costs more than compiled code saves in a leaf with this few instructions.
const TINY_FUNCTION: usize = 24;

/// For each instruction. Without this guess, attempts that can't succeed would use up the budget.
const LEAST_RECORDING_PRIMITIVES: usize = 24;

/// See `waits_its_turn`. A hot loop counts as the least.
const LEAST_TURNS: usize = 8;
const INSTRUCTIONS_PER_TURN: usize = 2;

/// How many calls and iterations of plain code it takes to repay compiling it twice more.
const PLAIN_RUNS: i32 = 100_000;

/// A callee that is to be inlined records for so long. Most are no longer called by then, and need no speculative code of their own.
const WANTED_RUNS: u32 = 4000;

/// A larger function spends too little of its time on calls to gain from inlining alone.
const SMALL_CALLER: usize = 400;

/// `Context::tiers`.
pub struct State {
    /// Absent if the embedder has lowered a threshold, and so asks for code at exactly that count.
    budget: Option<Budget>,
    histories: HashMap<Region, History>,
}

/// That of a function, or of its loop at a head.
#[derive(Default)]
struct History {
    /// The primitives that it was last found to need.
    needs: Option<usize>,
    /// Present once its recording code has counted down.
    versions: Option<Versions>,
    /// These two are only a function's. The second is how often it has been hot while it waited to be compiled.
    loops: Option<Loops>,
    turns: usize,
}

impl State {
    pub fn new(config: &Config) -> Self {
        Self {
            budget: (!config.is_eager()).then(Budget::new),
            histories: HashMap::new(),
        }
    }

    fn history(&mut self, region: Region) -> &mut History {
        self.histories.entry(region).or_default()
    }

    pub fn forget(&mut self, functions: &[Function]) {
        let gone = functions.as_ptr_range();
        self.histories
            .retain(|(function, _), _| !gone.contains(function));
    }
}

/// Why hot code goes on in the interpreter.
pub enum Declined {
    /// It doesn't: the context holds an error.
    Failed,
    ForNow,
    ForGood,
}

/// # Safety
///
/// `context` runs this engine, and nothing else borrows its state for `'a`.
pub unsafe fn state<'a>(context: *const Context) -> &'a mut State {
    // SAFETY: the caller's promise.
    unsafe { &mut *(*context).tiers.get() }
}

/// Makes the machine code of `function` ready to run, or else sets when it is next tried.
///
/// # Safety
///
/// The promises of `Compiler`.
#[inline]
pub unsafe fn promote_function(context: *mut Context, function: &Function) -> Result<(), Declined> {
    // SAFETY: the caller's promise.
    unsafe {
        if jit::can_run(context, function) {
            return Ok(());
        }
        let promoted = match function.is_compiled.get() {
            true => seal(context),
            false if waits_its_turn(context, function, 1) => Err(Declined::ForNow),
            false => compile(context, function, None, None),
        };
        function.heat.set(match promoted {
            Ok(()) if state(context).budget.is_some() && is_tiny_leaf(&*context, function) => {
                i32::MAX
            }
            Ok(()) | Err(Declined::Failed) => 0,
            Err(Declined::ForNow) => (*context)
                .config
                .jit_threshold
                .try_into()
                .unwrap_or(i32::MAX),
            Err(Declined::ForGood) => i32::MAX,
        });
        promoted
    }
}

/// Rows that match on enums take ten times as long to compile as others, so their function has to be hot several times.
///
/// # Safety
///
/// `context` runs this engine, and `function` is hot.
unsafe fn waits_its_turn(context: *mut Context, function: &Function, more: usize) -> bool {
    // SAFETY: the caller's promise.
    let (state, spec, counters) =
        unsafe { (state(context), (*context).spec(), &(*context).counters) };
    let patience = match &state.budget {
        Some(budget) if spec.has_enums && !function.is_wanted.get() => budget.patience(counters),
        _ => return false,
    };
    let turns = &mut state.history((function, None)).turns;
    *turns += more;
    *turns < patience * (function.instruction_count() / INSTRUCTIONS_PER_TURN).max(LEAST_TURNS)
}

fn is_tiny_leaf(context: &Context, function: &Function) -> bool {
    let (instructions, ops) = (&function.code().instructions, context.generated.spec.ops);
    instructions.len() <= TINY_FUNCTION
        && instructions.iter().all(|instruction| {
            !instruction.is_loop_head()
                && !ops[usize::from(instruction.opcode)].can(
                    Properties::CALLS
                        | Properties::TAIL_CALLS
                        | Properties::SUSPENDS
                        | Properties::TAKES_FIBER,
                )
        })
}

/// Makes machine code for the loop at `head` ready to run.
///
/// # Safety
///
/// The promises of `Compiler`.
pub unsafe fn promote_loop(
    context: *mut Context,
    function: &Function,
    head: u32,
) -> Result<(), Declined> {
    // SAFETY: the caller's promise.
    unsafe {
        if jit::loop_entry(context, function, head).is_some() {
            return seal(context);
        }
        let (spec, len) = ((*context).generated.spec, function.instruction_count());
        let extent = || {
            let loops = &mut state(context).history((function, None)).loops;
            loops
                .get_or_insert_with(|| Loops::of(spec, function.code()))
                .extent(head)
        };
        let is_apart =
            (*context).config.loops_alone || len > LARGE_FUNCTION && 4 * extent().len() < len;
        if !is_apart {
            if waits_its_turn(context, function, LEAST_TURNS) {
                return Err(Declined::ForNow);
            }
            match compile(context, function, None, None) {
                Ok(()) => function.heat.set(0),
                Err(Declined::ForNow) if 2 * extent().len() < len => {}
                Err(declined) => return Err(declined),
            }
        }
        if function.is_compiled.get() {
            return Ok(());
        }
        compile(context, function, Some(extent()), None)
    }
}

/// Recording code has counted down. Its arguments and result are as `site::countdown` says.
///
/// # Safety
///
/// Only such code calls it, through a trampoline.
unsafe extern "C" fn on_countdown(context: *mut Context) -> Status {
    // SAFETY: the trampoline has published the frame, whose code keeps its feedback alive.
    unsafe {
        let ([function, feedback, head, ..], slots) =
            ((*context).arguments, (*(*context).frame).slots);
        let (function, feedback) = (
            &*<*const Function>::from_bits(function),
            &*<*const Feedback>::from_bits(feedback),
        );
        let region = jit::region(function, feedback.only_loop.as_ref());
        let window = (*context).config.recorded_runs();
        let versions = move || {
            state(context)
                .history(region)
                .versions
                .get_or_insert_default()
        };
        let code = move || JitCode::of(context);
        let seen = move || Seen {
            novelty: code().seen(feedback),
            // Those are meant to be in vain.
            exits: if (*context).config.stress_exits {
                0
            } else {
                code().exits(feedback)
            },
        };
        let tier = match versions().next_step(window, || code().lacks_callee(feedback), seen) {
            Step::Wait => None,
            Step::Speculate => Some(Tier::Speculative),
            Step::Retreat if feedback.is_cautious.replace(true) => None,
            Step::Retreat => Some(Tier::Speculative),
            Step::GiveUp => Some(Tier::Plain),
        };
        let mut countdown = Versions::countdown(window) as i32;
        match tier.map(|tier| compile(context, function, feedback.only_loop.clone(), Some(tier))) {
            Some(Ok(())) => {
                let counters = &mut (*context).counters;
                match versions().count {
                    0 => counters.functions_speculated += 1,
                    _ => counters.recompilations += 1,
                }
                versions().add(seen());
            }
            Some(Err(Declined::Failed)) => return Status::Failed,
            Some(Err(Declined::ForGood)) => countdown = i32::MAX,
            Some(Err(Declined::ForNow)) | None => {}
        }
        feedback.countdown.set(countdown);
        if !jit::has_room(context, function, slots) || !jit::has_reach(context, function, slots) {
            (*context).arguments[0] = 0;
            return Context::ask_for_room(context, function);
        }
        let head = (head as u32).checked_sub(1);
        (*context).arguments[0] =
            head.map_or(0, |head| feedback.loops[&head].replacement.get() as u64);
        Status::Done
    }
}

/// Plain code has counted down. Its arguments and result are as `site::countdown` says.
///
/// # Safety
///
/// As for `on_countdown`.
unsafe extern "C" fn on_plain_countdown(context: *mut Context) -> Status {
    // SAFETY: the trampoline has published the frame.
    unsafe {
        let ([function, range, head, ..], slots) =
            ((*context).arguments, (*(*context).frame).slots);
        let function = &*<*const Function>::from_bits(function);
        let only_loop = (range != 0).then_some(range as u32..(range >> 32) as u32);
        let region = jit::region(function, only_loop.as_ref());
        let promoted = match JitCode::of(context).feedback.contains_key(&region) {
            true => Ok(()),
            false if head == 0 && is_too_early(context, function) => Err(Declined::ForNow),
            false => compile(
                context,
                function,
                only_loop,
                Some(recording(&(*context).config, function)),
            ),
        };
        function.countdown.set(match promoted {
            Ok(()) => Versions::countdown(u32::MAX) as i32,
            Err(Declined::Failed) => return Status::Failed,
            Err(Declined::ForNow) => PLAIN_RUNS / 16,
            Err(Declined::ForGood) => i32::MAX,
        });
        let fits =
            jit::has_room(context, function, slots) && jit::has_reach(context, function, slots);
        let head = (head as u32)
            .checked_sub(1)
            .filter(|_| promoted.is_ok() && fits);
        let entry = head.and_then(|head| {
            let head = JitCode::of(context).feedback[&region].loops.get(&head)?;
            Some(head.newest_entry())
        });
        (*context).arguments[0] = entry.unwrap_or(0) as u64;
        Status::Done
    }
}

/// Whether calls alone are no reason yet to record `function`.
///
/// # Safety
///
/// `context` runs this engine.
unsafe fn is_too_early(context: *mut Context, function: &Function) -> bool {
    // SAFETY: the caller's promise.
    let (state, config) = unsafe { (state(context), &(*context).config) };
    config.speculate_after.is_none()
        && !function.is_wanted.get()
        && state.budget.as_ref().is_some_and(Budget::is_too_early)
}

fn recording(config: &Config, function: &Function) -> Tier {
    let runs = match config.speculate_after {
        None if function.is_wanted.get() => WANTED_RUNS,
        _ => config.recorded_runs(),
    };
    Tier::Recording {
        countdown: runs.try_into().unwrap_or(i32::MAX),
        on_countdown,
    }
}

fn first_tier(context: &Context, function: &Function, instructions: &[Instruction]) -> Tier {
    let config = &context.config;
    if !config.speculation || instructions.len() > LARGE_FUNCTION {
        Tier::Plain
    } else if context.spec().has_enums
        || matches!(config.speculate_after, Some(..=1))
        || function.is_wanted.get()
    {
        // Plain code for rows that match on enums takes as long to compile.
        recording(config, function)
    } else if config.speculate_after.is_some() || can_gain(context, function, instructions) {
        let runs = config
            .speculate_after
            .map_or(PLAIN_RUNS, |runs| runs.try_into().unwrap_or(i32::MAX));
        function.countdown.set(runs);
        Tier::Counting(on_plain_countdown)
    } else if jit::is_small(context.spec(), function) {
        // It waits for a caller that would inline it, which ends the count.
        function.countdown.set(i32::MAX);
        Tier::Counting(on_plain_countdown)
    } else {
        Tier::Plain
    }
}

/// Whether it has values whose kinds are worth knowing, or else a callee to inline.
fn can_gain(context: &Context, function: &Function, instructions: &[Instruction]) -> bool {
    let code = function.code();
    let calls_small = |instruction: &Instruction| {
        let mut immediates = function.op(instruction).immediates.iter().enumerate();
        immediates.any(|(position, it)| {
            it.kind == ImmediateKind::Function && {
                // SAFETY: a linked function immediate is a function of this Vm.
                let callee = unsafe {
                    &*<*const Function>::from_bits(function.linked_immediate(instruction, position))
                };
                callee.is_prepared() && jit::is_small(context.spec(), callee)
            }
        })
    };
    code.has_managed
        || code.locals.iter().any(|ty| matches!(ty, Type::Value(_)))
        || instructions.len() <= SMALL_CALLER && instructions.iter().any(calls_small)
}

/// Compiles a function or one of its loops, if the budget allows, and seals it. `next` is the tier of
/// code that replaces its recording code.
///
/// # Safety
///
/// The promises of `Compiler`.
#[cold]
unsafe fn compile(
    context: *mut Context,
    function: &Function,
    only_loop: Option<Range<u32>>,
    next: Option<Tier>,
) -> Result<(), Declined> {
    // SAFETY: the caller's promise.
    unsafe {
        let code = Context::prepare(context, function).ok_or(Declined::Failed)?;
        let instructions = match &only_loop {
            Some(range) => &code.instructions[range.start as usize..range.end as usize],
            None => &code.instructions,
        };
        let mut request = Request {
            tier: next.unwrap_or_else(|| first_tier(&*context, function, instructions)),
            only_loop,
            ..Request::WHOLE
        };
        let key = request.region(function);
        let State { budget, histories } = state(context);
        let history = histories.entry(key).or_default();
        // Recording code is slow, and has cost more than its first replacement will.
        let is_owed = history.versions.as_ref().is_some_and(|it| it.count == 0);
        if let Some(budget) = budget.as_ref().filter(|_| !is_owed) {
            let at_least = match request.tier {
                Tier::Recording { .. } => instructions.len() * LEAST_RECORDING_PRIMITIVES,
                // Pushing a local or a constant makes no primitive, but most else does.
                _ => instructions.len() / 2,
            };
            request.most_primitives =
                budget.available(&(*context).counters, (*context).spec().has_enums);
            if history.needs.unwrap_or(0).max(at_least) >= request.most_primitives {
                return Err(Declined::ForNow);
            }
        }
        let allowed = request.most_primitives;
        let compiled = jit::compile(context, function, request);
        let State { budget, histories } = state(context);
        let needs = &mut histories.entry(key).or_default().needs;
        match (&compiled, budget) {
            (Ok(primitives), Some(budget)) => {
                budget.spend(*primitives);
                *needs = Some(*primitives);
            }
            (Err(CompileError::OverBudget(estimate)), Some(budget)) => {
                // Building is about half of the work. Asking for more each time bounds the waste.
                budget.spend(allowed / 2);
                *needs = Some((estimate + estimate / 8).max(allowed + allowed / 2));
            }
            _ => {}
        }
        compiled.map_err(|error| decline(context, error))?;
        seal(context)
    }
}

/// # Safety
///
/// The promises of `Compiler`.
#[inline]
unsafe fn seal(context: *mut Context) -> Result<(), Declined> {
    // SAFETY: the caller's promise.
    unsafe { jit::seal(context).map_err(|error| decline(context, error)) }
}

/// # Safety
///
/// `context` is live, and nothing refers into it.
#[cold]
unsafe fn decline(context: *mut Context, error: CompileError) -> Declined {
    match error {
        CompileError::Failed => Declined::Failed,
        CompileError::OverBudget(_) => Declined::ForNow,
        CompileError::Refused(reason) => {
            // SAFETY: the caller's promise.
            unsafe { (*context).counters.compile_failure = Some(reason.to_string()) };
            Declined::ForGood
        }
    }
}
