//! Operators on memories. Those on a first memory with 32-bit addresses have a row each, and any other is made of
//! the rows that end in `_in`.

use vm_core::{Machine, Type};
use wasmparser::{MemArg, MemArgTarget, Operator};

use super::conversions::Conversion;
use super::translator::Translator;
use crate::machine::{Op, Wasm};

const EXTEND: Conversion = Some(Op::I64ExtendI32U);
const EXTEND_SIGN: Conversion = Some(Op::I64ExtendI32S);
const WRAP: Conversion = Some(Op::I32WrapI64);

#[inline]
fn memory_of(at: MemArg) -> u32 {
    match at.target {
        MemArgTarget::Memory(memory) => memory,
        MemArgTarget::Array(_) => unreachable!("the validator refuses loads from arrays"),
    }
}

/// The row that names its memory for a load, and what is done to its result.
fn general_load(op: Op) -> Option<(Op, Conversion)> {
    Some(match op {
        Op::I32Load => (Op::I32LoadIn, None),
        Op::I64Load => (Op::I64LoadIn, None),
        Op::F32Load => (Op::F32LoadIn, None),
        Op::F64Load => (Op::F64LoadIn, None),
        Op::V128Load => (Op::V128LoadIn, None),
        Op::I32Load8S => (Op::I32Load8SIn, None),
        Op::I32Load8U => (Op::I32Load8UIn, None),
        Op::I32Load16S => (Op::I32Load16SIn, None),
        Op::I32Load16U => (Op::I32Load16UIn, None),
        Op::I64Load8S => (Op::I32Load8SIn, EXTEND_SIGN),
        Op::I64Load8U => (Op::I32Load8UIn, EXTEND),
        Op::I64Load16S => (Op::I32Load16SIn, EXTEND_SIGN),
        Op::I64Load16U => (Op::I32Load16UIn, EXTEND),
        Op::I64Load32S => (Op::I32LoadIn, EXTEND_SIGN),
        Op::I64Load32U => (Op::I32LoadIn, EXTEND),
        Op::V128Load8Splat => (Op::I32Load8UIn, Some(Op::I8x16Splat)),
        Op::V128Load16Splat => (Op::I32Load16UIn, Some(Op::I16x8Splat)),
        Op::V128Load32Splat | Op::V128Load32Zero => (Op::F32LoadIn, Some(Op::F32x4Splat)),
        Op::V128Load64Splat | Op::V128Load64Zero => (Op::F64LoadIn, Some(Op::F64x2Splat)),
        _ => return None,
    })
}

/// The same for a store, and what is done to its value.
fn general_store(op: Op) -> (Op, Conversion) {
    match op {
        Op::I32Store => (Op::I32StoreIn, None),
        Op::I64Store => (Op::I64StoreIn, None),
        Op::F32Store => (Op::F32StoreIn, None),
        Op::F64Store => (Op::F64StoreIn, None),
        Op::V128Store => (Op::V128StoreIn, None),
        Op::I32Store8 => (Op::I32Store8In, None),
        Op::I32Store16 => (Op::I32Store16In, None),
        Op::I64Store8 => (Op::I32Store8In, WRAP),
        Op::I64Store16 => (Op::I32Store16In, WRAP),
        Op::I64Store32 => (Op::I32StoreIn, WRAP),
        _ => unreachable!("{op:?} is no store"),
    }
}

