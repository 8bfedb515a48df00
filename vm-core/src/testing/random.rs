//! Seeded choices, and the values that tests feed to opcodes.

use crate::spec::{Number, Type};
use crate::vector::Vector;

/// SplitMix64. It is written out so that a seed means the same program in every release.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    /// 0 if `end` is.
    pub fn below(&mut self, end: usize) -> usize {
        (self.word() % end.max(1) as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    /// The bits of a number. Small ones are common, since they are valid indices and addresses.
    pub fn number(&mut self, number: Number) -> u64 {
        let (roll, word) = (self.below(100), self.word());
        if roll < 30 {
            let edges = edges(number);
            return edges[self.below(edges.len())];
        }
        let moderate = (word as i16) as f64 / [1.0, 8.0, 1000.0][self.below(3)];
        number.canonical(match number {
            Number::F32 if roll < 90 => (moderate as f32).to_bits().into(),
            Number::F64 if roll < 90 => moderate.to_bits(),
            _ if roll < 55 => word % 16,
            _ if roll < 75 => word % 1024,
            _ if roll < 85 => ((word as i64) >> self.below(64)) as u64,
            _ => word,
        })
    }

    /// One whose lanes are numbers of one kind.
    pub fn vector(&mut self) -> Vector {
        let (number, bits) = LANES[self.below(LANES.len())];
        pack(bits, core::iter::repeat_with(|| self.number(number)))
    }
}

const LANES: [(Number, u32); 6] = [
    (Number::U8, 8),
    (Number::U16, 16),
    (Number::U32, 32),
    (Number::U64, 64),
    (Number::F32, 32),
    (Number::F64, 64),
];

/// The vector of the first few `lanes`, each of which has so many `bits`.
fn pack(bits: u32, lanes: impl Iterator<Item = u64>) -> Vector {
    let placed = (0..128).step_by(bits as usize).zip(lanes);
    Vector::from_bits(placed.map(|(shift, lane)| u128::from(lane) << shift).sum())
}

/// For each kind of lane, vectors that have all its extremes between them.
pub fn edge_vectors() -> impl Iterator<Item = Vector> {
    LANES.into_iter().flat_map(|(number, bits)| {
        let (sign, all) = (1 << (bits - 1), u64::MAX >> (64 - bits));
        let extremes = match number {
            Number::F32 => [
                0.0,
                -0.0,
                f32::NAN,
                -2.5,
                f32::INFINITY,
                2147483648.0,
                4294967040.0,
                -3e9,
            ]
            .map(|it| it.to_bits().into()),
            Number::F64 => [
                0.0,
                -0.0,
                f64::NAN,
                -2.5,
                f64::INFINITY,
                2147483648.0,
                4294967295.5,
                -3e9,
            ]
            .map(f64::to_bits),
            _ => [0, sign, all, sign - 1, 1, sign, sign + 1, all - 1],
        };
        let starts = (0..extremes.len()).step_by((128 / bits as usize).min(3));
        starts.map(move |start| pack(bits, extremes.into_iter().cycle().skip(start)))
    })
}

/// All ones where `vector` has a NaN among its lanes, which are `f32`s or `f64`s.
pub fn nans(vector: Vector, lanes: Number) -> Vector {
    match lanes {
        Number::F32 => vector.not_equal::<f32>(vector),
        _ => vector.not_equal::<f64>(vector),
    }
}

pub fn edges(number: Number) -> Vec<u64> {
    const INTEGERS: [i64; 33] = [
        0,
        1,
        -1,
        2,
        -2,
        3,
        7,
        -7,
        8,
        10,
        31,
        32,
        33,
        63,
        64,
        127,
        128,
        -128,
        255,
        4095,
        4097,
        0x8000,
        0xFFF8,
        0xFFFC,
        0xFFFF,
        0x1_0000,
        0x7FFF_FFFF,
        0x8000_0000,
        -0x8000_0000,
        0xFFFF_FFFF,
        1 << 32,
        i64::MAX,
        i64::MIN,
    ];
    const MAGNITUDES: [f64; 11] = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.5,
        2147483648.0,
        2147483649.0,
        4294967296.0,
        9223372036854775808.0,
        18446744073709551616.0,
        f64::INFINITY,
    ];
    let floats = MAGNITUDES
        .iter()
        .flat_map(|&magnitude| [magnitude, -magnitude]);
    let mut edges: Vec<u64> = match number {
        Number::F32 => {
            let below_limits = [0x4EFF_FFFF, 0x4F7F_FFFF, 0x5EFF_FFFF, 0x5F7F_FFFF];
            let extremes = [1, 0x7F7F_FFFF, 0x7FC0_0000, 0xFFA0_0001];
            floats
                .map(|x| (x as f32).to_bits().into())
                .chain(below_limits)
                .chain(extremes)
                .collect()
        }
        Number::F64 => {
            let below_limits = [
                2147483647.5,
                4294967295.5,
                9223372036854774784.0,
                0.49999999999999994,
            ];
            let extremes = [1, f64::MAX.to_bits(), QUIET_NAN, 0xFFF4_0000_0000_0001];
            floats
                .chain(below_limits)
                .map(f64::to_bits)
                .chain(extremes)
                .collect()
        }
        _ => INTEGERS
            .iter()
            .map(|&integer| number.canonical(integer as u64))
            .collect(),
    };
    edges.sort_unstable();
    edges.dedup();
    edges
}

pub const QUIET_NAN: u64 = 0x7FF8 << 48;

/// Whether a value is a NaN, whose bits engines need not agree on. A table's own type counts if
/// it holds the one that arithmetic makes, since it may be a boxed float.
pub fn is_nan(ty: Type, bits: u64) -> bool {
    match ty {
        Type::F32 => f32::from_bits(bits as u32).is_nan(),
        Type::F64 => f64::from_bits(bits).is_nan(),
        Type::Value(_) => bits << 1 == QUIET_NAN << 1,
        Type::I32 | Type::I64 => false,
    }
}
