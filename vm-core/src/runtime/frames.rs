//! Walking the guest's frames, which look the same on every engine at a safepoint.

use alloc::format;
use core::ops::ControlFlow;

use super::{Context, Engine, Error, ErrorKind, Frame, Function, SPILL_SLOTS};
use crate::program::Instruction;
use crate::spec::{MachineSpec, Operand, Type};

/// What the checking mode writes over dead slots.
const POISON: u64 = 0xDEAD_5107_DEAD_5107;

/// How far past the live slots it does so.
pub(super) const POISONED_SLOTS: usize = 256;

/// One guest call in progress.
#[derive(Clone, Copy)]
pub(super) struct ActiveFrame<'a> {
    pub function: &'a Function,
    /// The running instruction.
    pub index: u32,
    pub slots: *mut u64,
    /// Absent for a compiled call, which has its environment in its slot.
    record: Option<&'a Frame>,
}

impl<'a> ActiveFrame<'a> {
    pub fn instruction(&self) -> &'a Instruction {
        &self.function.code().instructions[self.index as usize]
    }

    pub fn operands(&self) -> *mut u64 {
        self.slots
            .wrapping_add(self.function.code().first_operand_slot() as usize)
    }

    /// Where the slots that this call may use end.
    pub fn end(&self) -> *mut u64 {
        self.slots
            .wrapping_add(self.function.code().frame_slots as usize + SPILL_SLOTS)
    }

    /// Visits the traced values beneath `callee_slots`. From there on the slots are the callee's.
    ///
    /// # Safety
    ///
    /// The frame stands at a safepoint.
    unsafe fn roots(
        &self,
        spec: &MachineSpec,
        callee_slots: usize,
        visit: &mut dyn FnMut(Type, u64),
    ) {
        let code = self.function.code();
        if let (Some(record), Some(interpreted)) = (self.record, self.function.interpreted.get()) {
            // SAFETY: the record is a published frame of that code.
            unsafe { interpreted.settle(record.position, record.slots) };
        }
        // SAFETY: the verifier sized the frame, and at a safepoint traced values are in their slots.
        let read = |slot: *mut u64| unsafe { slot.read() };
        for (position, &ty) in code.locals.iter().enumerate() {
            if spec.is_traced(ty) {
                visit(ty, read(self.slots.wrapping_add(position)));
            }
        }
        if let Some(ty) = spec.env.filter(|&ty| spec.is_traced(ty)) {
            let slot = self.slots.wrapping_add(code.env_slot() as usize);
            visit(
                ty,
                self.record.map_or_else(|| read(slot), |record| record.env),
            );
        }
        let stack = self.instruction().stack;
        let depths = (0..code.stacks.height(stack) as usize).rev();
        for (depth, ty) in depths.zip(code.stacks.top_down(stack)) {
            let slot = self.operands().wrapping_add(depth);
            if spec.is_traced(ty) && slot.addr() < callee_slots {
                visit(ty, read(slot));
            }
        }
    }
}

/// Visits the calls in progress, innermost first.
///
/// # Safety
///
/// `context` is live for `'a`, and if it is running, its innermost frame has been published.
#[inline]
pub(super) unsafe fn walk<'a>(
    context: *const Context,
    mut visit: impl FnMut(ActiveFrame<'a>) -> ControlFlow<()>,
) {
    // SAFETY: the records above the bottom one are calls in progress, of functions that live as
    // long as the context. When nothing runs, both pointers are null.
    unsafe {
        let mut record = (*context).frame.cast_const();
        let mut flow = ControlFlow::Continue(());
        while record != (*context).calls.bottom && flow.is_continue() {
            if let Some(function) = (*record).function.as_ref() {
                let code = function
                    .interpreted
                    .get()
                    .expect("a running function is linked");
                flow = visit(ActiveFrame {
                    function,
                    index: code.instruction_at((*record).position),
                    slots: (*record).slots,
                    record: Some(&*record),
                });
            } else {
                #[cfg(native)]
                crate::jit::walk(context, &*record, &mut |function, index, slots| {
                    let function = &*core::ptr::from_ref(function);
                    flow = visit(ActiveFrame {
                        function,
                        index,
                        slots,
                        record: None,
                    });
                    flow
                });
            }
            record = record.sub(1);
        }
    }
}

/// # Safety
///
/// As for `walk`.
pub(super) unsafe fn innermost<'a>(context: *const Context) -> Option<ActiveFrame<'a>> {
    let mut innermost = None;
    // SAFETY: the caller vouches for the context and its frames.
    unsafe {
        walk(context, |frame| {
            innermost = Some(frame);
            ControlFlow::Break(())
        });
    }
    innermost
}

/// The function of the innermost call, found without working out its instruction if possible.
///
/// # Safety
///
/// As for `walk`.
#[inline]
pub(super) unsafe fn running_function<'a>(context: *const Context) -> Option<&'a Function> {
    // SAFETY: the caller vouches for the context and its frames.
    unsafe {
        let interpreted = (*context).frame.as_ref()?.function.as_ref();
        interpreted.or_else(|| Some(innermost(context)?.function))
    }
}

/// Visits every traced value in the frames.
///
/// # Safety
///
/// `context` is live, and if it is running, it stands at a safepoint.
pub(super) unsafe fn roots(context: *const Context, visit: &mut dyn FnMut(Type, u64)) {
    let mut callee_slots = usize::MAX;
    // SAFETY: the innermost frame stands at a safepoint, and every call is one.
    unsafe {
        let spec = (*context).generated.spec;
        walk(context, |frame| {
            frame.roots(spec, callee_slots, visit);
            callee_slots = frame.slots.addr();
            ControlFlow::Continue(())
        });
    }
}

/// The checking mode: poisons the dead slots, and checks that no root holds poison.
///
/// # Safety
///
/// `context` is running, and stands at a safepoint.
#[cold]
pub(super) unsafe fn check_safepoint(context: *const Context) -> Result<(), Error> {
    // SAFETY: the caller vouches for the frames. The stack has room for the poison past any frame.
    unsafe {
        let Some(frame) = innermost(context) else {
            return Ok(());
        };
        let first_dead = first_dead_slot(&*context, frame);
        core::slice::from_raw_parts_mut(first_dead, POISONED_SLOTS).fill(POISON);
        let mut is_poisoned = false;
        roots(context, &mut |_, bits| is_poisoned |= bits == POISON);
        if is_poisoned {
            let name = frame.function.name().escape_debug();
            let message = format!("in function `{name}`, a root was read from a dead slot");
            return Err(Error::new(ErrorKind::Usage, message));
        }
    }
    Ok(())
}

fn first_dead_slot(context: &Context, frame: ActiveFrame<'_>) -> *mut u64 {
    use Engine::{Direct, Switch, Tiered, Token};
    let (code, instruction) = (frame.function.code(), frame.instruction());
    let runs_rust = matches!(context.config.engine, Switch | Token | Direct | Tiered);
    if frame.record.is_none() || !runs_rust {
        return frame.end();
    }
    let outputs = context.generated.spec.ops[instruction.opcode as usize].outputs;
    if outputs
        .iter()
        .all(|output| matches!(output, Operand::One(_)))
    {
        frame
            .operands()
            .wrapping_add(code.stacks.height(instruction.stack) as usize)
    } else {
        // The opcode may already have written part of its output window.
        frame.slots.wrapping_add(code.frame_slots as usize)
    }
}
