//! A value of 128 bits. These bodies are what interpreters run, and what machine code is tested against.
//!
//! All of it is inlined, so that handlers can end in tail calls. The compiler makes its own vector code of the loops.

mod lanes;

use core::fmt;

use crate::float::Float;
use crate::spec::Type;
use crate::value::SlotValue;
use lanes::{Arithmetic, Integer, Narrow};
pub use lanes::{FloatLane, IntegerLane, Lane, NarrowLane};

/// Sixteen bytes, which each method sees as lanes of the type that it is given. A table names it with
/// `vector = true` in a `[type.NAME]`.
///
/// Integers wrap. A comparison gives lanes of all ones where it holds, and of zeros elsewhere.
///
/// ```
/// use vm_core::Vector;
///
/// let bytes = Vector::splat::<u8>(200).with_lane::<u8>(3, 1);
/// let sums = bytes.saturating_add::<u8>(bytes);
/// assert_eq!((sums.lane::<u8>(0), sums.lane::<u8>(3)), (255, 2));
/// assert_eq!(sums.equal::<u8>(Vector::splat::<u8>(2)).sign_bits::<u8>(), 0b1000);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Vector([u8; 16]);

/// The vector that has `$lane` in each of its first `$count` lanes, and zeros after those.
macro_rules! lanes {
    ($ty:ty, $count:expr, |$index:ident| $lane:expr) => {{
        let (mut bytes, mut $index) = ([0; 16], 0);
        while $index < $count {
            <$ty>::put($lane, &mut bytes, $index);
            $index += 1;
        }
        Self(bytes)
    }};
    ($ty:ty, |$index:ident| $lane:expr) => {
        lanes!($ty, <$ty>::COUNT, |$index| $lane)
    };
}

/// Methods that compute each lane from the same lane of one vector, or of two.
macro_rules! lane_by_lane {
    ($($(#[$doc:meta])* $name:ident$(<$generic:ident: $bound:ident>)?($ty:ty: $a:ident $(, $b:ident)?) = $lane:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[must_use]
        pub fn $name$(<$generic: $bound>)?(self $(, $b: Self)?) -> Self {
            lanes!($ty, |index| {
                let $a = <$ty>::get(&self.0, index);
                $(let $b = <$ty>::get(&$b.0, index);)?
                $lane
            })
        }
    )*};
}

/// Methods that convert as many lanes as both types have, with `as`, and leave zeros after them.
macro_rules! conversions {
    ($($name:ident $to:ident)*) => {$(
        #[doc = concat!("The first lanes `as ", stringify!($to), "`, as many as both types have, and zeros after those.")]
        #[inline(always)]
        #[must_use]
        pub fn $name<T: Lane>(self) -> Self {
            let count = const { if T::COUNT < $to::COUNT { T::COUNT } else { $to::COUNT } };
            lanes!($to, count, |index| T::get(&self.0, index).$name())
        }
    )*};
}

#[expect(
    clippy::should_implement_trait,
    reason = "an operator can't be given the type of the lanes"
)]
impl Vector {
    /// The vector whose first byte is the lowest of `bits`.
    #[inline(always)]
    pub const fn from_bits(bits: u128) -> Self {
        Self(bits.to_le_bytes())
    }

    /// Undoes [`from_bits`](Self::from_bits).
    #[inline(always)]
    pub const fn to_bits(self) -> u128 {
        u128::from_le_bytes(self.0)
    }

