//! A micro-op's operands, as threaded code and the cache registers hold them.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::action::{Action, Quickening};
use super::awaits;
use super::format::{
    ASSIGNS, FOLDED_INPUTS, Form, Layout, Mode, has_ownership, keeps_windows, long_constants,
    may_assign, pairs, predicts_callee, resumes_in_place, value_of_slot,
};
use super::glue::{label, set_label};
use super::registers::{Cache, Registers};
use crate::engines::body::{Site, Wait, awaited_outputs};
use crate::engines::interpreter::frames;
use crate::engines::interpreter::{Windows, read, window_among};
use crate::ids::Entry;
use crate::machine::Machine;
use crate::runtime::{Context, Exchange, Function};
use crate::spec::{OWNING_TAG, Operand, PairOperands, Properties, Type, TypeRef};
use crate::vector::Vector;
use crate::word::Word;

pub struct MicroOpSite<A, const FORM: u8, const DEFERS: bool = false> {
    at: *const u8,
    pub(super) registers: Registers,
    produced: Cache,
    /// The value of a window that was folded.
    lone: Cell<u64>,
    /// `may_own` has been found to be false.
    pub(super) owns_nothing: bool,
    /// What `begin_wait` has taken.
    waiting: Waiting,
    action: PhantomData<A>,
}

#[derive(Clone, Copy)]
enum Waiting {
    No,
    /// With the other arguments of `awaits::call`.
    Call(Entry, u64, *mut u64, &'static [&'static [Type]; 2]),
    Resume,
    Suspend,
}

// The unsafe methods need `at` to be a micro-op of this action and form, in a running frame.
impl<A: Action, const FORM: u8, const DEFERS: bool> MicroOpSite<A, FORM, DEFERS> {
    const LAYOUT: Layout = Layout::of(A::SPEC, Form(FORM));
    const KEEPS_WINDOWS: bool = keeps_windows(A::SPEC, Form(FORM));
    const LONE_WINDOW: Option<usize> = if Self::KEEPS_WINDOWS {
        None
    } else {
        window_among(A::SPEC.input_values())
    };
    const LONG_CONSTANTS: u8 = long_constants(A::SPEC);
    const PAIRS: &PairOperands = pairs(A::SPEC);
    const MAY_ASSIGN: bool = may_assign(A::SPEC, Form(FORM));
    /// Whether anything that the micro-op takes or replaces can own.
    pub(super) const CAN_OWN: bool =
        has_ownership(A::SPEC, Form(FORM)) || Self::PAIRS.owning_locals != 0;
    /// For each slot of the inputs and of the outputs, its value and whether it is a payload.
    const SLOTS: &[[(usize, bool); 32]; 2] = &{
        let (mut slots, mut position) = ([[(0, false); 32]; 2], 0);
        while position < 32 {
            slots[0][position] = value_of_slot(Self::PAIRS.pair_inputs, position);
            slots[1][position] = value_of_slot(Self::PAIRS.pair_outputs, position);
            position += 1;
        }
        slots
    };

    #[inline(always)]
    fn input_value(position: usize) -> (usize, bool) {
        if const { Self::PAIRS.pair_inputs == 0 } {
            (position, false)
        } else {
            Self::SLOTS[0][position % 32]
        }
    }

    /// False if no input or local owns anything, nor the slot of the output.
    #[inline(always)]
    pub(super) unsafe fn may_own(&self) -> bool {
        // Beyond these few, looking costs more than it saves.
        if const {
            Self::PAIRS.owning_inputs >> FOLDED_INPUTS != 0
                || Self::PAIRS.owning_locals >> FOLDED_INPUTS != 0
        } {
            return true;
        }
        // SAFETY: the positions are those of the spec, and every slot of a stack is initialised.
        unsafe {
            let output = if Self::MAY_ASSIGN {
                *self.slot(const { Self::LAYOUT.outputs })
            } else {
                0
            };
            (self.owning_tags(0) | self.owning_tags(1) | self.owning_tags(2) | output) & OWNING_TAG
                != 0
        }
    }

    /// The tags of the input and of the local at `position`, if they can own. A constant never does.
    #[inline(always)]
    unsafe fn owning_tags(&self, position: usize) -> u64 {
        let has_input = Self::PAIRS.owning_inputs >> position & 1 != 0
            && !matches!(Form(FORM).mode(position), Mode::Constant);
        // SAFETY: the masks say that they are there.
        unsafe {
            let input = if has_input {
                self.enum_input(position, false)
            } else {
                0
            };
            input
                | if Self::PAIRS.owning_locals >> position & 1 != 0 {
                    *self.local_address(position)
                } else {
                    0
                }
        }
    }

