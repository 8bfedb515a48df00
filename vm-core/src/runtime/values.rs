//! Rust types as the arguments and results of typed calls.

use core::any::TypeId;

use crate::Word;
use crate::spec::{MachineSpec, Type};

/// The arguments or the results of a typed call: `()`, one [`Word`], or a tuple of up to twelve.
///
/// Integers of up to 32 bits and `bool` stand for `i32`; wider integers, pointers and
/// [`Entry`](crate::Entry) for `i64`; and a table's own types for themselves.
pub trait Values: Sized + sealed::Sealed {
    #[doc(hidden)]
    const COUNT: usize;

    /// At least `COUNT` words.
    #[doc(hidden)]
    type Words: Default + AsRef<[u64]> + AsMut<[u64]>;

    #[doc(hidden)]
    fn have_types(spec: &MachineSpec, types: &[Type]) -> bool;

    #[doc(hidden)]
    fn into_words(self) -> Self::Words;

    #[doc(hidden)]
    fn from_words(words: Self::Words) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

#[inline(always)]
fn is_type<T: Word + 'static>(spec: &MachineSpec, ty: Type) -> bool {
    match ty {
        Type::Value(index) => (spec.value_types[index as usize].type_id)() == TypeId::of::<T>(),
        _ => T::BUILT_IN == Some(ty),
    }
}

/// Any implementation of `Word` can claim a built-in type, so its bits are cut to that type's.
#[inline(always)]
fn slot_bits<T: Word>(value: T) -> u64 {
    let bits = value.to_bits();
    T::BUILT_IN.map_or(bits, |ty| ty.canonical(bits))
}

impl<T: Word + 'static> sealed::Sealed for T {}

impl<T: Word + 'static> Values for T {
    // `()` is a word too, so that host functions can return it.
    const COUNT: usize = (size_of::<T>() != 0) as usize;
    type Words = [u64; 1];

    #[inline(always)]
    fn have_types(spec: &MachineSpec, types: &[Type]) -> bool {
        types.len() == Self::COUNT && types.iter().all(|&ty| is_type::<T>(spec, ty))
    }

    #[inline(always)]
    fn into_words(self) -> [u64; 1] {
        [slot_bits(self)]
    }

    #[inline(always)]
    fn from_words([bits]: [u64; 1]) -> Self {
        T::from_bits(bits)
    }
}

macro_rules! tuples {
    ($($count:literal: $($name:ident $position:tt)*;)*) => {$(
        impl<$($name: Word + 'static),*> sealed::Sealed for ($($name,)*) {}

        impl<$($name: Word + 'static),*> Values for ($($name,)*) {
            const COUNT: usize = $count;
            type Words = [u64; $count];

            #[inline(always)]
            fn have_types(spec: &MachineSpec, types: &[Type]) -> bool {
                types.len() == $count $(&& is_type::<$name>(spec, types[$position]))*
            }

            #[inline(always)]
            fn into_words(self) -> Self::Words {
                [$(slot_bits(self.$position)),*]
            }

            #[inline(always)]
            fn from_words(words: Self::Words) -> Self {
                ($($name::from_bits(words[$position]),)*)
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
