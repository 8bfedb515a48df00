//! Vector operations in SSE4.2's instructions.

use super::packed::{EXTRACT, SCALAR, SHIFT, WHOLE};
use super::vectors::splat;
use super::*;

/// The number of an instruction on two vectors.
macro_rules! op {
    ($name:ident) => { const { encoding!($name xmm0, xmm0).packed() } };
    ($name:ident, $immediate:expr) => {
        const { encoding!($name xmm0, xmm0, 0).packed() } | (($immediate) as u32) << 24
    };
}

/// The one of several that suits the size of `lane`, from bytes up.
macro_rules! by_size {
    ($lane:expr; $($name:ident)*) => { [$(op!($name)),*][$lane.size()] };
}

/// The same for `f32` and `f64`.
macro_rules! by_float {
    ($lane:expr; $single:ident $double:ident $(, $immediate:expr)?) => {
        [op!($single $(, $immediate)?), op!($double $(, $immediate)?)][$lane.size() - 2]
    };
}

/// The predicates of `cmpps`.
const EQUAL: u8 = 0;
const LESS: u8 = 1;
const LESS_OR_EQUAL: u8 = 2;
const UNORDERED: u8 = 3;

/// A byte index for `pshufb` that gives zero.
const NO_BYTE: u8 = 0x80;

fn map(b: &mut Builder, op: u32, x: Value) -> Value {
    b.vector(op | WHOLE, Operands::LastAnywhere, Width::V128, &[x])
}

fn combine(b: &mut Builder, op: u32, x: Value, y: Value) -> Value {
    b.vector(op | WHOLE, Operands::LastAnywhere, Width::V128, &[x, y])
}

fn commute(b: &mut Builder, op: u32, x: Value, y: Value) -> Value {
    b.vector(op | WHOLE, Operands::Commuting, Width::V128, &[x, y])
}

/// For an instruction that would read another number of bytes from memory than its operand has.
fn in_registers(b: &mut Builder, op: u32, args: &[Value]) -> Value {
    b.vector(op, Operands::Registers, Width::V128, args)
}

/// `combine`, with `bits` in every lane of the second vector.
fn combine_with(b: &mut Builder, op: u32, x: Value, lane: Lane, bits: u64) -> Value {
    let y = b.repeated(lane, bits);
    combine(b, op, x, y)
}

fn single(value: f32) -> u64 {
    value.to_bits().into()
}

pub fn from_lane(b: &mut Builder, lane: Lane, value: Value) -> Value {
    let op = encoding!(movd xmm0, [rax]).sized(lane.width()).packed();
    b.vector(op | SCALAR, Operands::LastAnywhere, Width::V128, &[value])
}

pub fn broadcast(b: &mut Builder, lane: Lane, value: Value) -> Value {
    let low = match lane {
        Lane::F32 => return in_registers(b, op!(shufps, 0), &[value, value]),
        Lane::F64 => {
            return b.vector(
                op!(movddup) | SCALAR,
                Operands::LastAnywhere,
                Width::V128,
                &[value],
            );
        }
        _ => from_lane(b, lane, value),
    };
    let indices = core::array::from_fn(|at| at as u8 & ((1 << lane.size()) - 1));
    permute(b, low, indices)
}

pub fn extract(b: &mut Builder, lane: Lane, x: Value, index: u32) -> Value {
    let op = match (lane, lane.size()) {
        (Lane::F32, _) => op!(pshufd, index),
        (Lane::F64, _) => op!(pshufd, 0x44 + 0xAA * index),
        (_, 0) => encoding!(pextrb BYTE [rax], xmm0, 0).packed() | EXTRACT | index << 24,
        (_, 1) => encoding!(pextrw WORD [rax], xmm0, 0).packed() | EXTRACT | index << 24,
        _ if index == 0 => encoding!(movd[rax], xmm0).sized(lane.width()).packed() | EXTRACT,
        _ => {
            encoding!(pextrd DWORD [rax], xmm0, 0)
                .sized(lane.width())
                .packed()
                | EXTRACT
                | index << 24
        }
    };
    b.vector(op, Operands::Registers, lane.width(), &[x])
}

