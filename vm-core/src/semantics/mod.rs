//! What generated opcode bodies and host thunks call.
//!
//! All of it is inlined, and takes no address of a local, so that handlers can end in tail calls.

mod control;
mod enums;
mod memory;

use core::error::Error as StdError;

use smallvec::SmallVec;

use crate::engines::Site;
use crate::error::Error;
use crate::ids::Entry;
use crate::runtime::{Function, HostThunk, Status};
use crate::spec::Effects;
use crate::value::SlotValue;
use crate::word::Word;
pub use control::*;
pub use enums::*;
pub use memory::*;

pub use crate::float::Float;

/// A value of a row's nth type variable, which can only be moved.
#[derive(Clone, Copy, Debug)]
pub struct Moved<const N: u8>(u64);

impl<const N: u8> Word for Moved<N> {
    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

/// The address of the input window, and the slots that it and the output window cover.
///
/// # Safety
///
/// `site` stands at an opcode that has both.
#[inline(always)]
pub unsafe fn both_windows(site: &impl Site) -> (*mut u64, usize) {
    // SAFETY: as the caller says.
    let ((start, inputs), outputs) = unsafe { (site.window(), site.output_window_len()) };
    (start, inputs.max(outputs))
}

/// Makes semantics that call a computed function say `unsafe`.
///
/// # Safety
///
/// `entry` is a function of the running Vm. For `call`, it takes the opcode's window and gives
/// its outputs.
#[inline(always)]
pub unsafe fn live_entry(entry: Entry) -> Entry {
    entry
}

/// Whether `callee` takes the opcode's window and gives its outputs.
///
/// # Safety
///
/// `callee` is a function of the running Vm, and `site` stands at an opcode with a window.
#[inline(always)]
pub unsafe fn accepts(site: &impl Site, callee: Entry) -> bool {
    // SAFETY: as the caller says.
    unsafe { Function::at(callee).signature_id == site.call_signature() }
}

/// The host, borrowed from the site so that no reference outlives a call to it.
///
/// # Safety
///
/// `H` is the machine's host.
#[inline(always)]
pub unsafe fn host<H>(site: &mut impl Site) -> &mut H {
    // SAFETY: whoever lent the host to the guest does not use it until the guest returns.
    unsafe { &mut *(*site.context()).host.cast() }
}

/// Calls a host function, and gives the bits of its result unless it failed.
///
/// # Safety
///
/// `thunk` is one of the running machine's, with these effects and parameters.
#[inline(always)]
pub unsafe fn ask_host<const N: usize>(
    site: &mut impl Site,
    thunk: HostThunk,
    effects: Effects,
    arguments: [u64; N],
) -> Option<u64> {
    // SAFETY: a thunk needs its arguments in the context and the frame published.
    unsafe {
        *(&raw mut (*site.context()).arguments).cast::<[u64; N]>() = arguments;
        site.publish(effects.bits() & Effects::COLLECTS.union(Effects::REENTERS).bits() != 0);
        let status = thunk(site.context());
        site.resume(effects.bits() & Effects::MOVES_MEMORY.bits() != 0);
        if matches!(status, Status::Done) {
            Some((*site.context()).arguments[0])
        } else {
            None
        }
    }
}

/// The next cell of an allocator's run, if it has one.
///
/// # Safety
///
/// These are the fields of a run.
#[inline(always)]
pub unsafe fn bump(next: *mut usize, end: *mut usize, bytes: usize) -> Option<usize> {
    // SAFETY: the caller's promise.
    unsafe { (*next < *end).then(|| next.replace((*next).wrapping_add(bytes))) }
}

/// The slots that a host function is given as a slice.
pub struct Window(*mut [u64]);

impl Window {
    /// # Safety
    ///
    /// There are `len` slots at `address`, which no reference reaches while a method here runs,
    /// or while the result of [`Window::slots`] lives.
    #[inline(always)]
    pub unsafe fn new(address: u64, len: u64) -> Self {
        Self(core::ptr::slice_from_raw_parts_mut(
            Word::from_bits(address),
            len as usize,
        ))
    }

    #[inline(always)]
    pub fn slots<'a>(self) -> &'a mut [u64] {
        // SAFETY: see `new`.
        unsafe { &mut *self.0 }
    }

    /// A copy, since a `T` need not be laid out as its bits, and a collector reads the slots.
    #[inline(always)]
    pub fn read<T: Word>(&self) -> SmallVec<[T; 8]> {
        // SAFETY: see `new`.
        unsafe { &*self.0 }
            .iter()
            .map(|&bits| T::from_bits(bits))
            .collect()
    }

    #[inline(always)]
    pub fn write<T: Word>(self, values: &[T]) {
        for (slot, value) in self.slots().iter_mut().zip(values) {
            *slot = value.to_bits();
        }
    }
}

impl Window {
    /// The slots of enums, as the values that they are.
    ///
    /// # Safety
    ///
    /// They hold `V`s.
    #[inline(always)]
    pub unsafe fn enums<'a, V>(&self) -> &'a mut [V] {
        // SAFETY: the caller's promise, and an enum is laid out as its two slots.
        unsafe { core::slice::from_raw_parts_mut(self.0.cast(), self.0.len() / 2) }
    }

    /// Copies of values that own nothing, for a function whose collector sees the slots.
    ///
    /// # Safety
    ///
    /// They hold `V`s.
    #[inline(always)]
    pub unsafe fn lend<V: SlotValue + Copy>(&self) -> SmallVec<[V; 8]> {
        let mut values = SmallVec::new();
        // SAFETY: see `new`, and the caller's promise.
        unsafe {
            // Unlike `collect`, this is inlined.
            for slots in (*self.0).chunks_exact(V::SLOTS) {
                values.push(V::from_slots([slots[0], slots[V::SLOTS - 1]]));
            }
        }
        values
    }

    /// Writes back the values that differ from what was `lent`. A collector may have moved the others.
    #[inline(always)]
    pub fn take_back<V: SlotValue + Copy>(self, lent: &[V], values: &[V]) {
        for ((slots, old), new) in self
            .slots()
            .chunks_exact_mut(V::SLOTS)
            .zip(lent)
            .zip(values)
        {
            if old.into_slots() != new.into_slots() {
                slots.copy_from_slice(&new.into_slots()[..V::SLOTS]);
            }
        }
    }
}

/// A host function's error. Method lookup prefers `Into<Error>` to [`IntoError`].
pub struct Failure<E>(pub E);

impl<E: Into<Error>> Failure<E> {
    pub fn into_error(self) -> Error {
        self.0.into()
    }
}

pub trait IntoError {
    fn into_error(self) -> Error;
}

impl<E: StdError + Send + Sync + 'static> IntoError for Failure<E> {
    fn into_error(self) -> Error {
        Error::host(self.0)
    }
}