    /// The vector with these two lanes.
    #[inline(always)]
    pub const fn from_halves(low: u64, high: u64) -> Self {
        Self::from_bits((high as u128) << 64 | low as u128)
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn splat<T: Lane>(value: T) -> Self {
        lanes!(T, |index| value)
    }

    /// `value` in the first lane, and zeros in the others.
    #[inline(always)]
    pub fn from_lane<T: Lane>(value: T) -> Self {
        lanes!(T, 1, |index| value)
    }

    /// The lane at `index`, modulo their number.
    #[inline(always)]
    pub fn lane<T: Lane>(self, index: u32) -> T {
        T::get(&self.0, index as usize % T::COUNT)
    }

    /// The same vector with another lane at `index`, modulo their number.
    #[inline(always)]
    #[must_use]
    pub fn with_lane<T: Lane>(self, index: u32, value: T) -> Self {
        // Choosing lane by lane stays in registers, where a store at `index` would stall the load after it.
        let chosen = lanes!(T, |at| T::mask(at as u32 == index % T::COUNT as u32));
        chosen.select(Self::splat(value), self)
    }

    lane_by_lane! {
        /// `self & other`
        and(u64: a, other) = a & other;
        /// `self | other`
        or(u64: a, other) = a | other;
        /// `self ^ other`
        xor(u64: a, other) = a ^ other;
        /// `self & !other`
        and_not(u64: a, other) = a & !other;
        /// `!self`
        invert(u64: a) = !a;

        /// `==`
        equal<T: Lane>(T: a, other) = T::mask(a == other);
        /// `!=`
        not_equal<T: Lane>(T: a, other) = T::mask(a != other);
        /// `<`
        less<T: Lane>(T: a, other) = T::mask(a < other);
        /// `<=`
        less_or_equal<T: Lane>(T: a, other) = T::mask(a <= other);
        /// `>`
        greater<T: Lane>(T: a, other) = T::mask(a > other);
        /// `>=`
        greater_or_equal<T: Lane>(T: a, other) = T::mask(a >= other);

        /// The sums.
        add<T: Lane>(T: a, other) = a.add(other);
        /// The differences.
        sub<T: Lane>(T: a, other) = a.sub(other);
        /// The products.
        mul<T: Lane>(T: a, other) = a.mul(other);
        /// The negations.
        neg<T: Lane>(T: a) = a.neg();
        /// Negates the lanes whose highest bit is set.
        abs<T: Lane>(T: a) = if a.has_sign_bit() { a.neg() } else { a };
        /// The lane of `other` if that is less, and otherwise its own.
        min<T: Lane>(T: a, other) = if other < a { other } else { a };
        /// The lane of `other` if that is greater, and otherwise its own.
        max<T: Lane>(T: a, other) = if other > a { other } else { a };

        /// The quotients.
        div<T: FloatLane>(T: a, other) = a.div(other);
        /// The square roots.
        sqrt<T: FloatLane>(T: a) = Float::sqrt(a);
        /// Rounds up.
        ceil<T: FloatLane>(T: a) = Float::ceil(a);
        /// Rounds down.
        floor<T: FloatLane>(T: a) = Float::floor(a);
        /// Rounds towards zero.
        trunc<T: FloatLane>(T: a) = Float::trunc(a);
        /// Rounds to the nearest integers, with ties to the even one.
        round_ties_even<T: FloatLane>(T: a) = Float::round_ties_even(a);

        /// The sums, or the nearest that fit.
        saturating_add<T: IntegerLane>(T: a, other) = a.saturating_add(other);
        /// The differences, or the nearest that fit.
        saturating_sub<T: IntegerLane>(T: a, other) = a.saturating_sub(other);
        /// The means, rounded up.
        average<T: NarrowLane>(T: a, other) = T::wrap(a.widen().add(other.widen()).add(T::ONE.widen()).shr(1));
        /// The products of `i16`s that stand for fractions of 2^15, rounded to the nearest that fit.
        fractional_mul(i16: a, other) = i16::saturate((a.widen() * other.widen() + (1 << 14)) >> 15);
        /// How many bits each byte has set.
        count_ones(u8: a) = a.count_ones() as u8;
    }

    conversions!(to_f32 f32 to_f64 f64 to_i32 i32 to_u32 u32);

    /// The bits of `yes` where its own are set, and those of `no` elsewhere.
    #[inline(always)]
    #[must_use]
    pub fn select(self, yes: Self, no: Self) -> Self {
        yes.and(self).or(no.and_not(self))
    }

    /// The lesser lanes, with -0 below +0, and a NaN where either has one.
    #[inline(always)]
    #[must_use]
    pub fn minimum<T: FloatLane>(self, other: Self) -> Self {
        let result = self.min::<T>(other).or(other.min::<T>(self));
        self.or_nans::<T>(other, result)
    }

    /// The greater lanes, with +0 above -0, and a NaN where either has one.
    #[inline(always)]
    #[must_use]
    pub fn maximum<T: FloatLane>(self, other: Self) -> Self {
        let result = self.max::<T>(other).and(other.max::<T>(self));
        self.or_nans::<T>(other, result)
    }

    #[inline(always)]
    fn or_nans<T: FloatLane>(self, other: Self, result: Self) -> Self {
        let are_numbers = self.equal::<T>(self).and(other.equal::<T>(other));
        are_numbers.select(result, self.add::<T>(other))
    }

    /// Shifts left by `count`, modulo a lane's bits.
    #[inline(always)]
    #[must_use]
    pub fn shl<T: IntegerLane>(self, count: u32) -> Self {
        lanes!(T, |index| T::get(&self.0, index).shl(count))
    }

    /// Shifts right by `count`, modulo a lane's bits. A signed lane keeps its sign.
    #[inline(always)]
    #[must_use]
    pub fn shr<T: IntegerLane>(self, count: u32) -> Self {
        lanes!(T, |index| T::get(&self.0, index).shr(count))
    }

    /// Whether any bit is set.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.to_bits() != 0
    }

    /// Whether no lane is zero.
    #[inline(always)]
    pub fn all<T: IntegerLane>(self) -> bool {
        !self.equal::<T>(Self::default()).any()
    }

