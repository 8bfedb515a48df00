//! A short way to validate a body that deals only in numbers, as nearly all compiled C, Rust and Go does.
//! It only ever accepts: whatever it doubts is left to wasmparser, which takes three times as long.

use crate::types::{FuncType, GlobalType, MemoryType, TableType, ValueType};

/// wasmparser's limit on a function's parameters and locals.
const MOST_LOCALS: usize = 50_000;

/// A list of up to 20 number types in one word, with the last in the lowest bits.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Types(u64);

const BITS: u32 = 3;
const NONE: Types = Types(0);
const I32: Types = Types(1);
const I64: Types = Types(2);
const F32: Types = Types(3);
const F64: Types = Types(4);

impl Types {
    fn of(ty: ValueType) -> Option<Self> {
        match ty {
            ValueType::I32 => Some(I32),
            ValueType::I64 => Some(I64),
            ValueType::F32 => Some(F32),
            ValueType::F64 => Some(F64),
            _ => None,
        }
    }

    fn of_all(types: &[ValueType]) -> Option<Self> {
        (types.iter()).try_fold(NONE, |all, &ty| all.push_one(Self::of(ty)?))
    }

    fn encoded_as(byte: u8) -> Option<Self> {
        matches!(byte, 0x7c..=0x7f).then(|| Self(u64::from(0x80 - byte)))
    }

    const fn then(self, one: Self) -> Self {
        Self(self.0 << BITS | one.0)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        (u64::BITS - self.0.leading_zeros()).next_multiple_of(BITS)
    }

    #[inline(always)]
    fn push_one(self, one: Self) -> Option<Self> {
        (self.0 >> (19 * BITS) == 0).then(|| self.then(one))
    }

    #[inline(always)]
    fn pop_one(self, one: Self) -> Option<Self> {
        (self.top() == one).then_some(Self(self.0 >> BITS))
    }

    #[inline(always)]
    fn top(self) -> Self {
        Self(self.0 % (1 << BITS))
    }

    #[inline(always)]
    fn push(self, more: Self) -> Option<Self> {
        (self.0 >> (20 * BITS - more.bits()) == 0).then(|| Self(self.0 << more.bits() | more.0))
    }

    #[inline(always)]
    fn pop(self, top: Self) -> Option<Self> {
        let rest = self.0 >> top.bits();
        (rest << top.bits() | top.0 == self.0).then_some(Self(rest))
    }

    #[inline(always)]
    fn apply(self, effect: Effect) -> Option<Self> {
        self.pop(effect.inputs)?.push(effect.outputs)
    }
}

#[derive(Clone, Copy)]
struct Effect {
    inputs: Types,
    outputs: Types,
}

const fn effect(inputs: Types, outputs: Types) -> Effect {
    Effect { inputs, outputs }
}

/// Of an operator that computes, by its opcode: its inputs, how many bits they have, and its output.
const COMPUTING: [(u8, u8, u8); 256] = {
    let mut table = [(0, 0, 0); 256];
    let mut opcode = 0x45;
    while opcode <= 0xc4 {
        let (input, count, output) = match opcode {
            0x45 | 0x67..=0x69 | 0xc0 | 0xc1 => (I32, 1, I32),
            0x46..=0x4f | 0x6a..=0x78 => (I32, 2, I32),
            0x50 | 0xa7 => (I64, 1, I32),
            0x51..=0x5a => (I64, 2, I32),
            0x5b..=0x60 => (F32, 2, I32),
            0x61..=0x66 => (F64, 2, I32),
            0x79..=0x7b | 0xc2..=0xc4 => (I64, 1, I64),
            0x7c..=0x8a => (I64, 2, I64),
            0x8b..=0x91 => (F32, 1, F32),
            0x92..=0x98 => (F32, 2, F32),
            0x99..=0x9f => (F64, 1, F64),
            0xa0..=0xa6 => (F64, 2, F64),
            0xa8 | 0xa9 | 0xbc => (F32, 1, I32),
            0xaa | 0xab => (F64, 1, I32),
            0xac | 0xad => (I32, 1, I64),
            0xae | 0xaf => (F32, 1, I64),
            0xb0 | 0xb1 | 0xbd => (F64, 1, I64),
            0xb2 | 0xb3 | 0xbe => (I32, 1, F32),
            0xb4 | 0xb5 => (I64, 1, F32),
            0xb6 => (F64, 1, F32),
            0xb7 | 0xb8 => (I32, 1, F64),
            0xb9 | 0xba | 0xbf => (I64, 1, F64),
            _ => (F32, 1, F64),
        };
        let inputs = if count == 2 { input.then(input) } else { input };
        table[opcode] = (inputs.0 as u8, count * BITS as u8, output.0 as u8);
        opcode += 1;
    }
    table
};

