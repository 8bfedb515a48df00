//! A machine's templates. They name no Vm and no address of their own, so each is made once for
//! the process, when it is first wanted.

use core::mem::offset_of;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use vm_codegen::allocate::Plan;
use vm_codegen::backend::Backend;
use vm_codegen::fragment::Fragment;
use vm_codegen::ir::{Op, Storage};
use vm_codegen::pipeline::Pipeline;

use super::kind::Kind;
use super::registers::{Activation, Registers, TosState};
use super::site;
use crate::engines::native::{self, NativeCode};
use crate::runtime::{Generated, SPILL_SLOTS};

pub struct Template {
    pub code: Fragment,
    /// The state at `StubExit::NEXT`, if it has that exit.
    pub after: Option<TosState>,
    pub reads_pc: bool,
}

pub struct Library {
    pub generated: &'static Generated,
    native: &'static NativeCode,
    pub backend: &'static dyn Backend,
    pub registers: Registers,
    templates: Mutex<HashMap<(Kind, TosState), &'static Template>>,
}

pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Library {
    pub fn of(generated: &'static Generated, native: &'static NativeCode) -> &'static Self {
        static LIBRARIES: Mutex<Vec<&'static Library>> = Mutex::new(Vec::new());
        let mut libraries = lock(&LIBRARIES);
        let is_its = |library: &&Self| core::ptr::eq(library.generated, generated);
        libraries.iter().copied().find(is_its).unwrap_or_else(|| {
            let backend = native.backend;
            let library = Box::leak(Box::new(Self {
                generated,
                native,
                backend,
                registers: Registers::of(backend),
                templates: Mutex::default(),
            }));
            libraries.push(library);
            library
        })
    }

    /// The template that starts from the state `cache`.
    pub fn template(&self, kind: Kind, cache: TosState) -> io::Result<&'static Template> {
        let mut templates = lock(&self.templates);
        if let Some(template) = templates.get(&(kind, cache)) {
            return Ok(template);
        }
        let template = Pipeline::with(|pipeline| self.make(pipeline, kind, cache))?;
        let template = Box::leak(Box::new(template));
        templates.insert((kind, cache), template);
        Ok(template)
    }

    fn make(&self, pipeline: &mut Pipeline, kind: Kind, cache: TosState) -> io::Result<Template> {
        let built = site::build(
            &mut pipeline.builder,
            self.generated,
            self.native,
            self.registers,
            kind,
            cache,
        );
        let asm = &mut pipeline.asm;
        asm.features = native::features(self.backend);
        // A copy may be anywhere, so no address is near it.
        (asm.anchor, asm.region) = (None, 0..usize::MAX / 2);
        let plan = Plan {
            registers: self.backend.convention().allocatable & !built.pinned,
            first_spill_slot: (offset_of!(Activation, spills) / size_of::<u64>()) as u32,
            spill_slots: SPILL_SLOTS,
            marks_sources: false,
            enters_loops: false,
        };
        pipeline.lower(plan, self.backend)?;
        let (builder, pc) = (&pipeline.builder, Storage::Pinned(self.registers.pc));
        let live = builder.graph.insts.iter().filter(|inst| inst.op != Op::Nop);
        let mut read = live.flat_map(|inst| inst.args);
        Ok(Template {
            code: pipeline.asm.fragment(),
            after: built.after,
            reads_pc: read.any(|value| builder.storage(value) == Some(pc)),
        })
    }
}