    /// The highest bit of each lane, with that of the first lowest.
    #[inline(always)]
    pub fn sign_bits<T: Lane>(self) -> u32 {
        let (mut bits, mut index) = (0, 0);
        while index < T::COUNT {
            bits |= u32::from(T::get(&self.0, index).has_sign_bit()) << index;
            index += 1;
        }
        bits
    }

    /// Its bytes at the `indices`, and zero for an index of 16 or more.
    #[inline(always)]
    #[must_use]
    pub fn swizzle(self, indices: Self) -> Self {
        let found = lanes!(u8, |at| self.0[usize::from(indices.0[at] % 16)]);
        found.and(indices.less::<u8>(Self::splat::<u8>(16)))
    }

    /// The bytes at the `indices` in it and then `other`, and zero for an index of 32 or more.
    #[inline(always)]
    #[must_use]
    pub fn shuffle(self, other: Self, indices: Self) -> Self {
        let both = [self.0, other.0];
        let found = lanes!(u8, |at| both.as_flattened()
            [usize::from(indices.0[at] % 32)]);
        found.and(indices.less::<u8>(Self::splat::<u8>(32)))
    }

    /// The first half of the lanes, each twice as wide.
    #[inline(always)]
    #[must_use]
    pub fn widen_low<T: NarrowLane>(self) -> Self {
        lanes!(T::Wide, |index| T::get(&self.0, index).widen())
    }

    /// The second half of the lanes, each twice as wide.
    #[inline(always)]
    #[must_use]
    pub fn widen_high<T: NarrowLane>(self) -> Self {
        lanes!(T::Wide, |index| T::get(&self.0, T::COUNT / 2 + index)
            .widen())
    }

    /// The whole products of the first half of the lanes.
    #[inline(always)]
    #[must_use]
    pub fn widening_mul_low<T: NarrowLane>(self, other: Self) -> Self {
        self.widen_low::<T>().mul::<T::Wide>(other.widen_low::<T>())
    }

    /// The whole products of the second half of the lanes.
    #[inline(always)]
    #[must_use]
    pub fn widening_mul_high<T: NarrowLane>(self, other: Self) -> Self {
        self.widen_high::<T>()
            .mul::<T::Wide>(other.widen_high::<T>())
    }

    /// Its signed lanes that are twice as wide as a `T`, and then those of `other`, each as the nearest `T`.
    #[inline(always)]
    #[must_use]
    pub fn narrow<T: NarrowLane>(self, other: Self) -> Self {
        let (both, half) = ([self.0, other.0], T::COUNT / 2);
        lanes!(T, |index| T::saturate(Arithmetic::get(
            &both[index / half],
            index % half
        )))
    }

    /// The sum of each two neighbours, in a lane twice as wide.
    #[inline(always)]
    #[must_use]
    pub fn pairwise_add<T: NarrowLane>(self) -> Self {
        let [even, odd] = self.neighbours::<T>();
        even.add::<T::Wide>(odd)
    }

    /// For each two neighbouring `i16`s, the sum of their products with those of `other`, as an `i32`.
    #[inline(always)]
    #[must_use]
    pub fn dot(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.neighbours::<i16>(), other.neighbours::<i16>());
        a.mul::<i32>(c).add::<i32>(b.mul::<i32>(d))
    }

    /// For each two neighbouring `i8`s, the sum of their products with `u8`s of `other`, as the nearest `i16`.
    #[inline(always)]
    #[must_use]
    pub fn mixed_dot(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.neighbours::<i8>(), other.neighbours::<u8>());
        a.mul::<i16>(c).saturating_add::<i16>(b.mul::<i16>(d))
    }

    /// The lanes at even indices and those at odd ones, each twice as wide.
    #[inline(always)]
    fn neighbours<T: NarrowLane>(self) -> [Self; 2] {
        let bits = 8 * size_of::<T>() as u32;
        [
            self.shl::<T::Wide>(bits).shr::<T::Wide>(bits),
            self.shr::<T::Wide>(bits),
        ]
    }
}

impl fmt::Debug for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#034x}", self.to_bits())
    }
}

// SAFETY: any bits make a vector.
unsafe impl SlotValue for Vector {
    const SLOTS: usize = 2;
    const BUILT_IN: Option<Type> = None;

    /// The two slots have its bytes in order.
    #[inline(always)]
    fn into_slots(self) -> [u64; 2] {
        let halves = self.0.as_chunks().0;
        [u64::from_ne_bytes(halves[0]), u64::from_ne_bytes(halves[1])]
    }

    #[inline(always)]
    unsafe fn from_slots([first, second]: [u64; 2]) -> Self {
        Self::from_halves(u64::from_le(first), u64::from_le(second))
    }

    #[inline(always)]
    unsafe fn clone_from_slots(slots: [u64; 2]) -> Self {
        // SAFETY: any bits will do.
        unsafe { Self::from_slots(slots) }
    }
}
