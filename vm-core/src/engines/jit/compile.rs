//! Takes a function, or one of its loops, through the pipeline and into code memory.

use core::mem::offset_of;
use core::ops::Range;
use std::io;
use std::time::Instant;

use vm_codegen::allocate::Plan;
use vm_codegen::ir::CallKind;
use vm_codegen::listing;
use vm_codegen::pipeline::Pipeline;
use vm_codegen::primitive::Width;
use vm_codegen::registers::Operand;
use vm_codegen::trampolines::TrampolineConfig;

use super::callbacks::{on_trap, on_uncompiled, trap_trampoline_for};
use super::feedback::Feedback;
use super::site::{self, Built, CodeOptions, Mode, TooLarge};
use super::state::{Compiled, Jit, JitCode, Limits, Region, awaited, region};
use crate::engines::native::{CodeCache, trampoline_config};
use crate::os::{self, CodeMemory};
use crate::runtime::{Context, Function, HostThunk, Listing};

/// One instruction can make many, so the verifier's limits don't bound them.
const MOST_PRIMITIVES: usize = 1 << 23;

/// Which kind of machine code.
#[derive(Clone, Copy)]
pub enum Tier {
    /// It has every path of every row, and is never replaced.
    Plain,
    /// It also counts down `Function::countdown`, and then calls this.
    Counting(HostThunk),
    /// It gathers feedback instead, and calls `on_countdown` when that has been counted down.
    Recording {
        countdown: i32,
        on_countdown: HostThunk,
    },
    /// It has only the paths that the recording code has seen.
    Speculative,
}

/// What to compile of a function.
#[derive(Clone)]
pub struct Request {
    pub tier: Tier,
    /// The instructions of one loop, from its head, in place of the whole function. Whatever leaves
    /// them hands the frame back to the interpreter.
    pub only_loop: Option<Range<u32>>,
    /// The work is given up past this many.
    pub most_primitives: usize,
}

impl Request {
    pub const WHOLE: Self = Self {
        tier: Tier::Plain,
        only_loop: None,
        most_primitives: MOST_PRIMITIVES,
    };

    pub fn region(&self, function: &Function) -> Region {
        region(function, self.only_loop.as_ref())
    }
}

/// Why there is no machine code.
pub enum CompileError {
    /// The context holds the error, which ends the call.
    Failed,
    /// It would take about this many primitives, which is more than the request allows.
    OverBudget(usize),
    /// It is past the compiler's limits, or code memory is full or refused.
    Refused(io::Error),
}

impl From<io::Error> for CompileError {
    fn from(error: io::Error) -> Self {
        Self::Refused(error)
    }
}

/// Compiles what `request` says, and gives how many primitives that took. If compiled code is
/// running it is sealed. Otherwise that waits for `seal`, so that many functions can share it.
///
/// # Safety
///
/// `context` is the function's, nothing refers into it, and if it is running, its innermost frame
/// is published.
pub unsafe fn compile(
    context: *mut Context,
    function: &Function,
    request: Request,
) -> Result<usize, CompileError> {
    // SAFETY: the caller vouches for the context.
    unsafe {
        Context::prepare(context, function).ok_or(CompileError::Failed)?;
        let (jit, started) = (Jit::of(context), Instant::now());
        if is_in_use(context) {
            CodeMemory::check_sealable()?;
        }
        if (*jit).code.is_none() {
            (*jit).code = Some(start(context)?);
        }
        let key = request.region(function);
        if let Tier::Recording { countdown, .. } = request.tier {
            let feedback = Feedback::new(&*context, function, request.only_loop.clone(), countdown);
            let code = (*jit).code.as_mut().expect("it has just been made");
            code.feedback.insert(key, feedback.into());
        }
        let is_recording = matches!(request.tier, Tier::Recording { .. });
        let compiled = Pipeline::with(|pipeline| {
            let built = translate(context, pipeline, function, &request, false)?;
            let code = (*jit).code.as_mut().expect("it has just been made");
            (*context).counters.calls_inlined += built.callees.len() as u64;
            (*context).counters.allocations_sunk += u64::from(built.sunk);
            let is_first = match key.1 {
                Some(head) => !code.loop_entries.contains_key(&(key.0, head)),
                None => !function.is_compiled.get(),
            };
            let start = install(code, pipeline, function, &request, built)?;
            let counters = &mut (*context).counters;
            counters.machine_code_bytes += pipeline.layout.total_bytes as u64;
            if request.only_loop.is_some() {
                counters.loops_compiled += u64::from(is_first);
            } else {
                counters.functions_compiled += u64::from(is_first);
                function
                    .is_provisional
                    .set(!matches!(request.tier, Tier::Plain));
                redirect_calls(code, function, start);
            }
            Ok(pipeline.builder.graph.insts.len())
        });
        if let Some(code) = (*jit)
            .code
            .as_mut()
            .filter(|_| is_recording && compiled.is_err())
        {
            code.feedback.remove(&key);
        }
        if is_in_use(context) {
            seal(context)?;
        }
        (*context).counters.compile_time += started.elapsed();
        compiled
    }
}

