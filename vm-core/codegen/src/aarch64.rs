//! AArch64 operand encoding.
//!
//! With an immediate that is known only at run time, `dynasm!` writes code that needs `dynasmrt`
//! in the user's crate, and that panics if the value doesn't fit. So an emitter has it assemble one
//! sample, and puts the real operands in that instruction's fields.

use dynasmrt::aarch64 as immediates;

use crate::assembler::Assembler;
use crate::primitive::Width;
use crate::registers::Reg;

/// The unit in which `adrp` counts, whatever the system's page size.
pub const PAGE_BYTES: usize = 1 << 12;

/// Some adjacent bits of an instruction.
#[derive(Clone, Copy)]
pub struct Field {
    lowest: u32,
    bits: u32,
}

impl Field {
    /// The result, or the register that is loaded, stored or tested.
    pub const D: Self = Self::new(0, 5);
    pub const N: Self = Self::new(5, 5);
    pub const M: Self = Self::new(16, 5);
    /// What a product is added to.
    pub const A: Self = Self::new(10, 5);

    pub const WIDE: Self = Self::new(31, 1);
    pub const DOUBLE: Self = Self::new(22, 1);
    /// The logarithm of the bytes that a load or store moves.
    pub const SIZE: Self = Self::new(30, 2);
    /// The index of a load or store is multiplied by its size.
    pub const SCALED: Self = Self::new(12, 1);

    /// What is added or subtracted, or an offset in units of the access's size.
    pub const IMM12: Self = Self::new(10, 12);
    /// `IMM12` is shifted left by 12.
    pub const UPPER: Self = Self::new(22, 1);
    /// A signed offset in bytes.
    pub const IMM9: Self = Self::new(12, 9);
    pub const IMM16: Self = Self::new(5, 16);
    /// Which quarter of the register `IMM16` is for.
    pub const QUARTER: Self = Self::new(21, 2);
    /// What `bitmask` gives.
    pub const BITMASK: Self = Self::new(10, 13);
    /// What `small_float` gives.
    pub const FLOAT: Self = Self::new(13, 8);
    /// How far `M` is shifted, or the highest bit that a bit-field move takes.
    pub const AMOUNT: Self = Self::new(10, 6);
    /// How far a bit-field move rotates right.
    pub const ROTATION: Self = Self::new(16, 6);

    /// The logarithm of the bytes of a vector's integer lanes.
    pub const LANE: Self = Self::new(22, 2);
    /// An instruction that widens takes the upper half of its vectors.
    pub const UPPER_HALF: Self = Self::new(30, 1);
    /// A lane's index, above a set bit whose position is the logarithm of its bytes.
    pub const ELEMENT: Self = Self::new(16, 5);
    /// A vector's shift, plus or from a multiple of its lanes' bits.
    pub const SHIFT: Self = Self::new(16, 7);
    /// The byte at which `ext` starts.
    pub const START: Self = Self::new(11, 4);

    pub const SELECT_CONDITION: Self = Self::new(12, 4);
    pub const BRANCH_CONDITION: Self = Self::new(0, 4);
    /// The low five bits of the position that `tbz` tests. `WIDE` has the sixth.
    pub const BIT: Self = Self::new(19, 5);
    /// Signed distances in instructions: of `b` and `bl`, of `b.eq` and `cbz`, and of `tbz`.
    pub const IMM26: Self = Self::new(0, 26);
    pub const IMM19: Self = Self::new(5, 19);
    pub const IMM14: Self = Self::new(5, 14);
    /// The low bits of the distance in pages of `adrp`. `IMM19` has the rest.
    const LOW_PAGES: Self = Self::new(29, 2);

    const fn new(lowest: u32, bits: u32) -> Self {
        Self { lowest, bits }
    }

    const fn mask(self) -> u32 {
        ((1 << self.bits) - 1) << self.lowest
    }

