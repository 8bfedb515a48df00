//! Registers, operands, and how compiled code uses the registers.

use crate::primitive::Width;

/// An integer register, numbered as the CPU does, or a float register, numbered from 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub u8);

impl Reg {
    pub const fn float(number: u8) -> Self {
        Self(32 + number)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 >= 32
    }

    /// Its number in its class.
    #[inline]
    pub const fn number(self) -> u8 {
        self.0 & 31
    }

    #[inline]
    pub const fn bit(self) -> u64 {
        1 << self.0
    }

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0 & 63)
    }

    /// The registers whose bits are in `set`.
    #[inline]
    pub fn each(mut set: u64) -> impl Iterator<Item = Reg> {
        core::iter::from_fn(move || {
            let reg = (set != 0).then(|| Reg(set.trailing_zeros() as u8));
            set &= set.wrapping_sub(1);
            reg
        })
    }
}

/// `base + (index << shift) + offset`, where the shift is at most 3. Without a base the offset is
/// an absolute address; with one it fits an `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Option<Reg>,
    pub index: Option<Reg>,
    pub shift: u8,
    /// The access may fault: call `Assembler::note_access` just before the instruction.
    pub guarded: bool,
    pub offset: i64,
}

impl Address {
    #[inline]
    pub const fn at(base: Reg, offset: i32) -> Self {
        Self {
            base: Some(base),
            ..Self::absolute(offset as usize)
        }
    }

    #[inline]
    pub const fn absolute(address: usize) -> Self {
        Self {
            base: None,
            index: None,
            shift: 0,
            guarded: false,
            offset: address as i64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    /// The bits of a constant, with zeros above its width, or a vector's number in `Assembler::vectors`.
    Imm(u64),
    Mem(Address),
}

impl Operand {
    /// The registers that it reads, as a set.
    #[inline]
    pub fn registers(self) -> u64 {
        match self {
            Operand::Reg(reg) => reg.bit(),
            Operand::Imm(_) => 0,
            Operand::Mem(at) => at.base.map_or(0, Reg::bit) | at.index.map_or(0, Reg::bit),
        }
    }
}

/// When a branch is taken, in the backend's own code. Flipping the lowest bit negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(pub u32);

impl Flags {
    #[inline]
    pub const fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// How compiled code uses the registers. A guest call preserves none but the pinned ones.
pub struct Convention {
    /// The registers that the allocator may use, `fuel` included.
    pub allocatable: u64,
    /// Pinned: `frame_bias` bytes past the frame's first slot, so that short offsets reach more.
    pub frame: Reg,
    pub frame_bias: i32,
    /// Pinned: the base of the running function's memory, or, if the machine has no memory,
    /// `Assembler::anchor`.
    pub base: Reg,
    /// Pinned if the Vm is metered.
    pub fuel: Reg,
    /// For each class, a register that any emitter may overwrite, except that `copy` keeps it
    /// when moving between registers.
    pub scratch: [Reg; 2],
    /// The first arguments of each class. The rest, and all vectors, are in their slots.
    pub arguments: [&'static [Reg]; 2],
    /// A lone result of each class. Several results are in their slots.
    pub results: [Reg; 2],
    pub env: Reg,
    /// The `Function` of a dynamic call, or the Rust function that `Trampolines::leave` calls.
    pub callee: Reg,
    /// The native stack that one guest call takes. Its first word is a return address.
    pub native_frame_bytes: usize,
}

impl Convention {
    /// Every register in which a call can pass something to its callee.
    pub fn passed(&self) -> impl Iterator<Item = Reg> {
        self.arguments
            .into_iter()
            .flatten()
            .copied()
            .chain([self.env])
    }

    /// The register of each argument, for those that get one.
    #[inline]
    pub fn argument_registers(
        &self,
        widths: impl Iterator<Item = Width>,
    ) -> impl Iterator<Item = Option<Reg>> {
        let mut unused = self.arguments.map(<[Reg]>::iter);
        widths.map(move |width| {
            let class = width.is_scalar().then(|| usize::from(width.is_float()))?;
            unused[class].next().copied()
        })
    }
}