/// Whether any call may return to machine code.
///
/// # Safety
///
/// `context` has a compiler.
unsafe fn is_in_use(context: *const Context) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        (*Jit::of(context)).running > 0
            || (*Jit::of(context)).code.is_some() && (*context).has_parked_calls()
    }
}

/// Makes all code ready to run. If the system refuses, all code is thrown away; or if some of it is
/// running, the calls in progress fail.
///
/// # Safety
///
/// As for `compile`.
pub unsafe fn seal(context: *mut Context) -> Result<(), CompileError> {
    // SAFETY: the caller vouches for the context. Code is dropped only if none of it is running.
    unsafe {
        let jit = Jit::of(context);
        let Some(Err(error)) = (*jit).code.as_mut().map(|code| code.cache.memory.seal()) else {
            return Ok(());
        };
        if is_in_use(context) {
            let _failed = Context::strand(context);
            return Err(CompileError::Failed);
        }
        (*jit).code = None;
        (*context).reset_native_entries(core::ptr::null());
        let counters = &mut (*context).counters;
        (
            counters.functions_compiled,
            counters.loops_compiled,
            counters.machine_code_bytes,
        ) = (0, 0, 0);
        Err(error.into())
    }
}

/// # Safety
///
/// `context` is live, and nothing refers into it.
#[cold]
unsafe fn start(context: *mut Context) -> io::Result<JitCode> {
    // SAFETY: the caller's promise.
    let (state, backend) = unsafe { (&mut *context, (*Jit::of(context)).native.backend) };
    let memory = CodeMemory::new(context.cast())?;
    let depth_limit = memory.nearby_data().addr() + offset_of!(Limits, native);
    let config = TrampolineConfig {
        fuel: state.metered.then_some(offset_of!(Context, fuel) as i32),
        depth_limit: state.depth_limited.then_some(depth_limit),
        ..trampoline_config(context, on_trap, on_uncompiled)
    };
    if state.generated.spec.uses_memory && state.config.guard_pages && !os::is_macos() {
        os::catch_faults(trap_trampoline_for);
    }
    let mut resume = Pipeline::default();
    let (asm, convention) = (&mut resume.asm, backend.convention());
    asm.open_entry();
    backend.enter(asm);
    backend.copy(
        asm,
        Width::I64,
        convention.results[0],
        Operand::Reg(convention.arguments[0][0]),
    );
    backend.jump_to(asm, Operand::Reg(convention.env));
    asm.close(None, None);
    resume.layout.plan(asm, backend);
    Ok(JitCode::new(CodeCache::new(
        state,
        backend,
        memory,
        &config,
        &mut resume,
    )?))
}

/// Leaves in `pipeline` code that lacks only an address.
///
/// # Safety
///
/// `context` has code, nothing refers into it, and `function` is its own and prepared.
unsafe fn translate(
    context: *mut Context,
    pipeline: &mut Pipeline,
    function: &Function,
    request: &Request,
    marks_sources: bool,
) -> Result<Built, CompileError> {
    // SAFETY: the caller vouches for the context.
    let (options, code, enters_loops) = unsafe {
        (
            CodeOptions::of(context),
            JitCode::of(context),
            (*context).is_tiering() || (*context).is_debuggable,
        )
    };
    code.cache.aim(&mut pipeline.asm);
    let most = request.most_primitives.min(MOST_PRIMITIVES);
    let feedback = || &*code.feedback[&request.region(function)];
    let mode = match request.tier {
        Tier::Plain => Mode::Plain,
        Tier::Counting(on_countdown) => Mode::Counting(on_countdown),
        Tier::Recording { on_countdown, .. } => Mode::Recording(feedback(), on_countdown),
        Tier::Speculative => Mode::Speculative(feedback()),
    };
    let built = site::build(
        &mut pipeline.builder,
        &options,
        function,
        mode,
        request.only_loop.clone(),
        most,
    );
    let built = built.map_err(|TooLarge { estimate }| match most {
        MOST_PRIMITIVES => io::Error::other(format!("it needs more than {most} operations")).into(),
        _ => CompileError::OverBudget(estimate),
    })?;
    let convention = options.convention;
    let reserved = if options.metered {
        convention.fuel.bit()
    } else {
        0
    };
    let plan = Plan {
        registers: convention.allocatable & !reserved,
        first_spill_slot: function.frame_slots() + built.overhang,
        spill_slots: built.spill_slots(function),
        marks_sources,
        enters_loops,
    };
    let Err(error) = pipeline.lower(plan, code.cache.backend) else {
        return Ok(built);
    };
    // The prologue then checks for more room, or the code keeps fewer values.
    let may_fit = !function.spills_much.replace(true)
        || matches!(mode, Mode::Speculative(feedback) if !feedback.is_cautious.replace(true));
    match may_fit {
        // SAFETY: the caller's promise.
        true => unsafe { translate(context, pipeline, function, request, marks_sources) },
        false => Err(error.into()),
    }
}