    #[inline]
    pub fn holds_signed(self, value: i64) -> bool {
        matches!(value >> (self.bits - 1), 0 | -1)
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub u32);

impl Encoding {
    /// Takes what `dynasm!` writes, at compile time.
    pub const fn extend(&mut self, bytes: &[u8]) {
        *self = Self::first_of(bytes);
    }

    pub const fn first_of(code: &[u8]) -> Self {
        Self(u32::from_le_bytes([code[0], code[1], code[2], code[3]]))
    }

    #[inline]
    pub fn bytes(self) -> [u8; 4] {
        self.0.to_le_bytes()
    }

    /// The same with the low bits of `value` in `field`.
    #[inline]
    pub fn with(self, field: Field, value: impl Into<i64>) -> Self {
        Self(self.0 & !field.mask() | (value.into() as u32) << field.lowest & field.mask())
    }

    #[inline]
    pub fn get(self, field: Field) -> u32 {
        (self.0 & field.mask()) >> field.lowest
    }

    #[inline]
    pub fn on(self, field: Field, reg: Reg) -> Self {
        self.with(field, reg.number())
    }

    /// The same on 64-bit or 32-bit integers.
    #[inline]
    pub fn sized(self, width: Width) -> Self {
        self.with(Field::WIDE, width.is_wide())
    }

    /// The same on `f64` or `f32`.
    #[inline]
    pub fn scalar(self, width: Width) -> Self {
        self.with(Field::DOUBLE, width.is_wide())
    }

    /// `sized`, for a bit-field move or `extr`, which give their size twice.
    #[inline]
    pub fn sized_twice(self, width: Width) -> Self {
        self.sized(width).scalar(width)
    }

    /// This `adrp`, which is at `address`, for the page of `target`.
    pub fn with_page(self, address: usize, target: usize) -> Self {
        let pages = (target / PAGE_BYTES) as i64 - (address / PAGE_BYTES) as i64;
        self.with(Field::LOW_PAGES, pages)
            .with(Field::IMM19, pages >> 2)
    }

    /// The bytes that one step of `IMM12` stands for, in a load, a store or an `add`.
    pub fn offset_unit(self) -> usize {
        const IS_ACCESS: u32 = 1 << 27;
        const IS_VECTOR: u32 = 1 << 26 | 1 << 23;
        if self.0 & IS_ACCESS == 0 {
            1
        } else if self.0 & IS_VECTOR == IS_VECTOR {
            16
        } else {
            1 << self.get(Field::SIZE)
        }
    }
}

/// How `and`, `orr`, `eor` and `tst` carry `bits`, if they can.
#[inline]
pub fn bitmask(width: Width, bits: u64) -> Option<u16> {
    if width.is_wide() {
        immediates::encode_logical_immediate_64bit(bits)
    } else {
        immediates::encode_logical_immediate_32bit(bits as u32)
    }
}

/// How `fmov` carries the float with these bits, if it can.
pub fn small_float(width: Width, bits: u64) -> Option<u8> {
    let single = if width.is_wide() {
        let single = f64::from_bits(bits) as f32;
        (f64::from(single).to_bits() == bits).then_some(single)?
    } else {
        f32::from_bits(bits as u32)
    };
    immediates::encode_floating_point_immediate(single)
}

impl Assembler {
    #[inline]
    pub fn put(&mut self, instruction: Encoding) {
        self.push_u32(instruction.0);
    }

    /// `encoding d, n`.
    #[inline]
    pub fn op(&mut self, encoding: Encoding, d: Reg, n: Reg) {
        self.put(encoding.on(Field::D, d).on(Field::N, n));
    }

    /// `encoding d, n, m`.
    #[inline]
    pub fn op3(&mut self, encoding: Encoding, d: Reg, n: Reg, m: Reg) {
        self.op(encoding.on(Field::M, m), d, n);
    }

    /// Whether `adrp` reaches `address` from anywhere in the code's region.
    pub fn is_near(&self, address: usize) -> bool {
        const REACH: usize = (1 << 32) - PAGE_BYTES;
        let ends = [self.region.start, self.region.end];
        ends.iter().all(|end| end.abs_diff(address) < REACH)
    }
}
