//! One guest call, which looks the same on every engine at a safepoint.

use core::ops::Range;

use super::function::Function;
use super::slot::{VisitRoot, visit_value};
use crate::program::{Handler, Instruction};
use crate::spec::{MachineSpec, OpSpec, Type};

/// Slots past the innermost frame that machine code may use for its temporaries. They exist
/// beyond the limit of a Vm's own stack, and a call from the host starts its frame after them.
pub const SPILL_SLOTS: usize = 256;

/// How many of those exist beyond the limit of a fiber's stack. A function that needs more says so.
pub const FEW_SPILL_SLOTS: usize = 16;

/// How far past the live slots the checking mode overwrites.
pub(super) const POISONED_SLOTS: usize = 256;

/// In a frame's call info, the mark of a tail call. Beneath it is the tag of an enum environment.
pub const TAIL_CALLED: u64 = 1 << 32;

/// A record on the control stack: one interpreted call, or, when `function` is null, a run of
/// compiled calls, whose return addresses lie on the native stack from `position` up to `env`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Frame {
    pub function: *const Function,
    /// A position in the function's `InterpretedCode`. It is current in every frame but the
    /// innermost, which publishes it before a host call or a trap.
    pub position: *const u8,
    pub slots: *mut u64,
    pub env: u64,
}

impl Frame {
    /// A word at a time, as it was written, or the loads would wait for the stores.
    ///
    /// # Safety
    ///
    /// `record` has been written.
    #[inline(always)]
    pub(crate) unsafe fn read(record: *const Self) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self {
                function: (&raw const (*record).function).read_volatile(),
                position: (&raw const (*record).position).read_volatile(),
                slots: (&raw const (*record).slots).read_volatile(),
                env: (&raw const (*record).env).read_volatile(),
            }
        }
    }
}

/// Where in its engine's code a call stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// Its `Frame::position`.
    Interpreted(*const u8),
    /// Its return address.
    Compiled(usize),
    /// In no engine: every local and operand is in its slot.
    Detached,
}

/// How far a call's instruction has got, which tells who has its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// Its block is yet to be polled and paid for.
    Before,
    /// Only hooks are yet to run before it.
    Ready,
    /// The row has its single inputs. The window, and a copy of what is traced, are in the frame.
    Begun,
    /// A callee's frame has taken the place of the inputs.
    Called,
}

/// One guest call in progress, whether an engine runs it or it is parked in its fiber.
#[derive(Clone, Copy)]
pub struct Call {
    pub(super) function: *const Function,
    pub slots: *mut u64,
    pub position: Position,
    /// The running instruction.
    pub index: u32,
    floor: u32,
    pub progress: Progress,
    /// A bit for each `Event` that is due before the instruction.
    pub(super) events: u8,
    /// It stopped where no handler was expected to run.
    pub(super) is_past_handlers: bool,
}

impl Call {
    /// One that stands before an instruction, in no engine.
    pub(super) fn detached(function: &Function, slots: *mut u64, index: u32) -> Self {
        let instruction = &function.code().instructions[index as usize];
        let floor = function
            .code()
            .height_beneath_inputs(function.op(instruction), instruction);
        Self::at(
            function,
            slots,
            Position::Detached,
            (index, floor),
            Progress::Before,
        )
    }

    #[inline(always)]
    pub(super) fn at(
        function: *const Function,
        slots: *mut u64,
        position: Position,
        (index, floor): (u32, u32),
        progress: Progress,
    ) -> Self {
        Self {
            function,
            slots,
            position,
            index,
            floor,
            progress,
            events: 0,
            is_past_handlers: false,
        }
    }

    /// The result must not outlive the call.
    #[inline(always)]
    pub fn function<'a>(&self) -> &'a Function {
        // SAFETY: a function is not unloaded while a call runs it.
        unsafe { &*self.function }
    }

