//! Rust types as the arguments and results of typed calls.

use alloc::vec;
use alloc::vec::Vec;

use crate::spec::{MachineSpec, Type};
use crate::value::{SlotValue, is_type};

/// The arguments or the results of a typed call: `()`, one [`SlotValue`], a tuple of up to twelve,
/// or a `Vec` of the table's `variadic` type.
///
/// Integers of up to 32 bits and `bool` stand for `i32`; wider integers, pointers and
/// [`Entry`](crate::Entry) for `i64`; and a table's own types for themselves.
pub trait Values: Sized + sealed::Sealed {
    /// Absent if there can be any number.
    #[doc(hidden)]
    const SLOTS: Option<usize>;

    /// At least `SLOTS` words, or exactly as many as the values take.
    #[doc(hidden)]
    type Words: AsRef<[u64]> + AsMut<[u64]>;

    #[doc(hidden)]
    fn zeros(slots: usize) -> Self::Words;

    /// `types` are those of slots.
    #[doc(hidden)]
    fn have_types(spec: &MachineSpec, types: &[Type]) -> bool;

    #[doc(hidden)]
    fn into_words(self) -> Self::Words;

    /// # Safety
    ///
    /// As for `SlotValue::from_slots`.
    #[doc(hidden)]
    unsafe fn from_words(words: Self::Words) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

/// The words of `words` that stand for values.
#[inline(always)]
pub(super) fn used<V: Values>(words: &V::Words) -> &[u64] {
    let words = words.as_ref();
    &words[..V::SLOTS.unwrap_or(words.len())]
}

#[inline(always)]
fn put<T: SlotValue>(value: T, words: &mut [u64], next: &mut usize) {
    words[*next..][..T::SLOTS].copy_from_slice(&value.into_slots()[..T::SLOTS]);
    *next += T::SLOTS;
}

/// # Safety
///
/// As for `SlotValue::from_slots`.
#[inline(always)]
unsafe fn take<T: SlotValue>(words: &[u64], next: &mut usize) -> T {
    let mut slots = [0; 2];
    slots[..T::SLOTS].copy_from_slice(&words[*next..][..T::SLOTS]);
    *next += T::SLOTS;
    // SAFETY: the caller's promise.
    unsafe { T::from_slots(slots) }
}

#[inline(always)]
fn has_type<T: SlotValue>(spec: &MachineSpec, types: &[Type], next: &mut usize) -> bool {
    *next += T::SLOTS;
    T::SLOTS == 0 || is_type::<T>(spec, types[*next - T::SLOTS])
}

impl<T: SlotValue> sealed::Sealed for T {}

impl<T: SlotValue> Values for T {
    const SLOTS: Option<usize> = Some(<T as SlotValue>::SLOTS);
    type Words = [u64; 2];

    #[inline(always)]
    fn zeros(_: usize) -> [u64; 2] {
        [0; 2]
    }

    #[inline(always)]
    fn have_types(spec: &MachineSpec, types: &[Type]) -> bool {
        types.len() == <T as SlotValue>::SLOTS && has_type::<T>(spec, types, &mut 0)
    }

    #[inline(always)]
    fn into_words(self) -> [u64; 2] {
        self.into_slots()
    }

    #[inline(always)]
    unsafe fn from_words(words: [u64; 2]) -> Self {
        // SAFETY: the caller's promise.
        unsafe { T::from_slots(words) }
    }
}

impl<T: SlotValue> sealed::Sealed for Vec<T> {}

impl<T: SlotValue> Values for Vec<T> {
    const SLOTS: Option<usize> = None;
    type Words = Vec<u64>;

    fn zeros(slots: usize) -> Vec<u64> {
        vec![0; slots]
    }

    fn have_types(spec: &MachineSpec, types: &[Type]) -> bool {
        let Some(variadic) = spec.variadic.filter(|&ty| is_type::<T>(spec, ty)) else {
            return false;
        };
        types
            .iter()
            .step_by(spec.slot_count(variadic))
            .all(|&ty| ty == variadic)
    }

    fn into_words(self) -> Vec<u64> {
        let slots = |value: T| value.into_slots().into_iter().take(<T as SlotValue>::SLOTS);
        self.into_iter().flat_map(slots).collect()
    }

    unsafe fn from_words(words: Vec<u64>) -> Self {
        let chunks = words.chunks(<T as SlotValue>::SLOTS.max(1));
        // SAFETY: the caller's promise.
        chunks.map(|slots| unsafe { take(slots, &mut 0) }).collect()
    }
}

macro_rules! tuples {
    ($($count:literal: $($name:ident $position:tt)*;)*) => {$(
        impl<$($name: SlotValue),*> sealed::Sealed for ($($name,)*) {}

        impl<$($name: SlotValue),*> Values for ($($name,)*) {
            const SLOTS: Option<usize> = Some(0 $(+ <$name as SlotValue>::SLOTS)*);
            type Words = [u64; 2 * $count];

            #[inline(always)]
            fn zeros(_: usize) -> Self::Words {
                [0; _]
            }

            #[inline(always)]
            fn have_types(spec: &MachineSpec, types: &[Type]) -> bool {
                let next = &mut 0;
                Some(types.len()) == Self::SLOTS $(&& has_type::<$name>(spec, types, next))*
            }

            #[inline(always)]
            fn into_words(self) -> Self::Words {
                let (mut words, next) = ([0; _], &mut 0);
                $(put(self.$position, &mut words, next);)*
                words
            }

            #[inline(always)]
            unsafe fn from_words(words: Self::Words) -> Self {
                let next = &mut 0;
                // SAFETY: the caller's promise.
                unsafe { ($(take::<$name>(&words, next),)*) }
            }
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
    9: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8;
    10: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9;
    11: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10;
    12: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11;
}
