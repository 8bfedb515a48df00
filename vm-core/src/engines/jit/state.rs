//! A Vm's compiled code, and finding it again by address.

use core::cell::Cell;
use core::mem::offset_of;
use core::ops::Range;

use hashbrown::{HashMap, HashSet};
use vm_codegen::assembler::StopPoint;
use vm_codegen::ir::{Call, CallKind};

use super::feedback::{Feedback, Target, TargetKind};
use super::sunk::{Buffer, Recipe};
use crate::engines::native::{CodeCache, NativeCode};
use crate::runtime::{Context, Fault, Frame, Function, Stop};
use crate::spec::{MachineSpec, Type};

/// What each prologue checks. It lies near the code, so that one instruction reaches it. A machine without a
/// memory has the context in a register, and so takes only `native` from here.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Limits {
    /// `Context::stack_limit`.
    pub values: *mut u64,
    /// With a call-depth limit, the lowest that the native stack pointer may be.
    pub native: usize,
    /// `Context::stack_end`.
    pub end: *mut u64,
}

/// `Context::compiler`.
pub struct Jit {
    pub(super) native: &'static NativeCode,
    /// Made when it is first needed, so that a Vm which compiles nothing maps nothing.
    pub(super) code: Option<JitCode>,
    /// How many runs of compiled calls are in progress.
    pub(super) running: u32,
}

impl Jit {
    pub fn new(native: &'static NativeCode) -> Self {
        Self {
            native,
            code: None,
            running: 0,
        }
    }

    /// # Safety
    ///
    /// `context` has a compiler.
    #[inline(always)]
    pub(super) unsafe fn of(context: *const Context) -> *mut Self {
        // SAFETY: the caller's promise.
        unsafe { (*context).compiler.get() }
    }
}

/// A function, or its loop at a head.
pub type Region = (*const Function, Option<u32>);

pub fn region(function: &Function, only_loop: Option<&Range<u32>>) -> Region {
    (function, only_loop.map(|range| range.start))
}

pub struct JitCode {
    pub cache: CodeCache,
    /// Goes on at the return address in the environment register, with the first arguments as the result.
    pub resume: usize,
    /// In order of address.
    compiled: Vec<Compiled>,
    /// For each function that may yet get code, the return addresses of the direct calls to it.
    pub callers: HashMap<*const Function, Vec<usize>>,
    /// Where the loop whose head is an instruction of a function can be entered.
    pub loop_entries: HashMap<(*const Function, u32), usize>,
    /// Recording code holds addresses within it.
    pub feedback: HashMap<Region, Box<Feedback>>,
    pub sunk: Box<Buffer>,
    /// By return address, for the last few.
    slow_calls: [Cell<(usize, SlowCall)>; KNOWN_SLOW_CALLS],
}

const KNOWN_SLOW_CALLS: usize = 64;

/// Why code has come to `Trampolines::uncompiled`.
#[derive(Clone, Copy, Default)]
pub struct SlowCall {
    /// Absent if it is in the callee register.
    pub callee: Option<*const Function>,
    /// It is the callee's prologue, whose frame does not fit.
    pub is_refused: bool,
}

/// The machine code of a function, or of one of its loops.
pub struct Compiled {
    pub start: usize,
    pub bytes: usize,
    pub function: *const Function,
    pub is_whole: bool,
    /// In order of offset.
    pub stop_points: Box<[StopPoint]>,
    pub calls: Box<[Call]>,
    /// `Call::inlined` is one past a position here.
    pub inlined: Box<[InlinedStop]>,
    /// The entry of each handler, in the order of their instructions.
    pub handlers: Box<[(u32, usize)]>,
    /// The code holds the addresses of these.
    pub _recipes: Box<[Box<Recipe>]>,
    pub _pads: Box<[Box<Cell<usize>>]>,
}

/// Where one of the calls stands that share some speculative code.
#[derive(Clone, Copy)]
pub struct InlinedStop {
    pub function: *const Function,
    pub instruction: u32,
    /// Where its frame starts in that of the code.
    pub offset: u32,
    /// Where it goes on in its recording code once it has been parked, or 0 if it never does.
    pub return_address: usize,
    /// Its caller, as `Call::inlined`.
    pub outer: u16,
}

/// A place where compiled code has stopped.
pub struct Point<'a> {
    pub function: &'a Function,
    pub instruction: u32,
    /// Absent at a memory access.
    pub call: Option<&'a Call>,
}

/// The function that a call names, if that may get other code than it had when the call was compiled.
pub fn awaited(call: &Call) -> Option<*const Function> {
    call.awaited
        .map(|address| core::ptr::with_exposed_provenance(address.get()))
}