/// The row of an atomic operator, and whether its values are `i64`s of which the row takes the low half.
fn atomic_row(operator: &Operator<'_>) -> (Op, bool) {
    macro_rules! by_width {
        ($([$row8:ident $row16:ident $row32:ident $row64:ident]
            $int8:ident $int16:ident $int:ident $long8:ident $long16:ident $long32:ident $long:ident)*) => {
            match operator {
                $(
                    Operator::$int8 { .. } => (Op::$row8, false),
                    Operator::$int16 { .. } => (Op::$row16, false),
                    Operator::$int { .. } => (Op::$row32, false),
                    Operator::$long8 { .. } => (Op::$row8, true),
                    Operator::$long16 { .. } => (Op::$row16, true),
                    Operator::$long32 { .. } => (Op::$row32, true),
                    Operator::$long { .. } => (Op::$row64, false),
                )*
                Operator::MemoryAtomicWait32 { .. } => (Op::AtomicWait32In, false),
                Operator::MemoryAtomicWait64 { .. } => (Op::AtomicWait64In, false),
                Operator::MemoryAtomicNotify { .. } => (Op::AtomicNotifyIn, false),
                _ => unreachable!("{operator:?} is not atomic"),
            }
        };
    }
    by_width! {
        [AtomicLoad8In AtomicLoad16In AtomicLoad32In AtomicLoad64In]
        I32AtomicLoad8U I32AtomicLoad16U I32AtomicLoad I64AtomicLoad8U I64AtomicLoad16U I64AtomicLoad32U I64AtomicLoad
        [AtomicStore8In AtomicStore16In AtomicStore32In AtomicStore64In]
        I32AtomicStore8 I32AtomicStore16 I32AtomicStore I64AtomicStore8 I64AtomicStore16 I64AtomicStore32 I64AtomicStore
        [AtomicAdd8In AtomicAdd16In AtomicAdd32In AtomicAdd64In]
        I32AtomicRmw8AddU I32AtomicRmw16AddU I32AtomicRmwAdd
        I64AtomicRmw8AddU I64AtomicRmw16AddU I64AtomicRmw32AddU I64AtomicRmwAdd
        [AtomicSub8In AtomicSub16In AtomicSub32In AtomicSub64In]
        I32AtomicRmw8SubU I32AtomicRmw16SubU I32AtomicRmwSub
        I64AtomicRmw8SubU I64AtomicRmw16SubU I64AtomicRmw32SubU I64AtomicRmwSub
        [AtomicAnd8In AtomicAnd16In AtomicAnd32In AtomicAnd64In]
        I32AtomicRmw8AndU I32AtomicRmw16AndU I32AtomicRmwAnd
        I64AtomicRmw8AndU I64AtomicRmw16AndU I64AtomicRmw32AndU I64AtomicRmwAnd
        [AtomicOr8In AtomicOr16In AtomicOr32In AtomicOr64In]
        I32AtomicRmw8OrU I32AtomicRmw16OrU I32AtomicRmwOr
        I64AtomicRmw8OrU I64AtomicRmw16OrU I64AtomicRmw32OrU I64AtomicRmwOr
        [AtomicXor8In AtomicXor16In AtomicXor32In AtomicXor64In]
        I32AtomicRmw8XorU I32AtomicRmw16XorU I32AtomicRmwXor
        I64AtomicRmw8XorU I64AtomicRmw16XorU I64AtomicRmw32XorU I64AtomicRmwXor
        [AtomicXchg8In AtomicXchg16In AtomicXchg32In AtomicXchg64In]
        I32AtomicRmw8XchgU I32AtomicRmw16XchgU I32AtomicRmwXchg
        I64AtomicRmw8XchgU I64AtomicRmw16XchgU I64AtomicRmw32XchgU I64AtomicRmwXchg
        [AtomicCmpxchg8In AtomicCmpxchg16In AtomicCmpxchg32In AtomicCmpxchg64In]
        I32AtomicRmw8CmpxchgU I32AtomicRmw16CmpxchgU I32AtomicRmwCmpxchg
        I64AtomicRmw8CmpxchgU I64AtomicRmw16CmpxchgU I64AtomicRmw32CmpxchgU I64AtomicRmwCmpxchg
    }
}

