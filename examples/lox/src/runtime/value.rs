//! NaN-boxed values.
//!
//! ```text
//! 0000 .. fff8  a number: arithmetic makes no NaN above fff8_0000_0000_0000
//! fff9 .. fffe  an object: 16 bits for its kind, 48 for its address
//! ffff          a native function, counted up from 0, or a singleton, counted down from the top
//! ```
//!
//! Being a number and being falsy are one unsigned comparison each.

use std::ptr;

use vm_core::Word;

use super::object::Object;

pub const STRING: u64 = 0xfff9;
pub const INSTANCE: u64 = 0xfffa;
pub const CLOSURE: u64 = 0xfffb;
pub const CLASS: u64 = 0xfffc;
pub const BOUND_METHOD: u64 = 0xfffd;
pub const UPVALUE: u64 = 0xfffe;
const NATIVE: u64 = 0xffff;

const TAG_SHIFT: u32 = 48;
pub const ADDRESS_MASK: u64 = (1 << TAG_SHIFT) - 1;
pub const FIRST_BOXED: u64 = STRING << TAG_SHIFT;

/// A Lox value. `==` compares bits, which is identity and not Lox's equality.
///
/// An object's value is valid while the collector can reach it. The runtime holds no other across
/// a collection, and that is what its `unsafe` blocks mean by "live".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64);

impl Value {
    pub const NIL: Self = Self(u64::MAX);
    pub const FALSE: Self = Self(u64::MAX - 1);
    pub const TRUE: Self = Self(u64::MAX - 2);
    /// The lack of a value, which no Lox expression gives.
    pub const ABSENT: Self = Self(u64::MAX - 3);

    /// `number` must come from arithmetic or a literal, and not be a NaN with a payload.
    pub const fn number(number: f64) -> Self {
        Self(number.to_bits())
    }

    pub fn object<T: Object>(object: *mut T) -> Self {
        Self(T::TAG << TAG_SHIFT | object.expose_provenance() as u64)
    }

    pub fn native(index: u16) -> Self {
        Self(NATIVE << TAG_SHIFT | u64::from(index))
    }

    pub fn tag(self) -> u64 {
        self.0 >> TAG_SHIFT
    }

    pub fn as_number(self) -> Option<f64> {
        (self.0 < FIRST_BOXED).then(|| f64::from_bits(self.0))
    }

    pub fn as_native(self) -> Option<u16> {
        (self.0 ^ NATIVE << TAG_SHIFT).try_into().ok()
    }

    pub fn is_object(self) -> bool {
        (STRING..NATIVE).contains(&self.tag())
    }

    pub fn as_object<T: Object>(self) -> Option<*mut T> {
        (self.tag() == T::TAG).then(|| self.address())
    }

    /// The address of an object whose kind is known.
    pub fn address<T>(self) -> *mut T {
        ptr::with_exposed_provenance_mut((self.0 & ADDRESS_MASK) as usize)
    }
}

impl Word for Value {
    #[inline(always)]
    fn to_bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}