    /// The local that the output is about to replace, if it does, and its type.
    #[inline(always)]
    pub(super) unsafe fn replaced(&self) -> Option<(Type, [u64; 2])> {
        // SAFETY: a micro-op that may assign has both fields.
        unsafe {
            match A::SPEC.outputs {
                [Operand::One(TypeRef::Is(ty)), ..]
                    if Self::MAY_ASSIGN && self.ownership() & ASSIGNS != 0 =>
                {
                    Some((*ty, *self.slot(const { Self::LAYOUT.outputs }).cast()))
                }
                _ => None,
            }
        }
    }

    #[inline(always)]
    unsafe fn ownership(&self) -> u32 {
        // SAFETY: the caller knows that the micro-op has this field.
        unsafe { read(self.at.add(const { Self::LAYOUT.ownership })) }
    }

    #[inline(always)]
    unsafe fn enum_input(&self, position: usize, is_payload: bool) -> u64 {
        let (field, cache) = (Self::LAYOUT.input(position), &self.registers.cache);
        // SAFETY: the link pass has put the input where the form says.
        unsafe {
            match (Form(FORM).mode(position), is_payload) {
                // Volatile, or both words might be one load, which would wait for their two stores.
                (Mode::Slot | Mode::Lone, false) => self.slot(field).read_volatile(),
                (Mode::Slot | Mode::Lone, true) => *self.slot(field).add(1),
                (Mode::Cache, false) => cache.tag.assume_init().into(),
                (Mode::Cache, true) => cache.word.assume_init(),
                (Mode::Constant, false) => read::<u32>(self.at.add(field + 8)).into(),
                (Mode::Constant, true) => read(self.at.add(field)),
            }
        }
    }

