//! A Vm's code memory, with the trampolines between Rust and its code.

use core::mem::offset_of;
use std::io;
use std::sync::LazyLock;

use vm_codegen::assembler::{Assembler, Section};
use vm_codegen::backend::Backend;
use vm_codegen::pipeline::Pipeline;
use vm_codegen::registers::Convention;
use vm_codegen::trampolines::{TrampolineConfig, Trampolines};

use crate::engines::convention::in_registers;
use crate::os::{CodeMemory, perf_map};
use crate::runtime::{Context, Frame, HostThunk, Status};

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

/// Trampolines that keep their stack pointers in the innermost record, and neither fuel nor a depth.
pub fn trampoline_config(
    context: *mut Context,
    on_trap: HostThunk,
    on_uncompiled: HostThunk,
) -> TrampolineConfig {
    TrampolineConfig {
        context: context.expose_provenance(),
        record: offset_of!(Context, frame) as i32,
        entry_pointer: offset_of!(Frame, env) as i32,
        exit_pointer: offset_of!(Frame, position) as i32,
        slots: offset_of!(Frame, slots) as i32,
        fuel: None,
        registers: offset_of!(Context, save_area.registers) as i32,
        target: offset_of!(Context, save_area.target) as i32,
        depth_limit: None,
        on_trap: (on_trap as *const ()).expose_provenance(),
        on_uncompiled: (on_uncompiled as *const ()).expose_provenance(),
    }
}

/// Calls `Trampolines::enter`, which is at `trampoline`, with `frame` for the frame register.
///
/// # Safety
///
/// The Vm's code is sealed, and its save area is as the code at its target expects.
#[inline(always)]
pub unsafe fn enter(trampoline: usize, frame: *mut u64) -> Status {
    // The Vm, or the interpreter that it shares, may have got its code on another thread.
    CodeMemory::prepare_thread();
    // SAFETY: the caller's promise, and the trampoline has this signature.
    unsafe {
        core::mem::transmute::<usize, in_registers!("C" fn(*mut u64) -> Status)>(trampoline)(frame)
    }
}

pub struct CodeCache {
    pub memory: CodeMemory,
    pub backend: &'static dyn Backend,
    pub convention: &'static Convention,
    pub trampolines: Trampolines,
    anchor: Option<usize>,
    names_for_perf: bool,
}

impl CodeCache {
    /// Writes the trampolines into `memory`, and sends the calls to `context`'s functions there. It
    /// also writes the engine's code for resuming a call, which `resume` has laid out, and gives its address.
    pub fn new(
        context: &mut Context,
        backend: &'static dyn Backend,
        memory: CodeMemory,
        config: &TrampolineConfig,
        resume: &mut Pipeline,
    ) -> io::Result<(Self, usize)> {
        let mut cache = Self {
            memory,
            backend,
            convention: backend.convention(),
            trampolines: Trampolines::default(),
            anchor: (!context.generated.spec.uses_memory).then_some(config.context),
            names_for_perf: context.config.perf_map,
        };
        cache.trampolines = Pipeline::with(|pipeline| cache.write_trampolines(pipeline, config))?;
        let resume = cache.install(resume, "(resuming a call)")?;
        // A call can then fail through them even if the rest can no longer run.
        cache.memory.finish_fixed_part(context.config.code_limit)?;
        context.native_frame_bytes = cache.convention.native_frame_bytes;
        context.reset_native_entries(core::ptr::with_exposed_provenance(
            cache.trampolines.uncompiled,
        ));
        Ok((cache, resume))
    }

    fn write_trampolines(
        &mut self,
        pipeline: &mut Pipeline,
        config: &TrampolineConfig,
    ) -> io::Result<Trampolines> {
        let asm = &mut pipeline.asm;
        self.aim(asm);
        asm.clear();
        let block = asm.block();
        asm.place(block, Section::Hot);
        asm.open(block);
        let offsets = self.backend.trampolines(asm, config);
        asm.close(None, None);
        pipeline.layout.plan(asm, self.backend);
        let start = self.install(pipeline, "(between Rust and guest)")?;
        Ok(offsets.at(start))
    }

    /// Tells `asm` where its code will be.
    pub fn aim(&self, asm: &mut Assembler) {
        asm.features = features(self.backend);
        (asm.anchor, asm.region) = (self.anchor, self.memory.region());
    }

    /// Writes what `pipeline` has laid out, and gives its address. It must then be sealed.
    pub fn install(&mut self, pipeline: &mut Pipeline, name: &str) -> io::Result<usize> {
        let start = self.memory.reserve(pipeline.layout.total_bytes)?;
        pipeline.layout.write(&pipeline.asm, self.backend, start);
        self.memory.write(start, &pipeline.layout.bytes)?;
        self.name_for_perf(start, pipeline.layout.code_bytes, name);
        Ok(start)
    }

    pub fn name_for_perf(&self, start: usize, bytes: usize, name: &str) {
        if self.names_for_perf {
            perf_map::name(start, bytes, name);
        }
    }
}
