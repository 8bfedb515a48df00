//! Values as the one or two slots that they take.

use core::any::TypeId;
use core::mem::{ManuallyDrop, MaybeUninit};

use crate::spec::{MachineSpec, OWNING_TAG, Type};
use crate::word::Word;

/// A value of a machine: any [`Word`], a [`Vector`](crate::Vector), or an enum that a table declares.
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

    /// How many variants of an enum own nothing.
    #[doc(hidden)]
    const PLAIN_TAGS: u64 = 0;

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
        [
            <T as Word>::BUILT_IN.map_or(bits, |ty| ty.canonical(bits)),
            0,
        ]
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
union Slots<T> {
    value: ManuallyDrop<T>,
    words: [MaybeUninit<u64>; 2],
}

/// `SlotValue::into_slots` for an enum.
///
/// # Safety
///
/// A `T` is a `u64` tag and at most one more word.
#[inline(always)]
pub unsafe fn enum_into_slots<T>(value: T) -> [u64; 2] {
    // SAFETY: a `MaybeUninit` can hold any bytes, and a tag has no padding.
    unsafe {
        let [tag, payload] = Slots {
            value: ManuallyDrop::new(value),
        }
        .words;
        [tag.assume_init(), freeze(payload)]
    }
}

/// # Safety
///
/// As for `SlotValue::from_slots`, and a `T` is an enum.
#[inline(always)]
pub unsafe fn enum_from_slots<T>(words: [u64; 2]) -> T {
    let mut slots = Slots::<T> {
        words: words.map(MaybeUninit::new),
    };
    // SAFETY: the caller's promise. The payload is written again as a pointer with the same bytes,
    // which gives it its provenance back if it is one.
    unsafe {
        let payload = (&raw mut slots.words[1]).cast::<usize>();
        payload
            .cast::<*const u8>()
            .write(core::ptr::with_exposed_provenance(*payload));
        ManuallyDrop::into_inner(slots.value)
    }
}

/// # Safety
///
/// As for `SlotValue::clone_from_slots`, and a `T` is an enum.
#[inline(always)]
pub unsafe fn enum_clone_from_slots<T: Clone>(words: [u64; 2], can_own: bool) -> T {
    /// Out of line, and in registers, so that a handler takes no address of a local.
    #[inline(never)]
    unsafe fn clone<T: Clone>(tag: u64, payload: u64) -> (u64, u64) {
        // SAFETY: the original is not dropped.
        unsafe {
            enum_into_slots(T::clone(&ManuallyDrop::new(enum_from_slots([
                tag, payload,
            ]))))
            .into()
        }
    }
    // SAFETY: the caller's promise, and a value that owns nothing can be copied.
    unsafe {
        enum_from_slots(if !can_own || words[0] < OWNING_TAG {
            words
        } else {
            clone::<T>(words[0], words[1]).into()
        })
    }
}

/// Gives any padding among the bytes some value.
#[inline(always)]
fn freeze(bits: MaybeUninit<u64>) -> u64 {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    {
        let frozen;
        // SAFETY: it does nothing.
        unsafe {
            core::arch::asm!("/* {} */", inlateout(reg) bits => frozen, options(pure, nomem, nostack, preserves_flags))
        };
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
    unsafe { T::clone_from_slots([tag, payload]) }
        .into_slots()
        .into()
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
