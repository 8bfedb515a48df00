//! A micro-op's operands, as threaded code and the cache registers hold them.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::action::{Action, Quickening};
use super::format::{Form, Layout, Mode, keeps_windows, long_constants};
use super::registers::{Cache, Registers};
use crate::engines::body::Site;
use crate::engines::interpreter::frames;
use crate::engines::interpreter::{Windows, read, window_position};
use crate::machine::Machine;
use crate::runtime::Context;
use crate::spec::Properties;
use crate::word::Word;

pub struct MicroOpSite<A, const FORM: u8> {
    at: *const u8,
    pub(super) registers: Registers,
    produced: Cache,
    /// The value of a window that was folded.
    lone: Cell<u64>,
    action: PhantomData<A>,
}

// The unsafe methods need `at` to be a micro-op of this action and form, in a running frame.
impl<A: Action, const FORM: u8> MicroOpSite<A, FORM> {
    const LAYOUT: Layout = Layout::of(A::SPEC, Form(FORM));
    const KEEPS_WINDOWS: bool = keeps_windows(A::SPEC, Form(FORM));
    const LONE_WINDOW: Option<usize> = if Self::KEEPS_WINDOWS {
        None
    } else {
        window_position(A::SPEC)
    };
    const LONG_CONSTANTS: u8 = long_constants(A::SPEC);

    #[inline(always)]
    pub(super) unsafe fn new(at: *const u8, registers: Registers) -> Self {
        let registers = if const { <A::Machine>::SPEC.uses_memory } {
            registers
        } else {
            Registers {
                memory: MaybeUninit::uninit(),
                ..registers
            }
        };
        let site = Self {
            at,
            registers,
            produced: Cache::EMPTY,
            lone: Cell::new(0),

            action: PhantomData,
        };
        if const { Self::LONE_WINDOW.is_some() } {
            // SAFETY: a folded window has the field of a single input.
            site.lone
                .set(unsafe { site.input(Self::LONE_WINDOW.unwrap_or_default()) });
        }
        site
    }

    #[inline(always)]
    pub(super) fn end(&self) -> *const u8 {
        self.at.wrapping_add(const { Self::LAYOUT.size })
    }

    /// The registers that the next micro-op gets.
    #[inline(always)]
    pub(super) unsafe fn after(&self) -> Registers {
        if const { A::PROPERTIES.contains(Properties::CALLS) } {
            return Registers {
                // SAFETY: the stack goes on past every frame. It is as if the call had returned.
                cache: unsafe { Cache::of_slot(self.window().0) },
                ..self.registers
            };
        }
        Registers {
            cache: self.produced,
            ..self.registers
        }
    }

    #[inline(always)]
    pub(super) fn immediate_field(&self, position: usize) -> *const u8 {
        self.at.wrapping_add(Self::LAYOUT.immediate(position))
    }

    #[inline(always)]
    unsafe fn opcode_word(&self) -> *mut u64 {
        // SAFETY: a micro-op that can quicken has this field.
        Word::from_bits(unsafe { read(self.at.add(const { Self::LAYOUT.opcode_word })) })
    }

    /// The slot that a field names.
    #[inline(always)]
    unsafe fn slot(&self, field: usize) -> *mut u64 {
        // SAFETY: the link pass names only slots of the frame.
        unsafe {
            self.registers
                .slots
                .byte_add(read::<u32>(self.at.add(field)) as usize)
        }
    }

    #[inline(always)]
    unsafe fn windows(&self) -> Windows {
        if const { !Self::KEEPS_WINDOWS } {
            return Windows {
                inputs: Self::LONE_WINDOW.is_some().into(),
                outputs: 0,
                signature: 0,
            };
        }
        // SAFETY: they follow the window's slot.
        unsafe { read(self.at.add(const { Self::LAYOUT.windows + 4 })) }
    }

    /// Makes sure that the results are at the bottom of the frame, and caches the first.
    #[inline(always)]
    pub(super) unsafe fn place_results(&mut self) -> Cache {
        // SAFETY: the frame has room for its results.
        unsafe {
            if const { Self::LONE_WINDOW.is_some() } {
                self.result(0, self.lone.get());
            } else if const { Self::KEEPS_WINDOWS && A::SPEC.returns.is_empty() } {
                let (window, len) = self.window();
                frames::move_down(window, self.registers.slots, len);
                return Cache::of_slot(self.registers.slots);
            }
        }
        self.produced
    }
}

