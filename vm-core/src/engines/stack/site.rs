//! An instruction's operands, as the bytecode and the real stack hold them.

use core::marker::PhantomData;

use super::calls::record_quickening;
use super::cpu::Cpu;
use crate::engines::body::{Body, Site};
use crate::engines::interpreter::bytecode::{
    FieldFormat, immediate_offset, instruction_len, opcode_len,
};
use crate::engines::interpreter::frames;
use crate::engines::interpreter::{Windows, has_output_window, has_windows, read, window_position};
use crate::machine::Machine;
use crate::runtime::{Context, Function};
use crate::spec::{MachineSpec, OpSpec, Tos};
use crate::word::Word;

/// The most immediates that a row has.
const IMMEDIATES: usize = 16;

/// What an opcode's spec means for its handlers.
#[derive(Clone, Copy)]
struct Plan {
    len: usize,
    /// Where the `Windows` are, if it has them.
    windows: Option<usize>,
    window: Option<usize>,
    /// The inputs and outputs that are not windows.
    inputs: usize,
    outputs: usize,
    output_window: bool,
    kept_on_jump: usize,
    returns: usize,
    /// The most values that can be cached when its body starts.
    room: usize,
    cached_outputs: usize,
}

impl Plan {
    const fn of(machine: &MachineSpec, op: &OpSpec, wide: bool) -> Self {
        let window = window_position(op);
        let inputs = op.inputs.len() - window.is_some() as usize;
        let outputs = if has_output_window(op) {
            0
        } else {
            op.outputs.len()
        };
        let leaves_in_memory = has_windows(op) || (outputs > 0 && matches!(op.tos_out, Tos::Vtos));
        let depth = if leaves_in_memory {
            0
        } else {
            machine.tos_depth as usize
        };
        let wants_memory = has_windows(op) || (inputs > 0 && matches!(op.tos_in, Tos::Vtos));
        let windows = opcode_len(wide) + immediate_offset(op, op.immediates.len(), wide);
        Self {
            len: instruction_len(op, wide),
            windows: if has_windows(op) { Some(windows) } else { None },
            window,
            inputs,
            outputs,
            output_window: has_output_window(op),
            kept_on_jump: op.kept_on_jump as usize,
            returns: op.returns.len(),
            room: if wants_memory {
                0
            } else {
                inputs + depth.saturating_sub(outputs)
            },
            cached_outputs: if outputs < depth { outputs } else { depth },
        }
    }
}

/// Each immediate's offset in its instruction, its size, and whether it is signed.
const fn fields(op: &OpSpec, wide: bool) -> [(u16, u8, bool); IMMEDIATES] {
    let (mut fields, mut position) = ([(0, 0, false); IMMEDIATES], 0);
    while position < op.immediates.len() {
        let offset = opcode_len(wide) + immediate_offset(op, position, wide);
        let FieldFormat { bytes, signed } = FieldFormat::of(op.immediates[position].kind, wide);
        fields[position] = (offset as u16, bytes as u8, signed);
        position += 1;
    }
    fields
}

pub(super) struct StackSite<B, const WIDE: bool> {
    pub cpu: Cpu,
    pub cached: usize,
    body: PhantomData<B>,
}

// The unsafe methods need what `Cpu`'s do.
impl<B: Body, const WIDE: bool> StackSite<B, WIDE> {
    const PLAN: Plan = Plan::of(<B::Machine>::SPEC, B::SPEC, WIDE);
    const FIELDS: &[(u16, u8, bool); IMMEDIATES] = &fields(B::SPEC, WIDE);

    /// Spills what would not fit in the cache beside the outputs.
    #[inline(always)]
    pub unsafe fn new(mut cpu: Cpu, cached: usize) -> Self {
        let excess = cached.saturating_sub(Self::PLAN.room);
        // SAFETY: the caller's promise.
        unsafe { cpu.spill(cached, excess) };
        Self {
            cpu,
            cached: cached - excess,
            body: PhantomData,
        }
    }