pub fn insert(b: &mut Builder, lane: Lane, x: Value, index: u32, value: Value) -> Value {
    let op = match (lane, lane.size()) {
        (Lane::F32, _) => op!(insertps, index << 4),
        (Lane::F64, _) if index == 0 => encoding!(movsd xmm0, [rax]).packed(),
        (Lane::F64, _) => op!(unpcklpd),
        (_, 0) => encoding!(pinsrb xmm0, BYTE [rax], 0).packed() | index << 24,
        (_, 1) => encoding!(pinsrw xmm0, WORD [rax], 0).packed() | index << 24,
        _ => {
            let op = encoding!(pinsrd xmm0, DWORD [rax], 0)
                .sized(lane.width())
                .packed();
            return b.vector(
                op | SCALAR | index << 24,
                Operands::LastAnywhere,
                Width::V128,
                &[x, value],
            );
        }
    };
    in_registers(b, op, &[x, value])
}

pub fn and(b: &mut Builder, x: Value, y: Value) -> Value {
    commute(b, op!(pand), x, y)
}

pub fn or(b: &mut Builder, x: Value, y: Value) -> Value {
    commute(b, op!(por), x, y)
}

pub fn xor(b: &mut Builder, x: Value, y: Value) -> Value {
    commute(b, op!(pxor), x, y)
}

pub fn and_not(b: &mut Builder, x: Value, y: Value) -> Value {
    combine(b, op!(pandn), y, x)
}

pub fn invert(b: &mut Builder, x: Value) -> Value {
    combine_with(b, op!(pxor), x, Lane::U8, !0)
}

pub fn sign_bits(b: &mut Builder, lane: Lane, mut x: Value) -> Value {
    if lane.size() == 1 {
        x = combine_with(b, op!(packsswb), x, lane, 0);
    }
    let op = match lane.size() {
        0 | 1 => encoding!(pmovmskb eax, xmm0),
        2 => encoding!(movmskps eax, xmm0),
        _ => encoding!(movmskpd eax, xmm0),
    };
    b.vector(op.packed(), Operands::Registers, Width::I32, &[x])
}

/// A bit for each byte of the lanes that are zero.
fn zero_bytes(b: &mut Builder, lane: Lane, x: Value) -> Value {
    let zero = b.vector_constant(0);
    let mask = equal(b, lane, x, zero);
    sign_bits(b, Lane::U8, mask)
}

pub fn any(b: &mut Builder, x: Value) -> Value {
    let zeros = zero_bytes(b, Lane::U8, x);
    b.compare_with(Condition::Ne, zeros, 0xFFFF)
}

pub fn all(b: &mut Builder, lane: Lane, x: Value) -> Value {
    let zeros = zero_bytes(b, lane, x);
    b.compare_with(Condition::Eq, zeros, 0)
}

pub fn look_up(b: &mut Builder, x: Value, indices: Value) -> Value {
    let indices = combine_with(b, op!(paddusb), indices, Lane::U8, (NO_BYTE - 16).into());
    combine(b, op!(pshufb), x, indices)
}

pub fn permute(b: &mut Builder, x: Value, indices: [u8; 16]) -> Value {
    let word = |at: usize| {
        let first = indices[4 * at];
        let is_whole = first % 4 == 0
            && first < 16
            && (first..first + 4).eq(indices[4 * at..][..4].iter().copied());
        is_whole.then(|| first / 4 << (2 * at))
    };
    if let Some(order) = (0..4).map(word).sum::<Option<u8>>() {
        return map(b, op!(pshufd, order), x);
    }
    let indices = indices.map(|index| if index < 16 { index } else { NO_BYTE });
    let indices = b.vector_constant(u128::from_le_bytes(indices));
    combine(b, op!(pshufb), x, indices)
}

