//! The keys of a metatable that mean something.

use crate::number::Operator;

macro_rules! events {
    ($($name:ident $key:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Event { $($name),* }

        impl Event {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub const fn key(self) -> &'static str {
                match self { $(Self::$name => $key),* }
            }
        }

        /// Each as a number, for the table.
        #[allow(non_upper_case_globals, dead_code)]
        pub mod events { $(pub const $name: u8 = super::Event::$name as u8;)* }
    };
}

events! {
    Add "__add" Sub "__sub" Mul "__mul" Div "__div" Mod "__mod" Pow "__pow" IDiv "__idiv"
    BAnd "__band" BOr "__bor" BXor "__bxor" Shl "__shl" Shr "__shr" Unm "__unm" BNot "__bnot"
    Eq "__eq" Lt "__lt" Le "__le" Len "__len" Concat "__concat" Index "__index" NewIndex "__newindex"
    Call "__call" Close "__close" Gc "__gc" Mode "__mode" Name "__name" Metatable "__metatable"
    Pairs "__pairs" ToString "__tostring"
}

/// In the order of their events.
const OPERATORS: [Operator; 14] = {
    use Operator::*;
    [
        Add, Sub, Mul, Div, Mod, Pow, IDiv, BAnd, BOr, BXor, Shl, Shr, Unm, BNot,
    ]
};

impl Event {
    /// Its bit in a shape's `events`.
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    pub fn of_key(key: &[u8]) -> Option<Self> {
        key.strip_prefix(b"__")?;
        Self::ALL
            .iter()
            .copied()
            .find(|event| event.key().as_bytes() == key)
    }

    pub fn of_operator(operator: Operator) -> Self {
        Self::ALL[operator as usize]
    }

    pub fn operator(self) -> Option<Operator> {
        OPERATORS.get(self as usize).copied()
    }

    /// Its key without the underscores.
    pub fn name(self) -> &'static str {
        &self.key()[2..]
    }
}
