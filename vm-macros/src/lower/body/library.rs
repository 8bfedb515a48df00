//! Rust's methods that are not one primitive, written in the lowered subset itself.
//!
//! `Self` is the receiver's type. `Unsigned` and `Signed` have its width, and `Wide` has 64 bits and
//! its sign. A method that starts with `__` is a primitive.

use crate::ir::{Int, Ty};

#[derive(Clone, Copy)]
enum Receiver {
    Integers,
    Signed,
    Unsigned,
    /// Integers of 8 or 16 bits.
    Narrow,
    /// Integers of up to 32 bits.
    Short,
    Floats,
}

/// The first entry that fits the receiver counts.
#[rustfmt::skip]
const METHODS: &[(&str, Receiver, &str)] = &[
    ("wrapping_shl", Receiver::Narrow, "|a: Self, n: u32| a.__shl(n & (Self::BITS - 1))"),
    ("wrapping_shr", Receiver::Narrow, "|a: Self, n: u32| a.__shr(n & (Self::BITS - 1))"),
    ("wrapping_shl", Receiver::Integers, "|a: Self, n: u32| a.__shl(n)"),
    ("wrapping_shr", Receiver::Integers, "|a: Self, n: u32| a.__shr(n)"),
    ("wrapping_div", Receiver::Signed, "|a: Self, b: Self| if b == -1 { a.wrapping_neg() } else { a.__div(b) }"),
    ("wrapping_rem", Receiver::Signed, "|a: Self, b: Self| if b == -1 { 0 } else { a.__rem(b) }"),
    ("wrapping_div", Receiver::Unsigned, "|a: Self, b: Self| a.__div(b)"),
    ("wrapping_rem", Receiver::Unsigned, "|a: Self, b: Self| a.__rem(b)"),
    ("wrapping_rem_euclid", Receiver::Signed, "|a: Self, b: Self| { let r = a.wrapping_rem(b); if r < 0 { r.wrapping_add(b.wrapping_abs()) } else { r } }"),
    ("wrapping_div_euclid", Receiver::Signed, "|a: Self, b: Self| { let q = a.wrapping_div(b); if a.wrapping_rem(b) < 0 { q.wrapping_sub(b.signum()) } else { q } }"),
    ("wrapping_abs", Receiver::Signed, "|a: Self| if a < 0 { a.wrapping_neg() } else { a }"),
    ("wrapping_add_signed", Receiver::Unsigned, "|a: Self, b: Signed| a.wrapping_add(b as Self)"),

    ("rotate_left", Receiver::Narrow, "|a: Self, n: u32| (a as Unsigned).wrapping_shl(n) as Self | (a as Unsigned).wrapping_shr(n.wrapping_neg()) as Self"),
    ("rotate_right", Receiver::Narrow, "|a: Self, n: u32| a.rotate_left(n.wrapping_neg())"),
    ("rotate_left", Receiver::Integers, "|a: Self, n: u32| a.__rotate_left(n)"),
    ("rotate_right", Receiver::Integers, "|a: Self, n: u32| a.__rotate_right(n)"),
    ("leading_zeros", Receiver::Narrow, "|a: Self| (a as Unsigned as u32).leading_zeros().wrapping_sub(32 - Self::BITS)"),
    ("trailing_zeros", Receiver::Narrow, "|a: Self| (a as u32 | 1 << Self::BITS).trailing_zeros()"),
    ("count_ones", Receiver::Narrow, "|a: Self| (a as Unsigned as u32).count_ones()"),
    ("swap_bytes", Receiver::Narrow, "|a: Self| ((a as u32).swap_bytes() >> (32 - Self::BITS)) as Self"),
    ("leading_zeros", Receiver::Integers, "|a: Self| a.__leading_zeros() as u32"),
    ("trailing_zeros", Receiver::Integers, "|a: Self| a.__trailing_zeros() as u32"),
    ("count_ones", Receiver::Integers, "|a: Self| a.__count_ones() as u32"),
    ("swap_bytes", Receiver::Integers, "|a: Self| a.__swap_bytes()"),
    ("leading_ones", Receiver::Integers, "|a: Self| (!a).leading_zeros()"),
    ("trailing_ones", Receiver::Integers, "|a: Self| (!a).trailing_zeros()"),
    ("count_zeros", Receiver::Integers, "|a: Self| (!a).count_ones()"),

    ("overflowing_add", Receiver::Narrow, "|a: Self, b: Self| { let r = (a as i32).wrapping_add(b as i32); (r as Self, r != r as Self as i32) }"),
    ("overflowing_sub", Receiver::Narrow, "|a: Self, b: Self| { let r = (a as i32).wrapping_sub(b as i32); (r as Self, r != r as Self as i32) }"),
    ("overflowing_add", Receiver::Signed, "|a: Self, b: Self| (a.wrapping_add(b), a.__add_overflows(b))"),
    ("overflowing_sub", Receiver::Signed, "|a: Self, b: Self| (a.wrapping_sub(b), a.__sub_overflows(b))"),
    ("overflowing_add", Receiver::Unsigned, "|a: Self, b: Self| { let r = a.wrapping_add(b); (r, r < a) }"),
    ("overflowing_sub", Receiver::Unsigned, "|a: Self, b: Self| (a.wrapping_sub(b), a < b)"),
    ("overflowing_mul", Receiver::Short, "|a: Self, b: Self| { let r = (a as Wide).wrapping_mul(b as Wide); (r as Self, r != r as Self as Wide) }"),
    ("overflowing_mul", Receiver::Signed, "|a: Self, b: Self| { let r = a.wrapping_mul(b); (r, a.__mul_high(b) != r >> 63) }"),
    ("overflowing_mul", Receiver::Unsigned, "|a: Self, b: Self| (a.wrapping_mul(b), a.__mul_high(b) != 0)"),

    ("checked_add", Receiver::Integers, "|a: Self, b: Self| { let (r, over) = a.overflowing_add(b); (!over).then_some(r) }"),
    ("checked_sub", Receiver::Integers, "|a: Self, b: Self| { let (r, over) = a.overflowing_sub(b); (!over).then_some(r) }"),
    ("checked_mul", Receiver::Integers, "|a: Self, b: Self| { let (r, over) = a.overflowing_mul(b); (!over).then_some(r) }"),
    ("checked_div", Receiver::Signed, "|a: Self, b: Self| if b == 0 || (b == -1 && a == Self::MIN) { None } else { Some(a.__div(b)) }"),
    ("checked_rem", Receiver::Signed, "|a: Self, b: Self| if b == 0 || (b == -1 && a == Self::MIN) { None } else { Some(a.__rem(b)) }"),
    ("checked_div", Receiver::Unsigned, "|a: Self, b: Self| if b == 0 { None } else { Some(a.__div(b)) }"),
    ("checked_rem", Receiver::Unsigned, "|a: Self, b: Self| if b == 0 { None } else { Some(a.__rem(b)) }"),
    ("checked_neg", Receiver::Signed, "|a: Self| (a != Self::MIN).then_some(a.wrapping_neg())"),
    ("checked_abs", Receiver::Signed, "|a: Self| (a != Self::MIN).then_some(a.wrapping_abs())"),
    ("checked_shl", Receiver::Integers, "|a: Self, n: u32| (n < Self::BITS).then_some(a.wrapping_shl(n))"),
    ("checked_shr", Receiver::Integers, "|a: Self, n: u32| (n < Self::BITS).then_some(a.wrapping_shr(n))"),

    ("saturating_add", Receiver::Signed, "|a: Self, b: Self| a.checked_add(b).unwrap_or((a >> (Self::BITS - 1)) ^ Self::MAX)"),
    ("saturating_sub", Receiver::Signed, "|a: Self, b: Self| a.checked_sub(b).unwrap_or((a >> (Self::BITS - 1)) ^ Self::MAX)"),
    ("saturating_mul", Receiver::Signed, "|a: Self, b: Self| a.checked_mul(b).unwrap_or(((a ^ b) >> (Self::BITS - 1)) ^ Self::MAX)"),
    ("saturating_add", Receiver::Unsigned, "|a: Self, b: Self| a.checked_add(b).unwrap_or(Self::MAX)"),
    ("saturating_sub", Receiver::Unsigned, "|a: Self, b: Self| a.checked_sub(b).unwrap_or(0)"),
    ("saturating_mul", Receiver::Unsigned, "|a: Self, b: Self| a.checked_mul(b).unwrap_or(Self::MAX)"),

    ("min", Receiver::Integers, "|a: Self, b: Self| if b < a { b } else { a }"),
    ("max", Receiver::Integers, "|a: Self, b: Self| if b > a { b } else { a }"),
    ("abs_diff", Receiver::Integers, "|a: Self, b: Self| (if a < b { b.wrapping_sub(a) } else { a.wrapping_sub(b) }) as Unsigned"),
    ("unsigned_abs", Receiver::Signed, "|a: Self| a.wrapping_abs() as Unsigned"),
    ("signum", Receiver::Signed, "|a: Self| ((a > 0) as Self).wrapping_sub((a < 0) as Self)"),
    ("is_negative", Receiver::Signed, "|a: Self| a < 0"),
    ("is_positive", Receiver::Signed, "|a: Self| a > 0"),
    ("is_power_of_two", Receiver::Unsigned, "|a: Self| a ^ a.wrapping_sub(1) > a.wrapping_sub(1)"),
    ("cast_unsigned", Receiver::Signed, "|a: Self| a as Unsigned"),
    ("cast_signed", Receiver::Unsigned, "|a: Self| a as Signed"),

    ("min", Receiver::Floats, "|a: Self, b: Self| if b < a || a != a { b } else { a }"),
    ("max", Receiver::Floats, "|a: Self, b: Self| if b > a || a != a { b } else { a }"),
    ("recip", Receiver::Floats, "|a: Self| 1.0 / a"),
    ("is_nan", Receiver::Floats, "|a: Self| a != a"),
    ("is_finite", Receiver::Floats, "|a: Self| a.abs() < Self::INFINITY"),
    ("is_infinite", Receiver::Floats, "|a: Self| a.abs() == Self::INFINITY"),
    ("is_sign_negative", Receiver::Floats, "|a: Self| a.to_bits().cast_signed() < 0"),
    ("is_sign_positive", Receiver::Floats, "|a: Self| a.to_bits().cast_signed() >= 0"),
];

/// The definition of `receiver.name(..)`.
pub fn find(name: &str, receiver: &Ty) -> Option<syn::ExprClosure> {
    let int = if let Ty::Int(int) = receiver {
        Some(*int)
    } else {
        None
    };
    let fits = |types| match types {
        Receiver::Integers => int.is_some(),
        Receiver::Signed => int.is_some_and(Int::is_signed),
        Receiver::Unsigned => int.is_some_and(|int| !int.is_signed()),
        Receiver::Narrow => int.is_some_and(|int| int.bits() < 32),
        Receiver::Short => int.is_some_and(|int| int.bits() <= 32),
        Receiver::Floats => receiver.is_float(),
    };
    let (.., source) = METHODS
        .iter()
        .find(|(known, types, _)| *known == name && fits(*types))?;
    let mut source = source.replace("Self", &receiver.to_string());
    if let Some(int) = int {
        let wide = if int.is_signed() { Int::I64 } else { Int::U64 };
        for (alias, int) in [
            ("Unsigned", int.unsigned()),
            ("Signed", int.signed()),
            ("Wide", wide),
        ] {
            source = source.replace(alias, int.name());
        }
    }
    syn::parse_str(&source).ok()
}