pub fn interleave(b: &mut Builder, size: usize, is_high: bool, x: Value, y: Value) -> Value {
    let ops = match is_high {
        false => [
            op!(punpcklbw),
            op!(punpcklwd),
            op!(punpckldq),
            op!(punpcklqdq),
        ],
        true => [
            op!(punpckhbw),
            op!(punpckhwd),
            op!(punpckhdq),
            op!(punpckhqdq),
        ],
    };
    combine(b, ops[size], x, y)
}

pub fn window(b: &mut Builder, x: Value, y: Value, start: u8) -> Value {
    combine(b, op!(palignr, start), y, x)
}

fn compare(b: &mut Builder, lane: Lane, predicate: u8, x: Value, y: Value) -> Value {
    combine(b, by_float!(lane; cmpps cmppd, predicate), x, y)
}

pub fn equal(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    match lane.is_float() {
        true => compare(b, lane, EQUAL, x, y),
        false => commute(b, by_size!(lane; pcmpeqb pcmpeqw pcmpeqd pcmpeqq), x, y),
    }
}

pub fn greater(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    if lane.is_float() {
        compare(b, lane, LESS, y, x)
    } else if lane.is_signed() {
        combine(b, by_size!(lane; pcmpgtb pcmpgtw pcmpgtd pcmpgtq), x, y)
    } else {
        let opposite = greater_or_equal(b, lane, y, x);
        invert(b, opposite)
    }
}

pub fn greater_or_equal(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    if lane.is_float() {
        compare(b, lane, LESS_OR_EQUAL, y, x)
    } else if lane == Lane::I64 {
        let opposite = greater(b, lane, y, x);
        invert(b, opposite)
    } else {
        let greatest = max(b, lane, x, y);
        equal(b, lane, greatest, x)
    }
}

pub fn add(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    let op = match lane.is_float() {
        true => by_float!(lane; addps addpd),
        false => by_size!(lane; paddb paddw paddd paddq),
    };
    commute(b, op, x, y)
}

pub fn sub(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    let op = match lane.is_float() {
        true => by_float!(lane; subps subpd),
        false => by_size!(lane; psubb psubw psubd psubq),
    };
    combine(b, op, x, y)
}

pub fn mul(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    let op = match lane.size() {
        _ if lane.is_float() => by_float!(lane; mulps mulpd),
        1 => op!(pmullw),
        2 => op!(pmulld),
        _ => {
            let [high_x, high_y] = [x, y].map(|it| shift_right_by(b, Lane::U64, it, 32));
            let [low, first, second] =
                [(x, y), (high_x, y), (x, high_y)].map(|(x, y)| commute(b, op!(pmuludq), x, y));
            let (crossed, count) = (add(b, lane, first, second), b.constant(Width::I32, 32));
            let high = shift_left(b, lane, crossed, count);
            return add(b, lane, low, high);
        }
    };
    commute(b, op, x, y)
}

pub fn div(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    combine(b, by_float!(lane; divps divpd), x, y)
}

pub fn neg(b: &mut Builder, lane: Lane, x: Value) -> Value {
    if lane.is_float() {
        return combine_with(b, op!(xorps), x, lane, 1 << (lane.bits() - 1));
    }
    let zero = b.vector_constant(0);
    sub(b, lane, zero, x)
}

pub fn abs(b: &mut Builder, lane: Lane, x: Value) -> Value {
    if lane.is_float() {
        combine_with(b, op!(andps), x, lane, !(1 << (lane.bits() - 1)))
    } else if lane == Lane::I64 {
        let zero = b.vector_constant(0);
        let negative = greater(b, lane, zero, x);
        flip_and_subtract(b, lane, x, negative)
    } else {
        map(b, by_size!(lane; pabsb pabsw pabsd), x)
    }
}

fn flip_and_subtract(b: &mut Builder, lane: Lane, x: Value, bits: Value) -> Value {
    let flipped = xor(b, x, bits);
    sub(b, lane, flipped, bits)
}

pub fn sqrt(b: &mut Builder, lane: Lane, x: Value) -> Value {
    map(b, by_float!(lane; sqrtps sqrtpd), x)
}