    #[inline(always)]
    pub fn end(&self) -> *const u8 {
        self.cpu.ip.wrapping_add(Self::PLAN.len)
    }

    /// An immediate, extended to 64 bits.
    #[inline(always)]
    pub unsafe fn field(&self, position: usize) -> u64 {
        let (offset, bytes, signed) = Self::FIELDS[position % IMMEDIATES];
        // SAFETY: the encoder wrote the immediate with the same `FieldFormat`.
        unsafe {
            let field = self.cpu.ip.add(offset as usize);
            match (bytes, signed) {
                (1, false) => read::<u8>(field).into(),
                (1, true) => read::<i8>(field) as u64,
                (2, false) => read::<u16>(field).into(),
                (2, true) => read::<i16>(field) as u64,
                (4, _) => read::<u32>(field).into(),
                _ => read(field),
            }
        }
    }

    #[inline(always)]
    unsafe fn windows(&self) -> Windows {
        match Self::PLAN.windows {
            // SAFETY: the encoder wrote them after the immediates.
            Some(offset) => unsafe { read(self.cpu.ip.add(offset)) },
            None => Windows {
                inputs: 0,
                outputs: 0,
                signature: 0,
            },
        }
    }

    /// The slot of the input at `position`, cached or not.
    #[inline(always)]
    unsafe fn input_slot(&self, position: usize) -> *mut u64 {
        // SAFETY: the verifier found these inputs on the stack.
        unsafe {
            let top = self.cpu.sp.add(self.cached);
            match Self::PLAN.window {
                None => top.sub(Self::PLAN.inputs - position),
                Some(window) if position > window => top.sub(Self::PLAN.inputs + 1 - position),
                Some(_) => top.sub(Self::PLAN.inputs - position + self.windows().inputs as usize),
            }
        }
    }

    #[inline(always)]
    pub unsafe fn window_start(&self) -> *mut u64 {
        // SAFETY: the caller's promise.
        unsafe { self.input_slot(Self::PLAN.window.unwrap_or(0)) }
    }

    #[inline(always)]
    fn cached_beneath_inputs(&self) -> usize {
        self.cached.saturating_sub(Self::PLAN.inputs)
    }

    #[inline(always)]
    pub fn cached_after(&self) -> usize {
        self.cached_beneath_inputs() + Self::PLAN.cached_outputs
    }

    /// Where the stack would end after the outputs if nothing were cached.
    #[inline(always)]
    pub unsafe fn top_after(&self) -> *mut u64 {
        // SAFETY: the frame has a slot for each output.
        unsafe {
            let window = if Self::PLAN.output_window {
                self.windows().outputs as usize
            } else {
                0
            };
            self.input_slot(0).add(Self::PLAN.outputs + window)
        }
    }

    /// How many of the cached values a jump leaves on the stack.
    #[inline(always)]
    pub fn cached_on_jump(&self) -> usize {
        self.cached
            .saturating_sub(Self::PLAN.inputs.saturating_sub(Self::PLAN.kept_on_jump))
    }

    #[inline(always)]
    pub unsafe fn top_on_jump(&self) -> *mut u64 {
        // SAFETY: the caller's promise.
        unsafe { self.input_slot(Self::PLAN.kept_on_jump) }
    }

    /// Makes sure that the results are at the bottom of the frame, and counts them.
    #[inline(always)]
    pub unsafe fn place_results(&self) -> usize {
        if Self::PLAN.returns > 0 {
            return Self::PLAN.returns;
        }
        // SAFETY: the window is in the frame.
        unsafe {
            let (window, len) = self.window();
            frames::move_down(window, self.cpu.slots, len);
            len
        }
    }
}

#[allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each rests on the promises of `Site`"
)]
impl<B: Body, const WIDE: bool> Site for StackSite<B, WIDE> {
    #[inline(always)]
    unsafe fn immediate<T: Word>(&self, position: usize) -> T {
        T::from_bits(unsafe { self.field(position) })
    }

