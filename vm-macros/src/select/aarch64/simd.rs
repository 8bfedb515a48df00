//! Vector operations in NEON's instructions.

use super::packed::INSERTS;
use super::vectors::{from_halves, select, splat};
use super::*;

/// An instruction on one vector or on two, for any integer lane.
macro_rules! integers {
    ($lane:expr, $name:ident, 1) => { encoding!($name v0.b16, v0.b16).with(Field::LANE, $lane.size() as u8) };
    ($lane:expr, $name:ident, 2) => { encoding!($name v0.b16, v0.b16, v0.b16).with(Field::LANE, $lane.size() as u8) };
}

/// The same for either float.
macro_rules! floats {
    ($lane:expr, $name:ident, 1) => { encoding!($name v0.s4, v0.s4).scalar($lane.width()) };
    ($lane:expr, $name:ident, 2) => { encoding!($name v0.s4, v0.s4, v0.s4).scalar($lane.width()) };
}

/// The one of three that suits `lane`.
macro_rules! by_kind {
    ($lane:expr, $count:tt; $signed:ident $unsigned:ident $($float:ident)?) => {
        match $lane {
            $(lane if lane.is_float() => floats!(lane, $float, $count),)?
            lane if lane.is_signed() => integers!(lane, $signed, $count),
            lane => integers!(lane, $unsigned, $count),
        }
    };
}

/// Functions that are one instruction.
macro_rules! instructions {
    ($($name:ident($lane:ident, $($arg:ident),*) = $encoding:expr;)*) => {$(
        pub fn $name(b: &mut Builder, $lane: Lane, $($arg: Value),*) -> Value {
            op(b, $encoding, &[$($arg),*])
        }
    )*};
}

fn op(b: &mut Builder, encoding: Encoding, args: &[Value]) -> Value {
    b.vector(encoding.0, Operands::Registers, Width::V128, args)
}

fn element(encoding: Encoding, lane: Lane, index: u32) -> Encoding {
    encoding.with(Field::ELEMENT, (2 * index + 1) << lane.size())
}

instructions! {
    equal(lane, x, y) = by_kind!(lane, 2; cmeq cmeq fcmeq);
    greater(lane, x, y) = by_kind!(lane, 2; cmgt cmhi fcmgt);
    greater_or_equal(lane, x, y) = by_kind!(lane, 2; cmge cmhs fcmge);
    add(lane, x, y) = by_kind!(lane, 2; add add fadd);
    sub(lane, x, y) = by_kind!(lane, 2; sub sub fsub);
    div(lane, x, y) = floats!(lane, fdiv, 2);
    neg(lane, x) = by_kind!(lane, 1; neg neg fneg);
    abs(lane, x) = by_kind!(lane, 1; abs abs fabs);
    sqrt(lane, x) = floats!(lane, fsqrt, 1);
    ceil(lane, x) = floats!(lane, frintp, 1);
    floor(lane, x) = floats!(lane, frintm, 1);
    trunc(lane, x) = floats!(lane, frintz, 1);
    round_ties_even(lane, x) = floats!(lane, frintn, 1);
    minimum(lane, x, y) = floats!(lane, fmin, 2);
    maximum(lane, x, y) = floats!(lane, fmax, 2);
    saturating_add(lane, x, y) = by_kind!(lane, 2; sqadd uqadd);
    saturating_sub(lane, x, y) = by_kind!(lane, 2; sqsub uqsub);
    average(lane, x, y) = integers!(lane, urhadd, 2);
    from_lane(lane, value) = encoding!(fmov s0, w0).sized_twice(lane.width());
    widen_low(lane, x) = widening(lane);
    widen_high(lane, x) = widening(lane).with(Field::UPPER_HALF, true);
    widening_mul_low(lane, x, y) = long_product(lane);
    widening_mul_high(lane, x, y) = long_product(lane).with(Field::UPPER_HALF, true);
}

fn by_sign(lane: Lane, signed: Encoding, unsigned: Encoding) -> Encoding {
    if lane.is_signed() { signed } else { unsigned }
}

fn widening(lane: Lane) -> Encoding {
    by_sign(
        lane,
        encoding!(sshll v0.h8, v0.b8, 0),
        encoding!(ushll v0.h8, v0.b8, 0),
    )
    .with(Field::SHIFT, lane.bits())
}

fn long_product(lane: Lane) -> Encoding {
    let encoding = by_sign(
        lane,
        encoding!(smull v0.h8, v0.b8, v0.b8),
        encoding!(umull v0.h8, v0.b8, v0.b8),
    );
    encoding.with(Field::LANE, lane.size() as u8)
}

pub fn broadcast(b: &mut Builder, lane: Lane, value: Value) -> Value {
    let encoding = match lane.is_float() {
        true => encoding!(dup v0.s4, v0.s[0]),
        false => encoding!(dup v0.s4, w0),
    };
    op(b, element(encoding, lane, 0), &[value])
}