fn round(b: &mut Builder, lane: Lane, x: Value, mode: u8) -> Value {
    map(b, by_float!(lane; roundps roundpd, mode), x)
}

pub fn round_ties_even(b: &mut Builder, lane: Lane, x: Value) -> Value {
    round(b, lane, x, 0)
}

pub fn floor(b: &mut Builder, lane: Lane, x: Value) -> Value {
    round(b, lane, x, 1)
}

pub fn ceil(b: &mut Builder, lane: Lane, x: Value) -> Value {
    round(b, lane, x, 2)
}

pub fn trunc(b: &mut Builder, lane: Lane, x: Value) -> Value {
    round(b, lane, x, 3)
}

/// For floats the instruction gives its second operand unless the first wins.
pub fn min(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    match (lane.is_float(), lane.is_signed()) {
        (true, _) => combine(b, by_float!(lane; minps minpd), y, x),
        (_, true) => commute(b, by_size!(lane; pminsb pminsw pminsd), x, y),
        _ => commute(b, by_size!(lane; pminub pminuw pminud), x, y),
    }
}

pub fn max(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    match (lane.is_float(), lane.is_signed()) {
        (true, _) => combine(b, by_float!(lane; maxps maxpd), y, x),
        (_, true) => commute(b, by_size!(lane; pmaxsb pmaxsw pmaxsd), x, y),
        _ => commute(b, by_size!(lane; pmaxub pmaxuw pmaxud), x, y),
    }
}

/// `result`, with a quiet NaN that has no payload wherever `x` or `y` has any NaN.
fn with_nans(b: &mut Builder, lane: Lane, result: Value, x: Value, y: Value) -> Value {
    let nans = compare(b, lane, UNORDERED, x, y);
    let above_payload = if lane == Lane::F32 { 10 } else { 13 };
    let (filled, payloads) = (
        or(b, result, nans),
        shift_right_by(b, lane.unsigned(), nans, above_payload),
    );
    and_not(b, filled, payloads)
}

/// The two orders differ only in the signs of zeros, and for NaNs.
pub fn minimum(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    let (first, second) = (min(b, lane, x, y), min(b, lane, y, x));
    let result = or(b, first, second);
    with_nans(b, lane, result, x, y)
}

pub fn maximum(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    let (first, second) = (max(b, lane, x, y), max(b, lane, y, x));
    let result = and(b, first, second);
    with_nans(b, lane, result, x, y)
}

pub fn saturating_add(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    commute(
        b,
        [op!(paddsb), op!(paddusb), op!(paddsw), op!(paddusw)][lane as usize],
        x,
        y,
    )
}

pub fn saturating_sub(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    combine(
        b,
        [op!(psubsb), op!(psubusb), op!(psubsw), op!(psubusw)][lane as usize],
        x,
        y,
    )
}

pub fn average(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    commute(b, by_size!(lane; pavgb pavgw), x, y)
}

/// The instruction wraps in the one case that overflows, and only then gives the least value.
pub fn fractional_mul(b: &mut Builder, x: Value, y: Value) -> Value {
    let product = commute(b, op!(pmulhrsw), x, y);
    let overflowed = combine_with(b, op!(pcmpeqw), product, Lane::I16, 0x8000);
    xor(b, product, overflowed)
}

pub fn count_ones(b: &mut Builder, x: Value) -> Value {
    let counts = b.vector_constant(u128::from_le_bytes(core::array::from_fn(|nibble| {
        nibble.count_ones() as u8
    })));
    let nibbles = [
        combine_with(b, op!(pand), x, Lane::U8, 15),
        shift_right_by(b, Lane::U8, x, 4),
    ];
    let [low, high] = nibbles.map(|nibble| combine(b, op!(pshufb), counts, nibble));
    add(b, Lane::U8, low, high)
}

/// Shifts lanes of two bytes or more. `ops` has the instruction with an immediate, and with a vector.
fn shift(b: &mut Builder, ops: [u32; 2], x: Value, count: Value) -> Value {
    match b.bits(count) {
        Some(count) => in_registers(b, ops[0] | SHIFT | (count as u32) << 24, &[x]),
        None => {
            let count = from_lane(b, Lane::U32, count);
            in_registers(b, ops[1], &[x, count])
        }
    }
}

