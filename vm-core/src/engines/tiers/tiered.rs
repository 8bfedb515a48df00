//! `tiered`: `direct` counts calls and iterations, and `jit` takes what is hot and affordable.

use core::ops::Range;

use hashbrown::HashMap;

use super::budget::Budget;
use super::compiled::compile_ahead;
use super::versions::{Seen, Step, Versions};
use crate::Word;
use crate::engines::direct;
use crate::engines::jit::{self, CompileError, Feedback, JitCode, Loops, Region, Request, Tier};
use crate::program::Instruction;
use crate::runtime::{
    Call, Compiler, Config, Context, Fault, Frame, Function, Operations, Position, Resume, Status,
    TierUp,
};
use crate::spec::Properties;

pub const OPERATIONS: Operations = Operations {
    run,
    resume,
    forget,
    compiler: Some(&Compiler {
        compile: compile_ahead,
        disassemble: jit::disassemble,
        call_uncompiled,
        locate: jit::locate,
        land: jit::land,
    }),
    tier_up: Some(tier_up),
};

/// In a function with more instructions, a loop that is under a quarter of it is compiled alone.
const LARGE_FUNCTION: usize = 2048;

/// Changing tier costs more than compiled code saves in a leaf with this few instructions.
const TINY_FUNCTION: usize = 24;

/// For the same reason, a loop that is compiled alone is entered only after this many iterations.
const SHORT_LOOP: u32 = 64;

/// For each instruction. Without this guess, attempts that can't succeed would use up the budget.
const LEAST_RECORDING_PRIMITIVES: usize = 24;

/// See `waits_its_turn`. A hot loop counts as the least.
const LEAST_TURNS: usize = 8;
const INSTRUCTIONS_PER_TURN: usize = 2;

/// `Context::tiers`.
pub struct State {
    /// Absent if the embedder has lowered a threshold, and so asks for code at exactly that count.
    budget: Option<Budget>,
    /// The primitives that a function, or its loop at a head, was last found to need.
    needs: HashMap<Region, usize>,
    loops: HashMap<*const Function, Loops>,
    versions: HashMap<Region, Versions>,
    /// How often a function has been hot while it waited to be compiled.
    turns: HashMap<*const Function, usize>,
}

impl State {
    pub fn new(config: &Config) -> Self {
        Self {
            budget: (!config.is_eager()).then(Budget::new),
            needs: HashMap::new(),
            loops: HashMap::new(),
            versions: HashMap::new(),
            turns: HashMap::new(),
        }
    }
}

/// Why hot code goes on in the interpreter.
enum Declined {
    /// It doesn't: the context holds an error.
    Failed,
    ForNow,
    ForGood,
}

/// # Safety
///
/// `context` runs this engine, and nothing else borrows its state for `'a`.
unsafe fn state<'a>(context: *const Context) -> &'a mut State {
    // SAFETY: the caller's promise.
    unsafe { &mut *(*context).tiers.get() }
}

unsafe fn run(context: *mut Context, function: &Function, slots: *mut u64, env: u64) -> Status {
    // SAFETY: the promises of `Run`.
    unsafe {
        if function.heat.get() == 0 && jit::can_run(context, function) {
            jit::run(context, function, slots, env)
        } else {
            interpret(context, function, slots, env)
        }
    }
}

unsafe fn resume(context: *mut Context, call: &Call, how: Resume) -> Option<Status> {
    // SAFETY: the promises of `resume`. A loop that ends leaves every value in its slot.
    unsafe {
        if !matches!(call.position, Position::Compiled(_)) {
            return direct::resume(context, call, how);
        }
        match jit::resume(context, call, how)? {
            (_, Some(instruction)) => direct::resume(context, call, Resume::At(instruction)),
            (status, None) => Some(status),
        }
    }
}

unsafe fn forget(context: *mut Context, functions: &[Function]) {
    // SAFETY: the promises of `forget`.
    unsafe {
        let (
            State {
                needs,
                loops,
                versions,
                ..
            },
            gone,
        ) = (state(context), functions.as_ptr_range());
        needs.retain(|(function, _), _| !gone.contains(function));
        loops.retain(|function, _| !gone.contains(function));
        versions.retain(|(function, _), _| !gone.contains(function));
        state(context)
            .turns
            .retain(|function, _| !gone.contains(function));
        jit::forget(context, functions);
    }
}

#[inline]
unsafe fn interpret(
    context: *mut Context,
    function: &Function,
    slots: *mut u64,
    env: u64,
) -> Status {
    // SAFETY: the promises of `Run`.
    unsafe {
        if !(*context).has_native_room(slots) {
            return Context::raise(context, Fault::STACK_OVERFLOW);
        }
        direct::run(context, function, slots, env)
    }
}

unsafe fn call_uncompiled(
    context: *mut Context,
    function: &Function,
    slots: *mut u64,
    env: u64,
) -> Option<Status> {
    // SAFETY: the promises of `Compiler`.
    unsafe {
        if function.heat.get() == 0 || function.is_compiled.get() {
            match promote_function(context, function) {
                Ok(()) => return None,
                Err(Declined::Failed) => return Some(Status::Failed),
                Err(_) => {}
            }
        }
        Some(interpret(context, function, slots, env))
    }
}