pub fn extract(b: &mut Builder, lane: Lane, x: Value, index: u32) -> Value {
    let encoding = match lane.width() {
        Width::I32 => encoding!(umov w0, v0.b[0]),
        Width::I64 => encoding!(umov x0, v0.d[0]),
        _ => encoding!(dup s0, v0.s[0]),
    };
    b.vector(
        element(encoding, lane, index).0,
        Operands::Registers,
        lane.width(),
        &[x],
    )
}

pub fn insert(b: &mut Builder, lane: Lane, x: Value, index: u32, value: Value) -> Value {
    let encoding = match lane.is_float() {
        true => encoding!(ins v0.s[0], v0.s[0]),
        false => encoding!(ins v0.s[0], w0),
    };
    op(
        b,
        element(encoding, lane, index).with(Field::D, INSERTS),
        &[x, value],
    )
}

pub fn and(b: &mut Builder, x: Value, y: Value) -> Value {
    op(b, encoding!(and v0.b16, v0.b16, v0.b16), &[x, y])
}

pub fn or(b: &mut Builder, x: Value, y: Value) -> Value {
    op(b, encoding!(orr v0.b16, v0.b16, v0.b16), &[x, y])
}

pub fn xor(b: &mut Builder, x: Value, y: Value) -> Value {
    op(b, encoding!(eor v0.b16, v0.b16, v0.b16), &[x, y])
}

pub fn and_not(b: &mut Builder, x: Value, y: Value) -> Value {
    op(b, encoding!(bic v0.b16, v0.b16, v0.b16), &[x, y])
}

pub fn invert(b: &mut Builder, x: Value) -> Value {
    op(b, encoding!(mvn v0.b16, v0.b16), &[x])
}

/// A number that is zero only if all of `x` is.
fn folded(b: &mut Builder, x: Value) -> Value {
    let greater = op(b, integers!(Lane::U32, umaxp, 2), &[x, x]);
    extract(b, Lane::U64, greater, 0)
}

pub fn any(b: &mut Builder, x: Value) -> Value {
    let bits = folded(b, x);
    b.compare_with(Condition::Ne, bits, 0)
}

pub fn all(b: &mut Builder, lane: Lane, x: Value) -> Value {
    let zeros = op(
        b,
        encoding!(cmeq v0.b16, v0.b16, 0).with(Field::LANE, lane.size() as u8),
        &[x],
    );
    let bits = folded(b, zeros);
    b.compare_with(Condition::Eq, bits, 0)
}

/// It sums a power of two for each negative lane, in lanes of 16 bits.
pub fn sign_bits(b: &mut Builder, lane: Lane, x: Value) -> Value {
    let weight = |index: u32| 1u128 << (index % 8) << (index * lane.bits());
    let weights = b.vector_constant((0..lane.count()).map(weight).sum());
    let negative = op(
        b,
        encoding!(cmlt v0.b16, v0.b16, 0).with(Field::LANE, lane.size() as u8),
        &[x],
    );
    let mut terms = and(b, negative, weights);
    if lane.size() == 0 {
        let upper = window(b, terms, terms, 8);
        terms = interleave(b, 0, false, terms, upper);
    }
    let sum = op(b, encoding!(addv h0, v0.h8), &[terms]);
    extract(b, Lane::U16, sum, 0)
}

pub fn look_up(b: &mut Builder, x: Value, indices: Value) -> Value {
    op(
        b,
        encoding!(tbl v0.b16, {v0.b16 * 1}, v0.b16),
        &[x, indices],
    )
}

pub fn permute(b: &mut Builder, x: Value, indices: [u8; 16]) -> Value {
    let indices = b.vector_constant(u128::from_le_bytes(indices));
    look_up(b, x, indices)
}

pub fn interleave(b: &mut Builder, size: usize, is_high: bool, x: Value, y: Value) -> Value {
    let encoding = match is_high {
        false => encoding!(zip1 v0.b16, v0.b16, v0.b16),
        true => encoding!(zip2 v0.b16, v0.b16, v0.b16),
    };
    op(b, encoding.with(Field::LANE, size as u8), &[x, y])
}

pub fn window(b: &mut Builder, x: Value, y: Value, start: u8) -> Value {
    op(
        b,
        encoding!(ext v0.b16, v0.b16, v0.b16, 0).with(Field::START, start),
        &[x, y],
    )
}

pub fn mul(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    if !matches!(lane, Lane::I64 | Lane::U64) {
        return op(b, by_kind!(lane, 2; mul mul fmul), &[x, y]);
    }
    let [low, high] = [0, 1].map(|index| {
        let [x, y] = [x, y].map(|it| extract(b, lane, it, index));
        b.binary(Binary::Mul, x, y)
    });
    from_halves(b, low, high)
}

pub fn min(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    if !lane.is_float() {
        return op(b, by_kind!(lane, 2; smin umin), &[x, y]);
    }
    let wins = greater(b, lane, x, y);
    select(b, wins, y, x)
}