macro_rules! shifts {
    ($lane:expr; $($name:ident)*) => {
        [$([encoding!($name xmm0, 1).packed(), op!($name)]),*][$lane.size().max(1) - 1]
    };
}

/// `bits`, shifted as a number, in every lane.
fn shifted(b: &mut Builder, lane: Lane, bits: u64, direction: Binary, count: Value) -> Value {
    let bits = b.constant(lane.width(), bits);
    let bits = b.binary(direction, bits, count);
    splat(b, lane, bits)
}

pub fn shift_left(b: &mut Builder, lane: Lane, x: Value, count: Value) -> Value {
    let result = shift(b, shifts!(lane; psllw pslld psllq), x, count);
    if lane.size() != 0 {
        return result;
    }
    let own_bits = shifted(b, lane, 0xFF, Binary::Shl, count);
    and(b, result, own_bits)
}

pub fn shift_right(b: &mut Builder, lane: Lane, x: Value, count: Value) -> Value {
    match lane {
        Lane::I16 | Lane::I32 => shift(b, shifts!(lane; psraw psrad), x, count),
        Lane::I8 | Lane::I64 => {
            let result = shift_right(b, lane.unsigned(), x, count);
            let sign = shifted(b, lane, 1 << (lane.bits() - 1), Binary::ShrUnsigned, count);
            flip_and_subtract(b, lane, result, sign)
        }
        Lane::U8 => {
            let result = shift_right(b, Lane::U16, x, count);
            let own_bits = shifted(b, lane, 0xFF, Binary::ShrUnsigned, count);
            and(b, result, own_bits)
        }
        _ => shift(b, shifts!(lane; psrlw psrld psrlq), x, count),
    }
}

fn shift_right_by(b: &mut Builder, lane: Lane, x: Value, count: u64) -> Value {
    let count = b.constant(Width::I32, count);
    shift_right(b, lane, x, count)
}

pub fn widen_low(b: &mut Builder, lane: Lane, x: Value) -> Value {
    let ops = [
        op!(pmovsxbw),
        op!(pmovzxbw),
        op!(pmovsxwd),
        op!(pmovzxwd),
        op!(pmovsxdq),
        op!(pmovzxdq),
    ];
    in_registers(b, ops[lane as usize], &[x])
}

pub fn widen_high(b: &mut Builder, lane: Lane, x: Value) -> Value {
    if lane.is_signed() {
        let high = map(b, op!(pshufd, 0xEE), x);
        return widen_low(b, lane, high);
    }
    let zero = b.vector_constant(0);
    interleave(b, lane.size(), true, x, zero)
}

pub fn narrow(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    combine(
        b,
        [op!(packsswb), op!(packuswb), op!(packssdw), op!(packusdw)][lane as usize],
        x,
        y,
    )
}

pub fn pairwise_add(b: &mut Builder, lane: Lane, x: Value) -> Value {
    let ones = b.repeated(lane, 1);
    match lane {
        Lane::I8 => mixed_dot(b, x, ones),
        Lane::U8 => mixed_dot(b, ones, x),
        Lane::I16 => dot(b, x, ones),
        _ => {
            let (low, high) = (
                combine_with(b, op!(pand), x, Lane::U32, 0xFFFF),
                shift_right_by(b, Lane::U32, x, 16),
            );
            add(b, Lane::U32, low, high)
        }
    }
}

pub fn dot(b: &mut Builder, x: Value, y: Value) -> Value {
    commute(b, op!(pmaddwd), x, y)
}

pub fn mixed_dot(b: &mut Builder, signed: Value, unsigned: Value) -> Value {
    combine(b, op!(pmaddubsw), unsigned, signed)
}