    /// Tells the compiler that a tag owns nothing, if that has been seen.
    #[inline(always)]
    unsafe fn checked_tag(&self, tag: u64) -> u64 {
        // SAFETY: `may_own` has looked at every such tag, and no tag is above those that own.
        unsafe { core::hint::assert_unchecked(!self.owns_nothing || tag < OWNING_TAG) };
        tag
    }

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
            owns_nothing: false,
            waiting: Waiting::No,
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
    unsafe fn output_slot(&self, position: usize) -> *mut u64 {
        // SAFETY: the caller knows that the output is not transient.
        unsafe { self.slot(const { Self::LAYOUT.outputs } + 4 * position) }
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

    /// Gives `entry`, from the code if it is where the last callee started.
    #[inline(always)]
    pub(super) unsafe fn predicted(&self, entry: *const u8) -> *const u8 {
        if const { !predicts_callee(A::SPEC) } {
            return entry;
        }
        // SAFETY: the micro-op has this field, and linked code can be rewritten.
        unsafe {
            let field = self.at.add(const { Self::LAYOUT.last_entry });
            let last = label(field);
            if frames::opaque(last.addr()) == entry.addr() {
                return last;
            }
            frames::cold();
            set_label(field, entry);
        }
        entry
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

impl<A: Action, const FORM: u8, const DEFERS: bool> Quickening for MicroOpSite<A, FORM, DEFERS> {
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
impl<A: Action, const FORM: u8, const DEFERS: bool> Site for MicroOpSite<A, FORM, DEFERS> {
    const DEFERS: bool = DEFERS;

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
        let (position, is_payload) = Self::input_value(position);
        if const { Self::PAIRS.pair_inputs != 0 } && Self::PAIRS.pair_inputs >> position & 1 != 0 {
            let bits = unsafe { self.enum_input(position, is_payload) };
            return T::from_bits(if is_payload {
                bits
            } else {
                unsafe { self.checked_tag(bits) }
            });
        }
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
        let has_pairs = const { Self::PAIRS.pair_outputs != 0 };
        let (position, is_payload) = if has_pairs {
            Self::SLOTS[1][position % 32]
        } else {
            (position, false)
        };
        if const { Self::PAIRS.vector_outputs != 0 }
            && Self::PAIRS.vector_outputs >> position & 1 != 0
        {
            return unsafe { *self.output_slot(position).add(is_payload.into()) = bits };
        }
        let is_tag = has_pairs && !is_payload && Self::PAIRS.pair_outputs >> position & 1 != 0;
        // A tag waits for its payload, so that their slot is read from the code only once.
        if const { !Form(FORM).is_transient() } && !is_tag {
            unsafe {
                let slot = self.output_slot(position);
                if is_payload {
                    *slot = self.produced.tag.assume_init().into();
                }
                *slot.add(is_payload.into()) = bits;
            }
        }
        if is_tag {
            self.produced.tag = MaybeUninit::new(bits as u32);
        } else if const { !T::FLOAT } {
            self.produced.word = MaybeUninit::new(bits);
        } else if const { size_of::<T>() == 8 } {
            self.produced.double = MaybeUninit::new(f64::from_bits(bits));
        } else {
            self.produced.single = MaybeUninit::new(f32::from_bits(bits as u32));
        }
    }

    #[inline(always)]
    unsafe fn vector_input(&self, position: usize) -> Vector {
        unsafe {
            *self
                .slot(Self::LAYOUT.input(Self::input_value(position).0))
                .cast()
        }
    }

    #[inline(always)]
    unsafe fn vector_output(&mut self, position: usize, value: Vector) {
        unsafe { *self.output_slot(Self::SLOTS[1][position % 32].0).cast() = value };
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
        let bits = unsafe { *self.local_address(position) };
        let is_tag = const { Self::PAIRS.owning_locals != 0 }
            && Self::PAIRS.owning_locals >> position & 1 != 0;
        T::from_bits(if is_tag {
            unsafe { self.checked_tag(bits) }
        } else {
            bits
        })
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
    unsafe fn frame(&self) -> (*const Function, *mut u64) {
        (
            unsafe { frames::running(self.registers.context) },
            self.registers.slots,
        )
    }

    #[inline(always)]
    unsafe fn is_borrowed(&self, position: usize) -> bool {
        !self.owns_nothing && unsafe { self.ownership() } >> Self::input_value(position).0 & 1 != 0
    }

    #[inline(always)]
    fn owns_nothing(&self) -> bool {
        self.owns_nothing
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
        unsafe { self.publish_for_panic() };
    }

    #[inline(always)]
    unsafe fn publish_for_panic(&mut self) {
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

    /// A value that owns is left to the runtime, which drops it if one of the row's destructors panics.
    #[inline(always)]
    unsafe fn begin_wait(&mut self, wait: Wait, values: &[u64]) -> bool {
        let (spec, [sent, awaited]) = (<A::Machine>::SPEC, wait.types());
        let Some(outputs) = (const { &awaited_outputs(A::SPEC) }) else {
            return false;
        };
        let owns = |(&ty, bits): (&Type, &u64)| {
            spec.is_owning(ty) && !spec.is_payload(ty) && bits & OWNING_TAG != 0
        };
        // A debugger could drop a local that the micro-op is about to replace.
        if const { A::PROPERTIES.contains(Properties::QUICKENS) }
            || *awaited != outputs[..A::SPEC.outputs.len()]
            || spec.owns && (spec.debuggable || sent.iter().zip(values).any(owns))
        {
            return false;
        }
        unsafe {
            let context = self.registers.context;
            let exchange = |exchange: &Exchange, own_word| {
                (*context).arguments[0] = core::ptr::from_ref(exchange).to_bits();
                (*context).arguments[1] = own_word;
                awaits::exchanged(context)
            };
            let place;
            (self.waiting, place) = match wait {
                Wait::Call { callee, env, types } => {
                    let end = awaits::frame_end(frames::running(context), self.registers.slots);
                    (Waiting::Call(callee, env, end, types), end)
                }
                Wait::Resume(fiber, with) => (Waiting::Resume, exchange(with, fiber.to_bits())),
                Wait::Suspend(with) => {
                    let outputs = match awaited {
                        _ if const { !resumes_in_place(A::PROPERTIES) } => core::ptr::null_mut(),
                        [] => self.registers.slots,
                        _ => self.slot(const { Self::LAYOUT.outputs }),
                    };
                    (Waiting::Suspend, exchange(with, outputs.to_bits()))
                }
            };
            frames::move_down(values.as_ptr(), place, values.len());
        }
        true
    }

    #[inline(always)]
    unsafe fn finish_wait(&mut self) -> Option<*const u64> {
        let context = self.registers.context;
        Some(unsafe {
            match self.waiting {
                Waiting::No => return None,
                Waiting::Call(callee, env, end, types) => {
                    awaits::call(context, Function::at(callee), env, end, types)
                }
                Waiting::Resume => awaits::resume::<A::Machine>(context),
                Waiting::Suspend => {
                    awaits::suspend::<A::Machine>(context);
                    core::ptr::null()
                }
            }
        })
    }
}