    #[inline(always)]
    unsafe fn input<T: Word>(&self, position: usize) -> T {
        T::from_bits(
            match (self.cached + position).checked_sub(Self::PLAN.inputs) {
                Some(0) if self.cached > 0 => self.cpu.first,
                Some(_) if self.cached > 1 => self.cpu.second,
                _ => unsafe { *self.input_slot(position) },
            },
        )
    }

    #[inline(always)]
    unsafe fn output<T: Word>(&mut self, position: usize, value: T) {
        let in_memory = Self::PLAN.outputs - Self::PLAN.cached_outputs;
        if position < in_memory {
            unsafe { *self.input_slot(0).add(position) = value.to_bits() };
        } else if self.cached_beneath_inputs() + position == in_memory {
            self.cpu.first = value.to_bits();
        } else {
            self.cpu.second = value.to_bits();
        }
    }

    #[inline(always)]
    unsafe fn result<T: Word>(&mut self, position: usize, value: T) {
        unsafe { *self.cpu.slots.add(position) = value.to_bits() };
    }

    #[inline(always)]
    unsafe fn window(&self) -> (*mut u64, usize) {
        unsafe { (self.window_start(), self.windows().inputs as usize) }
    }

    #[inline(always)]
    unsafe fn output_window_len(&self) -> usize {
        unsafe { self.windows().outputs as usize }
    }

    #[inline(always)]
    unsafe fn local<T: Word>(&self, position: usize) -> T {
        T::from_bits(unsafe { *self.local_address(position) })
    }

    #[inline(always)]
    unsafe fn set_local<T: Word>(&mut self, position: usize, value: T) {
        unsafe { *self.local_address(position) = value.to_bits() };
    }

    #[inline(always)]
    unsafe fn local_address(&self, position: usize) -> *mut u64 {
        unsafe { self.cpu.slots.add(self.field(position) as usize) }
    }

    #[inline(always)]
    unsafe fn env(&self) -> u64 {
        unsafe { (*(*self.cpu.context).frame).env }
    }

    #[inline(always)]
    unsafe fn frame(&self) -> (*const Function, *mut u64) {
        (unsafe { frames::running(self.cpu.context) }, self.cpu.slots)
    }

    #[inline(always)]
    unsafe fn memory(&self) -> (*mut u8, u64) {
        unsafe {
            (
                (*self.cpu.context).memory_base,
                (*self.cpu.context).memory_len,
            )
        }
    }

    #[inline(always)]
    unsafe fn call_signature(&self) -> u32 {
        unsafe { self.windows().signature }
    }

    #[inline(always)]
    unsafe fn quicken(&mut self, opcode: u16) {
        let ip = self.cpu.ip.cast_mut();
        unsafe {
            if WIDE {
                ip.add(1).cast::<[u8; 2]>().write(opcode.to_ne_bytes());
            } else {
                ip.write(opcode as u8);
            }
            record_quickening(self.cpu.context, self.end(), opcode);
        }
    }

    #[inline(always)]
    fn context(&self) -> *mut Context {
        self.cpu.context
    }

    #[inline(always)]
    unsafe fn publish(&mut self, _safepoint: bool) {
        unsafe {
            self.cpu.write_back(self.cached);
            (*(*self.cpu.context).frame).position = self.end();
        }
    }

    #[inline(always)]
    unsafe fn resume(&mut self, moved_memory: bool) {
        let context = self.cpu.context;
        unsafe {
            if self.cached > 0 {
                self.cpu.first = *self.cpu.sp;
            }
            if self.cached > 1 {
                self.cpu.second = *self.cpu.sp.add(1);
            }
            if moved_memory && const { <B::Machine>::SPEC.uses_memory } {
                (*context).memory_base =
                    frames::cache_memory(context, (*(*context).frame).function);
            }
        }
    }
}
