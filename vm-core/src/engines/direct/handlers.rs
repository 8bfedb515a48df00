//! Handlers, composed from bodies. `MicroOp<A, FORM, MicroOp<B, ..>>` is a superinstruction.

use core::hint::unreachable_unchecked;
use core::marker::PhantomData;

use super::action::Action;
use super::format::{Form, LONGEST_GROUP, Variant};
use super::glue::label;
use super::linker::{call_slowly, tail_call_slowly};
use super::registers::{Cache, Exit, Handler, Registers, handler};
use super::site::MicroOpSite;
use crate::engines::body::{Flow, Site};
use crate::engines::interpreter::{Header, frames, read};
use crate::machine::Machine;
use crate::runtime::{Context, Function};
use crate::spec::Properties;

/// The variants of some micro-ops, in order.
#[derive(Clone, Copy)]
pub struct Variants {
    /// They fill its end.
    array: [Variant; LONGEST_GROUP],
    start: u8,
}

/// The rest of a group.
pub trait MicroOps {
    const VARIANTS: Variants;

    /// # Safety
    ///
    /// `at` is where the link pass wrote these micro-ops, in the code of the innermost frame.
    unsafe fn run(at: *const u8, registers: Registers) -> Exit;
}

/// The end of a group.
pub struct Dispatch;

impl MicroOps for Dispatch {
    const VARIANTS: Variants = Variants {
        array: [Variant {
            opcode: 0,
            form: Form(0),
        }; LONGEST_GROUP],
        start: LONGEST_GROUP as u8,
    };

    #[inline(always)]
    unsafe fn run(at: *const u8, registers: Registers) -> Exit {
        // SAFETY: a micro-op that falls through is followed by a group.
        unsafe { registers.dispatch(at) }
    }
}

/// An action whose inputs are where `FORM` says, and what follows it in its group.
pub struct MicroOp<A, const FORM: u8, Rest = Dispatch>(PhantomData<(A, Rest)>);

impl<A: Action, const FORM: u8, Rest: MicroOps> MicroOps for MicroOp<A, FORM, Rest> {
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
            let mut site = MicroOpSite::<A, FORM, true>::new(at, registers);
            if const { MicroOpSite::<A, FORM>::CAN_OWN } {
                if site.may_own() {
                    frames::cold();
                    return registers.pass_to(
                        run_owning::<A, FORM, Rest>,
                        at.wrapping_sub(size_of::<Handler>()),
                    );
                }
                site.owns_nothing = true;
            }
            match A::perform(&mut site) {
                Flow::Next => Rest::run(site.end(), site.after()),
                Flow::Deferred if const { A::CAN_DEFER } => {
                    frames::cold();
                    (*registers.context).after_deferred = run_group::<Rest> as *const ();
                    site.registers.pass_to(
                        run_deferred::<A, FORM>,
                        at.wrapping_sub(size_of::<Handler>()),
                    )
                }
                flow => site.transfer(flow),
            }
        }
    }
}

handler! {
    /// A micro-op that calls the host. All groups share it, and so need neither its code nor its registers.
    #[inline(never)]
    fn run_deferred[A: Action, const FORM: u8](at, registers) {
        let rest = core::mem::transmute::<*const (), Handler>((*registers.context).after_deferred);
        let mut site = MicroOpSite::<A, FORM>::new(at, registers);
        match A::perform(&mut site) {
            Flow::Next => site.after().pass_to(rest, site.end().wrapping_sub(size_of::<Handler>())),
            flow => site.transfer(flow),
        }
    }
}

handler! {
    /// A micro-op that may have to clone or drop. Apart from it, the usual handler saves no registers.
    #[inline(never)]
    fn run_owning[A: Action, const FORM: u8, Rest: MicroOps](at, registers) {
        let mut site = MicroOpSite::<A, FORM>::new(at, registers);
        let replaced = site.replaced();
        match A::perform(&mut site) {
            Flow::Next => {
                if let Some((ty, [tag, payload])) = replaced {
                    Context::drop_enum(registers.context, ty, tag, payload);
                }
                Rest::run(site.end(), site.after())
            }
            flow => site.transfer(flow),
        }
    }
}

impl<A: Action, const FORM: u8, const DEFERS: bool> MicroOpSite<A, FORM, DEFERS> {
    /// Goes anywhere but to the next micro-op. The tests of properties spare the compiler the arms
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
                    let (context, callee, slots) =
                        (registers.context, Function::at(callee), self.window().0);
                    (*(*context).frame).position = end;
                    let entry = self.predicted(callee.interpreter_entry.get());
                    if entry.is_null()
                        || !frames::push(
                            context,
                            callee,
                            entry,
                            slots,
                            env,
                            const { <A::Machine>::SPEC.debuggable },
                        )
                    {
                        return call_slowly(callee, slots, env, context);
                    }
                    registers.switch_to(callee, slots, uses_memory);
                    registers.jump(entry)
                }
                Flow::TailCall { callee, env }
                    if const { A::PROPERTIES.contains(Properties::TAIL_CALLS) } =>
                {
                    let (spec, context, callee) =
                        (<A::Machine>::SPEC, registers.context, Function::at(callee));
                    let (record, entry) = (
                        (*context).frame,
                        self.predicted(callee.interpreter_entry.get()),
                    );
                    if entry.is_null()
                        || registers
                            .slots
                            .wrapping_add(Header::before(entry).frame_slots as usize)
                            > (*context).stack_limit
                        || const { <A::Machine>::SPEC.debuggable } && callee.is_diverted.get()
                        || const { <A::Machine>::SPEC.variadic.is_some() }
                            && (*(*record).function).code().reads_varargs
                    {
                        (*record).position = end;
                        return tail_call_slowly(callee, env, context);
                    }
                    if spec.owns && (*(*record).function).may_release(registers.slots) {
                        (*record).position = end;
                        let _done = Context::release_frame(context);
                    }
                    let (window, len) = self.window();
                    frames::move_down(window, registers.slots, len);
                    ((*record).function, (*record).position, (*record).env) = (callee, entry, env);
                    registers.switch_to(callee, registers.slots, uses_memory);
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
    fn run_group[S: MicroOps](fields, registers) {
        S::run(fields, registers)
    }
}

/// A handler, and the micro-ops that it runs.
pub struct Group {
    pub(crate) handler: Handler,
    variants: Variants,
}

impl Group {
    /// A micro-op that calls, or can't fall through, ends its group. The last is not transient.
    pub const fn of<S: MicroOps>() -> Self {
        Self {
            handler: run_group::<S>,
            variants: S::VARIANTS,
        }
    }

    pub(crate) fn variants(&self) -> &[Variant] {
        &self.variants.array[self.variants.start as usize..]
    }
}
