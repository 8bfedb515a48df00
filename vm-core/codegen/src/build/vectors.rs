//! Vectors. Each backend chooses its own instructions for an operation, and builds them here one by one.

use super::Builder;
use crate::ir::{Op, Value};
use crate::primitive::{Lane, Operands, Width};

impl Builder {
    /// The vector whose first byte is the lowest of `bits`.
    pub fn vector_constant(&mut self, bits: u128) -> Value {
        let vectors = &mut self.graph.vectors;
        let number = match bits {
            0 => 0,
            _ => *self.vector_numbers.entry(bits).or_insert_with(|| {
                vectors.push(bits);
                vectors.len() as u32 - 1
            }),
        };
        self.constant(Width::V128, number.into())
    }

    /// The vector with the low bits of `bits` in every lane.
    pub fn repeated(&mut self, lane: Lane, bits: u64) -> Value {
        let mask = u128::MAX >> (128 - lane.bits());
        self.vector_constant((u128::from(bits) & mask) * (u128::MAX / mask))
    }

    /// As `bits`, for a vector.
    pub fn vector_bits(&self, vector: Value) -> Option<u128> {
        Some(self.graph.vectors[self.bits(vector)? as usize])
    }

    /// Appends an instruction that `Backend::vector` knows by this number, on one or two `args`.
    pub fn vector(
        &mut self,
        instruction: u32,
        operands: Operands,
        result: Width,
        args: &[Value],
    ) -> Value {
        self.placeholder(result)
            .unwrap_or_else(|| self.compute(Op::Vector(operands), result, args, instruction))
    }
}
