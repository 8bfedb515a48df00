//! Handlers, composed from bodies. `Step<A, FORM, Step<B, ..>>` is a superinstruction.

use core::hint::unreachable_unchecked;
use core::marker::PhantomData;

use super::glue::label;
use super::registers::{Cache, Exit, Handler, Registers, handler};
use super::site::StepSite;
use crate::engine::site::run_body;
use crate::engine::{Body, Flow, Site, frames};
use crate::link::read;
use crate::link::step::{Form, LONGEST_GROUP, MOVE, Variant};
use crate::machine::Machine;
use crate::spec::{OpSpec, Operand, Properties, Role, Tos, TypeRef};

/// What a step does: an opcode's body, or one of those that the opcode can become.
pub trait Action: 'static {
    type Machine: Machine;
    const OPCODE: u16;
    const SPEC: &'static OpSpec;
    /// What any of the bodies can do.
    const PROPERTIES: Properties;

    /// # Safety
    ///
    /// As for `Body::run`.
    unsafe fn perform<A: Action, const FORM: u8>(site: &mut StepSite<A, FORM>) -> Flow;
}

impl<B: Body> Action for B {
    type Machine = B::Machine;
    const OPCODE: u16 = B::OPCODE;
    const SPEC: &'static OpSpec = B::SPEC;
    const PROPERTIES: Properties = B::SPEC.properties;

    #[inline(always)]
    unsafe fn perform<A: Action, const FORM: u8>(site: &mut StepSite<A, FORM>) -> Flow {
        // SAFETY: the caller's promise.
        unsafe { run_body::<B>(site) }
    }
}

/// `First`, until it has quickened to `Later`. The test costs less than a dispatch, and unlike a
/// rewritten handler it works in the middle of a superinstruction.
pub struct Becomes<First, Later>(PhantomData<(First, Later)>);

impl<First: Action, Later: Body> Action for Becomes<First, Later> {
    type Machine = First::Machine;
    const OPCODE: u16 = First::OPCODE;
    const SPEC: &'static OpSpec = First::SPEC;
    const PROPERTIES: Properties = First::PROPERTIES.union(Later::SPEC.properties);

    #[inline(always)]
    unsafe fn perform<A: Action, const FORM: u8>(site: &mut StepSite<A, FORM>) -> Flow {
        // SAFETY: an opcode and what it becomes have the same immediates and stack effect.
        unsafe {
            if *site.opcode_word() == Later::OPCODE.into() {
                run_body::<Later>(site)
            } else {
                First::perform(site)
            }
        }
    }
}

/// Copies its input to its output.
pub struct Move<M>(PhantomData<M>);

pub const MOVE_SPEC: &OpSpec = &OpSpec {
    name: "@move",
    doc: "",
    immediates: &[],
    inputs: &[Operand::One(TypeRef::Variable(0))],
    outputs: &[Operand::One(TypeRef::Variable(0))],
    kept_on_jump: 0,
    tos_in: Tos::Atos,
    tos_out: Tos::Atos,
    properties: Properties::FALLS_THROUGH,
    role: Role::Computes,
    returns: &[],
    quickens_to: &[],
    predict: &[],
    stub: None,
};

// SAFETY: it reads its one input and writes its one output.
unsafe impl<M: Machine> Body for Move<M> {
    type Machine = M;
    const OPCODE: u16 = MOVE;
    const SPEC: &'static OpSpec = MOVE_SPEC;

    #[inline(always)]
    unsafe fn run<S: Site>(site: &mut S) -> Flow {
        // SAFETY: the positions are those of `MOVE_SPEC`.
        unsafe { site.output(0, site.input::<u64>(0)) };
        Flow::Next
    }
}

/// The variants of some steps, in order.
#[derive(Clone, Copy)]
pub struct Variants {
    /// They fill its end.
    array: [Variant; LONGEST_GROUP],
    start: u8,
}

/// The rest of a group.
pub trait Steps {
    const VARIANTS: Variants;

    /// # Safety
    ///
    /// `at` is where the link pass wrote these steps, in the code of the innermost frame.
    unsafe fn run(at: *const u8, registers: Registers) -> Exit;
}

