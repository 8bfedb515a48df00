//! Takes a function through the pipeline.

use core::cell::Cell;
use std::io;
use std::time::Instant;

use super::allocate::{self, Plan};
use super::analysis::Analysis;
use super::assembler::Assembler;
use super::backend::Backend;
use super::build::Builder;
use super::installed::Installed;
use super::layout::Layout;
use super::site::{self, Surroundings};
use super::{Jit, listing};
use crate::runtime::{Context, Function};

/// The buffers of a function with more instructions than this are not kept for the next.
const KEPT_INSTRUCTIONS: usize = 1 << 16;

/// Why a function has no machine code.
pub enum CompileError {
    /// `Function::prepare` failed, and the context holds the error.
    Failed,
    CodeMemory(io::Error),
}

/// Every stage's buffers.
#[derive(Default)]
pub struct Pipeline {
    pub builder: Builder,
    site: site::Workspace,
    analysis: Analysis,
    pub allocation: allocate::Workspace,
    pub asm: Assembler,
    pub layout: Layout,
}

impl Pipeline {
    /// Lends out this thread's buffers.
    pub fn with<R>(work: impl FnOnce(&mut Self) -> R) -> R {
        thread_local!(static IDLE: Cell<Option<Box<Pipeline>>> = const { Cell::new(None) });
        let mut pipeline = IDLE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let result = work(&mut pipeline);
        if pipeline.builder.graph.insts.capacity() <= KEPT_INSTRUCTIONS {
            // A thread that is ending keeps nothing.
            let _ = IDLE.try_with(|idle| idle.set(Some(pipeline)));
        }
        result
    }

    /// Turns what has been built into code that lacks only an address.
    pub fn lower(&mut self, plan: Plan, backend: &dyn Backend) -> io::Result<()> {
        self.analysis.run(&mut self.builder.graph);
        let allocated = self.allocation.allocate(
            &self.builder.graph,
            &self.analysis,
            plan,
            backend,
            &mut self.asm,
        );
        allocated.map_err(|_| io::Error::other("an opcode keeps too many values alive at once"))?;
        self.layout.plan(&mut self.asm, backend);
        Ok(())
    }

    /// # Safety
    ///
    /// `context` is live, nothing refers into it, and `function` is its own and prepared.
    unsafe fn translate(
        &mut self,
        context: *mut Context,
        function: &Function,
        marks_sources: bool,
    ) -> io::Result<()> {
        // SAFETY: the caller vouches for the context.
        let (around, enters_loops) = unsafe {
            let around = Installed::of(context, self)?.surroundings(context);
            (around, (*context).jit.interpreter.is_some())
        };
        let Surroundings {
            convention,
            generated,
            metered,
            ..
        } = around;
        self.site.build(&mut self.builder, &around, function)?;
        let registers = convention.allocatable & !if metered { convention.fuel.bit() } else { 0 };
        let first_spill_slot = function.code().frame_slots;
        self.lower(
            Plan {
                registers,
                first_spill_slot,
                marks_sources,
                enters_loops,
            },
            generated.native.backend,
        )
    }
}

/// Compiles `function` unless that has been done.
///
/// # Safety
///
/// `context` is the function's, nothing refers into it, and if it is running, its innermost frame
/// is published.
pub unsafe fn compile(context: *mut Context, function: &Function) -> Result<(), CompileError> {
    if function.compiled.is_compiled() {
        return Ok(());
    }
    // SAFETY: the caller vouches for the context.
    unsafe { function.prepare(context) }.ok_or(CompileError::Failed)?;
    let started = Instant::now();
    let installed = Pipeline::with(|pipeline| {
        // SAFETY: as above, and the function has just been prepared.
        let jit: &mut Jit = unsafe {
            pipeline.translate(context, function, false)?;
            &mut (*context).jit
        };
        let code = jit.code.as_mut().expect("translating made it");
        let installed = code.install(pipeline, function);
        if jit.running > 0 {
            code.memory.seal();
        }
        installed?;
        jit.totals.functions += 1;
        jit.totals.code_bytes += pipeline.layout.total_bytes as u64;
        jit.totals.time += started.elapsed();
        Ok(())
    });
    installed.map_err(CompileError::CodeMemory)
}

/// The machine code of a compiled function as text, each run of lines with its instruction. It is
/// compiled again for this, and so reflects any quickening since.
///
/// # Safety
///
/// As for `compile`.
pub unsafe fn disassemble(
    context: *mut Context,
    function: &Function,
) -> Vec<(Option<u32>, String)> {
    Pipeline::with(|pipeline| {
        // SAFETY: the caller vouches for the context, and a compiled function is prepared.
        let code = unsafe {
            pipeline.translate(context, function, true).ok()?;
            (*context).jit.code.as_ref()?
        };
        let address = function.native_entry.get().addr();
        pipeline.layout.write(&pipeline.asm, code.backend, address);
        let mut names = code.landmarks();
        for call in &pipeline.builder.graph.calls {
            names.extend(
                code.function_at(call.address)
                    .map(|callee| (call.address, callee.name().to_owned())),
            );
        }
        Some(listing::interleaved(&pipeline.layout, address, &names))
    })
    .unwrap_or_default()
}