fn widening_mul(b: &mut Builder, lane: Lane, is_high: bool, x: Value, y: Value) -> Value {
    let unsigned = usize::from(!lane.is_signed());
    match lane.size() {
        0 => {
            let widen = if is_high { widen_high } else { widen_low };
            let (x, y) = (widen(b, lane, x), widen(b, lane, y));
            mul(b, Lane::I16, x, y)
        }
        1 => {
            let (low, high) = (
                mul(b, lane, x, y),
                commute(b, [op!(pmulhw), op!(pmulhuw)][unsigned], x, y),
            );
            interleave(b, 1, is_high, low, high)
        }
        _ => {
            let [x, y] =
                [x, y].map(|it| map(b, op!(pshufd, if is_high { 0xFA } else { 0x50 }), it));
            commute(b, [op!(pmuldq), op!(pmuludq)][unsigned], x, y)
        }
    }
}

pub fn widening_mul_low(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    widening_mul(b, lane, false, x, y)
}

pub fn widening_mul_high(b: &mut Builder, lane: Lane, x: Value, y: Value) -> Value {
    widening_mul(b, lane, true, x, y)
}

/// A whole number below 2^32 that is added to this is the low half of the sum's bits.
const TWO_TO_52: u64 = 0x4330 << 48;

pub fn to_f32(b: &mut Builder, lane: Lane, x: Value) -> Value {
    match lane {
        Lane::I32 => map(b, op!(cvtdq2ps), x),
        Lane::F64 => map(b, op!(cvtpd2ps), x),
        // Only the sum is rounded.
        _ => {
            let halves = [
                combine_with(b, op!(pand), x, lane, 0xFFFF),
                shift_right_by(b, lane, x, 16),
            ];
            let [low, high] = halves.map(|half| to_f32(b, Lane::I32, half));
            let high = combine_with(b, op!(mulps), high, Lane::F32, single(65536.0));
            add(b, Lane::F32, low, high)
        }
    }
}

pub fn to_f64(b: &mut Builder, lane: Lane, x: Value) -> Value {
    match lane {
        Lane::I32 => in_registers(b, op!(cvtdq2pd), &[x]),
        Lane::F32 => in_registers(b, op!(cvtps2pd), &[x]),
        _ => {
            let sums = combine_with(b, op!(unpcklps), x, lane, TWO_TO_52 >> 32);
            combine_with(b, op!(subpd), sums, Lane::F64, TWO_TO_52)
        }
    }
}

/// The instructions give the least integer for what does not fit.
pub fn to_i32(b: &mut Builder, lane: Lane, x: Value) -> Value {
    let is_number = equal(b, lane, x, x);
    let x = and(b, x, is_number);
    if lane == Lane::F64 {
        let x = combine_with(b, op!(minpd), x, lane, f64::from(i32::MAX).to_bits());
        return map(b, op!(cvttpd2dq), x);
    }
    let limit = b.repeated(lane, single(2147483648.0));
    let (result, is_above) = (
        map(b, op!(cvttps2dq), x),
        greater_or_equal(b, lane, x, limit),
    );
    xor(b, result, is_above)
}

pub fn to_u32(b: &mut Builder, lane: Lane, x: Value) -> Value {
    let x = combine_with(b, by_float!(lane; maxps maxpd), x, lane, 0);
    if lane == Lane::F64 {
        let x = combine_with(b, op!(minpd), x, lane, f64::from(u32::MAX).to_bits());
        let whole = trunc(b, lane, x);
        let sums = combine_with(b, op!(addpd), whole, lane, TWO_TO_52);
        return combine_with(b, op!(shufps, 0b10_00), sums, lane, 0);
    }
    let excess = combine_with(b, op!(subps), x, lane, single(2147483648.0));
    let [low, excess] = [x, excess].map(|it| map(b, op!(cvttps2dq), it));
    let (is_large, limit) = (
        shift_right_by(b, Lane::I32, low, 31),
        b.repeated(lane, single(4294967296.0)),
    );
    let (excess, is_above) = (
        and(b, excess, is_large),
        greater_or_equal(b, lane, x, limit),
    );
    let result = or(b, low, excess);
    or(b, result, is_above)
}