/// The value and the greatest alignment of each load and store, from opcode 0x28 on.
#[rustfmt::skip]
const ACCESSES: [(Types, u8); 23] = [
    (I32, 2), (I64, 3), (F32, 2), (F64, 3),
    (I32, 0), (I32, 0), (I32, 1), (I32, 1), (I64, 0), (I64, 0), (I64, 1), (I64, 1), (I64, 2), (I64, 2),
    (I32, 2), (I64, 3), (F32, 2), (F64, 3),
    (I32, 0), (I32, 1), (I64, 0), (I64, 1), (I64, 2),
];

/// What bodies can name in a module whose types are all those of plain functions.
pub struct Module<'a> {
    types: &'a [FuncType],
    effects: Vec<Option<Effect>>,
    functions: &'a [u32],
    globals: &'a [GlobalType],
    tables: &'a [TableType],
    has_32_bit_memory: bool,
}

#[derive(Clone, Copy)]
struct Block {
    /// The operands of the block around it.
    outer: Types,
    /// What a branch to it takes.
    label: Types,
    effect: Effect,
    awaits_else: bool,
    outer_is_dead: bool,
}

/// What one body leaves to the next.
#[derive(Default)]
pub struct Allocations {
    locals: Vec<Types>,
    blocks: Vec<Block>,
}

struct Bytes<'a>(&'a [u8]);

impl Bytes<'_> {
    #[inline(always)]
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline(always)]
    fn index(&mut self) -> Option<usize> {
        let mut value = 0;
        for shift in [0, 7, 14, 21] {
            let byte = self.byte()?;
            value |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        let last = self.byte().filter(|&byte| byte < 0x10)?;
        Some(value | usize::from(last) << 28)
    }

    /// Skips a signed number, whose longest form has `full` bytes and then one in which `sign` are all the sign.
    #[inline(always)]
    fn signed(&mut self, full: usize, sign: u8) -> Option<()> {
        for _ in 0..full {
            if self.byte()? < 0x80 {
                return Some(());
            }
        }
        let rest = self.byte()? & (0x80 | sign);
        (rest == 0 || rest == sign).then_some(())
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.byte()? == byte).then_some(())
    }
}

impl<'a> Module<'a> {
    pub fn new(
        types: &'a [FuncType],
        functions: &'a [u32],
        globals: &'a [GlobalType],
        tables: &'a [TableType],
        memories: &[MemoryType],
    ) -> Self {
        let effect_of = |ty: &FuncType| {
            Some(effect(
                Types::of_all(ty.params())?,
                Types::of_all(ty.results())?,
            ))
        };
        Self {
            types,
            effects: types.iter().map(effect_of).collect(),
            functions,
            globals,
            tables,
            has_32_bit_memory: memories.first().is_some_and(|memory| !memory.is_64()),
        }
    }

    /// The number of parameters and locals, if this is surely a valid body for a function of type `ty`.
    pub fn accept(&self, body: &[u8], ty: u32, allocations: &mut Allocations) -> Option<u64> {
        let (Allocations { locals, blocks }, mut bytes) = (allocations, Bytes(body));
        let results = self.effects[ty as usize]?.outputs;
        let params = self.types[ty as usize].params();
        locals.clear();
        locals.extend(params.iter().filter_map(|&ty| Types::of(ty)));
        for _ in 0..bytes.index()? {
            let count = bytes.index()?.checked_add(locals.len());
            let count = count.filter(|&count| count <= MOST_LOCALS)?;
            locals.resize(count, Types::encoded_as(bytes.byte()?)?);
        }
        blocks.clear();
        blocks.push(Block {
            outer: NONE,
            label: results,
            effect: effect(NONE, results),
            awaits_else: false,
            outer_is_dead: false,
        });
        self.accept_operators(bytes, locals, blocks)?;
        Some(locals.len() as u64)
    }

