//! The stages, in order.

use std::cell::Cell;
use std::io;

use crate::allocate::{self, Plan};
use crate::analysis::Analysis;
use crate::assembler::Assembler;
use crate::backend::Backend;
use crate::build::Builder;
use crate::layout::Layout;

/// The buffers of a function with more instructions than this are not kept for the next.
const KEPT_INSTRUCTIONS: usize = 1 << 16;

/// Every stage's buffers.
#[derive(Default)]
pub struct Pipeline {
    pub builder: Builder,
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
        self.check("building");
        self.analysis.run(&mut self.builder.graph);
        self.check("analysis");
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

    fn check(&self, stage: &str) {
        if cfg!(debug_assertions) {
            crate::check::assert_sound(&self.builder.graph, stage);
        }
    }
}