/// Tells the feedback where the code at `start` can be entered.
fn note_entries(feedback: &Feedback, pipeline: &Pipeline, start: usize, is_recording: bool) {
    for &(head, block) in &pipeline.allocation.loop_entries {
        let head = &feedback.loops[&head];
        let entry = if is_recording {
            &head.entry
        } else {
            &head.replacement
        };
        entry.set(start + pipeline.layout.offset(block));
    }
    if !is_recording {
        return;
    }
    feedback.start.set(start);
    for &(index, block) in &pipeline.allocation.side_entries {
        let offset = pipeline.layout.offset(block) as u32;
        feedback.instruction(index).side_entry.set(offset);
    }
    for point in &pipeline.layout.stop_points {
        let recorded = || feedback.instruction(point.source);
        match pipeline
            .builder
            .graph
            .calls
            .get(point.call as usize)
            .map(|call| call.kind)
        {
            Some(CallKind::Guest) => recorded().call_return.set(point.offset),
            Some(CallKind::Stub) => recorded().stub_return.set(point.offset),
            _ => {}
        }
    }
}

/// Writes the code, notes what it calls and where its loops start, and gives its address.
fn install(
    code: &mut JitCode,
    pipeline: &mut Pipeline,
    function: &Function,
    request: &Request,
    mut built: Built,
) -> io::Result<usize> {
    let is_recording = matches!(request.tier, Tier::Recording { .. });
    let start = match is_recording {
        true => code
            .cache
            .install(pipeline, &format!("{} (recording)", function.name())),
        false => code.cache.install(pipeline, function.name()),
    }?;
    if let Some(feedback) = code.feedback.get(&request.region(function)) {
        note_entries(feedback, pipeline, start, is_recording);
        built.callees.sort_unstable();
        built.callees.dedup();
        feedback.callees.replace(built.callees);
    }
    function.reach.set(function.reach.get().max(built.reach));
    let handlers = pipeline.allocation.handler_entries.iter();
    let mut handlers: Box<[_]> = handlers
        .map(|&(target, block)| (target, start + pipeline.layout.offset(block)))
        .collect();
    handlers.sort_unstable();
    for (call, address) in &built.pads {
        let mut points = pipeline.layout.stop_points.iter();
        let point = points
            .rfind(|it| it.call == *call)
            .expect("each call has one");
        address.set(start + point.offset as usize);
    }
    let compiled = Compiled {
        _recipes: built.recipes.into(),
        _pads: built.pads.into_iter().map(|(_, address)| address).collect(),
        start,
        bytes: pipeline.layout.total_bytes,
        handlers,
        function,
        is_whole: request.only_loop.is_none(),
        stop_points: pipeline.layout.stop_points.as_slice().into(),
        inlined: built.stops.into(),
        calls: pipeline.builder.graph.calls.as_slice().into(),
    };
    for point in &compiled.stop_points {
        if let Some(callee) = compiled.calls.get(point.call as usize).and_then(awaited) {
            code.callers
                .entry(callee)
                .or_default()
                .push(start + point.offset as usize);
        }
    }
    for &(head, block) in &pipeline.allocation.loop_entries {
        code.loop_entries.insert(
            (compiled.function, head),
            start + pipeline.layout.offset(block),
        );
    }
    code.add(compiled);
    Ok(start)
}

/// Sends the calls to `function` to its code at `start`.
fn redirect_calls(code: &mut JitCode, function: &Function, start: usize) {
    function
        .native_entry
        .set(core::ptr::with_exposed_provenance(start));
    function.is_compiled.set(true);
    let key = core::ptr::from_ref(function);
    let callers = if function.is_provisional.get() {
        code.callers.get(&key).cloned()
    } else {
        code.callers.remove(&key)
    };
    for return_address in callers.into_iter().flatten() {
        let mut call = [0; 4];
        code.cache
            .backend
            .retarget(&mut call, return_address, start);
        // A call that can't be rewritten still gets there, through the trampoline or the older code.
        _ = code.cache.memory.write(return_address - call.len(), &call);
    }
}

/// `Compiler::disassemble`. The function is compiled again for this, and so reflects any
/// quickening and any feedback since.
///
/// # Safety
///
/// As for `compile`, and the function is compiled.
pub unsafe fn disassemble(context: *mut Context, function: &Function) -> Listing {
    Pipeline::with(|pipeline| {
        // SAFETY: the caller vouches for the context, and a compiled function is prepared.
        let code = unsafe {
            let feedback = JitCode::of(context)
                .feedback
                .get(&(core::ptr::from_ref(function), None));
            let tier = match feedback.filter(|_| function.is_provisional.get()) {
                Some(_) => Tier::Speculative,
                None => Tier::Plain,
            };
            translate(
                context,
                pipeline,
                function,
                &Request {
                    tier,
                    ..Request::WHOLE
                },
                true,
            )
            .ok()?;
            JitCode::of(context)
        };
        let address = function.native_entry.get().addr();
        pipeline
            .layout
            .write(&pipeline.asm, code.cache.backend, address);
        let mut names = code.symbols();
        for call in &pipeline.builder.graph.calls {
            let callee = code.function_at(call.address);
            names.extend(callee.map(|callee| (call.address, callee.name().to_owned())));
        }
        Some(listing::interleaved(&pipeline.layout, address, &names))
    })
    .unwrap_or_default()
}
