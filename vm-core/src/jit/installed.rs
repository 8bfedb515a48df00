//! A Vm's compiled functions: putting them in code memory, and finding them again by address.

use core::cell::{OnceCell, RefCell};
use core::mem::offset_of;
use core::ops::ControlFlow;
use std::io::{self, Write};
use std::sync::LazyLock;

use super::assembler::{Assembler, Section, Site};
use super::backend::{Backend, Gateway, Routines};
use super::compiler::Pipeline;
use super::ir::Call;
use super::layout::ALIGNMENT;
use super::site::Surroundings;
use super::{Limits, transition};
use crate::os::CodeMemory;
use crate::runtime::{Context, Fault, Frame, Function};

/// Setting this variable keeps the code to the instructions that every supported CPU has.
static BASELINE_ONLY: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("OPFORGE_BASELINE_CPU").is_some());

/// The optional instructions that code may use.
pub fn features(backend: &dyn Backend) -> u32 {
    if *BASELINE_ONLY {
        0
    } else {
        backend.detect_features()
    }
}

/// What the JIT keeps for one function.
#[derive(Default)]
pub struct CompiledState {
    code: OnceCell<Box<Compiled>>,
    /// The return addresses of the direct calls to it that were compiled before it was.
    callers: RefCell<Vec<usize>>,
}

struct Compiled {
    /// In order of offset.
    sites: Box<[Site]>,
    calls: Box<[Call]>,
    /// The offset at which each loop can be entered, in order of instruction.
    loop_entries: Box<[(u32, u32)]>,
}

impl CompiledState {
    #[inline]
    pub fn is_compiled(&self) -> bool {
        self.code.get().is_some()
    }

    pub(super) fn loop_entry(&self, instruction: u32) -> Option<usize> {
        let entries = &self.code.get()?.loop_entries;
        let index = entries
            .binary_search_by_key(&instruction, |entry| entry.0)
            .ok()?;
        Some(entries[index].1 as usize)
    }
}

/// A place where compiled code has stopped.
pub struct Stop<'a> {
    pub function: &'a Function,
    pub instruction: u32,
    /// Absent at a memory access.
    pub call: Option<&'a Call>,
}

pub struct Installed {
    pub memory: CodeMemory,
    pub backend: &'static dyn Backend,
    pub routines: Routines,
    anchor: Option<usize>,
    /// In order of address.
    functions: Vec<(usize, *const Function)>,
    perf_map: Option<std::fs::File>,
}

