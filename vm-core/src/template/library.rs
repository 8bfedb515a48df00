//! A machine's templates. They name no Vm and no address of their own, so each is made once for
//! the process, when it is first wanted.

use core::mem::offset_of;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;

use super::interpreter::Interpreter;
use super::program::{Distance, Opcode};
use super::registers::{Area, Cache, Registers};
use super::site;
use crate::jit::allocate::Plan;
use crate::jit::backend::Backend;
use crate::jit::compiler::Pipeline;
use crate::jit::fragment::Fragment;
use crate::jit::installed;
use crate::jit::ir::{Op, Storage};
use crate::machine::Generated;

/// What a template does. Only `Follow` and `Prologue` leave the pc changed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Takes `Exit::NEXT`, or empties the cache and takes `Exit::JUMP` plus the label's position.
    /// The index into a label table is then in the first cache register.
    Op(Opcode),
    Fuel,
    Poll,
    Probe,
    /// Moves the values of an `EDGE`.
    Edge,
    /// Counts down at a `HEAD`, or has it copied and takes `Exit::JUMP`.
    Count,
    /// Empties the cache.
    Spill,
    /// Moves the pc to a label.
    Follow(Distance),
    /// Starts a guest call, and moves the pc to the callee's first instruction.
    Prologue,
}

pub struct Template {
    pub code: Fragment,
    /// The state at `Exit::NEXT`, if it has that exit.
    pub after: Option<Cache>,
    pub reads_pc: bool,
}

pub struct Library {
    pub generated: &'static Generated,
    pub backend: &'static dyn Backend,
    pub registers: Registers,
    templates: Mutex<HashMap<(Kind, Cache), &'static Template>>,
    /// Without `HEAD`s, and with them.
    interpreters: Mutex<[Option<&'static Interpreter>; 2]>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Library {
    pub fn of(generated: &'static Generated) -> &'static Self {
        static LIBRARIES: Mutex<Vec<&'static Library>> = Mutex::new(Vec::new());
        let mut libraries = lock(&LIBRARIES);
        let is_its = |library: &&Self| core::ptr::eq(library.generated, generated);
        libraries.iter().copied().find(is_its).unwrap_or_else(|| {
            let backend = generated.native.backend;
            let library = Box::leak(Box::new(Self {
                generated,
                backend,
                registers: Registers::of(backend),
                templates: Mutex::default(),
                interpreters: Mutex::default(),
            }));
            libraries.push(library);
            library
        })
    }

    pub fn interpreter(&'static self, has_heads: bool) -> io::Result<&'static Interpreter> {
        let slot = &mut lock(&self.interpreters)[usize::from(has_heads)];
        match slot {
            Some(interpreter) => Ok(interpreter),
            None => Ok(slot.insert(Box::leak(Box::new(Interpreter::new(self, has_heads)?)))),
        }
    }

    /// The template that starts from the state `cache`.
    pub fn template(&self, kind: Kind, cache: Cache) -> io::Result<&'static Template> {
        let mut templates = lock(&self.templates);
        if let Some(template) = templates.get(&(kind, cache)) {
            return Ok(template);
        }
        let template = Pipeline::with(|pipeline| self.make(pipeline, kind, cache))?;
        let template = Box::leak(Box::new(template));
        templates.insert((kind, cache), template);
        Ok(template)
    }

    fn make(&self, pipeline: &mut Pipeline, kind: Kind, cache: Cache) -> io::Result<Template> {
        let built = site::build(&mut pipeline.builder, self, kind, cache);
        let asm = &mut pipeline.asm;
        asm.features = installed::features(self.backend);
        // A copy may be anywhere, so no address is near it.
        (asm.anchor, asm.region) = (None, 0..usize::MAX / 2);
        let plan = Plan {
            registers: self.backend.convention().allocatable & !built.pinned,
            first_spill_slot: (offset_of!(Area, spills) / size_of::<u64>()) as u32,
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