    /// Dead code may take operands that aren't there. Here it can't, but for the results of a block that has none at all.
    fn accept_operators(
        &self,
        mut bytes: Bytes<'_>,
        locals: &[Types],
        blocks: &mut Vec<Block>,
    ) -> Option<()> {
        let label = |blocks: &[Block], depth| Some(blocks.iter().nth_back(depth)?.label);
        let (mut stack, mut is_dead) = (NONE, false);
        loop {
            let opcode = bytes.byte()?;
            stack = match opcode {
                0x20 => stack.push_one(*locals.get(bytes.index()?)?)?,
                0x21 => stack.pop_one(*locals.get(bytes.index()?)?)?,
                0x22 => (stack.top() == *locals.get(bytes.index()?)?).then_some(stack)?,
                0x41 => bytes.signed(4, 0x78).and(stack.push_one(I32))?,
                0x42 => bytes.signed(9, 0x7f).and(stack.push_one(I64))?,
                0x43 => bytes.0.split_off(..4).and(stack.push_one(F32))?,
                0x44 => bytes.0.split_off(..8).and(stack.push_one(F64))?,
                0x45..=0xc4 => {
                    let (inputs, bits, output) = COMPUTING[usize::from(opcode)];
                    let fits = stack.0 % (1 << bits) == u64::from(inputs);
                    fits.then(|| Types(stack.0 >> bits).then(Types(output.into())))?
                }
                0x28..=0x3e if self.has_32_bit_memory => {
                    let (value, most_aligned) = ACCESSES[usize::from(opcode - 0x28)];
                    (bytes.byte()? <= most_aligned).then_some(())?;
                    bytes.index()?;
                    match opcode {
                        ..0x36 => stack.pop_one(I32)?.then(value),
                        _ => stack.pop_one(value)?.pop_one(I32)?,
                    }
                }
                0x02..=0x04 => {
                    let (effect, is_if) = (self.block_type(bytes.byte()?)?, opcode == 0x04);
                    let outer = if is_if { stack.pop_one(I32)? } else { stack };
                    blocks.push(Block {
                        outer: outer.pop(effect.inputs)?,
                        label: match opcode {
                            0x03 => effect.inputs,
                            _ => effect.outputs,
                        },
                        effect,
                        awaits_else: is_if,
                        outer_is_dead: std::mem::take(&mut is_dead),
                    });
                    effect.inputs
                }
                0x05 | 0x0b => {
                    let block = blocks.last_mut()?;
                    let Effect { inputs, outputs } = block.effect;
                    (stack == outputs || is_dead && stack == NONE).then_some(())?;
                    if opcode == 0x05 {
                        is_dead = false;
                        std::mem::take(&mut block.awaits_else).then_some(inputs)?
                    } else {
                        (!block.awaits_else || inputs == outputs).then_some(())?;
                        let block = blocks.pop()?;
                        if blocks.is_empty() {
                            return bytes.0.is_empty().then_some(());
                        }
                        is_dead = block.outer_is_dead;
                        block.outer.push(outputs)?
                    }
                }
                0x0d => {
                    let rest = stack.pop_one(I32)?;
                    rest.pop(label(blocks, bytes.index()?)?).and(Some(rest))?
                }
                0x00 | 0x0c | 0x0e | 0x0f => {
                    let taken = match opcode {
                        0x00 => NONE,
                        0x0c => label(blocks, bytes.index()?)?,
                        0x0f => blocks.first()?.label,
                        _ => {
                            let (more, first) = (bytes.index()?, label(blocks, bytes.index()?)?);
                            for _ in 0..more {
                                (label(blocks, bytes.index()?)? == first).then_some(())?;
                            }
                            first.push_one(I32)?
                        }
                    };
                    is_dead = true;
                    stack.pop(taken).and(Some(NONE))?
                }
                0x10 => {
                    let ty = *self.functions.get(bytes.index()?)?;
                    stack.apply(self.effects[ty as usize]?)?
                }
                0x01 => stack,
                0x1a => (stack != NONE).then_some(Types(stack.0 >> BITS))?,
                0x1b => {
                    let both = stack.pop_one(I32).filter(|&both| both != NONE)?;
                    Some(Types(both.0 >> BITS)).filter(|one| one.top() == both.top())?
                }
                _ => stack.apply(self.other_effect(opcode, &mut bytes)?)?,
            };
        }
    }

    #[inline(always)]
    fn block_type(&self, byte: u8) -> Option<Effect> {
        match byte {
            0x40 => Some(effect(NONE, NONE)),
            ..0x40 => *self.effects.get(usize::from(byte))?,
            _ => Some(effect(NONE, Types::encoded_as(byte)?)),
        }
    }

    #[inline(always)]
    fn other_effect(&self, opcode: u8, bytes: &mut Bytes<'_>) -> Option<Effect> {
        let first_memory =
            |bytes: &mut Bytes<'_>| bytes.expect(0).filter(|()| self.has_32_bit_memory);
        match opcode {
            0x11 => {
                let callee = (*self.effects.get(bytes.index()?)?)?;
                let table = self.tables.get(bytes.index()?)?;
                (table.element.top == ValueType::FuncRef && !table.size.is_64).then_some(())?;
                Some(effect(callee.inputs.push_one(I32)?, callee.outputs))
            }
            0x23 | 0x24 => {
                let global = self.globals.get(bytes.index()?)?;
                let value = Types::of(global.content.top)?;
                match opcode {
                    0x23 => Some(effect(NONE, value)),
                    _ => global.mutable.then_some(effect(value, NONE)),
                }
            }
            0x3f => first_memory(bytes).and(Some(effect(NONE, I32))),
            0x40 => first_memory(bytes).and(Some(effect(I32, I32))),
            0xfc => match bytes.byte()? {
                0 | 1 => Some(effect(F32, I32)),
                2 | 3 => Some(effect(F64, I32)),
                4 | 5 => Some(effect(F32, I64)),
                6 | 7 => Some(effect(F64, I64)),
                copy_or_fill @ (10 | 11) => {
                    if copy_or_fill == 10 {
                        first_memory(bytes)?;
                    }
                    first_memory(bytes).and(Some(effect(I32.then(I32).then(I32), NONE)))
                }
                _ => None,
            },
            _ => None,
        }
    }
}