/// The end of a group.
pub struct Dispatch;

impl Steps for Dispatch {
    const VARIANTS: Variants = Variants {
        array: [Variant {
            opcode: 0,
            form: Form(0),
        }; LONGEST_GROUP],
        start: LONGEST_GROUP as u8,
    };

    #[inline(always)]
    unsafe fn run(at: *const u8, registers: Registers) -> Exit {
        // SAFETY: a step that falls through is followed by a group.
        unsafe { registers.fall_through(at) }
    }
}

/// An action whose inputs are where `FORM` says, and what follows it in its group.
pub struct Step<A, const FORM: u8, Rest = Dispatch>(PhantomData<(A, Rest)>);

impl<A: Action, const FORM: u8, Rest: Steps> Steps for Step<A, FORM, Rest> {
    const VARIANTS: Variants = {
        let mut variants = Rest::VARIANTS;
        variants.start -= 1;
        variants.array[variants.start as usize] = Variant {
            opcode: A::OPCODE,
            form: Form(FORM),
        };
        variants
    };

    #[inline(always)]
    unsafe fn run(at: *const u8, registers: Registers) -> Exit {
        // SAFETY: the caller's promise.
        unsafe {
            let mut site = StepSite::<A, FORM>::new(at, registers);
            match A::perform(&mut site) {
                Flow::Next => Rest::run(site.end(), site.after()),
                flow => site.transfer(flow),
            }
        }
    }
}

impl<A: Action, const FORM: u8> StepSite<A, FORM> {
    /// Goes anywhere but to the next step. The tests of properties spare the compiler the arms
    /// that an action never takes.
    #[inline(always)]
    unsafe fn transfer(&mut self, flow: Flow) -> Exit {
        let (end, mut registers) = (
            self.end(),
            Registers {
                cache: Cache::EMPTY,
                ..self.registers
            },
        );
        let uses_memory = const { <A::Machine>::SPEC.uses_memory };
        // SAFETY: a body does only what its `SPEC` says, and the link pass wrote these fields.
        unsafe {
            match flow {
                Flow::Jump(immediate) if const { A::PROPERTIES.contains(Properties::JUMPS) } => {
                    registers.jump(label(self.immediate_field(immediate)))
                }
                Flow::JumpTable { immediate, index }
                    if const { A::PROPERTIES.contains(Properties::JUMPS) } =>
                {
                    let field = self.immediate_field(immediate);
                    let table = field.add(read::<u32>(field) as usize);
                    let entry = index.min(read(field.add(4))) as usize;
                    registers.jump(label(table.add(size_of::<u64>() * entry)))
                }
                Flow::Call { callee, env } if const { A::PROPERTIES.contains(Properties::CALLS) } =>
                {
                    let (context, callee, slots) = (registers.context, &*callee.0, self.window().0);
                    (*(*context).frame).position = end;
                    let entry = callee.interpreter_entry.get();
                    if entry.is_null() || !frames::push(context, callee, entry, slots, env) {
                        return super::call_slowly(callee, slots, env, context);
                    }
                    registers.switch_to(callee, slots, uses_memory);
                    registers.jump(entry)
                }
                Flow::Return if const { A::PROPERTIES.contains(Properties::RETURNS) } => {
                    registers.cache = self.place_results();
                    registers.leave(uses_memory)
                }
                Flow::Trap(fault) => registers.trap(end, fault),
                Flow::Failed => Exit::Failed,
                _ => unreachable_unchecked(),
            }
        }
    }
}

handler! {
    fn run_group<S: Steps>(fields, registers) {
        S::run(fields, registers)
    }
}

/// A handler, and the steps that it runs.
pub struct Group {
    pub(crate) handler: Handler,
    variants: Variants,
}

impl Group {
    /// A step that calls, or can't fall through, ends its group. The last is not transient.
    pub const fn of<S: Steps>() -> Self {
        Self {
            handler: run_group::<S>,
            variants: S::VARIANTS,
        }
    }

    pub(crate) fn variants(&self) -> &[Variant] {
        &self.variants.array[self.variants.start as usize..]
    }
}
