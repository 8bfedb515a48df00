//! xoshiro256**, seeded as the reference does, so that a seed gives the same numbers.

use std::hash::{BuildHasher, RandomState};

pub struct Generator([u64; 4]);

pub fn any_seed() -> [i64; 2] {
    [0, 1].map(|word| RandomState::new().hash_one(word) as i64)
}

impl Generator {
    pub fn new([first, second]: [i64; 2]) -> Self {
        let mut generator = Self([first as u64, 0xff, second as u64, 0]);
        (0..16).for_each(|_| _ = generator.bits());
        generator
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        self.0 = [
            a ^ b ^ d,
            a ^ b ^ c,
            a ^ c ^ (b << 17),
            (b ^ d).rotate_left(45),
        ];
        b.wrapping_mul(5).rotate_left(7).wrapping_mul(9)
    }

    /// Both ends are included, and in order.
    #[inline]
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        let span = high.abs_diff(low);
        let mask = u64::MAX.unbounded_shr(span.leading_zeros());
        loop {
            let offset = self.bits() & mask;
            if offset <= span {
                return low.wrapping_add_unsigned(offset);
            }
        }
    }

    /// From 0, and below 1.
    #[inline]
    pub fn float(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}