    #[inline(always)]
    pub fn instruction<'a>(&self) -> &'a Instruction {
        &self.function().code().instructions[self.index as usize]
    }

    /// The instruction's opcode, or what that has quickened to.
    #[inline]
    pub(super) fn opcode(&self) -> u16 {
        let instruction = self.instruction();
        let quickened = self.function().current_opcode(instruction);
        quickened.map_or(instruction.opcode, |opcode| opcode.get() as u16)
    }

    #[inline(always)]
    pub fn op(&self) -> &'static OpSpec {
        self.function().op(self.instruction())
    }

    #[inline(always)]
    pub fn operands(&self) -> *mut u64 {
        self.slots
            .wrapping_add(self.function().code().first_operand_slot() as usize)
    }

    /// The number of operands beneath the instruction's inputs.
    #[inline(always)]
    pub fn floor(&self) -> u32 {
        self.floor
    }

    /// The depths of the instruction's input window.
    #[inline]
    pub(super) fn window(&self) -> Range<u32> {
        let start = self
            .function()
            .code()
            .height_beneath_window(self.op(), self.instruction());
        start..start + self.instruction().window()
    }

    #[inline(always)]
    pub fn env_slot(&self) -> *mut u64 {
        self.slots
            .wrapping_add(self.function().code().env_slot() as usize)
    }

    /// Where the frame ends.
    #[inline(always)]
    pub(super) fn end(&self) -> *mut u64 {
        self.slots
            .wrapping_add(self.function().frame_slots() as usize)
    }

    #[inline]
    pub(super) fn handler(&self, spec: &MachineSpec) -> Option<Handler> {
        let handler = self.function().code().handler_at(spec, self.index);
        handler.filter(|_| !self.is_past_handlers)
    }

    /// Writes to their slots the operands beneath `height` that the engine has left elsewhere.
    ///
    /// # Safety
    ///
    /// The frame is published.
    #[inline]
    pub unsafe fn materialize(&self, height: u32) {
        let function = self.function();
        if let (Position::Interpreted(position), Some(interpreted)) =
            (self.position, function.interpreted.get())
        {
            let end = function.code().first_operand_slot().saturating_add(height);
            // SAFETY: it is a published frame of that code.
            unsafe { interpreted.materialize(position, self.slots, end) };
        }
    }

    /// The type and the slot of each operand at `depths`, from the top down.
    pub(super) fn operands_at(
        &self,
        depths: Range<u32>,
    ) -> impl Iterator<Item = (Type, *mut u64)> + use<> {
        let (stacks, operands) = (&self.function().code().stacks, self.operands());
        let types = stacks.top_down(stacks.truncate(self.instruction().stack, depths.end));
        types.zip(
            depths
                .rev()
                .map(move |depth| operands.wrapping_add(depth as usize)),
        )
    }

    /// Visits its traced values.
    ///
    /// # Safety
    ///
    /// The frame stands at a safepoint, and has its environment at `env`.
    pub(super) unsafe fn roots(&self, spec: &MachineSpec, env: *mut u64, visit: VisitRoot<'_>) {
        let code = self.function().code();
        if !code.has_managed {
            return;
        }
        let height = match self.progress {
            Progress::Called => self.floor(),
            _ => code.stacks.height(self.instruction().stack),
        };
        // SAFETY: the verifier sized the frame, and at a safepoint traced values are in their slots.
        unsafe {
            self.materialize(height);
            for (position, &ty) in code.locals.iter().enumerate() {
                let slot = self.slots.add(position);
                visit_value(spec, ty, [slot, slot.add(1)], visit);
            }
            if let Some(ty) = spec.env {
                let first = spec.as_enum(ty).map_or(env, |_| self.env_slot().sub(1));
                visit_value(spec, ty, [first, env], visit);
            }
            for (ty, slot) in self.operands_at(0..height) {
                visit_value(spec, ty, [slot, slot.wrapping_add(1)], visit);
            }
        }
    }
}
