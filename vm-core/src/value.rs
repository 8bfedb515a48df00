//! Values as the one or two slots that they take.

use core::any::TypeId;
use core::mem::{ManuallyDrop, MaybeUninit};

use crate::spec::{MachineSpec, Type};
use crate::word::Word;

/// A value of a machine: any [`Word`], or an enum that a table declares.
///
/// # Safety
///
/// Only the macro implements this trait.
pub unsafe trait SlotValue: Sized + 'static {
    #[doc(hidden)]
    const SLOTS: usize;

    /// The type that it claims to be, if that is not a table's own.
    #[doc(hidden)]
    const BUILT_IN: Option<Type>;

    /// Gives up whatever the value owns.
    #[doc(hidden)]
    fn into_slots(self) -> [u64; 2];

    /// # Safety
    ///
    /// An enum's slots came from `into_slots`, and nothing else owns what they do.
    #[doc(hidden)]
    unsafe fn from_slots(slots: [u64; 2]) -> Self;

    /// A clone of the value in these slots, which stay as they are.
    ///
    /// # Safety
    ///
    /// An enum's slots came from `into_slots`.
    #[doc(hidden)]
    unsafe fn clone_from_slots(slots: [u64; 2]) -> Self;
}

// SAFETY: any bits make a word.
unsafe impl<T: Word + 'static> SlotValue for T {
    // `()` is a word too, so that host functions can return it.
    const SLOTS: usize = (size_of::<T>() != 0) as usize;
    const BUILT_IN: Option<Type> = <T as Word>::BUILT_IN;

    /// Any implementation of `Word` can claim a built-in type, so its bits are cut to that type's.
    #[inline(always)]
    fn into_slots(self) -> [u64; 2] {
        let bits = self.to_bits();
        [<T as Word>::BUILT_IN.map_or(bits, |ty| ty.canonical(bits)), 0]
    }

    #[inline(always)]
    unsafe fn from_slots([bits, _]: [u64; 2]) -> Self {
        T::from_bits(bits)
    }

    #[inline(always)]
    unsafe fn clone_from_slots([bits, _]: [u64; 2]) -> Self {
        T::from_bits(bits)
    }
}

/// Whether a value that starts with a slot of `ty` is a `T`.
#[inline(always)]
pub(crate) fn is_type<T: SlotValue>(spec: &MachineSpec, ty: Type) -> bool {
    match ty {
        Type::Value(index) => (spec.value_types[index as usize].type_id)() == TypeId::of::<T>(),
        _ => T::BUILT_IN == Some(ty),
    }
}

#[repr(C)]
union Payload<T> {
    value: ManuallyDrop<T>,
    bits: MaybeUninit<u64>,
}

/// The second slot of a variant whose payload the macro does not know.
#[inline(always)]
pub fn payload_bits<T>(value: T) -> u64 {
    let mut payload = Payload { bits: MaybeUninit::new(0) };
    payload.value = ManuallyDrop::new(value);
    // SAFETY: a `MaybeUninit` can hold any bytes.
    freeze(unsafe { payload.bits })
}

/// # Safety
///
/// `bits` came from `payload_bits` of a `T`, and nothing else owns that.
#[inline(always)]
pub unsafe fn payload_from_bits<T>(bits: u64) -> T {
    let mut payload = Payload::<T> { bits: MaybeUninit::new(bits) };
    // SAFETY: the caller's promise. Where a pointer fills the slot it gets its provenance back.
    unsafe {
        if size_of::<usize>() == size_of::<u64>() {
            let pointer = core::ptr::with_exposed_provenance::<u8>(bits as usize);
            (&raw mut payload).cast::<*const u8>().write(pointer);
        }
        ManuallyDrop::into_inner(payload.value)
    }
}

/// Gives any padding among the bytes some value.
#[inline(always)]
fn freeze(bits: MaybeUninit<u64>) -> u64 {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    {
        let frozen;
        // SAFETY: it does nothing.
        unsafe { core::arch::asm!("/* {} */", inlateout(reg) bits => frozen, options(nostack, preserves_flags)) };
        frozen
    }
    #[cfg(any(miri, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
    // SAFETY: a volatile read is a load of whatever the memory holds.
    unsafe {
        bits.as_ptr().read_volatile()
    }
}

/// `EnumSpec::clone`.
///
/// # Safety
///
/// As for `SlotValue::clone_from_slots`.
pub unsafe fn clone_slots<T: SlotValue>(tag: u64, payload: u64) -> (u64, u64) {
    // SAFETY: the caller's promise.
    unsafe { T::clone_from_slots([tag, payload]) }.into_slots().into()
}

/// `EnumSpec::drop`.
///
/// # Safety
///
/// As for `SlotValue::from_slots`.
pub unsafe fn drop_slots<T: SlotValue>(tag: u64, payload: u64) {
    // SAFETY: the caller's promise.
    drop(unsafe { T::from_slots([tag, payload]) });
}
