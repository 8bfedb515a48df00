//! Each method of a vector that is lowered, as a function of its name. This is what all CPUs do alike, and `simd` has
//! the rest.

pub use super::simd::*;
use super::*;

/// Each byte is its own index.
const INDICES: u128 = u128::from_le_bytes([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

pub fn from_halves(b: &mut Builder, low: Value, high: Value) -> Value {
    if let (Some(low), Some(high)) = (b.bits(low), b.bits(high)) {
        return b.vector_constant(u128::from(high) << 64 | u128::from(low));
    }
    let low = from_lane(b, Lane::U64, low);
    insert(b, Lane::U64, low, 1, high)
}

pub fn splat(b: &mut Builder, lane: Lane, value: Value) -> Value {
    match b.bits(value) {
        Some(bits) => b.repeated(lane, bits),
        None => broadcast(b, lane, value),
    }
}

/// The indices of the bytes of the lane at `index`, in every lane.
fn bytes_of_lane(b: &mut Builder, lane: Lane, index: Value) -> Value {
    let index = b.binary_with(Binary::And, index, (lane.count() - 1).into());
    let first = b.binary_with(Binary::Shl, index, lane.size() as u64);
    let (first, within) = (splat(b, Lane::U8, first), b.repeated(lane, INDICES as u64));
    or(b, first, within)
}

pub fn lane(b: &mut Builder, lane: Lane, x: Value, index: Value) -> Value {
    let (x, index) = match b.bits(index) {
        Some(index) => (x, index as u32 % lane.count()),
        None => {
            let bytes = bytes_of_lane(b, lane, index);
            (swizzle(b, x, bytes), 0)
        }
    };
    let value = extract(b, lane, x, index);
    match lane {
        Lane::I8 => b.unary(Unary::Extend8, value),
        Lane::I16 => b.unary(Unary::Extend16, value),
        _ => value,
    }
}

pub fn with_lane(b: &mut Builder, lane: Lane, x: Value, index: Value, value: Value) -> Value {
    if let Some(index) = b.bits(index) {
        return insert(b, lane, x, index as u32 % lane.count(), value);
    }
    let (chosen, all) = (bytes_of_lane(b, lane, index), b.vector_constant(INDICES));
    let (mask, value) = (equal(b, Lane::U8, chosen, all), splat(b, lane, value));
    select(b, mask, value, x)
}

pub fn select(b: &mut Builder, mask: Value, yes: Value, no: Value) -> Value {
    let (yes, no) = (and(b, yes, mask), and_not(b, no, mask));
    or(b, yes, no)
}

pub fn not_equal(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    let same = equal(b, lane, x, y);
    invert(b, same)
}

pub fn less(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    greater(b, lane, y, x)
}

pub fn less_or_equal(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    greater_or_equal(b, lane, y, x)
}

pub fn shl(b: &mut Builder, lane: Lane, x: Value, count: Value) -> Value {
    let count = b.binary_with(Binary::And, count, (lane.bits() - 1).into());
    match b.bits(count) {
        Some(0) => x,
        _ => shift_left(b, lane, x, count),
    }
}

pub fn shr(b: &mut Builder, lane: Lane, x: Value, count: Value) -> Value {
    let count = b.binary_with(Binary::And, count, (lane.bits() - 1).into());
    match b.bits(count) {
        Some(0) => x,
        _ => shift_right(b, lane, x, count),
    }
}

pub fn swizzle(b: &mut Builder, x: Value, indices: Value) -> Value {
    match b.vector_bits(indices) {
        Some(INDICES) => x,
        Some(indices) => permute(b, x, indices.to_le_bytes()),
        None => look_up(b, x, indices),
    }
}

pub fn shuffle(b: &mut Builder, x: Value, y: Value, indices: Value) -> Value {
    let Some(indices) = b.vector_bits(indices).map(u128::to_le_bytes) else {
        let sixteen = b.repeated(Lane::U8, 16);
        let later = sub(b, Lane::U8, indices, sixteen);
        let (first, second) = (look_up(b, x, indices), look_up(b, y, later));
        return or(b, first, second);
    };
    let is = |index_at: &dyn Fn(u8) -> u8| (0..16).map(index_at).eq(indices);
    for (size, is_high) in (0..4).flat_map(|size| [(size, false), (size, true)]) {
        let interleaved = |at: u8| {
            let (lane, within) = (at >> size, at & ((1 << size) - 1));
            16 * (lane & 1) + 8 * u8::from(is_high) + (lane / 2 << size) + within
        };
        if is(&interleaved) {
            return interleave(b, size, is_high, x, y);
        }
    }
    if (1..16).contains(&indices[0]) && is(&|at| indices[0] + at) {
        return window(b, x, y, indices[0]);
    }
    let from_y = indices.map(|index| index.wrapping_sub(16));
    let parts = match x == y {
        true => [Some((x, indices.map(|index| index & !16))), None],
        false => [Some((x, indices)), Some((y, from_y))],
    };
    let mut result = None;
    for (source, indices) in parts.into_iter().flatten() {
        if b.vector_bits(source) != Some(0) && indices.iter().any(|&index| index < 16) {
            let indices = b.vector_constant(u128::from_le_bytes(indices));
            let part = swizzle(b, source, indices);
            result = Some(result.map_or(part, |other| or(b, other, part)));
        }
    }
    result.unwrap_or_else(|| b.vector_constant(0))
}