impl JitCode {
    pub fn new((cache, resume): (CodeCache, usize)) -> Self {
        Self {
            cache,
            resume,
            compiled: Vec::new(),
            callers: HashMap::new(),
            loop_entries: HashMap::new(),
            feedback: HashMap::new(),
            sunk: Box::default(),
            slow_calls: core::array::from_fn(|_| Cell::default()),
        }
    }

    /// # Safety
    ///
    /// `context` has compiled something, and compiles nothing for `'a`.
    #[inline(always)]
    pub unsafe fn of<'a>(context: *const Context) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { (*Jit::of(context)).code.as_ref().unwrap_unchecked() }
    }

    #[inline]
    pub fn limits(&self) -> *mut Limits {
        self.cache.memory.nearby_data().cast()
    }

    /// Where prologues find `Context::stack_limit` and `stack_end`.
    pub fn stack_limits(
        &self,
        context: *const Context,
        spec: &MachineSpec,
    ) -> [*const *mut u64; 2] {
        match spec.uses_memory {
            true => [offset_of!(Limits, values), offset_of!(Limits, end)]
                .map(|offset| self.limits().cast_const().wrapping_byte_add(offset).cast()),
            false => [
                offset_of!(Context, stack_limit),
                offset_of!(Context, stack_end),
            ]
            .map(|offset| context.wrapping_byte_add(offset).cast()),
        }
    }

    pub fn add(&mut self, compiled: Compiled) {
        let position = self
            .compiled
            .partition_point(|other| other.start < compiled.start);
        self.compiled.insert(position, compiled);
    }

    #[inline]
    fn compiled_before(&self, address: usize) -> Option<(&Compiled, &Function)> {
        let after = self
            .compiled
            .partition_point(|compiled| compiled.start <= address);
        let compiled = &self.compiled[after.checked_sub(1)?];
        // SAFETY: a function's code is removed before it is unloaded.
        Some((compiled, unsafe { &*compiled.function }))
    }

    /// The entry of the handler at `target`, in the code that has this return address.
    #[inline]
    pub fn handler(&self, address: usize, target: u32) -> Option<usize> {
        let handlers = &self.compiled_before(address - 1)?.0.handlers;
        Some(
            handlers[handlers
                .binary_search_by_key(&target, |handler| handler.0)
                .ok()?]
            .1,
        )
    }

    /// Frees the code of `functions`, and gives its size.
    pub fn remove(&mut self, functions: &[Function]) -> usize {
        let (gone, mut bytes) = (functions.as_ptr_range(), 0);
        for compiled in self
            .compiled
            .extract_if(.., |compiled| gone.contains(&compiled.function))
        {
            let code = compiled.start..compiled.start + compiled.bytes;
            let callees: HashSet<_> = compiled.calls.iter().filter_map(awaited).collect();
            for callee in callees {
                if let Some(callers) = self.callers.get_mut(&callee) {
                    callers.retain(|address| !code.contains(&(address - 1)));
                }
            }
            bytes += code.len();
            self.cache.memory.free(code);
        }
        if bytes != 0 {
            self.slow_calls.fill(Cell::default());
            self.callers.retain(|callee, _| !gone.contains(callee));
            self.feedback
                .retain(|(function, _), _| !gone.contains(function));
            self.loop_entries
                .retain(|(function, _), _| !gone.contains(function));
        }
        bytes
    }

    /// The function that starts at `address`.
    pub fn function_at(&self, address: usize) -> Option<&Function> {
        let (compiled, function) = self.compiled_before(address)?;
        (compiled.start == address).then_some(function)
    }

    /// The point at a return address, or at one past the start of a memory access.
    #[inline]
    pub fn point_at(&self, address: usize) -> Option<Point<'_>> {
        // A call can be a function's last instruction, so its return address is the next one's start.
        let (compiled, function) = self.compiled_before(address - 1)?;
        let offset = u32::try_from(address - compiled.start).ok()?;
        let found = compiled
            .stop_points
            .binary_search_by_key(&offset, |point| point.offset);
        let point = compiled.stop_points[found.ok()?];
        Some(Point {
            function,
            instruction: point.source,
            call: compiled.calls.get(point.call as usize),
        })
    }

    /// The one that returns to `address`.
    #[inline]
    pub fn slow_call_at(&self, address: usize) -> SlowCall {
        let known = &self.slow_calls[address / 4 % KNOWN_SLOW_CALLS];
        if known.get().0 != address {
            let point = self.point_at(address).expect("each call has a stop point");
            let is_refused = point.call.is_some_and(|call| call.fault.is_some());
            let callee = match is_refused {
                true => Some(core::ptr::from_ref(point.function)),
                false => point.call.and_then(awaited),
            };
            known.set((address, SlowCall { callee, is_refused }));
        }
        known.get().1
    }

    /// A number that grows whenever something new is seen that the speculative code of `feedback` depends on.
    pub fn seen(&self, feedback: &Feedback) -> usize {
        let callees = feedback.callees.borrow();
        let inlined = callees
            .iter()
            .filter_map(|&it| self.feedback.get(&(it, None)));
        feedback.seen() + inlined.map(|it| it.seen()).sum::<usize>()
    }

    /// How often that code has exited, other than for a rare host function.
    pub fn exits(&self, feedback: &Feedback) -> u64 {
        let callees = feedback.callees.borrow();
        let inlined = callees
            .iter()
            .filter_map(|&it| self.feedback.get(&(it, None)));
        let unexpected = |it: &Feedback| it.exits.get() - it.rare_exits.get();
        unexpected(feedback) + inlined.map(|it| unexpected(it)).sum::<u64>()
    }

    /// Whether a function that it would inline has no feedback yet.
    pub fn lacks_callee(&self, feedback: &Feedback) -> bool {
        let awaited = feedback.awaited.borrow();
        let sites = feedback.calls.values().chain(awaited.values());
        sites.filter(|site| !site.is_varied.get()).any(|site| {
            let lacks = |it: &Target| !self.feedback.contains_key(&(it.function, None));
            let is_inlined = |it: &Target| it.is_small && it.kind != TargetKind::Tail;
            (site.targets.borrow().iter()).any(|it| is_inlined(it) && lacks(it))
        })
    }

    /// The stop of the innermost call at `address`, whose frame is `shift` slots beneath the frame register.
    fn inlined_stop(&self, address: usize, stops: &[InlinedStop], number: u16, shift: u32) -> Stop {
        let inlined = stops[usize::from(number) - 1];
        let stop = match inlined.return_address {
            // SAFETY: a function stays loaded while a call runs it.
            0 => Stop::new(address, unsafe { &*inlined.function }, inlined.instruction),
            recorded => self.stop(recorded),
        };
        let outer = (inlined.outer != 0)
            .then(|| Box::new(self.inlined_stop(address, stops, inlined.outer, inlined.offset)));
        stop.standing_for(address, shift - inlined.offset, outer)
    }

    fn stop(&self, address: usize) -> Stop {
        let point = self
            .point_at(address)
            .expect("compiled code stops only at its stop points");
        let (compiled, _) = self.compiled_before(address - 1).expect("it has a point");
        if let Some(call) = point.call.filter(|call| call.inlined != 0) {
            return self.inlined_stop(address, &compiled.inlined, call.inlined, call.shift);
        }
        let (mut stop, verified) = (
            Stop::new(address, point.function, point.instruction),
            point.function.code(),
        );
        if let Some(call) = point.call {
            (stop.shift, stop.has_begun) =
                (call.shift, call.fault != Some(Fault::STACK_OVERFLOW.0));
            stop.is_exchange = call.kind == CallKind::Exchange;
        }
        stop.is_in_whole_function = compiled.is_whole;
        let next = verified
            .instructions
            .get(point.instruction as usize + 1)
            .filter(|_| stop.shift != 0);
        let result = next.and_then(|next| verified.stacks.top_down(next.stack).next());
        stop.is_narrow = matches!(result, Some(Type::I32 | Type::F32));
        stop.catch = stop.catch.and_then(|catch| {
            catch.landing.set(self.handler(address, catch.target)?);
            Some(catch)
        });
        stop
    }

    /// Names for the addresses that any code may refer to.
    pub fn symbols(&self) -> Vec<(usize, String)> {
        let (trampolines, limits) = (self.cache.trampolines, self.limits().addr());
        let symbols = [
            (trampolines.leave, "<host>"),
            (trampolines.trap, "<trap>"),
            (trampolines.land, "<handler>"),
            (trampolines.uncompiled, "<slow call>"),
            (limits + offset_of!(Limits, values), "<stack limit>"),
            (limits + offset_of!(Limits, native), "<depth limit>"),
            (limits + offset_of!(Limits, end), "<stack end>"),
        ];
        symbols
            .map(|(address, name)| (address, name.to_owned()))
            .into()
    }

    /// How many compiled calls a published record stands for.
    pub fn depth(&self, record: &Frame) -> usize {
        let stride = self.cache.convention.native_frame_bytes;
        (record.env as usize - record.position.addr()) / stride - 1
    }
}

/// `Compiler::locate`.
///
/// # Safety
///
/// Compiled code of `context` has made a call with this return address.
#[cold]
pub unsafe fn locate(context: *const Context, address: usize) -> Stop {
    // SAFETY: the caller vouches for the context.
    unsafe { JitCode::of(context) }.stop(address)
}