impl Installed {
    /// The Vm's code, which is made if there is none. Also points `pipeline` at it.
    ///
    /// # Safety
    ///
    /// `context` is live for `'a`, and nothing else refers into it.
    pub unsafe fn of<'a>(
        context: *mut Context,
        pipeline: &mut Pipeline,
    ) -> io::Result<&'a mut Self> {
        // SAFETY: the caller vouches for the context.
        unsafe { Self::behind(context, pipeline, |gateway| gateway) }
    }

    /// As `of`, for an engine whose routines need another gateway.
    ///
    /// # Safety
    ///
    /// As for `of`.
    pub unsafe fn behind<'a>(
        context: *mut Context,
        pipeline: &mut Pipeline,
        adapt: fn(Gateway) -> Gateway,
    ) -> io::Result<&'a mut Self> {
        // SAFETY: the caller vouches for the context.
        let state = unsafe { &mut *context };
        if state.jit.code.is_none() {
            let code = Self::new(state, context.expose_provenance(), pipeline, adapt)?;
            state.jit.code = Some(code);
            state.jit.adopt(state.functions());
        }
        let code = state.jit.code.as_mut().expect("it has just been made");
        code.aim(&mut pipeline.asm);
        Ok(code)
    }

    fn new(
        state: &Context,
        context: usize,
        pipeline: &mut Pipeline,
        adapt: fn(Gateway) -> Gateway,
    ) -> io::Result<Self> {
        let open_perf_map = || {
            let path = format!("/tmp/perf-{}.map", std::process::id());
            std::fs::File::options()
                .create(true)
                .append(true)
                .open(path)
        };
        let mut code = Self {
            memory: CodeMemory::new(state.jit.code_limit)?,
            backend: state.generated.native.backend,
            routines: Routines::default(),
            anchor: (!state.generated.spec.uses_memory).then_some(context),
            functions: Vec::new(),
            perf_map: state.jit.perf_map.then(open_perf_map).transpose()?,
        };
        let gateway = Gateway {
            context,
            record: offset_of!(Context, frame) as i32,
            fuel: state.metered.then_some(offset_of!(Context, fuel) as i32),
            registers: offset_of!(Context, jit.passage.registers) as i32,
            target: offset_of!(Context, jit.passage.target) as i32,
            depth_limit: state
                .depth_limited
                .then(|| code.limits().addr() + offset_of!(Limits, native)),
            on_trap: (transition::on_trap as *const ()).expose_provenance(),
            on_uncompiled: (transition::on_uncompiled as *const ()).expose_provenance(),
        };
        let asm = &mut pipeline.asm;
        code.aim(asm);
        asm.clear();
        let block = asm.block();
        asm.place(block, Section::Hot);
        asm.open(block);
        let Routines {
            enter,
            leave,
            trap,
            uncompiled,
            done,
        } = code.backend.routines(asm, &adapt(gateway));
        asm.close(None, None);
        pipeline.layout.plan(asm, code.backend);
        let start = code
            .memory
            .reserve(pipeline.layout.total_bytes, ALIGNMENT)?;
        code.write(pipeline, start, "(between Rust and guest)")?;
        let [enter, leave, trap, uncompiled, done] =
            [enter, leave, trap, uncompiled, done].map(|at| start + at);
        code.routines = Routines {
            enter,
            leave,
            trap,
            uncompiled,
            done,
        };
        Ok(code)
    }

    fn aim(&self, asm: &mut Assembler) {
        asm.features = features(self.backend);
        (asm.anchor, asm.region) = (self.anchor, self.memory.region());
    }

    #[inline]
    pub fn limits(&self) -> *mut Limits {
        self.memory.nearby_data().cast()
    }

    /// # Safety
    ///
    /// `context` is live, and this is its code.
    pub unsafe fn surroundings(&self, context: *mut Context) -> Surroundings {
        // SAFETY: the caller vouches for the context, and these fields are apart from its code.
        let (generated, metered, interruptible, depth_limited, checking) = unsafe {
            let c = context;
            (
                (*c).generated,
                (*c).metered,
                (*c).interruptible,
                (*c).depth_limited,
                (*c).config.checking,
            )
        };
        let traces = generated
            .spec
            .value_types
            .iter()
            .any(|value_type| value_type.traced);
        Surroundings {
            context,
            generated,
            convention: self.backend.convention(),
            routines: self.routines,
            limits: self.limits(),
            metered,
            interruptible,
            depth_limited,
            traces,
            traces_failures: traces && (generated.on_error.is_some() || checking),
        }
    }

    /// Writes what `pipeline` has laid out at `start`, which is reserved for it.
    pub fn write(&mut self, pipeline: &mut Pipeline, start: usize, name: &str) -> io::Result<()> {
        pipeline.layout.write(&pipeline.asm, self.backend, start);
        self.memory.write(start, &pipeline.layout.bytes)?;
        self.name_for_perf(start, pipeline.layout.code_bytes, name)
    }

    pub fn name_for_perf(&mut self, start: usize, bytes: usize, name: &str) -> io::Result<()> {
        let Some(map) = &mut self.perf_map else {
            return Ok(());
        };
        map.write_all(format!("{start:x} {bytes:x} {}\n", name.escape_debug()).as_bytes())
    }

    pub fn install(&mut self, pipeline: &mut Pipeline, function: &Function) -> io::Result<()> {
        let start = self
            .memory
            .reserve(pipeline.layout.total_bytes, ALIGNMENT)?;
        self.write(pipeline, start, function.name())?;
        let Pipeline {
            layout,
            allocation,
            builder,
            ..
        } = pipeline;
        let loop_entries = allocation
            .loop_entries
            .iter()
            .map(|&(at, block)| (at, layout.offset(block) as u32));
        let compiled = Compiled {
            sites: layout.sites.as_slice().into(),
            calls: builder.graph.calls.as_slice().into(),
            loop_entries: loop_entries.collect(),
        };
        for site in &compiled.sites {
            let awaited = compiled
                .calls
                .get(site.call as usize)
                .map(|call| call.awaited);
            // SAFETY: a callee is a function of this Vm, which outlives its code.
            if let Some(callee) = awaited.and_then(|callee| unsafe { callee.as_ref() }) {
                callee
                    .compiled
                    .callers
                    .borrow_mut()
                    .push(start + site.offset as usize);
            }
        }
        function.compiled.code.get_or_init(|| Box::new(compiled));
        function
            .native_entry
            .set(core::ptr::with_exposed_provenance(start));
        let position = self.functions.partition_point(|(other, _)| *other < start);
        self.functions.insert(position, (start, function));
        for return_address in function.compiled.callers.take() {
            let mut call = [0; 4];
            self.backend.retarget(&mut call, return_address, start);
            self.memory.write(return_address - call.len(), &call)?;
        }
        Ok(())
    }

    /// The function that starts at `address`.
    pub fn function_at(&self, address: usize) -> Option<&Function> {
        self.function_before(address)
            .filter(|(start, _)| *start == address)
            .map(|(_, function)| function)
    }

    #[inline]
    fn function_before<'a>(&self, address: usize) -> Option<(usize, &'a Function)> {
        let after = self
            .functions
            .partition_point(|(start, _)| *start <= address);
        let (start, function) = self.functions[after.checked_sub(1)?];
        // SAFETY: a function lives as long as its Vm, and so as long as any use of its code.
        Some((start, unsafe { &*function }))
    }

    /// The stop at a return address, or at one past the start of a memory access.
    #[inline]
    pub fn stop_at<'a>(&self, address: usize) -> Option<Stop<'a>> {
        // A call can be a function's last instruction, so its return address is the next one's start.
        let (start, function) = self.function_before(address - 1)?;
        let compiled = function.compiled.code.get()?;
        let offset = u32::try_from(address - start).ok()?;
        let site = compiled.sites[compiled
            .sites
            .binary_search_by_key(&offset, |site| site.offset)
            .ok()?];
        Some(Stop {
            function,
            instruction: site.source,
            call: compiled.calls.get(site.call as usize),
        })
    }

    /// Names for the addresses that any code may refer to.
    pub fn landmarks(&self) -> Vec<(usize, String)> {
        let Routines {
            leave,
            trap,
            uncompiled,
            ..
        } = self.routines;
        let limits = self.limits().addr();
        let landmarks = [
            (leave, "<host>"),
            (trap, "<trap>"),
            (uncompiled, "<not compiled yet>"),
            (limits + offset_of!(Limits, values), "<stack limit>"),
            (limits + offset_of!(Limits, native), "<depth limit>"),
        ];
        landmarks
            .map(|(address, name)| (address, name.to_owned()))
            .into()
    }

    /// How many compiled calls a published record stands for.
    pub fn depth(&self, record: &Frame) -> usize {
        (record.env as usize - record.position.addr())
            / self.backend.convention().native_frame_bytes
            - 1
    }
}

/// Visits the compiled calls of a record, innermost first: function, instruction and slots.
/// A traced environment is in its slot.
///
/// # Safety
///
/// `context` is running, and `record` is one of its own that compiled code has published.
pub unsafe fn walk(
    context: *const Context,
    record: &Frame,
    visit: &mut dyn FnMut(&Function, u32, *mut u64) -> ControlFlow<()>,
) {
    // SAFETY: the caller vouches for the context.
    let Some(code) = (unsafe { &(*context).jit.code }) else {
        return;
    };
    let (mut slots, stride) = (record.slots, code.backend.convention().native_frame_bytes);
    for depth in 0..code.depth(record) {
        // SAFETY: between the record's two stack pointers lie only native frames of compiled code.
        let address = unsafe { record.position.add(depth * stride).cast::<usize>().read() };
        let stop = code
            .stop_at(address)
            .expect("compiled code stops only at its sites");
        slots = slots.wrapping_sub(stop.call.map_or(0, |call| call.shift as usize));
        // A call whose frame does not fit has not begun.
        let has_begun = stop
            .call
            .is_none_or(|call| call.fault != Some(Fault::STACK_OVERFLOW));
        if has_begun && visit(stop.function, stop.instruction, slots).is_break() {
            return;
        }
    }
}