impl<A: Action, const FORM: u8> Quickening for MicroOpSite<A, FORM> {
    #[inline(always)]
    unsafe fn current_opcode(&self) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { *self.opcode_word() }
    }
}

#[allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each rests on the promises of `Site`"
)]
impl<A: Action, const FORM: u8> Site for MicroOpSite<A, FORM> {
    #[inline(always)]
    unsafe fn immediate<T: Word>(&self, position: usize) -> T {
        let field = self.immediate_field(position);
        T::from_bits(unsafe {
            if Self::LAYOUT.is_long(position) {
                read(field)
            } else {
                read::<u32>(field).into()
            }
        })
    }

    #[inline(always)]
    unsafe fn input<T: Word>(&self, position: usize) -> T {
        let (field, cache) = (Self::LAYOUT.input(position), &self.registers.cache);
        T::from_bits(unsafe {
            match Form(FORM).mode(position) {
                Mode::Slot | Mode::Lone => *self.slot(field),
                Mode::Cache if const { !T::FLOAT } => cache.word.assume_init(),
                Mode::Cache if const { size_of::<T>() == 8 } => {
                    cache.double.assume_init().to_bits()
                }
                Mode::Cache => cache.single.assume_init().to_bits().into(),
                Mode::Constant if Self::LONG_CONSTANTS >> position & 1 != 0 => {
                    read(self.at.add(field))
                }
                Mode::Constant => read::<u32>(self.at.add(field)).into(),
            }
        })
    }

    #[inline(always)]
    unsafe fn output<T: Word>(&mut self, position: usize, value: T) {
        let bits = value.to_bits();
        if const { !Form(FORM).is_transient() } {
            unsafe { *self.slot(const { Self::LAYOUT.outputs } + 4 * position) = bits };
        }
        if const { !T::FLOAT } {
            self.produced.word = MaybeUninit::new(bits);
        } else if const { size_of::<T>() == 8 } {
            self.produced.double = MaybeUninit::new(f64::from_bits(bits));
        } else {
            self.produced.single = MaybeUninit::new(f32::from_bits(bits as u32));
        }
    }

    #[inline(always)]
    unsafe fn result<T: Word>(&mut self, position: usize, value: T) {
        unsafe { *self.registers.slots.add(position) = value.to_bits() };
        if position == 0 {
            self.produced.word = MaybeUninit::new(value.to_bits());
        }
    }

    #[inline(always)]
    unsafe fn window(&self) -> (*mut u64, usize) {
        let start = if const { Self::KEEPS_WINDOWS } {
            unsafe { self.slot(const { Self::LAYOUT.windows }) }
        } else {
            self.lone.as_ptr()
        };
        (start, unsafe { self.windows().inputs.into() })
    }

    #[inline(always)]
    unsafe fn output_window_len(&self) -> usize {
        unsafe { self.windows().outputs.into() }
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
        unsafe { self.slot(Self::LAYOUT.immediate(position)) }
    }

    #[inline(always)]
    unsafe fn env(&self) -> u64 {
        unsafe { (*(*self.registers.context).frame).env }
    }

    #[inline(always)]
    unsafe fn memory(&self) -> (*mut u8, u64) {
        unsafe {
            (
                self.registers.memory.assume_init(),
                (*self.registers.context).memory_len,
            )
        }
    }

    #[inline(always)]
    unsafe fn call_signature(&self) -> u32 {
        unsafe { self.windows().signature }
    }

    #[inline(always)]
    unsafe fn quicken(&mut self, opcode: u16) {
        unsafe { *self.opcode_word() = opcode.into() };
    }

    #[inline(always)]
    fn context(&self) -> *mut Context {
        self.registers.context
    }

    /// Traced operands that were folded reach their slots only if the roots are walked: see
    /// `InterpretedCode::materialize`.
    #[inline(always)]
    unsafe fn publish(&mut self, _safepoint: bool) {
        frames::cold();
        unsafe { (*(*self.registers.context).frame).position = self.end() };
    }

    /// Whatever lives across a call needs a saved register, which the handler would pay for on
    /// its fast path too. So all but the context is read back from the frame.
    #[inline(always)]
    unsafe fn resume(&mut self, _moved_memory: bool) {
        unsafe {
            let frame = (*self.registers.context).frame;
            self.at = (*frame).position.sub(const { Self::LAYOUT.size });
            self.registers.switch_to(
                (*frame).function,
                (*frame).slots,
                const { <A::Machine>::SPEC.uses_memory },
            );
        }
    }
}