pub fn max(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    if !lane.is_float() {
        return op(b, by_kind!(lane, 2; smax umax), &[x, y]);
    }
    let wins = greater(b, lane, y, x);
    select(b, wins, y, x)
}

pub fn fractional_mul(b: &mut Builder, x: Value, y: Value) -> Value {
    op(b, encoding!(sqrdmulh v0.h8, v0.h8, v0.h8), &[x, y])
}

pub fn count_ones(b: &mut Builder, x: Value) -> Value {
    op(b, encoding!(cnt v0.b16, v0.b16), &[x])
}

/// Shifts left by a `count`, or right by one that is negative. Only a lane's lowest byte counts.
fn shift(b: &mut Builder, lane: Lane, x: Value, count: Value) -> Value {
    let counts = splat(b, Lane::U8, count);
    op(b, by_kind!(lane, 2; sshl ushl), &[x, counts])
}

pub fn shift_left(b: &mut Builder, lane: Lane, x: Value, count: Value) -> Value {
    match b.bits(count) {
        Some(count) => op(
            b,
            encoding!(shl v0.b16, v0.b16, 1).with(Field::SHIFT, lane.bits() + count as u32),
            &[x],
        ),
        None => shift(b, lane, x, count),
    }
}

pub fn shift_right(b: &mut Builder, lane: Lane, x: Value, count: Value) -> Value {
    if let Some(count) = b.bits(count) {
        let encoding = by_sign(
            lane,
            encoding!(sshr v0.b16, v0.b16, 1),
            encoding!(ushr v0.b16, v0.b16, 1),
        );
        return op(
            b,
            encoding.with(Field::SHIFT, 2 * lane.bits() - count as u32),
            &[x],
        );
    }
    let zero = b.constant(Width::I32, 0);
    let count = b.binary(Binary::Sub, zero, count);
    shift(b, lane, x, count)
}

pub fn narrow(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    let encoding = by_sign(
        lane,
        encoding!(sqxtn v0.b8, v0.h8),
        encoding!(sqxtun v0.b8, v0.h8),
    );
    let [x, y] = [x, y].map(|it| op(b, encoding.with(Field::LANE, lane.size() as u8), &[it]));
    interleave(b, 3, false, x, y)
}

pub fn pairwise_add(b: &mut Builder, lane: Lane, x: Value) -> Value {
    let encoding = by_sign(
        lane,
        encoding!(saddlp v0.h8, v0.b16),
        encoding!(uaddlp v0.h8, v0.b16),
    );
    op(b, encoding.with(Field::LANE, lane.size() as u8), &[x])
}

pub fn dot(b: &mut Builder, x: Value, y: Value) -> Value {
    let products = [
        widening_mul_low(b, Lane::I16, x, y),
        widening_mul_high(b, Lane::I16, x, y),
    ];
    op(b, integers!(Lane::I32, addp, 2), &products)
}

pub fn mixed_dot(b: &mut Builder, signed: Value, unsigned: Value) -> Value {
    let products = [widen_low, widen_high].map(|widen| {
        let (x, y) = (widen(b, Lane::I8, signed), widen(b, Lane::U8, unsigned));
        mul(b, Lane::I16, x, y)
    });
    let (even, odd) = (
        op(b, integers!(Lane::I16, uzp1, 2), &products),
        op(b, integers!(Lane::I16, uzp2, 2), &products),
    );
    saturating_add(b, Lane::I16, even, odd)
}

fn to_float(b: &mut Builder, from: Lane, to: Lane, x: Value) -> Value {
    op(
        b,
        by_sign(from, floats!(to, scvtf, 1), floats!(to, ucvtf, 1)),
        &[x],
    )
}

pub fn to_f32(b: &mut Builder, lane: Lane, x: Value) -> Value {
    match lane {
        Lane::F64 => op(b, encoding!(fcvtn v0.s2, v0.d2), &[x]),
        _ => to_float(b, lane, Lane::F32, x),
    }
}

pub fn to_f64(b: &mut Builder, lane: Lane, x: Value) -> Value {
    if lane == Lane::F32 {
        return op(b, encoding!(fcvtl v0.d2, v0.s2), &[x]);
    }
    let wide = widen_low(b, lane, x);
    to_float(b, lane, Lane::F64, wide)
}

fn to_integer(b: &mut Builder, from: Lane, to: Lane, x: Value) -> Value {
    let whole = op(
        b,
        by_sign(to, floats!(from, fcvtzs, 1), floats!(from, fcvtzu, 1)),
        &[x],
    );
    match from {
        Lane::F64 => op(
            b,
            by_sign(
                to,
                encoding!(sqxtn v0.s2, v0.d2),
                encoding!(uqxtn v0.s2, v0.d2),
            ),
            &[whole],
        ),
        _ => whole,
    }
}

pub fn to_i32(b: &mut Builder, lane: Lane, x: Value) -> Value {
    to_integer(b, lane, Lane::I32, x)
}

pub fn to_u32(b: &mut Builder, lane: Lane, x: Value) -> Value {
    to_integer(b, lane, Lane::U32, x)
}
