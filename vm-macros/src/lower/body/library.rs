//! Rust's methods that are not one primitive, written in the lowered subset itself.
//!
//! `Self` is the receiver's type. `Unsigned` and `Signed` have its width, and `Wide` has 64 bits and
//! its sign. A method that starts with `__` is a primitive.

use crate::ir::{Int, Ty};

#[derive(Clone, Copy)]
enum For {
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
const METHODS: &[(&str, For, &str)] = &[
    ("wrapping_shl", For::Narrow, "|a: Self, n: u32| a.__shl(n & (Self::BITS - 1))"),
    ("wrapping_shr", For::Narrow, "|a: Self, n: u32| a.__shr(n & (Self::BITS - 1))"),
    ("wrapping_shl", For::Integers, "|a: Self, n: u32| a.__shl(n)"),
    ("wrapping_shr", For::Integers, "|a: Self, n: u32| a.__shr(n)"),
    ("wrapping_div", For::Signed, "|a: Self, b: Self| if b == -1 { a.wrapping_neg() } else { a.__div(b) }"),
    ("wrapping_rem", For::Signed, "|a: Self, b: Self| if b == -1 { 0 } else { a.__rem(b) }"),
    ("wrapping_div", For::Unsigned, "|a: Self, b: Self| a.__div(b)"),
    ("wrapping_rem", For::Unsigned, "|a: Self, b: Self| a.__rem(b)"),
    ("wrapping_rem_euclid", For::Signed, "|a: Self, b: Self| { let r = a.wrapping_rem(b); if r < 0 { r.wrapping_add(b.wrapping_abs()) } else { r } }"),
    ("wrapping_div_euclid", For::Signed, "|a: Self, b: Self| { let q = a.wrapping_div(b); if a.wrapping_rem(b) < 0 { q.wrapping_sub(b.signum()) } else { q } }"),
    ("wrapping_abs", For::Signed, "|a: Self| if a < 0 { a.wrapping_neg() } else { a }"),
    ("wrapping_add_signed", For::Unsigned, "|a: Self, b: Signed| a.wrapping_add(b as Self)"),

    ("rotate_left", For::Narrow, "|a: Self, n: u32| (a as Unsigned).wrapping_shl(n) as Self | (a as Unsigned).wrapping_shr(n.wrapping_neg()) as Self"),
    ("rotate_right", For::Narrow, "|a: Self, n: u32| a.rotate_left(n.wrapping_neg())"),
    ("rotate_left", For::Integers, "|a: Self, n: u32| a.__rotate_left(n)"),
    ("rotate_right", For::Integers, "|a: Self, n: u32| a.__rotate_right(n)"),
    ("leading_zeros", For::Narrow, "|a: Self| (a as Unsigned as u32).leading_zeros().wrapping_sub(32 - Self::BITS)"),
    ("trailing_zeros", For::Narrow, "|a: Self| (a as u32 | 1 << Self::BITS).trailing_zeros()"),
    ("count_ones", For::Narrow, "|a: Self| (a as Unsigned as u32).count_ones()"),
    ("swap_bytes", For::Narrow, "|a: Self| ((a as u32).swap_bytes() >> (32 - Self::BITS)) as Self"),
    ("leading_zeros", For::Integers, "|a: Self| a.__leading_zeros() as u32"),
    ("trailing_zeros", For::Integers, "|a: Self| a.__trailing_zeros() as u32"),
    ("count_ones", For::Integers, "|a: Self| a.__count_ones() as u32"),
    ("swap_bytes", For::Integers, "|a: Self| a.__swap_bytes()"),
    ("leading_ones", For::Integers, "|a: Self| (!a).leading_zeros()"),
    ("trailing_ones", For::Integers, "|a: Self| (!a).trailing_zeros()"),
    ("count_zeros", For::Integers, "|a: Self| (!a).count_ones()"),

    ("overflowing_add", For::Narrow, "|a: Self, b: Self| { let r = (a as i32).wrapping_add(b as i32); (r as Self, r != r as Self as i32) }"),
    ("overflowing_sub", For::Narrow, "|a: Self, b: Self| { let r = (a as i32).wrapping_sub(b as i32); (r as Self, r != r as Self as i32) }"),
    ("overflowing_add", For::Signed, "|a: Self, b: Self| (a.wrapping_add(b), a.__add_overflows(b))"),
    ("overflowing_sub", For::Signed, "|a: Self, b: Self| (a.wrapping_sub(b), a.__sub_overflows(b))"),
    ("overflowing_add", For::Unsigned, "|a: Self, b: Self| { let r = a.wrapping_add(b); (r, r < a) }"),
    ("overflowing_sub", For::Unsigned, "|a: Self, b: Self| (a.wrapping_sub(b), a < b)"),
    ("overflowing_mul", For::Short, "|a: Self, b: Self| { let r = (a as Wide).wrapping_mul(b as Wide); (r as Self, r != r as Self as Wide) }"),
    ("overflowing_mul", For::Signed, "|a: Self, b: Self| { let r = a.wrapping_mul(b); (r, a.__mul_high(b) != r >> 63) }"),
    ("overflowing_mul", For::Unsigned, "|a: Self, b: Self| (a.wrapping_mul(b), a.__mul_high(b) != 0)"),

    ("checked_add", For::Integers, "|a: Self, b: Self| { let (r, over) = a.overflowing_add(b); (!over).then_some(r) }"),
    ("checked_sub", For::Integers, "|a: Self, b: Self| { let (r, over) = a.overflowing_sub(b); (!over).then_some(r) }"),
    ("checked_mul", For::Integers, "|a: Self, b: Self| { let (r, over) = a.overflowing_mul(b); (!over).then_some(r) }"),
    ("checked_div", For::Signed, "|a: Self, b: Self| if b == 0 || (b == -1 && a == Self::MIN) { None } else { Some(a.__div(b)) }"),
    ("checked_rem", For::Signed, "|a: Self, b: Self| if b == 0 || (b == -1 && a == Self::MIN) { None } else { Some(a.__rem(b)) }"),
    ("checked_div", For::Unsigned, "|a: Self, b: Self| if b == 0 { None } else { Some(a.__div(b)) }"),
    ("checked_rem", For::Unsigned, "|a: Self, b: Self| if b == 0 { None } else { Some(a.__rem(b)) }"),
    ("checked_neg", For::Signed, "|a: Self| (a != Self::MIN).then_some(a.wrapping_neg())"),
    ("checked_abs", For::Signed, "|a: Self| (a != Self::MIN).then_some(a.wrapping_abs())"),
    ("checked_shl", For::Integers, "|a: Self, n: u32| (n < Self::BITS).then_some(a.wrapping_shl(n))"),
    ("checked_shr", For::Integers, "|a: Self, n: u32| (n < Self::BITS).then_some(a.wrapping_shr(n))"),

    ("saturating_add", For::Signed, "|a: Self, b: Self| a.checked_add(b).unwrap_or((a >> (Self::BITS - 1)) ^ Self::MAX)"),
    ("saturating_sub", For::Signed, "|a: Self, b: Self| a.checked_sub(b).unwrap_or((a >> (Self::BITS - 1)) ^ Self::MAX)"),
    ("saturating_mul", For::Signed, "|a: Self, b: Self| a.checked_mul(b).unwrap_or(((a ^ b) >> (Self::BITS - 1)) ^ Self::MAX)"),
    ("saturating_add", For::Unsigned, "|a: Self, b: Self| a.checked_add(b).unwrap_or(Self::MAX)"),
    ("saturating_sub", For::Unsigned, "|a: Self, b: Self| a.checked_sub(b).unwrap_or(0)"),
    ("saturating_mul", For::Unsigned, "|a: Self, b: Self| a.checked_mul(b).unwrap_or(Self::MAX)"),

    ("min", For::Integers, "|a: Self, b: Self| if b < a { b } else { a }"),
    ("max", For::Integers, "|a: Self, b: Self| if b > a { b } else { a }"),
    ("abs_diff", For::Integers, "|a: Self, b: Self| (if a < b { b.wrapping_sub(a) } else { a.wrapping_sub(b) }) as Unsigned"),
    ("unsigned_abs", For::Signed, "|a: Self| a.wrapping_abs() as Unsigned"),
    ("signum", For::Signed, "|a: Self| ((a > 0) as Self).wrapping_sub((a < 0) as Self)"),
    ("is_negative", For::Signed, "|a: Self| a < 0"),
    ("is_positive", For::Signed, "|a: Self| a > 0"),
    ("is_power_of_two", For::Unsigned, "|a: Self| a ^ a.wrapping_sub(1) > a.wrapping_sub(1)"),
    ("cast_unsigned", For::Signed, "|a: Self| a as Unsigned"),
    ("cast_signed", For::Unsigned, "|a: Self| a as Signed"),

    ("min", For::Floats, "|a: Self, b: Self| if b < a || a != a { b } else { a }"),
    ("max", For::Floats, "|a: Self, b: Self| if b > a || a != a { b } else { a }"),
    ("recip", For::Floats, "|a: Self| 1.0 / a"),
    ("is_nan", For::Floats, "|a: Self| a != a"),
    ("is_finite", For::Floats, "|a: Self| a.abs() < Self::INFINITY"),
    ("is_infinite", For::Floats, "|a: Self| a.abs() == Self::INFINITY"),
    ("is_sign_negative", For::Floats, "|a: Self| a.to_bits().cast_signed() < 0"),
    ("is_sign_positive", For::Floats, "|a: Self| a.to_bits().cast_signed() >= 0"),
];

/// The definition of `receiver.name(..)`.
pub fn find(name: &str, receiver: &Ty) -> Option<syn::ExprClosure> {
    let int = if let Ty::Int(int) = receiver {
        Some(*int)
    } else {
        None
    };
    let fits = |types| match types {
        For::Integers => int.is_some(),
        For::Signed => int.is_some_and(Int::is_signed),
        For::Unsigned => int.is_some_and(|int| !int.is_signed()),
        For::Narrow => int.is_some_and(|int| int.bits() < 32),
        For::Short => int.is_some_and(|int| int.bits() <= 32),
        For::Floats => receiver.is_float(),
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