impl Translator<'_> {
    #[inline]
    fn is_first(&self, memory: u32) -> bool {
        memory == 0 && self.has_32_bit_memory
    }

    /// From an address or a size in this memory to 64 bits.
    fn widening(&self, memory: u32) -> Conversion {
        EXTEND.filter(|_| !self.module.memories[memory as usize].is_64())
    }

    /// A load or a store.
    #[inline]
    pub fn access(&mut self, op: Op, at: MemArg) {
        match self.is_first(memory_of(at)) {
            true => self.emit(op, &[at.offset]),
            false => self.access_in(op, at),
        }
    }

    fn access_in(&mut self, op: Op, at: MemArg) {
        let (immediates, address) = (
            [memory_of(at).into(), at.offset],
            self.widening(memory_of(at)),
        );
        let Some((load, result)) = general_load(op) else {
            let (store, value) = general_store(op);
            return self.emit_converting(store, &immediates, &[address, value]);
        };
        self.emit_converting(load, &immediates, &[address]);
        self.convert(result);
        let first_lane = match op {
            Op::V128Load32Zero => u32::MAX.into(),
            Op::V128Load64Zero => u64::MAX,
            _ => return,
        };
        self.emit(Op::V128Const, &[first_lane, 0]);
        self.emit(Op::V128And, &[]);
    }

    pub fn load_extending(&mut self, extend: Op, at: MemArg) {
        self.access(Op::V128Load64Zero, at);
        self.emit(extend, &[]);
    }

    /// `op` does what `load` and then `replace` do.
    pub fn load_lane(&mut self, [op, load, replace]: [Op; 3], at: MemArg, lane: u8) {
        if self.is_first(memory_of(at)) {
            return self.emit(op, &[at.offset, lane.into()]);
        }
        let vector = self.set_aside(Wasm::V128, 0);
        self.access_in(load, at);
        let value = self.set_aside(
            if load == Op::I64Load {
                Type::I64
            } else {
                Type::I32
            },
            0,
        );
        self.take_back(vector);
        self.take_back(value);
        self.emit(replace, &[lane.into()]);
    }

    /// `op` does what `extract` and then `store` do.
    pub fn store_lane(&mut self, [op, extract, store]: [Op; 3], at: MemArg, lane: u8) {
        if self.is_first(memory_of(at)) {
            return self.emit(op, &[at.offset, lane.into()]);
        }
        self.emit(extract, &[lane.into()]);
        self.access_in(store, at);
    }

    pub fn atomic(&mut self, operator: &Operator<'_>, at: MemArg) {
        let (op, is_halved) = atomic_row(operator);
        let (spec, value) = (&Wasm::SPEC.ops[op as usize], WRAP.filter(|_| is_halved));
        let conversions = &[self.widening(memory_of(at)), value, value][..spec.inputs.len()];
        self.emit_converting(op, &[memory_of(at).into(), at.offset], conversions);
        self.convert(EXTEND.filter(|_| is_halved && !spec.outputs.is_empty()));
    }

    pub fn memory_size(&mut self, memory: u32) {
        let is_shared = self.module.memories[memory as usize].is_shared;
        if self.is_first(memory) && !is_shared {
            return self.emit(Op::MemorySize, &[]);
        }
        self.emit(Op::MemorySizeIn, &[memory.into()]);
        self.convert(self.widening(memory).and(WRAP));
        if is_shared {
            // Every access must now reach as far as this has said.
            self.emit(Op::AtomicFence, &[]);
        }
    }

    pub fn memory_grow(&mut self, memory: u32) {
        if self.is_first(memory) {
            return self.emit(Op::MemoryGrow, &[]);
        }
        self.emit_converting(Op::MemoryGrowIn, &[memory.into()], &[self.widening(memory)]);
        self.convert(self.widening(memory).and(WRAP));
    }

    pub fn memory_copy(&mut self, target: u32, source: u32) {
        if self.is_first(target) && self.is_first(source) {
            return self.emit(Op::MemoryCopy, &[]);
        }
        let (to, from) = (self.widening(target), self.widening(source));
        self.emit_converting(
            Op::MemoryCopyIn,
            &[target.into(), source.into()],
            &[to, from, to.or(from)],
        );
    }

    pub fn memory_fill(&mut self, memory: u32) {
        if self.is_first(memory) {
            return self.emit(Op::MemoryFill, &[]);
        }
        let address = self.widening(memory);
        self.emit_converting(
            Op::MemoryFillIn,
            &[memory.into()],
            &[address, None, address],
        );
    }

    pub fn memory_init(&mut self, memory: u32, segment: u32) {
        if self.is_first(memory) {
            return self.emit(Op::MemoryInit, &[segment.into()]);
        }
        let conversions = [self.widening(memory), None, None];
        self.emit_converting(
            Op::MemoryInitIn,
            &[memory.into(), segment.into()],
            &conversions,
        );
    }
}
