//! The methods of `vm_core::Vector` that are lowered. Each is the function of its name in `select/vectors.rs`.

use super::ty::Ty;

pub struct Method {
    pub name: &'static str,
    /// The types of lane that it is lowered for. It takes none if there are none.
    lanes: &'static str,
    /// With `self`, if it has that.
    pub params: &'static [Operand],
    pub result: Operand,
    /// Whether it can make a NaN, if its lanes are floats.
    computes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Vector,
    Lane,
    Bool,
    U32,
    U64,
}

use Operand::{Bool, Lane, U32, U64, Vector};

const ALL: &str = "i8 u8 i16 u16 i32 u32 i64 u64 f32 f64";
const INTEGERS: &str = "i8 u8 i16 u16 i32 u32 i64 u64";
const NARROW: &str = "i8 u8 i16 u16 i32 u32";
const SHORT: &str = "i8 u8 i16 u16";
const FLOATS: &str = "f32 f64";
const ORDERED: &str = "i8 u8 i16 u16 i32 u32 i64 f32 f64";

const fn method(
    name: &'static str,
    lanes: &'static str,
    params: &'static [Operand],
    result: Operand,
) -> Method {
    Method {
        name,
        lanes,
        params,
        result,
        computes: false,
    }
}

const fn unary(name: &'static str, lanes: &'static str) -> Method {
    method(name, lanes, &[Vector], Vector)
}

const fn binary(name: &'static str, lanes: &'static str) -> Method {
    method(name, lanes, &[Vector, Vector], Vector)
}

const METHODS: &[Method] = &[
    method("from_halves", "", &[U64, U64], Vector),
    method("splat", ALL, &[Lane], Vector),
    method("from_lane", "i32 u32 i64 u64", &[Lane], Vector),
    method("lane", ALL, &[Vector, U32], Lane),
    method("with_lane", ALL, &[Vector, U32, Lane], Vector),
    binary("and", ""),
    binary("or", ""),
    binary("xor", ""),
    binary("and_not", ""),
    unary("invert", ""),
    method("select", "", &[Vector; 3], Vector),
    method("any", "", &[Vector], Bool),
    method("all", INTEGERS, &[Vector], Bool),
    method("sign_bits", ALL, &[Vector], U32),
    binary("swizzle", ""),
    method("shuffle", "", &[Vector; 3], Vector),
    binary("equal", ALL),
    binary("not_equal", ALL),
    binary("less", ORDERED),
    binary("less_or_equal", ORDERED),
    binary("greater", ORDERED),
    binary("greater_or_equal", ORDERED),
    binary("add", ALL).computing(),
    binary("sub", ALL).computing(),
    binary("mul", "i16 u16 i32 u32 i64 u64 f32 f64").computing(),
    binary("div", FLOATS).computing(),
    unary("neg", ALL),
    unary("abs", "i8 i16 i32 i64 f32 f64"),
    unary("sqrt", FLOATS).computing(),
    unary("ceil", FLOATS).computing(),
    unary("floor", FLOATS).computing(),
    unary("trunc", FLOATS).computing(),
    unary("round_ties_even", FLOATS).computing(),
    binary("min", "i8 u8 i16 u16 i32 u32 f32 f64"),
    binary("max", "i8 u8 i16 u16 i32 u32 f32 f64"),
    binary("minimum", FLOATS).computing(),
    binary("maximum", FLOATS).computing(),
    binary("saturating_add", SHORT),
    binary("saturating_sub", SHORT),
    binary("average", "u8 u16"),
    binary("fractional_mul", ""),
    unary("count_ones", ""),
    method("shl", INTEGERS, &[Vector, U32], Vector),
    method("shr", INTEGERS, &[Vector, U32], Vector),
    unary("widen_low", NARROW),
    unary("widen_high", NARROW),
    binary("widening_mul_low", NARROW),
    binary("widening_mul_high", NARROW),
    binary("narrow", SHORT),
    unary("pairwise_add", SHORT),
    binary("dot", ""),
    binary("mixed_dot", ""),
    unary("to_f32", "i32 u32 f64").computing(),
    unary("to_f64", "i32 u32 f32").computing(),
    unary("to_i32", FLOATS),
    unary("to_u32", FLOATS),
];

impl Method {
    pub fn find(name: &str, lane: Option<&Ty>) -> Option<&'static Self> {
        let lane = lane.map(Ty::to_string).unwrap_or_default();
        let fits = |it: &&Self| it.name == name && it.lanes.split(' ').any(|known| known == lane);
        METHODS.iter().find(fits)
    }

    const fn computing(self) -> Self {
        Self {
            computes: true,
            ..self
        }
    }

    /// The type of the lanes in which it can give a NaN of its own choice.
    pub fn nan_lanes(&self, lane: Option<&Ty>) -> Option<Ty> {
        let lane = lane.filter(|lane| self.computes && lane.is_float())?;
        let converted = self.name.strip_prefix("to_").and_then(Ty::primitive);
        Some(converted.unwrap_or(lane.clone()))
    }
}
