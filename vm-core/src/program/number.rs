//! Numbers as the bits of a slot or an immediate.

use crate::spec::{Number, Type};

impl Number {
    /// `bits` cut down to this type, as its `Word` implementation stores it.
    #[inline]
    pub(crate) fn canonical(self, bits: u64) -> u64 {
        let low = match self {
            Self::I64 | Self::U64 | Self::F64 => return bits,
            Self::I32 | Self::U32 | Self::F32 => bits as u32,
            Self::I16 => bits as i16 as u32,
            Self::U16 => bits as u16 as u32,
            Self::I8 => bits as i8 as u32,
            Self::U8 => bits as u8 as u32,
        };
        low.into()
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::I8 => "i8",
            Self::U8 => "u8",
            Self::I16 => "i16",
            Self::U16 => "u16",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::I64 => "i64",
            Self::U64 => "u64",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

impl Type {
    /// `bits` without the upper half that a 32-bit value's slot may hold.
    #[inline(always)]
    pub(crate) fn canonical(self, bits: u64) -> u64 {
        if matches!(self, Self::I32 | Self::F32) {
            bits as u32 as u64
        } else {
            bits
        }
    }

    /// The number that fills a slot of this type, unless it is a table's own.
    pub(crate) fn number(self) -> Option<Number> {
        match self {
            Self::I32 => Some(Number::I32),
            Self::I64 => Some(Number::I64),
            Self::F32 => Some(Number::F32),
            Self::F64 => Some(Number::F64),
            Self::Value(_) => None,
        }
    }
}