/// `Operations::tier_up`.
unsafe fn tier_up(context: *mut Context, loop_head: Option<u32>) -> TierUp {
    // SAFETY: the innermost record is the interpreter's, and its frame is complete. Compiled code
    // pushes a record of its own in that place, so it is put back afterwards.
    unsafe {
        let record = (*context).frame;
        let frame @ Frame { slots, env, .. } = *record;
        let function = &*frame.function;
        let promoted = match loop_head {
            Some(head) => promote_loop(context, function, head),
            None => promote_function(context, function),
        };
        match promoted {
            Ok(()) => {}
            Err(Declined::Failed) => return TierUp::Ran(Status::Failed),
            Err(Declined::ForNow) => {
                return TierUp::Declined {
                    wait: (*context).config.hot_iterations(),
                };
            }
            Err(Declined::ForGood) => return TierUp::Declined { wait: u32::MAX },
        }
        if loop_head.is_some() && !jit::has_room(context, function, slots) {
            return TierUp::Declined {
                wait: (*context).config.hot_iterations(),
            };
        } else if loop_head.is_none() && (*context).spec().has_call_info {
            // The compiled prologue takes it again.
            ((*context).call_info, (*context).call_env) =
                (*slots.add(function.code().call_info_slot() as usize), env);
        }
        (*context).frame = record.sub(1);
        let (status, resume) = match loop_head {
            Some(head) => jit::enter_loop(context, function, head, slots, env),
            None => (jit::run(context, function, slots, env), None),
        };
        record.write(Frame {
            env: resume.map_or(env, |_| *slots.add(function.code().env_slot() as usize)),
            ..frame
        });
        (*context).frame = record;
        let wait = (*context).config.hot_iterations().min(SHORT_LOOP);
        resume.map_or(TierUp::Ran(status), |instruction| TierUp::Exited {
            instruction,
            wait,
        })
    }
}

/// Makes the machine code of `function` ready to run, or else sets when it is next tried.
///
/// # Safety
///
/// The promises of `Compiler`.
#[inline]
unsafe fn promote_function(context: *mut Context, function: &Function) -> Result<(), Declined> {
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
    let (state, spec) = unsafe { (state(context), (*context).spec()) };
    if state.budget.is_none() || function.is_wanted.get() || !spec.has_enums {
        return false;
    }
    let turns = state.turns.entry(function).or_default();
    *turns += more;
    *turns < (function.code().instructions.len() / INSTRUCTIONS_PER_TURN).max(LEAST_TURNS)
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
unsafe fn promote_loop(
    context: *mut Context,
    function: &Function,
    head: u32,
) -> Result<(), Declined> {
    // SAFETY: the caller's promise.
    unsafe {
        if jit::loop_entry(context, function, head).is_some() {
            return seal(context);
        }
        let (spec, len) = (
            (*context).generated.spec,
            function.code().instructions.len(),
        );
        let extent = || {
            let loops = state(context).loops.entry(function);
            loops
                .or_insert_with(|| Loops::of(spec, function.code()))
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

/// Recording code has counted down. Its arguments and result are as `site::recording` says.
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
        let region = (
            core::ptr::from_ref(function),
            feedback.only_loop.as_ref().map(|range| range.start),
        );
        let window = (*context).config.recorded_runs();
        let versions = move || state(context).versions.entry(region).or_default();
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

fn first_tier(context: &Context, instructions: &[Instruction]) -> Tier {
    let config = &context.config;
    // Most of the gain is in tags. Without them it seldom repays compiling twice.
    if config.speculation
        && (context.spec().has_enums || config.speculate_after.is_some())
        && instructions.len() <= LARGE_FUNCTION
    {
        Tier::Recording {
            countdown: config.recorded_runs().try_into().unwrap_or(i32::MAX),
            on_countdown,
        }
    } else {
        Tier::Plain
    }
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
            tier: next.unwrap_or_else(|| first_tier(&*context, instructions)),
            only_loop,
            ..Request::WHOLE
        };
        let key = request.region(function);
        let State {
            budget,
            needs,
            versions,
            ..
        } = state(context);
        // Recording code is slow, and has cost more than its first replacement will.
        let is_owed = versions
            .get(&key)
            .is_some_and(|versions| versions.count == 0);
        if let Some(budget) = budget.as_ref().filter(|_| !is_owed) {
            let at_least = match request.tier {
                Tier::Recording { .. } => instructions.len() * LEAST_RECORDING_PRIMITIVES,
                // Pushing a local or a constant makes no primitive, but most else does.
                _ => instructions.len() / 2,
            };
            request.most_primitives = budget.available(&(*context).counters);
            if needs.get(&key).map_or(at_least, |needed| *needed) >= request.most_primitives {
                return Err(Declined::ForNow);
            }
        }
        let allowed = request.most_primitives;
        let compiled = jit::compile(context, function, request);
        let State { budget, needs, .. } = state(context);
        match (&compiled, budget) {
            (Ok(primitives), Some(budget)) => {
                budget.spend(*primitives);
                needs.insert(key, *primitives);
            }
            (Err(CompileError::OverBudget(estimate)), Some(budget)) => {
                // Building is about half of the work. Asking for more each time bounds the waste.
                budget.spend(allowed / 2);
                needs.insert(key, (estimate + estimate / 8).max(allowed + allowed / 2));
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
